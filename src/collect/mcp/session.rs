//! A conversation with an MCP server: the 2026-07-28 protocol, the `initialize` versions, or HTTP+SSE.

use std::time::Duration;

use futures_util::FutureExt;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::Instant;
use url::Url;

use super::events::{Events, parse_message};
use crate::collect::Fetcher;
use crate::site::{Fetched, Standing};
use crate::text::quote;
use crate::transport::{Failure, Request};

const MODERN: &str = "2026-07-28";
const LEGACY: [&str; 5] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", "2024-10-07"];
const UNSUPPORTED_VERSION: i64 = -32022;
const MAX_RESUMPTIONS: usize = 3;

pub enum Stop {
    /// It answers, but not as MCP. In words.
    Protocol(String),
    /// The request that failed, was refused, or found nothing there.
    Silent(Box<Fetched>),
}

enum Wire<'a> {
    Modern,
    Legacy {
        session: Option<String>,
    },
    /// Replies arrive on the stream that named the URL to post to.
    Sse {
        post_to: Url,
        events: Events<'a>,
    },
}

/// An HTTP answer, and the JSON-RPC message in it if there is one.
struct Answer {
    fetched: Fetched,
    message: Value,
}

pub struct Session<'a> {
    fetcher: &'a Fetcher,
    url: Url,
    wire: Wire<'a>,
    last_id: u64,
    /// The version in use.
    protocol: Option<String>,
    /// The protocol versions that the server has shown it speaks.
    pub versions: Vec<String>,
    pub server_version: Option<String>,
    pub has_tools: bool,
}

fn client_info() -> Value {
    json!({"name": "ard-lint", "version": env!("CARGO_PKG_VERSION")})
}

fn failed(fetched: Fetched, failure: Failure) -> Stop {
    Stop::Silent(Box::new(Fetched { outcome: Err(failure), ..fetched }))
}

impl Answer {
    fn result(mut self, method: &str) -> Result<Value, Stop> {
        if self.message["result"].is_object() {
            return Ok(self.message["result"].take());
        }
        let error = &self.message["error"];
        let moved_to = self.fetched.response().and_then(|response| response.header("location"));
        Err(Stop::Protocol(match (self.fetched.status(), error["code"].as_i64(), moved_to) {
            (_, Some(code), _) => format!(
                "it answers `{method}` with error {code}, {}",
                quote(error["message"].as_str().unwrap_or_default())
            ),
            (Some(404 | 410 | 500..), ..) => return Err(Stop::Silent(Box::new(self.fetched))),
            (Some(300..400), _, Some(location)) => {
                format!("it redirects to {} in a way that turns a POST into a GET", quote(&location))
            }
            _ => format!("to `{method}` {}, with no JSON-RPC result", self.fetched.cause()),
        }))
    }
}

impl<'a> Session<'a> {
    fn new(fetcher: &'a Fetcher, url: &Url, wire: Wire<'a>) -> Self {
        let protocol = matches!(wire, Wire::Modern).then(|| MODERN.into());
        Self {
            fetcher,
            url: url.clone(),
            wire,
            last_id: 0,
            protocol,
            versions: Vec::new(),
            server_version: None,
            has_tools: false,
        }
    }

    /// Tries the modern protocol, then `initialize`, then HTTP+SSE; the last first if the card names it.
    pub async fn open(fetcher: &'a Fetcher, url: &Url, sse: bool) -> Result<Self, Stop> {
        if sse && let Some(session) = Self::over_sse(fetcher, url, LEGACY[0]).await? {
            return Ok(session);
        }
        let mut modern = Self::new(fetcher, url, Wire::Modern);
        let answer = modern.exchange("server/discover", json!({}), &[]).await?;
        let (result, error) = (&answer.message["result"], &answer.message["error"]);
        if let Some(versions) = result["supportedVersions"].as_array() {
            modern.versions = versions.iter().filter_map(Value::as_str).chain([MODERN]).map(String::from).collect();
            modern.learn(result, &result["_meta"]["io.modelcontextprotocol/serverInfo"]);
            return Ok(modern);
        }
        let offered = |version: &&str| {
            error["data"]["supported"]
                .as_array()
                .is_some_and(|supported| supported.iter().any(|known| known == version))
        };
        let version =
            LEGACY.into_iter().find(offered).filter(|_| error["code"] == UNSUPPORTED_VERSION).unwrap_or(LEGACY[0]);
        let mut legacy = Self::new(fetcher, &modern.url, Wire::Legacy { session: None });
        let answer = legacy.offer(version).await?;
        if !sse
            && matches!(answer.fetched.status(), Some(400 | 404 | 405))
            && let Some(session) = Self::over_sse(fetcher, url, version).await?
        {
            return Ok(session);
        }
        legacy.accept(answer).await
    }

