//! Valid MCP that a chosen client refuses.

use super::{Finding, Rule, Sink, tools};
use crate::document::Node;
use crate::facts::Facts;
use crate::facts::tools::{ServerTools, ToolFault, missing_annotations};
use crate::named::Named;
use crate::profiles::clients::{Effect, Evidence, Feature, Impact, Impacts};
use crate::schema::pattern::refused_by_javascript;
use crate::text::{self, quote};

/// `mcp-client-limit`
pub fn mcp_client_limit(listing: &ServerTools, _: &Facts, out: &mut Sink) {
    report_limits(listing, Rule::McpClientLimit, out);
}

/// `mcp-client-caveat`
pub fn mcp_client_caveat(listing: &ServerTools, _: &Facts, out: &mut Sink) {
    report_limits(listing, Rule::McpClientCaveat, out);
}

/// Which of the two rules reports a feature that has these effects on the chosen clients.
pub(super) fn rule_for(feature: Feature, impacts: Impacts) -> Rule {
    if impacts.is_harmful() && !feature.is_deliberate() { Rule::McpClientLimit } else { Rule::McpClientCaveat }
}

/// A finding moves between the two rules as the clients or their profiles change, and a baseline must still match it.
pub(super) fn other_rule(rule: Rule) -> Rule {
    if rule == Rule::McpClientLimit { Rule::McpClientCaveat } else { Rule::McpClientLimit }
}

fn report_limits(listing: &ServerTools, rule: Rule, out: &mut Sink) {
    for &(feature, impacts) in &listing.limits {
        if rule_for(feature, impacts) == rule {
            let (predicate, help) = describe_server_limit(feature, listing, impacts);
            let message = format!("the server at {} {predicate}{}", listing.url, consequence(impacts));
            let key = format!("{feature:?}");
            let finding = out.report(listing.endpoint, message, help).key(&key);
            name_clients(finding, impacts).add_legacy_identity(other_rule(rule), listing.endpoint, key);
        }
    }
    for found in listing.faults() {
        if let Some(feature) = found.fault.feature()
            && rule_for(feature, found.impacts) == rule
        {
            let (predicate, help) =
                describe_member_limit(feature, found).unwrap_or_else(|| describe_schema_limit(feature, found));
            tools::report(listing, found, &predicate, help, out).add_legacy_identity(other_rule(rule), found.node, "");
        }
    }
    tools::skip_unreported_faults(listing, out);
}

/// The end of a message, which says what each client loses: "; tools are lost in claude and vscode".
pub(super) fn consequence(impacts: Impacts) -> String {
    let mut clauses = String::new();
    let (directories, clients): (Vec<Impact>, Vec<Impact>) =
        impacts.iter().partition(|impact| impact.client.is_directory());
    let mut add = |loss: &str, group: &[Impact], effects: &[Effect]| {
        let affected = group.iter().filter(|impact| effects.contains(&impact.limit.effect));
        let names = text::join(affected.map(|impact| impact.client.id()), "and");
        if !names.is_empty() {
            clauses += &format!("; {loss} {names}");
        }
    };
    add("the whole server fails in", &clients, &[Effect::Fails]);
    add("tools are lost in", &clients, &[Effect::Limited]);
    add("a listing would be refused by", &directories, &[Effect::Fails, Effect::Limited]);
    clauses
}

/// Names the clients, and how each one's limit is known.
pub(super) fn name_clients(finding: &mut Finding, impacts: Impacts) -> &mut Finding {
    let lines: Vec<String> = impacts.iter().map(provenance).collect();
    if !lines.is_empty() {
        finding.detail(lines.join("\n"));
    }
    finding.clients(impacts.iter().map(|impact| impact.client))
}

fn provenance(Impact { client, limit }: Impact) -> String {
    let source = &limit.source;
    let line = match (source.evidence, &source.version) {
        (Evidence::Run, Some(version)) => format!("{}: seen by running {version}", client.id()),
        (evidence, _) => format!("{}: {}, {}", client.id(), evidence.id(), source.url),
    };
    match &limit.remark {
        Some(remark) => format!("{line} ({remark})"),
        None => line,
    }
}

fn strictest_bound(impacts: Impacts) -> usize {
    impacts.iter().filter_map(|impact| impact.limit.max).min().unwrap_or_default()
}

