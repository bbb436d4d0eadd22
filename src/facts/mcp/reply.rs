//! Whether a reply that has a result keeps to the transport, to JSON-RPC and to MCP's schema.

use super::{ConnectionCause, ListDefect, RefusalReason, members};
use crate::document::{Kind, Node, Place};
use crate::profiles::clients::{Feature, Impacts};
use crate::site::mcp::{McpExchange, StreamOddity, VersionFamily};
use crate::site::media_type;

const JSON: &str = "application/json";

/// A way in which a server breaks a MUST of MCP's transports or schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProtocolViolation {
    // No result came.
    Refused(RefusalReason),
    MethodNotAllowed,
    WebPage,
    NotJson,
    NotJsonRpc,
    NoReply,
    StreamEnded,
    MislabelledStream,
    ResultNotAnObject,
    NoEndpointEvent,
    /// Over HTTP+SSE, the reply is in the answer to the POST.
    ReplyBesideStream,
    ForeignEndpoint(String),
    DropsDiscovery,
    // A result came, but in the wrong framing or JSON-RPC envelope.
    ContentType,
    ByteOrderMark,
    Batch,
    EventName(String),
    /// A message that was not JSON-RPC came beside the reply.
    NonJsonMessage,
    JsonRpcVersion,
    WrongId,
    ResultAndError,
    // The result itself is wrong.
    Missing(Vec<&'static str>),
    WrongType {
        member: &'static str,
        expected: Kind,
        found: Kind,
    },
    WrongValue {
        member: &'static str,
        /// A phrase that completes "must be".
        expected: &'static str,
    },
    UnknownVersion(String),
    UndeclaredTools,
    // The sequence of requests and replies is wrong.
    NoNegotiation,
    NoCommonVersion,
    SessionId,
    NotificationAnswered,
    NotificationRefused,
    RepeatedCursor,
    EndlessList,
    // The declared prompts or resources, which this method lists, cannot be read.
    OtherListFails(&'static str),
    OtherListMalformed {
        method: &'static str,
        defect: ListDefect,
    },
    // The optional GET stream is wrong.
    StreamRefused,
    StrayEvent,
    /// Requests fail while it is open.
    BlockedByStream,
    /// A stdio server wrote this line, which is no MCP message.
    StrayOutput(String),
}

/// A fault in one reply, with its place and what it does to clients.
pub struct ReplyFault {
    pub cause: ConnectionCause,
    pub at: Option<Place>,
    pub impacts: Impacts,
}

impl ReplyFault {
    pub fn at(node: Node, violation: ProtocolViolation, impacts: Impacts) -> Self {
        Self { at: Some(node.into()), ..Self::unplaced(violation, impacts) }
    }

    fn unplaced(violation: ProtocolViolation, impacts: Impacts) -> Self {
        Self { cause: ConnectionCause::Violation(violation), at: None, impacts }
    }

    /// The reply is valid, but has a feature that some clients refuse.
    fn limit(feature: Feature, node: Option<Node>) -> Self {
        Self { cause: ConnectionCause::Limit(feature), at: node.map(Place::from), impacts: Impacts::of(feature) }
    }
}

/// The faults in an exchange that has a result.
pub fn faults(exchange: &McpExchange, version_family: VersionFamily) -> Vec<ReplyFault> {
    let mut found = Vec::new();
    if let (Some(message), Some(result)) = (exchange.message(), exchange.result()) {
        found.extend(content_type_fault(exchange));
        check_framing(exchange, message, &mut found);
        check_envelope(exchange, message, &mut found);
        found.extend(members::faults(&exchange.method, version_family, result));
    }
    found
}

fn content_type_fault(exchange: &McpExchange) -> Option<ReplyFault> {
    let content_type = exchange.header("content-type").unwrap_or_default();
    let essence = media_type::essence(&content_type);
    if !exchange.is_streamed && !essence.eq_ignore_ascii_case(JSON) {
        let feature = if essence.starts_with(JSON) { Feature::LongerContentType } else { Feature::Unusable };
        return Some(ReplyFault::unplaced(ProtocolViolation::ContentType, Impacts::of(feature)));
    }
    if essence.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return Some(ReplyFault::limit(Feature::CapitalContentType, None));
    }
    None
}

