//! One place in its source, drawn by miette.

use miette::{
    GraphicalReportHandler, LabeledSpan, MietteDiagnostic, MietteError, MietteSpanContents, SourceCode, SourceSpan,
    SpanContents,
};
use textwrap::core::display_width;

use super::layout::{Layout, Tone, end_of, start_of};
use crate::report::{Excerpt, Location};
use crate::text;

/// One line that knows where it came from, so that miette never scans a huge document.
struct Line {
    name: String,
    text: String,
    line: usize,
    column: usize,
}

impl SourceCode for Line {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let text = self.text.as_bytes();
        let whole = (0, self.text.len()).into();
        Ok(Box::new(MietteSpanContents::new_named(self.name.clone(), text, whole, self.line - 1, self.column - 1, 1)))
    }
}

pub fn draw(handler: &GraphicalReportHandler, layout: Layout, location: &Location, label: Option<String>) -> String {
    let Some(excerpt) = &location.excerpt else {
        let text = format!("[{}] {}", location.position(), label.unwrap_or_default());
        return layout.paragraph("  ╰─", "    ", Tone::Plain, &text);
    };
    let line = location.line as usize;
    let column = location.column as usize;
    let gutter = format!(" {line} │ ").chars().count();
    let room = layout.width.map_or(usize::MAX / 2, |width| width.saturating_sub(gutter + 1).max(16));
    let Excerpt { before, marked, after } = fit(excerpt, room);
    let name = end_of(&text::line(&location.source.uri), room.saturating_sub(format!("─[:{line}:{column}]").len()));

    // miette hangs a label from the middle of the mark, and does not wrap it.
    let label_start = display_width(&before) + display_width(&marked) / 2 + "╰── ".chars().count();
    let (attached, below) = match label {
        Some(label) if label_start + display_width(&label) > room => (None, Some(label)),
        label => (label, None),
    };
    let diagnostic = MietteDiagnostic::new("").with_label(LabeledSpan::new(attached, before.len(), marked.len()));
    let source = Line { name, text: format!("{before}{marked}{after} "), line, column };
    let mut drawn = String::new();
    let _ = handler.render_report(&mut drawn, miette::Report::new(diagnostic).with_source_code(source).as_ref());

    // The heading is ours, so miette's own is empty.
    let frame = drawn.lines().skip_while(|line| !line.contains('╭')).map(|line| format!("{}\n", line.trim_end()));
    let indent = " ".repeat(gutter);
    let mut shown: String = frame.collect();
    if let Some(label) = below {
        shown += &layout.paragraph(&indent, &indent, Tone::Plain, &label);
    }
    shown
}

/// Gives the marked text most of the room.
fn fit(excerpt: &Excerpt, room: usize) -> Excerpt {
    let marked = start_of(&excerpt.marked, room - display_width(&excerpt.before).min(room / 4));
    let before = end_of(&excerpt.before, room - display_width(&marked));
    let left = room.saturating_sub(display_width(&before) + display_width(&marked));
    let after = if marked == excerpt.marked && left > 0 { start_of(&excerpt.after, left) } else { String::new() };
    Excerpt { before, marked, after }
}
