//! Turns each `--arg NAME=VALUE` into JSON, and checks the result against the tool's own schema.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::candidates::{Action, Candidate};
use crate::document::{Document, Node};
use crate::schema::Schema;
use crate::site::artifact::openapi::{OpenApi, Operation, SchemaBundle};
use crate::site::media_type;
use crate::text::{self, quote};

const MAX_PARAMETERS: usize = 1000;
/// The search of a schema is bounded, because its references may form a cycle.
const MAX_SCHEMA_DEPTH: usize = 4;
const MAX_ALTERNATIVES: usize = 16;
const MAX_CHECK_SECONDS: u64 = 5;
const CHECK_STACK_SIZE: usize = 8 << 20;

/// Why the given arguments cannot be sent to a tool.
#[derive(Debug, thiserror::Error)]
pub enum ArgumentError {
    #[error("{} has no `inputSchema` to check a call against", quote(.tool))]
    NoSchema { tool: String },
    #[error("{} has no argument {}; it takes {}", quote(.tool), quote(.name), list_names(.known))]
    Unknown { tool: String, name: String, known: Vec<String> },
    #[error("the schema of {} cannot be used to check a call: {cause}", quote(.tool))]
    UnusableSchema { tool: String, cause: String },
    #[error("checking the arguments against the schema of {} did not end within {MAX_CHECK_SECONDS} s", quote(.tool))]
    CheckTimedOut { tool: String },
    #[error("the arguments do not fit {}: {}", quote(.tool), .violations.join("; "))]
    Invalid { tool: String, violations: Vec<String> },
}

fn list_names(names: &[String]) -> String {
    if names.is_empty() { "none".into() } else { text::list(names.iter().map(|name| quote(name)), "and") }
}

/// An input of a REST operation.
pub struct Parameter<'a> {
    pub name: &'a str,
    /// Where it is sent: `path`, `query`, `header`, `cookie` or `body`.
    pub location: &'a str,
    required: bool,
    schema: Node<'a>,
}

