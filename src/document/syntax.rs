//! Names the cause of a syntax error, and finds the edits that remove the mechanical ones from JSON.

use std::ops::Range;

use jiter::{JiterError, JiterErrorType, JsonErrorType as Error};

use super::{Document, Edit, Fault, json};

const FENCE: &str = "```";

pub(super) fn diagnose(source: &str, range: Range<usize>, error: &JiterError) -> Fault {
    let body = &source[range.clone()];
    let at = body.floor_char_boundary(error.index);
    let before = &body[..at];
    let fault = |at: usize, message: &str, help| Fault::syntax(range.start + at, message, help);
    let kind = match &error.error_type {
        JiterErrorType::JsonError(kind) => kind,
        JiterErrorType::WrongType { .. } => &Error::ExpectedSomeValue,
    };
    if body.trim().is_empty() {
        return fault(0, "the document is empty", "Check the step that writes or serves it.");
    }
    match kind {
        Error::TrailingComma => {
            fault(before.rfind(',').unwrap_or(at), "JSON allows no trailing comma", "Remove the comma.")
        }
        Error::EofWhileParsingList
        | Error::EofWhileParsingObject
        | Error::EofWhileParsingString
        | Error::EofWhileParsingValue => fault(
            body.trim_end().len(),
            "the document is cut off: it ends before its last bracket or quote",
            "Close what is open, or check that the whole file is written and served.",
        ),
        Error::ControlCharacterWhileParsingString => fault(
            at,
            "a string holds a raw line break or control character",
            "Close the string with a straight quote, or write the character as an escape such as \\n.",
        ),
        Error::InvalidEscape
        | Error::InvalidUnicodeCodePoint
        | Error::LoneLeadingSurrogateInHexEscape
        | Error::UnexpectedEndOfHexEscape => fault(
            at,
            "a string holds an invalid escape",
            "Write a backslash as \\\\, and \\u with four hex digits that form a whole character.",
        ),
        // The remaining errors only say what the parser expected, so a likelier cause comes first.
        _ if let Some(found) = foreign_syntax(body, at) => fault(found.offset, &found.message, found.help),
        Error::TrailingCharacters => fault(
            at,
            "more text follows the end of the JSON",
            "Remove it, or check for a bracket that closes too early.",
        ),
        Error::ExpectedListCommaOrEnd | Error::ExpectedObjectCommaOrEnd => fault(
            at,
            "a comma or closing bracket is missing before this",
            "Add it, or escape a quote inside the previous string as \\\".",
        ),
        Error::ExpectedColon => fault(at, "a colon is missing after the member's name", "Add the colon."),
        Error::KeyMustBeAString => {
            fault(at, "a member's name must be in double quotes", "Quote the name, or remove the stray character.")
        }
        Error::InvalidNumber | Error::NumberOutOfRange => {
            fault(at, "this is not a JSON number", "Put it in double quotes if it is text.")
        }
        _ => fault(
            at,
            "this is not a JSON value",
            "Put text in double quotes; the only bare words are true, false and null.",
        ),
    }
}

/// Names text that is not JSON at all, from what stands at the offset `at` of the parser's error.
fn foreign_syntax(body: &str, at: usize) -> Option<Fault> {
    let rest = &body[at..];
    let fault = if rest.starts_with(FENCE) {
        Fault::syntax(at, "the JSON is wrapped in a Markdown code fence", "Remove the ``` lines.")
    } else if rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with('#') {
        Fault::syntax(at, "JSON allows no comments", "Remove the comment.")
    } else if rest.starts_with(['“', '”', '„', '‘', '’', '«', '»']) {
        let help = "Replace them with \". Word processors and chat apps put them in.";
        Fault::syntax(at, "curly quotes stand where JSON needs straight ones", help)
    } else if rest.starts_with('\'') {
        Fault::syntax(at, "single quotes stand where JSON needs double ones", "Replace them with \".")
    } else if body.trim_start().starts_with('<') {
        Fault::syntax(at, "this is HTML or XML, not JSON", "Save or serve the JSON itself.")
    } else if body.trim_start().starts_with("---") {
        Fault::syntax(0, "this starts with YAML or front matter, not JSON", "Check the built file, not its template.")
    } else {
        let invisible = rest.chars().next().filter(|&c| is_invisible(c))?;
        let message = format!("the invisible character U+{:04X} stands outside a string", invisible as u32);
        Fault::syntax(at, message, "Remove it or type a plain space. If there are many, save the file as UTF-8.")
    };
    Some(fault)
}

/// What pasting left on the line of a YAML or TOML error, or on the line before. Their parsers name only its effect.
pub fn pasting_fault(source: &str, offset: usize) -> Option<Fault> {
    let offset = source.floor_char_boundary(offset);
    let start = source[..offset].rmatch_indices('\n').nth(1).map_or(0, |(at, _)| at + 1);
    let lines = &source[start..source[offset..].find('\n').map_or(source.len(), |at| offset + at)];
    if source.trim_start().starts_with(FENCE) {
        return Some(Fault::syntax(0, "the file is wrapped in a Markdown code fence", "Remove the ``` lines."));
    }
    // Inside a value it is harmless, so it counts only in the indentation or beside a separator.
    let is_misplaced =
        |at: usize| lines[..at].trim_end_matches(' ').chars().next_back().is_none_or(|c| "\n:=".contains(c));
    let (at, odd) = lines.char_indices().find(|&(at, c)| !c.is_ascii() && is_invisible(c) && is_misplaced(at))?;
    let message = format!("the invisible character U+{:04X} stands where a space belongs", odd as u32);
    Some(Fault::syntax(start + at, message, "Type a plain space in its place."))
}

