//! The MCP endpoints that a card names, each with the result of probing it.

use super::diagnosis::diagnose;
use super::{Diagnosis, SignInCause, WireCause};
use crate::document::{Node, Place};
use crate::facts::artifacts::{Content, EndpointState, Offer, Status};
use crate::facts::misses::{Wanted, has_general_cause};
use crate::facts::{Basis, Observations, Omission, Subject};
use crate::profiles::clients::Client;
use crate::site::artifact::EndpointAddress;
use crate::site::artifact::mcp_card::{self, Remote, Shape};
use crate::site::mcp::{Conversation, MAX_ISSUERS};
use crate::site::{Resource, Scope, Site};
use crate::text;

const NEEDS_AUTHORIZATION: &str = "needs authorization";

/// An MCP endpoint that a card names, with what it answered and what is wrong with that.
pub struct ProbedRemote<'a> {
    pub card: Node<'a>,
    pub remote: Remote<'a>,
    pub conversation: &'a Conversation,
    pub diagnosis: Diagnosis<'a>,
}

impl ProbedRemote<'_> {
    /// Whether a fault in connecting or signing in keeps this client from the tools.
    pub fn stops(&self, client: Client) -> bool {
        self.diagnosis.stops().any(|stops| stops.includes(client))
    }

    /// Whether the card asks for a key that we were not given, so that a 403 is to be expected.
    pub fn lacks_key(&self) -> bool {
        self.remote.has_api_key && self.conversation.credentials.header_names.is_empty()
    }

    fn state(&self) -> EndpointState {
        let (status, note) = self.status_and_note();
        EndpointState { url: self.conversation.url.to_string(), status, note }
    }

    fn status_and_note(&self) -> (Status, String) {
        if self.conversation.unauthorized().is_some() {
            return (Status::Unchecked, NEEDS_AUTHORIZATION.into());
        }
        let fatal = self.diagnosis.wire.iter().find(|fault| fault.exchange.result().is_none());
        if let Some(server) = &self.conversation.server
            && (fatal.is_none() || server.tools_are_whole)
        {
            return (Status::Ok, format!("live · {}", text::count(server.tools.len(), "tool")));
        }
        let Some(fault) = fatal else { return (Status::Broken, "not MCP".into()) };
        match fault.cause {
            WireCause::Blocked => (Status::Unchecked, fault.exchange.fetched.cause()),
            WireCause::Session(_) => (Status::Broken, "loses its session".into()),
            WireCause::Breach(_) => (Status::Broken, "not MCP".into()),
            _ => {
                let note = if fault.exchange.is_success() { "no reply".into() } else { fault.exchange.fetched.cause() };
                (Status::Broken, note)
            }
        }
    }
}

/// Whether a URL that should give a card is a server's endpoint instead.
pub fn is_endpoint(site: &Site, resource: &Resource) -> bool {
    let has_card = resource.root().is_some_and(|root| mcp_card::shape(root) != Shape::NoCard);
    let is_server = |conversation: &Conversation| {
        let has_own_metadata = conversation.sign_in.as_ref().is_some_and(|found| found.covers(&conversation.url));
        conversation.server.is_some() || has_own_metadata
    };
    !has_card && site.probes.mcp.get(&resource.fetched.url).is_some_and(is_server)
}

/// Records the faults that leave a check undone, and those that a rule about requests or URLs in general reports.
fn observe_obstacles<'a>(subject: Subject, probed: &ProbedRemote<'a>, scope: &Scope, seen: &mut Observations<'a>) {
    let conversation = probed.conversation;
    let named = Place::from(probed.remote.endpoint.node);
    let url = conversation.url.as_str();
    if conversation.unauthorized().is_some() {
        seen.skip(subject, "mcp", url, NEEDS_AUTHORIZATION);
    }
    if probed.remote.has_more_versions {
        seen.omissions.push(Omission::past_limit("mcp", url, mcp_card::MAX_VERSIONS, "claimed protocol versions"));
    }
    for fault in &probed.diagnosis.wire {
        let fetched = &fault.exchange.fetched;
        match fault.cause {
            WireCause::Blocked if probed.lacks_key() => seen.skip(subject, "mcp", url, NEEDS_AUTHORIZATION),
            WireCause::Blocked => seen.skip(subject, "artifacts", &fetched.address.uri, fetched.cause()),
            WireCause::Failed if has_general_cause(fetched) => {
                seen.miss(subject, fetched, Wanted::Probe("mcp"), named.clone())
            }
            WireCause::ListTooLarge | WireCause::ReplyPastLimit => {
                seen.skip(subject, "mcp", url, "a reply is past a limit")
            }
            _ => {}
        }
    }
    for fault in &probed.diagnosis.sign_in {
        let place = fault.at.clone().unwrap_or_else(|| named.clone());
        match fault.cause {
            SignInCause::NotAsked(fetched) => seen.miss(subject, fetched, Wanted::Probe("mcp"), place),
            SignInCause::UrlRefused(refusal) => seen.refused_url(subject, place, refusal),
            SignInCause::Insecure(url) => seen.url(subject, scope, place, Ok(url)),
            SignInCause::MoreIssuers => seen.omissions.push(Omission::past_limit(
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
    basis: &Basis<'a>,
    subject: Subject,
    content: &Content<'a>,
    offer: &mut Offer<'a>,
    seen: &mut Observations<'a>,
) {
    let site = basis.site;
    let card = content.root;
    if mcp_card::shape(card) == Shape::NoCard {
        return;
    }
    let remotes = mcp_card::remotes(content.artifact, card, &site.scope);
    let mut unprobed = Vec::new();
    let mut has_live_server = false;
    if remotes.is_empty() {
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
                seen.refused_url(subject, node, refusal);
                continue;
            }
        };
        seen.url(subject, &site.scope, node, Ok(url));
        let Some(conversation) = site.probes.mcp.get(url) else {
            unprobed.push((url.to_string(), site.unprobed.unwrap_or("it was not probed").into()));
            let state = EndpointState { url: url.to_string(), status: Status::Unchecked, note: "not probed".into() };
            offer.endpoint.get_or_insert(state);
            continue;
        };
        let diagnosis = diagnose(conversation, &remote);
        let probed = ProbedRemote { card, remote, conversation, diagnosis };
        let state = probed.state();
        if offer.endpoint.as_ref().is_none_or(|known| known.status != Status::Ok && state.status == Status::Ok) {
            offer.endpoint = Some(state);
        }
        if conversation.server.is_some() {
            has_live_server = true;
        }
        observe_obstacles(subject, &probed, &site.scope, seen);
        seen.remotes.push((subject, probed));
    }
    for (uri, reason) in unprobed {
        if has_live_server {
            seen.skip_aside("mcp", uri, reason);
        } else {
            seen.skip(subject, "mcp", uri, reason);
        }
    }
}
