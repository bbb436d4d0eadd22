//! How a document is served: its headers and its redirects.

use crate::collect::ORIGIN;
use crate::document::{Document, Place};
use crate::rules::{Context, Findings, Rule};
use crate::site::{Fetched, media_type};
use crate::text::quote;

pub fn redirects(cx: &Context, fetched: &Fetched, place: &Place, out: &mut Findings) {
    let scope = &cx.site.scope;
    if let Some((_, url)) =
        fetched.redirects.iter().find(|(_, url)| scope.is_insecure(url) && !scope.is_insecure(&fetched.url))
    {
        let message = format!("{} redirects down to plain HTTP", fetched.address.uri);
        out.report(Rule::InsecureUrl, place.clone(), message, "Redirect to an https:// URL.")
            .trace(fetched)
            .once_per(url.as_str());
    } else if scope.is_insecure(fetched.final_url())
        && cx.site.address.url.as_ref().is_some_and(|site| site.origin() == fetched.url.origin())
        && place.node().is_none()
    {
        out.report(
            Rule::InsecureUrl,
            place.clone(),
            "the site is served over plain HTTP, which anyone on the way can change",
            "Serve it over HTTPS.",
        )
        .once_per("site");
    }
}

pub fn content_type(fetched: &Fetched, document: &Document, noun: &str, out: &mut Findings) {
    let Some(response) = fetched.served() else { return };
    let served = match response.header("content-type") {
        Some(served) if media_type::is_json(&served) => return,
        Some(served) => format!("as {}", quote(&served)),
        // A static host picks a type of its own.
        None if response.from_file => return,
        None => "with no Content-Type".into(),
    };
    let message = format!("the {noun} is served {served}, and strict agents accept only JSON");
    out.report(Rule::ContentType, fetched.place(), message, "Send `Content-Type: application/json`.")
        .once_per(format!("{} {served}", document.address.uri));
}

pub fn cors(fetched: &Fetched, document: &Document, noun: &str, out: &mut Findings) {
    let Some(response) = fetched.served().filter(|response| response.headers_known) else { return };
    let (cause, help) = match response.header("access-control-allow-origin") {
        Some(allowed) if ["*", ORIGIN].contains(&allowed.trim()) => return,
        Some(allowed) if allowed.contains(',') => (
            format!("its Access-Control-Allow-Origin is doubled, as {}", quote(&allowed)),
            "Two rules each add the header. Keep one.",
        ),
        Some(allowed) => (
            format!("its Access-Control-Allow-Origin admits only {}", quote(&allowed)),
            "Send `Access-Control-Allow-Origin: *`.",
        ),
        None => ("it has no Access-Control-Allow-Origin header".into(), "Send `Access-Control-Allow-Origin: *`."),
    };
    let message = format!("agents in a browser cannot read the {noun}: {cause}");
    out.report(Rule::Cors, fetched.place(), message, help).once_per(format!("{} {cause}", document.address.uri));
}

pub fn unknown_headers(cx: &Context, out: &mut Findings) {
    let mut responses =
        cx.site.catalogs.iter().flat_map(|catalog| &catalog.served).filter_map(|fetched| fetched.response());
    if responses.any(|response| !response.headers_known) {
        out.skip("headers", &cx.site.address.uri, "the directory has no _headers file");
    }
}
