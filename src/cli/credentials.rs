//! `--client-credentials`, and the variables that go with it.

use std::str::FromStr;

use url::Url;

use super::values::TokenSource;
use crate::options::ClientCredentials;
use crate::target::{TargetError, web_address};

/// The value of one `--client-credentials`.
#[derive(Clone)]
pub struct ServerAndIssuer {
    server: Url,
    resource: String,
    issuer: Url,
}

/// Why `--client-credentials` cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum CredentialsError {
    #[error("expected SERVER=ISSUER, such as https://example.com/mcp=https://id.example.com")]
    NoIssuer,
    #[error(transparent)]
    Address(#[from] TargetError),
    #[error("--client-credentials needs ARD_LINT_CLIENT_ID and ARD_LINT_CLIENT_SECRET, but {0} is empty or not set")]
    UnsetVariable(&'static str),
}

impl FromStr for ServerAndIssuer {
    type Err = CredentialsError;

    fn from_str(text: &str) -> Result<Self, CredentialsError> {
        let (typed_server, typed_issuer) = text.rsplit_once('=').ok_or(CredentialsError::NoIssuer)?;
        let typed_server = typed_server.trim();
        let mut server = web_address(typed_server)?;
        server.set_query(None);
        // Issuers compare a resource letter by letter, so the slash that parsing adds to an origin is taken off again.
        let resource = if server.path() == "/" && !typed_server.ends_with('/') {
            server.origin().ascii_serialization()
        } else {
            server.to_string()
        };
        Ok(Self { server, resource, issuer: web_address(typed_issuer.trim())? })
    }
}

/// Joins each server and issuer with the client that the environment names.
pub fn gather(sources: &[TokenSource]) -> Result<Vec<ClientCredentials>, CredentialsError> {
    let required = |name| variable(name).ok_or(CredentialsError::UnsetVariable(name));
    let mut all = Vec::new();
    for TokenSource(ServerAndIssuer { server, resource, issuer }) in sources.iter().cloned() {
        all.push(ClientCredentials {
            server,
            resource,
            issuer,
            client_id: required("ARD_LINT_CLIENT_ID")?,
            client_secret: required("ARD_LINT_CLIENT_SECRET")?,
            scope: variable("ARD_LINT_SCOPE"),
        });
    }
    Ok(all)
}

/// CI sets a secret that it withholds to the empty string, and a pasted one often ends in a line break.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?.trim().to_owned();
    if value.is_empty() { None } else { Some(value) }
}