/// Gives the rest of a sentence that starts "the server at URL", and the help.
fn describe_server_limit(feature: Feature, listing: &ServerTools, impacts: Impacts) -> (String, &'static str) {
    match feature {
        Feature::ModernOnly => (
            "speaks only MCP 2026-07-28, and refuses `initialize`".into(),
            "Serve the earlier versions too, as the official SDKs do by default. In TypeScript, remove `legacy: 'reject'`.",
        ),
        Feature::SseOnly => (
            "has only the deprecated HTTP+SSE transport".into(),
            "Serve Streamable HTTP too, and list it first in the card.",
        ),
        Feature::SeveralPages => (
            "lists its tools on several pages, and some clients read only the first".into(),
            "List every tool on one page. In most SDKs that is the default, so remove the page size.",
        ),
        _ => (
            format!(
                "has {}, past the limit of {}",
                text::count(listing.server.distinct_names.len(), "tool"),
                strictest_bound(impacts)
            ),
            "Merge related tools, or split the server. The limit is shared with the user's other tools.",
        ),
    }
}

/// Gives the rest of a sentence that starts with the tool, and the help. It is `None` for a limit on schemas.
fn describe_member_limit(feature: Feature, found: &ToolFault) -> Option<(String, String)> {
    let name = found.name();
    Some(match feature {
        Feature::LongName => (
            format!(
                "has a name of {} characters, past the limit of {}",
                name.chars().count(),
                strictest_bound(found.impacts)
            ),
            "Shorten it well below the limit, since clients put the server's name before it.".into(),
        ),
        Feature::NameCharacter => {
            let is_refused = |character: &char| found.impacts.iter().any(|impact| !impact.limit.allows(*character));
            let first = name.chars().find(is_refused).unwrap_or_default();
            let shown = if first == ' ' { "a space".into() } else { quote(&first.to_string()) };
            let help = "Use only ASCII letters, digits, `_` and `-`. The name for people goes in `title`.";
            (format!("has {shown} in its name"), help.into())
        }
        Feature::NameStart => {
            ("has a name that starts with neither a letter nor `_`".into(), "Start it with a letter.".into())
        }
        Feature::CollidingNames => (
            format!("gets the same name as {} when a client renames it", quote(found.also.first()?.text())),
            "Use only ASCII letters, digits, `_` and `-`, and let long names differ near their start or end.".into(),
        ),
        Feature::LongDescription => (
            format!(
                "has a description of {} characters, which {} cuts short at {}",
                text::thousands(found.node.text().chars().count()),
                text::join(found.impacts.iter().map(|impact| impact.client.id()), "or"),
                text::thousands(strictest_bound(found.impacts))
            ),
            "Say first what it does and when to use it. Move details into the arguments' descriptions.".into(),
        ),
        Feature::TaskRequired => (
            "can be called only as a task".into(),
            "If clients without tasks should call it too, set `taskSupport` to \"optional\".".into(),
        ),
        Feature::HiddenFromModel => (
            "is hidden from the model".into(),
            "That is right for a tool that only an app calls. Otherwise add \"model\" to `visibility`.".into(),
        ),
        Feature::UnreadableVisibility => {
            ("has a `visibility` that is no list".into(), "Write a list, such as [\"model\", \"app\"].".into())
        }
        Feature::MissingAnnotations => {
            let mut missing: Vec<&str> = Vec::new();
            for name in found.impacts.iter().flat_map(|impact| missing_annotations(found.tool, impact.limit)) {
                if !missing.contains(&name) {
                    missing.push(name);
                }
            }
            let help = "Give every tool a `title`, and set each hint under `annotations`, even where it is false.";
            (format!("lacks {}", text::join(missing.into_iter().map(quote), "and")), help.into())
        }
        _ => return None,
    })
}

