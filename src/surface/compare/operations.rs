//! Compares two releases of the operations and webhooks of an OpenAPI document.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::apis::{Callable, ListRecorder, Matched, media_type_for, set_changes};
use super::forms::{FormSchemas, field_name, form_body};
use super::{Releases, security};
use crate::surface::change::{Change, Effect};
use crate::surface::model::{Api, Message, Operation, Parameter, SourcePlace};
use crate::surface::schemas::{Comparer, References, Role, StepBudget, StoredSchema};
use crate::text::quote;

/// The schema that allows any value.
static ANYTHING: Value = Value::Bool(true);

impl Callable for Operation {
    fn description(&self) -> &str {
        if self.description.is_empty() { &self.summary } else { &self.description }
    }

    fn source(&self) -> &SourcePlace {
        &self.source
    }

    fn signature(&self) -> String {
        self.operation_id.clone()
    }

    fn display_name(&self, route: &str) -> String {
        if self.operation_id.is_empty() { route.into() } else { format!("{} ({route})", self.operation_id) }
    }
}

/// Compares the operations of two documents, and remembers the schemas that they share.
pub struct OperationComparer<'a> {
    releases: Releases<'a>,
    /// Those of the old release and of the new one.
    forms: &'a [FormSchemas<'a>; 2],
    parameters: Comparer<'a>,
    bodies: Comparer<'a>,
    results: Comparer<'a>,
    budget: StepBudget,
}

/// Who writes a message: the API's caller, or the API.
#[derive(Clone, Copy)]
enum Sender {
    Caller,
    Api,
}

