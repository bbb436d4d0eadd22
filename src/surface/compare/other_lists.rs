//! Compares two releases of an MCP server's prompts and resources.

use super::apis::{Callable, ListRecorder, Matched};
use super::operations::without_variable_names;
use super::{Releases, SkipCause};
use crate::surface::change::{Change, Effect};
use crate::surface::model::{Prompt, Resource, SourcePlace};
use crate::text::quote;

pub fn compare(lists: &mut ListRecorder) {
    let Releases { old, new, is_first_revision, .. } = lists.releases;
    if is_first_revision {
        return;
    }
    for list in old.unread_lists.union(&new.unread_lists) {
        let entry = quote(&lists.recorder.entry.label());
        let reason =
            format!("the {} of {entry} were not compared in full, since their list was cut short", quote(list));
        lists.recorder.skip(SkipCause::UnreadList, reason);
    }
    let mut prompts = Matched::by_name(&old.prompts, &new.prompts);
    forget_unread(&mut prompts, "prompts", lists.releases);
    lists.record("prompt", prompts, |[(_, old), (_, new)]| prompt_changes(old, new));

    let mut resources = Matched::by_name(&old.resources, &new.resources);
    resources.rematch(without_variable_names, without_variable_names);
    forget_unread(&mut resources, "resources", lists.releases);
    lists.record("resource", resources, |[(_, old), (_, new)]| resource_changes(old, new));
}

/// A list that was cut short may hold what it seems to lack.
fn forget_unread<T>(matched: &mut Matched<T>, list: &str, releases: Releases) {
    if releases.new.unread_lists.contains(list) {
        matched.removed.clear();
    }
    if releases.old.unread_lists.contains(list) {
        matched.added.clear();
    }
}

impl Callable for Prompt {
    fn description(&self) -> &str {
        &self.description
    }

    fn source(&self) -> &SourcePlace {
        &self.source
    }

    fn signature(&self) -> String {
        Vec::from_iter(self.arguments.keys().map(String::as_str)).join(" ")
    }
}

fn prompt_changes(old: &Prompt, new: &Prompt) -> Vec<Change> {
    let mut changes = Vec::new();
    changes.extend(Change::of_text("description", &old.description, &new.description).map(|change| change.about("it")));
    changes.extend(Change::of_text("title", &old.title, &new.title).map(|change| change.about("it")));
    let subject = |name: &str| format!("the argument {}", quote(name));
    let Matched { pairs, removed, added } = Matched::by_name(&old.arguments, &new.arguments);
    for [(name, old), (_, new)] in pairs {
        let mut own = Vec::from_iter(Change::of_requirement(old.required, new.required));
        own.extend(Change::of_text("description", &old.description, &new.description));
        changes.extend(own.into_iter().map(|change| change.about(&subject(name))));
    }
    for (name, _) in removed {
        changes.push(Change::new(Effect::Unknown, "is gone").about(&subject(name)));
    }
    for (name, argument) in added {
        let mut change = Change::of_new_input(argument.required);
        change.attach_texts("", &argument.description);
        changes.push(change.about(&subject(name)));
    }
    changes
}

impl Callable for Resource {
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

fn resource_changes(old: &Resource, new: &Resource) -> Vec<Change> {
    let mut changes = Vec::new();
    if old.mime_type != new.mime_type && !old.mime_type.is_empty() {
        let effect = if new.mime_type.is_empty() { Effect::Unknown } else { Effect::Breaking };
        changes.push(Change::new(effect, format!("is no longer of type {}", quote(&old.mime_type))));
    }
    changes.extend(Change::of_text("description", &old.description, &new.description));
    changes.extend(Change::of_text("name", &old.name, &new.name));
    changes.into_iter().map(|change| change.about("it")).collect()
}
