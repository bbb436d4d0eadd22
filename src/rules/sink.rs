//! Where a rule writes. It cannot read what is there, so no rule depends on another.

use std::borrow::Cow;

use super::{Finding, Rule, Severity};
use crate::document::{Node, Place};
use crate::facts::{SkippedCheck, Subject};
use crate::schema::{Problem, Schema, Violation};

/// The most findings that one rule makes about one object.
const MAX_PER_OBJECT: usize = 50;

/// All that the rules have written so far.
#[derive(Default)]
pub struct Output {
    pub findings: Vec<Finding>,
    pub skipped_checks: Vec<(Rule, SkippedCheck)>,
}

/// What one rule writes to while it checks one item.
pub struct Sink<'o> {
    rule: Rule,
    subject: Subject,
    output: &'o mut Output,
}

impl<'o> Sink<'o> {
    pub fn new(rule: Rule, subject: Subject, output: &'o mut Output) -> Self {
        Self { rule, subject, output }
    }

    /// Adds a finding. The message says what is wrong, and the help says how to mend it.
    #[track_caller]
    pub fn report(
        &mut self,
        place: impl Into<Place>,
        message: impl Into<String>,
        help: impl Into<Cow<'static, str>>,
    ) -> &mut Finding {
        let mut finding = Finding::new(self.rule, place, message, help);
        // The catalog works without a document that it does not list.
        if matches!(self.subject, Subject::Unlisted(_)) {
            finding.severity = finding.severity.min(Severity::Warning);
        }
        self.output.findings.push_mut(finding).about(self.subject)
    }

    /// Says that the rule could not check something, so that its silence proves nothing.
    pub fn skip(&mut self, check: &'static str, uri: impl Into<String>, reason: impl Into<String>) {
        self.output.skipped_checks.push((self.rule, SkippedCheck { check, uri: uri.into(), reason: reason.into() }));
    }

    /// The first of an object's faults. If there are more, the rest are listed as skipped.
    pub fn first_of<T>(&mut self, object: Node, faults: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut faults = faults.into_iter();
        let first = faults.by_ref().take(MAX_PER_OBJECT).collect();
        if faults.next().is_some() {
            let reason = format!("only the first {MAX_PER_OBJECT} faults of a kind in one object are reported");
            self.skip(self.rule.id(), &object.document().address.uri, reason);
        }
        first
    }

    /// Reports a schema's violations. `name` is what the sentences call the node, such as "the card".
    pub fn violations(&mut self, schema: &Schema, node: Node, name: &str) {
        self.known_violations(node, &schema.violations(node, name));
    }

    pub fn known_violations(&mut self, object: Node, violations: &[Violation]) {
        for Violation { node, problem, sentence, help } in self.first_of(object, violations) {
            let finding = self.report(*node, sentence, help.clone());
            if let Problem::Missing(member) = problem {
                finding.key(member);
            }
        }
    }
}
