//! What entries lead to: whether it arrived, what it is, and what it offers.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::misses::{Cause, Miss, Wanted};
use super::readings::{Reading, Readings};
use super::servers::ServerFault;
use super::trust::digests;
use super::{Basis, Observations, Serving, Subject, Text, leaks, mcp, registries, servers, tools};
use crate::collect::MAX_LEVELS;
use crate::document::{Node, Place};
use crate::named::named_enum;
use crate::profiles::clients::{Client, ClientStatus};
use crate::site::artifact::{self, ArtifactKind, Recognised, recognise, skills};
use crate::site::mcp::Server;
use crate::site::{Artifact, EntryView, Fetched, Resource, Standing, media_type};
use crate::text;
use crate::transport::Skip;

named_enum! {
    /// Whether an entry or an endpoint works. The variants are ordered from best to worst.
    pub enum Status {
        Ok = "ok",
        Unchecked = "unchecked",
        Broken = "broken",
    }
}

/// What checking one artifact showed, for the entries that list it.
#[derive(Default)]
pub struct Offer<'a> {
    /// Its content was read, or it has none that we read.
    pub was_read: bool,
    /// What the document plainly is, if that is not what `type` says.
    pub mistyped: Option<Recognised>,
    /// The names of its live MCP tools, or its OpenAPI operation ids. Cards that share a server share the list.
    pub tools: Arc<[&'a str]>,
    /// An MCP card's live servers.
    pub servers: Vec<&'a Server>,
    /// The status of each chosen client, if the artifact is an MCP card.
    pub clients: BTreeMap<Client, ClientStatus>,
    /// The endpoint that reports show for it.
    pub endpoint: Option<EndpointState>,
}

/// Whether one endpoint works, as a report's overview shows it.
pub struct EndpointState {
    pub url: String,
    pub status: Status,
    /// A few words, such as "not probed".
    pub note: String,
}

/// An artifact's document that was read, and that can be checked as the kind that it claims to be.
pub struct Content<'a> {
    pub artifact: &'a Artifact,
    pub kind: ArtifactKind,
    pub root: Node<'a>,
    /// The analysis of an OpenAPI document or an A2A card. `None` if the document lacks even their basic members.
    pub reading: Option<Arc<Reading<'a>>>,
    pub server_fault: Option<ServerFault<'a>>,
}

impl<'a> Content<'a> {
    fn new(artifact: &'a Artifact, kind: ArtifactKind, root: Node<'a>) -> Self {
        Self { artifact, kind, root, reading: None, server_fault: None }
    }
}

/// Where a finding about an entry's artifact belongs.
pub fn link_of<'a>(entry: &EntryView<'a>) -> Node<'a> {
    entry.url.unwrap_or(entry.node)
}

pub(super) fn observe<'a>(basis: &Basis<'a>, seen: &mut Observations<'a>) -> Vec<Offer<'a>> {
    let site = basis.site;
    let readings = Readings::default();
    let batches = basis.pool.batches(site.artifacts.len(), |batch| {
        let mut observed = Observations::default();
        let offers: Vec<Offer> = batch.map(|index| check_artifact(basis, &readings, index, &mut observed)).collect();
        (offers, observed)
    });
    let mut offers = Vec::with_capacity(site.artifacts.len());
    for (batch, observed) in batches {
        offers.extend(batch);
        seen.append(observed);
    }
    for pointer in &site.discovery.registries {
        if let (Some(url), Some(place)) = (pointer.url(), &pointer.place) {
            registries::observe(site, Subject::Site, url, place.clone(), seen);
        }
    }
    tools::observe(basis, &mut offers, seen);
    record_unfollowed_links(basis, seen);
    offers
}

