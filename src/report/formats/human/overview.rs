//! The end of the terminal report: who finds what, who can use it, and what was not checked.

use super::layout::{Cell, Layout, Tone};
use crate::facts::artifacts::HealthStatus;
use crate::facts::verdict::VerdictOutcome;
use crate::named::Named;
use crate::profiles::clients::ClientStatus;
use crate::report::clients::CLIENT_LEGEND;
use crate::report::{Entry, MechanismStatus, Report, Verbosity};
use crate::site::Mechanism;
use crate::text::{self, clip};

const MAX_ROWS: usize = 12;
/// A healthy site's table is cut down towards this many entries, to keep its report short.
const MIN_ROWS: usize = 2;
/// With the blank line and the outcome that follow it, a healthy site's report is then 12 lines.
const MAX_HEALTHY_LINES: usize = 10;
const MAX_TOOLS: usize = 3;
const MAX_SIGNATURES: usize = 5;

pub fn draw(layout: Layout, report: &Report, verbosity: Verbosity) -> String {
    let overview = Overview { layout, report, verbosity };
    let is_healthy = report.metadata.counts.total() == 0;
    if !is_healthy || verbosity == Verbosity::Verbose {
        return overview.sections(MAX_ROWS).join("\n");
    }
    for rows in (MIN_ROWS + 1..=MAX_ROWS).rev() {
        let drawn = overview.sections(rows).concat();
        if drawn.lines().count() <= MAX_HEALTHY_LINES {
            return drawn;
        }
    }
    overview.sections(MIN_ROWS).concat()
}

struct Overview<'a> {
    layout: Layout,
    report: &'a Report,
    verbosity: Verbosity,
}

