//! Second tries, which tell a server's own fault from one that the probe's overlapping requests caused.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;

use super::channel::Channel;
use super::handshake::{self, CompletionMode};
use super::listing::{Paging, list_tools};
use super::server_stream::hold_during;
use crate::site::mcp::{HANDSHAKE_VERSIONS, Handshake, INITIALIZED, McpExchange, ToolPages};

/// The time that a server is given to notice that its stream was opened or closed.
const PAUSE: Duration = Duration::from_millis(250);

fn is_worth_repeating(exchange: &McpExchange) -> bool {
    exchange.may_be_a_collision() || exchange.has_timed_out()
}

fn notification_failed(handshake: &Handshake) -> bool {
    let sent = &handshake.notifications;
    !sent.is_empty() && sent.iter().all(|notified| is_worth_repeating(notified))
}

fn listing_failed(listing: &ToolPages, introduction: &McpExchange) -> bool {
    introduction.declares("tools") && listing.pages.last().is_some_and(|page| is_worth_repeating(page))
}

fn has_failed(handshake: &Handshake) -> bool {
    notification_failed(handshake)
        || handshake.listing.as_ref().is_some_and(|listing| listing_failed(listing, &handshake.initialize))
}

/// Sends again, now alone, each list that failed beside another. `introduction` declared the server's capabilities.
pub async fn repeat_lists(
    channel: &Channel<'_>,
    introduction: &McpExchange,
    tools: &mut ToolPages,
    others: &mut [Arc<McpExchange>],
) {
    if listing_failed(tools, introduction) {
        *tools = list_tools(channel, Paging::AllPages).await;
    }
    for list in others.iter_mut().filter(|list| is_worth_repeating(list)) {
        *list = channel.request(&list.method, json!({}), &[]).await;
    }
}

/// Sends again, now alone, what failed after `initialize`. If it then works, the GET stream gets a trial of its own.
pub async fn repeat_failures(channel: &Channel<'_>, handshake: &mut Handshake, mode: CompletionMode) {
    let may_be_blocked = channel.is_streamable() && has_failed(handshake) && is_held(handshake.stream.as_deref());
    if may_be_blocked {
        sleep(PAUSE).await;
    }
    if notification_failed(handshake) {
        handshake.notifications.push(channel.notify().await);
    }
    if let Some(listing) = &mut handshake.listing {
        repeat_lists(channel, &handshake.initialize, listing, &mut handshake.other_lists).await;
    }
    let stream_was_refused = handshake.stream.as_ref().is_some_and(|stream| stream.may_be_a_collision());
    if (may_be_blocked || stream_was_refused) && !has_failed(handshake) {
        list_beside_stream(channel, handshake, mode).await;
    }
}

/// Whether the server kept the GET open, with or without an answer.
fn is_held(stream: Option<&McpExchange>) -> bool {
    stream.is_none_or(|stream| stream.is_streamed || stream.has_timed_out())
}

/// Opens the GET stream with nothing else under way, and then asks for tools that are known to be listed without it.
async fn list_beside_stream(channel: &Channel<'_>, handshake: &mut Handshake, mode: CompletionMode) {
    let after_a_pause = async {
        sleep(PAUSE).await;
        list_tools(channel, Paging::FirstPage).await
    };
    let (mut listing, stream) = hold_during(channel, mode.stream_wait(channel), after_a_pause).await;
    if is_held(stream.as_deref()) && listing_failed(&listing, &handshake.initialize) {
        handshake.blocked_by_stream = listing.pages.pop();
    }
    handshake.stream = stream;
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
    let mut fresh = Channel::streamable(channel.fetcher, &channel.url());
    let version = handshake.initialize.agreed_version().unwrap_or(HANDSHAKE_VERSIONS[0]);
    let mut second = Handshake::new(fresh.initialize(version).await);
    if second.is_established() {
        handshake::complete(&fresh, &mut second, CompletionMode::Thorough).await;
        repeat_failures(&fresh, &mut second, CompletionMode::Thorough).await;
        *handshake = Handshake { refused_offer: handshake.refused_offer.take(), ..second };
        std::mem::swap(channel, &mut fresh);
    }
    fresh.close().await;
}
