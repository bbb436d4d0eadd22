//! The few paths at which an API is asked whether it is there.

use url::Url;

use super::{OpenApi, Operation};
use crate::document::Node;
use crate::site::Fetched;
use crate::text::has_read_only_name;

const MAX_PATHS: usize = 4;
/// Only this many of a document's operations are considered.
const MAX_OPERATIONS_SEEN: usize = 200;
const MAX_PATH_BYTES: usize = 1024;
const MAX_NAME_BYTES: usize = 256;

/// A path of an OpenAPI document that is requested to see whether the server has it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SampledPath {
    /// The path, with a made-up value for each variable.
    pub path: String,
    /// The method of one of the path's operations, in upper case.
    pub method: String,
    /// The path holds a made-up value, so that even the real API may answer 404.
    pub is_templated: bool,
    /// Some APIs hide such a path from strangers.
    pub needs_login: bool,
    /// The operation is a GET with no variable in its path, and its name says that it only reads.
    pub is_safe_to_get: bool,
    /// The operation is described as giving a web page.
    pub gives_html: bool,
}

impl SampledPath {
    fn of(operation: Operation) -> Self {
        let is_variable = |segment: &str| segment.contains(['{', '*']) || segment.starts_with(':');
        let segments = operation.path.text().split('/');
        let is_templated = segments.clone().any(is_variable);
        let filled: Vec<&str> = segments.map(|segment| if is_variable(segment) { "0" } else { segment }).collect();
        let method = operation.method.text().to_uppercase();
        let name = operation.node.str("operationId").or(operation.node.str("summary")).unwrap_or_default();
        let name_reads = name.len() <= MAX_NAME_BYTES && has_read_only_name(name);
        let is_safe_to_get = method == "GET" && !is_templated && name_reads;
        let needs_login = needs_login(operation);
        Self {
            path: filled.join("/"),
            method,
            is_templated,
            needs_login,
            is_safe_to_get,
            gives_html: gives_html(operation),
        }
    }

    pub fn url_at(&self, server: &Url) -> Url {
        let mut url = server.clone();
        url.set_path(&format!("{}{}", server.path().trim_end_matches('/'), self.path));
        url
    }

    /// Whether a server that has the path, and knows HEAD, must say so to anyone.
    pub fn is_open_get(&self) -> bool {
        self.method == "GET" && !self.is_templated && !self.needs_login
    }

    /// Whether an answer is what a server gives for a path that it does not have.
    pub fn is_missing_in(&self, answer: &Fetched) -> bool {
        match answer.response() {
            // A single-page site answers every path with its shell.
            Some(response) if response.status == 200 => {
                // Some APIs label their JSON as HTML, which only the body of a GET shows.
                let is_page =
                    if response.body.is_empty() { response.is_served_as("text/html") } else { response.is_html() };
                is_page && !self.gives_html && answer.redirects.is_empty()
            }
            Some(response) => matches!(response.status.as_u16(), 404 | 410),
            None => false,
        }
    }
}

/// Chooses the paths whose answers prove the most, best first, among those on the document's main servers.
pub fn sampled_paths(api: &OpenApi) -> Vec<SampledPath> {
    let main_servers = super::servers::main_list(api);
    let mut paths = Vec::new();
    for operation in api.operations().take(MAX_OPERATIONS_SEEN) {
        let path = operation.path.text();
        // Every site answers at `/`. Some documents tell operations apart by a query or a fragment, which is no path.
        let is_telling = path != "/" && path.len() <= MAX_PATH_BYTES && !path.contains(['?', '#']);
        if is_telling && operation.server_list() == main_servers {
            paths.push(SampledPath::of(operation));
        }
    }
    paths.sort_by_key(|path| (path.needs_login, !path.is_safe_to_get, !path.is_open_get(), path.is_templated));
    let mut seen = foldhash::HashSet::default();
    paths.retain(|path| seen.insert(path.path.clone()));
    paths.truncate(MAX_PATHS);
    paths
}

/// Whether every alternative of its security needs credentials. An empty requirement lets anyone in.
fn needs_login(operation: Operation) -> bool {
    let is_filled = |node: Node| node.len() > 0;
    operation.security().is_some_and(|alternatives| is_filled(alternatives) && alternatives.items().all(is_filled))
}

fn gives_html(operation: Operation) -> bool {
    let success = operation.responses().find(|(status, _)| status.starts_with('2'));
    let contents = success.and_then(|(_, response)| response.ok()).map(|response| response.contents());
    let in_contents = contents.into_iter().flatten().map(|content| content.media_type);
    let produced = operation.inherited("produces").into_iter().flat_map(Node::items).map(Node::text);
    in_contents.chain(produced).any(|media_type| media_type.starts_with("text/html"))
}
