//! The answer to one request, redirects included, and what it amounts to.

use std::borrow::Cow;
use std::sync::LazyLock;

use bytes::Bytes;
use regex::bytes::Regex;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use url::Url;

use super::media_type;
use crate::document::{Address, Place, opening};
use crate::transport::{Failure, Skip};

/// A bot challenge shows what it is within this many bytes.
const CHALLENGE_PAGE_BYTES: usize = 16 << 10;

static PASSWORD_FIELD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i-u)<input[^>]+type\s*=\s*["']?password"#).expect("a valid pattern"));
static CHALLENGE_PAGE: LazyLock<Regex> = LazyLock::new(|| {
    let titles = "just a moment|attention required|checking your browser|vercel security checkpoint|one moment, please";
    Regex::new(&format!(r"(?i-u)<(?:title|body|h1)[^>]*>\s*(?:{titles})|_cf_chl_opt|sgcaptcha"))
        .expect("a valid pattern")
});

/// The last HTTP response to a request, from a server or from a directory that is read as one.
#[derive(Clone, Debug)]
pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub from_file: bool,
    /// Whether an absent header is really absent. For a directory, that depends on knowing its host.
    pub headers_known: bool,
    pub body: Bytes,
    /// The body is all there.
    pub complete: bool,
    /// The response is a 401 to a request that had the user's `Authorization`.
    pub refuses_authorization: bool,
    /// The status that the same request got with an `Origin` header, if this is the answer to one without it.
    pub origin_refusal: Option<StatusCode>,
}

impl Response {
    /// A server's response of which only the status is known so far.
    pub fn empty(status: StatusCode) -> Self {
        Self {
            status,
            headers: HeaderMap::new(),
            from_file: false,
            headers_known: true,
            body: Bytes::new(),
            complete: false,
            refuses_authorization: false,
            origin_refusal: None,
        }
    }

    /// All the values of a header, joined as a client sees them.
    pub fn header(&self, name: &str) -> Option<String> {
        let values: Vec<Cow<str>> =
            self.headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        if values.is_empty() { None } else { Some(values.join(", ")) }
    }

    pub fn is_served_as(&self, essence: &str) -> bool {
        self.header("content-type").is_some_and(|served| media_type::essence(&served).eq_ignore_ascii_case(essence))
    }

    /// Whether this is a web page. The body counts most, since JSON is often served under the wrong type.
    pub fn is_html(&self) -> bool {
        let body = opening(&self.body);
        let starts = |tag: &str| body.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag.as_bytes()));
        ["<!doctype html", "<html", "<head", "<body"].into_iter().any(starts)
            || (starts("<") && self.is_served_as("text/html"))
    }

    fn is_challenge(&self) -> bool {
        let challenge_headers = ["cf-mitigated", "x-vercel-mitigated", "x-amzn-waf-action"];
        if challenge_headers.iter().any(|name| self.headers.contains_key(*name)) {
            return true;
        }
        let page_start = &self.body[..self.body.len().min(CHALLENGE_PAGE_BYTES)];
        self.is_html() && CHALLENGE_PAGE.is_match(page_start)
    }
}

/// One request with its redirects, and the response or failure that ended it.
#[derive(Clone, Debug)]
pub struct Fetched {
    /// The URL that was first requested.
    pub url: Url,
    /// The name of the result in reports, which is a file's path if a directory answered.
    pub address: Address,
    /// Each redirect's status and destination.
    pub redirects: Vec<(StatusCode, Url)>,
    pub outcome: Result<Response, Failure>,
}

