//! Members under a wrong name. Unknown members are legal, so only near misses of absent ones count.

use crate::document::Node;
use crate::rules::{Findings, Rule};
use crate::site::OLD_NAMES;
use crate::text::quote;

const ROOT: &[&str] = &["specVersion", "host", "entries", "extensions", "signature"];
const HOST: &[&str] = &["displayName", "identifier", "documentationUrl", "logoUrl", "trustManifest"];
pub const ENTRY: &[&str] = &[
    "identifier",
    "displayName",
    "type",
    "url",
    "data",
    "description",
    "version",
    "updatedAt",
    "tags",
    "capabilities",
    "representativeQueries",
    "metadata",
    "trustManifest",
    "trustManifests",
    "digest",
    "publisher",
    "extensions",
    "@context",
    "@id",
];
/// Real words that lie one letter from a known member.
const OTHER_WORDS: [&str; 12] = [
    "date",
    "published",
    "publishers",
    "versions",
    "hosts",
    "cost",
    "post",
    "types",
    "urls",
    "signatures",
    "identifiers",
    "updatedBy",
];

fn is_near(typed: &str, known: &str) -> bool {
    let letters = |name: &str| name.to_ascii_lowercase().replace(['_', '-', ' '], "");
    let is_foreign =
        typed.len() > 40 || typed.contains([':', '@', '$']) || known.starts_with('@') || OTHER_WORDS.contains(&typed);
    if is_foreign || [ROOT, HOST, ENTRY].iter().any(|names| names.contains(&typed)) {
        return false;
    }
    let slips = [4, 11].into_iter().filter(|&length| known.len() >= length).count();
    strsim::osa_distance(&letters(typed), &letters(known)) <= slips
}

/// The key that holds an absent required member, under an old name or a slip of the pen.
pub fn stand_in<'a>(holder: Node<'a>, name: &str) -> Option<Node<'a>> {
    let old = OLD_NAMES.iter().filter(|(_, current)| *current == name).find_map(|(old, _)| holder.key(old));
    old.or_else(|| holder.members().map(|(key, _)| key).find(|key| is_near(key.text(), name)))
}

/// Whether `renamed-field` has this key of a closed object, as the stand-in for a required member.
pub fn is_stand_in(holder: Node, key: Node) -> bool {
    let required = if holder.has("entries") { "specVersion" } else { "displayName" };
    !holder.has(required)
        && stand_in(holder, required) == Some(key)
        && (holder.has("entries") || holder.own_key().is_some_and(|own| own.text() == "host"))
}

pub fn root(root: Node, since: usize, out: &mut Findings) {
    misspelt(root, ROOT, since, out);
    root.get("host").into_iter().for_each(|host| {
        misspelt(host, HOST, since, out);
    });
}

pub fn entry(entry: Node, since: usize, out: &mut Findings) -> Vec<&'static str> {
    misspelt(entry, ENTRY, since, out)
}

/// Gives the members that were meant. Keys that the findings from `since` on point at are left alone.
fn misspelt(holder: Node, known: &[&'static str], since: usize, out: &mut Findings) -> Vec<&'static str> {
    let mut meant = Vec::new();
    for (key, _) in holder.members().take(200).filter(|(key, _)| !known.contains(&key.text())) {
        let is_reported = out.found[since..].iter().any(|finding| finding.place.node() == Some(key));
        if let Some(name) = known.iter().find(|name| !is_reported && !holder.has(name) && is_near(key.text(), name)) {
            out.report(
                Rule::MisspelledField,
                key,
                format!("no spec knows {}, so agents ignore it", quote(key.text())),
                format!("Did you mean `{name}`?"),
            );
            meant.push(*name);
        }
    }
    meant
}
