//! Proves a break in `if`, `not`, `contains`, `pattern` and the like, by a value that one schema allows and the other
//! refuses. The values are guesses, and each is tried against both schemas. Finding none proves nothing.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::limits::Range;
use super::references::References;
use super::subset::{Certainty, LevelResult, Mismatch, PathStep, SubsetCheck};
use super::validate::{self, FORMAT_SAMPLES, Validator};
use super::variant::{Conjunction, Object, Type, Variant, listed_in, names_in};
use super::{StepBudget, expand};

/// Each of the two schemas gets this many steps in one search.
const SEARCH_STEPS: usize = 20_000;
const MAX_DEPTH: usize = 4;
const MAX_HINTS: usize = 64;
const MAX_SAMPLES: usize = 64;
/// The most characters or items in a guess.
const MAX_SIZE: usize = 64;

const SINGLE_SUBSCHEMAS: [&str; 4] = ["if", "then", "else", "not"];
const LISTED_SUBSCHEMAS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

impl<'a> LevelResult<'a> {
    /// Whether a keyword may have changed in a way that only a counterexample can prove.
    pub fn needs_counterexample(&self) -> bool {
        let is_open = |(mismatch, certainty): &(Mismatch, Certainty)| match mismatch {
            Mismatch::Keyword(keyword) => !["format", "oneOf"].contains(keyword),
            Mismatch::Pattern(_) => *certainty == Certainty::Uncertain,
            _ => false,
        };
        let has_proven_pattern =
            self.mismatches.iter().any(|found| matches!(found, (Mismatch::Pattern(_), Certainty::Certain)));
        let has_keyword_pair =
            self.nested.iter().any(|(pair, _)| matches!(pair.step, PathStep::Keyword(keyword) if keyword != "oneOf"));
        !has_proven_pattern && (has_keyword_pair || self.mismatches.iter().any(is_open))
    }
}

impl<'a> SubsetCheck<'a, '_> {
    /// Looks for a value of the source that the target refuses, but not by the keywords that are compared anyway.
    pub fn counterexample(&mut self, source: &Conjunction<'a>, target: &Conjunction<'a>) -> Option<Value> {
        // A search must leave enough steps for the rest of the comparison.
        if self.budget.own < 4 * SEARCH_STEPS {
            return None;
        }
        let mut in_source = Validator::new(self.role, self.source, StepBudget::of(SEARCH_STEPS));
        let mut in_target = Validator::new(self.role, self.target, StepBudget::of(SEARCH_STEPS));
        let variants = expand::spread(target, self.target, &mut in_target.budget).ok()?;
        let hints = Hints { source: parts_of(source, self.source), target: parts_of(target, self.target) };
        let mut sampler = Sampler { validator: &mut in_source, target: self.target };
        let found = sampler.samples(source, &hints, 0).into_iter().find(|value| {
            let is_refused = matches!(in_target.allows(target, value), Ok(false));
            let passes_plainly = |variant| in_target.passes_plain_keywords(variant, value);
            is_refused && matches!(validate::any(&variants, passes_plainly), Ok(true))
        });
        self.budget.own -= 2 * SEARCH_STEPS - in_source.budget.own - in_target.budget.own;
        found
    }
}

/// The schema objects of each side that speak of one value, under any condition.
struct Hints<'a> {
    source: Vec<&'a Object>,
    target: Vec<&'a Object>,
}

impl<'a> Hints<'a> {
    fn all(&self) -> impl Iterator<Item = &'a Object> {
        self.source.iter().chain(&self.target).copied()
    }

    /// The bounds under these keywords, and the whole numbers beside them.
    fn near(&self, keywords: &[&str]) -> Vec<f64> {
        let bounds = self.all().flat_map(|part| keywords.iter().filter_map(|keyword| part.get(*keyword)?.as_f64()));
        bounds.flat_map(|bound| [bound, bound - 1.0, bound + 1.0]).collect()
    }

    fn sizes(&self, keywords: &[&str]) -> BTreeSet<usize> {
        let near = self.near(keywords).into_iter().map(|size| size as usize);
        near.chain([1, 2]).filter(|size| *size <= MAX_SIZE).collect()
    }
}

