//! A registry, whether an entry or DNS names it.

use url::Url;

use super::failed_requests::{RequestPurpose, is_general_failure};
use super::{Observations, Subject};
use crate::document::Place;
use crate::site::probe::registry_base;
use crate::site::{FetchOutcome, FetchedDocument, Site};

/// A registry that the site names, with the answers that the rules check.
pub struct RegistryFacts<'a> {
    /// The entry or DNS record that names the registry.
    pub place: Place,
    /// Its URL is that of the search call, and not the base.
    pub names_search: bool,
    /// The calls whose answers say something about the registry itself.
    pub answers: Vec<(RegistryCall, &'a FetchedDocument)>,
}

/// A call of the registry API.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RegistryCall {
    Search,
    SearchWithoutText,
    List,
    Explore,
}

pub(super) fn observe<'a>(
    site: &'a Site,
    subject: Subject,
    url: &Url,
    place: Place,
    observations: &mut Observations<'a>,
) {
    let Some(base) = registry_base(url) else {
        return observations
            .registries
            .push((subject, RegistryFacts { place, names_search: true, answers: Vec::new() }));
    };
    let Some(probed) = site.probes.registries.get(&base) else {
        observations.skip(subject, "registry", url.as_str(), site.unprobed.unwrap_or("it was not probed"));
        return;
    };
    let mut calls = vec![(RegistryCall::Search, &probed.search)];
    if let Some(others) = &probed.others {
        calls.push((RegistryCall::SearchWithoutText, &others.bad_search));
        let optional = [(RegistryCall::List, &others.list), (RegistryCall::Explore, &others.explore)];
        calls.extend(optional.into_iter().filter(|(_, answer)| !matches!(answer.fetched.status(), Some(404 | 501))));
    }
    let mut answers = Vec::new();
    for (call, answer) in calls {
        let fetched = &*answer.fetched;
        if let FetchOutcome::Blocked(how) = fetched.classify() {
            observations.skip(subject, "registry", &fetched.address.uri, format!("needs authorization: {how}"));
        } else if is_general_failure(fetched) {
            observations.record_failed_request(subject, fetched, RequestPurpose::Probe("registry"), place.clone());
        } else {
            answers.push((call, answer));
        }
    }
    observations.registries.push((subject, RegistryFacts { place, names_search: false, answers }));
}
