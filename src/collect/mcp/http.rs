//! HTTP as the official clients speak it: they follow a redirect only if it keeps the method and the origin.

use reqwest::Method;
use url::Url;

use crate::collect::Fetcher;
use crate::collect::fetch::Stream;
use crate::document::{Document, Language};
use crate::site::mcp::{McpExchange, is_within_origin};
use crate::site::{Fetched, Placeholders, UrlRefusal};
use crate::transport::{Failure, Request};

const MAX_REDIRECTS: usize = 10;

pub fn stream_request(url: &Url) -> Request {
    Request::new(Method::GET, url).header("accept", "text/event-stream")
}

/// A body is read and parsed. An event stream is handed back unread.
pub async fn send(fetcher: &Fetcher, method: &str, request: Request) -> (McpExchange, Option<Stream>) {
    let (fetched, stream) = follow(fetcher, request).await;
    let mut exchange = McpExchange::new(method, fetched);
    exchange.moved_to = destination(fetcher, &exchange.fetched);
    if let Some(Err(UrlRefusal::Private(host))) =
        exchange.moved_to.clone().map(|next| fetcher.scope.check_url(next, Placeholders::Refused))
    {
        let reason = "is a local or non-public address, and the URL redirects to it".into();
        exchange.fetched.outcome = Err(Failure::Private { host, reason });
    }
    if let Some(response) = exchange.fetched.response().filter(|response| !response.body.is_empty()) {
        let address = exchange.fetched.address.clone();
        exchange.reply =
            Some(Document::parse(address, response.body.clone(), Language::Json, fetcher.limits.max_nodes()));
    }
    (exchange, stream)
}

async fn follow(fetcher: &Fetcher, request: Request) -> (Fetched, Option<Stream>) {
    let mut request = request.without_redirects();
    let (mut fetched, mut stream) = fetcher.send(request.clone()).await;
    while let Some((status, next)) = fetched.response().map(|it| it.status).zip(destination(fetcher, &fetched)) {
        let keeps_method = request.method == Method::GET || matches!(status.as_u16(), 307 | 308);
        if !keeps_method || !is_within_origin(fetched.final_url(), &next) {
            break;
        }
        let is_loop = next == fetched.url || fetched.redirects.iter().any(|(_, seen)| *seen == next);
        fetched.redirects.push((status, next.clone()));
        if is_loop || fetched.redirects.len() > MAX_REDIRECTS {
            fetched.outcome = Err(if is_loop { Failure::RedirectLoop } else { Failure::TooManyRedirects });
            break;
        }
        request.url = next;
        let hop;
        (hop, stream) = fetcher.send(request.clone()).await;
        fetched.outcome = hop.outcome;
    }
    (fetched, stream)
}

fn destination(fetcher: &Fetcher, fetched: &Fetched) -> Option<Url> {
    let redirect = fetched.response().filter(|response| response.status.is_redirection())?;
    let mut next = fetcher.resolve_as_served(fetched.final_url(), &redirect.header("location")?)?;
    next.set_fragment(None);
    let _ = (next.set_username(""), next.set_password(None));
    Some(next)
}
