//! One place in its source, drawn by miette.

use miette::{
    GraphicalReportHandler, LabeledSpan, MietteDiagnostic, MietteError, MietteSpanContents, SourceCode, SourceSpan,
    SpanContents,
};

use crate::document::{Place, Position};
use crate::report::Report;

/// One line that knows where it came from, so that miette never scans a huge document.
struct Line {
    name: String,
    text: String,
    at: Position,
}

impl SourceCode for Line {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (line, column) = (self.at.line as usize - 1, self.at.column as usize - 1);
        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            self.text.as_bytes(),
            (0, self.text.len()).into(),
            line,
            column,
            1,
        )))
    }
}

pub fn draw(handler: &GraphicalReportHandler, report: &Report, place: &Place, label: Option<String>) -> String {
    let Some(excerpt) = report.excerpt(place) else {
        return format!(
            "  ╰─[{}]{}\n",
            report.position(place),
            label.map(|label| format!(" {label}")).unwrap_or_default()
        );
    };
    let text = format!("{}{}{} ", excerpt.before, excerpt.marked, excerpt.after);
    let line =
        Line { name: report.line(&place.document.address.uri), text, at: place.document.position(place.span.start) };
    let diagnostic =
        MietteDiagnostic::new("").with_label(LabeledSpan::new(label, excerpt.before.len(), excerpt.marked.len()));
    let mut drawn = String::new();
    let _ = handler.render_report(&mut drawn, miette::Report::new(diagnostic).with_source_code(line).as_ref());
    // The heading is ours, so miette's own is empty.
    drawn.lines().skip_while(|line| !line.contains('╭')).map(|line| format!("{}\n", line.trim_end())).collect()
}
