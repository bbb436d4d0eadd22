//! Words the violations in a value that may hold customers' data, and must not be shown.

use foldhash::HashSet;
use serde_json::Value;

use super::violation::{actual, path};
use super::{Problem, Schema, Violation};
use crate::document::Node;
use crate::text::quote;

impl Schema {
    /// Gives a sentence for each violation. No sentence has a value in it, or a key of a map, such as a customer's name.
    pub fn redacted_violations(&self, root: Node, name: &str) -> Vec<String> {
        let mut declared = HashSet::default();
        add_property_names(&self.source, &mut declared);
        self.violations(root, name).iter().map(|violation| redact(violation, root, &declared)).collect()
    }
}

fn add_property_names<'s>(schema: &'s Value, names: &mut HashSet<&'s str>) {
    match schema {
        Value::Array(items) => {
            for item in items {
                add_property_names(item, names);
            }
        }
        Value::Object(keywords) => {
            if let Some(Value::Object(properties)) = keywords.get("properties") {
                names.extend(properties.keys().map(String::as_str));
            }
            for value in keywords.values() {
                add_property_names(value, names);
            }
        }
        _ => {}
    }
}

fn redact(violation: &Violation, root: Node, declared: &HashSet<&str>) -> String {
    let node = violation.node;
    let sentence = &violation.sentence;
    let has_value = !node.is_object() && !node.is_array() && !node.text().is_empty();
    let without_value = match sentence.strip_suffix(&format!(", not {}", actual(node))) {
        Some(start) if has_value => start,
        _ => sentence,
    };
    // The name of a member that is not allowed is what the publisher needs to know, if it looks like a field's.
    let is_field_name = |key: &str| key.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    let may_show = |key: Node| {
        declared.contains(key.text())
            || (violation.problem == Problem::Unexpected && key == node && is_field_name(key.text()))
    };
    without_value.replacen(&quote(&path(root, node)), &quote(&redacted_path(root, node, &may_show)), 1)
}

/// The path from `root` down to a node, with `*` for each key that may not be shown.
fn redacted_path(root: Node, node: Node, may_show: &dyn Fn(Node) -> bool) -> String {
    if node == root {
        return String::new();
    }
    let Some(parent) = node.parent() else { return String::new() };
    let above = redacted_path(root, parent, may_show);
    let Some(key) = node.own_key() else { return above + &path(parent, node) };
    let name = if may_show(key) { key.text() } else { "*" };
    if above.is_empty() { name.into() } else { format!("{above}.{name}") }
}
