//! JSON-RPC messages to an MCP server and back, in either protocol and over any transport.

use std::cell::{Cell, RefCell};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use url::Url;

use super::events::EventReader;
use super::http::{send, stream_request};
use super::pipes::Pipes;
use super::shared_stream::SharedStream;
use crate::collect::Fetcher;
use crate::collect::fetch::EventStream;
use crate::site::mcp::{
    INITIALIZE, INITIALIZED, McpExchange, OPEN_STREAM, ProcessLog, SseAttempt, VersionFamily, stdio_url,
};
use crate::target::ServerCommand;
use crate::transport::Request;

const MAX_RESUMPTIONS: usize = 3;
/// Both protocols are tried at once, and some servers keep one table of ids for all their clients.
const FIRST_MODERN_ID: u64 = 1001;

enum ChannelKind<'a> {
    /// Streamable HTTP. Only `initialize` can begin a session.
    Streamable { session: Option<String> },
    /// HTTP+SSE, in which replies arrive on the stream that named the URL to post to.
    Sse(SharedStream<'a>),
    /// A program's standard input and output, which take one request at a time.
    Stdio(Box<Mutex<Pipes<'a>>>),
}

/// One client's connection to an MCP server. Several requests may be under way on it at once.
pub struct Channel<'a> {
    pub fetcher: &'a Fetcher,
    /// Where messages are posted, once any redirect has been followed.
    url: RefCell<Url>,
    kind: ChannelKind<'a>,
    version_family: VersionFamily,
    /// The protocol version in use.
    version: Option<String>,
    next_id: Cell<u64>,
    is_anonymous: bool,
}

fn initialized_message() -> Value {
    json!({"jsonrpc": "2.0", "method": INITIALIZED})
}

fn client_info() -> Value {
    json!({"name": "ard-lint", "version": env!("CARGO_PKG_VERSION")})
}

impl<'a> Channel<'a> {
    pub fn modern(fetcher: &'a Fetcher, url: &Url, version: &str) -> Self {
        Self::streamable(fetcher, url).in_modern_protocol(version)
    }

    /// Starts the server's program.
    pub fn stdio(fetcher: &'a Fetcher, command: &ServerCommand) -> io::Result<Self> {
        let pipes = Pipes::start(fetcher, command)?;
        Ok(Self::new(fetcher, &stdio_url(), ChannelKind::Stdio(Box::new(Mutex::new(pipes)))))
    }

    pub fn streamable(fetcher: &'a Fetcher, url: &Url) -> Self {
        Self::new(fetcher, url, ChannelKind::Streamable { session: None })
    }

    /// Opens the stream, and waits to be told where to post.
    pub async fn sse(fetcher: &'a Fetcher, url: &Url) -> Result<Self, SseAttempt> {
        let (mut opening, stream) = send(fetcher, OPEN_STREAM, stream_request(url)).await;
        let Some(stream) = stream else { return Err(SseAttempt::NoEndpoint(opening.into())) };
        let mut replies = EventReader::new(fetcher, stream);
        let named = match replies.endpoint().await {
            Ok(Some(named)) => named,
            unnamed => {
                opening.interrupt(unnamed.err());
                return Err(SseAttempt::NoEndpoint(opening.into()));
            }
        };
        let stream_url = opening.fetched.final_url();
        match fetcher
            .router
            .resolve_as_served(stream_url, &named)
            .filter(|post_to| post_to.origin() == stream_url.origin())
        {
            Some(post_to) => {
                fetcher.router.share_token(stream_url, &post_to);
                Ok(Self::new(fetcher, &post_to, ChannelKind::Sse(SharedStream::new(replies))))
            }
            None => Err(SseAttempt::ForeignEndpoint { stream: opening.into(), named }),
        }
    }

    fn new(fetcher: &'a Fetcher, url: &Url, kind: ChannelKind<'a>) -> Self {
        Self {
            fetcher,
            url: RefCell::new(url.clone()),
            kind,
            version_family: VersionFamily::Handshake,
            version: None,
            next_id: Cell::new(1),
            is_anonymous: false,
        }
    }

    /// Makes it speak this version of the modern protocol, which has no handshake and no session.
    pub fn in_modern_protocol(self, version: &str) -> Self {
        let next_id = Cell::new(FIRST_MODERN_ID);
        Self { version_family: VersionFamily::Modern, version: Some(version.into()), next_id, ..self }
    }

    /// Leaves the user's token out of its requests.
    pub fn anonymous(self) -> Self {
        Self { is_anonymous: true, ..self }
    }

    pub fn url(&self) -> Url {
        self.url.borrow().clone()
    }

    /// Whether it is Streamable HTTP that began with `initialize`, where a client also opens a stream with a GET.
    pub fn is_streamable(&self) -> bool {
        matches!(self.kind, ChannelKind::Streamable { .. }) && self.version_family == VersionFamily::Handshake
    }

    pub fn has_session(&self) -> bool {
        matches!(self.kind, ChannelKind::Streamable { session: Some(_) })
    }

