//! The faults that one tool has, whatever the server's other tools are.

use std::sync::LazyLock;

use super::fault::{DetectedFault, ToolFaultKind, ToolSchemaRole};
use super::{VersionFamily, headers, schemas};
use crate::document::{Kind, Node};
use crate::profiles::clients::Feature;
use crate::schema::Schema;

static MEMBERS: LazyLock<Schema> = LazyLock::new(|| Schema::new(include_str!("../../../schemas/mcp-tool.json")));

pub fn examine(tool: Node<'_>, version_family: VersionFamily) -> Vec<DetectedFault<'_>> {
    let mut found = name_faults(tool);
    if !tool.is_object() {
        return found;
    }
    found.extend(mistyped_members(tool));
    match tool.get("inputSchema") {
        Some(input) if input.str("type") == Some("object") => {
            if let Some(fault) = undescribed(tool) {
                found.push(fault);
            }
            found.extend(schemas::examine(input, ToolSchemaRole::Input, version_family));
            // Earlier protocol versions do not know `x-mcp-header`, so their clients pass over it.
            if version_family == VersionFamily::Modern
                && let Some(fault) = headers::examine(input)
            {
                found.push(fault);
            }
        }
        other => {
            let node = other.map_or(tool, |input| input.get("type").unwrap_or(input));
            found.push(DetectedFault::new(ToolFaultKind::NoObjectInput, node, [Feature::MalformedTool]));
        }
    }
    if let Some(output) = tool.get("outputSchema").filter(|output| output.is_object()) {
        found.extend(schemas::examine(output, ToolSchemaRole::Output, version_family));
    }
    found
}

/// Every name gets the two possible faults of length and characters, and each client's limit decides if they apply.
fn name_faults(tool: Node<'_>) -> Vec<DetectedFault<'_>> {
    let Some(name) = tool.string("name") else {
        return vec![DetectedFault::new(
            ToolFaultKind::Nameless,
            tool.get("name").unwrap_or(tool),
            [Feature::MalformedTool],
        )];
    };
    let Some(first) = name.text().chars().next() else {
        return vec![DetectedFault::new(ToolFaultKind::Nameless, name, [Feature::NameCharacter])];
    };
    let mut found =
        vec![DetectedFault::limit(Feature::NameCharacter, name), DetectedFault::limit(Feature::LongName, name)];
    if first.is_ascii_digit() || "-.:".contains(first) {
        found.push(DetectedFault::limit(Feature::NameStart, name));
    }
    found
}

/// A serialiser that writes `null` for what is unset does so all over a tool, and that is one cause.
fn mistyped_members(tool: Node<'_>) -> Vec<DetectedFault<'_>> {
    let mut found = Vec::new();
    let mut null_fault: Option<DetectedFault> = None;
    for violation in MEMBERS.violations(tool, "the tool") {
        let node = violation.node;
        if node.kind() != Kind::Null {
            found.push(DetectedFault::new(ToolFaultKind::Mistyped(violation), node, [Feature::MalformedTool]));
        } else if let Some(first) = &mut null_fault {
            first.add_place(node);
        } else {
            null_fault = Some(DetectedFault::new(ToolFaultKind::Mistyped(violation), node, [Feature::NullMember]));
        }
    }
    if let Some(fault) = null_fault {
        found.push(fault);
    }
    found
}

fn undescribed(tool: Node<'_>) -> Option<DetectedFault<'_>> {
    let Some(description) = tool.get("description") else {
        return Some(DetectedFault::new(ToolFaultKind::Undescribed, tool.get("name").unwrap_or(tool), []));
    };
    let text = description.as_str()?;
    if text.is_empty() {
        Some(DetectedFault::new(ToolFaultKind::Undescribed, description, [Feature::EmptyDescription]))
    } else if text.trim().is_empty() {
        Some(DetectedFault::new(ToolFaultKind::Undescribed, description, []))
    } else {
        None
    }
}
