//! Colour, wrapping and tables. Text is measured before it is painted.

use anstyle::{AnsiColor, Style as Paint};
use textwrap::core::display_width;

/// The last column of a table wraps if it has this much room. With less, the rows are stacked.
const NARROWEST_COLUMN: usize = 24;

/// Lays out text for one output.
#[derive(Clone, Copy)]
pub struct Layout {
    pub colour: bool,
    pub width: Option<usize>,
}

/// What a piece of text means, which decides its colour.
#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Dim,
    Heading,
    Good,
    Doubtful,
    Bad,
    Note,
}

impl Tone {
    /// The tone of a severity or a status, as reports spell it.
    pub fn of(status: &str) -> Self {
        match status {
            "error" | "broken" | "fail" | "failed" | "fails" | "rejects" | "invalid" | "expired" => Self::Bad,
            "warning" | "skipped" | "unchecked" | "unknown" | "limited" | "unverified" => Self::Doubtful,
            "ok" | "found" | "pass" | "works" | "accepts" | "verified" => Self::Good,
            "note" => Self::Note,
            _ => Self::Dim,
        }
    }
}

/// One cell of a table.
pub struct Cell {
    pub tone: Tone,
    pub text: String,
}

impl Cell {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { tone: Tone::Plain, text: text.into() }
    }

    pub fn heading(text: &str) -> Self {
        Self { tone: Tone::Dim, text: text.into() }
    }

    pub fn status(status: &str) -> Self {
        Self { tone: Tone::of(status), text: status.into() }
    }
}

impl Layout {
    pub fn paint(self, tone: Tone, text: &str) -> String {
        if !self.colour {
            return text.into();
        }
        let paint = match tone {
            Tone::Plain => Paint::new(),
            Tone::Dim => Paint::new().dimmed(),
            Tone::Heading => Paint::new().bold(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Doubtful => AnsiColor::Yellow.on_default(),
            Tone::Bad => AnsiColor::Red.on_default(),
            Tone::Note => AnsiColor::Cyan.on_default(),
        };
        format!("{paint}{text}{paint:#}")
    }

    /// Writes `lead` and then `text`, whose further lines start with `hanging`. Both prefixes may be painted already.
    pub fn paragraph(self, lead: &str, hanging: &str, tone: Tone, text: &str) -> String {
        let Some(width) = self.width else {
            return format!("{lead}{}", self.paint(tone, text)).trim_end().to_owned() + "\n";
        };
        let first = " ".repeat(display_width(lead));
        let others = " ".repeat(display_width(hanging));
        let options = textwrap::Options::new(width)
            .initial_indent(&first)
            .subsequent_indent(&others)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let mut shown = String::new();
        for (index, line) in textwrap::wrap(text, options).iter().enumerate() {
            let (prefix, indent) = if index == 0 { (lead, &first) } else { (hanging, &others) };
            shown += format!("{prefix}{}", self.paint(tone, line.get(indent.len()..).unwrap_or_default())).trim_end();
            shown.push('\n');
        }
        shown
    }

    /// Draws a table. With no `headings`, it has no row for them.
    pub fn table(self, headings: &[&str], rows: &[Vec<Cell>]) -> String {
        let Some(columns) = rows.first().map(Vec::len) else { return String::new() };
        let heading_row: Vec<Cell> = headings.iter().map(|heading| Cell::heading(heading)).collect();
        let mut all_rows: Vec<&Vec<Cell>> = rows.iter().collect();
        if !heading_row.is_empty() {
            all_rows.insert(0, &heading_row);
        }
        let widths: Vec<usize> = (0..columns)
            .map(|column| all_rows.iter().map(|row| display_width(&row[column].text)).max().unwrap_or(0))
            .collect();
        let before_last: usize = 2 + widths[..columns - 1].iter().map(|width| width + 2).sum::<usize>();
        if self.width.is_some_and(|width| before_last + widths[columns - 1].min(NARROWEST_COLUMN) > width) {
            return rows.iter().map(|row| self.stacked(headings, row)).collect();
        }
        let line = |row: &Vec<Cell>| {
            let padded = |(cell, width): (&Cell, &usize)| {
                self.paint(cell.tone, &cell.text) + &" ".repeat(width + 2 - display_width(&cell.text))
            };
            let lead = "  ".to_owned() + &row[..columns - 1].iter().zip(&widths).map(padded).collect::<String>();
            self.paragraph(&lead, &" ".repeat(before_last), row[columns - 1].tone, &row[columns - 1].text)
        };
        all_rows.into_iter().map(line).collect()
    }

    /// A row's first cell on a line of its own, and the others below it, each after its heading.
    fn stacked(self, headings: &[&str], row: &[Cell]) -> String {
        let labelled = |(column, cell): (usize, &Cell)| match headings.get(column) {
            Some(heading) => format!("{heading}: {}", self.paint(cell.tone, &cell.text)),
            None => self.paint(cell.tone, &cell.text),
        };
        let others: Vec<String> =
            row.iter().enumerate().skip(1).filter(|(_, cell)| !cell.text.is_empty()).map(labelled).collect();
        let below = self.paragraph("    ", "    ", Tone::Plain, &others.join("; "));
        if row[0].text.is_empty() {
            return below;
        }
        self.paragraph("  ", "  ", Tone::Plain, &row[0].text) + &below
    }
}

/// The start of a text that fits in `columns`, with an ellipsis if some was cut.
pub fn start_of(text: &str, columns: usize) -> String {
    if display_width(text) <= columns {
        text.into()
    } else {
        fitting(text.chars(), columns).collect::<String>() + "…"
    }
}

/// The end of a text that fits in `columns`, with an ellipsis if some was cut.
pub fn end_of(text: &str, columns: usize) -> String {
    if display_width(text) <= columns {
        return text.into();
    }
    let kept: Vec<char> = fitting(text.chars().rev(), columns).collect();
    let end: String = kept.into_iter().rev().collect();
    format!("…{end}")
}

/// Takes the characters that fit in `columns`, and leaves one column for the ellipsis.
fn fitting(characters: impl Iterator<Item = char>, columns: usize) -> impl Iterator<Item = char> {
    let mut used = 1;
    characters.take_while(move |c| {
        used += display_width(c.encode_utf8(&mut [0; 4]));
        used <= columns
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_wraps_its_last_column_and_then_stacks() {
        let rows = [vec![
            Cell::plain("urn:air:shop.test:天気"),
            Cell::status("ok"),
            Cell::plain("get_weather, get_tides, get_wind"),
        ]];
        let drawn = |width| Layout { colour: false, width }.table(&["entry", "status", "tools"], &rows);
        assert_eq!(
            drawn(None).lines().nth(1),
            Some("  urn:air:shop.test:天気  ok      get_weather, get_tides, get_wind")
        );
        assert_eq!(drawn(Some(60)).lines().nth(2).map(str::trim), Some("get_wind"));
        assert_eq!(
            drawn(Some(40)),
            "  urn:air:shop.test:天気\n    status: ok; tools: get_weather,\n    get_tides, get_wind\n"
        );
    }

    #[test]
    fn a_paragraph_is_measured_without_its_colours() {
        let layout = Layout { colour: true, width: Some(12) };
        let drawn =
            layout.paragraph(&layout.paint(Tone::Bad, "error: "), "  ", Tone::Heading, "one two https://shop.test/a");
        assert_eq!(drawn.lines().map(display_width).collect::<Vec<_>>(), [10, 5, 12, 11]);
    }
}
