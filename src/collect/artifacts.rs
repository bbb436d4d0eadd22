//! Follows entries: first through every level of nested catalogs, then to the artifacts.

use std::sync::Arc;

use foldhash::HashMap;
use url::Url;

use super::SiteBuilder;
use super::fetch::{ACCEPT_CATALOG, ReadMode};
use super::standard_paths::ACCEPT_STANDARD;
use crate::site::artifact::{ArtifactKind, ArtifactSource};
use crate::site::{
    Artifact, CatalogForm, ChildCatalog, EntryView, Fetched, FetchedDocument, Placeholders, StartingPoint, media_type,
};

/// This is twice what readers are told to follow, so that a catalog a little too deep is still checked.
pub const MAX_LEVELS: usize = 8;

/// A URL that one or more entries name as one kind of artifact.
struct Link {
    url: Url,
    kind: ArtifactKind,
    accept: String,
    entries: Vec<usize>,
    placeholders: Placeholders,
    /// Whether any of the entries states a digest of the content.
    has_digest: bool,
}

impl Link {
    fn read_mode(&self) -> ReadMode {
        if self.kind.is_parsed() || self.has_digest {
            ReadMode::Whole
        } else if self.kind.is_read_if_small() {
            ReadMode::IfSmall
        } else {
            ReadMode::Start
        }
    }
}

/// The links that wait to be fetched, in document order.
#[derive(Default)]
struct LinkQueue {
    links: Vec<Link>,
    positions: HashMap<(Url, ArtifactKind), usize>,
}

impl LinkQueue {
    fn add(&mut self, url: Url, kind: ArtifactKind, entry: &EntryView, placeholders: Placeholders) {
        let position = *self.positions.entry((url.clone(), kind)).or_insert(self.links.len());
        if position == self.links.len() {
            let accept = accept_header(kind, entry);
            self.links.push(Link { url, kind, accept, entries: Vec::new(), placeholders, has_digest: false });
        }
        let link = &mut self.links[position];
        link.entries.push(entry.index);
        link.has_digest |= entry.digest().is_some();
    }
}

fn accept_header(kind: ArtifactKind, entry: &EntryView) -> String {
    if kind == ArtifactKind::Catalog {
        return ACCEPT_CATALOG.into();
    }
    match entry.media_type.map(|stated| media_type::essence(stated.text())) {
        Some(stated) if media_type::is_json(stated) => format!("{stated}, application/json;q=0.9, */*;q=0.1"),
        Some(stated) if media_type::fault(stated).is_none() => format!("{stated}, */*;q=0.1"),
        _ => "*/*".into(),
    }
}

/// Gives a request for each link but a registry's, which is searched and not fetched. Then come the standard paths.
///
/// Links to one URL all read as much as the most demanding of them, so that the URL is requested once.
fn requests_for<'a>(links: &'a [Link], standard_urls: &'a [Url]) -> Vec<(&'a Url, ReadMode, &'a str)> {
    let mut modes: HashMap<&Url, ReadMode> = standard_urls.iter().map(|url| (url, ReadMode::IfSmall)).collect();
    for link in links {
        let mode = modes.entry(&link.url).or_insert(ReadMode::Start);
        *mode = link.read_mode().max(*mode);
    }
    let fetched = links.iter().filter(|link| link.kind != ArtifactKind::Registry);
    let mut requests: Vec<_> = fetched.map(|link| (&link.url, modes[&link.url], link.accept.as_str())).collect();
    requests.extend(standard_urls.iter().map(|url| (url, modes[url], ACCEPT_STANDARD)));
    requests
}

