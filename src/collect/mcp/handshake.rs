//! The conversation that begins with `initialize`, over any transport.

use std::sync::Arc;

use futures_util::future::join_all;

use super::channel::Channel;
use super::http::send;
use super::listing::{Paging, list_everything};
use super::server_stream::{StreamWait, hold_during};
use crate::site::mcp::{HANDSHAKE_VERSIONS, Handshake, INITIALIZED, McpExchange};
use crate::transport::Request;

/// What is checked once a handshake is established.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CompletionMode {
    WithTools,
    /// The modern protocol lists the tools.
    WithoutTools,
    /// A session was refused once, so luck must not explain it if this one is not.
    Thorough,
}

impl CompletionMode {
    /// Each new connection halves the chance that a balancer which picks at random sends them all to the right one of two replicas.
    fn new_connections(self) -> usize {
        if self == Self::Thorough { 8 } else { 4 }
    }

    /// A client waits for its stream only in a session, and only if it cannot use the modern protocol.
    pub fn stream_wait(self, channel: &Channel) -> StreamWait {
        if channel.has_session() && self != Self::WithoutTools { StreamWait::UntilTimeout } else { StreamWait::Briefly }
    }
}

/// Takes the answer to a first `initialize`, and tries once more if another try may fare better.
pub async fn negotiate(
    channel: &mut Channel<'_>,
    first: Arc<McpExchange>,
    discovery: Option<&McpExchange>,
) -> Handshake {
    if first.result().is_some() {
        return Handshake::new(first);
    }
    if let Some(older) = older_version(&first, discovery) {
        let second = channel.initialize(older).await;
        return Handshake { refused_offer: Some(first), ..Handshake::new(second) };
    }
    if discovery.is_some() && first.may_be_a_collision() {
        return Handshake::new(channel.initialize(HANDSHAKE_VERSIONS[0]).await);
    }
    Handshake::new(first)
}

/// The newest version that we speak among those that the server lists, if it does not list the one that we offered.
fn older_version(refusal: &McpExchange, discovery: Option<&McpExchange>) -> Option<&'static str> {
    let mut listed: Vec<&str> = refusal.alternative_versions().collect();
    if let Some(discovery) = discovery {
        listed.extend(discovery.listed_versions().chain(discovery.alternative_versions()));
    }
    let newest = HANDSHAKE_VERSIONS.into_iter().find(|version| listed.contains(version))?;
    let may_be_about_version = matches!(refusal.status(), Some(200 | 400));
    if newest != HANDSHAKE_VERSIONS[0] && may_be_about_version { Some(newest) } else { None }
}

/// Completes the handshake, if it was established, and lists what the server offers if that would show anything.
///
/// A session must outlive its connection, so the notification is repeated on new ones, beside the other requests.
/// Over Streamable HTTP, the GET stream is open meanwhile, as a client's is.
pub async fn complete(channel: &Channel<'_>, handshake: &mut Handshake, mode: CompletionMode) {
    if !handshake.is_established() {
        return;
    }
    let repeat_count = if channel.has_session() { mode.new_connections() } else { 0 };
    let repeats = join_all((0..repeat_count).map(|_| notify_on_new_connection(channel)));
    let requests = async { tokio::join!(notify_and_list(channel, handshake, mode), repeats) };
    let (((), repeated), stream) = if channel.is_streamable() {
        hold_during(channel, mode.stream_wait(channel), requests).await
    } else {
        (requests.await, None)
    };
    handshake.notifications.extend(repeated);
    handshake.stream = stream;
}

async fn notify_and_list(channel: &Channel<'_>, handshake: &mut Handshake, mode: CompletionMode) {
    let notified = channel.notify().await;
    let has_working_session = channel.has_session() && notified.is_success();
    handshake.notifications.push(notified);
    let paging = match mode {
        CompletionMode::WithTools | CompletionMode::Thorough => Paging::AllPages,
        // Ending the session takes the round trip that a list would.
        CompletionMode::WithoutTools if has_working_session => return,
        CompletionMode::WithoutTools => Paging::FirstPage,
    };
    let (tools, others) = list_everything(channel, &handshake.initialize, paging).await;
    handshake.listing = Some(tools);
    handshake.other_lists = others;
}

async fn notify_on_new_connection(channel: &Channel<'_>) -> Arc<McpExchange> {
    let request = Request { retry: false, ..channel.initialized() }.on_new_connection();
    let (exchange, _) = send(channel.fetcher, INITIALIZED, request).await;
    Arc::new(exchange)
}
