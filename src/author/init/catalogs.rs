//! The catalog at the two well-known paths.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};
use url::Url;

use super::folder::Folder;
use super::{EditError, Note, Plan};
use crate::document::{Address, Document, Edit, Language, Layout, Node};
use crate::hosting::OtherSource;
use crate::profiles::specs::{AI_CATALOG_PATH, ARD_PATH, WELL_KNOWN_PATHS};
use crate::site::artifact::ArtifactKind;
use crate::web::under;

const ORDER: [&str; 11] = [
    "specVersion",
    "host",
    "entries",
    "identifier",
    "displayName",
    "type",
    "url",
    "data",
    "version",
    "description",
    "representativeQueries",
];

/// Members that one family of specs defines and the other does not, or does differently.
const SPEC_SPECIFIC_MEMBERS: [&str; 8] =
    ["trustManifest", "trustManifests", "digest", "publisher", "extensions", "metadata", "@context", "@id"];

/// What stands at one of the well-known paths.
enum CatalogFile {
    Absent,
    /// Another kind of file, a catalog that only nests the other copy, or a rule that leads to the other copy.
    LeftAlone,
    /// No file, because a route, a rule or the build supplies the catalog.
    MadeElsewhere,
    Catalog(Arc<Document>),
}

/// The two copies of the catalog, which `init` keeps in step.
pub struct Catalogs {
    /// `ard.json`, then `ai-catalog.json`, each with its well-known path.
    copies: Vec<(&'static str, CatalogFile)>,
    /// The entries of the first copy that is a catalog.
    entries: Vec<Value>,
    is_merged: bool,
}

fn entries_of(document: &Arc<Document>) -> Vec<Value> {
    document.root().into_iter().flat_map(|root| root.list("entries")).map(Node::to_value).collect()
}

fn key_of(entry: &Value) -> (String, String) {
    (entry.get("identifier").unwrap_or(entry).to_string(), entry["version"].to_string())
}

impl Catalogs {
    pub fn read(folder: &Folder, notes: &mut Vec<Note>) -> Result<Self, EditError> {
        let mut copies = Vec::new();
        for name in [ARD_PATH, AI_CATALOG_PATH] {
            copies.push((name, read_copy(folder, name, notes)?));
        }
        let mut catalogs = Self { copies, entries: Vec::new(), is_merged: false };
        let entries = catalogs.documents().next().map(entries_of);
        catalogs.entries = entries.unwrap_or_default();
        Ok(catalogs)
    }

    fn documents(&self) -> impl Iterator<Item = &Arc<Document>> {
        self.copies
            .iter()
            .filter_map(|(_, copy)| if let CatalogFile::Catalog(document) = copy { Some(document) } else { None })
    }

    pub fn are_new(&self) -> bool {
        self.documents().next().is_none()
    }

    /// Whether the site's only catalog is one that is no file. A file at the other path would then compete with it.
    pub fn are_made_elsewhere(&self) -> bool {
        self.are_new() && self.path_made_elsewhere().is_some()
    }

    fn path_made_elsewhere(&self) -> Option<&'static str> {
        self.copies.iter().find(|(_, copy)| matches!(copy, CatalogFile::MadeElsewhere)).map(|(name, _)| *name)
    }