/// Lists an operation's parameters, and the members of its JSON body.
pub fn parameters(operation: Operation<'_>) -> Vec<Parameter<'_>> {
    let mut found: Vec<Parameter> = Vec::new();
    for parameter in operation.parameters().into_iter().take(MAX_PARAMETERS) {
        if found.iter().all(|earlier| earlier.name != parameter.name) {
            found.push(Parameter {
                name: parameter.name,
                location: parameter.location,
                required: parameter.is_required(),
                schema: parameter.schema().unwrap_or(parameter.node),
            });
        }
    }
    if let Some(schema) = json_body_schema(operation) {
        found.extend(body_members(operation.api, schema));
    }
    found
}

fn json_body_schema(operation: Operation<'_>) -> Option<Node<'_>> {
    let contents = operation.body()?.ok()?.contents();
    let is_swagger = operation.api.is_swagger();
    let mut json_contents = contents.iter().filter(|content| is_swagger || media_type::is_json(content.media_type));
    operation.api.follow(json_contents.find_map(|content| content.schema())?)
}

fn body_members<'a>(api: &'a OpenApi, body_schema: Node<'a>) -> Vec<Parameter<'a>> {
    let mut parts = vec![body_schema];
    parts.extend(body_schema.list("allOf").filter_map(|part| api.follow(part)));
    let mut members = Vec::new();
    for part in parts {
        for (name, schema) in part.map("properties").take(MAX_PARAMETERS) {
            members.push(Parameter {
                name: name.text(),
                location: "body",
                required: part.list("required").any(|required| required.text() == name.text()),
                schema,
            });
        }
    }
    members
}

/// Gives one JSON Schema for all of a candidate's arguments.
fn input_schema(candidate: &Candidate) -> Value {
    match &candidate.action {
        Action::Mcp { tool, .. } => tool.get("inputSchema").map_or(Value::Null, Node::to_value),
        Action::Rest { operation, .. } => schema_of_parameters(*operation),
        // An agent takes whatever is given, as data beside the goal.
        Action::Agent { .. } | Action::NotCallable(_) => json!({}),
    }
}

fn schema_of_parameters(operation: Operation) -> Value {
    let mut bundle = SchemaBundle::new(operation.api);
    let mut properties = Map::new();
    let mut required = Vec::new();
    for parameter in parameters(operation) {
        let mut schema = bundle.copy(parameter.schema);
        // In OpenAPI 2.0 a parameter is its own schema, but its `required` is a flag and not a list.
        if let Some(members) = schema.as_object_mut()
            && members.contains_key("in")
        {
            members.remove("required");
        }
        properties.insert(parameter.name.to_owned(), schema);
        if parameter.required {
            required.push(parameter.name);
        }
    }
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    bundle.finish(schema)
}

/// Whether some arguments were given, and the candidate declares all of them.
pub fn takes(candidate: &Candidate, given: &[(&str, &str)]) -> bool {
    let declares = |name: &str| match candidate.action {
        Action::Mcp { tool, .. } => tool.find("/inputSchema/properties").is_some_and(|known| known.has(name)),
        Action::Rest { operation, .. } => parameters(operation).iter().any(|known| known.name == name),
        Action::Agent { .. } | Action::NotCallable(_) => false,
    };
    !given.is_empty() && given.iter().all(|(name, _)| declares(name))
}

/// Lists the names of the arguments that a call must have.
pub fn required(candidate: &Candidate) -> Vec<String> {
    let schema = input_schema(candidate);
    let Some(names) = schema["required"].as_array() else { return Vec::new() };
    names.iter().filter_map(Value::as_str).map(String::from).collect()
}

/// Makes the JSON object that a call sends.
pub fn build(candidate: &Candidate, given: &[(&str, &str)]) -> Result<Value, ArgumentError> {
    let tool = candidate.name.clone();
    let schema = input_schema(candidate);
    if !schema.is_object() {
        return Err(ArgumentError::NoSchema { tool });
    }

    let allows_others = schema.get("additionalProperties").is_some_and(|others| others != false);
    let mut arguments = Map::new();
    for &(name, text) in given {
        let property = &schema["properties"][name];
        if let Some(known) = schema["properties"].as_object()
            && property.is_null()
            && !allows_others
        {
            return Err(ArgumentError::Unknown { tool, name: name.into(), known: known.keys().cloned().collect() });
        }
        let value = if accepts_string(&schema, property, MAX_SCHEMA_DEPTH) {
            text.into()
        } else {
            serde_json::from_str(text).unwrap_or_else(|_| text.into())
        };
        arguments.insert(name.into(), value);
    }
    let arguments = Value::from(arguments);
    validate(&arguments, schema, tool)?;
    Ok(arguments)
}

fn validate(arguments: &Value, schema: Value, tool: String) -> Result<(), ArgumentError> {
    let schema = match Schema::foreign(schema) {
        Ok(schema) => schema,
        Err(cause) => return Err(ArgumentError::UnusableSchema { tool, cause: cause.to_string() }),
    };
    let document = Document::of_json("--arg", arguments.to_string());
    // A stranger's pattern may backtrack for years and cannot be interrupted, so it runs on a thread that can be left behind.
    let (sender, receiver) = mpsc::channel();
    let check = move || {
        let violations = document.root().map(|root| schema.violations(root, "the call")).unwrap_or_default();
        let sentences: Vec<String> = violations.into_iter().map(|violation| violation.sentence).collect();
        let _ = sender.send(sentences);
    };
    if let Err(cause) = thread::Builder::new().stack_size(CHECK_STACK_SIZE).spawn(check) {
        return Err(ArgumentError::UnusableSchema { tool, cause: cause.to_string() });
    }
    let Ok(violations) = receiver.recv_timeout(Duration::from_secs(MAX_CHECK_SECONDS)) else {
        return Err(ArgumentError::CheckTimedOut { tool });
    };
    if violations.is_empty() { Ok(()) } else { Err(ArgumentError::Invalid { tool, violations }) }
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
