//! The content of an MCP server card.

use std::sync::LazyLock;

use super::{Sink, server_json};
use crate::document::{Edit, Node};
use crate::facts::Facts;
use crate::facts::artifacts::ArtifactDocument;
use crate::schema::Schema;
use crate::site::artifact::ArtifactKind;
use crate::site::artifact::mcp_card::{McpCardShape, SCHEMA_URL, is_local_only, shape};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::new(include_str!("../../schemas/mcp-card.json")));

const LOCAL_ONLY_HELP: &str = "A current card describes only a server on the network. Clients find one that runs \
    locally through its server.json in the MCP Registry. Once it is published there, ignore this finding.";

fn current_shape() -> String {
    format!(
        "A current card has \"$schema\": \"{SCHEMA_URL}\", `name` (namespace/name), `version`, `description` and `remotes`."
    )
}

fn claims_current_schema(card: Node) -> bool {
    card.str("$schema").is_some_and(|schema| schema.ends_with("/server-card.schema.json"))
}

/// `mcp-card-invalid`
pub fn mcp_card_invalid(content: &ArtifactDocument, facts: &Facts, out: &mut Sink) {
    let ArtifactDocument { kind: ArtifactKind::McpCard, root: card, .. } = *content else { return };
    if server_json::is_for_the_registry(card, facts.site) {
        return server_json::report_publishing_faults(card, out);
    }
    match shape(card) {
        McpCardShape::NoCard => {
            out.report(card, "the document is no MCP server card of any known shape", current_shape());
        }
        McpCardShape::Current if claims_current_schema(card) => out.violations(&SCHEMA, card, "the card"),
        McpCardShape::Registry => server_json::report_schema_faults(card, out),
        _ => {}
    }
}

/// `mcp-card-nonstandard`
pub fn mcp_card_nonstandard(content: &ArtifactDocument, facts: &Facts, out: &mut Sink) {
    let ArtifactDocument { kind: ArtifactKind::McpCard, root: card, .. } = *content else { return };
    if server_json::is_for_the_registry(card, facts.site) {
        return;
    }
    let how = match shape(card) {
        McpCardShape::NoCard => return,
        McpCardShape::Current if claims_current_schema(card) => return,
        McpCardShape::Current => {
            let faults = SCHEMA.violations(card, "it").into_iter().map(|violation| violation.sentence);
            format!("does not declare the current schema ({})", faults.take(3).collect::<Vec<_>>().join("; "))
        }
        // The standard path comes from SEP-1649, so the clients that ask there expect this shape.
        McpCardShape::Superseded if content.artifact.entries.is_empty() => return,
        McpCardShape::Superseded => "has the superseded shape of SEP-1649".into(),
        McpCardShape::Registry => "is the MCP Registry's server.json".into(),
        McpCardShape::HomeMade => "has a shape of its own".into(),
    };
    let lacks_only_schema =
        shape(card) == McpCardShape::Current && !card.has("$schema") && SCHEMA.violations(card, "it").len() == 1;
    let help = if is_local_only(card) { LOCAL_ONLY_HELP.into() } else { current_shape() };
    let finding = out.report(card, format!("the card {how}, so current clients may not read it"), help);
    if lacks_only_schema {
        finding.fix(Edit::prepend_member(card, "$schema", SCHEMA_URL)).mark_unsafe();
    }
}

/// `secret-exposed`, in a card.
pub fn secret_exposed(secret: &Node, _: &Facts, out: &mut Sink) {
    let help = "Revoke it, since anyone may have read it. Declare a {variable} for each user to fill in.";
    out.report(*secret, "the card holds a literal secret", help);
}
