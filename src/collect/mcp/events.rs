//! Server-sent events, within the size and time limits.

use std::sync::Arc;

use futures_util::stream::{self, LocalBoxStream, StreamExt};
use sse_stream::{Sse, SseByteStream};
use tokio::time::Instant;

use crate::collect::Fetcher;
use crate::collect::fetch::EventStream;
use crate::document::{Document, Node};
use crate::site::mcp::McpExchange;
use crate::transport::Failure;

/// A stream that has sent this many sound messages of the server's own is read no further.
const MAX_SERVER_MESSAGES: usize = 32;

/// Reads the events of one open stream.
pub struct EventReader<'a> {
    fetcher: &'a Fetcher,
    events: LocalBoxStream<'static, Result<Sse, sse_stream::Error>>,
    /// When the wait for the next reply ends.
    pub until: Instant,
    /// The last event's id, from which a closed stream can be resumed.
    pub last_id: Option<String>,
    pub retry_ms: Option<u64>,
}

/// What an event's data is to the client that waits for a reply.
pub enum MessageKind {
    Reply,
    /// A notification, or a request of the server's own.
    ServerMessage,
    /// JSON that is neither, such as a response under another id.
    Unexpected,
    NotJson,
}

impl<'a> EventReader<'a> {
    pub fn new(fetcher: &'a Fetcher, stream: EventStream) -> Self {
        let chunks = stream::try_unfold((stream.body, fetcher.limits.max_size), async |(mut body, room)| {
            // A dropped stream has simply ended.
            let Ok(Some(chunk)) = body.chunk().await else { return Ok(None) };
            let room = room.checked_sub(chunk.len()).ok_or(std::io::Error::from(std::io::ErrorKind::FileTooLarge))?;
            Ok::<_, std::io::Error>(Some((chunk, (body, room))))
        });
        Self {
            fetcher,
            events: SseByteStream::new(chunks).boxed_local(),
            until: stream.until,
            last_id: None,
            retry_ms: None,
        }
    }

    /// Allows the next reply on a long-lived stream as much time as any request has.
    pub fn restart_timeout(&mut self) {
        self.until = Instant::now() + self.fetcher.limits.timeout;
    }

    /// The URL that an HTTP+SSE stream names for messages. `None` if the stream ends first.
    pub async fn endpoint(&mut self) -> Result<Option<String>, Failure> {
        while let Some(event) = self.next().await? {
            if event.event.as_deref() == Some("endpoint") {
                return Ok(Some(event.data.unwrap_or_default().trim().into()));
            }
        }
        Ok(None)
    }

    /// Reads as far as the reply. If none comes, the nearest thing to one is kept in its place.
    pub async fn read_reply(&mut self, exchange: &mut McpExchange) {
        self.read_reply_among_others(exchange, |_| false).await;
    }

    /// Does the same on a stream that other requests share. `set_aside` takes their replies, and says whether it did.
    pub async fn read_reply_among_others(
        &mut self,
        exchange: &mut McpExchange,
        set_aside: impl Fn(&Arc<Document>) -> bool,
    ) {
        exchange.reply = None;
        exchange.is_streamed = true;
        loop {
            let event = match self.next().await {
                Ok(Some(event)) => event,
                ended => {
                    exchange.interrupt(ended.err());
                    exchange.reply = exchange.reply.take().or_else(|| exchange.non_json_message.take());
                    return;
                }
            };
            let Some(data) = event.data.filter(|data| !data.is_empty()) else { continue };
            let name = event.event.filter(|name| !name.is_empty() && name != "message");
            let message = self.fetcher.parse_json(&exchange.fetched, data.into());
            if set_aside(&message) {
                self.keep(message);
                continue;
            }
            let kind = classify(&message, exchange.id);
            if matches!(kind, MessageKind::Reply) {
                exchange.reply = Some(self.keep(message));
                exchange.event_name = name;
                return;
            }
            // Clients pass over events of other names, which servers use to keep a stream alive.
            if name.is_some() {
                continue;
            }
            match kind {
                MessageKind::Unexpected if exchange.reply.is_none() => exchange.reply = Some(self.keep(message)),
                MessageKind::NotJson if exchange.non_json_message.is_none() => {
                    exchange.non_json_message = Some(self.keep(message))
                }
                _ => {}
            }
        }
    }

    /// Reads a stream on which no reply is due, as far as the first message that is not a request or a notification.
    pub async fn read_stray_message(&mut self, exchange: &mut McpExchange) {
        for _ in 0..MAX_SERVER_MESSAGES {
            let Ok(Some(event)) = self.next().await else { return };
            let is_message = event.event.is_none_or(|name| name.is_empty() || name == "message");
            let data = event.data.unwrap_or_default();
            if !is_message || data.is_empty() {
                continue;
            }
            let message = self.fetcher.parse_json(&exchange.fetched, data.into());
            match message.root().map(|root| root.has("jsonrpc") && root.has("method")) {
                Some(true) => continue,
                Some(false) => exchange.reply = Some(self.keep(message)),
                None => exchange.non_json_message = Some(self.keep(message)),
            }
            return;
        }
    }

    fn keep(&self, message: Arc<Document>) -> Arc<Document> {
        self.fetcher.budget.spend_bytes(message.text().len());
        message
    }

    async fn next(&mut self) -> Result<Option<Sse>, Failure> {
        // A stream that always has another event ready would never meet the timer.
        if Instant::now() > self.until {
            return Err(Failure::Timeout(self.fetcher.limits.timeout));
        }
        let event = match self.fetcher.within(self.until, async { Ok(self.events.next().await) }).await? {
            Some(Err(sse_stream::Error::Body(_))) => return Err(Failure::TooLarge(self.fetcher.limits.max_size)),
            event => event.and_then(Result::ok),
        };
        if let Some(event) = &event {
            self.last_id = event.id.clone().or(self.last_id.take());
            self.retry_ms = event.retry.or(self.retry_ms);
        }
        Ok(event)
    }
}

pub fn classify(message: &Arc<Document>, id: Option<u64>) -> MessageKind {
    let Some(root) = message.root() else { return MessageKind::NotJson };
    // An error may come under any id, or none.
    let is_reply = |node: Node| {
        node.get("error").is_some_and(Node::is_object) || (node.has("result") && McpExchange::is_id(node, id))
    };
    if is_reply(root) || root.items().any(is_reply) {
        MessageKind::Reply
    } else if root.has("method") {
        MessageKind::ServerMessage
    } else {
        MessageKind::Unexpected
    }
}
