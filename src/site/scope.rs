//! Whose site this is, and so which URLs make sense on it.

use url::Url;

use crate::text::quote;
use crate::web::hosts;
use crate::web::under;

/// The base that a directory without `--as` is read under. No lookup of it can succeed.
const NAMELESS: &str = "https://site.invalid/";
const UNUSABLE_SCHEMES: [&str; 9] =
    ["javascript", "vbscript", "file", "about", "blob", "ftp", "gopher", "mailto", "tel"];

/// The site's own address, and the checks that decide which URLs in its documents may be fetched.
#[derive(Clone, Debug)]
pub struct Scope {
    /// The site's public address, ending in a slash.
    pub base: Option<Url>,
    /// URLs at private and loopback addresses may be fetched.
    pub allow_private: bool,
}

/// Why a URL is not fetched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Relative,
    /// The URL is not valid, for this reason.
    Malformed(String),
    /// The URL holds this password.
    Password(String),
    /// The URL's host is a placeholder, such as example.com.
    Placeholder(String),
    /// The URL's host is a private or loopback address.
    Private(String),
    /// The URL is a placeholder in a sample catalog, which is not a fault.
    Sample,
    /// The URL is valid, but has this scheme and not HTTP.
    OtherScheme(String),
}

impl Scope {
    pub fn nameless_base() -> Url {
        Url::parse(NAMELESS).expect("a valid URL")
    }

    /// Whether the site's public address is unknown.
    pub fn is_nameless(&self) -> bool {
        self.base.as_ref().is_none_or(|base| base.as_str() == NAMELESS)
    }

    pub fn is_local(&self) -> bool {
        self.base.as_ref().is_some_and(hosts::is_local)
    }

    /// The site's public host, which the publishers in URNs are compared with. `None` if it is unknown or local.
    pub fn host(&self) -> Option<&str> {
        if self.is_nameless() || self.is_local() {
            return None;
        }
        self.base.as_ref()?.host_str()
    }

    /// When no address is given for a file, an entry whose publisher is a placeholder is a sample.
    pub fn is_sample(&self, publisher: Option<&str>) -> bool {
        publisher.is_some_and(hosts::is_placeholder) && self.host().is_none()
    }

    /// Whether a host is a placeholder, on a site that is not at a placeholder itself.
    pub fn is_foreign_placeholder(&self, host: &str) -> bool {
        hosts::is_placeholder(host) && !self.host().is_some_and(hosts::is_placeholder)
    }

    pub fn is_insecure(&self, url: &Url) -> bool {
        url.scheme() == "http" && !self.is_local() && !hosts::is_local(url)
    }

    /// A URL of the site, for advice.
    pub fn example(&self, path: &str) -> String {
        match &self.base {
            Some(base) if self.host().is_some() => under(base, path).into(),
            _ => format!("https://<your domain>/{}", path.trim_start_matches("./").trim_start_matches('/')),
        }
    }

    /// Parses and checks text that must be an absolute URL. The text is checked as written, since `Url` repairs much.
    pub fn screen(&self, text: &str, sample: bool) -> Result<Url, Refusal> {
        let parsed = Url::parse(text);
        if let Some(password) = parsed.as_ref().ok().and_then(password) {
            return Err(Refusal::Password(password));
        }
        if fluent_uri::Uri::parse(text).is_err() {
            return Err(malformation(text));
        }
        let url = parsed.map_err(|error| Refusal::Malformed(error.to_string()))?;
        let after_scheme = || text[url.scheme().len()..].strip_prefix("://");
        if is_web(&url) && after_scheme().is_none_or(|rest| rest.starts_with('/')) {
            return Err(Refusal::Malformed("two slashes and a host must follow the scheme".into()));
        }
        self.admit(url, sample)
    }

    /// Resolves a reference that may be relative, as browsers do, and checks the result.
    pub fn resolve(&self, base: Option<&Url>, text: &str, sample: bool) -> Result<Url, Refusal> {
        let url = Url::options().base_url(base).parse(text).map_err(|error| match error {
            url::ParseError::RelativeUrlWithoutBase => Refusal::Relative,
            other => Refusal::Malformed(other.to_string()),
        })?;
        match password(&url) {
            Some(password) => Err(Refusal::Password(password)),
            None => self.admit(url, sample),
        }
    }

