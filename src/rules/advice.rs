//! Notes: what a spec recommends or has dropped, where nothing breaks.

use std::sync::LazyLock;

use regex::Regex;

use super::Sink;
use crate::document::{Kind, Node};
use crate::facts::entries::{CatalogFacts, EntryFacts};
use crate::facts::{Facts, misspellings};
use crate::profiles::specs::ARD_CONTEXT;
use crate::site::artifact::{ArtifactKind, mcp_card};
use crate::site::claims::TrustHolder;
use crate::site::{Artifact, CatalogForm, media_type};
use crate::text::{pattern, quote};

const MAX_CONTEXTS: usize = 32;

static SEMVER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[0-9]+\.[0-9]+\.[0-9]+(?:[-+][0-9A-Za-z.+-]+)?$"));

/// `obsolete-member`
pub fn obsolete_member(entry: &EntryFacts, _: &Facts, out: &mut Sink) {
    if entry.has_trust {
        for (manifest, _) in TrustHolder::from(&**entry).manifests() {
            reserved_member(manifest, out);
        }
    }
}

/// `obsolete-member`, at the top level of a catalog.
pub fn obsolete_member_in_root(root: &CatalogFacts, _: &Facts, out: &mut Sink) {
    if !root.catalog.is_readable() {
        return;
    }
    if let Some(key) = root.node.key("collections") {
        let message = "`collections` was dropped from the specs, and agents do not read it";
        out.report(key, message, "List each as an entry of type application/ai-catalog+json.");
    }
    reserved_member(root.node, out);
}

fn reserved_member(holder: Node, out: &mut Sink) {
    if let Some(key) = holder.key("additionalSignatures") {
        let message = "`additionalSignatures` is reserved, and no verifier reads it";
        out.report(key, message, "Remove it. A second signer adds a manifest of its own.");
    }
}

/// `jsonld-context`
pub fn jsonld_context(entry: &EntryFacts, _: &Facts, out: &mut Sink) {
    let in_page = matches!(entry.catalog.form, CatalogForm::InPage(_));
    if !in_page && !entry.has_uncommon_member {
        return;
    }
    let contexts = contexts_of(entry);
    if in_page && !contexts.iter().any(|context| context.text() == ARD_CONTEXT) {
        let message = "this entry does not name ARD's context, so JSON-LD tools misread its terms";
        out.report(entry.node, message, format!("Add \"@context\": \"{ARD_CONTEXT}\"."));
    }
    for &context in &contexts {
        let redefined =
            misspellings::ENTRY.iter().filter_map(|term| context.key(term)).min_by_key(|key| key.span().start);
        // A null context removes every term.
        let offender = if context.kind() == Kind::Null { Some(context) } else { redefined };
        if let Some(node) = offender {
            let message = "a context may add terms, but not remove or redefine ARD's";
            out.report(node, message, "Declare a prefix for your own terms instead.");
        }
    }
    for (key, _) in entry.node.members().take(misspellings::MAX_MEMBERS) {
        if let Some((prefix, rest)) = key.text().split_once(':')
            && !rest.starts_with("//")
            && !is_declared(prefix, &contexts)
        {
            let message = format!("the prefix {} is not declared", quote(prefix));
            out.report(key, message, "Map it to a namespace in the entry's `@context`.");
        }
    }
}

/// The JSON-LD contexts that apply to an entry. An entry in a page inherits those of the objects around it. An entry
/// in a catalog inherits none, because a catalog's root is not JSON-LD.
fn contexts_of<'a>(entry: &EntryFacts<'a>) -> Vec<Node<'a>> {
    let inherits = matches!(entry.catalog.form, CatalogForm::InPage(_));
    let holders = std::iter::successors(Some(entry.node), |node| if inherits { node.parent() } else { None });
    let declared = holders.filter_map(|holder| holder.get("@context"));
    // The value of `@context` is either one context or a list of them.
    let contexts = declared.flat_map(|value| value.items().chain([value]));
    contexts.take(MAX_CONTEXTS).collect()
}

/// A remote context is never fetched, so it is assumed to declare every prefix.
fn is_declared(prefix: &str, contexts: &[Node]) -> bool {
    let is_remote = |context: &Node| context.as_str().is_some_and(|url| url != ARD_CONTEXT);
    prefix == "ard" || contexts.iter().any(|context| context.has(prefix) || is_remote(context))
}

/// `ai-catalog-advice`
pub fn ai_catalog_advice(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    if let Some(identifier) = entry.identifier
        && fluent_uri::Uri::parse(identifier.text()).is_err()
    {
        let message = "the identifier is not an absolute URI, so it may not be unique";
        out.report(identifier, message, "Use urn:air:<your domain>:<name>.");
    }
    let artifact = facts.site.artifact_of(entry.index);
    match (entry.version, artifact.and_then(own_version)) {
        (Some(version), Some(own)) if version.text() != own.text() => {
            let message = format!("the card's own version is {}", quote(own.text()));
            out.report(version, message, "Make the two equal, or leave the entry's out.");
        }
        (Some(version), _) if !SEMVER.is_match(version.text()) => {
            out.report(
                version,
                "the version is not a semantic one, so agents cannot pick the latest",
                "Write it as 1.2.3.",
            );
        }
        _ => {}
    }
    if let Some(stated) = entry.media_type
        && let Some(served) = artifact.and_then(served_type)
        && !media_type::essence(stated.text()).eq_ignore_ascii_case(media_type::essence(&served))
    {
        let message = format!("the artifact is served as {}", quote(&served));
        out.report(stated, message, "Serve it with the media type that the entry states.");
    }
    let mut keys = entry.node.members().map(|(key, _)| key);
    if let Some(custom) = keys.find(|key| !misspellings::ENTRY.contains(&key.text()) && !key.text().contains(':')) {
        let message = format!("a later release may give {} another meaning", quote(custom.text()));
        out.report(custom, message, "Move custom data into `extensions`.");
    }
}

fn own_version(artifact: &Artifact) -> Option<Node<'_>> {
    match artifact.kind {
        ArtifactKind::McpCard => mcp_card::server_version(artifact.root_of_kind()?),
        ArtifactKind::A2aCard => artifact.root_of_kind()?.string("version"),
        _ => None,
    }
}

fn served_type(artifact: &Artifact) -> Option<String> {
    let response = artifact.fetched()?.served()?;
    if response.is_html() { None } else { response.header("content-type") }
}

/// `ai-catalog-advice`, at the top level of a catalog.
pub fn ai_catalog_advice_for_root(CatalogFacts { catalog, node: root, .. }: &CatalogFacts, _: &Facts, out: &mut Sink) {
    if !catalog.is_readable() {
        return;
    }
    if let Some(logo) = root.find("/host/logoUrl")
        && let Some(url) = logo.as_str()
        && !url.starts_with("data:")
    {
        out.report(logo, "fetching the logo tells its host who reads the catalog", "Inline it as a data: URI.");
    }
    let is_signed = |entry: Node| entry.list("trustManifests").any(|manifest| manifest.has("signature"));
    if catalog.depth == 0 && !root.has("signature") && root.list("entries").any(is_signed) {
        let message = "entries are signed but the catalog is not, so one could be removed or replaced unnoticed";
        out.report(*root, message, "Add a `signature` to the root.");
    }
}
