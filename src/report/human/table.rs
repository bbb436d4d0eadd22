//! The end of the terminal report: who finds what, the verdicts, and what was not checked.

use super::Human;
use crate::document::Node;
use crate::report::{Report, overview};
use crate::text::{self, clip};

const MAX_ROWS: usize = 12;
const MAX_TOOLS: usize = 3;
const MAX_SIGNATURES: usize = 5;

/// What a cell means, for its colour, and its text.
type Cell = (&'static str, String);

impl Human {
    pub(super) fn overview(&self, report: &Report) -> String {
        let mut shown = self.paint(
            "heading",
            &format!("Checked {}: {}", report.line(&report.target), text::count(report.entries.rows.len(), "entry")),
        ) + "\n";
        let mechanisms = overview::mechanisms(&report.site);
        let (used, unused): (Vec<_>, Vec<_>) = mechanisms.iter().partition(|row| !row.catalogs.is_empty());

        let (rows, more) = report.entries.shown(MAX_ROWS);
        let names = ["entry"].into_iter().chain(used.iter().map(|row| row.mechanism.id())).chain(["status", "tools"]);
        let mut table = Vec::from_iter((!rows.is_empty()).then(|| names.map(|name| ("", name.into())).collect()));
        for row in &rows {
            let entry = report.site.entry(row.entry);
            let name = [entry.identifier.map_or("(no identifier)", Node::text)]
                .into_iter()
                .chain(entry.version.map(Node::text))
                .collect::<Vec<_>>()
                .join(" ");
            let marks = used.iter().map(|used| {
                if row.via.contains(used.mechanism) { ("ok", "✓".into()) } else { ("warning", "–".into()) }
            });
            let tools = report.entries.tools(&report.site, row);
            let more = text::beyond(tools.len(), MAX_TOOLS).map(|more| format!("+{more}"));
            let tools = tools
                .iter()
                .take(MAX_TOOLS)
                .map(|tool| clip(&report.line(tool), 30).into())
                .chain(more)
                .collect::<Vec<String>>()
                .join(", ");
            // A line that starts with `::` would be a workflow command.
            let name = clip(&report.line(&name), 60).trim_start().replacen("::", ": :", 1);
            table.push(
                [("plain", name)]
                    .into_iter()
                    .chain(marks)
                    .chain([(row.status.name(), row.status.name().into()), ("plain", tools)])
                    .collect(),
            );
        }
        shown += &self.table(&table);
        shown.extend(more.map(|more| format!("  {more}\n")));

        let mut facts: Vec<Vec<Cell>> = Vec::new();
        for status in ["broken", "unknown", "absent"] {
            let names: Vec<&str> =
                unused.iter().chain(&used).filter(|row| row.status == status).map(|row| row.mechanism.id()).collect();
            facts.extend(
                (!names.is_empty()).then(|| {
                    vec![("plain", "Mechanisms".into()), (status, status.into()), ("plain", names.join(", "))]
                }),
            );
        }
        for (spec, verdict) in &report.verdicts {
            let more = if verdict.reasons.len() > 1 { " (and more)" } else { "" };
            let reason = verdict.reasons.first().map(|reason| format!("{}{more}", clip(&report.line(reason), 120)));
            let note = reason.or(verdict.level.map(|level| format!("conformance level {level}")));
            facts.push(vec![
                ("plain", spec.profile().name.into()),
                (verdict.status, verdict.status.into()),
                ("plain", note.unwrap_or_default()),
            ]);
        }
        for signed in report.signatures.iter().take(MAX_SIGNATURES) {
            facts.push(vec![
                ("plain", "Signature".into()),
                (signed.status, signed.status.into()),
                ("plain", format!("{} over {}", clip(&report.line(&signed.signer), 80), signed.covers)),
            ]);
        }
        shown += &format!("\n{}", self.table(&facts));
        shown.extend(
            text::beyond(report.signatures.len(), MAX_SIGNATURES)
                .map(|more| format!("  and {}\n", text::count(more, "more signature"))),
        );

        let skipped = report.skipped_lines();
        shown.extend((!skipped.is_empty()).then_some("\n  Not checked:\n"));
        shown.extend(skipped.iter().map(|line| format!("  - {line}\n")));
        shown
    }

    fn table(&self, rows: &[Vec<Cell>]) -> String {
        let width = |column: usize| rows.iter().map(|row| row[column].1.chars().count()).max().unwrap_or(0);
        let cell = |(column, (meaning, text)): (usize, &Cell)| {
            let padding = " ".repeat(width(column) - text.chars().count());
            format!("  {}{padding}", if *meaning == "plain" { text.clone() } else { self.paint(meaning, text) })
        };
        rows.iter()
            .map(|row| row.iter().enumerate().map(cell).collect::<String>().trim_end().to_owned() + "\n")
            .collect()
    }
}
