//! Which findings are shown, and how gravely: precedence, levels, ignores, folding and the baseline, in that order.

pub mod baseline;
pub mod fingerprint;
mod fold;
mod ignore;
mod precedence;
mod wildcards;

use std::collections::BTreeMap;

pub use ignore::{Ignore, Ignores, TargetKind, Usage};

use crate::facts::Facts;
use crate::facts::artifacts::HealthStatus;
use crate::rules::{Coverage, Finding, Rule, Severity};

#[derive(Default)]
pub struct Policy {
    /// `None` turns a rule off.
    pub levels: BTreeMap<Rule, Option<Severity>>,
    pub ignores: Ignores,
}

#[derive(Default)]
pub struct Outcome {
    /// In reading order.
    pub findings: Vec<Finding>,
    /// Findings that a level, an ignore or the baseline left out.
    pub suppressed: usize,
    /// For each entry. It comes from all that was found, so no ignore makes an entry work.
    pub statuses: Vec<HealthStatus>,
    /// For each ignore.
    pub usages: Vec<Usage>,
    /// Errors by rule, ignored or not.
    pub errors_found: BTreeMap<Rule, usize>,
}

impl Policy {
    fn level(&self, rule: Rule) -> Option<Severity> {
        self.levels.get(&rule).copied().unwrap_or(Some(rule.severity()))
    }

    pub fn apply(
        &self,
        mut findings: Vec<Finding>,
        coverage: &Coverage,
        facts: &Facts,
        baseline: Option<&baseline::Baseline>,
    ) -> Outcome {
        let statuses = precedence::statuses(&findings, facts);
        let yielded = precedence::take_yielded(&mut findings, &statuses, facts.site);
        let mut errors_found = BTreeMap::new();
        for finding in findings.iter().filter(|finding| finding.severity == Severity::Error) {
            *errors_found.entry(finding.rule).or_default() += 1;
        }

        // Ignores go before folding, so that one entry's ignore leaves another entry's finding of the same cause.
        let mut matcher = self.ignores.matcher(facts);
        let is_hidden = |finding: &mut Finding| matcher.covers(finding) | !self.grade(finding);
        let ignored: Vec<Finding> = findings.extract_if(.., is_hidden).collect();
        let usages = matcher.usages(|rule| self.level(rule).and_then(|_| coverage.blind_spots(rule, facts)));

        let mut folded = fold::fold(findings, &ignored, facts.site);
        let mut suppressed = folded.hidden_causes;
        if let Some(baseline) = baseline {
            let before = folded.shown.len();
            let unmatched = baseline.subtract(&mut folded, ignored.iter().chain(&yielded), facts);
            suppressed += before - folded.shown.len();
            let stale = baseline::baseline_stale(unmatched, facts, |rule| {
                self.level(rule).and_then(|_| coverage.blind_spots(rule, facts))
            });
            folded.shown.extend(self.graded(stale));
        }
        precedence::drop_explained(&mut folded.shown);
        Outcome { findings: folded.shown, suppressed, statuses, usages, errors_found }
    }

    /// An ignore is unused only if no target of the run used it, so `usages` is over them all.
    pub fn unused_ignores(&self, usages: &[Usage]) -> Vec<Finding> {
        self.graded(self.ignores.unused_ignore(usages))
    }

    /// Gives a finding its configured level, and says whether its rule is on.
    fn grade(&self, finding: &mut Finding) -> bool {
        self.level(finding.rule).inspect(|&severity| finding.severity = severity).is_some()
    }

    fn graded(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain_mut(|finding| self.grade(finding));
        findings
    }
}
