//! Quotations in messages.
//!
//! A message is our own prose, with names and fetched text between backticks. As in Markdown, text that holds a
//! backtick goes between longer runs of them, so nothing that is quoted can end its quotation. This file alone writes
//! and reads that syntax.

use std::borrow::Cow;
use std::fmt;

use super::clip;
use crate::secrets::mask_patterns;

/// How many characters of a quotation a message shows.
const MAX_SHOWN: usize = 160;
/// How many characters of a quotation are kept until the message has been masked.
const MAX_KEPT: usize = 1000;
/// One backtick opens an ordinary quotation, and two are an empty one.
const SHORTEST_FENCE: usize = 3;

/// Text that a message quotes. It displays between backticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self(text) = self;
        if !text.contains('`') {
            return write!(f, "`{text}`");
        }
        let mut length = SHORTEST_FENCE;
        while find_run(text, length).is_some() {
            length += 1;
        }
        let fence = "`".repeat(length);
        write!(f, "{fence} {text} {fence}")
    }
}

/// A piece of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment<'a> {
    Prose(&'a str),
    Quoted(Quoted<'a>),
}

/// Quotes a stranger's text. Far more is kept than will be shown, since clipping could hide a secret's shape.
pub fn quote(text: &str) -> String {
    if text.chars().nth(MAX_KEPT).is_none() {
        return Quoted(text).to_string();
    }
    let searched = clip(text, 64 * MAX_KEPT);
    let masked = mask_patterns(&searched);
    Quoted(&clip(&masked, MAX_KEPT)).to_string()
}

/// Splits a message into its prose and its quotations. Backticks that nothing closes are prose.
pub fn segments(message: &str) -> impl Iterator<Item = Segment<'_>> {
    let mut rest = message;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (segment, length) = first_segment(rest);
        rest = &rest[length..];
        Some(segment)
    })
}

/// The segment that a message starts with, and how many bytes it takes.
fn first_segment(message: &str) -> (Segment<'_>, usize) {
    let after_fence = message.trim_start_matches('`');
    let fence = message.len() - after_fence.len();
    if fence == 0 {
        let end = message.find('`').unwrap_or(message.len());
        return (Segment::Prose(&message[..end]), end);
    }
    if fence == 2 {
        return (Segment::Quoted(Quoted("")), fence);
    }
    let Some(end) = find_run(after_fence, fence) else {
        return (Segment::Prose(&message[..fence]), fence);
    };
    let mut text = &after_fence[..end];
    if fence >= SHORTEST_FENCE {
        text = text.strip_prefix(' ').and_then(|text| text.strip_suffix(' ')).unwrap_or(text);
    }
    (Segment::Quoted(Quoted(text)), end + 2 * fence)
}

/// Where the first run of exactly `length` backticks starts.
fn find_run(text: &str, length: usize) -> Option<usize> {
    let mut from = 0;
    loop {
        let start = from + text[from..].find('`')?;
        let run = text[start..].bytes().take_while(|&byte| byte == b'`').count();
        if run == length {
            return Some(start);
        }
        from = start + run;
    }
}

/// Clips the quotations in a message that has been masked.
pub fn shorten_quotes(message: &str) -> Cow<'_, str> {
    let is_long = |segment: Segment| matches!(segment, Segment::Quoted(Quoted(text)) if text.len() > MAX_SHOWN);
    if message.len() <= MAX_SHOWN || !segments(message).any(is_long) {
        return message.into();
    }
    let mut shortened = String::new();
    for segment in segments(message) {
        match segment {
            Segment::Prose(prose) => shortened += prose,
            Segment::Quoted(Quoted(text)) => shortened += &Quoted(&clip(text, MAX_SHOWN)).to_string(),
        }
    }
    shortened.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_as_one_quotation() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let text: String = (0..random.usize(0..12)).filter_map(|_| random.choice(['`', '`', ' ', 'é'])).collect();
            let message = format!("{0} is not {0}", quote(&text));
            let quoted = Segment::Quoted(Quoted(&text));
            assert_eq!(Vec::from_iter(segments(&message)), [quoted, Segment::Prose(" is not "), quoted]);
        }
    }

    #[test]
    fn a_backtick_that_nothing_closes_is_prose() {
        assert!(segments("it says a`b").all(|segment| matches!(segment, Segment::Prose(_))));
    }
}
