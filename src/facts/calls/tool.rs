//! Reads the reply to MCP's `tools/call`.

use std::sync::LazyLock;

use super::{Answer, CallFailure, CallFault, InvalidResult};
use crate::document::Node;
use crate::schema::Schema;
use crate::site::mcp::{McpExchange, VersionFamily};

static RESULT_SCHEMA: LazyLock<Schema> =
    LazyLock::new(|| Schema::new(include_str!("../../../schemas/mcp-call-result.json")));

pub fn read(exchange: &McpExchange, tool: Node, version_family: VersionFamily) -> Answer {
    let (Some(message), Some(result)) = (exchange.message(), exchange.result()) else {
        return Answer::faulty(why_no_result(exchange));
    };
    let structured = result.get("structuredContent");
    let answer = Answer { data: structured.map(Node::to_value), ..Answer::of_text(text_of(result)) };
    if result.get("isError").is_some_and(Node::is_true) {
        let says = result.list("content").find_map(|block| block.str("text")).map(on_one_line);
        return answer.with_fault(CallFailure::Tool { says });
    }
    if result.str("resultType") == Some("input_required") {
        return answer.with_fault(CallFailure::NeedsInput);
    }
    if message.str("jsonrpc") != Some("2.0") {
        return answer.with_fault(InvalidResult::JsonRpc("the reply lacks `\"jsonrpc\": \"2.0\"`"));
    }
    if !McpExchange::is_id(message, exchange.id) {
        return answer.with_fault(InvalidResult::JsonRpc("the reply does not have the request's `id`"));
    }
    let mut violations = RESULT_SCHEMA.redacted_violations(result, "the result");
    // Only the modern protocol allows a value that is no object.
    if version_family == VersionFamily::Handshake
        && answer.data.as_ref().is_some_and(|data| !data.is_object() && !data.is_null())
    {
        violations.push("`structuredContent` must be an object".into());
    }
    if !violations.is_empty() {
        return answer.with_fault(InvalidResult::Mcp(violations));
    }
    match (tool.get("outputSchema").filter(|schema| schema.is_object()), structured) {
        (None, _) => answer,
        (Some(_), None) => answer.with_fault(InvalidResult::NoStructuredContent),
        (Some(schema), Some(structured)) => answer.held_to(schema.to_value(), structured),
    }
}

fn why_no_result(exchange: &McpExchange) -> CallFault {
    let is_served = exchange.fetched.served().is_some();
    if let Some(code) = exchange.error_code()
        && (is_served || matches!(exchange.status(), Some(400 | 404)))
    {
        let says = exchange.error().and_then(|error| error.str("message")).map(on_one_line);
        return CallFailure::JsonRpc { code, says }.into();
    }
    if !is_served {
        return CallFault::of_request(&exchange.fetched, exchange.error_message());
    }
    if let Some(timeout) = &exchange.interruption {
        return CallFailure::NoResponse(timeout.clone()).into();
    }
    if exchange.fetched.response().is_some_and(|response| response.is_html()) {
        return CallFailure::WebPage.into();
    }
    if exchange.reply.is_none() {
        return CallFailure::NoReply.into();
    }
    InvalidResult::JsonRpc("the reply is no JSON-RPC response with an object as its `result`").into()
}

pub(super) fn on_one_line(message: &str) -> String {
    message.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn text_of(result: Node) -> String {
    let block_text = |block: Node| match block.str("text").or_else(|| block.get("resource")?.str("text")) {
        Some(text) => text.to_owned(),
        None => format!("({})", block.str("uri").or(block.str("type")).unwrap_or_default()),
    };
    let text = result.list("content").map(block_text).collect::<Vec<_>>().join("\n");
    match result.get("structuredContent") {
        Some(structured) if text.is_empty() => format!("{:#}", structured.to_value()),
        _ => text,
    }
}
