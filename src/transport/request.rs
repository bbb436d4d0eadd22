//! What a transport is asked.

use bytes::Bytes;
use reqwest::Method;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

/// An HTTP request, and how it may be sent.
#[derive(Clone, Debug)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// Whether sending it twice is harmless and worthwhile.
    pub retry: bool,
    pub follow_redirects: bool,
    pub reuse_connection: bool,
    /// Whether an `Authorization` that the user gave applies to it.
    pub with_authorization: bool,
}

impl Request {
    pub fn new(method: Method, url: &Url) -> Self {
        Self {
            method,
            url: url.clone(),
            headers: HeaderMap::new(),
            body: Bytes::new(),
            retry: true,
            follow_redirects: true,
            reuse_connection: true,
            with_authorization: true,
        }
    }

    pub fn post_json(url: &Url, body: &serde_json::Value) -> Self {
        Self::new(Method::POST, url).json(body)
    }

    pub fn json(mut self, body: &serde_json::Value) -> Self {
        self.body = body.to_string().into();
        self.header("content-type", "application/json")
    }

    /// Leaves out a header that HTTP cannot carry.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
            self.headers.insert(name, value);
        }
        self
    }

    /// Makes a redirect the final response.
    pub fn without_redirects(self) -> Self {
        Self { follow_redirects: false, ..self }
    }

    /// Lets a load balancer pick another server than it did before. The connection speaks HTTP/1.1, as MCP's SDKs do.
    pub fn on_new_connection(self) -> Self {
        Self { reuse_connection: false, ..self }
    }

    /// Sends it as someone who has not signed in would. The user's other headers, such as a preview's key, still go.
    pub fn without_authorization(self) -> Self {
        Self { with_authorization: false, ..self }
    }
}
