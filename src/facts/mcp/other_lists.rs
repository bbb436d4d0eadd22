//! Whether a server that declares prompts or resources can list them.

use std::sync::Arc;

use super::connection::violation;
use super::{ConnectionCause, ConnectionFault, ProtocolViolation, members, refusal};
use crate::document::{Kind, Node};
use crate::facts::failed_requests::is_general_failure;
use crate::profiles::clients::{Feature, Impacts};
use crate::site::mcp::{LIST_TEMPLATES, METHOD_NOT_FOUND, McpExchange, OTHER_LISTS, VersionFamily};

/// The types of the optional members of a prompt, a prompt's argument, a resource and a template.
const ITEM_ALLOWS: [(&str, Kind); 9] = [
    ("title", Kind::String),
    ("description", Kind::String),
    ("mimeType", Kind::String),
    ("size", Kind::Number),
    ("required", Kind::Boolean),
    ("arguments", Kind::Array),
    ("icons", Kind::Array),
    ("annotations", Kind::Object),
    ("_meta", Kind::Object),
];
const RESULT_ALLOWS: [(&str, Kind); 2] = [("nextCursor", Kind::String), ("_meta", Kind::Object)];

/// How a list of prompts or resources departs from MCP's schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ListDefect {
    ItemNotAnObject,
    Missing(&'static str),
    WrongType { member: &'static str, expected: Kind, found: Kind },
}

/// The first fault in each of these lists.
pub fn faults(lists: &[Arc<McpExchange>], version_family: VersionFamily) -> Vec<ConnectionFault<'_>> {
    let mut faults = Vec::new();
    for list in lists {
        let Some(&(_, method, member)) = OTHER_LISTS.iter().find(|(_, method, _)| *method == list.method) else {
            continue;
        };
        let Some(result) = list.result() else {
            faults.extend(failure(list, method, version_family));
            continue;
        };
        if let Some((node, defect)) = first_defect(result, member) {
            // No known client asks for templates while it connects.
            let impacts =
                if method == LIST_TEMPLATES { Impacts::NONE } else { Impacts::of(Feature::OtherListMalformed) };
            let fault = violation(list, ProtocolViolation::OtherListMalformed { method, defect }, impacts);
            faults.push(ConnectionFault { at: Some(node.into()), ..fault });
        } else if version_family == VersionFamily::Modern
            && let Some(fault) = members::modern_faults(result).into_iter().next()
        {
            faults.push(ConnectionFault { cause: fault.cause, exchange: list, at: fault.at, impacts: Impacts::NONE });
        }
    }
    faults
}

fn failure<'a>(
    list: &'a McpExchange,
    method: &'static str,
    version_family: VersionFamily,
) -> Option<ConnectionFault<'a>> {
    // A login, a rate limit or one of our own limits says nothing about the list.
    let is_unknown = matches!(refusal::classify(list)?, ConnectionCause::Blocked | ConnectionCause::ReplyPastLimit);
    if !list.is_failed_list() || is_unknown || is_general_failure(&list.fetched) {
        return None;
    }
    // The modern protocol sends this error with 404.
    let is_passed_over =
        list.error_code() == Some(METHOD_NOT_FOUND) && (list.is_success() || version_family == VersionFamily::Modern);
    let impacts = if is_passed_over { Impacts::NONE } else { Impacts::of(Feature::OtherListFails) };
    Some(violation(list, ProtocolViolation::OtherListFails(method), impacts))
}

/// `member` is the one that holds the list.
fn first_defect<'a>(result: Node<'a>, member: &'static str) -> Option<(Node<'a>, ListDefect)> {
    let item_requires: &[(&str, Kind)] = match member {
        "resources" => &[("name", Kind::String), ("uri", Kind::String)],
        "resourceTemplates" => &[("name", Kind::String), ("uriTemplate", Kind::String)],
        _ => &[("name", Kind::String)],
    };
    if let Some(defect) = object_defect(result, &[(member, Kind::Array)], &RESULT_ALLOWS) {
        return Some(defect);
    }
    for item in result.list(member) {
        if let Some(defect) = object_defect(item, item_requires, &ITEM_ALLOWS) {
            return Some(defect);
        }
        for argument in item.list("arguments") {
            if let Some(defect) = object_defect(argument, &[("name", Kind::String)], &ITEM_ALLOWS) {
                return Some(defect);
            }
        }
    }
    None
}

fn object_defect<'a>(
    object: Node<'a>,
    required: &[(&'static str, Kind)],
    optional: &[(&'static str, Kind)],
) -> Option<(Node<'a>, ListDefect)> {
    if !object.is_object() {
        return Some((object, ListDefect::ItemNotAnObject));
    }
    if let Some(&(member, _)) = required.iter().find(|(member, _)| !object.has(member)) {
        return Some((object, ListDefect::Missing(member)));
    }
    for &(member, expected) in required.iter().chain(optional) {
        if let Some(value) = object.get(member)
            && value.kind() != expected
        {
            return Some((value, ListDefect::WrongType { member, expected, found: value.kind() }));
        }
    }
    None
}
