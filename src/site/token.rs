//! What came of asking an issuer for a token.

use std::fmt;
use std::sync::Arc;

use url::Url;

use super::{Fetched, FetchedDocument};
use crate::document::{Handle, Place};
use crate::text::quote;
use crate::transport::BearerToken;

/// The attempt to get a token for one server that `--client-credentials` names.
#[derive(Clone)]
pub struct TokenAttempt {
    pub server: Url,
    pub issuer: Url,
    pub outcome: Result<BearerToken, TokenFailure>,
    /// The answer of the issuer's `jwks_uri`, which is asked only if the token is a JWT.
    pub keys: Option<Arc<Fetched>>,
}

/// Why an issuer gave no token.
#[derive(Clone, Debug)]
pub enum TokenFailure {
    /// No location has the issuer's metadata. This is the request that says most about why.
    NoMetadata(Arc<Fetched>),
    /// The metadata's `issuer` is not the one that the user named.
    OtherIssuer(Handle),
    /// This metadata has no `token_endpoint`.
    NoEndpoint(Handle),
    /// This `token_endpoint` is no URL that a secret may be sent to.
    UnsafeEndpoint(Handle),
    /// The token endpoint refused the client, or what it asked for.
    Refused(Arc<Fetched>, OauthError),
    /// The token endpoint failed, redirected, or answered without a bearer token.
    NoToken(Arc<Fetched>, OauthError),
}

/// The error in an answer of an authorization server, which may name none.
#[derive(Clone, Debug, Default)]
pub struct OauthError {
    pub code: Option<String>,
    pub description: Option<String>,
}

impl OauthError {
    /// Only the two members are kept, since the rest of an answer may hold a token.
    pub fn of(answer: &FetchedDocument) -> Self {
        let member = |name| Some(answer.root()?.str(name)?.to_owned());
        Self { code: member("error"), description: member("error_description") }
    }

    /// Whether the code or the description has this word, which is given in lower case.
    pub fn mentions(&self, word: &str) -> bool {
        self.code.iter().chain(&self.description).any(|words| words.to_lowercase().contains(word))
    }

    /// Describes the answer that held this error, as in "it answers 401 Unauthorized, `invalid_client`".
    pub fn describe(&self, fetched: &Fetched) -> String {
        let mut parts = vec![fetched.cause()];
        parts.extend(self.code.iter().chain(&self.description).map(|words| quote(words)));
        parts.join(", ")
    }
}

impl TokenFailure {
    /// The request that failed, unless the fault is in the metadata.
    pub fn request(&self) -> Option<&Fetched> {
        match self {
            Self::NoMetadata(fetched) | Self::Refused(fetched, _) | Self::NoToken(fetched, _) => Some(fetched),
            Self::OtherIssuer(_) | Self::NoEndpoint(_) | Self::UnsafeEndpoint(_) => None,
        }
    }

    pub fn place(&self) -> Place {
        match self {
            Self::NoMetadata(fetched) | Self::Refused(fetched, _) | Self::NoToken(fetched, _) => fetched.place(),
            Self::OtherIssuer(handle) | Self::NoEndpoint(handle) | Self::UnsafeEndpoint(handle) => handle.node().into(),
        }
    }
}

impl fmt::Display for TokenFailure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoMetadata(fetched) => {
                write!(f, "the issuer has no metadata of its own at {}: {}", fetched.address.uri, fetched.cause())
            }
            Self::OtherIssuer(named) => {
                write!(f, "the metadata is that of another issuer, {}", quote(named.node().text()))
            }
            Self::NoEndpoint(_) => f.write_str("the issuer's metadata has no `token_endpoint`"),
            Self::UnsafeEndpoint(named) => {
                write!(f, "the token endpoint, {}, is no absolute https:// URL", quote(named.node().text()))
            }
            Self::Refused(fetched, error) => {
                write!(f, "{} refuses the client's credentials: {}", fetched.address.uri, error.describe(fetched))
            }
            Self::NoToken(fetched, error) => {
                write!(f, "{} gives no bearer token: {}", fetched.address.uri, error.describe(fetched))
            }
        }
    }
}
