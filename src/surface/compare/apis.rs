//! Compares two releases of the API that one entry leads to.

use std::collections::{BTreeMap, BTreeSet, btree_map};

use super::forms::form_schemas;
use super::operations::OperationComparer;
use super::renames::{self, RenameCandidate};
use super::{DifferenceKind, Recorder, Releases, SkipCause, other_lists, security, tools};
use crate::surface::change::{Change, Effect};
use crate::surface::model::{Api, Skill, SourcePlace, UnreadReason};
use crate::surface::schemas::StepBudget;
use crate::text::{self, quote};

/// One of the things that an API lists, such as a tool, an operation or a skill.
pub trait Callable {
    fn description(&self) -> &str;
    fn source(&self) -> &SourcePlace;
    /// What a renaming would leave as it is, besides the description.
    fn signature(&self) -> String;
    fn display_name(&self, key: &str) -> String {
        key.into()
    }
}

/// The members of two releases' lists, sorted into those that stay, go and come.
pub struct Matched<'a, T> {
    pub pairs: Vec<[(&'a str, &'a T); 2]>,
    pub removed: Vec<(&'a str, &'a T)>,
    pub added: Vec<(&'a str, &'a T)>,
}

impl<'a, T> Matched<'a, T> {
    pub fn by_name(old: &'a BTreeMap<String, T>, new: &'a BTreeMap<String, T>) -> Self {
        let mut matched = Self { pairs: Vec::new(), removed: Vec::new(), added: Vec::new() };
        for (name, before) in old {
            match new.get(name) {
                Some(after) => matched.pairs.push([(name, before), (name, after)]),
                None => matched.removed.push((name, before)),
            }
        }
        matched.added =
            new.iter().filter(|(name, _)| !old.contains_key(*name)).map(|(name, new)| (&**name, new)).collect();
        matched
    }

    pub fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.pairs.retain(|[_, (name, _)]| is_kept(name));
        self.removed.retain(|(name, _)| is_kept(name));
        self.added.retain(|(name, _)| is_kept(name));
    }

    /// Pairs those that are left, where they have the same key.
    pub fn rematch(&mut self, old_key: impl Fn(&str) -> String, new_key: impl Fn(&str) -> String) {
        let mut added = BTreeMap::new();
        for new in std::mem::take(&mut self.added) {
            match added.entry(new_key(new.0)) {
                btree_map::Entry::Vacant(slot) => _ = slot.insert(new),
                btree_map::Entry::Occupied(_) => self.added.push(new),
            }
        }
        for old in std::mem::take(&mut self.removed) {
            match added.remove(&old_key(old.0)) {
                Some(new) => self.pairs.push([old, new]),
                None => self.removed.push(old),
            }
        }
        self.added.extend(added.into_values());
    }
}

/// Records what happened to each tool, operation and skill. Gives the changes to the entry as a whole.
pub fn compare(releases: Releases, recorder: &mut Recorder) -> Vec<Change> {
    let Releases { old, new, .. } = releases;
    let mut changes = Vec::new();
    let has_new_login = old.needs_login == Some(false) && new.needs_login == Some(true);
    if has_new_login {
        changes.push(Change::breaking("it now needs a login"));
    } else if old.needs_login == Some(true) && new.needs_login == Some(false) {
        recorder.record("entry", recorder.entry.label(), DifferenceKind::LoginRemoved, Vec::new(), &new.source);
    } else if old.needs_login == Some(false) && !releases.is_first_revision {
        changes.extend(endpoint_login_changes(old, new));
    }
    match (old.unread, new.unread) {
        (_, Some(why @ UnreadReason::Login)) if has_new_login => {
            recorder.skip_unread(SkipCause::NewLogin, "this run", why)
        }
        (_, Some(why)) => recorder.skip_unread(SkipCause::ThisRun(why), "this run", why),
        (Some(why), _) => recorder.skip_unread(SkipCause::EarlierRelease(why), "the earlier run", why),
        (None, None) => changes.extend(top_level_changes(old, new).into_iter().map(|change| change.about("it"))),
    }
    changes.extend(endpoint_changes(old, new).into_iter().map(|change| change.about("it")));
    for path in old.unread_paths.union(&new.unread_paths) {
        let reason = format!("the path {} was not compared: it is in a file that was not read", quote(path));
        recorder.skip(SkipCause::UnreadFile, reason);
    }
    if !new.unfollowed_files.is_empty() {
        let files = text::list(new.unfollowed_files.iter().map(|file| quote(file)), "and");
        recorder.skip(SkipCause::UnreadFile, format!("the schemas in {files} were not read, and so not compared"));
    }
    let mut lists = ListRecorder { releases, recorder, endpoint: None };
    let mut budget = StepBudget::default();
    tools::compare(&mut lists, &mut budget);
    other_lists::compare(&mut lists);
    lists.record("skill", Matched::by_name(&old.skills, &new.skills), |[(_, old), (_, new)]| skill_changes(old, new));
    let forms = [old, new].map(form_schemas);
    OperationComparer::new(releases, &forms, budget).compare(&mut lists);
    changes
}

fn top_level_changes(old: &Api, new: &Api) -> Vec<Change> {
    let mut changes = Vec::from_iter(security::compare(&old.security, &new.security));
    changes.extend(set_changes("offers", &old.features, &new.features, Effect::Breaking));
    changes.extend(Change::of_text("description in its document", &old.description, &new.description));
    changes.extend(Change::of_text("set of instructions", &old.instructions, &new.instructions));
    changes
}

/// Clients that chose one of a card's endpoints are shut out by its login, even if another is still open.
fn endpoint_login_changes(old: &Api, new: &Api) -> Vec<Change> {
    let closed = new.login_endpoints.difference(&old.login_endpoints).filter(|url| old.endpoints.contains(*url));
    closed.map(|url| Change::breaking(format!("it now needs a login at {}", quote(url)))).collect()
}

