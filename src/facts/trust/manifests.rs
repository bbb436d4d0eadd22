//! The shape of trust manifests, and whether each is about its own entry.

use std::sync::LazyLock;

use crate::document::Node;
use crate::facts::{Observations, SkippedCheck, Subject};
use crate::schema::{Schema, Violation};
use crate::site::EntryView;
use crate::site::claims::{SignatureStyle, TrustHolder};

/// What is wrong with a trust manifest, apart from its signature.
pub enum ManifestFault<'a> {
    Shape(Violation<'a>),
    /// The signer, which is not the manifest's contributor.
    Signer(Node<'a>),
    /// The first member in which a manifest's subject and its entry differ.
    OtherSubject {
        member: &'static str,
        subject: Node<'a>,
        entry: Node<'a>,
    },
}

/// Only this many manifests of one entry or catalog are checked.
pub const MAX_MANIFESTS: usize = 50;

const AI_CATALOG: &str = include_str!("../../../schemas/ai-catalog-0.9.json");
static ARD_MANIFEST: LazyLock<Schema> =
    LazyLock::new(|| Schema::definition(include_str!("../../../schemas/ard-0.91.json"), "trustManifest"));
static MANIFEST: LazyLock<Schema> = LazyLock::new(|| Schema::definition(AI_CATALOG, "trustManifest"));
static MANIFESTS: LazyLock<Schema> = LazyLock::new(|| Schema::definition(AI_CATALOG, "trustManifests"));
static SIGNATURE: LazyLock<Schema> = LazyLock::new(|| Schema::definition(AI_CATALOG, "signature"));

/// A member that holds trust manifests or a signature.
struct TrustMember<'a> {
    node: Node<'a>,
    schema: &'static Schema,
    /// What a sentence calls it.
    name: &'static str,
}

fn trust_members(trust_holder: TrustHolder<'_>) -> Vec<TrustMember<'_>> {
    let mut members = Vec::new();
    if let Some(owner) = trust_holder.manifest_owner() {
        if let Some(node) = owner.get("trustManifest") {
            members.push(TrustMember { node, schema: &ARD_MANIFEST, name: "the trust manifest" });
        }
        if let Some(node) = owner.get("trustManifests") {
            members.push(TrustMember { node, schema: &MANIFESTS, name: "`trustManifests`" });
        }
    }
    // ARD lets a root carry any member, so only an object is taken for AI Catalog's signature.
    if let TrustHolder::Root(root) = trust_holder
        && let Some(node) = root.get("signature")
        && node.is_object()
    {
        members.push(TrustMember { node, schema: &SIGNATURE, name: "the signature" });
    }
    members
}

/// Whether `node` lies in a trust member that is reported here, so that the spec's schema need not repeat it.
pub fn owns_fault(holder: Node, node: Node) -> bool {
    let trust_holder = if holder.has("entries") {
        TrustHolder::Root(holder)
    } else {
        TrustHolder::Entry { node: holder, publisher: None }
    };
    let holds_node = |member: &TrustMember| member.node.span().contains(&node.span().start);
    trust_members(trust_holder).iter().any(|member| holds_node(member) && !member.schema.accepts(member.node))
}

pub fn is_well_formed(holder: Node, style: SignatureStyle) -> bool {
    match style {
        SignatureStyle::Root => {
            holder.get("signature").is_some_and(|signature| !signature.is_object() || SIGNATURE.accepts(signature))
        }
        SignatureStyle::Manifest => MANIFEST.accepts(holder),
        SignatureStyle::Ard => ARD_MANIFEST.accepts(holder),
    }
}

pub(super) fn observe_shapes<'a>(subject: Subject, trust_holder: TrustHolder<'a>, observations: &mut Observations<'a>) {
    let (TrustHolder::Entry { node: holder, .. } | TrustHolder::Root(holder)) = trust_holder;
    let uri = &holder.document().address.uri;
    let members = trust_members(trust_holder);
    let mut violations = members.iter().flat_map(|member| member.schema.violations(member.node, member.name));
    for violation in violations.by_ref().take(MAX_MANIFESTS) {
        observations.manifests.push((subject, ManifestFault::Shape(violation)));
    }
    if violations.next().is_some() {
        observations.skipped_checks.push(SkippedCheck::past_limit(
            "trust",
            uri,
            MAX_MANIFESTS,
            "faults in one object's trust members",
        ));
    }
    if trust_holder.manifests().nth(MAX_MANIFESTS).is_some() {
        let reason = format!("only the first {MAX_MANIFESTS} trust manifests of an object are verified");
        observations.skip(subject, "signature", uri, reason);
    }
}

/// Returns whether the manifest is bound to this entry and no other, and records a fault if it is about something else.
pub(super) fn check_binding<'a>(
    entry: &EntryView<'a>,
    manifest: Node<'a>,
    style: SignatureStyle,
    observations: &mut Observations<'a>,
) -> bool {
    if !is_well_formed(manifest, style) {
        return false;
    }
    let about = Subject::Entry(entry.index);
    let other_signer =
        manifest.find("/signature/signer").filter(|signer| manifest.str("contributor") != signer.as_str());
    if let Some(signer) = other_signer {
        observations.manifests.push((about, ManifestFault::Signer(signer)));
    }
    let Some(subject) = manifest.get("subject").filter(|subject| subject.is_object()) else { return false };

    // AI Catalog wants each member on both sides or on neither. ARD compares only what both have.
    let is_strict = style == SignatureStyle::Manifest;
    let differs = |name: &&str| match (subject.str(name), entry.node.str(name)) {
        (Some(stated), Some(actual)) => stated != actual,
        (None, None) => false,
        // An unsigned manifest does not oblige its entry to have a digest.
        _ => is_strict && (*name != "digest" || manifest.has("signature")),
    };
    let compared: &[&'static str] = if is_strict {
        &["identifier", "type", "version", "digest"]
    } else {
        &["identifier", "type", "version", "digest", "url"]
    };
    match compared.iter().copied().find(differs) {
        Some(member) => {
            observations.manifests.push((about, ManifestFault::OtherSubject { member, subject, entry: entry.node }));
            false
        }
        None => other_signer.is_none() && subject.has("identifier"),
    }
}
