//! Asks the servers of an OpenAPI document or an A2A card whether they are there. No operation is called.

use std::sync::Arc;

use futures_util::future::{join, join_all};
use reqwest::Method;
use url::Url;

use super::a2a;
use super::fetch::{Fetcher, MAX_REQUESTS_PER_FETCH, ReadMode};
use crate::site::artifact::a2a::A2aProtocol;
use crate::site::artifact::service::{
    AlternativeServers, PathAnswer, PathRequest, ServerAttempt, ServiceProbe, ServiceProbePlan, is_answer,
};
use crate::site::artifact::task_lookup::TaskLookupResult;
use crate::site::{Fetched, FetchedDocument};
use crate::transport::Request;

/// The most requests that a plan can make.
pub fn max_requests(plan: &ServiceProbePlan) -> usize {
    let servers: usize = plan.alternatives.iter().map(|servers| servers.urls.len()).sum();
    2 * MAX_REQUESTS_PER_FETCH * (servers + plan.paths.len())
}

pub async fn probe(fetcher: &Fetcher, plan: &ServiceProbePlan) -> ServiceProbe {
    let attempts = join_all(plan.alternatives.iter().map(|servers| until_one_answers(fetcher, servers)));
    let live_paths = plan.paths.iter().filter(|request| fetcher.is_live(&request.url));
    let paths = join_all(live_paths.map(|request| ask_for_path(fetcher, request)));
    let (attempts, paths) = join(attempts, paths).await;
    ServiceProbe { attempts: attempts.into_iter().flatten().collect(), paths }
}

async fn until_one_answers(fetcher: &Fetcher, servers: &AlternativeServers) -> Vec<ServerAttempt> {
    let mut attempts = Vec::new();
    for url in servers.urls.iter().filter(|url| fetcher.is_live(url)) {
        let (answer, in_other_version) = match &servers.protocol {
            Some(protocol) => ask_agent(fetcher, url, protocol).await,
            None => (FetchedDocument { fetched: any_answer(fetcher, url).await, document: None }, None),
        };
        let has_answered = is_answer(&answer.fetched);
        attempts.push(ServerAttempt { url: url.clone(), protocol: servers.protocol.clone(), answer, in_other_version });
        if has_answered {
            break;
        }
    }
    attempts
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
    let answer = json_answer(fetcher, a2a::task_lookup(url, protocol)).await;
    if !is_answer(&answer.fetched) || !TaskLookupResult::of(protocol.binding, &answer).is_fault() {
        return (answer, None);
    }
    let other = A2aProtocol { revision: protocol.revision.other(), ..protocol.clone() };
    (answer, Some(json_answer(fetcher, a2a::task_lookup(url, &other)).await))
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

async fn ask_for_path(fetcher: &Fetcher, request: &PathRequest) -> PathAnswer {
    let head = fetcher.get(&request.url, ReadMode::HeadOnly, "").await;
    let mut options = None;
    if head.status() == Some(404) && !request.is_plain_get() {
        let (fetched, _) = fetcher.send(Request::new(Method::OPTIONS, &request.url)).await;
        options = Some(Arc::new(fetched));
    }
    PathAnswer { request: request.clone(), head, options }
}