fn check_artifact<'a>(
    basis: &Basis<'a>,
    readings: &Readings<'a>,
    index: usize,
    seen: &mut Observations<'a>,
) -> Offer<'a> {
    let artifact = &basis.site.artifacts[index];
    let subject = Subject::Artifact(index);
    let kind = artifact.kind;
    let mut offer = Offer::default();
    if basis.clock.is_late() {
        seen.unchecked.push((subject, "the deadline passed".into()));
        return offer;
    }
    match &artifact.content {
        artifact::Content::Base(url) => {
            for entry in artifact.entries.iter().map(|&entry| basis.site.entry(entry)) {
                registries::observe(basis.site, Subject::Entry(entry.index), url, link_of(&entry).into(), seen);
            }
        }
        artifact::Content::Linked(resource) => {
            if !check_download(basis, artifact, resource, seen) {
                return offer;
            }
        }
        artifact::Content::Inline(data) => {
            // The catalog's schema already rejects data that is not an object.
            if !data.node().is_object() {
                return offer;
            }
        }
    }
    if kind == ArtifactKind::Catalog {
        return Offer { was_read: artifact.root().is_some(), ..offer };
    }

    if kind.is_parsed() || kind.is_generic() {
        offer.mistyped = artifact.root().and_then(recognise).filter(|found| !found.suits(kind));
    }
    let root = if kind.is_parsed() && offer.mistyped.is_none() { artifact.root() } else { None };
    offer.was_read = root.is_some() || !kind.is_parsed();
    if let Some(fetched) = artifact.fetched() {
        let link = basis.site.entry(artifact.entries[0]).url;
        seen.servings.push((subject, Serving { fetched, kind, document: root.map(Node::document), link }));
    }
    // Plain Markdown was read only to see whether it is a skill.
    if let Some(document) = artifact.document()
        && offer.mistyped.is_none()
        && kind != ArtifactKind::Markdown
    {
        seen.texts.push((subject, Text { document, kind }));
    }
    if let Some(root) = root {
        check_content(basis, readings, subject, Content::new(artifact, kind, root), &mut offer, seen);
    }
    offer
}

fn check_content<'a>(
    basis: &Basis<'a>,
    readings: &Readings<'a>,
    subject: Subject,
    mut content: Content<'a>,
    offer: &mut Offer<'a>,
    seen: &mut Observations<'a>,
) {
    let Content { artifact, kind, root, .. } = content;
    if kind.is_card() {
        leaks::observe(subject, root, seen);
    }
    match kind {
        ArtifactKind::McpCard => {
            mcp::observe(basis, subject, &content, offer, seen);
            // The linter wrote the card for a bare endpoint itself, so no rule should check that card.
            if basis.site.is_stand_in(root.document()) {
                return;
            }
        }
        ArtifactKind::OpenApi if is_openapi(root) => {
            let reading = content.reading.insert(readings.of_openapi(root));
            if let Reading::OpenApi(api) = &**reading {
                offer.tools = api.operation_ids.clone();
            }
            servers::observe(basis.site, subject, &mut content, offer, seen);
        }
        ArtifactKind::A2aCard if is_a2a_card(root) => {
            content.reading = Some(readings.of_a2a_card(root));
            servers::observe(basis.site, subject, &mut content, offer, seen);
        }
        ArtifactKind::SkillIndex => check_listed_skills(basis, subject, artifact, seen),
        // No spec says what an inline skill looks like.
        ArtifactKind::Skill | ArtifactKind::AnySkill | ArtifactKind::SkillArchive if artifact.document().is_none() => {
            return;
        }
        _ => {}
    }
    seen.contents.push((subject, content));
}

fn is_openapi(root: Node) -> bool {
    root.has("openapi") || root.has("swagger")
}

fn is_a2a_card(root: Node) -> bool {
    ["name", "skills", "supportedInterfaces", "url"].iter().any(|name| root.has(name))
}

/// Returns whether the download gave something to check further. If not, each entry that names the URL gets the reason.
fn check_download<'a>(
    basis: &Basis<'a>,
    artifact: &Artifact,
    resource: &'a Resource,
    seen: &mut Observations<'a>,
) -> bool {
    let fetched = &*resource.fetched;
    let kind = artifact.kind;
    let wanted = Wanted::Artifact(kind);
    let is_endpoint = kind == ArtifactKind::McpCard && mcp::is_endpoint(basis.site, resource);
    for entry in artifact.entries.iter().map(|&index| basis.site.entry(index)) {
        let subject = Subject::Entry(entry.index);
        if is_endpoint {
            seen.add_miss(subject, Miss { fetched, wanted, cause: Cause::McpEndpoint, place: link_of(&entry).into() });
        } else if basis.deploy.explains(&fetched.url) {
            seen.unchecked.push((subject, "it was not deployed".into()));
        } else {
            check_response(&entry, fetched, kind, seen);
        }
    }
    let has_content = resource.document.is_some() || (fetched.served().is_some() && !kind.is_parsed());
    has_content && !is_endpoint
}

