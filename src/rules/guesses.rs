//! The longer fixes. Each guesses at what the publisher meant, and so needs `--unsafe-fixes`.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Finding;
use crate::document::{Address, Document, Edit, Effect, Language, Node, line_end};
use crate::facts::consistency::ONLY_AI_CATALOG;
use crate::profiles::specs::{AI_CATALOG_PATH, ARD_PATH};
use crate::site::{Catalog, CatalogForm, Fetched, Site, SiteScope};
use crate::web::under;

fn source(node: Node<'_>) -> &str {
    &node.document().text()[node.span()]
}

/// Whether a node is in the document that one of the well-known paths gives.
fn is_at(site: &Site, path: &str, node: Node) -> bool {
    let Some(base) = &site.scope.base else { return false };
    let Some(index) = site.catalog_urls.get(&under(base, path)).and_then(|found| found.1) else { return false };
    Arc::ptr_eq(&site.catalogs[index].document, node.document())
}

/// Offers a fix that overwrites the copy in `ai-catalog.json` with the one in `ard.json`. The nodes are two entries,
/// or two lists of entries, in either order.
pub fn refresh_copy(site: &Site, [one, other]: [Node; 2], finding: &mut Finding) {
    for (fresh, stale) in [(one, other), (other, one)] {
        if is_at(site, ARD_PATH, fresh) && is_at(site, AI_CATALOG_PATH, stale) {
            finding.fix_in(stale.document().clone(), copy_over(stale, fresh)).mark_unsafe();
        }
    }
}

/// There is no edit if the fresh copy is empty, or lacks a member that only `ai-catalog.json` can have.
fn copy_over(stale: Node, fresh: Node) -> Option<Edit> {
    let has_any = |node: Node, name: &str| node.has(name) || node.items().any(|entry| entry.has(name));
    let would_lose = ONLY_AI_CATALOG.iter().any(|name| has_any(stale, name) && !has_any(fresh, name));
    if would_lose || fresh.len() == 0 {
        return None;
    }
    let text = source(fresh).replace(line_end(fresh.document().text()), line_end(stale.document().text()));
    Some(Edit::replace(stale.span(), text).intending(stale.pointer(), Effect::Become(fresh.to_value())))
}

/// Offers a fix for a well-known path that gives no entries: a copy of a catalog that the directory has elsewhere.
pub fn copy_catalog(site: &Site, well_known: &Fetched, finding: &mut Finding) {
    let is_own_file = |catalog: &&Catalog| {
        let is_whole_file = matches!(catalog.form, CatalogForm::Document) && catalog.document.address.path.is_some();
        is_whole_file && catalog.depth == 0 && catalog.entry_count() > 0
    };
    let Some(original) = site.catalogs.iter().find(is_own_file) else { return };
    match site.catalog_urls.get(&well_known.url).and_then(|(_, catalog)| *catalog) {
        Some(empty) => {
            let empty = &site.catalogs[empty];
            let edit = entry_list(empty).zip(entry_list(original)).and_then(|(stale, fresh)| copy_over(stale, fresh));
            finding.fix_in(empty.document.clone(), edit).mark_unsafe();
        }
        None => {
            if let Some(file) = new_file(site, well_known) {
                finding.fix_in(file, [Edit::insert(0, original.document.text())]).mark_unsafe();
            }
        }
    }
}

fn entry_list(catalog: &Catalog) -> Option<Node<'_>> {
    catalog.root()?.get("entries")
}

/// The file to create for a request, unless something is in its place or something else answers it.
fn new_file(site: &Site, request: &Fetched) -> Option<Arc<Document>> {
    let folder = site.folder.as_ref()?;
    let path = folder.reference(&request.url)?;
    let deployment = &folder.deployment;
    if !deployment.files.is_vacant(path) || deployment.other_source(path).is_some() {
        return None;
    }
    Some(Document::of_text(Address::of_file(deployment.files.shown(path)), ""))
}

/// The absolute URL that a relative one most likely stands for. `None` if the site's address is not known.
pub fn absolute(scope: &SiteScope, written: Node) -> Option<String> {
    let text = written.as_str()?;
    let host = scope.host()?;
    if written.document().language != Language::Json {
        return None;
    }
    let first_segment = text.split_once('/').map_or(text, |(first, _)| first);
    let lacks_only_scheme = first_segment == host || (text.contains('/') && looks_like_domain(first_segment));
    if lacks_only_scheme {
        return Some(format!("https://{text}"));
    }
    if let Some(document_url) = &written.document().address.url
        && (document_url.host_str() != Some(host) || text.starts_with("../"))
    {
        document_url.join(text).ok().map(String::from)
    } else if text.starts_with('/') {
        scope.base.as_ref()?.join(text).ok().map(String::from)
    } else {
        Some(scope.example(text))
    }
}

fn looks_like_domain(text: &str) -> bool {
    let has_public_suffix = psl2::compat::suffix_str(text).is_some_and(|suffix| suffix.is_known());
    has_public_suffix && text.trim_matches('.').contains('.')
}

/// The edits that turn a document into a catalog, if it holds entries but has no `entries` array.
pub fn as_catalog(root: Node) -> Vec<Edit> {
    let is_entry = |node: Node| {
        ["identifier", "urn", "id"].iter().any(|name| node.str(name).is_some_and(|id| id.starts_with("urn:ai")))
    };
    let holds_entries = |node: Node| node.is_array() && node.len() > 0 && node.items().all(is_entry);
    let around = |node: Node, open: &str, close: &str, wrapped: Value| {
        let opening = Edit::insert(node.span().start, open).intending(node.pointer(), Effect::Become(wrapped));
        vec![opening, Edit::insert(node.span().end, close)]
    };
    if let Some(entries) = root.get("entries") {
        return if is_entry(entries) { around(entries, "[", "]", json!([entries.to_value()])) } else { Vec::new() };
    }
    if holds_entries(root) {
        return around(root, "{\"entries\": ", "}", json!({"entries": root.to_value()}));
    }
    let lists: Vec<(Node, Node)> = root.members().filter(|(_, value)| holds_entries(*value)).take(2).collect();
    let is_single_entry = is_entry(root) && (root.has("url") || root.has("data"));
    match lists[..] {
        [(misnamed_key, _)] => vec![Edit::replace_string(misnamed_key, "entries")],
        [] if is_single_entry => around(root, "{\"entries\": [", "]}", json!({"entries": [root.to_value()]})),
        _ => Vec::new(),
    }
}
