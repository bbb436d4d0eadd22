//! The service behind an OpenAPI document or an A2A card: what it is asked, and what it answered.

use std::sync::Arc;

use url::Url;

use super::a2a::{self, A2aProtocol};
use super::{Artifact, ArtifactKind, openapi};
use crate::site::{Fetched, FetchedDocument, SiteScope};

const MAX_PATHS: usize = 4;
/// Only this many of a document's operations are considered when choosing paths to probe.
const MAX_OPERATIONS_SEEN: usize = 200;

/// The requests that probe one artifact's service. Artifacts with equal plans share the answers.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ServiceProbePlan {
    pub alternatives: Vec<AlternativeServers>,
    /// A few paths to request on the document's own origin, if it is an OpenAPI document that names no server.
    pub paths: Vec<PathRequest>,
}

/// Interchangeable servers. They are tried in order, until one answers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct AlternativeServers {
    /// The A2A protocol to try. An OpenAPI server has none, and any answer from it will do.
    pub protocol: Option<A2aProtocol>,
    pub urls: Vec<Url>,
}

/// A path of an OpenAPI document that is requested to see whether the server has it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PathRequest {
    pub url: Url,
    /// The method of one of the path's operations, in upper case. That method is never sent.
    pub method: String,
    /// The URL holds a made-up value, so that even the real API may answer 404.
    pub is_templated: bool,
    /// The operation is described as giving a web page.
    pub gives_html: bool,
}

/// The answers to the requests of one `ServiceProbePlan`.
pub struct ServiceProbe {
    pub attempts: Vec<ServerAttempt>,
    pub paths: Vec<PathAnswer>,
}

/// One request to a server, and its answer.
pub struct ServerAttempt {
    pub url: Url,
    pub protocol: Option<A2aProtocol>,
    pub answer: FetchedDocument,
    /// The answer to the same request in the other A2A version. It is asked for if the first answer was not an agent's.
    pub in_other_version: Option<FetchedDocument>,
}

/// What a server answered for one path of an OpenAPI document.
pub struct PathAnswer {
    pub request: PathRequest,
    pub head: Arc<Fetched>,
    /// The answer to OPTIONS, which is sent if HEAD found nothing and that alone proves little.
    pub options: Option<Arc<Fetched>>,
}

/// Whether the server itself answered. A gateway's 502, 503 or 504 says that the server behind it is not there.
pub fn is_answer(fetched: &Fetched) -> bool {
    fetched.status().is_some_and(|status| !(502..=504).contains(&status))
}

impl ServiceProbe {
    /// The answer from a URL. A card may name one URL under several protocols, and then a real answer beats a failure.
    pub fn best_answer(&self, url: &Url) -> Option<&Fetched> {
        let at_url = self.attempts.iter().filter(|attempt| attempt.url == *url);
        at_url.map(|attempt| &*attempt.answer.fetched).min_by_key(|fetched| !is_answer(fetched))
    }

    pub fn attempt(&self, url: &Url, protocol: Option<&A2aProtocol>) -> Option<&ServerAttempt> {
        self.attempts.iter().find(|attempt| attempt.url == *url && attempt.protocol.as_ref() == protocol)
    }
}

impl PathRequest {
    /// Whether a server that has the path must say so to HEAD.
    pub fn is_plain_get(&self) -> bool {
        self.method == "GET" && !self.is_templated
    }
}

impl ServiceProbePlan {
    /// Plans the requests for an artifact. Returns `None` if it names no server that can be probed.
    pub fn of(artifact: &Artifact, scope: &SiteScope) -> Option<Self> {
        let root = artifact.root_of_kind()?;
        let mut plan = Self::default();
        match artifact.kind {
            ArtifactKind::A2aCard => {
                for interface in a2a::interfaces(artifact, root, scope) {
                    plan.add(interface.protocol, interface.endpoint.url());
                }
            }
            ArtifactKind::OpenApi => {
                let servers = openapi::servers(artifact, scope);
                for server in &servers {
                    plan.add(None, server.url());
                }
                // A server that is only implied has the document's root as its node.
                if let [server] = &servers[..]
                    && server.node == root
                    && let Some(base) = server.url()
                {
                    plan.paths = path_requests(artifact.openapi.as_ref()?, base);
                }
            }
            _ => {}
        }
        if plan.alternatives.is_empty() { None } else { Some(plan) }
    }

    fn add(&mut self, protocol: Option<A2aProtocol>, url: Option<&Url>) {
        let Some(url) = url else { return };
        match self.alternatives.iter_mut().find(|alike| alike.protocol == protocol) {
            Some(alike) if alike.urls.contains(url) => {}
            Some(alike) => alike.urls.push(url.clone()),
            None => self.alternatives.push(AlternativeServers { protocol, urls: vec![url.clone()] }),
        }
    }
}

/// Chooses the paths whose answers prove the most. Every site answers at `/`, so that is not among them.
fn path_requests(api: &openapi::OpenApi, base: &Url) -> Vec<PathRequest> {
    let mut requests: Vec<PathRequest> = Vec::new();
    for operation in api.operations().take(MAX_OPERATIONS_SEEN).filter(|operation| operation.path.text() != "/") {
        if operation.node.has("servers") || operation.of_path_item("servers").is_some() {
            continue;
        }
        let filled: Vec<&str> =
            operation.path.text().split('/').map(|part| if part.contains('{') { "0" } else { part }).collect();
        let mut url = base.clone();
        url.set_path(&format!("{}{}", base.path().trim_end_matches('/'), filled.join("/")));
        if requests.last().is_none_or(|previous| previous.url != url) {
            let method = operation.method.text().to_uppercase();
            let gives_html = operation.node.find("/responses/200/content/text~1html").is_some();
            requests.push(PathRequest { url, method, is_templated: operation.path.text().contains('{'), gives_html });
        }
    }
    requests.sort_by_key(|request| (!request.is_plain_get(), request.is_templated));
    requests.truncate(MAX_PATHS);
    requests
}
