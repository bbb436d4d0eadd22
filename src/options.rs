//! What a run was asked to do, once the command line and the configuration are merged.

use std::path::PathBuf;

use jiff::Timestamp;
use url::Url;

use crate::hosting::{FolderPurpose, HostChoice};
use crate::limits::Limits;
use crate::profiles::clients::Client;
use crate::profiles::specs::Spec;
use crate::transport::NetworkOptions;

/// What a URL that is given as a target names.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum TargetMode {
    /// A site, or a catalog.
    #[default]
    Site,
    /// One MCP endpoint, card or document, which no catalog need list.
    Artifact,
}

/// What is needed to get a token for one server, by OAuth's client credentials grant.
#[derive(Clone)]
pub struct ClientCredentials {
    /// The token is sent to this URL, and to those below it.
    pub server: Url,
    /// The server's name in the request for the token.
    pub resource: String,
    pub issuer: Url,
    pub client_id: String,
    pub client_secret: String,
    pub scope: Option<String>,
}

/// The choices that every stage reads. They are the same for all targets of a run.
#[derive(Clone)]
pub struct Options {
    pub target_mode: TargetMode,
    /// The specs whose requirements become findings. There is at least one.
    pub specs: Vec<Spec>,
    /// The clients whose limits become findings. There is at least one.
    pub clients: Vec<Client>,
    /// The address given with `--as`. It ends in a slash.
    pub public_address: Option<Url>,
    /// The other domains that the user owns.
    pub publishers: Vec<String>,
    pub host: HostChoice,
    pub purpose: FolderPurpose,
    /// Whether links may be followed out of a file or directory.
    pub online: bool,
    /// Whether MCP servers, registries and endpoints are contacted.
    pub probe: bool,
    pub require_checked: bool,
    pub client_credentials: Vec<ClientCredentials>,
    /// Whether to register as a new client at the issuers of the user's MCP servers.
    pub register: bool,
    /// The build that the live site is compared with.
    pub expect: Option<PathBuf>,
    /// The time as of which signatures, certificates and ignores are judged. `None` means now.
    pub at: Option<Timestamp>,
    /// Values that the user gave, and that must not be printed.
    pub secrets: Vec<String>,
    pub limits: Limits,
    pub network: NetworkOptions,
}

impl Options {
    /// The value of each `--header`. The first release masked them all, in its baselines and snapshots too.
    pub fn header_values(&self) -> Vec<String> {
        let maps = self.network.origin_headers.iter().map(|(_, map)| map).chain([&self.network.headers]);
        maps.flat_map(|map| map.values()).map(|value| String::from_utf8_lossy(value.as_bytes()).into()).collect()
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target_mode: TargetMode::Site,
            specs: vec![Spec::Ard091],
            clients: Client::DEFAULT.into(),
            public_address: None,
            publishers: Vec::new(),
            host: HostChoice::Auto,
            purpose: FolderPurpose::Check,
            online: false,
            probe: true,
            require_checked: false,
            client_credentials: Vec::new(),
            register: false,
            expect: None,
            at: None,
            secrets: Vec::new(),
            limits: Limits::default(),
            network: NetworkOptions::default(),
        }
    }
}
