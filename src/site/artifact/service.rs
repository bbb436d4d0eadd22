//! The service behind an OpenAPI document or an A2A card: what it is asked, and what it answered.

use std::sync::Arc;

use url::Url;

use super::a2a::{self, A2aProtocol};
use super::openapi::{self, SampledPath};
use super::{Artifact, ArtifactKind};
use crate::site::{Fetched, FetchedDocument, SiteScope};

/// The requests that probe one artifact's service. Artifacts with equal plans share the answers.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ServiceProbePlan {
    pub alternatives: Vec<AlternativeServers>,
    /// The paths at which each server of an OpenAPI document is asked.
    pub paths: Vec<SampledPath>,
}

/// Interchangeable servers. They are tried in order, until one answers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct AlternativeServers {
    /// The A2A protocol to try. An OpenAPI server has none, and any answer from it will do.
    pub protocol: Option<A2aProtocol>,
    pub urls: Vec<Url>,
}

/// The answers to the requests of one `ServiceProbePlan`.
pub struct ServiceProbe {
    pub attempts: Vec<ServerAttempt>,
}

/// What one server was asked, and the answer that says most about whether it is there.
pub struct ServerAttempt {
    pub url: Url,
    pub protocol: Option<A2aProtocol>,
    pub answer: FetchedDocument,
    /// The answer to the same request in the other A2A version. It is asked for if the first answer was not an agent's.
    pub in_other_version: Option<FetchedDocument>,
    /// The paths of an OpenAPI document that were asked for, up to the first that the server has.
    pub paths: Vec<PathAnswer>,
}

/// What a server answered for one path of an OpenAPI document.
pub struct PathAnswer {
    pub path: SampledPath,
    pub head: Arc<Fetched>,
    /// The answer to OPTIONS, which is sent if HEAD found nothing and that alone proves little.
    pub options: Option<Arc<Fetched>>,
    /// The answer to a GET without arguments. At most one path gets it, and only if no HEAD found the API.
    pub get: Option<Arc<Fetched>>,
}

impl PathAnswer {
    /// Whether the server answered as it does for a path that it does not have.
    pub fn is_missing(&self) -> bool {
        let allowed = self.options.as_ref().and_then(|options| options.served()?.header("allow"));
        let allows_method = allowed.is_some_and(|allowed| allowed.to_uppercase().contains(&self.path.method));
        self.path.is_missing_in(self.get.as_ref().unwrap_or(&self.head)) && !allows_method
    }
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
                for server in openapi::servers(artifact, scope) {
                    plan.add(None, server.url());
                }
                plan.paths = openapi::sampled_paths(artifact.openapi.as_ref()?);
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
