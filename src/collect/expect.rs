//! `--expect`: reads the build as a directory, and asks the live site for each of its documents.

use std::path::Path;

use foldhash::HashSet;

use super::documents::DocumentCache;
use super::fetch::{ACCEPT_CATALOG, ReadMode};
use super::{CollectError, Collector, Overlay};
use crate::hosting::HostChoice;
use crate::options::Options;
use crate::site::artifact::ArtifactSource;
use crate::site::{CatalogForm, FetchedDocument, Site, StartingPoint};
use crate::target::{Location, Target};

pub async fn compare(live: &Collector<'_>, build: &Path, site: &mut Site) -> Result<(), CollectError> {
    let target =
        Target { label: build.display().to_string(), location: Location::Directory(build.into()), is_untrusted: false };
    // The build's own files are wanted, whatever its host's rules will make of them.
    let public_address = site.scope.base.clone();
    let options = Options { public_address, host: HostChoice::None, online: false, ..live.options.clone() };
    let overlay = Overlay::default();
    let built = Collector::open(&target, &options, None)?.collect_documents(&overlay).await;
    if built.catalogs.is_empty() {
        return Err(CollectError::NoCatalogInBuild(build.into()));
    }
    let documents = documents_of(&built);
    let requests = documents.iter().map(|resource| (&resource.fetched.url, ReadMode::Whole, ACCEPT_CATALOG)).collect();
    let answers = live.fetcher.get_all(requests).await;
    let mut parsed = DocumentCache::new(&overlay, options.limits);
    for (resource, fetched) in documents.into_iter().zip(answers) {
        let document = parsed.load(&fetched, |_| resource.document.as_ref().map(|built| built.language));
        site.expected.documents.push((resource, FetchedDocument { fetched, document }));
    }
    if matches!(site.starting_point, StartingPoint::Site(_)) {
        site.expected.pointers = built.discovery.pointers;
    }
    Ok(())
}

/// Lists each parsed document of the build once.
fn documents_of(built: &Site) -> Vec<FetchedDocument> {
    let mut documents = Vec::new();
    for catalog in built.catalogs.iter().filter(|catalog| matches!(catalog.form, CatalogForm::Document)) {
        for fetched in &catalog.served {
            documents.push(FetchedDocument { fetched: fetched.clone(), document: Some(catalog.document.clone()) });
        }
    }
    for artifact in built.artifacts.iter().filter(|artifact| artifact.kind.is_parsed()) {
        if let ArtifactSource::Linked(resource) = &artifact.content {
            documents.push(resource.clone());
        }
    }
    let mut referenced: Vec<FetchedDocument> = built.referenced.values().cloned().collect();
    referenced.sort_by(|a, b| a.fetched.url.cmp(&b.fetched.url));
    documents.extend(referenced);

    let mut seen = HashSet::default();
    documents.retain(|resource| resource.document.is_some() && seen.insert(resource.fetched.url.clone()));
    documents
}