    /// Checks that a URL may be fetched, and returns it without its fragment and credentials.
    pub fn admit(&self, mut url: Url, sample: bool) -> Result<Url, Refusal> {
        if !is_web(&url) {
            return Err(other_scheme(&url));
        }
        let host = url.host_str().unwrap_or_default();
        let is_own = self.base.as_ref().is_some_and(|base| base.host_str() == Some(host));
        if !is_own && self.is_foreign_placeholder(host) {
            return Err(if sample { Refusal::Sample } else { Refusal::Placeholder(host.into()) });
        }
        if hosts::is_local(&url) && !self.allow_private && !self.is_local() {
            return Err(Refusal::Private(host.into()));
        }
        url.set_fragment(None);
        if !url.username().is_empty() || url.password().is_some() {
            // These fail only for a URL without a host, and an HTTP URL has one.
            let _ = url.set_username("");
            let _ = url.set_password(None);
        }
        Ok(url)
    }
}

fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "https" | "http")
}

fn password(url: &Url) -> Option<String> {
    if let Some(password) = url.password() {
        return Some(password.into());
    }
    let is_password_name = |name: &str| matches!(name, "password" | "passwd" | "client_secret");
    let (_, value) = url.query_pairs().find(|(name, value)| is_password_name(name) && !value.is_empty())?;
    Some(value.into())
}

fn other_scheme(url: &Url) -> Refusal {
    let scheme = url.scheme();
    if UNUSABLE_SCHEMES.contains(&scheme) {
        Refusal::Malformed(format!("agents do not follow {scheme}: URLs"))
    } else if scheme == "localhost" || (scheme.contains('.') && url.cannot_be_a_base()) {
        Refusal::Malformed("it does not start with https://".into())
    } else if strsim::damerau_levenshtein(scheme, "https") == 1 {
        Refusal::Malformed(format!("{scheme}: is a misspelling of https:"))
    } else {
        Refusal::OtherScheme(scheme.into())
    }
}

/// Says why text that failed to parse is not an absolute URL.
fn malformation(text: &str) -> Refusal {
    if text.is_empty() {
        return Refusal::Malformed("it is empty".into());
    }
    let odd = text.chars().find(|&c| !c.is_ascii_graphic() || "\"<>\\^`{|}".contains(c));
    Refusal::Malformed(match odd {
        Some(' ') => "it holds a space, which must be removed or written as %20".into(),
        Some('{' | '}') => "it holds a {template} that was never filled in".into(),
        Some(odd) => format!("it holds {}, which must be percent-encoded", quote(&odd.to_string())),
        None if fluent_uri::UriRef::parse(text).is_ok() => return Refusal::Relative,
        None => "it breaks the URL syntax of RFC 3986".into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_judged_as_written() {
        let scope = Scope { base: Url::parse("https://shop.test/").ok(), allow_private: false };
        let refusal = |text| scope.screen(text, false).unwrap_err();
        for text in [
            "https:shop.test/a",
            "https:///a",
            "https://shop.test\\a",
            " https://shop.test",
            "file:///a",
            "htps://shop.test",
            "localhost:3000/a",
            "",
        ] {
            assert!(matches!(refusal(text), Refusal::Malformed(_)), "{text}");
        }
        for text in ["http://2130706433/", "http://0x7f.1/", "http://[::ffff:10.0.0.1]/", "http://App.LOCALHOST./"] {
            assert!(matches!(refusal(text), Refusal::Private(_)), "{text}");
        }
        assert_eq!([refusal("/a"), refusal("//shop.test/a")], [Refusal::Relative, Refusal::Relative]);
        assert_eq!(refusal("oci://shop.test/a"), Refusal::OtherScheme("oci".into()));
        assert_eq!(scope.screen("HTTPS://Shop.test/a#b", false).unwrap().as_str(), "https://shop.test/a");
    }
}
