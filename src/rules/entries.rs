//! What a catalog lists, and the values in each entry.

use super::{Sink, suggestions};
use crate::document::Edit;
use crate::facts::Facts;
use crate::facts::entries::{CatalogFacts, EntryFacts};
use crate::profiles::specs::Check;
use crate::site::media_type::{self, MCP_CARD, OUTDATED_MCP_CARD};
use crate::text::{self, quote};

/// `empty-catalog`
pub fn empty_catalog(root: &CatalogFacts, _: &Facts, out: &mut Sink) {
    if let Some(entries) = root.node.get("entries")
        && entries.is_array()
        && entries.len() == 0
    {
        out.report(entries, "the catalog lists nothing", "Add an entry for each MCP server, agent, API or skill.");
    }
}

/// `duplicate-identifier`
pub fn duplicate_identifier(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    let Some(duplicate) = facts.duplicates.get(&entry.index) else { return };
    let Some(identifier) = entry.identifier else { return };
    if !facts.profiles().any(|profile| duplicate.breaks(profile)) {
        return;
    }
    let how = if !duplicate.same_version {
        ", so each needs a `version`".into()
    } else if let Some(version) = entry.version {
        format!(" as version {}", quote(version.text()))
    } else {
        String::new()
    };
    let earlier = facts.site.entry(duplicate.earlier);
    let message = format!("{} is listed twice{how}", quote(identifier.text()));
    out.report(identifier, message, "Remove one, or give each its own identifier or `version`.")
        .related(earlier.identifier.unwrap_or(earlier.node), "first listed here");
}

fn is_outdated(media_type: &str) -> bool {
    media_type::essence(media_type).eq_ignore_ascii_case(OUTDATED_MCP_CARD)
}

/// `media-type-outdated`
pub fn media_type_outdated(entry: &EntryFacts, _: &Facts, out: &mut Sink) {
    if let Some(stated) = entry.media_type
        && is_outdated(stated.text())
    {
        let message = format!("`{OUTDATED_MCP_CARD}` was renamed, and agents that filter by type miss it");
        let finding = out.report(stated, message, format!("Use `{MCP_CARD}`."));
        // Replacing the whole string would lose any parameters.
        if !stated.text().contains(';') {
            finding.fix([Edit::replace_string(stated, MCP_CARD)]);
        }
    }
}

/// `media-type-invalid`
pub fn media_type_invalid(entry: &EntryFacts, _: &Facts, out: &mut Sink) {
    if let Some(stated) = entry.media_type
        && let Some(cause) = media_type::fault(stated.text())
        && !is_outdated(stated.text())
    {
        let message = format!("{} is not a media type: {cause}", quote(stated.text()));
        if let Some(meant) = suggestions::media_type(entry, stated.text()) {
            let help = format!("If the URL gives such a document, use `{meant}`.");
            out.report(stated, message, help).fix([Edit::replace_string(stated, meant)]).mark_unsafe();
        } else {
            let help = "Use one such as `application/mcp-server-card+json`, `application/a2a-agent-card+json` or `application/openapi+json`.";
            out.report(stated, message, help);
        }
    }
}

/// `representative-queries`
pub fn representative_queries(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    const NAME: &str = "representativeQueries";
    let help = "List 2 to 5 things that a user might ask, in their own words. Registries rank by them.";
    match entry.node.get(NAME) {
        None if facts.checks(Check::QueriesPresent)
            && !entry.misspellings.iter().any(|misspelling| misspelling.meant == NAME) =>
        {
            out.report(entry.node, "the entry has no `representativeQueries`", help);
        }
        Some(list) if list.is_array() && !(2..=5).contains(&list.len()) => {
            out.report(list, format!("`{NAME}` has {}, but should have 2 to 5", text::count(list.len(), "item")), help);
        }
        _ => {}
    }
}
