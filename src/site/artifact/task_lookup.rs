//! What an A2A interface answered when asked for a task that does not exist.

use super::a2a::A2aBinding;
use crate::document::Node;
use crate::site::{FetchOutcome, FetchedDocument};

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
pub enum TaskLookupResult {
    /// The server answered as an A2A agent does.
    Agent,
    /// The server wants credentials or payment first, as an agent may.
    NeedsCredentials,
    /// A rate limit or a bot challenge stood in the way.
    Blocked,
    /// The server speaks A2A, but not this version.
    WrongVersion,
    /// The server speaks JSON-RPC, but lacks the method.
    NoSuchMethod,
    /// The server is not an A2A agent.
    NotAgent,
}

impl TaskLookupResult {
    pub fn of(binding: A2aBinding, answer: &FetchedDocument) -> Self {
        if matches!(answer.fetched.status(), Some(401..=403)) {
            return Self::NeedsCredentials;
        }
        if matches!(answer.fetched.classify(), FetchOutcome::Blocked(_)) {
            return Self::Blocked;
        }
        match binding {
            A2aBinding::JsonRpc => over_json_rpc(answer),
            A2aBinding::HttpJson => over_http(answer),
        }
    }

    pub fn is_fault(self) -> bool {
        matches!(self, Self::WrongVersion | Self::NoSuchMethod | Self::NotAgent)
    }
}

fn over_json_rpc(answer: &FetchedDocument) -> TaskLookupResult {
    let Some(reply) = answer.root().filter(|reply| reply.has("jsonrpc")) else { return TaskLookupResult::NotAgent };
    match reply.find("/error/code").and_then(Node::as_number).and_then(|code| code.as_i64()) {
        Some(METHOD_NOT_FOUND) => TaskLookupResult::NoSuchMethod,
        Some(VERSION_NOT_SUPPORTED) => TaskLookupResult::WrongVersion,
        Some(PARSE_ERROR | INVALID_REQUEST) => TaskLookupResult::NotAgent,
        // The range holds A2A's own errors. The other two come from a method that exists.
        Some(-32008..=-32001 | INVALID_PARAMS | INTERNAL_ERROR) => TaskLookupResult::Agent,
        Some(_) if answer.fetched.served().is_some() => TaskLookupResult::Agent,
        None if reply.has("result") => TaskLookupResult::Agent,
        _ => TaskLookupResult::NotAgent,
    }
}

/// The right answer is a 404, so only its body tells an agent from a server that lacks the path.
fn over_http(answer: &FetchedDocument) -> TaskLookupResult {
    let Some(reply) = answer.root().filter(|reply| reply.is_object()) else { return TaskLookupResult::NotAgent };
    let text = text_without_request_path(reply);
    let is_a2a_type = answer.fetched.response().is_some_and(|response| response.is_served_as("application/a2a+json"));
    let is_rpc_status = reply.find("/error/status").is_some_and(|status| status.text() == "NOT_FOUND");
    if text.contains("version_not_supported") || text.contains("version-not-supported") {
        return TaskLookupResult::WrongVersion;
    }
    let mentions_task = text.contains("task") || text.contains("-32001");
    match answer.fetched.status() {
        Some(200) if reply.has("id") && reply.has("status") => TaskLookupResult::Agent,
        Some(400 | 404 | 500) if is_a2a_type || is_rpc_status || mentions_task => TaskLookupResult::Agent,
        _ => TaskLookupResult::NotAgent,
    }
}

/// A reply's text in lower case, without the request's path, which many 404 pages repeat.
pub fn text_without_request_path(reply: Node) -> String {
    let text = reply.document().text().to_lowercase().replace("\\/", "/");
    text.replace(&format!("/v1/tasks/{UNKNOWN_TASK}"), "").replace(&format!("/tasks/{UNKNOWN_TASK}"), "")
}
