//! What a client that parses an input schema into fixed types cannot read.
//!
//! Such a client looks only at the keywords that give a schema its shape, and takes `null` for a keyword that is absent.

use foldhash::HashSet;

use super::features::COMBINATORS;
use crate::document::{Kind, Node};
use crate::schema::TYPES;
use crate::schema::references::local_target;

/// Without a known `type`, the client infers one from these, or else replaces the schema with `{}`.
const HINTS: [&str; 11] = [
    "properties",
    "required",
    "additionalProperties",
    "items",
    "prefixItems",
    "enum",
    "const",
    "format",
    "minimum",
    "maximum",
    "$ref",
];

/// A value in the schema that such a client fails on. It drops the tool there, so one is enough.
pub fn first_misshapen(root: Node<'_>) -> Option<Node<'_>> {
    let mut pending = vec![root];
    let mut followed = HashSet::default();
    while let Some(schema) = pending.pop() {
        if !matches!(schema.kind(), Kind::Object | Kind::Boolean) {
            return Some(schema);
        }
        if !has_a_shape(schema) {
            continue;
        }
        if let Some(value) = mistyped_keyword(schema) {
            return Some(value);
        }
        pending.extend(schema.map("properties").map(|(_, property)| property));
        pending.extend(COMBINATORS.iter().flat_map(|keyword| schema.list(keyword)));
        let single = ["items", "additionalProperties"].into_iter().filter_map(|keyword| schema.get(keyword));
        pending.extend(single.filter(|value| value.kind() != Kind::Null));
        if let Some(pointer) = schema.str("$ref").and_then(|reference| reference.strip_prefix('#'))
            && (pointer.starts_with("/$defs/") || pointer.starts_with("/definitions/"))
            && followed.insert(pointer)
        {
            pending.extend(local_target(root, pointer));
        }
    }
    None
}

fn has_a_shape(schema: Node) -> bool {
    let mut types = schema.get("type").into_iter().chain(schema.list("type"));
    types.any(|name| name.as_str().is_some_and(|name| TYPES.contains(&name)))
        || HINTS.iter().chain(&COMBINATORS).any(|keyword| schema.has(keyword))
}

fn mistyped_keyword(schema: Node<'_>) -> Option<Node<'_>> {
    for (keyword, value) in schema.members() {
        let is_readable = match keyword.text() {
            "description" | "$ref" => value.kind() == Kind::String,
            "properties" => value.is_object(),
            "anyOf" | "oneOf" | "allOf" | "required" => value.is_array(),
            // The value of `const` takes the place of `enum`.
            "enum" => value.is_array() || schema.has("const"),
            "minItems" => value.as_number().is_some_and(|number| number.is_u64()),
            _ => true,
        };
        if !is_readable && value.kind() != Kind::Null {
            return Some(value);
        }
    }
    schema.list("required").find(|name| name.kind() != Kind::String)
}
