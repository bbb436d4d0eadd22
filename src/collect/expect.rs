//! `--expect`: reads the build as a directory, and asks the live site for each of its documents.

use std::path::Path;

use foldhash::HashSet;

use super::Collector;
use super::documents::{Documents, Overlay};
use super::fetch::{ACCEPT_CATALOG, Read};
use crate::hosting::HostChoice;
use crate::options::Options;
use crate::site::artifact::ArtifactSource;
use crate::site::{CatalogForm, FetchedDocument, Site, StartingPoint};
use crate::target::{Location, Target};

pub async fn compare(live: &Collector<'_>, build: &Path, site: &mut Site) -> Result<(), String> {
    let target =
        Target { label: build.display().to_string(), location: Location::Directory(build.into()), listed: false };
    // The build's own files are wanted, whatever its host's rules will make of them.
    let (public_address, host) = (site.scope.base.clone(), HostChoice::None);
    let options = Options { public_address, host, online: false, ..live.options.clone() };
    let overlay = Overlay::default();
    let built = Collector::open(&target, &options, None)?.collect_documents(&overlay).await;
    if built.catalogs.is_empty() {
        return Err(format!(
            "--expect: {} holds no catalog to compare with; name the folder that is deployed",
            build.display()
        ));
    }
    let documents = documents_of(&built);
    let answers = live
        .fetcher
        .get_all(documents.iter().map(|resource| (&resource.fetched.url, Read::Whole, ACCEPT_CATALOG)))
        .await;
    let mut parsed = Documents::new(&overlay, options.limits);
    for (resource, fetched) in documents.into_iter().zip(answers) {
        let document = parsed.load(&fetched, |_| resource.document.as_ref().map(|built| built.language));
        site.expected.documents.push((resource, FetchedDocument { fetched, document }));
    }
    if matches!(site.starting_point, StartingPoint::Site(_)) {
        site.expected.pointers = built.discovery.pointers;
    }
    Ok(())
}

fn documents_of(built: &Site) -> Vec<FetchedDocument> {
    let catalogs = built.catalogs.iter().filter(|catalog| matches!(catalog.form, CatalogForm::Document));
    let catalogs = catalogs.flat_map(|catalog| {
        catalog
            .served
            .iter()
            .map(|fetched| FetchedDocument { fetched: fetched.clone(), document: Some(catalog.document.clone()) })
    });
    let artifacts = built.artifacts.iter().filter_map(|artifact| match &artifact.content {
        ArtifactSource::Linked(resource) if artifact.kind.is_parsed() => Some(resource.clone()),
        _ => None,
    });
    let mut referenced: Vec<FetchedDocument> = built.referenced.values().cloned().collect();
    referenced.sort_by(|a, b| a.fetched.url.cmp(&b.fetched.url));
    let mut seen = HashSet::default();
    catalogs
        .chain(artifacts)
        .chain(referenced)
        .filter(|resource| resource.document.is_some() && seen.insert(resource.fetched.url.clone()))
        .collect()
}
