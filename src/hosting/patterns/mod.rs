//! Path patterns. Each host's syntax is translated into one kind of pattern, which matches in bounded time.
//!
//! Some hosts take JavaScript regular expressions, with lookaround. They run on `fancy-regex` and not on `regress`,
//! because the patterns may come from a stranger and only `fancy-regex` can limit backtracking.

pub mod glob;
mod index;
pub mod vercel_source;

use std::sync::OnceLock;

use fancy_regex::{Regex, RegexBuilder};

pub use index::RuleList;

/// The longest path that is matched. A pattern's regular expression may be twice as long.
pub const MAX_LENGTH: usize = 4096;
const MAX_BACKTRACKING: usize = 20_000;
const MAX_COMPILED_SIZE: usize = 1 << 20;
/// The characters that have a meaning in a regular expression.
const METACHARACTERS: &str = r"\.+*?()|[]{}^$";

/// The error for a match that exceeds the limits, or whose regular expression cannot be compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undecided;

/// Whether a pattern names one path or many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specificity {
    Exact,
    Wildcard,
}

/// A pattern for a whole URL path. It is built piece by piece, and compiled when it is first matched.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    /// The regular expression so far, without anchors.
    regex: String,
    /// The literal text since the last wildcard.
    last_literal: String,
    /// The longest literal text before that wildcard. Every matching path contains it.
    longest_literal: String,
    /// The name of each capture group, in order.
    names: Vec<String>,
    has_wildcard: bool,
    any_case: bool,
    optional_slash: bool,
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub fn exact(path: &str) -> Self {
        let mut pattern = Self::default();
        pattern.literal(path);
        pattern
    }

    /// A pattern for a test that is not modelled. Matching it always gives [`Undecided`].
    pub fn undecided() -> Self {
        Self { has_wildcard: true, compiled: OnceLock::from(None), ..Self::default() }
    }

    /// A regular expression that must match a whole path.
    pub fn of_regex(regex: &str) -> Self {
        let body = without_anchors(regex);
        let unescaped = body.replace("\\.", ".").replace("\\/", "/");
        let is_special = |c: char| METACHARACTERS.contains(c);
        let is_literal = !body.replace("\\.", "").replace("\\/", "").contains(is_special);
        if is_literal {
            return Self::exact(&unescaped);
        }
        let mut pattern = Self::default();
        pattern.wildcard(&format!("(?:{body})"));
        if !body.contains('|') {
            // The literal start is required, except that its last character may be made optional by what follows it.
            let first_special = unescaped.find(is_special).unwrap_or(unescaped.len());
            let required_end = unescaped.floor_char_boundary(first_special.saturating_sub(1));
            pattern.longest_literal = unescaped[..required_end].into();
        }
        pattern
    }

    /// `*` is any text, known as `splat`, and `:name` is the text up to the next slash.
    pub fn with_splats(text: &str) -> Self {
        let mut pattern = Self::default();
        pattern.add_splats(text);
        pattern
    }

    pub fn add_splats(&mut self, text: &str) {
        let mut rest = text;
        while let Some(at) = rest.find(['*', ':']) {
            self.literal(&rest[..at]);
            let (mark, after) = rest[at..].split_at(1);
            let name = leading_name(after);
            rest = after;
            if mark == "*" {
                self.capture("splat", ".*");
            } else if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
                self.capture(name, "[^/]+");
                rest = &after[name.len()..];
            } else {
                self.literal(mark);
            }
        }
        self.literal(rest);
    }

    pub fn literal(&mut self, text: &str) {
        self.regex += &fancy_regex::escape(text);
        self.last_literal += text;
    }

    /// Adds a piece of regular expression.
    pub fn wildcard(&mut self, regex: &str) {
        self.regex += regex;
        self.has_wildcard = true;
        let literal = std::mem::take(&mut self.last_literal);
        if literal.len() > self.longest_literal.len() {
            self.longest_literal = literal;
        }
    }

    pub fn capture(&mut self, name: &str, regex: &str) {
        self.names.push(name.into());
        self.wildcard(&format!("({regex})"));
    }

    /// Adds a piece that matches either nothing, or a slash followed by any text.
    pub fn optional_rest(&mut self, name: &str) {
        self.wildcard("(?:/");
        self.capture(name, ".*");
        self.wildcard(")?");
    }

    pub fn in_any_case(self) -> Self {
        Self { any_case: true, ..self }
    }

    pub fn with_optional_slash(self) -> Self {
        Self { optional_slash: true, ..self }
    }

    pub fn negated(self) -> Self {
        Self { regex: format!("(?!{}/?$).*", self.regex), has_wildcard: true, ..Self::default() }
    }

    /// Whether the pattern names exactly one path.
    pub fn is_exact(&self) -> bool {
        !self.has_wildcard
    }

    fn specificity(&self) -> Specificity {
        if self.has_wildcard { Specificity::Wildcard } else { Specificity::Exact }
    }

    /// Text that every matching path holds, letter case aside.
    fn required_text(&self) -> &str {
        if self.last_literal.len() > self.longest_literal.len() { &self.last_literal } else { &self.longest_literal }
    }

    /// Roughly what one match may cost, against a path's budget.
    fn cost(&self) -> usize {
        if self.is_exact() {
            return 1;
        }
        let needs_backtracking = ["(?!", "(?=", "(?<!", "(?<=", "\\1"].iter().any(|mark| self.regex.contains(mark));
        if needs_backtracking { 10 } else { 2 }
    }

    /// Matches a whole path. The result is `Ok(None)` if it does not match.
    pub fn find(&self, path: &str) -> Result<Option<Captures>, Undecided> {
        if self.is_exact() {
            return Ok(self.matches_literally(path).then(Captures::default));
        }
        let regex = self.compiled.get_or_init(|| self.compile()).as_ref().ok_or(Undecided)?;
        let Some(groups) = regex.captures(path).map_err(|_| Undecided)? else { return Ok(None) };
        let mut captures = Captures::default();
        for (number, name_in_regex) in regex.capture_names().enumerate().skip(1) {
            let value = groups.get(number).map_or("", |group| group.as_str());
            captures.add(&number.to_string(), value);
            if let Some(name) = name_in_regex.or(self.names.get(number - 1).map(String::as_str)) {
                captures.add(name, value);
            }
        }
        Ok(Some(captures))
    }

    fn matches_literally(&self, path: &str) -> bool {
        let literal = &self.last_literal;
        let is_same = |path: &str| if self.any_case { path.eq_ignore_ascii_case(literal) } else { path == literal };
        is_same(path) || (self.optional_slash && path.strip_suffix('/').is_some_and(is_same))
    }

    fn compile(&self) -> Option<Regex> {
        if self.regex.len() > 2 * MAX_LENGTH {
            return None;
        }
        let slash = if self.optional_slash { "/?" } else { "" };
        RegexBuilder::new(&format!("^{}{slash}$", self.regex))
            .case_insensitive(self.any_case)
            .dot_matches_new_line(true)
            .backtrack_limit(MAX_BACKTRACKING)
            .delegate_size_limit(MAX_COMPILED_SIZE)
            .build()
            .ok()
    }
}

