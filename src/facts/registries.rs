//! A registry, whether an entry or DNS names it.

use url::Url;

use super::misses::{Wanted, has_general_cause};
use super::{Observations, Subject};
use crate::document::Place;
use crate::site::probe::registry_base;
use crate::site::{Resource, Site, Standing};

/// A registry that the site names, with the answers that the rules check.
pub struct Registry<'a> {
    /// The entry or DNS record that names the registry.
    pub place: Place,
    /// Its URL is that of the search call, and not the base.
    pub names_search: bool,
    /// The calls whose answers say something about the registry itself.
    pub answers: Vec<(Call, &'a Resource)>,
}

/// A call of the registry API.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Call {
    Search,
    SearchWithoutText,
    List,
    Explore,
}

pub(super) fn observe<'a>(site: &'a Site, subject: Subject, url: &Url, place: Place, seen: &mut Observations<'a>) {
    let Some(base) = registry_base(url) else {
        return seen.registries.push((subject, Registry { place, names_search: true, answers: Vec::new() }));
    };
    let Some(probed) = site.probes.registries.get(&base) else {
        return seen.skip(subject, "registry", url.as_str(), site.unprobed.unwrap_or("it was not probed"));
    };
    let mut calls = vec![(Call::Search, &probed.search)];
    if let Some(others) = &probed.others {
        calls.push((Call::SearchWithoutText, &others.bad_search));
        let optional = [(Call::List, &others.list), (Call::Explore, &others.explore)];
        calls.extend(optional.into_iter().filter(|(_, answer)| !matches!(answer.fetched.status(), Some(404 | 501))));
    }
    let mut answers = Vec::new();
    for (call, answer) in calls {
        let fetched = &*answer.fetched;
        if let Standing::Blocked(how) = fetched.standing() {
            seen.skip(subject, "registry", &fetched.address.uri, format!("needs authorization: {how}"));
        } else if has_general_cause(fetched) {
            seen.miss(subject, fetched, Wanted::Probe("registry"), place.clone());
        } else {
            answers.push((call, answer));
        }
    }
    seen.registries.push((subject, Registry { place, names_search: false, answers }));
}
