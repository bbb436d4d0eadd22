//! Rules about what entries point to, inline or fetched.

mod a2a;
mod leaks;
mod mcp_card;
mod mcp_server;
mod openapi;
pub mod reach;
mod registry;
mod servers;
mod skills;

use super::site::serving;
use super::{Context, Findings, Rule, Subject, json};
use crate::document::{Node, Place};
use crate::schema::Schema;
use crate::site::artifact::{ArtifactKind, Content, recognise};
use crate::site::{Artifact, EntryView};
use crate::text::{self, quote};
use crate::transport::Skip;

const MAX_VIOLATIONS: usize = 50;

pub fn check(cx: &Context, out: &mut Findings) {
    let site = cx.site;
    cx.each(0..site.artifacts.len(), out, |index, out| {
        out.subject = Subject::Artifact(index);
        artifact(cx, &site.artifacts[index], out);
    });
    out.subject = Subject::Site;
    for pointer in &site.discovery.registries {
        if let Some((url, place)) = pointer.url().zip(pointer.place.as_ref()) {
            registry::check(cx, url, place, out);
        }
    }
    unfollowed(cx, out);
}

/// One row stands for all the links that were never requested.
fn unfollowed(cx: &Context, out: &mut Findings) {
    let site = cx.site;
    let unfollowed = || (0..site.entries.len()).filter(|&index| site.entries[index].artifact.is_none());
    if site.live || cx.options.online {
        for entry in unfollowed()
            .map(|index| site.entry(index))
            .filter(|entry| entry.kind() == ArtifactKind::Catalog && entry.catalog.depth >= crate::collect::MAX_LEVELS)
        {
            out.skip(
                "nested catalog",
                entry.url.map_or(&*site.address.uri, Node::text),
                format!("it is more than {} levels deep", crate::collect::MAX_LEVELS),
            );
        }
    } else if let links @ 1.. = unfollowed().filter(|&index| !site.may_be_inline(index)).count() {
        let hint = if site.scope.base.is_some() && site.scope.is_nameless() {
            ", or --as DOMAIN to read them from the directory"
        } else {
            ""
        };
        out.skip(
            "artifacts",
            &site.address.uri,
            format!("{} not followed: {}{hint}", text::count(links, "link"), Skip::Offline),
        );
    }
}

fn artifact(cx: &Context, artifact: &Artifact, out: &mut Findings) {
    let kind = artifact.kind;
    match &artifact.content {
        Content::Base(url) => {
            return each_entry(cx, artifact, out, |_, place, out| registry::check(cx, url, &place, out));
        }
        Content::Linked(resource) if !reach::check(cx, artifact, resource, out) => return,
        // The schema reports data that is not an object.
        Content::Inline(data) if !data.node().is_object() => return,
        _ => {}
    }
    if kind == ArtifactKind::Catalog || !is_of_its_kind(cx, artifact, out) || !kind.is_parsed() {
        return;
    }
    if let Some(document) = artifact.document() {
        json::check(cx, document, if kind.is_skill() { Rule::SkillInvalid } else { Rule::OpenapiInvalid }, out);
    }
    let Some(root) = artifact.root() else { return };
    if let Some((fetched, document)) = artifact.fetched().zip(artifact.document()).filter(|_| kind.is_card()) {
        serving::content_type(fetched, document, kind.noun(), out);
        if kind == ArtifactKind::McpCard {
            serving::cors(fetched, document, kind.noun(), out);
        }
    }
    if kind.is_card() {
        leaks::check(root, out);
    }
    match kind {
        ArtifactKind::McpCard => mcp_card::check(cx, artifact, root, out),
        ArtifactKind::OpenApi => openapi::check(cx, artifact, root, out),
        ArtifactKind::A2aCard => a2a::check(cx, artifact, root, out),
        ArtifactKind::SkillIndex => skills::index(cx, artifact, root, out),
        // No spec says what an inline skill looks like.
        _ if artifact.document().is_some() => skills::skill(root, out),
        _ => {}
    }
}

fn is_of_its_kind(cx: &Context, artifact: &Artifact, out: &mut Findings) -> bool {
    let is_judged = artifact.kind.is_parsed() || artifact.kind == ArtifactKind::Generic;
    let Some(found) = artifact.root().and_then(recognise).filter(|found| is_judged && !found.suits(artifact.kind))
    else {
        return true;
    };
    each_entry(cx, artifact, out, |entry, place, out| {
        let place = entry.media_type.map_or(place, Place::from);
        let better = format!("Set `type` to {}", quote(found.media_type));
        if artifact.kind == ArtifactKind::Generic {
            out.report(
                Rule::MediaTypeGeneric,
                place,
                format!("the document is {}, which agents that filter by type will miss", found.name),
                better + ".",
            );
        } else {
            let message =
                format!("the document is {}, not the {} that `type` promises", found.name, artifact.kind.noun());
            out.report(Rule::ArtifactWrongKind, place, message, better + ", or point the entry at the right document.");
        }
    });
    false
}

/// Runs a rule for each entry that leads to an artifact, with the place of its `url`.
fn each_entry(cx: &Context, artifact: &Artifact, out: &mut Findings, rule: impl Fn(&EntryView, Place, &mut Findings)) {
    let subject = out.subject;
    for entry in artifact.entries.iter().map(|&index| cx.site.entry(index)) {
        out.subject = Subject::Entry(entry.index);
        rule(&entry, entry.url.unwrap_or(entry.node).into(), out);
    }
    out.subject = subject;
}

/// Reports a schema's violations under one rule, and says whether there were none.
fn conforms(schema: &Schema, node: Node, name: &str, rule: Rule, out: &mut Findings) -> bool {
    let violations = schema.violations(node, name);
    let is_valid = violations.is_empty();
    for violation in violations.into_iter().take(MAX_VIOLATIONS) {
        let key = if let crate::schema::Problem::Missing(member) = violation.problem { member } else { String::new() };
        out.report(rule, violation.node, violation.sentence, violation.help).key(key);
    }
    is_valid
}
