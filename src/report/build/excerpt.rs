//! The source line of a finding: masked, then clipped, and harmless.

use crate::document::{BOM, Document, Language, Place};
use crate::report::Excerpt;
use crate::secrets::Secrets;
use crate::text::{clip, printable};

/// Bytes on each side that are searched for secrets, far more than is shown.
const WINDOW: usize = 4096;
/// These limit the characters that are shown before the mark, of it, and after it.
const MAX_BEFORE: usize = 50;
const MAX_MARKED: usize = 100;
const MAX_AFTER: usize = 40;

/// Whether this is a hosting file or a configuration, which is read from the repository and never served.
fn holds_settings(document: &Document) -> bool {
    document.language == Language::Text && document.address.path.is_some() && document.address.url.is_none()
}

pub fn of(place: &Place, secrets: &Secrets) -> Option<Excerpt> {
    let text = place.document.text();
    let at = place.span.start;
    if text.is_empty() {
        return None;
    }
    let from = text.floor_char_boundary(at.saturating_sub(WINDOW));
    let to = text.floor_char_boundary(at + WINDOW);
    let window = &text[from..to];
    let window =
        if holds_settings(&place.document) { secrets.mask_settings(window) } else { secrets.mask_source(window) };
    let (earlier, later) = window.split_at_checked(at - from)?;
    let before = earlier.rsplit(['\r', '\n']).next().unwrap_or_default();
    let rest = later.split(['\r', '\n']).next().unwrap_or_default();
    let (marked, after) = rest.split_at_checked(place.span.len().min(rest.len()))?;

    let before = match before.char_indices().nth_back(MAX_BEFORE) {
        Some((cut, _)) => format!("…{}", &before[cut..]),
        None => before.into(),
    };
    let shown = clip(marked, MAX_MARKED);
    let after = if shown == marked { clip(after, MAX_AFTER) } else { "".into() };
    let clean = |part: &str| printable(&part.replace(BOM, ""));
    Some(Excerpt { before: clean(&before), marked: clean(&shown), after: clean(&after) })
}
