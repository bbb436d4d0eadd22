//! The endpoints to probe, and what cards say about them.

use foldhash::HashMap;
use url::Url;

use crate::site::artifact::{ArtifactKind, mcp_card};
use crate::site::mcp::McpTransport;
use crate::site::{Artifact, Site};

/// MCP has few versions, so no honest card lists more.
const MAX_CLAIMED_VERSIONS: usize = 16;

/// An MCP endpoint, with the transports and protocol versions that cards claim for it.
pub struct AdvertisedEndpoint {
    pub url: Url,
    pub(super) transports: Vec<McpTransport>,
    versions: Vec<String>,
}

impl AdvertisedEndpoint {
    fn new(url: Url) -> Self {
        Self { url, transports: Vec::new(), versions: Vec::new() }
    }

    /// The same endpoint at the URL that it redirects to.
    pub(super) fn moved_to(&self, url: Url) -> Self {
        Self { url, transports: self.transports.clone(), versions: self.versions.clone() }
    }

    pub(super) fn versions_besides(&self, agreed: Option<&str>) -> Vec<&str> {
        self.versions.iter().map(String::as_str).filter(|version| Some(*version) != agreed).collect()
    }

    /// Adds what one more card says.
    fn add<'v>(&mut self, transport: Option<McpTransport>, versions: impl IntoIterator<Item = &'v str>) {
        if let Some(transport) = transport
            && !self.transports.contains(&transport)
        {
            self.transports.push(transport);
        }
        for version in versions {
            if self.versions.len() < MAX_CLAIMED_VERSIONS && !self.versions.iter().any(|known| known == version) {
                self.versions.push(version.into());
            }
        }
    }
}

/// Lists each endpoint once, in the order of the cards.
pub fn advertised_endpoints(site: &Site) -> Vec<AdvertisedEndpoint> {
    let mut list = EndpointList::default();
    for artifact in site.artifacts.iter().filter(|artifact| artifact.kind == ArtifactKind::McpCard) {
        if let Some(url) = mistaken_endpoint(artifact) {
            list.find_or_add(url);
        }
        let Some(card) = artifact.root_of_kind() else { continue };
        for remote in mcp_card::remotes(artifact, card, &site.scope) {
            let Some(url) = remote.endpoint.url() else { continue };
            let versions = remote.protocol_versions.iter().map(|version| version.text());
            list.find_or_add(url).add(remote.transport.map(|(transport, _)| transport), versions);
        }
    }
    list.endpoints
}

#[derive(Default)]
struct EndpointList {
    endpoints: Vec<AdvertisedEndpoint>,
    positions: HashMap<Url, usize>,
}

impl EndpointList {
    fn find_or_add(&mut self, url: &Url) -> &mut AdvertisedEndpoint {
        let position = *self.positions.entry(url.clone()).or_insert(self.endpoints.len());
        if position == self.endpoints.len() {
            self.endpoints.push(AdvertisedEndpoint::new(url.clone()));
        }
        &mut self.endpoints[position]
    }
}

/// The URL of a card that gave no card, if the answer is what an MCP endpoint gives to a GET.
fn mistaken_endpoint(artifact: &Artifact) -> Option<&Url> {
    let fetched = artifact.fetched()?;
    let names_a_card = fetched.url.path().ends_with(".json") || fetched.url.path().contains("server-card");
    let is_suspect = match fetched.status()? {
        400 | 405 | 406 | 415 => true,
        401 | 404 => !names_a_card,
        200..300 => {
            !names_a_card && artifact.root().is_none_or(|root| mcp_card::shape(root) == mcp_card::McpCardShape::NoCard)
        }
        _ => false,
    };
    is_suspect.then_some(&fetched.url)
}
