//! The prompts and resources of an MCP server.

use super::copy::Copier;
use crate::document::Node;
use crate::site::mcp::{METHOD_NOT_FOUND, McpConversation, OTHER_LISTS};
use crate::surface::model::{Api, Prompt, PromptArgument, Resource, SourcePlace};

pub fn add(conversation: &McpConversation, api: &mut Api, copier: &mut Copier) {
    for (capability, method, member) in OTHER_LISTS {
        let Some(page) = conversation.other_lists().iter().find(|page| page.method == method) else { continue };
        for node in page.result().into_iter().flat_map(|result| result.list(member)) {
            if capability == "prompts" {
                add_prompt(node, api, copier);
            } else {
                add_resource(node, api, copier);
            }
        }
        let is_whole = match page.result() {
            Some(result) => result.get(member).is_some_and(Node::is_array) && result.str("nextCursor").is_none(),
            // Many servers have resources, and no method that lists templates.
            None => page.error_code() == Some(METHOD_NOT_FOUND),
        };
        if !is_whole {
            api.unread_lists.insert(capability.into());
        }
    }
}

fn add_prompt(node: Node, api: &mut Api, copier: &mut Copier) {
    let Some(name) = node.string("name") else { return };
    let mut prompt = Prompt {
        description: copier.member(node, "description"),
        title: copier.member(node, "title"),
        source: SourcePlace(Some(name.into())),
        ..Prompt::default()
    };
    for argument in node.list("arguments") {
        let description = copier.member(argument, "description");
        let required = argument.get("required").is_some_and(Node::is_true);
        prompt.arguments.insert(copier.member(argument, "name"), PromptArgument { description, required });
    }
    api.prompts.entry(copier.text(name.text())).or_insert(prompt);
}

fn add_resource(node: Node, api: &mut Api, copier: &mut Copier) {
    let Some(uri) = node.string("uri").or(node.string("uriTemplate")) else { return };
    let resource = Resource {
        description: copier.member(node, "description"),
        mime_type: copier.member(node, "mimeType"),
        name: copier.member(node, "name"),
        source: SourcePlace(Some(uri.into())),
    };
    api.resources.entry(copier.text(uri.text())).or_insert(resource);
}