impl SiteBuilder<'_> {
    pub(super) async fn follow_entries(&mut self) {
        let mut artifacts = LinkQueue::default();
        let mut next_catalog = 0;
        while next_catalog < self.site.catalogs.len() {
            let mut nested = LinkQueue::default();
            // An inline catalog joins the list while it is being walked.
            while next_catalog < self.site.catalogs.len() {
                for entry in self.site.catalogs[next_catalog].entries.clone() {
                    self.visit_entry(entry, &mut nested, &mut artifacts);
                }
                next_catalog += 1;
            }
            self.fetch_links(nested.links, &[]).await;
        }
        let standard_urls = match &self.site.starting_point {
            StartingPoint::Site(base) => self.standard_urls(base),
            _ => Vec::new(),
        };
        let standard_answers = self.fetch_links(artifacts.links, &standard_urls).await;
        self.add_standard_answers(standard_answers);
        self.read_openapi_documents().await;
        self.spread_mechanisms();
    }

    /// Adds an entry's inline artifact to the site, or queues its URL.
    fn visit_entry(&mut self, index: usize, nested: &mut LinkQueue, artifacts: &mut LinkQueue) {
        let router = &self.fetcher.router;
        if router.reaches_nothing() && !self.site.may_be_inline(index) {
            return;
        }
        let entry = self.site.entry(index);
        let kind = entry.kind();
        let depth = entry.catalog.depth;
        if kind == ArtifactKind::Catalog && depth >= MAX_LEVELS {
            return;
        }
        let placeholders = self.site.scope.placeholders(entry.publisher());
        if let Some(data) = entry.inline().map(|data| data.handle()) {
            let has_digest = entry.digest().is_some();
            if kind == ArtifactKind::Catalog && data.node().is_object() {
                let parent = self.site.entries[index].catalog as usize;
                let form = CatalogForm::Inline(data.clone(), parent);
                let child = self.add_catalog(data.node().document().clone(), form, depth + 1);
                self.site.catalogs[parent].children.push(ChildCatalog { entry: index, catalog: child });
            }
            let content = ArtifactSource::Inline(data);
            self.add_artifact(Artifact {
                kind,
                content,
                entries: vec![index],
                placeholders,
                has_digest,
                openapi: None,
            });
            return;
        }
        let Some(link) = entry.link() else { return };
        let Ok(url) = self.site.scope.check_absolute_url(link.text(), placeholders) else { return };
        let url = router.preview_to_public(url);
        if router.route(&url).is_some() {
            let queue = if kind == ArtifactKind::Catalog { nested } else { artifacts };
            queue.add(url, kind, &entry, placeholders);
        }
    }

    /// Adds each link's artifact to the site, and returns the answers to `standard_urls`.
    async fn fetch_links(&mut self, links: Vec<Link>, standard_urls: &[Url]) -> Vec<Arc<Fetched>> {
        let mut answers = self.fetcher.get_all(requests_for(&links, standard_urls)).await.into_iter();
        for Link { url, kind, entries, placeholders, has_digest, .. } in links {
            let fetched = if kind == ArtifactKind::Registry { None } else { answers.next() };
            let content = match fetched {
                Some(fetched) => {
                    let document = self.documents.parse_as(fetched, kind);
                    if kind == ArtifactKind::Catalog {
                        self.add_nested_catalog(&document, &entries);
                    }
                    ArtifactSource::Linked(document)
                }
                None => ArtifactSource::Base(url),
            };
            self.add_artifact(Artifact { kind, content, entries, placeholders, has_digest, openapi: None });
        }
        answers.collect()
    }

    fn add_nested_catalog(&mut self, catalog: &FetchedDocument, entries: &[usize]) {
        let parents: Vec<usize> = entries.iter().map(|&entry| self.site.entries[entry].catalog as usize).collect();
        let depth = parents.iter().map(|&parent| self.site.catalogs[parent].depth + 1).min().unwrap_or(1);
        if let Some(child) = self.load_catalog(&catalog.fetched, depth) {
            for (&entry, parent) in entries.iter().zip(parents) {
                self.site.catalogs[parent].children.push(ChildCatalog { entry, catalog: child });
            }
        }
    }

    fn add_artifact(&mut self, mut artifact: Artifact) {
        artifact.kind = artifact.effective_kind();
        for &entry in &artifact.entries {
            self.site.entries[entry].artifact = Some(self.site.artifacts.len() as u32);
        }
        self.site.artifacts.push(artifact);
    }
}
