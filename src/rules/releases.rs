//! What has changed since the release that `--against` names.

use super::{Finding, Severity, Sink};
use crate::document::Place;
use crate::facts::{Facts, Subject};
use crate::site::Site;
use crate::surface::{Change, Difference, DifferenceKind, Effect, SkipCause, UnreadReason};
use crate::text::{self, quote};

/// A message names at most this many changes. The others go in the finding's detail.
const MAX_IN_MESSAGE: usize = 3;

/// `breaking-change`
pub fn breaking_change(site: &Site, facts: &Facts, out: &mut Sink) {
    for difference in differences(facts, out).iter().filter(|difference| difference.breaks()) {
        let (breaking, others): (Vec<&Change>, Vec<&Change>) =
            difference.changes.iter().partition(|change| change.effect == Effect::Breaking);
        let advice = match &difference.kind {
            DifferenceKind::Removed(Some(successor)) => {
                format!("If it is now {}, keep the old one too until callers have moved.", quote(successor))
            }
            DifferenceKind::Removed(None) => "Bring it back, and mark it as deprecated before it goes.".into(),
            _ => "Keep the old calls working, and offer the new behaviour beside them.".into(),
        };
        let help = format!(
            "{advice} If the break is meant, record the release with --write-snapshot, or ignore this finding."
        );
        let finding = report(site, difference, &breaking, help, out);
        let not_in_message = breaking.iter().skip(MAX_IN_MESSAGE);
        // `surface-changed` reports the reworded descriptions.
        let compatible = others.iter().filter(|change| change.rewording.is_none());
        let mut detail =
            Vec::from_iter(not_in_message.chain(compatible).map(|change| format!("also: {}", change.text)));
        detail.extend(breaking.iter().filter_map(|change| change.rewording.as_ref()).flat_map(|text| text.lines()));
        add_detail(finding, detail);
    }
}

/// `login-removed`
pub fn login_removed(site: &Site, facts: &Facts, out: &mut Sink) {
    for difference in differences(facts, out) {
        if difference.kind == DifferenceKind::LoginRemoved {
            let help = "Check that the deploy still has its authentication settings. If the server is meant to be open, record the release with --write-snapshot.";
            report(site, difference, &[], help.into(), out);
        }
    }
}

/// `not-compared`
pub fn not_compared(site: &Site, facts: &Facts, out: &mut Sink) {
    let Some(comparison) = &facts.release else { return };
    if !facts.options.probe {
        return;
    }
    for skipped in &comparison.skipped {
        let Some(help) = how_to_compare(skipped.cause, facts) else { continue };
        let place = skipped.place.clone().unwrap_or_else(|| Place::whole(site.address.clone()));
        let finding = out.report(place, &skipped.reason, help).key(&skipped.reason);
        if let Some(entry) = skipped.entry {
            finding.about(Subject::Entry(entry));
        }
        if facts.options.require_checked {
            finding.severity = Severity::Error;
        }
    }
}

/// `None` where another finding gives the cause.
fn how_to_compare(cause: SkipCause, facts: &Facts) -> Option<&'static str> {
    let is_offline = !facts.site.live && !facts.options.online;
    Some(match cause {
        SkipCause::ThisRun(UnreadReason::Failed) | SkipCause::NewLogin => return None,
        SkipCause::ThisRun(UnreadReason::NotAsked) if is_offline => {
            "Start the service and pass --map PUBLIC=LOCAL, or pass --online to compare what is deployed."
        }
        SkipCause::ThisRun(UnreadReason::NotAsked) => {
            "Give it an address that can be asked. If it has none, ignore this finding for the entry."
        }
        SkipCause::ThisRun(UnreadReason::Login) => {
            "Pass --client-credentials or --header, so that the run can sign in."
        }
        SkipCause::EarlierRelease(UnreadReason::NotAsked) => {
            "Write the snapshot from the live site, or with --map or --online, and compare with that."
        }
        SkipCause::EarlierRelease(UnreadReason::Login) => {
            "Write the snapshot with --client-credentials or --header, and compare with that."
        }
        SkipCause::EarlierRelease(UnreadReason::Failed) => {
            "Lint the target of --against to see what fails there, or compare with a snapshot."
        }
        SkipCause::UnreadFile => {
            "Serve the file from the document's own origin, and write the snapshot again so that it holds that file. If the file is not yours, ignore this finding."
        }
        SkipCause::UnreadList => {
            "Only the first page of prompts and resources is read. Give the list in one page and write the snapshot again, or ignore this finding."
        }
        SkipCause::Limit
        | SkipCause::ThisRun(UnreadReason::TooLarge)
        | SkipCause::EarlierRelease(UnreadReason::TooLarge) => {
            "Review this part of the change by hand. Then record the release with --write-snapshot, or ignore this finding."
        }
    })
}

