//! Secrets that are known by their shape or by where they stand.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::appearance::{looks_generated, names_secret};

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Tokens that their issuers made recognisable.
const TOKEN: &str = r"(?:gh[pousr]_[A-Za-z0-9]{36}|github_pat_[A-Za-z0-9_]{40}|sk_live_[A-Za-z0-9]{20}|sk-(?:proj|ant)-[A-Za-z0-9_-]{30}|xox[bp]-[0-9]{8})[A-Za-z0-9_-]*";
const CREDENTIAL_HEADERS: [&str; 4] = ["authorization", "x-api-key", "api-key", "x-auth-token"];
/// A query value of this length is taken for a key, whatever its name.
const KEY_LENGTH: usize = 8;

static TOKENS: LazyLock<Regex> = LazyLock::new(|| pattern(TOKEN));

// Baselines of the first release hash names that these masked, so they must go on matching the same text.
static PATTERNS: LazyLock<Regex> = LazyLock::new(|| {
    let password = r#"(?:\\?/){2}[^\s"/:?#]*:([^\s"/]+)@"#;
    let parameter =
        r#"[?&;](?i-u:password|passwd|pwd|(?:client_)?secret|api[_-]?key|(?:access_)?token)=([^\s"'`&#<>\\]+)"#;
    let bearer = r"Bearer ([A-Za-z._~+/-]*[0-9][A-Za-z0-9._~+/=-]{7,})";
    pattern(&format!("{password}|{parameter}|{bearer}|({TOKEN})"))
});

/// A name and a value in any quotes or none, where the value may never be closed.
static MEMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"([A-Za-z_-]+)["'“”‘’]?\s*:\s*(?:"((?:[^"\\\r\n]|\\.)*)|['“”‘’]([^'“”‘’\r\n]*)|([A-Za-z0-9+/=_.~-]{8,}))"#,
    )
});

/// A name, a value or a path in a file of settings.
static SETTINGS_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9+/_.-]+"));
const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];

/// Text that tells the reader to put a secret of their own there.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[{<\[$*…]|\.\.\.|(?i:your|xxx|example|placeholder|change.?me)|^(?i:bearer|basic)?\s*(?:[A-Z]+(?:_[A-Z]+)*|(?i:token|key|api.?key|required|optional))?$",
    )
});

pub fn find_token(text: &str) -> Option<&str> {
    TOKENS.find(text).map(|found| found.as_str())
}

pub fn is_placeholder(value: &str) -> bool {
    PLACEHOLDER.is_match(value)
}

/// Whether the name of an argument or a member says that its value is a secret.
pub fn is_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    ["password", "secret", "token", "apikey", "authorization"].iter().any(|word| name.ends_with(word))
}

pub fn is_credential_header(name: &str) -> bool {
    CREDENTIAL_HEADERS.iter().any(|header| name.eq_ignore_ascii_case(header))
}

pub(super) fn in_text(text: &str) -> Vec<Range<usize>> {
    // Most text has none of the marks that the patterns need, and this check is far cheaper than they are.
    if memchr::memchr3(b'@', b'=', b'_', text.as_bytes()).is_none()
        && !["Bearer ", "sk-", "xox"].iter().any(|mark| text.contains(mark))
    {
        return Vec::new();
    }
    let secrets = PATTERNS.captures_iter(text).filter_map(|groups| groups.iter().skip(1).flatten().next());
    secrets.map(|secret| secret.range()).collect()
}

/// Values of members that are named for a credential, and a `value` or `default` near any mention of one.
pub(super) fn in_members(text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    if !mentions(&["secret", "password", "token", "key", "authorization"]) {
        return Vec::new();
    }
    let declares_secret = mentions(&["issecret"]) || mentions(&CREDENTIAL_HEADERS);
    let mut spans = Vec::new();
    for groups in MEMBER.captures_iter(text) {
        let name = &groups[1];
        let is_secret = is_credential(name) || (declares_secret && matches!(name, "value" | "default"));
        let value = groups.iter().skip(2).flatten().next();
        if is_secret
            && let Some(value) = value
            && !is_placeholder(value.as_str())
        {
            spans.push(value.range());
        }
    }
    spans
}

/// Values that look generated, and those that follow the name of a secret. The text need not parse in any language.
pub(super) fn in_settings(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for word in SETTINGS_WORD.find_iter(text) {
        if spans.last().is_some_and(|last| word.end() <= last.end) {
            continue;
        }
        if looks_generated(word.as_str()) {
            spans.push(word.range());
        }
        if !word.as_str().contains('/') && names_secret(word.as_str()) {
            spans.extend(value_from(text, word.end()));
        }
    }
    spans
}

/// The literal value after a name that ends at `name_end`, whatever stands between the two.
fn value_from(text: &str, name_end: usize) -> Option<Range<usize>> {
    let rest = text[name_end..].trim_start_matches(|c| " \t:=".contains(c) || QUOTES.contains(&c));
    if rest.starts_with(['$', '{', '[']) {
        return None;
    }
    let value = rest.split(|c| ",}\r\n".contains(c) || QUOTES.contains(&c)).next()?.trim_end();
    let start = text.len() - rest.len();
    if matches!(value, "" | "true" | "false") { None } else { Some(start..start + value.len()) }
}

/// The password and the keys in a target. It is read as text, since it may be no valid URL.
pub fn in_target(typed: &str) -> Vec<Range<usize>> {
    let start = typed.find("://").map_or(0, |scheme| scheme + 3);
    let password = user_secret(&typed[start..]).map(|span| start + span.start..start + span.end);
    let mut spans = Vec::from_iter(password);
    let Some((path, query)) = typed.split_once('?') else { return spans };
    let mut at = path.len() + 1;
    for pair in query.split(['&', '#']) {
        let (name, value) = pair.split_once('=').unwrap_or(("", pair));
        if value.len() >= KEY_LENGTH || is_credential(name) || matches!(name, "key" | "sig" | "pwd" | "code") {
            spans.push(at + pair.len() - value.len()..at + pair.len());
        }
        at += pair.len() + 1;
    }
    spans
}

/// In `user:password@host` the password, and in `token@host` the token.
fn user_secret(after_scheme: &str) -> Option<Range<usize>> {
    let user = &after_scheme[..after_scheme.rfind('@')?];
    // A bracket starts an IPv6 address, whose colons separate no password.
    if user.starts_with('[') {
        return None;
    }
    let in_authority = user.split(['/', '\\', '?']).next().unwrap_or_default();
    match in_authority.split_once(':') {
        // The `@` is in a path, after a port or a drive letter.
        Some((_, port)) if in_authority != user && port.bytes().all(|byte| byte.is_ascii_digit()) => None,
        Some((name, _)) => Some(name.len() + 1..user.len()),
        None => (in_authority == user && user.len() >= KEY_LENGTH).then_some(0..user.len()),
    }
}
