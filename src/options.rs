//! What a run was asked to do, once the command line and the configuration are merged.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;
use url::Url;

use crate::spec::Spec;
use crate::transport::ConnectTo;

#[derive(Clone, Debug)]
pub struct Options {
    /// Whose requirements become findings. Never empty.
    pub specs: Vec<Spec>,
    /// `--as`, ending in a slash.
    pub public_address: Option<Url>,
    pub publishers: Vec<String>,
    pub online: bool,
    pub probe: bool,
    pub expect: Option<PathBuf>,
    /// When signatures are judged, if not now.
    pub at: Option<Timestamp>,
    /// Values that the user gave, and that must not be printed.
    pub secrets: Vec<String>,
    pub limits: Limits,
    pub network: NetworkOptions,
}

#[derive(Clone, Debug)]
pub struct NetworkOptions {
    pub headers: HeaderMap,
    pub cacert: Option<PathBuf>,
    pub dns_server: Option<SocketAddr>,
    pub connect_to: Vec<ConnectTo>,
    pub allow_private: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub timeout: Duration,
    pub deadline: Duration,
    pub max_size: usize,
    pub max_requests: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(10),
            deadline: Duration::from_secs(120),
            max_size: 64 << 20,
            max_requests: 5000,
        }
    }
}

/// A small document can cost far more than its size, so these follow `max_size` upwards.
impl Limits {
    fn scale(&self) -> usize {
        self.max_size.max(Self::default().max_size)
    }

    /// Values in one document.
    pub fn max_nodes(&self) -> usize {
        self.scale() / 8
    }

    /// Entries of one target, and likewise its findings.
    pub fn max_items(&self) -> usize {
        self.scale() / 128
    }

    /// Bytes kept for one target.
    pub fn max_total_size(&self) -> usize {
        self.scale().saturating_mul(4)
    }
}