fn parts_of<'a>(schemas: &[&'a Value], references: References<'a>) -> Vec<&'a Object> {
    let mut parts: Vec<&Object> = schemas.iter().filter_map(|schema| schema.as_object()).take(MAX_HINTS).collect();
    let mut next = 0;
    while let Some(&part) = parts.get(next) {
        let referenced = part.get("$ref").and_then(|reference| references.target(reference));
        let single = SINGLE_SUBSCHEMAS.iter().filter_map(|keyword| part.get(*keyword));
        let listed = LISTED_SUBSCHEMAS.iter().filter_map(|keyword| part.get(*keyword)?.as_array()).flatten();
        let dependent = entries(part, "dependentSchemas").chain(entries(part, "dependencies"));
        let inner = referenced.into_iter().chain(single).chain(listed).chain(dependent.map(|(_, schema)| schema));
        let room = MAX_HINTS - parts.len();
        parts.extend(inner.filter_map(Value::as_object).take(room));
        next += 1;
    }
    parts
}

fn entries<'a>(part: &'a Object, keyword: &str) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    part.get(keyword).and_then(Value::as_object).into_iter().flatten()
}

/// Makes values that the source schema allows.
struct Sampler<'a, 'v> {
    validator: &'v mut Validator<'a>,
    target: References<'a>,
}

impl<'a> Sampler<'a, '_> {
    fn samples(&mut self, schemas: &Conjunction<'a>, hints: &Hints<'a>, depth: usize) -> Vec<Value> {
        let mut samples = Vec::new();
        let variants = expand::spread(schemas, self.validator.references, &mut self.validator.budget);
        for variant in variants.unwrap_or_default() {
            for guess in self.guesses(&variant, hints, depth) {
                if samples.len() == MAX_SAMPLES || self.validator.budget.spend(1).is_err() {
                    return samples;
                }
                let can_be_sent = self.validator.role.can_carry(Type::of(&guess));
                let is_new = can_be_sent && variant.fits(&guess) && !samples.contains(&guess);
                if is_new && matches!(self.validator.allows(schemas, &guess), Ok(true)) {
                    samples.push(guess);
                }
            }
        }
        samples
    }

    fn guesses(&mut self, variant: &Variant<'a>, hints: &Hints<'a>, depth: usize) -> Vec<Value> {
        if let Some(values) = &variant.values {
            return values.values().take(MAX_SAMPLES).copied().cloned().collect();
        }
        let is_meant = |kind: &Type| variant.unstated_type().is_none_or(|meant| meant == *kind);
        let listed = hints.all().flat_map(listed_in).flatten();
        let scalars = listed.filter(|value| Type::of(value) <= Type::String && is_meant(&Type::of(value)));
        let mut guesses: Vec<Value> = scalars.take(MAX_SAMPLES).cloned().collect();
        for kind in variant.types.iter().copied().filter(is_meant) {
            match kind {
                Type::Null => guesses.push(Value::Null),
                Type::Boolean => guesses.extend([json!(true), json!(false)]),
                Type::Integer => guesses.extend(integers(hints)),
                Type::Fraction => guesses.push(json!(0.5)),
                Type::String => guesses.extend(strings(variant, hints)),
                _ if depth == MAX_DEPTH => {}
                Type::Array => guesses.extend(self.arrays(variant, hints, depth)),
                Type::Object => guesses.extend(self.objects(variant, hints, depth)),
            }
        }
        guesses
    }

    /// Makes samples of a member or an item. `within` gives the schemas that a hint has for it.
    fn samples_within(
        &mut self,
        schemas: &Conjunction<'a>,
        hints: &Hints<'a>,
        depth: usize,
        within: impl Fn(&'a Object) -> Vec<&'a Value>,
    ) -> Vec<Value> {
        if self.validator.budget.spend(hints.all().count()).is_err() {
            return Vec::new();
        }
        let narrowed = |parts: &[&'a Object], references| {
            parts_of(&Vec::from_iter(parts.iter().flat_map(|part| within(part))), references)
        };
        let source = narrowed(&hints.source, self.validator.references);
        let target = narrowed(&hints.target, self.target);
        // A value of which nothing is said could be anything, so a few plain ones will do.
        let is_described = !source.is_empty() || !target.is_empty();
        self.samples(schemas, &Hints { source, target }, if is_described { depth + 1 } else { MAX_DEPTH })
    }

    fn arrays(&mut self, variant: &Variant<'a>, hints: &Hints<'a>, depth: usize) -> Vec<Value> {
        let of_items = |part: &'a Object| ["items", "contains"].iter().filter_map(|name| part.get(*name)).collect();
        let items = self.samples_within(&variant.item(0), hints, depth, of_items);
        let mut arrays = Vec::new();
        for size in hints.sizes(&["minItems", "minContains", "maxContains"]) {
            if self.validator.budget.spend(size * items.len()).is_ok() {
                arrays.extend(items.iter().map(|item| Value::from(vec![item.clone(); size])));
            }
        }
        arrays.push(json!([]));
        arrays
    }

    /// The smallest object, and that object with one member added or changed. A name that only the target knows is not
    /// tried, since no caller sent it.
    fn objects(&mut self, variant: &Variant<'a>, hints: &Hints<'a>, depth: usize) -> Vec<Value> {
        let required = variant.required();
        let mut names: BTreeSet<&str> = required.clone();
        for part in &hints.source {
            names.extend(entries(part, "properties").map(|(name, _)| name.as_str()));
            names.extend(part.get("required").into_iter().flat_map(names_in));
        }
        if Range::implied_by(variant, Type::Object).most().is_infinite() {
            names.extend(names_of_other_members(hints));
        }
        names.retain(|name| !self.validator.is_never_sent(variant, name));

        let mut smallest = Map::new();
        let mut members = Vec::new();
        for name in names {
            let of_member = |part: &'a Object| {
                let declared = part.get("properties").and_then(|properties| properties.get(name));
                let by_pattern = entries(part, "patternProperties").map(|(_, schema)| schema);
                declared.into_iter().chain(by_pattern).take(MAX_HINTS).collect()
            };
            let samples = self.samples_within(&variant.member(Some(name)), hints, depth, of_member);
            if required.contains(name) {
                let Some(first) = samples.first() else { return Vec::new() };
                smallest.insert(name.into(), first.clone());
            }
            // Each side declares a member once, so a third mention is in a condition. Only then is it worth many tries.
            let speaks_of_it = |part: &&'a Object| !of_member(part).is_empty();
            let is_conditional = hints.all().filter(speaks_of_it).count() > 2 || variant.member(Some(name)).is_empty();
            let tries = if is_conditional { MAX_SAMPLES } else { 2 };
            members.extend(samples.into_iter().take(tries).map(|sample| (name, sample)));
        }
        let mut objects = vec![Value::Object(smallest.clone())];
        let size = objects[0].to_string().len() / 16;
        for (name, sample) in members {
            if self.validator.budget.spend(size).is_err() {
                break;
            }
            let mut object = smallest.clone();
            object.insert(name.into(), sample);
            objects.push(object.into());
        }
        objects
    }
}

