//! MCP server cards, in every shape that is in use.

use super::{Artifact, Endpoint, EndpointAddress, MAX_ENDPOINTS};
use crate::document::Node;
use crate::site::SiteScope;
use crate::site::mcp::{McpTransport, stdio_url};

pub const SCHEMA_URL: &str = "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json";
const SCHEMAS: &str = "https://static.modelcontextprotocol.io/schemas/";
/// How many of the protocol versions that one remote claims are tried.
pub const MAX_VERSIONS: usize = 8;

/// The format that an MCP server card is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum McpCardShape {
    /// The format of SEP-2127, whether or not its `$schema` is right.
    Current,
    /// The format of SEP-1649.
    Superseded,
    /// The MCP Registry's `server.json`.
    Registry,
    /// A format that no specification defines.
    HomeMade,
    /// The document is not a server card.
    NoCard,
}

pub fn shape(card: Node) -> McpCardShape {
    let schema = card.str("$schema").and_then(|schema| schema.strip_prefix(SCHEMAS)).unwrap_or_default();
    let has_any = |names: &[&str]| names.iter().any(|name| card.has(name));
    let is_home_made =
        has_any(&["transport", "transports", "endpoint", "endpoints", "serverUrl", "tools", "mcpServers", "mcp"]);
    if schema.ends_with("/server-card.schema.json") {
        McpCardShape::Current
    } else if schema.ends_with("/server.schema.json") || card.has("packages") {
        McpCardShape::Registry
    } else if card.has("serverInfo") || schema.starts_with("mcp-server-card/") {
        McpCardShape::Superseded
    } else if !is_home_made && (card.has("remotes") || card.str("name").is_some_and(|name| name.contains('/'))) {
        McpCardShape::Current
    } else if is_home_made || (card.has("name") && has_any(&["url", "capabilities", "protocolVersion"])) {
        McpCardShape::HomeMade
    } else {
        McpCardShape::NoCard
    }
}

/// Whether the document lists packages that a user installs and runs, as a `server.json` does.
pub fn has_packages(card: Node) -> bool {
    card.list("packages").next().is_some()
}

/// Whether the server runs only on its user's machine, and so has no endpoint for a card to name.
pub fn is_local_only(card: Node) -> bool {
    let is_local = has_packages(card) || card.get("transport").is_some_and(is_local_transport);
    is_local && addresses(card).is_empty()
}

fn is_local_transport(transport: Node) -> bool {
    matches!(transport.str("type").or(transport.as_str()), Some("stdio" | "webmcp"))
}

/// An MCP endpoint that a card names, with what the card says about it.
#[derive(Clone)]
pub struct McpRemote<'a> {
    pub endpoint: Endpoint<'a>,
    /// The transport and the node that names it, if the card leaves no doubt about it.
    pub transport: Option<(McpTransport, Node<'a>)>,
    pub protocol_versions: Vec<Node<'a>>,
    /// The card claims more than `MAX_VERSIONS` versions.
    pub has_more_versions: bool,
    pub header_names: Vec<&'a str>,
    /// The card asks for an API key, so the server need not support OAuth.
    pub has_api_key: bool,
}

/// The card's addresses, each after the object that holds it. Cards keep them in many places, and the first place that
/// has any is used.
pub fn addresses<'a>(card: Node<'a>) -> Vec<(Node<'a>, Node<'a>)> {
    let addresses_in = |candidates: Vec<Node<'a>>| -> Vec<(Node<'a>, Node<'a>)> {
        let found = candidates.into_iter().filter_map(|candidate| holder_and_address(card, candidate));
        found.take(MAX_ENDPOINTS + 1).collect()
    };
    let remotes = addresses_in(card.list("remotes").collect());
    if !remotes.is_empty() || shape(card) == McpCardShape::Current {
        return remotes;
    }
    older_address_lists(card).into_iter().map(addresses_in).find(|found| !found.is_empty()).unwrap_or_default()
}

/// The places where older and home-made cards keep their addresses, in the order in which they are tried.
fn older_address_lists<'a>(card: Node<'a>) -> Vec<Vec<Node<'a>>> {
    let values_of = |name: &'static str| card.map(name).map(|(_, value)| value);
    let names_mcp = |key: Node| ["mcp", "http", "sse"].iter().any(|word| key.text().to_lowercase().contains(word));
    let mcp_endpoints = card.map("endpoints").filter(|(key, _)| names_mcp(*key)).map(|(_, value)| value);
    let mut lists: Vec<Vec<Node>> = vec![
        card.get("transport").into_iter().chain(card.list("transport")).collect(),
        card.list("transports").chain(values_of("transports")).collect(),
        card.list("endpoints").chain(mcp_endpoints).collect(),
        values_of("mcpServers").collect(),
        card.get("mcp").into_iter().collect(),
    ];
    // Beside a local transport, the card's own `url` is the project's home page.
    if !card.get("transport").is_some_and(is_local_transport) {
        lists.push(vec![card]);
    }
    lists
}

