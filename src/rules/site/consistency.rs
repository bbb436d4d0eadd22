//! Whether every agent sees the same entries, whichever mechanism it reads.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde_json::{Map, Value};
use url::Url;

use crate::document::{Node, Place};
use crate::rules::{Findings, Rule, Subject};
use crate::site::artifact::ArtifactKind;
use crate::site::{Catalog, EntryView, Form, Site};
use crate::text::{self, quote};

const MAX_COMPARED: usize = 32;
const MAX_IN_DIFF: usize = 10;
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
const ONLY_AI_CATALOG: [&str; 4] = ["trustManifests", "digest", "publisher", "extensions"];

type Key<'a> = (&'a str, Option<&'a str>);

/// The entries that one advertised catalog leads to.
struct View<'a> {
    catalog: &'a Catalog,
    entries: BTreeMap<Key<'a>, EntryView<'a>>,
    /// Every catalog that it nests was read.
    complete: bool,
}

pub fn check(site: &Site, out: &mut Findings) {
    if site.catalogs.len() < 2 {
        return;
    }
    conflicts(site, out);
    let mut distinct: Vec<View> = Vec::new();
    for view in views(site, out) {
        let overlapping: Vec<&View> = distinct.iter().filter(|earlier| earlier.overlaps(&view)).collect();
        if overlapping.iter().all(|earlier| !earlier.differences(&view).is_empty()) {
            overlapping.into_iter().for_each(|earlier| diverge(earlier, &view, out));
            distinct.push(view);
        }
    }
    side_by_side(&distinct, out);
}

/// An entry that holds a catalog stands for that catalog's entries.
fn leaves<'a>(site: &'a Site, catalog: &'a Catalog) -> impl Iterator<Item = (Key<'a>, EntryView<'a>)> {
    let containers: HashSet<usize> = catalog.nests.iter().map(|&(entry, _)| entry).collect();
    catalog
        .entries
        .clone()
        .filter(move |index| !containers.contains(index))
        .map(|index| site.entry(index))
        .filter_map(|entry| Some((entry.key()?, entry)))
}

fn conflicts(site: &Site, out: &mut Findings) {
    let mut first: HashMap<Key, EntryView> = HashMap::default();
    for (key, entry) in site.catalogs.iter().flat_map(|catalog| leaves(site, catalog)) {
        let earlier = *first.entry(key).or_insert(entry);
        if let Some((member, theirs, ours)) =
            conflict(&earlier, &entry).filter(|_| !std::ptr::eq(earlier.catalog, entry.catalog))
        {
            out.subject = Subject::Entry(entry.index);
            let message =
                format!("{} has a different {member} here than in {}", quote(key.0), theirs.document().address.uri);
            let help = "Make the two agree, best by generating both from one source. If both are meant, give each a `version`.";
            out.report(Rule::EntryConflict, ours, message, help)
                .related(theirs, "the other catalog says this")
                .once_per(format!("{key:?}"));
        }
    }
    out.subject = Subject::Site;
}

fn conflict<'a>(a: &EntryView<'a>, b: &EntryView<'a>) -> Option<(&'static str, Node<'a>, Node<'a>)> {
    let spelling = |media_type: Node| media_type.text().to_ascii_lowercase().replace(' ', "");
    let same_url =
        |x: Node, y: Node| x.same_content(y) || Url::parse(x.text()).is_ok_and(|url| Url::parse(y.text()) == Ok(url));
    match (a.media_type.zip(b.media_type), a.url.or(a.data).zip(b.url.or(b.data))) {
        (Some((x, y)), _) if spelling(x) != spelling(y) => Some(("`type`", x, y)),
        (_, Some((x, y))) if !same_url(x, y) => Some((if b.url.is_some() { "`url`" } else { "`data`" }, x, y)),
        _ => None,
    }
}

/// The advertised catalogs that have entries, without those that another one nests.
fn views<'a>(site: &'a Site, out: &mut Findings) -> Vec<View<'a>> {
    let mut seen = HashSet::default();
    let is_document =
        |&index: &usize| matches!(site.catalogs[index].form, Form::Document) && site.catalogs[index].listed() > 0;
    let mut roots: Vec<usize> = site
        .discovery
        .pointers
        .iter()
        .filter_map(|pointer| pointer.catalog)
        .filter(is_document)
        .filter(|&index| seen.insert(index))
        .collect();
    if roots.len() < 2 {
        return Vec::new();
    } else if roots.len() > MAX_COMPARED {
        roots.truncate(MAX_COMPARED);
        out.skip(
            "consistency",
            &site.address.uri,
            format!("only the first {MAX_COMPARED} advertised catalogs were compared"),
        );
    }
    let reach: Vec<Vec<usize>> = roots.iter().map(|&root| site.reachable(root)).collect();
    let is_nested = |own: &[usize]| {
        reach.iter().any(|other| other[1..].contains(&own[0]) && (!own.contains(&other[0]) || other[0] < own[0]))
    };
    let view = |reach: &Vec<usize>| {
        let catalogs = reach.iter().map(|&index| &site.catalogs[index]);
        let entries: BTreeMap<_, _> = catalogs.clone().flat_map(|catalog| leaves(site, catalog)).collect();
        let complete = catalogs.clone().all(Catalog::is_readable)
            && entries.values().all(|entry| entry.kind() != ArtifactKind::Catalog);
        View { catalog: &site.catalogs[reach[0]], entries, complete }
    };
    reach.iter().filter(|own| !is_nested(own)).map(view).filter(|view| !view.entries.is_empty()).collect()
}

