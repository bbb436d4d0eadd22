//! The faults that one tool has, whatever the server's other tools are.

use super::fault::{DetectedFault, ToolFaultKind, ToolSchemaRole};
use super::{VersionFamily, headers, members, names, schemas, shape, unusable};
use crate::document::Node;
use crate::profiles::clients::Feature;

pub fn examine(tool: Node<'_>, version_family: VersionFamily) -> Vec<DetectedFault<'_>> {
    let mut found = names::faults(tool);
    if !tool.is_object() {
        return found;
    }
    found.extend(members::faults(tool, version_family));
    match tool.get("inputSchema") {
        Some(input) if input.str("type") == Some("object") => {
            found.extend(members::description_fault(tool));
            found.extend(input_faults(input, version_family));
        }
        Some(input) if input.is_object() => {
            let node = input.get("type").unwrap_or(input);
            let mut fault = DetectedFault::new(ToolFaultKind::NoObjectInput, node, [Feature::InputNotObject]);
            if input.str("type") == Some("null") || shape::first_misshapen(input).is_some() {
                fault.add_feature(Feature::MisshapenInput);
            }
            found.push(fault);
        }
        other => {
            let node = other.unwrap_or(tool);
            found.push(DetectedFault::new(ToolFaultKind::NoObjectInput, node, [Feature::MalformedTool]));
        }
    }
    if let Some(output) = tool.get("outputSchema").filter(|output| output.is_object()) {
        found.extend(schemas::examine(output, ToolSchemaRole::Output, version_family));
    }
    found
}

fn input_faults(input: Node<'_>, version_family: VersionFamily) -> Vec<DetectedFault<'_>> {
    let mut found = schemas::examine(input, ToolSchemaRole::Input, version_family);
    if !found.iter().any(|detected| matches!(detected.fault, ToolFaultKind::InvalidSchema(..))) {
        found.extend(unusable::faults(input));
    }
    // Earlier protocol versions do not know `x-mcp-header`, so their clients pass over it.
    if version_family == VersionFamily::Modern {
        found.extend(headers::examine(input));
    }
    found
}
