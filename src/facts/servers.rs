//! The servers of an OpenAPI document or an A2A card. One that answers is enough.

use super::artifacts::{ArtifactDocument, ArtifactFacts, EndpointState, HealthStatus};
use super::failed_requests::RequestPurpose;
use super::{Observations, Subject, a2a_interfaces};
use crate::document::Node;
use crate::site::artifact::service::{PathAnswer, ServiceProbePlan, is_answer};
use crate::site::artifact::{ArtifactKind, Endpoint, EndpointAddress, a2a};
use crate::site::{FetchOutcome, Fetched, Site, UrlRefusal};

/// Why a client cannot tell where to send an API's requests.
#[derive(Clone, Copy)]
pub enum ServerFault<'a> {
    /// A server's URL has nothing to resolve against, and no better one is listed.
    Relative(Node<'a>),
    /// The server has none of these paths, of which there is at least one. If the document names no server, its own
    /// origin was asked.
    PathsUnknown { server: Option<Node<'a>>, paths: &'a [PathAnswer] },
}

/// How usable a server is, from best to worst. A document is judged by its best server.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum ServerRank {
    Answers,
    NotProbed,
    NotProbedAndInsecure,
    /// Its URL has a variable for the user to fill in, so it may well answer.
    Template,
    Silent,
    Refused,
    OtherProtocol,
}

pub(super) fn observe<'a>(
    site: &'a Site,
    subject: Subject,
    content: &mut ArtifactDocument<'a>,
    artifact_facts: &mut ArtifactFacts,
    observations: &mut Observations<'a>,
) {
    let endpoints = content.artifact.endpoints(&site.scope);
    let service = ServiceProbePlan::of(content.artifact, &site.scope).and_then(|plan| site.probes.services.get(&plan));
    let answer = |endpoint: &Endpoint| service?.best_answer(endpoint.url()?);
    let rank = |endpoint: &&Endpoint| match (&endpoint.address, answer(endpoint)) {
        (_, Some(fetched)) if is_answer(fetched) => ServerRank::Answers,
        (_, Some(_)) => ServerRank::Silent,
        (EndpointAddress::Url(url), None) if site.scope.is_insecure(url) => ServerRank::NotProbedAndInsecure,
        (EndpointAddress::Url(_), None) => ServerRank::NotProbed,
        (EndpointAddress::Refused(_), None) => ServerRank::Refused,
        (EndpointAddress::Unknown(_), None) if content.kind == ArtifactKind::A2aCard => ServerRank::OtherProtocol,
        (EndpointAddress::Unknown(_), None) => ServerRank::Template,
    };
    let best = endpoints.iter().min_by_key(rank);
    // A password in a URL is reported on any server, not only on the best one.
    let with_passwords = endpoints
        .iter()
        .filter(|endpoint| matches!(endpoint.address, EndpointAddress::Refused(UrlRefusal::Password(_))));
    for endpoint in best.into_iter().chain(with_passwords) {
        let node = endpoint.node;
        match (&endpoint.address, answer(endpoint)) {
            (EndpointAddress::Unknown(reason), _) => observations.skip(subject, "endpoint", node.text(), reason),
            (EndpointAddress::Refused(UrlRefusal::Relative), _) => {
                content.server_fault = Some(ServerFault::Relative(node));
                observations.unchecked.push((subject, "it has no absolute server URL".into()));
            }
            (EndpointAddress::Refused(refusal), _) => observations.record_refused_url(subject, node, refusal),
            (EndpointAddress::Url(_), Some(fetched)) if !is_answer(fetched) => {
                observations.record_failed_request(subject, fetched, RequestPurpose::Server(content.kind), node.into())
            }
            (EndpointAddress::Url(url), answer) => {
                // A relative server inherits the scheme of the document's own URL, which is judged there.
                if node.text().starts_with("http") || node.own_key().is_some_and(|key| key.text() == "host") {
                    observations.record_url(subject, &site.scope, node, Ok(url));
                }
                if answer.is_none() {
                    observations.skip(subject, "endpoint", url.as_str(), site.unprobed.unwrap_or("it was not probed"));
                }
            }
        }
    }
    artifact_facts.endpoint = best.and_then(|endpoint| Some(endpoint_state(endpoint.url()?, answer(endpoint))));
    let Some(service) = service else { return };
    if let Some(server) = best
        && let Some(attempt) = server.url().and_then(|url| service.attempt(url, None))
    {
        observe_paths(subject, server.node, &attempt.paths, content, observations);
    }
    if content.kind == ArtifactKind::A2aCard {
        let interfaces = a2a::interfaces(content.artifact, content.root, &site.scope);
        if let Some(url) = a2a_interfaces::observe(subject, &interfaces, service, observations) {
            artifact_facts.endpoint =
                Some(EndpointState { url: url.to_string(), status: HealthStatus::Broken, note: "not A2A".into() });
        }
    }
}

/// Notes that the server which answered has none of the document's paths, if that is certain.
fn observe_paths<'a>(
    subject: Subject,
    server: Node<'a>,
    paths: &'a [PathAnswer],
    content: &mut ArtifactDocument<'a>,
    observations: &mut Observations<'a>,
) {
    if !paths.iter().all(PathAnswer::is_missing) {
        return;
    }
    // A server that is only implied has the document's root as its node.
    let named = if server == content.root { None } else { Some(server) };
    let is_open_page = |answer: &PathAnswer| answer.head.status() == Some(200) && !answer.path.needs_login;
    let is_copy_on_a_web_site = named.is_none() && paths.iter().any(is_open_page);
    if is_copy_on_a_web_site || paths.iter().any(|answer| answer.get.is_some()) {
        content.server_fault = Some(ServerFault::PathsUnknown { server: named, paths });
    } else if let Some(answer) = paths.iter().find(|answer| answer.path.is_open_get()) {
        let reason = "HEAD finds none of the API's paths, and no operation's name shows that a GET of it is safe";
        observations.skip(subject, "endpoint", &answer.head.address.uri, reason);
    }
}

fn endpoint_state(url: &url::Url, answer: Option<&Fetched>) -> EndpointState {
    let (status, note) = match answer {
        None => (HealthStatus::Unchecked, "not probed".into()),
        Some(fetched) if is_answer(fetched) => (HealthStatus::Ok, "answers".into()),
        Some(fetched) if matches!(fetched.classify(), FetchOutcome::Skipped(_)) => {
            (HealthStatus::Unchecked, fetched.cause())
        }
        Some(fetched) => (HealthStatus::Broken, fetched.cause()),
    };
    EndpointState { url: url.to_string(), status, note }
}
