//! An OpenAPI operation as a tool: one flat list of named inputs, with schemas that a JSON Schema validator can run.

use serde_json::{Map, Value, json};

use crate::document::Node;
use crate::secrets::is_credential_header;
use crate::site::artifact::openapi::{OpenApi, Operation, Parameter, SchemaBundle};
use crate::site::media_type;

pub const FORM: &str = "application/x-www-form-urlencoded";
/// The name of the input that holds a body which has no named members.
const WHOLE_BODY: &str = "body";
const MAX_INPUTS: usize = 1000;
/// The search for a body's members is bounded, because references may form a cycle.
const MAX_BODY_PARTS: usize = 64;

/// An argument that an operation takes.
pub struct Input<'a> {
    pub name: &'a str,
    pub destination: Destination<'a>,
    is_required: bool,
    pub schema: Option<Node<'a>>,
}

/// Where in the request an argument goes.
pub enum Destination<'a> {
    Parameter(Parameter<'a>),
    BodyMember,
    WholeBody,
}

/// The form in which an operation's body is sent.
pub struct Body<'a> {
    pub media_type: &'a str,
    pub is_required: bool,
    schema: Option<Node<'a>>,
}

impl<'a> Body<'a> {
    /// Chooses JSON, or else a form, or else the first media type.
    pub fn of(operation: &Operation<'a>) -> Option<Self> {
        let message = operation.body()?.ok()?;
        let contents = message.contents();
        let json = contents.iter().find(|content| media_type::is_json(content.media_type));
        let form = contents.iter().find(|content| media_type::essence(content.media_type) == FORM);
        let content = json.or(form).or(contents.first())?;
        // A range, such as `*/*`, cannot be sent as a type.
        let media_type = if content.media_type.contains('*') { "application/json" } else { content.media_type };
        Some(Self { media_type, is_required: message.is_required(), schema: content.schema() })
    }
}

/// Lists an operation's parameters, and then the members of its body.
pub fn inputs<'a>(operation: &Operation<'a>) -> Vec<Input<'a>> {
    let mut inputs = Vec::new();
    for parameter in operation.parameters().into_iter().take(MAX_INPUTS) {
        // Credentials come from `--header`, so they are not asked for as arguments.
        let is_credential = parameter.location == "header" && is_credential_header(parameter.name);
        inputs.push(Input {
            name: parameter.name,
            destination: Destination::Parameter(parameter),
            is_required: parameter.is_required() && !is_credential,
            // In OpenAPI 2.0 a parameter is its own schema.
            schema: Some(parameter.schema().unwrap_or(parameter.node)),
        });
    }
    if let Some(body) = Body::of(operation) {
        inputs.extend(body_inputs(operation.api, &body));
    }
    inputs
}

fn body_inputs<'a>(api: &'a OpenApi, body: &Body<'a>) -> Vec<Input<'a>> {
    let parts = body.schema.map(|schema| parts_of(api, schema)).unwrap_or_default();
    let is_listed =
        |name: &str| parts.iter().flat_map(|part| part.list("required")).any(|listed| listed.text() == name);
    let mut members = Vec::new();
    for (name, schema) in parts.iter().flat_map(|part| part.map("properties")).take(MAX_INPUTS) {
        let is_read_only = schema.get("readOnly").is_some_and(Node::is_true);
        members.push(Input {
            name: name.text(),
            destination: Destination::BodyMember,
            is_required: body.is_required && !is_read_only && is_listed(name.text()),
            schema: Some(schema),
        });
    }
    if !members.is_empty() {
        return members;
    }
    // A required object that is not given is sent as `{}`.
    let is_not_an_object = parts.iter().any(|part| part.str("type").is_some_and(|kind| kind != "object"));
    let is_required = body.is_required && is_not_an_object;
    vec![Input { name: WHOLE_BODY, destination: Destination::WholeBody, is_required, schema: body.schema }]
}

