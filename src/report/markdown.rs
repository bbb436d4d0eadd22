//! Markdown for a job summary, which GitHub limits to 1 MiB.

use std::io::{self, Write};

use super::{Counts, Report, Summary, Writer};
use crate::document::Node;
use crate::text::{self, thousands};

const MAX_BYTES: usize = 900 << 10;
const MAX_ROWS: usize = 50;

#[derive(Default)]
pub struct Markdown {
    body: String,
    left_out: usize,
}

/// Shows a line as typed: no markup, no table cell ending, and no link or mention made from it.
pub fn escape(line: &str) -> String {
    let mut escaped = String::with_capacity(line.len());
    for c in line.chars() {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '!' | '$' | '@' | ':' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

fn section(report: &Report) -> String {
    let plain = |text: &str| escape(&report.line(text));
    let mut shown = format!("\n### {}\n\n{}\n", plain(&report.target), Counts::of(report));
    let groups = report.groups();
    shown
        .extend((!groups.is_empty()).then_some("\n| Severity | Rule | Finding | Where |\n| --- | --- | --- | --- |\n"));
    for group in groups.iter().take(MAX_ROWS) {
        let finding = group[0];
        let repeats = if group.len() > 1 { format!(" and {} more", thousands(group.len() - 1)) } else { String::new() };
        let (message, help, place) =
            (plain(&finding.message), plain(&finding.help), escape(&report.position(&finding.place)));
        shown += &format!(
            "| {} | `{}` | {message}<br>{help} | {place}{repeats} |\n",
            finding.severity.name(),
            finding.rule.id()
        );
    }
    shown.extend(
        text::beyond(groups.len(), MAX_ROWS)
            .map(|more| format!("\nAnd {} of finding.\n", text::count(more, "more kind"))),
    );

    let (rows, more) = report.entries.shown(MAX_ROWS);
    shown.extend((!rows.is_empty()).then_some("\n| Entry | Status | Found via | Tools |\n| --- | --- | --- | --- |\n"));
    for row in &rows {
        let name = plain(report.site.entry(row.entry).identifier.map_or("(no identifier)", Node::text));
        let via: Vec<&str> = row.via.iter().map(|mechanism| mechanism.id()).collect();
        shown += &format!(
            "| {name} | {} | {} | {} |\n",
            row.status.name(),
            via.join(", "),
            plain(&text::list(report.entries.tools(&report.site, row), "and"))
        );
    }
    shown.extend(more.map(|more| format!("| {more} | | | |\n")));
    shown.push('\n');
    for (spec, verdict) in &report.verdicts {
        let reason = verdict.reasons.first().map(|reason| format!(", {}", plain(reason))).unwrap_or_default();
        shown += &format!("- {}: **{}**{reason}\n", spec.profile().name, verdict.status);
    }
    shown.extend(report.skipped_lines().iter().map(|line| format!("- Not checked, {}\n", escape(line))));
    shown
}

impl Writer for Markdown {
    fn target(&mut self, report: &Report, _: &mut dyn Write) -> io::Result<()> {
        let section = section(report);
        if self.body.len() + section.len() <= MAX_BYTES {
            self.body += &section
        } else {
            self.left_out += 1
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "## ard-lint\n\n**{summary}**")?;
        summary.commonest_rules().iter().try_for_each(|line| writeln!(out, "\n{line}"))?;
        out.write_all(self.body.as_bytes())?;
        if self.left_out > 0 {
            writeln!(out, "\n{} left out for size.", text::count(self.left_out, "target"))
        } else {
            Ok(())
        }
    }
}
