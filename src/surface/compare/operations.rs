//! Compares two releases of an OpenAPI operation.

use std::collections::{BTreeMap, BTreeSet};

use super::apis::{Callable, Matched, media_type_for, set_changes};
use super::{Recorder, security};
use crate::surface::change::{Change, Effect};
use crate::surface::model::{Api, Message, Operation, Parameter, SourcePlace};
use crate::surface::schemas::{Comparer, References, Role, StepBudget};
use crate::text::quote;

impl Callable for Operation {
    const NOUN: &str = "operation";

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
    old: &'a Api,
    new: &'a Api,
    parameters: Comparer<'a>,
    bodies: Comparer<'a>,
    results: Comparer<'a>,
    budget: StepBudget,
}

impl<'a> OperationComparer<'a> {
    pub fn new(old: &'a Api, new: &'a Api, budget: StepBudget) -> Self {
        let [parameters, bodies, results] = [Role::Parameter, Role::RequestBody, Role::Result]
            .map(|role| Comparer::new(role, References::Table(&old.schemas), References::Table(&new.schemas)));
        Self { old, new, parameters, bodies, results, budget }
    }

    /// Pairs operations by what is sent.
    /// Neither the name of a path's parameter counts, nor where the server's URL ends and the path begins.
    pub fn matched(&self, recorder: &mut Recorder) -> Matched<'a, Operation> {
        let mut matched = Matched::by_name(&self.old.operations, &self.new.operations);
        matched.rematch(|route| as_sent("", route), |route| as_sent("", route));
        let old_base = base_path(self.old);
        let new_base = base_path(self.new);
        matched.rematch(|route| as_sent(old_base, route), |route| as_sent(new_base, route));
        let is_read =
            |api: &Api, route: &str| !api.unread_paths.contains(route.split_once(' ').map_or("", |(_, path)| path));
        matched.removed.retain(|(route, _)| is_read(self.new, route));
        matched.added.retain(|(route, _)| is_read(self.old, route));
        for path in self.old.unread_paths.union(&self.new.unread_paths) {
            recorder.skip(format!("the path {} is described in another file", quote(path)));
        }
        matched
    }

    pub fn changes(&mut self, [(old_route, old), (new_route, new)]: [(&'a str, &'a Operation); 2]) -> Vec<Change> {
        let mut changes = Vec::from_iter(security::compare(&old.security, &new.security));
        if old.operation_id != new.operation_id && !old.operation_id.is_empty() {
            changes.push(Change::new(Effect::Unknown, format!("had the `operationId` {}", quote(&old.operation_id))));
        }
        if old_route != new_route {
            changes.push(Change::safe(format!("was written {}", quote(old_route))));
        }
        changes.extend(Change::of_text("summary", &old.summary, &new.summary));
        changes.extend(Change::of_text("description", &old.description, &new.description));
        changes.extend(Change::of_deprecation(old.deprecated, new.deprecated));
        let mut changes: Vec<Change> = changes.into_iter().map(|change| change.about("it")).collect();

        let unread: BTreeSet<&str> = old.unread_parts.union(&new.unread_parts).map(String::as_str).collect();
        changes.extend(
            unread.iter().map(|part| Change::new(Effect::NotCompared, format!("{} is in another file", quote(part)))),
        );
        let old_parameters = by_position(old_route, old);
        let new_parameters = by_position(new_route, new);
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
        if !unread.contains("body") {
            changes.extend(self.body(old.body.as_ref(), new.body.as_ref()));
        }
        changes.extend(self.responses(old, new, &unread));
        changes
    }

    fn parameter(&mut self, subject: &str, old: Option<&'a Parameter>, new: &'a Parameter) -> Vec<Change> {
        let Some(old) = old else {
            let mut change = added_input(new.required);
            change.attach_texts("", &new.description);
            return vec![change.about(subject)];
        };
        let mut changes = Vec::from_iter(required_change(old.required, new.required));
        if old.style != new.style {
            // A style says how a list or an object is spelt, and makes no difference to a single value.
            let has_parts = old.schema["type"] == "array" || old.schema["type"] == "object";
            changes.push(Change::new(
                if has_parts { Effect::Breaking } else { Effect::Unknown },
                "is now spelt in another `style`",
            ));
        }
        changes.extend(Change::of_text("description", &old.description, &new.description));
        changes.extend(Change::of_deprecation(old.deprecated, new.deprecated));
        let mut changes: Vec<Change> = changes.into_iter().map(|change| change.about(subject)).collect();
        // Generators write a parameter's description in its schema too.
        let of_schema = self.parameters.compare(subject, &old.schema, &new.schema, &mut self.budget);
        let unreported: Vec<Change> = of_schema.into_iter().filter(|change| !changes.contains(change)).collect();
        changes.extend(unreported);
        changes
    }

    fn body(&mut self, old: Option<&'a Message>, new: Option<&'a Message>) -> Vec<Change> {
        let subject = "the request body";
        let (old, new) = match (old, new) {
            (Some(old), Some(new)) => (old, new),
            (None, Some(new)) => return vec![added_input(new.required).about(subject)],
            (Some(_), None) => return vec![Change::new(Effect::Unknown, "is gone").about(subject)],
            (None, None) => return Vec::new(),
        };
        let own = required_change(old.required, new.required).into_iter();
        let mut changes = Vec::from_iter(own.map(|change| change.about(subject)));
        changes.extend(content(subject, old, new, &mut self.bodies, &mut self.budget));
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
                    found.extend(content(&subject, before, after, &mut self.results, &mut self.budget));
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

fn content<'a>(
    subject: &str,
    old: &'a Message,
    new: &'a Message,
    comparer: &mut Comparer<'a>,
    budget: &mut StepBudget,
) -> Vec<Change> {
    let mut changes = Vec::from_iter(
        Change::of_text("description", &old.description, &new.description).map(|change| change.about(subject)),
    );
    for (media_type, before) in &old.content {
        // A range, as in Spring's `*/*`, often only means that the type was not stated.
        let stated = || if media_type.ends_with("/*") { new.content.values().next() } else { None };
        match media_type_for(media_type, |name| new.content.get(name)).or_else(stated) {
            Some(after) => changes.extend(comparer.compare(subject, before, after, budget)),
            None => changes.push(Change::breaking(format!("can no longer be {}", quote(media_type))).about(subject)),
        }
    }
    let added = new.content.keys().filter(|media_type| !old.content.contains_key(*media_type));
    changes.extend(added.map(|media_type| Change::safe(format!("can now be {}", quote(media_type))).about(subject)));
    // One schema often serves several media types.
    let mut said = foldhash::HashSet::default();
    changes.retain(|change| said.insert(change.text.clone()));
    changes
}

fn added_input(is_required: bool) -> Change {
    if is_required { Change::breaking("is new, and required") } else { Change::safe("is new") }
}

fn required_change(was_required: bool, is_required: bool) -> Option<Change> {
    match (was_required, is_required) {
        (false, true) => Some(Change::breaking("is now required")),
        (true, false) => Some(Change::safe("is no longer required")),
        _ => None,
    }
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
    let outside_braces = Vec::from_iter(route.split(['{', '}']).step_by(2));
    outside_braces.join("{}").replacen(' ', &format!(" {base_path}"), 1)
}

fn base_path(api: &Api) -> &str {
    let url = api.endpoints.first().map_or("", String::as_str);
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    after_scheme.find('/').map(|start| &after_scheme[start..]).filter(|path| path.len() < 200).unwrap_or_default()
}
