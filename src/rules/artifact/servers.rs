//! The servers of an OpenAPI document or an A2A card. One that answers is enough.

use crate::document::Place;
use crate::rules::{Context, Findings, Rule, requests, urls};
use crate::site::artifact::{Endpoint, EndpointAddress};
use crate::site::{Artifact, Refusal};

/// `relative_rule` owns a server URL that has nothing to resolve against.
pub fn check(cx: &Context, artifact: &Artifact, relative_rule: Rule, out: &mut Findings) {
    let (site, scope) = (cx.site, &cx.site.scope);
    let endpoints = artifact.endpoints(scope);
    let answer = |endpoint: &Endpoint| site.probes.servers.get(endpoint.url()?);
    let is_leak = |endpoint: &&Endpoint| matches!(endpoint.address, EndpointAddress::Refused(Refusal::Password(_)));
    // The most telling one: it answers, or may answer, or was tried, or was at least written down.
    let best = endpoints.iter().min_by_key(|endpoint| match (&endpoint.address, answer(endpoint)) {
        (_, Some(fetched)) if fetched.outcome.is_ok() => 0,
        (EndpointAddress::Url(url), None) => 1 + u8::from(scope.is_insecure(url)),
        (EndpointAddress::Unknown(_), _) if artifact.kind != crate::site::artifact::ArtifactKind::A2aCard => 3,
        (_, Some(_)) => 4,
        (EndpointAddress::Refused(_), _) => 5,
        (EndpointAddress::Unknown(_), _) => 6,
    });
    for endpoint in best.into_iter().chain(endpoints.iter().filter(is_leak)) {
        let place = Place::from(endpoint.node);
        match (&endpoint.address, answer(endpoint)) {
            (EndpointAddress::Unknown(reason), _) => out.skip("endpoint", endpoint.node.text(), reason),
            (EndpointAddress::Refused(Refusal::Relative), _) => {
                out.report(
                    relative_rule,
                    place,
                    "there is no absolute server URL, so an agent cannot tell where to send requests",
                    "Give the server's full https:// URL.",
                );
                out.unchecked.push(out.subject);
            }
            (EndpointAddress::Refused(refusal), _) => urls::refused(scope, &place, refusal, out),
            (EndpointAddress::Url(_), Some(fetched)) if fetched.outcome.is_err() => {
                if !requests::own_cause(fetched, &place, "endpoint", out) {
                    let message = format!(
                        "no server of the {} answers: at {}, {}",
                        artifact.kind.noun(),
                        fetched.address.uri,
                        fetched.cause()
                    );
                    out.report(
                        Rule::EndpointUnreachable,
                        place,
                        message,
                        "Deploy the service at this address, or correct it.",
                    );
                }
            }
            (EndpointAddress::Url(url), answer) => {
                // A relative server inherits the scheme of the document's own URL, which is judged there.
                if endpoint.node.text().starts_with("http")
                    || endpoint.node.own_key().is_some_and(|key| key.text() == "host")
                {
                    urls::judge(scope, &place, Ok(url), out);
                }
                if answer.is_none() {
                    out.skip("endpoint", url.as_str(), site.unprobed.unwrap_or("it was not probed"));
                }
            }
        }
    }
}
