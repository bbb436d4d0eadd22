//! A2A agent cards.

use std::sync::LazyLock;

use super::{conforms, servers};
use crate::document::Node;
use crate::rules::{Context, Findings, Rule};
use crate::schema::Schema;
use crate::site::Artifact;

const SCHEMA: &str = include_str!("../../../schemas/a2a-card.json");
static VERSION_0: LazyLock<Schema> = LazyLock::new(|| Schema::definition(SCHEMA, "v0"));
static VERSION_1: LazyLock<Schema> = LazyLock::new(|| Schema::definition(SCHEMA, "v1"));

pub fn check(cx: &Context, artifact: &Artifact, card: Node, out: &mut Findings) {
    let is_old = !card.has("supportedInterfaces") && (card.has("url") || card.has("protocolVersion"));
    if !["name", "skills", "supportedInterfaces", "url"].iter().any(|name| card.has(name)) {
        out.report(
            Rule::A2aCardInvalid,
            card,
            "the document is no A2A agent card",
            "Point the entry at the agent's card, usually /.well-known/agent-card.json.",
        );
        return;
    }
    conforms(if is_old { &VERSION_0 } else { &VERSION_1 }, card, "the card", Rule::A2aCardInvalid, out);
    servers::check(cx, artifact, Rule::A2aCardInvalid, out);
}
