//! A server's live tools.

use super::client_limits::{at_property, consequence, name_clients};
use super::{Finding, Rule, Severity, Sink};
use crate::document::{Node, Place};
use crate::facts::Facts;
use crate::facts::entries::EntryFacts;
use crate::facts::tools::{HeaderFault, MAX_OF_A_KIND, ServerTools, ToolFault, ToolFaultKind};
use crate::profiles::clients::Feature;
use crate::text::{self, quote};

/// `mcp-tool-invalid`
pub fn mcp_tool_invalid(listing: &ServerTools, _: &Facts, out: &mut Sink) {
    const REQUIRED: &str = "Give every tool a `name` and an `inputSchema`. One without arguments takes {\"type\": \"object\", \"properties\": {}}.";
    for found in listing.faults() {
        let (predicate, help) = match &found.fault {
            ToolFaultKind::Nameless => ("has no name".into(), REQUIRED.into()),
            ToolFaultKind::NoObjectInput => ("has no `inputSchema` of type object".into(), REQUIRED.into()),
            ToolFaultKind::Mistyped(violation) => {
                (format!("is malformed: {}", violation.sentence), violation.help.clone())
            }
            ToolFaultKind::Header(fault) => header(fault, found.node),
            ToolFaultKind::TooNew(Feature::BooleanProperty) => (
                "has a property whose schema is a boolean, where MCP before 2026-07-28 needs an object".into(),
                "Give the property a type, or write {} for `true`.".into(),
            ),
            ToolFaultKind::TooNew(_) => (
                "has an `outputSchema` that is not of type object, as MCP before 2026-07-28 needs".into(),
                "Wrap the result in an object, or remove `outputSchema`.".into(),
            ),
            _ => continue,
        };
        let finding = report(listing, found, &predicate, help, out);
        if !found.is_harmful {
            finding.severity = Severity::Warning;
        }
        match &found.fault {
            ToolFaultKind::Nameless => {
                finding.add_legacy_identity(Rule::McpToolInvalid, listing.endpoint, found.position.to_string())
            }
            ToolFaultKind::NoObjectInput => {
                finding.add_legacy_identity(Rule::McpToolInvalid, listing.endpoint, found.name())
            }
            ToolFaultKind::Header(HeaderFault::Repeated(first)) => finding.related(*first, "first used here"),
            _ => finding,
        };
    }
    skip_unreported_faults(listing, out);
}

fn header(fault: &HeaderFault, value: Node) -> (String, String) {
    let (cause, help) = match fault {
        HeaderFault::NotAToken => ("is no HTTP header name", "Use letters, digits and hyphens, without spaces."),
        HeaderFault::Unreachable => (
            "is not on a property that `properties` alone leads to",
            "Move it out of arrays, alternatives and definitions, or remove it.",
        ),
        HeaderFault::NotPrimitive => (
            "is on a property whose `type` is not string, integer or boolean",
            "Give the property just one of those types. To make it optional, leave it out of `required`.",
        ),
        HeaderFault::Repeated(_) => ("is used twice", "Give each property its own. Letter case does not count."),
    };
    (format!("must be dropped by clients: its `x-mcp-header` {} {cause}", quote(value.text())), help.into())
}

/// `mcp-tool-schema`
pub fn mcp_tool_schema(listing: &ServerTools, _: &Facts, out: &mut Sink) {
    for found in listing.faults() {
        match &found.fault {
            ToolFaultKind::InvalidSchema(role, dialect, violation) => {
                let member = role.member();
                let dialect = dialect.name();
                let predicate =
                    format!("has an `{member}` that is no valid JSON Schema {dialect}: {}", violation.sentence);
                report(listing, found, &predicate, violation.help.clone(), out);
            }
            ToolFaultKind::DanglingReference(role) => {
                let predicate =
                    format!("has an `{}` whose reference {} leads nowhere", role.member(), quote(found.node.text()));
                let help =
                    "Include the definition in this schema, since `#` means its own root, or write it out in place.";
                report(listing, found, &predicate, help.into(), out);
            }
            _ => {}
        }
    }
    if let Some(dialect) = listing.tools.unknown_dialect {
        let reason = format!("a tool's schema is in a dialect that we do not know, {}", quote(dialect.text()));
        out.skip("mcp", listing.url.as_str(), reason);
    }
    skip_unreported_faults(listing, out);
}

