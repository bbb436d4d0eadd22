//! The servers and documents whose tools a run did not see. A tool that was not found may be in one of them.

use std::fmt;

use crate::site::artifact::{ArtifactKind, mcp_card};
use crate::site::mcp::McpConversation;
use crate::site::{Artifact, FetchOutcome, Site};
use crate::text::quote;

/// An entry whose tools were not all seen.
#[derive(Clone, Debug)]
pub struct UnseenTools {
    /// It is `None` if no catalog was read.
    pub identifier: Option<String>,
    pub reason: UnseenReason,
}

/// Why an entry's tools were not seen, from the likeliest place for a missing tool to the least likely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnseenReason {
    NeedsLogin,
    CredentialsRefused,
    ServerFailed,
    DocumentFailed,
    NotAsked,
}

impl UnseenReason {
    /// Says what lets a run see the tools.
    pub fn advice(self) -> &'static str {
        match self {
            Self::NeedsLogin => "Sign in with --header 'Authorization: Bearer …', or with --client-credentials.",
            Self::CredentialsRefused => "Give credentials that the server accepts.",
            Self::ServerFailed | Self::DocumentFailed => "Mend what a lint of the same target reports about it.",
            Self::NotAsked => "Check the live site without --no-probe, or reach its servers with --online or --map.",
        }
    }
}

impl fmt::Display for UnseenTools {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(identifier) = &self.identifier else { return f.write_str("no catalog was read") };
        let predicate = match self.reason {
            UnseenReason::NeedsLogin => "needs a login",
            UnseenReason::CredentialsRefused => "refuses the credentials",
            UnseenReason::ServerFailed => "did not list its tools",
            UnseenReason::DocumentFailed => "could not be read",
            UnseenReason::NotAsked => "was not asked",
        };
        write!(f, "{} {predicate}", quote(identifier))
    }
}

/// Gives `None` if all that the artifact offers to call was seen.
pub fn why_unseen(site: &Site, artifact: &Artifact) -> Option<UnseenReason> {
    use ArtifactKind::{A2aCard, Catalog, McpCard, OpenApi};
    if !matches!(artifact.kind, McpCard | OpenApi | A2aCard | Catalog) {
        return None;
    }
    match artifact.fetched().map(|fetched| (fetched.classify(), fetched.status())) {
        None | Some((FetchOutcome::Served(_), _)) => {}
        Some((FetchOutcome::Skipped(_), _)) => return Some(UnseenReason::NotAsked),
        Some((_, Some(401))) => return Some(UnseenReason::NeedsLogin),
        Some(_) => return Some(UnseenReason::DocumentFailed),
    }
    if artifact.kind == Catalog {
        return None;
    }
    let Some(root) = artifact.root_of_kind() else { return Some(UnseenReason::DocumentFailed) };
    if artifact.kind != McpCard {
        return None;
    }
    let mut reasons = Vec::new();
    for remote in mcp_card::remotes(artifact, root, &site.scope) {
        match remote.endpoint.url().and_then(|url| site.probes.mcp.get(url)) {
            // One whole list is enough.
            Some(conversation) => reasons.push(why_unlisted(conversation)?),
            None => reasons.push(UnseenReason::NotAsked),
        }
    }
    reasons.into_iter().min()
}

fn why_unlisted(conversation: &McpConversation) -> Option<UnseenReason> {
    if conversation.server.as_ref().is_some_and(|server| server.tools_are_whole) {
        None
    } else if conversation.unauthorized().is_none() {
        Some(UnseenReason::ServerFailed)
    } else if conversation.credentials.has_token() {
        Some(UnseenReason::CredentialsRefused)
    } else {
        Some(UnseenReason::NeedsLogin)
    }
}
