//! Catalogs, and those that they nest.

use std::sync::Arc;

use url::Url;

use super::SiteBuilder;
use super::fetch::{ACCEPT_CATALOG, ReadMode};
use crate::document::Document;
use crate::site::{Catalog, CatalogForm, EntryIndexes, Fetched, StartingPoint};

impl SiteBuilder<'_> {
    /// Adds a catalog, or finds the one that is already there, and gives its index.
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

    /// Records what a URL gave when it was asked for a catalog, and gives the catalog's index if there was one.
    pub(super) fn load_catalog(&mut self, fetched: &Arc<Fetched>, depth: usize) -> Option<usize> {
        if let Some((_, known)) = self.site.catalog_urls.get(&fetched.url) {
            return *known;
        }
        let mut index = None;
        if let Some(document) = self.documents.parse_json(fetched.clone()).document {
            let added = self.add_catalog(document, CatalogForm::Document, depth);
            self.site.catalogs[added].served.push(fetched.clone());
            index = Some(added);
        }
        self.site.catalog_urls.insert(fetched.url.clone(), (fetched.clone(), index));
        index
    }

    pub(super) async fn start_at_catalog(&mut self, url: Url) {
        let fetched = self.fetcher.get(&url, ReadMode::Whole, ACCEPT_CATALOG).await;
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
                    pending.extend(catalog.children.iter().map(|child| child.catalog));
                }
            }
        }
    }
}
