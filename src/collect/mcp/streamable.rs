//! Probes an endpoint over Streamable HTTP, in both protocols at once.

use std::sync::Arc;

use futures_util::future::{OptionFuture, join_all};
use serde_json::json;
use url::Url;

use super::AdvertisedEndpoint;
use super::channel::Channel;
use super::handshake::{self, CompletionMode};
use super::listing::{Paging, list_everything};
use super::retries;
use crate::collect::Fetcher;
use crate::site::mcp::{
    DISCOVER, HANDSHAKE_VERSIONS, Handshake, ListEnd, MODERN_VERSION, McpConversation, McpExchange, ToolPages,
};

/// A further client of the same server, and the answer to its offer. It may have a session to end.
struct ExtraClient<'a> {
    version: String,
    answer: Arc<McpExchange>,
    channel: Channel<'a>,
}

pub async fn probe(fetcher: &Fetcher, endpoint: &AdvertisedEndpoint, conversation: &mut McpConversation) {
    let modern = Channel::modern(fetcher, &endpoint.url, MODERN_VERSION);
    let mut older = Channel::streamable(fetcher, &endpoint.url);
    let (discovery, first) =
        tokio::join!(modern.request(DISCOVER, json!({}), &[]), older.initialize(HANDSHAKE_VERSIONS[0]));
    let mut handshake = handshake::negotiate(&mut older, first, Some(&discovery)).await;
    let is_modern = discovery.lists_version(MODERN_VERSION);
    let url = older.url();

    // A server that keeps one transport for all its clients serves only the first of them.
    let agreed = handshake.initialize.agreed_version().map(String::from);
    let second_client = match &agreed {
        Some(version) if older.has_session() => Some(connect_extra_client(fetcher, &url, version)),
        _ => None,
    };
    let trials = untried_versions(endpoint, &discovery, &handshake)
        .into_iter()
        .map(|version| connect_extra_client(fetcher, &url, version));
    let mode = if is_modern { CompletionMode::WithoutTools } else { CompletionMode::WithTools };
    let (mut modern_lists, second_client, trials, ()) = tokio::join!(
        OptionFuture::from(is_modern.then(|| list_everything(&modern, &discovery, Paging::AllPages))),
        OptionFuture::from(second_client),
        join_all(trials),
        handshake::complete(&older, &mut handshake, mode),
    );
    retries::repeat_failures(&older, &mut handshake, mode).await;
    let had_other_clients = second_client.iter().chain(&trials).any(|client| client.answer.agreed_version().is_some());
    if had_other_clients {
        retries::start_over_if_refused(&mut older, &mut handshake).await;
    }
    if let Some((tools, others)) = &mut modern_lists {
        retries::repeat_lists(&modern, &discovery, tools, others).await;
        let tools_may_differ = discovery.declares("tools") && (ends_badly(tools) || has_modern_result(tools));
        let others_may_differ = handshake.listing.is_none() && others.iter().any(|list| list.is_failed_list());
        if handshake.is_established() && (tools_may_differ || others_may_differ) {
            let (mut tools, mut others) = list_everything(&older, &handshake.initialize, Paging::AllPages).await;
            retries::repeat_lists(&older, &handshake.initialize, &mut tools, &mut others).await;
            handshake.listing = Some(tools);
            handshake.other_lists = others;
        }
    }

    handshake.second_client = second_client.as_ref().map(|client| client.answer.clone());
    conversation.trials.extend(trials.iter().map(|client| (client.version.clone(), client.answer.clone())));
    conversation.streamable = Some(handshake);
    conversation.discovery = Some(discovery);
    if let Some((tools, others)) = modern_lists {
        conversation.modern_listing = Some(tools);
        conversation.modern_other_lists = others;
    }
    let extra_channels = second_client.into_iter().chain(trials).map(|client| client.channel);
    join_all(extra_channels.chain([older]).map(Channel::close)).await;
}

/// The versions that cards claim and the first requests did not decide. There are none if this is no MCP server.
fn untried_versions<'a>(
    endpoint: &'a AdvertisedEndpoint,
    discovery: &McpExchange,
    handshake: &Handshake,
) -> Vec<&'a str> {
    let is_server = discovery.lists_version(MODERN_VERSION) || handshake.is_established();
    if !is_server {
        return Vec::new();
    }
    let mut versions = endpoint.versions_besides(handshake.initialize.agreed_version());
    versions.retain(|version| *version != MODERN_VERSION && !discovery.lists_version(version));
    versions
}

/// Offers a version as a new client, in the protocol that the version belongs to.
async fn connect_extra_client<'a>(fetcher: &'a Fetcher, url: &Url, version: &str) -> ExtraClient<'a> {
    let mut channel;
    let answer = if version >= MODERN_VERSION {
        channel = Channel::modern(fetcher, url, version);
        channel.request(DISCOVER, json!({}), &[]).await
    } else {
        channel = Channel::streamable(fetcher, url);
        channel.initialize(version).await
    };
    ExtraClient { version: version.into(), answer, channel }
}

/// Only the modern protocol allows a result that is no object, and a server may wrap it for the other.
fn has_modern_result(listing: &ToolPages) -> bool {
    listing.tools().filter_map(|tool| tool.get("outputSchema")).any(|output| output.str("type") != Some("object"))
}

/// Whether it is worth knowing if the other protocol's list ends in the same way.
fn ends_badly(listing: &ToolPages) -> bool {
    let has_cursor = listing.pages.last().and_then(|page| page.result()).is_some_and(|result| result.has("nextCursor"));
    match listing.end {
        ListEnd::NoList | ListEnd::RepeatedCursor | ListEnd::Endless => true,
        ListEnd::LastPage => has_cursor,
        ListEnd::TooLarge | ListEnd::Sampled => false,
    }
}