impl Overview<'_> {
    fn is_verbose(&self) -> bool {
        self.verbosity == Verbosity::Verbose
    }

    /// The sections that have something to say, with at most `rows` entries in their tables.
    fn sections(&self, rows: usize) -> Vec<String> {
        let (listed, more) = self.report.entries_shown(rows);
        let mut listing = self.title() + &self.entries(&listed);
        if let Some(more) = more {
            listing += &self.layout.paragraph("  ", "  ", Tone::Plain, &more);
        }
        let mut sections = vec![listing, self.clients(&listed), self.statuses(), self.changes(), self.skipped()];
        sections.retain(|section| !section.is_empty());
        sections
    }

    fn title(&self) -> String {
        let report = self.report;
        let title = format!("Checked {}: {}", text::line(&report.target), text::count(report.entry_count(), "entry"));
        let mut shown = self.layout.paragraph("", "  ", Tone::Heading, &title);
        if let Some(choice) = report.host.as_ref().and_then(|host| host.choice.as_deref()) {
            shown += &self.layout.paragraph("  read ", "  ", Tone::Plain, &text::line(choice));
        }
        shown
    }

    /// The table of entries. The mechanisms get columns only if one of them leads to some entries and not to others.
    fn entries(&self, entries: &[&Entry]) -> String {
        let with_catalogs = self.report.mechanisms.iter().filter(|result| !result.catalogs.is_empty());
        let mut mechanisms: Vec<Mechanism> = with_catalogs.map(|result| result.mechanism).collect();
        if mechanisms.iter().all(|&mechanism| entries.iter().all(|entry| entry.found_via.contains(mechanism))) {
            mechanisms.clear();
        }
        let mut headings = vec!["entry"];
        headings.extend(mechanisms.iter().map(|mechanism| mechanism.id()));
        headings.extend(["status", "tools"]);

        let mut rows = Vec::new();
        for entry in entries {
            let mut row = vec![name(entry)];
            for &mechanism in &mechanisms {
                row.push(if entry.found_via.contains(mechanism) {
                    Cell { tone: Tone::Good, text: "✓".into() }
                } else {
                    Cell { tone: Tone::Doubtful, text: "–".into() }
                });
            }
            row.extend([Cell::status(entry.status.id()), tools(entry)]);
            rows.push(row);
        }
        self.layout.table(&headings, &rows)
    }

    /// Whether one line can replace the table of clients, because every entry works in every client.
    fn are_clients_summarised(&self) -> bool {
        let mut statuses = self.report.entries.iter().flat_map(|entry| entry.clients.values());
        let are_all_ok = self.report.metadata.entry_counts[HealthStatus::Ok as usize] == self.report.entry_count();
        !self.is_verbose() && are_all_ok && statuses.all(|status| matches!(status, ClientStatus::Works))
    }

    fn clients(&self, entries: &[&Entry]) -> String {
        if self.are_clients_summarised() {
            return String::new();
        }
        let mut rows = Vec::new();
        let mut has_trouble = false;
        for entry in entries {
            for (index, (status, clients)) in entry.clients_by_status(self.verbosity).into_iter().enumerate() {
                let server = if index == 0 { name(entry) } else { Cell::plain("") };
                rows.push(vec![server, Cell::status(status.id()), Cell::plain(clients)]);
                has_trouble |= status >= ClientStatus::Limited;
            }
        }
        let mut shown = self.layout.table(&["MCP server", "status", "clients"], &rows);
        if has_trouble {
            shown += &self.layout.paragraph("  ", "  ", Tone::Dim, CLIENT_LEGEND);
        }
        shown
    }

    /// The table of mechanisms, verdicts, clients and signatures.
    fn statuses(&self) -> String {
        let mut rows = self.mechanism_rows();
        rows.extend(self.verdict_rows());
        if self.are_clients_summarised()
            && let Some(entry) = self.report.entries.iter().find(|entry| !entry.clients.is_empty())
        {
            for (status, clients) in entry.clients_by_status(self.verbosity) {
                rows.push(status_row("MCP", status.id(), &format!("in {clients}")));
            }
        }
        rows.extend(self.signature_rows());
        for (position, (status, names)) in self.report.calls_by_status().iter().enumerate() {
            rows.push(status_row(if position == 0 { "Calls" } else { "" }, status, names));
        }
        self.layout.table(&[], &rows)
    }

    fn mechanism_rows(&self) -> Vec<Vec<Cell>> {
        let mut statuses = vec![MechanismStatus::Found, MechanismStatus::Broken, MechanismStatus::Unknown];
        // Once a catalog is found, the other mechanisms are optional.
        if self.is_verbose() || !self.report.metadata.has_catalog {
            statuses.push(MechanismStatus::Absent);
        }
        let mut rows = Vec::new();
        for status in statuses {
            let results = self.report.mechanisms.iter().filter(|result| result.status == status);
            let names: Vec<&str> = results.map(|result| result.mechanism.id()).collect();
            if !names.is_empty() {
                let label = if rows.is_empty() { "Discovery" } else { "" };
                rows.push(status_row(label, status.id(), &names.join(", ")));
            }
        }
        rows
    }

    /// Without `--verbose`, the readers that accept the catalog share one row, unless another rejects it.
    fn verdict_rows(&self) -> Vec<Vec<Cell>> {
        let verdicts = self.report.verdicts_shown(self.verbosity);
        let is_summarised =
            !self.is_verbose() && verdicts.iter().all(|(_, verdict)| verdict.status != VerdictOutcome::Fail);
        let mut accepting = Vec::new();
        let mut rows = Vec::new();
        for (spec, verdict) in verdicts {
            if verdict.status == VerdictOutcome::Pass && is_summarised {
                accepting.push(verdict.readers(spec));
            } else {
                rows.push(status_row(&verdict.readers(spec), verdict.word(), &clip(&verdict.remark(), 160)));
            }
        }
        if !accepting.is_empty() {
            rows.insert(0, status_row("Catalog", "ok", &format!("for {}", accepting.join(", "))));
        }
        rows
    }

    fn signature_rows(&self) -> Vec<Vec<Cell>> {
        let signatures = &self.report.signatures;
        let are_all_verified = signatures.iter().all(|signature| signature.status == "verified");
        if signatures.len() > 1 && are_all_verified && !self.is_verbose() {
            return vec![status_row("Signatures", "verified", &format!("all {}", text::thousands(signatures.len())))];
        }
        let mut rows = Vec::new();
        for signature in signatures.iter().take(MAX_SIGNATURES) {
            let remark = format!("{} over {}", clip(&text::line(&signature.signer), 80), signature.covers);
            rows.push(status_row("Signature", signature.status, &remark));
        }
        if let Some(more) = text::beyond(signatures.len(), MAX_SIGNATURES) {
            rows.push(status_row("", "", &format!("and {}", text::count(more, "more signature"))));
        }
        rows
    }

    fn changes(&self) -> String {
        let changes = &self.report.metadata.changes;
        if changes.is_empty() {
            return String::new();
        }
        let mut shown = self.layout.paragraph("", "  ", Tone::Heading, "What changed for agents");
        for line in changes {
            shown += &self.layout.paragraph("  ", "    ", Tone::Plain, line);
        }
        shown
    }

    fn skipped(&self) -> String {
        if self.report.skipped.is_empty() {
            return String::new();
        }
        let mut shown = String::from("  Not checked:\n");
        for line in self.report.skipped_lines() {
            shown += &self.layout.paragraph("  - ", "    ", Tone::Plain, &line);
        }
        shown
    }
}

fn status_row(label: &str, status: &str, remark: &str) -> Vec<Cell> {
    vec![Cell::plain(label), Cell::status(status), Cell::plain(remark)]
}

fn name(entry: &Entry) -> Cell {
    Cell::plain(clip(&entry.name(), 60).trim_start())
}

fn tools(entry: &Entry) -> Cell {
    let mut shown: Vec<String> =
        entry.tools.iter().take(MAX_TOOLS).map(|tool| clip(&text::line(tool), 30).into()).collect();
    if let Some(more) = text::beyond(entry.tools.len(), MAX_TOOLS) {
        shown.push(format!("+{more}"));
    }
    let names = shown.join(", ");
    match entry.tool_list_size() {
        Some(size) => Cell::plain(format!("{names} ({size})")),
        None => Cell::plain(names),
    }
}
