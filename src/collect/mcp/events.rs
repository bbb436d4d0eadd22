//! Server-sent events, within the size and time limits.

use bytes::Bytes;
use futures_util::stream::{self, LocalBoxStream, StreamExt};
use serde_json::Value;
use sse_stream::{Sse, SseByteStream};
use tokio::time::Instant;

use crate::collect::Fetcher;
use crate::collect::fetch::Stream;
use crate::document::{Address, Document, Language, Node};
use crate::transport::Failure;

/// A message becomes a `Value`, which costs far more than our tree.
const MAX_MESSAGE_NODES: usize = 1_000_000;

pub fn parse_message(bytes: Bytes) -> Option<Value> {
    Document::parse(Address::default(), bytes, Language::Json, MAX_MESSAGE_NODES).root().map(Node::to_value)
}

pub struct Events<'a> {
    fetcher: &'a Fetcher,
    events: LocalBoxStream<'static, Result<Sse, sse_stream::Error>>,
    /// When the wait for the next reply ends.
    pub until: Instant,
    /// What a closed stream can be resumed from.
    pub last_id: Option<String>,
    pub retry_ms: Option<u64>,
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

    pub async fn next(&mut self) -> Result<Option<Sse>, Failure> {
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

    /// Skips notifications and the server's own requests. `None` if the stream ends first.
    pub async fn reply_to(&mut self, id: u64) -> Result<Option<Value>, Failure> {
        while let Some(event) = self.next().await? {
            let Some(data) = event.data.filter(|data| !data.is_empty()) else { continue };
            let size = data.len();
            let message = parse_message(data.into()).unwrap_or_default();
            // An error may come under any id, or none.
            if message.get("error").is_some() || (message["id"] == id && message.get("result").is_some()) {
                self.fetcher.budget.keep_bytes(size);
                return Ok(Some(message));
            }
        }
        Ok(None)
    }
}
