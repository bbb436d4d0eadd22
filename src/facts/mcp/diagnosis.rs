//! What is wrong with the connection to an MCP server, or with signing in to it, and what that does to each client.

use super::{ConnectionFault, SignInFault, connection, sign_in};
use crate::profiles::clients::{Client, ClientStatus, Feature, Impacts};
use crate::site::StartingPoint;
use crate::site::artifact::mcp_card::McpRemote;
use crate::site::mcp::{McpConversation, McpExchange, McpTransport};

/// Every fault in connecting and signing in to one MCP endpoint.
pub struct McpDiagnosis<'a> {
    pub connection: Vec<ConnectionFault<'a>>,
    pub sign_in: Vec<SignInFault<'a>>,
    /// The 401 that the user's credentials got, or the 403 that says that they lack a scope.
    pub credentials_refused: Option<&'a McpExchange>,
    /// The transport that answered, if the card names the other.
    pub other_transport: Option<McpTransport>,
    /// The server is reached only through a redirect to another origin.
    pub is_behind_redirect: bool,
}

pub fn diagnose<'a>(
    conversation: &'a McpConversation,
    remote: &McpRemote,
    starting_point: &StartingPoint,
) -> McpDiagnosis<'a> {
    let named = remote.transport.map_or(McpTransport::StreamableHttp, |(named, _)| named);
    let mut transports = [named, McpTransport::StreamableHttp, McpTransport::Sse, McpTransport::Stdio].into_iter();
    let spoken = transports.find(|&transport| conversation.speaks(transport));
    let is_misnamed = remote.transport.is_some() && spoken != Some(named);
    let connection = connection::faults(conversation, spoken.unwrap_or(named));
    let lacks_scope = |exchange: &&McpExchange| {
        conversation.credentials.has_token()
            && exchange.challenge_parameter("error").is_some_and(|error| error == "insufficient_scope")
    };
    let scope_refusal = connection.iter().map(|fault| fault.exchange).find(lacks_scope);
    McpDiagnosis {
        connection,
        sign_in: sign_in::faults(conversation, remote, starting_point),
        credentials_refused: sign_in::refused_credentials(conversation, remote).or(scope_refusal),
        other_transport: if is_misnamed { spoken } else { None },
        is_behind_redirect: false,
    }
}

impl McpDiagnosis<'_> {
    /// The best status that these faults leave a client.
    pub fn status(&self, client: Client) -> ClientStatus {
        let connection = self.connection.iter().map(|fault| fault.impacts);
        let sign_in = self.sign_in.iter().map(|fault| fault.impacts);
        let transport = self.other_transport.map(|_| Impacts::of(Feature::OtherTransport));
        let statuses = connection.chain(sign_in).chain(transport).map(|impacts| impacts.status(client));
        let mut worst = statuses.max().unwrap_or(ClientStatus::Works);
        if self.is_behind_redirect {
            // Most clients refuse such a redirect, so only one that was run is taken to follow it.
            let at_best = if client.was_run() { ClientStatus::Works } else { ClientStatus::Unknown };
            worst = worst.max(at_best).max(Impacts::of(Feature::ForeignRedirect).status(client));
        }
        // The user's token may have led to the tools, but that does not show that a client gets through a broken login.
        if self.sign_in.iter().any(SignInFault::breaks_login) {
            return worst.max(ClientStatus::Unknown);
        }
        worst
    }
}
