//! Checks a call's arguments against the tool's own schema, and converts the texts of `--arg` to its types.

use serde_json::{Map, Value, json};

use super::{Action, Candidate, operation};
use crate::document::{Document, Node};
use crate::schema::{CheckError, Schema, check_within_limit};
use crate::text::{self, quote};

/// The search of a schema is bounded, because its references may form a cycle.
const MAX_SCHEMA_DEPTH: usize = 4;
const MAX_ALTERNATIVES: usize = 16;
/// Many operations may refer to one large schema, so only this much is said of the arguments of each.
const MAX_DESCRIPTION_BYTES: usize = 8192;
/// With any of these, a schema may take arguments that its `properties` does not name.
const OPENING_KEYWORDS: [&str; 6] = ["additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref"];

/// Why arguments cannot be sent to a tool.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ArgumentError {
    #[error("it has no `inputSchema` to check a call against")]
    NoSchema,
    #[error("it has no argument {}; it takes {}", quote(.name), list_names(.known))]
    Unknown { name: String, known: Vec<String> },
    #[error(transparent)]
    Unchecked(#[from] CheckError),
    #[error("the arguments do not fit its schema: {}", .violations.join("; "))]
    Invalid { violations: Vec<String> },
}

fn list_names(names: &[String]) -> String {
    if names.is_empty() { "none".into() } else { text::list(names.iter().map(|name| quote(name)), "and") }
}

/// Gives one JSON Schema for all of a candidate's arguments.
fn input_schema(candidate: &Candidate) -> Value {
    match &candidate.action {
        Action::Mcp { tool, .. } => tool.get("inputSchema").map_or(Value::Null, Node::to_value),
        Action::Rest { operation, .. } => operation::input_schema(operation),
        // An agent takes whatever is given, as data beside the message.
        Action::Agent { .. } | Action::Unreachable(_) | Action::Document => json!({}),
    }
}

/// Whether some arguments were given, and the candidate declares all of them.
pub fn takes(candidate: &Candidate, given: &[(&str, &str)]) -> bool {
    let declares = |name: &str| match &candidate.action {
        Action::Mcp { tool, .. } => tool.find("/inputSchema/properties").is_some_and(|known| known.has(name)),
        Action::Rest { operation, .. } => operation::inputs(operation).iter().any(|known| known.name == name),
        Action::Agent { .. } | Action::Unreachable(_) | Action::Document => false,
    };
    !given.is_empty() && given.iter().all(|(name, _)| declares(name))
}

/// Joins the names, descriptions and allowed values of a candidate's arguments.
pub fn describe(candidate: &Candidate) -> String {
    let mut texts = Vec::new();
    let mut schemas = Vec::new();
    match &candidate.action {
        Action::Mcp { tool, .. } => {
            for (name, schema) in tool.get("inputSchema").into_iter().flat_map(|schema| schema.map("properties")) {
                texts.push(name.text());
                schemas.push(schema);
            }
        }
        Action::Rest { operation, .. } => {
            for input in operation::inputs(operation) {
                texts.push(input.name);
                schemas.extend(input.schema);
            }
        }
        Action::Agent { .. } | Action::Unreachable(_) | Action::Document => {}
    }
    for schema in schemas {
        texts.extend(schema.str("description"));
        texts.extend(schema.list("enum").take(MAX_ALTERNATIVES).filter_map(Node::as_str));
    }
    let mut description = String::new();
    for text in texts {
        if description.len() + text.len() < MAX_DESCRIPTION_BYTES {
            description += text;
            description.push(' ');
        }
    }
    description
}

/// Lists the names of the arguments that a call must have.
pub fn required(candidate: &Candidate) -> Vec<String> {
    let schema = input_schema(candidate);
    let Some(names) = schema["required"].as_array() else { return Vec::new() };
    names.iter().filter_map(Value::as_str).map(String::from).collect()
}

/// Reads each text as JSON, unless the schema takes a string there.
pub fn from_texts(candidate: &Candidate, given: &[(&str, &str)]) -> Map<String, Value> {
    let schema = input_schema(candidate);
    let mut arguments = Map::new();
    for &(name, text) in given {
        let value = if accepts_string(&schema, &schema["properties"][name], MAX_SCHEMA_DEPTH) {
            text.into()
        } else {
            serde_json::from_str(text).unwrap_or_else(|_| text.into())
        };
        arguments.insert(name.into(), value);
    }
    arguments
}

/// An argument that the schema does not name is refused too, since most servers would drop a misspelled one unseen.
pub fn check(candidate: &Candidate, arguments: &Map<String, Value>) -> Result<(), ArgumentError> {
    let schema = input_schema(candidate);
    if !schema.is_object() {
        return Err(ArgumentError::NoSchema);
    }
    let is_open = OPENING_KEYWORDS.iter().any(|keyword| schema.get(keyword).is_some_and(|value| value != false));
    if !is_open
        && let Some(known) = schema["properties"].as_object()
        && let Some(name) = arguments.keys().find(|name| !known.contains_key(*name))
    {
        return Err(ArgumentError::Unknown { name: name.clone(), known: known.keys().cloned().collect() });
    }
    let document = Document::of_json("arguments", Value::from(arguments.clone()).to_string());
    // Arguments that nest too deeply have no tree, and are left for the server to judge.
    let Some(root) = document.root() else { return Ok(()) };
    let violations = check_within_limit(schema, root, describe_violations)?;
    if violations.is_empty() { Ok(()) } else { Err(ArgumentError::Invalid { violations }) }
}

fn describe_violations(schema: &Schema, arguments: Node) -> Vec<String> {
    schema.violations(arguments, "the call").into_iter().map(|violation| violation.sentence).collect()
}

fn accepts_string(root: &Value, schema: &Value, depth_left: usize) -> bool {
    let items_of = |keyword: &str| {
        let items = schema[keyword].as_array().map(Vec::as_slice).unwrap_or_default();
        items.iter().take(MAX_ALTERNATIVES)
    };
    if schema["type"] == "string"
        || items_of("type").any(|kind| kind == "string")
        || items_of("enum").any(Value::is_string)
    {
        return true;
    }
    if depth_left == 0 {
        return false;
    }
    let part_accepts = |part: &Value| accepts_string(root, part, depth_left - 1);
    let referenced = schema["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?));
    ["anyOf", "oneOf", "allOf"].into_iter().flat_map(items_of).any(part_accepts) || referenced.is_some_and(part_accepts)
}
