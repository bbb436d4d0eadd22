//! What changed for agents between two surfaces.

mod apis;
mod operations;
mod renames;
mod security;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;

use super::change::{Change, Effect};
use super::model::{Entry, SourcePlace, Surface, UnreadReason};
use crate::document::Place;
use crate::site::artifact::ArtifactKind;
use crate::text::{self, quote};
use renames::RenameCandidate;

/// All that differs between two releases, and what could not be compared.
#[derive(Default)]
pub struct Comparison {
    pub differences: Vec<Difference>,
    pub skipped: Vec<Skipped>,
}

/// What happened to one entry, tool, operation or skill.
pub struct Difference {
    /// The identifier of the entry that it belongs to.
    pub identifier: String,
    /// The entry's index in the new site, unless it is gone.
    pub entry: Option<usize>,
    /// "entry", "tool", "operation" or "skill".
    pub noun: &'static str,
    pub name: String,
    pub kind: DifferenceKind,
    /// Each has a whole clause for its text. The worst comes first.
    pub changes: Vec<Change>,
    /// Where to report it in the new site.
    pub place: Option<Place>,
}

impl Difference {
    pub fn breaks(&self) -> bool {
        matches!(self.kind, DifferenceKind::Removed(_))
            || self.changes.iter().any(|change| change.effect == Effect::Breaking)
    }

    /// A few words for a summary.
    pub fn headline(&self) -> String {
        let what = match &self.kind {
            DifferenceKind::Added => "is new".into(),
            DifferenceKind::Removed(Some(successor)) => format!("is gone, perhaps to be {}", quote(successor)),
            DifferenceKind::Removed(None) => "is gone".into(),
            DifferenceKind::Changed if self.breaks() => "breaks its callers".into(),
            DifferenceKind::Changed if self.changes.iter().all(|change| change.rewording.is_some()) => {
                "has new text".into()
            }
            DifferenceKind::Changed => "has changed".into(),
        };
        let headline = format!("{} {} {what}", self.noun, quote(&self.name));
        if self.noun == "entry" {
            return headline;
        }
        let entry_name = self.identifier.splitn(4, ':').last().unwrap_or_default();
        format!("{}: {headline}", text::clip(entry_name, 100))
    }
}

/// Whether something was added, removed or changed.
#[derive(Debug, PartialEq, Eq)]
pub enum DifferenceKind {
    Added,
    /// It holds the name that it has probably been given instead.
    Removed(Option<String>),
    Changed,
}

/// Something that was not compared, and why.
pub struct Skipped {
    /// The identifier of an entry, or `None` for the list of entries.
    pub identifier: Option<String>,
    pub reason: String,
}

/// Once `is_late` says so, no further entry is compared.
pub fn compare(old: &Surface, new: &Surface, is_late: &dyn Fn() -> bool) -> Comparison {
    let mut comparison = Comparison::default();
    let Paired { pairs, removed, added } = pair_entries(old, new);
    let mut compared = HashSet::default();
    for (old, new) in pairs.into_iter().take_while(|_| !is_late()) {
        let mut recorder = Recorder { comparison: &mut comparison, entry: new };
        let mut changes = entry_changes(old, new);
        let is_same_kind = changes.iter().all(|change| change.effect != Effect::Breaking);
        // What several entries share is reported once, under the first.
        if is_same_kind && compared.insert((Arc::as_ptr(&old.offers), Arc::as_ptr(&new.offers))) {
            changes.extend(apis::compare(&old.offers, &new.offers, &mut recorder));
        }
        recorder.record("entry", new.label(), DifferenceKind::Changed, changes, &new.source);
    }

    if new.unread.is_none() {
        let gone: Vec<_> = removed.iter().map(|entry| rename_candidate(entry)).collect();
        let arrived: Vec<_> = added.iter().map(|entry| rename_candidate(entry)).collect();
        for (entry, successor) in removed.iter().zip(renames::find(&gone, &arrived)) {
            comparison.differences.push(Difference {
                identifier: entry.identifier.clone(),
                entry: None,
                noun: "entry",
                name: entry.label(),
                kind: DifferenceKind::Removed(successor.map(|index| added[index].label())),
                changes: Vec::new(),
                place: new.source.0.clone(),
            });
        }
    } else if !removed.is_empty() {
        let names = text::list(removed.iter().map(|entry| quote(&entry.label())), "and");
        let reason = format!("a catalog was not read, so it may still list {names}");
        comparison.skipped.push(Skipped { identifier: None, reason });
    }
    if old.unread.is_none() {
        for entry in added {
            let changes = Vec::from_iter(Change::of_text("description", "", &entry.description));
            let mut recorder = Recorder { comparison: &mut comparison, entry };
            recorder.record("entry", entry.label(), DifferenceKind::Added, changes, &entry.source);
        }
    } else {
        let reason = "a catalog of the earlier release was not read, so its entries were not compared".into();
        comparison.skipped.push(Skipped { identifier: None, reason });
    }
    comparison
}

