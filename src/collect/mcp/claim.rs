//! The endpoints to probe, and what cards say about them.

use foldhash::HashMap;
use url::Url;

use crate::site::artifact::{ArtifactKind, mcp_card};
use crate::site::mcp::McpTransport;
use crate::site::{Artifact, Site};

/// A card lists few, and MCP has few.
const MAX_CLAIMED_VERSIONS: usize = 16;

/// What cards say about an endpoint.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub url: Url,
    pub(super) transports: Vec<McpTransport>,
    versions: Vec<String>,
}

impl Claim {
    pub fn new(url: Url) -> Self {
        Self { url, transports: Vec::new(), versions: Vec::new() }
    }

    pub(super) fn versions_besides(&self, agreed: Option<&str>) -> Vec<&str> {
        self.versions.iter().map(String::as_str).filter(|version| Some(*version) != agreed).collect()
    }

    /// Adds what one more card says.
    fn add<'v>(&mut self, transport: Option<McpTransport>, versions: impl IntoIterator<Item = &'v str>) {
        self.transports.extend(transport.filter(|transport| !self.transports.contains(transport)));
        for version in versions {
            if self.versions.len() < MAX_CLAIMED_VERSIONS && !self.versions.iter().any(|known| known == version) {
                self.versions.push(version.into());
            }
        }
    }
}

/// One for each URL, in the order of the cards.
pub fn claims(site: &Site) -> Vec<Claim> {
    let (mut claims, mut positions) = (Vec::<Claim>::new(), HashMap::default());
    let mut position_of = |url: &Url, claims: &mut Vec<Claim>| {
        *positions.entry(url.clone()).or_insert_with(|| {
            claims.push(Claim::new(url.clone()));
            claims.len() - 1
        })
    };
    for artifact in site.artifacts.iter().filter(|artifact| artifact.kind == ArtifactKind::McpCard) {
        if let Some(url) = mistaken_endpoint(artifact) {
            position_of(url, &mut claims);
        }
        let Some(card) = artifact.root_of_kind() else { continue };
        for remote in mcp_card::remotes(artifact, card, &site.scope) {
            let Some(url) = remote.endpoint.url() else { continue };
            let position = position_of(url, &mut claims);
            let versions = remote.protocol_versions.iter().map(|version| version.text());
            claims[position].add(remote.transport.map(|(transport, _)| transport), versions);
        }
    }
    claims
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
