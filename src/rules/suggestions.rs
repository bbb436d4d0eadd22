//! The identifier or the media type that an entry most likely meant. Each is a guess, so its fix needs `--unsafe-fixes`.

use url::Url;

use crate::document::Node;
use crate::site::artifact::recognise;
use crate::site::media_type::{CATALOG, MCP_CARD};
use crate::site::urn::{self, OUTDATED_PREFIX, PREFIX};
use crate::site::{EntryView, Site};
use crate::text::strip_prefix_ignoring_case;
use crate::web::hosts;

/// A valid identifier for an entry whose own is malformed or missing. `None` if its publisher is not known.
pub fn identifier(entry: &EntryView, site: &Site) -> Option<String> {
    let written = entry.identifier.or(entry.node.string("@id")).map_or("", Node::text).trim();
    let after_prefix = [PREFIX, OUTDATED_PREFIX].iter().find_map(|prefix| strip_prefix_ignoring_case(written, prefix));
    let (publisher, name) = match after_prefix {
        Some(rest) if rest.contains([':', '.']) => rest.split_once(':').unwrap_or((rest, "")),
        Some(bare_name) => (own_domain(entry, site)?, bare_name),
        None => {
            let domain = own_domain(entry, site)?;
            (domain, name_within(written, domain))
        }
    };
    if hosts::publisher_fault(publisher).is_some() {
        return None;
    }
    let name = plain_name(name).or_else(|| name_from_members(entry))?;
    Some(format!("{PREFIX}{}:{name}", publisher.to_ascii_lowercase()))
}

/// The site's domain, unless the entry is in somebody else's catalog.
fn own_domain<'s>(entry: &EntryView, site: &'s Site) -> Option<&'s str> {
    let domain = site.scope.host()?;
    let served_by = entry.catalog.document.address.url.as_ref().and_then(Url::host_str).unwrap_or(domain);
    if hosts::registrable(served_by) == hosts::registrable(domain) { Some(domain) } else { None }
}

/// What is left of an identifier without its scheme and the site's own domain.
fn name_within<'t>(identifier: &'t str, domain: &str) -> &'t str {
    let mut rest = identifier;
    for prefix in ["urn:", "air:", "ard:", "did:web:", "https://", "http://", "www."] {
        rest = strip_prefix_ignoring_case(rest, prefix).unwrap_or(rest);
    }
    match strip_prefix_ignoring_case(rest, domain.trim_start_matches("www.")) {
        Some(name) if !name.starts_with(urn::is_plain) => name,
        _ => rest,
    }
}

/// A name that every revision accepts. One that is plain already keeps its case.
fn plain_name(text: &str) -> Option<String> {
    let name = text.trim_matches(':').replace(':', ".");
    if !name.is_empty() && name.chars().all(urn::is_plain) { Some(name) } else { urn::slug(&name) }
}

fn name_from_members(entry: &EntryView) -> Option<String> {
    let from_name = ["name", "displayName", "title"].iter().find_map(|member| urn::slug(entry.node.str(member)?));
    from_name.or_else(|| urn::slug(file_name(entry).split('.').next()?))
}

/// The last segment of the entry's URL, in lower case.
fn file_name(entry: &EntryView) -> String {
    let url = entry.url.map_or("", Node::text);
    let without_query = url.split(['?', '#']).next().unwrap_or_default();
    let address = without_query.split_once("://").map_or(without_query, |(_, address)| address);
    address.rsplit_once('/').map_or("", |(_, name)| name).to_lowercase()
}

/// The media type that a word such as `openapi` stands for. The URL must look like a document of that type, since the
/// URL of a service or of its documentation needs more than a new type.
pub fn media_type(entry: &EntryView, stated: &str) -> Option<&'static str> {
    if stated.contains('/') {
        return None;
    }
    if let Some(found) = entry.data.and_then(recognise) {
        return Some(found.media_type);
    }
    let word = stated.to_ascii_lowercase().replace(['-', '_', ' '], "");
    let name = file_name(entry);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let says = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
    let is_named = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let is_openapi = says(&["openapi", "swagger", "oas"]) || is_named(&["openapi", "swagger"]);
    let is_skill = says(&["skill", "agentskill", "aiskill"]) || name == "skill.md";
    Some(match extension {
        "json" if is_openapi => "application/openapi+json",
        "yaml" | "yml" if is_openapi => "application/openapi+yaml",
        "" if is_openapi && is_named(&["openapi", "api-docs"]) => "application/openapi+json",
        "md" if is_skill => "application/agent-skills+md",
        "zip" if is_skill => "application/agent-skills+zip",
        "gz" | "tgz" if is_skill => "application/agent-skills+gzip",
        "json" if is_skill && name == "index.json" => "application/agent-skills+json",
        "json" | "" if is_named(&["server-card"]) => MCP_CARD,
        "json" if says(&["mcp"]) => MCP_CARD,
        "json" if says(&["a2a", "agentcard"]) || word == "agent" || is_named(&["agent-card"]) => {
            "application/a2a-agent-card+json"
        }
        "json" if says(&["catalog", "aicatalog"]) => CATALOG,
        "json" => "application/json",
        "yaml" | "yml" => "application/yaml",
        "md" => "text/markdown",
        "txt" => "text/plain",
        "pdf" => "application/pdf",
        "html" | "htm" => "text/html",
        "" if says(&["html", "webpage", "website"]) => "text/html",
        _ => return None,
    })
}
