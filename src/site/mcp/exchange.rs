//! One request to an MCP endpoint, and what came back.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use url::Url;

use crate::document::{Document, Kind, Node, decode};
use crate::site::Fetched;
use crate::text::pattern;
use crate::transport::Failure;

pub const DISCOVER: &str = "server/discover";
pub const INITIALIZE: &str = "initialize";
pub const INITIALIZED: &str = "notifications/initialized";
pub const LIST_TOOLS: &str = "tools/list";
pub const LIST_TEMPLATES: &str = "resources/templates/list";
/// The `method` of a request that opens a stream, which has no JSON-RPC method.
pub const OPEN_STREAM: &str = "GET";

// The first three error codes are JSON-RPC's, and the others MCP's.
pub const PARSE_ERROR: i64 = -32700;
pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const HEADER_MISMATCH: i64 = -32020;
pub const UNSUPPORTED_VERSION: i64 = -32022;

/// An error page says what is wrong at its start.
const ERROR_PAGE_BYTES: usize = 8 << 10;
/// The elements where error pages put their message, best first. Express gives every page the title "Error".
static HEADLINES: LazyLock<[Regex; 3]> =
    LazyLock::new(|| ["pre", "h1", "title"].map(|tag| pattern(&format!(r"(?i)<{tag}[^>]*>([^<]+)"))));

