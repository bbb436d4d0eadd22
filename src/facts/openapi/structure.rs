//! Runs the schemas of OpenAPI on a document, and on each part of it that is in another file.

use std::sync::LazyLock;

use crate::schema::{Schema, Violation};
use crate::site::artifact::openapi::{ObjectKind, OpenApi};

const SOURCE_2: &str = include_str!("../../../schemas/openapi-2.json");
const SOURCE_3: &str = include_str!("../../../schemas/openapi-3.json");
static VERSION_2: LazyLock<Schema> = LazyLock::new(|| Schema::new(SOURCE_2));
static VERSION_3: LazyLock<Schema> = LazyLock::new(|| Schema::new(SOURCE_3));
static PARTS_2: LazyLock<Vec<PartSchema>> = LazyLock::new(|| part_schemas(SOURCE_2));
static PARTS_3: LazyLock<Vec<PartSchema>> = LazyLock::new(|| part_schemas(SOURCE_3));

const MAX_VIOLATIONS: usize = 1000;

/// Each kind of part, with its name among the `$defs` of a schema and in a sentence.
const PARTS: [(ObjectKind, &str, &str); 7] = [
    (ObjectKind::PathItem, "pathItem", "the path item"),
    (ObjectKind::Operation, "operation", "the operation"),
    (ObjectKind::Parameter, "parameter", "the parameter"),
    (ObjectKind::RequestBody, "requestBody", "the request body"),
    (ObjectKind::Response, "response", "the response"),
    (ObjectKind::Link, "link", "the link"),
    (ObjectKind::SecurityScheme, "securityScheme", "the security scheme"),
];

struct PartSchema {
    kind: ObjectKind,
    noun: &'static str,
    schema: Schema,
}

fn part_schemas(source: &str) -> Vec<PartSchema> {
    let defined = PARTS.into_iter().filter(|(_, name, _)| source.contains(&format!("#/$defs/{name}\"")));
    defined.map(|(kind, name, noun)| PartSchema { kind, noun, schema: Schema::definition(source, name) }).collect()
}

pub fn violations(api: &OpenApi) -> Vec<Violation<'_>> {
    let (whole, parts) = if api.is_swagger() { (&VERSION_2, &PARTS_2) } else { (&VERSION_3, &PARTS_3) };
    let mut violations = whole.violations(api.root(), "the document");
    for (part, kind) in api.referenced_parts() {
        // A path item may have other members beside `$ref`. In any other reference, they mean nothing.
        let is_reference = part.has("$ref") && kind != ObjectKind::PathItem;
        if is_reference || violations.len() >= MAX_VIOLATIONS {
            continue;
        }
        if let Some(definition) = parts.iter().find(|definition| definition.kind == kind) {
            violations.extend(definition.schema.violations(part, definition.noun));
        }
    }
    violations
}
