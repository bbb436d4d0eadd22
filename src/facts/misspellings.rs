//! Members under a wrong name. Unknown members are legal, so only near misses of absent ones count.

use crate::document::Node;
use crate::site::OLD_NAMES;

/// Only this many members of one object are checked for misspellings.
pub const MAX_MEMBERS: usize = 200;
/// A name that is longer than this is not a misspelling of a known one.
const MAX_MISSPELLING_BYTES: usize = 40;
pub const ROOT: &[&str] = &["specVersion", "host", "entries", "extensions", "signature"];
pub const HOST: &[&str] = &["displayName", "identifier", "documentationUrl", "logoUrl", "trustManifest"];
pub const ENTRY: &[&str] = &[
    "identifier",
    "displayName",
    "type",
    "url",
    "data",
    "description",
    "version",
    "updatedAt",
    "tags",
    "capabilities",
    "representativeQueries",
    "metadata",
    "trustManifest",
    "trustManifests",
    "digest",
    "publisher",
    "extensions",
    "@context",
    "@id",
];
/// Real words that lie one letter from a known member.
const OTHER_WORDS: [&str; 12] = [
    "date",
    "published",
    "publishers",
    "versions",
    "hosts",
    "cost",
    "post",
    "types",
    "urls",
    "signatures",
    "identifiers",
    "updatedBy",
];

/// A name's characters, in lower case and without separators.
fn letters(name: &str) -> impl Iterator<Item = char> + Clone {
    name.chars().filter(|c| !matches!(c, '_' | '-' | ' ')).map(|c| c.to_ascii_lowercase())
}

/// The set of a name's letters, with one bit for each.
fn letter_set(name: &str) -> u64 {
    letters(name).fold(0, |set, letter| set | 1 << (letter as u32 % 64))
}

/// A member's name that is not a known one, and so may be a misspelling.
struct UnknownName<'a> {
    text: &'a str,
    letter_set: u64,
}

impl<'a> UnknownName<'a> {
    /// Returns `None` for a name that was clearly chosen on purpose.
    fn new(text: &'a str) -> Option<Self> {
        let is_deliberate = text.len() > MAX_MISSPELLING_BYTES
            || text.contains([':', '@', '$'])
            || [ROOT, HOST, ENTRY, &OTHER_WORDS].iter().any(|names| names.contains(&text));
        if is_deliberate { None } else { Some(Self { text, letter_set: letter_set(text) }) }
    }

    fn is_misspelling_of(&self, known: &str) -> bool {
        let allowed_edits = match known.len() {
            0..4 => 0,
            4..11 => 1,
            _ => 2,
        };
        // An edit adds at most one letter and removes one. That rules out most names far sooner than the distance does.
        let differing_letters = (self.letter_set ^ letter_set(known)).count_ones() as usize;
        if differing_letters > 2 * allowed_edits || known.starts_with('@') {
            return false;
        }
        let typed: String = letters(self.text).collect();
        let known: String = letters(known).collect();
        strsim::osa_distance(&typed, &known) <= allowed_edits
    }
}

fn is_misspelling_of(typed: &str, known: &str) -> bool {
    UnknownName::new(typed).is_some_and(|typed| typed.is_misspelling_of(known))
}

/// The key that holds an absent required member, under an old name or a misspelled one.
pub fn misnamed_key<'a>(holder: Node<'a>, name: &str) -> Option<Node<'a>> {
    let old = OLD_NAMES.iter().filter(|(_, current)| *current == name).find_map(|(old, _)| holder.key(old));
    old.or_else(|| holder.members().map(|(key, _)| key).find(|key| is_misspelling_of(key.text(), name)))
}

/// Whether a key of a catalog or its `host` is that object's required member under a wrong name.
/// `renamed-field` reports such a key, so it is not reported as unexpected too.
pub fn is_misnamed_key(holder: Node, key: Node) -> bool {
    let required = if holder.has("entries") {
        "specVersion"
    } else if holder.own_key().is_some_and(|own| own.text() == "host") {
        "displayName"
    } else {
        return false;
    };
    !holder.has(required) && misnamed_key(holder, required) == Some(key)
}

/// A key that no spec knows, and the absent member that it was meant to be.
#[derive(Clone, Copy)]
pub struct Misspelling<'a> {
    pub key: Node<'a>,
    pub meant: &'static str,
}

pub fn find<'a>(holder: Node<'a>, known: &[&'static str]) -> Vec<Misspelling<'a>> {
    let mut found = Vec::new();
    for (key, _) in holder.members().take(MAX_MEMBERS) {
        if known.contains(&key.text()) {
            continue;
        }
        let Some(typed) = UnknownName::new(key.text()) else { continue };
        if let Some(&meant) = known.iter().find(|name| typed.is_misspelling_of(name) && !holder.has(name)) {
            found.push(Misspelling { key, meant });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_misses_are_told_from_other_words() {
        let meant = |typed| ENTRY.iter().copied().find(|known| is_misspelling_of(typed, known));
        for (typed, known) in
            [("Display_Name", "displayName"), ("tgas", "tags"), ("desxriptoin", "description"), ("URL", "url")]
        {
            assert_eq!(meant(typed), Some(known));
        }
        assert_eq!(["date", "pricing", "uri", "x-team", "context", "trustManifests"].map(meant), [None; 6]);
    }
}
