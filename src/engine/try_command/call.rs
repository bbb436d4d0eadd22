//! The one place that calls a tool or an operation.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};
use url::Url;

use super::agent;
use super::arguments::parameters;
use super::candidates::{Action, Candidate};
use crate::collect::Fetcher;
use crate::collect::mcp::{Session, SessionError};
use crate::document::{Node, decode};
use crate::site::artifact::openapi::Operation;
use crate::site::mcp::McpTransport;
use crate::transport::Request;

/// The characters that are percent-encoded in a path parameter or a cookie.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// What a call gave.
pub struct Answer {
    pub succeeded: bool,
    /// A phrase that says where the answer came from, or why the call failed.
    pub status: String,
    pub text: String,
}

impl Answer {
    pub fn failure(cause: impl std::fmt::Display) -> Self {
        Self { succeeded: false, status: format!("the call failed: {cause}"), text: String::new() }
    }
}

/// Gives a string without its quotes, and any other value as JSON.
fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

pub async fn call(fetcher: &Fetcher, candidate: &Candidate<'_>, goal: &str, arguments: &Value) -> Answer {
    match &candidate.action {
        Action::Mcp { url, transport, tool } => match call_tool(fetcher, url, *transport, *tool, arguments).await {
            Ok(answer) => answer,
            Err(SessionError::Protocol(cause)) => Answer::failure(cause),
            Err(SessionError::Http(fetched)) => Answer::failure(fetched.cause()),
        },
        Action::Rest { server, operation } => call_operation(fetcher, server, *operation, arguments).await,
        Action::Agent { url, protocol } => agent::send(fetcher, url, protocol, goal, arguments).await,
        Action::NotCallable(reason) => Answer::failure(reason),
    }
}

/// Adds a header for each argument that is marked `x-mcp-header`, however deep in objects it is.
fn add_mirrored_headers(schema: Node, value: &Value, headers: &mut Vec<(String, String)>) {
    match value {
        Value::Object(members) => {
            let Some(properties) = schema.get("properties") else { return };
            for (name, member) in members {
                if let Some(property) = properties.get(name) {
                    add_mirrored_headers(property, member, headers);
                }
            }
        }
        Value::Null | Value::Array(_) => {}
        scalar => {
            if let Some(name) = schema.str("x-mcp-header") {
                headers.push((format!("mcp-param-{name}"), header_value(&plain(scalar))));
            }
        }
    }
}

async fn call_tool(
    fetcher: &Fetcher,
    url: &Url,
    transport: McpTransport,
    tool: Node<'_>,
    arguments: &Value,
) -> Result<Answer, SessionError> {
    let name = tool.str("name").unwrap_or_default();
    let mut headers = vec![("mcp-name".into(), header_value(name))];
    if let Some(schema) = tool.get("inputSchema") {
        add_mirrored_headers(schema, arguments, &mut headers);
    }
    let mut session = Session::open(fetcher, url, transport).await?;
    let result = session.request("tools/call", json!({"name": name, "arguments": arguments}), &headers).await;
    session.close().await;
    let result = result?;

    let text = text_of_result(&result);
    Ok(if result["isError"] == true {
        Answer { succeeded: false, status: "the tool reports an error".into(), text }
    } else if result["resultType"] == "input_required" {
        Answer { succeeded: false, status: "the tool asks for more input".into(), text }
    } else {
        Answer { succeeded: true, status: format!("from {url}"), text }
    })
}

fn text_of_result(result: &Value) -> String {
    let part_text = |part: &Value| match part["text"].as_str() {
        Some(text) => text.to_owned(),
        None => format!("({})", plain(&part["type"])),
    };
    let parts = result["content"].as_array().map(Vec::as_slice).unwrap_or_default();
    let text = parts.iter().map(part_text).collect::<Vec<_>>().join("\n");
    match result.get("structuredContent") {
        Some(structured) if text.is_empty() => format!("{structured:#}"),
        _ => text,
    }
}

/// MCP wraps in base64 what a header cannot carry as it is.
fn header_value(text: &str) -> String {
    use base64::Engine;
    let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ')
        && text.trim() == text
        && !text.starts_with("=?base64?");
    if is_plain {
        text.into()
    } else {
        format!("=?base64?{}?=", base64::engine::general_purpose::STANDARD.encode(text))
    }
}

async fn call_operation(fetcher: &Fetcher, server: &Url, operation: Operation<'_>, arguments: &Value) -> Answer {
    let Ok(method) = operation.method.text().to_uppercase().parse() else {
        return Answer::failure("its method is not valid HTTP");
    };
    let mut request =
        Request { retry: false, ..Request::new(method, server) }.header("accept", "application/json, */*;q=0.5");
    let mut path = operation.path.text().to_owned();
    let mut body = Map::new();
    for parameter in parameters(operation) {
        let Some(value) = arguments.get(parameter.name) else { continue };
        let items = match value.as_array() {
            Some(items) => items.iter().map(plain).collect(),
            None => vec![plain(value)],
        };
        let encoded = || utf8_percent_encode(&items.join(","), ENCODED).to_string();
        match parameter.location {
            "path" => path = path.replace(&format!("{{{}}}", parameter.name), &encoded()),
            "query" => {
                request.url.query_pairs_mut().extend_pairs(items.iter().map(|item| (parameter.name, item)));
            }
            "header" => request = request.header(parameter.name, &items.join(",")),
            "cookie" => request = request.header("cookie", &format!("{}={}", parameter.name, encoded())),
            "body" => {
                body.insert(parameter.name.into(), value.clone());
            }
            _ => return Answer::failure("only JSON bodies are supported"),
        }
    }
    request.url.set_path(&format!("{}{path}", server.path().trim_end_matches('/')));
    if !body.is_empty() {
        request = request.json(&body.into());
    }
    let (fetched, _) = fetcher.send(request).await;
    match fetched.response() {
        Some(response) => Answer {
            succeeded: fetched.served().is_some(),
            status: format!("{} from {}", response.status, fetched.address.uri),
            text: decode(&response.body),
        },
        None => Answer::failure(fetched.cause()),
    }
}
