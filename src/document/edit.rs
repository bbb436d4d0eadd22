//! Changes to a document that keep every other byte.

use std::ops::Range;

use serde_json::Value;

use super::layout::Layout;
use super::{Kind, Node};

/// Replaces a span of a document's bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn replace(span: Range<usize>, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }

    /// Replaces a JSON string or key.
    pub fn replace_string(node: Node, text: &str) -> Self {
        Self::replace(node.span(), Value::from(text).to_string())
    }

    /// Adds a string member after the one whose value is `after`, laid out like it.
    pub fn insert_member(after: Node, name: &str, text: &str) -> Option<Self> {
        let source = after.document().text();
        let key = after.own_key()?.span();
        let indent = &source[source[..key.start].trim_ascii_end().len()..key.start];
        let colon = &source[key.end..after.span().start];
        let end = after.span().end;
        Some(Self::replace(end..end, format!(",{indent}{}{colon}{}", Value::from(name), Value::from(text))))
    }

    /// Adds a string member before all others, laid out like the first.
    pub fn prepend_member(object: Node, name: &str, text: &str) -> Option<Self> {
        let (key, value) = object.member(0)?;
        let source = object.document().text();
        let start = key.span().start;
        let colon = &source[key.span().end..value.span().start];
        Some(Self::replace(start..start, format!("{}{colon}{},{}", Value::from(name), Value::from(text), lead(key))))
    }

    /// The edits that give a JSON node this content, and touch only what differs. What is new is laid out like its
    /// neighbours, with members in this order.
    pub fn to_match(node: Node, wanted: &Value, order: &[&str]) -> Vec<Self> {
        let mut edits = Vec::new();
        Layout::of(node.document().text(), order).edit(node, wanted, &mut edits);
        edits
    }

    /// Applies edits in source order. One that overlaps an earlier one is left for a later round.
    pub fn apply(source: &str, edits: &[Self]) -> String {
        let mut ordered: Vec<&Self> = edits.iter().collect();
        ordered.sort_by_key(|edit| (edit.span.start, edit.span.end));
        ordered.dedup();
        let mut result = String::with_capacity(source.len());
        let mut copied = 0;
        for edit in ordered {
            if edit.span.start >= copied {
                result.push_str(&source[copied..edit.span.start]);
                result.push_str(&edit.text);
                copied = edit.span.end;
            }
        }
        result + &source[copied..]
    }
}

impl Layout<'_> {
    fn edit(&self, node: Node, wanted: &Value, edits: &mut Vec<Edit>) {
        match (node.kind(), wanted) {
            (Kind::Object, Value::Object(members))
                if node.len() > 0 && node.members().all(|(key, _)| members.contains_key(key.text())) =>
            {
                for (key, value) in node.members() {
                    self.edit(value, &members[key.text()], edits);
                }
                let added = self.in_order(members).into_iter().filter(|(name, _)| !node.has(name));
                if let Some((key, value)) = node.member(node.len() - 1) {
                    edits.extend(self.append(key, value, added.map(|(name, new)| (Some(name), new))));
                }
            }
            (Kind::Array, Value::Array(items)) if (1..=items.len()).contains(&node.len()) => {
                for (item, wanted) in node.items().zip(items) {
                    self.edit(item, wanted, edits);
                }
                let added = items[node.len()..].iter().map(|new| (None, new));
                if let Some(last) = node.item(node.len() - 1) {
                    edits.extend(self.append(last, last, added));
                }
            }
            _ if node.to_value() == *wanted => {}
            _ => edits.push(Edit::replace(node.span(), self.render(wanted, indent_of(node.own_key().unwrap_or(node))))),
        }
    }

    /// Adds members or items after the last, which runs from `first` to `last`.
    fn append<'v>(
        &self,
        first: Node,
        last: Node,
        added: impl Iterator<Item = (Option<&'v str>, &'v Value)>,
    ) -> Option<Edit> {
        let lead = lead(first);
        let indent = indent_of(first);
        let mut text = String::new();
        for (name, value) in added {
            let name = name.map(|name| format!("{}: ", Value::from(name))).unwrap_or_default();
            text += &format!(",{lead}{name}{}", self.render(value, indent));
        }
        (!text.is_empty()).then(|| Edit::replace(last.span().end..last.span().end, text))
    }
}

/// The white space before a node.
fn lead(node: Node<'_>) -> &str {
    let before = &node.document().text()[..node.span().start];
    &before[before.trim_ascii_end().len()..]
}

/// `None` if the node does not start a line.
fn indent_of(node: Node<'_>) -> Option<&str> {
    match lead(node).rsplit_once(['\r', '\n']) {
        Some((_, indent)) => Some(indent),
        None if node.parent().is_none() => Some(""),
        None => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::Document;

    fn edited(text: &str, wanted: &Value) -> String {
        let document = Document::of_json("", text.to_owned());
        Edit::apply(text, &Edit::to_match(document.root().unwrap(), wanted, &["z"]))
    }

    #[test]
    fn only_what_differs_is_touched_and_what_is_new_looks_like_the_rest() {
        let text = "{\r\n\t\"n\": 1.50,\r\n\t\"short\": [ \"\\u0061\" ],\r\n\t\"none\": []\r\n}";
        let wanted = json!({"n": 1.5, "short": ["a", "b"], "none": [{"a": 1, "z": 2}], "new": true});
        let none = "[\r\n\t\t{\r\n\t\t\t\"z\": 2,\r\n\t\t\t\"a\": 1\r\n\t\t}\r\n\t],\r\n\t\"new\": true";
        assert_eq!(edited(text, &wanted), text.replace("\" ]", "\", \"b\" ]").replace("[]", none));
    }

    #[test]
    fn any_value_can_be_reached_from_any_other() {
        let values =
            [json!({}), json!({"a": [1]}), json!({"a": [2, {}], "b": null}), json!({"b": []}), json!([[1, 2]])];
        for (from, to) in values.iter().flat_map(|from| values.iter().map(move |to| (from, to))) {
            for text in [format!("{from}"), format!("{from:#}")] {
                assert_eq!(serde_json::from_str::<Value>(&edited(&text, to)).unwrap(), *to, "{text}");
            }
        }
    }
}
