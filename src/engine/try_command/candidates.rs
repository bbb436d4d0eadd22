//! What an agent could use: live MCP tools, OpenAPI operations, and entries that it would hand a task to.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use url::Url;

use crate::document::{Handle, Node};
use crate::site::artifact::a2a::{self, A2aProtocol};
use crate::site::artifact::openapi::{self, Operation};
use crate::site::artifact::service::{ServiceProbe, ServiceProbePlan, is_answer};
use crate::site::artifact::task_lookup::TaskLookupResult;
use crate::site::artifact::{ArtifactKind, mcp_card};
use crate::site::mcp::McpTransport;
use crate::site::{Artifact, Site};

/// How many of the entries that name one artifact lend it their words.
const MAX_ENTRIES_IN_CONTEXT: usize = 8;

/// How a candidate is called.
#[derive(Clone)]
pub enum Action<'a> {
    Mcp {
        url: Url,
        transport: McpTransport,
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
    /// It cannot be called, for this reason.
    NotCallable(&'static str),
}

/// A tool, operation, skill or entry that may match the goal.
pub struct Candidate<'a> {
    pub name: String,
    /// A skill's `id`, which names it too.
    pub id: Option<&'a str>,
    pub description: String,
    /// The identifier of its entry.
    pub identifier: &'a str,
    /// What its entry says, which it shares with the entry's other tools.
    pub context: Rc<str>,
    pub action: Action<'a>,
}

impl Candidate<'_> {
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.id == Some(name)
    }

    /// Says why it cannot be called, if it cannot.
    pub fn obstacle(&self) -> Option<&'static str> {
        match self.action {
            Action::NotCallable(reason) => Some(reason),
            _ => None,
        }
    }
}

/// The parts of a candidate that come from its artifact, and not from its entry.
struct Offered<'a> {
    name: String,
    id: Option<&'a str>,
    description: String,
    action: Action<'a>,
}

/// The servers and documents that earlier artifacts offered. The same call is offered only once.
#[derive(Default)]
struct AlreadyOffered<'a> {
    servers: HashSet<&'a Url>,
    documents: HashSet<((usize, u32), Option<ServiceProbePlan>)>,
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

pub fn gather(site: &Site) -> Vec<Candidate<'_>> {
    let mut candidates = Vec::new();
    let mut names = HashSet::default();
    let mut already = AlreadyOffered::default();
    for artifact in site.artifacts.iter().filter(|artifact| artifact.kind != ArtifactKind::Catalog) {
        let entry = site.entry(artifact.entries[0]);
        let identifier = entry.identifier.map_or("", Node::text);
        let context = context_of(site, artifact);
        let mut offers = offered_by(site, artifact, &mut already);
        let has_calls = matches!(artifact.kind, ArtifactKind::McpCard | ArtifactKind::OpenApi | ArtifactKind::A2aCard);
        let is_unreachable = artifact.fetched().is_some_and(|fetched| fetched.served().is_none());
        if !has_calls && !is_unreachable {
            offers.push(Offered {
                name: entry.node.str("displayName").unwrap_or(identifier).into(),
                id: None,
                description: words_of(entry.node, &["description"]),
                action: Action::NotCallable("only MCP tools, OpenAPI operations and A2A skills can be"),
            });
        }
        for Offered { name, id, description, action } in offers {
            let is_new = names.insert((identifier, name.clone()));
            if is_new {
                candidates.push(Candidate { name, id, description, identifier, context: context.clone(), action });
            }
        }
    }
    candidates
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
    let live = mcp_card::remotes(artifact, card, &site.scope).into_iter().find_map(|remote| {
        let (url, conversation) = site.probes.mcp.get_key_value(remote.endpoint.url()?)?;
        Some((url, conversation.server.as_ref()?))
    });
    let Some((url, server)) = live else { return Vec::new() };
    let is_new = already.servers.insert(url);
    if !is_new {
        return Vec::new();
    }
    let offer = |tool: Node<'a>| {
        let action = Action::Mcp { url: url.clone(), transport: server.transport, tool };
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
            None => Action::NotCallable("none of its servers answers"),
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
        None => Action::NotCallable("its agent has no JSON-RPC or HTTP+JSON interface that we may use"),
    };
    let offer = |skill: Node<'a>| {
        let description = words_of(skill, &["description", "tags", "examples"]);
        Some(Offered { name: skill.str("name")?.into(), id: skill.str("id"), description, action: action.clone() })
    };
    card.list("skills").filter_map(offer).collect()
}
