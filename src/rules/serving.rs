//! How a document is served: its headers and its redirects.

use super::{Sink, hosting};
use crate::collect::ORIGIN;
use crate::document::{Document, Place};
use crate::facts::{Facts, ServedRequest};
use crate::hosting::RequiredHeader;
use crate::site::artifact::ArtifactKind;
use crate::site::{Response, media_type};
use crate::text::quote;

/// `insecure-url`, for where a request ends up.
pub fn insecure_url(serving: &ServedRequest, facts: &Facts, out: &mut Sink) {
    let site = facts.site;
    let fetched = serving.fetched;
    let place = || serving.link.map_or_else(|| fetched.place(), Place::from);
    let downgrade = fetched.redirects.iter().find(|(_, url)| site.scope.is_insecure(url));
    let is_own_catalog =
        || serving.link.is_none() && site.address.url.as_ref().is_some_and(|own| own.origin() == fetched.url.origin());
    if let Some((_, url)) = downgrade
        && !site.scope.is_insecure(&fetched.url)
    {
        let message = format!("{} redirects down to plain HTTP", fetched.address.uri);
        out.report(place(), message, "Redirect to an https:// URL.").trace(fetched).shared_cause(url.as_str());
    } else if site.scope.is_insecure(fetched.final_url()) && is_own_catalog() {
        let message = "the site is served over plain HTTP, which anyone on the way can change";
        out.report(place(), message, "Serve it over HTTPS.").once_per("site");
    }
}

/// `content-type`
pub fn content_type(serving: &ServedRequest, facts: &Facts, out: &mut Sink) {
    let Some((document, response)) = response_needing(serving, RequiredHeader::JsonType) else { return };
    let knows_host = || facts.hosting.as_ref().is_some_and(|hosting| hosting.folder.deployment.host().is_some());
    let content_type = response.header("content-type");
    if content_type.as_deref().is_some_and(media_type::is_json) {
        return;
    }
    if !response.headers_known {
        skip_unknown_headers(serving, facts, out);
        return;
    }
    let served = match content_type {
        Some(served) => format!("as {}", quote(&served)),
        // The host picks the type of a file, and we do not know which host it will be.
        None if response.from_file && !knows_host() => return,
        None => "with no Content-Type".into(),
    };
    let message = format!("the {} is served {served}, and strict agents accept only JSON", serving.kind.noun());
    let is_api_catalog = serving.kind == ArtifactKind::ApiCatalog;
    let wanted = if is_api_catalog { "application/linkset+json" } else { "application/json" };
    let finding = out.report(serving.fetched.place(), message, format!("Send `Content-Type: {wanted}`."));
    finding.once_per(format!("{} {served}", document.address.uri));
    if !is_api_catalog {
        hosting::explain_header(finding, serving.fetched, RequiredHeader::JsonType, facts);
    }
}

/// `cors`
pub fn cors(serving: &ServedRequest, facts: &Facts, out: &mut Sink) {
    const ALLOW_ALL: &str = "Send `Access-Control-Allow-Origin: *`.";
    let Some((document, response)) = response_needing(serving, RequiredHeader::Cors) else { return };
    if !response.headers_known {
        skip_unknown_headers(serving, facts, out);
        return;
    }
    if let Some(status) = response.origin_refusal {
        let noun = serving.kind.noun();
        let message = format!("agents in a browser cannot read the {noun}: it answers {status} if `Origin` is sent");
        let help = "Let any origin read this public document, and send `Access-Control-Allow-Origin: *` with it. Keep the check of `Origin` for the MCP endpoint. In FastMCP that check covers every path, so serve the document from the proxy or a static host.";
        out.report(serving.fetched.place(), message, help).once_per(format!("{} origin", document.address.uri));
        return;
    }
    let (cause, help) = match response.header("access-control-allow-origin") {
        Some(allowed) if ["*", ORIGIN].contains(&allowed.trim()) => return,
        Some(allowed) if allowed.contains(',') => (
            format!("its Access-Control-Allow-Origin is doubled, as {}", quote(&allowed)),
            "Two rules each add the header. Keep one.",
        ),
        Some(allowed) => (format!("its Access-Control-Allow-Origin admits only {}", quote(&allowed)), ALLOW_ALL),
        None => ("it has no Access-Control-Allow-Origin header".into(), ALLOW_ALL),
    };
    let message = format!("agents in a browser cannot read the {}: {cause}", serving.kind.noun());
    let finding = out.report(serving.fetched.place(), message, help);
    finding.once_per(format!("{} {cause}", document.address.uri));
    hosting::explain_header(finding, serving.fetched, RequiredHeader::Cors, facts);
}

/// The document and its response, if agents need this header with it.
fn response_needing<'a>(serving: &ServedRequest<'a>, need: RequiredHeader) -> Option<(&'a Document, &'a Response)> {
    let document: &Document = serving.document?;
    let response = serving.fetched.served()?;
    if serving.needs(need) { Some((document, response)) } else { None }
}

fn skip_unknown_headers(serving: &ServedRequest, facts: &Facts, out: &mut Sink) {
    // A file that is checked by itself has no host yet.
    let Some(hosting) = &facts.hosting else { return };
    let doubt = hosting.reply(serving.fetched).and_then(|reply| reply.headers.doubt.clone());
    out.skip("headers", &facts.site.address.uri, doubt.unwrap_or_default());
}
