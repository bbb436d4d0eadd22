//! The documents at the standard paths that no entry lists. Their servers are not probed.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::analysis::AnalysisCache;
use super::artifacts::{ArtifactDocument, check_listed_skills, is_a2a_card};
use super::{DocumentText, FactInputs, Observations, ServedRequest, SkippedCheck, Subject, leaks};
use crate::document::{BOM, Document, Node};
use crate::site::artifact::skills::{self, MAX_IN_UNLISTED_INDEX};
use crate::site::artifact::{ArtifactKind, EndpointAddress, recognise};
use crate::site::standard_paths::{AGENT_CARD, OLD_AGENT_CARD, StandardAnswer};
use crate::site::{Artifact, Fetched, Site};

/// A document at a standard path that no entry leads to.
pub struct UnlistedDocument<'a> {
    pub subject: Subject,
    pub answer: &'a StandardAnswer,
    pub document: &'a Arc<Document>,
}

/// The documents to check. The old path of an A2A card is left out, because other formats use it too.
pub fn unlisted(site: &Site) -> Vec<UnlistedDocument<'_>> {
    let mut found = Vec::new();
    for (index, answer) in site.standard_answers.iter().enumerate() {
        if answer.at.path != OLD_AGENT_CARD
            && let Some(document) = own_document(site, answer)
            && !site.artifacts.iter().any(|listed| is_copy(listed, document))
        {
            found.push(UnlistedDocument { subject: Subject::Unlisted(index), answer, document });
        }
    }
    found
}

/// The request that gave an A2A card at the old path, if the current path plainly has none.
pub fn card_only_at_old_path(site: &Site) -> Option<&Fetched> {
    let answer_at = |path: &str| site.standard_answers.iter().find(|answer| answer.at.path == path);
    let current = answer_at(AGENT_CARD)?;
    let old = answer_at(OLD_AGENT_CARD)?;
    let is_missing = matches!(current.artifact.fetched()?.status(), Some(200 | 404 | 410));
    let kind = recognise(own_document(site, old)?.root()?)?.kind;
    if kind == ArtifactKind::A2aCard && is_missing && own_document(site, current).is_none() {
        old.artifact.fetched().map(|fetched| &**fetched)
    } else {
        None
    }
}

/// The document at a path, unless the answer is just what the site gives for any path.
fn own_document<'a>(site: &Site, answer: &'a StandardAnswer) -> Option<&'a Arc<Document>> {
    let fetched = answer.artifact.fetched()?;
    let document = answer.artifact.document()?;
    let is_error_message = document.root().is_some_and(|root| root.has("error") || root.has("errors"));
    let is_plain_text = !fetched.is_from_file() && !is_meant_as_json(document);
    if fetched.status() != Some(200) || is_error_message || is_plain_text {
        return None;
    }
    let other_kinds = site.standard_answers.iter().filter(|other| other.at.kind != answer.at.kind);
    let is_catch_all =
        other_kinds.filter_map(|other| other.artifact.document()).any(|other| are_alike(document, other));
    if is_catch_all { None } else { Some(document) }
}

fn is_meant_as_json(document: &Document) -> bool {
    let text = document.text().trim_start_matches(BOM).trim_start();
    ["{", "[", "```", "//", "/*"].iter().any(|start| text.starts_with(start))
}

/// Whether one route gave both bodies. Such a route may repeat the path or the time, so only the members' names count.
fn are_alike(one: &Arc<Document>, other: &Arc<Document>) -> bool {
    match (one.root(), other.root()) {
        (Some(one), Some(other)) => member_names(one) == member_names(other),
        _ => Arc::ptr_eq(one, other),
    }
}

fn member_names(object: Node<'_>) -> BTreeSet<&str> {
    object.members().map(|(name, _)| name.text()).collect()
}

/// Whether an entry's artifact is the same document, which is then judged there.
fn is_copy(listed: &Artifact, document: &Arc<Document>) -> bool {
    if listed.document().is_some_and(|own| Arc::ptr_eq(own, document)) {
        return true;
    }
    listed.root().zip(document.root()).is_some_and(|(own, root)| own.same_content(root))
}

pub(super) fn observe<'a>(inputs: &FactInputs<'a>, observations: &mut Observations<'a>) {
    for UnlistedDocument { subject, answer, document } in unlisted(inputs.site) {
        let artifact = &answer.artifact;
        let kind = artifact.kind;
        observations.texts.push((subject, DocumentText { document, kind }));
        let Some(root) = document.root() else { continue };
        if let Some(fetched) = artifact.fetched() {
            let request = ServedRequest { fetched, kind, document: Some(document), link: None };
            observations.served_requests.push((subject, request));
        }
        let mut content = ArtifactDocument::new(artifact, kind, root);
        if kind == ArtifactKind::A2aCard && is_a2a_card(root) {
            content.analysis = Some(AnalysisCache::default().of_a2a_card(root));
        }
        observations.contents.push((subject, content));
        if kind.is_card() {
            leaks::observe(subject, root, observations);
            observe_endpoints(inputs.site, subject, artifact, observations);
        }
        if kind == ArtifactKind::SkillIndex {
            observe_skills(inputs, subject, artifact, observations);
        }
    }
}

/// Records a card's first endpoint if no agent may follow any of them, as when the card names `localhost`.
fn observe_endpoints(site: &Site, subject: Subject, card: &Artifact, observations: &mut Observations) {
    let endpoints = card.endpoints(&site.scope);
    let are_all_refused = endpoints.iter().all(|endpoint| matches!(endpoint.address, EndpointAddress::Refused(_)));
    if are_all_refused
        && let Some(first) = endpoints.first()
        && let EndpointAddress::Refused(refusal) = &first.address
    {
        observations.record_refused_url(subject, first.node, refusal);
    }
}

fn observe_skills<'a>(
    inputs: &FactInputs<'a>,
    subject: Subject,
    index: &'a Artifact,
    observations: &mut Observations<'a>,
) {
    check_listed_skills(inputs, subject, index, observations);
    if let Some(first_left_out) = skills::listed(index, &inputs.site.scope).nth(MAX_IN_UNLISTED_INDEX) {
        let uri = &first_left_out.node.document().address.uri;
        let skipped = SkippedCheck::past_limit("artifacts", uri, MAX_IN_UNLISTED_INDEX, "skills of an unlisted index");
        observations.skipped_checks.push(skipped);
    }
}
