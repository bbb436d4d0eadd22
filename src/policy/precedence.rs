//! One cause, one finding: applies what the list of rules declares with `hidden_by`.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;

use crate::facts::artifacts::HealthStatus;
use crate::facts::{Facts, status};
use crate::rules::{Finding, HiddenBy, Rule, Severity};
use crate::site::Site;

fn is_breaking_error(finding: &Finding) -> bool {
    finding.severity == Severity::Error && !matches!(finding.rule.hidden_by(), HiddenBy::BrokenEntry)
}

/// Each entry's status. The facts decide what depends on a spec, and any other error about an entry breaks it.
pub fn statuses(findings: &[Finding], facts: &Facts) -> Vec<HealthStatus> {
    let mut statuses = status::of_entries(facts);
    let errors = findings.iter().filter(|finding| is_breaking_error(finding) && !finding.rule.depends_on_spec());
    status::mark_broken(&mut statuses, errors.map(|finding| finding.subject), facts.site);
    statuses
}

/// Takes out the findings that another hides. This runs before the ignores, so that ignoring a finding never
/// reveals a second one of the same cause.
pub fn take_superseded(findings: &mut Vec<Finding>, statuses: &[HealthStatus], site: &Site) -> Vec<Finding> {
    let fired: BTreeSet<Rule> = findings.iter().map(|finding| finding.rule).collect();
    let mut superseding = BTreeSet::<Rule>::new();
    for rule in &fired {
        if let HiddenBy::AtSamePlace(others) | HiddenBy::OnSameSubject(others) = rule.hidden_by() {
            superseding.extend(others);
        }
    }
    let place_of = |finding: &Finding| (Arc::as_ptr(&finding.place.document), finding.place.span.clone());
    let mut places = HashSet::default();
    let mut subjects = HashSet::default();
    for finding in findings.iter().filter(|finding| superseding.contains(&finding.rule)) {
        places.insert((finding.rule, place_of(finding)));
        subjects.insert((finding.rule, finding.subject));
    }
    let has_error = findings.iter().any(is_breaking_error);
    // An error of a chosen spec leaves the entry's status alone, but it fails the run all the same.
    let mut with_errors = statuses.to_vec();
    let spec_errors = findings.iter().filter(|finding| is_breaking_error(finding) && finding.rule.depends_on_spec());
    status::mark_broken(&mut with_errors, spec_errors.map(|finding| finding.subject), site);
    let is_superseded = |finding: &mut Finding| match finding.rule.hidden_by() {
        HiddenBy::Nothing | HiddenBy::ShownError => false,
        HiddenBy::AtSamePlace(others) => {
            others.iter().any(|&other| fired.contains(&other) && places.contains(&(other, place_of(finding))))
        }
        HiddenBy::OnSameSubject(others) => others.iter().any(|&other| subjects.contains(&(other, finding.subject))),
        HiddenBy::BrokenEntry => {
            finding.subject.entries(site).iter().any(|&entry| with_errors[entry] == HealthStatus::Broken)
        }
        HiddenBy::AnyError => has_error,
    };
    findings.extract_if(.., is_superseded).collect()
}

/// Whether the finding exists to fail a run that no other error fails.
pub fn is_last_resort(finding: &Finding) -> bool {
    matches!(finding.rule.hidden_by(), HiddenBy::ShownError) || finding.attachments().is_last_resort
}

/// Drops a finding of last resort if another error is left to fail the run.
pub fn drop_explained(shown: &mut Vec<Finding>) {
    if shown.iter().any(|finding| finding.severity == Severity::Error && !is_last_resort(finding)) {
        shown.retain(|finding| !is_last_resort(finding));
    }
}
