//! What an agent could use: live MCP tools, OpenAPI operations, and entries that it would hand a task to.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use url::Url;

use super::unseen::{UnseenReason, UnseenTools, why_unseen};
use crate::document::{Handle, Node, NodeIdentity};
use crate::site::artifact::a2a::{self, A2aProtocol};
use crate::site::artifact::openapi::{self, Operation};
use crate::site::artifact::service::{ServiceProbe, ServiceProbePlan, is_answer};
use crate::site::artifact::task_lookup::TaskLookupResult;
use crate::site::artifact::{ArtifactKind, mcp_card};
use crate::site::mcp::McpServer;
use crate::site::{Artifact, Site};

/// Many entries may name one artifact. A goal is compared with the text of only this many.
const MAX_ENTRIES_IN_CONTEXT: usize = 8;

/// How a candidate is called.
#[derive(Clone)]
pub enum Action<'a> {
    Mcp {
        url: Url,
        server: &'a McpServer,
        tool: Node<'a>,
    },
    Rest {
        server: Rc<Url>,
        operation: Operation<'a>,
    },
    Agent {
        url: Url,
        protocol: A2aProtocol,
    },
    /// An operation or a skill with nowhere to send it, for this reason.
    Unreachable(&'static str),
    /// An entry that is read and not called, such as a `SKILL.md`.
    Document,
}

/// A tool, operation, skill or entry that may match the goal.
#[derive(Clone)]
pub struct Candidate<'a> {
    pub name: String,
    /// A skill's `id`, which names it too.
    pub id: Option<&'a str>,
    pub description: String,
    /// The index and the identifier of its entry.
    pub entry: usize,
    pub identifier: &'a str,
    /// What its entry says, which it shares with the entry's other tools.
    pub context: Rc<str>,
    pub action: Action<'a>,
}

impl Candidate<'_> {
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.id == Some(name)
    }

    /// The name to write in a list of calls, which for a skill is its `id`.
    pub fn exact_name(&self) -> &str {
        self.id.unwrap_or(&self.name)
    }

    /// Says why it cannot be called, if it cannot.
    pub fn obstacle(&self) -> Option<&'static str> {
        match self.action {
            Action::Unreachable(reason) => Some(reason),
            Action::Document => Some("only MCP tools, OpenAPI operations and A2A skills can be called"),
            Action::Mcp { .. } | Action::Rest { .. } | Action::Agent { .. } => None,
        }
    }
}

/// All that a run saw an agent could use, and where there may be more.
#[derive(Default)]
pub struct Inventory<'a> {
    pub candidates: Vec<Candidate<'a>>,
    pub unseen: Vec<UnseenTools>,
}

/// The parts of a candidate that come from its artifact, and not from its entry.
struct Offered<'a> {
    name: String,
    id: Option<&'a str>,
    description: String,
    action: Action<'a>,
}

/// What earlier artifacts offered. The same call is offered only once.
#[derive(Default)]
struct AlreadyOffered<'a> {
    servers: HashSet<&'a Url>,
    /// Each is an entry's identifier, and a name.
    names: HashSet<(&'a str, String)>,
    documents: HashSet<(NodeIdentity, Option<ServiceProbePlan>)>,
}

/// Joins the text of these members, each of which is a string or a list of strings.
fn words_of(node: Node, members: &[&str]) -> String {
    let mut words = Vec::new();
    for value in members.iter().filter_map(|name| node.get(name)) {
        match value.as_str() {
            Some(text) => words.push(text),
            None => words.extend(value.items().filter_map(Node::as_str)),
        }
    }
    words.join(" ")
}

