//! Tries every discovery mechanism at once, and never stops at the first that answers.

pub mod dns;
pub mod link_header;
pub mod page;
pub mod robots;
mod script;

use std::sync::Arc;

use url::Url;

use super::fetch::{ACCEPT_CATALOG, ReadMode};
use super::standard_paths::ACCEPT_STANDARD;
use super::{SiteBuilder, site_base};
use crate::document::{Document, decode};
use crate::profiles::specs::WELL_KNOWN_PATHS;
use crate::site::{
    CatalogForm, CatalogPointer, FetchOutcome, Fetched, Mechanism, RobotsFile, StartingPoint, UnreadMechanisms,
};
use crate::web::under;

/// One document may have this many pointers of each mechanism.
const MAX_POINTERS: usize = 1000;
/// Publishers put a catalog at these paths by mistake.
const MISTAKEN_PATHS: [&str; 4] = ["ard.json", "ai-catalog.json", "well-known/ard.json", "well-known/ai-catalog.json"];
const PAGE_MECHANISMS: &[Mechanism] = &[Mechanism::HtmlLink, Mechanism::LinkHeader, Mechanism::InPage];

impl SiteBuilder<'_> {
    pub(super) async fn discover(&mut self, page: Url) {
        let base = site_base(&page);
        let root = under(&page, "/");
        let well_known = well_known_pointers(&root, &base);
        let robots_url = under(&root, "robots.txt");
        let pages = if base == root { vec![page] } else { vec![root, page] };

        let mut requests = Vec::new();
        for url in well_known.iter().flat_map(|pointer| &pointer.urls) {
            requests.push((url, ReadMode::Whole, ACCEPT_CATALOG));
        }
        requests.push((&robots_url, ReadMode::Whole, "text/plain, */*;q=0.1"));
        for url in &pages {
            requests.push((url, ReadMode::Whole, "text/html, */*;q=0.1"));
        }
        let (mut catalogs, in_dns) = tokio::join!(self.fetcher.get_all(requests), dns::read(self.fetcher, &self.site));
        let robots_and_pages = catalogs.split_off(well_known.len());
        self.site.discovery.pointers = well_known;

        // These are loaded first, so that a catalog served at several URLs is known by its well-known one.
        for fetched in &catalogs {
            self.load_catalog(fetched, 0);
        }
        self.read_robots(&robots_and_pages[0]);
        for fetched in &robots_and_pages[1..] {
            self.read_page(fetched);
        }
        self.site.discovery.sources = robots_and_pages;
        self.add_pointers(in_dns.catalogs, "dns");
        self.site.discovery.registries = in_dns.registries;
        self.site.discovery.unknown.extend(in_dns.unknown);
        self.follow_pointers().await;

        let is_advertised = self.site.discovery.pointers.iter().any(|pointer| pointer.advertisement().is_some());
        if self.site.catalogs.is_empty() && !is_advertised {
            self.find_misplaced_catalogs(&base).await;
        }
        self.site.starting_point = StartingPoint::Site(base);
    }

    fn add_pointers(&mut self, mut pointers: Vec<CatalogPointer>, uri: &str) {
        if pointers.len() > MAX_POINTERS {
            pointers.truncate(MAX_POINTERS);
            self.note_partly_read(uri, format!("only the first {MAX_POINTERS} pointers were followed"));
        }
        self.site.discovery.pointers.extend(pointers);
    }

    fn note_partly_read(&mut self, uri: &str, reason: String) {
        self.site.discovery.unknown.push(UnreadMechanisms { mechanisms: &[], uri: uri.into(), reason });
    }

    /// Gives the text of robots.txt or a page. If that is neither served nor plainly absent, its mechanisms are unread.
    fn text_of(&mut self, fetched: &Fetched, mechanisms: &'static [Mechanism]) -> Option<Arc<Document>> {
        match fetched.classify() {
            FetchOutcome::Served(response) => Some(Document::of_text(fetched.address.clone(), decode(&response.body))),
            FetchOutcome::OtherStatus(status) if !status.is_server_error() => None,
            _ => {
                let uri = fetched.address.uri.clone();
                self.site.discovery.unknown.push(UnreadMechanisms { mechanisms, uri, reason: fetched.cause() });
                None
            }
        }
    }

    fn read_robots(&mut self, fetched: &Fetched) {
        let Some(document) = self.text_of(fetched, &[Mechanism::Agentmap]) else { return };
        if fetched.served().is_some_and(|response| response.is_html()) {
            return;
        }
        let pointers =
            robots::agentmaps(&document, fetched.final_url(), &self.site.scope).take(MAX_POINTERS + 1).collect();
        self.add_pointers(pointers, &fetched.address.uri);
        self.site.discovery.robots = Some(RobotsFile { url: fetched.url.clone(), document });
    }

    fn read_page(&mut self, fetched: &Arc<Fetched>) {
        let Some(document) = self.text_of(fetched, PAGE_MECHANISMS) else { return };
        let found = page::read(&document, fetched.final_url(), &self.site.scope, self.options.limits.max_nodes());
        self.site.discovery.links_in_scripts.extend(found.link_in_script);
        if let Some(reason) = found.left_out {
            self.note_partly_read(&fetched.address.uri, reason);
        }
        self.add_pointers(found.links, &fetched.address.uri);
        self.add_pointers(link_header::pointers(fetched, &self.site.scope), &fetched.address.uri);
        for (script, entries) in found.scripts {
            let catalog = self.add_catalog(script, CatalogForm::InPage(entries), 0);
            self.site.catalogs[catalog].served.push(fetched.clone());
            let pointer = CatalogPointer { catalog: Some(catalog), ..CatalogPointer::new(Mechanism::InPage, None) };
            self.site.discovery.pointers.push(pointer);
        }
    }

    /// Fetches each URL that a pointer may mean, and leaves the pointer with the one that it does mean.
    async fn follow_pointers(&mut self) {
        let mut pointers = std::mem::take(&mut self.site.discovery.pointers);
        let urls = pointers.iter().flat_map(|pointer| &pointer.urls);
        let requests = urls.map(|url| (url, ReadMode::Whole, ACCEPT_CATALOG)).collect();
        let mut answers = self.fetcher.get_all(requests).await.into_iter();
        for pointer in &mut pointers {
            let candidates: Vec<Arc<Fetched>> = answers.by_ref().take(pointer.urls.len()).collect();
            pointer.urls.clear();
            if let Some(chosen) = self.choose_candidate(pointer, &candidates) {
                pointer.urls.push(chosen.url.clone());
                pointer.catalog = self.load_catalog(&chosen, 0);
            }
        }
        self.site.discovery.pointers = pointers;
    }

    /// Where the URL is a guess, the first answer that has entries wins. A speculative pointer accepts no other.
    fn choose_candidate(&mut self, pointer: &CatalogPointer, candidates: &[Arc<Fetched>]) -> Option<Arc<Fetched>> {
        if candidates.len() > 1 || pointer.speculative {
            for fetched in candidates {
                let candidate = self.documents.parse_json(fetched.clone());
                if candidate.root().is_some_and(|root| root.has("entries")) {
                    return Some(fetched.clone());
                }
            }
        }
        if pointer.speculative { None } else { candidates.first().cloned() }
    }

    async fn find_misplaced_catalogs(&mut self, base: &Url) {
        // A 200 that gave no catalog is the site's fallback page.
        let is_absent = |fetched: &Fetched| matches!(fetched.status(), Some(200 | 404 | 410));
        if !self.site.catalog_urls.values().any(|(fetched, _)| is_absent(fetched)) {
            return;
        }
        let urls = MISTAKEN_PATHS.map(|path| under(base, path));
        let mut requests: Vec<_> = urls.iter().map(|url| (url, ReadMode::IfSmall, ACCEPT_CATALOG)).collect();
        // With no catalog there are no links to fetch, so the standard paths join this round, and are cached for later.
        let standard_urls = self.standard_urls(base);
        requests.extend(standard_urls.iter().map(|url| (url, ReadMode::IfSmall, ACCEPT_STANDARD)));
        let mut answers = self.fetcher.get_all(requests).await;
        answers.truncate(urls.len());
        answers.retain(|fetched| looks_like_a_catalog(fetched));
        self.site.discovery.misplaced_catalogs = answers;
    }
}

/// Gives a pointer for each well-known path at the root, and also under the base of a site that has a path.
fn well_known_pointers(root: &Url, base: &Url) -> Vec<CatalogPointer> {
    let pointer = |url: Url, label: &'static str| CatalogPointer {
        labels: vec![label],
        ..CatalogPointer::new(Mechanism::WellKnown, None).leading_to(Ok(url))
    };
    let mut pointers = Vec::from(WELL_KNOWN_PATHS.map(|path| pointer(under(root, path), path)));
    if base != root {
        // No spec looks for a well-known path below the root, so these have an empty label.
        pointers.extend(WELL_KNOWN_PATHS.map(|path| pointer(under(base, path), "")));
    }
    pointers
}

fn looks_like_a_catalog(fetched: &Fetched) -> bool {
    let Some(response) = fetched.served() else { return false };
    !response.is_html() && memchr::memmem::find(&response.body, b"\"entries\"").is_some()
}
