//! What live endpoints answered.

use foldhash::HashMap;
use url::Url;

use super::FetchedDocument;
use super::artifact::service::{ServiceProbe, ServiceProbePlan};
use super::mcp::{McpConversation, NotRegistered, TrialRegistration};

/// The answers of every live endpoint that was probed.
#[derive(Default)]
pub struct Probes {
    pub mcp: HashMap<Url, McpConversation>,
    /// What `--register` gave for each MCP server that needs a login: one trial for each kind of callback.
    pub registrations: HashMap<Url, Result<[TrialRegistration; 2], NotRegistered>>,
    /// The servers of OpenAPI documents and A2A cards.
    pub services: HashMap<ServiceProbePlan, ServiceProbe>,
    /// The registries, by base URL.
    pub registries: HashMap<Url, RegistryProbe>,
}

/// What a registry answered.
pub struct RegistryProbe {
    pub search: FetchedDocument,
    /// The other calls, which are tried only if the search answers.
    pub others: Option<RegistryCalls>,
}

/// What a registry answered to the calls other than a plain search.
pub struct RegistryCalls {
    /// A search without its required text.
    pub bad_search: FetchedDocument,
    pub list: FetchedDocument,
    pub explore: FetchedDocument,
}

/// A registry's URL as the base that calls go under. `None` if it names the search call itself.
pub fn registry_base(url: &Url) -> Option<Url> {
    Some(crate::web::as_base(url)).filter(|base| !base.path().ends_with("/search/"))
}
