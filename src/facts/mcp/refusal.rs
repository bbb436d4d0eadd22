//! Why an MCP request got no result: a proxy in front, the server's own refusal, or something that is no MCP server.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::{Breach, WireCause};
use crate::document::{FaultKind, opening};
use crate::site::mcp::{
    Exchange, HEADER_MISMATCH, INITIALIZE, METHOD_NOT_FOUND, OPEN_STREAM, PARSE_ERROR, UNSUPPORTED_VERSION,
    is_within_origin,
};
use crate::site::{Response, Standing};
use crate::text::pattern;
use crate::transport::Failure;

/// Matches a refusal of the `Host` header, as the official SDKs, Starlette, Django, Rails, ASP.NET and Vite word it.
static HOST_REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = r"invalid (http_)?host|host header|disallowed ?host|untrusted host|blocked hosts?\b|\bhost\b.{0,80} not allowed";
    pattern(&format!("(?i){phrases}"))
});

/// Why no MCP server answered at an endpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    NotFound,
    /// A proxy answers for a server that it cannot reach.
    BackendDown,
    Crashed,
    /// A stream opened, or the request was taken, and nothing came.
    Withheld,
    /// The URL that an HTTP+SSE stream names for messages leads elsewhere.
    MessagesNotRouted,
}

/// A redirect that MCP clients do not follow, with its destination.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Redirect {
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
pub enum Hint {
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
pub fn classify(exchange: &Exchange) -> Option<WireCause> {
    let response = match &exchange.fetched.outcome {
        Ok(response) => response,
        // A proxy that buffers holds back the headers of a stream too.
        Err(Failure::Timeout(_)) if exchange.method == OPEN_STREAM => {
            return Some(WireCause::Absent(Absence::Withheld));
        }
        Err(Failure::Private { .. }) if exchange.moved_to.is_some() => return Some(WireCause::RedirectToPrivate),
        Err(_) => return Some(WireCause::Failed),
    };
    let status = response.status.as_u16();
    if status == 401 {
        return None;
    }
    let blames_host = || exchange.words().is_some_and(|words| HOST_REFUSAL.is_match(&words));
    let cause = if response.status.is_redirection() {
        WireCause::Redirect(redirect(exchange))
    } else if status == 421 || (matches!(status, 400 | 403) && blames_host()) {
        WireCause::HostRefused
    } else if matches!(exchange.fetched.standing(), Standing::Blocked(_)) {
        WireCause::Blocked
    } else if matches!(status, 502..=504 | 520..=530) {
        WireCause::Absent(Absence::BackendDown)
    } else if exchange.error_code().is_some() {
        WireCause::Breach(Breach::Refused(hint(exchange)))
    } else {
        match status {
            404 | 410 => WireCause::Absent(Absence::NotFound),
            500.. => WireCause::Absent(Absence::Crashed),
            405 => WireCause::Breach(Breach::MethodNotAllowed),
            200..300 => without_reply(exchange, response),
            _ => WireCause::Breach(Breach::Refused(hint(exchange))),
        }
    };
    Some(cause)
}

fn redirect(exchange: &Exchange) -> Redirect {
    let from = exchange.fetched.final_url();
    let Some(to) = exchange.moved_to.clone() else {
        return Redirect::Nowhere;
    };
    let names_login =
        |segment: &str| ["login", "signin", "sign-in", "sign_in", "sso", "sso-api", "authorize"].contains(&segment);
    if to.path().to_lowercase().split(['/', '.']).any(names_login) {
        Redirect::ToLogin(to)
    } else if from.scheme() == "https" && to.scheme() == "http" {
        Redirect::DownToHttp(to)
    } else if !is_within_origin(from, &to) {
        Redirect::ToAnotherOrigin(to)
    } else {
        Redirect::LosesPost(to)
    }
}

pub fn hint(exchange: &Exchange) -> Hint {
    let words = exchange.words().unwrap_or_default().to_lowercase();
    let in_use_phrases = ["already initialized", "already connected", "session not found"];
    if exchange.method == INITIALIZE && in_use_phrases.iter().any(|phrase| words.contains(phrase)) {
        return Hint::SharedTransport;
    }
    match (exchange.status(), exchange.error_code()) {
        (Some(406), _) => Hint::AcceptHeader,
        (Some(411 | 413 | 415), _) | (_, Some(PARSE_ERROR)) => Hint::RequestBody,
        (_, Some(HEADER_MISMATCH)) => Hint::McpHeaders,
        (_, Some(UNSUPPORTED_VERSION)) => Hint::Version,
        (_, Some(METHOD_NOT_FOUND)) => Hint::UnknownMethod,
        _ if words.contains("version") => Hint::Version,
        _ => Hint::None,
    }
}

/// Says what a 2xx response holds in place of a JSON-RPC result.
fn without_reply(exchange: &Exchange, response: &Response) -> WireCause {
    let body = opening(&response.body);
    if exchange.interruption.is_some() && exchange.reply.is_none() {
        let is_reply_in_body = body.starts_with(b"{") && memchr::memmem::find(&response.body, b"jsonrpc").is_some();
        if is_reply_in_body {
            return WireCause::Breach(Breach::ReplyBesideStream);
        }
        return WireCause::Absent(Absence::Withheld);
    }
    let syntax_fault = exchange.reply.as_ref().and_then(|reply| reply.fault.as_ref());
    if syntax_fault.is_some_and(|fault| fault.kind == FaultKind::Limit) {
        return WireCause::ReplyPastLimit;
    }
    let looks_like_events = ["event:", "data:", "id:"].iter().any(|field| body.starts_with(field.as_bytes()));
    let breach = if response.is_html() {
        Breach::WebPage
    } else if exchange.method == OPEN_STREAM {
        Breach::NoEndpointEvent
    } else if exchange.message().is_some() {
        Breach::ResultNotAnObject
    } else if exchange.reply.is_none() {
        if exchange.is_streamed { Breach::StreamEnded } else { Breach::NoReply }
    } else if looks_like_events {
        Breach::MislabelledStream
    } else if syntax_fault.is_none() {
        Breach::NotJsonRpc
    } else if response.status == 202 && !exchange.is_streamed {
        Breach::NoReply
    } else {
        Breach::NotJson
    };
    WireCause::Breach(breach)
}
