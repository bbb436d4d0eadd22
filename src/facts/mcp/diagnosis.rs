//! What is wrong with the connection to an MCP server, or with signing in to it, and which clients that stops.

use super::{ConnectionFault, SignInFault, connection, sign_in};
use crate::profiles::clients::{Client, Feature};
use crate::site::artifact::mcp_card::McpRemote;
use crate::site::mcp::{McpConversation, McpExchange, McpTransport};

/// The clients that a fault keeps from the tools, as seen with the two official SDKs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoppedClients {
    Everyone,
    /// Only the clients that begin with `initialize`, because the server also works through `server/discover`.
    InitializeClients,
    /// Only these clients. An empty list means that both SDKs tolerate the fault.
    Only(&'static [Client]),
}

impl StoppedClients {
    pub(super) const NEITHER_SDK: Self = Self::Only(&[]);
    pub(super) const PYTHON: Self = Self::Only(&[Client::PythonSdk]);
    pub(super) const TYPESCRIPT: Self = Self::Only(&[Client::TypeScriptSdk]);

    pub fn includes(self, client: Client) -> bool {
        match self {
            Self::Everyone => true,
            Self::InitializeClients => client.limits().any(|limit| limit.feature == Feature::ModernOnly),
            Self::Only(clients) => clients.contains(&client),
        }
    }

    /// Combines the clients that one fault stops, when it shows after both `server/discover` and `initialize`.
    pub(super) fn and(self, other: Self) -> Self {
        let stops_python = |stops: Self| stops == Self::PYTHON || stops == Self::Everyone;
        if self == other || other == Self::NEITHER_SDK {
            self
        } else if self == Self::NEITHER_SDK {
            other
        } else if stops_python(self) || stops_python(other) {
            Self::Everyone
        } else {
            Self::InitializeClients
        }
    }
}

/// Every fault in connecting and signing in to one MCP endpoint.
pub struct McpDiagnosis<'a> {
    pub connection: Vec<ConnectionFault<'a>>,
    pub sign_in: Vec<SignInFault<'a>>,
    /// The 401 that the user's credentials got.
    pub credentials_refused: Option<&'a McpExchange>,
    /// The transport that answered, if the card names the other.
    pub other_transport: Option<McpTransport>,
}

pub fn diagnose<'a>(conversation: &'a McpConversation, remote: &McpRemote) -> McpDiagnosis<'a> {
    let named = remote.transport.map_or(McpTransport::StreamableHttp, |(named, _)| named);
    let mut transports = [named, McpTransport::StreamableHttp, McpTransport::Sse].into_iter();
    let spoken = transports.find(|&transport| conversation.speaks(transport));
    let is_misnamed = remote.transport.is_some() && spoken != Some(named);
    McpDiagnosis {
        connection: connection::faults(conversation, spoken.unwrap_or(named)),
        sign_in: sign_in::faults(conversation, remote),
        credentials_refused: sign_in::refused_credentials(conversation, remote),
        other_transport: if is_misnamed { spoken } else { None },
    }
}

impl McpDiagnosis<'_> {
    /// The clients that each fault stops.
    pub fn stops(&self) -> impl Iterator<Item = StoppedClients> {
        // Neither SDK tries another transport than the one that it is given.
        let transport = self.other_transport.map(|_| StoppedClients::Only(&[Client::PythonSdk, Client::TypeScriptSdk]));
        let connection = self.connection.iter().map(|fault| fault.stops);
        let sign_in = self.sign_in.iter().map(|fault| fault.stops);
        connection.chain(sign_in).chain(transport)
    }
}
