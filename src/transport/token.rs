//! An access token, and the URLs that it may be sent to.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use percent_encoding::percent_decode_str;
use reqwest::header::HeaderValue;
use serde_json::Value;
use url::Url;

/// An access token that was issued for one server.
#[derive(Clone)]
pub struct BearerToken {
    pub server: Url,
    pub value: String,
}

impl BearerToken {
    /// The value of the `Authorization` header, or `None` if HTTP cannot carry the token.
    pub fn header_value(&self) -> Option<HeaderValue> {
        let mut value = HeaderValue::try_from(format!("Bearer {}", self.value)).ok()?;
        value.set_sensitive(true);
        Some(value)
    }

    /// Its claims, if it is a JWT. They only shape advice, so the signature is not checked.
    pub fn claims(&self) -> Option<Value> {
        let payload = URL_SAFE_NO_PAD.decode(self.value.split('.').nth(1)?).ok()?;
        serde_json::from_slice(&payload).ok()
    }
}

/// Whether a URL is the server's own, or lies below it.
pub fn belongs_to_server(url: &Url, server: &Url) -> bool {
    let Some(rest) = url.path().strip_prefix(server.path().trim_end_matches('/')) else { return false };
    // Some proxies decode `%2F` before they resolve `..`, which would lead out of the server's path.
    let climbs_out =
        percent_decode_str(rest).decode_utf8_lossy().split(['/', '\\', ';']).any(|segment| segment == "..");
    url.origin() == server.origin() && (rest.is_empty() || rest.starts_with('/')) && !climbs_out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_its_url_and_what_lies_below() {
        let belongs = |url, server| belongs_to_server(&Url::parse(url).unwrap(), &Url::parse(server).unwrap());
        for url in ["https://a.test/mcp", "https://a.test/mcp/", "https://a.test/mcp?v=2", "https://a.test/mcp/a%2Fb"] {
            assert!(belongs(url, "https://a.test/mcp") && belongs(url, "https://a.test/mcp/"), "{url}");
            assert!(belongs(url, "https://a.test"), "{url}");
        }
        for url in [
            "https://a.test/",
            "https://a.test/mcp2",
            "http://a.test/mcp",
            "https://a.test:8443/mcp",
            "https://a.test.b.test/mcp",
            "https://a.test/mcp/../blog",
            "https://a.test/mcp/..%2Fblog",
            "https://a.test/mcp/..;/blog",
        ] {
            assert!(!belongs(url, "https://a.test/mcp"), "{url}");
        }
    }
}
