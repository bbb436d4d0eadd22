//! The operations and servers of an OpenAPI document, 2.0 to 3.2.

use super::{Artifact, Endpoint, MAX_ENDPOINTS};
use crate::document::Node;
pub use crate::schema::references::local_target;
use crate::site::SiteScope;

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

/// One method of one path in an OpenAPI document.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub path: &'a str,
    /// The path item that holds the operation.
    pub item: Node<'a>,
    /// The key that names its method.
    pub method: Node<'a>,
    pub node: Node<'a>,
}

impl Operation<'_> {
    pub fn route(&self) -> String {
        format!("{} {}", self.method.text().to_uppercase(), self.path)
    }
}

/// Follows local references, for a few hops since cycles are legal.
pub fn dereference<'a>(root: Node<'a>, node: Node<'a>) -> Node<'a> {
    let hop = |node: &Node<'a>| local_target(root, node.str("$ref")?.strip_prefix('#')?);
    std::iter::successors(Some(node), hop).take(8).last().unwrap_or(node)
}

pub fn operations(root: Node<'_>) -> impl Iterator<Item = Operation<'_>> {
    root.map("paths").filter(|(path, _)| path.text().starts_with('/')).flat_map(move |(path, item)| {
        // Any number of paths may refer to one item, so its size must not multiply theirs.
        let most_additional = if item.has("$ref") { METHODS.len() } else { usize::MAX };
        let item = dereference(root, item);
        let standard = METHODS.iter().filter_map(move |method| Some((item.key(method)?, item.get(method)?)));
        let all = standard.chain(item.map("additionalOperations").take(most_additional));
        all.filter(|(_, node)| node.is_object()).map(move |(method, node)| Operation {
            path: path.text(),
            item,
            method,
            node,
        })
    })
}

/// The document's servers, or if it has none, those of its first operation.
pub fn servers<'a>(artifact: &Artifact, root: Node<'a>, scope: &SiteScope) -> Vec<Endpoint<'a>> {
    let Some(first) = operations(root).next() else { return Vec::new() };
    if root.list("servers").next().is_some() {
        listed_servers(artifact, root, scope)
    } else {
        servers_of(artifact, root, first, scope)
    }
}

/// The servers of one operation: its own, or else its path's, or else the document's, or else `/`.
pub fn servers_of<'a>(
    artifact: &Artifact,
    root: Node<'a>,
    operation: Operation<'a>,
    scope: &SiteScope,
) -> Vec<Endpoint<'a>> {
    if root.has("swagger") {
        return vec![swagger_server(artifact, root, scope)];
    }
    for holder in [operation.node, operation.item, root] {
        let servers = listed_servers(artifact, holder, scope);
        if !servers.is_empty() {
            return servers;
        }
    }
    vec![artifact.endpoint(scope, root, "/", |_| None)]
}

fn listed_servers<'a>(artifact: &Artifact, holder: Node<'a>, scope: &SiteScope) -> Vec<Endpoint<'a>> {
    let server = |server: Node<'a>| {
        let url = server.string("url")?;
        Some(artifact.endpoint(scope, url, url.text(), |name| server.get("variables")?.get(name)?.str("default")))
    };
    let mut servers: Vec<Endpoint> = holder.list("servers").filter_map(server).take(MAX_ENDPOINTS + 1).collect();
    if let Some(excess) = servers.get_mut(MAX_ENDPOINTS) {
        *excess = Endpoint::past_the_limit(excess.node);
    }
    servers
}

fn swagger_server<'a>(artifact: &Artifact, root: Node<'a>, scope: &SiteScope) -> Endpoint<'a> {
    let base_path = root.str("basePath").filter(|path| path.starts_with('/')).unwrap_or("/");
    let offered =
        ["https", "http"].into_iter().find(|scheme| root.list("schemes").any(|listed| listed.text() == *scheme));
    let scheme = offered.or(artifact.fetched().map(|fetched| fetched.final_url().scheme())).unwrap_or("https");
    match root.string("host").filter(|host| !host.text().contains('/')) {
        Some(host) => artifact.endpoint(scope, host, &format!("{scheme}://{}{base_path}", host.text()), |_| None),
        None => artifact.endpoint(scope, root, base_path, |_| None),
    }
}
