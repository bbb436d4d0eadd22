//! A schema as a union of variants: references followed, `allOf` joined, and `anyOf` and `oneOf` spread out.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::{Map, Value};

use super::limits::Range;
use super::references::References;

pub type Object = Map<String, Value>;

/// Schemas that all apply to one value. With none, anything goes.
pub type Conjunction<'a> = Vec<&'a Value>;

/// Only a short list of values can be what tells the variants of a union apart.
const MAX_TAG_VALUES: usize = 32;

/// JSON's types, with numbers split so that no two overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Null,
    Boolean,
    Integer,
    Fraction,
    String,
    Array,
    Object,
}

impl Type {
    pub const ALL: [Self; 7] =
        [Self::String, Self::Integer, Self::Fraction, Self::Boolean, Self::Array, Self::Object, Self::Null];

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() != 0.0) => Self::Fraction,
            Value::Number(_) => Self::Integer,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }

    fn is_named(self, name: &Value) -> bool {
        match name {
            Value::Array(names) => names.iter().any(|name| self.is_named(name)),
            Value::String(name) => match name.as_str() {
                "null" => self == Self::Null,
                "boolean" => self == Self::Boolean,
                "integer" => self == Self::Integer,
                "number" => matches!(self, Self::Integer | Self::Fraction),
                "string" | "file" => self == Self::String,
                "array" => self == Self::Array,
                "object" => self == Self::Object,
                _ => true,
            },
            _ => true,
        }
    }
}

/// One spelling for values that JSON Schema holds equal, such as `1` and `1.0`.
pub fn canonical_text(value: &Value) -> String {
    match value.as_f64() {
        Some(number) if value.is_f64() => number.to_string(),
        _ => value.to_string(),
    }
}

/// A keyword whose meaning is not worked out. It is compared only with the same keyword on the other side.
#[derive(Clone, Copy)]
pub struct OpaqueKeyword<'a> {
    pub keyword: &'a str,
    pub value: &'a Value,
}

impl OpaqueKeyword<'_> {
    pub fn may_rule_out_types(&self) -> bool {
        ["not", "if", "$ref", "$dynamicRef", "$recursiveRef", "schema"].contains(&self.keyword)
    }

    /// Whether it only says what a string or a number stands for, which not every server enforces.
    pub fn is_annotation(&self) -> bool {
        ["format", "contentEncoding", "contentMediaType", "contentSchema"].contains(&self.keyword)
    }

    /// Whether it may take members out of the reach of an `unevaluatedProperties`.
    pub fn may_evaluate_members(&self) -> bool {
        let never_does = ["not", "propertyNames", "contains", "minContains", "maxContains", "unevaluatedItems"];
        !self.is_annotation() && !never_does.contains(&self.keyword)
    }
}

/// An `unevaluatedProperties` whose reach is known.
pub struct Unevaluated<'a> {
    /// The members that it does not apply to.
    pub evaluated: BTreeSet<&'a str>,
    pub schema: &'a Value,
}

/// One alternative of a schema, with no union left in it at the top level.
#[derive(Clone, Default)]
pub struct Variant<'a> {
    /// The schema objects whose own keywords all apply.
    pub parts: Vec<&'a Object>,
    pub opaque: Vec<OpaqueKeyword<'a>>,
    pub unevaluated: Vec<Rc<Unevaluated<'a>>>,
    pub types: Vec<Type>,
    /// The only values that it allows, by their spelling, if it lists them.
    pub values: Option<BTreeMap<String, &'a Value>>,
    /// The members that have a short list of values.
    pub tags: BTreeMap<&'a str, BTreeSet<String>>,
}

impl<'a> Variant<'a> {
    /// Works out what the parts leave possible.
    pub fn resolved(mut self, references: References<'a>) -> Self {
        let is_allowed = |kind: &Type| self.keyword("type").all(|name| kind.is_named(name));
        let is_possible = |kind: &Type| !Range::of(&self, *kind).is_empty();
        self.types = Type::ALL.into_iter().filter(is_allowed).filter(is_possible).collect();
        self.values = self.listed_values();
        if let Some(values) = &self.values {
            self.types.retain(|kind| values.values().any(|value| Type::of(value) == *kind));
        }
        if self.types.contains(&Type::Object) {
            self.tags = self.find_tags(references);
        }
        self
    }

