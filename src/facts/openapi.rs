//! What an OpenAPI document says, and where it is invalid.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;

use crate::document::Node;
use crate::schema::references::local_target;
use crate::schema::{Schema, Violation};
use crate::site::artifact::openapi::{self, Operation};

static VERSION_2: LazyLock<Schema> = LazyLock::new(|| Schema::new(include_str!("../../schemas/openapi-2.json")));
static VERSION_3: LazyLock<Schema> = LazyLock::new(|| Schema::new(include_str!("../../schemas/openapi-3.json")));

/// The operations and faults of one OpenAPI document.
pub struct OpenApiAnalysis<'a> {
    pub violations: Vec<Violation<'a>>,
    /// The values of `$ref` that lead nowhere.
    pub dangling: Vec<Node<'a>>,
    pub has_external_references: bool,
    /// The ids of its operations, each once.
    pub operation_ids: Arc<[&'a str]>,
    /// A later use of an `operationId`, and the first.
    pub repeated_ids: Vec<(Node<'a>, Node<'a>)>,
    /// It has no operation, and refers to none elsewhere.
    pub is_empty: bool,
    /// Operations with no `operationId`, summary or description.
    pub undescribed: Vec<Operation<'a>>,
}

impl<'a> OpenApiAnalysis<'a> {
    pub fn read(root: Node<'a>) -> Self {
        let schema = if root.has("openapi") { &VERSION_3 } else { &VERSION_2 };
        let mut references = Vec::new();
        find_references(root, "", &mut references);
        let mut operations: Vec<Operation> = openapi::operations(root).collect();
        let mut first_uses = HashMap::default();
        let mut operation_ids = Vec::new();
        let mut repeated_ids = Vec::new();
        for id in operations.iter().filter_map(|operation| operation.node.string("operationId")) {
            match first_uses.get(id.text()) {
                None => {
                    first_uses.insert(id.text(), id);
                    operation_ids.push(id.text());
                }
                // Two paths may share one path item, and so the very same node.
                Some(&earlier) if earlier == id => {}
                Some(&earlier) => repeated_ids.push((id, earlier)),
            }
        }
        let is_empty = operations.is_empty() && !root.map("paths").any(|(_, item)| item.has("$ref"));
        operations.retain(|operation| !is_described(operation.node) && !is_described(operation.item));
        Self {
            violations: schema.violations(root, "the document"),
            has_external_references: references.iter().any(|reference| !reference.text().starts_with('#')),
            dangling: references.into_iter().filter(|reference| dangles(root, reference.text())).collect(),
            operation_ids: operation_ids.into(),
            repeated_ids,
            is_empty,
            undescribed: operations,
        }
    }
}

fn is_described(holder: Node) -> bool {
    ["operationId", "summary", "description"]
        .iter()
        .any(|name| holder.str(name).is_some_and(|text| !text.trim().is_empty()))
}

fn dangles(root: Node, reference: &str) -> bool {
    reference
        .strip_prefix('#')
        .is_some_and(|fragment| fragment.starts_with('/') && local_target(root, fragment).is_none())
}

/// Collects the values of `$ref`. It leaves out literal values, where `$ref` is data, and schemas with an `$id`, whose
/// references resolve against that. `name` is the keyword that holds `node`, or is empty if no keyword does.
fn find_references<'a>(node: Node<'a>, name: &str, found: &mut Vec<Node<'a>>) {
    if node.string("$id").is_some() {
        return;
    }
    if let Some(reference) = node.string("$ref") {
        found.push(reference);
    }
    // The keys in these objects are the author's own names, and not keywords.
    let holds_names = matches!(name, "properties" | "responses" | "schemas" | "definitions" | "headers");
    for (key, value) in node.members() {
        let is_literal = matches!(key.text(), "example" | "default" | "enum" | "const" | "value" | "dataValue")
            || key.text().starts_with("x-");
        let is_sample = key.text() == "examples"
            && (value.is_array() || value.members().any(|(media_type, _)| media_type.text().contains('/')));
        if holds_names {
            find_references(value, "", found);
        } else if !is_literal && !is_sample {
            find_references(value, key.text(), found);
        }
    }
    for item in node.items() {
        find_references(item, "", found);
    }
}