#[derive(Default)]
struct Paired<'a> {
    pairs: Vec<(&'a Entry, &'a Entry)>,
    removed: Vec<&'a Entry>,
    added: Vec<&'a Entry>,
}

/// Pairs entries by identifier and version. A version that takes the place of another is the same entry, released again.
fn pair_entries<'a>(old: &'a Surface, new: &'a Surface) -> Paired<'a> {
    type Versions<'a> = BTreeMap<Option<&'a str>, &'a Entry>;
    let mut by_identifier: BTreeMap<&str, [Versions; 2]> = BTreeMap::new();
    for (side, surface) in [old, new].into_iter().enumerate() {
        for entry in &surface.entries {
            by_identifier.entry(&entry.identifier).or_default()[side].insert(entry.version.as_deref(), entry);
        }
    }
    let mut paired = Paired::default();
    for [old_versions, mut new_versions] in by_identifier.into_values() {
        let mut old = Vec::new();
        for (version, before) in old_versions {
            match new_versions.remove(&version) {
                Some(after) => paired.pairs.push((before, after)),
                None => old.push(before),
            }
        }
        // Of the versions that are left, the first new ones replace the last old ones.
        let mut new = Vec::from_iter(new_versions.into_values());
        let count = old.len().min(new.len());
        let replaced = old.split_off(old.len() - count);
        paired.pairs.extend(replaced.into_iter().zip(new.drain(..count)));
        paired.removed.extend(old);
        paired.added.extend(new);
    }
    paired
}

fn entry_changes(old: &Entry, new: &Entry) -> Vec<Change> {
    let mut changes = Vec::new();
    let [old_kind, new_kind] = [old, new].map(|entry| ArtifactKind::of_media_type(&entry.media_type));
    let is_callable = |kind: ArtifactKind| kind.is_card() || kind == ArtifactKind::OpenApi;
    if old.media_type != new.media_type {
        let is_another_kind = old_kind != new_kind && is_callable(old_kind) && !new_kind.is_generic();
        let text = format!("is now of type {} (it was {})", quote(&new.media_type), quote(&old.media_type));
        changes.push(Change::new(if is_another_kind { Effect::Breaking } else { Effect::Safe }, text));
    }
    if let Some(version) = &new.version
        && old.version != new.version
    {
        changes.push(Change::safe(format!("is now at version {}", quote(version))));
    }
    changes.extend(Change::of_text("name", &old.display_name, &new.display_name));
    changes.extend(Change::of_text("description", &old.description, &new.description));
    changes.into_iter().map(|change| change.about("it")).collect()
}

fn rename_candidate(entry: &Entry) -> RenameCandidate<'_> {
    let endpoints = Vec::from_iter(entry.offers.endpoints.iter().take(4).map(String::as_str)).join(" ");
    let name = entry.identifier.rsplit(':').next().unwrap_or_default();
    RenameCandidate { name, clues: vec![entry.description.clone(), entry.display_name.clone(), endpoints] }
}

/// Adds differences to a comparison, all under one entry.
struct Recorder<'a> {
    comparison: &'a mut Comparison,
    entry: &'a Entry,
}

impl Recorder<'_> {
    fn record(
        &mut self,
        noun: &'static str,
        name: String,
        kind: DifferenceKind,
        mut changes: Vec<Change>,
        source: &SourcePlace,
    ) {
        for change in changes.extract_if(.., |change| change.effect == Effect::NotCompared) {
            self.skip(format!("the {noun} {}: {}", quote(&name), change.text));
        }
        if kind == DifferenceKind::Changed && changes.is_empty() {
            return;
        }
        changes.sort_by_key(|change| std::cmp::Reverse(change.effect));
        self.comparison.differences.push(Difference {
            identifier: self.entry.identifier.clone(),
            entry: self.entry.index,
            noun,
            name,
            kind,
            changes,
            place: source.0.clone(),
        });
    }

    fn skip(&mut self, reason: String) {
        self.comparison.skipped.push(Skipped { identifier: Some(self.entry.identifier.clone()), reason });
    }

    fn skip_unread(&mut self, side: &str, why: UnreadReason) {
        let cause = match why {
            UnreadReason::NotAsked => "did not ask for it",
            UnreadReason::Login => "met a login",
            UnreadReason::Failed => "could not read all of it",
        };
        self.skip(format!("what {} offers was not compared in full, since {side} {cause}", quote(&self.entry.label())));
    }
}
