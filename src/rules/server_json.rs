//! The MCP Registry's `server.json`, which lists a server's packages and remote endpoints.

use std::sync::LazyLock;

use super::Sink;
use crate::document::Node;
use crate::schema::Schema;
use crate::site::artifact::mcp_card::{self, McpCardShape};
use crate::site::{Site, StartingPoint};

const SOURCE: &str = include_str!("../../schemas/mcp-server-json.json");
static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::new(SOURCE));
static PUBLISHING: LazyLock<Schema> = LazyLock::new(|| Schema::definition(SOURCE, "publishing"));

/// This first version of the schema wrote its names in snake_case, and the registry no longer reads it.
const SNAKE_CASE_VERSION: &str = "/2025-07-09/";
const CURRENT_SCHEMA: &str = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json";

/// Whether `probe` was given a `server.json`. It is then meant for the registry, and need not be a server card.
pub fn is_for_the_registry(document: Node, site: &Site) -> bool {
    if site.starting_point != StartingPoint::Artifact {
        return false;
    }
    match mcp_card::shape(document) {
        McpCardShape::Registry => true,
        McpCardShape::Current | McpCardShape::NoCard => {
            !document.has("$schema") && document.document().address.uri.ends_with("server.json")
        }
        McpCardShape::Superseded | McpCardShape::HomeMade => false,
    }
}

fn old_schema(document: Node<'_>) -> Option<Node<'_>> {
    document.string("$schema").filter(|schema| schema.text().contains(SNAKE_CASE_VERSION))
}

/// Reports where a `server.json` in a catalog breaks the schema that it declares.
pub fn report_schema_faults(document: Node, out: &mut Sink) {
    // Home-made cards have a `packages` member too.
    if !document.str("$schema").is_some_and(|schema| schema.ends_with("/server.schema.json")) {
        return;
    }
    if old_schema(document).is_some() {
        let reason = "the server.json schema of July 2025 is not checked";
        out.skip("artifacts", &document.document().address.uri, reason);
        return;
    }
    out.violations(&SCHEMA, document, "the server.json");
}

/// Reports all that would make the registry refuse a `server.json`, as far as the file itself shows.
pub fn report_publishing_faults(document: Node, out: &mut Sink) {
    let set_schema = format!("Set `$schema` to {CURRENT_SCHEMA}");
    if let Some(schema) = old_schema(document) {
        let help = format!("{set_schema}, and write the members' names in camelCase, as in `registryType`.");
        out.report(schema, "the MCP Registry no longer accepts this version of server.json", help);
        return;
    }
    if !document.has("$schema") {
        out.report(document, "the server.json has no `$schema`, which the MCP Registry requires", set_schema + ".")
            .key("$schema");
    }
    let mut violations = SCHEMA.violations(document, "the server.json");
    for violation in PUBLISHING.violations(document, "the server.json") {
        let is_known =
            violations.iter().any(|known| known.node == violation.node && known.problem == violation.problem);
        if !is_known {
            violations.push(violation);
        }
    }
    out.known_violations(document, &violations);
}
