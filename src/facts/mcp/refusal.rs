//! Why a request got no result: the edge, the server's own refusal, or something that is no MCP server.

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

/// As the official SDKs, Starlette, Django, Rails, ASP.NET and Vite put it.
static HOST_REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = r"invalid (http_)?host|host header|disallowed ?host|untrusted host|blocked hosts?\b|\bhost\b.{0,80} not allowed";
    pattern(&format!("(?i){phrases}"))
});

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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Redirect {
    DownToHttp(Url),
    ToLogin(Url),
    ToAnotherOrigin(Url),
    /// 301, 302 or 303.
    LosesPost(Url),
    Nowhere,
}

/// What a server's refusal points to.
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

/// `None` for a 401, which is the beginning of signing in.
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
    Some(match response.status.as_u16() {
        401 => return None,
        300..400 => WireCause::Redirect(redirect(exchange)),
        421 => WireCause::HostRefused,
        400 | 403 if exchange.words().is_some_and(|words| HOST_REFUSAL.is_match(&words)) => WireCause::HostRefused,
        _ if matches!(exchange.fetched.standing(), Standing::Blocked(_)) => WireCause::Blocked,
        502..=504 | 520..=530 => WireCause::Absent(Absence::BackendDown),
        _ if exchange.error_code().is_some() => WireCause::Breach(Breach::Refused(hint(exchange))),
        404 | 410 => WireCause::Absent(Absence::NotFound),
        500.. => WireCause::Absent(Absence::Crashed),
        405 => WireCause::Breach(Breach::MethodNotAllowed),
        200..300 => without_reply(exchange, response),
        _ => WireCause::Breach(Breach::Refused(hint(exchange))),
    })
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
    let is_taken =
        ["already initialized", "already connected", "session not found"].iter().any(|it| words.contains(it));
    match (exchange.status(), exchange.error_code()) {
        _ if is_taken && exchange.method == INITIALIZE => Hint::SharedTransport,
        (Some(406), _) => Hint::AcceptHeader,
        (Some(411 | 413 | 415), _) | (_, Some(PARSE_ERROR)) => Hint::RequestBody,
        (_, Some(HEADER_MISMATCH)) => Hint::McpHeaders,
        (_, Some(UNSUPPORTED_VERSION)) => Hint::Version,
        (_, Some(METHOD_NOT_FOUND)) => Hint::UnknownMethod,
        _ if words.contains("version") => Hint::Version,
        _ => Hint::None,
    }
}

/// A 2xx that holds no JSON-RPC result.
fn without_reply(exchange: &Exchange, response: &Response) -> WireCause {
    let fault = exchange.reply.as_ref().and_then(|reply| reply.fault.as_ref());
    let looks_like_events =
        ["event:", "data:", "id:"].iter().any(|field| opening(&response.body).starts_with(field.as_bytes()));
    WireCause::Breach(match (&exchange.interruption, &exchange.reply) {
        (Some(_), None)
            if opening(&response.body).starts_with(b"{")
                && memchr::memmem::find(&response.body, b"jsonrpc").is_some() =>
        {
            Breach::ReplyBesideStream
        }
        (Some(_), None) => return WireCause::Absent(Absence::Withheld),
        _ if fault.is_some_and(|fault| fault.kind == FaultKind::Limit) => return WireCause::ReplyPastLimit,
        _ if response.is_html() => Breach::WebPage,
        _ if exchange.method == OPEN_STREAM => Breach::NoEndpointEvent,
        _ if exchange.message().is_some() => Breach::ResultNotAnObject,
        (_, None) if exchange.is_streamed => Breach::StreamEnded,
        (_, None) => Breach::NoReply,
        _ if looks_like_events => Breach::MislabelledStream,
        _ if fault.is_some() && response.status == 202 && !exchange.is_streamed => Breach::NoReply,
        _ if fault.is_some() => Breach::NotJson,
        _ => Breach::NotJsonRpc,
    })
}
