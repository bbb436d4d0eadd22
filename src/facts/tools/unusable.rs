//! A valid input schema under which an agent cannot send what the tool is meant to take.

use foldhash::HashSet;

use super::fault::{DetectedFault, ToolFaultKind};
use super::features::COMBINATORS;
use crate::document::{Kind, Node};
use crate::schema::references::local_target;

/// Gives at most one fault of each kind. Alternatives are not entered, since another of them may be usable.
pub fn faults(root: Node<'_>) -> Vec<DetectedFault<'_>> {
    let mut closed = Vec::new();
    let mut forbidden = Vec::new();
    let mut pending = vec![root];
    let mut visited = HashSet::default();
    while let Some(schema) = pending.pop() {
        if !visited.insert(schema.identity()) {
            continue;
        }
        if schema != root && takes_only_an_empty_object(schema) && schema.list("required").next().is_none() {
            closed.push(schema);
        }
        forbidden.extend(forbidden_members(schema));
        pending.extend(schema.map("properties").map(|(_, property)| property));
        pending.extend(schema.get("items").filter(|items| items.is_object()));
        pending.extend(sole_alternative(schema));
        if let Some(pointer) = schema.str("$ref").and_then(|reference| reference.strip_prefix('#')) {
            pending.extend(local_target(root, pointer));
        }
    }
    let only_empty = at_each(ToolFaultKind::OnlyEmptyObject, closed);
    only_empty.into_iter().chain(at_each(ToolFaultKind::ForbiddenMember, forbidden)).collect()
}

fn at_each<'a>(kind: ToolFaultKind<'a>, mut nodes: Vec<Node<'a>>) -> Option<DetectedFault<'a>> {
    nodes.sort_by_key(|node| node.span().start);
    let (&first, others) = nodes.split_first()?;
    let mut fault = DetectedFault::new(kind, first, []);
    for &node in others {
        fault.add_place(node);
    }
    Some(fault)
}

/// Whether the object takes no members but those under `properties`.
fn is_closed(schema: Node) -> bool {
    schema.get("additionalProperties").is_some_and(accepts_nothing) && schema.map("patternProperties").next().is_none()
}

fn accepts_nothing(schema: Node) -> bool {
    let is_false = schema.kind() == Kind::Boolean && !schema.is_true();
    is_false || schema.get("not").is_some_and(|not| not.is_true() || (not.is_object() && not.len() == 0))
}

fn takes_only_an_empty_object(schema: Node) -> bool {
    let mut types = schema.get("type").into_iter().chain(schema.list("type")).filter_map(Node::as_str);
    let is_object = types.clone().any(|name| name == "object") && types.all(|name| matches!(name, "object" | "null"));
    // An author who writes one of these means the empty object.
    let is_meant = ["maxProperties", "const", "enum"].iter().any(|keyword| schema.has(keyword));
    is_object && is_closed(schema) && schema.map("properties").next().is_none() && !is_meant
}

/// The names under `required` that the same schema lets no value have.
fn forbidden_members(schema: Node<'_>) -> Vec<Node<'_>> {
    if schema.list("required").next().is_none() {
        return Vec::new();
    }
    let mut declared = HashSet::default();
    let mut refused = HashSet::default();
    for (name, property) in schema.map("properties") {
        declared.insert(name.text());
        if accepts_nothing(property) {
            refused.insert(name.text());
        }
    }
    let is_closed = is_closed(schema);
    let is_forbidden = |name: &Node| refused.contains(name.text()) || (is_closed && !declared.contains(name.text()));
    schema.list("required").filter(is_forbidden).collect()
}

/// The one alternative that is not null, which is how generators write an optional argument.
fn sole_alternative(schema: Node<'_>) -> Option<Node<'_>> {
    let alternatives = COMBINATORS.into_iter().flat_map(|keyword| schema.list(keyword));
    let mut useful = alternatives.filter(|alternative| alternative.str("type") != Some("null"));
    let first = useful.next()?;
    if useful.next().is_none() { Some(first) } else { None }
}
