//! JUnit XML: a suite per target. It has no warning level, so only findings that fail the run are failures.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};

use super::Writer;
use crate::facts::calls::CallStatus;
use crate::named::Named;
use crate::report::{Finding, Report, Summary};
use crate::rules::Severity;
use crate::text;

/// GitLab takes at most 30 MB a file.
const MAX_FINDINGS: usize = 10_000;

pub struct Junit {
    suites: Vec<Suite>,
    fail_on: Option<Severity>,
}

/// All text in it has been through `text::line`, which leaves no character that XML forbids.
struct Suite {
    name: String,
    cases: Vec<Case>,
}

struct Case {
    name: String,
    outcome: Outcome,
}

enum Outcome {
    Passed { output: String },
    Failed { rule: &'static str, message: String, description: String },
    Skipped,
}

impl Junit {
    pub fn new(fail_on: Option<Severity>) -> Self {
        Self { suites: Vec::new(), fail_on }
    }

    fn case(&self, finding: &Finding) -> Case {
        // The fingerprint makes each name unique, because GitLab counts only the first case of a name.
        let about = finding.identifier.as_deref().unwrap_or(finding.uri());
        let name = text::line(&format!("{} {about} ({})", finding.rule.id(), finding.fingerprint));
        let message = text::line(&finding.message);
        let description = format!(
            "{}: {message}\nat {}\nhelp: {}",
            finding.severity.id(),
            finding.location.position(),
            finding.help_lines().join("\n")
        );
        let outcome = if self.fail_on.is_some_and(|threshold| finding.severity >= threshold) {
            Outcome::Failed { rule: finding.rule.id(), message, description }
        } else {
            Outcome::Passed { output: description }
        };
        Case { name, outcome }
    }
}

impl Writer for Junit {
    fn target(&mut self, report: &Report, _: &mut dyn Write) -> io::Result<()> {
        let mut findings: Vec<_> = report.findings.iter().collect();
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let mut cases: Vec<Case> = findings.into_iter().take(MAX_FINDINGS).map(|finding| self.case(finding)).collect();
        // The other calls are among the findings, or among what was not checked.
        for (index, call) in report.calls.iter().enumerate().filter(|(_, call)| call.status == CallStatus::Ok) {
            let name = text::line(&format!("call {} to {}", index + 1, call.tool));
            cases.push(Case { name, outcome: Outcome::Passed { output: call.status.id().into() } });
        }
        for line in report.skipped_lines() {
            cases.push(Case { name: format!("not checked, {line}"), outcome: Outcome::Skipped });
        }
        let counts = report.metadata.counts;
        if !counts.fails(self.fail_on) {
            cases.push(Case { name: "discovery".into(), outcome: Outcome::Passed { output: counts.to_string() } });
        }
        self.suites.push(Suite { name: text::line(&report.target), cases });
        Ok(())
    }

    fn finish(&mut self, _: &Summary, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(out, r#"<testsuites name="ard-lint" {}>"#, Totals::of(&self.suites))?;
        for suite in &self.suites {
            let name = escape(&suite.name);
            writeln!(out, r#"    <testsuite name="{name}" {}>"#, Totals::of(std::slice::from_ref(suite)))?;
            for case in &suite.cases {
                writeln!(out, r#"        <testcase name="{}" classname="{name}">"#, escape(&case.name))?;
                writeln!(out, "            {}", case.outcome)?;
                writeln!(out, "        </testcase>")?;
            }
            writeln!(out, "    </testsuite>")?;
        }
        writeln!(out, "</testsuites>")
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Passed { output } => write!(f, "<system-out>{}</system-out>", escape(output)),
            Self::Failed { rule, message, description } => {
                write!(f, r#"<failure message="{}" type="{rule}">{}</failure>"#, escape(message), escape(description))
            }
            Self::Skipped => f.write_str("<skipped/>"),
        }
    }
}

#[derive(Default)]
struct Totals {
    tests: usize,
    skipped: usize,
    failures: usize,
}

impl Totals {
    fn of(suites: &[Suite]) -> Self {
        let mut totals = Self::default();
        for case in suites.iter().flat_map(|suite| &suite.cases) {
            totals.tests += 1;
            match case.outcome {
                Outcome::Passed { .. } => {}
                Outcome::Failed { .. } => totals.failures += 1,
                Outcome::Skipped => totals.skipped += 1,
            }
        }
        totals
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { tests, skipped, failures } = self;
        write!(f, r#"tests="{tests}" skipped="{skipped}" failures="{failures}" errors="0""#)
    }
}

/// `&`, `<`, `>` and `"`, whose entities are the same in XML as in HTML.
fn escape(text: &str) -> Cow<'_, str> {
    html_escape::encode_double_quoted_attribute(text)
}
