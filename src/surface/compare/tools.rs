//! Compares two releases of an MCP server's tools.

use std::collections::BTreeSet;

use serde_json::Value;

use super::apis::{Callable, ListRecorder, Matched};
use crate::surface::change::Change;
use crate::surface::model::{SourcePlace, Tool};
use crate::surface::schemas::{Comparer, References, Role, StepBudget, with_plain_references};
use crate::text::quote;

pub fn compare(lists: &mut ListRecorder, budget: &mut StepBudget) {
    let old = lists.releases.old;
    let new = lists.releases.new;
    let mut changes = |[(_, old), (_, new)]: [(&str, &Tool); 2]| tool_changes(old, new, budget);
    lists.record("tool", Matched::by_name(&old.tools, &new.tools), &mut changes);
    if lists.releases.is_first_revision {
        return;
    }
    // A client connects to one endpoint, so it loses a tool that is left only at another.
    for endpoint in old.endpoints.intersection(&new.endpoints) {
        let old_tools = old.tools_by_endpoint.get(endpoint);
        let new_tools = new.tools_by_endpoint.get(endpoint);
        if old_tools.is_none() && new_tools.is_none() {
            continue;
        }
        let old_tools = old_tools.unwrap_or(&old.tools);
        let new_tools = new_tools.unwrap_or(&new.tools);
        let mut matched = Matched::by_name(old_tools, new_tools);
        let is_recorded =
            |name: &str| old_tools.get(name) == old.tools.get(name) && new_tools.get(name) == new.tools.get(name);
        matched.retain(|name| !is_recorded(name));
        lists.endpoint = Some(endpoint);
        lists.record("tool", matched, &mut changes);
    }
    lists.endpoint = None;
}

impl Callable for Tool {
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
    if old == new {
        return Vec::new();
    }
    budget.begin_next();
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
        let old = with_plain_references(old);
        let new = with_plain_references(new);
        let mut comparer = Comparer::new(role, References::Within(&old), References::Within(&new));
        changes.extend(comparer.compare(subject, &old, &new, budget));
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
