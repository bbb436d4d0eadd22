//! Why an MCP request got no result: a proxy in front, the server's own refusal, or something that is no MCP server.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::{ConnectionCause, ProtocolViolation};
use crate::document::{FaultKind, opening};
use crate::site::mcp::{
    HEADER_MISMATCH, INITIALIZE, METHOD_NOT_FOUND, McpExchange, OPEN_STREAM, PARSE_ERROR, UNSUPPORTED_VERSION,
    is_within_origin,
};
use crate::site::{FetchOutcome, Response};
use crate::text::pattern;
use crate::transport::Failure;

/// Matches a refusal of the `Host` header, as the official SDKs, Starlette, Django, Rails, ASP.NET and Vite word it.
static HOST_REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = r"invalid (http_)?host|host header|disallowed ?host|untrusted host|blocked hosts?\b|\bhost\b.{0,80} not allowed";
    pattern(&format!("(?i){phrases}"))
});

/// Why no MCP server answered at an endpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoServerCause {
    NotFound,
    /// A proxy answers for a server that it cannot reach.
    BackendDown,
    Crashed,
    /// A stream opened, or the request was taken, and nothing came.
    NoReply,
    /// The URL that an HTTP+SSE stream names for messages leads elsewhere.
    MessagesNotRouted,
}

/// A redirect that MCP clients do not follow, with its destination.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnfollowedRedirect {
    DownToHttp(Url),
    ToLogin(Url),
    ToAnotherOrigin(Url),
    /// The status is 301, 302 or 303, which turns a POST into a GET.
    LosesPost(Url),
    /// The response names no usable destination.
    Nowhere,
}

/// The likely reason for a server's refusal, as told from its status, error code and message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalReason {
    AcceptHeader,
    RequestBody,
    McpHeaders,
    Version,
    UnknownMethod,
    /// All its clients share one transport, which the first of them has taken.
    SharedTransport,
    None,
}

/// Says why an exchange has no result. Returns `None` for a 401, which is the beginning of signing in.
pub fn classify(exchange: &McpExchange) -> Option<ConnectionCause> {
    let response = match &exchange.fetched.outcome {
        Ok(response) => response,
        // A proxy that buffers holds back the headers of a stream too.
        Err(Failure::Timeout(_)) if exchange.method == OPEN_STREAM => {
            return Some(ConnectionCause::Absent(NoServerCause::NoReply));
        }
        Err(Failure::Private { .. }) if exchange.moved_to.is_some() => return Some(ConnectionCause::RedirectToPrivate),
        Err(_) => return Some(ConnectionCause::Failed),
    };
    let status = response.status.as_u16();
    if status == 401 {
        return None;
    }
    let blames_host = || exchange.error_message().is_some_and(|message| HOST_REFUSAL.is_match(&message));
    let has_shared_transport = status == 500 && hint(exchange) == RefusalReason::SharedTransport;
    let cause = if response.status.is_redirection() {
        ConnectionCause::Redirect(redirect(exchange))
    } else if status == 421 || (matches!(status, 400 | 403) && blames_host()) {
        ConnectionCause::HostRefused
    } else if matches!(exchange.fetched.classify(), FetchOutcome::Blocked(_)) {
        ConnectionCause::Blocked
    } else if matches!(status, 502..=504 | 520..=530) {
        ConnectionCause::Absent(NoServerCause::BackendDown)
    } else if exchange.error_code().is_some() || has_shared_transport {
        ConnectionCause::Violation(ProtocolViolation::Refused(hint(exchange)))
    } else {
        match status {
            404 | 410 => ConnectionCause::Absent(NoServerCause::NotFound),
            500.. => ConnectionCause::Absent(NoServerCause::Crashed),
            405 => ConnectionCause::Violation(ProtocolViolation::MethodNotAllowed),
            200..300 => without_reply(exchange, response),
            _ => ConnectionCause::Violation(ProtocolViolation::Refused(hint(exchange))),
        }
    };
    Some(cause)
}

fn redirect(exchange: &McpExchange) -> UnfollowedRedirect {
    let from = exchange.fetched.final_url();
    let Some(to) = exchange.moved_to.clone() else {
        return UnfollowedRedirect::Nowhere;
    };
    let names_login =
        |segment: &str| ["login", "signin", "sign-in", "sign_in", "sso", "sso-api", "authorize"].contains(&segment);
    if to.path().to_lowercase().split(['/', '.']).any(names_login) {
        UnfollowedRedirect::ToLogin(to)
    } else if from.scheme() == "https" && to.scheme() == "http" {
        UnfollowedRedirect::DownToHttp(to)
    } else if !is_within_origin(from, &to) {
        UnfollowedRedirect::ToAnotherOrigin(to)
    } else {
        UnfollowedRedirect::LosesPost(to)
    }
}

pub fn hint(exchange: &McpExchange) -> RefusalReason {
    let message = exchange.error_message().unwrap_or_default().to_lowercase();
    let in_use_phrases = ["already initialized", "already connected", "session not found"];
    if exchange.method == INITIALIZE && in_use_phrases.iter().any(|phrase| message.contains(phrase)) {
        return RefusalReason::SharedTransport;
    }
    match (exchange.status(), exchange.error_code()) {
        (Some(406), _) => RefusalReason::AcceptHeader,
        (Some(411 | 413 | 415), _) | (_, Some(PARSE_ERROR)) => RefusalReason::RequestBody,
        (_, Some(HEADER_MISMATCH)) => RefusalReason::McpHeaders,
        (_, Some(UNSUPPORTED_VERSION)) => RefusalReason::Version,
        (_, Some(METHOD_NOT_FOUND)) => RefusalReason::UnknownMethod,
        _ if message.contains("version") => RefusalReason::Version,
        _ => RefusalReason::None,
    }
}

/// Says what a 2xx response holds in place of a JSON-RPC result.
fn without_reply(exchange: &McpExchange, response: &Response) -> ConnectionCause {
    let body = opening(&response.body);
    if exchange.interruption.is_some() && exchange.reply.is_none() {
        let is_reply_in_body = body.starts_with(b"{") && memchr::memmem::find(&response.body, b"jsonrpc").is_some();
        if is_reply_in_body {
            return ConnectionCause::Violation(ProtocolViolation::ReplyBesideStream);
        }
        return ConnectionCause::Absent(NoServerCause::NoReply);
    }
    let syntax_fault = exchange.reply.as_ref().and_then(|reply| reply.fault.as_ref());
    if syntax_fault.is_some_and(|fault| fault.kind == FaultKind::Limit) {
        return ConnectionCause::ReplyPastLimit;
    }
    let looks_like_events = ["event:", "data:", "id:"].iter().any(|field| body.starts_with(field.as_bytes()));
    let violation = if response.is_html() {
        ProtocolViolation::WebPage
    } else if exchange.method == OPEN_STREAM {
        ProtocolViolation::NoEndpointEvent
    } else if exchange.message().is_some() {
        ProtocolViolation::ResultNotAnObject
    } else if exchange.reply.is_none() {
        if exchange.is_streamed { ProtocolViolation::StreamEnded } else { ProtocolViolation::NoReply }
    } else if looks_like_events {
        ProtocolViolation::MislabelledStream
    } else if syntax_fault.is_none() {
        ProtocolViolation::NotJsonRpc
    } else if response.status == 202 && !exchange.is_streamed {
        ProtocolViolation::NoReply
    } else {
        ProtocolViolation::NotJson
    };
    ConnectionCause::Violation(violation)
}