/// A parameter of `WWW-Authenticate`, whose value may be in quotes.
static CHALLENGE_PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"([A-Za-z_]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|"?([^",\s]+))"#));

/// Something unusual about the event stream that brought a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamOddity {
    ByteOrderMark,
    /// A line ends in a carriage return alone.
    CarriageReturn,
    UnknownField,
    /// An event that is not named `message` came before the reply, with data that is no JSON-RPC.
    NamedEvent,
    /// JSON that is no JSON-RPC came before the reply.
    OtherJson,
    /// A message that is no JSON-RPC came after the reply.
    TrailingText,
}

/// One request to an MCP endpoint, with its HTTP response and its JSON-RPC reply.
#[derive(Debug)]
pub struct McpExchange {
    pub method: String,
    /// The JSON-RPC id, which a notification lacks.
    pub id: Option<u64>,
    pub fetched: Fetched,
    /// Where the answer redirects to, if clients would not follow it there.
    pub moved_to: Option<Url>,
    /// The body, or the event that holds the reply. It need not be JSON.
    pub reply: Option<Arc<Document>>,
    /// Whether the reply was to come as an event.
    pub is_streamed: bool,
    /// The name of that event, unless it is `message`.
    pub event_name: Option<String>,
    /// The first message before the reply that was not JSON.
    pub non_json_message: Option<Arc<Document>>,
    /// What was unusual about its own stream, if the reply came on one.
    pub oddities: Vec<StreamOddity>,
    /// The time-out, if a stream stayed open without giving what we waited for.
    pub interruption: Option<Failure>,
}

impl McpExchange {
    /// An exchange of which only the HTTP answer is known so far.
    pub fn new(method: &str, fetched: Fetched) -> Self {
        Self {
            method: method.into(),
            id: None,
            fetched,
            moved_to: None,
            reply: None,
            is_streamed: false,
            event_name: None,
            non_json_message: None,
            oddities: Vec::new(),
            interruption: None,
        }
    }

    /// Whether a message has this id, as a number or as a string.
    pub fn is_id(message: Node, id: Option<u64>) -> bool {
        message.get("id").and_then(|found| found.text().parse::<f64>().ok()) == id.map(|id| id as f64)
    }

    /// Notes why reading a stream stopped. Anything but a time-out is a failure of the request as a whole.
    pub fn interrupt(&mut self, failure: Option<Failure>) {
        match failure {
            Some(Failure::Timeout(_)) | None => self.interruption = failure,
            Some(failure) => self.fetched.outcome = Err(failure),
        }
    }

    pub fn status(&self) -> Option<u16> {
        self.fetched.status()
    }

    pub fn is_success(&self) -> bool {
        matches!(self.status(), Some(200..300))
    }

    pub fn header(&self, name: &str) -> Option<String> {
        self.fetched.response()?.header(name)
    }

    /// A parameter of the `WWW-Authenticate` header, such as `scope`, unless it is empty.
    pub fn challenge_parameter(&self, name: &str) -> Option<String> {
        let header = self.header("www-authenticate")?;
        let parameter = CHALLENGE_PARAMETER.captures_iter(&header).find(|found| found[1].eq_ignore_ascii_case(name))?;
        let value = parameter.get(2).or(parameter.get(3))?.as_str().trim();
        if value.is_empty() { None } else { Some(value.into()) }
    }

    /// Whether the answer, or the reply on its stream, did not come in time.
    pub fn has_timed_out(&self) -> bool {
        matches!(self.fetched.outcome, Err(Failure::Timeout(_))) || self.interruption.is_some()
    }

    /// A server that takes one request at a time may refuse ours only because we sent another beside it.
    pub fn may_be_a_collision(&self) -> bool {
        // Asking until the right replica answers would hide that there is a wrong one.
        let is_about_session = self.error_message().is_some_and(|words| words.to_lowercase().contains("session id"));
        let is_final = is_about_session || matches!(self.error_code(), Some(UNSUPPORTED_VERSION | METHOD_NOT_FOUND));
        let is_refusal = self.error().is_some() && self.is_success();
        !is_final && (is_refusal || matches!(self.status(), Some(400 | 409 | 423 | 500)))
    }

    /// Whether a request for prompts or resources got no result. A server with resources need not have templates.
    pub fn is_failed_list(&self) -> bool {
        self.result().is_none() && self.method != LIST_TEMPLATES
    }

    pub fn session(&self) -> Option<String> {
        self.header("mcp-session-id").filter(|session| !session.is_empty())
    }

    /// The JSON-RPC response, even if it came in a batch.
    pub fn message(&self) -> Option<Node<'_>> {
        let root = self.reply.as_ref()?.root()?;
        let is_response =
            |node: &Node| (node.has("jsonrpc") || node.has("id")) && (node.has("result") || node.has("error"));
        if is_response(&root) { Some(root) } else { root.items().find(is_response) }
    }

    pub fn result(&self) -> Option<Node<'_>> {
        let result = self.message()?.get("result")?;
        (result.is_object() && self.is_success()).then_some(result)
    }

    pub fn error(&self) -> Option<Node<'_>> {
        self.message()?.get("error").filter(|error| error.is_object())
    }

    pub fn error_code(&self) -> Option<i64> {
        self.error()?.get("code")?.as_number()?.as_i64()
    }

    /// The version that an answer to `initialize` settles on.
    pub fn agreed_version(&self) -> Option<&str> {
        self.result()?.str("protocolVersion")
    }

    /// Whether a result of `initialize` or `server/discover` has this capability.
    pub fn declares(&self, capability: &str) -> bool {
        let declared = self.result().and_then(|result| result.get("capabilities")?.get(capability));
        declared.is_some_and(|value| value.kind() != Kind::Null)
    }

    /// The versions that a result of `server/discover` lists.
    pub fn listed_versions(&self) -> impl Iterator<Item = &str> {
        self.result().into_iter().flat_map(|result| result.list("supportedVersions")).filter_map(Node::as_str)
    }

    pub fn lists_version(&self, version: &str) -> bool {
        self.listed_versions().any(|listed| listed == version)
    }

    /// The versions that an error offers in place of ours.
    pub fn alternative_versions(&self) -> impl Iterator<Item = &str> {
        let supported = self.error().and_then(|error| error.find("/data/supported"));
        supported.into_iter().flat_map(Node::items).filter_map(Node::as_str)
    }

    /// The server's own explanation of a refusal, if it adds anything to the status.
    pub fn error_message(&self) -> Option<String> {
        let message = match self.reply.as_ref().and_then(Document::root) {
            Some(root) => json_message(self.message().unwrap_or(root))?.to_owned(),
            None => self.headline()?,
        };
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        let status = self.fetched.response()?.status;
        let reason = message.strip_prefix(status.as_str()).unwrap_or(&message).trim().to_lowercase();
        let repeats_status = status.to_string().to_lowercase().contains(&reason);
        if repeats_status { None } else { Some(message) }
    }

    fn headline(&self) -> Option<String> {
        let response = self.fetched.response()?;
        let page = decode(&response.body[..response.body.len().min(ERROR_PAGE_BYTES)]);
        if !response.is_html() {
            return Some(page);
        }
        let headline = HEADLINES.iter().find_map(|tag| tag.captures(&page))?;
        Some(html_escape::decode_html_entities(&headline[1]).into_owned())
    }
}

/// The message of a JSON error body. JSON-RPC's member is tried first, then those of OAuth and common web frameworks.
fn json_message(body: Node<'_>) -> Option<&str> {
    ["/error/message", "/error_description", "/message", "/detail", "/error", ""]
        .into_iter()
        .find_map(|pointer| body.find(pointer)?.as_str())
}