    /// Whether the server turns down a protocol version that discovery did not list.
    pub async fn refuses(fetcher: &'a Fetcher, url: &Url, sse: bool, version: &str) -> bool {
        let opened = match LEGACY.contains(&version) {
            false => return true,
            true if sse => Self::over_sse(fetcher, url, version).await.ok().flatten(),
            true => {
                let mut session = Self::new(fetcher, url, Wire::Legacy { session: None });
                let Ok(answer) = session.offer(version).await else { return false };
                if answer.message.get("error").is_some() {
                    return true;
                }
                session.accept(answer).await.ok()
            }
        };
        let Some(session) = opened else { return false };
        let refused = session.protocol.as_deref() != Some(version);
        session.close().await;
        refused
    }

    pub fn is_sse(&self) -> bool {
        matches!(self.wire, Wire::Sse { .. })
    }

    /// `None` if the URL gives no event stream that starts with an `endpoint`.
    async fn over_sse(fetcher: &'a Fetcher, url: &Url, version: &str) -> Result<Option<Self>, Stop> {
        let (fetched, stream) =
            fetcher.send(Request::new(Method::GET, url).header("accept", "text/event-stream")).await;
        let Some(stream) = stream else {
            return if fetched.outcome.is_err() || fetched.status() == Some(401) {
                Err(Stop::Silent(Box::new(fetched)))
            } else {
                Ok(None)
            };
        };
        let mut events = Events::new(fetcher, stream);
        let endpoint = loop {
            match events.next().await {
                Ok(Some(event)) if event.event.as_deref() == Some("endpoint") => break event.data.unwrap_or_default(),
                Ok(Some(_)) => {}
                Ok(None) => return Ok(None),
                Err(failure) => return Err(failed(fetched, failure)),
            }
        };
        let post_to = fetcher
            .resolve_as_served(fetched.final_url(), endpoint.trim())
            .filter(|post_to| post_to.origin() == fetched.final_url().origin());
        let post_to = post_to
            .ok_or_else(|| Stop::Protocol("its `endpoint` event names another origin, which clients refuse".into()))?;
        let mut session = Self::new(fetcher, url, Wire::Sse { post_to, events });
        let answer = session.offer(version).await?;
        session.accept(answer).await.map(Some)
    }

