//! A server's live tools, and what each client makes of them.

mod fault;
mod features;
mod headers;
mod schemas;
mod servers;
#[cfg(test)]
mod tests;
mod tool;

use std::collections::hash_map::Entry;
use std::mem::discriminant;

use foldhash::HashMap;

pub use fault::{HeaderFault, ToolFault, ToolFaultKind};
pub use servers::{ServerTools, observe};

use crate::document::Node;
use crate::profiles::clients::{Client, ClientStatus, Feature, Impacts, Limit};
use crate::site::mcp::VersionFamily;
use fault::DetectedFault;

/// How many faults of one kind are kept for one server.
pub const MAX_OF_A_KIND: usize = 50;

/// How a server listed its tools.
pub struct ListingContext<'a> {
    pub version_family: VersionFamily,
    /// The list was read to its end. Otherwise a repeated name may only be a repeated page.
    pub is_whole: bool,
    /// The tools that were also listed to a client that began with `initialize`, by name.
    pub for_older_clients: HashMap<&'a str, Node<'a>>,
}

impl ListingContext<'_> {
    /// Whether older clients got the tool without this feature. Some SDKs rewrite for them what only 2026-07-28 allows.
    fn spares_older_clients(&self, tool: Node, feature: Feature) -> bool {
        if !matches!(feature, Feature::OutputNotObject | Feature::BooleanProperty) {
            return false;
        }
        let Some(&older) = tool.str("name").and_then(|name| self.for_older_clients.get(name)) else { return false };
        !tool::examine(older, self.version_family).iter().any(|found| found.features.contains(&feature))
    }
}

/// The faults in one server's tools, and each client's resulting status.
#[derive(Default)]
pub struct CheckedTools<'a> {
    /// The faults, in the order of the tools.
    pub faults: Vec<ToolFault<'a>>,
    /// How many more there are, past [`MAX_OF_A_KIND`]. They still count towards `worst`.
    pub left_out: usize,
    /// The `$schema` of the first schema that could not be validated, since we do not know its dialect.
    pub unknown_dialect: Option<Node<'a>>,
    worst: HashMap<Client, ClientStatus>,
}

impl<'a> CheckedTools<'a> {
    pub fn examine(tools: impl Iterator<Item = Node<'a>>, listed: &ListingContext, clients: &[Client]) -> Self {
        let mut list = Self::default();
        let mut names = HashMap::default();
        let mut counts = HashMap::default();
        for (position, tool) in tools.enumerate() {
            let mut found = tool::examine(tool, listed.version_family);
            if listed.is_whole
                && let Some(repeat) = repeated_name(tool, &mut names)
            {
                found.push(repeat);
            }
            if list.unknown_dialect.is_none() {
                list.unknown_dialect = schemas::unknown_dialect(tool);
            }
            for DetectedFault { fault, node, also, features } in found {
                let of_feature = |&feature| Impacts::exceeding(feature, |limit| exceeds(limit, tool)).iter();
                let impacts = features.iter().flat_map(of_feature).collect::<Impacts>().among(clients);
                let feature = if let ToolFaultKind::Limit(feature) = fault { Some(feature) } else { None };
                if feature.is_some_and(|feature| {
                    impacts.worst_effect().is_none() || listed.spares_older_clients(tool, feature)
                }) {
                    continue;
                }
                list.record_impacts(impacts);
                let count = counts.entry((discriminant(&fault), feature)).or_insert(0);
                *count += 1;
                if *count <= MAX_OF_A_KIND {
                    list.faults.push(ToolFault {
                        tool,
                        position,
                        fault,
                        node,
                        also,
                        impacts,
                        is_first_of_kind: *count == 1,
                    });
                } else {
                    list.left_out += 1;
                }
            }
        }
        list
    }

    fn record_impacts(&mut self, impacts: Impacts) {
        for impact in impacts.iter() {
            let status = self.status(impact.client).max(impact.limit.effect.into());
            self.worst.insert(impact.client, status);
        }
    }

    pub fn status(&self, client: Client) -> ClientStatus {
        self.worst.get(&client).copied().unwrap_or(ClientStatus::Works)
    }
}

fn repeated_name<'a>(tool: Node<'a>, names: &mut HashMap<&'a str, Node<'a>>) -> Option<DetectedFault<'a>> {
    let name = tool.string("name").filter(|name| !name.text().is_empty())?;
    match names.entry(name.text()) {
        Entry::Occupied(first) => {
            Some(DetectedFault::new(ToolFaultKind::Duplicate(*first.get()), name, [Feature::RepeatedName]))
        }
        Entry::Vacant(free) => {
            free.insert(name);
            None
        }
    }
}

/// Whether a tool that has a limit's feature goes past that limit. Only the limits on names have a bound to compare.
fn exceeds(limit: &Limit, tool: Node) -> bool {
    let name = tool.str("name").unwrap_or_default();
    match limit.feature {
        Feature::LongName => limit.max.is_some_and(|max| name.chars().count() > max),
        Feature::NameCharacter => name.is_empty() || name.chars().any(|character| !limit.allows(character)),
        _ => true,
    }
}
