//! Tells when two documents describe one service, as an old card and a new one do, or one API in JSON and in YAML.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use url::Url;

use super::{ArtifactKind, mcp_card, recognise};
use crate::document::{Document, Node};

/// The identity key of an address, which is the URL without its fragment and trailing slashes.
pub fn address_key(url: &Url) -> String {
    let mut url = url.clone();
    url.set_fragment(None);
    let path = url.path().trim_end_matches('/').to_owned();
    url.set_path(&path);
    url.into()
}

/// The identity key of the MCP server at an endpoint.
pub fn mcp_server_key(endpoint: &Url) -> String {
    format!("MCP {}", address_key(endpoint))
}

fn kind_of(root: Node) -> Option<ArtifactKind> {
    recognise(root).map(|found| found.kind)
}

fn resolved<'a>(references: impl Iterator<Item = &'a str>, url: Option<&Url>) -> Vec<Url> {
    references.filter_map(|reference| Url::options().base_url(url).parse(reference).ok()).collect()
}

/// The servers that a document at this URL names.
pub fn servers(root: Node, url: Option<&Url>) -> Vec<Url> {
    match kind_of(root) {
        Some(ArtifactKind::A2aCard) => {
            let interfaces = root.list("supportedInterfaces").chain([root]).chain(root.list("additionalInterfaces"));
            resolved(interfaces.filter_map(|interface| interface.str("url")), url)
        }
        Some(ArtifactKind::OpenApi) => resolved(root.list("servers").filter_map(|server| server.str("url")), url),
        Some(ArtifactKind::McpCard) | None => {
            resolved(mcp_card::addresses(root).iter().map(|(_, address)| address.text()), url)
        }
        Some(_) => Vec::new(),
    }
}

/// The identity keys of a document: its URL, its servers and a hash of its content.
/// Documents that share any key describe one service.
pub fn keys(root: Option<Node>, url: Option<&Url>) -> Vec<String> {
    let mut keys = Vec::new();
    if let Some(url) = url {
        keys.push(address_key(url));
    }
    let Some(root) = root else { return keys };
    match kind_of(root) {
        Some(ArtifactKind::McpCard) | None => keys.extend(servers(root, url).iter().map(mcp_server_key)),
        // One address may serve several agents, told apart by a tenant.
        Some(ArtifactKind::A2aCard) => {
            let name = root.str("name").unwrap_or_default();
            keys.extend(servers(root, url).iter().map(|server| format!("A2A {} {name}", address_key(server))));
        }
        Some(_) => {}
    }
    let mut content = DefaultHasher::new();
    let mut value = root.to_value();
    value.sort_all_objects();
    value.to_string().hash(&mut content);
    keys.push(format!("content {}", content.finish()));
    keys
}

/// The identity keys that count as listed once this document is: its own, and those of the skills that it indexes.
pub fn covered_keys(root: Option<Node>, url: Option<&Url>) -> Vec<String> {
    let mut keys = keys(root, url);
    if let Some(index) = root
        && index.has("skills")
        && kind_of(index).is_none_or(|kind| kind == ArtifactKind::SkillIndex)
    {
        let skill_urls = resolved(index.list("skills").filter_map(|skill| skill.str("url")), url);
        keys.extend(skill_urls.iter().map(address_key));
    }
    keys
}

/// Sorts skills indexes first and MCP cards of an old shape last, so that the best description of a service is met first.
pub fn best_first(documents: &[Arc<Document>]) -> Vec<&Arc<Document>> {
    let rank = |root: Node| match kind_of(root) {
        Some(ArtifactKind::SkillIndex) => 0,
        Some(ArtifactKind::McpCard) if mcp_card::shape(root) != mcp_card::McpCardShape::Current => 2,
        _ => 1,
    };
    let mut ordered = Vec::from_iter(documents);
    ordered.sort_by_cached_key(|document| document.root().map(rank));
    ordered
}
