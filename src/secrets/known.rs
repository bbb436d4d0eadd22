//! Finds known secrets as a server may echo them: whole, in part, encoded or cut short.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::appearance::{is_ordinary, is_preference};

/// Shorter values, such as the `1` of a debugging header, would blot out ordinary text.
const MIN_LENGTH: usize = 5;
/// This much of either end of a secret is enough to know it, and all that goes on matching is masked.
const MIN_AFFIX: usize = 12;
/// Of a longer secret, only this much of each end is kept. No output shows more of one text.
const MAX_AFFIX: usize = 4096;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Searches text for the values that are known to be secret.
pub struct KnownSecrets {
    /// Short secrets and URLs must match in full, since harmless text can start or end as they do.
    whole: AhoCorasick,
    /// Secrets that are ordinary words, such as the password `admin`.
    words: AhoCorasick,
    prefixes: PrefixMatcher,
    /// This one holds the secrets reversed, and searches reversed text.
    suffixes: PrefixMatcher,
}

/// Finds the longest run that starts like one of the secrets.
struct PrefixMatcher {
    first_bytes: AhoCorasick,
    sorted: Vec<Vec<u8>>,
}

impl KnownSecrets {
    /// Returns `None` if no value is long enough to mask.
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let mut whole = Vec::new();
        let mut words = Vec::new();
        let mut long = Vec::new();
        let parts =
            values.into_iter().flat_map(|value| credentials_in(value).into_iter().map(move |part| (value, part)));
        for (value, part) in parts.filter(|(_, part)| part.len() >= MIN_LENGTH) {
            let is_plain = is_ordinary(&part) || is_preference_in(value, &part);
            let is_url = part.contains("://") && part.len() <= MAX_AFFIX;
            for form in spellings(&part).into_iter().filter(|form| form.len() >= MIN_LENGTH) {
                if is_plain && form.to_lowercase() == part.to_lowercase() {
                    words.push(form);
                } else if is_url || form.len() < MIN_AFFIX {
                    whole.push(form);
                } else {
                    long.push(form);
                }
            }
        }
        if whole.is_empty() && words.is_empty() && long.is_empty() {
            return None;
        }
        whole.sort();
        whole.dedup();
        Some(Self {
            whole: AhoCorasick::new(whole).ok()?,
            words: AhoCorasick::new(words).ok()?,
            prefixes: PrefixMatcher::new(long.iter().map(|form| form.bytes().take(MAX_AFFIX).collect()))?,
            suffixes: PrefixMatcher::new(long.iter().map(|form| form.bytes().rev().take(MAX_AFFIX).collect()))?,
        })
    }

    /// Finds the secrets that are ordinary words, except within a longer word, a name, a host or a path.
    pub fn find_words_in(&self, text: &str) -> Vec<Range<usize>> {
        let stands_alone = |span: &Range<usize>| {
            !continues_name(text[..span.start].chars().rev()) && !continues_name(text[span.end..].chars())
        };
        self.words.find_overlapping_iter(text).map(|found| found.range()).filter(stands_alone).collect()
    }

    /// Finds every other secret.
    pub fn find_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans: Vec<_> = self.whole.find_overlapping_iter(text).map(|found| found.range()).collect();
        if !self.prefixes.sorted.is_empty() && text.len() >= MIN_AFFIX {
            spans.extend(self.prefixes.find_in(text.as_bytes()));
            let reversed: Vec<u8> = text.bytes().rev().collect();
            let from_the_end = self.suffixes.find_in(&reversed).into_iter();
            spans.extend(from_the_end.map(|span| text.len() - span.end..text.len() - span.start));
        }
        spans
    }
}

impl PrefixMatcher {
    fn new(forms: impl Iterator<Item = Vec<u8>>) -> Option<Self> {
        let mut sorted: Vec<Vec<u8>> = forms.collect();
        sorted.sort();
        sorted.dedup();
        let mut first_bytes: Vec<&[u8]> = sorted.iter().map(|form| &form[..MIN_AFFIX]).collect();
        first_bytes.dedup();
        Some(Self { first_bytes: AhoCorasick::new(first_bytes).ok()?, sorted })
    }

