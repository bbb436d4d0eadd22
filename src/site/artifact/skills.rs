//! The Agent Skills index.

use url::Url;

use super::{Artifact, ArtifactKind};
use crate::document::Node;
use crate::site::{SiteScope, UrlRefusal};

pub const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";

/// How many skills are fetched from an index that no entry lists.
pub const MAX_IN_UNLISTED_INDEX: usize = 100;

/// An index without `$schema` is of the first draft. Clients stop at a `$schema` that they do not know.
pub fn is_known_version(index: Node) -> bool {
    index.get("$schema").is_none_or(|schema| schema.text() == SCHEMA)
}

/// Whether Markdown with front matter is meant as a skill. Pages and posts have front matter too.
pub fn is_skill(path: &str, front_matter: Option<Node>) -> bool {
    const FIELDS: [&str; 6] = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];
    let has_own_fields_only = |fields: Node| fields.members().all(|(name, _)| FIELDS.contains(&name.text()));
    path.ends_with("/SKILL.md")
        || front_matter
            .is_some_and(|fields| fields.has("name") && fields.has("description") && has_own_fields_only(fields))
}

/// A skill that a skills index lists.
pub struct ListedSkill<'a> {
    pub node: Node<'a>,
    pub link: Node<'a>,
    pub url: Result<Url, UrlRefusal>,
    pub kind: ArtifactKind,
}

/// The skills that a client would fetch.
pub fn listed<'a>(artifact: &'a Artifact, scope: &'a SiteScope) -> impl Iterator<Item = ListedSkill<'a>> {
    let index =
        artifact.root_of_kind().filter(|&index| artifact.kind == ArtifactKind::SkillIndex && is_known_version(index));
    index.into_iter().flat_map(|index| index.list("skills")).filter_map(move |node| {
        let kind = match node.str("type")? {
            "skill-md" => ArtifactKind::Skill,
            "archive" => ArtifactKind::SkillArchive,
            _ => return None,
        };
        let link = node.string("url")?;
        Some(ListedSkill { node, link, url: artifact.resolve(scope, link.text()), kind })
    })
}
