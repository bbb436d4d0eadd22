//! Each live server is judged once, however many cards name it.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use url::Url;

use super::{CheckedTools, ListingContext, ToolFault, ToolFaultKind};
use crate::document::{Handle, Node};
use crate::facts::artifacts::ArtifactFacts;
use crate::facts::mcp::ProbedRemote;
use crate::facts::{FactInputs, Observations, Subject};
use crate::profiles::clients::{Client, ClientStatus, Feature, Impacts, Limit};
use crate::site::artifact::ArtifactKind;
use crate::site::mcp::{McpServer, McpTransport, ToolPages, VersionSupport};

/// The first few cards that name a server each get all its faults, so that ignoring one entry does not hide them.
const CARDS_WITH_EVERY_FAULT: usize = 16;

/// A live MCP server and its tools, as reached from one card.
pub struct ServerTools<'a> {
    /// The server's URL in the card.
    pub endpoint: Node<'a>,
    pub url: &'a Url,
    pub server: &'a McpServer,
    pub tools: Arc<CheckedTools<'a>>,
    /// Features of the server as a whole that chosen clients refuse.
    pub limits: Vec<(Feature, Impacts)>,
    /// How many cards named it before this one.
    earlier_cards: usize,
}

impl<'a> ServerTools<'a> {
    /// The faults to report for this card. A later card gets one of each kind, which gives its entry the right status.
    pub fn faults(&self) -> impl Iterator<Item = &ToolFault<'a>> {
        let wants_all = self.earlier_cards < CARDS_WITH_EVERY_FAULT;
        let is_wanted = move |found: &&ToolFault| {
            wants_all || (found.is_first_of_kind && !matches!(found.fault, ToolFaultKind::Limit(_)))
        };
        self.tools.faults.iter().filter(is_wanted)
    }

    fn status(&self, client: Client) -> ClientStatus {
        let mut worst = self.tools.status(client);
        if !self.server.tools_are_whole {
            worst = worst.max(ClientStatus::Unknown);
        }
        for (_, impacts) in &self.limits {
            worst = worst.max(impacts.status(client));
        }
        worst
    }
}

/// The work that cards share when they name the same servers.
#[derive(Default)]
struct ServerCache<'a> {
    /// Each server's checked tools, and the number of cards that have named it so far.
    lists: HashMap<&'a Url, (Arc<CheckedTools<'a>>, usize)>,
    /// The distinct tool names of each set of servers.
    names: HashMap<Vec<&'a Url>, Arc<[&'a str]>>,
}

/// Gives each card its tools and its clients' statuses.
pub fn observe<'a>(
    inputs: &FactInputs<'a>,
    all_artifact_facts: &mut [ArtifactFacts<'a>],
    observations: &mut Observations<'a>,
) {
    let clients = &inputs.options.clients;
    for (artifact, artifact_facts) in inputs.site.artifacts.iter().zip(&mut *all_artifact_facts) {
        if artifact.kind == ArtifactKind::McpCard {
            artifact_facts.clients = clients.iter().map(|&client| (client, ClientStatus::Unknown)).collect();
        }
    }
    let mut cache = ServerCache::default();
    for of_card in observations.remotes.chunk_by(|(one, _), (other, _)| one == other) {
        let subject @ Subject::Artifact(index) = of_card[0].0 else { continue };
        if inputs.clock.is_late() {
            observations.unchecked.push((subject, "the deadline passed".into()));
            continue;
        }
        let remotes: Vec<&ProbedRemote> = of_card.iter().map(|(_, remote)| remote).collect();
        let listings: Vec<Option<ServerTools>> =
            remotes.iter().map(|remote| cache.listing(inputs, remote, &remotes)).collect();
        all_artifact_facts[index].clients = statuses(clients, &remotes, &listings);
        all_artifact_facts[index].servers = listings.iter().flatten().map(|listing| listing.server).collect();
        let listing_tools = listings.iter().flatten().filter(|listing| !listing.server.tools.is_empty());
        all_artifact_facts[index].tool_tokens = listing_tools.map(|listing| listing.tools.tokens()).max();
        all_artifact_facts[index].tools = cache.tool_names(listings.iter().flatten());
        observations.listings.extend(listings.into_iter().flatten().map(|listing| (subject, listing)));
    }
}