    fn find_in(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        let mut from = 0;
        while let Some(found) = self.first_bytes.find(&text[from..]) {
            let start = from + found.start();
            let rest = &text[start..];
            // The secret that shares most with the text is next to where the text would be sorted in.
            let position = self.sorted.partition_point(|form| form.as_slice() < rest);
            let neighbours = self.sorted[position.saturating_sub(1)..].iter().take(2);
            let shared = neighbours.map(|form| form.iter().zip(rest).take_while(|(a, b)| a == b).count());
            let end = start + shared.max().unwrap_or(0).max(MIN_AFFIX);
            spans.push(start..end);
            from = end - MIN_AFFIX + 1;
        }
        spans
    }
}

/// Whether the characters on one side of a word, nearest first, make it part of a longer name.
fn continues_name(mut neighbours: impl Iterator<Item = char>) -> bool {
    match neighbours.next() {
        Some('_' | '-' | '/') => true,
        Some('.') => neighbours.next().is_some_and(char::is_alphanumeric),
        Some(next) => next.is_alphanumeric(),
        None => false,
    }
}

/// Whether this part of a header's value is that of a cookie such as `region=eu-west-1`.
fn is_preference_in(cookies: &str, part: &str) -> bool {
    let mut pairs = cookies.split(';').filter_map(|cookie| cookie.trim().split_once('='));
    pairs.any(|(name, value)| value == part && is_preference(name, value))
}

/// The credentials within a value: without its scheme, each cookie's own, a token's segments, and Basic's password.
fn credentials_in(value: &str) -> Vec<String> {
    if value.contains("://") {
        return vec![value.into()];
    }
    let (scheme, credentials) = match value.split_once(' ') {
        Some((scheme, rest)) if scheme.len() < MIN_AFFIX && scheme.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
            (scheme, rest.trim())
        }
        _ => ("", value),
    };
    let mut found = Vec::new();
    for item in credentials.split([';', ',', ' ']) {
        let named = item.split_once('=').map(|(_, own)| own).filter(|own| !own.trim_matches('=').is_empty());
        let own = named.unwrap_or(item).trim_matches('"');
        found.push(own.to_owned());
        found.extend(
            own.split(['.', ':']).filter(|segment| segment.len() >= MIN_AFFIX && *segment != own).map(String::from),
        );
    }
    // Text that no separator split into pieces worth masking is masked whole.
    if found.iter().any(|part| part.len() < MIN_LENGTH) || credentials.starts_with('"') {
        found.push(credentials.into());
    }
    if scheme.eq_ignore_ascii_case("basic")
        && let Some(pair) = STANDARD.decode(credentials).ok().and_then(|bytes| String::from_utf8(bytes).ok())
        && let Some((user, password)) = pair.split_once(':')
    {
        // With no password, the user name is the key.
        found.push(if password.is_empty() { user } else { password }.to_owned());
    }
    found
}

/// The ways in which a server may have encoded a secret.
fn spellings(secret: &str) -> Vec<String> {
    let percent = utf8_percent_encode(secret, RESERVED).to_string();
    let lower_percent = secret.bytes().map(|byte| {
        let is_unreserved = byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
        if is_unreserved { char::from(byte).to_string() } else { format!("%{byte:02x}") }
    });
    let quoted = serde_json::Value::from(secret).to_string();
    let json = &quoted[1..quoted.len() - 1];
    let mut forms = vec![
        secret.to_owned(),
        secret.to_lowercase(),
        secret.to_uppercase(),
        lower_percent.collect(),
        percent,
        percent_decode_str(secret).decode_utf8_lossy().into(),
        json.to_owned(),
        json.replace('/', "\\/"),
        html_escape::encode_double_quoted_attribute(secret).into(),
        hex::encode(secret),
    ];
    // Inside a longer text, base64 spells it in one of three ways. The characters at its edges depend on its neighbours.
    for (lead, skipped) in [(0, 0), (1, 2), (2, 3)] {
        let bytes = [&[0; 2][..lead], secret.as_bytes()].concat();
        for encoded in [STANDARD_NO_PAD.encode(&bytes), URL_SAFE_NO_PAD.encode(&bytes)] {
            forms.push(encoded[skipped..bytes.len() * 4 / 3].into());
        }
    }
    forms
}
