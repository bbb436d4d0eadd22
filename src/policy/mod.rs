//! Which findings are shown, and how gravely: precedence, levels, ignores, duplicates and the baseline, in that order.

pub mod baseline;
mod checked;
mod duplicates;
pub mod fingerprint;
mod ignore;
mod precedence;
mod wildcards;

use std::collections::BTreeMap;

pub use ignore::{Ignore, IgnoreUsage, Ignores, TargetKind};

use self::checked::CheckedEntries;
use crate::facts::Facts;
use crate::facts::artifacts::HealthStatus;
use crate::rules::{Coverage, Finding, Rule, Severity};

/// The levels and ignores that the user configured.
#[derive(Default)]
pub struct Policy {
    /// `None` turns a rule off.
    pub levels: BTreeMap<Rule, Option<Severity>>,
    pub ignores: Ignores,
}

/// What is left of a target's findings once the policy has been applied.
#[derive(Default)]
pub struct PolicyOutcome {
    /// The findings to show, in reading order.
    pub findings: Vec<Finding>,
    /// The number of findings that a level, an ignore or the baseline left out.
    pub suppressed: usize,
    /// Each entry's status. It comes from all that was found, so no ignore makes an entry work.
    pub statuses: Vec<HealthStatus>,
    /// What became of each ignore.
    pub usages: Vec<IgnoreUsage>,
    /// How many errors each rule found, whether or not they are ignored.
    pub errors_found: BTreeMap<Rule, usize>,
}

impl Policy {
    fn is_enabled(&self, rule: Rule) -> bool {
        self.levels.get(&rule).is_none_or(|level| level.is_some())
    }

    pub fn apply(
        &self,
        mut findings: Vec<Finding>,
        coverage: &Coverage,
        facts: &Facts,
        baseline: Option<&baseline::Baseline>,
    ) -> PolicyOutcome {
        let statuses = precedence::statuses(&findings, facts);
        let superseded = precedence::take_superseded(&mut findings, &statuses, facts.site);
        let mut errors_found = BTreeMap::new();
        for finding in findings.iter().filter(|finding| finding.severity == Severity::Error) {
            *errors_found.entry(finding.rule).or_default() += 1;
        }

        // Ignores go before deduplication, so that one entry's ignore leaves another entry's finding of the same cause.
        let mut matcher = self.ignores.matcher(facts);
        let is_hidden = |finding: &mut Finding| {
            let is_ignored = matcher.mark_used_by(finding);
            let is_enabled = self.apply_configured_level(finding);
            is_ignored || !is_enabled
        };
        let ignored: Vec<Finding> = findings.extract_if(.., is_hidden).collect();
        let mut checked = CheckedEntries::new(self, coverage, facts);
        let usages = matcher.usages(&mut checked);

        let mut deduplicated = duplicates::deduplicate(findings, &ignored, facts.site);
        let mut suppressed = deduplicated.ignored_causes;
        if let Some(baseline) = baseline {
            let before = deduplicated.shown.len();
            let unmatched = baseline.subtract(&mut deduplicated, ignored.iter().chain(&superseded), facts);
            suppressed += before - deduplicated.shown.len();
            let stale = baseline::baseline_stale(unmatched, &mut checked);
            deduplicated.shown.extend(self.with_configured_levels(stale));
        }
        precedence::drop_explained(&mut deduplicated.shown);
        PolicyOutcome { findings: deduplicated.shown, suppressed, statuses, usages, errors_found }
    }

    /// An ignore is unused only if no target of the run used it, so `usages` is over them all.
    pub fn unused_ignores(&self, usages: &[IgnoreUsage]) -> Vec<Finding> {
        self.with_configured_levels(self.ignores.unused_ignore(usages))
    }

    /// Gives a finding its configured level, if there is one, and says whether its rule is on.
    fn apply_configured_level(&self, finding: &mut Finding) -> bool {
        match self.levels.get(&finding.rule) {
            Some(Some(severity)) => finding.severity = *severity,
            Some(None) => return false,
            None => {}
        }
        true
    }

    fn with_configured_levels(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain_mut(|finding| self.apply_configured_level(finding));
        findings
    }
}
