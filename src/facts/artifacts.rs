//! What entries lead to: whether it arrived, what it is, and what it offers.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;

use super::analysis::{AnalysisCache, DocumentAnalysis};
use super::failed_requests::{FailedRequest, FailureCause, RequestPurpose};
use super::servers::ServerFault;
use super::trust::digests;
use super::{DocumentText, FactInputs, Observations, ServedRequest, Subject, leaks, mcp, registries, servers, tools};
use crate::collect::MAX_LEVELS;
use crate::document::{Node, Place};
use crate::named::named_enum;
use crate::profiles::clients::{Client, ClientStatus};
use crate::site::artifact::{self, ArtifactKind, DetectedKind, recognise, skills};
use crate::site::mcp::McpServer;
use crate::site::{Artifact, EntryView, FetchOutcome, Fetched, FetchedDocument, media_type};
use crate::text;
use crate::transport::Skip;
use crate::web::code_hosts;

named_enum! {
    /// Whether an entry or an endpoint works. The variants are ordered from best to worst.
    pub enum HealthStatus {
        Ok = "ok",
        Unchecked = "unchecked",
        Broken = "broken",
    }
}

/// What checking one artifact showed, for the entries that list it.
#[derive(Default)]
pub struct ArtifactFacts<'a> {
    /// Its content was read, or it has none that we read.
    pub was_read: bool,
    /// What the document plainly is, if that is not what `type` says.
    pub mistyped: Option<DetectedKind>,
    /// The names of its live MCP tools, or its OpenAPI operation ids. Cards that share a server share the list.
    pub tools: Arc<[&'a str]>,
    /// About how many tokens its longest live tool list takes in a model's context.
    pub tool_tokens: Option<usize>,
    /// An MCP card's live servers.
    pub servers: Vec<&'a McpServer>,
    /// The status of each chosen client, if the artifact is an MCP card.
    pub clients: BTreeMap<Client, ClientStatus>,
    /// The endpoint that reports show for it.
    pub endpoint: Option<EndpointState>,
}

/// Whether one endpoint works, as a report's overview shows it.
pub struct EndpointState {
    pub url: String,
    pub status: HealthStatus,
    /// A few words, such as "not probed".
    pub note: String,
}

/// An artifact's document that was read, and that can be checked as the kind that it claims to be.
pub struct ArtifactDocument<'a> {
    pub artifact: &'a Artifact,
    pub kind: ArtifactKind,
    pub root: Node<'a>,
    /// The analysis of an OpenAPI document or an A2A card. `None` if the document lacks even their basic members.
    pub analysis: Option<Arc<DocumentAnalysis<'a>>>,
    pub server_fault: Option<ServerFault<'a>>,
}

impl<'a> ArtifactDocument<'a> {
    pub(super) fn new(artifact: &'a Artifact, kind: ArtifactKind, root: Node<'a>) -> Self {
        Self { artifact, kind, root, analysis: None, server_fault: None }
    }
}

/// Where a finding about an entry's artifact belongs.
pub fn link_of<'a>(entry: &EntryView<'a>) -> Node<'a> {
    entry.url.unwrap_or(entry.node)
}

pub(super) fn observe<'a>(inputs: &FactInputs<'a>, observations: &mut Observations<'a>) -> Vec<ArtifactFacts<'a>> {
    let site = inputs.site;
    let analyses = AnalysisCache::default();
    let batches = inputs.pool.batches(site.artifacts.len(), |batch| {
        let mut observed = Observations::default();
        let all_artifact_facts: Vec<ArtifactFacts> =
            batch.map(|index| check_artifact(inputs, &analyses, index, &mut observed)).collect();
        (all_artifact_facts, observed)
    });
    let mut all_artifact_facts = Vec::with_capacity(site.artifacts.len());
    for (batch, observed) in batches {
        all_artifact_facts.extend(batch);
        observations.append(observed);
    }
    for pointer in &site.discovery.registries {
        if let (Some(url), Some(place)) = (pointer.url(), &pointer.place) {
            registries::observe(site, Subject::Site, url, place.clone(), observations);
        }
    }
    tools::observe(inputs, &mut all_artifact_facts, observations);
    record_unfollowed_links(inputs, observations);
    all_artifact_facts
}

