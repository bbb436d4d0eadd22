//! A tool's input or output schema: whether it is valid, and which features of it some client refuses.

use super::fault::{DetectedFault, ToolFaultKind, ToolSchemaRole};
use super::{VersionFamily, features, shape};
use crate::document::{Kind, Node};
use crate::profiles::clients::{Feature, Impacts};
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
            fault.add_feature(feature);
        } else if let Some(first) = limits.iter_mut().find(|earlier| is_about(earlier, feature)) {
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
    match role {
        ToolSchemaRole::Input => note_misshapen(schema, &mut found),
        ToolSchemaRole::Output => spare_unused_definitions(schema, &mut found),
    }
    found
}

fn is_about(detected: &DetectedFault, feature: Feature) -> bool {
    matches!(detected.fault, ToolFaultKind::Limit(own) | ToolFaultKind::TooNew(own) if own == feature)
}

/// A value that typed clients cannot parse nearly always has a fault already. That fault then names those clients too.
fn note_misshapen<'a>(input: Node<'a>, found: &mut Vec<DetectedFault<'a>>) {
    let Some(node) = shape::first_misshapen(input) else { return };
    let is_invalid = |detected: &DetectedFault| matches!(detected.fault, ToolFaultKind::InvalidSchema(..));
    let at_node = found.iter().position(|detected| detected.node == node || detected.also.contains(&node));
    let nearest = at_node
        .or_else(|| found.iter().position(is_invalid))
        .or_else(|| found.iter().position(|detected| is_about(detected, Feature::TupleItems)));
    match nearest {
        Some(index) => found[index].add_feature(Feature::MisshapenInput),
        None => found.push(DetectedFault::limit(Feature::MisshapenInput, node)),
    }
}

/// No validator compiles a definition that nothing refers to, though one may check it against the meta-schema.
fn spare_unused_definitions<'a>(output: Node<'a>, found: &mut [DetectedFault<'a>]) {
    if found.is_empty() {
        return;
    }
    let unused = references::UnusedDefinitions::of(output);
    for detected in found {
        if unused.contain(detected.node) && detected.also.iter().all(|&node| unused.contain(node)) {
            let is_invalid = matches!(detected.fault, ToolFaultKind::InvalidSchema(..));
            detected.impacts = if is_invalid { Impacts::of(Feature::InvalidOutput) } else { Impacts::NONE };
        }
    }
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
            let feature = if role == ToolSchemaRole::Output { Some(Feature::DanglingOutput) } else { None };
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
        let mut features = match role {
            ToolSchemaRole::Input => invalid_input_features(schema, dialect, node),
            ToolSchemaRole::Output if stops_compiling(&violation) => {
                vec![Feature::InvalidOutput, Feature::UncompilableOutput]
            }
            ToolSchemaRole::Output => vec![Feature::InvalidOutput],
        };
        if violation.problem == Problem::Type {
            features.extend(outline_features(schema, node, version_family));
        }
        found.push(DetectedFault::new(ToolFaultKind::InvalidSchema(role, dialect, violation), node, features));
    }
    found
}

fn invalid_input_features(input: Node, dialect: Dialect, value: Node) -> Vec<Feature> {
    let mut features = vec![Feature::InvalidInput];
    if !is_tuple(value) {
        features.push(Feature::InvalidDraft7Input);
    }
    if dialect == Dialect::Draft2020 && !is_dropped_from_root(input, value) {
        features.push(Feature::InvalidCurrentInput);
    }
    features
}

fn is_tuple(value: Node) -> bool {
    value.is_array() && value.own_key().is_some_and(|key| key.text() == "items")
}

fn is_unset_keyword(schema: Node, value: Node) -> bool {
    value.kind() == Kind::Null && value.parent() == Some(schema)
}

/// A client that tidies the root removes its nulls, and keeps only the properties of its alternatives.
fn is_dropped_from_root(input: Node, value: Node) -> bool {
    let pointer = value.pointer_from(Some(input));
    match pointer.split('/').collect::<Vec<_>>()[..] {
        ["", "anyOf" | "oneOf" | "allOf", _, keyword, ..] => keyword != "properties",
        _ => is_unset_keyword(input, value),
    }
}

/// Whether a validator that reads every schema as draft 7, which has tuples, cannot compile one with this violation.
fn stops_compiling(violation: &Violation) -> bool {
    let key = violation.node.own_key().or_else(|| violation.node.parent()?.own_key());
    let keyword = key.map_or("", Node::text);
    let is_mistyped = violation.problem == Problem::Type && !is_tuple(violation.node);
    keyword == "type" || (is_mistyped && !ANNOTATIONS.contains(&keyword))
}

/// MCP's own schema describes `$schema`, `properties` and `required`, so the SDKs parse those with the tool.
fn outline_features(schema: Node, mistyped: Node, version_family: VersionFamily) -> Vec<Feature> {
    let is_unset = is_unset_keyword(schema, mistyped);
    if schema.get("$schema") == Some(mistyped) && !is_unset {
        return vec![Feature::MistypedDialect];
    }
    let mut outline = ["properties", "required"].into_iter().filter_map(|member| schema.get(member));
    if !outline.any(|member| member == mistyped || Some(member) == mistyped.parent()) {
        return Vec::new();
    }
    let mut features = Vec::new();
    // In JavaScript an array passes for an object.
    if !(mistyped.is_array() && mistyped.parent() == schema.get("properties")) {
        features.push(Feature::Outline);
    }
    if version_family == VersionFamily::Handshake && !is_unset {
        features.push(Feature::LegacyOutline);
    }
    features
}
