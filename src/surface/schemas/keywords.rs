//! Compares the keywords of two variants, for values of one type.

use std::collections::BTreeSet;

use serde_json::Value;

use super::TooComplex;
use super::limits::Range;
use super::references::References;
use super::subset::{Declaration, LevelResult, Mismatch, PathStep, SubsetCheck};
use super::variant::{OpaqueKeyword, Type, Variant, allows_nothing, names_in};

/// The members that a variant speaks of, without those that never travel in this direction.
struct Members<'a> {
    declared: BTreeSet<&'a str>,
    required: BTreeSet<&'a str>,
}

impl<'a> SubsetCheck<'a, '_> {
    pub fn compare_keywords(
        &mut self,
        source: &Variant<'a>,
        target: &Variant<'a>,
        kind: Type,
    ) -> Result<LevelResult<'a>, TooComplex> {
        let size = 1 + source.properties().count() + target.properties().count() + target.tuple_length();
        self.budget.spend(size * (source.parts.len() + target.parts.len()))?;
        let mut level = LevelResult::default();
        let range = Range::implied_by(source, kind);
        for limit in range.exceeded_bounds(&Range::of(target, kind)) {
            level.add_certain(Mismatch::ExceededBound(limit));
        }
        match kind {
            Type::String => patterns(source, target, &mut level),
            Type::Array => items(source, target, range.most(), &mut level),
            Type::Object => {
                self.members(source, target, &mut level);
                self.dependencies(source, target, &mut level)?;
            }
            _ => {}
        }
        // The source variant may allow less than it seems to.
        let is_unmatched = |in_source: &OpaqueKeyword| {
            !target
                .opaque
                .iter()
                .any(|in_target| (in_target.keyword, in_target.value) == (in_source.keyword, in_source.value))
        };
        if source
            .opaque
            .iter()
            .any(|in_source| in_source.keyword != "oneOf" && !in_source.is_annotation() && is_unmatched(in_source))
        {
            level = level.into_uncertain();
        }
        self.opaque_keywords(source, target, &mut level);
        Ok(level)
    }

    fn members_of(&self, variant: &Variant<'a>, references: References<'a>) -> Members<'a> {
        let is_absent = |schema| self.role.absent_mark().is_some_and(|mark| references.is_marked(schema, mark));
        let absent: BTreeSet<&str> =
            variant.properties().filter(|(_, schema)| is_absent(schema)).map(|(name, _)| name).collect();
        let declared: BTreeSet<&str> = variant.properties().map(|(name, _)| name).collect();
        Members { declared: &declared - &absent, required: &variant.required() - &absent }
    }

    fn members(&self, source: &Variant<'a>, target: &Variant<'a>, level: &mut LevelResult<'a>) {
        let in_source = self.members_of(source, self.source);
        let in_target = self.members_of(target, self.target);
        for name in in_target.required.difference(&in_source.required) {
            level.add_certain(Mismatch::Required(
                name,
                if in_source.declared.contains(name) { Declaration::Present } else { Declaration::Absent },
            ));
        }
        for &name in in_source.declared.union(&in_target.declared) {
            let source_schemas = source.member(Some(name));
            if allows_nothing(&source_schemas) {
                continue;
            }
            let target_schemas = target.member(Some(name));
            match (in_source.declared.contains(name), in_target.declared.contains(name)) {
                (true, _) if allows_nothing(&target_schemas) => level.add_certain(Mismatch::Forbidden(name)),
                (true, false) if target_schemas.is_empty() => {}
                // The member was reported as required above, which implies that it is declared.
                (false, true)
                    if source_schemas.is_empty()
                        && in_target.required.contains(name)
                        && !in_source.required.contains(name) => {}
                (false, true) if source_schemas.is_empty() => level.add_uncertain(Mismatch::Declared(name)),
                _ => level.add_nested(PathStep::Member(name), source_schemas, target_schemas),
            }
        }
        let source_rest = source.member(None);
        let target_rest = target.member(None);
        if !target_rest.is_empty() && !allows_nothing(&source_rest) {
            if allows_nothing(&target_rest) {
                level.add_certain(Mismatch::OtherMembers);
            } else {
                level.add_nested(PathStep::OtherMembers, source_rest, target_rest);
            }
        }
        // What these keywords apply to depends on which members are named.
        let depends_on_names =
            |in_target: &&OpaqueKeyword| ["patternProperties", "unevaluatedProperties"].contains(&in_target.keyword);
        if let Some(opaque) = target.opaque.iter().find(depends_on_names)
            && in_source.declared != in_target.declared
        {
            level.add_uncertain(Mismatch::Keyword(opaque.keyword));
        }
    }

    /// Finds the members that the source allows alone, and the target only beside another.
    fn dependencies(
        &mut self,
        source: &Variant<'a>,
        target: &Variant<'a>,
        level: &mut LevelResult<'a>,
    ) -> Result<(), TooComplex> {
        for (name, needed) in target.dependencies() {
            let required = target.required();
            let present = source.with_dependencies(source.required().into_iter().chain([name]));
            self.budget.spend((1 + required.len() + present.len()) * (source.parts.len() + target.parts.len()))?;
            if allows_nothing(&source.member(Some(name))) {
                continue;
            }
            let is_declared = source.keyword("properties").any(|properties| properties.get(name).is_some());
            // A member that is always required has been reported as that.
            for other in names_in(needed).filter(|other| !present.contains(other) && !required.contains(other)) {
                if is_declared {
                    level.add_certain(Mismatch::Dependency(name, other));
                } else {
                    level.add_uncertain(Mismatch::Dependency(name, other));
                }
            }
        }
        Ok(())
    }

    /// Pairs each of the target variant's opaque keywords with the source variant's next of that name.
    fn opaque_keywords(&self, source: &Variant<'a>, target: &Variant<'a>, level: &mut LevelResult<'a>) {
        let mut unpaired = source.opaque.clone();
        for in_target in &target.opaque {
            let keyword = in_target.keyword;
            let in_source =
                unpaired.iter().position(|in_source| in_source.keyword == keyword).map(|index| unpaired.remove(index));
            if let Some(mismatch) = in_source.and_then(|in_source| other_encoding(in_source, *in_target)) {
                level.add_certain(mismatch);
                continue;
            }
            match in_source.and_then(|in_source| self.schemas_within(in_source, *in_target)) {
                Some(pairs) => {
                    for (in_source, in_target) in pairs {
                        level.add_nested(PathStep::Keyword(keyword), vec![in_source], vec![in_target]);
                    }
                }
                None => level.add_uncertain(Mismatch::Keyword(keyword)),
            }
        }
        // Without its `if`, a `then` means nothing, so one that is dropped matters as much as one that is added.
        unpaired.retain(|in_source| in_source.keyword != "oneOf");
        for in_source in unpaired {
            level.add_uncertain(Mismatch::Keyword(in_source.keyword));
        }
    }

    /// The pairs of schemas that must mean the same for two uses of a keyword to do so. `None` if they plainly differ.
    fn schemas_within(
        &self,
        in_source: OpaqueKeyword<'a>,
        in_target: OpaqueKeyword<'a>,
    ) -> Option<Vec<(&'a Value, &'a Value)>> {
        match (in_source.keyword, in_source.value, in_target.value) {
            ("oneOf", Value::Array(in_source), Value::Array(in_target)) => {
                (in_source.len() == in_target.len()).then(|| in_source.iter().zip(in_target).collect())
            }
            (
                "patternProperties" | "dependentSchemas" | "dependencies",
                Value::Object(in_source),
                Value::Object(in_target),
            ) => {
                let pairs = in_source.iter().map(|(name, schema)| Some((schema, in_target.get(name)?)));
                if in_source.len() == in_target.len() { pairs.collect() } else { None }
            }
            // A reference into its own document that was not followed could lead to any part of it.
            ("$ref" | "$dynamicRef" | "$recursiveRef", Value::String(reference), _)
                if !reference.contains(['.', ':']) =>
            {
                (in_source.value == in_target.value && self.documents_are_equal).then(Vec::new)
            }
            (_, Value::Object(_), Value::Object(_)) => Some(vec![(in_source.value, in_target.value)]),
            (_, in_source, in_target) => (in_source == in_target).then(Vec::new),
        }
    }
}

