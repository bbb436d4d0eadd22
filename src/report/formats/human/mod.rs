//! The terminal report.

mod layout;
mod overview;
mod snippet;

use std::io::{self, Write};

use miette::{GraphicalReportHandler, GraphicalTheme};

use super::{Style, Writer};
use crate::named::Named;
use crate::report::{Finding, Group, Repairability, Report, Summary};
use crate::rules::Severity;
use crate::text::{self, clip, line, thousands};
use layout::{Layout, Tone};

const MAX_GROUPS: usize = 60;
const MAX_REPEATS: usize = 4;
const MAX_RELATED: usize = 3;

pub struct Human {
    handler: GraphicalReportHandler,
    layout: Layout,
    style: Style,
}

impl Human {
    pub fn new(style: Style) -> Self {
        let theme = if style.colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let layout = Layout { colour: style.colour, width: style.width };
        Self { handler: GraphicalReportHandler::new_themed(theme).with_links(false), layout, style }
    }

    fn heading(&self, indent: &str, finding: &Finding) -> String {
        let severity = finding.severity.id();
        let lead = format!(
            "{indent}{}: ",
            self.layout.paint(Tone::of(severity), &format!("{severity}[{}]", finding.rule.id()))
        );
        self.layout.paragraph(&lead, &format!("{indent}  "), Tone::Heading, &line(&finding.message))
    }

    fn labelled(&self, label: &str, text: &str) -> String {
        self.layout.paragraph(&format!("  {} ", self.layout.paint(Tone::Note, label)), "        ", Tone::Plain, text)
    }

    fn group(&self, report: &Report, group: &Group) -> String {
        let layout = self.layout;
        let finding = &report.findings[group.members[0]];
        // The entry's identifier labels the marked text, unless it is that text.
        let marked = finding.location.excerpt.as_ref().map(|excerpt| excerpt.marked.trim_matches('"'));
        let label = finding.identifier.as_deref().filter(|&identifier| Some(identifier) != marked);
        let mut shown = self.heading("", finding);
        shown += &snippet::draw(
            &self.handler,
            layout,
            &finding.location,
            label.map(|identifier| line(&clip(identifier, 80))),
        );
        for related in finding.related.iter().take(MAX_RELATED) {
            shown += &snippet::draw(&self.handler, layout, related, related.message.as_deref().map(line));
        }
        for detail in finding.detail_lines() {
            shown += &layout.paragraph("  │ ", "  │   ", diff_tone(detail), detail);
        }
        let help = finding.help_lines();
        shown += &self.labelled("help:", &help[0]);
        shown.extend(help[1..].iter().map(|added| format!("      │ {added}").trim_end().to_owned() + "\n"));
        if let Some(fix) = finding.fix {
            let (option, effect) =
                if report.metadata.is_live { ("--diff", "shows the repair") } else { ("--fix", "repairs this") };
            let flag = if fix == Repairability::Unsafe { " --unsafe-fixes" } else { "" };
            shown += &self.labelled("fix: ", &format!("{option}{flag} {effect}"));
        }
        shown += &layout.paragraph(
            &format!("  {}  ", layout.paint(Tone::Dim, "see:")),
            "        ",
            Tone::Dim,
            finding.rule.reference(),
        );
        shown + &self.repeats(report, group) + "\n"
    }

    fn repeats(&self, report: &Report, group: &Group) -> String {
        if group.total == 1 {
            return String::new();
        }
        let first = &report.findings[group.members[0]];
        let mut shown = format!("  {} times in all, also at:\n", thousands(group.total));
        for repeat in group.members.iter().skip(1).take(MAX_REPEATS).map(|&member| &report.findings[member]) {
            let what = if repeat.message == first.message {
                repeat.identifier.as_deref().unwrap_or_default()
            } else {
                &repeat.message
            };
            let text = format!("{}  {}", repeat.location.position(), clip(&line(what), 200));
            shown += &self.layout.paragraph("    - ", "      ", Tone::Plain, &text);
        }
        if let Some(more) = text::beyond(group.total, 1 + MAX_REPEATS) {
            let text = format!("and {} more; --format json lists them all", thousands(more));
            shown += &self.layout.paragraph("    ", "    ", Tone::Plain, &text);
        }
        shown
    }

    fn brief(&self, report: &Report) -> String {
        let counts = report.metadata.counts;
        let outcome = if counts.fails(self.style.fail_on) { "fail" } else { "pass" };
        let mut entries = text::count(report.entry_count(), "entry");
        if report.metadata.entry_totals.unchecked > 0 {
            entries += &format!(" ({} unchecked)", thousands(report.metadata.entry_totals.unchecked));
        }
        let text = format!("{}: {entries}, {counts}", line(&report.target));
        let mut shown = self.layout.paragraph(
            &format!("{} ", self.layout.paint(Tone::of(outcome), outcome)),
            "     ",
            Tone::Plain,
            &text,
        );
        for group in report.metadata.groups.iter().filter(|group| group.severity > Severity::Note).take(3) {
            shown += &self.heading("     ", &report.findings[group.members[0]]);
        }
        shown
    }

    fn full(&self, report: &Report) -> String {
        let groups = &report.metadata.groups[..report.metadata.groups.len().min(MAX_GROUPS)];
        let mut shown: String = groups.iter().map(|group| self.group(report, group)).collect();
        let listed: usize = groups.iter().map(|group| group.total).sum();
        let rest = report.metadata.counts.total() - listed;
        if rest > 0 {
            let text = format!("{} are not shown; --format json lists them all", text::count(rest, "more finding"));
            shown += &(self.layout.paragraph("", "", Tone::Plain, &text) + "\n");
        }
        shown + &overview::draw(self.layout, report, self.style.verbosity) + "\n"
    }
}

/// The colour of a line of a finding's detail, which may be a diff.
fn diff_tone(line: &str) -> Tone {
    match line.chars().next() {
        Some('-') => Tone::Bad,
        Some('+') => Tone::Good,
        _ => Tone::Dim,
    }
}

/// Pieces that are harmless alone can meet, or be wrapped, to form a CI runner's command.
fn without_commands(shown: &str) -> String {
    let defused = |line: &str| {
        if line.trim_start().starts_with("::") { line.replacen("::", ":\u{200b}:", 1) } else { line.into() }
    };
    shown.split_inclusive('\n').map(defused).collect::<String>().replace("##[", "## [")
}

impl Writer for Human {
    fn target(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        let shown = if self.style.is_brief { self.brief(report) } else { self.full(report) };
        out.write_all(without_commands(&shown).as_bytes())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        let commonest = summary.commonest_rules().map(|line| self.layout.paragraph("", "  ", Tone::Plain, &line));
        let tone = if summary.failed > 0 {
            Tone::Bad
        } else if summary.entry_totals.unchecked > 0 {
            Tone::Doubtful
        } else {
            Tone::Good
        };
        let outcome = self.layout.paragraph("", "  ", tone, &summary.to_string());
        write!(out, "{}{}{outcome}", if self.style.is_brief { "\n" } else { "" }, commonest.unwrap_or_default())
    }
}