impl<'a> OperationComparer<'a> {
    pub fn new(releases: Releases<'a>, forms: &'a [FormSchemas<'a>; 2], budget: StepBudget) -> Self {
        let old = References::Table(&releases.old.schemas);
        let new = References::Table(&releases.new.schemas);
        let [parameters, bodies, results] =
            [Role::Parameter, Role::RequestBody, Role::Result].map(|role| Comparer::new(role, old, new));
        Self { releases, forms, parameters, bodies, results, budget }
    }

    pub fn compare(&mut self, lists: &mut ListRecorder) {
        let Releases { old, new, is_first_revision, .. } = self.releases;
        // Neither the name of a path's parameter counts, nor where the server's URL ends and the path begins.
        let mut operations = Matched::by_name(&old.operations, &new.operations);
        operations.rematch(without_variable_names, without_variable_names);
        operations.rematch(|route| as_sent(base_path(old), route), |route| as_sent(base_path(new), route));
        self.forget_unread(&mut operations);
        lists.record("operation", operations, |pair| self.operation_changes(pair));
        if !is_first_revision {
            let mut webhooks = Matched::by_name(&old.webhooks, &new.webhooks);
            self.forget_unread(&mut webhooks);
            lists.record("webhook", webhooks, |[(_, old), (_, new)]| {
                self.budget.begin_next();
                self.webhook_changes(old, new)
            });
        }
    }

    /// A path that was not read may hold what it seems to lack.
    fn forget_unread(&self, matched: &mut Matched<Operation>) {
        let is_read =
            |api: &Api, route: &str| !api.unread_paths.contains(route.split_once(' ').map_or("", |(_, path)| path));
        matched.removed.retain(|(route, _)| is_read(self.releases.new, route));
        matched.added.retain(|(route, _)| is_read(self.releases.old, route));
    }

    fn operation_changes(
        &mut self,
        [(old_route, old), (new_route, new)]: [(&'a str, &'a Operation); 2],
    ) -> Vec<Change> {
        self.budget.begin_next();
        let mut changes = Vec::from_iter(security::compare(&old.security, &new.security));
        if old.operation_id != new.operation_id && !old.operation_id.is_empty() {
            changes.push(Change::new(Effect::Unknown, format!("had the `operationId` {}", quote(&old.operation_id))));
        }
        if old_route != new_route {
            changes.push(Change::safe(format!("was written {}", quote(old_route))));
        }
        changes.extend(text_changes(old, new));
        let mut changes: Vec<Change> = changes.into_iter().map(|change| change.about("it")).collect();

        let unread: BTreeSet<&str> = old.unread_parts.union(&new.unread_parts).map(String::as_str).collect();
        changes.extend(unread.iter().map(|part| unread_part(part)));
        let mut old_parameters = by_position(old_route, old);
        let mut new_parameters = by_position(new_route, new);
        // A form may be written as parameters on one side, and as a body on the other.
        let [old_forms, new_forms] = self.forms;
        let became_body = old_forms.get(old_route).zip(form_body(new));
        let became_parameters = form_body(old).zip(new_forms.get(new_route));
        let form = became_body.or(became_parameters);
        if form.is_some() {
            old_parameters.retain(|key, _| field_name(key).is_none());
            new_parameters.retain(|key, _| field_name(key).is_none());
        }
        for (key, &(name, new)) in &new_parameters {
            let old = old_parameters.get(key).map(|&(_, old)| old);
            if old.is_some() || !unread.contains("parameters") {
                changes.extend(self.parameter(&describe_parameter(name), old, new));
            }
        }
        for (key, (name, _)) in &old_parameters {
            if !new_parameters.contains_key(key) && !unread.contains("parameters") {
                changes.push(Change::new(Effect::Unknown, "is gone").about(&describe_parameter(name)));
            }
        }
        if let Some((old_form, new_form)) = form {
            changes.extend(self.bodies.compare("the form", old_form, new_form, &mut self.budget));
        } else if !unread.contains("body") {
            changes.extend(self.body(old.body.as_ref(), new.body.as_ref()));
        }
        changes.extend(self.responses(old, new, &unread));
        if !self.releases.is_first_revision {
            changes.extend(self.callback_changes(old, new, unread.contains("callbacks")));
        }
        changes
    }

    fn callback_changes(&mut self, old: &'a Operation, new: &'a Operation, some_are_unread: bool) -> Vec<Change> {
        let mut matched = Matched::by_name(&old.callbacks, &new.callbacks);
        // A callback's name is never sent, so it only tells apart those that share a method and a URL.
        let without_name = |key: &str| key.split_once(": ").map_or(key, |(_, route)| route).to_owned();
        matched.rematch(without_name, without_name);
        let Matched { pairs, removed, added } = matched;
        let subject = |route: &str| format!("the callback {}", quote(route));
        let mut changes = Vec::new();
        for [(route, old), (_, new)] in pairs {
            let own = self.webhook_changes(old, new);
            changes.extend(own.into_iter().map(|change| change.about(&format!("in {},", subject(route)))));
        }
        if !some_are_unread {
            changes.extend(removed.iter().map(|(route, _)| Change::breaking("is gone").about(&subject(route))));
            changes.extend(added.iter().map(|(route, _)| Change::safe("is new").about(&subject(route))));
        }
        changes
    }

    /// The API sends the request of a webhook or a callback, so that request is a promise, as a response is.
    fn webhook_changes(&mut self, old: &'a Operation, new: &'a Operation) -> Vec<Change> {
        let mut changes = Vec::from_iter(text_changes(old, new).into_iter().map(|change| change.about("it")));
        if let Some(part) = old.unread_parts.union(&new.unread_parts).next() {
            changes.push(unread_part(part));
            return changes;
        }
        for (key, before) in &old.parameters {
            let subject = describe_parameter(key);
            let after = new.parameters.get(key);
            if before.required && !after.is_some_and(|after| after.required) {
                changes.push(Change::breaking("may now be missing").about(&subject));
            }
            if let Some(after) = after {
                changes.extend(self.results.compare_stored(&subject, &before.schema, &after.schema, &mut self.budget));
            }
        }
        let subject = "its payload";
        match (&old.body, &new.body) {
            (Some(old), Some(new)) => changes.extend(self.content(subject, old, new, Sender::Api)),
            (Some(_), None) => changes.push(Change::breaking("is gone").about(subject)),
            (None, Some(_)) => changes.push(Change::safe("is new").about(subject)),
            (None, None) => {}
        }
        changes
    }

    fn parameter(&mut self, subject: &str, old: Option<&'a Parameter>, new: &'a Parameter) -> Vec<Change> {
        let Some(old) = old else {
            let mut change = Change::of_new_input(new.required);
            change.attach_texts("", &new.description);
            return vec![change.about(subject)];
        };
        let mut changes = Vec::from_iter(Change::of_requirement(old.required, new.required));
        if old.style != new.style {
            // A style says how a list or an object is spelt, and makes no difference to a single value.
            let has_parts = matches!(old.schema.value()["type"].as_str(), Some("array" | "object"));
            changes.push(Change::new(
                if has_parts { Effect::Breaking } else { Effect::Unknown },
                "is now spelt in another `style`",
            ));
        }
        changes.extend(Change::of_text("description", &old.description, &new.description));
        changes.extend(Change::of_deprecation(old.deprecated, new.deprecated));
        let mut changes: Vec<Change> = changes.into_iter().map(|change| change.about(subject)).collect();
        // Generators write a parameter's description in its schema too.
        let of_schema = self.parameters.compare_stored(subject, &old.schema, &new.schema, &mut self.budget);
        let unreported: Vec<Change> = of_schema.into_iter().filter(|change| !changes.contains(change)).collect();
        changes.extend(unreported);
        changes
    }

    fn body(&mut self, old: Option<&'a Message>, new: Option<&'a Message>) -> Vec<Change> {
        let subject = "the request body";
        let (old, new) = match (old, new) {
            (Some(old), Some(new)) => (old, new),
            (None, Some(new)) => return vec![Change::of_new_input(new.required).about(subject)],
            (Some(_), None) => return vec![Change::new(Effect::Unknown, "is gone").about(subject)],
            (None, None) => return Vec::new(),
        };
        let own = Change::of_requirement(old.required, new.required).into_iter();
        let mut changes = Vec::from_iter(own.map(|change| change.about(subject)));
        changes.extend(self.content(subject, old, new, Sender::Caller));
        changes
    }

    fn responses(&mut self, old: &'a Operation, new: &'a Operation, unread: &BTreeSet<&str>) -> Vec<Change> {
        let mut changes = Vec::new();
        for (status, before) in old.responses.iter().filter(|(status, _)| !unread.contains(status.as_str())) {
            let subject = format!("the {} response", crate::text::clip(status, 20));
            let mut found = match counterpart(status, &old.responses, &new.responses) {
                None => vec![Change::breaking("is gone").about(&subject)],
                Some(after) => {
                    let headers = set_changes("promises the header", &before.headers, &after.headers, Effect::Breaking);
                    let mut found = Vec::from_iter(headers.into_iter().map(|change| change.about(&subject)));
                    found.extend(self.content(&subject, before, after, Sender::Api));
                    found
                }
            };
            // A call that got an error was not working.
            if !status.starts_with('2') && (status != "default" || names_success(&old.responses)) {
                found = found.into_iter().map(Change::into_uncertain).collect();
            }
            changes.extend(found);
        }
        let added = new
            .responses
            .keys()
            .filter(|status| !old.responses.contains_key(*status) && !unread.contains(status.as_str()));
        changes.extend(added.map(|status| Change::safe(format!("it may now answer {}", quote(status)))));
        changes
    }

    fn content(&mut self, subject: &str, old: &'a Message, new: &'a Message, sender: Sender) -> Vec<Change> {
        let comparer = match sender {
            Sender::Caller => &mut self.bodies,
            Sender::Api => &mut self.results,
        };
        let mut changes = Vec::from_iter(
            Change::of_text("description", &old.description, &new.description).map(|change| change.about(subject)),
        );
        for (media_type, before) in &old.content {
            // A range, as in Spring's `*/*`, often only means that the type was not stated.
            let stated = || if media_type.ends_with("/*") { new.content.iter().next() } else { None };
            let Some((new_type, after)) =
                media_type_for(media_type, |name| new.content.get_key_value(name)).or_else(stated)
            else {
                changes.push(Change::breaking(format!("can no longer be {}", quote(media_type))).about(subject));
                continue;
            };
            changes.extend(comparer.compare_stored(subject, before, after, &mut self.budget));
            let old_item = old.item_schemas.get(media_type);
            let new_item = new.item_schemas.get(new_type);
            if !self.releases.is_first_revision && (old_item.is_some() || new_item.is_some()) {
                let [old_item, new_item] = [old_item, new_item].map(|item| item.map_or(&ANYTHING, StoredSchema::value));
                changes.extend(comparer.compare(
                    &format!("an item of {subject}"),
                    old_item,
                    new_item,
                    &mut self.budget,
                ));
            }
        }
        let added = new.content.keys().filter(|media_type| !old.content.contains_key(*media_type));
        changes
            .extend(added.map(|media_type| Change::safe(format!("can now be {}", quote(media_type))).about(subject)));
        // One schema often serves several media types.
        let mut said = foldhash::HashSet::default();
        changes.retain(|change| said.insert(change.text.clone()));
        changes
    }
}

fn text_changes(old: &Operation, new: &Operation) -> Vec<Change> {
    let mut changes = Vec::from_iter(Change::of_text("summary", &old.summary, &new.summary));
    changes.extend(Change::of_text("description", &old.description, &new.description));
    changes.extend(Change::of_deprecation(old.deprecated, new.deprecated));
    changes
}

fn unread_part(part: &str) -> Change {
    Change::new(Effect::Unread, format!("{} is in a file that was not read", quote(part)))
}

/// Whether a 2xx response is listed. If none is, `default` stands for success.
fn names_success(responses: &BTreeMap<String, Message>) -> bool {
    responses.keys().any(|status| status.starts_with('2'))
}

/// The response that now stands for a status: its own, its range's, or for a range, the first within it.
fn counterpart<'a>(
    status: &str,
    old: &BTreeMap<String, Message>,
    responses: &'a BTreeMap<String, Message>,
) -> Option<&'a Message> {
    let class = if status == "default" && !names_success(old) { '2' } else { status.chars().next()? };
    let first_in_class = || responses.range(class.to_string()..).next().filter(|(other, _)| other.starts_with(class));
    let is_range = status.ends_with("XX") || status == "default";
    let own = responses.get(status).or_else(|| responses.get(&format!("{class}XX")));
    own.or_else(|| match first_in_class() {
        Some((_, response)) => is_range.then_some(response),
        None => responses.get("default"),
    })
}

