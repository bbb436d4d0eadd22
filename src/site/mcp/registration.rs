//! What came of registering as a new client, under `--register`.

use url::Url;

use crate::site::FetchedDocument;
use crate::site::token::OauthError;

/// The most MCP servers at which one run registers.
pub const MAX_REGISTERED_SERVERS: usize = 10;

/// Where a client has the browser sent back to after the login.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallbackKind {
    /// The client runs on its user's machine, and listens there.
    Loopback,
    /// The client is a hosted service.
    Hosted,
}

/// Why no client was registered for an MCP server that needs a login.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotRegistered {
    OtherDomain,
    NoEndpoint,
    TooManyServers,
}

/// The attempt to register one kind of client.
pub struct TrialRegistration {
    pub kind: CallbackKind,
    pub callback: &'static str,
    /// The error is the registration endpoint's answer, which holds no client id.
    pub outcome: Result<TrialClient, FetchedDocument>,
}

/// A client that was registered. Its secret, if it got one, is not kept.
pub struct TrialClient {
    pub id: String,
    pub login: LoginOutcome,
    pub was_deleted: bool,
}

/// Where a browser would end up that opens the login page.
pub enum LoginOutcome {
    /// It gets this answer, which is no redirect.
    Page(FetchedDocument),
    /// It is sent straight back to the client, with or without an error.
    CalledBack(OauthError),
    /// It is sent to this URL, which is not on the public web.
    DeadEnd(Url),
    EndlessRedirects,
}
