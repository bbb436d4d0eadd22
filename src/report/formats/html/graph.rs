//! The discovery graph: mechanisms, catalogs, entries and endpoints, in four columns.

use maud::{Markup, html};

use crate::report::Graph;
use crate::text::{clip, line};

/// Each column's heading, left edge and width.
const COLUMNS: [(&str, usize, usize); 4] =
    [("Mechanisms", 1, 120), ("Catalogs", 190, 250), ("Entries", 510, 290), ("Endpoints", 850, 268)];
const DESCRIPTION: &str = "Which mechanism leads to which catalog, entry and endpoint";
const ROW: usize = 46;

pub fn draw(graph: &Graph) -> Markup {
    let rows = graph.columns.iter().map(Vec::len).max().unwrap_or(0);
    let top = |(column, row): (usize, usize)| 26 + row * ROW + (rows - graph.columns[column].len()) * ROW / 2;
    html! {
        svg viewBox={ "0 0 1120 " (26 + rows * ROW) } role="img" aria-label=(DESCRIPTION) {
            @for &[from, to] in &graph.edges {
                @let x1 = COLUMNS[from.0].1 + COLUMNS[from.0].2;
                @let y1 = top(from) + 19;
                @let x2 = COLUMNS[to.0].1;
                @let y2 = top(to) + 19;
                @let curve = format!("M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}", middle = (x1 + x2) / 2);
                path class=(graph.columns[to.0][to.1].status) d=(curve) {}
            }
            @for (column, &(heading, left, width)) in COLUMNS.iter().enumerate() {
                @if !graph.columns[column].is_empty() { text x=(left) y="14" font-weight="600" { (heading) } }
                @for (row, item) in graph.columns[column].iter().enumerate() {
                    @let y = top((column, row));
                    @let label = line(&item.label);
                    g class=(item.status) {
                        title { (label) }
                        rect x=(left) y=(y) width=(width) height="38" rx="6" {}
                        text x=(left + 9) y=(y + 16) { (clip(&label, width / 7)) }
                        text.state x=(left + 9) y=(y + 31) { (clip(&line(&item.note), width / 7)) }
                    }
                }
            }
        }
    }
}