    pub fn path_to_advertise(&self) -> &'static str {
        match self.path_made_elsewhere() {
            Some(path) if self.are_new() => path,
            _ => ARD_PATH,
        }
    }

    /// The MCP cards that the catalogs list and that are no files of the site.
    pub fn cards_elsewhere(&self, folder: &Folder) -> BTreeSet<Url> {
        let entries = self.documents().filter_map(|document| document.root()).flat_map(|root| root.list("entries"));
        let is_card = |entry: &Node| entry.str("type").map(ArtifactKind::of_media_type) == Some(ArtifactKind::McpCard);
        let urls = entries.filter(is_card).filter_map(|entry| Url::parse(entry.str("url")?).ok());
        urls.filter(|url| {
            matches!(url.scheme(), "http" | "https") && !folder.path_of(url).is_some_and(|path| folder.has(&path))
        })
        .collect()
    }

    /// Whether the copies are written for different specs, and so may differ in what only one of them knows.
    fn follow_different_specs(&self) -> bool {
        let mut versions = self.documents().map(|document| document.root().and_then(|root| root.str("specVersion")));
        versions.next().zip(versions.next()).is_some_and(|(first, second)| first != second)
    }

    /// Takes in what only the second copy says. Where the two disagree, a person's words win over those that were
    /// `derived`, and otherwise the first copy does.
    pub fn merge(&mut self, derived: &HashSet<&str>, notes: &mut Vec<Note>) {
        let others = self.documents().nth(1).map(entries_of).unwrap_or_default();
        let specs_differ = self.follow_different_specs();
        self.is_merged = true;
        let positions: HashMap<_, usize> = self.entries.iter().map(key_of).zip(0..).collect();
        for (index, other) in others.into_iter().enumerate() {
            // Two entries can share a key, and must not take in each other's members.
            if self.entries.get(index) == Some(&other) {
                continue;
            }
            let Some(&position) = positions.get(&key_of(&other)) else {
                self.entries.push(other);
                continue;
            };
            let (Some(own), Some(members)) = (self.entries[position].as_object_mut(), other.as_object()) else {
                continue;
            };
            for (name, value) in members {
                if specs_differ && SPEC_SPECIFIC_MEMBERS.contains(&name.as_str()) {
                    continue;
                }
                // An entry has `url` or `data`, and never both.
                let has_url_or_data =
                    ["url", "data"].contains(&name.as_str()) && (own.contains_key("url") || own.contains_key("data"));
                if !has_url_or_data {
                    own.entry(name).or_insert_with(|| value.clone());
                }
                let is_derived = |value: &Value| value.as_str().is_some_and(|text| derived.contains(text));
                if let Some(kept) = own.get_mut(name).filter(|kept| is_derived(kept) && !is_derived(value)) {
                    *kept = value.clone();
                }
                if own.get(name) != Some(value) && !is_derived(value) {
                    let identifier = other["identifier"].as_str().unwrap_or_default().into();
                    notes.push(Note::Overruled { identifier, member: name.clone(), lost: value.to_string() });
                }
            }
        }
    }

    pub fn take_entries(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.entries)
    }

    pub fn write(&self, folder: &Folder, entries: Vec<Value>, plan: &mut Plan) -> Result<(), EditError> {
        if self.are_made_elsewhere() {
            plan.notes.extend(entries.iter().map(|entry| Note::EntryByHand(Layout::line(entry, &ORDER))));
            return Ok(());
        }
        let first = self.documents().next();
        let first_text = match first {
            Some(document) => with_entries(document, entries.clone()),
            None => {
                // `specVersion` is AI Catalog's. ARD 0.91 ignores it.
                let host = json!({"displayName": folder.base.host_str()});
                Some(Layout::file(&json!({"specVersion": "0.9", "host": host, "entries": entries}), &ORDER))
            }
        };
        for (name, copy) in &self.copies {
            let (before, after) = match copy {
                CatalogFile::LeftAlone | CatalogFile::MadeElsewhere => continue,
                CatalogFile::Absent => ("", first_text.clone()),
                CatalogFile::Catalog(own) if first.is_some_and(|first| first.text() == own.text()) => {
                    (own.text(), first_text.clone())
                }
                CatalogFile::Catalog(own) if !self.is_merged => (own.text(), Some(own.text().into())),
                CatalogFile::Catalog(own) => {
                    (own.text(), with_entries(own, self.entries_for_second_copy(own, &entries)))
                }
            };
            plan.served.push(under(folder.base, name));
            let change = folder.change(&format!("/{name}"), before, after)?;
            let is_signed =
                matches!(copy, CatalogFile::Catalog(own) if own.root().is_some_and(|root| root.has("signature")));
            if is_signed && change.before != change.after {
                plan.notes.push(Note::BreaksSignature(change.name.clone()));
            }
            plan.add_change(change);
        }
        Ok(())
    }

    /// Gives the entries as the second copy should have them, with its own values for the members of its spec.
    fn entries_for_second_copy(&self, copy: &Arc<Document>, entries: &[Value]) -> Vec<Value> {
        let mut entries = entries.to_vec();
        if !self.follow_different_specs() {
            return entries;
        }
        let own: HashMap<_, Value> = entries_of(copy).into_iter().map(|entry| (key_of(&entry), entry)).collect();
        for entry in &mut entries {
            let (Some(own), Some(members)) = (own.get(&key_of(entry)), entry.as_object_mut()) else { continue };
            members.retain(|name, _| !SPEC_SPECIFIC_MEMBERS.contains(&name.as_str()));
            members
                .extend(SPEC_SPECIFIC_MEMBERS.iter().filter_map(|name| Some(((*name).into(), own.get(name)?.clone()))));
        }
        entries
    }
}

fn read_copy(folder: &Folder, name: &'static str, notes: &mut Vec<Note>) -> Result<CatalogFile, EditError> {
    let path = format!("/{name}");
    if let Some(source) = folder.deployment.other_source(&path) {
        if leads_to_other_copy(folder, &source, name) {
            return Ok(CatalogFile::LeftAlone);
        }
        notes.push(Note::CatalogElsewhere { path: name, reason: source.reason });
        return Ok(CatalogFile::MadeElsewhere);
    }
    let Some(text) = folder.read(&path)?.filter(|text| !text.is_empty()) else { return Ok(CatalogFile::Absent) };
    let document = Document::parse(Address::of_file(folder.shown(&path)), text.into(), Language::Json, usize::MAX);
    match document.root().and_then(|root| root.get("entries")).filter(|list| list.is_array()) {
        Some(list) if list.items().any(|entry| is_well_known(folder, entry)) => Ok(CatalogFile::LeftAlone),
        Some(_) => Ok(CatalogFile::Catalog(document.clone())),
        None if name == ARD_PATH || document.text().contains("\"entries\"") => Err(no_catalog(&document)),
        None => {
            notes.push(Note::NoCatalog(folder.shown(&path)));
            Ok(CatalogFile::LeftAlone)
        }
    }
}

fn leads_to_other_copy(folder: &Folder, source: &OtherSource, name: &str) -> bool {
    let other = if name == ARD_PATH { AI_CATALOG_PATH } else { ARD_PATH };
    let Some(destination) = &source.destination else { return false };
    destination.strip_prefix('/') == Some(other) || destination == under(folder.base, other).as_str()
}

fn is_well_known(folder: &Folder, entry: Node) -> bool {
    entry.str("url").is_some_and(|url| WELL_KNOWN_PATHS.iter().any(|path| under(folder.base, path).as_str() == url))
}

fn no_catalog(document: &Document) -> EditError {
    let cause = document.fault.as_ref().map_or("it has no `entries` array", |fault| &fault.message);
    EditError::UnusableCatalog { name: document.address.uri.clone(), cause: cause.into() }
}

fn with_entries(document: &Arc<Document>, entries: Vec<Value>) -> Option<String> {
    let list = document.root()?.get("entries")?;
    document.edited(&Edit::to_match(list, &entries.into(), &ORDER))
}
