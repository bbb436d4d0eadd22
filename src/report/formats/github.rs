//! GitHub workflow commands. A step shows only ten annotations of each level.

use std::io::{self, Write};

use super::Writer;
use crate::report::{Finding, Report, Summary};
use crate::rules::Severity;
use crate::text::{self, thousands};

const MAX_PER_LEVEL: usize = 10;

#[derive(Default)]
pub struct Annotations {
    /// There is a list for each severity.
    commands: [Vec<String>; 3],
}

fn command(finding: &Finding) -> String {
    let mut properties = format!("title={}", finding.rule.id());
    let mut message = text::line(&finding.message);
    match finding.location.in_repository.as_ref().filter(|found| found.is_file) {
        Some(found) => {
            let file = escape(&text::line(&found.path)).replace(':', "%3A").replace(',', "%2C");
            properties += &format!(",file={file},line={},col={}", found.region.start.line, found.region.start.column);
        }
        None => message = format!("{}: {message}", finding.location.position()),
    }
    let level = match finding.severity {
        Severity::Note => "notice",
        Severity::Warning => "warning",
        Severity::Error => "error",
    };
    let detail: String = finding.lines_to_review().map(|line| format!("%0A{}", escape(line))).collect();
    let help: String = finding.help_lines().iter().map(|line| format!("%0A{}", escape(line))).collect();
    format!("::{level} {properties}::{}{detail}{help}", escape(&message))
}

/// Escapes a value in a workflow command. `text::line` has already escaped its line breaks.
fn escape(line: &str) -> String {
    line.replace('%', "%25")
}

impl Writer for Annotations {
    fn target(&mut self, report: &Report, _: &mut dyn Write) -> io::Result<()> {
        // Each kind of fault gets a place before any repeat does.
        for turn in 0..MAX_PER_LEVEL {
            for &member in report.metadata.groups.iter().filter_map(|group| group.members.get(turn)) {
                let finding = &report.findings[member];
                let commands = &mut self.commands[finding.severity as usize];
                if commands.len() < MAX_PER_LEVEL {
                    commands.push(command(finding));
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        for command in self.commands.iter().rev().flatten() {
            writeln!(out, "{command}")?;
        }
        let annotated: usize = self.commands.iter().map(Vec::len).sum();
        let left_out = summary.counts.total() - annotated;
        if left_out > 0 {
            writeln!(
                out,
                "{} more are not annotated, since GitHub shows {MAX_PER_LEVEL} of each level.",
                thousands(left_out)
            )?;
        }
        writeln!(out, "{summary}")
    }
}
