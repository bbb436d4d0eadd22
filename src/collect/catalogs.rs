//! Catalogs, and those that they nest.

use std::sync::Arc;

use url::Url;

use super::Work;
use super::fetch::{ACCEPT_CATALOG, Read};
use crate::document::Document;
use crate::site::{Catalog, CatalogForm, EntryIndexes, Fetched, StartingPoint};

impl Work<'_> {
    /// Adds a catalog, or finds the one that is already there.
    pub(super) fn add_catalog(&mut self, document: Arc<Document>, form: CatalogForm, depth: usize) -> usize {
        let site = &mut self.site;
        let index = site.catalogs.len();
        if matches!(form, CatalogForm::Document) {
            let known = *self.catalog_of_document.entry(Arc::as_ptr(&document)).or_insert(index);
            if known != index {
                return known;
            }
        }
        let mut catalog = Catalog::new(document, form, depth);
        let room = self.options.limits.max_items() - site.entries.len();
        site.truncated |= catalog.entry_count() > room;
        catalog.entries = site.entries.len()..site.entries.len() + catalog.entry_count().min(room);
        site.entries.resize(catalog.entries.end, EntryIndexes { catalog: index as u32, artifact: None });
        site.catalogs.push(catalog);
        index
    }

    /// Takes in what a URL gave when it was asked for a catalog.
    pub(super) fn load_catalog(&mut self, fetched: &Arc<Fetched>, depth: usize) -> Option<usize> {
        if let Some((_, known)) = self.site.catalog_urls.get(&fetched.url) {
            return *known;
        }
        let index = self
            .documents
            .json(fetched.clone())
            .document
            .map(|document| self.add_catalog(document, CatalogForm::Document, depth));
        if let Some(index) = index {
            self.site.catalogs[index].served.push(fetched.clone());
        }
        self.site.catalog_urls.insert(fetched.url.clone(), (fetched.clone(), index));
        index
    }

    pub(super) async fn start_at_catalog(&mut self, url: Url) {
        let fetched = self.fetcher.get(&url, Read::Whole, ACCEPT_CATALOG).await;
        self.load_catalog(&fetched, 0);
        self.site.starting_point = StartingPoint::CatalogUrl(url);
    }

    /// Marks each catalog with the mechanisms that lead to it, directly or through nesting.
    pub(super) fn spread_mechanisms(&mut self) {
        let site = &mut self.site;
        for pointer in &site.discovery.pointers {
            let mut pending = Vec::from_iter(pointer.catalog);
            while let Some(index) = pending.pop() {
                let catalog = &mut site.catalogs[index];
                if !catalog.via.contains(pointer.mechanism) {
                    catalog.via.insert(pointer.mechanism);
                    pending.extend(catalog.nests.iter().map(|&(_, child)| child));
                }
            }
        }
    }
}
