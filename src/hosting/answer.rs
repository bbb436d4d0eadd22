//! A request to a modelled host, and the host's answer.

use std::fmt;
use std::path::Path;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::headers::Headers;
use super::patterns::{MAX_LENGTH, Specificity, Undecided};
use super::tree::FileTree;
use crate::document::Place;

const RESERVED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'%').add(b'<').add(b'>').add(b'?').add(b'\\');

/// An anonymous GET, as an agent sends it.
#[derive(Clone, Debug)]
pub struct Request {
    pub domain: String,
    /// The percent-encoded path from the site's root.
    pub path: String,
    pub query: String,
}

impl Request {
    /// `reference` is a path from the site's root, with or without a query.
    pub fn new(domain: &str, reference: &str) -> Self {
        let reference = reference.split('#').next().unwrap_or_default();
        let (path, query) = reference.split_once('?').unwrap_or((reference, ""));
        Self {
            domain: domain.into(),
            path: format!("/{}", path.strip_prefix('/').unwrap_or(path)),
            query: query.into(),
        }
    }

    /// The request after a rewrite. It keeps its query, unless the destination has one.
    pub(super) fn rewritten(&self, destination: &str) -> Result<Self, UnknownAnswer> {
        let mut request = Self::new(&self.domain, destination);
        if request.path.len() > MAX_LENGTH {
            return Err(Undecided.into());
        }
        if request.query.is_empty() {
            request.query.clone_from(&self.query);
        }
        Ok(request)
    }

    /// The path without percent-encoding. An encoded slash stays encoded, since it is not a separator.
    pub fn decoded(&self) -> String {
        let decode = |segment| percent_decode_str(segment).decode_utf8_lossy().replace('/', "%2F");
        self.path.split('/').map(decode).collect::<Vec<_>>().join("/")
    }

    pub(super) fn parameter(&self, name: &str) -> Option<String> {
        let mut pairs = url::form_urlencoded::parse(self.query.as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    /// A redirect keeps the query, unless its destination has one.
    fn with_query(&self, destination: &str) -> String {
        let (address, fragment) = destination.split_at(destination.find('#').unwrap_or(destination.len()));
        if self.query.is_empty() || address.contains('?') {
            return destination.into();
        }
        format!("{address}?{}{fragment}", self.query)
    }
}

pub fn encode(path: &str) -> String {
    utf8_percent_encode(path, RESERVED).to_string()
}

/// Splits `https://domain/path` into its domain and its path. Any other text is a path with no domain.
pub fn split_domain(address: &str) -> (Option<&str>, &str) {
    let Some(rest) = address.strip_prefix("https://").or(address.strip_prefix("http://")) else {
        return (None, address);
    };
    match rest.find('/') {
        Some(slash) => (Some(&rest[..slash]), &rest[slash..]),
        None => (Some(rest), "/"),
    }
}

pub fn has_domain(address: &str) -> bool {
    let (domain, _) = split_domain(address);
    domain.is_some()
}

/// The host's reply to a request, or the reason why the files alone cannot tell.
pub type Answer = Result<Reply, UnknownAnswer>;

/// The HTTP response that a host is predicted to send.
#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub content: Content,
    pub headers: Headers,
    /// The rule or host default behind the reply, unless the reply is simply the file of that name.
    pub cause: Option<ReplyCause>,
    /// A warning that something which was not checked could still change this reply.
    pub caveat: Option<String>,
    /// The paths that had no file on the way to this reply. Code or a build may supply them.
    pub(super) absent: Vec<String>,
}

/// What a reply holds or points to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// The file at this decoded path in the published folder is served.
    File(String),
    /// A rule sends the client to this destination.
    Redirect(String),
    /// The host redirects to its preferred path for the same page, such as `/about` for `/about.html`.
    Respelt(String),
    /// No file is served for this decoded path.
    Missing(String),
}

/// The rule or host default that kept a request from getting the file of the same name.
#[derive(Clone, Debug)]
pub struct ReplyCause {
    /// The line responsible, unless it is the host's default.
    pub place: Option<Place>,
    /// What the rule does, as a clause such as "this rule rewrites it".
    pub effect: &'static str,
    /// How to prevent that, in the host's terms.
    pub advice: &'static str,
}

impl ReplyCause {
    pub(super) fn rule(place: &Place, effect: &'static str, advice: &'static str) -> Self {
        Self { place: Some(place.clone()), effect, advice }
    }
}

impl Reply {
    fn new(status: u16, content: Content) -> Self {
        Self { status, content, headers: Headers::default(), cause: None, caveat: None, absent: Vec::new() }
    }

    pub(super) fn file(path: impl Into<String>) -> Self {
        Self::new(200, Content::File(path.into()))
    }

    pub(super) fn missing(path: &str) -> Self {
        Self::new(404, Content::Missing(path.into())).for_lack_of(path)
    }