/// Says where and what the mistake in a TOML file is.
pub fn toml_fault(source: &str, error: &toml::de::Error) -> Fault {
    let offset = error.span().map_or(0, |span| span.start);
    if let Some(message) = suggest_key(error.message()) {
        return Fault::syntax(offset, message, "");
    }
    pasting_fault(source, offset).unwrap_or_else(|| Fault::syntax(offset, error.message().trim(), ""))
}

/// serde's message for an unknown key quotes that key, and then each known one.
fn suggest_key(message: &str) -> Option<String> {
    let mut quoted = message.strip_prefix("unknown field")?.split('`').skip(1).step_by(2);
    let unknown = quoted.next()?;
    let closest = crate::text::closest(unknown, quoted)?;
    Some(format!("there is no key `{unknown}`; did you mean `{closest}`?"))
}

fn is_invisible(c: char) -> bool {
    c.is_whitespace() || c.is_control() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

/// Edits that remove a fence, comments and trailing commas, if valid JSON is what remains.
pub fn repair(document: &Document, max_nodes: usize) -> Option<Vec<Edit>> {
    let source = document.text();
    let range = document.parsed_range();
    let mut removals = Vec::new();
    let inner = remove_fence(source, range.clone(), &mut removals);
    remove_comments_and_commas(source, inner, &mut removals)?;
    let edits: Vec<Edit> = removals.into_iter().map(|span| Edit::replace(span, "")).collect();
    let repaired = Edit::apply(&source[..range.end], &edits);
    json::parse(&repaired, range.start..repaired.len(), max_nodes).is_ok().then_some(edits)
}

/// Returns what is inside the fence.
fn remove_fence(source: &str, mut range: Range<usize>, removals: &mut Vec<Range<usize>>) -> Range<usize> {
    let body = &source[range.clone()];
    if let Some(opened) = body.trim_start().strip_prefix(FENCE) {
        let after_tag = opened.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '`');
        let start = range.end - skip_line_end(after_tag.trim_start_matches([' ', '\t'])).len();
        removals.push(range.start..start);
        range.start = start;
    }
    let body = source[range.clone()].trim_end();
    if body.ends_with(FENCE) {
        let end = range.start + body.trim_end_matches('`').len();
        removals.push(end..range.end);
        range.end = end;
    }
    range
}

fn skip_line_end(text: &str) -> &str {
    let text = text.strip_prefix('\r').unwrap_or(text);
    text.strip_prefix('\n').unwrap_or(text)
}

/// Finds comments and trailing commas. Gives `None` if removing them is not safe.
fn remove_comments_and_commas(source: &str, range: Range<usize>, removals: &mut Vec<Range<usize>>) -> Option<()> {
    let mut at = range.start;
    let mut comma = None;
    let mut after_value = false;
    let mut removed_to = range.start;
    while at < range.end {
        let rest = &source.as_bytes()[at..range.end];
        at += match rest {
            [b'/', b'/' | b'*', ..] => {
                let length = match rest[1] {
                    b'/' => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                    _ => memchr::memmem::find(&rest[2..], b"*/")? + 4,
                };
                // Without the comment, `1/**/2` would read as 12.
                if rest.get(length).is_some_and(u8::is_ascii_alphanumeric) && after_value {
                    return None;
                }
                let span = with_its_line(source, removed_to..range.end, at..at + length);
                removed_to = span.end;
                removals.push(span);
                removed_to - at
            }
            [b' ' | b'\t' | b'\r' | b'\n', ..] => 1,
            _ => {
                if let (Some(comma), b']' | b'}') = (comma, rest[0]) {
                    removals.push(comma..comma + 1);
                }
                comma = if rest[0] == b',' && after_value { Some(at) } else { None };
                after_value = !b"[{,:".contains(&rest[0]);
                if rest[0] == b'"' { string_length(rest)? } else { 1 }
            }
        };
    }
    Some(())
}

fn string_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// Widens a comment over the blanks before it, and over its line end if it has the line to itself.
fn with_its_line(source: &str, within: Range<usize>, comment: Range<usize>) -> Range<usize> {
    let before = source[within.start..comment.start].trim_end_matches([' ', '\t']);
    let start = within.start + before.len();
    let after = source[comment.end..within.end].trim_start_matches([' ', '\t']);
    let starts_line = start == 0 || source[..start].ends_with(['\n', '\r', '\u{feff}']);
    match (starts_line, after.is_empty() || after.starts_with(['\r', '\n'])) {
        (true, true) => start..within.end - skip_line_end(after).len(),
        (true, false) => comment.start..within.end - after.len(),
        (false, _) => start..comment.end,
    }
}
