//! The discovery graph: mechanisms, catalogs, entries and endpoints, in four columns.

use maud::{Markup, html};

use crate::document::Node;
use crate::report::{Report, overview};
use crate::site::probe::Mcp;
use crate::site::{Form, Site};
use crate::text::{self, clip};

/// Each column's heading, left edge and width.
const COLUMNS: [(&str, usize, usize); 4] =
    [("Mechanisms", 1, 120), ("Catalogs", 190, 250), ("Entries", 510, 290), ("Endpoints", 850, 268)];
const DESCRIPTION: &str = "Which mechanism leads to which catalog, entry and endpoint";
const ROW: usize = 46;
const MAX_CATALOGS: usize = 10;
const MAX_ENTRIES: usize = 14;

struct Item {
    label: String,
    status: &'static str,
    note: String,
}

/// A column, and a row of it.
type Id = (usize, usize);

#[derive(Default)]
struct Graph {
    columns: [Vec<Item>; 4],
    edges: Vec<(Id, Id)>,
}

impl Graph {
    fn add(&mut self, column: usize, label: &str, status: &'static str, note: impl Into<String>) -> Id {
        self.columns[column].push(Item { label: label.into(), status, note: note.into() });
        (column, self.columns[column].len() - 1)
    }

    fn link(&mut self, from: Id, to: Id) {
        self.edges.extend(Some((from, to)).filter(|edge| !self.edges.contains(edge)));
    }
}

fn build(report: &Report) -> Graph {
    let (site, mut graph) = (&report.site, Graph::default());
    for catalog in site.catalogs.iter().take(MAX_CATALOGS) {
        let name = if matches!(catalog.form, Form::Inline(..)) {
            "inline catalog".into()
        } else {
            report.relative_name(&catalog.document.address)
        };
        let nested = if catalog.depth > 0 { ", nested" } else { "" };
        let copies =
            if catalog.served.len() > 1 { format!(", at {} URLs", catalog.served.len()) } else { String::new() };
        graph.add(
            1,
            &name,
            if catalog.is_readable() { "found" } else { "broken" },
            format!("{}{nested}{copies}", text::count(catalog.listed(), "entry")),
        );
    }
    if let Some(more) = text::beyond(site.catalogs.len(), MAX_CATALOGS) {
        graph.add(1, &format!("and {} more", text::thousands(more)), "absent", "");
    }
    let catalog_id = |index: usize| (1, index.min(MAX_CATALOGS));
    for row in overview::mechanisms(site) {
        let from = graph.add(0, row.mechanism.id(), row.status, row.status);
        for pointer in
            site.discovery.pointers.iter().filter(|pointer| pointer.mechanism == row.mechanism).take(MAX_CATALOGS)
        {
            let dead = pointer.advertisement().and(pointer.url()).and_then(|url| site.catalog_urls.get(url));
            let to = pointer.catalog.map(catalog_id).or_else(|| {
                dead.map(|(fetched, _)| {
                    graph.add(1, &report.relative_name(&fetched.address), row.status, fetched.cause())
                })
            });
            to.into_iter().for_each(|to| graph.link(from, to));
        }
    }
    let (rows, more) = report.entries.shown(MAX_ENTRIES);
    for row in &rows {
        let entry = site.entry(row.entry);
        let id = graph.add(
            2,
            entry.identifier.map_or("(no identifier)", Node::text),
            row.status.name(),
            format!("{} · {}", row.status.name(), entry.kind().noun()),
        );
        let lists_it = |index: &usize| {
            site.catalogs[*index]
                .entries
                .clone()
                .take(2000)
                .any(|other| site.entry(other).key().is_some_and(|key| Some(key) == entry.key()))
        };
        (0..site.catalogs.len().min(MAX_CATALOGS))
            .filter(lists_it)
            .chain([site.entries[row.entry].catalog as usize])
            .for_each(|index| graph.link(catalog_id(index), id));
        if let Some((url, status, note)) = endpoint(site, row.entry) {
            let known = graph.columns[3].iter().position(|item| item.label == url).map(|row| (3, row));
            let to = known.unwrap_or_else(|| graph.add(3, &url, status, note));
            graph.link(id, to);
        }
    }
    more.map(|more| graph.add(2, &more, "absent", "listed below"));
    graph
}

/// The best of an entry's endpoints.
fn endpoint(site: &Site, entry: usize) -> Option<(String, &'static str, String)> {
    let describe = |url: &url::Url| {
        let (status, note) = match (site.probes.mcp.get(url), site.probes.servers.get(url)) {
            (Some(Mcp::Live(server)), _) => ("ok", format!("live · {}", text::count(server.tools.len(), "tool"))),
            (Some(Mcp::Protected(_)), _) => ("unchecked", "needs authorization".into()),
            (Some(Mcp::Protocol(_)), _) => ("broken", "not MCP".into()),
            (None, Some(fetched)) if fetched.outcome.is_ok() => ("ok", "answers".into()),
            (Some(Mcp::Silent(fetched)), _) => (fetched.failure_status(), fetched.cause()),
            (None, Some(fetched)) => (fetched.failure_status(), fetched.cause()),
            (None, None) => ("unchecked", "not probed".into()),
        };
        (url.to_string(), status, note)
    };
    site.artifact_of(entry)?
        .endpoints(&site.scope)
        .iter()
        .filter_map(|endpoint| endpoint.url())
        .map(describe)
        .min_by_key(|(_, status, _)| *status != "ok")
}

impl crate::site::Fetched {
    fn failure_status(&self) -> &'static str {
        use crate::site::Standing::{Blocked, Skipped};
        if matches!(self.standing(), Blocked(_) | Skipped(_)) { "unchecked" } else { "broken" }
    }
}

pub fn draw(report: &Report) -> Markup {
    let graph = build(report);
    let rows = graph.columns.iter().map(Vec::len).max().unwrap_or(0);
    let top = |(column, row): Id| 26 + row * ROW + (rows - graph.columns[column].len()) * ROW / 2;
    html! {
        svg viewBox={ "0 0 1120 " (26 + rows * ROW) } role="img" aria-label=(DESCRIPTION) {
            @for &(from, to) in &graph.edges {
                @let (x1, y1) = (COLUMNS[from.0].1 + COLUMNS[from.0].2, top(from) + 19);
                @let (x2, y2) = (COLUMNS[to.0].1, top(to) + 19);
                @let curve = format!("M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}", middle = (x1 + x2) / 2);
                path class=(graph.columns[to.0][to.1].status) d=(curve) {}
            }
            @for (column, &(heading, left, width)) in COLUMNS.iter().enumerate() {
                @if !graph.columns[column].is_empty() { text x=(left) y="14" font-weight="600" { (heading) } }
                @for (row, item) in graph.columns[column].iter().enumerate() {
                    @let (y, label) = (top((column, row)), report.line(&item.label));
                    g class=(item.status) {
                        title { (label) }
                        rect x=(left) y=(y) width=(width) height="38" rx="6" {}
                        text x=(left + 9) y=(y + 16) { (clip(&label, width / 7)) }
                        text.state x=(left + 9) y=(y + 31) { (clip(&report.line(&item.note), width / 7)) }
                    }
                }
            }
        }
    }
}
