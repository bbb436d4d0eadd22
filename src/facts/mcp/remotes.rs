//! The MCP endpoints that a card names, each with the result of probing it.

use super::diagnosis::diagnose;
use super::{ConnectionCause, McpDiagnosis, ProtocolViolation, SignInCause, registration};
use crate::document::{Node, Place};
use crate::facts::artifacts::{ArtifactDocument, ArtifactFacts, EndpointState, HealthStatus};
use crate::facts::failed_requests::{RequestPurpose, is_general_failure};
use crate::facts::{FactInputs, Observations, SkippedCheck, Subject};
use crate::site::artifact::EndpointAddress;
use crate::site::artifact::mcp_card::{self, McpCardShape, McpRemote};
use crate::site::mcp::{MAX_ISSUERS, McpConversation};
use crate::site::{FetchedDocument, Site, SiteScope};
use crate::text;

const NEEDS_AUTHORIZATION: &str = "needs authorization";

/// An MCP endpoint that a card names, with what it answered and what is wrong with that.
pub struct ProbedRemote<'a> {
    pub card: Node<'a>,
    pub remote: McpRemote<'a>,
    pub conversation: &'a McpConversation,
    pub diagnosis: McpDiagnosis<'a>,
}

impl ProbedRemote<'_> {
    /// The server that the endpoint redirects to, if that is on another origin and answers.
    fn behind_redirect(&self, site: &Site) -> Option<Self> {
        let conversation = self.conversation.redirected.as_deref()?;
        let mut diagnosis = diagnose(conversation, &self.remote, &site.starting_point);
        diagnosis.is_behind_redirect = true;
        Some(Self { card: self.card, remote: self.remote.clone(), conversation, diagnosis })
    }

    /// Whether the card asks for a key that we were not given, so that a 403 is to be expected.
    pub fn lacks_key(&self) -> bool {
        self.remote.has_api_key && self.conversation.credentials.header_names.is_empty()
    }

    fn state(&self) -> EndpointState {
        let (status, note) = self.status_and_note();
        EndpointState { url: self.conversation.url.to_string(), status, note }
    }

    fn status_and_note(&self) -> (HealthStatus, String) {
        if self.conversation.unauthorized().is_some() {
            return (HealthStatus::Unchecked, NEEDS_AUTHORIZATION.into());
        }
        let blocked_by_stream = ConnectionCause::Violation(ProtocolViolation::BlockedByStream);
        if self.diagnosis.connection.iter().any(|fault| fault.cause == blocked_by_stream) {
            return (HealthStatus::Broken, "fails while a stream is open".into());
        }
        let fatal = self.diagnosis.connection.iter().find(|fault| fault.exchange.result().is_none());
        if let Some(server) = &self.conversation.server
            && (fatal.is_none() || server.tools_are_whole)
        {
            return (HealthStatus::Ok, format!("live · {}", text::count(server.tools.len(), "tool")));
        }
        let Some(fault) = fatal else { return (HealthStatus::Broken, "not MCP".into()) };
        match fault.cause {
            ConnectionCause::Blocked => (HealthStatus::Unchecked, fault.exchange.fetched.cause()),
            ConnectionCause::Session(_) => (HealthStatus::Broken, "loses its session".into()),
            ConnectionCause::Violation(_) => (HealthStatus::Broken, "not MCP".into()),
            _ => {
                let is_silent = fault.exchange.is_success() || self.conversation.stdio.is_some();
                let note = if is_silent { "no reply".into() } else { fault.exchange.fetched.cause() };
                (HealthStatus::Broken, note)
            }
        }
    }
}

/// Whether a URL that should give a card is a server's endpoint instead.
pub fn is_endpoint(site: &Site, resource: &FetchedDocument) -> bool {
    let has_card = resource.root().is_some_and(|root| mcp_card::shape(root) != McpCardShape::NoCard);
    let is_server = |conversation: &McpConversation| {
        let has_own_metadata = conversation.sign_in.as_ref().is_some_and(|found| found.covers(&conversation.url));
        conversation.server.is_some() || has_own_metadata
    };
    !has_card && site.probes.mcp.get(&resource.fetched.url).is_some_and(is_server)
}

