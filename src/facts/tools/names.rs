//! The names of tools: those that a client refuses, and those that it cannot tell apart.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::fault::{DetectedFault, ToolFaultKind};
use crate::document::Node;
use crate::profiles::clients::{Client, Feature, Impact, Impacts, Limit};

/// How many characters are left at the start of a name whose middle a client cuts out, after its shortest prefix.
const KEPT_AT_START: usize = 24;
const KEPT_AT_END: usize = 30;

/// The faults of one tool's name, whatever the other names are.
pub fn faults(tool: Node<'_>) -> Vec<DetectedFault<'_>> {
    let Some(node) = tool.string("name") else {
        let node = tool.get("name").unwrap_or(tool);
        return vec![DetectedFault::new(ToolFaultKind::Nameless, node, [Feature::MalformedTool])];
    };
    let name = node.text();
    let Some(first) = name.chars().next() else {
        return vec![DetectedFault::new(ToolFaultKind::Nameless, node, [Feature::EmptyName, Feature::NameCharacter])];
    };
    let length = name.chars().count();
    let has_refused_character = |limit: &Limit| !name.chars().all(|character| limit.allows(character));
    let mut found = Vec::new();
    found.extend(DetectedFault::past_limit(Feature::NameCharacter, node, has_refused_character));
    found.extend(DetectedFault::past_limit(Feature::LongName, node, |limit| limit.is_exceeded_by(length)));
    if first.is_ascii_digit() || "-.:".contains(first) {
        found.push(DetectedFault::limit(Feature::NameStart, node));
    }
    found
}

/// The names of the tools so far.
#[derive(Default)]
pub struct SeenNames<'a> {
    as_listed: HashMap<&'a str, Node<'a>>,
    /// The same names, as each client that renames tools has them.
    as_renamed: HashMap<(Client, Cow<'a, str>), Node<'a>>,
}

impl<'a> SeenNames<'a> {
    /// Adds a tool's name. Gives a fault if an earlier tool has that name, or gets the same one in some client.
    pub fn clashes(&mut self, tool: Node<'a>) -> Option<DetectedFault<'a>> {
        let name = tool.string("name").filter(|name| !name.text().is_empty())?;
        if let Some(&first) = self.as_listed.get(name.text()) {
            return Some(DetectedFault::new(ToolFaultKind::Duplicate(first), name, [Feature::RepeatedName]));
        }
        self.as_listed.insert(name.text(), name);

        let mut earlier = None;
        let mut confused = Vec::new();
        for impact @ Impact { client, limit } in Impacts::of(Feature::CollidingNames).iter() {
            match self.as_renamed.entry((client, renamed(name.text(), limit))) {
                Entry::Occupied(first) => {
                    earlier = Some(*first.get());
                    confused.push(impact);
                }
                Entry::Vacant(free) => {
                    free.insert(name);
                }
            }
        }
        let kind = ToolFaultKind::Limit(Feature::CollidingNames);
        Some(DetectedFault { fault: kind, node: name, also: vec![earlier?], impacts: confused.into_iter().collect() })
    }
}

/// A client writes `_` for each UTF-16 unit that it does not allow, and may cut the middle out of a long name.
fn renamed<'a>(name: &'a str, limit: &Limit) -> Cow<'a, str> {
    if name.chars().all(|character| limit.allows(character)) && !limit.is_exceeded_by(name.len()) {
        return name.into();
    }
    let mut ascii = String::new();
    for character in name.chars() {
        if limit.allows(character) {
            ascii.push(character);
        } else {
            ascii += &"_".repeat(character.len_utf16());
        }
    }
    if limit.is_exceeded_by(ascii.len()) && ascii.len() > KEPT_AT_START + KEPT_AT_END {
        ascii.replace_range(KEPT_AT_START..ascii.len() - KEPT_AT_END, "...");
    }
    ascii.into()
}