fn check_artifact<'a>(
    inputs: &FactInputs<'a>,
    analyses: &AnalysisCache<'a>,
    index: usize,
    observations: &mut Observations<'a>,
) -> ArtifactFacts<'a> {
    let artifact = &inputs.site.artifacts[index];
    let subject = Subject::Artifact(index);
    let kind = artifact.kind;
    let mut artifact_facts = ArtifactFacts::default();
    if inputs.clock.is_late() {
        observations.unchecked.push((subject, "the deadline passed".into()));
        return artifact_facts;
    }
    match &artifact.content {
        artifact::ArtifactSource::Base(url) => {
            for entry in artifact.entries.iter().map(|&entry| inputs.site.entry(entry)) {
                registries::observe(
                    inputs.site,
                    Subject::Entry(entry.index),
                    url,
                    link_of(&entry).into(),
                    observations,
                );
            }
        }
        artifact::ArtifactSource::Linked(resource) => {
            if !check_download(inputs, artifact, resource, observations) {
                return artifact_facts;
            }
        }
        artifact::ArtifactSource::Inline(data) => {
            // The specs that demand an object here report this through their schemas.
            if !data.node().is_object() {
                if kind.is_parsed() {
                    observations.unchecked.push((subject, "its `data` is no object".into()));
                }
                return artifact_facts;
            }
        }
    }
    if kind == ArtifactKind::Catalog {
        return ArtifactFacts { was_read: artifact.root().is_some(), ..artifact_facts };
    }

    if kind.is_parsed() || kind.is_generic() {
        artifact_facts.mistyped = artifact.root().and_then(recognise).filter(|found| !found.suits(kind));
    }
    let root = if kind.is_parsed() && artifact_facts.mistyped.is_none() { artifact.root() } else { None };
    artifact_facts.was_read = root.is_some() || !kind.is_parsed();
    if let Some(fetched) = artifact.fetched() {
        let link = inputs.site.entry(artifact.entries[0]).url;
        observations
            .served_requests
            .push((subject, ServedRequest { fetched, kind, document: root.map(Node::document), link }));
    }
    // Plain Markdown was read only to see whether it is a skill.
    if let Some(document) = artifact.document()
        && artifact_facts.mistyped.is_none()
        && kind != ArtifactKind::Markdown
    {
        observations.texts.push((subject, DocumentText { document, kind }));
    }
    if let Some(root) = root {
        check_content(
            inputs,
            analyses,
            subject,
            ArtifactDocument::new(artifact, kind, root),
            &mut artifact_facts,
            observations,
        );
    }
    artifact_facts
}

fn check_content<'a>(
    inputs: &FactInputs<'a>,
    analyses: &AnalysisCache<'a>,
    subject: Subject,
    mut content: ArtifactDocument<'a>,
    artifact_facts: &mut ArtifactFacts<'a>,
    observations: &mut Observations<'a>,
) {
    let ArtifactDocument { artifact, kind, root, .. } = content;
    if kind.is_card() {
        leaks::observe(subject, root, observations);
    }
    match kind {
        ArtifactKind::McpCard => {
            mcp::observe(inputs, subject, &content, artifact_facts, observations);
            // The linter wrote the card for a bare endpoint itself, so no rule should check that card.
            if inputs.site.is_synthetic(root.document()) {
                return;
            }
        }
        ArtifactKind::OpenApi if let Some(api) = &artifact.openapi => {
            super::openapi::references::observe(inputs, subject, api, observations);
            let analysis = content.analysis.insert(analyses.of_openapi(api));
            if let DocumentAnalysis::OpenApi(api) = &**analysis {
                artifact_facts.tools = api.operation_ids.clone();
            }
            servers::observe(inputs.site, subject, &mut content, artifact_facts, observations);
        }
        ArtifactKind::A2aCard if is_a2a_card(root) => {
            content.analysis = Some(analyses.of_a2a_card(root));
            servers::observe(inputs.site, subject, &mut content, artifact_facts, observations);
        }
        ArtifactKind::SkillIndex => check_listed_skills(inputs, subject, artifact, observations),
        // No spec says what an inline skill looks like.
        ArtifactKind::Skill | ArtifactKind::AnySkill | ArtifactKind::SkillArchive if artifact.document().is_none() => {
            return;
        }
        _ => {}
    }
    observations.contents.push((subject, content));
}

