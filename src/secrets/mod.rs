//! Keeps secrets out of everything that is printed. Masks have the byte length of what they hide, so spans survive.

mod appearance;
mod known;
mod shapes;

use std::borrow::Cow;
use std::ops::Range;

pub use appearance::is_secret_header;
pub use shapes::{find_token, in_target, is_credential, is_credential_header, is_placeholder};

use known::KnownSecrets;

/// Masks what is a secret by its shape: a password in a URL, a bearer token.
pub fn mask_patterns(text: &str) -> Cow<'_, str> {
    mask_spans(text, shapes::in_text(text))
}

/// A target as it was typed, without its password or the keys in its query.
pub fn mask_target(typed: &str) -> Cow<'_, str> {
    mask_spans(typed, in_target(typed))
}

fn mask_spans(text: &str, mut spans: Vec<Range<usize>>) -> Cow<'_, str> {
    if spans.is_empty() {
        return text.into();
    }
    spans.sort_by_key(|span| span.start);
    let mut masked = String::with_capacity(text.len());
    for span in spans {
        // Spans may overlap, so what is already written is not written again.
        let start = text.floor_char_boundary(span.start).max(masked.len());
        let end = text.ceil_char_boundary(span.end);
        masked.push_str(&text[masked.len()..start]);
        masked.extend(std::iter::repeat_n('*', end.saturating_sub(masked.len())));
    }
    masked.push_str(&text[masked.len()..]);
    masked.into()
}

/// Masks by shape, and also values known to be secret: the user's headers, and what a site exposes.
#[derive(Default)]
pub struct Secrets(Option<KnownSecrets>);