    async fn offer(&mut self, version: &str) -> Result<Answer, Stop> {
        self.exchange(
            "initialize",
            json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client_info()}),
            &[],
        )
        .await
    }

    /// Completes the handshake that `offer` began.
    async fn accept(mut self, answer: Answer) -> Result<Self, Stop> {
        let issued = answer.fetched.response().and_then(|response| response.header("mcp-session-id"));
        let result = answer.result("initialize")?;
        if let Wire::Legacy { session } = &mut self.wire {
            *session = issued;
        }
        let Some(version) = result["protocolVersion"].as_str() else {
            self.close().await;
            return Err(Stop::Protocol("its `initialize` result has no `protocolVersion`".into()));
        };
        (self.protocol, self.versions) = (Some(version.into()), vec![version.into()]);
        self.learn(&result, &result["serverInfo"]);
        self.fetcher.send(self.post(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))).await;
        Ok(self)
    }

    fn learn(&mut self, result: &Value, server_info: &Value) {
        self.has_tools = !result["capabilities"]["tools"].is_null();
        self.server_version = server_info["version"].as_str().filter(|version| !version.is_empty()).map(String::from);
    }

    /// `headers` are those that the modern protocol mirrors from the body.
    pub async fn request(&mut self, method: &str, params: Value, headers: &[(String, String)]) -> Result<Value, Stop> {
        self.exchange(method, params, headers).await?.result(method)
    }

    fn with_session(&self, mut request: Request) -> Request {
        if let Wire::Legacy { session: Some(session) } = &self.wire {
            request = request.header("mcp-session-id", session);
        }
        self.protocol.iter().fold(request, |request, version| request.header("mcp-protocol-version", version))
    }

    fn post(&self, message: &Value) -> Request {
        let url = if let Wire::Sse { post_to, .. } = &self.wire { post_to } else { &self.url };
        self.with_session(Request::post_json(url, message)).header("accept", "application/json, text/event-stream")
    }

    async fn exchange(
        &mut self,
        method: &str,
        mut params: Value,
        headers: &[(String, String)],
    ) -> Result<Answer, Stop> {
        self.last_id += 1;
        let is_modern = matches!(self.wire, Wire::Modern);
        if is_modern {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client_info(),
            });
        }
        let mut request = self.post(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        request.retry = method != "tools/call";
        if is_modern {
            request = headers
                .iter()
                .fold(request.header("mcp-method", method), |request, (name, value)| request.header(name, value));
        }
        let (fetched, stream) = self.fetcher.send(request).await;
        // A plain 500 may be an old server meeting a method that it does not know.
        if matches!(fetched.standing(), Standing::Blocked(_) | Standing::Failed(_) | Standing::Skipped(_))
            || matches!(fetched.status(), Some(502..))
        {
            return Err(Stop::Silent(Box::new(fetched)));
        }
        let message = match (&mut self.wire, stream) {
            (Wire::Sse { events, .. }, _) if fetched.served().is_some() => {
                events.until = Instant::now() + self.fetcher.limits.timeout;
                events.reply_to(self.last_id).await
            }
            (_, Some(stream)) => self.read_stream(Events::new(self.fetcher, stream), &fetched).await,
            (_, None) => Ok(fetched.response().and_then(|response| parse_message(response.body.clone()))),
        };
        if !self.is_sse() {
            self.url = fetched.final_url().clone();
        }
        match message {
            Ok(message) => Ok(Answer { fetched, message: message.filter(Value::is_object).unwrap_or_default() }),
            Err(failure) => Err(failed(fetched, failure)),
        }
    }

    /// A 2025-11-25 server may close the stream early, and expect the client to come back for the rest.
    async fn read_stream(&self, mut events: Events<'a>, opened_by: &Fetched) -> Result<Option<Value>, Failure> {
        for _ in 0..MAX_RESUMPTIONS {
            let reply = events.reply_to(self.last_id).await?;
            let Some(last_id) =
                events.last_id.clone().filter(|_| reply.is_none() && matches!(self.wire, Wire::Legacy { .. }))
            else {
                return Ok(reply);
            };
            let pause = Duration::from_millis(events.retry_ms.unwrap_or(0)).min(self.fetcher.limits.timeout);
            self.fetcher.within(events.until, tokio::time::sleep(pause).map(Ok)).await?;
            let mut request = self
                .with_session(Request::new(Method::GET, &self.url))
                .header("accept", "text/event-stream")
                .header("last-event-id", &last_id);
            if let Some(session) = opened_by.response().and_then(|response| response.header("mcp-session-id")) {
                request = request.header("mcp-session-id", &session);
            }
            let Some(stream) = self.fetcher.send(request).await.1 else { break };
            events = Events::new(self.fetcher, stream);
        }
        events.reply_to(self.last_id).await
    }

    /// Ends the session that we opened, if the server keeps any.
    pub async fn close(self) {
        if matches!(self.wire, Wire::Legacy { session: Some(_) }) {
            self.fetcher
                .send(Request { retry: false, ..self.with_session(Request::new(Method::DELETE, &self.url)) })
                .await;
        }
    }
}
