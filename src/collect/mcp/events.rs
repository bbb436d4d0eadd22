//! Server-sent events, within the size and time limits.

use std::sync::Arc;

use futures_util::stream::{self, LocalBoxStream, StreamExt};
use sse_stream::{Sse, SseByteStream};
use tokio::time::Instant;

use crate::collect::Fetcher;
use crate::collect::fetch::Stream;
use crate::document::{Document, Language, Node};
use crate::site::mcp::McpExchange;
use crate::transport::Failure;

pub struct Events<'a> {
    fetcher: &'a Fetcher,
    events: LocalBoxStream<'static, Result<Sse, sse_stream::Error>>,
    /// When the wait for the next reply ends.
    pub until: Instant,
    /// What a closed stream can be resumed from.
    pub last_id: Option<String>,
    pub retry_ms: Option<u64>,
}

/// What an event's data is to the client that waits for a reply.
#[derive(PartialEq, Eq)]
enum Relevance {
    Reply,
    /// A notification, or a request of the server's own.
    OtherBusiness,
    /// JSON that is neither, such as a response under another id.
    Stray,
    NotJson,
}

impl<'a> Events<'a> {
    pub fn new(fetcher: &'a Fetcher, stream: Stream) -> Self {
        let chunks = stream::try_unfold((stream.response, fetcher.limits.max_size), async |(mut response, room)| {
            // A dropped stream has simply ended.
            let Ok(Some(chunk)) = response.chunk().await else { return Ok(None) };
            let room = room.checked_sub(chunk.len()).ok_or(std::io::Error::from(std::io::ErrorKind::FileTooLarge))?;
            Ok::<_, std::io::Error>(Some((chunk, (response, room))))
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
    pub fn restart_clock(&mut self) {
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

    /// Reads as far as the reply. If none comes, the nearest thing to one stands in for it.
    pub async fn read_reply(&mut self, exchange: &mut McpExchange) {
        (exchange.reply, exchange.is_streamed) = (None, true);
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
            let address = exchange.fetched.address.clone();
            let message = Document::parse(address, data.into(), Language::Json, self.fetcher.limits.max_nodes());
            match relevance(&message, exchange.id) {
                Relevance::Reply => {
                    (exchange.reply, exchange.event_name) = (Some(self.keep(message)), name);
                    return;
                }
                // Clients pass over events of other names, which servers use to keep a stream alive.
                _ if name.is_some() => {}
                Relevance::Stray if exchange.reply.is_none() => exchange.reply = Some(self.keep(message)),
                Relevance::NotJson if exchange.non_json_message.is_none() => {
                    exchange.non_json_message = Some(self.keep(message))
                }
                _ => {}
            }
        }
    }

    fn keep(&self, message: Arc<Document>) -> Arc<Document> {
        self.fetcher.budget.keep_bytes(message.text().len());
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

fn relevance(message: &Arc<Document>, id: Option<u64>) -> Relevance {
    let Some(root) = message.root() else { return Relevance::NotJson };
    // An error may come under any id, or none.
    let answers =
        |it: Node| it.get("error").is_some_and(Node::is_object) || (it.has("result") && McpExchange::is_id(it, id));
    if answers(root) || root.items().any(answers) {
        Relevance::Reply
    } else if root.has("method") {
        Relevance::OtherBusiness
    } else {
        Relevance::Stray
    }
}
