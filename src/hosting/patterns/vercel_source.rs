//! The `source` of vercel.json: `:name`, `:name(regex)`, `(regex)` and `{...}`, each with an optional `?`, `*` or `+`.

use fancy_regex::escape;

use super::{Pattern, escape_characters, leading_name};

/// Why Vercel refuses a rule's `source`.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum SourceError {
    #[error("it has no `source`")]
    Missing,
    #[error("a brace is never closed")]
    UnclosedBrace,
    #[error("a closing brace has no opening one")]
    UnopenedBrace,
    #[error("`*`, `+` and `?` may only follow a placeholder, as in `/:path*` or `/(.*)`")]
    MisplacedModifier,
    #[error("a colon has no name")]
    MissingName,
    #[error("a group is empty or starts with `?`; wrap it, as in `/((?!api).*)`")]
    InvalidGroupStart,
    #[error("a group inside a group must start with `?:`")]
    NestedCapture,
    #[error("a bracket is never closed")]
    UnclosedBracket,
}

/// A placeholder, with the text around it that is repeated or left out together with it.
#[derive(Default)]
struct Parameter<'a> {
    prefix: String,
    name: &'a str,
    regex: Option<&'a str>,
    suffix: String,
}

/// Translates a `source` into a pattern.
pub fn parse(source: &str) -> Result<Pattern, SourceError> {
    let mut pattern = Pattern::default();
    let mut rest = source;
    loop {
        let Literal { mut text, ends_escaped } = take_literal(&mut rest);
        let mut parameter = Parameter::default();
        match rest.chars().next() {
            None => {
                pattern.literal(&text);
                return Ok(pattern);
            }
            Some(':' | '(') => {
                if text.ends_with(['/', '.']) && !ends_escaped {
                    parameter.prefix = text.split_off(text.len() - 1);
                }
                take_placeholder(&mut rest, &mut parameter)?;
            }
            Some('{') => {
                rest = &rest[1..];
                parameter.prefix = take_literal(&mut rest).text;
                take_placeholder(&mut rest, &mut parameter)?;
                parameter.suffix = take_literal(&mut rest).text;
                rest = rest.strip_prefix('}').ok_or(SourceError::UnclosedBrace)?;
            }
            Some('}') => return Err(SourceError::UnopenedBrace),
            Some(_) => return Err(SourceError::MisplacedModifier),
        }
        let modifier = if rest.starts_with(['?', '*', '+']) { &rest[..1] } else { "" };
        rest = &rest[modifier.len()..];
        pattern.literal(&text);
        add(&mut pattern, &parameter, modifier);
    }
}

/// Makes a path match only itself.
pub fn escape_path(path: &str) -> String {
    escape_characters(path, r"\:(){}?*+")
}

/// Plain text, with its escapes resolved.
#[derive(Default)]
struct Literal {
    text: String,
    /// Whether its last character had a backslash before it.
    ends_escaped: bool,
}

fn take_literal(rest: &mut &str) -> Literal {
    let mut literal = Literal::default();
    let mut chars = rest.chars();
    while let Some(c) = chars.next()
        && !":({}?*+".contains(c)
    {
        literal.ends_escaped = c == '\\';
        if !literal.ends_escaped {
            literal.text.push(c);
        } else if let Some(escaped) = chars.next() {
            literal.text.push(escaped);
        }
        *rest = chars.as_str();
    }
    literal
}

fn take_placeholder<'a>(rest: &mut &'a str, parameter: &mut Parameter<'a>) -> Result<(), SourceError> {
    if let Some(after) = rest.strip_prefix(':') {
        parameter.name = leading_name(after);
        if parameter.name.is_empty() {
            return Err(SourceError::MissingName);
        }
        *rest = &after[parameter.name.len()..];
    }
    if let Some(inside) = rest.strip_prefix('(') {
        let length = group_length(inside)?;
        parameter.regex = Some(&inside[..length]);
        *rest = &inside[length + 1..];
    }
    Ok(())
}

/// The offset of the bracket that closes a group. `inside` starts after the opening bracket.
fn group_length(inside: &str) -> Result<usize, SourceError> {
    if inside.starts_with(['?', ')']) {
        return Err(SourceError::InvalidGroupStart);
    }
    let mut depth = 1;
    let mut chars = inside.char_indices();
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => {
                chars.next();
            }
            '(' if !inside[at + 1..].starts_with('?') => return Err(SourceError::NestedCapture),
            '(' => depth += 1,
            ')' if depth == 1 => return Ok(at),
            ')' => depth -= 1,
            _ => {}
        }
    }
    Err(SourceError::UnclosedBracket)
}

fn add(pattern: &mut Pattern, parameter: &Parameter, modifier: &str) {
    let prefix = escape(&parameter.prefix);
    let suffix = escape(&parameter.suffix);
    if parameter.regex.is_none() && parameter.name.is_empty() {
        pattern.wildcard(&format!("(?:{prefix}{suffix}){modifier}"));
        return;
    }
    let regex = parameter.regex.unwrap_or("[^/]+?");
    let repeats = matches!(modifier, "*" | "+") && !(prefix.is_empty() && suffix.is_empty());
    pattern.wildcard(&format!("(?:{prefix}"));
    if repeats {
        pattern.capture(parameter.name, &format!("(?:{regex})(?:{suffix}{prefix}(?:{regex}))*"));
        pattern.wildcard(&format!("{suffix}){}", if modifier == "*" { "?" } else { "" }));
    } else {
        pattern.capture(parameter.name, regex);
        pattern.wildcard(&format!("{suffix}){modifier}"));
    }
}