    /// An error status that a rule sets, whatever files there are.
    pub(super) fn refused(status: u16, path: &str) -> Self {
        Self::new(status, Content::Missing(path.into()))
    }

    pub(super) fn file_or_missing(file: Option<String>, path: &str) -> Self {
        file.map_or_else(|| Self::missing(path), Self::file)
    }

    pub(super) fn redirect(status: u16, request: &Request, destination: &str) -> Self {
        Self::new(status, Content::Redirect(request.with_query(destination)))
    }

    /// A redirect to the host's preferred path for a page. `path` is decoded.
    pub(super) fn canonical_redirect(status: u16, request: &Request, path: &str) -> Self {
        let path = format!("/{}", encode(path.trim_start_matches('/')));
        Self::new(status, Content::Respelt(request.with_query(&path)))
    }

    pub(super) fn because(self, cause: ReplyCause) -> Self {
        Self { cause: Some(cause), ..self }
    }

    /// Keeps the reply, with a caveat that something which cannot be checked may answer in its place.
    pub(super) fn with_caveat(mut self, unknown: &UnknownAnswer) -> Self {
        self.caveat = Some(format!("{}; only the file was checked", unknown.reason));
        self.headers.doubt.clone_from(&self.caveat);
        self
    }

    /// Records that the reply was given because no file is at `path`.
    pub(super) fn for_lack_of(mut self, path: &str) -> Self {
        self.absent.insert(0, path.into());
        self
    }

    /// Whether the reply is the requested file, with no rule or fallback involved.
    pub(super) fn is_own_file(&self) -> bool {
        self.cause.is_none() && matches!(self.content, Content::File(_) | Content::Respelt(_))
    }

    /// Whether the reply is a 404 or a fallback page, given because a file is missing.
    pub fn is_for_lack_of_a_file(&self) -> bool {
        !self.absent.is_empty()
    }

    /// Whether a line of a hosting file, and not a host's default, is behind the reply.
    pub(super) fn is_caused_by_rule(&self) -> bool {
        self.cause.as_ref().is_some_and(|cause| cause.place.is_some())
    }

    pub fn served_file(&self) -> Option<&str> {
        if let Content::File(file) = &self.content { Some(file) } else { None }
    }
}

/// The reason why a folder's files cannot tell what a URL answers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownAnswer {
    pub source: UnknownKind,
    /// A clause that names the file or the generator responsible.
    pub reason: String,
}

/// What makes an answer unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnknownKind {
    /// A function or route exists for exactly this URL.
    Code,
    /// Code sees many URLs, and may or may not answer this one.
    CatchAll,
    /// The build may write or change the file.
    Build,
    /// The answer depends on the host, which is unknown.
    Host,
    /// A hosting file does not parse.
    Config,
    /// One of the linter's own limits was reached.
    Limit,
}

impl UnknownAnswer {
    /// The code in `file` answers the request, or may do so.
    pub(super) fn code(tree: &FileTree, file: &Path, specificity: Specificity) -> Self {
        let (source, verb) = match specificity {
            Specificity::Exact => (UnknownKind::Code, "answers"),
            Specificity::Wildcard => (UnknownKind::CatchAll, "may answer"),
        };
        Self { source, reason: format!("{} {verb} it, and no code is run here", tree.name(file)) }
    }

    /// The rule at `place` hands the request on. `effect` is a clause, such as "proxies it to another server".
    pub(super) fn by_rule(place: &Place, effect: &str, specificity: Specificity) -> Self {
        let source = match specificity {
            Specificity::Exact => UnknownKind::Code,
            Specificity::Wildcard => UnknownKind::CatchAll,
        };
        Self { source, reason: format!("{} {effect}", line_of(place)) }
    }

    /// How the user can check the URL after all.
    pub fn advice(&self) -> &'static str {
        match self.source {
            UnknownKind::Code | UnknownKind::CatchAll | UnknownKind::Limit => {
                "check the running server, or reach it with --map"
            }
            UnknownKind::Build => "build the site, and check the built folder",
            UnknownKind::Config => "mend that file first",
            UnknownKind::Host => "name the host with --host",
        }
    }
}

impl fmt::Display for UnknownAnswer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}; {}", self.reason, self.advice())
    }
}

impl From<Undecided> for UnknownAnswer {
    fn from(_: Undecided) -> Self {
        Self {
            source: UnknownKind::Limit,
            reason: "the host's patterns are too many or too intricate to match here".into(),
        }
    }
}

/// Names a place by its file and line, as in `netlify.toml:12`.
pub fn line_of(place: &Place) -> String {
    let document = &place.document;
    if document.text().is_empty() {
        return document.address.uri.clone();
    }
    format!("{}:{}", document.address.uri, document.position(place.span.start).line)
}