/// Names to try where a schema restricts the members that it does not list.
fn names_of_other_members<'a>(hints: &Hints<'a>) -> Vec<&'a str> {
    let mut names = Vec::new();
    if hints.all().any(|part| part.contains_key("propertyNames")) {
        names.extend(["a", "A", "0"]);
    }
    let patterns = hints.source.iter().flat_map(|part| entries(part, "patternProperties"));
    names.extend(
        patterns.map(|(pattern, _)| literal_start(pattern)).map(|start| if start.is_empty() { "a" } else { start }),
    );
    names
}

/// The text that a pattern plainly starts with, such as the `x-` of `^x-.*`.
fn literal_start(pattern: &str) -> &str {
    let is_literal = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    pattern.trim_start_matches('^').split(|c| !is_literal(c)).next().unwrap_or_default()
}

fn integers(hints: &Hints) -> Vec<Value> {
    let near = hints.near(&["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]);
    [1, 0, -1].into_iter().chain(near.into_iter().map(|number| number as i64)).map(Value::from).collect()
}

fn strings(variant: &Variant, hints: &Hints) -> Vec<Value> {
    if let Some(format) = variant.keyword("format").next() {
        return FORMAT_SAMPLES.iter().filter(|(name, _)| format == name).map(|(_, sample)| json!(sample)).collect();
    }
    let start = variant.keyword("pattern").find_map(Value::as_str).map_or("", literal_start);
    let mut strings = Vec::new();
    for size in hints.sizes(&["minLength", "maxLength"]) {
        strings.extend(["a", "A", "0", "-"].map(|filler| json!(format!("{start}{}", filler.repeat(size)))));
    }
    strings
}