/// `mcp-tool-duplicate`
pub fn mcp_tool_duplicate(listing: &ServerTools, _: &Facts, out: &mut Sink) {
    for found in listing.faults() {
        if let ToolFaultKind::Duplicate(first) = found.fault {
            let help = "Register each tool once, under a name of its own. If the list has pages, check that they do not overlap.";
            report(listing, found, "is listed twice", help.into(), out).related(first, "first listed here");
        }
    }
    skip_unreported_faults(listing, out);
}

/// `mcp-tool-undescribed`
pub fn mcp_tool_undescribed(listing: &ServerTools, _: &Facts, out: &mut Sink) {
    for found in listing.faults().filter(|found| matches!(found.fault, ToolFaultKind::Undescribed)) {
        let help =
            "Say what it does and when to use it. Most SDKs take this from a docstring or a `description` option.";
        report(listing, found, "has no description, so an agent cannot tell when to use it", help.into(), out);
    }
    skip_unreported_faults(listing, out);
}

/// `mcp-tool-unusable`
pub fn mcp_tool_unusable(listing: &ServerTools, _: &Facts, out: &mut Sink) {
    for found in listing.faults() {
        let (predicate, help) = match found.fault {
            ToolFaultKind::OnlyEmptyObject => (
                format!("takes only an empty object{}", at_property(found)),
                "List its members under `properties`. For a map of free names, make `additionalProperties` true or a schema, and see that no later step closes every object.",
            ),
            ToolFaultKind::ForbiddenMember => (
                format!("requires {}{}, which its schema forbids", quote(found.node.text()), at_property(found)),
                "Describe the member under `properties`, or take it out of `required`. As it is, no value is valid.",
            ),
            _ => continue,
        };
        report(listing, found, &predicate, help.into(), out);
    }
    skip_unreported_faults(listing, out);
}

/// `mcp-no-tools`
pub fn mcp_no_tools(listing: &ServerTools, _: &Facts, out: &mut Sink) {
    if listing.server.offers_nothing() {
        let help = "Register the tools before the server starts to answer. If only a user who has signed in gets any, answer the others with 401.";
        out.report(listing.endpoint, format!("the server at {} offers no tool, resource or prompt", listing.url), help);
    }
}

/// `capabilities-unmatched`
pub fn capabilities_unmatched(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    let Some(offer) = facts.artifact_facts_of(entry.index).filter(|offer| !offer.tools.is_empty()) else { return };
    let is_live = |name: Node| offer.servers.iter().any(|server| server.distinct_names.contains(name.text()));
    if let Some(list) = entry.node.get("capabilities")
        && list.is_array()
        && list.len() > 0
        && !offer.servers.is_empty()
        && offer.servers.iter().all(|server| server.tools_are_whole)
        && !list.items().any(is_live)
    {
        let names = text::list_first(offer.tools.iter().map(|name| quote(name)), "and");
        let help = format!("Free tokens are allowed. If tool names were meant, the server has {names}.");
        out.report(list, "none of these capabilities is a live tool", help);
    }
}

/// Reports a fault in one tool. `predicate` is the rest of a sentence that starts with the tool. The fingerprint holds
/// the tool's name and not its position, so a baseline still matches when the tools are reordered.
pub(super) fn report<'o>(
    listing: &ServerTools,
    found: &ToolFault,
    predicate: &str,
    help: String,
    out: &'o mut Sink,
) -> &'o mut Finding {
    let tool = match found.name() {
        "" => format!("live tool number {}", found.position + 1),
        name => format!("the live tool {}", quote(name)),
    };
    let message = format!("{tool} {predicate}{}", consequence(found.impacts));
    let feature = found.fault.feature().map(|feature| format!("{feature:?}")).unwrap_or_default();
    let cause = format!("{} {} {} {feature}", listing.url, found.name(), found.node.pointer_from(Some(found.tool)));
    let finding = out.report(found.node, message, help).shared_cause(cause);
    for &node in &found.also {
        finding.related(Place::from(node), "and here");
    }
    name_clients(finding, found.impacts)
}

pub(super) fn skip_unreported_faults(listing: &ServerTools, out: &mut Sink) {
    let more = listing.tools.left_out;
    if more > 0 {
        let reason = format!("{} in its tools not shown, past {MAX_OF_A_KIND} of a kind", text::count(more, "fault"));
        out.skip("mcp", listing.url.as_str(), reason);
    }
}
