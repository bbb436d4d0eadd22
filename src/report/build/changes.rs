//! The summary of what changed for agents.

use super::Builder;
use crate::policy::PolicyOutcome;
use crate::rules::Rule;
use crate::surface::Comparison;
use crate::text::{self, thousands};

const MAX_LINES: usize = 10;

impl Builder<'_, '_> {
    /// A line for each change, with the breaking ones first. An ignored change is left out.
    pub(super) fn changes(&self, comparison: Option<&Comparison>, outcome: &PolicyOutcome) -> Vec<String> {
        let Some(comparison) = comparison else { return Vec::new() };
        if comparison.differences.is_empty() {
            let line = if comparison.skipped.is_empty() { "nothing" } else { "nothing, in what could be compared" };
            return vec![line.into()];
        }
        let of_rule = |rule: Rule| outcome.findings.iter().filter(move |finding| finding.rule == rule);
        let findings = [Rule::BreakingChange, Rule::LoginRemoved, Rule::SurfaceChanged].into_iter().flat_map(of_rule);
        let mut distinct = foldhash::HashSet::default();
        let headlines: Vec<&String> = findings
            .filter_map(|finding| finding.attachments().headline.as_ref())
            .filter(|line| distinct.insert(*line))
            .collect();
        let mut lines: Vec<String> =
            headlines.iter().take(MAX_LINES).map(|line| text::line(&self.sentence(line))).collect();
        if let Some(more) = text::beyond(headlines.len(), MAX_LINES) {
            lines.push(format!("and {} more", thousands(more)));
        }
        lines
    }
}
