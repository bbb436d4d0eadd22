//! The documents that a site or a directory publishes for agents, but that no catalog lists.

use std::sync::Arc;

use foldhash::HashSet;

use super::standard_paths;
use crate::document::Document;
use crate::site::Site;
use crate::site::artifact::identity;

/// Finds one unlisted document for each service. Finds none if a catalog that could list them was not read.
pub fn find(site: &Site) -> Vec<Arc<Document>> {
    let at_standard_paths = standard_paths::unlisted(site).into_iter().map(|unlisted| unlisted.document);
    let mut candidates: Vec<Arc<Document>> =
        at_standard_paths.filter(|document| document.root().is_some()).cloned().collect();
    if plainly_has_no_catalog(site) {
        return candidates;
    }
    candidates.extend(site.published.iter().cloned());
    if candidates.is_empty() || crate::surface::unread_catalogs(site).is_some() {
        return Vec::new();
    }
    let mut listed = HashSet::default();
    for artifact in &site.artifacts {
        if let Some(fetched) = artifact.fetched() {
            listed.insert(identity::address_key(&fetched.url));
        }
        listed.extend(identity::covered_keys(artifact.root(), artifact.fetched().map(|fetched| fetched.final_url())));
    }
    // An entry whose URL is wrong, or could not be followed, has its own finding, and may well mean one of these.
    let is_unread = |&entry: &usize| site.artifact_of(entry).is_none_or(|artifact| artifact.root().is_none());
    let unread_links = (0..site.entries.len()).filter(is_unread).filter_map(|entry| site.entry(entry).link());
    let unread_names: HashSet<&str> = unread_links.map(|link| last_segment(link.text())).collect();
    let may_be_meant =
        |file: &Document| file.address.url.as_ref().is_some_and(|url| unread_names.contains(last_segment(url.path())));

    let mut unlisted = Vec::new();
    for file in identity::best_first(&candidates) {
        let root = file.root();
        let url = file.address.url.as_ref();
        if !may_be_meant(file) && !identity::keys(root, url).iter().any(|key| listed.contains(key)) {
            unlisted.push(file.clone());
        }
        listed.extend(identity::covered_keys(root, url));
    }
    unlisted
}

fn plainly_has_no_catalog(site: &Site) -> bool {
    let mut requests = site.catalog_urls.values().map(|(fetched, _)| fetched);
    site.live && site.catalogs.is_empty() && requests.all(|fetched| matches!(fetched.status(), Some(200 | 404 | 410)))
}

fn last_segment(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
