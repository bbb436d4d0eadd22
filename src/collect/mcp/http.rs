//! HTTP as the official clients speak it: they follow a redirect only if it keeps the method and the origin.

use reqwest::Method;
use url::Url;

use crate::collect::Fetcher;
use crate::collect::fetch::{EventStream, record_redirect};
use crate::site::mcp::{McpExchange, is_within_origin};
use crate::site::{Fetched, Placeholders, UrlRefusal};
use crate::transport::{Failure, Request};

pub fn stream_request(url: &Url) -> Request {
    Request::new(Method::GET, url).header("accept", "text/event-stream")
}

/// Sends a request and parses the body of its response. An event stream is handed back unread.
pub async fn send(fetcher: &Fetcher, method: &str, request: Request) -> (McpExchange, Option<EventStream>) {
    let (fetched, stream) = follow_redirects(fetcher, request).await;
    let mut exchange = McpExchange::new(method, fetched);
    exchange.moved_to = redirect_target(fetcher, &exchange.fetched);
    if let Some(next) = exchange.moved_to.clone()
        && let Err(UrlRefusal::Private(host)) = fetcher.scope.check_url(next, Placeholders::Refused)
    {
        exchange.fetched.outcome = Err(Failure::redirect_to_private(host));
    }
    if let Some(response) = exchange.fetched.response()
        && !response.body.is_empty()
    {
        exchange.reply = Some(fetcher.parse_json(&exchange.fetched, response.body.clone()));
    }
    (exchange, stream)
}

async fn follow_redirects(fetcher: &Fetcher, request: Request) -> (Fetched, Option<EventStream>) {
    let mut request = request.without_redirects();
    let (mut fetched, mut stream) = fetcher.send(request.clone()).await;
    while let Some(next) = redirect_target(fetcher, &fetched)
        && let Some(status) = fetched.response().map(|response| response.status)
    {
        let keeps_method = request.method == Method::GET || matches!(status.as_u16(), 307 | 308);
        if !keeps_method || !is_within_origin(fetched.final_url(), &next) {
            break;
        }
        if let Err(failure) = record_redirect(&fetched.url, &mut fetched.redirects, status, &next) {
            fetched.outcome = Err(failure);
            break;
        }
        request.url = next;
        let (hop, hop_stream) = fetcher.send(request.clone()).await;
        fetched.outcome = hop.outcome;
        stream = hop_stream;
    }
    (fetched, stream)
}

fn redirect_target(fetcher: &Fetcher, fetched: &Fetched) -> Option<Url> {
    let redirect = fetched.response().filter(|response| response.status.is_redirection())?;
    let mut next = fetcher.router.resolve_as_served(fetched.final_url(), &redirect.header("location")?)?;
    next.set_fragment(None);
    let _ = next.set_username("");
    let _ = next.set_password(None);
    Some(next)
}
