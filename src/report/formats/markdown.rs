//! Markdown for a job summary, which GitHub limits to 1 MiB.

use std::io::{self, Write};

use super::{Verbosity, Writer};
use crate::named::Named;
use crate::report::clients::CLIENT_LEGEND;
use crate::report::{Entry, Report, Summary};
use crate::text::{self, Quoted, Segment, thousands};

const MAX_BYTES: usize = 900 << 10;
const MAX_ROWS: usize = 50;

pub struct Markdown {
    verbosity: Verbosity,
    body: String,
    /// The number of targets that did not fit.
    left_out: usize,
}

impl Markdown {
    pub fn new(verbosity: Verbosity) -> Self {
        Self { verbosity, body: String::new(), left_out: 0 }
    }
}

/// Shows a line as typed: no markup, no table cell ending, and no link or mention made from it.
fn escape(line: &str) -> String {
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

/// Shows a line as code. Renderers differ on these characters inside code in a table, so a line with any is escaped.
fn code(line: &str) -> String {
    let is_safe_as_code = !line.is_empty() && !line.contains(['`', '|', '<']) && !line.contains("](");
    if is_safe_as_code { format!("`{line}`") } else { escape(line) }
}

/// Shows a sentence with its quotations as code.
fn prose(sentence: &str) -> String {
    let mut shown = String::new();
    for segment in text::segments(&text::line(sentence)) {
        match segment {
            Segment::Prose(part) => shown += &escape(part),
            Segment::Quoted(Quoted("")) => shown += "\"\"",
            // A backtick straight after another would join the two into one longer run.
            Segment::Quoted(Quoted(part)) if shown.ends_with('`') => shown += &escape(part),
            Segment::Quoted(Quoted(part)) => shown += &code(part),
        }
    }
    shown
}

/// Draws a table of cells that are Markdown already. With no rows, it draws nothing.
fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: String = rows.into_iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    if rows.is_empty() {
        return String::new();
    }
    format!("\n| {} |\n|{}\n{rows}", headings.join(" | "), " --- |".repeat(headings.len()))
}

fn findings(report: &Report) -> String {
    let groups = &report.metadata.groups;
    let rows = groups.iter().take(MAX_ROWS).map(|group| {
        let finding = &report.findings[group.members[0]];
        let repeats = if group.total > 1 { format!(" and {} more", thousands(group.total - 1)) } else { String::new() };
        let lines = [finding.message.as_str()].into_iter().chain(finding.lines_to_review()).chain(finding.help.lines());
        vec![
            finding.severity.id().into(),
            format!("`{}`", finding.rule.id()),
            lines.map(prose).collect::<Vec<_>>().join("<br>"),
            escape(&finding.location.position()) + &repeats,
        ]
    });
    let more = text::beyond(groups.len(), MAX_ROWS)
        .map(|more| format!("\nAnd {} of finding.\n", text::count(more, "more kind")));
    table(&["Severity", "Rule", "Finding", "Where"], rows) + &more.unwrap_or_default()
}

fn entries(entries: &[&Entry], more: Option<String>) -> String {
    let row = |entry: &&Entry| {
        let mut tools = text::list_first(entry.tools.iter().map(|tool| code(&text::line(tool))), "and");
        if let Some(size) = entry.tool_list_size() {
            tools += &escape(&format!(" ({size})"));
        }
        vec![code(&entry.name()), entry.status.id().into(), entry.mechanisms(), tools]
    };
    let more = more.map(|more| vec![more, String::new(), String::new(), String::new()]);
    table(&["Entry", "Status", "Found via", "Tools"], entries.iter().map(row).chain(more))
}

fn clients(entries: &[&Entry], verbosity: Verbosity) -> String {
    let mut rows = Vec::new();
    for entry in entries {
        for (status, clients) in entry.clients_by_status(verbosity) {
            rows.push(vec![code(&entry.name()), status.id().into(), clients]);
        }
    }
    if rows.is_empty() {
        return String::new();
    }
    table(&["MCP server", "Status", "Clients"], rows) + &format!("\n({CLIENT_LEGEND})\n")
}

fn changes(report: &Report) -> String {
    let items: String = report.metadata.changes.iter().map(|line| format!("- {}\n", prose(line))).collect();
    if items.is_empty() { items } else { format!("\nWhat changed for agents:\n\n{items}") }
}

fn section(report: &Report, verbosity: Verbosity) -> String {
    let (listed, more) = report.entries_shown(MAX_ROWS);
    let mut shown = format!("\n### {}\n\n{}\n", escape(&text::line(&report.target)), report.metadata.counts);
    shown.extend([changes(report), findings(report), entries(&listed, more), clients(&listed, verbosity), "\n".into()]);
    for (spec, verdict) in report.verdicts_shown(verbosity) {
        shown += &format!("- {}: **{}**", verdict.readers(spec), verdict.word());
        let remark = verdict.remark();
        if !remark.is_empty() {
            shown += &format!(", {}", prose(&remark));
        }
        shown.push('\n');
    }
    for (status, names) in report.calls_by_status() {
        shown += &format!("- Calls, **{status}**: {}\n", escape(&names));
    }
    for line in report.skipped_lines() {
        shown += &format!("- Not checked, {}\n", prose(&line));
    }
    shown
}

impl Writer for Markdown {
    fn target(&mut self, report: &Report, _: &mut dyn Write) -> io::Result<()> {
        let section = section(report, self.verbosity);
        if self.body.len() + section.len() <= MAX_BYTES {
            self.body += &section
        } else {
            self.left_out += 1
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "## ard-lint\n\n**{summary}**")?;
        if let Some(line) = summary.commonest_rules() {
            writeln!(out, "\n{line}")?;
        }
        out.write_all(self.body.as_bytes())?;
        if self.left_out > 0 {
            writeln!(out, "\n{} left out for size.", text::count(self.left_out, "target"))
        } else {
            Ok(())
        }
    }
}
