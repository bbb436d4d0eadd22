//! Asks the servers of an OpenAPI document or an A2A card whether they are there.
//! No operation is called, but for one GET that reads, which confirms that an API is down or lacks its paths.

use std::sync::Arc;

use futures_util::future::join_all;
use reqwest::Method;
use url::Url;

use super::a2a;
use super::fetch::{Fetcher, MAX_REQUESTS_PER_FETCH, ReadMode};
use crate::site::artifact::a2a::A2aProtocol;
use crate::site::artifact::openapi::SampledPath;
use crate::site::artifact::service::{
    AlternativeServers, PathAnswer, ServerAttempt, ServiceProbe, ServiceProbePlan, is_answer,
};
use crate::site::artifact::task_lookup::{TaskLookupResult, UNKNOWN_TASK};
use crate::site::{Fetched, FetchedDocument};
use crate::transport::Request;

/// The most requests that a plan can make.
pub fn max_requests(plan: &ServiceProbePlan) -> usize {
    let servers: usize = plan.alternatives.iter().map(|servers| servers.urls.len()).sum();
    // A HEAD is one request. Each path may get an OPTIONS too, and the server two more fetches.
    servers * (plan.paths.len() * (1 + MAX_REQUESTS_PER_FETCH) + 2 * MAX_REQUESTS_PER_FETCH)
}

pub async fn probe(fetcher: &Fetcher, plan: &ServiceProbePlan) -> ServiceProbe {
    let attempts = join_all(plan.alternatives.iter().map(|servers| until_one_answers(fetcher, servers, &plan.paths)));
    ServiceProbe { attempts: attempts.await.into_iter().flatten().collect() }
}

async fn until_one_answers(
    fetcher: &Fetcher,
    servers: &AlternativeServers,
    paths: &[SampledPath],
) -> Vec<ServerAttempt> {
    let mut attempts = Vec::new();
    for url in servers.urls.iter().filter(|url| fetcher.is_live(url)) {
        let attempt = match &servers.protocol {
            Some(protocol) => {
                let (answer, in_other_version) = ask_agent(fetcher, url, protocol).await;
                ServerAttempt {
                    url: url.clone(),
                    protocol: Some(protocol.clone()),
                    answer,
                    in_other_version,
                    paths: Vec::new(),
                }
            }
            None => ask_api(fetcher, url, paths).await,
        };
        let has_answered = is_answer(&attempt.answer.fetched);
        attempts.push(attempt);
        if has_answered {
            break;
        }
    }
    attempts
}

/// Asks for paths until the server has one. Its root is asked only if no path got a response, since a proxy may well
/// answer there for an API that is down, or fail there for one that works.
async fn ask_api(fetcher: &Fetcher, server: &Url, sampled: &[SampledPath]) -> ServerAttempt {
    let mut paths = Vec::new();
    let mut has_path = false;
    for path in sampled.iter().filter(|path| fetcher.is_live(&path.url_at(server))) {
        let answer = ask_for_path(fetcher, server, path).await;
        // One slow operation does not show that the server is down.
        if answer.head.outcome.is_err() {
            break;
        }
        has_path = is_answer(&answer.head) && !answer.is_missing();
        paths.push(answer);
        if has_path {
            break;
        }
    }
    if !has_path {
        confirm(fetcher, &mut paths).await;
    }
    let mut responses = Vec::new();
    for path in &paths {
        responses.extend(&path.get);
        responses.extend(&path.options);
        responses.push(&path.head);
    }
    let first_answer = responses.iter().find(|fetched| is_answer(fetched));
    let fetched = match first_answer.or(responses.first()) {
        Some(&best) => best.clone(),
        None => any_answer(fetcher, server).await,
    };
    let answer = FetchedDocument { fetched, document: None };
    ServerAttempt { url: server.clone(), protocol: None, answer, in_other_version: None, paths }
}

async fn ask_for_path(fetcher: &Fetcher, server: &Url, path: &SampledPath) -> PathAnswer {
    let head = fetcher.get(&path.url_at(server), ReadMode::HeadOnly, "").await;
    let mut answer = PathAnswer { path: path.clone(), head, options: None, get: None };
    if answer.head.status() == Some(404) && (path.method != "GET" || path.is_templated) {
        ask_for_options(fetcher, &mut answer).await;
    }
    answer
}

async fn ask_for_options(fetcher: &Fetcher, answer: &mut PathAnswer) {
    let (fetched, _) = fetcher.send(Request::new(Method::OPTIONS, &answer.head.url)).await;
    answer.options = Some(Arc::new(fetched));
}

/// Asks again by another method, because some routers and gateways fail on HEAD alone, and a HEAD is not retried.
async fn confirm(fetcher: &Fetcher, paths: &mut [PathAnswer]) {
    let is_down = paths.iter().all(|answer| !is_answer(&answer.head));
    // A path behind a login may be hidden, so a GET of it could only show that the server is up.
    let is_worth_a_get = |answer: &&mut PathAnswer| answer.path.is_safe_to_get && (is_down || !answer.path.needs_login);
    if let Some(answer) = paths.iter_mut().find(is_worth_a_get) {
        answer.get = Some(fetcher.get(&answer.head.url, ReadMode::Start, "application/json, */*;q=0.5").await);
    } else if is_down && let Some(answer) = paths.first_mut() {
        ask_for_options(fetcher, answer).await;
    }
}

async fn any_answer(fetcher: &Fetcher, url: &Url) -> Arc<Fetched> {
    let head = fetcher.get(url, ReadMode::HeadOnly, "").await;
    if head.outcome.is_err() || is_answer(&head) {
        return head;
    }
    // A HEAD is not retried, and some gateways fail on that method alone.
    fetcher.get(url, ReadMode::Start, "*/*").await
}

/// Looks up a task. If the agent faults, the second result is that of a lookup in the other version of A2A.
async fn ask_agent(fetcher: &Fetcher, url: &Url, protocol: &A2aProtocol) -> (FetchedDocument, Option<FetchedDocument>) {
    let answer = json_answer(fetcher, a2a::task_lookup(url, protocol, UNKNOWN_TASK)).await;
    if !is_answer(&answer.fetched) || !TaskLookupResult::of(protocol.binding, &answer).is_fault() {
        return (answer, None);
    }
    let other = A2aProtocol { revision: protocol.revision.other(), ..protocol.clone() };
    (answer, Some(json_answer(fetcher, a2a::task_lookup(url, &other, UNKNOWN_TASK)).await))
}

/// Sends a request, and reads the answer as JSON whatever its status.
pub async fn json_answer(fetcher: &Fetcher, request: Request) -> FetchedDocument {
    let (fetched, _) = fetcher.send(request).await;
    let document = match fetched.response() {
        Some(response) if response.complete && !response.is_html() => {
            Some(fetcher.parse_json(&fetched, response.body.clone()))
        }
        _ => None,
    };
    FetchedDocument { fetched: Arc::new(fetched), document }
}
