//! OpenAPI 2.0 to 3.2: valid, and of use to an agent.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{MAX_VIOLATIONS, conforms, servers};
use crate::document::Node;
use crate::rules::{Context, Findings, Rule};
use crate::schema::Schema;
use crate::site::Artifact;
use crate::site::artifact::openapi::{self, Operation};
use crate::text::{self, quote};

static VERSION_2: LazyLock<Schema> = LazyLock::new(|| Schema::new(include_str!("../../../schemas/openapi-2.json")));
static VERSION_3: LazyLock<Schema> = LazyLock::new(|| Schema::new(include_str!("../../../schemas/openapi-3.json")));

pub fn check(cx: &Context, artifact: &Artifact, root: Node, out: &mut Findings) {
    if !root.has("openapi") && !root.has("swagger") {
        let help = "Point the entry at the API's OpenAPI description, or correct its `type`.";
        out.report(
            Rule::OpenapiInvalid,
            root,
            "this is not an OpenAPI document: it has no `openapi` or `swagger` member",
            help,
        );
        return;
    }
    let before = out.found.len();
    conforms(
        if root.has("openapi") { &VERSION_3 } else { &VERSION_2 },
        root,
        "the document",
        Rule::OpenapiInvalid,
        out,
    );
    let mut references = Vec::new();
    find_references(root, "", &mut references);
    for &reference in references.iter().filter(|reference| dangles(root, reference.text())).take(MAX_VIOLATIONS) {
        out.report(
            Rule::OpenapiInvalid,
            reference,
            format!("the reference {} leads nowhere", quote(reference.text())),
            "Define it, or correct the reference.",
        );
    }
    if references.iter().any(|reference| !reference.text().starts_with('#')) {
        out.skip_aside("openapi", &root.document().address.uri, "references to other documents are not followed");
    }
    let operations: Vec<Operation> = openapi::operations(root).collect();
    let ids = operation_ids(&operations, out);
    out.tools.push((out.subject, ids));
    if out.found.len() == before {
        usable(root, &operations, out);
    }
    servers::check(cx, artifact, Rule::OpenapiUnusable, out);
}

fn dangles(root: Node, reference: &str) -> bool {
    reference
        .strip_prefix('#')
        .is_some_and(|fragment| fragment.starts_with('/') && openapi::local_target(root, fragment).is_none())
}

/// Leaves out literal values, where `$ref` is data, and schemas with an `$id`, which resolve against that.
fn find_references<'a>(node: Node<'a>, name: &str, found: &mut Vec<Node<'a>>) {
    if node.string("$id").is_some() {
        return;
    }
    found.extend(node.string("$ref"));
    let holds_names = matches!(name, "properties" | "responses" | "schemas" | "definitions" | "headers");
    for (key, value) in node.members() {
        let is_literal = matches!(key.text(), "example" | "default" | "enum" | "const" | "value" | "dataValue")
            || key.text().starts_with("x-");
        let is_sample = key.text() == "examples"
            && (value.is_array() || value.members().any(|(media_type, _)| media_type.text().contains('/')));
        if holds_names || !(is_literal || is_sample) {
            find_references(value, if holds_names { "" } else { key.text() }, found);
        }
    }
    node.items().for_each(|item| find_references(item, "", found));
}

fn operation_ids(operations: &[Operation], out: &mut Findings) -> Vec<String> {
    let (mut first, mut ids) = (HashMap::default(), Vec::new());
    for id in operations.iter().filter_map(|operation| operation.node.string("operationId")) {
        match first.get(id.text()).copied() {
            None => ids.push(first.entry(id.text()).or_insert(id).text().into()),
            // Two paths may share one path item.
            Some(earlier) if earlier == id => {}
            Some(earlier) => {
                let message = format!("two operations have the `operationId` {}", quote(id.text()));
                out.report(Rule::OpenapiInvalid, id, message, "Give each its own. Agents use it as the tool's name.")
                    .related(earlier, "first used here");
            }
        }
    }
    ids
}

fn usable(root: Node, operations: &[Operation], out: &mut Findings) {
    let is_described = |holder: Node| {
        ["operationId", "summary", "description"]
            .iter()
            .any(|name| holder.str(name).is_some_and(|text| !text.trim().is_empty()))
    };
    let bare: Vec<&Operation> =
        operations.iter().filter(|operation| !is_described(operation.node) && !is_described(operation.item)).collect();
    if operations.is_empty() && !root.map("paths").any(|(_, item)| item.has("$ref")) {
        out.report(
            Rule::OpenapiUnusable,
            root.get("paths").unwrap_or(root),
            "the document has no operations, so an agent has nothing to call",
            "Describe the API's operations under `paths`.",
        );
    } else if let Some(first) = bare.first() {
        let routes = text::list(bare.iter().map(|operation| quote(&operation.route())), "and");
        let message = format!("there is no `operationId`, summary or description for {routes}");
        out.report(
            Rule::OpenapiUnusable,
            first.method,
            message,
            "Add an `operationId` and a `summary`, so that an agent can tell what to call.",
        );
    }
}
