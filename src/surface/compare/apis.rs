//! Compares two releases of the API that one entry leads to.

use std::collections::{BTreeMap, BTreeSet, btree_map};

use serde_json::Value;

use super::operations::OperationComparer;
use super::renames::{self, RenameCandidate};
use super::{DifferenceKind, Recorder, security};
use crate::surface::change::{Change, Effect};
use crate::surface::model::{Api, Skill, SourcePlace, Tool};
use crate::surface::schemas::{Comparer, References, Role, StepBudget};
use crate::text::{self, quote};

/// A tool, an operation or a skill.
pub trait Callable {
    const NOUN: &str;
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
pub fn compare(old: &Api, new: &Api, recorder: &mut Recorder) -> Vec<Change> {
    let mut changes = match (old.needs_login, new.needs_login) {
        (Some(false), Some(true)) => vec![Change::breaking("it now needs a login")],
        (Some(true), Some(false)) => vec![Change::safe("it no longer needs a login")],
        _ => Vec::new(),
    };
    match (old.unread, new.unread) {
        (_, Some(why)) => recorder.skip_unread("this run", why),
        (Some(why), _) => recorder.skip_unread("the earlier one", why),
        (None, None) => changes.extend(top_level_changes(old, new).into_iter().map(|change| change.about("it"))),
    }
    if old == new {
        return changes;
    }
    let mut lists = ListRecorder { old, new, recorder };
    let mut budget = StepBudget::default();
    lists.record(Matched::by_name(&old.tools, &new.tools), |[(_, old), (_, new)]| tool_changes(old, new, &mut budget));
    lists.record(Matched::by_name(&old.skills, &new.skills), |[(_, old), (_, new)]| skill_changes(old, new));
    let mut operations = OperationComparer::new(old, new, budget);
    let matched = operations.matched(lists.recorder);
    lists.record(matched, |pair| operations.changes(pair));
    changes
}

fn top_level_changes(old: &Api, new: &Api) -> Vec<Change> {
    let mut changes = Vec::from_iter(security::compare(&old.security, &new.security));
    changes.extend(set_changes("offers", &old.features, &new.features, Effect::Breaking));
    changes.extend(set_changes("answers at", &old.endpoints, &new.endpoints, Effect::Unknown));
    changes.extend(Change::of_text("description in its document", &old.description, &new.description));
    changes.extend(Change::of_text("set of instructions", &old.instructions, &new.instructions));
    changes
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
struct ListRecorder<'a, 'r, 'c> {
    old: &'a Api,
    new: &'a Api,
    recorder: &'r mut Recorder<'c>,
}

impl ListRecorder<'_, '_, '_> {
    fn record<'t, T: Callable>(
        &mut self,
        matched: Matched<'t, T>,
        mut changes: impl FnMut([(&'t str, &'t T); 2]) -> Vec<Change>,
    ) {
        let Matched { pairs, mut removed, mut added } = matched;
        // What a side did not read may hold what it seems to lack.
        if self.new.unread.is_some() {
            removed.clear();
        }
        if self.old.unread.is_some() {
            added.clear();
        }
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
            self.recorder.record(T::NOUN, old.display_name(name), kind, Vec::new(), &self.new.source);
        }
        for pair @ [_, (name, new)] in pairs {
            self.recorder.record(T::NOUN, new.display_name(name), DifferenceKind::Changed, changes(pair), new.source());
        }
        for (name, new) in added.into_iter().filter(|(name, _)| !only_renamed.contains(name)) {
            let description = Vec::from_iter(Change::of_text("description", "", new.description()));
            self.recorder.record(T::NOUN, new.display_name(name), DifferenceKind::Added, description, new.source());
        }
    }
}

impl Callable for Tool {
    const NOUN: &str = "tool";

    fn description(&self) -> &str {
        &self.description
    }

    fn source(&self) -> &SourcePlace {
        &self.source
    }

    /// A generator may name the whole schema after the tool, so only the arguments count.
    fn signature(&self) -> String {
        let arguments = self.input_schema.as_ref().and_then(|schema| schema["properties"].as_object());
        Vec::from_iter(arguments.into_iter().flat_map(|arguments| arguments.keys().map(String::as_str))).join(" ")
    }
}

fn tool_changes(old: &Tool, new: &Tool, budget: &mut StepBudget) -> Vec<Change> {
    let mut changes = hint_changes(old, new);
    changes.extend(Change::of_text("description", &old.description, &new.description));
    changes.extend(Change::of_text("title", &old.title, &new.title));
    match (&old.output_schema, &new.output_schema) {
        (Some(_), None) => changes.push(Change::breaking("no longer promises a structured result")),
        (None, Some(_)) => changes.push(Change::safe("now promises a structured result")),
        _ => {}
    }
    let mut changes: Vec<Change> = changes.into_iter().map(|change| change.about("it")).collect();
    let mut schemas = |role, subject, old: &Option<Value>, new: &Option<Value>| {
        let Some((old, new)) = old.as_ref().zip(new.as_ref()) else { return };
        changes.extend(
            Comparer::new(role, References::Within(old), References::Within(new)).compare(subject, old, new, budget),
        );
    };
    schemas(Role::Arguments, "the input", &old.input_schema, &new.input_schema);
    schemas(Role::Result, "the result", &old.output_schema, &new.output_schema);
    changes
}

fn hint_changes(old: &Tool, new: &Tool) -> Vec<Change> {
    let names: BTreeSet<&String> = old.hints.keys().chain(new.hints.keys()).collect();
    let change = |name: &String| {
        let by_default = ["destructiveHint", "openWorldHint"].contains(&name.as_str());
        let [was, is] = [old, new].map(|tool| tool.hints.get(name).copied().unwrap_or(by_default));
        if was == is {
            None
        } else if name == "readOnlyHint" && was {
            Some(Change::breaking("was read-only, and may now write (`readOnlyHint`)"))
        } else {
            Some(Change::safe(format!("now has {} {is}", quote(name))))
        }
    };
    names.into_iter().filter_map(change).collect()
}

impl Callable for Skill {
    const NOUN: &str = "skill";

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
