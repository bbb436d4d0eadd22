//! Reads the earlier release that `--against` names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use url::Url;

use super::error::FailedRequest;
use super::{Engine, EngineError};
use crate::clock::Clock;
use crate::document::{Address, Document, Language};
use crate::facts::Facts;
use crate::files;
use crate::options::Options;
use crate::policy::Policy;
use crate::report;
use crate::secrets::Secrets;
use crate::surface::{self, MaskedTexts, Surface, snapshot};
use crate::target::{Location, Masked, Target};
use crate::transport::NetworkOptions;

/// The release that a run is compared with.
pub struct EarlierRelease {
    pub surface: Surface,
    /// The local files that it was read from.
    pub files: Vec<PathBuf>,
    /// The secrets in its URL and its documents. Its surface holds the true text, so the report must mask them.
    pub secrets: Vec<String>,
    /// What is masked in it, if it is a snapshot.
    pub masked: MaskedTexts,
}

impl Engine {
    /// Reads a snapshot, or another target, for comparing `current` with.
    pub async fn read_earlier(&self, typed: &str, current: &Target) -> Result<EarlierRelease, EngineError> {
        let earlier =
            Target::from_argument(typed).map_err(|cause| EngineError::TargetOfOption { flag: "--against", cause })?;
        if earlier.location == Location::Stdin {
            return Err(EngineError::AgainstStandardInput);
        }
        if let Location::File(path) = &earlier.location
            && let Some((surface, document)) = read_snapshot_with_text(path)?
        {
            let masked = MaskedTexts::of(&document);
            return Ok(EarlierRelease { surface, files: vec![path.clone()], secrets: Vec::new(), masked });
        }
        self.collect_earlier(&earlier, current).await
    }

    async fn collect_earlier(&self, earlier: &Target, current: &Target) -> Result<EarlierRelease, EngineError> {
        let engine = Self::new(self.options_for_earlier(earlier, current), Policy::default());
        let site = engine.collect(earlier).await?;
        let clock = Clock::until(std::time::Instant::now() + self.options.limits.deadline);
        let secret_values = engine.secret_values(&Facts::new(&site, &engine.options, &clock, &self.pool), earlier);
        if !site.has_catalog() {
            let secrets = Secrets::new(secret_values.iter().map(String::as_str));
            // Any failed request will do as an example. Choosing by URL makes the message the same in every run.
            let requests = site.catalog_urls.values().map(|(fetched, _)| fetched);
            let request = requests.max_by_key(|fetched| &fetched.url).map(|fetched| FailedRequest {
                url: Masked::new(secrets.mask(&fetched.address.uri)),
                cause: secrets.mask(&fetched.cause()).into_owned(),
            });
            return Err(EngineError::NoEarlierCatalog { target: Masked::new(&earlier.label), request });
        }
        Ok(EarlierRelease {
            surface: surface::read(&site, &|text| text.into()),
            files: report::files_read(&site, None),
            secrets: secret_values,
            masked: MaskedTexts::default(),
        })
    }

    /// Reads the true text of the current release, except where the earlier one is known only with a mask.
    pub(super) fn surface_to_compare(&self, facts: &Facts, target: &Target, earlier: &EarlierRelease) -> Surface {
        let values = [self.secret_values(facts, target), self.options.header_values()].concat();
        let secrets = Secrets::new(values.iter().map(String::as_str));
        surface::read(facts.site, &|text| earlier.masked.as_recorded(text, &secrets))
    }

    /// `--map` leads to the current release, so it does not apply to the earlier one. Bare headers are sent there only
    /// if both releases have the same origin.
    fn options_for_earlier(&self, earlier: &Target, current: &Target) -> Options {
        let current_url = current.url().or(self.options.public_address.as_ref());
        let is_same_origin = match (current_url, earlier.url()) {
            (Some(current), Some(earlier)) => current.origin() == earlier.origin(),
            _ => false,
        };
        let headers = if is_same_origin { self.options.network.headers.clone() } else { Default::default() };
        let network = NetworkOptions { headers, maps: Vec::new(), ..self.options.network.clone() };
        let mut options = Options { expect: None, online: false, network, ..self.options.clone() };
        // With `--as`, another site would answer for the public one and get its token. A pull request can name that site.
        let public_origin = self.options.public_address.as_ref().map(Url::origin);
        if public_origin != earlier.url().map(Url::origin) {
            options.client_credentials.retain(|credentials| Some(credentials.server.origin()) != public_origin);
        }
        options
    }
}

/// Reads a snapshot, or gives `None` if the file is a catalog.
pub fn read_snapshot(path: &Path) -> Result<Option<Surface>, EngineError> {
    Ok(read_snapshot_with_text(path)?.map(|(surface, _)| surface))
}

fn read_snapshot_with_text(path: &Path) -> Result<Option<(Surface, Arc<Document>)>, EngineError> {
    let text = files::read_text(path).map_err(EngineError::input)?;
    let document = Document::parse(Address::of_file(path.into()), text.into(), Language::Json, usize::MAX);
    if snapshot::is_catalog(&document) {
        return Ok(None);
    }
    match snapshot::parse(&document) {
        Ok(surface) => Ok(Some((surface, document))),
        Err(error) => {
            Err(EngineError::DamagedSnapshot { path: path.into(), line: error.line, cause: error.cause.to_string() })
        }
    }
}
