//! Every mechanism at once, never stopping at the first that answers.

pub mod dns;
pub mod link_header;
pub mod page;
pub mod robots;
mod script;

use std::sync::Arc;

use url::Url;

use super::fetch::{ACCEPT_CATALOG, Read};
use super::{Work, site_base};
use crate::document::{Document, decode};
use crate::profiles::specs::WELL_KNOWN_PATHS;
use crate::site::{
    CatalogForm, CatalogPointer, FetchOutcome, Fetched, Mechanism, RobotsFile, StartingPoint, UnreadMechanisms,
};
use crate::web::under;

/// Of each mechanism, in one document.
const MAX_POINTERS: usize = 1000;
const STRAY_PATHS: [&str; 4] = ["ard.json", "ai-catalog.json", "well-known/ard.json", "well-known/ai-catalog.json"];
const IN_PAGE: &[Mechanism] = &[Mechanism::HtmlLink, Mechanism::LinkHeader, Mechanism::InPage];

impl Work<'_> {
    pub(super) async fn discover(&mut self, page: Url) {
        let (base, root) = (site_base(&page), under(&page, "/"));
        let (mut folders, mut pages) = (vec![root.clone(), base.clone()], vec![root.clone(), page]);
        folders.dedup();
        if base == root {
            pages.remove(0);
        }
        for (folder, path) in folders.iter().flat_map(|folder| WELL_KNOWN_PATHS.map(|path| (folder, path))) {
            let pointer = CatalogPointer::new(Mechanism::WellKnown, None).leading_to(Ok(under(folder, path)));
            self.site
                .discovery
                .pointers
                .push(CatalogPointer { labels: vec![if *folder == root { path } else { "" }], ..pointer });
        }
        let robots_url = under(&root, "robots.txt");
        let well_known = self
            .site
            .discovery
            .pointers
            .iter()
            .flat_map(|pointer| &pointer.urls)
            .map(|url| (url, Read::Whole, ACCEPT_CATALOG));
        let sources = [(&robots_url, Read::Whole, "text/plain, */*;q=0.1")]
            .into_iter()
            .chain(pages.iter().map(|url| (url, Read::Whole, "text/html, */*;q=0.1")));
        let (mut answers, records) =
            tokio::join!(self.fetcher.get_all(well_known.chain(sources)), dns::read(self.fetcher, self.site.live));
        let sources = answers.split_off(self.site.discovery.pointers.len());
        // First, so that a catalog served at several URLs is known by its well-known one.
        for fetched in &answers {
            self.load_catalog(fetched, 0);
        }
        self.read_robots(&sources[0]);
        for fetched in &sources[1..] {
            self.read_page(fetched);
        }
        self.site.discovery.sources = sources;
        self.add_pointers(records.catalogs, "dns");
        self.site.discovery.registries = records.registries;
        self.site.discovery.unknown.extend(records.unknown);
        self.follow_pointers().await;
        if self.site.catalogs.is_empty()
            && self.site.discovery.pointers.iter().all(|pointer| pointer.advertisement().is_none())
        {
            self.find_strays(&base).await;
        }
        self.site.starting_point = StartingPoint::Site(base);
    }

    fn add_pointers(&mut self, mut pointers: Vec<CatalogPointer>, uri: &str) {
        if pointers.len() > MAX_POINTERS {
            pointers.truncate(MAX_POINTERS);
            self.leave_out(uri, format!("only the first {MAX_POINTERS} pointers were followed"));
        }
        self.site.discovery.pointers.extend(pointers);
    }

    fn leave_out(&mut self, uri: &str, reason: String) {
        self.site.discovery.unknown.push(UnreadMechanisms { mechanisms: &[], uri: uri.into(), reason });
    }

    /// A source's text. If it is neither there nor plainly absent, its mechanisms are unknown.
    fn source(&mut self, fetched: &Fetched, mechanisms: &'static [Mechanism]) -> Option<Arc<Document>> {
        match fetched.classify() {
            FetchOutcome::Served(response) => {
                return Some(Document::of_text(fetched.address.clone(), decode(&response.body)));
            }
            FetchOutcome::OtherStatus(status) if !status.is_server_error() => {}
            _ => self.site.discovery.unknown.push(UnreadMechanisms {
                mechanisms,
                uri: fetched.address.uri.clone(),
                reason: fetched.cause(),
            }),
        }
        None
    }

    fn read_robots(&mut self, fetched: &Fetched) {
        if let Some(document) = self
            .source(fetched, &[Mechanism::Agentmap])
            .filter(|_| fetched.served().is_some_and(|response| !response.is_html()))
        {
            self.add_pointers(
                robots::agentmaps(&document, fetched.final_url(), &self.site.scope).take(MAX_POINTERS + 1).collect(),
                &fetched.address.uri,
            );
            self.site.discovery.robots = Some(RobotsFile { url: fetched.url.clone(), document });
        }
    }

    fn read_page(&mut self, fetched: &Arc<Fetched>) {
        let Some(document) = self.source(fetched, IN_PAGE) else { return };
        let found = page::read(&document, fetched.final_url(), &self.site.scope, self.options.limits.max_nodes());
        self.site.discovery.links_in_scripts.extend(found.link_in_script);
        if let Some(reason) = found.left_out {
            self.leave_out(&fetched.address.uri, reason);
        }
        self.add_pointers(found.links, &fetched.address.uri);
        self.add_pointers(link_header::pointers(fetched, &self.site.scope), &fetched.address.uri);
        for (script, entries) in found.scripts {
            let catalog = self.add_catalog(script, CatalogForm::InPage(entries), 0);
            self.site.catalogs[catalog].served.push(fetched.clone());
            self.site
                .discovery
                .pointers
                .push(CatalogPointer { catalog: Some(catalog), ..CatalogPointer::new(Mechanism::InPage, None) });
        }
    }

    async fn follow_pointers(&mut self) {
        let mut pointers = std::mem::take(&mut self.site.discovery.pointers);
        let urls = pointers.iter().flat_map(|pointer| &pointer.urls);
        let mut answers = self.fetcher.get_all(urls.map(|url| (url, Read::Whole, ACCEPT_CATALOG))).await.into_iter();
        for pointer in &mut pointers {
            let candidates: Vec<Arc<Fetched>> = answers.by_ref().take(pointer.urls.len()).collect();
            let mut has_entries = |fetched: &&Arc<Fetched>| {
                self.documents.json((*fetched).clone()).root().is_some_and(|root| root.has("entries"))
            };
            let is_guess = candidates.len() > 1 || pointer.speculative;
            let found = candidates.iter().filter(|_| is_guess).find(&mut has_entries);
            let chosen = found.or(candidates.first().filter(|_| !pointer.speculative));
            pointer.urls = chosen.iter().map(|fetched| fetched.url.clone()).collect();
            pointer.catalog = chosen.map_or(pointer.catalog, |fetched| self.load_catalog(fetched, 0));
        }
        self.site.discovery.pointers = pointers;
    }

    async fn find_strays(&mut self, base: &Url) {
        let is_absent = |fetched: &Fetched| fetched.status().is_some_and(|status| matches!(status, 200 | 404 | 410));
        if self.site.catalog_urls.values().any(|(fetched, _)| is_absent(fetched)) {
            let urls = STRAY_PATHS.map(|path| under(base, path));
            let mut answers = self.fetcher.get_all(urls.iter().map(|url| (url, Read::Small, ACCEPT_CATALOG))).await;
            answers.retain(|fetched| {
                fetched.served().is_some_and(|response| {
                    !response.is_html() && memchr::memmem::find(&response.body, b"\"entries\"").is_some()
                })
            });
            self.site.discovery.misplaced_catalogs = answers;
        }
    }
}
