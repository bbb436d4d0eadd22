//! A small MCP server for each family of protocol versions, strict about its sessions and the order of its handshake.

pub mod deployed;

use std::collections::BTreeMap;
use std::sync::Mutex;

use bytes::Bytes;
use futures_util::stream;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::http::Response;
use super::{Reply, Request, Route};

const MODERN: &str = "2026-07-28";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    /// 2026-07-28: `server/discover`, and no sessions.
    Modern,
    /// `initialize`, with a session.
    Legacy,
    /// Both of those, as the official SDKs have it.
    Both,
    /// The HTTP+SSE transport of 2024-11-05.
    Sse,
}

/// Edits the reply to a method, which is null for a notification, or gives another answer in its place.
type Alteration = dyn Fn(&str, &mut Value) -> Option<Reply> + Send + Sync;

pub struct Server {
    pub protocol: Protocol,
    pub tools: Vec<Value>,
    pub page_size: usize,
    pub replies_as_events: bool,
    pub endless_pages: bool,
    /// Its session ids begin with this, which tells replicas apart.
    name: &'static str,
    alteration: Box<Alteration>,
    /// Ended sessions stay, so that no id is issued twice.
    sessions: Mutex<BTreeMap<String, Session>>,
}

#[derive(Default)]
struct Session {
    is_initialized: bool,
    has_ended: bool,
    stream: Option<UnboundedSender<Bytes>>,
}

fn event(message: &Value) -> Bytes {
    format!("event: message\ndata: {message}\n\n").into()
}

pub fn refusal(status: u16, code: i64, message: &str) -> Reply {
    Reply::json(status, &json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": message}}))
}

impl Server {
    pub fn new(protocol: Protocol) -> Self {
        let tool = json!({
            "name": "get_weather",
            "description": "The current weather in a city",
            "inputSchema": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
            "annotations": {"readOnlyHint": true},
        });
        Self::with_tools(protocol, vec![tool])
    }

    pub fn with_tools(protocol: Protocol, tools: Vec<Value>) -> Self {
        let (alteration, sessions) = (Box::new(|_: &str, _: &mut Value| None), Mutex::default());
        Self {
            protocol,
            tools,
            page_size: 100,
            replies_as_events: false,
            endless_pages: false,
            name: "s",
            alteration,
            sessions,
        }
    }

    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub fn altered(self, alteration: impl Fn(&str, &mut Value) -> Option<Reply> + Send + Sync + 'static) -> Self {
        Self { alteration: Box::new(alteration), ..self }
    }

    pub fn answer(&self, request: &Request) -> Response {
        let is_modern = request.headers.get("mcp-protocol-version").is_some_and(|version| version == MODERN);
        match (&*request.method, self.protocol) {
            ("GET", Protocol::Sse) => self.open_stream(),
            ("POST", Protocol::Sse) if request.query.is_empty() => Reply::status(405).whole(),
            ("POST", Protocol::Modern | Protocol::Both) if is_modern => self.modern(&request.json()).whole(),
            ("POST", Protocol::Modern) => refusal(400, -32022, "Unsupported protocol version").whole(),
            ("POST", _) | ("DELETE", Protocol::Legacy | Protocol::Both) => self.in_session(request).whole(),
            _ => Reply::status(405).whole(),
        }
    }

    fn open_session(&self, stream: Option<UnboundedSender<Bytes>>) -> String {
        let mut sessions = self.sessions.lock().unwrap();
        let id = format!("{}{}", self.name, sessions.len() + 1);
        sessions.insert(id.clone(), Session { stream, ..Session::default() });
        id
    }

    fn open_stream(&self) -> Response {
        let (sender, mut receiver) = unbounded_channel();
        let id = self.open_session(Some(sender.clone()));
        sender.send(format!("event: endpoint\ndata: /mcp?{id}\n\n").into()).unwrap();
        Reply::ok("text/event-stream", "").streaming(stream::poll_fn(move |context| receiver.poll_recv(context)))
    }

    fn modern(&self, message: &Value) -> Reply {
        let Some(mut result) = self.result(message) else { return refusal(404, -32601, "Method not found") };
        (result["resultType"], result["ttlMs"], result["cacheScope"]) = (json!("complete"), json!(0), json!("private"));
        self.reply(message, Some(result), None)
    }

    fn in_session(&self, request: &Request) -> Reply {
        let message = request.json();
        if message["method"] == "initialize" && self.protocol != Protocol::Sse {
            return self
                .reply(&message, self.result(&message), None)
                .header("mcp-session-id", &self.open_session(None));
        }
        let id = request.headers.get("mcp-session-id").map_or(&*request.query, |id| id.to_str().unwrap());
        let mut sessions = self.sessions.lock().unwrap();
        let session = match sessions.get_mut(id).filter(|session| !session.has_ended) {
            Some(session) => session,
            None if id.is_empty() => return refusal(400, -32600, "Bad Request: Missing session ID"),
            None => return refusal(404, -32001, "Session not found"),
        };
        session.has_ended = request.method == "DELETE";
        match message["method"].as_str() {
            None => Reply::status(204),
            Some("notifications/initialized") => {
                session.is_initialized = true;
                self.reply(&message, None, None)
            }
            Some(method) => match self.result(&message).filter(|_| session.is_initialized || method == "initialize") {
                Some(result) => self.reply(&message, Some(result), session.stream.as_ref()),
                None => refusal(400, -32601, "no"),
            },
        }
    }

    fn result(&self, message: &Value) -> Option<Value> {
        let (params, info) = (&message["params"], json!({"name": "weather", "version": "1.2.0"}));
        Some(match message["method"].as_str()? {
            "server/discover" => json!({
                "supportedVersions": [MODERN],
                "capabilities": {"tools": {}},
                "_meta": {"io.modelcontextprotocol/serverInfo": info},
            }),
            "initialize" => {
                let version = if self.protocol == Protocol::Sse { "2024-11-05" } else { "2025-06-18" };
                json!({"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info})
            }
            "tools/list" => {
                let page: usize = params["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap_or_default());
                let mut result = json!({"tools": self.tools.chunks(self.page_size).nth(page).unwrap_or_default()});
                if self.endless_pages || (page + 1) * self.page_size < self.tools.len() {
                    result["nextCursor"] = (page + 1).to_string().into();
                }
                result
            }
            "resources/list" => json!({"resources": [{"name": "stations", "uri": "weather://stations"}]}),
            "tools/call" => {
                let city = params["arguments"]["city"].as_str().unwrap_or("nowhere");
                json!({"content": [{"type": "text", "text": format!("{city}: 4 °C, light rain")}]})
            }
            _ => return None,
        })
    }

    fn reply(&self, message: &Value, result: Option<Value>, stream: Option<&UnboundedSender<Bytes>>) -> Reply {
        let mut reply =
            result.map_or(Value::Null, |result| json!({"jsonrpc": "2.0", "id": message["id"], "result": result}));
        if let Some(other) = (self.alteration)(message["method"].as_str().unwrap_or_default(), &mut reply) {
            return other;
        }
        match stream {
            _ if reply.is_null() => Reply::status(202),
            Some(stream) => Reply::status(if stream.send(event(&reply)).is_ok() { 202 } else { 404 }),
            None if self.replies_as_events => Reply::ok("text/event-stream", event(&reply)),
            None => Reply::json(200, &reply),
        }
    }
}

impl From<Server> for Route {
    fn from(server: Server) -> Self {
        Self::live(move |request| std::future::ready(server.answer(&request)))
    }
}
