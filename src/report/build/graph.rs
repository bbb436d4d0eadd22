//! Chooses what the discovery graph shows.

use super::Builder;
use super::overview::DistinctEntry;
use crate::document::{Address, Node};
use crate::named::Named;
use crate::policy::fingerprint::relative_name;
use crate::report::overview::choose_worst;
use crate::report::{Graph, GraphItem, MechanismResult};
use crate::site::{CatalogForm, EntryView};
use crate::text;

const MAX_CATALOGS: usize = 10;
const MAX_ENTRIES: usize = 14;
/// This many entries of each catalog are searched for a copy of an entry that is shown.
const MAX_SEARCHED: usize = 2000;
const MECHANISMS: usize = 0;
const CATALOGS: usize = 1;
const ENTRIES: usize = 2;
const ENDPOINTS: usize = 3;

/// A column, and a row of it.
type BoxId = (usize, usize);

/// A graph that is being filled in.
struct Drawing<'b, 'a> {
    builder: &'b Builder<'b, 'a>,
    graph: Graph,
}

impl Builder<'_, '_> {
    pub fn graph(&self, mechanisms: &[MechanismResult], rows: &[DistinctEntry]) -> Graph {
        let mut drawing = Drawing { builder: self, graph: Graph::default() };
        drawing.catalogs();
        for mechanism in mechanisms {
            drawing.mechanism(mechanism);
        }
        for at in choose_worst(rows.iter().map(|row| row.status), MAX_ENTRIES) {
            drawing.entry(&rows[at]);
        }
        if let Some(more) = text::beyond(rows.len(), MAX_ENTRIES) {
            drawing.add(ENTRIES, &format!("and {} more", text::thousands(more)), "absent", "listed below");
        }
        drawing.graph
    }
}

/// Catalogs past the limit share one box.
fn catalog_id(index: usize) -> BoxId {
    (CATALOGS, index.min(MAX_CATALOGS))
}

impl Drawing<'_, '_> {
    fn add(&mut self, column: usize, label: &str, status: &'static str, note: &str) -> BoxId {
        let item = GraphItem { label: self.builder.masked(label), status, note: self.builder.sentence(note) };
        self.graph.columns[column].push(item);
        (column, self.graph.columns[column].len() - 1)
    }

    fn link(&mut self, from: BoxId, to: BoxId) {
        if !self.graph.edges.contains(&[from, to]) {
            self.graph.edges.push([from, to]);
        }
    }

    fn name(&self, address: &Address) -> String {
        relative_name(self.builder.facts.site, address)
    }

    fn catalogs(&mut self) {
        let catalogs = &self.builder.facts.site.catalogs;
        for catalog in catalogs.iter().take(MAX_CATALOGS) {
            let name = if matches!(catalog.form, CatalogForm::Inline(..)) {
                "inline catalog".into()
            } else {
                self.name(&catalog.document.address)
            };
            let nested = if catalog.depth > 0 { ", nested" } else { "" };
            let copies =
                if catalog.served.len() > 1 { format!(", at {} URLs", catalog.served.len()) } else { String::new() };
            let note = format!("{}{nested}{copies}", text::count(catalog.entry_count(), "entry"));
            self.add(CATALOGS, &name, if catalog.is_readable() { "found" } else { "broken" }, &note);
        }
        if let Some(more) = text::beyond(catalogs.len(), MAX_CATALOGS) {
            self.add(CATALOGS, &format!("and {} more", text::thousands(more)), "absent", "");
        }
    }

    fn mechanism(&mut self, row: &MechanismResult) {
        let site = self.builder.facts.site;
        let status = row.status.id();
        let from = self.add(MECHANISMS, row.mechanism.id(), status, status);
        for pointer in
            site.discovery.pointers.iter().filter(|pointer| pointer.mechanism == row.mechanism).take(MAX_CATALOGS)
        {
            let advertised_url = if pointer.advertisement().is_some() { pointer.url() } else { None };
            let request = advertised_url.and_then(|url| site.catalog_urls.get(url));
            let to = match (pointer.catalog, request) {
                (Some(catalog), _) => catalog_id(catalog),
                (None, Some((dead, _))) => self.add(CATALOGS, &self.name(&dead.address), status, &dead.cause()),
                (None, None) => continue,
            };
            self.link(from, to);
        }
    }

    fn entry(&mut self, row: &DistinctEntry) {
        let facts = self.builder.facts;
        let entry = facts.site.entry(row.entry);
        let status = row.status.id();
        let note = format!("{status} · {}", entry.kind().noun());
        let id = self.add(ENTRIES, entry.identifier.map_or("(no identifier)", Node::text), status, &note);
        for catalog in self.catalogs_listing(&entry) {
            self.link(catalog_id(catalog), id);
        }
        if let Some(endpoint) = facts.artifact_facts_of(row.entry).and_then(|artifact| artifact.endpoint.as_ref()) {
            let url = self.builder.masked(&endpoint.url);
            let to = match self.graph.columns[ENDPOINTS].iter().position(|item| item.label == url) {
                Some(known) => (ENDPOINTS, known),
                None => self.add(ENDPOINTS, &url, endpoint.status.id(), &endpoint.note),
            };
            self.link(id, to);
        }
    }

    fn catalogs_listing(&self, entry: &EntryView) -> Vec<usize> {
        let site = self.builder.facts.site;
        let is_copy = |other: usize| entry.key().is_some() && site.entry(other).key() == entry.key();
        let lists_it = |catalog: &usize| site.catalogs[*catalog].entries.clone().take(MAX_SEARCHED).any(is_copy);
        (0..site.catalogs.len().min(MAX_CATALOGS))
            .filter(lists_it)
            .chain([site.entries[entry.index].catalog as usize])
            .collect()
    }
}
