//! Where `$ref` leads, and the descriptions that stand along the way.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::stored::{SchemaTable, StoredSchema};
use super::variant::{Conjunction, Object};

const MAX_HOPS: usize = 16;
const MAX_DESCRIBED_PARTS: usize = 512;

/// Keywords that allow and refuse nothing.
const ANNOTATIONS: [&str; 10] = [
    "title",
    "description",
    "default",
    "deprecated",
    "readOnly",
    "writeOnly",
    "$schema",
    "$defs",
    "definitions",
    "$comment",
];

/// How the `$ref`s of a schema are resolved.
#[derive(Clone, Copy, PartialEq)]
pub enum References<'a> {
    /// A schema that stands alone, as a tool's does. A reference is a pointer into it.
    Within(&'a Value),
    /// The schemas of an OpenAPI document, which its operations share.
    Table(&'a SchemaTable),
}

impl<'a> References<'a> {
    pub fn target(self, reference: &Value) -> Option<&'a Value> {
        let reference = reference.as_str()?;
        match self {
            Self::Within(root) => root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?),
            Self::Table(table) => table.get(reference).map(StoredSchema::value),
        }
    }

    /// The one schema that this one stands for, if it adds nothing but annotations.
    fn wrapped(self, schema: &'a Value) -> Option<&'a Value> {
        let mut meaningful = schema.as_object()?.iter().filter(|(name, _)| !ANNOTATIONS.contains(&name.as_str()));
        let (name, value) = meaningful.next()?;
        if meaningful.next().is_some() {
            return None;
        }
        match (name.as_str(), value.as_array().map(Vec::as_slice)) {
            ("$ref", _) => self.target(value),
            ("allOf" | "anyOf" | "oneOf", Some([only])) => Some(only),
            _ => None,
        }
    }

    fn layers(self, schema: &'a Value) -> impl Iterator<Item = &'a Value> {
        std::iter::successors(Some(schema), move |schema| self.wrapped(schema)).take(MAX_HOPS)
    }

    /// The schema without its wrappers, which is one and the same for all that refer to it.
    pub fn unwrapped(self, schema: &'a Value) -> &'a Value {
        self.layers(schema).last().unwrap_or(schema)
    }

    pub fn is_marked(self, schema: &'a Value, mark: &str) -> bool {
        self.layers(schema).any(|layer| layer[mark] == true)
    }

    /// The references among these parts that lead to a file which was not read.
    pub fn unread_files(self, parts: &[&'a Object]) -> BTreeSet<&'a str> {
        let Self::Table(_) = self else { return BTreeSet::new() };
        let references = parts.iter().filter_map(|part| part.get("$ref"));
        references.filter(|reference| self.target(reference).is_none()).filter_map(Value::as_str).collect()
    }

    /// The schema objects that speak of one value: those given, and all that they refer to or combine.
    pub fn described_parts(self, all: &Conjunction<'a>) -> Vec<&'a Object> {
        let mut parts: Vec<&Object> = all.iter().filter_map(|schema| schema.as_object()).collect();
        let mut followed = BTreeSet::new();
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            let reference = part.get("$ref").filter(|reference| followed.insert(reference.as_str()));
            let combined = ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|name| part.get(name)?.as_array());
            let inner = reference.and_then(|reference| self.target(reference)).into_iter().chain(combined.flatten());
            let room = MAX_DESCRIBED_PARTS.saturating_sub(parts.len());
            parts.extend(inner.filter_map(Value::as_object).take(room));
            next += 1;
        }
        parts
    }
}
