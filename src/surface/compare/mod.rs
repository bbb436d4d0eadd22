//! What changed for agents between two surfaces.

mod apis;
mod forms;
mod operations;
mod other_lists;
mod renames;
mod security;
#[cfg(test)]
mod tests;
mod tools;

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;

use super::change::{Change, Effect};
use super::model::{Api, Entry, SourcePlace, Surface, UnreadReason};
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
    /// What it is, such as "entry", "tool" or "operation".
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
            DifferenceKind::LoginRemoved => "no longer needs a login".into(),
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
    /// An MCP server that needed a login now lists its tools to anyone.
    LoginRemoved,
}

/// Something that was not compared, and why.
pub struct Skipped {
    /// The identifier of an entry, or `None` for the list of entries.
    pub identifier: Option<String>,
    /// The entry's index in the new site.
    pub entry: Option<usize>,
    pub place: Option<Place>,
    pub cause: SkipCause,
    /// A whole sentence, which names what was not compared.
    pub reason: String,
}

/// What kept something from being compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkipCause {
    ThisRun(UnreadReason),
    EarlierRelease(UnreadReason),
    /// A login that the earlier release did not have, which is reported as a break.
    NewLogin,
    /// One side did not read a file that an OpenAPI document refers to.
    UnreadFile,
    /// One side did not get the whole list of prompts or resources.
    UnreadList,
    /// A limit of the comparison.
    Limit,
}

/// Once `is_late` says so, no further entry is compared.
pub fn compare(old: &Surface, new: &Surface, is_late: &dyn Fn() -> bool) -> Comparison {
    let mut comparison = Comparison::default();
    let Paired { pairs, removed, added } = pair_entries(old, new);
    let is_first_revision = old.is_first_revision;
    let mut compared = HashSet::default();
    for (old, new) in pairs.into_iter().take_while(|_| !is_late()) {
        let mut recorder = Recorder { comparison: &mut comparison, entry: new };
        let mut changes = entry_changes(old, new);
        let is_same_kind = changes.iter().all(|change| change.effect != Effect::Breaking);
        // What several entries share is reported once, under the first.
        if is_same_kind && compared.insert((Arc::as_ptr(&old.offers), Arc::as_ptr(&new.offers))) {
            let releases = Releases { old: &old.offers, new: &new.offers, is_first_revision, is_late };
            changes.extend(apis::compare(releases, &mut recorder));
        }
        recorder.record("entry", new.label(), DifferenceKind::Changed, changes, &new.source);
    }

    let (gone, maybe_gone): (Vec<&Entry>, Vec<&Entry>) = removed.iter().partition(|entry| is_gone(entry, old, new));
    let [old_names, new_names] =
        [&gone, &added].map(|entries| Vec::from_iter(entries.iter().map(|entry| rename_candidate(entry))));
    for (entry, successor) in gone.iter().zip(renames::find(&old_names, &new_names)) {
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
    let of_list = |cause, reason| Skipped { identifier: None, entry: None, place: new.source.0.clone(), cause, reason };
    if let Some(why) = new.unread
        && !maybe_gone.is_empty()
    {
        let names = text::list(maybe_gone.iter().map(|entry| quote(&entry.label())), "and");
        let reason = format!("a catalog was not read, so it may still list {names}");
        comparison.skipped.push(of_list(SkipCause::ThisRun(why), reason));
    }
    if let Some(why) = old.unread {
        let reason = "a catalog of the earlier release was not read, so its entries were not compared".into();
        comparison.skipped.push(of_list(SkipCause::EarlierRelease(why), reason));
    } else {
        for entry in added {
            let changes = Vec::from_iter(Change::of_text("description", "", &entry.description));
            let mut recorder = Recorder { comparison: &mut comparison, entry };
            recorder.record("entry", entry.label(), DifferenceKind::Added, changes, &entry.source);
        }
    }
    comparison
}

/// Whether an entry that the new release seems to lack cannot be in a catalog that was not read.
fn is_gone(entry: &Entry, old: &Surface, new: &Surface) -> bool {
    let was_in_own_catalog = if old.is_first_revision {
        // Such a snapshot does not say where an entry was listed, but one that was made offline read no other site.
        old.unread == Some(UnreadReason::NotAsked)
    } else {
        entry.listed_by.is_none()
    };
    new.unread.is_none() || (new.lacks_only_foreign_catalogs && was_in_own_catalog)
}

/// The old and the new release of one API.
#[derive(Clone, Copy)]
struct Releases<'a> {
    old: &'a Api,
    new: &'a Api,
    /// The old one is from a snapshot that recorded less. See [`Surface::is_first_revision`].
    is_first_revision: bool,
    is_late: &'a dyn Fn() -> bool,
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
        for change in changes.extract_if(.., |change| matches!(change.effect, Effect::Unread | Effect::NotCompared)) {
            let cause = if change.effect == Effect::Unread { SkipCause::UnreadFile } else { SkipCause::Limit };
            self.skip(cause, format!("the {noun} {} was not compared in full: {}", quote(&name), change.text));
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

    fn skip(&mut self, cause: SkipCause, reason: String) {
        self.comparison.skipped.push(Skipped {
            identifier: Some(self.entry.identifier.clone()),
            entry: self.entry.index,
            place: self.entry.source.0.clone(),
            cause,
            reason,
        });
    }

    fn skip_unread(&mut self, cause: SkipCause, side: &str, why: UnreadReason) {
        let what_happened = match why {
            UnreadReason::NotAsked => "did not ask for it",
            UnreadReason::Login => "met a login",
            UnreadReason::Failed => "could not read all of it",
            UnreadReason::TooLarge => "found it larger than a snapshot can be",
        };
        let entry = quote(&self.entry.label());
        self.skip(cause, format!("what {entry} offers was not compared in full, since {side} {what_happened}"));
    }
}