/// Each client's status at the endpoint that suits it best.
fn statuses(
    clients: &[Client],
    remotes: &[&ProbedRemote],
    listings: &[Option<ServerTools>],
) -> BTreeMap<Client, ClientStatus> {
    let best = |client: Client| {
        let at_each = remotes.iter().zip(listings).map(|(remote, listing)| {
            let with_tools = listing.as_ref().map_or(ClientStatus::Unknown, |listing| listing.status(client));
            with_tools.max(remote.diagnosis.status(client))
        });
        at_each.min().unwrap_or(ClientStatus::Unknown)
    };
    clients.iter().map(|&client| (client, best(client))).collect()
}

impl<'a> ServerCache<'a> {
    fn listing(
        &mut self,
        inputs: &FactInputs,
        probed: &ProbedRemote<'a>,
        of_card: &[&ProbedRemote],
    ) -> Option<ServerTools<'a>> {
        let conversation = probed.conversation;
        let url = &conversation.url;
        let server = conversation.server.as_ref()?;
        let clients = &inputs.options.clients;
        let (_, handshake) = conversation.handshake();
        let older_listing = handshake.and_then(|handshake| handshake.listing.as_ref());
        // A server of both protocols is often listed only in the modern one, and has the same pages in the other.
        let paged_listing = older_listing.or(conversation.modern_listing.as_ref());
        let first_page_length = paged_listing.and_then(|listing| first_page_length(listing, server));
        let (tools, cards) = self.lists.entry(url).or_insert_with(|| {
            let until_deadline = server.tools.iter().map(Handle::node).take_while(|_| !inputs.clock.is_late());
            let older_tools = older_listing.into_iter().flat_map(|listing| listing.tools());
            let for_older_clients = older_tools.filter_map(|tool| Some((tool.str("name")?, tool))).collect();
            let listed = ListingContext {
                version_family: server.version_family,
                is_whole: server.tools_are_whole,
                first_page_length,
                for_older_clients,
            };
            (Arc::new(CheckedTools::examine(until_deadline, &listed, clients)), 0)
        });
        let earlier_cards = *cards;
        *cards += 1;
        let mut limits = server_limits(server, of_card);
        if first_page_length.is_some() {
            limits.push((Feature::SeveralPages, Impacts::of(Feature::SeveralPages)));
        }
        for (_, impacts) in &mut limits {
            *impacts = impacts.among(clients);
        }
        limits.retain(|(_, impacts)| impacts.worst_effect().is_some());
        Some(ServerTools {
            endpoint: probed.remote.endpoint.node,
            url,
            server,
            tools: tools.clone(),
            limits,
            earlier_cards,
        })
    }

    fn tool_names<'l>(&mut self, listings: impl Iterator<Item = &'l ServerTools<'a>> + Clone) -> Arc<[&'a str]>
    where
        'a: 'l,
    {
        let names = self.names.entry(listings.clone().map(|listing| listing.url).collect()).or_insert_with(|| {
            let mut distinct = HashSet::default();
            listings.flat_map(|listing| listing.server.tool_names()).filter(|name| distinct.insert(*name)).collect()
        });
        names.clone()
    }
}

/// How many tools the first page has, if later pages have more.
fn first_page_length(listing: &ToolPages, server: &McpServer) -> Option<usize> {
    let first_page = listing.pages.first()?.result()?;
    let length = first_page.get("tools")?.len();
    (first_page.string("nextCursor").is_some() && length < server.tools.len()).then_some(length)
}

/// The client limits that a server as a whole goes past. A protocol version or a transport that one endpoint lacks
/// shuts no client out, if the card has another endpoint that offers it.
fn server_limits(server: &McpServer, of_card: &[&ProbedRemote]) -> Vec<(Feature, Impacts)> {
    let all = |test: fn(&McpServer) -> bool| {
        of_card.iter().filter_map(|remote| remote.conversation.server.as_ref()).all(test)
    };
    let is_hit = |limit: &Limit| match limit.feature {
        Feature::ModernOnly => all(|server| server.initialize == VersionSupport::Refused),
        Feature::SseOnly => all(|server| server.transport == McpTransport::Sse),
        _ => limit.is_exceeded_by(server.distinct_names.len()),
    };
    let features = [Feature::ModernOnly, Feature::SseOnly, Feature::ManyTools];
    features.into_iter().map(|feature| (feature, Impacts::exceeding(feature, is_hit))).collect()
}