    /// Offers a version, and from then on uses the version and the session that the server answers with.
    pub async fn initialize(&mut self, version: &str) -> Arc<McpExchange> {
        let params = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client_info()});
        let answer = self.request(INITIALIZE, params, &[]).await;
        self.version = answer.agreed_version().map(String::from);
        // The Python SDK puts a session on its refusals too.
        if let ChannelKind::Streamable { session } = &mut self.kind {
            *session = if answer.is_success() { answer.session() } else { None };
        }
        answer
    }

    /// The POST of the notification that completes the handshake.
    pub fn initialized(&self) -> Request {
        self.post(&initialized_message())
    }

    /// The GET that opens a stream for the server's own messages.
    pub fn stream_request(&self) -> Request {
        self.with_state(stream_request(&self.url()))
    }

    /// Sends the notification that completes the handshake.
    pub async fn notify(&self) -> Arc<McpExchange> {
        if let ChannelKind::Stdio(pipes) = &self.kind {
            return Arc::new(pipes.lock().await.send(INITIALIZED, &initialized_message()).await);
        }
        let (exchange, _) = send(self.fetcher, INITIALIZED, self.initialized()).await;
        Arc::new(exchange)
    }

    /// Sends a request and reads its reply. `mirrored` are the headers that the modern protocol copies from the body.
    pub async fn request(&self, method: &str, mut params: Value, mirrored: &[(String, String)]) -> Arc<McpExchange> {
        let id = self.next_id.get();
        self.next_id.set(id + 1);
        let is_modern = self.version_family == VersionFamily::Modern;
        if is_modern {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": self.version,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client_info(),
            });
        }
        let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        match &self.kind {
            ChannelKind::Stdio(pipes) => return Arc::new(pipes.lock().await.send(method, &message).await),
            ChannelKind::Sse(replies) => replies.expect(id),
            ChannelKind::Streamable { .. } => {}
        }
        let mut request = self.post(&message);
        request.retry = method != "tools/call";
        if is_modern {
            request = request.header("mcp-method", method);
            for (name, value) in mirrored {
                request = request.header(name, value);
            }
        }
        let (mut exchange, stream) = send(self.fetcher, method, request).await;
        exchange.id = Some(id);
        if exchange.is_success() {
            self.url.replace(exchange.fetched.final_url().clone());
        }
        match (&self.kind, stream) {
            (ChannelKind::Sse(replies), _) if exchange.is_success() => replies.read_reply(id, &mut exchange).await,
            (_, Some(stream)) => self.read_stream(stream, &mut exchange).await,
            (_, None) => {}
        }
        Arc::new(exchange)
    }

    /// Ends the session that we opened, if the server keeps any. A program is stopped, and what it did is given.
    pub async fn close(self) -> Option<ProcessLog> {
        if self.has_session() {
            let request = self.with_state(Request::new(Method::DELETE, &self.url()));
            send(self.fetcher, "DELETE", Request { retry: false, ..request }).await;
        }
        match self.kind {
            ChannelKind::Stdio(pipes) => Some(pipes.into_inner().stop().await),
            _ => None,
        }
    }

    fn post(&self, message: &Value) -> Request {
        self.with_state(Request::post_json(&self.url(), message))
            .header("accept", "application/json, text/event-stream")
    }

    fn with_state(&self, mut request: Request) -> Request {
        if let ChannelKind::Streamable { session: Some(session) } = &self.kind {
            request = request.header("mcp-session-id", session);
        }
        if let Some(version) = &self.version {
            request = request.header("mcp-protocol-version", version);
        }
        if self.is_anonymous { request.without_authorization() } else { request }
    }

    /// A 2025-11-25 server may close the stream early, and expect the client to come back for the rest.
    async fn read_stream(&self, stream: EventStream, exchange: &mut McpExchange) {
        let mut events = EventReader::new(self.fetcher, stream);
        events.read_reply(exchange).await;
        for _ in 0..MAX_RESUMPTIONS {
            let is_closed_early = exchange.is_success() && exchange.reply.is_none() && exchange.interruption.is_none();
            if !is_closed_early || !self.is_streamable() {
                break;
            }
            let Some(stream) = self.resume(&events, exchange).await else { return };
            events = EventReader::new(self.fetcher, stream);
            events.read_reply(exchange).await;
        }
        if exchange.result().is_some() {
            events.finish(exchange).await;
        }
    }

    async fn resume(&self, closed: &EventReader<'a>, exchange: &mut McpExchange) -> Option<EventStream> {
        let last_id = closed.last_id.as_ref()?;
        let pause = Duration::from_millis(closed.retry_ms.unwrap_or(0)).min(self.fetcher.limits.timeout);
        if let Err(failure) = self.fetcher.within(closed.until, tokio::time::sleep(pause).map(Ok)).await {
            exchange.interrupt(Some(failure));
            return None;
        }
        let mut request = self.stream_request().header("last-event-id", last_id);
        // The stream of `initialize` is resumed before the channel has its session.
        if let Some(session) = exchange.session() {
            request = request.header("mcp-session-id", &session);
        }
        let (resumed, stream) = send(self.fetcher, OPEN_STREAM, request).await;
        exchange.interrupt(resumed.fetched.outcome.err());
        stream
    }
}
