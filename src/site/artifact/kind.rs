//! What an artifact is: by its entry's `type`, or by its content.

use super::api_catalog;
use crate::document::{GZIP_MARK, Language, Node, opening};
use crate::site::media_type;

/// The kind of thing that an entry points to, which decides how it is fetched and checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArtifactKind {
    Catalog,
    McpCard,
    OpenApi,
    A2aCard,
    Skill,
    /// A `SKILL.md` or an archive: the old media type does not say which.
    AnySkill,
    SkillArchive,
    SkillIndex,
    Registry,
    ApiCatalog,
    /// `Json`, `Yaml` and `Markdown` are generic types, which entries also give to things that have a specific one.
    Json,
    Yaml,
    Markdown,
    /// A set of links, which may be an API catalog.
    Linkset,
    /// JSON of a type that we do not know.
    OtherJson,
    Other,
}

const APPLICATION_TYPES: [(&str, ArtifactKind); 24] = [
    ("ai-catalog+json", ArtifactKind::Catalog),
    ("mcp-server-card+json", ArtifactKind::McpCard),
    ("mcp-server+json", ArtifactKind::McpCard),
    ("openapi+json", ArtifactKind::OpenApi),
    ("openapi+yaml", ArtifactKind::OpenApi),
    ("vnd.oai.openapi", ArtifactKind::OpenApi),
    ("vnd.oai.openapi+json", ArtifactKind::OpenApi),
    ("vnd.oai.openapi+yaml", ArtifactKind::OpenApi),
    ("openapi", ArtifactKind::OpenApi),
    ("a2a-agent-card+json", ArtifactKind::A2aCard),
    ("agent-card+json", ArtifactKind::A2aCard),
    ("agent-skills+md", ArtifactKind::Skill),
    ("ai-skill+md", ArtifactKind::Skill),
    ("ai-skill", ArtifactKind::AnySkill),
    ("agent-skills+zip", ArtifactKind::SkillArchive),
    ("agent-skills+gzip", ArtifactKind::SkillArchive),
    ("agentskill+zip", ArtifactKind::SkillArchive),
    ("agent-skills+json", ArtifactKind::SkillIndex),
    ("ai-registry+json", ArtifactKind::Registry),
    ("ai-registry", ArtifactKind::Registry),
    ("linkset+json", ArtifactKind::Linkset),
    ("json", ArtifactKind::Json),
    ("yaml", ArtifactKind::Yaml),
    ("x-yaml", ArtifactKind::Yaml),
];

impl ArtifactKind {
    pub fn of_media_type(text: &str) -> Self {
        let essence = media_type::essence(text);
        let subtype = crate::text::strip_prefix_ignoring_case(essence, "application/").unwrap_or_default();
        if let Some(&(_, kind)) = APPLICATION_TYPES.iter().find(|(known, _)| subtype.eq_ignore_ascii_case(known)) {
            let is_api_catalog = kind == Self::Linkset && api_catalog::is_marked(text);
            return if is_api_catalog { Self::ApiCatalog } else { kind };
        }
        if essence.eq_ignore_ascii_case("text/markdown") {
            if text.contains("urn:air:agent-skills") { Self::Skill } else { Self::Markdown }
        } else if essence.eq_ignore_ascii_case("text/yaml") {
            Self::Yaml
        } else if media_type::is_json(essence) {
            Self::OtherJson
        } else {
            Self::Other
        }
    }

    /// Whether we read it whole and judge its content.
    pub fn is_parsed(self) -> bool {
        !self.is_read_if_small() && !matches!(self, Self::SkillArchive | Self::Registry | Self::Other)
    }

    /// Whether we read it only if it is small: for its syntax, or to see what it really is.
    pub fn is_read_if_small(self) -> bool {
        self.is_json() || matches!(self, Self::Yaml | Self::Markdown)
    }

    /// Whether this is plain JSON or plain YAML.
    pub fn is_generic(self) -> bool {
        matches!(self, Self::Json | Self::Yaml)
    }

    /// Whether this is JSON of which nothing more is known.
    pub fn is_json(self) -> bool {
        matches!(self, Self::Json | Self::Linkset | Self::OtherJson)
    }

