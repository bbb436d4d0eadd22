//! What an MCP server said of itself, under whichever protocol version answered.

use std::collections::BTreeSet;

use super::{
    HEADER_MISMATCH, Handshake, INVALID_PARAMS, ListEnd, METHOD_NOT_FOUND, MODERN_VERSION, McpConversation,
    McpExchange, McpTransport, OTHER_LISTS, ToolPages, UNSUPPORTED_VERSION, VersionFamily,
};
use crate::document::{Handle, Kind, Node};

/// An MCP server that completed a handshake: its tools, capabilities and protocol versions.
pub struct McpServer {
    /// The tools, each as a node in the page that listed it.
    pub tools: Vec<Handle>,
    pub distinct_names: BTreeSet<String>,
    /// Whether the list was read to its end. If not, nothing can be called missing from it.
    pub tools_are_whole: bool,
    /// The protocol version under which the tools were listed.
    pub version_family: VersionFamily,
    /// The server's `serverInfo`.
    pub info: Option<Handle>,
    pub capabilities: Option<Handle>,
    pub instructions: Option<Handle>,
    pub transport: McpTransport,
    /// Whether the server accepts the versions that begin with `initialize`.
    pub initialize: VersionSupport,
    /// The protocol versions that it lists or agreed to, newest first.
    pub versions: Vec<String>,
    /// The protocol versions that we offered and it turned down.
    pub refused_versions: Vec<String>,
    /// The server has resources or prompts, or did not say whether it has.
    may_offer_more: bool,
}

/// Whether a server accepts a protocol version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VersionSupport {
    Works,
    /// The server says that it does not speak it.
    Refused,
    /// The version was not offered, or the request failed for another reason.
    Unknown,
}

impl McpServer {
    /// `None` unless a handshake worked.
    pub fn of(conversation: &McpConversation) -> Option<Self> {
        let (transport, handshake) = conversation.handshake();
        let established = handshake.filter(|handshake| handshake.is_established());
        let initialized = established.map(|handshake| &handshake.initialize);
        let introduced_by = conversation.modern().or(initialized)?;
        let introduction = introduced_by.result()?;
        let modern_info = introduction.find("/_meta/io.modelcontextprotocol~1serverInfo");
        let capabilities = introduction.get("capabilities");
        let (version_family, listing) = best_listing(conversation, handshake);
        let (versions, refused_versions) = versions(conversation, handshake);
        let tools = || listing.into_iter().flat_map(ToolPages::tools);
        let tools_are_whole = listing.is_some_and(|listing| match listing.end {
            ListEnd::LastPage => true,
            // A server that declares no tools may refuse to list them.
            ListEnd::NoList => !introduced_by.declares("tools") && listing.pages.len() == 1 && capabilities.is_some(),
            _ => false,
        });
        Some(Self {
            tools: tools().map(Node::handle).collect(),
            distinct_names: tools().filter_map(|tool| tool.str("name")).map(String::from).collect(),
            tools_are_whole,
            version_family,
            info: modern_info.or_else(|| initialized?.result()?.get("serverInfo")).map(Node::handle),
            capabilities: capabilities.map(Node::handle),
            instructions: introduction.string("instructions").map(Node::handle),
            transport,
            initialize: handshake.map_or(VersionSupport::Unknown, initialize_support),
            versions,
            refused_versions,
            may_offer_more: conversation.other_lists().iter().any(|list| !is_empty_list(list)),
        })
    }

    pub fn tool_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.tools.iter().filter_map(|tool| tool.node().str("name"))
    }

    /// Whether it is known to have no tool, resource or prompt. The Python SDK declares them all regardless.
    pub fn offers_nothing(&self) -> bool {
        self.tools_are_whole && self.tools.is_empty() && !self.may_offer_more
    }

    /// Its own version. The Python SDK gives an empty one when none is set.
    pub fn version(&self) -> Option<&str> {
        self.info.as_ref()?.node().str("version").filter(|version| !version.is_empty())
    }

    /// Whether it declares a capability, such as `tools`, `resources` or `prompts`.
    pub fn offers(&self, capability: &str) -> bool {
        let declared = self.capabilities.as_ref().and_then(|capabilities| capabilities.node().get(capability));
        declared.is_some_and(|value| value.kind() != Kind::Null)
    }
}

