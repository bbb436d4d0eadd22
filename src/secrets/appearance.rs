//! Tells a secret from ordinary text, by its name or by how it looks.

use super::shapes::{find_token, is_credential};

/// The words in the name of a header or a setting that say that its value is a secret.
const SECRET_NAMES: [&str; 17] = [
    "assertion",
    "auth",
    "authentication",
    "authorization",
    "bypass",
    "cookie",
    "credential",
    "credentials",
    "jwt",
    "pass",
    "passcode",
    "passwd",
    "password",
    "secret",
    "session",
    "signature",
    "token",
];
const AUTHORIZATION_SCHEMES: [&str; 3] = ["basic", "bearer", "token"];
/// More letters than this are usually a phrase, such as `opensesame`.
const MAX_WORD_LENGTH: usize = 9;
const MAX_PREFERENCE_LENGTH: usize = 20;
const MAX_PREFERENCE_PIECES: usize = 3;
const LONG_WORDS: [&str; 5] = ["administrator", "development", "integration", "production", "enterprise"];

/// Whether a header's name or the look of its value says that the value is a secret.
pub fn is_secret_header(name: &str, value: &str) -> bool {
    let has_scheme = value
        .split_once(' ')
        .is_some_and(|(first, _)| AUTHORIZATION_SCHEMES.iter().any(|scheme| first.eq_ignore_ascii_case(scheme)));
    names_secret(name) || name.eq_ignore_ascii_case("key") || has_scheme || looks_generated(value)
}

/// Whether a name such as `X-Preview-Token` or `STRIPE_KEY` says that its value is a secret.
pub(super) fn names_secret(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    // Settings often have a plain `key` that holds the name of something else.
    let ends_in_key = lower.ends_with("key") && lower != "key";
    ends_in_key || is_credential(name) || lower.split(['-', '_', '.']).any(|word| SECRET_NAMES.contains(&word))
}

/// Whether some part of a value looks as if a program made it up.
pub(super) fn looks_generated(value: &str) -> bool {
    find_token(value).is_some() || value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random_run)
}

fn is_random_run(run: &str) -> bool {
    let digits = run.bytes().filter(u8::is_ascii_digit).count();
    let capitals = run.bytes().filter(u8::is_ascii_uppercase).count();
    let mixes_in_digits = digits > 0 && digits < run.len();
    let mixes_case = (run.len() / 3..=run.len() * 2 / 3).contains(&capitals);
    match run.len() {
        0..8 => false,
        8..12 => mixes_in_digits,
        12..24 => digits > 0 || mixes_case,
        _ => true,
    }
}

/// Whether a value could well occur in a site's own text: it is one word, a date or a version.
pub(super) fn is_ordinary(value: &str) -> bool {
    let is_date_or_version = value.len() <= 10
        && value.contains(['-', '.'])
        && value.chars().all(|c| c.is_ascii_digit() || "-.".contains(c));
    is_date_or_version || is_word(value)
}

/// Whether a cookie only holds a choice, such as `region=eu-west-1` or `locale=en_US`, by its name and by its look.
pub(super) fn is_preference(name: &str, value: &str) -> bool {
    let is_plain = |piece: &str| piece.len() <= 2 || is_word(piece);
    let pieces: Vec<&str> = value.split(['-', '_', '/']).collect();
    let is_short = value.len() <= MAX_PREFERENCE_LENGTH && pieces.len() <= MAX_PREFERENCE_PIECES;
    !names_secret(name) && is_short && pieces.into_iter().all(is_plain)
}

fn is_word(value: &str) -> bool {
    let lower = value.to_lowercase();
    let has_usual_case = value == value.to_uppercase() || !value.chars().skip(1).any(char::is_uppercase);
    let is_short = value.chars().count() <= MAX_WORD_LENGTH || LONG_WORDS.contains(&lower.as_str());
    let can_be_spoken =
        lower.split(|c: char| "aeiouy".contains(c) || !c.is_ascii()).all(|consonants| consonants.len() <= 4);
    value.chars().all(char::is_alphabetic) && has_usual_case && is_short && can_be_spoken
}
