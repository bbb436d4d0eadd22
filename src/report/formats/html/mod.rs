//! One self-contained page. maud escapes every value, and the page's policy forbids loading anything.

mod graph;

use std::io::{self, Write};

use maud::{Markup, html};

use super::{Verbosity, Writer};
use crate::named::Named;
use crate::report::clients::CLIENT_LEGEND;
use crate::report::{Entry, Group, Location, Report, Summary};
use crate::text::{self, Quoted, Segment, line, thousands};

const MAX_GROUPS: usize = 200;
const MAX_LISTED: usize = 2000;

pub struct Html {
    verbosity: Verbosity,
    started: bool,
}

impl Html {
    pub fn new(verbosity: Verbosity) -> Self {
        Self { verbosity, started: false }
    }
}

/// Shows a sentence with its quotations as code.
fn prose(sentence: &str) -> Markup {
    let sentence = line(sentence);
    html! {
        @for segment in text::segments(&sentence) {
            @match segment {
                Segment::Prose(part) => { (part) }
                Segment::Quoted(Quoted(part)) => { code { (part) } }
            }
        }
    }
}

fn source(location: &Location, label: Option<&str>) -> Markup {
    html! {
        p.where { (location.position()) @if let Some(label) = label { " — " (line(label)) } }
        @if let Some(excerpt) = &location.excerpt {
            pre { (excerpt.before.trim_start()) mark { (excerpt.marked) } (excerpt.after) }
        }
    }
}

fn group(report: &Report, group: &Group) -> Markup {
    let finding = &report.findings[group.members[0]];
    html! {
        article class=(finding.severity.id()) {
            h3 { span.tag { (finding.severity.id()) } " " code { (finding.rule.id()) } " " (prose(&finding.message)) }
            (source(&finding.location, finding.identifier.as_deref()))
            @for related in finding.related.iter().take(5) { (source(related, related.message.as_deref())) }
            @if let Some(detail) = &finding.detail { pre { (detail) } }
            @let help = finding.help_lines();
            p { (prose(&help[0])) " " small { (finding.rule.reference()) } }
            @if help.len() > 1 { pre { (help[1..].join("\n")) } }
            @if group.total > 1 {
                details {
                    summary { (thousands(group.total)) " times in all" }
                    ul {
                        @for repeat in group.members.iter().take(MAX_LISTED).map(|&member| &report.findings[member]) {
                            li { span.where { (repeat.location.position()) } " " (prose(&repeat.message)) }
                        }
                    }
                }
            }
        }
    }
}

fn status_cell(status: &str) -> Markup {
    html! { td class=(status.replace(' ', "-")) { span.tag { (status) } } }
}

/// A page has room to name every client.
fn clients(entries: &[&Entry]) -> Markup {
    html! {
        @if entries.iter().any(|entry| !entry.clients.is_empty()) {
            h2 { "Which clients can use it" }
            table {
                tr { th { "MCP server" } th { "Status" } th { "Clients" } }
                @for entry in entries {
                    @for (index, (status, clients)) in entry.clients_by_status(Verbosity::Verbose).iter().enumerate() {
                        tr {
                            td {
                                @if index == 0 {
                                    (entry.name())
                                    @if let Some(size) = entry.tool_list_size() { " " small { (size) " of tools" } }
                                }
                            }
                            (status_cell(status.id()))
                            td { (clients) }
                        }
                    }
                }
            }
            p { small { (CLIENT_LEGEND) } }
        }
    }
}

fn readers(report: &Report, verbosity: Verbosity) -> Markup {
    html! {
        h2 { "Who accepts the catalog" }
        table {
            @for (spec, verdict) in report.verdicts_shown(verbosity) {
                tr {
                    th { (verdict.readers(spec)) }
                    (status_cell(verdict.word()))
                    td {
                        @if verdict.mendable_reasons.len() > 1 {
                            @for reason in &verdict.mendable_reasons { div { (prose(reason)) } }
                        } @else {
                            (prose(&verdict.remark()))
                        }
                    }
                }
            }
            @for signed in report.signatures.iter().take(20) {
                tr { th { "Signature" } (status_cell(signed.status)) td { (line(&signed.signer)) " over " (signed.covers) } }
            }
        }
    }
}

fn entries(total: usize, entries: &[&Entry], more: Option<String>) -> Markup {
    html! {
        h2 { "Entries" }
        details open[entries.len() <= 20] {
            summary { (text::count(total, "entry")) }
            table {
                tr { th { "Identifier" } th { "Type" } th { "Found via" } th { "Status" } th { "Tools" } }
                @for entry in entries {
                    tr {
                        td { (entry.name()) }
                        td { (line(entry.media_type.as_deref().unwrap_or_default())) }
                        td { (entry.mechanisms()) }
                        (status_cell(entry.status.id()))
                        td { (line(&text::list(entry.tools.iter(), "and"))) }
                    }
                }
            }
            @if let Some(more) = more { p { (more) } }
        }
    }
}

fn section(report: &Report, verbosity: Verbosity) -> Markup {
    let groups = &report.metadata.groups;
    let skipped = report.skipped_lines();
    let (listed, more) = report.entries_shown(MAX_LISTED);
    html! {
        section {
            h1 { (line(&report.target)) " " small { (report.metadata.counts) } }
            @if let Some(graph) = &report.metadata.graph { (graph::draw(graph)) }
            (clients(&listed))
            @if !report.metadata.changes.is_empty() {
                h2 { "What changed for agents" }
                ul { @for change in &report.metadata.changes { li { (prose(change)) } } }
            }
            @if !groups.is_empty() { h2 { "Findings" } }
            @for found in groups.iter().take(MAX_GROUPS) { (group(report, found)) }
            @if groups.len() > MAX_GROUPS { p { "The rest are in the JSON report." } }
            @if !report.metadata.is_probe { (readers(report, verbosity)) }
            @if !report.calls.is_empty() {
                h2 { "Calls" }
                table { @for call in &report.calls { tr { th { (line(&call.tool)) } (status_cell(call.status.id())) } } }
            }
            @if !skipped.is_empty() { h2 { "Not checked" } ul { @for line in &skipped { li { (line) } } } }
            @if !listed.is_empty() { (entries(report.entry_count(), &listed, more)) }
        }
    }
}

impl Writer for Html {
    fn target(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        if !self.started {
            self.started = true;
            let head = html! {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "ard-lint report" }
                style { (maud::PreEscaped(include_str!("page.css"))) }
            };
            writeln!(out, "<!doctype html>\n<html lang=\"en\"><head>{}</head><body>", head.0)?;
        }
        writeln!(out, "{}", section(report, self.verbosity).0.replace("##[", "##&#91;"))
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        let outcome = html! {
            footer class=(if summary.failed > 0 { "fail" } else { "pass" }) {
                "ard-lint · " (summary)
                @if let Some(line) = summary.commonest_rules() { br; (line) }
            }
        };
        writeln!(out, "{}</body></html>", outcome.0)
    }
}
