//! Why the network cannot be set up.

use std::path::PathBuf;

use hickory_resolver::net::NetError;
use rustls::pki_types::pem;

/// A network option that cannot be honoured on this machine.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("--user-agent holds a line break or another control character")]
    InvalidUserAgent,
    #[error("cannot read certificates from {}: {cause}", .path.display())]
    UnreadableCertificates { path: PathBuf, cause: pem::Error },
    #[error("cannot read certificates from {}: it holds none in PEM form", .0.display())]
    NoCertificates(PathBuf),
    #[error("{0}")]
    Tls(rustls::Error),
    #[error("cannot set up DNS: {0}")]
    Dns(NetError),
}