/// Records the faults that leave a check undone, and those that a rule about requests or URLs in general reports.
fn observe_obstacles<'a>(
    subject: Subject,
    probed: &ProbedRemote<'a>,
    scope: &SiteScope,
    observations: &mut Observations<'a>,
) {
    let conversation = probed.conversation;
    let named = Place::from(probed.remote.endpoint.node);
    let url = conversation.url.as_str();
    if conversation.unauthorized().is_some() {
        observations.skip(subject, "mcp", url, NEEDS_AUTHORIZATION);
    }
    if probed.remote.has_more_versions {
        observations.skipped_checks.push(SkippedCheck::past_limit(
            "mcp",
            url,
            mcp_card::MAX_VERSIONS,
            "claimed protocol versions",
        ));
    }
    for fault in &probed.diagnosis.connection {
        let fetched = &fault.exchange.fetched;
        match fault.cause {
            ConnectionCause::Blocked if probed.lacks_key() => {
                observations.skip(subject, "mcp", url, NEEDS_AUTHORIZATION)
            }
            ConnectionCause::Blocked => observations.skip(subject, "artifacts", &fetched.address.uri, fetched.cause()),
            ConnectionCause::Failed if is_general_failure(fetched) => {
                observations.record_failed_request(subject, fetched, RequestPurpose::Probe("mcp"), named.clone())
            }
            ConnectionCause::ListTooLarge | ConnectionCause::ReplyPastLimit => {
                observations.skip(subject, "mcp", url, "a reply is past a limit")
            }
            _ => {}
        }
    }
    for fault in &probed.diagnosis.sign_in {
        let place = fault.at.clone().unwrap_or_else(|| named.clone());
        match fault.cause {
            SignInCause::NotAsked(fetched) => {
                observations.record_failed_request(subject, fetched, RequestPurpose::Probe("mcp"), place)
            }
            SignInCause::UrlRefused(refusal) => observations.record_refused_url(subject, place, refusal),
            SignInCause::Insecure(url) => observations.record_url(subject, scope, place, Ok(url)),
            SignInCause::MoreIssuers => observations.skipped_checks.push(SkippedCheck::past_limit(
                "mcp",
                &place.document.address.uri,
                MAX_ISSUERS,
                "authorization servers",
            )),
            _ => {}
        }
    }
}

pub fn observe<'a>(
    inputs: &FactInputs<'a>,
    subject: Subject,
    content: &ArtifactDocument<'a>,
    artifact_facts: &mut ArtifactFacts<'a>,
    observations: &mut Observations<'a>,
) {
    let site = inputs.site;
    let card = content.root;
    if mcp_card::shape(card) == McpCardShape::NoCard {
        return;
    }
    let remotes = mcp_card::remotes(content.artifact, card, &site.scope);
    let mut unprobed = Vec::new();
    let mut has_live_server = false;
    if mcp_card::has_packages(card) {
        let reason = "no package is installed or started; `ard-lint probe -- COMMAND` checks the server in one";
        unprobed.push((card.document().address.uri.clone(), reason.to_owned()));
    } else if remotes.is_empty() {
        unprobed.push((card.document().address.uri.clone(), "the card names no remote endpoint".to_owned()));
    }
    for remote in remotes {
        let node = remote.endpoint.node;
        let url = match &remote.endpoint.address {
            EndpointAddress::Url(url) => url,
            EndpointAddress::Unknown(reason) => {
                unprobed.push((node.text().into(), reason.clone()));
                continue;
            }
            EndpointAddress::Refused(refusal) => {
                observations.record_refused_url(subject, node, refusal);
                continue;
            }
        };
        observations.record_url(subject, &site.scope, node, Ok(url));
        let Some(conversation) = site.probes.mcp.get(url) else {
            unprobed.push((url.to_string(), site.unprobed.unwrap_or("it was not probed").into()));
            let state =
                EndpointState { url: url.to_string(), status: HealthStatus::Unchecked, note: "not probed".into() };
            artifact_facts.endpoint.get_or_insert(state);
            continue;
        };
        let diagnosis = diagnose(conversation, &remote, &site.starting_point);
        let mut probed = ProbedRemote { card, remote, conversation, diagnosis };
        registration::observe(inputs, &mut probed, observations);
        let state = probed.state();
        if artifact_facts
            .endpoint
            .as_ref()
            .is_none_or(|known| known.status != HealthStatus::Ok && state.status == HealthStatus::Ok)
        {
            artifact_facts.endpoint = Some(state);
        }
        if conversation.server.is_some() {
            has_live_server = true;
        }
        observe_obstacles(subject, &probed, &site.scope, observations);
        let redirected = probed.behind_redirect(site);
        observations.remotes.push((subject, probed));
        observations.remotes.extend(redirected.map(|redirected| (subject, redirected)));
    }
    for (uri, reason) in unprobed {
        if has_live_server {
            observations.skip_without_status("mcp", uri, reason);
        } else {
            observations.skip(subject, "mcp", uri, reason);
        }
    }
}
