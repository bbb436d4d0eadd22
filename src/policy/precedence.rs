//! One cause, one finding: applies what the list of rules declares with `hidden_by`.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;

use crate::facts::artifacts::HealthStatus;
use crate::facts::{Facts, Subject};
use crate::rules::{Finding, HiddenBy, Rule, Severity};
use crate::site::Site;

fn is_breaking_error(finding: &Finding) -> bool {
    finding.severity == Severity::Error && !matches!(finding.rule.hidden_by(), HiddenBy::BrokenEntry)
}

/// Each entry's status.
pub fn statuses(findings: &[Finding], facts: &Facts) -> Vec<HealthStatus> {
    let site = facts.site;
    let initial = |entry| if facts.why_unchecked(entry).is_some() { HealthStatus::Unchecked } else { HealthStatus::Ok };
    let mut statuses: Vec<HealthStatus> = (0..site.entries.len()).map(initial).collect();
    let mut artifacts = HashSet::default();
    for subject in findings.iter().filter(|finding| is_breaking_error(finding)).map(|finding| &finding.subject) {
        // Many entries can share an artifact, so they are marked only for its first error.
        if let Subject::Artifact(artifact) = subject
            && !artifacts.insert(*artifact)
        {
            continue;
        }
        for &entry in subject.entries(site) {
            statuses[entry] = HealthStatus::Broken;
        }
    }
    for &(entry, child) in site.catalogs.iter().flat_map(|catalog| &catalog.nests) {
        if !site.catalogs[child].is_readable() {
            statuses[entry] = HealthStatus::Broken;
        }
    }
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
    let is_superseded = |finding: &mut Finding| match finding.rule.hidden_by() {
        HiddenBy::Nothing | HiddenBy::ShownError => false,
        HiddenBy::AtSamePlace(others) => {
            others.iter().any(|&other| fired.contains(&other) && places.contains(&(other, place_of(finding))))
        }
        HiddenBy::OnSameSubject(others) => others.iter().any(|&other| subjects.contains(&(other, finding.subject))),
        HiddenBy::BrokenEntry => {
            finding.subject.entries(site).iter().any(|&entry| statuses[entry] == HealthStatus::Broken)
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
