//! The stream that a client opens with a GET, and keeps open, so that the server can send messages of its own.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{Either, select};
use tokio::time::timeout;

use super::channel::Channel;
use super::events::EventReader;
use super::http::send;
use crate::site::mcp::{McpExchange, OPEN_STREAM};

/// How long a GET may stay unanswered once the lists are in, where no client would wait for it.
const BRIEF_WAIT: Duration = Duration::from_secs(1);
/// Events that were sent with the stream's headers arrive within this time.
const FIRST_EVENTS: Duration = Duration::from_millis(10);

/// How long to wait for the answer to the GET.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StreamWait {
    /// The wait is as long as for any request, because some clients go no further until they have the answer.
    UntilTimeout,
    /// Many hosts send no headers before the first event, and waiting for those would only slow the run.
    Briefly,
}

/// Holds the stream open while `work` runs, and then closes it. The GET's exchange is `None` if we gave up on it.
pub async fn hold_during<T>(
    channel: &Channel<'_>,
    wait: StreamWait,
    work: impl Future<Output = T>,
) -> (T, Option<Arc<McpExchange>>) {
    let opening = pin!(open(channel));
    let work = pin!(work);
    match select(opening, work).await {
        Either::Left((mut stream, work)) => {
            let output = stream.listen_during(work).await;
            (output, Some(stream.close().await))
        }
        Either::Right((output, opening)) => {
            let stream = match wait {
                StreamWait::UntilTimeout => opening.await,
                StreamWait::Briefly => match timeout(BRIEF_WAIT, opening).await {
                    Ok(stream) => stream,
                    Err(_) => return (output, None),
                },
            };
            (output, Some(stream.close().await))
        }
    }
}

/// The answer to the GET, and its events if it is a stream.
struct ServerStream<'a> {
    exchange: McpExchange,
    events: Option<EventReader<'a>>,
    /// Whether there is nothing more to learn from the events.
    is_read: bool,
}

async fn open<'a>(channel: &Channel<'a>) -> ServerStream<'a> {
    let mut request = channel.stream_request();
    // HTTP/2 would not show what a client sees: there, nginx holds back a silent stream's headers until another
    // answer pushes them out, whether or not it buffers.
    if channel.has_session() {
        request = request.on_new_connection();
    }
    let (mut exchange, stream) = send(channel.fetcher, OPEN_STREAM, request).await;
    exchange.is_streamed = stream.is_some();
    let events = stream.map(|stream| EventReader::new(channel.fetcher, stream));
    ServerStream { exchange, is_read: events.is_none(), events }
}

impl ServerStream<'_> {
    async fn listen(&mut self) {
        if !self.is_read
            && let Some(events) = &mut self.events
        {
            events.read_stray_message(&mut self.exchange).await;
            self.is_read = true;
        }
    }

    async fn listen_during<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        tokio::select! {
            biased;
            output = &mut work => output,
            () = self.listen() => work.await,
        }
    }

    async fn close(mut self) -> Arc<McpExchange> {
        let _ = timeout(FIRST_EVENTS, self.listen()).await;
        Arc::new(self.exchange)
    }
}
