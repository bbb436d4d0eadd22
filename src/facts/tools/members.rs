//! The members of a tool besides its name and its schemas.

use std::sync::LazyLock;

use super::VersionFamily;
use super::fault::{DetectedFault, ToolFaultKind};
use crate::document::{Kind, Node};
use crate::facts::mcp::reads_as_boolean;
use crate::profiles::clients::{Feature, Limit};
use crate::schema::Schema;

static MEMBERS: LazyLock<Schema> = LazyLock::new(|| Schema::new(include_str!("../../../schemas/mcp-tool.json")));

pub fn faults(tool: Node<'_>, version_family: VersionFamily) -> Vec<DetectedFault<'_>> {
    let mut found = mistyped(tool, version_family);
    if let Some(support) = tool.find("/execution/taskSupport").filter(|support| support.text() == "required") {
        found.push(DetectedFault::limit(Feature::TaskRequired, support));
    }
    if let Some(visibility) = tool.find("/_meta/ui/visibility").filter(|visibility| visibility.kind() != Kind::Null) {
        if !visibility.is_array() {
            found.push(DetectedFault::limit(Feature::UnreadableVisibility, visibility));
        } else if visibility.items().all(|audience| audience.text() != "model") {
            found.push(DetectedFault::limit(Feature::HiddenFromModel, visibility));
        }
    }
    let annotations = tool.get("annotations").or(tool.get("name")).unwrap_or(tool);
    let lacks_any = |limit: &Limit| missing_annotations(tool, limit).next().is_some();
    found.extend(DetectedFault::past_limit(Feature::MissingAnnotations, annotations, lacks_any));
    found
}

/// The annotations that a limit requires and the tool lacks. A title may also be a member of the tool itself.
pub fn missing_annotations<'l>(tool: Node, limit: &'l Limit) -> impl Iterator<Item = &'l str> {
    let is_set = |holder: Node, name: &str| holder.get(name).is_some_and(|value| value.kind() != Kind::Null);
    let has = move |name: &str| {
        let is_annotated = tool.get("annotations").is_some_and(|annotations| is_set(annotations, name));
        is_annotated || (name == "title" && is_set(tool, name))
    };
    limit.requires.iter().map(String::as_str).filter(move |name| !has(name))
}

/// A serialiser that writes `null` for what is unset does so all over a tool, so that counts as one fault.
fn mistyped(tool: Node<'_>, version_family: VersionFamily) -> Vec<DetectedFault<'_>> {
    let mut found = Vec::new();
    let mut null_fault: Option<DetectedFault> = None;
    for violation in MEMBERS.violations(tool, "the tool") {
        let node = violation.node;
        if node.kind() != Kind::Null {
            let features = mistyped_features(tool, node, version_family);
            found.push(DetectedFault::new(ToolFaultKind::Mistyped(violation), node, features));
        } else if let Some(first) = &mut null_fault {
            first.add_place(node);
        } else {
            null_fault = Some(DetectedFault::new(ToolFaultKind::Mistyped(violation), node, [Feature::NullMember]));
        }
    }
    found.extend(null_fault);
    found
}

fn mistyped_features(tool: Node, value: Node, version_family: VersionFamily) -> Vec<Feature> {
    let pointer = value.pointer_from(Some(tool));
    if pointer.starts_with("/execution") {
        return match version_family {
            VersionFamily::Modern => vec![Feature::MalformedExecution],
            VersionFamily::Handshake => vec![Feature::MalformedExecution, Feature::EarlyMalformedExecution],
        };
    }
    if pointer.ends_with("Hint") && reads_as_boolean(value) {
        return vec![Feature::QuotedHint];
    }
    vec![Feature::MalformedTool]
}

pub fn description_fault(tool: Node<'_>) -> Option<DetectedFault<'_>> {
    let Some(description) = tool.get("description") else {
        return Some(DetectedFault::new(ToolFaultKind::Undescribed, tool.get("name").unwrap_or(tool), []));
    };
    let text = description.as_str()?;
    if text.is_empty() {
        Some(DetectedFault::new(ToolFaultKind::Undescribed, description, [Feature::EmptyDescription]))
    } else if text.trim().is_empty() {
        Some(DetectedFault::new(ToolFaultKind::Undescribed, description, []))
    } else {
        let length = text.chars().count();
        DetectedFault::past_limit(Feature::LongDescription, description, |limit| limit.is_exceeded_by(length))
    }
}
