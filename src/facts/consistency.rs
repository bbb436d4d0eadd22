//! Whether every agent sees the same entries, whichever mechanism it reads.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde_json::{Map, Value};
use url::Url;

use super::failed_requests::FailureCause;
use super::{Observations, SkippedCheck};
use crate::document::{Node, Place};
use crate::site::artifact::ArtifactKind;
use crate::site::{Catalog, CatalogForm, EntryView, Site};

const MAX_COMPARED: usize = 32;
/// A copy written for one family of specs may leave out what only the other defines or asks for.
const ONLY_ARD: [&str; 8] = [
    "displayName",
    "description",
    "representativeQueries",
    "capabilities",
    "metadata",
    "trustManifest",
    "@context",
    "@id",
];
pub const ONLY_AI_CATALOG: [&str; 4] = ["trustManifests", "digest", "publisher", "extensions"];

/// An entry's identifier and version.
pub type EntryKey<'a> = (&'a str, Option<&'a str>);

/// How the site's catalogs differ from each other.
#[derive(Default)]
pub struct Consistency<'a> {
    pub conflicts: Vec<EntryConflict<'a>>,
    /// The advertised catalogs, without exact copies.
    pub views: Vec<CatalogView<'a>>,
    pub divergences: Vec<Divergence<'a>>,
    /// The indexes of the views that share no entry with an earlier one.
    pub independent: Vec<usize>,
}

/// One identifier that leads to different things in two catalogs.
pub struct EntryConflict<'a> {
    /// The index of the later entry.
    pub entry: usize,
    pub key: EntryKey<'a>,
    /// The member in which the two differ: `type`, `url` or `data`.
    pub member: &'static str,
    pub here: Node<'a>,
    pub elsewhere: Node<'a>,
}

/// Two views that should be copies, and the entries in which they differ.
pub struct Divergence<'a> {
    pub views: [usize; 2],
    pub keys: Vec<EntryKey<'a>>,
}

/// The entries that one advertised catalog leads to.
pub struct CatalogView<'a> {
    pub catalog: &'a Catalog,
    pub entries: BTreeMap<EntryKey<'a>, EntryView<'a>>,
    /// Every catalog that it nests was read.
    pub complete: bool,
}

pub fn compare<'a>(site: &'a Site, observations: &mut Observations) -> Consistency<'a> {
    let mut found = Consistency::default();
    if site.catalogs.len() < 2 {
        return found;
    }
    found.conflicts = conflicts(site);
    let (empty, filled): (Vec<CatalogView>, Vec<CatalogView>) =
        views(site, observations).into_iter().partition(|view| view.entries.is_empty());
    for view in filled {
        found.add(view);
    }
    // An empty catalog overlaps with none, yet whoever reads it misses everything.
    for view in empty.into_iter().filter(|view| view.complete) {
        if let Some(first) = found.views.first() {
            let keys = first.entries.keys().copied().collect();
            found.divergences.push(Divergence { views: [0, found.views.len()], keys });
            found.views.push(view);
        }
    }
    found
}

impl<'a> Consistency<'a> {
    /// Adds a view with its differences from the earlier ones, unless it is an exact copy of one of them.
    fn add(&mut self, view: CatalogView<'a>) {
        let index = self.views.len();
        let overlapping = self.views.iter().enumerate().filter(|(_, earlier)| earlier.overlaps(&view));
        let divergences: Vec<Divergence> = overlapping
            .map(|(at, earlier)| Divergence { views: [at, index], keys: earlier.differences(&view) })
            .collect();
        if divergences.iter().any(|divergence| divergence.keys.is_empty()) {
            return;
        }
        if divergences.is_empty() {
            self.independent.push(index);
        }
        self.divergences.extend(divergences);
        self.views.push(view);
    }
}

/// A catalog's entries, without those that hold a nested catalog.
fn leaves<'a>(site: &'a Site, catalog: &'a Catalog) -> impl Iterator<Item = (EntryKey<'a>, EntryView<'a>)> {
    let containers: HashSet<usize> = catalog.children.iter().map(|child| child.entry).collect();
    let indexes = catalog.entries.clone().filter(move |index| !containers.contains(index));
    indexes.map(|index| site.entry(index)).filter_map(|entry| Some((entry.key()?, entry)))
}

fn conflicts(site: &Site) -> Vec<EntryConflict<'_>> {
    let mut first_by_key: HashMap<EntryKey, EntryView> = HashMap::default();
    let mut found = Vec::new();
    for (key, entry) in site.catalogs.iter().flat_map(|catalog| leaves(site, catalog)) {
        let earlier = first_by_key.entry(key).or_insert(entry);
        if !std::ptr::eq(earlier.catalog, entry.catalog)
            && let Some(conflict) = conflict(key, earlier, &entry)
        {
            found.push(conflict);
        }
    }
    found
}

fn conflict<'a>(key: EntryKey<'a>, earlier: &EntryView<'a>, entry: &EntryView<'a>) -> Option<EntryConflict<'a>> {
    let spelling = |media_type: Node| media_type.text().to_ascii_lowercase().replace(' ', "");
    let is_same =
        |a: Node, b: Node| a.same_content(b) || Url::parse(a.text()).is_ok_and(|url| Url::parse(b.text()) == Ok(url));
    if let (Some(elsewhere), Some(here)) = (earlier.media_type, entry.media_type)
        && spelling(elsewhere) != spelling(here)
    {
        return Some(EntryConflict { entry: entry.index, key, member: "type", here, elsewhere });
    }
    let elsewhere = earlier.url.or(earlier.data)?;
    let here = entry.url.or(entry.data)?;
    if is_same(elsewhere, here) {
        return None;
    }
    let member = if entry.url.is_some() { "url" } else { "data" };
    Some(EntryConflict { entry: entry.index, key, member, here, elsewhere })
}

