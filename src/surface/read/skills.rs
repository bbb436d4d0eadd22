//! The skills of an A2A agent, and those of a skills index.

use super::copy::Copier;
use super::security;
use crate::document::Node;
use crate::surface::model::{Api, Security, Skill, SourcePlace};

pub fn of_agent(card: Node, copier: &mut Copier) -> Api {
    let mut api = Api {
        description: copier.member(card, "description"),
        security: security_of(card, card, copier),
        source: SourcePlace(Some(card.key("skills").unwrap_or(card).into())),
        ..Api::default()
    };
    for interface in card.list("supportedInterfaces").chain([card]).chain(card.list("additionalInterfaces")) {
        let Some(url) = interface.str("url") else { continue };
        let binding =
            ["protocolBinding", "preferredTransport", "transport"].iter().find_map(|name| interface.str(name));
        api.endpoints.insert(copier.address(url));
        api.features.insert(copier.text(&binding.unwrap_or("JSONRPC").to_uppercase()));
    }
    let is_offered = |name: &&str| card.get("capabilities").and_then(|all| all.get(name)).is_some_and(Node::is_true);
    api.features.extend(["streaming", "pushNotifications"].into_iter().filter(is_offered).map(String::from));
    for node in card.list("skills") {
        if copier.is_full() {
            break;
        }
        let Some(id) = node.string("id").or(node.string("name")) else { continue };
        let mut modes = |in_skill: &str, in_card: &str| {
            let modes = copier.texts(node.list(in_skill));
            if modes.is_empty() { copier.texts(card.list(in_card)) } else { modes }
        };
        let skill = Skill {
            input_modes: modes("inputModes", "defaultInputModes"),
            output_modes: modes("outputModes", "defaultOutputModes"),
            name: copier.member(node, "name"),
            description: copier.member(node, "description"),
            examples: copier.texts(node.list("examples")),
            tags: copier.texts(node.list("tags")),
            security: security_of(node, card, copier),
            source: SourcePlace(Some(id.into())),
        };
        api.skills.entry(copier.text(id.text())).or_insert(skill);
    }
    api
}

fn security_of<'a>(holder: Node<'a>, card: Node<'a>, copier: &mut Copier) -> Security {
    let requirements = holder.get("securityRequirements").or(holder.get("security"));
    let scheme = |name: &str| card.get("securitySchemes")?.get(name);
    requirements.map(|requirements| security::read(requirements, scheme, copier)).unwrap_or_default()
}

pub fn of_index(index: Node, copier: &mut Copier) -> Api {
    let mut api = Api { source: SourcePlace(Some(index.key("skills").unwrap_or(index).into())), ..Api::default() };
    for node in index.list("skills") {
        let Some(name) = node.string("name") else { continue };
        let skill = Skill {
            description: copier.member(node, "description"),
            source: SourcePlace(Some(name.into())),
            ..Skill::default()
        };
        api.skills.entry(copier.text(name.text())).or_insert(skill);
    }
    api
}