/// `surface-changed`
pub fn surface_changed(site: &Site, facts: &Facts, out: &mut Sink) {
    for difference in differences(facts, out) {
        // `breaking-change` lists the other changes to whatever it reports. A reworded description is reported here in
        // any case, so that someone reads it even if the break is ignored.
        let is_reported_here = |change: &&Change| {
            !difference.breaks() || (change.rewording.is_some() && change.effect != Effect::Breaking)
        };
        let mut changes: Vec<&Change> = difference.changes.iter().filter(is_reported_here).collect();
        if changes.is_empty() && difference.kind != DifferenceKind::Added {
            continue;
        }
        // Reworded descriptions come first.
        changes.sort_by_key(|change| change.rewording.is_none());
        let mut detail = Vec::new();
        for (position, change) in changes.iter().enumerate() {
            // Among several changes, a rewording needs a line that says whose text follows.
            let needs_own_line = position >= MAX_IN_MESSAGE || (changes.len() > 1 && change.rewording.is_some());
            if needs_own_line {
                detail.push(change.text.clone());
            }
            if let Some(rewording) = &change.rewording {
                detail.extend(rewording.lines());
            }
        }
        let mut help = String::new();
        if changes.iter().any(|change| change.rewording.is_some()) {
            help += "Read the new text: other people's models will obey it. ";
        }
        if changes.iter().any(|change| change.effect == Effect::Unknown) {
            help += "Check that the old calls still work, since the schemas do not show it. ";
        }
        help += "If the change is meant, record it with --write-snapshot.";
        add_detail(report(site, difference, &changes, help, out), detail);
    }
}

/// Lists what could not be compared as skipped, and returns the differences in the rest.
fn differences<'f>(facts: &'f Facts, out: &mut Sink) -> &'f [Difference] {
    let Some(comparison) = &facts.release else { return &[] };
    for skipped in &comparison.skipped {
        out.skip("snapshot", skipped.identifier.as_ref().unwrap_or(&facts.site.address.uri), &skipped.reason);
    }
    &comparison.differences
}

fn report<'s>(
    site: &Site,
    difference: &Difference,
    changes: &[&Change],
    help: String,
    out: &'s mut Sink,
) -> &'s mut Finding {
    let subject = format!("the {} {}", difference.noun, quote(&difference.name));
    let clauses: Vec<&str> = changes.iter().take(MAX_IN_MESSAGE).map(|change| change.text.as_str()).collect();
    let mut summary = clauses.join("; ");
    if let Some(more) = text::beyond(changes.len(), MAX_IN_MESSAGE) {
        summary += &format!("; and {more} more");
    }
    let message = match &difference.kind {
        DifferenceKind::Added => format!("{subject} is new"),
        DifferenceKind::Removed(_) => format!("{subject} is gone"),
        DifferenceKind::LoginRemoved => {
            format!("the MCP server of {subject} needed a login, and now lists its tools to anyone")
        }
        DifferenceKind::Changed => format!("{subject} has changed: {summary}"),
    };
    // The changes go into the fingerprint, so that a baseline of this finding hides no later change to the same tool.
    let texts = changes.iter().map(|change| (&change.text, change.rewording.as_ref().map(|rewording| &rewording.new)));
    let texts = Vec::from_iter(texts);
    let cause = format!("{} {} {texts:?}", difference.identifier, difference.name);
    let place = difference.place.clone().unwrap_or_else(|| Place::whole(site.address.clone()));
    // Each distinct change is to be read, so only the very same change to several things is grouped.
    let kind = format!("{} {help} {texts:?}", difference.noun);
    let finding = out.report(place, message, help).of_kind(kind).shared_cause(cause).headline(difference.headline());
    match difference.entry {
        Some(entry) => finding.about(Subject::Entry(entry)),
        None => finding.about_lost_entry(&difference.identifier),
    }
}

fn add_detail(finding: &mut Finding, lines: Vec<String>) {
    if !lines.is_empty() {
        finding.detail(lines.join("\n"));
    }
}
