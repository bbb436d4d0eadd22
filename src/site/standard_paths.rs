//! The paths at which clients ask for a document directly, with no catalog.

use super::artifact::ArtifactKind;
use super::{Artifact, media_type};

/// A path that some specification gives to one kind of document.
pub struct StandardPath {
    pub path: &'static str,
    pub kind: ArtifactKind,
    pub media_type: &'static str,
    /// The document's name in a sentence, with its article.
    pub name: &'static str,
}

pub const AGENT_CARD: &str = ".well-known/agent-card.json";
/// A2A kept the card here until version 0.3.
pub const OLD_AGENT_CARD: &str = ".well-known/agent.json";

pub static STANDARD_PATHS: [StandardPath; 5] = [
    StandardPath {
        path: AGENT_CARD,
        name: "an A2A agent card",
        kind: ArtifactKind::A2aCard,
        media_type: "application/a2a-agent-card+json",
    },
    StandardPath {
        path: OLD_AGENT_CARD,
        name: "an A2A agent card",
        kind: ArtifactKind::A2aCard,
        media_type: "application/a2a-agent-card+json",
    },
    StandardPath {
        path: ".well-known/agent-skills/index.json",
        name: "a skills index",
        kind: ArtifactKind::SkillIndex,
        media_type: "application/agent-skills+json",
    },
    StandardPath {
        path: ".well-known/api-catalog",
        name: "an API catalog",
        kind: ArtifactKind::ApiCatalog,
        media_type: "application/linkset+json",
    },
    StandardPath {
        path: ".well-known/mcp/server-card.json",
        name: "an MCP server card",
        kind: ArtifactKind::McpCard,
        media_type: media_type::MCP_CARD,
    },
];

/// What a site answered at one of the standard paths.
pub struct StandardAnswer {
    pub at: &'static StandardPath,
    /// The answer, read as the path's kind of document. It has no entries, even if a catalog lists the same URL.
    pub artifact: Artifact,
}
