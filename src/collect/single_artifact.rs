//! One endpoint, card or document that no catalog need list. It is given an entry, and followed like any other.

use std::sync::Arc;

use serde_json::{Value, json};
use url::Url;

use super::SiteBuilder;
use super::fetch::ReadMode;
use crate::document::{Document, Language, Node};
use crate::site::artifact::mcp_card::{self, McpCardShape};
use crate::site::artifact::{ArtifactKind, recognise};
use crate::site::mcp::{stdio_address, stdio_url};
use crate::site::{CatalogForm, StartingPoint, media_type};

const ACCEPT: &str = "application/json, application/yaml;q=0.9, */*;q=0.1";

impl SiteBuilder<'_> {
    pub(super) async fn start_at_artifact(&mut self, url: Url) {
        let fetched = self.fetcher.get(&url, ReadMode::Whole, ACCEPT).await;
        let by_name = type_by_name(&url);
        let kind = by_name.map(ArtifactKind::of_media_type).filter(|kind| kind.is_skill());
        let resource = self.documents.parse_as(fetched, kind.unwrap_or(ArtifactKind::OpenApi));
        let by_content = resource.root().and_then(|root| type_by_content(root, by_name));
        let entry = match by_content.or(by_name) {
            Some(media_type::CATALOG) => return self.start_at_catalog(url).await,
            Some(media_type) => json!({"identifier": url.as_str(), "type": media_type, "url": url.as_str()}),
            None => endpoint_entry(&url),
        };
        self.add_synthetic_entry(Document::of_json(&self.site.address.uri, entry.to_string()));
    }

    pub(super) fn start_at_command(&mut self) {
        let entry = endpoint_entry(&stdio_url()).to_string();
        self.add_synthetic_entry(Document::parse(stdio_address(), entry.into(), Language::Json, usize::MAX));
    }

    fn add_synthetic_entry(&mut self, document: Arc<Document>) {
        let entries = document.root().map(Node::handle).into_iter().collect();
        self.add_catalog(document, CatalogForm::InPage(entries), 0);
        self.site.starting_point = StartingPoint::Artifact;
    }
}

/// An entry with a card that names only this MCP endpoint.
fn endpoint_entry(url: &Url) -> Value {
    let card = json!({"remotes": [{"url": url.as_str()}]});
    json!({"identifier": url.as_str(), "type": media_type::MCP_CARD, "data": card})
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
    if has(&["server-card"]) {
        return Some(media_type::MCP_CARD);
    }
    let extension = path.rsplit('.').next().unwrap_or_default();
    Some(match extension {
        "md" => "application/agent-skills+md",
        "yaml" | "yml" => "application/openapi+yaml",
        "json" if has(&["openapi", "swagger"]) => "application/openapi+json",
        "json" if has(&["skills/index"]) => "application/agent-skills+json",
        "json" if has(&["agent"]) => "application/a2a-agent-card+json",
        "json" => media_type::MCP_CARD,
        _ => return None,
    })
}
