//! Totals, and findings grouped for reading.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::{EntryTotals, Report};
use crate::rules::{Rule, Severity};
use crate::text::{self, count, thousands};

/// The findings of one kind.
#[derive(Clone, Debug)]
pub struct Group {
    pub severity: Severity,
    /// Positions among the report's findings. There may be fewer than `total`.
    pub members: Vec<usize>,
    pub total: usize,
}

/// How many findings there are of each severity.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    pub suppressed: usize,
}

impl Counts {
    /// The number of findings, without the suppressed ones.
    pub fn total(&self) -> usize {
        self.errors + self.warnings + self.notes
    }

    pub fn fails(&self, threshold: Option<Severity>) -> bool {
        match threshold {
            None => false,
            Some(Severity::Error) => self.errors > 0,
            Some(Severity::Warning) => self.errors + self.warnings > 0,
            Some(Severity::Note) => self.total() > 0,
        }
    }
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.errors += other.errors;
        self.warnings += other.warnings;
        self.notes += other.notes;
        self.suppressed += other.suppressed;
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}, {}, {}",
            count(self.errors, "error"),
            count(self.warnings, "warning"),
            count(self.notes, "note")
        )?;
        if self.suppressed > 0 { write!(f, ", {} suppressed", thousands(self.suppressed)) } else { Ok(()) }
    }
}

/// The totals over all targets of a run.
#[derive(Default, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub counts: Counts,
    #[serde(flatten)]
    pub entry_totals: EntryTotals,
    #[serde(skip)]
    pub targets: usize,
    #[serde(skip)]
    pub failed: usize,
    /// On how many targets each rule made a finding.
    #[serde(skip)]
    rules: BTreeMap<Rule, usize>,
}

impl Summary {
    pub fn add(&mut self, report: &Report, fail_on: Option<Severity>) {
        self.counts += report.metadata.counts;
        self.entry_totals.add(&report.metadata.entry_totals);
        self.targets += 1;
        if report.metadata.counts.fails(fail_on) {
            self.failed += 1;
        }
        for &rule in &report.metadata.rules_reported {
            *self.rules.entry(rule).or_default() += 1;
        }
    }

    /// A line that names the rules which most targets broke. A single target gets none.
    pub fn commonest_rules(&self) -> Option<String> {
        if self.targets <= 1 || self.rules.is_empty() {
            return None;
        }
        let mut rules: Vec<_> = self.rules.iter().collect();
        rules.sort_by_key(|(_, targets)| std::cmp::Reverse(**targets));
        let shown =
            rules.iter().take(5).map(|(rule, targets)| format!("{} ({})", rule.id(), count(**targets, "target")));
        Some(format!("Commonest: {}", text::list(shown, "and")))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.targets, self.failed) {
            (1, 0) => write!(f, "Passed: {}", self.counts),
            (1, _) => write!(f, "Failed: {}", self.counts),
            (all, 0) => write!(f, "All {} targets passed: {}", thousands(all), self.counts),
            (all, failed) => write!(f, "{} of {} targets failed: {}", thousands(failed), thousands(all), self.counts),
        }?;
        if self.entry_totals.unchecked > 0 {
            write!(f, ". {}", self.entry_totals)?;
        }
        Ok(())
    }
}
