//! The OAuth metadata that a 401 led to.

use std::sync::Arc;

use url::Url;

use super::is_within_origin;
use crate::document::{Document, Handle, Node};
use crate::site::{Fetched, UrlRefusal};

/// The members of an authorization server's metadata that a client sends requests to.
pub const ENDPOINTS: [&str; 3] = ["authorization_endpoint", "token_endpoint", "registration_endpoint"];

/// Clients use the first authorization server, or let the user choose among a few.
pub const MAX_ISSUERS: usize = 4;

/// The user's headers that go to an endpoint. Their values are not kept.
#[derive(Clone, Debug, Default)]
pub struct SentCredentials {
    /// The names of the headers, in lower case.
    pub header_names: Vec<String>,
    /// `Authorization` uses the Basic scheme, as a password-protected staging site asks for.
    pub is_basic: bool,
}

/// The OAuth metadata that a client looks up after an MCP endpoint answers 401.
pub struct OauthDiscovery {
    /// The challenge's `resource_metadata`.
    pub named: Option<NamedMetadata>,
    /// The well-known locations, in a client's order. Empty if the challenge named one of them, and it had the document.
    pub well_known: Vec<MetadataLookup>,
    /// The metadata's `resource`, as a public URL.
    pub resource: Option<Url>,
    /// The first few of its `authorization_servers`.
    pub issuers: Vec<AuthorizationServer>,
    /// Where a client of 2025-03-26 looks for the authorization server. It is requested only if nothing else was found.
    pub issuer_at_origin: Option<MetadataLookup>,
}

/// The `resource_metadata` parameter of a `WWW-Authenticate` challenge, and what its URL gave.
pub struct NamedMetadata {
    pub text: String,
    pub lookup: Result<MetadataLookup, UrlRefusal>,
}

/// An OAuth authorization server, and its metadata.
pub struct AuthorizationServer {
    /// Its item in `authorization_servers`.
    pub listed: Handle,
    pub url: Result<Url, UrlRefusal>,
    /// The places where its metadata may be, in a client's order.
    pub lookups: Vec<MetadataLookup>,
    /// Those of `ENDPOINTS` that its metadata has.
    pub endpoints: Vec<OauthEndpoint>,
    /// The login page that some clients guess at. It is requested only if there is no metadata.
    pub guessed_login_page: Option<Arc<Fetched>>,
}

/// An endpoint that an authorization server's metadata names.
pub struct OauthEndpoint {
    /// One of `ENDPOINTS`.
    pub member: &'static str,
    pub named: Handle,
    pub url: Result<Url, UrlRefusal>,
    /// The answer to a GET without parameters. No redirect was followed.
    pub answer: Option<Arc<Fetched>>,
}

/// One GET for a metadata document.
pub struct MetadataLookup {
    pub fetched: Arc<Fetched>,
    /// The body of a 200.
    pub document: Option<Arc<Document>>,
}

impl SentCredentials {
    pub fn has(&self, name: &str) -> bool {
        self.header_names.iter().any(|sent| sent.eq_ignore_ascii_case(name))
    }

    /// Whether the headers include a token, which takes the place of signing in.
    pub fn has_token(&self) -> bool {
        self.has("authorization") && !self.is_basic
    }
}

impl MetadataLookup {
    /// The metadata, if a client would get any.
    pub fn root(&self) -> Option<Node<'_>> {
        self.document.as_ref()?.root().filter(|root| root.is_object() && !self.leaves_origin())
    }

    /// Whether it went through a redirect that the official clients refuse.
    pub fn leaves_origin(&self) -> bool {
        self.fetched.redirects.iter().any(|(_, to)| !is_within_origin(&self.fetched.url, to))
    }
}

/// The first of these documents that has the member which marks its kind, or else the first of them.
fn first_document<'a>(
    lookups: impl Iterator<Item = &'a MetadataLookup> + Clone,
    mark: &str,
) -> Option<(&'a MetadataLookup, Node<'a>)> {
    let mut documents = lookups.filter_map(|lookup| Some((lookup, lookup.root()?)));
    documents.clone().find(|(_, root)| root.has(mark)).or_else(|| documents.next())
}

impl OauthDiscovery {
    /// Every place where the protected resource metadata was looked for, in a client's order.
    pub fn lookups(&self) -> impl Iterator<Item = &MetadataLookup> + Clone {
        self.named.iter().filter_map(|named| named.lookup.as_ref().ok()).chain(&self.well_known)
    }

    pub fn metadata(&self) -> Option<(&MetadataLookup, Node<'_>)> {
        first_document(self.lookups(), "resource")
    }

    /// Whether the server means clients to sign in with OAuth, even if its metadata cannot be read today.
    pub fn offers_oauth(&self) -> bool {
        self.named.is_some() || self.metadata().is_some_and(|(_, metadata)| metadata.has("resource"))
    }

    /// The official clients accept a `resource` that the endpoint lies under, not only the endpoint itself.
    pub fn covers(&self, endpoint: &Url) -> bool {
        let Some(resource) = &self.resource else { return false };
        let rest = endpoint.path().strip_prefix(resource.path());
        let is_below =
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || resource.path().ends_with('/'));
        resource.origin() == endpoint.origin() && is_below
    }
}

impl AuthorizationServer {
    pub fn metadata(&self) -> Option<(&MetadataLookup, Node<'_>)> {
        first_document(self.lookups.iter(), "issuer")
    }

    /// The endpoint that this member of its metadata names.
    pub fn endpoint(&self, member: &str) -> Option<&OauthEndpoint> {
        self.endpoints.iter().find(|endpoint| endpoint.member == member)
    }
}
