//! What the name of a tool or an operation says about its effects.

use super::split_words;

const READING_VERBS: [&str; 15] = [
    "get", "list", "search", "find", "read", "fetch", "lookup", "look", "query", "describe", "show", "view", "count",
    "browse", "retrieve",
];

/// Whether the name begins with a reading verb, and joins no other verb to it as `find_and_replace` does.
pub fn has_read_only_name(name: &str) -> bool {
    let words = split_words(name);
    let is_reading = |word: &String| READING_VERBS.contains(&word.as_str());
    let joins_other = |pair: &[String]| matches!(pair[0].as_str(), "and" | "or" | "then") && !is_reading(&pair[1]);
    words.first().is_some_and(is_reading) && !words.windows(2).any(joins_other)
}
