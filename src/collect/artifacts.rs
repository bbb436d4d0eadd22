//! Follows entries: first through every level of nested catalogs, then to the artifacts.

use foldhash::HashMap;
use url::Url;

use super::Work;
use super::fetch::{ACCEPT_CATALOG, Read};
use super::head_start::FIRST_LINKS;
use crate::site::artifact::{ArtifactKind, ArtifactSource};
use crate::site::{Artifact, CatalogForm, EntryView, FetchedDocument, Placeholders, media_type};

/// Twice what readers are told to follow, so that a catalog a little too deep is still checked.
pub const MAX_LEVELS: usize = 8;

/// A URL that entries name as one kind of artifact.
struct Link {
    url: Url,
    kind: ArtifactKind,
    accept: String,
    entries: Vec<usize>,
    placeholders: Placeholders,
    digested: bool,
}

/// In document order.
#[derive(Default)]
struct Links {
    list: Vec<Link>,
    index: HashMap<(Url, ArtifactKind), usize>,
}

impl Links {
    fn add(&mut self, url: Url, kind: ArtifactKind, entry: &EntryView, placeholders: Placeholders) {
        let position = *self.index.entry((url.clone(), kind)).or_insert(self.list.len());
        if position == self.list.len() {
            let accept = match entry.media_type.map(|stated| media_type::essence(stated.text())) {
                _ if kind == ArtifactKind::Catalog => ACCEPT_CATALOG.into(),
                Some(stated) if media_type::is_json(stated) => format!("{stated}, application/json;q=0.9, */*;q=0.1"),
                Some(stated) if media_type::fault(stated).is_none() => format!("{stated}, */*;q=0.1"),
                _ => "*/*".into(),
            };
            self.list.push(Link { url, kind, accept, entries: Vec::new(), placeholders, digested: false });
        }
        self.list[position].entries.push(entry.index);
        self.list[position].digested |= entry.digest().is_some();
    }
}

impl Link {
    fn read(&self) -> Read {
        match self.kind {
            kind if kind.is_parsed() || self.digested => Read::Whole,
            kind if kind.is_read_if_small() => Read::Small,
            _ => Read::Start,
        }
    }
}

/// The most that any link wants of each URL, so that it is asked for once.
type Reads = HashMap<Url, Read>;

fn reads_of(links: &[Link]) -> Reads {
    let mut reads = Reads::default();
    for link in links {
        let read = reads.entry(link.url.clone()).or_insert(Read::Start);
        *read = link.read().max(*read);
    }
    reads
}

/// A registry's base URL is searched, and not fetched.
fn requests_for<'a>(links: &'a [Link], reads: &Reads) -> Vec<(&'a Url, Read, &'a str)> {
    let fetched = links.iter().filter(|link| link.kind != ArtifactKind::Registry);
    fetched.map(|link| (&link.url, reads[&link.url], link.accept.as_str())).collect()
}

impl Work<'_> {
    pub(super) async fn follow_entries(&mut self) {
        let (mut artifacts, mut next) = (Links::default(), 0);
        while next < self.site.catalogs.len() {
            let mut nested = Links::default();
            // An inline catalog joins the list while it is being walked.
            while next < self.site.catalogs.len() {
                for entry in self.site.catalogs[next].entries.clone() {
                    self.sort_entry(entry, &mut nested, &mut artifacts);
                }
                next += 1;
            }
            let reads = reads_of(&nested.list);
            self.fetch_links(nested.list, &reads).await;
        }
        self.fetch_artifacts(artifacts.list).await;
        self.spread_mechanisms();
    }

    async fn fetch_artifacts(&mut self, mut links: Vec<Link>) {
        let reads = reads_of(&links);
        if self.may_probe && self.site.live && links.len() > 2 * FIRST_LINKS {
            let rest = links.split_off(FIRST_LINKS);
            self.fetch_links(links, &reads).await;
            self.probe_while_fetching(&requests_for(&rest, &reads)).await;
            links = rest;
        }
        self.fetch_links(links, &reads).await;
    }

    /// Takes in an entry's inline artifact, or queues its URL.
    fn sort_entry(&mut self, index: usize, nested: &mut Links, artifacts: &mut Links) {
        let transport = &self.fetcher.transport;
        if transport.reaches_nothing() && !self.site.may_be_inline(index) {
            return;
        }
        let entry = self.site.entry(index);
        let (kind, depth) = (entry.kind(), entry.catalog.depth);
        if kind == ArtifactKind::Catalog && depth >= MAX_LEVELS {
            return;
        }
        let placeholders = self.site.scope.placeholders(entry.publisher());
        if let Some(data) = entry.inline().map(|data| data.handle()) {
            let digested = entry.digest().is_some();
            if kind == ArtifactKind::Catalog && data.node().is_object() {
                let parent = self.site.entries[index].catalog as usize;
                let child = self.add_catalog(
                    data.node().document().clone(),
                    CatalogForm::Inline(data.clone(), parent),
                    depth + 1,
                );
                self.site.catalogs[parent].nests.push((index, child));
            }
            self.add_artifact(Artifact {
                kind,
                content: ArtifactSource::Inline(data),
                entries: vec![index],
                placeholders,
                digested,
            });
        } else if let Some(Ok(url)) =
            entry.link().map(|link| self.site.scope.check_absolute_url(link.text(), placeholders))
        {
            let url = transport.unpreviewed(url);
            if transport.route(&url).is_some() {
                (if kind == ArtifactKind::Catalog { nested } else { artifacts }).add(url, kind, &entry, placeholders);
            }
        }
    }

    async fn fetch_links(&mut self, links: Vec<Link>, reads: &Reads) {
        let mut answers = self.fetcher.get_all(requests_for(&links, reads)).await.into_iter();
        for Link { url, kind, entries, placeholders, digested, .. } in links {
            let fetched = if kind == ArtifactKind::Registry { None } else { answers.next() };
            let content = fetched.map_or(ArtifactSource::Base(url), |fetched| {
                ArtifactSource::Linked(self.documents.resource(fetched, kind))
            });
            if let (ArtifactKind::Catalog, ArtifactSource::Linked(resource)) = (kind, &content) {
                self.nest(resource, &entries);
            }
            self.add_artifact(Artifact { kind, content, entries, placeholders, digested });
        }
    }

    fn nest(&mut self, resource: &FetchedDocument, entries: &[usize]) {
        let parents: Vec<usize> = entries.iter().map(|&entry| self.site.entries[entry].catalog as usize).collect();
        let depth = parents.iter().map(|&parent| self.site.catalogs[parent].depth + 1).min().unwrap_or(1);
        if let Some(child) = self.load_catalog(&resource.fetched, depth) {
            for (&entry, parent) in entries.iter().zip(parents) {
                self.site.catalogs[parent].nests.push((entry, child));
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
