//! The grammar of an entry's identifier.

use super::{Sink, suggestions};
use crate::document::{Edit, Node};
use crate::facts::Facts;
use crate::facts::entries::EntryFacts;
use crate::site::urn::{PREFIX, Urn, UrnFault, UrnGrammar};
use crate::text::{quote, strip_prefix_ignoring_case};

/// `urn-syntax`
pub fn urn_syntax(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    let Some(identifier) = entry.identifier else { return };
    let Some(message) = syntax_fault(entry, identifier.text()) else { return };
    let suggested = suggestions::identifier(entry, facts.site);
    let example = suggested.as_ref().map(|suggested| format!(", such as {}", quote(suggested))).unwrap_or_default();
    let mut help =
        format!("Write it as urn:air:{}:<name>{example}.", facts.site.scope.host().unwrap_or("<your domain>"));
    if entry.urn.is_some() {
        help += " Letters, digits, `.`, `_` and `-` pass in every revision.";
    }
    let edit = suggested.map(|suggested| Edit::replace_string(identifier, &suggested));
    out.report(identifier, message, help).fix(edit).mark_unsafe();
}

fn syntax_fault(entry: &EntryFacts, identifier: &str) -> Option<String> {
    let Some(urn) = entry.urn else {
        let case = if strip_prefix_ignoring_case(identifier, PREFIX).is_some() { ", in lower case" } else { "" };
        return Some(format!("the identifier {} must start with `{PREFIX}`{case}", quote(identifier)));
    };
    let shown = |odd: char| quote(&odd.to_string());
    let cause = match entry.urn_fault? {
        UrnFault::ExtraSegments => return None,
        UrnFault::NoName => "it has no name after the publisher".into(),
        UrnFault::EmptySegment => "it has an empty segment".into(),
        UrnFault::PublisherCharacter(odd) => {
            format!("its publisher holds {}, but must be a plain ASCII domain name", shown(odd))
        }
        UrnFault::NameCharacter(odd) if urn.fault(UrnGrammar::NameAndKind).is_none() => {
            format!("ARD 0.9 allows no {} in a name", shown(odd))
        }
        UrnFault::NameCharacter(odd) => format!("its name holds {}", shown(odd)),
    };
    Some(format!("{} is not a valid identifier: {cause}", quote(identifier)))
}

/// `urn-outdated-prefix`
pub fn urn_outdated_prefix(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    let Some((identifier, urn)) = entry.identifier.zip(entry.urn) else { return };
    if !urn.outdated {
        return;
    }
    let joins_segments = entry.urn_fault == Some(UrnFault::ExtraSegments);
    let current = if joins_segments { urn.modernised() } else { urn.with_current_prefix() };
    let message = "the prefix `urn:ai:` became `urn:air:` in June 2026, and validators reject it";
    out.report(identifier, message, format!("Use {}.", quote(&current)))
        .fix(renaming(identifier, &current, facts))
        .mark_unsafe();
}

/// `urn-extra-segments`
pub fn urn_extra_segments(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    let Some((identifier, urn)) = entry.identifier.zip(entry.urn) else { return };
    // The fix for an outdated prefix joins the segments too.
    if entry.urn_fault == Some(UrnFault::ExtraSegments) && !urn.outdated {
        let current = urn.modernised();
        let message =
            "the identifier has more than two segments after the publisher, which ARD allowed until November 2026";
        let help = format!("Join them with dots, which every revision accepts: {}.", quote(&current));
        out.report(identifier, message, help).fix(renaming(identifier, &current, facts)).mark_unsafe();
    }
}

fn renaming(identifier: Node, current: &str, facts: &Facts) -> Option<Edit> {
    if facts.may_modernise(identifier.text()) { Some(Edit::replace_string(identifier, current)) } else { None }
}

fn well_formed<'a>(entry: &EntryFacts<'a>) -> Option<(Node<'a>, Urn<'a>)> {
    match entry.urn_fault {
        None | Some(UrnFault::ExtraSegments) => entry.identifier.zip(entry.urn),
        Some(_) => None,
    }
}

/// `urn-not-canonical`
pub fn urn_not_canonical(entry: &EntryFacts, _: &Facts, out: &mut Sink) {
    let Some((identifier, urn)) = well_formed(entry) else { return };
    let mut after_percent_signs = urn.name.split('%').skip(1);
    let has_lower_case_escape =
        after_percent_signs.any(|rest| rest.bytes().take(2).any(|digit| digit.is_ascii_lowercase()));
    let has_upper_case_publisher = urn.publisher.bytes().any(|byte| byte.is_ascii_uppercase());
    if has_lower_case_escape || has_upper_case_publisher {
        let message = "registries compare identifiers exactly, and this one is not in its usual case";
        out.report(identifier, message, "Write the publisher in lower case, and percent escapes in upper case.");
    }
}

/// `urn-id-mismatch`
pub fn urn_id_mismatch(entry: &EntryFacts, _: &Facts, out: &mut Sink) {
    if entry.has_uncommon_member
        && let Some(id) = entry.node.string("@id")
        && let Some((identifier, urn)) = well_formed(entry)
        && id.text().starts_with(PREFIX)
        && id.text() != identifier.text()
        && id.text() != urn.modernised()
    {
        out.report(id, "`@id` names another resource than `identifier` does", "Make the two equal, or remove `@id`.")
            .related(identifier, "the identifier");
    }
}