/// `candidate` may be an address itself, or an object that holds one.
fn holder_and_address<'a>(card: Node<'a>, candidate: Node<'a>) -> Option<(Node<'a>, Node<'a>)> {
    let is_address = |node: &Node| {
        let Some(text) = node.as_str() else { return false };
        text.contains("://") || text.starts_with(['/', '{']) || is_written_for_a_command(card)
    };
    if is_address(&candidate) {
        return Some((card, candidate));
    }
    let address = ["endpoint", "serverUrl", "url"].iter().filter_map(|name| candidate.get(name)).find(is_address)?;
    Some((candidate, address))
}

pub fn remotes<'a>(artifact: &Artifact, card: Node<'a>, scope: &SiteScope) -> Vec<McpRemote<'a>> {
    let mut remotes = Vec::new();
    for (holder, address) in addresses(card) {
        // In the current shape a relative URL is invalid, and is reported as that alone.
        if address.text().starts_with('/') && shape(card) == McpCardShape::Current {
            continue;
        }
        let endpoint = if remotes.len() == MAX_ENDPOINTS {
            Endpoint::past_the_limit(address)
        } else if is_written_for_a_command(card) {
            Endpoint { node: address, address: EndpointAddress::Url(stdio_url()) }
        } else {
            artifact.endpoint(scope, address, address.text(), |name| public_variable(holder, name))
        };
        let versions = || holder.list("supportedProtocolVersions");
        remotes.push(McpRemote {
            endpoint,
            transport: transport(holder),
            protocol_versions: versions().filter(|version| version.as_str().is_some()).take(MAX_VERSIONS).collect(),
            has_more_versions: versions().nth(MAX_VERSIONS).is_some(),
            header_names: holder.list("headers").filter_map(|header| header.str("name")).collect(),
            has_api_key: holder.list("headers").any(carries_secret) || has_only_non_oauth_schemes(card),
        });
    }
    remotes
}

/// Whether we wrote the card, for `probe -- COMMAND`. Its address says so, which nothing in a card's text can change.
fn is_written_for_a_command(card: Node) -> bool {
    card.document().address.url.as_ref().is_some_and(|url| url.scheme() == "stdio")
}

/// The value of a variable in a remote's URL template, unless it is a secret.
fn public_variable<'a>(remote: Node<'a>, name: &str) -> Option<&'a str> {
    let input = remote.get("variables")?.get(name)?;
    if is_secret(input) {
        return None;
    }
    input.str("value").or(input.str("default"))
}

fn carries_secret(header: Node) -> bool {
    is_secret(header) || header.map("variables").any(|(_, input)| is_secret(input))
}

/// Whether the card names at least one authentication scheme, and none of them is OAuth.
fn has_only_non_oauth_schemes(card: Node) -> bool {
    let Some(authentication) = card.get("authentication") else { return false };
    let mut schemes = authentication.list("schemes").chain(authentication.get("type")).peekable();
    schemes.peek().is_some() && schemes.all(|scheme| !scheme.text().to_lowercase().contains("oauth"))
}

/// Only the exact names count, because home-made cards write `http` for either transport.
fn transport(holder: Node<'_>) -> Option<(McpTransport, Node<'_>)> {
    let named = holder.string("type").or(holder.string("transport"))?;
    let known =
        [McpTransport::StreamableHttp, McpTransport::Sse].into_iter().find(|known| known.name() == named.text())?;
    Some((known, named))
}

pub fn is_secret(input: Node) -> bool {
    input.get("isSecret").is_some_and(Node::is_true)
}

/// The server's version. Beside `serverInfo`, the top-level one is that of the card format.
pub fn server_version(card: Node<'_>) -> Option<Node<'_>> {
    match card.get("serverInfo") {
        Some(info) if shape(card) == McpCardShape::Superseded => info.string("version"),
        _ => card.string("version"),
    }
}

/// The card's `tools` and their names, if it claims to list them.
pub fn listed_tools(card: Node<'_>) -> Option<(Node<'_>, Vec<&str>)> {
    let tools = card.get("tools").filter(|tools| tools.is_array())?;
    let names: Vec<&str> = tools.items().filter_map(|tool| tool.str("name").or(tool.as_str())).collect();
    if names.is_empty() || names == ["dynamic"] {
        return None;
    }
    Some((tools, names))
}