fn describe_parameter(key: &str) -> String {
    let (place, name) = key.split_once(' ').unwrap_or(("", key));
    format!("the {} parameter {}", crate::text::clip(place, 20), quote(name))
}

/// An operation's parameters with their keys, where one in the path is known by its position.
fn by_position<'a>(route: &str, operation: &'a Operation) -> BTreeMap<String, (&'a str, &'a Parameter)> {
    let in_path: BTreeMap<&str, usize> = route.split(['{', '}']).skip(1).step_by(2).zip(0..).collect();
    let keyed = operation.parameters.iter().map(|(key, parameter)| {
        let position = key.strip_prefix("path ").and_then(|name| in_path.get(name));
        (position.map_or_else(|| key.clone(), |position| format!("path #{position}")), (key.as_str(), parameter))
    });
    keyed.collect()
}

/// Spells a route with its base path, and without the names of its parameters.
fn as_sent(base_path: &str, route: &str) -> String {
    without_variable_names(route).replacen(' ', &format!(" {base_path}"), 1)
}

/// Spells a template such as `/orders/{id}` as `/orders/{}`.
pub fn without_variable_names(template: &str) -> String {
    Vec::from_iter(template.split(['{', '}']).step_by(2)).join("{}")
}

fn base_path(api: &Api) -> &str {
    let url = api.endpoints.first().map_or("", String::as_str);
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    after_scheme.find('/').map(|start| &after_scheme[start..]).filter(|path| path.len() < 200).unwrap_or_default()
}
