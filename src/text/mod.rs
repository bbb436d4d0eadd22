//! Small helpers for the words in messages.

mod quotation;
mod verbs;
mod words;

use std::borrow::Cow;
use std::fmt::Display;
use std::time::Duration;

use regex::Regex;
use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;

pub use quotation::{Quoted, Segment, quote, segments, shorten_quotes};
pub use verbs::has_read_only_name;
pub use words::split_words;

/// Compiles a regular expression that is written in our own source.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// At most `limit` characters, with an ellipsis if some were cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Writes a number with commas, as in "25,000".
pub fn thousands(number: usize) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Writes a number with its noun, as in "1 entry" or "2,000 entries".
pub fn count(number: usize, noun: &str) -> String {
    if number == 1 {
        return format!("1 {noun}");
    }
    match noun.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{} {stem}ies", thousands(number)),
        _ => format!("{} {noun}s", thousands(number)),
    }
}

/// How many of `total` are left out when `limit` are shown, if any are.
pub fn beyond(total: usize, limit: usize) -> Option<usize> {
    (total > limit).then(|| total - limit)
}

/// Lists the first few items, as in "a, b and c" or "a, b, c, d, e and 7 more".
pub fn list(items: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(5).map(|item| item.to_string()).collect();
    match (items.next(), items.count()) {
        (Some(sixth), 0) => shown.push(sixth.to_string()),
        (Some(_), more) => shown.push(format!("{} more", thousands(more + 1))),
        (None, _) => {}
    }
    join(shown, conjunction)
}

/// Lists all the items, as in "a, b and c".
pub fn join(items: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    let shown: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match shown.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}

/// As `list`, but it never looks at the items that it leaves out.
pub fn list_first(items: impl ExactSizeIterator<Item = String>, conjunction: &str) -> String {
    let total = items.len();
    if total <= 6 {
        return join(items, conjunction);
    }
    let more = format!("{} more", thousands(total - 5));
    join(items.take(5).chain([more]), conjunction)
}

/// Writes a size in the largest unit that divides it exactly, as in "64 MiB".
pub fn size(bytes: usize) -> String {
    for (shift, unit) in [(30, "GiB"), (20, "MiB"), (10, "KiB")] {
        if bytes.trailing_zeros() >= shift {
            return format!("{} {unit}", bytes >> shift);
        }
    }
    count(bytes, "byte")
}

/// The candidate that is closest to a mistyped name.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates.into_iter().map(|candidate| (strsim::jaro_winkler(typed, candidate), candidate));
    scored.filter(|(score, _)| *score > 0.7).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

pub fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Characters that a terminal obeys, or that reorder or break a line.
pub fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}' | '\u{fffe}' | '\u{ffff}')
}

/// One line that neither a terminal nor a CI runner acts on, provided that it does not start an output line.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => shown.push(' '),
            '[' if shown.ends_with("##") => shown.push_str(" ["),
            c if is_control(c) => shown.extend(c.escape_default()),
            c => shown.push(c),
        }
    }
    shown
}

/// Makes text [`printable`], and clips it to a bounded length.
pub fn line(text: &str) -> String {
    printable(&clip(text, 1000))
}

/// A unified diff. The algorithm's work is bounded by its own heuristics, not by a clock, so it is repeatable.
pub fn diff(old_name: &str, old: &str, new_name: &str, new: &str) -> String {
    diff_with_context(old_name, old, new_name, new, 3)
}

/// As for git, only a line feed ends a line. `similar::TextDiff` would compile all of its algorithms into this crate.
pub fn diff_with_context(old_name: &str, old: &str, new_name: &str, new: &str, context: usize) -> String {
    let old: Vec<&str> = old.split_inclusive('\n').collect();
    let new: Vec<&str> = new.split_inclusive('\n').collect();
    let mut changes = Compact::new(Replace::new(Capture::new()), &old, &new);
    let Ok(()) = myers::diff(&mut changes, &old, 0..old.len(), &new, 0..new.len());
    let hunks = similar::group_diff_ops(changes.into_inner().into_inner().into_ops(), context);

    let mut diff = if hunks.is_empty() { String::new() } else { format!("--- {old_name}\n+++ {new_name}\n") };
    for hunk in hunks {
        diff += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            let line = change.value();
            let ending = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            diff += &format!("{}{line}{ending}", change.tag());
        }
    }
    diff
}

/// Writes a duration with units, as in `1m 30s`.
pub fn duration(duration: Duration) -> String {
    format!("{:#}", jiff::SignedDuration::try_from(duration).unwrap_or(jiff::SignedDuration::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_is_what_similar_would_write() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = || (0..random.usize(0..80)).filter_map(|_| random.choice(['a', 'b', '\n', '\n'])).collect();
        for _ in 0..200 {
            let (old, new): (String, String) = (text(), text());
            let expected = similar::udiff::unified_diff(similar::Algorithm::Myers, &old, &new, 3, Some(("a", "b")));
            assert_eq!(diff("a", &old, "b", &new), expected);
        }
        assert_eq!(diff("a", "same\n", "b", "same\n"), "");
    }

    #[test]
    fn counts_and_lists_read_as_english() {
        assert_eq!(
            [count(1, "entry"), count(2000, "entry"), count(0, "error")],
            ["1 entry", "2,000 entries", "0 errors"]
        );
        assert_eq!(
            [list(1..2, "and"), list(1..4, "or"), list(1..9, "and")],
            ["1", "1, 2 or 3", "1, 2, 3, 4, 5 and 3 more"]
        );
        assert_eq!([2, 3, 4].map(|total| beyond(total, 3)), [None, None, Some(1)]);
        assert_eq!([size(64 << 20), size(1000)], ["64 MiB", "1,000 bytes"]);
    }
}
