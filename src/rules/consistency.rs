//! Whether a site's catalogs agree with each other, and how they are nested.

use foldhash::HashSet;

use super::{Sink, guesses};
use crate::document::Node;
use crate::facts::consistency::{CatalogView, EntryKey};
use crate::facts::nesting::NestedCatalog;
use crate::facts::{Facts, Subject};
use crate::site::Site;
use crate::text::{self, quote};

const MAX_IN_DIFF: usize = 10;
/// AI Catalog tells readers to follow this many levels below the root.
const MAX_DEPTH: usize = 4;

/// `entry-conflict`
pub fn entry_conflict(site: &Site, facts: &Facts, out: &mut Sink) {
    for conflict in &facts.consistency.conflicts {
        let (identifier, version) = conflict.key;
        let other = &conflict.elsewhere.document().address.uri;
        let message = format!("{} has a different `{}` here than in {other}", quote(identifier), conflict.member);
        let help =
            "Make the two agree, best by generating both from one source. If both are meant, give each a `version`.";
        let finding = out
            .report(conflict.here, message, help)
            .about(Subject::Entry(conflict.entry))
            .related(conflict.elsewhere, "the other catalog says this")
            .shared_cause(format!("{identifier} {}", version.unwrap_or_default()));
        if let Some(here) = conflict.here.parent()
            && let Some(elsewhere) = conflict.elsewhere.parent()
        {
            guesses::refresh_copy(site, [here, elsewhere], finding);
        }
    }
}

/// `catalogs-diverge`
pub fn catalogs_diverge(site: &Site, facts: &Facts, out: &mut Sink) {
    for divergence in &facts.consistency.divergences {
        let [first, second] = divergence.views.map(|view| &facts.consistency.views[view]);
        let keys = &divergence.keys;
        let mut causes = Vec::new();
        for view in [second, first] {
            if let Some(cause) = who_misses_what(view, keys) {
                causes.push(cause);
            }
        }
        let in_both = keys.iter().filter(|key| first.entries.contains_key(key) && second.entries.contains_key(key));
        if let Some(changed) = names(in_both) {
            causes.push(format!("they describe {changed} differently"));
        }
        let message = format!("two catalogs have drifted apart: {}", causes.join("; "));
        let help = "One is probably a stale copy. Generate both from one source, or redirect one to the other.";
        let diff = text::diff(first.uri(), &listing(first, second, keys), second.uri(), &listing(second, first, keys));
        let finding =
            out.report(second.place(), message, help).related(first.place(), "the other catalog").detail(diff);
        if let Some(first_entries) = first.catalog.root().and_then(|root| root.get("entries"))
            && let Some(second_entries) = second.catalog.root().and_then(|root| root.get("entries"))
        {
            guesses::refresh_copy(site, [first_entries, second_entries], finding);
        }
    }
}

/// Lists entries by identifier and version. It is `None` if there are no entries.
fn names<'k>(keys: impl Iterator<Item = &'k EntryKey<'k>>) -> Option<String> {
    let name = |(identifier, version): &EntryKey| match version {
        Some(version) => quote(&format!("{identifier} {version}")),
        None => quote(identifier),
    };
    let names = text::list(keys.map(name), "and");
    if names.is_empty() { None } else { Some(names) }
}

fn who_misses_what(view: &CatalogView, keys: &[EntryKey]) -> Option<String> {
    if view.entries.is_empty() {
        return Some(format!(
            "agents that read {} find nothing, and so see 0 of {}",
            view.uri(),
            text::count(keys.len(), "entry")
        ));
    }
    let missing = names(keys.iter().filter(|key| !view.entries.contains_key(key)))?;
    Some(format!("agents that read {} miss {missing}", view.uri()))
}

/// One side of the diff.
fn listing(view: &CatalogView, other: &CatalogView, keys: &[EntryKey]) -> String {
    let entries = keys.iter().take(MAX_IN_DIFF).filter_map(|key| view.described(key, other));
    entries.map(|entry| format!("{entry:#}\n")).collect()
}

/// `multiple-catalogs`
pub fn multiple_catalogs(_: &Site, facts: &Facts, out: &mut Sink) {
    let views = &facts.consistency.views;
    let independent: Vec<&CatalogView> = facts.consistency.independent.iter().map(|&view| &views[view]).collect();
    let [first, others @ ..] = &independent[..] else { return };
    if others.is_empty() || views.iter().any(|view| !view.complete) {
        return;
    }
    let all: HashSet<&EntryKey> = views.iter().flat_map(|view| view.entries.keys()).collect();
    let message = format!(
        "{} separate catalogs are advertised, so an agent that stops at the first sees {} of {} entries",
        independent.len(),
        first.entries.len(),
        all.len()
    );
    let help = format!(
        "Advertise one root catalog that nests the others, each as an entry of type application/ai-catalog+json with its `url`: {}.",
        text::list(others.iter().map(|view| view.uri()), "and")
    );
    let finding = out.report(first.place(), message, help);
    for view in others {
        finding.related(view.place(), format!("another catalog, with {}", text::count(view.entries.len(), "entry")));
    }
}

/// `nested-cycle`
pub fn nested_cycle(nested: &NestedCatalog, facts: &Facts, out: &mut Sink) {
    if nested.closes_cycle {
        let child = &facts.site.catalogs[nested.child].document.address.uri;
        let message = format!("this entry leads back to {child}, a catalog that contains it");
        out.report(
            place_of(nested, facts.site),
            message,
            "Remove the entry. A catalog must not nest itself or its parents.",
        );
    }
}

/// `nested-too-deep`
pub fn nested_too_deep(nested: &NestedCatalog, facts: &Facts, out: &mut Sink) {
    let depth = facts.site.catalogs[nested.child].depth;
    if depth == MAX_DEPTH + 1 && !nested.closes_cycle {
        let message = format!("this catalog is {depth} levels below the root, and agents may stop at {MAX_DEPTH}");
        out.report(place_of(nested, facts.site), message, "List it in a catalog nearer the root.");
    }
}

fn place_of<'a>(nested: &NestedCatalog, site: &'a Site) -> Node<'a> {
    let entry = site.entry(nested.entry);
    entry.url.or(entry.identifier).unwrap_or(entry.node)
}