/// A schema, and all that it is composed of with `allOf`, or as the only alternative to null.
fn parts_of<'a>(api: &'a OpenApi, schema: Node<'a>) -> Vec<Node<'a>> {
    let mut parts = Vec::from_iter(api.follow(schema));
    let mut next = 0;
    while let Some(&part) = parts.get(next) {
        let mut inner: Vec<Node> = part.list("anyOf").filter(|choice| choice.str("type") != Some("null")).collect();
        if inner.len() > 1 {
            inner.clear();
        }
        inner.extend(part.list("allOf"));
        parts.extend(inner.into_iter().filter_map(|node| api.follow(node)));
        parts.truncate(MAX_BODY_PARTS);
        next += 1;
    }
    parts
}

/// Gives one JSON Schema for all of an operation's arguments.
pub fn input_schema(operation: &Operation) -> Value {
    let mut bundle = SchemaBundle::new(operation.api);
    let mut properties = Map::new();
    let mut required = Vec::new();
    for input in inputs(operation) {
        properties.entry(input.name).or_insert_with(|| input.schema.map_or(json!({}), |schema| bundle.copy(schema)));
        if input.is_required && !required.contains(&input.name) {
            required.push(input.name);
        }
    }
    let mut schema = bundle.finish(json!({"type": "object", "properties": properties}));
    to_json_schema(&mut schema, "readOnly");
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

/// Gives a response's schema with all that it refers to.
pub fn response_schema<'a>(api: &'a OpenApi, schema: Node<'a>) -> Value {
    let mut bundle = SchemaBundle::new(api);
    // The root must stay an object with the definitions in it, whatever is done to the schema itself.
    let root = json!({"allOf": [bundle.copy(schema)]});
    let mut schema = bundle.finish(root);
    to_json_schema(&mut schema, "writeOnly");
    schema
}

/// Rewrites what OpenAPI adds to JSON Schema. A property that has the flag `unsent` is no longer required.
fn to_json_schema(schema: &mut Value, unsent: &str) {
    let keywords = match schema {
        Value::Object(keywords) => keywords,
        Value::Array(items) => {
            for item in items {
                to_json_schema(item, unsent);
            }
            return;
        }
        _ => return,
    };
    for (keyword, value) in keywords.iter_mut() {
        match (keyword.as_str(), value) {
            ("const" | "enum" | "default" | "example" | "examples", _) => {}
            ("properties", Value::Object(named)) => {
                for property in named.values_mut() {
                    to_json_schema(property, unsent);
                }
            }
            (_, value) => to_json_schema(value, unsent),
        }
    }
    // `format` only annotates. A boolean `required` and the type `file` are OpenAPI 2.0's, and not JSON Schema.
    keywords.retain(|keyword, value| match keyword.as_str() {
        "format" => !value.is_string(),
        "required" => !value.is_boolean(),
        "type" => value.as_str() != Some("file"),
        _ => true,
    });
    // A discriminator chooses among alternatives that may well overlap.
    if keywords.contains_key("discriminator")
        && let Some(alternatives) = keywords.remove("oneOf")
    {
        keywords.insert("anyOf".into(), alternatives);
    }
    drop_requirement_of(keywords, unsent);
    if schema["nullable"] == true || schema["x-nullable"] == true {
        allow_null(schema);
    }
}

fn drop_requirement_of(keywords: &mut Map<String, Value>, flag: &str) {
    let Some(Value::Array(required)) = keywords.get("required") else { return };
    let has_flag = |name: &Value| {
        let property = keywords.get("properties").and_then(|properties| properties.get(name.as_str()?));
        property.is_some_and(|property| property[flag] == true)
    };
    let kept: Vec<Value> = required.iter().filter(|name| !has_flag(name)).cloned().collect();
    // Draft 4 allows no empty list.
    if kept.is_empty() {
        keywords.remove("required");
    } else {
        keywords.insert("required".into(), kept.into());
    }
}

fn allow_null(schema: &mut Value) {
    let is_plain = ["$ref", "allOf", "anyOf", "oneOf", "enum"].iter().all(|keyword| schema.get(keyword).is_none());
    // A list of types gives clearer violations than a choice does.
    if is_plain && schema["type"].is_string() {
        schema["type"] = json!([schema["type"].take(), "null"]);
    } else {
        *schema = json!({"anyOf": [schema.take(), {"type": "null"}]});
    }
}
