//! GitHub workflow commands. A step shows only ten annotations of each level.

use std::io::{self, Write};

use super::sources::Sources;
use super::{Report, Summary, Writer};
use crate::rules::Finding;
use crate::text::thousands;

const MAX_PER_LEVEL: usize = 10;

pub struct Annotations {
    sources: Sources,
    /// By severity.
    commands: [Vec<String>; 3],
}

impl Annotations {
    pub fn new(sources: Sources) -> Self {
        Self { sources, commands: Default::default() }
    }

    fn command(&mut self, report: &Report, finding: &Finding) -> String {
        let (mut properties, mut message) = (format!("title={}", finding.rule.id()), report.line(&finding.message));
        match self.sources.find(report, &finding.place) {
            Some(found) => {
                let at = found.place.document.position(found.place.span.start);
                let file = escape(&report.line(&found.path)).replace(':', "%3A").replace(',', "%2C");
                properties += &format!(",file={file},line={},col={}", at.line, at.column);
            }
            None => message = format!("{}: {message}", report.position(&finding.place)),
        }
        let level = ["notice", "warning", "error"][finding.severity as usize];
        format!("::{level} {properties}::{}%0A{}", escape(&message), escape(&report.line(&finding.help)))
    }
}

/// Line breaks are already gone.
fn escape(line: &str) -> String {
    line.replace('%', "%25")
}

impl Writer for Annotations {
    fn target(&mut self, report: &Report, _: &mut dyn Write) -> io::Result<()> {
        // Each kind of fault gets a place before any repeat does.
        let groups = report.groups();
        for finding in (0..MAX_PER_LEVEL).flat_map(|turn| groups.iter().filter_map(move |group| group.get(turn))) {
            if self.commands[finding.severity as usize].len() < MAX_PER_LEVEL {
                let command = self.command(report, finding);
                self.commands[finding.severity as usize].push(command);
            }
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        self.commands.iter().rev().flatten().try_for_each(|command| writeln!(out, "{command}"))?;
        let counts = summary.counts;
        if let left_out @ 1.. =
            counts.errors + counts.warnings + counts.notes - self.commands.iter().map(Vec::len).sum::<usize>()
        {
            writeln!(
                out,
                "{} more are not annotated, since GitHub shows {MAX_PER_LEVEL} of each level.",
                thousands(left_out)
            )?;
        }
        writeln!(out, "{summary}")
    }
}
