//! Catalogs and their entries.

use std::ops::Range;
use std::sync::Arc;

use super::artifact::ArtifactKind;
use super::{Fetched, MechanismSet};
use crate::document::{Document, Handle, Node};

/// Old or invented names of an entry's required members. Their values are judged as if they were named right.
pub const OLD_NAMES: [(&str, &str); 7] = [
    ("urn", "identifier"),
    ("id", "identifier"),
    ("name", "displayName"),
    ("mediaType", "type"),
    ("inline", "data"),
    ("uri", "url"),
    ("href", "url"),
];

/// Where a catalog's entries are written.
#[derive(Clone, Debug)]
pub enum CatalogForm {
    /// A document of its own.
    Document,
    /// An entry's `data`, in the catalog with this index.
    Inline(Handle, usize),
    /// Entries outside any catalog: those of one JSON-LD script, or the one that is made up for `probe`.
    InPage(Vec<Handle>),
}

/// A catalog that another one nests.
#[derive(Clone, Copy)]
pub struct ChildCatalog {
    /// The index of the entry that holds it.
    pub entry: usize,
    /// Its own index among the site's catalogs.
    pub catalog: usize,
}

/// A list of entries that a site publishes, such as its `ard.json`.
pub struct Catalog {
    pub document: Arc<Document>,
    pub form: CatalogForm,
    /// The requests that gave this document. Empty for an inline catalog.
    pub served: Vec<Arc<Fetched>>,
    /// How deeply it is nested. A catalog that no other holds has depth 0.
    pub depth: usize,
    /// The indexes of its entries among the site's.
    pub entries: Range<usize>,
    /// The catalogs that its entries hold.
    pub children: Vec<ChildCatalog>,
    /// The discovery mechanisms that lead to it.
    pub via: MechanismSet,
    /// Its `entries` array.
    list: Option<Handle>,
}

impl Catalog {
    pub fn new(document: Arc<Document>, form: CatalogForm, depth: usize) -> Self {
        let mut catalog = Self {
            document,
            form,
            served: Vec::new(),
            depth,
            entries: 0..0,
            children: Vec::new(),
            via: MechanismSet::default(),
            list: None,
        };
        catalog.list =
            catalog.root().and_then(|root| root.get("entries")).filter(|list| list.is_array()).map(Node::handle);
        catalog
    }

    /// The object that should hold `entries`.
    pub fn root(&self) -> Option<Node<'_>> {
        match &self.form {
            CatalogForm::Document => self.document.root(),
            CatalogForm::Inline(data, _) => Some(data.node()),
            CatalogForm::InPage(_) => None,
        }
    }

    /// Whether it has an `entries` array, or entries in a page.
    pub fn is_readable(&self) -> bool {
        self.list.is_some() || self.entry_count() > 0
    }

    /// How many entries it lists.
    pub fn entry_count(&self) -> usize {
        match &self.form {
            CatalogForm::InPage(entries) => entries.len(),
            _ => self.list.as_ref().map_or(0, |list| list.node().len()),
        }
    }

    /// The node of one of its entries. `index` counts among all the site's entries.
    pub fn entry_node(&self, index: usize) -> Node<'_> {
        let position = index - self.entries.start;
        match &self.form {
            CatalogForm::InPage(entries) => entries[position].node(),
            _ => self.list.as_ref().and_then(|list| list.node().item(position)).expect("an entry of this catalog"),
        }
    }
}

/// The indexes of an entry's catalog and artifact. It is kept small, because a site can have very many entries.
#[derive(Clone, Copy)]
pub struct EntryIndexes {
    pub catalog: u32,
    pub artifact: Option<u32>,
}

/// An entry's main members, found in one pass.
#[derive(Clone, Copy)]
pub struct EntryView<'a> {
    pub index: usize,
    pub catalog: &'a Catalog,
    pub node: Node<'a>,
    /// `identifier`, `media_type` and `version` are `None` unless they are strings.
    pub identifier: Option<Node<'a>>,
    pub media_type: Option<Node<'a>>,
    pub version: Option<Node<'a>>,
    pub url: Option<Node<'a>>,
    pub data: Option<Node<'a>>,
    /// It has a digest or a trust manifest.
    pub has_trust: bool,
    /// The entry has a member other than the common ones, which may be an old or misspelled name.
    pub has_uncommon_member: bool,
}

impl<'a> EntryView<'a> {
    pub fn new(index: usize, catalog: &'a Catalog, node: Node<'a>) -> Self {
        let mut view = Self {
            index,
            catalog,
            node,
            identifier: None,
            media_type: None,
            version: None,
            url: None,
            data: None,
            has_trust: false,
            has_uncommon_member: false,
        };
        for (key, value) in node.members() {
            match key.text() {
                "identifier" => view.identifier = Some(value),
                "type" => view.media_type = Some(value),
                "version" => view.version = Some(value),
                "url" => view.url = Some(value),
                "data" => view.data = Some(value),
                "digest" | "trustManifest" | "trustManifests" => view.has_trust = true,
                "displayName" | "description" | "tags" | "capabilities" | "representativeQueries" | "updatedAt" => {}
                _ => view.has_uncommon_member = true,
            }
        }
        if view.has_uncommon_member {
            view.read_old_names();
        }
        for member in [&mut view.identifier, &mut view.media_type, &mut view.version] {
            if member.is_some_and(|value| value.as_str().is_none()) {
                *member = None;
            }
        }
        view
    }

    /// Fills the members that are absent from those that have one of the `OLD_NAMES`.
    fn read_old_names(&mut self) {
        let node = self.node;
        let under_old_name =
            |name: &str| OLD_NAMES.iter().filter(|(_, current)| *current == name).find_map(|(old, _)| node.get(old));
        self.identifier = self.identifier.or_else(|| under_old_name("identifier"));
        self.media_type = self.media_type.or_else(|| under_old_name("type"));
        if self.url.is_none() && self.data.is_none() {
            self.data = under_old_name("data");
            if self.data.is_none() {
                self.url = under_old_name("url");
            }
        }
    }

    /// The identifier and version, by which the same entry is recognised in another catalog.
    pub fn key(&self) -> Option<(&'a str, Option<&'a str>)> {
        Some((self.identifier?.text(), self.version.map(Node::text)))
    }

    pub fn kind(&self) -> ArtifactKind {
        self.media_type.map_or(ArtifactKind::Other, |media_type| ArtifactKind::of_media_type(media_type.text()))
    }

    /// The `url`, if it is a string and there is no `data` to compete with it.
    pub fn link(&self) -> Option<Node<'a>> {
        self.url.filter(|url| url.as_str().is_some() && self.data.is_none())
    }

    /// The `data`, if there is no `url` to compete with it.
    pub fn inline(&self) -> Option<Node<'a>> {
        if self.url.is_some() { None } else { self.data }
    }

    /// Its `digest`, or in ARD's shape, the one in its manifest's subject.
    pub fn digest(&self) -> Option<Node<'a>> {
        if !self.has_trust {
            return None;
        }
        self.node.string("digest").or_else(|| self.node.get("trustManifest")?.get("subject")?.string("digest"))
    }

    pub fn publisher(&self) -> Option<&'a str> {
        super::urn::Urn::parse(self.identifier?.text()).map(|urn| urn.publisher)
    }
}