/// The advertised catalogs, without those that another one nests.
fn views<'a>(site: &'a Site, observations: &mut Observations) -> Vec<CatalogView<'a>> {
    // An empty catalog at the chosen well-known path counts as a missing one.
    let missing = observations.failed_catalog_requests.iter().filter(|(_, failed)| failed.cause == FailureCause::Empty);
    let mut handled: HashSet<usize> =
        missing.filter_map(|(_, failed)| site.catalog_urls.get(&failed.fetched.url)?.1).collect();
    let mut roots = Vec::new();
    for index in site.discovery.pointers.iter().filter_map(|pointer| pointer.catalog) {
        let catalog = &site.catalogs[index];
        if matches!(catalog.form, CatalogForm::Document) && catalog.is_readable() && handled.insert(index) {
            roots.push(index);
        }
    }
    if roots.len() < 2 {
        return Vec::new();
    }
    if roots.len() > MAX_COMPARED {
        roots.truncate(MAX_COMPARED);
        observations.skipped_checks.push(SkippedCheck::past_limit(
            "consistency",
            &site.address.uri,
            MAX_COMPARED,
            "advertised catalogs",
        ));
    }
    let trees: Vec<Vec<usize>> = roots.iter().map(|&root| site.reachable(root)).collect();
    // Each tree starts with its root. Of two catalogs that nest each other, the earlier one counts as the outer one.
    let nests = |outer: &[usize], inner: &[usize]| {
        let is_mutual = || inner.contains(&outer[0]);
        outer[1..].contains(&inner[0]) && (!is_mutual() || outer[0] < inner[0])
    };
    let outermost = trees.iter().filter(|tree| !trees.iter().any(|other| nests(other, tree)));
    outermost.map(|tree| CatalogView::new(site, tree)).collect()
}

impl<'a> CatalogView<'a> {
    /// `tree` is a catalog, then those that it nests.
    fn new(site: &'a Site, tree: &[usize]) -> Self {
        let catalogs = tree.iter().map(|&index| &site.catalogs[index]);
        let entries: BTreeMap<_, _> = catalogs.clone().flat_map(|catalog| leaves(site, catalog)).collect();
        let complete = catalogs.clone().all(Catalog::is_readable)
            && entries.values().all(|entry| entry.kind() != ArtifactKind::Catalog);
        Self { catalog: &site.catalogs[tree[0]], entries, complete }
    }

    pub fn uri(&self) -> &str {
        &self.catalog.document.address.uri
    }

    pub fn place(&self) -> Place {
        match self.catalog.root().and_then(|root| root.key("entries")) {
            Some(key) => key.into(),
            None => self.catalog.document.place(0..0),
        }
    }

    /// Whether the two share an identifier, in any version.
    fn overlaps(&self, other: &Self) -> bool {
        self.entries.keys().any(|(identifier, _)| other.has_identifier(identifier))
    }

    fn has_identifier(&self, identifier: &'a str) -> bool {
        // Keys sort by identifier first, and `None` is the lowest version.
        let next = self.entries.range((identifier, None)..).next();
        next.is_some_and(|((found, _), _)| *found == identifier)
    }

    fn is_ai_catalog(&self) -> bool {
        self.catalog.root().and_then(|root| root.str("specVersion")) == Some("0.9")
    }

    /// An entry's members, sorted for comparison with the same entry in `other`.
    /// `type`, `url` and `data` are left out, because a difference in them is an `EntryConflict`.
    pub fn described(&self, key: &EntryKey, other: &Self) -> Option<Value> {
        let entry = self.entries.get(key)?;
        let counterpart = other.entries.get(key);
        let optional: &[&str] = match (self.is_ai_catalog(), other.is_ai_catalog()) {
            (false, true) => &ONLY_ARD,
            (true, false) => &ONLY_AI_CATALOG,
            _ => &[],
        };
        let is_compared = |name: &str| match counterpart {
            None => true,
            Some(theirs) => {
                !["type", "url", "data"].contains(&name) && (theirs.node.has(name) || !optional.contains(&name))
            }
        };
        let mut members = Map::new();
        for (name, value) in entry.node.members().filter(|(name, _)| is_compared(name.text())) {
            let mut value = value.to_value();
            if let Some(items) = value.as_array_mut() {
                items.sort_by_cached_key(Value::to_string);
            }
            members.insert(name.text().into(), value);
        }
        members.sort_keys();
        Some(members.into())
    }

    fn differences(&self, other: &Self) -> Vec<EntryKey<'a>> {
        let differs = |key: &&EntryKey| match (self.entries.get(*key), other.entries.get(*key)) {
            (Some(ours), Some(theirs)) => {
                !ours.node.same_content(theirs.node) && self.described(key, other) != other.described(key, self)
            }
            // Only one view has the entry, but a nested catalog that could not be read may hold it.
            _ => self.complete && other.complete,
        };
        let only_theirs = other.entries.keys().filter(|key| !self.entries.contains_key(*key));
        self.entries.keys().chain(only_theirs).filter(differs).copied().collect()
    }
}
