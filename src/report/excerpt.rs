//! The source line of a finding: masked, clipped and harmless.

use super::Report;
use crate::document::{BOM, Place};
use crate::text::{clip, printable};

/// Bytes on each side that are searched for secrets, far more than is shown.
const WINDOW: usize = 4096;

pub struct Excerpt {
    pub before: String,
    pub marked: String,
    pub after: String,
}

impl Report {
    pub fn excerpt(&self, place: &Place) -> Option<Excerpt> {
        let (text, at) = (place.document.text(), place.span.start);
        let (from, to) = (text.floor_char_boundary(at.saturating_sub(WINDOW)), text.floor_char_boundary(at + WINDOW));
        let start = text[from..at].rfind(['\r', '\n']).map_or(from, |end| from + end + 1);
        let end = text[at..to].find(['\r', '\n']).map_or(to, |end| at + end);
        let line = self.secrets.mask(&text[start..end]);
        let (before, rest) = line.split_at_checked(at - start)?;
        let (marked, after) = rest.split_at_checked(place.span.len().min(rest.len()))?;
        let before = match before.char_indices().nth_back(50) {
            Some((cut, _)) => format!("…{}", &before[cut..]),
            None => before.into(),
        };
        let shown = clip(marked, 100);
        let after = if shown == marked { clip(after, 40) } else { "".into() };
        let [before, marked, after] = [&*before, &shown, &after].map(|part| printable(&part.replace(BOM, "")));
        (!text.is_empty()).then_some(Excerpt { before, marked, after })
    }
}
