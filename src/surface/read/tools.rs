//! The tools behind an MCP card.

use super::copy::Copier;
use crate::document::{Kind, Node};
use crate::site::Site;
use crate::site::artifact::mcp_card::McpRemote;
use crate::site::mcp::McpConversation;
use crate::surface::model::{Api, SourcePlace, Tool, UnreadReason};

pub fn read(site: &Site, card: Node, remotes: &[McpRemote], copier: &mut Copier) -> Api {
    let place = remotes.first().map_or(card, |remote| remote.endpoint.node);
    let mut api = Api { source: SourcePlace(Some(place.into())), ..Api::default() };
    if remotes.is_empty() {
        // There is no server to ask, so the card's own word is all that agents have.
        card.list("tools").for_each(|tool| add_tool(tool, &mut api, copier));
        return api;
    }
    api.endpoints = remotes.iter().map(|remote| copier.address(remote.endpoint.node.text())).collect();
    let conversations: Vec<&McpConversation> =
        remotes.iter().filter_map(|remote| site.probes.mcp.get(remote.endpoint.url()?)).collect();
    for server in conversations.iter().filter_map(|conversation| conversation.server.as_ref()) {
        server.tools.iter().for_each(|tool| add_tool(tool.node(), &mut api, copier));
        if let Some(instructions) = &server.instructions
            && api.instructions.is_empty()
        {
            api.instructions = copier.text(instructions.node().text());
        }
    }
    // One open endpoint lets a client in, and one whole list is enough unless another endpoint is down.
    api.needs_login = conversations.iter().filter_map(|conversation| needs_login(conversation)).min();
    let states: Vec<Option<UnreadReason>> = conversations.iter().map(|conversation| why_unread(conversation)).collect();
    api.unread = match states.iter().max() {
        None => Some(UnreadReason::NotAsked),
        Some(Some(UnreadReason::Login)) if states.contains(&None) => None,
        Some(worst) => *worst,
    };
    api
}

/// `None` if it was not seen how the server treats a client without credentials.
fn needs_login(conversation: &McpConversation) -> Option<bool> {
    let was_anonymous = conversation.credentials.header_names.is_empty() && conversation.server.is_some();
    let was_let_in = was_anonymous || conversation.anonymous.as_ref().is_some_and(|answer| answer.is_success());
    if conversation.needs_login() {
        Some(true)
    } else if was_let_in {
        Some(false)
    } else {
        None
    }
}

fn why_unread(conversation: &McpConversation) -> Option<UnreadReason> {
    if conversation.server.as_ref().is_some_and(|server| server.tools_are_whole) {
        None
    } else if conversation.unauthorized().is_some() && !conversation.credentials.has_token() {
        Some(UnreadReason::Login)
    } else {
        Some(UnreadReason::Failed)
    }
}

fn add_tool(node: Node, api: &mut Api, copier: &mut Copier) {
    let Some(name) = node.string("name") else { return };
    let hints = node.map("annotations").filter(|(_, value)| value.kind() == Kind::Boolean);
    let title = node.str("title").or_else(|| node.get("annotations")?.str("title"));
    let mut schema = |name| node.get(name).filter(|schema| schema.is_object()).map(|schema| copier.schema("", schema));
    let tool = Tool {
        input_schema: schema("inputSchema"),
        output_schema: schema("outputSchema"),
        title: copier.text(title.unwrap_or_default()),
        description: copier.member(node, "description"),
        hints: hints.map(|(hint, value)| (copier.text(hint.text()), value.is_true())).collect(),
        source: SourcePlace(Some(name.into())),
    };
    api.tools.entry(copier.text(name.text())).or_insert(tool);
}
