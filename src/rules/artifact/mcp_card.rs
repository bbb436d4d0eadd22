//! An MCP server card's own content.

use std::sync::LazyLock;

use super::{conforms, mcp_server};
use crate::document::Node;
use crate::rules::{Context, Findings, Rule};
use crate::schema::Schema;
use crate::site::Artifact;
use crate::site::artifact::mcp_card::{SCHEMA_URL, Shape, shape};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::new(include_str!("../../../schemas/mcp-card.json")));

pub fn check(cx: &Context, artifact: &Artifact, card: Node, out: &mut Findings) {
    let help = format!(
        "A current card has \"$schema\": \"{SCHEMA_URL}\", `name` (namespace/name), `version`, `description` and `remotes`."
    );
    let claims_current = card.str("$schema").is_some_and(|schema| schema.ends_with("/server-card.schema.json"));
    let how = match shape(card) {
        Shape::NoCard => {
            out.report(Rule::McpCardInvalid, card, "the document is no MCP server card of any known shape", help);
            return;
        }
        Shape::Current if claims_current => {
            conforms(&SCHEMA, card, "the card", Rule::McpCardInvalid, out);
            return mcp_server::check(cx, artifact, card, out);
        }
        Shape::Current => {
            let faults = SCHEMA.violations(card, "it").into_iter().map(|violation| violation.sentence);
            format!("does not declare the current schema ({})", faults.take(3).collect::<Vec<_>>().join("; "))
        }
        Shape::Superseded => "has the superseded shape of SEP-1649".into(),
        Shape::Registry => "is the MCP Registry's server.json".into(),
        Shape::HomeMade => "has a shape of its own".into(),
    };
    out.report(Rule::McpCardNonstandard, card, format!("the card {how}, so current clients may not read it"), help);
    mcp_server::check(cx, artifact, card, out);
}
