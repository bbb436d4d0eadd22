//! Calls an MCP tool.

use std::sync::Arc;

use base64::Engine;
use serde_json::{Value, json};
use url::Url;

use super::Caller;
use crate::calls::plain_text;
use crate::collect::mcp::{Session, SessionError};
use crate::document::Node;
use crate::site::mcp::{McpExchange, McpTransport};

impl Caller<'_> {
    pub(super) async fn call_tool(
        &mut self,
        url: &Url,
        transport: McpTransport,
        tool: Node<'_>,
        arguments: &Value,
    ) -> Result<Arc<McpExchange>, SessionError> {
        let name = tool.str("name").unwrap_or_default();
        let mut headers = vec![("mcp-name".into(), header_value(name))];
        if let Some(schema) = tool.get("inputSchema") {
            add_mirrored_headers(schema, arguments, &mut headers);
        }
        let mut session = match self.sessions.remove(url) {
            Some(session) => session,
            None => Session::open(self.fetcher, url, transport).await?,
        };
        let exchange = session.request("tools/call", json!({"name": name, "arguments": arguments}), &headers).await;
        if exchange.result().is_some() {
            self.sessions.insert(url.clone(), session);
        } else {
            // The session may be broken, and the next call must not fail for that.
            session.close().await;
        }
        Ok(exchange)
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
                headers.push((format!("mcp-param-{name}"), header_value(&plain_text(scalar))));
            }
        }
    }
}

/// MCP wraps in base64 what a header cannot carry as it is.
fn header_value(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ')
        && text.trim() == text
        && !text.starts_with("=?base64?");
    if is_plain {
        text.into()
    } else {
        format!("=?base64?{}?=", base64::engine::general_purpose::STANDARD.encode(text))
    }
}
