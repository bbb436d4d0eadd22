//! Firebase's extended globs.

use super::{Pattern, escape_characters, leading_name};

/// A closing bracket is sought only this far ahead, so that many open ones take linear time.
const MAX_LOOKAHEAD: usize = 512;

/// Parses `**`, `*`, `?`, `[a-z]`, `{a,b}`, groups such as `@(a|b)`, a leading `!`, and the segments `:name` and
/// `:name*`.
pub fn parse(glob: &str) -> Pattern {
    match glob.strip_prefix('!') {
        Some(negated) if !negated.starts_with('(') => translate(negated).negated(),
        _ => translate(glob).with_optional_slash(),
    }
}

/// Makes a path match only itself.
pub fn escape(path: &str) -> String {
    escape_characters(path, r"\*?[]{}()!:")
}

/// A bracketed list of choices, such as `{a,b}` or `@(a|b)`.
struct Group {
    separator: char,
    closing_bracket: char,
    /// The regular expression that goes before the choices.
    regex_start: &'static str,
    /// The regular expression that goes after them.
    regex_end: &'static str,
}

fn translate(glob: &str) -> Pattern {
    let rooted = format!("/{}", glob.strip_prefix("./").unwrap_or(glob).trim_start_matches('/'));
    let mut pattern = Pattern::default();
    let mut open_groups: Vec<Group> = Vec::new();
    let mut rest = rooted.as_str();
    while let Some(c) = rest.chars().next() {
        if let Some(after) = whole_segment(rest, open_groups.last(), &mut pattern) {
            rest = after;
            continue;
        }
        rest = &rest[c.len_utf8()..];
        if let Some((group, after)) = group_at(c, rest) {
            pattern.wildcard(group.regex_start);
            open_groups.push(group);
            rest = after;
        } else if open_groups.last().is_some_and(|group| group.separator == c) {
            pattern.wildcard("|");
        } else if let Some(group) = open_groups.pop_if(|group| group.closing_bracket == c) {
            pattern.wildcard(group.regex_end);
        } else if c == '*' {
            pattern.wildcard("[^/]*");
        } else if c == '?' {
            pattern.wildcard("[^/]");
        } else if c == '['
            && let Some((members, _)) = lookahead(rest).split_once(']')
            && !members.is_empty()
        {
            pattern.wildcard(&character_class(members));
            rest = &rest[members.len() + 1..];
        } else {
            let mut literal = c.to_string();
            if c == '\\'
                && let Some(escaped) = rest.chars().next()
            {
                literal = escaped.to_string();
                rest = &rest[escaped.len_utf8()..];
            }
            if open_groups.is_empty() {
                pattern.literal(&literal);
            } else {
                // Text in a group is one of several choices, so a matching path need not contain it.
                pattern.wildcard(&fancy_regex::escape(&literal));
            }
        }
    }
    pattern
}

fn lookahead(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_LOOKAHEAD)]
}

/// If `text` starts with a segment that is only stars or a placeholder, translates it and returns what follows.
fn whole_segment<'a>(text: &'a str, group: Option<&Group>, pattern: &mut Pattern) -> Option<&'a str> {
    let body = text.strip_prefix('/')?;
    let ends_segment = |c| c == '/' || group.is_some_and(|group| c == group.separator || c == group.closing_bracket);
    let (segment, after) = body.split_at(body.find(ends_segment).unwrap_or(body.len()));
    if segment == "**" {
        pattern.wildcard(if after.starts_with('/') { "(?:/[^/]+)*" } else { "/.*" });
        return Some(after);
    }
    if segment == "*" {
        pattern.wildcard("/[^/]+");
        return Some(after);
    }
    let name = leading_name(segment.strip_prefix(':')?);
    if name.is_empty() || group.is_some() {
        return None;
    }
    let name_end = ":".len() + name.len();
    if &segment[name_end..] == "*" {
        pattern.optional_rest(name);
        return Some(after);
    }
    pattern.literal("/");
    pattern.capture(name, "[^/]+");
    Some(&body[name_end..])
}

/// If `mark` opens a group, returns the group and the text after its opening bracket.
fn group_at(mark: char, rest: &str) -> Option<(Group, &str)> {
    if mark == '{' {
        let (inside, _) = lookahead(rest).split_once('}')?;
        let group = Group { separator: ',', closing_bracket: '}', regex_start: "(?:", regex_end: ")" };
        return inside.contains(',').then_some((group, rest));
    }
    let (regex_start, regex_end) = match mark {
        '@' => ("(?:", ")"),
        '?' => ("(?:", ")?"),
        '+' => ("(?:", ")+"),
        '*' => ("(?:", ")*"),
        '!' => ("(?!(?:", ")(?:/|$))[^/]*"),
        _ => return None,
    };
    let after_bracket = rest.strip_prefix('(')?;
    let group = Group { separator: '|', closing_bracket: ')', regex_start, regex_end };
    lookahead(rest).contains(')').then_some((group, after_bracket))
}

fn character_class(members: &str) -> String {
    let special = r"\[&~^";
    match members.strip_prefix(['!', '^']) {
        Some(excluded) => format!("[^/{}]", escape_characters(excluded, special)),
        None => format!("[{}]", escape_characters(members, special)),
    }
}
