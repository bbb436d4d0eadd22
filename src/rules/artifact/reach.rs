//! Whether an artifact's URL gave the artifact.

use url::Url;

use super::each_entry;
use crate::document::{Node, Place};
use crate::rules::site::serving;
use crate::rules::{Context, Findings, Rule, requests};
use crate::site::artifact::{ArtifactKind, mcp_card};
use crate::site::probe::Mcp;
use crate::site::{Artifact, Fetched, Resource, Standing, media_type};

/// Says whether there is content to judge.
pub fn check(cx: &Context, artifact: &Artifact, resource: &Resource, out: &mut Findings) -> bool {
    let (fetched, kind) = (&*resource.fetched, artifact.kind);
    let has_card = resource.root().is_some_and(|root| mcp_card::shape(root) != mcp_card::Shape::NoCard);
    let is_endpoint = kind == ArtifactKind::McpCard
        && !has_card
        && matches!(cx.site.probes.mcp.get(&fetched.url), Some(Mcp::Live(_) | Mcp::Protected(Ok(()))));
    each_entry(cx, artifact, out, |entry, place, out| {
        let is_data = entry
            .media_type
            .is_some_and(|stated| media_type::is_json(stated.text()) || media_type::is_yaml(stated.text()));
        match fetched.standing() {
            _ if is_endpoint => {
                let help = format!(
                    "Publish a server card that lists it under `remotes`, for instance at {}/server-card, and point the entry there.",
                    fetched.url.as_str().trim_end_matches('/')
                );
                out.report(
                    Rule::McpEndpointAsCard,
                    place,
                    "this URL is the MCP endpoint itself, where agents expect the server's card",
                    help,
                );
            }
            _ if cx.undeployed.contains(&fetched.url) => out.unchecked.push(out.subject),
            Standing::Served(response) if response.is_html() && kind.is_skill() => web_page(&fetched.url, place, out),
            Standing::Served(response) if response.is_html() && (is_data || kind.is_parsed()) => {
                requests::web_page(fetched, place, kind.noun(), out)
            }
            Standing::Served(response) if kind.is_parsed() && !response.complete => {
                let message = format!("{} gives an event stream, not the {}", fetched.address.uri, kind.noun());
                out.report(
                    Rule::ArtifactWrongKind,
                    place,
                    message,
                    "Point the entry at the document that describes the service.",
                );
            }
            Standing::Served(_) if kind != ArtifactKind::Catalog => serving::redirects(cx, fetched, &place, out),
            Standing::Served(_) => {}
            Standing::Blocked(_) if kind == ArtifactKind::Catalog => requests::blocked(fetched, place, out),
            // Something is there, and may want more than a plain GET.
            Standing::Missing(status)
                if !kind.is_parsed() && matches!(status.as_u16(), 400 | 402 | 405 | 406 | 415 | 422 | 426) =>
            {
                out.skip("artifacts", &fetched.address.uri, fetched.cause())
            }
            _ => unreachable(fetched, place, kind.noun(), out),
        }
    });
    !is_endpoint && resource.document.is_some() || fetched.served().is_some() && !kind.is_parsed()
}

/// A document that an artifact or a manifest names. Says whether it was served.
pub fn referenced(cx: &Context, fetched: &Fetched, link: Node, noun: &str, out: &mut Findings) -> bool {
    let is_served = fetched.served().is_some();
    if !is_served && !cx.undeployed.contains(&fetched.url) {
        unreachable(fetched, link.into(), noun, out);
    }
    is_served
}

fn unreachable(fetched: &Fetched, place: Place, noun: &str, out: &mut Findings) {
    if matches!(fetched.standing(), Standing::Blocked(_)) {
        blocked(fetched, place, noun, out);
    } else if !requests::own_cause(fetched, &place, "artifacts", out) {
        let (message, help) = match fetched.response() {
            Some(response) if response.from_file => (
                format!("the {noun} is missing: {}", fetched.cause()),
                "Add the file to the build or correct the URL. If the host generates it, ignore this finding in ard-lint.toml.",
            ),
            _ => (
                format!("the {noun} at {} cannot be fetched: {}", fetched.address.uri, fetched.cause()),
                "Publish it at this URL, correct the URL, or remove the entry.",
            ),
        };
        out.report(Rule::ArtifactUnreachable, place, message, help).trace(fetched);
    }
}

pub fn blocked(fetched: &Fetched, place: Place, noun: &str, out: &mut Findings) {
    let message = format!("the {noun} at {} was not checked: {}", fetched.address.uri, fetched.cause());
    out.report(
        Rule::ArtifactBlocked,
        place,
        message,
        "Open it to anonymous requests, or exempt it from firewall and bot rules.",
    )
    .trace(fetched);
    out.skip("artifacts", &fetched.address.uri, fetched.cause());
}

pub fn web_page(url: &Url, place: Place, out: &mut Findings) {
    let help = raw_url(url).map_or("Point to the raw SKILL.md or to an archive of the skill.".into(), |raw| {
        format!("Use the raw file: {raw}")
    });
    out.report(Rule::ArtifactIsWebPage, place, "the skill's URL gives a web page, which agents cannot install", help);
}

/// The raw file behind a code host's page for it.
fn raw_url(url: &Url) -> Option<String> {
    let (repository, file) = url.path().split_once("/blob/").or_else(|| url.path().split_once("/tree/"))?;
    let file =
        if url.path().contains("/blob/") { file.into() } else { format!("{}/SKILL.md", file.trim_end_matches('/')) };
    Some(match url.host_str()? {
        "github.com" => format!("https://raw.githubusercontent.com{repository}/{file}"),
        _ => format!("{}{repository}/raw/{file}", url.origin().ascii_serialization()),
    })
}
