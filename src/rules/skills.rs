//! `SKILL.md` and the skills index. What makes every client skip a skill is an error.

use std::sync::LazyLock;

use super::{Severity, Sink, json};
use crate::document::{Language, Node};
use crate::facts::artifacts::ArtifactDocument;
use crate::facts::{DocumentText, Facts};
use crate::schema::Schema;
use crate::site::artifact::{ArtifactKind, skills};
use crate::text::{quote, thousands};

const SCHEMA: &str = include_str!("../../schemas/skills.json");
static INDEX: LazyLock<Schema> = LazyLock::new(|| Schema::new(SCHEMA));
static FRONT_MATTER: LazyLock<Schema> = LazyLock::new(|| Schema::definition(SCHEMA, "frontMatter"));

/// The most characters that the Agent Skills specification allows in each member of the front matter.
const MAX_LENGTHS: [(&str, usize); 3] = [("name", 64), ("description", 1024), ("compatibility", 500)];

/// `skill-invalid`
pub fn skill_invalid(&ArtifactDocument { kind, root, .. }: &ArtifactDocument, _: &Facts, out: &mut Sink) {
    if kind == ArtifactKind::SkillIndex {
        check_index(root, out);
    } else if kind.is_skill() && root.document().language == Language::FrontMatter {
        out.violations(&FRONT_MATTER, root, "the front matter");
        warn_of_lengths(root, out);
        warn_of_name(root, out);
    } else if kind.is_skill() {
        let message = "the skill is JSON, but clients expect Markdown with front matter";
        out.report(root, message, "Point the entry at a SKILL.md, or correct its `type`.");
    }
}

fn warn_of_lengths(front_matter: Node, out: &mut Sink) {
    for (member, limit) in MAX_LENGTHS {
        let Some(value) = front_matter.string(member) else { continue };
        let length = value.text().trim().chars().count();
        if length > limit {
            let message = format!(
                "`{member}` has {} characters, and some clients refuse a skill with more than {}",
                thousands(length),
                thousands(limit)
            );
            out.report(value, message, "Shorten it. Details belong in the body.").key("length").severity =
                Severity::Warning;
        }
    }
}

fn warn_of_name(front_matter: Node, out: &mut Sink) {
    let Some(name) = front_matter.string("name").filter(|name| !name.text().is_empty()) else { return };
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase());
    let (fault, help) = if !name.text().split('-').all(is_word) {
        ("is not in the usual form".to_owned(), "Use lower-case letters and digits, joined by single hyphens.")
    } else if let Some(folder) = skill_folder(&name.document().address.uri)
        && folder != name.text()
    {
        (format!("is not that of its folder, {}", quote(folder)), "Give the skill and its folder the same name.")
    } else {
        return;
    };
    let message = format!("the name {} {fault}, so some clients refuse the skill", quote(name.text()));
    out.report(name, message, help).severity = Severity::Warning;
}

/// The folder of `skills/NAME/SKILL.md`. In any other path, the last folder may be a branch, a version or a repository.
fn skill_folder(uri: &str) -> Option<&str> {
    match uri.rsplit(['/', '\\']).take(3).collect::<Vec<_>>()[..] {
        // A repository that is called `skills` has its branch there, and a URL may encode the name.
        ["SKILL.md", folder, "skills"] if !["main", "master", "HEAD"].contains(&folder) && !folder.contains('%') => {
            Some(folder)
        }
        _ => None,
    }
}

fn check_index(index: Node, out: &mut Sink) {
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
