//! One cause, one finding: applies what the list of rules declares with `yields`.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;

use crate::facts::artifacts::HealthStatus;
use crate::facts::{Facts, Subject};
use crate::rules::{Finding, Rule, Severity, Yields};
use crate::site::Site;

fn is_fault(finding: &Finding) -> bool {
    finding.severity == Severity::Error && !matches!(finding.rule.yields(), Yields::IfBroken)
}

/// Each entry's status.
pub fn statuses(findings: &[Finding], facts: &Facts) -> Vec<HealthStatus> {
    let site = facts.site;
    let known = |entry| if facts.why_unchecked(entry).is_some() { HealthStatus::Unchecked } else { HealthStatus::Ok };
    let mut statuses: Vec<HealthStatus> = (0..site.entries.len()).map(known).collect();
    let mut artifacts = HashSet::default();
    for subject in findings.iter().filter(|finding| is_fault(finding)).map(|finding| &finding.subject) {
        if !matches!(subject, Subject::Artifact(artifact) if !artifacts.insert(*artifact)) {
            subject.entries(site).iter().for_each(|&entry| statuses[entry] = HealthStatus::Broken);
        }
    }
    for &(entry, child) in site.catalogs.iter().flat_map(|catalog| &catalog.nests) {
        if !site.catalogs[child].is_readable() {
            statuses[entry] = HealthStatus::Broken;
        }
    }
    statuses
}

/// Takes out the findings that give way to another. This is before any ignore, so hiding one never reveals its echo.
pub fn take_yielded(findings: &mut Vec<Finding>, statuses: &[HealthStatus], site: &Site) -> Vec<Finding> {
    let fired: BTreeSet<Rule> = findings.iter().map(|finding| finding.rule).collect();
    let mut prevailing = BTreeSet::<Rule>::new();
    for rule in &fired {
        if let Yields::Here(others) | Yields::OnSubject(others) = rule.yields() {
            prevailing.extend(others);
        }
    }
    let spot = |finding: &Finding| (Arc::as_ptr(&finding.place.document), finding.place.span.clone());
    let (mut spots, mut subjects) = (HashSet::default(), HashSet::default());
    for finding in findings.iter().filter(|finding| prevailing.contains(&finding.rule)) {
        spots.insert((finding.rule, spot(finding)));
        subjects.insert((finding.rule, finding.subject));
    }
    let has_error = findings.iter().any(is_fault);
    let gives_way = |finding: &mut Finding| match finding.rule.yields() {
        Yields::Never | Yields::ToShownError => false,
        Yields::Here(others) => {
            others.iter().any(|&other| fired.contains(&other) && spots.contains(&(other, spot(finding))))
        }
        Yields::OnSubject(others) => others.iter().any(|&other| subjects.contains(&(other, finding.subject))),
        Yields::IfBroken => finding.subject.entries(site).iter().any(|&entry| statuses[entry] == HealthStatus::Broken),
        Yields::ToAnyError => has_error,
    };
    findings.extract_if(.., gives_way).collect()
}

pub fn is_last_resort(rule: Rule) -> bool {
    matches!(rule.yields(), Yields::ToShownError)
}

/// Drops a finding of last resort if another error is left to fail the run.
pub fn drop_explained(shown: &mut Vec<Finding>) {
    if shown.iter().any(|finding| finding.severity == Severity::Error && !is_last_resort(finding.rule)) {
        shown.retain(|finding| !is_last_resort(finding.rule));
    }
}
