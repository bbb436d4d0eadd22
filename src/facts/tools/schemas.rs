//! A tool's input or output schema: whether it is valid, and which features of it some client refuses.

use super::fault::{DetectedFault, ToolFaultKind, ToolSchemaRole};
use super::{VersionFamily, features};
use crate::document::{Kind, Node};
use crate::profiles::clients::Feature;
use crate::schema::{Dialect, Problem, Violation, references};

const MAX_DANGLING: usize = 20;
/// Keywords that a validator does not compile, so that it does not mind their type.
const ANNOTATIONS: [&str; 8] =
    ["$schema", "$comment", "title", "description", "examples", "deprecated", "readOnly", "writeOnly"];

pub fn unknown_dialect(tool: Node<'_>) -> Option<Node<'_>> {
    let mut schemas =
        [ToolSchemaRole::Input, ToolSchemaRole::Output].into_iter().filter_map(|role| tool.get(role.member()));
    schemas.find(|&schema| Dialect::of(schema).is_none())?.get("$schema")
}

pub fn examine(schema: Node<'_>, role: ToolSchemaRole, version_family: VersionFamily) -> Vec<DetectedFault<'_>> {
    let unresolved = references::unresolved(schema);
    let mut found = invalid_values(schema, role, version_family);
    found.extend(dangling_references(&unresolved.dangling, role));
    let invalid_count = found.len();
    let mut note = |feature: Feature, node| {
        let (invalid, limits) = found.split_at_mut(invalid_count);
        // An invalid value already has a fault, which then also names the clients that refuse this feature.
        if let Some(fault) = invalid.iter_mut().find(|fault| fault.node == node) {
            fault.features.push(feature);
        } else if let Some(first) = limits.iter_mut().find(|earlier| earlier.features[0] == feature) {
            first.add_place(node);
        } else {
            found.push(valid_or_too_new(feature, node, version_family));
        }
    };
    let external = match role {
        ToolSchemaRole::Input => {
            features::of_input(schema, &mut note);
            Feature::ExternalReference
        }
        ToolSchemaRole::Output => {
            features::of_output(schema, &mut note);
            Feature::OutputExternalReference
        }
    };
    for reference in unresolved.external {
        note(external, reference);
    }
    found
}

fn valid_or_too_new(feature: Feature, node: Node<'_>, version_family: VersionFamily) -> DetectedFault<'_> {
    match (feature, version_family) {
        (Feature::BooleanProperty, VersionFamily::Handshake) => {
            DetectedFault::new(ToolFaultKind::TooNew(feature), node, [feature])
        }
        (Feature::OutputNotObject, VersionFamily::Handshake) => {
            DetectedFault::new(ToolFaultKind::TooNew(feature), node, [feature, Feature::LegacyOutline])
        }
        _ => DetectedFault::limit(feature, node),
    }
}

/// Gives one fault for each missing target, however often it is referred to.
fn dangling_references<'a>(references: &[Node<'a>], role: ToolSchemaRole) -> Vec<DetectedFault<'a>> {
    let mut found = Vec::<DetectedFault>::new();
    for &reference in references {
        if found.len() < MAX_DANGLING && found.iter().all(|earlier| earlier.node.text() != reference.text()) {
            let feature = (role == ToolSchemaRole::Output).then_some(Feature::DanglingOutput);
            found.push(DetectedFault::new(ToolFaultKind::DanglingReference(role), reference, feature));
        }
    }
    found
}

fn invalid_values(schema: Node<'_>, role: ToolSchemaRole, version_family: VersionFamily) -> Vec<DetectedFault<'_>> {
    let Some(dialect) = Dialect::of(schema) else { return Vec::new() };
    let mut found = Vec::new();
    for violation in dialect.violations(schema) {
        let node = violation.node;
        let mut features =
            vec![if role == ToolSchemaRole::Input { Feature::InvalidInput } else { Feature::InvalidOutput }];
        if role == ToolSchemaRole::Output && stops_compiling(&violation) {
            features.push(Feature::UncompilableOutput);
        }
        if violation.problem == Problem::Type && is_in_outline(schema, node) {
            features.push(Feature::Outline);
            let is_unset = node.kind() == Kind::Null && node.parent() == Some(schema);
            if version_family == VersionFamily::Handshake && !is_unset {
                features.push(Feature::LegacyOutline);
            }
        }
        found.push(DetectedFault::new(ToolFaultKind::InvalidSchema(role, dialect, violation), node, features));
    }
    found
}

/// Whether the TypeScript SDK's validator cannot compile a schema with this violation.
fn stops_compiling(violation: &Violation) -> bool {
    let key = violation.node.own_key().or_else(|| violation.node.parent()?.own_key());
    let keyword = key.map_or("", Node::text);
    // That validator reads every schema as draft 7, which has tuples.
    let is_tuple = keyword == "items" && violation.node.is_array();
    keyword == "type" || (violation.problem == Problem::Type && !is_tuple && !ANNOTATIONS.contains(&keyword))
}

/// Whether a node is in `properties` or `required`. MCP's own schema describes those two, so the SDKs parse them.
fn is_in_outline(schema: Node, node: Node) -> bool {
    let mut outline = ["properties", "required"].into_iter().filter_map(|member| schema.get(member));
    outline.any(|member| member == node || Some(member) == node.parent())
}
