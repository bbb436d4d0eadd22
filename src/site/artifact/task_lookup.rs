//! What an A2A interface answered when asked for a task that does not exist.

use super::a2a::Binding;
use crate::document::Node;
use crate::site::{Resource, Standing};

/// A UUID, since some agents take no other form of identifier.
pub const UNKNOWN_TASK: &str = "00000000-0000-4000-8000-000000000000";

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
const INTERNAL_ERROR: i64 = -32603;
const VERSION_NOT_SUPPORTED: i64 = -32009;

/// What the answer to a request for an unknown task shows about a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heard {
    /// The server answered as an A2A agent does.
    Agent,
    /// The server wants credentials or payment first, as an agent may.
    Guarded,
    /// A rate limit or a bot challenge stood in the way.
    Blocked,
    /// The server speaks A2A, but not this version.
    WrongVersion,
    /// The server speaks JSON-RPC, but lacks the method.
    NoSuchMethod,
    /// The server is not an A2A agent.
    Foreign,
}

impl Heard {
    pub fn of(binding: Binding, answer: &Resource) -> Self {
        if matches!(answer.fetched.status(), Some(401..=403)) {
            return Self::Guarded;
        }
        if matches!(answer.fetched.standing(), Standing::Blocked(_)) {
            return Self::Blocked;
        }
        match binding {
            Binding::JsonRpc => over_json_rpc(answer),
            Binding::HttpJson => over_http(answer),
        }
    }

    pub fn is_fault(self) -> bool {
        matches!(self, Self::WrongVersion | Self::NoSuchMethod | Self::Foreign)
    }
}

fn over_json_rpc(answer: &Resource) -> Heard {
    let Some(reply) = answer.root().filter(|reply| reply.has("jsonrpc")) else { return Heard::Foreign };
    match reply.find("/error/code").and_then(Node::as_number).and_then(|code| code.as_i64()) {
        Some(METHOD_NOT_FOUND) => Heard::NoSuchMethod,
        Some(VERSION_NOT_SUPPORTED) => Heard::WrongVersion,
        Some(PARSE_ERROR | INVALID_REQUEST) => Heard::Foreign,
        // The range holds A2A's own errors. The other two come from a method that exists.
        Some(-32008..=-32001 | INVALID_PARAMS | INTERNAL_ERROR) => Heard::Agent,
        Some(_) if answer.fetched.served().is_some() => Heard::Agent,
        None if reply.has("result") => Heard::Agent,
        _ => Heard::Foreign,
    }
}

/// The right answer is a 404, so only its body tells an agent from a server that lacks the path.
fn over_http(answer: &Resource) -> Heard {
    let Some(reply) = answer.root().filter(|reply| reply.is_object()) else { return Heard::Foreign };
    let words = without_echo(reply);
    let is_a2a_type = answer.fetched.response().is_some_and(|response| response.is_served_as("application/a2a+json"));
    let is_rpc_status = reply.find("/error/status").is_some_and(|status| status.text() == "NOT_FOUND");
    if words.contains("version_not_supported") || words.contains("version-not-supported") {
        return Heard::WrongVersion;
    }
    let mentions_task = words.contains("task") || words.contains("-32001");
    match answer.fetched.status() {
        Some(200) if reply.has("id") && reply.has("status") => Heard::Agent,
        Some(400 | 404 | 500) if is_a2a_type || is_rpc_status || mentions_task => Heard::Agent,
        _ => Heard::Foreign,
    }
}

/// A reply's text in lower case, without the request's path, which many 404 pages repeat.
pub fn without_echo(reply: Node) -> String {
    let text = reply.document().text().to_lowercase().replace("\\/", "/");
    text.replace(&format!("/v1/tasks/{UNKNOWN_TASK}"), "").replace(&format!("/tasks/{UNKNOWN_TASK}"), "")
}
