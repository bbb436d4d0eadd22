//! How the network is to be reached.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use reqwest::header::HeaderMap;
use url::{Origin, Url};

use super::{BearerToken, ConnectTo};

/// The options that say where requests go and what they carry.
#[derive(Clone, Default)]
pub struct NetworkOptions {
    /// These headers go only to the target's origin.
    pub headers: HeaderMap,
    /// These headers each go only to the origin beside them.
    pub origin_headers: Vec<(Origin, HeaderMap)>,
    /// The access tokens that were fetched before any target was opened.
    pub tokens: Vec<BearerToken>,
    /// A configuration that the user did not name has set the public address. A pull request can choose that address,
    /// so a preview does not get the headers and tokens that are meant for it.
    pub distrusts_public_address: bool,
    pub maps: Vec<Mapping>,
    pub user_agent: Option<String>,
    pub tracer: Option<Tracer>,
    pub cacert: Option<PathBuf>,
    pub dns_server: Option<SocketAddr>,
    pub connect_to: Vec<ConnectTo>,
    pub allow_private: bool,
}

/// `--map`: URLs under `public` are asked of `local`. Both end in a slash.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub public: Url,
    pub local: Url,
}

/// Receives a line for each request and answer, and masks it before showing it.
pub type Tracer = Arc<dyn Fn(&str) + Send + Sync>;
