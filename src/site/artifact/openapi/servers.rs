//! Where the operations of an OpenAPI document are sent.

use super::{OpenApi, Operation};
use crate::document::Node;
use crate::site::SiteScope;
use crate::site::artifact::{Artifact, Endpoint, MAX_ENDPOINTS};

/// The document's servers, or if it has none, those of its first operation.
pub fn servers<'a>(artifact: &'a Artifact, scope: &SiteScope) -> Vec<Endpoint<'a>> {
    let Some(first) = artifact.openapi.as_ref().and_then(|api| api.operations().next()) else { return Vec::new() };
    match main_list(first.api) {
        Some(list) => listed_servers(artifact, list, scope),
        None => servers_of(artifact, first, scope),
    }
}

/// The `servers` list that the function `servers` reads, if there is one.
pub(super) fn main_list(api: &OpenApi) -> Option<Node<'_>> {
    let of_document = api.root().get("servers").filter(|list| list.item(0).is_some());
    of_document.or_else(|| api.operations().next()?.server_list())
}

/// The servers of one operation: its own, or else its path's, or else the document's, or else `/`.
pub fn servers_of<'a>(artifact: &Artifact, operation: Operation<'a>, scope: &SiteScope) -> Vec<Endpoint<'a>> {
    let root = operation.api.root();
    if operation.api.is_swagger() {
        return vec![swagger_server(artifact, root, scope)];
    }
    let servers = operation.server_list().map(|list| listed_servers(artifact, list, scope)).unwrap_or_default();
    if servers.is_empty() { vec![artifact.endpoint(scope, root, "/", |_| None)] } else { servers }
}

impl<'a> Operation<'a> {
    /// The `servers` that applies. Operations with the same list have the same servers, so work on it can be shared.
    pub fn server_list(&self) -> Option<Node<'a>> {
        let lists = [self.node.get("servers"), self.of_path_item("servers"), self.api.root().get("servers")];
        lists.into_iter().flatten().find(|list| list.item(0).is_some())
    }
}

fn listed_servers<'a>(artifact: &Artifact, list: Node<'a>, scope: &SiteScope) -> Vec<Endpoint<'a>> {
    let server = |server: Node<'a>| {
        let url = server.string("url")?;
        Some(artifact.endpoint(scope, url, url.text(), |name| server.get("variables")?.get(name)?.str("default")))
    };
    let mut servers: Vec<Endpoint> = list.items().filter_map(server).take(MAX_ENDPOINTS + 1).collect();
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
