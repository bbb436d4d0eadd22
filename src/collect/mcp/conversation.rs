//! The order of the probe. Requests that do not depend on each other go out together.

use std::pin::pin;
use std::sync::Arc;

use futures_util::future::{OptionFuture, join_all};
use url::Url;

use super::channel::Channel;
use super::handshake::{self, CompletionMode};
use super::http::{send, stream_request};
use super::listing::{Paging, list_tools};
use super::{AdvertisedEndpoint, retries, sign_in, streamable};
use crate::collect::Fetcher;
use crate::site::Placeholders;
use crate::site::mcp::{
    HANDSHAKE_VERSIONS, McpConversation, McpExchange, McpServer, McpTransport, OPEN_STREAM, SseAttempt,
};

/// Connects as clients of each protocol would, lists the tools, and follows a 401 to the issuer. It never calls a tool.
pub async fn probe(fetcher: &Fetcher, endpoint: &AdvertisedEndpoint) -> McpConversation {
    let mut conversation = pin!(converse(fetcher, endpoint));
    // A server that needs no login is not kept waiting for this answer.
    let mut conversation = tokio::select! {
        biased;
        finished = &mut conversation => finished,
        () = sign_in::prefetch_metadata(fetcher, &endpoint.url) => conversation.await,
    };
    if let Some(url) = foreign_redirect(fetcher, &conversation) {
        let redirected = Box::pin(converse(fetcher, &endpoint.moved_to(url))).await;
        if redirected.server.is_some() {
            conversation.redirected = Some(Box::new(redirected));
        }
    }
    conversation
}

/// The HTTPS URL on another origin to which the endpoint sends a client's POST on.
fn foreign_redirect(fetcher: &Fetcher, conversation: &McpConversation) -> Option<Url> {
    let answer = &conversation.streamable.as_ref()?.initialize;
    let url = answer.moved_to.clone()?;
    if !matches!(answer.status(), Some(307 | 308)) || url.scheme() != "https" {
        return None;
    }
    fetcher.scope.check_url(url, Placeholders::Refused).ok()
}

async fn converse(fetcher: &Fetcher, endpoint: &AdvertisedEndpoint) -> McpConversation {
    let credentials = sign_in::credentials(fetcher, &endpoint.url);
    let has_token = credentials.has_token();
    let mut conversation =
        McpConversation::new(endpoint.url.clone(), fetcher.router.address(&endpoint.url).uri, credentials);
    let anonymous = OptionFuture::from(has_token.then(|| without_token(fetcher, endpoint)));
    let (anonymous, ()) = tokio::join!(anonymous, connect(fetcher, endpoint, &mut conversation));
    conversation.anonymous = anonymous.flatten();
    conversation.server = McpServer::of(&conversation);
    if let Some(challenge) = conversation.challenge() {
        conversation.sign_in = Some(sign_in::follow(fetcher, &endpoint.url, challenge).await);
    }
    conversation
}

/// Tries the transports that cards name, and the other if those fail.
async fn connect(fetcher: &Fetcher, endpoint: &AdvertisedEndpoint, conversation: &mut McpConversation) {
    if endpoint.transports.contains(&McpTransport::Sse) {
        over_sse(fetcher, endpoint, conversation).await;
        let is_settled = conversation.speaks(McpTransport::Sse) || conversation.needs_login();
        if is_settled && !endpoint.transports.contains(&McpTransport::StreamableHttp) {
            return;
        }
    }
    streamable::probe(fetcher, endpoint, conversation).await;
    let status = conversation.streamable.as_ref().and_then(|handshake| handshake.initialize.status());
    let may_be_sse = !conversation.speaks(McpTransport::StreamableHttp) && matches!(status, Some(400 | 404 | 405));
    if may_be_sse && conversation.sse.is_none() {
        over_sse(fetcher, endpoint, conversation).await;
    }
}

async fn over_sse(fetcher: &Fetcher, endpoint: &AdvertisedEndpoint, conversation: &mut McpConversation) {
    let mut channel = match Channel::sse(fetcher, &endpoint.url).await {
        Ok(channel) => channel,
        Err(attempt) => {
            conversation.sse = Some(attempt);
            return;
        }
    };
    let first = channel.initialize(HANDSHAKE_VERSIONS[0]).await;
    let mut handshake = handshake::negotiate(&mut channel, first, None).await;
    if handshake.is_established() {
        let trials =
            endpoint.versions_besides(handshake.initialize.agreed_version()).into_iter().map(async |version| {
                let mut channel = Channel::sse(fetcher, &endpoint.url).await.ok()?;
                Some((version.to_owned(), channel.initialize(version).await))
            });
        let ((), trials) =
            tokio::join!(handshake::complete(&channel, &mut handshake, CompletionMode::WithTools), join_all(trials));
        conversation.trials.extend(trials.into_iter().flatten());
        retries::repeat_failures(&channel, &mut handshake, CompletionMode::WithTools).await;
    }
    conversation.sse = Some(SseAttempt::Opened(handshake));
}

/// What a client that has no token yet is told. Some servers let it connect, and refuse only the list.
async fn without_token(fetcher: &Fetcher, endpoint: &AdvertisedEndpoint) -> Option<Arc<McpExchange>> {
    if endpoint.transports == [McpTransport::Sse] {
        let request = stream_request(&endpoint.url).without_authorization();
        let (exchange, _) = send(fetcher, OPEN_STREAM, request).await;
        return Some(Arc::new(exchange));
    }
    let mut channel = Channel::streamable(fetcher, &endpoint.url).anonymous();
    let answer = channel.initialize(HANDSHAKE_VERSIONS[0]).await;
    if answer.agreed_version().is_none() {
        return Some(answer);
    }
    channel.notify().await;
    let mut listing = list_tools(&channel, Paging::FirstPage).await;
    channel.close().await;
    listing.pages.pop()
}
