//! Whether an A2A card's URLs speak what the card says.

use url::Url;

use super::{Observations, Subject};
use crate::document::Node;
use crate::site::FetchedDocument;
use crate::site::artifact::a2a::{A2aBinding, A2aInterface, A2aProtocol};
use crate::site::artifact::service::{ServerAttempt, ServiceProbe, is_answer};
use crate::site::artifact::task_lookup::{TaskLookupResult, text_without_request_path};

/// An A2A interface that does not answer as its card says.
pub struct A2aInterfaceMismatch<'a> {
    /// The interface's `url`.
    pub node: Node<'a>,
    pub protocol: &'a A2aProtocol,
    pub answer: &'a FetchedDocument,
    pub fault: A2aMismatchKind,
}

/// How an A2A interface differs from what its card says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum A2aMismatchKind {
    /// The server is an agent of the other A2A version.
    OtherVersion,
    /// The server speaks A2A, but refuses this version.
    WrongVersion,
    /// The server speaks JSON-RPC, but lacks the method that gets a task.
    NoTaskLookup,
    /// The server is not an A2A agent.
    NotAgent,
    /// The server is the agent, but only after a redirect.
    Redirected,
}

/// Records each interface that does not answer as its card says. Returns the first URL at which there is no agent.
pub(super) fn observe<'a>(
    subject: Subject,
    interfaces: &[A2aInterface<'a>],
    service: &'a ServiceProbe,
    observations: &mut Observations<'a>,
) -> Option<&'a Url> {
    let mut faulty_urls = Vec::new();
    let mut first_broken = None;
    for attempt in service.attempts.iter().filter(|attempt| is_answer(&attempt.answer.fetched)) {
        let Some(protocol) = &attempt.protocol else { continue };
        let is_attempted = |interface: &&A2aInterface| {
            interface.endpoint.url() == Some(&attempt.url) && interface.protocol == attempt.protocol
        };
        let Some(interface) = interfaces.iter().find(is_attempted) else { continue };
        let answer = &attempt.answer;
        if TaskLookupResult::of(protocol.binding, answer) == TaskLookupResult::Blocked {
            observations.skip(subject, "endpoint", attempt.url.as_str(), answer.fetched.cause());
        }
        let Some(fault) = fault(protocol.binding, attempt) else { continue };
        // A hybrid card names one URL once for each A2A version, and one fault is enough.
        if faulty_urls.contains(&&attempt.url) {
            continue;
        }
        faulty_urls.push(&attempt.url);
        if first_broken.is_none() && fault != A2aMismatchKind::Redirected {
            first_broken = Some(&attempt.url);
        }
        observations
            .agents
            .push((subject, A2aInterfaceMismatch { node: interface.endpoint.node, protocol, answer, fault }));
    }
    first_broken
}

fn fault(binding: A2aBinding, attempt: &ServerAttempt) -> Option<A2aMismatchKind> {
    let answer = &attempt.answer;
    let other_answer = attempt.in_other_version.as_ref();
    let fault = match TaskLookupResult::of(binding, answer) {
        TaskLookupResult::Agent if !answer.fetched.redirects.is_empty() => return Some(A2aMismatchKind::Redirected),
        TaskLookupResult::Agent | TaskLookupResult::NeedsCredentials | TaskLookupResult::Blocked => return None,
        TaskLookupResult::WrongVersion => A2aMismatchKind::WrongVersion,
        TaskLookupResult::NoSuchMethod => A2aMismatchKind::NoTaskLookup,
        TaskLookupResult::NotAgent => A2aMismatchKind::NotAgent,
    };
    let Some(other_answer) = other_answer else { return Some(fault) };
    if TaskLookupResult::of(binding, other_answer) == TaskLookupResult::Agent {
        return Some(A2aMismatchKind::OtherVersion);
    }
    if fault == A2aMismatchKind::NotAgent && binding == A2aBinding::HttpJson && has_own_404(answer, other_answer) {
        return None;
    }
    Some(fault)
}

/// A 404 in JSON that names no task still comes from a route, if a path beside it gets a different one.
fn has_own_404(answer: &FetchedDocument, elsewhere: &FetchedDocument) -> bool {
    if answer.fetched.status() != Some(404) || elsewhere.fetched.status() != Some(404) {
        return false;
    }
    let Some(own_text) = answer.root().map(text_without_request_path) else { return false };
    let other_text = elsewhere.root().map(text_without_request_path);
    other_text.is_none_or(|other_text| !is_same_but_for_ids(&own_text, &other_text))
}

/// Compares two texts without the words that hold digits, since many servers put a time or a request id in each error.
fn is_same_but_for_ids(one: &str, other: &str) -> bool {
    let words = |text: &str| {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
        words.filter(|word| !word.contains(|c: char| c.is_ascii_digit())).collect::<String>()
    };
    words(one) == words(other)
}
