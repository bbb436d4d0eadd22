//! Which entries each rule checked. Only for those does a missing finding show that a fault is gone.

use foldhash::{HashMap, HashSet};

use super::Policy;
use crate::document::Node;
use crate::facts::Facts;
use crate::rules::{Coverage, Rule};

/// The rules' coverage by entry identifier, which is how ignores and baselines name entries.
pub struct CheckedEntries<'c, 'a> {
    policy: &'c Policy,
    coverage: &'c Coverage,
    facts: &'c Facts<'a>,
    missed: HashMap<Rule, HashSet<&'a str>>,
}

impl<'c, 'a> CheckedEntries<'c, 'a> {
    pub fn new(policy: &'c Policy, coverage: &'c Coverage, facts: &'c Facts<'a>) -> Self {
        Self { policy, coverage, facts, missed: HashMap::default() }
    }

    /// The identifiers of the entries that a rule could not check, or `None` if the rule is off or did not run.
    pub fn missed_by(&mut self, rule: Rule) -> Option<&HashSet<&'a str>> {
        if !self.policy.is_enabled(rule) {
            return None;
        }
        let site = self.facts.site;
        let entries = self.coverage.unchecked_entries(rule, self.facts)?;
        let identifier = |entry: &usize| site.entry(*entry).identifier.map_or("", Node::text);
        Some(self.missed.entry(rule).or_insert_with(|| entries.iter().map(identifier).collect()))
    }

    /// Whether a rule checked the entry with this identifier. With no identifier, it must have checked every entry.
    pub fn includes(&mut self, rule: Rule, identifier: Option<&str>) -> bool {
        let Some(missed) = self.missed_by(rule) else { return false };
        match identifier {
            Some(identifier) => !missed.contains(identifier),
            None => missed.is_empty(),
        }
    }
}
