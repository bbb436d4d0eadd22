//! `deploy-mismatch`: the live site against the build that `--expect` names.

use foldhash::HashSet;
use url::Url;

use crate::document::{Document, Language};
use crate::rules::{Findings, Rule};
use crate::site::{Resource, Site, Standing};
use crate::text;

/// Gives the URLs that are missing, whose other symptoms are then left unreported.
pub fn check<'a>(site: &'a Site, out: &mut Findings) -> HashSet<&'a Url> {
    let mut missing = HashSet::default();
    for (built, live) in &site.expected.documents {
        let (Some(document), fetched) = (&built.document, &live.fetched) else { continue };
        let place = document.place(0..0);
        match (&live.document, fetched.standing()) {
            (Some(served), _) if !is_same(built, live) => {
                let message =
                    format!("{} differs from {} in the build", fetched.address.uri, built.fetched.address.uri);
                let help = "The deploy has not finished, or a cache serves the old version. Pass --wait to retry, or purge the cache.";
                let diff = text::diff(
                    &built.fetched.address.uri,
                    &comparable(document),
                    &fetched.address.uri,
                    &comparable(served),
                );
                out.report(Rule::DeployMismatch, place, message, help).detail(diff).once_per(&document.address.uri);
            }
            (Some(_), _) => {}
            (None, Standing::Served(_) | Standing::Missing(_)) if fetched.status() < Some(500) => {
                let help = if fetched.url.path().contains("/.") {
                    "The upload probably drops hidden folders such as .well-known. For actions/upload-pages-artifact set `include-hidden-files: true`; otherwise look for a dotfile rule, or add .nojekyll."
                } else {
                    "Check that the deploy has finished (--wait retries), and that it uploads this file."
                };
                let message =
                    format!("{} is in the build but not on the live site: {}", fetched.url.path(), fetched.cause());
                out.report(Rule::DeployMismatch, place, message, help).trace(fetched).once_per(&document.address.uri);
                missing.insert(&fetched.url);
            }
            // Not knowing is no proof that the deploy arrived.
            (None, _) => {
                let message =
                    format!("{} could not be compared with the build: {}", fetched.address.uri, fetched.cause());
                out.skip("deploy", &fetched.address.uri, fetched.cause());
                if site.has_catalog() && !site.catalog_urls.contains_key(&fetched.url) && fetched.status() == Some(403)
                {
                    out.report(
                        Rule::DeployMismatch,
                        place,
                        message,
                        "Object stores answer 403 for a missing file. Check that the deploy uploads it.",
                    );
                }
            }
        }
    }
    pointers(site, out);
    missing
}

fn is_same(built: &Resource, live: &Resource) -> bool {
    match (built.root(), live.root(), &built.document, &live.document) {
        (Some(ours), Some(theirs), ..) if ours.document().language != Language::FrontMatter => {
            ours.same_content(theirs)
        }
        (.., Some(ours), Some(theirs)) => ours.text().lines().eq(theirs.text().lines()),
        _ => false,
    }
}

fn comparable(document: &std::sync::Arc<Document>) -> String {
    match document.root().filter(|_| document.language != Language::FrontMatter && document.text().len() < 1 << 20) {
        Some(root) => format!("{:#}\n", root.to_value()),
        None => text::clip(document.text(), 1 << 16).into(),
    }
}

fn pointers(site: &Site, out: &mut Findings) {
    let discovery = &site.discovery;
    for built in &site.expected.pointers {
        let is_known = !discovery.unknown.iter().any(|unknown| unknown.mechanisms.contains(&built.mechanism));
        let is_live =
            discovery.pointers.iter().any(|live| live.mechanism == built.mechanism && live.url() == built.url());
        if let Some(place) = built.advertisement().filter(|_| {
            is_known && !is_live && built.url().is_some() && built.mechanism != crate::site::Mechanism::LinkHeader
        }) {
            let message = format!("{} is in the build but not on the live site", built.mechanism.noun());
            out.report(
                Rule::DeployMismatch,
                place.clone(),
                message,
                "The deploy has not finished, or the host or framework rewrites this file.",
            );
        }
    }
}
