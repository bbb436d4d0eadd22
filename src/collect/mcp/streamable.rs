//! Streamable HTTP, in both eras at once.

use std::sync::Arc;

use futures_util::future::{OptionFuture, join_all};
use serde_json::json;
use url::Url;

use super::Claim;
use super::channel::Channel;
use super::handshake::{self, Plan};
use super::listing::{Extent, list_others, list_tools};
use crate::collect::Fetcher;
use crate::site::mcp::{
    DISCOVER, HANDSHAKE_VERSIONS, Handshake, ListEnd, MODERN_VERSION, McpConversation, McpExchange, ToolPages,
};

/// A further client of the same server, and the answer to its offer. It may have a session to end.
struct Visitor<'a> {
    version: String,
    answer: Arc<McpExchange>,
    channel: Channel<'a>,
}

pub async fn converse(fetcher: &Fetcher, claim: &Claim, conversation: &mut McpConversation) {
    let mut modern = Channel::modern(fetcher, &claim.url, MODERN_VERSION);
    let mut older = Channel::streamable(fetcher, &claim.url);
    let (discovery, first) =
        tokio::join!(modern.ask(DISCOVER, json!({}), &[]), older.initialize(HANDSHAKE_VERSIONS[0]));
    let mut handshake = handshake::settle(&mut older, first, Some(&discovery)).await;
    let (is_modern, url) = (discovery.lists_version(MODERN_VERSION), older.url().clone());

    // A server that keeps one transport for all its clients serves only the first of them.
    let agreed = handshake.initialize.agreed_version().map(String::from);
    let second_client = agreed.as_ref().filter(|_| older.has_session()).map(|version| visit(fetcher, &url, version));
    let trials =
        untried_versions(claim, &discovery, &handshake).into_iter().map(|version| visit(fetcher, &url, version));
    let plan = if is_modern { Plan::WithoutTools } else { Plan::WithTools };
    let (modern_listing, second_client, trials, ()) = tokio::join!(
        OptionFuture::from(is_modern.then(|| list_tools(&mut modern, Extent::Whole))),
        OptionFuture::from(second_client),
        join_all(trials),
        handshake::complete(&mut older, &mut handshake, plan),
    );
    handshake::repeat_collided(&mut older, &mut handshake).await;
    let had_company = second_client.iter().chain(&trials).any(|visitor| visitor.answer.agreed_version().is_some());
    if had_company {
        handshake::start_over_if_refused(&mut older, &mut handshake).await;
    }
    if handshake.is_established()
        && discovery.declares("tools")
        && modern_listing.as_ref().is_some_and(|listing| ends_badly(listing) || has_modern_result(listing))
    {
        handshake.listing = Some(list_tools(&mut older, Extent::Whole).await);
    }
    conversation.other_lists = match is_modern {
        true => list_others(&mut modern, &discovery, modern_listing.as_ref()).await,
        false => list_others(&mut older, &handshake.initialize, handshake.listing.as_ref()).await,
    };

    handshake.second_client = second_client.as_ref().map(|visitor| visitor.answer.clone());
    conversation.trials.extend(trials.iter().map(|visitor| (visitor.version.clone(), visitor.answer.clone())));
    conversation.streamable = Some(handshake);
    conversation.discovery = Some(discovery);
    conversation.modern_listing = modern_listing;
    let visitors = second_client.into_iter().chain(trials).map(|visitor| visitor.channel);
    join_all(visitors.chain([older]).map(Channel::close)).await;
}

/// The versions that cards claim and the first requests did not settle. None, if this is no MCP server.
fn untried_versions<'a>(claim: &'a Claim, discovery: &McpExchange, handshake: &Handshake) -> Vec<&'a str> {
    let is_server = discovery.lists_version(MODERN_VERSION) || handshake.is_established();
    let mut versions = claim.versions_besides(handshake.initialize.agreed_version());
    versions.retain(|version| is_server && *version != MODERN_VERSION && !discovery.lists_version(version));
    versions
}

/// Offers a version in the manner of its era.
async fn visit<'a>(fetcher: &'a Fetcher, url: &Url, version: &str) -> Visitor<'a> {
    let mut channel;
    let answer = if version >= MODERN_VERSION {
        channel = Channel::modern(fetcher, url, version);
        channel.ask(DISCOVER, json!({}), &[]).await
    } else {
        channel = Channel::streamable(fetcher, url);
        channel.initialize(version).await
    };
    Visitor { version: version.into(), answer, channel }
}

/// Only the modern era allows a result that is no object, and a server may wrap it for the other.
fn has_modern_result(listing: &ToolPages) -> bool {
    listing.tools().filter_map(|tool| tool.get("outputSchema")).any(|output| output.str("type") != Some("object"))
}

/// Whether it is worth knowing if the other era's list ends in the same way.
fn ends_badly(listing: &ToolPages) -> bool {
    let has_cursor = listing.pages.last().and_then(|page| page.result()).is_some_and(|result| result.has("nextCursor"));
    listing.end == ListEnd::NoList || (listing.end == ListEnd::LastPage && has_cursor)
}
