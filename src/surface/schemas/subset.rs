//! One level of the question "does the target schema allow all that the source one does?"
//! The schemas of members and items are paired up, to be compared later.

use std::collections::BTreeSet;

use serde_json::Value;

use super::limits::{ExceededBound, Range};
use super::references::References;
use super::variant::{Conjunction, Type, Variant, canonical_text};
use super::{Role, StepBudget, TooComplex, discriminator};

/// Something that the source schema allows and the target one does not.
pub enum Mismatch<'a> {
    Types {
        lost: Vec<Type>,
        allowed: Vec<Type>,
    },
    Values(Vec<String>),
    /// Only the target schema lists its values.
    Unlisted(Vec<String>),
    /// Objects in which this member has this value.
    Tagged(&'a str, String),
    ExceededBound(ExceededBound),
    Pattern(&'a str),
    /// Strings that hold one kind of data, where the target wants another.
    Encoding {
        source: &'a str,
        target: &'a str,
    },
    /// This value, which was tried against both schemas.
    Counterexample(String),
    Repeats,
    /// Members that neither schema names.
    OtherMembers,
    /// This member's absence.
    Required(&'a str, Declaration),
    /// The first member without the second.
    Dependency(&'a str, &'a str),
    /// This member, which only the source schema names.
    Forbidden(&'a str),
    /// Any value for this member, which only the target schema names.
    Declared(&'a str),
    /// A keyword that is not understood differs. Either side may be the wider.
    Keyword(&'a str),
}

/// Whether the source schema names a member at all.
#[derive(Clone, Copy, PartialEq)]
pub enum Declaration {
    Present,
    Absent,
}

/// Whether a mismatch is proven.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Certain,
    /// Something that was not worked out may make up for it.
    Uncertain,
}

/// One step of the path from a value to a part of it.
#[derive(Clone, Copy)]
pub enum PathStep<'a> {
    Member(&'a str),
    OtherMembers,
    Item(usize),
    Items,
    /// Into a keyword that is not understood, where all that counts is whether anything differs.
    Keyword(&'a str),
}

/// The schemas that the two sides give to one member or item.
pub struct NestedPair<'a> {
    pub step: PathStep<'a>,
    pub source: Conjunction<'a>,
    pub target: Conjunction<'a>,
}

/// What comparing one level found, and what is left to compare below it.
#[derive(Default)]
pub struct LevelResult<'a> {
    pub mismatches: Vec<(Mismatch<'a>, Certainty)>,
    pub nested: Vec<(NestedPair<'a>, Certainty)>,
}

impl<'a> LevelResult<'a> {
    pub fn add_certain(&mut self, mismatch: Mismatch<'a>) {
        self.mismatches.push((mismatch, Certainty::Certain));
    }

    pub fn add_uncertain(&mut self, mismatch: Mismatch<'a>) {
        self.mismatches.push((mismatch, Certainty::Uncertain));
    }

    pub fn add_nested(&mut self, step: PathStep<'a>, source: Conjunction<'a>, target: Conjunction<'a>) {
        self.nested.push((NestedPair { step, source, target }, Certainty::Certain));
    }

    pub fn into_uncertain(mut self) -> Self {
        self.mismatches.iter_mut().for_each(|(_, certainty)| *certainty = Certainty::Uncertain);
        self.nested.iter_mut().for_each(|(_, certainty)| *certainty = Certainty::Uncertain);
        self
    }

    fn append(&mut self, other: Self) {
        self.mismatches.extend(other.mismatches);
        self.nested.extend(other.nested);
    }
}

/// Checks whether the target schema allows every value that the source one does.
pub struct SubsetCheck<'a, 'w> {
    pub role: Role,
    pub source: References<'a>,
    pub target: References<'a>,
    /// Whether all that references can lead to is the same on both sides.
    pub documents_are_equal: bool,
    pub budget: &'w mut StepBudget,
}

/// The target schema's variants, with those that list their values indexed by them.
struct TargetVariants<'a, 'f> {
    variants: &'f [Variant<'a>],
    by_value: foldhash::HashMap<&'f str, &'f Variant<'a>>,
    unlisted: Vec<&'f Variant<'a>>,
}

impl<'a, 'f> TargetVariants<'a, 'f> {
    fn new(variants: &'f [Variant<'a>]) -> Self {
        let values_of =
            |variant: &'f Variant<'a>| variant.values.iter().flatten().map(move |(text, _)| (&**text, variant));
        let unlisted = variants.iter().filter(|variant| variant.values.is_none()).collect();
        Self { variants, by_value: variants.iter().flat_map(values_of).collect(), unlisted }
    }

    fn has(&self, kind: Type) -> bool {
        self.variants.iter().any(|variant| variant.types.contains(&kind))
    }

    fn variant_of(&self, value: &Value) -> Option<&'f Variant<'a>> {
        let listing = self.by_value.get(canonical_text(value).as_str());
        listing.or_else(|| self.unlisted.iter().find(|variant| variant.fits(value))).copied()
    }

    fn listed_values(&self) -> Vec<String> {
        let sorted: BTreeSet<&str> = self.by_value.keys().copied().collect();
        sorted.into_iter().map(String::from).collect()
    }
}

impl<'a> SubsetCheck<'a, '_> {
    pub fn run(&mut self, source: &[Variant<'a>], target: &[Variant<'a>]) -> Result<LevelResult<'a>, TooComplex> {
        let mut level = LevelResult::default();
        discriminator::compare(source, target, &mut level);
        let target = TargetVariants::new(target);
        let mut lost_types = Vec::new();
        let mut lost_values = Vec::new();
        for kind in Type::ALL.into_iter().filter(|kind| self.role.can_carry(*kind)).collect::<Vec<_>>() {
            let variants: Vec<&Variant> = source.iter().filter(|variant| variant.types.contains(&kind)).collect();
            if !variants.is_empty() && !target.has(kind) {
                lost_types.push(kind);
                continue;
            }
            for variant in &variants {
                self.budget.spend(target.unlisted.len())?;
                level.append(match values_to_try(variant, kind, &target) {
                    Some(values) => self.try_values(variant, &values, &target, &mut lost_values)?,
                    None => self.compare_with_closest(variant, kind, variants.len(), &target)?,
                });
            }
        }
        if !lost_types.is_empty() {
            let certainty = self.certainty_of_loss(&lost_types, source, &target);
            let allowed = Type::ALL.into_iter().filter(|kind| target.has(*kind)).collect();
            level.mismatches.push((Mismatch::Types { lost: lost_types, allowed }, certainty));
        }
        // A snapshot may have a mask where the other side has the true value, which is as long.
        let in_target = target.by_value.keys().filter(|text| is_mask(text));
        let mask_lengths: BTreeSet<usize> = in_target.map(|text| text.len()).collect();
        let (maybe_lost, surely_lost): (Vec<_>, Vec<_>) =
            lost_values.into_iter().partition(|text| is_mask(text) || mask_lengths.contains(&text.len()));
        if !maybe_lost.is_empty() {
            level.add_uncertain(Mismatch::Values(maybe_lost));
        }
        if !surely_lost.is_empty() {
            level.add_certain(Mismatch::Values(surely_lost));
        }
        Ok(level)
    }

    fn certainty_of_loss(&self, lost: &[Type], source: &[Variant], target: &TargetVariants) -> Certainty {
        let surely_had = |variant: &Variant, kind: &Type| {
            variant.types.contains(kind)
                && variant.unstated_type().is_none_or(|meant| meant == *kind)
                && !variant.opaque.iter().any(|opaque| opaque.may_rule_out_types())
        };
        // In a URL or a header, a number or a boolean is a string already.
        let is_still_text =
            |kind: &Type| self.role == Role::Parameter && *kind < Type::String && target.has(Type::String);
        let is_sure =
            lost.iter().any(|kind| !is_still_text(kind) && source.iter().any(|variant| surely_had(variant, kind)));
        if is_sure { Certainty::Certain } else { Certainty::Uncertain }
    }

    fn try_values(
        &mut self,
        variant: &Variant<'a>,
        values: &[Value],
        target: &TargetVariants<'a, '_>,
        lost: &mut Vec<String>,
    ) -> Result<LevelResult<'a>, TooComplex> {
        self.budget.spend(values.len() * (1 + target.unlisted.len()))?;
        let mut level = LevelResult::default();
        let mut met = foldhash::HashSet::default();
        for value in values {
            match target.variant_of(value) {
                None => lost.push(canonical_text(value)),
                // The value passes the limits. Whether it passes the rest, such as a pattern, is not tried.
                Some(other) if met.insert(std::ptr::from_ref(other)) => {
                    let mut rest = self.compare_keywords(variant, other, Type::of(value))?;
                    rest.mismatches.retain(|(mismatch, _)| !matches!(mismatch, Mismatch::ExceededBound(_)));
                    level.append(rest.into_uncertain());
                }
                Some(_) => {}
            }
        }
        Ok(level)
    }

    /// Whether two members or items are of the same type and list the same values, behind any reference.
    fn is_plainly_equal(&self, pair: &NestedPair<'a>) -> bool {
        let ([source], [target]) = (&pair.source[..], &pair.target[..]) else { return false };
        let source = self.source.unwrapped(source);
        let target = self.target.unwrapped(target);
        ["type", "const", "enum", "required"].iter().all(|keyword| source[keyword] == target[keyword])
    }

    /// Compares a source variant with the target one that suits it best. The source schema has `siblings` variants of this type.
    fn compare_with_closest(
        &mut self,
        variant: &Variant<'a>,
        kind: Type,
        siblings: usize,
        target: &TargetVariants<'a, '_>,
    ) -> Result<LevelResult<'a>, TooComplex> {
        let mut level = LevelResult::default();
        let mut candidates: Vec<&Variant> = target.unlisted.clone();
        candidates.retain(|other| other.types.contains(&kind));
        let Some(&first) = candidates.first() else {
            level.add_certain(Mismatch::Unlisted(target.listed_values()));
            let may_be_few = variant.keyword("pattern").next().is_some() || !variant.opaque.is_empty();
            return Ok(if may_be_few { level.into_uncertain() } else { level });
        };
        if kind == Type::Object && (siblings > 1 || candidates.len() > 1) {
            candidates.retain(|other| variant.discriminator(other).is_none());
            if candidates.is_empty()
                && let Some((name, value)) = variant.discriminator(first)
            {
                level.add_certain(Mismatch::Tagged(name, value.into()));
                return Ok(level);
            }
        }
        let mut trials = Vec::new();
        for other in candidates {
            let trial = self.compare_keywords(variant, other, kind)?;
            let differing_parts = trial.nested.iter().filter(|(pair, _)| !self.is_plainly_equal(pair)).count();
            trials.push(((!variant.is_written_like(other), trial.mismatches.len(), differing_parts), trial));
        }
        // A variant that requires more cannot take the smallest objects, so it is tried only as a last resort.
        let requires_more = |trial: &LevelResult| {
            trial.mismatches.iter().any(|(mismatch, _)| matches!(mismatch, Mismatch::Required(..)))
        };
        let viable = trials.iter().filter(|(_, trial)| !requires_more(trial)).count();
        trials.retain(|(_, trial)| viable == 0 || !requires_more(trial));
        let best = trials.into_iter().min_by_key(|(distance, _)| *distance).map_or(level, |(_, trial)| trial);
        Ok(if viable > 1 { best.into_uncertain() } else { best })
    }
}

/// Whether a value, as JSON spells it, is a string that is masked from end to end.
fn is_mask(spelling: &str) -> bool {
    spelling.starts_with("\"*****") && spelling.trim_matches('"').bytes().all(|byte| byte == b'*')
}

/// A variant's values of one type, if they are few enough to try one by one and there is cause to.
fn values_to_try(variant: &Variant, kind: Type, target: &TargetVariants) -> Option<Vec<Value>> {
    match &variant.values {
        Some(values) => Some(values.values().copied().filter(|value| Type::of(value) == kind).cloned().collect()),
        None if target.by_value.is_empty() => None,
        None => Range::of(variant, kind).few_values(),
    }
}
