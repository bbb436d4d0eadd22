//! Copies what a document says into a surface: without secrets, and in an order that does not depend on the author's.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::document::{Handle, Kind, Node};
use crate::secrets;
use crate::site::artifact::openapi::OpenApi;

/// With the levels around it in a snapshot, a schema must stay within the depth that can be read back.
const MAX_DEPTH: usize = 100;
/// References and defaults can make a small document a large surface. No snapshot of more than this could be read.
const MAX_BYTES: usize = 128 << 20;
const BYTES_PER_VALUE: usize = 16;

/// These keywords allow and refuse nothing, and examples often hold the time, or someone's data.
const LEFT_OUT: [&str; 5] = ["example", "examples", "$comment", "xml", "externalDocs"];

/// Copies text and schemas out of documents, masks their secrets, and bounds their total size.
pub struct Copier<'m> {
    mask: &'m dyn Fn(&str) -> String,
    bytes: usize,
    /// The OpenAPI document that is being copied, if one is. Each `$ref` in it is rewritten as its root would write it.
    pub openapi: Option<Arc<OpenApi>>,
    /// What the copied references of that document lead to.
    pub referenced: Vec<Handle>,
}

impl<'m> Copier<'m> {
    pub fn new(mask: &'m dyn Fn(&str) -> String) -> Self {
        Self { mask, bytes: 0, openapi: None, referenced: Vec::new() }
    }

    /// Whether the size limit was passed. From then on, what is copied is cut short.
    pub fn is_full(&self) -> bool {
        self.bytes > MAX_BYTES
    }

    /// How many bytes have been copied.
    pub fn size(&self) -> usize {
        self.bytes
    }

    /// Gives up at once if this many more bytes are sure to come, and would pass the limit.
    pub fn expect(&mut self, bytes: usize) {
        if bytes > MAX_BYTES.saturating_sub(self.bytes) {
            self.bytes = MAX_BYTES + 1;
        }
    }

    pub fn text(&mut self, text: &str) -> String {
        self.bytes += BYTES_PER_VALUE + text.len();
        if self.is_full() { String::new() } else { (self.mask)(text) }
    }

    /// Copies a string member, or gives an empty string if it is not there.
    pub fn member(&mut self, holder: Node, name: &str) -> String {
        self.text(holder.str(name).unwrap_or_default())
    }

    pub fn texts<'a>(&mut self, nodes: impl Iterator<Item = Node<'a>>) -> BTreeSet<String> {
        nodes.filter_map(Node::as_str).map(|text| self.text(text)).collect()
    }

    /// Copies a URL without its query and its login, which are where keys go.
    pub fn address(&mut self, url: &str) -> String {
        let url = url.split(['?', '#']).next().unwrap_or_default();
        let without_login = || {
            let (scheme, rest) = url.split_once("://")?;
            let login = rest[..rest.find('/').unwrap_or(rest.len())].rfind('@')?;
            Some(format!("{scheme}://{}", &rest[login + 1..]))
        };
        self.text(without_login().as_deref().unwrap_or(url).trim_end_matches('/'))
    }

    /// The schema of a parameter or member of this name.
    pub fn schema(&mut self, name: &str, node: Node) -> Value {
        self.named_schema(name, node, 0)
    }

    fn named_schema(&mut self, name: &str, node: Node, depth: usize) -> Value {
        let mut schema = self.subschema(node, depth);
        if let Some(keywords) = schema.as_object_mut()
            && secrets::is_credential(name)
        {
            keywords.retain(|keyword, value| !(keyword == "default" && value.is_string()));
        }
        schema
    }

    fn subschema(&mut self, node: Node, depth: usize) -> Value {
        self.bytes += BYTES_PER_VALUE;
        match node.kind() {
            Kind::Array if self.may_enter(depth) => node.items().map(|item| self.subschema(item, depth + 1)).collect(),
            Kind::Object if self.may_enter(depth) => {
                let is_kept =
                    |name: &str| !LEFT_OUT.contains(&name) && (!name.starts_with("x-") || name == "x-nullable");
                let kept = node.members().filter(|(key, _)| is_kept(key.text()));
                kept.map(|(key, value)| (self.text(key.text()), self.keyword(key.text(), value, depth + 1))).collect()
            }
            _ => self.value(node, depth),
        }
    }

    fn keyword(&mut self, keyword: &str, node: Node, depth: usize) -> Value {
        match (keyword, node.kind()) {
            ("$ref", Kind::String) => self.reference(node).into(),
            ("required" | "enum" | "type", Kind::Array) => {
                let mut items: Vec<Value> = node.items().map(|item| self.value(item, depth + 1)).collect();
                items.sort_by_cached_key(Value::to_string);
                items.into()
            }
            ("properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas", Kind::Object) => {
                let mut members = Map::new();
                for (name, schema) in node.members() {
                    members.insert(self.text(name.text()), self.named_schema(name.text(), schema, depth + 1));
                }
                members.into()
            }
            ("const" | "default" | "dependentRequired" | "discriminator", _) => self.value(node, depth),
            _ => self.subschema(node, depth),
        }
    }

    fn reference(&mut self, reference: Node) -> String {
        let Some(api) = self.openapi.clone() else { return self.text(reference.text()) };
        let Some(target) = api.target(reference) else { return self.text(reference.text()) };
        self.referenced.push(target.handle());
        self.text(&api.reference_to(target))
    }

    fn may_enter(&self, depth: usize) -> bool {
        depth < MAX_DEPTH && !self.is_full()
    }

    fn value(&mut self, node: Node, depth: usize) -> Value {
        self.bytes += BYTES_PER_VALUE;
        if self.is_full() {
            return Value::Null;
        }
        match node.kind() {
            Kind::String => self.text(node.text()).into(),
            // As text, it is still seen to change.
            Kind::Array | Kind::Object if depth >= MAX_DEPTH => self.text(&node.to_value().to_string()).into(),
            Kind::Array => node.items().map(|item| self.value(item, depth + 1)).collect(),
            Kind::Object => {
                node.members().map(|(key, value)| (self.text(key.text()), self.value(value, depth + 1))).collect()
            }
            _ => node.to_value(),
        }
    }
}
