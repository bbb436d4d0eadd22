//! Asks for the documents that clients fetch with no catalog. The requests join a round that is made anyway.

use std::sync::Arc;

use url::Url;

use super::SiteBuilder;
use crate::site::artifact::ArtifactSource;
use crate::site::standard_paths::{STANDARD_PATHS, StandardAnswer};
use crate::site::{Artifact, Fetched, Placeholders};
use crate::web::under;

pub const ACCEPT_STANDARD: &str = "application/json, application/linkset+json, */*;q=0.1";

impl SiteBuilder<'_> {
    /// The URL of each standard path under `base`. There are none if the site is not to be asked for them.
    pub(super) fn standard_urls(&self, base: &Url) -> Vec<Url> {
        let is_down = self.site.catalog_urls.values().all(|(fetched, _)| fetched.outcome.is_err());
        if self.site.live && (is_down || !self.options.probe) {
            return Vec::new();
        }
        STANDARD_PATHS.iter().map(|standard| under(base, standard.path)).collect()
    }

    /// Records the answers to `standard_urls`, which must be in the same order.
    pub(super) fn add_standard_answers(&mut self, answers: Vec<Arc<Fetched>>) {
        for (at, fetched) in STANDARD_PATHS.iter().zip(answers) {
            let artifact = Artifact {
                kind: at.kind,
                content: ArtifactSource::Linked(self.documents.parse_as(fetched, at.kind)),
                entries: Vec::new(),
                placeholders: Placeholders::Refused,
                has_digest: false,
                openapi: None,
            };
            self.site.standard_answers.push(StandardAnswer { at, artifact });
        }
    }
}
