//! One endpoint, card or document that no catalog need list. It is given an entry, and followed like any other.

use std::path::{Component, Path};
use std::sync::Arc;

use bytes::Bytes;
use serde_json::{Value, json};
use url::Url;

use super::fetch::ReadMode;
use super::{SiteBuilder, published};
use crate::document::{Address, Document, Language, Node, opening};
use crate::site::artifact::mcp_card::{self, McpCardShape};
use crate::site::artifact::{ArtifactKind, recognise};
use crate::site::mcp::{stdio_address, stdio_url};
use crate::site::{CatalogForm, Fetched, SiteScope, StartingPoint, media_type};
use crate::transport::{Directory, LocalFile};

const ACCEPT: &str = "application/json, application/yaml;q=0.9, */*;q=0.1";
const SKILL: &str = "application/agent-skills+md";

impl SiteBuilder<'_> {
    pub(super) async fn start_at_artifact(&mut self, url: Url) {
        let fetched = self.fetcher.get(&url, ReadMode::Whole, ACCEPT).await;
        let mut by_name = type_by_name(&url);
        let mut identifier = url.to_string();
        if !self.site.live {
            by_name = by_name.or(Some(type_of_unnamed_file(&fetched)));
            identifier = self.site.address.uri.clone();
        }
        let kind = by_name.map(ArtifactKind::of_media_type).filter(|kind| kind.is_skill());
        let resource = self.documents.parse_as(fetched, kind.unwrap_or(ArtifactKind::OpenApi));
        let by_content = resource.root().and_then(|root| type_by_content(root, by_name));
        let entry = match by_content.or(by_name) {
            Some(media_type::CATALOG) => return self.start_at_catalog(url).await,
            Some(media_type) => json!({"identifier": identifier, "type": media_type, "url": url.as_str()}),
            None => endpoint_entry(&url),
        };
        self.add_synthetic_entry(Document::of_json(&self.site.address.uri, entry.to_string()));
    }

    pub(super) fn start_at_command(&mut self) {
        let entry = endpoint_entry(&stdio_url()).to_string();
        self.add_synthetic_entry(Document::parse(stdio_address(), entry.into(), Language::Json, usize::MAX));
    }

    fn add_synthetic_entry(&mut self, document: Arc<Document>) {
        let entries = match document.root() {
            Some(entry) => vec![entry.handle()],
            None => Vec::new(),
        };
        self.add_catalog(document, CatalogForm::InPage(entries), 0);
        self.site.starting_point = StartingPoint::Artifact;
    }
}

/// An entry with a card that names only this MCP endpoint.
fn endpoint_entry(url: &Url) -> Value {
    let card = json!({"remotes": [{"url": url.as_str()}]});
    json!({"identifier": url.as_str(), "type": media_type::MCP_CARD, "data": card})
}

/// Gives a local file a URL, so that it and the files that it refers to are read like those of a site.
pub(super) fn local_file(address: Address, content: Bytes) -> LocalFile {
    let base = SiteScope::unknown_address_base();
    let Some(path) = &address.path else {
        return LocalFile { url: published::url_of(&base, Path::new("-")), address, content, folder: None };
    };
    let (root, below_root) = split_at_root(path);
    let url = published::url_of(&base, below_root);
    let folder = Directory::open(root).ok();
    LocalFile { url, address, content, folder }
}

/// The folder that a file's references may lead into, and the file's path below it. That is the working directory if
/// the path leads down from there, and otherwise the file's own folder.
fn split_at_root(path: &Path) -> (&Path, &Path) {
    let path = path.strip_prefix(".").unwrap_or(path);
    let leads_down =
        path.components().all(|part| matches!(part, Component::Normal(name) if published::is_served(name)));
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !leads_down && folder != Path::new("") => (folder, Path::new(name)),
        _ => (Path::new("."), path),
    }
}

/// A file is no endpoint, so one whose name says nothing is taken for a skill if it has front matter, or else a card.
fn type_of_unnamed_file(fetched: &Fetched) -> &'static str {
    let body = fetched.response().map_or(&[][..], |response| opening(&response.body));
    let has_front_matter = body.starts_with(b"---") && memchr::memmem::find(body, b"\n---").is_some();
    if has_front_matter { SKILL } else { media_type::MCP_CARD }
}

/// Some MCP endpoints answer a GET with a few facts about themselves, which look like a home-made card.
fn type_by_content(root: Node, type_by_name: Option<&str>) -> Option<&'static str> {
    let found = recognise(root)?;
    let may_be_endpoint = found.kind == ArtifactKind::McpCard && mcp_card::shape(root) != McpCardShape::Current;
    if may_be_endpoint && type_by_name.is_none() {
        return None;
    }
    Some(found.media_type)
}

/// The media type that a URL's path suggests. A path that suggests none is taken for an MCP endpoint.
fn type_by_name(url: &Url) -> Option<&'static str> {
    let path = url.path().to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| path.contains(word));
    if has(&["/api-catalog"]) {
        return Some("application/linkset+json");
    }
    if has(&["server-card"]) || path.ends_with("/server.json") {
        return Some(media_type::MCP_CARD);
    }
    let extension = path.rsplit('.').next().unwrap_or_default();
    Some(match extension {
        "md" => SKILL,
        "yaml" | "yml" => "application/openapi+yaml",
        "json" if has(&["openapi", "swagger"]) => "application/openapi+json",
        "json" if has(&["skills/index"]) => "application/agent-skills+json",
        "json" if has(&["agent"]) => "application/a2a-agent-card+json",
        "json" => media_type::MCP_CARD,
        _ => return None,
    })
}
