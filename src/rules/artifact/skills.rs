//! `SKILL.md` and the skills index. Only what makes a client skip a skill is a fault.

use std::sync::LazyLock;

use super::{conforms, reach};
use crate::document::{Language, Node};
use crate::rules::trust::digests;
use crate::rules::{Context, Findings, Rule, json, urls};
use crate::schema::Schema;
use crate::site::Artifact;
use crate::site::artifact::skills;

const SCHEMA: &str = include_str!("../../../schemas/skills.json");
static INDEX: LazyLock<Schema> = LazyLock::new(|| Schema::new(SCHEMA));
static FRONT_MATTER: LazyLock<Schema> = LazyLock::new(|| Schema::definition(SCHEMA, "frontMatter"));

pub fn skill(root: Node, out: &mut Findings) {
    if root.document().language == Language::FrontMatter {
        conforms(&FRONT_MATTER, root, "the front matter", Rule::SkillInvalid, out);
    } else {
        out.report(
            Rule::SkillInvalid,
            root,
            "the skill is JSON, but clients expect Markdown with front matter",
            "Point the entry at a SKILL.md, or correct its `type`.",
        );
    }
}

pub fn index(cx: &Context, artifact: &Artifact, index: Node, out: &mut Findings) {
    if !skills::is_known_version(index) {
        return out.skip("skills", &index.document().address.uri, "the index has a `$schema` that we do not know");
    }
    let is_valid = conforms(&INDEX, index, "the index", Rule::SkillInvalid, out);
    for listed in skills::listed(artifact, &cx.site.scope) {
        let url = urls::judge(&cx.site.scope, &listed.link.into(), listed.url.as_ref(), out);
        let Some(resource) = url.and_then(|url| cx.site.referenced.get(url)) else { continue };
        if !reach::referenced(cx, &resource.fetched, listed.link, "skill", out) {
            continue;
        }
        let Some(body) = digests::body(&resource.fetched, false) else {
            reach::web_page(&resource.fetched.url, listed.link.into(), out);
            continue;
        };
        if let Some(digest) = listed
            .node
            .string("digest")
            .filter(|digest| is_valid || crate::trust::digest::Digest::parse(digest.text()).is_ok())
        {
            digests::compare(digest, Some(body), &resource.fetched.address.uri, out);
        }
        if let Some(document) = &resource.document {
            json::check(cx, document, Rule::SkillInvalid, out);
            document.root().into_iter().for_each(|root| skill(root, out));
        }
    }
}
