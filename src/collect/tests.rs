//! The fetcher on the memory transport.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode};
use tokio::time::sleep;
use url::Url;

use super::{Fetcher, ReadMode};
use crate::limits::Limits;
use crate::site::SiteScope;
use crate::target::Target;
use crate::transport::{Body, Failure, MemoryTransport, NetworkOptions, Reply, Request, Router, SharedNetwork, Skip};

fn url(path: impl std::fmt::Display) -> Url {
    Url::parse(&format!("https://shop.test/{path}")).unwrap()
}

fn ok(body: impl Into<Bytes>) -> Result<Reply, Failure> {
    Ok(Reply::new(StatusCode::OK, HeaderMap::new(), Body::whole(body)))
}

fn web(memory: MemoryTransport) -> Arc<SharedNetwork> {
    SharedNetwork::over(&NetworkOptions::default(), Arc::new(memory)).unwrap()
}

fn fetcher(shared: &Arc<SharedNetwork>, limits: Limits) -> Fetcher {
    let target = Target::from_argument("shop.test").unwrap();
    let router = Router::offline(Some(url("")), None, None).with_network(shared, &target);
    Fetcher::new(router, SiteScope { base: Some(url("")), allow_private: false }, limits)
}

async fn served(fetcher: &Fetcher, urls: &[Url]) -> Vec<bool> {
    let answers = fetcher.get_all(urls.iter().map(|url| (url, ReadMode::Whole, "*/*")).collect()).await;
    answers.iter().map(|fetched| fetched.served().is_some()).collect()
}

#[tokio::test(start_paused = true)]
async fn order_and_not_timing_decides_what_the_byte_budget_skips() {
    let limits = Limits::default();
    let urls: Vec<Url> = (0..8).map(url).collect();
    let body = Bytes::from(vec![b' '; limits.max_total_size() / 5 + 1]);
    for last_is_fastest in [false, true] {
        let body = body.clone();
        let shared = web(MemoryTransport::new(move |request| {
            let number: u64 = request.url.path()[1..].parse().unwrap();
            let body = body.clone();
            async move {
                sleep(Duration::from_millis(20 * if last_is_fastest { 8 - number } else { number })).await;
                ok(body)
            }
        }));
        let fetcher = fetcher(&shared, limits);
        assert_eq!(served(&fetcher, &urls).await, [true, true, true, true, true, false, false, false]);
        assert_eq!(fetcher.budget.exhausted(), Some(Skip::TotalSize(limits.max_total_size())));
    }
}

#[tokio::test(start_paused = true)]
async fn waiting_behind_another_target_does_not_use_up_the_deadline() {
    let shared = web(MemoryTransport::new(async |request: Request| {
        if request.url.path().starts_with("/slow") {
            std::future::pending::<()>().await;
        }
        ok("{}")
    }));
    let slow = fetcher(&shared, Limits { timeout: Duration::from_millis(1500), ..Limits::default() });
    let hurried = fetcher(&shared, Limits { deadline: Duration::from_secs(1), ..Limits::default() });
    let slow_links: Vec<Url> = (0..200).map(|n| url(format!("slow{n}"))).collect();
    let link = [url("quick")];
    tokio::select! {
        biased;
        _ = served(&slow, &slow_links) => panic!("the slow target was first"),
        answers = async { sleep(Duration::from_millis(20)).await; served(&hurried, &link).await } => assert_eq!(answers, [true]),
    }
    assert_eq!(hurried.budget.exhausted(), None);
}

#[tokio::test(start_paused = true)]
async fn a_lasting_shortage_of_descriptors_cuts_the_run_short() {
    let shared = web(MemoryTransport::new(async |_| Err(Failure::Skipped(Skip::Descriptors))));
    let fetcher = fetcher(&shared, Limits::default());
    assert_eq!(served(&fetcher, &[url("a")]).await, [false]);
    assert_eq!(fetcher.budget.exhausted(), Some(Skip::Descriptors));
}

#[tokio::test(start_paused = true)]
async fn a_request_can_decline_redirects_and_authorization() {
    let memory = MemoryTransport::new(async |request: Request| match request.url.path() {
        "/old" => {
            let headers = HeaderMap::from_iter([(reqwest::header::LOCATION, "/new".parse().unwrap())]);
            Ok(Reply::new(StatusCode::TEMPORARY_REDIRECT, headers, Body::whole("")))
        }
        _ => Ok(Reply::new(StatusCode::OK, request.headers, Body::whole(""))),
    });
    let mut options = NetworkOptions::default();
    options.headers.insert("authorization", "Bearer a".parse().unwrap());
    options.headers.insert("x-bypass", "b".parse().unwrap());
    let fetcher = fetcher(&SharedNetwork::over(&options, Arc::new(memory)).unwrap(), Limits::default());
    let request = Request::new(Method::POST, &url("old"));
    assert_eq!(fetcher.send(request.clone().without_redirects()).await.0.status(), Some(307));
    let sent = async |request| {
        let echo = fetcher.send(request).await.0.outcome.unwrap();
        ["authorization", "x-bypass"].map(|name| echo.headers.contains_key(name))
    };
    assert_eq!([sent(request.clone()).await, sent(request.without_authorization()).await], [[true; 2], [false, true]]);
}
