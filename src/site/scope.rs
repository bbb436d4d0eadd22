//! Whose site this is, and so which URLs make sense on it.

use url::Url;

use crate::text::quote;
use crate::web::hosts;
use crate::web::under;

/// The base that a directory without `--as` is read under. No lookup of it can succeed.
const UNKNOWN_ADDRESS: &str = "https://site.invalid/";
const UNUSABLE_SCHEMES: [&str; 9] =
    ["javascript", "vbscript", "file", "about", "blob", "ftp", "gopher", "mailto", "tel"];

/// The site's own address, and the checks that decide which URLs in its documents may be fetched.
#[derive(Clone, Debug)]
pub struct SiteScope {
    /// The site's public address, ending in a slash.
    pub base: Option<Url>,
    /// URLs at private and loopback addresses may be fetched.
    pub allow_private: bool,
}

/// Whether a URL at a placeholder host, such as example.com, is a fault. It is never fetched either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholders {
    Refused,
    /// The URL is part of a sample catalog.
    Expected,
}

/// Why a URL is not fetched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UrlRefusal {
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

impl SiteScope {
    pub fn unknown_address_base() -> Url {
        Url::parse(UNKNOWN_ADDRESS).expect("a valid URL")
    }

    /// Whether the site's public address is unknown.
    pub fn has_unknown_address(&self) -> bool {
        self.base.as_ref().is_none_or(|base| base.as_str() == UNKNOWN_ADDRESS)
    }

    pub fn is_local(&self) -> bool {
        self.base.as_ref().is_some_and(hosts::is_local)
    }

    /// The site's public host, which the publishers in URNs are compared with. `None` if it is unknown or local.
    pub fn host(&self) -> Option<&str> {
        if self.has_unknown_address() || self.is_local() {
            return None;
        }
        self.base.as_ref()?.host_str()
    }

    /// When no address is given for a file, an entry whose publisher is a placeholder is a sample.
    pub fn placeholders(&self, publisher: Option<&str>) -> Placeholders {
        let is_sample = publisher.is_some_and(hosts::is_placeholder) && self.host().is_none();
        if is_sample { Placeholders::Expected } else { Placeholders::Refused }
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
    pub fn check_absolute_url(&self, text: &str, placeholders: Placeholders) -> Result<Url, UrlRefusal> {
        let parsed = Url::parse(text);
        if let Some(password) = parsed.as_ref().ok().and_then(password) {
            return Err(UrlRefusal::Password(password));
        }
        if fluent_uri::Uri::parse(text).is_err() {
            return Err(malformation(text));
        }
        let url = parsed.map_err(|error| UrlRefusal::Malformed(error.to_string()))?;
        let after_scheme = || text[url.scheme().len()..].strip_prefix("://");
        if is_web(&url) && after_scheme().is_none_or(|rest| rest.starts_with('/')) {
            return Err(UrlRefusal::Malformed("two slashes and a host must follow the scheme".into()));
        }
        self.check_url(url, placeholders)
    }

    /// Resolves a reference that may be relative, as browsers do, and checks the result.
    pub fn resolve(&self, base: Option<&Url>, text: &str, placeholders: Placeholders) -> Result<Url, UrlRefusal> {
        let url = Url::options().base_url(base).parse(text).map_err(|error| match error {
            url::ParseError::RelativeUrlWithoutBase => UrlRefusal::Relative,
            other => UrlRefusal::Malformed(other.to_string()),
        })?;
        match password(&url) {
            Some(password) => Err(UrlRefusal::Password(password)),
            None => self.check_url(url, placeholders),
        }
    }

    /// Checks that a URL may be fetched, and returns it without its fragment and credentials.
    pub fn check_url(&self, mut url: Url, placeholders: Placeholders) -> Result<Url, UrlRefusal> {
        if !is_web(&url) {
            return Err(other_scheme(&url));
        }
        let host = url.host_str().unwrap_or_default();
        let is_own = self.base.as_ref().is_some_and(|base| base.host_str() == Some(host));
        if !is_own && self.is_foreign_placeholder(host) {
            return Err(match placeholders {
                Placeholders::Expected => UrlRefusal::Sample,
                Placeholders::Refused => UrlRefusal::Placeholder(host.into()),
            });
        }
        if hosts::is_local(&url) && !self.allow_private && !self.is_local() {
            return Err(UrlRefusal::Private(host.into()));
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

fn other_scheme(url: &Url) -> UrlRefusal {
    let scheme = url.scheme();
    if UNUSABLE_SCHEMES.contains(&scheme) {
        UrlRefusal::Malformed(format!("agents do not follow {scheme}: URLs"))
    } else if scheme == "localhost" || (scheme.contains('.') && url.cannot_be_a_base()) {
        UrlRefusal::Malformed("it does not start with https://".into())
    } else if strsim::damerau_levenshtein(scheme, "https") == 1 {
        UrlRefusal::Malformed(format!("{scheme}: is a misspelling of https:"))
    } else {
        UrlRefusal::OtherScheme(scheme.into())
    }
}

/// Says why text that failed to parse is not an absolute URL.
fn malformation(text: &str) -> UrlRefusal {
    if text.is_empty() {
        return UrlRefusal::Malformed("it is empty".into());
    }
    let odd = text.chars().find(|&c| !c.is_ascii_graphic() || "\"<>\\^`{|}".contains(c));
    UrlRefusal::Malformed(match odd {
        Some(' ') => "it holds a space, which must be removed or written as %20".into(),
        Some('{' | '}') => "it holds a {template} that was never filled in".into(),
        Some(odd) => format!("it holds {}, which must be percent-encoded", quote(&odd.to_string())),
        None if fluent_uri::UriRef::parse(text).is_ok() => return UrlRefusal::Relative,
        None => "it breaks the URL syntax of RFC 3986".into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_judged_as_written() {
        let scope = SiteScope { base: Url::parse("https://shop.test/").ok(), allow_private: false };
        let refusal = |text| scope.check_absolute_url(text, Placeholders::Refused).unwrap_err();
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
            assert!(matches!(refusal(text), UrlRefusal::Malformed(_)), "{text}");
        }
        for text in ["http://2130706433/", "http://0x7f.1/", "http://[::ffff:10.0.0.1]/", "http://App.LOCALHOST./"] {
            assert!(matches!(refusal(text), UrlRefusal::Private(_)), "{text}");
        }
        assert_eq!([refusal("/a"), refusal("//shop.test/a")], [UrlRefusal::Relative, UrlRefusal::Relative]);
        assert_eq!(refusal("oci://shop.test/a"), UrlRefusal::OtherScheme("oci".into()));
        assert_eq!(
            scope.check_absolute_url("HTTPS://Shop.test/a#b", Placeholders::Refused).unwrap().as_str(),
            "https://shop.test/a"
        );
    }
}
