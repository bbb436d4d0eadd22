//! Server-sent events, within the size and time limits.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, LocalBoxStream, StreamExt, TryStreamExt};
use sse_stream::{Sse, SseByteStream};
use tokio::time::Instant;

use crate::collect::Fetcher;
use crate::collect::fetch::EventStream;
use crate::document::{Document, Node};
use crate::site::mcp::{McpExchange, StreamOddity};
use crate::transport::Failure;

/// A stream that has sent this many sound messages of the server's own is read no further.
const MAX_SERVER_MESSAGES: usize = 32;
/// How much of a stream's start is kept, to see how its lines are written.
const OPENING_BYTES: usize = 1024;
/// A request's stream ends with the reply, or just after it. One that stays open is waited on for this long.
const WAIT_FOR_END: Duration = Duration::from_millis(50);

/// Reads the events of one open stream.
pub struct EventReader<'a> {
    fetcher: &'a Fetcher,
    events: LocalBoxStream<'static, Result<Sse, sse_stream::Error>>,
    /// When the wait for the next reply ends.
    pub until: Instant,
    /// The last event's id, from which a closed stream can be resumed.
    pub last_id: Option<String>,
    pub retry_ms: Option<u64>,
    opening: Rc<RefCell<Vec<u8>>>,
    /// What was passed over on the way to a reply, with each kind once.
    passed_over: Vec<StreamOddity>,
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
        let opening = Rc::new(RefCell::new(Vec::new()));
        let kept = opening.clone();
        let chunks = chunks.inspect_ok(move |chunk| {
            let mut kept = kept.borrow_mut();
            let room = OPENING_BYTES - kept.len();
            kept.extend(chunk.iter().take(room));
        });
        Self {
            fetcher,
            events: SseByteStream::new(chunks).boxed_local(),
            until: stream.until,
            last_id: None,
            retry_ms: None,
            opening,
            passed_over: Vec::new(),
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
            if !is_json_rpc(&message) {
                self.pass_over(name.as_deref(), &kind);
            }
            // Most clients pass over events of other names, which servers use to keep a stream alive.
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

    fn pass_over(&mut self, event_name: Option<&str>, kind: &MessageKind) {
        let oddity = match (event_name, kind) {
            (Some(_), _) => StreamOddity::NamedEvent,
            (None, MessageKind::Unexpected) => StreamOddity::OtherJson,
            (None, _) => return,
        };
        if !self.passed_over.contains(&oddity) {
            self.passed_over.push(oddity);
        }
    }

    /// Reads a request's own stream on from the reply, and notes what is unusual about it.
    pub async fn finish(mut self, exchange: &mut McpExchange) {
        exchange.oddities = opening_oddities(&self.opening.borrow());
        exchange.oddities.append(&mut self.passed_over);
        self.until = self.until.min(Instant::now() + WAIT_FOR_END);
        for _ in 0..MAX_SERVER_MESSAGES {
            let Ok(Some(event)) = self.next().await else { return };
            if let Some(data) = message_data(event)
                && !is_json_rpc(&self.fetcher.parse_json(&exchange.fetched, data.into()))
            {
                exchange.oddities.push(StreamOddity::TrailingText);
                return;
            }
        }
    }

    /// Reads a stream on which no reply is due, as far as the first message that is not a request or a notification.
    pub async fn read_stray_message(&mut self, exchange: &mut McpExchange) {
        for _ in 0..MAX_SERVER_MESSAGES {
            let Ok(Some(event)) = self.next().await else { return };
            let Some(data) = message_data(event) else { continue };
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

/// The data of an event, if it is a `message` and has any.
fn message_data(event: Sse) -> Option<String> {
    let is_message = event.event.is_none_or(|name| name.is_empty() || name == "message");
    if is_message { event.data.filter(|data| !data.is_empty()) } else { None }
}

fn is_json_rpc(message: &Arc<Document>) -> bool {
    message.root().is_some_and(|root| root.has("jsonrpc"))
}

/// What the first bytes of a stream show of how its lines are written.
fn opening_oddities(opening: &[u8]) -> Vec<StreamOddity> {
    let text = String::from_utf8_lossy(opening);
    let mut oddities = Vec::new();
    if text.starts_with('\u{feff}') {
        oddities.push(StreamOddity::ByteOrderMark);
    }
    if opening.windows(2).any(|pair| pair[0] == b'\r' && pair[1] != b'\n') {
        oddities.push(StreamOddity::CarriageReturn);
    }
    // The last line may have been cut anywhere, so only a field that has its colon counts.
    let lines = text.trim_start_matches('\u{feff}').split(['\r', '\n']);
    let mut fields = lines.filter_map(|line| line.split_once(':')).map(|(field, _)| field);
    if fields.any(|field| !["", "event", "data", "id", "retry"].contains(&field)) {
        oddities.push(StreamOddity::UnknownField);
    }
    oddities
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
