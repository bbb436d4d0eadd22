//! Whether a card and its live server agree.

use foldhash::HashSet;

use crate::document::Node;
use crate::facts::Facts;
use crate::facts::failed_requests::{FailedRequest, FailureCause};
use crate::facts::mcp::ProbedRemote;
use crate::rules::{Severity, Sink};
use crate::site::artifact::mcp_card;
use crate::site::mcp::McpServer;
use crate::text::{self, quote};

const NAMES_SHOWN: usize = 5;

/// `mcp-endpoint-as-card`
pub fn mcp_endpoint_as_card(failed: &FailedRequest, facts: &Facts, out: &mut Sink) {
    if failed.cause == FailureCause::McpEndpoint {
        let command = init_command(failed.fetched.url.as_str(), facts);
        let help = format!(
            "Publish a server card that lists it under `remotes`, and point the entry there. {command} writes both."
        );
        out.report(
            failed.place.clone(),
            "this URL is the MCP endpoint itself, where agents expect the server's card",
            help,
        );
    }
}

/// `mcp-card-drift`
pub fn mcp_card_drift(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    let command = init_command(probed.conversation.url.as_str(), facts);
    let help = |note: &str| format!("Refresh the card from the running server: {command}.{note}");
    if let Some((named, node)) = probed.remote.transport
        && let Some(spoken) = probed.diagnosis.other_transport
    {
        let message = format!("the card says `{}`, but the server speaks `{}`", named.name(), spoken.name());
        out.report(node, message, help(" A client that goes by the card cannot connect.")).severity = Severity::Error;
    }
    let mut report = |node: Node, message: String, note: &str| {
        out.report(node, message, help(note));
    };
    let Some(server) = &probed.conversation.server else { return };
    if let Some(stated) = mcp_card::server_version(probed.card)
        && let Some(live) = server.version()
        && stated.text().trim_start_matches('v') != live.trim_start_matches('v')
    {
        let message = format!("the card says version {}, but the server says {}", quote(stated.text()), quote(live));
        report(
            stated,
            message,
            " If the server's is wrong, set it there: Python's SDK 1.x gives its own version otherwise.",
        );
    }
    for &version in &probed.remote.protocol_versions {
        if server.refused_versions.iter().any(|refused| refused == version.text()) {
            let spoken = text::list(server.versions.iter().map(|version| quote(version)), "and");
            let message = format!(
                "the card claims protocol {}, which the server turns down; it speaks {spoken}",
                quote(version.text())
            );
            report(version, message, "");
        }
    }
    if let Some((tools, listed)) = mcp_card::listed_tools(probed.card) {
        let mut causes = Vec::new();
        if let Some(names) = missing_from_card(&listed, server) {
            causes.push(format!("the card lacks {names}"));
        }
        if let Some(names) = missing_from_server(&listed, server) {
            causes.push(format!("the server lacks {names}"));
        }
        if !causes.is_empty() {
            report(tools, format!("the card's tools are not the server's: {}", causes.join("; ")), "");
        }
    }
}

fn init_command(endpoint: &str, facts: &Facts) -> String {
    format!("`ard-lint init DIR --as {} --from {endpoint}`", facts.site.scope.host().unwrap_or("DOMAIN"))
}

/// Many cards can name one server, so the time that this takes must not grow with the number of the server's tools.
fn missing_from_card(listed: &[&str], server: &McpServer) -> Option<String> {
    let listed: HashSet<&str> = listed.iter().copied().collect();
    let in_both = listed.iter().filter(|name| server.distinct_names.contains(**name)).count();
    let missing_count = server.distinct_names.len() - in_both;
    if missing_count == 0 {
        return None;
    }
    let missing = server.distinct_names.iter().filter(|name| !listed.contains(name.as_str()));
    let mut shown: Vec<String> = missing.take(NAMES_SHOWN).map(|name| quote(name)).collect();
    if let Some(more) = text::beyond(missing_count, NAMES_SHOWN) {
        shown.push(format!("{} more", text::thousands(more)));
    }
    Some(text::list(shown, "and"))
}

fn missing_from_server(listed: &[&str], server: &McpServer) -> Option<String> {
    if !server.tools_are_whole {
        return None;
    }
    let missing = listed.iter().filter(|name| !server.distinct_names.contains(**name));
    let names = text::list(missing.map(|name| quote(name)), "and");
    if names.is_empty() { None } else { Some(names) }
}
