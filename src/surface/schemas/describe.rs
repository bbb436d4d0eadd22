//! Turns a mismatch into a change, with its wording and its effect on callers.

use std::collections::BTreeSet;

use serde_json::Value;

use super::limits::ExceededBound;
use super::subset::{Certainty, Declaration, Mismatch, PathStep};
use super::variant::{Object, Type, canonical_text};
use super::{Direction, Role};
use crate::surface::change::{Change, Effect};
use crate::text::{self, quote};

/// A change with a predicate for its text, and the step from the schema at hand to what changed.
pub struct LocalChange<'a> {
    pub step: Option<PathStep<'a>>,
    pub change: Change,
}

pub fn local_change<'a>(
    mismatch: &Mismatch<'a>,
    certainty: Certainty,
    role: Role,
    direction: Direction,
) -> LocalChange<'a> {
    let step = match mismatch {
        Mismatch::Required(name, _)
        | Mismatch::Dependency(name, _)
        | Mismatch::Forbidden(name)
        | Mismatch::Declared(name) => Some(PathStep::Member(name)),
        _ => None,
    };
    let effect = effect_of(mismatch, certainty, role, direction);
    let text = match direction {
        Direction::Narrowing => narrowed(mismatch, role),
        Direction::Widening => widened(mismatch, role),
    };
    LocalChange { step, change: Change::new(effect, text) }
}

fn effect_of(mismatch: &Mismatch, certainty: Certainty, role: Role, direction: Direction) -> Effect {
    if matches!(mismatch, Mismatch::Keyword(_)) {
        return Effect::Unknown;
    }
    if direction != role.harmful_direction() {
        return Effect::Safe;
    }
    match (mismatch, certainty) {
        // A reader of results passes over members that it does not know.
        (Mismatch::Forbidden(_) | Mismatch::OtherMembers, _) if !role.is_input() => Effect::Additive,
        (Mismatch::Declared(_), _) if role.is_input() => Effect::Additive,
        (_, Certainty::Certain) => Effect::Breaking,
        (_, Certainty::Uncertain) => Effect::Unknown,
    }
}

/// The old schema allowed it, and the new one does not.
fn narrowed(mismatch: &Mismatch, role: Role) -> String {
    let no_longer = if role.is_input() { "no longer takes" } else { "can no longer be" };
    match mismatch {
        Mismatch::Types { allowed, .. } if allowed.is_empty() => "is no longer allowed".into(),
        Mismatch::Types { lost, allowed } if lost.len() > 2 => format!("must now be {}", types(allowed)),
        Mismatch::Types { lost, allowed } => format!("{no_longer} {}, only {}", types(lost), types(allowed)),
        Mismatch::Values(lost) => format!("{no_longer} {}", values(lost)),
        Mismatch::Unlisted(allowed) => format!("must now be {}", values(allowed)),
        Mismatch::Tagged(name, value) => format!("{no_longer} {}", tagged(name, value)),
        Mismatch::ExceededBound(ExceededBound { bound, looser: Some(looser) }) => {
            format!("is now limited to {bound} (it was {looser})")
        }
        Mismatch::ExceededBound(ExceededBound { bound, looser: None }) => format!("is now limited to {bound}"),
        Mismatch::Pattern(pattern) => format!("must now match {}", quote(pattern)),
        Mismatch::Encoding { source, target } => format!("now holds {} (it was {})", quote(target), quote(source)),
        Mismatch::Counterexample(value) => format!("{no_longer} a value such as {}", quote(value)),
        Mismatch::Repeats => "can no longer repeat an item".into(),
        Mismatch::OtherMembers => "no longer allows members that it does not name".into(),
        Mismatch::Required(_, Declaration::Present) if role.is_input() => "is now required".into(),
        Mismatch::Required(_, Declaration::Absent) if role.is_input() => "is new, and required".into(),
        Mismatch::Required(_, Declaration::Present) => "is now always there".into(),
        Mismatch::Required(_, Declaration::Absent) | Mismatch::Declared(_) => "is new".into(),
        Mismatch::Dependency(_, other) if role.is_input() => format!("now needs {} beside it", quote(other)),
        Mismatch::Dependency(_, other) => format!("now always comes with {}", quote(other)),
        Mismatch::Forbidden(_) if role.is_input() => "is no longer accepted".into(),
        Mismatch::Forbidden(_) => "is gone".into(),
        Mismatch::Keyword(keyword) => in_keyword(keyword),
    }
}

