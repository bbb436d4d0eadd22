//! A connection for calling a tool. It takes the first way in that works, and puts up with whatever it can read.

use std::sync::Arc;

use serde_json::{Value, json};
use url::Url;

use super::channel::Channel;
use super::handshake;
use crate::collect::Fetcher;
use crate::site::Fetched;
use crate::site::mcp::{DISCOVER, HANDSHAKE_VERSIONS, MODERN_VERSION, McpExchange, McpTransport, SseAttempt};
use crate::text::quote;

/// Why a session could not be opened.
pub enum SessionError {
    /// The server answers, but not as MCP. The text says how.
    Protocol(String),
    /// The request that failed, was refused, or found nothing there.
    Http(Box<Fetched>),
}

impl From<Arc<McpExchange>> for SessionError {
    fn from(exchange: Arc<McpExchange>) -> Self {
        let method = &exchange.method;
        match (exchange.error_code(), &exchange.interruption) {
            (Some(code), _) => {
                let words = quote(&exchange.error_message().unwrap_or_default());
                Self::Protocol(format!("it answers `{method}` with error {code}, {words}"))
            }
            (None, Some(failure)) => Self::Protocol(format!("no reply to `{method}` came: {failure}")),
            (None, None) if exchange.is_success() => Self::Protocol(format!("it gives no result for `{method}`")),
            (None, None) => Self::Http(Box::new(exchange.fetched.clone())),
        }
    }
}

/// An open connection to an MCP server.
pub struct Session<'a> {
    channel: Channel<'a>,
}

impl<'a> Session<'a> {
    /// Tries the modern protocol, then `initialize`, then HTTP+SSE. If the card names HTTP+SSE, that comes first.
    pub async fn open(fetcher: &'a Fetcher, url: &Url, advertised: McpTransport) -> Result<Self, SessionError> {
        if advertised == McpTransport::Stdio {
            return Self::start(fetcher).await;
        }
        let is_sse_advertised = advertised == McpTransport::Sse;
        if is_sse_advertised && let Ok(channel) = Channel::sse(fetcher, url).await {
            return Ok(Self::initialize(channel, None).await?);
        }
        let channel = Channel::modern(fetcher, url, MODERN_VERSION);
        let discovery = channel.request(DISCOVER, json!({}), &[]).await;
        if discovery.lists_version(MODERN_VERSION) {
            return Ok(Self { channel });
        }
        let refusal = match Self::initialize(Channel::streamable(fetcher, url), Some(&discovery)).await {
            Err(refusal) if !is_sse_advertised && matches!(refusal.status(), Some(400 | 404 | 405)) => refusal,
            outcome => return Ok(outcome?),
        };
        match Channel::sse(fetcher, url).await {
            Ok(channel) => Ok(Self::initialize(channel, None).await?),
            Err(SseAttempt::ForeignEndpoint { .. }) => {
                Err(SessionError::Protocol("its `endpoint` event names another origin, which clients refuse".into()))
            }
            Err(_) => Err(refusal.into()),
        }
    }

    /// Starts the user's command anew. `initialize` comes first here, since many programs ignore `server/discover`.
    async fn start(fetcher: &'a Fetcher) -> Result<Self, SessionError> {
        let start_program = || {
            let command = fetcher.command.as_ref().ok_or(SessionError::Protocol("no command was given".into()))?;
            Channel::stdio(fetcher, command)
                .map_err(|cause| SessionError::Protocol(format!("it cannot start: {cause}")))
        };
        match Self::initialize(start_program()?, None).await {
            Err(refusal) if refusal.error().is_some() => {
                Ok(Self { channel: start_program()?.in_modern_protocol(MODERN_VERSION) })
            }
            outcome => Ok(outcome?),
        }
    }

    async fn initialize(mut channel: Channel<'a>, discovery: Option<&McpExchange>) -> Result<Self, Arc<McpExchange>> {
        let first = channel.initialize(HANDSHAKE_VERSIONS[0]).await;
        let handshake = handshake::negotiate(&mut channel, first, discovery).await;
        if !handshake.is_established() {
            channel.close().await;
            return Err(handshake.initialize);
        }
        channel.notify().await;
        Ok(Self { channel })
    }

    /// `headers` are those that the modern protocol mirrors from the body.
    pub async fn request(&mut self, method: &str, params: Value, headers: &[(String, String)]) -> Arc<McpExchange> {
        self.channel.request(method, params, headers).await
    }

    pub async fn close(self) {
        self.channel.close().await;
    }
}