/// A string that held one kind of data, and must now hold another. A range such as `image/*` may cover both.
fn other_encoding<'a>(in_source: OpaqueKeyword<'a>, in_target: OpaqueKeyword<'a>) -> Option<Mismatch<'a>> {
    let source = in_source.value.as_str()?;
    let target = in_target.value.as_str()?;
    let is_specific = |name: &str| !name.contains(['*', ';']) && name != "application/octet-stream";
    let differs = is_specific(source) && is_specific(target) && !source.eq_ignore_ascii_case(target);
    let names_encoding = ["contentEncoding", "contentMediaType"].contains(&in_target.keyword);
    (names_encoding && differs).then_some(Mismatch::Encoding { source, target })
}

fn patterns<'a>(source: &Variant<'a>, target: &Variant<'a>, level: &mut LevelResult<'a>) {
    let patterns_of = |variant: &Variant<'a>| -> Vec<&str> {
        variant.keyword("pattern").filter_map(Value::as_str).filter(|pattern| !["", ".*"].contains(pattern)).collect()
    };
    let in_source = patterns_of(source);
    for pattern in patterns_of(target).into_iter().filter(|pattern| !in_source.contains(pattern)) {
        // Whether one pattern takes all that another does is not worked out.
        let may_take_all = pattern == "^.*$";
        if in_source.is_empty() && !may_take_all && source.keyword("format").next().is_none() {
            level.add_certain(Mismatch::Pattern(pattern));
        } else {
            level.add_uncertain(Mismatch::Pattern(pattern));
        }
    }
}

fn items<'a>(source: &Variant<'a>, target: &Variant<'a>, most_items: f64, level: &mut LevelResult<'a>) {
    let is_unique = |variant: &Variant| variant.keyword("uniqueItems").any(|unique| *unique == true);
    if is_unique(target) && !is_unique(source) && most_items > 1.0 {
        level.add_certain(Mismatch::Repeats);
    }
    let tuple_length = source.tuple_length().max(target.tuple_length());
    for index in (0..=tuple_length).take_while(|&index| (index as f64) < most_items) {
        let target_schemas = target.item(index);
        if !target_schemas.is_empty() {
            level.add_nested(
                if index < tuple_length { PathStep::Item(index) } else { PathStep::Items },
                source.item(index),
                target_schemas,
            );
        }
    }
    let depends_on_tuple = target.opaque.iter().any(|in_target| in_target.keyword == "unevaluatedItems");
    if depends_on_tuple && source.tuple_length() != target.tuple_length() {
        level.add_uncertain(Mismatch::Keyword("unevaluatedItems"));
    }
}
