//! Valid MCP, on the wire or at sign-in, that a chosen client refuses.

use super::report;
use super::wording::Wording;
use crate::document::Place;
use crate::facts::Facts;
use crate::facts::mcp::{ConnectionCause, ProbedRemote, SignInCause};
use crate::profiles::clients::{Effect, Feature, Impacts};
use crate::rules::Sink;
use crate::rules::client_limits::{consequence, name_clients};

/// `mcp-client-limit`
pub fn mcp_client_limit(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    for limit in chosen_limits(probed, facts).filter(|limit| !limit.is_caveat()) {
        report_limit(probed, &limit, out);
    }
}

/// `mcp-client-caveat`
pub fn mcp_client_caveat(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    for limit in chosen_limits(probed, facts).filter(ExceededLimit::is_caveat) {
        report_limit(probed, &limit, out);
    }
}

/// A feature of a server, and what it does to the chosen clients.
struct ExceededLimit<'a> {
    feature: Feature,
    at: Option<&'a Place>,
    impacts: Impacts,
}

impl ExceededLimit<'_> {
    /// MCP deprecates dynamic registration, so a server is not warned for doing without it.
    fn is_caveat(&self) -> bool {
        self.impacts.worst_effect() == Some(Effect::Note) || self.feature == Feature::OnlyClientDocuments
    }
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

fn report_limit(probed: &ProbedRemote, limit: &ExceededLimit, out: &mut Sink) {
    let (predicate, help) = describe(limit.feature);
    let message = format!("{} {predicate}{}", probed.conversation.uri, consequence(limit.impacts));
    let finding = report(probed, limit.at, Wording::new(message, help), out);
    // The first of these features was released without a key, and baselines hold its fingerprint.
    if limit.feature != Feature::ExtraMember {
        finding.key(format!("{:?}", limit.feature));
    }
    name_clients(finding, limit.impacts);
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
        Feature::DraftVersion => (
            "answers `initialize` with protocol version 2024-10-07, a draft",
            "Answer with the version that the client offers, best by updating the server's SDK.",
        ),
        Feature::GetBuffered => (
            "never answers the GET with which clients open their event stream",
            "A proxy or a middleware holds the stream back, headers and all. In nginx set `proxy_buffering off`, or send `X-Accel-Buffering: no`, and flush the headers at once. If the server sends no messages of its own, answer the GET with 405.",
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