impl<'a> Inventory<'a> {
    /// With `only_entry`, it has only what the entry with that identifier offers.
    pub fn of(site: &'a Site, only_entry: Option<&str>) -> Self {
        let identifier_of = |entry: usize| site.entry(entry).identifier.map_or("", Node::text);
        let is_wanted = |entry: &usize| only_entry.is_none_or(|wanted| identifier_of(*entry) == wanted);
        let is_entry_known = (0..site.entries.len()).any(|entry| is_wanted(&entry));
        let mut inventory = Self::default();
        let mut already = AlreadyOffered::default();
        for artifact in &site.artifacts {
            let entry = match artifact.entries.iter().copied().find(is_wanted) {
                Some(entry) => entry,
                // The entry may be in a nested catalog that was not read.
                None if artifact.kind == ArtifactKind::Catalog && !is_entry_known => artifact.entries[0],
                None => continue,
            };
            if let Some(reason) = why_unseen(site, artifact) {
                inventory.unseen.push(UnseenTools { identifier: Some(identifier_of(entry).into()), reason });
            }
            inventory.add_offers(site, artifact, entry, &mut already);
        }
        if !site.has_catalog() {
            inventory.unseen.push(UnseenTools { identifier: None, reason: UnseenReason::DocumentFailed });
        }
        inventory
    }

    fn add_offers(&mut self, site: &'a Site, artifact: &'a Artifact, entry: usize, already: &mut AlreadyOffered<'a>) {
        let view = site.entry(entry);
        let identifier = view.identifier.map_or("", Node::text);
        let offers = match artifact.kind {
            ArtifactKind::McpCard | ArtifactKind::OpenApi | ArtifactKind::A2aCard => {
                offered_by(site, artifact, already)
            }
            ArtifactKind::Catalog => return,
            _ if artifact.fetched().is_some_and(|fetched| fetched.served().is_none()) => return,
            _ => vec![Offered {
                name: view.node.str("displayName").unwrap_or(identifier).into(),
                id: None,
                description: words_of(view.node, &["description"]),
                action: Action::Document,
            }],
        };
        let context = context_of(site, artifact);
        for Offered { name, id, description, action } in offers {
            let candidate = Candidate { name, id, description, entry, identifier, context: context.clone(), action };
            let is_new = already.names.insert((identifier, candidate.exact_name().to_owned()));
            if is_new {
                self.candidates.push(candidate);
            }
        }
    }

    /// The tools, operations and skills, without the documents.
    pub fn tools(&self) -> impl Iterator<Item = &Candidate<'a>> {
        self.candidates.iter().filter(|candidate| !matches!(candidate.action, Action::Document))
    }

    /// A skill's display name counts only if nothing has that exact name.
    pub fn tools_named(&self, name: &str) -> Vec<&Candidate<'a>> {
        let exact: Vec<&Candidate> = self.tools().filter(|tool| tool.exact_name() == name).collect();
        if exact.is_empty() { self.tools().filter(|tool| tool.is_named(name)).collect() } else { exact }
    }
}

fn context_of(site: &Site, artifact: &Artifact) -> Rc<str> {
    let members = ["displayName", "description", "tags", "capabilities", "representativeQueries"];
    let mut context = String::new();
    for &index in artifact.entries.iter().take(MAX_ENTRIES_IN_CONTEXT) {
        context += &words_of(site.entry(index).node, &members);
        context.push(' ');
    }
    context.into()
}

fn offered_by<'a>(site: &'a Site, artifact: &'a Artifact, already: &mut AlreadyOffered<'a>) -> Vec<Offered<'a>> {
    let Some(root) = artifact.root_of_kind() else { return Vec::new() };
    match artifact.kind {
        ArtifactKind::McpCard => live_tools(site, artifact, root, already),
        ArtifactKind::OpenApi | ArtifactKind::A2aCard => {
            let plan = ServiceProbePlan::of(artifact, &site.scope);
            let service = plan.as_ref().and_then(|plan| site.probes.services.get(plan));
            let is_new = already.documents.insert((root.identity(), plan));
            if !is_new {
                Vec::new()
            } else if artifact.kind == ArtifactKind::OpenApi {
                operations(site, artifact, service)
            } else {
                skills(site, artifact, root, service)
            }
        }
        _ => Vec::new(),
    }
}