    fn listed_values(&self) -> Option<BTreeMap<String, &'a Value>> {
        let mut lists = self.parts.iter().flat_map(|part| listed_in(part));
        let mut values: BTreeMap<_, _> = lists.next()?.iter().map(|value| (canonical_text(value), value)).collect();
        for list in lists {
            let also: BTreeSet<String> = list.iter().map(canonical_text).collect();
            values.retain(|text, _| also.contains(text));
        }
        values.retain(|_, value| self.fits(value));
        Some(values)
    }

    fn find_tags(&self, references: References<'a>) -> BTreeMap<&'a str, BTreeSet<String>> {
        let mut tags = BTreeMap::new();
        for (name, schema) in self.properties() {
            let Some(member) = references.unwrapped(schema).as_object().filter(|member| !is_nullable(member)) else {
                continue;
            };
            if let Some(list) = listed_in(member).find(|list| list.len() <= MAX_TAG_VALUES) {
                tags.insert(name, list.iter().map(canonical_text).collect());
            }
        }
        tags
    }

    /// Whether a value has one of its types and is within its limits.
    pub fn fits(&self, value: &Value) -> bool {
        let kind = Type::of(value);
        self.types.contains(&kind) && Range::of(self, kind).holds(value)
    }

    pub fn keyword(&self, name: &'static str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(name))
    }

    pub fn properties(&self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let all = self.keyword("properties").filter_map(Value::as_object).flatten();
        all.map(|(name, schema)| (name.as_str(), schema))
    }

    pub fn required(&self) -> BTreeSet<&'a str> {
        self.with_dependencies(self.keyword("required").flat_map(names_in))
    }

    /// Each member that needs others beside it, with the list of those.
    pub fn dependencies(&self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let all = self.keyword("dependentRequired").chain(self.keyword("dependencies"));
        all.filter_map(Value::as_object).flatten().map(|(name, needed)| (name.as_str(), needed))
    }

    /// These members, and all that must be there if they are.
    pub fn with_dependencies(&self, names: impl IntoIterator<Item = &'a str>) -> BTreeSet<&'a str> {
        let lists = Vec::from_iter(self.keyword("dependentRequired").chain(self.keyword("dependencies")));
        let mut waiting = Vec::from_iter(names);
        let mut present = BTreeSet::new();
        while let Some(name) = waiting.pop() {
            if present.insert(name) {
                waiting.extend(lists.iter().flat_map(|&by_member| names_in(&by_member[name])));
            }
        }
        present
    }

    /// What applies to the member of this name, or with `None`, to those that no part names.
    pub fn member(&self, name: Option<&str>) -> Conjunction<'a> {
        let in_part = |part: &&'a Object| {
            let declared = name.and_then(|name| part.get("properties")?.get(name));
            declared.or_else(|| {
                if part.contains_key("patternProperties") { None } else { part.get("additionalProperties") }
            })
        };
        let applies = |rest: &&Rc<Unevaluated>| name.is_none_or(|name| !rest.evaluated.contains(name));
        let unevaluated = self.unevaluated.iter().filter(applies).map(|rest| rest.schema);
        self.parts.iter().filter_map(in_part).chain(unevaluated).filter(|schema| !allows_anything(schema)).collect()
    }

    /// How many of a list's first items have a schema of their own.
    pub fn tuple_length(&self) -> usize {
        self.parts.iter().map(|part| tuple_of(part).0.len()).max().unwrap_or(0)
    }

    pub fn item(&self, index: usize) -> Conjunction<'a> {
        let in_part = |part: &&'a Object| {
            let (first, rest) = tuple_of(part);
            first.get(index).or(rest)
        };
        self.parts.iter().filter_map(in_part).filter(|schema| !allows_anything(schema)).collect()
    }

    /// The type that its author plainly meant, if no part states one.
    pub fn unstated_type(&self) -> Option<Type> {
        let has = |name| self.keyword(name).next().is_some();
        if has("type") {
            None
        } else if has("properties") || has("required") {
            Some(Type::Object)
        } else if has("items") {
            Some(Type::Array)
        } else {
            None
        }
    }

    /// Finds a member whose listed values differ wholly between the two variants, and gives one of its values in this one.
    pub fn discriminator(&self, other: &Self) -> Option<(&'a str, &str)> {
        let differs =
            |name: &str, ours: &BTreeSet<String>| other.tags.get(name).is_some_and(|theirs| theirs.is_disjoint(ours));
        let (name, ours) = self.tags.iter().find(|(name, ours)| differs(name, ours))?;
        Some((name, ours.first()?))
    }

    /// Whether the two are written alike, apart from the unions and references that they came out of.
    pub fn is_written_like(&self, other: &Self) -> bool {
        let is_own = |part: &&&Object| ["anyOf", "oneOf", "$ref"].iter().all(|keyword| !part.contains_key(*keyword));
        self.parts.iter().filter(is_own).eq(other.parts.iter().filter(is_own))
    }

    /// Whether it is certain that no value has both variants.
    pub fn excludes(&self, other: &Self) -> bool {
        if let (Some(ours), Some(theirs)) = (&self.values, &other.values) {
            return ours.keys().all(|text| !theirs.contains_key(text));
        }
        let has_required_tag = || {
            let tag = self.discriminator(other);
            tag.is_some_and(|(name, _)| self.required().contains(name) || other.required().contains(name))
        };
        let mut shared = self.types.iter().filter(|kind| other.types.contains(kind));
        shared.all(|kind| *kind == Type::Object && has_required_tag())
    }
}

pub fn names_in(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

pub fn listed_in(part: &Object) -> impl Iterator<Item = &[Value]> {
    let listed = part.get("enum").and_then(Value::as_array).map(Vec::as_slice);
    part.get("const").map(std::slice::from_ref).into_iter().chain(listed)
}

/// The schemas of a list's first items and of the rest, in the spelling of any draft.
fn tuple_of(part: &Object) -> (&[Value], Option<&Value>) {
    match (part.get("prefixItems"), part.get("items")) {
        (Some(Value::Array(first)), rest) => (first, rest),
        (_, Some(Value::Array(first))) => (first, part.get("additionalItems")),
        (_, rest) => (&[], rest),
    }
}

/// OpenAPI 3.0's and 2.0's way to allow null. It is read as its authors mean it, whatever else the schema says.
pub fn is_nullable(schema: &Object) -> bool {
    ["nullable", "x-nullable"].iter().any(|name| schema.get(*name) == Some(&Value::Bool(true)))
}

fn allows_anything(schema: &Value) -> bool {
    *schema == true || schema.as_object().is_some_and(Map::is_empty)
}

pub fn allows_nothing(all: &Conjunction) -> bool {
    all.iter().any(|schema| **schema == false)
}