    pub fn is_skill(self) -> bool {
        matches!(self, Self::Skill | Self::AnySkill | Self::SkillArchive)
    }

    pub fn is_card(self) -> bool {
        matches!(self, Self::McpCard | Self::A2aCard)
    }

    /// How to read a body of this kind, if at all. OpenAPI comes in either language under any of its types.
    pub fn language(self, body: &[u8]) -> Option<Language> {
        let start = opening(body);
        match self {
            Self::Catalog | Self::McpCard | Self::A2aCard | Self::SkillIndex | Self::ApiCatalog => Some(Language::Json),
            Self::Json | Self::Linkset | Self::OtherJson => Some(Language::Json),
            Self::Markdown => start.starts_with(b"---").then_some(Language::FrontMatter),
            Self::OpenApi | Self::Skill | Self::AnySkill if start.starts_with(b"{") => Some(Language::Json),
            Self::OpenApi | Self::Yaml => Some(Language::Yaml),
            Self::AnySkill if start.starts_with(b"PK") || start.starts_with(GZIP_MARK) => None,
            Self::Skill | Self::AnySkill => Some(Language::FrontMatter),
            Self::SkillArchive | Self::Registry | Self::Other => None,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Catalog => "catalog",
            Self::McpCard => "MCP card",
            Self::OpenApi => "OpenAPI document",
            Self::A2aCard => "A2A card",
            Self::Skill | Self::AnySkill | Self::SkillArchive => "skill",
            Self::SkillIndex => "skills index",
            Self::Registry => "registry",
            Self::ApiCatalog => "API catalog",
            Self::Json | Self::Yaml | Self::Markdown | Self::Linkset | Self::OtherJson | Self::Other => "artifact",
        }
    }
}

/// The kind of a document, as told from its content.
#[derive(Clone, Copy)]
pub struct DetectedKind {
    pub kind: ArtifactKind,
    pub media_type: &'static str,
    /// The kind's name in a sentence, with its article.
    pub name: &'static str,
}

impl DetectedKind {
    /// Whether the content agrees with the kind that an entry claims.
    pub fn suits(self, claimed: ArtifactKind) -> bool {
        self.kind == claimed || (self.kind == ArtifactKind::Skill && claimed == ArtifactKind::AnySkill)
    }
}

/// Tells a document's kind from its content. Returns `None` if the content does not clearly show one.
pub fn recognise(root: Node) -> Option<DetectedKind> {
    let found = |kind, media_type, name| Some(DetectedKind { kind, media_type, name });
    let has_any = |names: &[&str]| names.iter().any(|name| root.has(name));
    let schema = root.str("$schema").unwrap_or_default();
    let language = root.document().language;
    let has_version = |member: &str| root.get(member).is_some_and(|version| version.text().starts_with(['2', '3']));
    let has_mcp_members = || {
        root.has("serverInfo")
            || (root.has("name") && (root.has("remotes") || (root.has("tools") && root.has("transport"))))
    };
    if language == Language::FrontMatter {
        found(ArtifactKind::Skill, "application/agent-skills+md", "a skill")
    } else if has_version("openapi") || has_version("swagger") {
        let media_type =
            if language == Language::Yaml { "application/openapi+yaml" } else { "application/openapi+json" };
        found(ArtifactKind::OpenApi, media_type, "an OpenAPI document")
    } else if schema.contains("modelcontextprotocol.io") && schema.contains("server") {
        found(ArtifactKind::McpCard, media_type::MCP_CARD, "an MCP server card")
    } else if has_any(&["supportedInterfaces", "defaultInputModes", "preferredTransport"]) {
        found(ArtifactKind::A2aCard, "application/a2a-agent-card+json", "an A2A agent card")
    } else if has_mcp_members() {
        found(ArtifactKind::McpCard, media_type::MCP_CARD, "an MCP server card")
    } else if schema.contains("agentskills.io") {
        found(ArtifactKind::SkillIndex, "application/agent-skills+json", "a skills index")
    } else if root.list("entries").any(|entry| entry.has("identifier") && entry.has("type")) {
        found(ArtifactKind::Catalog, media_type::CATALOG, "a catalog")
    } else {
        None
    }
}
