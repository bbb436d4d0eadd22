//! The local files that a run read, which no report may replace.

use std::path::{Path, PathBuf};

use crate::site::{Fetched, Site};
use crate::transport::Directory;
use crate::web::below;

/// With `--source`, a URL also stands for its file in that folder.
pub fn files_read(site: &Site, source: Option<&Path>) -> Vec<PathBuf> {
    let catalogs = site.catalog_urls.values().map(|(fetched, _)| fetched);
    let at_standard_paths = site.standard_answers.iter().map(|answer| &answer.artifact);
    let artifacts = site.artifacts.iter().chain(at_standard_paths).filter_map(|artifact| artifact.fetched());
    let others = site.referenced.values().chain(site.expected.documents.iter().map(|(built, _)| built));
    let requests =
        catalogs.chain(artifacts).chain(&site.discovery.sources).chain(others.map(|resource| &resource.fetched));
    let source = source.and_then(|source| Directory::open(source).ok());
    let in_source = |fetched: &Fetched| source.as_ref()?.find(below(site.scope.base.as_ref()?, &fetched.url)?);
    let mut files = Vec::from_iter(site.address.path.clone());
    files.extend(site.folder.iter().flat_map(|folder| folder.deployment.files.tree.opened()));
    for fetched in requests {
        if fetched.served().is_some() {
            files.extend(fetched.address.path.clone());
        }
        files.extend(in_source(fetched));
    }
    let advertisements = site.expected.pointers.iter().filter_map(|pointer| pointer.advertisement());
    let documents = site.published.iter().chain(advertisements.map(|place| &place.document));
    files.extend(documents.filter_map(|document| document.address.path.clone()));
    files
}
