//! One difference between two releases, and what it does to callers.

use super::snapshot::escape_invisible;

const CONTEXT_WORDS: usize = 20;
const LINE_WIDTH: usize = 180;
const MAX_OLD_LINES: usize = 4;

/// What a change does to existing callers, from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Every call that worked still does.
    Safe,
    /// A member is new. That harms only a caller that already used its name, or that refuses what it does not know.
    Additive,
    /// It changed, and whether that harms a caller cannot be told.
    Unknown,
    /// It is in a file that was not read, so whether it changed is not known.
    Unread,
    /// It is past a limit, so whether it changed is not known.
    NotCompared,
    Breaking,
}

/// Text that models read, before and after.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewording {
    pub old: String,
    pub new: String,
}

impl Rewording {
    /// The passage that differs, with some words on each side, as the lines of a diff. The new text is never cut.
    pub fn lines(&self) -> Vec<String> {
        let old_text = escape_invisible(self.old.clone());
        let new_text = escape_invisible(self.new.clone());
        let old: Vec<&str> = old_text.split_whitespace().collect();
        let new: Vec<&str> = new_text.split_whitespace().collect();
        let common_start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let from_the_end = old[common_start..].iter().rev().zip(new[common_start..].iter().rev());
        let common_end = from_the_end.take_while(|(old, new)| old == new).count();
        let cut_start = common_start.saturating_sub(CONTEXT_WORDS);
        let cut_end = common_end.saturating_sub(CONTEXT_WORDS);
        let passage = |sign: char, words: &[&str]| {
            let mut shown = words[cut_start..words.len() - cut_end].to_vec();
            if cut_start > 0 {
                shown.insert(0, "…");
            }
            if cut_end > 0 {
                shown.push("…");
            }
            wrapped(sign, &shown)
        };
        let mut lines = passage('-', &old);
        if lines.len() > MAX_OLD_LINES {
            lines.truncate(MAX_OLD_LINES - 1);
            lines.push("- …".into());
        }
        lines.extend(passage('+', &new));
        lines
    }
}

fn wrapped(sign: char, words: &[&str]) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut room = 0;
    // Text in a script without spaces is one long word.
    for piece in words.iter().copied().flat_map(pieces) {
        let width = 1 + piece.chars().count();
        match lines.last_mut() {
            Some(line) if width <= room => line.extend([" ", piece]),
            _ => {
                lines.push(format!("{sign} {piece}"));
                room = LINE_WIDTH + 1;
            }
        }
        room -= width;
    }
    lines
}

/// Cuts a word into pieces that each fit on a line.
fn pieces(word: &str) -> impl Iterator<Item = &str> {
    let mut rest = word;
    std::iter::from_fn(move || {
        let (piece, after) = rest.split_at(rest.char_indices().nth(LINE_WIDTH).map_or(rest.len(), |(end, _)| end));
        rest = after;
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

/// One thing that differs between two releases of an entry, a tool, an operation or a skill.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub effect: Effect,
    /// A predicate, such as "is now required", until [`Change::about`] gives it a subject.
    pub text: String,
    pub rewording: Option<Rewording>,
}

impl Change {
    pub fn new(effect: Effect, text: impl Into<String>) -> Self {
        Self { effect, text: text.into(), rewording: None }
    }

    pub fn safe(text: impl Into<String>) -> Self {
        Self::new(Effect::Safe, text)
    }

    pub fn breaking(text: impl Into<String>) -> Self {
        Self::new(Effect::Breaking, text)
    }

    pub fn of_text(noun: &str, old: &str, new: &str) -> Option<Self> {
        if old == new {
            return None;
        }
        let text = if new.is_empty() { format!("has lost its {noun}") } else { format!("has a new {noun}") };
        let mut change = Self::safe(text);
        change.attach_texts(old, new);
        Some(change)
    }

    pub fn of_deprecation(was_deprecated: bool, is_deprecated: bool) -> Option<Self> {
        let text = if is_deprecated { "is now deprecated" } else { "is no longer deprecated" };
        (was_deprecated != is_deprecated).then(|| Self::safe(text))
    }

    pub fn of_new_input(is_required: bool) -> Self {
        if is_required { Self::breaking("is new, and required") } else { Self::safe("is new") }
    }

    pub fn of_requirement(was_required: bool, is_required: bool) -> Option<Self> {
        match (was_required, is_required) {
            (false, true) => Some(Self::breaking("is now required")),
            (true, false) => Some(Self::safe("is no longer required")),
            _ => None,
        }
    }

    /// Attaches text for a reviewer to read, if it differs.
    pub fn attach_texts(&mut self, old: &str, new: &str) {
        self.rewording = (old != new).then(|| Rewording { old: old.into(), new: new.into() });
    }

    /// Puts a subject before the text.
    pub fn about(self, subject: &str) -> Self {
        Self { text: format!("{subject} {}", self.text), ..self }
    }

    /// The same change, where it is not certain to break anything.
    pub fn into_uncertain(self) -> Self {
        Self { effect: if self.effect == Effect::Breaking { Effect::Unknown } else { self.effect }, ..self }
    }
}
