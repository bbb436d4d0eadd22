//! Valid MCP, on the wire or at sign-in, that a chosen client refuses.

use super::report;
use super::wording::Wording;
use crate::document::Place;
use crate::facts::Facts;
use crate::facts::mcp::{ConnectionCause, ProbedRemote, SignInCause};
use crate::profiles::clients::{Feature, Impacts};
use crate::rules::client_limits::{consequence, name_clients, other_rule, rule_for};
use crate::rules::{Rule, Sink};

/// `mcp-client-limit`
pub fn mcp_client_limit(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    report_limits(probed, Rule::McpClientLimit, facts, out);
}

/// `mcp-client-caveat`
pub fn mcp_client_caveat(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    report_limits(probed, Rule::McpClientCaveat, facts, out);
}

/// A feature of a server, and what it does to the chosen clients.
struct ExceededLimit<'a> {
    feature: Feature,
    at: Option<&'a Place>,
    impacts: Impacts,
}

fn chosen_limits<'a>(probed: &'a ProbedRemote, facts: &Facts) -> impl Iterator<Item = ExceededLimit<'a>> + use<'a> {
    let mut limits = Vec::new();
    let mut add = |feature, at, impacts: Impacts| {
        limits.push(ExceededLimit { feature, at, impacts: impacts.among(&facts.options.clients) });
    };
    for fault in &probed.diagnosis.connection {
        if let ConnectionCause::Limit(feature) = fault.cause {
            add(feature, fault.at.as_ref(), fault.impacts);
        }
    }
    for fault in &probed.diagnosis.sign_in {
        if let SignInCause::Limit(feature) = fault.cause {
            add(feature, fault.at.as_ref(), fault.impacts);
        }
    }
    limits.into_iter().filter(|limit| limit.impacts.worst_effect().is_some())
}

fn report_limits(probed: &ProbedRemote, rule: Rule, facts: &Facts, out: &mut Sink) {
    for ExceededLimit { feature, at, impacts } in chosen_limits(probed, facts) {
        if rule_for(feature, impacts) != rule {
            continue;
        }
        let (predicate, help) = describe(feature);
        let message = format!("{} {predicate}{}", probed.conversation.uri, consequence(impacts));
        let finding = report(probed, at, Wording::new(message, help), out);
        // The first of these features was released without a key, and baselines hold its fingerprint.
        let key = if feature == Feature::ExtraMember { String::new() } else { format!("{feature:?}") };
        let place = finding.place.clone();
        name_clients(finding, impacts).key(&key).add_legacy_identity(other_rule(rule), place, key);
    }
}

/// Gives the rest of a sentence that starts with the server's URL, and the help.
fn describe(feature: Feature) -> (&'static str, &'static str) {
    match feature {
        Feature::OtherPort => (
            "is not on port 443",
            "Serve it on port 443, if need be through a proxy or a CDN. Some hosted clients connect to no other.",
        ),
        Feature::CapitalContentType => {
            ("writes the Content-Type of its replies with capitals", "Write the media type in lower case.")
        }
        Feature::ExtraMember => (
            "has a member beside `result` in its replies",
            "Some clients allow only `jsonrpc`, `id` and `result` there. Move it into `result._meta`.",
        ),
        Feature::FractionalId => (
            "turns a request's whole `id` into a number with a fraction",
            "Copy the `id` into the response as it came, without reading it as a floating-point number.",
        ),
        Feature::NamedEventBeforeReply => (
            "sends an event of another name before its reply",
            "To keep a stream alive, send a comment: a line that begins with a colon.",
        ),
        Feature::UnknownEventField => (
            "has a line in its event streams that is no `event`, `data`, `id` or `retry`",
            "Remove the line, or make it a comment by beginning it with a colon.",
        ),
        Feature::MarkedStream => ("begins its event streams with a byte order mark", "Write UTF-8 without the mark."),
        Feature::CarriageReturnLines => {
            ("ends the lines of its event streams with a carriage return alone", "End each line with a line feed.")
        }
        Feature::OnlyChallengeLeads => (
            "has its protected resource metadata at no well-known URL, so that only its 401 leads there",
            "Serve the same document at /.well-known/oauth-protected-resource followed by the endpoint's path, on the endpoint's origin.",
        ),
        Feature::DraftVersion => (
            "answers `initialize` with protocol version 2024-10-07, a draft",
            "Answer with the version that the client offers, best by updating the server's SDK.",
        ),
        Feature::GetBuffered => (
            "never answers the GET with which clients open their event stream",
            "A proxy or a middleware holds the stream back, headers and all, and a client that is set up for OAuth waits for it. In nginx set `proxy_buffering off`, or send `X-Accel-Buffering: no`, and flush the headers at once. If the server sends no messages of its own, or uses fastapi-mcp, which cannot stream, answer the GET with 405.",
        ),
        Feature::ResourceAbove => (
            "lies under the `resource` of its metadata, and is not that URL itself",
            "Write the endpoint's whole URL in `resource`, with its path.",
        ),
        Feature::ForeignEndpoints => (
            "has an authorization server with an endpoint on another origin than its issuer",
            "Serve the endpoints on the issuer's origin. If the provider decides that, put an authorization server in front of it, or tell users of those clients to configure the endpoints by hand.",
        ),
        Feature::OnlyClientDocuments => (
            "gives new clients an id only by a client ID metadata document, which not all of them have",
            "Offer dynamic registration at a `registration_endpoint` too, or give users of those clients an id.",
        ),
        Feature::DocumentsWithoutPublicClients => (
            "gives new clients an id only by a client ID metadata document, and does not list public clients",
            "Add \"none\" to `token_endpoint_auth_methods_supported`, or offer a `registration_endpoint` too.",
        ),
        _ => ("has a feature that some clients refuse", "Each client's limits are listed in docs/clients.md."),
    }
}
