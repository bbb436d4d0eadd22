//! Keeps secrets out of everything that is printed. Masks have the byte length of what they hide, so spans survive.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Shorter values, such as the `1` of a debugging header, would blot out ordinary text.
const SHORTEST: usize = 5;

/// Tokens that their issuers made recognisable.
const TOKEN: &str = r"(?:gh[pousr]_[A-Za-z0-9]{36}|github_pat_[A-Za-z0-9_]{40}|sk_live_[A-Za-z0-9]{20}|sk-(?:proj|ant)-[A-Za-z0-9_-]{30}|xox[bp]-[0-9]{8})[A-Za-z0-9_-]*";

static TOKENS: LazyLock<Regex> = LazyLock::new(|| Regex::new(TOKEN).expect("a valid pattern"));

static PATTERNS: LazyLock<Regex> = LazyLock::new(|| {
    let password = r#"(?:\\?/){2}[^\s"/:?#]*:([^\s"/]+)@"#;
    let parameter =
        r#"[?&;](?i-u:password|passwd|pwd|(?:client_)?secret|api[_-]?key|(?:access_)?token)=([^\s"'`&#<>\\]+)"#;
    let bearer = r"Bearer ([A-Za-z._~+/-]*[0-9][A-Za-z0-9._~+/=-]{7,})";
    Regex::new(&format!("{password}|{parameter}|{bearer}|({TOKEN})")).expect("a valid pattern")
});

pub fn find_token(text: &str) -> Option<&str> {
    TOKENS.find(text).map(|found| found.as_str())
}

/// Whether an argument's name says that its value is a secret.
pub fn is_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    ["password", "secret", "token", "apikey", "authorization"].iter().any(|word| name.ends_with(word))
}

fn pattern_spans(text: &str) -> Vec<Range<usize>> {
    // Most text has none of the marks that the patterns need, and this check is far cheaper than they are.
    if memchr::memchr3(b'@', b'=', b'_', text.as_bytes()).is_none()
        && !["Bearer ", "sk-", "xox"].iter().any(|mark| text.contains(mark))
    {
        return Vec::new();
    }
    PATTERNS
        .captures_iter(text)
        .filter_map(|groups| groups.iter().skip(1).flatten().next())
        .map(|secret| secret.range())
        .collect()
}

fn blot(text: &str, spans: Vec<Range<usize>>) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for span in spans {
        text.to_mut().replace_range(span.clone(), &"*".repeat(span.len()));
    }
    text
}

/// Masks what is a secret by its shape: a password in a URL, a bearer token.
pub fn mask_patterns(text: &str) -> Cow<'_, str> {
    blot(text, pattern_spans(text))
}

/// Values known to be secret: the user's headers, and what the rules found.
#[derive(Default)]
pub struct Secrets(Option<aho_corasick::AhoCorasick>);

impl Secrets {
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        // A scheme's credential may be echoed without the scheme.
        let forms = values.into_iter().flat_map(|value| [value, value.rsplit([' ', '=']).next().unwrap_or(value)]);
        let forms: Vec<&str> = forms.filter(|form| form.len() >= SHORTEST).collect();
        Self((!forms.is_empty()).then(|| aho_corasick::AhoCorasick::new(forms).ok()).flatten())
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut spans = pattern_spans(text);
        spans.extend(self.0.iter().flat_map(|known| known.find_overlapping_iter(text)).map(|found| found.range()));
        blot(text, spans)
    }

    pub fn mask_owned(&self, text: String) -> String {
        match self.mask(&text) {
            Cow::Owned(masked) => masked,
            Cow::Borrowed(_) => text,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked_at_their_own_length() {
        let secrets = Secrets::new(["Token sésame", "1"]);
        for (text, masked) in [
            ("https://me:p@ss@a.test/x@y", "https://me:****@a.test/x@y"),
            (r"https:\/\/me:pw@a.test", r"https:\/\/me:**@a.test"),
            ("https://a.test/?x=1&API_KEY=abc&y=2", "https://a.test/?x=1&API_KEY=***&y=2"),
            ("Bearer 9f8e7d6c5b4a", "Bearer ************"),
            ("got sésame 1", "got ******* 1"),
            (
                "https://a.test:8443/@me needs Bearer authentication",
                "https://a.test:8443/@me needs Bearer authentication",
            ),
        ] {
            assert_eq!(secrets.mask(text), masked);
        }
    }
}
