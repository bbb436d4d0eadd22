//! What all targets of a run have in common.

use std::sync::Arc;

use reqwest::header::HeaderValue;

use super::network::{Network, NetworkSetup};
use super::{Limiter, NetworkOptions, SetupError, Transport};
use crate::target::Target;

const USER_AGENT: &str = concat!("ard-lint/", env!("CARGO_PKG_VERSION"));

/// The network options, limits and clients that are set up once for a whole run.
pub struct SharedNetwork {
    pub(super) options: NetworkOptions,
    /// There is none if the user asked for an empty one, as in curl.
    pub(super) user_agent: Option<HeaderValue>,
    pub(super) limiter: Arc<Limiter>,
    source: Source,
}

enum Source {
    Network(Arc<NetworkSetup>),
    Given(Arc<dyn Transport>),
}

impl SharedNetwork {
    /// Sets up the real network.
    pub fn new(options: &NetworkOptions) -> Result<Arc<Self>, SetupError> {
        Self::with_source(options, Source::Network(Arc::new(NetworkSetup::new(options)?)))
    }

    /// Uses `transport` in place of the network.
    pub fn over(options: &NetworkOptions, transport: Arc<dyn Transport>) -> Result<Arc<Self>, SetupError> {
        Self::with_source(options, Source::Given(transport))
    }

    fn with_source(options: &NetworkOptions, source: Source) -> Result<Arc<Self>, SetupError> {
        let user_agent = HeaderValue::try_from(options.user_agent.as_deref().unwrap_or(USER_AGENT).trim())
            .map_err(|_| SetupError::InvalidUserAgent)?;
        Ok(Arc::new(Self {
            options: options.clone(),
            user_agent: Some(user_agent).filter(|name| !name.is_empty()),
            limiter: Arc::new(Limiter::within_process_limit()),
            source,
        }))
    }

    pub(super) fn transport_for(&self, target: &Target) -> Arc<dyn Transport> {
        match &self.source {
            Source::Network(setup) => Arc::new(Network::new(setup.clone(), self.limiter.clone(), target)),
            Source::Given(transport) => transport.clone(),
        }
    }
}