/// How a request ended, sorted by what that means for a check.
pub enum FetchOutcome<'a> {
    /// The server gave a 2xx response.
    Served(&'a Response),
    /// The server gave 401, 403, 429, a bot challenge or a login page. The text says which.
    Blocked(String),
    /// The server gave any other status.
    OtherStatus(StatusCode),
    /// No usable response came.
    Failed(&'a Failure),
    /// The request was not made.
    Skipped(Skip),
}

impl Fetched {
    pub fn final_url(&self) -> &Url {
        self.redirects.last().map_or(&self.url, |(_, url)| url)
    }

    pub fn place(&self) -> Place {
        Place::whole(self.address.clone())
    }

    pub fn response(&self) -> Option<&Response> {
        self.outcome.as_ref().ok()
    }

    pub fn status(&self) -> Option<u16> {
        self.response().map(|response| response.status.as_u16())
    }

    pub fn served(&self) -> Option<&Response> {
        match self.classify() {
            FetchOutcome::Served(response) => Some(response),
            _ => None,
        }
    }

    pub fn classify(&self) -> FetchOutcome<'_> {
        let response = match &self.outcome {
            Ok(response) => response,
            Err(Failure::Skipped(skip)) => return FetchOutcome::Skipped(*skip),
            // The directory has no answer, and only a running server could give one.
            Err(Failure::NoFile(_)) => return FetchOutcome::Skipped(Skip::Offline),
            Err(failure) => return FetchOutcome::Failed(failure),
        };
        if !response.from_file && response.is_challenge() {
            FetchOutcome::Blocked(format!("it answers {} with a bot challenge", response.status))
        } else if self.ends_at_login(response) {
            FetchOutcome::Blocked("it redirects to a login page".into())
        } else if response.status.is_success() {
            FetchOutcome::Served(response)
        } else if matches!(response.status.as_u16(), 401 | 403 | 429) {
            FetchOutcome::Blocked(format!("it answers {}", response.status))
        } else {
            FetchOutcome::OtherStatus(response.status)
        }
    }

    fn ends_at_login(&self, response: &Response) -> bool {
        const WORDS: [&str; 9] =
            ["login", "log-in", "signin", "sign-in", "sign_in", "sso", "auth", "authorize", "password"];
        let names_login = |url: &Url| {
            let host_label = url.domain().and_then(|host| host.split('.').next());
            url.path()
                .split(['/', '.'])
                .chain(host_label)
                .any(|segment| WORDS.iter().any(|word| segment.eq_ignore_ascii_case(word)))
        };
        let has_moved = self.final_url().path().trim_end_matches('/') != self.url.path().trim_end_matches('/');
        if !has_moved || !response.is_html() {
            return false;
        }
        if names_login(self.final_url()) && !names_login(&self.url) {
            return true;
        }
        // A home page may have a login form without being a login page.
        let involves_home_page = self.url.path() == "/" || self.final_url().path() == "/";
        !involves_home_page && PASSWORD_FIELD.is_match(&response.body)
    }

    pub fn is_from_file(&self) -> bool {
        self.response().is_some_and(|response| response.from_file)
    }

    /// What happened, as a clause: "it answers 404 Not Found".
    pub fn cause(&self) -> String {
        if let Err(Failure::NoFile(reason)) = &self.outcome {
            return reason.to_string();
        }
        match self.classify() {
            FetchOutcome::Blocked(how) => how,
            FetchOutcome::Failed(failure) => failure.to_string(),
            FetchOutcome::Skipped(skip) => skip.to_string(),
            FetchOutcome::OtherStatus(StatusCode::NOT_FOUND) if self.is_from_file() => {
                format!("there is no file {} (404)", self.address.uri)
            }
            FetchOutcome::OtherStatus(status) => format!("it answers {status}"),
            FetchOutcome::Served(response) if response.is_html() => "it gives a web page".into(),
            FetchOutcome::Served(response) => format!("it answers {}", response.status),
        }
    }

    /// The redirects, one per line, or nothing if there were none.
    pub fn trace(&self) -> Option<String> {
        if self.redirects.is_empty() {
            return None;
        }
        let hops: String =
            self.redirects.iter().map(|(status, url)| format!("\n  {} → {url}", status.as_u16())).collect();
        let end = self.response().map(|response| format!("\n  {}", response.status)).unwrap_or_default();
        // A file's address names where the redirects end, so the request's path names where they start.
        let start = if self.is_from_file() { self.url.path() } else { &self.address.uri };
        Some(format!("{start}{hops}{end}"))
    }
}
