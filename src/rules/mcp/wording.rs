//! Phrases that the rules about a live server share.

use url::Url;

use crate::site::mcp::{McpExchange, OPEN_STREAM};
use crate::text::quote;

/// What is wrong, and what to do about it.
pub struct Wording {
    pub message: String,
    pub help: String,
}

impl Wording {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }
}

/// Names a request, as in "`initialize`" or "a GET".
pub fn request(exchange: &McpExchange) -> String {
    if exchange.method == OPEN_STREAM { "a GET".into() } else { format!("`{}`", exchange.method) }
}

/// The answer in the server's own words: "400 Bad Request and error -32600, `Missing session ID`".
pub fn answer(exchange: &McpExchange) -> String {
    let status = exchange.fetched.response().map(|response| response.status.to_string()).unwrap_or_default();
    let refusal = match exchange.error_code() {
        Some(code) if exchange.is_success() => format!("error {code}"),
        Some(code) => format!("{status} and error {code}"),
        None => status,
    };
    match exchange.error_message() {
        Some(words) => format!("{refusal}, {}", quote(&words)),
        None => refusal,
    }
}

/// What became of a request that has no result, as in "gets 500 Internal Server Error".
pub fn outcome(exchange: &McpExchange) -> String {
    match exchange.interruption.as_ref().or(exchange.fetched.outcome.as_ref().err()) {
        Some(failure) => format!("gets no reply, as {failure}"),
        None if exchange.is_success() && exchange.error().is_none() => "gets no result".into(),
        None => format!("gets {}", answer(exchange)),
    }
}

/// A query can hold a session or a nonce, which would change the message on every run.
pub fn without_query(url: &Url) -> &str {
    &url[..url::Position::AfterPath]
}
