//! Makes the HTTP request for an OpenAPI operation.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};
use url::{Url, form_urlencoded};

use crate::calls::operation::{Body, Destination, FORM, inputs};
use crate::calls::plain_text;
use crate::site::artifact::openapi::{Operation, Parameter};
use crate::site::media_type;
use crate::transport::Request;

/// The characters that are percent-encoded in a path parameter.
const ENCODED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// The characters that a cookie's value cannot hold. Many servers decode nothing, so no other is encoded.
const ENCODED_IN_COOKIE: &AsciiSet = &percent_encoding::CONTROLS.add(b' ').add(b'"').add(b';').add(b'\\');

/// Why no request can be made for an operation.
pub struct Unsendable(pub &'static str);

pub fn request(server: &Url, operation: &Operation, arguments: &Value) -> Result<Request, Unsendable> {
    let method =
        operation.method.text().to_uppercase().parse().map_err(|_| Unsendable("its method is not valid HTTP"))?;
    let mut request =
        Request { retry: false, ..Request::new(method, server) }.header("accept", "application/json, */*;q=0.5");
    let mut path = operation.path.text().to_owned();
    let mut cookies = Vec::new();
    let mut form_fields = Vec::new();
    let mut members = Map::new();
    let mut whole_body = None;
    for input in inputs(operation) {
        let Some(value) = arguments.get(input.name) else { continue };
        match input.destination {
            Destination::WholeBody => whole_body = Some(value.clone()),
            Destination::BodyMember => {
                members.insert(input.name.into(), value.clone());
            }
            Destination::Parameter(_) if value.is_null() => {}
            Destination::Parameter(parameter) => match parameter.location {
                "path" => path = path.replace(&format!("{{{}}}", input.name), &encoded(value, ENCODED_IN_PATH)),
                "query" => {
                    request.url.query_pairs_mut().extend_pairs(pairs_of(&parameter, value));
                }
                "header" => request = request.header(input.name, &items_of(value).join(",")),
                "cookie" => cookies.push(format!("{}={}", input.name, encoded(value, ENCODED_IN_COOKIE))),
                "formData" => form_fields.extend(pairs_of(&parameter, value)),
                _ => return Err(Unsendable("a parameter is in a place that is not supported")),
            },
        }
    }
    request.url.set_path(&format!("{}{path}", server.path().trim_end_matches('/')));
    if !cookies.is_empty() {
        request = request.header("cookie", &cookies.join("; "));
    }
    if !form_fields.is_empty() {
        return Ok(with_form(request, form_fields));
    }
    match Body::of(operation) {
        Some(body) if body.is_required || whole_body.is_some() || !members.is_empty() => {
            with_body(request, body.media_type, &whole_body.unwrap_or(members.into()))
        }
        _ => Ok(request),
    }
}

fn with_body(mut request: Request, media_type: &str, body: &Value) -> Result<Request, Unsendable> {
    if media_type::is_json(media_type) {
        return Ok(request.json(body).header("content-type", media_type));
    }
    match body {
        Value::Object(members) if media_type::essence(media_type) == FORM => {
            let pairs = members.iter().flat_map(|(name, value)| repeated(name, value));
            Ok(with_form(request, pairs.collect()))
        }
        Value::String(text) => {
            request.body = text.clone().into();
            Ok(request.header("content-type", media_type))
        }
        _ => Err(Unsendable("only a body of JSON, a URL-encoded form or a text can be sent")),
    }
}

fn with_form(mut request: Request, fields: Vec<(String, String)>) -> Request {
    request.body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish().into();
    request.header("content-type", FORM)
}

/// Spells a parameter of a query or a form in its style.
fn pairs_of(parameter: &Parameter, value: &Value) -> Vec<(String, String)> {
    let name = parameter.name;
    // A parameter with `content` is sent as that media type, which is JSON in practice.
    if parameter.node.has("content") {
        return vec![(name.into(), plain_text(value))];
    }
    match (value, parameter.style(), parameter.explodes()) {
        (Value::Object(members), "deepObject", _) => {
            members.iter().flat_map(|(key, member)| repeated(&format!("{name}[{key}]"), member)).collect()
        }
        (Value::Object(members), _, true) => members.iter().flat_map(|(key, member)| repeated(key, member)).collect(),
        (_, _, true) => repeated(name, value),
        (_, "spaceDelimited", false) => vec![(name.into(), items_of(value).join(" "))],
        (_, "pipeDelimited", false) => vec![(name.into(), items_of(value).join("|"))],
        (_, _, false) => vec![(name.into(), items_of(value).join(","))],
    }
}

/// Repeats the name for each item of a list.
fn repeated(name: &str, value: &Value) -> Vec<(String, String)> {
    match value {
        Value::Array(items) => items.iter().map(|item| (name.into(), plain_text(item))).collect(),
        Value::Null => Vec::new(),
        _ => vec![(name.into(), plain_text(value))],
    }
}

/// The items of a list, the names and values of an object in turn, or a scalar alone.
fn items_of(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().map(plain_text).collect(),
        Value::Object(members) => members.iter().flat_map(|(key, member)| [key.clone(), plain_text(member)]).collect(),
        _ => vec![plain_text(value)],
    }
}

fn encoded(value: &Value, set: &'static AsciiSet) -> String {
    items_of(value).iter().map(|item| utf8_percent_encode(item, set).to_string()).collect::<Vec<_>>().join(",")
}