pub(super) fn is_a2a_card(root: Node) -> bool {
    ["name", "skills", "supportedInterfaces", "url"].iter().any(|name| root.has(name))
}

/// Returns whether the download gave something to check further. If not, each entry that names the URL gets the reason.
fn check_download<'a>(
    inputs: &FactInputs<'a>,
    artifact: &Artifact,
    resource: &'a FetchedDocument,
    observations: &mut Observations<'a>,
) -> bool {
    let fetched = &*resource.fetched;
    let kind = artifact.kind;
    let purpose = RequestPurpose::Artifact(kind);
    let is_endpoint = kind == ArtifactKind::McpCard && mcp::is_endpoint(inputs.site, resource);
    for entry in artifact.entries.iter().map(|&index| inputs.site.entry(index)) {
        let subject = Subject::Entry(entry.index);
        if is_endpoint {
            observations.push_failed_request(
                subject,
                FailedRequest { fetched, purpose, cause: FailureCause::McpEndpoint, place: link_of(&entry).into() },
            );
        } else if inputs.deploy.explains(&fetched.url) {
            observations.unchecked.push((subject, "it was not deployed".into()));
        } else {
            check_response(&entry, fetched, kind, observations);
        }
    }
    let has_content = resource.document.is_some() || (fetched.served().is_some() && !kind.is_parsed());
    has_content && !is_endpoint
}

/// Records what is wrong with the response to an entry's `url`, if anything is.
fn check_response<'a>(
    entry: &EntryView,
    fetched: &'a Fetched,
    kind: ArtifactKind,
    observations: &mut Observations<'a>,
) {
    let subject = Subject::Entry(entry.index);
    let purpose = RequestPurpose::Artifact(kind);
    let place = Place::from(link_of(entry));
    match fetched.classify() {
        FetchOutcome::Served(response) => {
            let is_data_type = |stated: Node| media_type::is_json(stated.text()) || media_type::is_yaml(stated.text());
            let cannot_be_web_page = entry.media_type.is_some_and(is_data_type) || kind.is_parsed() || kind.is_skill();
            if response.is_html() && cannot_be_web_page {
                observations.unchecked.push((subject, "its URL gives a web page".into()));
                observations.record_failed_request(subject, fetched, purpose, place);
            } else if kind.is_parsed() && !response.complete {
                observations.push_failed_request(
                    subject,
                    FailedRequest { fetched, purpose, cause: FailureCause::EventStream, place },
                );
            } else if kind.is_json() && !response.complete {
                observations.skip(
                    subject,
                    "json",
                    &fetched.address.uri,
                    "it is too large to be read as JSON, or is a stream",
                );
            }
        }
        // These statuses show that a service is there, and that it wants more than a plain GET.
        FetchOutcome::OtherStatus(status)
            if !kind.is_parsed() && matches!(status.as_u16(), 400 | 402 | 405 | 406 | 415 | 422 | 426) =>
        {
            observations.skip(subject, "artifacts", &fetched.address.uri, fetched.cause())
        }
        _ => record_not_served(subject, fetched, purpose, place, observations),
    }
}

fn record_not_served<'a>(
    subject: Subject,
    fetched: &'a Fetched,
    purpose: RequestPurpose<'a>,
    place: Place,
    observations: &mut Observations<'a>,
) {
    if FailureCause::of(fetched) == FailureCause::Blocked && !purpose.is_catalog() {
        observations.skip(subject, "artifacts", &fetched.address.uri, fetched.cause());
    }
    observations.record_failed_request(subject, fetched, purpose, place);
}