fn live_tools<'a>(
    site: &'a Site,
    artifact: &Artifact,
    card: Node<'a>,
    already: &mut AlreadyOffered<'a>,
) -> Vec<Offered<'a>> {
    let live = mcp_card::remotes(artifact, card, &site.scope).into_iter().filter_map(|remote| {
        let (url, conversation) = site.probes.mcp.get_key_value(remote.endpoint.url()?)?;
        Some((url, conversation.server.as_ref()?))
    });
    let live: Vec<(&Url, &McpServer)> = live.collect();
    // The first remote that listed all of its tools is the best.
    let whole = live.iter().find(|(_, server)| server.tools_are_whole);
    let Some((url, server)) = whole.or(live.first()).copied() else { return Vec::new() };
    let is_new = already.servers.insert(url);
    if !is_new {
        return Vec::new();
    }
    let offer = |tool: Node<'a>| {
        let action = Action::Mcp { url: url.clone(), server, tool };
        let description = words_of(tool, &["title", "description"]);
        Some(Offered { name: tool.str("name")?.into(), id: None, description, action })
    };
    server.tools.iter().map(Handle::node).filter_map(offer).collect()
}

fn operations<'a>(site: &Site, artifact: &'a Artifact, service: Option<&ServiceProbe>) -> Vec<Offered<'a>> {
    let Some(api) = &artifact.openapi else { return Vec::new() };
    let may_answer = |url: &&Url| {
        let attempt = service.and_then(|service| service.attempt(url, None));
        attempt.is_none_or(|attempt| is_answer(&attempt.answer.fetched))
    };
    let choose_server = |operation: Operation<'a>| {
        let servers = openapi::servers_of(artifact, operation, &site.scope);
        servers.iter().filter_map(|server| server.url()).find(may_answer).cloned().map(Rc::new)
    };
    // Most operations share one list of servers.
    let mut chosen = HashMap::default();
    let offer = |operation: Operation<'a>| {
        let list = operation.server_list().map(Node::identity);
        let action = match chosen.entry(list).or_insert_with(|| choose_server(operation)) {
            Some(server) => Action::Rest { server: server.clone(), operation },
            None => Action::Unreachable("none of its servers answers"),
        };
        let name = operation.node.str("operationId").map_or_else(|| operation.route(), String::from);
        Offered { name, id: None, description: words_of(operation.node, &["summary", "description", "tags"]), action }
    };
    api.operations().map(offer).collect()
}

/// What the probe of an A2A interface showed, from best to worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum InterfaceHealth {
    NoKnownFault,
    /// An agent that cannot look a task up may still take a message.
    TaskLookupFails,
    NoAnswer,
}

fn interface_health(service: Option<&ServiceProbe>, url: &Url, protocol: &A2aProtocol) -> InterfaceHealth {
    let Some(attempt) = service.and_then(|service| service.attempt(url, Some(protocol))) else {
        return InterfaceHealth::NoKnownFault;
    };
    if !is_answer(&attempt.answer.fetched) {
        InterfaceHealth::NoAnswer
    } else if TaskLookupResult::of(protocol.binding, &attempt.answer).is_fault() {
        InterfaceHealth::TaskLookupFails
    } else {
        InterfaceHealth::NoKnownFault
    }
}

fn skills<'a>(site: &Site, artifact: &Artifact, card: Node<'a>, service: Option<&ServiceProbe>) -> Vec<Offered<'a>> {
    let interfaces = a2a::interfaces(artifact, card, &site.scope);
    let usable = interfaces.iter().filter_map(|interface| interface.endpoint.url().zip(interface.protocol.as_ref()));
    let best = usable.min_by_key(|&(url, protocol)| interface_health(service, url, protocol));
    let action = match best {
        Some((url, protocol)) => Action::Agent { url: url.clone(), protocol: protocol.clone() },
        None => Action::Unreachable("its agent has no JSON-RPC or HTTP+JSON interface that we may use"),
    };
    let offer = |skill: Node<'a>| {
        let description = words_of(skill, &["description", "tags", "examples"]);
        Some(Offered { name: skill.str("name")?.into(), id: skill.str("id"), description, action: action.clone() })
    };
    card.list("skills").filter_map(offer).collect()
}