/// The new schema allows it, and the old one did not.
fn widened(mismatch: &Mismatch, role: Role) -> String {
    let now = if role.is_input() { "now also takes" } else { "can now be" };
    match mismatch {
        Mismatch::Types { lost, allowed } if lost.len() > 2 && !allowed.is_empty() => {
            format!("need no longer be {}", types(allowed))
        }
        Mismatch::Types { lost, .. } => format!("{now} {}", types(lost)),
        Mismatch::Values(gained) => format!("{now} {}", values(gained)),
        Mismatch::Unlisted(allowed) => format!("need no longer be {}", values(allowed)),
        Mismatch::Tagged(name, value) => format!("{now} {}", tagged(name, value)),
        Mismatch::ExceededBound(ExceededBound { bound, looser: Some(looser) }) => {
            format!("is now limited to {looser} (it was {bound})")
        }
        Mismatch::ExceededBound(ExceededBound { bound, looser: None }) => format!("is no longer limited to {bound}"),
        Mismatch::Pattern(pattern) => format!("need no longer match {}", quote(pattern)),
        Mismatch::Encoding { source, target } => format!("now holds {} (it was {})", quote(source), quote(target)),
        Mismatch::Counterexample(value) => format!("{now} a value such as {}", quote(value)),
        Mismatch::Repeats => "can now repeat an item".into(),
        Mismatch::OtherMembers => "now allows members that it does not name".into(),
        Mismatch::Required(_, Declaration::Present) if role.is_input() => "is no longer required".into(),
        Mismatch::Required(_, Declaration::Present) => "may now be missing".into(),
        Mismatch::Required(_, Declaration::Absent) | Mismatch::Declared(_) => "is gone".into(),
        Mismatch::Dependency(_, other) if role.is_input() => format!("no longer needs {} beside it", quote(other)),
        Mismatch::Dependency(_, other) => format!("may now come without {}", quote(other)),
        Mismatch::Forbidden(_) => "is new".into(),
        Mismatch::Keyword(keyword) => in_keyword(keyword),
    }
}

pub fn in_keyword(keyword: &str) -> String {
    format!("has changed in its `{keyword}`")
}

fn tagged(name: &str, value: &str) -> String {
    format!("an object whose {} is {}", quote(name), quote(value))
}

fn values(spellings: &[String]) -> String {
    text::list(spellings.iter().map(|text| quote(text)), "or")
}

fn types(kinds: &[Type]) -> String {
    let is_any_number = kinds.contains(&Type::Integer) && kinds.contains(&Type::Fraction);
    let name = |kind: &Type| match kind {
        Type::Integer if is_any_number => Some("a number"),
        Type::Fraction if is_any_number => None,
        Type::Integer => Some("an integer"),
        Type::Fraction => Some("a fraction"),
        Type::Null => Some("null"),
        Type::Boolean => Some("a boolean"),
        Type::String => Some("a string"),
        Type::Array => Some("a list"),
        Type::Object => Some("an object"),
    };
    text::list(kinds.iter().filter_map(name), "or")
}

/// Changes to what a model reads about one value, as opposed to what a validator does.
pub fn rewordings(old: &[&Object], new: &[&Object]) -> Vec<Change> {
    let mut changes = Vec::new();
    for keyword in ["description", "title"] {
        changes.extend(Change::of_text(keyword, &text_under(old, keyword), &text_under(new, keyword)));
    }
    let default = |parts: &[&Object]| parts.iter().find_map(|part| part.get("default")).map(canonical_text);
    match (default(old), default(new)) {
        (old, Some(new)) if old.as_ref() != Some(&new) => {
            changes.push(Change::safe(format!("now defaults to {}", quote(&new))))
        }
        (Some(old), None) => changes.push(Change::safe(format!("no longer defaults to {}", quote(&old)))),
        _ => {}
    }
    let is_deprecated = |parts: &[&Object]| parts.iter().any(|part| part.get("deprecated") == Some(&Value::Bool(true)));
    changes.extend(Change::of_deprecation(is_deprecated(old), is_deprecated(new)));
    changes
}

/// All that the parts say under one keyword, in an order that does not depend on theirs.
pub fn text_under(parts: &[&Object], keyword: &str) -> String {
    let texts: BTreeSet<&str> = parts.iter().filter_map(|part| part.get(keyword)?.as_str()).collect();
    Vec::from_iter(texts).join("\n")
}

/// Adds a step to a path such as `stops[].city`.
pub fn extend_path(path: &str, step: Option<PathStep>) -> String {
    let dot = if path.is_empty() { "" } else { "." };
    let path = text::clip(path, 200);
    match step {
        None | Some(PathStep::Keyword(_)) => path.into(),
        Some(PathStep::Member(name)) => format!("{path}{dot}{name}"),
        Some(PathStep::OtherMembers) => format!("{path}{dot}*"),
        Some(PathStep::Item(index)) => format!("{path}[{index}]"),
        Some(PathStep::Items) => format!("{path}[]"),
    }
}