/// Records what is wrong with the response to an entry's `url`, if anything is.
fn check_response<'a>(entry: &EntryView, fetched: &'a Fetched, kind: ArtifactKind, seen: &mut Observations<'a>) {
    let subject = Subject::Entry(entry.index);
    let wanted = Wanted::Artifact(kind);
    let place = Place::from(link_of(entry));
    match fetched.standing() {
        Standing::Served(response) => {
            let is_data_type = |stated: Node| media_type::is_json(stated.text()) || media_type::is_yaml(stated.text());
            let cannot_be_web_page = entry.media_type.is_some_and(is_data_type) || kind.is_parsed() || kind.is_skill();
            if response.is_html() && cannot_be_web_page {
                seen.miss(subject, fetched, wanted, place);
            } else if kind.is_parsed() && !response.complete {
                seen.add_miss(subject, Miss { fetched, wanted, cause: Cause::EventStream, place });
            } else if kind.is_json() && !response.complete {
                seen.skip(subject, "json", &fetched.address.uri, "it is too large to be read as JSON, or is a stream");
            }
        }
        // Something is there, and may want more than a plain GET.
        Standing::Missing(status)
            if !kind.is_parsed() && matches!(status.as_u16(), 400 | 402 | 405 | 406 | 415 | 422 | 426) =>
        {
            seen.skip(subject, "artifacts", &fetched.address.uri, fetched.cause())
        }
        _ => record_not_served(subject, fetched, wanted, place, seen),
    }
}

fn record_not_served<'a>(
    subject: Subject,
    fetched: &'a Fetched,
    wanted: Wanted<'a>,
    place: Place,
    seen: &mut Observations<'a>,
) {
    if Cause::of(fetched) == Cause::Blocked && !wanted.is_catalog() {
        seen.skip(subject, "artifacts", &fetched.address.uri, fetched.cause());
    }
    seen.miss(subject, fetched, wanted, place);
}

/// Returns a document that an artifact or a manifest names. If it was not served, that is recorded instead.
pub(super) fn referenced<'a>(
    basis: &Basis<'a>,
    subject: Subject,
    url: &url::Url,
    link: Node,
    noun: &'static str,
    seen: &mut Observations<'a>,
) -> Option<&'a Resource> {
    let resource = basis.site.referenced.get(url)?;
    if resource.fetched.served().is_some() {
        return Some(resource);
    }
    if !basis.deploy.explains(url) {
        record_not_served(subject, &resource.fetched, Wanted::Referenced(noun), link.into(), seen);
    }
    None
}

fn check_listed_skills<'a>(basis: &Basis<'a>, subject: Subject, index: &'a Artifact, seen: &mut Observations<'a>) {
    let scope = &basis.site.scope;
    for listed in skills::listed(index, scope) {
        seen.url(subject, scope, listed.link, listed.url.as_ref());
        let served = listed.url.ok().and_then(|url| referenced(basis, subject, &url, listed.link, "skill", seen));
        let Some(Resource { fetched, document }) = served else { continue };
        let body = if Cause::of(fetched) == Cause::WebPage { None } else { digests::body(fetched) };
        let Some(body) = body else {
            let wanted = Wanted::Referenced("skill");
            seen.add_miss(subject, Miss { fetched, wanted, cause: Cause::WebPage, place: listed.link.into() });
            continue;
        };
        // The index's schema rejects a digest of the wrong form.
        if let Some(digest) = listed.node.string("digest").filter(|digest| digests::is_well_formed(digest.text())) {
            digests::compare_served(basis, subject, digest, Some((body, &fetched.address.uri)), seen);
        }
        if let Some(document) = document {
            let kind = ArtifactKind::Skill;
            seen.texts.push((subject, Text { document, kind }));
            if let Some(root) = document.root() {
                seen.contents.push((subject, Content::new(index, kind, root)));
            }
        }
    }
}

/// Records the links that were never requested. In an offline run, one record covers them all.
fn record_unfollowed_links(basis: &Basis, seen: &mut Observations) {
    let site = basis.site;
    let unfollowed = (0..site.entries.len()).filter(|&index| site.entries[index].artifact.is_none());
    let is_deep = |index: &usize| site.catalogs[site.entries[*index].catalog as usize].depth >= MAX_LEVELS;
    for entry in unfollowed.clone().filter(is_deep).map(|index| site.entry(index)) {
        if entry.kind() == ArtifactKind::Catalog {
            let uri = entry.url.map_or(&*site.address.uri, Node::text);
            let reason = format!("it is more than {MAX_LEVELS} levels deep");
            seen.skip(Subject::Entry(entry.index), "nested catalog", uri, reason);
        }
    }
    if site.live || basis.options.online {
        return;
    }
    let links = unfollowed.filter(|&index| !site.may_be_inline(index)).count();
    if links > 0 {
        let is_nameless_directory = site.scope.base.is_some() && site.scope.is_nameless();
        let hint = if is_nameless_directory { ", or --as DOMAIN to read them from the directory" } else { "" };
        let reason = format!("{} not followed: {}{hint}", text::count(links, "link"), Skip::Offline);
        seen.skip_aside("artifacts", &site.address.uri, reason);
    }
}
