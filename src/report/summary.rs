//! Totals, and findings grouped for reading.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;
use serde::Serialize;

use super::Report;
use crate::rules::{Finding, Rule, Severity};
use crate::text::{self, count, thousands};

#[derive(Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    pub suppressed: usize,
}

impl Counts {
    pub fn of(report: &Report) -> Self {
        let with = |severity| report.findings.iter().filter(|finding| finding.severity == severity).count();
        Self {
            errors: with(Severity::Error),
            warnings: with(Severity::Warning),
            notes: with(Severity::Note),
            suppressed: report.suppressed,
        }
    }

    pub fn fails(&self, threshold: Option<Severity>) -> bool {
        threshold.is_some_and(|threshold| {
            [self.notes, self.warnings, self.errors][threshold as usize..].iter().any(|&found| found > 0)
        })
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

#[derive(Default)]
pub struct Summary {
    pub counts: Counts,
    pub targets: usize,
    pub failed: usize,
    /// On how many targets each rule fired.
    rules: BTreeMap<Rule, usize>,
}

impl Summary {
    pub fn add(&mut self, report: &Report, fail_on: Option<Severity>) {
        let (total, own) = (self.counts, Counts::of(report));
        self.counts = Counts {
            errors: total.errors + own.errors,
            warnings: total.warnings + own.warnings,
            notes: total.notes + own.notes,
            suppressed: total.suppressed + own.suppressed,
        };
        self.targets += 1;
        self.failed += usize::from(own.fails(fail_on));
        let fired: std::collections::BTreeSet<Rule> = report.findings.iter().map(|finding| finding.rule).collect();
        fired.into_iter().for_each(|rule| *self.rules.entry(rule).or_default() += 1);
    }

    /// `None` for a single target.
    pub fn commonest_rules(&self) -> Option<String> {
        let mut rules: Vec<_> = self.rules.iter().collect();
        rules.sort_by_key(|(_, targets)| std::cmp::Reverse(**targets));
        let shown =
            rules.iter().take(5).map(|(rule, targets)| format!("{} ({})", rule.id(), count(**targets, "target")));
        (self.targets > 1 && !rules.is_empty()).then(|| format!("Commonest: {}", text::list(shown, "and")))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.targets, self.failed) {
            (1, 0) => write!(f, "Passed: {}", self.counts),
            (1, _) => write!(f, "Failed: {}", self.counts),
            (all, 0) => write!(f, "All {} targets passed: {}", thousands(all), self.counts),
            (all, failed) => write!(f, "{} of {} targets failed: {}", thousands(failed), thousands(all), self.counts),
        }
    }
}

impl Report {
    /// Findings that say the same of different values, gravest first.
    pub fn groups(&self) -> Vec<Vec<&Finding>> {
        let (mut groups, mut index) = (Vec::<Vec<&Finding>>::new(), HashMap::default());
        for finding in &self.findings {
            let mut wording = foldhash::fast::FixedState::default().build_hasher();
            let unquoted = finding.message.split('`').step_by(2).flat_map(str::split_ascii_whitespace);
            unquoted
                .filter(|word| !word.bytes().any(|byte| byte == b'/' || byte.is_ascii_digit()))
                .for_each(|word| word.hash(&mut wording));
            let member = (finding.rule == Rule::MissingField).then_some(&finding.extra().key);
            match *index.entry((finding.rule, member, wording.finish())).or_insert(groups.len()) {
                known if known < groups.len() => groups[known].push(finding),
                _ => groups.push(vec![finding]),
            }
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group[0].severity));
        groups
    }

    /// What was not checked, one sentence per reason.
    pub fn skipped_lines(&self) -> Vec<String> {
        const MAX_LINES: usize = 12;
        let (mut groups, mut index) = (Vec::<(Vec<&str>, Vec<&str>, &str)>::new(), HashMap::default());
        for skipped in &self.skipped {
            let position = *index.entry(&skipped.reason).or_insert(groups.len());
            if position == groups.len() {
                groups.push((Vec::new(), Vec::new(), &skipped.reason));
            }
            let (checks, uris, _) = &mut groups[position];
            checks.extend(Some(skipped.check).filter(|check| !checks.contains(check)));
            uris.extend(Some(&*skipped.uri).filter(|uri| uris.last() != Some(uri)));
        }
        let sentence = |(checks, uris, reason): &(Vec<&str>, Vec<&str>, &str)| {
            let place = match uris[..] {
                [only] if only == self.site.address.uri || only == "dns:" => String::new(),
                [only] => format!(" ({only})"),
                _ => format!(" ({} and {} more)", uris[0], thousands(uris.len() - 1)),
            };
            self.line(&format!("{}: {reason}{place}", checks.join(", ")))
        };
        let more = text::beyond(groups.len(), MAX_LINES)
            .map(|more| format!("and {} more; --format json lists them all", thousands(more)));
        groups.iter().take(MAX_LINES).map(sentence).chain(more).collect()
    }
}
