//! A server's live tools, and what each client makes of them.

mod fault;
mod features;
mod headers;
mod members;
mod names;
mod schemas;
mod servers;
mod shape;
#[cfg(test)]
mod tests;
mod tool;
mod unusable;

use std::mem::{Discriminant, discriminant};

use foldhash::{HashMap, HashSet};

pub use fault::{HeaderFault, ToolFault, ToolFaultKind};
pub use members::missing_annotations;
pub use servers::{ServerTools, observe};

use crate::document::{Kind, Node};
use crate::profiles::clients::{Client, ClientStatus, Feature, Impacts};
use crate::site::mcp::VersionFamily;
use fault::DetectedFault;
use names::SeenNames;

/// How many faults of one kind are kept for one server.
pub const MAX_OF_A_KIND: usize = 50;
/// This is the usual rule of thumb for English and JSON. Each model has its own tokenizer.
const BYTES_PER_TOKEN: usize = 4;

/// How a server listed its tools.
pub struct ListingContext<'a> {
    pub version_family: VersionFamily,
    /// The list was read to its end. Otherwise a repeated name may only be a repeated page.
    pub is_whole: bool,
    /// How many tools a client that began with `initialize` got on the first page, if there are more.
    pub first_page_length: Option<usize>,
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
        !tool::examine(older, self.version_family).iter().any(|found| found.fault.feature() == Some(feature))
    }

    /// The clients that read the list as far as this position. Some read only its first page.
    fn clients_reaching(&self, position: usize, clients: &[Client]) -> Vec<Client> {
        let mut reaching = clients.to_vec();
        if self.first_page_length.is_some_and(|length| position >= length) {
            let stop_at_first_page = Impacts::of(Feature::SeveralPages);
            reaching.retain(|&client| stop_at_first_page.effect_on(client).is_none());
        }
        reaching
    }
}

/// The faults in one server's tools, and each client's resulting status.
pub struct CheckedTools<'a> {
    /// The faults, in the order of the tools.
    pub faults: Vec<ToolFault<'a>>,
    /// How many more there are, past [`MAX_OF_A_KIND`]. They still count towards the statuses.
    pub left_out: usize,
    /// The `$schema` of the first schema that could not be validated, since we do not know its dialect.
    pub unknown_dialect: Option<Node<'a>>,
    /// The length of what clients pass on to a model: each tool's name, description and input schema.
    bytes: usize,
    impacts: Impacts,
    /// The clients that are left with at least one tool.
    clients_with_a_tool: HashSet<Client>,
    counts: HashMap<(Discriminant<ToolFaultKind<'a>>, Option<Feature>), usize>,
}

impl<'a> CheckedTools<'a> {
    pub fn examine(tools: impl Iterator<Item = Node<'a>>, listing: &ListingContext, clients: &[Client]) -> Self {
        let mut checked = Self {
            faults: Vec::new(),
            left_out: 0,
            unknown_dialect: None,
            bytes: 0,
            impacts: Impacts::NONE,
            clients_with_a_tool: HashSet::default(),
            counts: HashMap::default(),
        };
        let mut names = SeenNames::default();
        for (position, tool) in tools.enumerate() {
            let mut found = tool::examine(tool, listing.version_family);
            if listing.is_whole {
                found.extend(names.clashes(tool));
            }
            found.retain(|detected| {
                detected.fault.feature().is_none_or(|feature| !listing.spares_older_clients(tool, feature))
            });
            checked.add_tool(tool, position, found, &listing.clients_reaching(position, clients));
        }
        checked
    }

    fn add_tool(&mut self, tool: Node<'a>, position: usize, found: Vec<DetectedFault<'a>>, clients: &[Client]) {
        if self.unknown_dialect.is_none() {
            self.unknown_dialect = schemas::unknown_dialect(tool);
        }
        let for_model = ["name", "description", "inputSchema"].into_iter().filter_map(|member| tool.get(member));
        self.bytes += for_model.map(compact_length).sum::<usize>();

        let mut on_tool = Impacts::NONE;
        for DetectedFault { fault, node, also, impacts: on_known_clients } in found {
            let impacts = on_known_clients.among(clients);
            if fault.feature().is_some() && impacts.worst_effect().is_none() {
                continue;
            }
            on_tool = on_tool.or(impacts);
            let count = self.counts.entry((discriminant(&fault), fault.feature())).or_insert(0);
            *count += 1;
            if *count > MAX_OF_A_KIND {
                self.left_out += 1;
                continue;
            }
            let is_first_of_kind = *count == 1;
            let is_harmful = on_known_clients.is_harmful();
            self.faults.push(ToolFault { tool, position, fault, node, also, impacts, is_harmful, is_first_of_kind });
        }
        self.impacts = self.impacts.or(on_tool);
        self.clients_with_a_tool
            .extend(clients.iter().filter(|&&client| on_tool.status(client) == ClientStatus::Works));
    }

    pub fn status(&self, client: Client) -> ClientStatus {
        match self.impacts.status(client) {
            ClientStatus::Limited if !self.clients_with_a_tool.contains(&client) => ClientStatus::Fails,
            status => status,
        }
    }

    /// About how many tokens the list takes in a model's context, to two significant digits.
    pub fn tokens(&self) -> usize {
        let tokens = self.bytes.div_ceil(BYTES_PER_TOKEN);
        let step = 10_usize.pow(tokens.max(10).ilog10() - 1);
        (tokens + step / 2) / step * step
    }
}

/// About how long a value is as JSON without white space, however the server formatted it.
fn compact_length(value: Node) -> usize {
    let inner: usize = match value.kind() {
        Kind::Object => value.members().map(|(key, member)| compact_length(key) + compact_length(member) + 2).sum(),
        Kind::Array => value.items().map(|item| compact_length(item) + 1).sum(),
        Kind::String => value.text().len() + 1,
        _ => return value.text().len(),
    };
    inner + 1
}
