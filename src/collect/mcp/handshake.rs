//! The conversation that begins with `initialize`, over either transport.

use std::sync::Arc;

use futures_util::future::join_all;

use super::channel::Channel;
use super::http::send;
use super::listing::{Paging, list_tools};
use crate::site::mcp::{
    HANDSHAKE_VERSIONS, Handshake, INITIALIZED, METHOD_NOT_FOUND, McpExchange, UNSUPPORTED_VERSION,
};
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
    if discovery.is_some() && may_be_a_collision(&first) {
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

/// A server that takes one request at a time may refuse ours only because we sent another beside it.
fn may_be_a_collision(refusal: &McpExchange) -> bool {
    // Asking until the right replica answers would hide that there is a wrong one.
    let is_about_session = refusal.error_message().is_some_and(|words| words.to_lowercase().contains("session id"));
    let is_final = is_about_session || matches!(refusal.error_code(), Some(UNSUPPORTED_VERSION | METHOD_NOT_FOUND));
    let is_refusal = refusal.error().is_some() && refusal.is_success();
    !is_final && (is_refusal || matches!(refusal.status(), Some(400 | 409 | 423 | 500)))
}

/// Sends the notification that completes the handshake.
pub async fn notify(channel: &Channel<'_>) -> Arc<McpExchange> {
    let (exchange, _) = send(channel.fetcher, INITIALIZED, channel.initialized()).await;
    Arc::new(exchange)
}

/// Completes the handshake, if it was established, and lists the tools if that would show anything.
///
/// A session must outlive its connection, so the notification is repeated on new ones, beside the other requests.
pub async fn complete(channel: &mut Channel<'_>, handshake: &mut Handshake, mode: CompletionMode) {
    if !handshake.is_established() {
        return;
    }
    let fetcher = channel.fetcher;
    let has_session = channel.has_session();
    let repeat = Request { retry: false, ..channel.initialized() }.on_new_connection();
    let repeat_count = if has_session { mode.new_connections() } else { 0 };
    let repeats = (0..repeat_count).map(async |_| Arc::new(send(fetcher, INITIALIZED, repeat.clone()).await.0));
    let in_order = async {
        let notified = notify(channel).await;
        let listing = match mode {
            CompletionMode::WithTools | CompletionMode::Thorough => Some(list_tools(channel, Paging::AllPages).await),
            // The session has shown that it works, and ending it takes the round trip that a list would.
            CompletionMode::WithoutTools if has_session && notified.is_success() => None,
            CompletionMode::WithoutTools => Some(list_tools(channel, Paging::FirstPage).await),
        };
        (notified, listing)
    };
    let ((notified, listing), repeated) = tokio::join!(in_order, join_all(repeats));
    handshake.notifications = [vec![notified], repeated].concat();
    handshake.listing = listing;
}

/// Sends again, now alone, what was refused in a way that our other requests may have caused.
pub async fn retry_after_collision(channel: &mut Channel<'_>, handshake: &mut Handshake) {
    let sent = &mut handshake.notifications;
    if !sent.is_empty() && sent.iter().all(|notified| may_be_a_collision(notified)) {
        sent.push(notify(channel).await);
    }
    let last_page = handshake.listing.as_ref().and_then(|listing| listing.pages.last());
    if handshake.initialize.declares("tools") && last_page.is_some_and(|page| may_be_a_collision(page)) {
        handshake.listing = Some(list_tools(channel, Paging::AllPages).await);
    }
}

/// A server may end one session when the next begins. A new one, with no other client about, shows whether it did.
pub async fn start_over_if_refused(channel: &mut Channel<'_>, handshake: &mut Handshake) {
    let has_tools = handshake.initialize.declares("tools");
    let is_refused =
        |exchange: &McpExchange| matches!(exchange.status(), Some(400 | 404)) || exchange.error().is_some();
    if !handshake
        .later_exchanges()
        .any(|exchange| is_refused(exchange) && (has_tools || exchange.method == INITIALIZED))
    {
        return;
    }
    let mut fresh = Channel::streamable(channel.fetcher, channel.url());
    let version = handshake.initialize.agreed_version().unwrap_or(HANDSHAKE_VERSIONS[0]);
    let mut second = Handshake::new(fresh.initialize(version).await);
    if second.is_established() {
        complete(&mut fresh, &mut second, CompletionMode::Thorough).await;
        retry_after_collision(&mut fresh, &mut second).await;
        *handshake = Handshake { refused_offer: handshake.refused_offer.take(), ..second };
        std::mem::swap(channel, &mut fresh);
    }
    fresh.close().await;
}
