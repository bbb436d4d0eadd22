//! A schema of an OpenAPI document, as a surface holds it.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// The schemas that references lead to, by the text of each reference.
pub type SchemaTable = BTreeMap<String, StoredSchema>;

/// A schema that is kept as JSON text until it is compared. As a tree it takes over ten times the memory.
pub struct StoredSchema {
    text: Box<str>,
    tree: OnceLock<Box<Value>>,
}

impl StoredSchema {
    pub fn value(&self) -> &Value {
        self.tree.get_or_init(|| Box::new(self.parse()))
    }

    /// Whether it may refer to another schema. Every keyword that does so starts with `$`.
    pub fn may_refer(&self) -> bool {
        self.text.contains("\"$")
    }

    fn parse(&self) -> Value {
        serde_json::from_str(&self.text).expect("a schema is copied only to a depth that can be parsed")
    }
}

impl From<Value> for StoredSchema {
    fn from(schema: Value) -> Self {
        Self { text: schema.to_string().into(), tree: OnceLock::new() }
    }
}

impl PartialEq for StoredSchema {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Serialize for StoredSchema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.parse().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for StoredSchema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::from)
    }
}
