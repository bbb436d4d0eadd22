//! The order of the probe. Requests that do not depend on each other go out together.

use std::sync::Arc;

use futures_util::future::{OptionFuture, join_all};

use super::channel::Channel;
use super::handshake::{self, Plan};
use super::http::{send, stream_request};
use super::listing::{Extent, list_others, list_tools};
use super::{Claim, sign_in, streamable};
use crate::collect::Fetcher;
use crate::site::mcp::{
    HANDSHAKE_VERSIONS, McpConversation, McpExchange, McpServer, McpTransport, OPEN_STREAM, SseAttempt,
};

/// Connects as clients of each era would, lists the tools, and follows a 401 to the issuer. It never calls a tool.
pub async fn converse(fetcher: &Fetcher, claim: &Claim) -> McpConversation {
    let credentials = sign_in::credentials(fetcher, &claim.url);
    let has_token = credentials.has_token();
    let mut conversation =
        McpConversation::new(claim.url.clone(), fetcher.transport.address(&claim.url).uri, credentials);
    let anonymous = OptionFuture::from(has_token.then(|| without_token(fetcher, claim)));
    let (anonymous, ()) = tokio::join!(anonymous, connect(fetcher, claim, &mut conversation));
    conversation.anonymous = anonymous.flatten();
    conversation.server = McpServer::of(&conversation);
    if let Some(challenge) = conversation.challenge() {
        conversation.sign_in = Some(sign_in::follow(fetcher, &claim.url, challenge).await);
    }
    conversation
}

/// Tries the transports that cards name, and the other if those fail.
async fn connect(fetcher: &Fetcher, claim: &Claim, conversation: &mut McpConversation) {
    if claim.transports.contains(&McpTransport::Sse) {
        over_sse(fetcher, claim, conversation).await;
        let is_settled = conversation.speaks(McpTransport::Sse) || conversation.needs_login();
        if is_settled && !claim.transports.contains(&McpTransport::StreamableHttp) {
            return;
        }
    }
    streamable::converse(fetcher, claim, conversation).await;
    let status = conversation.streamable.as_ref().and_then(|handshake| handshake.initialize.status());
    let may_be_sse = !conversation.speaks(McpTransport::StreamableHttp) && matches!(status, Some(400 | 404 | 405));
    if may_be_sse && conversation.sse.is_none() {
        over_sse(fetcher, claim, conversation).await;
    }
}

async fn over_sse(fetcher: &Fetcher, claim: &Claim, conversation: &mut McpConversation) {
    let mut channel = match Channel::sse(fetcher, &claim.url).await {
        Ok(channel) => channel,
        Err(attempt) => return conversation.sse = Some(attempt),
    };
    let first = channel.initialize(HANDSHAKE_VERSIONS[0]).await;
    let mut handshake = handshake::settle(&mut channel, first, None).await;
    if handshake.is_established() {
        let trials = claim.versions_besides(handshake.initialize.agreed_version()).into_iter().map(async |version| {
            let mut channel = Channel::sse(fetcher, &claim.url).await.ok()?;
            Some((version.to_owned(), channel.initialize(version).await))
        });
        let ((), trials) =
            tokio::join!(handshake::complete(&mut channel, &mut handshake, Plan::WithTools), join_all(trials));
        conversation.trials.extend(trials.into_iter().flatten());
        conversation.other_lists = list_others(&mut channel, &handshake.initialize, handshake.listing.as_ref()).await;
    }
    conversation.sse = Some(SseAttempt::Opened(handshake));
}

/// What a client that has no token yet is told. Some servers let it connect, and refuse only the list.
async fn without_token(fetcher: &Fetcher, claim: &Claim) -> Option<Arc<McpExchange>> {
    if claim.transports == [McpTransport::Sse] {
        return Some(send(fetcher, OPEN_STREAM, stream_request(&claim.url).without_authorization()).await.0.into());
    }
    let mut channel = Channel::streamable(fetcher, &claim.url).anonymous();
    let answer = channel.initialize(HANDSHAKE_VERSIONS[0]).await;
    if answer.agreed_version().is_none() {
        return Some(answer);
    }
    handshake::notify(&channel).await;
    let mut listing = list_tools(&mut channel, Extent::FirstPage).await;
    channel.close().await;
    listing.pages.pop()
}