fn check_framing(exchange: &McpExchange, message: Node, found: &mut Vec<ReplyFault>) {
    // Clients take 202 to mean that there is no body.
    if !exchange.is_streamed && exchange.status() == Some(202) {
        found.push(ReplyFault::unplaced(ProtocolViolation::NoReply, Impacts::everyone()));
    }
    let has_mark = exchange.fetched.response().is_some_and(|response| response.body.starts_with(b"\xEF\xBB\xBF"));
    if !exchange.is_streamed && has_mark {
        found.push(ReplyFault::unplaced(ProtocolViolation::ByteOrderMark, Impacts::of(Feature::MarkedJson)));
    }
    if let Some(batch) = message.parent() {
        let impacts = if exchange.is_streamed { Impacts::everyone() } else { Impacts::of(Feature::BatchReply) };
        found.push(ReplyFault::at(batch, ProtocolViolation::Batch, impacts));
    }
    if let Some(name) = &exchange.event_name {
        found.push(ReplyFault::unplaced(ProtocolViolation::EventName(name.clone()), Impacts::everyone()));
    }
    if let Some(non_json_message) = &exchange.non_json_message {
        let fault = ReplyFault::unplaced(ProtocolViolation::NonJsonMessage, Impacts::of(Feature::TextBeforeReply));
        found.push(ReplyFault { at: Some(non_json_message.place(0..non_json_message.text().len())), ..fault });
    }
    found.extend(exchange.oddities.iter().copied().map(oddity_fault));
}

fn oddity_fault(oddity: StreamOddity) -> ReplyFault {
    let stray_message = |feature| ReplyFault::unplaced(ProtocolViolation::NonJsonMessage, Impacts::of(feature));
    match oddity {
        StreamOddity::ByteOrderMark => ReplyFault::limit(Feature::MarkedStream, None),
        StreamOddity::CarriageReturn => ReplyFault::limit(Feature::CarriageReturnLines, None),
        StreamOddity::UnknownField => ReplyFault::limit(Feature::UnknownEventField, None),
        StreamOddity::NamedEvent => ReplyFault::limit(Feature::NamedEventBeforeReply, None),
        StreamOddity::OtherJson => stray_message(Feature::OtherJsonBeforeReply),
        StreamOddity::TrailingText => stray_message(Feature::TextAfterReply),
    }
}

fn check_envelope(exchange: &McpExchange, message: Node, found: &mut Vec<ReplyFault>) {
    if message.str("jsonrpc") != Some("2.0") {
        let version = message.get("jsonrpc").unwrap_or(message);
        found.push(ReplyFault::at(version, ProtocolViolation::JsonRpcVersion, Impacts::everyone()));
    }
    found.extend(id_fault(exchange, message));
    if let Some(error) = message.get("error") {
        found.push(ReplyFault::at(error, ProtocolViolation::ResultAndError, Impacts::of(Feature::ErrorBesideResult)));
    }
    let mut keys = message.members().map(|(key, _)| key);
    if let Some(key) = keys.find(|key| !["jsonrpc", "id", "result", "error"].contains(&key.text())) {
        found.push(ReplyFault::limit(Feature::ExtraMember, Some(key)));
    }
}

fn id_fault(exchange: &McpExchange, message: Node) -> Option<ReplyFault> {
    let wrong_id = |node, impacts| Some(ReplyFault::at(node, ProtocolViolation::WrongId, impacts));
    let Some(id) = message.get("id") else { return wrong_id(message, Impacts::everyone()) };
    if !McpExchange::is_id(message, exchange.id) {
        // Some clients take whatever response a request's own stream brings.
        let feature = if exchange.is_streamed { Feature::OtherIdInStream } else { Feature::Unusable };
        return wrong_id(id, Impacts::of(feature));
    }
    if id.kind() != Kind::Number {
        return wrong_id(id, Impacts::NONE);
    }
    if id.text().contains('.') {
        return Some(ReplyFault::limit(Feature::FractionalId, Some(id)));
    }
    None
}
