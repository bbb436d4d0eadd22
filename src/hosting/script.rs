//! Reads the literal values in JavaScript, as text. Whatever a script would have to compute stays unknown.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::config::ConfigFile;
use super::patterns::{Pattern, vercel_source};
use super::tree::FileTree;
use crate::text;

/// A larger script is a bundle, and not something that a person wrote.
const MAX_SIZE: usize = 256 << 10;

/// A comment, a string in one of three kinds of quotes, a word, or any other character. A comment or a string need not
/// be closed, so that no text is scanned twice.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let comment = r"//[^\n]*|/\*.*?(?:\*/|$)";
    let string = r#""(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|`(?:[^`\\]|\\.)*`?"#;
    text::pattern(&format!(r"(?s){comment}|{string}|[0-9A-Za-z_$]+|[^ \t\r\n]"))
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    /// A name, a number, or a template that holds an expression.
    Word(String),
    /// A string's value.
    Text(String),
    Mark(char),
}

impl Token {
    /// Whether this is the word, or the same word in quotes, as a key may be.
    pub fn is(&self, name: &str) -> bool {
        matches!(self, Self::Word(word) | Self::Text(word) if word == name)
    }
}

/// A script's tokens without its comments, or `None` if it cannot be read.
pub fn read(tree: &FileTree, path: &Path) -> Option<Vec<Token>> {
    let file = ConfigFile::read_quietly(tree, path)?;
    if file.text().len() > MAX_SIZE {
        return None;
    }
    Some(TOKEN.find_iter(file.text()).filter_map(|found| token(found.as_str())).collect())
}

/// Whether a script has one of these names outside its comments and longer strings. One that cannot be read may.
pub fn may_use(tree: &FileTree, path: &Path, names: &[&str]) -> bool {
    read(tree, path).is_none_or(|tokens| tokens.iter().any(|token| names.iter().any(|name| token.is(name))))
}

fn token(written: &str) -> Option<Token> {
    if written.starts_with("//") || written.starts_with("/*") {
        return None;
    }
    let first = written.chars().next()?;
    let is_computed = first == '`' && written.contains("${");
    if is_computed || first.is_ascii_alphanumeric() || "_$".contains(first) {
        Some(Token::Word(written.into()))
    } else if "\"'`".contains(first) {
        Some(Token::Text(unescape(written[1..].strip_suffix(first).unwrap_or(&written[1..]))))
    } else {
        Some(Token::Mark(first))
    }
}

fn unescape(written: &str) -> String {
    let mut value = String::new();
    let mut chars = written.chars();
    while let Some(c) = chars.next() {
        value.extend(if c == '\\' { chars.next() } else { Some(c) });
    }
    value
}

/// The comma-separated items in the brackets that `tokens` start with. It is `None` if they are never closed, or if a
/// method is called on the result.
pub fn items(tokens: &[Token]) -> Option<Vec<&[Token]>> {
    let Token::Mark('[' | '{' | '(') = tokens.first()? else { return None };
    let mut items = Vec::new();
    let mut start = 1;
    let mut depth = 0;
    for (position, token) in tokens.iter().enumerate() {
        match token {
            Token::Mark('[' | '{' | '(') => depth += 1,
            Token::Mark(']' | '}' | ')') => depth -= 1,
            _ => {}
        }
        let ends_item = depth == 0 || (depth == 1 && *token == Token::Mark(','));
        if !ends_item {
            continue;
        }
        if start < position {
            items.push(&tokens[start..position]);
        }
        start = position + 1;
        if depth == 0 {
            let is_changed = tokens.get(start) == Some(&Token::Mark('.'));
            return if is_changed { None } else { Some(items) };
        }
    }
    None
}

/// The value of a key in the object that `tokens` start with.
fn member<'a>(tokens: &'a [Token], name: &str) -> Option<&'a [Token]> {
    items(tokens)?.into_iter().find_map(|item| match item {
        [key, Token::Mark(':'), value @ ..] if key.is(name) => Some(value),
        _ => None,
    })
}

/// The keys of the object that `tokens` start with, if all are literal.
pub fn keys(tokens: &[Token]) -> Option<Vec<&str>> {
    if tokens.first() != Some(&Token::Mark('{')) {
        return None;
    }
    let mut keys = Vec::new();
    for item in items(tokens)? {
        let [Token::Text(key) | Token::Word(key), Token::Mark(':'), ..] = item else { return None };
        keys.push(key.as_str());
    }
    Some(keys)
}

/// The keys of the literal object that a configuration gives as an option. The option's name must occur only once.
pub fn option_keys(tree: &FileTree, config: &Path, option: &str) -> Option<Vec<String>> {
    let tokens = read(tree, config)?;
    let positions: Vec<usize> = (0..tokens.len()).filter(|&at| tokens[at].is(option)).collect();
    let [position] = positions[..] else { return None };
    let [Token::Mark(':'), object @ ..] = &tokens[position + 1..] else { return None };
    Some(keys(object)?.into_iter().map(String::from).collect())
}

/// The paths that a list names, as strings or as objects with a `source`. It is `None` unless all are literal.
pub fn source_patterns(list: &[Token]) -> Option<Vec<Pattern>> {
    if list.first() != Some(&Token::Mark('[')) {
        return None;
    }
    items(list)?.into_iter().map(|item| source_pattern(member(item, "source").unwrap_or(item))).collect()
}

fn source_pattern(value: &[Token]) -> Option<Pattern> {
    let [Token::Text(source)] = value else { return None };
    Some(vercel_source::parse(source).ok()?.with_optional_slash())
}

/// The paths that a middleware's exported `config` confines it to, or `None` if it may see any path.
pub fn middleware_matchers(tree: &FileTree, file: &Path) -> Option<Vec<Pattern>> {
    let tokens = read(tree, file)?;
    let declaration = tokens.windows(2).position(|pair| pair[0].is("const") && pair[1].is("config"))?;
    let equals = tokens[declaration..].iter().position(|token| *token == Token::Mark('='))?;
    let matcher = member(&tokens[declaration + equals + 1..], "matcher")?;
    match source_pattern(matcher) {
        Some(pattern) => Some(vec![pattern]),
        None => source_patterns(matcher),
    }
}
