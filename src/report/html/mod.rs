//! One self-contained page. maud escapes every value, and the page's policy forbids loading anything.

mod graph;

use std::io::{self, Write};

use maud::{Markup, html};

use super::{Counts, Report, Summary, Writer};
use crate::document::{Node, Place};
use crate::rules::Finding;
use crate::text::{self, thousands};

const MAX_GROUPS: usize = 200;
const MAX_LISTED: usize = 2000;

#[derive(Default)]
pub struct Html {
    started: bool,
}

fn source(report: &Report, place: &Place, label: Option<&str>) -> Markup {
    html! {
        p.where { (report.position(place)) @if let Some(label) = label { " — " (report.line(label)) } }
        @if let Some(excerpt) = report.excerpt(place) {
            pre { (excerpt.before.trim_start()) mark { (excerpt.marked) } (excerpt.after) }
        }
    }
}

fn group(report: &Report, group: &[&Finding]) -> Markup {
    let (finding, detail) = (group[0], report.detail(group[0]));
    html! {
        article class=(finding.severity.name()) {
            h3 { span.tag { (finding.severity.name()) } " " code { (finding.rule.id()) } " " (report.line(&finding.message)) }
            (source(report, &finding.place, report.identifier_of(finding)))
            @for (place, message) in finding.extra().related.iter().take(5) { (source(report, place, Some(message))) }
            @if !detail.is_empty() { pre { (detail.join("\n")) } }
            p { (report.line(&finding.help)) " " small { (finding.rule.reference()) } }
            @if group.len() > 1 {
                details {
                    summary { (thousands(group.len())) " times in all" }
                    ul {
                        @for repeat in group.iter().take(MAX_LISTED) {
                            li { span.where { (report.position(&repeat.place)) } " " (report.line(&repeat.message)) }
                        }
                    }
                }
            }
        }
    }
}

fn entries(report: &Report) -> Markup {
    let (rows, more) = report.entries.shown(MAX_LISTED);
    let text = |node: Option<Node>| report.line(node.map_or("", Node::text));
    html! {
        details open[rows.len() <= 20] {
            summary { (text::count(report.entries.rows.len(), "entry")) }
            table {
                tr { th { "Identifier" } th { "Type" } th { "Found via" } th { "Status" } th { "Tools" } }
                @for row in &rows {
                    @let entry = report.site.entry(row.entry);
                    tr {
                        td { (text(entry.identifier)) " " (text(entry.version)) }
                        td { (text(entry.media_type)) }
                        td { (row.via.iter().map(|mechanism| mechanism.id()).collect::<Vec<_>>().join(", ")) }
                        td class=(row.status.name()) { span.tag { (row.status.name()) } }
                        td { (report.line(&text::list(report.entries.tools(&report.site, row), "and"))) }
                    }
                }
            }
            @if let Some(more) = more { p { (more) } }
        }
    }
}

fn section(report: &Report) -> Markup {
    let (groups, skipped) = (report.groups(), report.skipped_lines());
    html! {
        section {
            h1 { (report.line(&report.target)) " " small { (Counts::of(report)) } }
            (graph::draw(report))
            @if !groups.is_empty() { h2 { "Findings" } }
            @for found in groups.iter().take(MAX_GROUPS) { (group(report, found)) }
            @if groups.len() > MAX_GROUPS { p { "The rest are in the JSON report." } }
            h2 { "Verdicts" }
            table {
                @for (spec, verdict) in &report.verdicts {
                    tr {
                        th { (spec.profile().name) }
                        td class=(verdict.status) { span.tag { (verdict.status) } }
                        td {
                            @for reason in &verdict.reasons { div { (report.line(reason)) } }
                            @if let Some(level) = verdict.level { "conformance level " (level) }
                        }
                    }
                }
                @for signed in report.signatures.iter().take(20) {
                    tr {
                        th { "Signature" }
                        td class=(signed.status) { span.tag { (signed.status) } }
                        td { (report.line(&signed.signer)) " over " (signed.covers) }
                    }
                }
            }
            @if !skipped.is_empty() { h2 { "Not checked" } ul { @for line in &skipped { li { (line) } } } }
            @if !report.entries.rows.is_empty() { h2 { "Entries" } (entries(report)) }
        }
    }
}

impl Writer for Html {
    fn target(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        if !std::mem::replace(&mut self.started, true) {
            let head = html! {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "ard-lint report" }
                style { (maud::PreEscaped(include_str!("page.css"))) }
            };
            writeln!(out, "<!doctype html>\n<html lang=\"en\"><head>{}</head><body>", head.0)?;
        }
        writeln!(out, "{}", section(report).0.replace("##[", "##&#91;"))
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