/// Returns a document that an artifact or a manifest names. If it was not served, that is recorded instead.
pub(super) fn referenced<'a>(
    inputs: &FactInputs<'a>,
    subject: Subject,
    url: &url::Url,
    link: Node,
    noun: &'static str,
    observations: &mut Observations<'a>,
) -> Option<&'a FetchedDocument> {
    let resource = inputs.site.referenced.get(url)?;
    if resource.fetched.served().is_some() {
        return Some(resource);
    }
    if !inputs.deploy.explains(url) {
        record_not_served(subject, &resource.fetched, RequestPurpose::Referenced(noun), link.into(), observations);
    }
    None
}

pub(super) fn check_listed_skills<'a>(
    inputs: &FactInputs<'a>,
    subject: Subject,
    index: &'a Artifact,
    observations: &mut Observations<'a>,
) {
    let scope = &inputs.site.scope;
    for listed in skills::listed(index, scope) {
        observations.record_url(subject, scope, listed.link, listed.url.as_ref());
        let served =
            listed.url.ok().and_then(|url| referenced(inputs, subject, &url, listed.link, "skill", observations));
        let Some(FetchedDocument { fetched, document }) = served else { continue };
        let body = if FailureCause::of(fetched) == FailureCause::WebPage { None } else { digests::body(fetched) };
        let Some(body) = body else {
            let purpose = RequestPurpose::Referenced("skill");
            observations.push_failed_request(
                subject,
                FailedRequest { fetched, purpose, cause: FailureCause::WebPage, place: listed.link.into() },
            );
            continue;
        };
        // The index's schema rejects a digest of the wrong form.
        if let Some(digest) = listed.node.string("digest").filter(|digest| digests::is_well_formed(digest.text())) {
            digests::compare_served(inputs, subject, digest, Some((body, &fetched.address.uri)), observations);
        }
        if let Some(document) = document {
            let kind = ArtifactKind::Skill;
            observations.texts.push((subject, DocumentText { document, kind }));
            if let Some(root) = document.root() {
                observations.contents.push((subject, ArtifactDocument::new(index, kind, root)));
            }
        }
    }
}

/// Records the links that were never requested. In an offline run, one record covers them all.
fn record_unfollowed_links(inputs: &FactInputs, observations: &mut Observations) {
    let site = inputs.site;
    let unfollowed = (0..site.entries.len()).filter(|&index| site.entries[index].artifact.is_none());
    let is_deep = |index: &usize| site.catalogs[site.entries[*index].catalog as usize].depth >= MAX_LEVELS;
    for entry in unfollowed.clone().filter(is_deep).map(|index| site.entry(index)) {
        if entry.kind() == ArtifactKind::Catalog {
            let uri = entry.url.map_or(&*site.address.uri, Node::text);
            let reason = format!("it is more than {MAX_LEVELS} levels deep");
            observations.skip(Subject::Entry(entry.index), "nested catalog", uri, reason);
        }
    }
    if site.live || inputs.options.online {
        return;
    }
    let mut linked = unfollowed.filter(|&index| !site.may_be_inline(index));
    // An entry counts once, however many catalogs list it.
    let mut listed = HashSet::default();
    let is_first = |&index: &usize| site.entry(index).key().is_none_or(|key| listed.insert(key));
    let links = if site.catalogs.len() > 1 { linked.clone().filter(is_first).count() } else { linked.clone().count() };
    if links > 0 {
        let is_nameless_directory = site.scope.base.is_some() && site.scope.has_unknown_address();
        let may_be_own_file =
            |index: usize| site.entry(index).link().is_some_and(|link| !code_hosts::is_on_code_host(link.text()));
        let would_domain_help = is_nameless_directory && linked.any(may_be_own_file);
        let hint = if would_domain_help { ", or --as DOMAIN to read them from the directory" } else { "" };
        let reason = format!("{} not followed: {}{hint}", text::count(links, "link"), Skip::Offline);
        observations.skip_without_status("artifacts", &site.address.uri, reason);
    }
}