/// The letters, digits and underscores that a text starts with.
fn leading_name(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    &text[..end]
}

fn leading_digits(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len());
    &text[..end]
}

fn without_anchors(regex: &str) -> &str {
    let regex = regex.strip_prefix('^').unwrap_or(regex);
    if regex.ends_with("\\$") { regex } else { regex.strip_suffix('$').unwrap_or(regex) }
}

/// Puts a backslash before each of the `special` characters in a text.
fn escape_characters(text: &str, special: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if special.contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// What a pattern's placeholders stood for, by name and by number.
#[derive(Clone, Debug, Default)]
pub struct Captures(Vec<(String, String)>);

impl Captures {
    pub fn add(&mut self, name: &str, value: &str) {
        self.0.push((name.into(), value.into()));
    }

    /// Replaces `:name`, `:name*` and `$1` in a destination. It stops once the result is too long for a path.
    pub fn fill(&self, template: &str) -> String {
        let mut filled = String::new();
        let mut rest = template;
        while filled.len() <= MAX_LENGTH
            && let Some(at) = rest.find([':', '$'])
        {
            filled += &rest[..at];
            let (mark, after) = rest[at..].split_at(1);
            let is_numbered = mark == "$" && after.starts_with(|c: char| c.is_ascii_digit());
            let name = if is_numbered { leading_digits(after) } else { leading_name(after) };
            if let Some(value) = self.get(name) {
                filled += value;
                rest = without_modifier(&after[name.len()..]);
            } else {
                filled += mark;
                rest = after;
            }
        }
        filled + rest
    }

    fn get(&self, name: &str) -> Option<&str> {
        if name.is_empty() {
            return None;
        }
        let (_, value) = self.0.iter().find(|(known, _)| known == name)?;
        Some(value)
    }
}

/// Removes the `*`, `+` or `?` that follows a placeholder. A question mark that starts a query stays.
fn without_modifier(text: &str) -> &str {
    let has_modifier = text.starts_with(['*', '+']) || text == "?" || text.starts_with("?/");
    if has_modifier { &text[1..] } else { text }
}

#[cfg(test)]
mod tests;
