//! What robots.txt lets crawlers read.

use std::collections::BTreeMap;

use foldhash::HashSet;
use url::{Position, Url};

use super::Sink;
use crate::facts::Facts;
use crate::site::{CatalogForm, FetchOutcome, Fetched, RobotsFile, Site};
use crate::text;
use crate::web::robots::{Access, Rules};

/// `robots-disallow`
pub fn robots_disallow(site: &Site, _: &Facts, out: &mut Sink) {
    if let Some(robots) = &site.discovery.robots {
        barred_by_a_line(site, robots, out);
    } else if let Some(request) = site.discovery.sources.first() {
        barred_by_an_error(site, request, out);
    }
}

fn barred_by_a_line(site: &Site, robots: &RobotsFile, out: &mut Sink) {
    let text = robots.document.text();
    let mut by_line: BTreeMap<(usize, usize), Vec<&str>> = BTreeMap::new();
    let rules = Rules::for_all_crawlers(text);
    for url in crawled_urls(site, &robots.url) {
        match rules.access(url) {
            Access::Allowed => {}
            Access::Barred(span) => by_line.entry((span.start, span.end)).or_default().push(path(url)),
            Access::TooComplex => out.skip("robots-disallow", url.as_str(), "too many wildcards in robots.txt apply"),
        }
    }
    for ((start, end), paths) in by_line {
        let message = format!("robots.txt bars all crawlers from {}", text::list(&paths, "and"));
        let others = if paths.len() > 1 { ", and likewise for the others" } else { "" };
        // The longer of two matching patterns wins, so an `Allow` cannot override a `Disallow` that is longer.
        let help = if end - start > paths[0].len() {
            "Remove or narrow this line.".into()
        } else {
            format!("Add `Allow: {}` under `User-agent: *`{others}.", paths[0])
        };
        out.report(robots.document.place(start..end), message, help).key(&text[start..end]);
    }
}

/// A server error for robots.txt bars crawlers from the whole site (RFC 9309 §2.3.1.4).
fn barred_by_an_error(site: &Site, request: &Fetched, out: &mut Sink) {
    let FetchOutcome::OtherStatus(status) = request.classify() else { return };
    if status.is_server_error() && !crawled_urls(site, &request.url).is_empty() {
        let message = format!("robots.txt answers {status}, which bars all crawlers from the whole site");
        out.report(request.place(), message, "Serve the file, or answer 404 if there is none.")
            .trace(request)
            .key("server error");
    }
}

/// Each URL on robots.txt's origin that a crawler asks for on its way to a catalog or card.
fn crawled_urls<'a>(site: &'a Site, robots: &Url) -> Vec<&'a Url> {
    let documents = site.catalogs.iter().filter(|catalog| matches!(catalog.form, CatalogForm::Document));
    let catalogs = documents.filter(|catalog| catalog.is_readable()).flat_map(|catalog| &catalog.served);
    let cards = site.artifacts.iter().filter(|artifact| artifact.kind.is_card() && artifact.root().is_some());
    let origin = robots.origin();
    let mut seen = HashSet::default();
    let mut urls = Vec::new();
    for fetched in catalogs.chain(cards.filter_map(|card| card.fetched())) {
        let hops = std::iter::once(&fetched.url).chain(fetched.redirects.iter().map(|(_, url)| url));
        for url in hops {
            if url.origin() == origin && seen.insert(url) {
                urls.push(url);
            }
        }
    }
    urls
}

fn path(url: &Url) -> &str {
    &url[Position::BeforePath..Position::AfterQuery]
}
