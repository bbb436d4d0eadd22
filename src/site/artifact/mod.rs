//! Artifacts, which are what entries point to. Each file here reads one kind, for collection and the rules alike.

pub mod a2a;
pub mod a2a_reply;
pub mod api_catalog;
pub mod identity;
mod kind;
pub mod mcp_card;
pub mod openapi;
pub mod service;
pub mod skills;
pub mod task_lookup;

use std::sync::Arc;

use url::Url;

pub use kind::{ArtifactKind, DetectedKind, recognise};

use super::{Fetched, FetchedDocument, Placeholders, SiteScope, UrlRefusal};
use crate::document::{Document, Handle, Node};

/// How many of the servers that one artifact names are probed.
pub const MAX_ENDPOINTS: usize = 16;
/// A URL template is not filled in past this length.
const MAX_FILLED_URL_BYTES: usize = 8192;

/// Where an artifact's content comes from.
pub enum ArtifactSource {
    /// The entry's `data`.
    Inline(Handle),
    /// The entry's `url`, and what it answered.
    Linked(FetchedDocument),
    /// A registry's base URL, which is searched and not fetched.
    Base(Url),
}

/// What one or more entries point to, such as an MCP server card, an OpenAPI document or a skill.
pub struct Artifact {
    /// The kind that the entry's `type` claims.
    pub kind: ArtifactKind,
    pub content: ArtifactSource,
    /// The indexes of the entries that lead to it. Only the answer at a standard path has none.
    pub entries: Vec<usize>,
    /// Whether placeholder URLs in it are expected, as they are in a sample catalog.
    pub placeholders: Placeholders,
    /// An entry gives a digest for it.
    pub has_digest: bool,
    /// The document with its references followed, if it is an OpenAPI document.
    pub openapi: Option<Arc<openapi::OpenApi>>,
}

/// A server that an artifact names.
#[derive(Clone)]
pub struct Endpoint<'a> {
    pub node: Node<'a>,
    pub address: EndpointAddress,
}

/// The URL of an endpoint, or the reason why there is none to probe.
#[derive(Clone)]
pub enum EndpointAddress {
    Url(Url),
    Refused(UrlRefusal),
    /// It cannot be probed, for this reason.
    Unknown(String),
}

impl From<Result<Url, UrlRefusal>> for EndpointAddress {
    fn from(checked: Result<Url, UrlRefusal>) -> Self {
        match checked {
            Ok(url) => Self::Url(url),
            Err(refusal) => Self::Refused(refusal),
        }
    }
}

impl<'a> Endpoint<'a> {
    /// The first endpoint past the limit, whose reason covers all the later ones too.
    fn past_the_limit(node: Node<'a>) -> Self {
        let reason = format!("this and any later endpoint are past the limit of {MAX_ENDPOINTS} for one document");
        Self { node, address: EndpointAddress::Unknown(reason) }
    }

    pub fn url(&self) -> Option<&Url> {
        match &self.address {
            EndpointAddress::Url(url) => Some(url),
            _ => None,
        }
    }
}

impl Artifact {
    pub fn fetched(&self) -> Option<&Arc<Fetched>> {
        match &self.content {
            ArtifactSource::Linked(resource) => Some(&resource.fetched),
            _ => None,
        }
    }

    /// Its own document, unless it is inline or none was read.
    pub fn document(&self) -> Option<&Arc<Document>> {
        match &self.content {
            ArtifactSource::Linked(resource) => resource.document.as_ref(),
            _ => None,
        }
    }

    pub fn root(&self) -> Option<Node<'_>> {
        match &self.content {
            ArtifactSource::Inline(data) => Some(data.node()),
            _ => self.document()?.root(),
        }
    }

    /// Its root, unless it is plainly of another kind than its entry says.
    pub fn root_of_kind(&self) -> Option<Node<'_>> {
        self.root().filter(|&root| recognise(root).is_none_or(|found| found.suits(self.kind)))
    }

    /// The kind to check it as. Under a generic type such as `application/json`, the content decides.
    pub fn effective_kind(&self) -> ArtifactKind {
        use ArtifactKind::{ApiCatalog, Catalog, Json, Linkset, Markdown, OpenApi, Skill, Yaml};
        let path = self.fetched().map_or("", |fetched| fetched.url.path());
        let found = || self.root().and_then(recognise).map(|found| found.kind);
        match self.kind {
            // No agent follows such an entry, and sites list their own catalog this way.
            Json => found().filter(|&kind| kind != Catalog).unwrap_or(Json),
            Yaml if found() == Some(OpenApi) => OpenApi,
            Markdown if self.document().is_some() && skills::is_skill(path, self.root()) => Skill,
            Linkset => {
                let served_as = self.fetched().and_then(|fetched| fetched.served()?.header("content-type"));
                let is_marked =
                    api_catalog::is_marked(path) || served_as.as_deref().is_some_and(api_catalog::is_marked);
                if is_marked && self.document().is_some() { ApiCatalog } else { Linkset }
            }
            stated => stated,
        }
    }

    /// Resolves and checks a URL that the artifact holds. A relative one is resolved against the artifact's own URL.
    pub fn resolve(&self, scope: &SiteScope, text: &str) -> Result<Url, UrlRefusal> {
        scope.resolve(self.fetched().map(|fetched| fetched.final_url()), text, self.placeholders)
    }

    /// Fills each `{name}` from `variable`, then resolves the result.
    fn endpoint<'a>(
        &self,
        scope: &SiteScope,
        node: Node<'a>,
        template: &str,
        variable: impl Fn(&str) -> Option<&'a str>,
    ) -> Endpoint<'a> {
        let mut filled = String::new();
        let mut rest = template;
        while let Some((before, from_name)) = rest.split_once('{')
            && let Some((name, after)) = from_name.split_once('}')
        {
            match variable(name) {
                Some(value) if filled.len() < MAX_FILLED_URL_BYTES => {
                    filled.push_str(before);
                    filled.push_str(value);
                }
                _ => {
                    let reason = format!("the URL is a template, and {} has no value", crate::text::quote(name));
                    return Endpoint { node, address: EndpointAddress::Unknown(reason) };
                }
            }
            rest = after;
        }
        filled.push_str(rest);
        Endpoint { node, address: self.resolve(scope, &filled).into() }
    }

    /// The servers that it names, best first.
    pub fn endpoints(&self, scope: &SiteScope) -> Vec<Endpoint<'_>> {
        match (self.kind, self.root_of_kind()) {
            (ArtifactKind::McpCard, Some(card)) => {
                mcp_card::remotes(self, card, scope).into_iter().map(|remote| remote.endpoint).collect()
            }
            (ArtifactKind::OpenApi, _) => openapi::servers(self, scope),
            (ArtifactKind::A2aCard, Some(card)) => {
                a2a::interfaces(self, card, scope).into_iter().map(|interface| interface.endpoint).collect()
            }
            _ => Vec::new(),
        }
    }
}
