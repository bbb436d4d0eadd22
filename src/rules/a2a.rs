//! A2A agent cards, and the agents behind them.

use super::Sink;
use crate::facts::Facts;
use crate::facts::a2a_interfaces::{A2aInterfaceMismatch, A2aMismatchKind};
use crate::facts::analysis::DocumentAnalysis;
use crate::facts::artifacts::ArtifactDocument;
use crate::facts::servers::ServerFault;
use crate::facts::standard_paths::card_only_at_old_path;
use crate::site::artifact::ArtifactKind;
use crate::site::artifact::a2a::{A2aBinding, A2aVersion};
use crate::site::standard_paths::{AGENT_CARD, OLD_AGENT_CARD};
use crate::site::{FetchedDocument, Site};
use crate::text::quote;

/// `a2a-card-invalid`
pub fn a2a_card_invalid(content: &ArtifactDocument, _: &Facts, out: &mut Sink) {
    let ArtifactDocument { kind: ArtifactKind::A2aCard, root: card, .. } = *content else { return };
    let Some(DocumentAnalysis::A2aCard(violations)) = content.analysis.as_deref() else {
        let help = if content.artifact.entries.is_empty() {
            "Serve the agent's card at this path, or answer 404 if there is no agent."
        } else {
            "Point the entry at the agent's card, usually /.well-known/agent-card.json."
        };
        out.report(card, "the document is no A2A agent card", help);
        return;
    };
    out.known_violations(card, violations);
    if let Some(ServerFault::Relative(url)) = content.server_fault {
        let message = "there is no absolute server URL, so an agent cannot tell where to send requests";
        out.report(url, message, "Give the server's full https:// URL.");
    }
}

/// `a2a-card-old-path`
pub fn a2a_card_old_path(site: &Site, _: &Facts, out: &mut Sink) {
    if let Some(fetched) = card_only_at_old_path(site) {
        let message = format!("the A2A card is only at /{OLD_AGENT_CARD}, where clients no longer look");
        out.report(fetched.place(), message, format!("Serve it at /{AGENT_CARD} too, as a copy or by a redirect."));
    }
}

/// `a2a-protocol`
pub fn a2a_protocol(mismatch: &A2aInterfaceMismatch, _: &Facts, out: &mut Sink) {
    let A2aInterfaceMismatch { node, protocol, answer, fault } = *mismatch;
    let binding = protocol.binding.name();
    let stated = protocol.revision.name();
    let (cause, help) = match fault {
        A2aMismatchKind::OtherVersion => {
            let spoken = protocol.revision.other().name();
            let or_else = match protocol.revision {
                A2aVersion::V0 => "In the Python SDK, `enable_v0_3_compat=True` serves both.",
                A2aVersion::V1 => "To serve 1.0, upgrade the agent's SDK.",
            };
            (format!("it speaks A2A {spoken}"), format!("Describe this interface as A2A {spoken}. {or_else}"))
        }
        A2aMismatchKind::Redirected => return,
        A2aMismatchKind::WrongVersion => {
            ("it turns that version down".into(), "Set `protocolVersion` to a version that the agent serves.".into())
        }
        A2aMismatchKind::NoTaskLookup => (
            "it answers JSON-RPC, but has neither `GetTask` nor `tasks/get`".into(),
            "If this is the agent, add the task lookup that A2A requires; it may always answer -32001. If it is another service, such as MCP, correct the URL.".into(),
        ),
        A2aMismatchKind::NotAgent => (format!("to a task lookup, {}", describe_answer(answer)), foreign_help(protocol.binding, answer)),
    };
    let message = format!("{} does not speak A2A {stated} over {binding}: {cause}", quote(node.text()));
    out.report(node, message, help).trace(&answer.fetched);
}

/// `a2a-redirect`
pub fn a2a_redirect(
    &A2aInterfaceMismatch { node, answer, fault, .. }: &A2aInterfaceMismatch,
    _: &Facts,
    out: &mut Sink,
) {
    if fault == A2aMismatchKind::Redirected {
        let message = format!("{} redirects, which the A2A Python SDK's client does not follow", quote(node.text()));
        let help = "Give the URL at which the agent itself answers. Often only a trailing slash differs.";
        out.report(node, message, help).trace(&answer.fetched);
    }
}

fn describe_answer(answer: &FetchedDocument) -> String {
    let cause = answer.fetched.cause();
    match answer.root().and_then(|reply| reply.find("/error/message")?.as_str()) {
        Some(error_message) => format!("{cause}, {}", quote(error_message)),
        None => cause,
    }
}

fn foreign_help(binding: A2aBinding, answer: &FetchedDocument) -> String {
    let location = answer.fetched.response().and_then(|response| response.header("location"));
    match (answer.fetched.status(), location, binding) {
        (Some(300..400), Some(location), _) => {
            format!("Name the URL that it redirects to, {}. This redirect loses a POST.", quote(&location))
        }
        (Some(500..), ..) => "Look in the agent's log. An unknown task must get A2A's TaskNotFoundError.".into(),
        (.., A2aBinding::JsonRpc) => {
            "Give the URL that takes the agent's JSON-RPC POSTs, path included, and pass it through the proxy.".into()
        }
        (.., A2aBinding::HttpJson) => {
            "Give the URL that the agent's REST routes are under. If it takes JSON-RPC, name the binding `JSONRPC`."
                .into()
        }
    }
}
