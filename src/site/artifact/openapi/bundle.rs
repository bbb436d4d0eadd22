//! Copies schemas out of an OpenAPI document with all that they refer to, so that a validator needs nothing else.

use foldhash::HashMap;
use serde_json::{Map, Value};

use super::{NodeId, OpenApi};
use crate::document::{Kind, Node};

/// Schemas that share one `definitions`, into which all their references lead.
pub struct SchemaBundle<'a> {
    api: &'a OpenApi,
    /// The targets of the references. Each is defined under its index.
    targets: Vec<Node<'a>>,
    indexes: HashMap<NodeId, usize>,
}

impl<'a> SchemaBundle<'a> {
    pub fn new(api: &'a OpenApi) -> Self {
        Self { api, targets: Vec::new(), indexes: HashMap::default() }
    }

    /// Copies a schema. A reference with no target is left out, so that part accepts anything.
    pub fn copy(&mut self, node: Node<'a>) -> Value {
        match node.kind() {
            Kind::Array => node.items().map(|item| self.copy(item)).collect(),
            Kind::Object => self.copy_object(node).into(),
            _ => node.to_value(),
        }
    }

    /// Adds the definitions to a schema that is a copy, or that holds the copies.
    pub fn finish(mut self, mut schema: Value) -> Value {
        let mut definitions = Map::new();
        while let Some(&target) = self.targets.get(definitions.len()) {
            let definition = self.copy(target);
            definitions.insert(definitions.len().to_string(), definition);
        }
        if let Some(keywords) = schema.as_object_mut() {
            keywords.insert("definitions".into(), definitions.into());
        }
        schema
    }

    fn copy_object(&mut self, object: Node<'a>) -> Map<String, Value> {
        let mut members = Map::new();
        for (key, value) in object.members() {
            let copy = match (key.text(), value.kind()) {
                ("$ref", Kind::String) => self.redirect(value),
                // These would change what `#` means.
                ("$id" | "id" | "$schema" | "$anchor", Kind::String) => None,
                ("const" | "enum" | "default" | "example" | "examples", _) if !holds_names(object) => {
                    Some(value.to_value())
                }
                _ => Some(self.copy(value)),
            };
            members.extend(copy.map(|copy| (key.text().to_owned(), copy)));
        }
        members
    }

    fn redirect(&mut self, reference: Node) -> Option<Value> {
        let target = self.api.target(reference)?;
        let index = *self.indexes.entry(target.identity()).or_insert(self.targets.len());
        if index == self.targets.len() {
            self.targets.push(target);
        }
        Some(format!("#/definitions/{index}").into())
    }
}

/// Whether the keys of an object are the author's own names, and not keywords.
fn holds_names(object: Node) -> bool {
    object.own_key().is_some_and(|key| matches!(key.text(), "properties" | "$defs" | "definitions"))
}
