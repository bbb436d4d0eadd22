//! A fix to content that is signed or has a digest breaks the signature or digest, so it needs `--unsafe-fixes`.

use std::sync::Arc;

use foldhash::HashSet;

use super::Finding;
use crate::document::{BOM, Language, Node};
use crate::site::Site;
use crate::site::claims::TrustHolder;

/// Marks the fixes to such content as unsafe, and removes those to JSON that is embedded in a web page.
pub fn mark_fixes(site: &Site, found: &mut [Finding]) {
    let with_digest =
        site.artifacts.iter().filter(|artifact| artifact.has_digest).filter_map(|artifact| artifact.document());
    let referenced = site.referenced.values().filter_map(|resource| resource.document.as_ref());
    let hashed: HashSet<_> = with_digest.chain(referenced).map(Arc::as_ptr).collect();
    for finding in found {
        let Some(document) = finding.attachments().fix.as_ref().map(|fix| &fix.document) else { continue };
        // A page's text is decoded, so editing a script in it could change bytes elsewhere.
        let parsed = document.parsed_range();
        let is_embedded = parsed.end < document.text().len() || parsed.start > BOM.len();
        if is_embedded && document.language != Language::Text {
            finding.without_fix();
        } else if hashed.contains(&Arc::as_ptr(document)) || finding.place.node().is_some_and(is_signed_or_hashed) {
            finding.mark_unsafe();
        }
    }
}

fn is_signed_or_hashed(node: Node) -> bool {
    let mut ancestors = std::iter::successors(Some(node), |node| node.parent());
    ancestors.any(|node| node.has("signature") || node.has("signatures") || is_pinned_by_entry(node))
}

/// Whether a node is a member of an entry whose digest or trust manifest depends on that member.
fn is_pinned_by_entry(member: Node) -> bool {
    let Some(entry) = member.parent() else { return false };
    match member.own_key().map(Node::text) {
        Some("data" | "inline") => entry.has("digest") || has_manifest_with_subject(entry),
        Some("type") => has_manifest_with_subject(entry),
        _ => false,
    }
}

fn has_manifest_with_subject(entry: Node) -> bool {
    let claimant = TrustHolder::Entry { node: entry, publisher: None };
    claimant.manifests().any(|(manifest, _)| manifest.get("subject").is_some())
}
