//! Whether a server knows the session that it began.

use std::sync::LazyLock;

use regex::Regex;

use super::RefusalReason;
use super::refusal::hint;
use crate::site::mcp::{Handshake, LIST_TOOLS, McpExchange};

/// Matches a complaint about the session, as the official SDKs and their examples word it.
static UNKNOWN_SESSION: LazyLock<Regex> = LazyLock::new(|| {
    let before = "missing|invalid|unknown|expired|no valid|no such|no transport|not find";
    let after = "not found|required|expired|terminated|missing|unknown|invalid";
    Regex::new(&format!("(?i)({before}).{{0,30}}session|session.{{0,60}}({after})|not initialized"))
        .expect("a valid pattern")
});

/// How a server lost the session that it began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SessionLoss {
    /// The server wants a session, but no `Mcp-Session-Id` reached us.
    NeverReceived,
    /// We sent it, and the server says that there is none.
    NeverDelivered,
    /// We sent it, and the server does not recognise it.
    Unknown,
    /// Over HTTP+SSE the session lives with the stream, and the POST reached a process that does not hold the stream.
    StreamElsewhere,
}

/// The request after `initialize` that was refused for its session.
pub fn loss(handshake: &Handshake) -> Option<(&McpExchange, SessionLoss)> {
    let was_issued = handshake.initialize.session().is_some();
    let has_tools = handshake.initialize.declares("tools");
    let later = || handshake.later_exchanges().filter(move |exchange| has_tools || exchange.method != LIST_TOOLS);
    // The specification's answer to an unknown session is 404, and to a missing one 400.
    let is_unknown =
        |exchange: &McpExchange| was_issued && exchange.status() == Some(404) && hint(exchange) == RefusalReason::None;
    let is_missing = |exchange: &McpExchange| exchange.status() == Some(400) && hint(exchange) == RefusalReason::None;
    let refusal = match later().find(|exchange| blames_session(exchange) || is_unknown(exchange)) {
        Some(refusal) => refusal,
        None if has_tools && later().all(|exchange| is_missing(exchange)) => later().next()?,
        None => return None,
    };
    let message = refusal.error_message().unwrap_or_default().to_lowercase();
    let loss = if !was_issued {
        SessionLoss::NeverReceived
    } else if message.contains("missing") || message.contains("required") {
        SessionLoss::NeverDelivered
    } else {
        SessionLoss::Unknown
    };
    Some((refusal, loss))
}

/// Whether a refusal says, in words, that the session is missing or unknown.
pub fn blames_session(exchange: &McpExchange) -> bool {
    let is_refusal = exchange.error().is_some() || matches!(exchange.status(), Some(400..=500));
    // A server may object to hearing twice that the handshake is complete.
    let blames = |message: String| UNKNOWN_SESSION.is_match(&message) && !message.to_lowercase().contains("already");
    is_refusal && exchange.status() != Some(401) && exchange.error_message().is_some_and(blames)
}