impl<'a> View<'a> {
    fn uri(&self) -> &str {
        &self.catalog.document.address.uri
    }

    fn place(&self) -> Place {
        self.catalog
            .root()
            .and_then(|root| root.key("entries"))
            .map_or_else(|| self.catalog.document.place(0..0), Place::from)
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.entries.keys().any(|(identifier, _)| {
            other.entries.range((*identifier, None)..).next().is_some_and(|(key, _)| key.0 == *identifier)
        })
    }

    fn is_ai_catalog(&self) -> bool {
        self.catalog.root().and_then(|root| root.str("specVersion")) == Some("0.9")
    }

    /// An entry's members as they count against another view's: without what `entry-conflict` owns, in no order.
    fn described(&self, key: &Key, other: &Self) -> Option<Value> {
        let (entry, counterpart) = (self.entries.get(key)?, other.entries.get(key));
        let optional: &[&str] = match (self.is_ai_catalog(), other.is_ai_catalog()) {
            (false, true) => &ONLY_ARD,
            (true, false) => &ONLY_AI_CATALOG,
            _ => &[],
        };
        let counts = |name: &str| {
            counterpart.is_none_or(|theirs| {
                !["type", "url", "data"].contains(&name) && (theirs.node.has(name) || !optional.contains(&name))
            })
        };
        let mut members: Map<String, Value> = entry
            .node
            .members()
            .filter(|(name, _)| counts(name.text()))
            .map(|(name, value)| (name.text().into(), value.to_value()))
            .collect();
        members
            .values_mut()
            .filter_map(Value::as_array_mut)
            .for_each(|items| items.sort_by_cached_key(Value::to_string));
        members.sort_keys();
        Some(members.into())
    }

    fn differences(&self, other: &Self) -> Vec<Key<'a>> {
        let differs = |key: &&Key| match (self.entries.get(*key), other.entries.get(*key)) {
            (Some(ours), Some(theirs)) => {
                !ours.node.same_content(theirs.node) && self.described(key, other) != other.described(key, self)
            }
            // What could not be read may hold it.
            _ => self.complete && other.complete,
        };
        self.entries
            .keys()
            .chain(other.entries.keys().filter(|key| !self.entries.contains_key(*key)))
            .filter(differs)
            .copied()
            .collect()
    }
}

fn diverge(first: &View, second: &View, out: &mut Findings) {
    let differences = first.differences(second);
    let named = |keys: Vec<&Key>| {
        text::list(
            keys.into_iter().map(|(identifier, version)| {
                quote(&version.map_or((*identifier).into(), |version| format!("{identifier} {version}")))
            }),
            "and",
        )
    };
    let lacks = |view: &View| {
        let missing: Vec<&Key> = differences.iter().filter(|key| !view.entries.contains_key(*key)).collect();
        (!missing.is_empty()).then(|| format!("agents that read {} miss {}", view.uri(), named(missing)))
    };
    let changed: Vec<&Key> = differences
        .iter()
        .filter(|key| first.entries.contains_key(*key) && second.entries.contains_key(*key))
        .collect();
    let changed = (!changed.is_empty()).then(|| format!("they describe {} differently", named(changed)));
    let causes: Vec<String> = [lacks(second), lacks(first), changed].into_iter().flatten().collect();
    let shown = |view: &View, other: &View| -> String {
        differences
            .iter()
            .take(MAX_IN_DIFF)
            .filter_map(|key| view.described(key, other))
            .map(|entry| format!("{entry:#}\n"))
            .collect()
    };
    let diff = text::diff(first.uri(), &shown(first, second), second.uri(), &shown(second, first));
    let help = "One is probably a stale copy. Generate both from one source, or redirect one to the other.";
    out.report(
        Rule::CatalogsDiverge,
        second.place(),
        format!("two catalogs have drifted apart: {}", causes.join("; ")),
        help,
    )
    .related(first.place(), "the other catalog")
    .detail(diff);
}

fn side_by_side(views: &[View], out: &mut Findings) {
    let is_independent = |index: &usize| !views[..*index].iter().any(|earlier| earlier.overlaps(&views[*index]));
    let independent: Vec<&View> = (0..views.len()).filter(is_independent).map(|index| &views[index]).collect();
    let [first, others @ ..] = &independent[..] else { return };
    if others.is_empty() || views.iter().any(|view| !view.complete) {
        return;
    }
    let total: HashSet<&Key> = views.iter().flat_map(|view| view.entries.keys()).collect();
    let message = format!(
        "{} separate catalogs are advertised, so an agent that stops at the first sees {} of {} entries",
        independent.len(),
        first.entries.len(),
        total.len()
    );
    let help = format!(
        "Advertise one root catalog that nests the others, each as an entry of type application/ai-catalog+json with its `url`: {}.",
        text::list(others.iter().map(|view| view.uri()), "and")
    );
    let finding = out.report(Rule::MultipleCatalogs, first.place(), message, help);
    for view in others {
        finding.related(view.place(), format!("another catalog, with {}", text::count(view.entries.len(), "entry")));
    }
}
