//! Identifiers that one catalog lists more than once.

use foldhash::{HashMap, HashMapExt};

use crate::document::Node;
use crate::profiles::specs::{Check, Profile};
use crate::site::urn::Urn;
use crate::site::{Catalog, Site};

/// The site's duplicates, by the index of the later entry.
pub type Duplicates = HashMap<usize, Duplicate>;

/// An entry that repeats the identifier of an earlier one in its catalog.
#[derive(Clone, Copy)]
pub struct Duplicate {
    /// The index of the earlier entry.
    pub earlier: usize,
    /// If this is false, one of the two has a version and the other has none.
    pub same_version: bool,
}

impl Duplicate {
    pub fn breaks(self, profile: &Profile) -> bool {
        self.same_version || profile.checks(Check::VersionedRepeats)
    }
}

pub fn find(site: &Site) -> Duplicates {
    let mut found = Duplicates::new();
    for catalog in &site.catalogs {
        find_in(catalog, &mut found);
    }
    found
}

fn find_in(catalog: &Catalog, found: &mut Duplicates) {
    let version = |index: usize| catalog.entry_node(index).str("version");
    // Few identifiers repeat, so versions are looked at only for those that do.
    let mut by_name = HashMap::with_capacity(catalog.entries.len());
    let mut by_version = HashMap::new();
    for index in catalog.entries.clone() {
        let Some(identifier) = catalog.entry_node(index).str("identifier") else { continue };
        let first = *by_name.entry(identifier).or_insert(index);
        if first == index {
            continue;
        }
        by_version.entry((identifier, version(first))).or_insert(first);
        let first_of_version = *by_version.entry((identifier, version(index))).or_insert(index);
        if first_of_version != index {
            found.insert(index, Duplicate { earlier: first_of_version, same_version: true });
        } else if version(index).is_none() || version(first).is_none() {
            found.insert(index, Duplicate { earlier: first, same_version: false });
        }
    }
}

/// Maps each identifier's current spelling to the identifier as written, or to `None` if several share that spelling.
pub struct Spellings<'a>(HashMap<String, Option<&'a str>>);

impl<'a> Spellings<'a> {
    pub fn of(site: &'a Site) -> Self {
        let mut found = HashMap::new();
        for text in (0..site.entries.len()).filter_map(|index| site.entry(index).identifier).map(Node::text) {
            if let Some(urn) = Urn::parse(text) {
                let written = found.entry(urn.modernised()).or_insert(Some(text));
                if *written != Some(text) {
                    *written = None;
                }
            }
        }
        Self(found)
    }

    /// Whether no other identifier has the same current spelling as this one.
    pub fn is_alone(&self, identifier: &str) -> bool {
        Urn::parse(identifier).is_some_and(|urn| self.0.get(&urn.modernised()) == Some(&Some(identifier)))
    }
}