/// An address that takes the place of another is a move, which clients follow. One that only goes strands its clients.
fn endpoint_changes(old: &Api, new: &Api) -> Vec<Change> {
    // A card names its endpoints whether or not they were asked.
    let is_known = |api: &Api| api.unread.is_none() || !api.endpoints.is_empty();
    if !is_known(old) || !is_known(new) {
        return Vec::new();
    }
    // The other servers of an OpenAPI document are mostly for development and staging.
    let is_openapi = !old.operations.is_empty();
    let is_loss = !is_openapi && new.endpoints.is_subset(&old.endpoints);
    set_changes("answers at", &old.endpoints, &new.endpoints, if is_loss { Effect::Breaking } else { Effect::Unknown })
}

/// Says what a set has lost, to the effect of `loss`, and what it has gained.
pub fn set_changes(verb: &str, old: &BTreeSet<String>, new: &BTreeSet<String>, loss: Effect) -> Vec<Change> {
    let mut changes = Vec::new();
    let lost: Vec<String> = old.difference(new).map(|name| quote(name)).collect();
    if !lost.is_empty() {
        changes.push(Change::new(loss, format!("no longer {verb} {}", text::list(lost, "and"))));
    }
    let gained: Vec<String> = new.difference(old).map(|name| quote(name)).collect();
    if !gained.is_empty() {
        changes.push(Change::safe(format!("now {verb} {}", text::list(gained, "and"))));
    }
    changes
}

/// Records the differences between two releases' lists of tools, operations or skills.
pub struct ListRecorder<'a, 'r, 'c> {
    pub releases: Releases<'a>,
    pub recorder: &'r mut Recorder<'c>,
    /// The endpoint whose own list is being compared, if a card has several that differ.
    pub endpoint: Option<&'a str>,
}

impl ListRecorder<'_, '_, '_> {
    pub fn record<'t, T: Callable>(
        &mut self,
        noun: &'static str,
        matched: Matched<'t, T>,
        mut changes: impl FnMut([(&'t str, &'t T); 2]) -> Vec<Change>,
    ) {
        let Matched { pairs, mut removed, mut added } = matched;
        // What a side did not read may hold what it seems to lack.
        if self.releases.new.unread.is_some() {
            removed.clear();
        }
        if self.releases.old.unread.is_some() {
            added.clear();
        }
        let endpoint = self.endpoint;
        let label = |key: &str, own: &T| match endpoint {
            Some(endpoint) => format!("{} ({endpoint})", own.display_name(key)),
            None => own.display_name(key),
        };
        let rename_candidate = |&(name, own): &(&'t str, &T)| RenameCandidate {
            name,
            clues: vec![own.description().into(), own.signature()],
        };
        let [gone, arrived] = [&removed, &added].map(|side| Vec::from_iter(side.iter().map(rename_candidate)));
        let mut only_renamed = BTreeSet::new();
        for (&(name, old), successor) in removed.iter().zip(renames::find(&gone, &arrived)) {
            let successor = successor.map(|index| added[index]);
            if let Some((new_name, new)) = successor
                && new.description() == old.description()
            {
                only_renamed.insert(new_name);
            }
            let kind = DifferenceKind::Removed(successor.map(|(name, new)| new.display_name(name)));
            self.recorder.record(noun, label(name, old), kind, Vec::new(), &self.releases.new.source);
        }
        for pair @ [_, (name, new)] in pairs.into_iter().take_while(|_| !(self.releases.is_late)()) {
            self.recorder.record(noun, label(name, new), DifferenceKind::Changed, changes(pair), new.source());
        }
        for (name, new) in added.into_iter().filter(|(name, _)| !only_renamed.contains(name)) {
            let description = Vec::from_iter(Change::of_text("description", "", new.description()));
            self.recorder.record(noun, label(name, new), DifferenceKind::Added, description, new.source());
        }
    }
}

impl Callable for Skill {
    fn description(&self) -> &str {
        &self.description
    }

    fn source(&self) -> &SourcePlace {
        &self.source
    }

    fn signature(&self) -> String {
        self.name.clone()
    }
}

fn skill_changes(old: &Skill, new: &Skill) -> Vec<Change> {
    let mut changes = Vec::from_iter(security::compare(&old.security, &new.security));
    for (verb, old, new) in
        [("takes", &old.input_modes, &new.input_modes), ("answers in", &old.output_modes, &new.output_modes)]
    {
        let is_lost = old.iter().any(|mode| media_type_for(mode, |range| new.get(range)).is_none());
        // Early cards say `text` where later ones say `text/plain`.
        let is_sure = is_lost && old.iter().chain(new).all(|mode| mode.contains('/'));
        changes.extend(set_changes(verb, old, new, if is_sure { Effect::Breaking } else { Effect::Unknown }));
    }
    let lines = |texts: &BTreeSet<String>| Vec::from_iter(texts.iter().map(String::as_str)).join("\n");
    changes.extend(Change::of_text("description", &old.description, &new.description));
    changes.extend(Change::of_text("name", &old.name, &new.name));
    changes.extend(Change::of_text("list of examples", &lines(&old.examples), &lines(&new.examples)));
    changes.extend(set_changes("has the tag", &old.tags, &new.tags, Effect::Safe));
    changes.into_iter().map(|change| change.about("it")).collect()
}

/// Looks a media type up, and then the ranges that hold it.
pub fn media_type_for<T>(media_type: &str, look_up: impl Fn(&str) -> Option<T>) -> Option<T> {
    let family = format!("{}/*", media_type.split('/').next().unwrap_or_default());
    [media_type, &family, "*/*"].into_iter().find_map(look_up)
}
