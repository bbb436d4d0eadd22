//! Changes to a document that keep every other byte, and the last check that each must pass.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;
use serde_json::Value;

use super::intent::{Effect, Intent};
use super::layout::Layout;
use super::{Address, Document, Kind, Node};

/// Replaces a span of a document's bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Range<usize>,
    pub text: String,
    /// An edit with no intent changes only the spelling, or is part of what another edit intends.
    intent: Option<Box<Intent>>,
}

impl Edit {
    pub fn replace(span: Range<usize>, text: impl Into<String>) -> Self {
        Self { span, text: text.into(), intent: None }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    /// Says what the edit is meant to do to the value at a JSON Pointer.
    pub fn intending(self, pointer: impl Into<String>, effect: Effect) -> Self {
        Self { intent: Some(Box::new(Intent { pointer: pointer.into(), effect })), ..self }
    }

    /// Replaces a JSON string or key.
    pub fn replace_string(node: Node, text: &str) -> Self {
        let edit = Self::replace(node.span(), Value::from(text).to_string());
        if node.own_key() == Some(node)
            && let Some(object) = node.parent()
        {
            return edit
                .intending(object.pointer(), Effect::RenameMember { old: node.text().into(), new: text.into() });
        }
        edit.intending(node.pointer(), Effect::Become(text.into()))
    }

    /// Adds a string member after the one whose value is `after`, laid out like it.
    pub fn insert_member(after: Node, name: &str, text: &str) -> Option<Self> {
        let key = after.own_key()?;
        let colon = after.document().text().get(key.span().end..after.span().start)?;
        let member = format!(",{}{}{colon}{}", lead(key), Value::from(name), Value::from(text));
        let effect = Effect::AddMember { name: name.into(), value: text.into() };
        Some(Self::insert(after.span().end, member).intending(after.parent()?.pointer(), effect))
    }

    /// Adds a string member before all others, laid out like the first.
    pub fn prepend_member(object: Node, name: &str, text: &str) -> Option<Self> {
        let (key, value) = object.member(0)?;
        let colon = object.document().text().get(key.span().end..value.span().start)?;
        let member = format!("{}{colon}{},{}", Value::from(name), Value::from(text), lead(key));
        let effect = Effect::AddMember { name: name.into(), value: text.into() };
        Some(Self::insert(key.span().start, member).intending(object.pointer(), effect))
    }

    /// The edits that give a JSON node this content, and touch only what differs. What is new is laid out like its
    /// neighbours, with members in this order.
    pub fn to_match(node: Node, wanted: &Value, order: &[&str]) -> Vec<Self> {
        let mut edits = Vec::new();
        Layout::of(node.document().text(), order).edit(node, wanted, &mut edits);
        if let Some(last) = edits.pop() {
            edits.push(last.intending(node.pointer(), Effect::Become(wanted.clone())));
        }
        edits
    }

    /// Applies edits without checking the result.
    pub fn apply(source: &str, edits: &[Self]) -> String {
        let mut result = String::with_capacity(source.len());
        let mut copied = 0;
        for edit in Self::applicable(edits) {
            result.push_str(&source[copied..edit.span.start]);
            result.push_str(&edit.text);
            copied = edit.span.end;
        }
        result + &source[copied..]
    }

    /// Applies edits, and gives the result only if it parses, says what they intend, and differs in nothing else.
    /// `read` gives the content of a text, or `None` if that does not parse.
    pub fn apply_checked(source: &str, edits: &[Self], read: impl Fn(&str) -> Option<Value>) -> Option<String> {
        let result = Self::apply(source, edits);
        let actual = read(&result)?;
        let mut intents: Vec<&Intent> =
            Self::applicable(edits).into_iter().filter_map(|edit| edit.intent.as_deref()).collect();
        let Some(mut intended) = read(source) else {
            // A text that does not parse has no content to keep, and only its syntax can be mended.
            return intents.is_empty().then_some(result);
        };
        // The deepest go first, because renaming a member changes the pointers of all that is in it.
        intents.sort_by_key(|intent| Reverse(intent.pointer.len()));
        for intent in intents {
            intent.carry_out(&mut intended)?;
        }
        (actual == intended).then_some(result)
    }

    /// The edits in source order. One that overlaps an earlier one is left for a later round.
    fn applicable(edits: &[Self]) -> Vec<&Self> {
        let mut ordered: Vec<&Self> = edits.iter().collect();
        ordered.sort_by_key(|edit| (edit.span.start, edit.span.end));
        ordered.dedup();
        let mut applicable: Vec<&Self> = Vec::new();
        for edit in ordered {
            if applicable.last().is_none_or(|earlier| earlier.span.end <= edit.span.start) {
                applicable.push(edit);
            }
        }
        applicable
    }
}

impl Document {
    /// The text of a JSON or YAML document after these edits, if they pass [`Edit::apply_checked`].
    pub fn edited(&self, edits: &[Edit]) -> Option<String> {
        let read = |text: &str| {
            let parsed = Self::parse(Address::default(), text.to_owned().into(), self.language, usize::MAX);
            parsed.root().map(Node::to_value)
        };
        Edit::apply_checked(self.text(), edits, read)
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
            (Kind::Array, Value::Array(items)) if node.len() > 0 && !items.is_empty() => {
                self.edit_items(node, items, edits);
            }
            _ if node.to_value() == *wanted => {}
            _ => edits.push(Edit::replace(node.span(), self.render(wanted, indent_of(node.own_key().unwrap_or(node))))),
        }
    }

