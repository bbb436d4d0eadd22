//! The terminal report.

mod snippet;
mod table;

use std::io::{self, Write};

use anstyle::{AnsiColor, Style as Paint};
use miette::{GraphicalReportHandler, GraphicalTheme};

use super::{Counts, Report, Style, Summary, Writer};
use crate::rules::{Finding, Severity};
use crate::text::{self, thousands};

const MAX_GROUPS: usize = 60;
const MAX_REPEATS: usize = 4;

pub struct Human {
    handler: GraphicalReportHandler,
    colour: bool,
    fleet: bool,
    fail_on: Option<Severity>,
}

impl Human {
    pub fn new(style: Style) -> Self {
        let theme = if style.colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        Self {
            handler: GraphicalReportHandler::new_themed(theme).with_links(false),
            colour: style.colour,
            fleet: style.fleet,
            fail_on: style.fail_on,
        }
    }

    /// Colours text by the severity or status that it stands for.
    fn paint(&self, meaning: &str, text: &str) -> String {
        let paint = match meaning {
            _ if !self.colour => Paint::new(),
            "error" | "broken" | "fail" | "invalid" | "expired" | "-" => AnsiColor::Red.on_default(),
            "warning" | "unchecked" | "unknown" | "unverified" => AnsiColor::Yellow.on_default(),
            "ok" | "found" | "pass" | "verified" | "+" => AnsiColor::Green.on_default(),
            "note" => AnsiColor::Cyan.on_default(),
            "heading" => Paint::new().bold(),
            _ => Paint::new().dimmed(),
        };
        format!("{paint}{text}{paint:#}")
    }

    fn heading(&self, report: &Report, finding: &Finding) -> String {
        let severity = finding.severity.name();
        format!(
            "{}: {}",
            self.paint(severity, &format!("{severity}[{}]", finding.rule.id())),
            self.paint("heading", &report.line(&finding.message))
        )
    }

    fn group(&self, report: &Report, group: &[&Finding]) -> String {
        let finding = group[0];
        let is_apparent = |identifier: &&str| finding.place.node().is_some_and(|node| node.text() == *identifier);
        let label = report
            .identifier_of(finding)
            .filter(|identifier| !is_apparent(identifier))
            .map(|identifier| report.line(&text::clip(identifier, 80)));
        let mut shown = format!(
            "{}\n{}",
            self.heading(report, finding),
            snippet::draw(&self.handler, report, &finding.place, label)
        );
        for (place, message) in finding.extra().related.iter().take(3) {
            shown += &snippet::draw(&self.handler, report, place, Some(report.line(message)));
        }
        for line in report.detail(finding) {
            shown += &format!("  │ {}\n", self.paint(line.get(..1).unwrap_or_default(), &line));
        }
        shown += &format!("  {} {}\n", self.paint("note", "help:"), report.line(&finding.help));
        if let Some(fix) = &finding.extra().fix {
            let verb = if report.site.live { "--diff" } else { "--fix" };
            shown += &format!(
                "  {}  {verb}{} {}\n",
                self.paint("note", "fix:"),
                if fix.is_unsafe { " --unsafe-fixes" } else { "" },
                if report.site.live { "shows the repair" } else { "repairs this" }
            );
        }
        shown += &format!("  {}\n", self.paint("", &format!("see:  {}", finding.rule.reference())));
        if group.len() > 1 {
            shown += &format!("  {} times in all, also at:\n", thousands(group.len()));
        }
        for repeat in group.iter().skip(1).take(MAX_REPEATS) {
            let what = if repeat.message == finding.message {
                report.identifier_of(repeat).unwrap_or_default()
            } else {
                &repeat.message
            };
            shown +=
                format!("    - {}  {}", report.position(&repeat.place), text::clip(&report.line(what), 200)).trim_end();
            shown.push('\n');
        }
        if let Some(more) = text::beyond(group.len(), 1 + MAX_REPEATS) {
            shown += &format!("    and {} more; --format json lists them all\n", thousands(more));
        }
        shown + "\n"
    }

    fn brief(&self, report: &Report) -> String {
        let (counts, groups) = (Counts::of(report), report.groups());
        let outcome = if counts.fails(self.fail_on) { "fail" } else { "pass" };
        let heading = format!(
            "{} {}: {}, {counts}\n",
            self.paint(outcome, outcome),
            report.line(&report.target),
            text::count(report.entries.rows.len(), "entry")
        );
        let lines = groups
            .iter()
            .filter(|group| group[0].severity > Severity::Note)
            .take(3)
            .map(|group| format!("     {}\n", self.heading(report, group[0])));
        [heading].into_iter().chain(lines).collect()
    }

    fn full(&self, report: &Report) -> String {
        let groups = report.groups();
        let mut shown: String = groups.iter().take(MAX_GROUPS).map(|group| self.group(report, group)).collect();
        if let Some(rest) = groups.get(MAX_GROUPS..).filter(|rest| !rest.is_empty()) {
            shown += &format!(
                "{} are not shown; --format json lists them all\n\n",
                text::count(rest.iter().map(Vec::len).sum(), "more finding")
            );
        }
        shown + &self.overview(report) + "\n"
    }
}

impl Writer for Human {
    fn target(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        let shown = if self.fleet { self.brief(report) } else { self.full(report) };
        // Pieces that are harmless alone can meet to form a runner's command.
        out.write_all(shown.replace("##[", "## [").as_bytes())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        let commonest = summary.commonest_rules().map(|line| line + "\n").unwrap_or_default();
        let outcome = self.paint(if summary.failed > 0 { "fail" } else { "pass" }, &summary.to_string());
        writeln!(out, "{}{commonest}{outcome}", if self.fleet { "\n" } else { "" })
    }
}
