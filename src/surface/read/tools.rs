//! The tools behind an MCP card.

use std::collections::BTreeMap;

use super::copy::Copier;
use super::other_lists;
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
        api.tools = read_tools(card.list("tools"), copier);
        return api;
    }
    api.endpoints = remotes.iter().map(|remote| copier.address(remote.endpoint.node.text())).collect();
    let mut conversations: Vec<&McpConversation> = Vec::new();
    let mut whole_lists = BTreeMap::new();
    for remote in remotes {
        let Some(conversation) = remote.endpoint.url().and_then(|url| site.probes.mcp.get(url)) else { continue };
        conversations.push(conversation);
        if conversation.needs_login() {
            api.login_endpoints.insert(copier.address(remote.endpoint.node.text()));
        }
        let Some(server) = &conversation.server else { continue };
        let tools = read_tools(server.tools.iter().map(|tool| tool.node()), copier);
        if remotes.len() > 1 && server.tools_are_whole {
            whole_lists.insert(copier.address(remote.endpoint.node.text()), tools.clone());
        }
        for (name, tool) in tools {
            api.tools.entry(name).or_insert(tool);
        }
        other_lists::add(conversation, &mut api, copier);
        if let Some(instructions) = &server.instructions
            && api.instructions.is_empty()
        {
            api.instructions = copier.text(instructions.node().text());
        }
    }
    whole_lists.retain(|_, tools| *tools != api.tools);
    api.tools_by_endpoint = whole_lists;
    // One open endpoint lets a client in, and one whole list is enough unless another endpoint is down.
    api.needs_login = conversations.iter().filter_map(|conversation| needs_login(conversation)).min();
    if api.needs_login != Some(false) {
        api.login_endpoints.clear();
    }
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

fn read_tools<'a>(nodes: impl Iterator<Item = Node<'a>>, copier: &mut Copier) -> BTreeMap<String, Tool> {
    let mut tools = BTreeMap::new();
    for node in nodes {
        add_tool(node, &mut tools, copier);
    }
    tools
}

fn add_tool(node: Node, tools: &mut BTreeMap<String, Tool>, copier: &mut Copier) {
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
    tools.entry(copier.text(name.text())).or_insert(tool);
}
