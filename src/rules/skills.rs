//! `SKILL.md` and the skills index. Only what makes a client skip a skill is a fault.

use std::sync::LazyLock;

use super::{Sink, json};
use crate::document::{Language, Node};
use crate::facts::artifacts::ArtifactDocument;
use crate::facts::{DocumentText, Facts};
use crate::schema::Schema;
use crate::site::artifact::{ArtifactKind, skills};
use crate::text::quote;

const SCHEMA: &str = include_str!("../../schemas/skills.json");
static INDEX: LazyLock<Schema> = LazyLock::new(|| Schema::new(SCHEMA));
static FRONT_MATTER: LazyLock<Schema> = LazyLock::new(|| Schema::definition(SCHEMA, "frontMatter"));

/// `skill-invalid`
pub fn skill_invalid(&ArtifactDocument { kind, root, .. }: &ArtifactDocument, _: &Facts, out: &mut Sink) {
    if kind == ArtifactKind::SkillIndex {
        index(root, out);
    } else if kind.is_skill() && root.document().language == Language::FrontMatter {
        out.violations(&FRONT_MATTER, root, "the front matter");
    } else if kind.is_skill() {
        let message = "the skill is JSON, but clients expect Markdown with front matter";
        out.report(root, message, "Point the entry at a SKILL.md, or correct its `type`.");
    }
}

fn index(index: Node, out: &mut Sink) {
    let help = format!("Set `$schema` to {}.", skills::SCHEMA);
    let is_of_second_draft = |skill: Node| skill.has("url") && !skill.has("files");
    match index.get("$schema") {
        Some(schema) if !skills::is_known_version(index) => {
            out.report(schema, format!("installers ignore an index whose `$schema` is {}", quote(schema.text())), help);
        }
        None if index.list("skills").any(is_of_second_draft) => {
            let message = "the index has no `$schema`, so installers read it as the first draft, and find no `files`";
            out.report(index, message, help + " Each skill then needs `type`, `url` and `digest`.").key("$schema");
        }
        _ => out.violations(&INDEX, index, "the index"),
    }
}

/// `skill-invalid`, for front matter that does not parse.
pub fn skill_invalid_as_yaml(text: &DocumentText, _: &Facts, out: &mut Sink) {
    if text.kind.is_skill() {
        json::report_yaml_fault(text, out);
    }
}
