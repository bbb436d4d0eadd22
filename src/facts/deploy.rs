//! Compares the live site with the build that `--expect` names.

use std::sync::Arc;

use foldhash::HashSet;
use url::Url;

use super::Observations;
use crate::document::{Document, Language};
use crate::site::{CatalogPointer, FetchOutcome, Fetched, Mechanism, Site};

/// How the live site differs from the build that should have been deployed.
#[derive(Default)]
pub struct DeployComparison<'a> {
    pub mismatches: Vec<DeployMismatch<'a>>,
    /// The build's lines and links that the live site lacks.
    pub lost_pointers: Vec<&'a CatalogPointer>,
    /// The URLs of the build at which the live site gave no document.
    lost_urls: HashSet<&'a Url>,
}

/// A document of the build that the live site does not serve as it was built.
pub struct DeployMismatch<'a> {
    pub built: &'a Arc<Document>,
    /// The request that read the document from the build.
    pub file: &'a Fetched,
    pub live: &'a Fetched,
    pub how: LiveDifference<'a>,
}

/// What the live site gave in place of a built document.
pub enum LiveDifference<'a> {
    /// It gave this other document.
    Content(&'a Arc<Document>),
    Missing,
    /// It could not be read, so nothing shows that the deploy arrived.
    Unreadable,
}

impl DeployComparison<'_> {
    /// Whether a failed request for this URL is already reported as a failed deploy.
    pub fn explains(&self, url: &Url) -> bool {
        self.lost_urls.contains(url)
    }
}

pub fn compare<'a>(site: &'a Site, observations: &mut Observations) -> DeployComparison<'a> {
    let mut deploy = DeployComparison { lost_pointers: lost_pointers(site), ..DeployComparison::default() };
    for (file, served) in &site.expected.documents {
        let Some(built) = &file.document else { continue };
        let live = &*served.fetched;
        let how = match (&served.document, live.classify()) {
            (Some(served), _) if is_same(built, served) => continue,
            (Some(served), _) => LiveDifference::Content(served),
            (None, FetchOutcome::Served(_) | FetchOutcome::OtherStatus(_)) if live.status() < Some(500) => {
                LiveDifference::Missing
            }
            // A run that was cut short, or that reached no catalog, already fails for that reason.
            (None, outcome) if matches!(outcome, FetchOutcome::Skipped(_)) || !site.has_catalog() => {
                observations.skip_without_status("deploy", &live.address.uri, live.cause());
                continue;
            }
            (None, _) => LiveDifference::Unreadable,
        };
        if served.document.is_none() {
            deploy.lost_urls.insert(&live.url);
        }
        deploy.mismatches.push(DeployMismatch { built, file: &file.fetched, live, how });
    }
    deploy
}

fn is_same(built: &Arc<Document>, served: &Arc<Document>) -> bool {
    match (built.root(), served.root()) {
        (Some(ours), Some(theirs)) if built.language != Language::FrontMatter => ours.same_content(theirs),
        _ => built.text().lines().eq(served.text().lines()),
    }
}

fn lost_pointers(site: &Site) -> Vec<&CatalogPointer> {
    let discovery = &site.discovery;
    let live: HashSet<_> = discovery.pointers.iter().map(|pointer| (pointer.mechanism, pointer.url())).collect();
    let was_read = |mechanism| !discovery.unknown.iter().any(|unknown| unknown.mechanisms.contains(&mechanism));
    let is_lost = |built: &&CatalogPointer| {
        built.advertisement().is_some()
            && built.url().is_some()
            && built.mechanism != Mechanism::LinkHeader
            && was_read(built.mechanism)
            && !live.contains(&(built.mechanism, built.url()))
    };
    site.expected.pointers.iter().filter(is_lost).collect()
}
