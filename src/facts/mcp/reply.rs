//! Whether a reply that has a result keeps to the transport, to JSON-RPC and to MCP's schema.

use super::{RefusalReason, StoppedClients};
use crate::document::{Kind, Node, Place};
use crate::site::mcp::{DISCOVER, INITIALIZE, McpExchange, VersionFamily};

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
    Batch,
    EventName(String),
    /// A message that was not JSON came before the reply.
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
}

/// A protocol violation in one reply, with its place and the clients that it stops.
pub struct ReplyFault {
    pub violation: ProtocolViolation,
    pub at: Option<Place>,
    pub stops: StoppedClients,
}

/// A member's path below `result`, and its type.
type Member = (&'static str, Kind);

const INITIALIZE_REQUIRES: [Member; 5] = [
    ("protocolVersion", Kind::String),
    ("capabilities", Kind::Object),
    ("serverInfo", Kind::Object),
    ("serverInfo/name", Kind::String),
    ("serverInfo/version", Kind::String),
];
const DISCOVER_REQUIRES: [Member; 2] = [("supportedVersions", Kind::Array), ("capabilities", Kind::Object)];
const LIST_REQUIRES: [Member; 1] = [("tools", Kind::Array)];
const MODERN_REQUIRES: [Member; 3] =
    [("resultType", Kind::String), ("ttlMs", Kind::Number), ("cacheScope", Kind::String)];
const INTRODUCTION_ALLOWS: [Member; 17] = [
    ("_meta", Kind::Object),
    ("instructions", Kind::String),
    ("serverInfo/title", Kind::String),
    ("serverInfo/description", Kind::String),
    ("serverInfo/websiteUrl", Kind::String),
    ("serverInfo/icons", Kind::Array),
    ("capabilities/tools", Kind::Object),
    ("capabilities/tools/listChanged", Kind::Boolean),
    ("capabilities/resources", Kind::Object),
    ("capabilities/resources/listChanged", Kind::Boolean),
    ("capabilities/resources/subscribe", Kind::Boolean),
    ("capabilities/prompts", Kind::Object),
    ("capabilities/prompts/listChanged", Kind::Boolean),
    ("capabilities/logging", Kind::Object),
    ("capabilities/completions", Kind::Object),
    ("capabilities/experimental", Kind::Object),
    ("capabilities/tasks", Kind::Object),
];
const LIST_ALLOWS: [Member; 2] = [("_meta", Kind::Object), ("nextCursor", Kind::String)];

/// The protocol violations in an exchange that has a result.
pub fn violations(exchange: &McpExchange, version_family: VersionFamily) -> Vec<ReplyFault> {
    let mut found = Vec::new();
    if let (Some(message), Some(result)) = (exchange.message(), exchange.result()) {
        check_framing(exchange, message, &mut found);
        check_envelope(exchange, message, &mut found);
        check_members(&exchange.method, version_family, result, &mut found);
    }
    found
}

/// The first key of a response that JSON-RPC does not name.
pub fn extra_member(exchange: &McpExchange) -> Option<Node<'_>> {
    let mut keys = exchange.message()?.members().map(|(key, _)| key);
    keys.find(|key| !["jsonrpc", "id", "result", "error"].contains(&key.text()))
}

fn at(node: Node, violation: ProtocolViolation, stops: StoppedClients) -> ReplyFault {
    ReplyFault { violation, at: Some(node.into()), stops }
}

fn check_framing(exchange: &McpExchange, message: Node, found: &mut Vec<ReplyFault>) {
    let is_labelled = exchange.fetched.response().is_some_and(|response| response.is_served_as("application/json"));
    if !exchange.is_streamed && !is_labelled {
        found.push(ReplyFault { violation: ProtocolViolation::ContentType, at: None, stops: StoppedClients::Everyone });
    }
    // Both SDKs take 202 to mean that there is no body.
    if !exchange.is_streamed && exchange.status() == Some(202) {
        found.push(ReplyFault { violation: ProtocolViolation::NoReply, at: None, stops: StoppedClients::Everyone });
    }
    if let Some(batch) = message.parent() {
        let stops = if exchange.is_streamed { StoppedClients::Everyone } else { StoppedClients::PYTHON };
        found.push(at(batch, ProtocolViolation::Batch, stops));
    }
    if let Some(name) = &exchange.event_name {
        found.push(ReplyFault {
            violation: ProtocolViolation::EventName(name.clone()),
            at: None,
            stops: StoppedClients::Everyone,
        });
    }
    if let Some(non_json_message) = &exchange.non_json_message {
        let place = non_json_message.place(0..non_json_message.text().len());
        found.push(ReplyFault {
            violation: ProtocolViolation::NonJsonMessage,
            at: Some(place),
            stops: StoppedClients::PYTHON,
        });
    }
}

fn check_envelope(exchange: &McpExchange, message: Node, found: &mut Vec<ReplyFault>) {
    if message.str("jsonrpc") != Some("2.0") {
        found.push(at(
            message.get("jsonrpc").unwrap_or(message),
            ProtocolViolation::JsonRpcVersion,
            StoppedClients::Everyone,
        ));
    }
    match message.get("id") {
        Some(id) if McpExchange::is_id(message, exchange.id) => {
            // Both SDKs accept the right id in quotes.
            if id.kind() != Kind::Number {
                found.push(at(id, ProtocolViolation::WrongId, StoppedClients::NEITHER_SDK));
            }
        }
        Some(id) => {
            // The Python SDK takes whatever response a request's own stream brings.
            let stops = if exchange.is_streamed { StoppedClients::TYPESCRIPT } else { StoppedClients::Everyone };
            found.push(at(id, ProtocolViolation::WrongId, stops));
        }
        None => found.push(at(message, ProtocolViolation::WrongId, StoppedClients::Everyone)),
    }
    if let Some(error) = message.get("error") {
        found.push(at(error, ProtocolViolation::ResultAndError, StoppedClients::TYPESCRIPT));
    }
}

fn check_members(method: &str, version_family: VersionFamily, result: Node, found: &mut Vec<ReplyFault>) {
    let (required, optional): (&[Member], &[Member]) = match method {
        INITIALIZE => (&INITIALIZE_REQUIRES, &INTRODUCTION_ALLOWS),
        DISCOVER => (&DISCOVER_REQUIRES, &INTRODUCTION_ALLOWS),
        _ => (&LIST_REQUIRES, &LIST_ALLOWS),
    };
    let mut required = required.to_vec();
    if version_family == VersionFamily::Modern {
        required.extend(MODERN_REQUIRES);
    }
    let mut missing = Vec::new();
    for &(member, expected) in required.iter().chain(optional) {
        let is_required = required.contains(&(member, expected));
        let (holder, name) = match member.rsplit_once('/') {
            Some((parent, name)) => (result.find(&format!("/{parent}")), name),
            None => (Some(result), member),
        };
        let Some(holder) = holder.filter(|holder| holder.is_object()) else { continue };
        match holder.get(name) {
            None if is_required => missing.push(member),
            Some(value) if value.kind() != expected => {
                // Pydantic reads null as absent, and zod does not.
                let stops = if value.kind() == Kind::Null && !is_required {
                    StoppedClients::TYPESCRIPT
                } else {
                    StoppedClients::Everyone
                };
                found.push(at(value, ProtocolViolation::WrongType { member, expected, found: value.kind() }, stops));
            }
            _ => {}
        }
    }
    if !missing.is_empty() {
        found.push(at(result, ProtocolViolation::Missing(missing), StoppedClients::Everyone));
    }
}
