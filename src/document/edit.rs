//! Changes to a document that keep every other byte.

use std::ops::Range;

use serde_json::Value;

use super::Node;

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
        let (source, key) = (after.document().text(), after.own_key()?.span());
        let indent = &source[source[..key.start].trim_ascii_end().len()..key.start];
        let colon = &source[key.end..after.span().start];
        let end = after.span().end;
        Some(Self::replace(end..end, format!(",{indent}{}{colon}{}", Value::from(name), Value::from(text))))
    }

    /// Applies edits in source order. One that overlaps an earlier one is left for a later round.
    pub fn apply(source: &str, edits: &[Self]) -> String {
        let mut ordered: Vec<&Self> = edits.iter().collect();
        ordered.sort_by_key(|edit| (edit.span.start, edit.span.end));
        ordered.dedup();
        let (mut result, mut copied) = (String::with_capacity(source.len()), 0);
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