impl Secrets {
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        Self(KnownSecrets::new(values))
    }

    fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = shapes::in_text(text);
        if let Some(known) = &self.0 {
            spans.extend(known.find_in(text));
            spans.extend(known.find_words_in(text));
        }
        spans
    }

    /// Masks text that is to be shown.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        mask_spans(text, self.spans(text))
    }

    /// Masks a name, or text that is to be stored or published. An ordinary word stays, even if it is also a password,
    /// and so does a placeholder such as `?token=YOUR_TOKEN`.
    pub fn mask_data<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut spans = shapes::in_text(text);
        spans.retain(|span| {
            let value = &text[span.clone()];
            !is_placeholder(value) && !appearance::is_ordinary(value)
        });
        if let Some(known) = &self.0 {
            spans.extend(known.find_in(text));
        }
        mask_spans(text, spans)
    }

    /// Masks a piece of a file of settings. These are private, so any value that may be a secret is taken for one.
    pub fn mask_settings<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut spans = self.spans(text);
        spans.extend(shapes::in_members(text));
        spans.extend(shapes::in_settings(text));
        mask_spans(text, spans)
    }

    /// Masks a piece of a document, which may not parse. There, a member's name can also mark its value as a secret.
    pub fn mask_source<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut spans = self.spans(text);
        spans.extend(shapes::in_members(text));
        mask_spans(text, spans)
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
            ("https://a.test:8443/@me needs a Token", "https://a.test:8443/@me needs a Token"),
        ] {
            assert_eq!(secrets.mask(text), masked);
        }
    }

    #[test]
    fn a_secret_is_masked_in_part_encoded_or_cut() {
        let long = "k9".repeat(20) + "Zq7w3e5r1t8y0u2i4o6p";
        let secrets = Secrets::new(["session=a1b2c3d4; theme=e5f6g7h8", "Basic bWU6aHVudGVyMg==", "p/q+r&s\"t", &long]);
        for shown in [
            "a1b2c3d4",
            "e5f6g7h8",
            "hunter2",
            "p%2Fq%2Br%26s%22t",
            "p%2fq%2br%26s%22t",
            r#"p\/q+r&s\"t"#,
            "p/q+r&amp;s&quot;t",
            "YTFiMmMzZD",
            "6131623263336434",
            &long[..30],
            &long[35..],
        ] {
            assert_eq!(secrets.mask(&format!("saw {shown}…")), format!("saw {}…", "*".repeat(shown.len())));
        }
        assert_eq!(secrets.mask("the session has a Basic theme"), "the session has a Basic theme");
    }

    #[test]
    fn a_secret_that_is_a_word_is_masked_only_where_it_stands_alone() {
        let secrets = Secrets::new(["admin"]);
        let names = "list_admins at https://admin.a.test/admin/";
        assert_eq!(secrets.mask(names), names);
        assert_eq!(secrets.mask("not admin:Admin."), "not *****:Admin.");
        assert_eq!(secrets.mask_data("for the admin"), "for the admin");
    }

    #[test]
    fn a_cookie_that_holds_a_choice_stays_in_data() {
        let secrets = Secrets::new(["region=eu-west-1; session=open-door; sid=a1b2c3d4"]);
        assert_eq!(secrets.mask_data("eu-west-1 open-door a1b2c3d4"), "eu-west-1 ********* ********");
        assert_eq!(Secrets::new(["sid=9f-3a-c2-7e"]).mask_data("9f-3a-c2-7e"), "***********");
    }

    #[test]
    fn a_header_is_a_secret_by_its_name_or_its_look() {
        for header in
            ["x-api-key: a", "cookie: a=b", "x-bypass: yes", "x-a: Bearer b", "x-a: k7Qp2mZx", "x-a: kQzPxWmRtYvB"]
        {
            let (name, value) = header.split_once(": ").unwrap();
            assert!(is_secret_header(name, value), "{header}");
        }
        for header in ["x-env: staging", "x-author: Ann Lee", "x-region: eu-west-1", "x-version: 2025-11-25"] {
            let (name, value) = header.split_once(": ").unwrap();
            assert!(!is_secret_header(name, value), "{header}");
        }
    }

    #[test]
    fn settings_lose_their_secrets_and_keep_the_rest() {
        assert_eq!(Secrets::default().mask_settings("  Basic-Auth: me:pw\nA = 1"), "  Basic-Auth: *****\nA = 1");
        for line in [
            "/auth/* /login 302",
            "Access-Control-Allow-Credentials: true",
            r#"{"key": "Strict-Transport-Security", "value": "max-age=31536000"}"#,
            "token: ${{ secrets.DEPLOY }}",
        ] {
            assert_eq!(Secrets::default().mask_settings(line), line);
        }
    }

    #[test]
    fn a_secret_that_is_a_url_leaves_its_site_readable() {
        let secrets = Secrets::new(["https://shop.test/hook/a1b2c3"]);
        assert_eq!(secrets.mask("https://shop.test/ard.json"), "https://shop.test/ard.json");
    }

    #[test]
    fn members_that_hold_secrets_are_masked_without_parsing() {
        for (text, masked) in [
            (r#"{"isSecret": true, "value": "abc",}"#, r#"{"isSecret": true, "value": "***",}"#),
            ("{name: 'X-API-Key', default:\n 'abc", "{name: 'X-API-Key', default:\n '***"),
            ("“client_secret”: “abc”", "“client_secret”: “***”"),
            (r#"{"isSecret": true, "value": "{token}"}"#, r#"{"isSecret": true, "value": "{token}"}"#),
            (r#"{"default": "celsius"}"#, r#"{"default": "celsius"}"#),
        ] {
            assert_eq!(Secrets::default().mask_source(text), masked);
        }
    }

    #[test]
    fn a_target_loses_its_password_and_keys() {
        for (typed, masked) in [
            ("me:pw@shop.test", "me:**@shop.test"),
            ("https://me:p/w#@shop.test/", "https://me:****@shop.test/"),
            ("https://ghp0123456789@shop.test", "https://*************@shop.test"),
            ("shop.test/a.json?v=2&x-bypass=opensesame&sig=abc", "shop.test/a.json?v=2&x-bypass=**********&sig=***"),
            (
                "https://shop.test:8443/@me/ard.json?channel=latest",
                "https://shop.test:8443/@me/ard.json?channel=latest",
            ),
        ] {
            assert_eq!(mask_target(typed), masked);
        }
    }
}