fn describe_schema_limit(feature: Feature, found: &ToolFault) -> (String, String) {
    let written = quote(found.node.text());
    let (what, help): (String, &str) = match feature {
        Feature::ArgumentName => {
            let help = "Name arguments with 1 to 64 ASCII letters, digits, `_`, `.` and `-`.";
            return (format!("has an argument named {written}"), help.into());
        }
        Feature::RootCombinator => (
            format!("{written} at the root of its `inputSchema`"),
            "List every argument under `properties`, and say in the description which go together. Nested alternatives are fine.",
        ),
        Feature::NoProperties => (
            "an `inputSchema` without `properties`, which some models' APIs refuse unless the client adds it".into(),
            "Add \"properties\": {}.",
        ),
        Feature::ExternalReference => (
            format!("a reference to {written}, which clients must not fetch"),
            "Copy what it refers to into the schema's `$defs`.",
        ),
        Feature::OutputExternalReference => (
            format!("an `outputSchema` that refers to {written}"),
            "Copy what it refers to into the schema's `$defs`. Clients fetch no schema.",
        ),
        Feature::OutputNotObject => (
            "an `outputSchema` that is not of type object".into(),
            "Wrap the result in an object, at least for clients that begin with `initialize`.",
        ),
        Feature::OutputPattern => (
            format!(
                "an output `pattern` that JavaScript refuses in Unicode mode ({})",
                refused_by_javascript(found.node.text()).unwrap_or_default()
            ),
            "Close every bracket, escape only characters that have a meaning, and use no inline flags or Python-style groups.",
        ),
        Feature::JavaScriptOutputPattern => (
            "an output `pattern` that only JavaScript understands".into(),
            "Write it without `\\p`, `\\k`, `\\u{…}` and named groups, which Python's `re` lacks, or leave it out.",
        ),
        Feature::OutputKeyword => (
            format!(
                "a form of {} in its `outputSchema` that Ajv refuses",
                quote(found.node.own_key().map_or("", Node::text))
            ),
            "Write `$id` for `id`, a null type for `nullable`, and a number for an exclusive bound. Leave no `enum` empty.",
        ),
        _ => {
            let (what, help) = describe_argument_limit(feature);
            (format!("{what}{}", at_property(found)), help)
        }
    };
    (format!("has {what}"), help.into())
}

fn describe_argument_limit(feature: Feature) -> (&'static str, &'static str) {
    const TUPLE: &str = "Give `items` one schema, with `minItems` and `maxItems`. In zod, `z.array().length()` does.";
    match feature {
        Feature::BooleanProperty => ("a boolean as a schema", "Give the property a type, or write {} for `true`."),
        Feature::ArrayWithoutItems => (
            "an array without an `items` schema",
            "Add `items`; {} allows anything. For a tuple, use a list of one type with `minItems` and `maxItems`.",
        ),
        Feature::MisshapenInput => {
            ("a keyword of a type that some clients cannot parse", "Give it the type that JSON Schema 2020-12 states.")
        }
        Feature::TupleItems => ("a list under `items`", TUPLE),
        Feature::BooleanBound => {
            ("a boolean exclusive bound", "Move to JSON Schema 2020-12, where the keyword holds the bound itself.")
        }
        Feature::NumericExclusiveMinimum => ("a numeric `exclusiveMinimum`", "Use `minimum`."),
        Feature::TypeList => {
            ("a list under `type`", "Give one type. To make an argument optional, leave it out of `required`.")
        }
        Feature::NullAlternative => {
            ("an alternative of type null", "Give one type, and leave the argument out of `required`.")
        }
        Feature::Const => ("`const`", "Use an `enum` of one string."),
        Feature::EmptyEnumValue => {
            ("an empty string in an `enum`", "Give that choice a name, or make the argument optional.")
        }
        Feature::NonStringEnum => {
            ("an `enum` of other than strings", "Use strings, or list the values in the description.")
        }
        Feature::UntypedProperty => ("a property without a `type`", "Add a `type`."),
        _ => ("a `$ref`", "Write the schema out in place."),
    }
}

/// The nearest property that contains the fault, as " at `name`". It is empty if there is none.
pub(super) fn at_property(found: &ToolFault) -> String {
    let ancestors = std::iter::successors(Some(found.node), |node| node.parent());
    let mut within_tool = ancestors.take_while(|&node| node != found.tool);
    let is_property = |node: &Node| node.parent().and_then(Node::own_key).is_some_and(|key| key.text() == "properties");
    match within_tool.find(is_property).and_then(Node::own_key) {
        Some(name) => format!(" at {}", quote(name.text())),
        None => String::new(),
    }
}