fn is_empty_list(answer: &McpExchange) -> bool {
    let member = OTHER_LISTS.iter().find(|(_, method, _)| *method == answer.method).map(|(.., member)| *member);
    let list = answer.result().zip(member).and_then(|(result, member)| result.get(member));
    list.is_some_and(|list| list.len() == 0) || answer.error_code() == Some(METHOD_NOT_FOUND)
}

/// Chooses the list that followed `server/discover`, unless only the one after `initialize` was read to its end.
fn best_listing<'a>(
    conversation: &'a McpConversation,
    handshake: Option<&'a Handshake>,
) -> (VersionFamily, Option<&'a ToolPages>) {
    let older = handshake.and_then(|handshake| handshake.listing.as_ref());
    let is_whole = |listing: &ToolPages| listing.end == ListEnd::LastPage;
    match &conversation.modern_listing {
        Some(modern) if is_whole(modern) || !older.is_some_and(is_whole) => (VersionFamily::Modern, Some(modern)),
        _ => (VersionFamily::Handshake, older),
    }
}

/// The versions that work, and those that were turned down.
fn versions(conversation: &McpConversation, handshake: Option<&Handshake>) -> (Vec<String>, Vec<String>) {
    let discovery = conversation.discovery.as_ref();
    let mut working: Vec<&str> = discovery.into_iter().flat_map(|discovery| discovery.listed_versions()).collect();
    if let Some(agreed) = handshake.and_then(|handshake| handshake.initialize.agreed_version()) {
        working.push(agreed);
    }
    let mut refused = Vec::new();
    let trials = conversation.trials.iter().map(|(version, exchange)| (version.as_str(), exchange));
    for (version, exchange) in trials.chain(discovery.map(|discovery| (MODERN_VERSION, discovery))) {
        match support(exchange, version) {
            VersionSupport::Works => working.push(version),
            VersionSupport::Refused => refused.push(version),
            VersionSupport::Unknown => {}
        }
    }
    working.sort_unstable_by(|a, b| b.cmp(a));
    working.dedup();
    refused.retain(|version| !working.contains(version));
    (working.into_iter().map(String::from).collect(), refused.into_iter().map(String::from).collect())
}

/// What the answer to an offer of `version` says about that version.
fn support(offer: &McpExchange, version: &str) -> VersionSupport {
    if offer.lists_version(version) || offer.agreed_version() == Some(version) {
        return VersionSupport::Works;
    }
    let is_refused = if offer.method == super::DISCOVER {
        // An older server does not know `server/discover`, and may turn it down with any error.
        matches!(offer.status(), Some(200..300 | 400 | 404 | 405 | 422 | 500)) && offer.interruption.is_none()
    } else {
        offer.result().is_some() || refuses_initialize(offer)
    };
    if is_refused { VersionSupport::Refused } else { VersionSupport::Unknown }
}

fn initialize_support(handshake: &Handshake) -> VersionSupport {
    let offer = &handshake.initialize;
    if handshake.is_established() {
        VersionSupport::Works
    } else if refuses_initialize(offer) || matches!(offer.status(), Some(400 | 404 | 405)) {
        VersionSupport::Refused
    } else {
        VersionSupport::Unknown
    }
}

/// Whether the error is that of a server which lacks the version or the method, or wants the headers of 2026-07-28.
fn refuses_initialize(offer: &McpExchange) -> bool {
    let names_version = || offer.error_message().is_some_and(|message| message.to_lowercase().contains("version"));
    matches!(offer.error_code(), Some(UNSUPPORTED_VERSION | METHOD_NOT_FOUND | HEADER_MISMATCH | INVALID_PARAMS))
        || (matches!(offer.status(), Some(200 | 400)) && names_version())
}