    /// Edits each item where it stands. If items are removed or moved, those that stay keep their text.
    fn edit_items(&self, list: Node, wanted: &[Value], edits: &mut Vec<Edit>) {
        let (Some(first), Some(last)) = (list.item(0), list.item(list.len() - 1)) else { return };
        let old: Vec<Value> = list.items().map(Node::to_value).collect();
        let nodes: HashMap<&Value, Node> = old.iter().zip(list.items()).collect();
        let has_moved = old.iter().zip(wanted).any(|(old, new)| old != new && nodes.contains_key(new));
        if has_moved || wanted.len() < old.len() {
            let text_of = |item: &Value| match nodes.get(item) {
                Some(kept) => list.document().text()[kept.span()].to_owned(),
                None => self.render(item, indent_of(last)),
            };
            let items: Vec<String> = wanted.iter().map(text_of).collect();
            edits.push(Edit::replace(first.span().start..last.span().end, items.join(&format!(",{}", lead(last)))));
            return;
        }
        for ((item, old), new) in list.items().zip(&old).zip(wanted) {
            if old != new {
                self.edit(item, new, edits);
            }
        }
        edits.extend(self.append(last, last, wanted[old.len()..].iter().map(|new| (None, new))));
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
        (!text.is_empty()).then(|| Edit::insert(last.span().end, text))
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

    fn edited(text: &str, wanted: &Value) -> String {
        let document = Document::of_json("", text.to_owned());
        document.edited(&Edit::to_match(document.root().unwrap(), wanted, &["z"])).unwrap()
    }

    #[test]
    fn only_what_differs_is_touched_and_what_is_new_looks_like_the_rest() {
        let text = "{\r\n\t\"n\": 1.50,\r\n\t\"short\": [ \"\\u0061\" ],\r\n\t\"none\": []\r\n}";
        let wanted = json!({"n": 1.5, "short": ["a", "b"], "none": [{"a": 1, "z": 2}], "new": true});
        let none = "[\r\n\t\t{\r\n\t\t\t\"z\": 2,\r\n\t\t\t\"a\": 1\r\n\t\t}\r\n\t],\r\n\t\"new\": true";
        assert_eq!(edited(text, &wanted), text.replace("\" ]", "\", \"b\" ]").replace("[]", none));
    }

    #[test]
    fn the_items_that_stay_keep_their_text() {
        let text = "[\n  {\"b\":1.50,\"a\":1},\n  2,\n  { \"c\": 3 }\n]";
        assert_eq!(edited(text, &json!([{"a": 1, "b": 1.5}, {"c": 3}])), text.replace("  2,\n", ""));
    }

    #[test]
    fn the_check_refuses_all_but_what_was_intended() {
        let document = Document::of_json("", r#"{"a": "x", "b": "y"}"#);
        let root = document.root().unwrap();
        let value = root.get("a").unwrap();
        let with_text = |text: &str| Edit { text: text.into(), ..Edit::replace_string(value, "z") };
        assert_eq!(document.edited(&[with_text(r#""\u007a""#)]).unwrap(), r#"{"a": "\u007a", "b": "y"}"#);
        for wrong in [
            with_text("z"),
            with_text(r#""other""#),
            with_text(r#""z", "c": 1"#),
            Edit::replace(value.span(), r#""unannounced""#),
            Edit::replace_string(root.key("a").unwrap(), "b"),
        ] {
            assert_eq!(document.edited(std::slice::from_ref(&wrong)), None, "{wrong:?}");
        }
    }
}
