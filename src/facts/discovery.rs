//! Whether the site answered, and what became of each way to a catalog.

use foldhash::HashSet;
use url::Url;

use super::failed_requests::{FailedRequest, FailureCause, RequestPurpose, is_general_failure};
use super::{DocumentText, FactInputs, Observations, ServedRequest, Subject};
use crate::document::Place;
use crate::site::artifact::ArtifactKind;
use crate::site::{CatalogForm, CatalogPointer, FetchOutcome, Fetched, Mechanism, Site, StartingPoint, UrlRefusal};
use crate::transport::Failure;

pub fn observe<'a>(inputs: &FactInputs<'a>, observations: &mut Observations<'a>) {
    match &inputs.site.starting_point {
        StartingPoint::Site(base) => observe_mechanisms(inputs, base, observations),
        StartingPoint::CatalogUrl(url) => observe_catalog_url(inputs.site, url, observations),
        StartingPoint::File => {}
        StartingPoint::Artifact => return,
    }
    observe_catalogs(inputs.site, observations);
}

/// The requests for the well-known paths.
pub fn well_known(site: &Site) -> impl Iterator<Item = &Fetched> + Clone {
    let pointers = site.discovery.pointers.iter().filter(|pointer| pointer.mechanism == Mechanism::WellKnown);
    pointers.filter_map(|pointer| {
        let (fetched, _) = site.catalog_urls.get(pointer.url()?)?;
        Some(&**fetched)
    })
}

fn observe_catalogs<'a>(site: &'a Site, observations: &mut Observations<'a>) {
    let kind = ArtifactKind::Catalog;
    for catalog in site.catalogs.iter().filter(|catalog| !matches!(catalog.form, CatalogForm::Inline(..))) {
        let document = &catalog.document;
        observations.texts.push((Subject::Site, DocumentText { document, kind }));
        if catalog.is_readable() && matches!(catalog.form, CatalogForm::Document) {
            for fetched in &catalog.served {
                observations
                    .served_requests
                    .push((Subject::Site, ServedRequest { fetched, kind, document: Some(document), link: None }));
            }
        }
    }
}

fn observe_catalog_url<'a>(site: &'a Site, url: &Url, observations: &mut Observations<'a>) {
    if let Some((fetched, None)) = site.catalog_urls.get(url) {
        let has_answered =
            fetched.status().is_some_and(|status| status < 500) || FailureCause::of(fetched) == FailureCause::Blocked;
        let purpose = if has_answered { RequestPurpose::Target } else { RequestPurpose::Site };
        observations.record_failed_request(Subject::Site, fetched, purpose, fetched.place());
    }
}

fn observe_mechanisms<'a>(inputs: &FactInputs<'a>, base: &Url, observations: &mut Observations<'a>) {
    let site = inputs.site;
    let discovery = &site.discovery;
    let outage = find_outage(site);
    if let Some((fetched, place)) = &outage {
        observations.record_failed_request(Subject::Site, fetched, RequestPurpose::Site, place.clone());
    }
    for pointer in discovery.pointers.iter().chain(&discovery.registries) {
        observe_pointer_url(site, pointer, observations);
    }

    // Advertised pointers go first, so that a well-known path which a link also names is reported at the link.
    let (advertised, others): (Vec<&CatalogPointer>, Vec<&CatalogPointer>) =
        discovery.pointers.iter().partition(|pointer| pointer.advertisement().is_some());
    let mut urls = HashSet::default();
    for pointer in advertised.into_iter().chain(others) {
        let Some((fetched, catalog)) = pointer.url().and_then(|url| site.catalog_urls.get(url)) else { continue };
        let is_first = urls.insert(&fetched.url);
        let is_in_outage = catalog.is_none() && outage.is_some() && fetched.url.origin() == base.origin();
        if is_in_outage || inputs.deploy.explains(&fetched.url) {
            continue;
        }
        match (catalog, pointer.advertisement()) {
            (None, Some(written)) => {
                let cause = FailureCause::of(fetched);
                if cause == FailureCause::Private && !is_first {
                    continue;
                }
                let is_pointers_fault = matches!(cause, FailureCause::Private | FailureCause::Absent);
                let place = if is_pointers_fault { written.clone() } else { fetched.place() };
                observations.record_failed_request(Subject::Site, fetched, RequestPurpose::Pointer(pointer), place);
            }
            (None, None) if is_first => observe_unadvertised(inputs, pointer, fetched, observations),
            (Some(index), None) if is_chosen_well_known(inputs, pointer) && is_needlessly_empty(site, *index) => {
                let failed = FailedRequest {
                    fetched,
                    purpose: RequestPurpose::WellKnown,
                    cause: FailureCause::Empty,
                    place: fetched.place(),
                };
                observations.push_failed_request(Subject::Site, failed);
            }
            _ => {}
        }
    }

    for unknown in &discovery.unknown {
        for mechanism in unknown.mechanisms {
            observations.skip_without_status(mechanism.id(), &unknown.uri, &unknown.reason);
        }
        if unknown.mechanisms.is_empty() {
            observations.skip_without_status("discovery", &unknown.uri, &unknown.reason);
        }
    }
    if outage.is_none() {
        for source in discovery.sources.iter().filter(|source| FailureCause::of(source) == FailureCause::TooLarge) {
            observations.record_failed_request(Subject::Site, source, RequestPurpose::Source, source.place());
        }
    }
}

/// Finds a request that shows the site to be down, which explains every other failure on its origin.
fn find_outage(site: &Site) -> Option<(&Fetched, Place)> {
    let mut requests = well_known(site).chain(site.discovery.sources.iter().map(|source| &**source));
    if site.live && requests.all(|fetched| fetched.outcome.is_err() && fetched.redirects.is_empty()) {
        return Some((well_known(site).next()?, Place::whole(site.address.clone())));
    }
    if !site.catalogs.is_empty() {
        return None;
    }
    // A server error says nothing of whether a catalog is there.
    let is_failing = |fetched: &&Fetched| match fetched.classify() {
        FetchOutcome::OtherStatus(status) => status.is_server_error(),
        FetchOutcome::Failed(failure) => {
            matches!(
                failure,
                Failure::Timeout(_) | Failure::Dropped(_) | Failure::Unreachable(_) | Failure::NoSuchHost(_)
            )
        }
        _ => false,
    };
    let failed = well_known(site).find(is_failing)?;
    Some((failed, failed.place()))
}

/// Records what is wrong with a pointer's URL. Text that is no HTTP URL at all is left to `pointer-malformed`.
fn observe_pointer_url(site: &Site, pointer: &CatalogPointer, observations: &mut Observations) {
    let Some(place) = pointer.advertisement() else { return };
    match (pointer.url(), &pointer.refusal) {
        (Some(url), _) => observations.record_url(Subject::Site, &site.scope, place.clone(), Ok(url)),
        (None, None | Some(UrlRefusal::Relative | UrlRefusal::Malformed(_) | UrlRefusal::OtherScheme(_))) => {}
        (None, Some(refusal)) => observations.record_refused_url(Subject::Site, place.clone(), refusal),
    }
}

/// Whether the pointer is the well-known path of a spec that the user chose.
fn is_chosen_well_known(inputs: &FactInputs, pointer: &CatalogPointer) -> bool {
    pointer.mechanism == Mechanism::WellKnown
        && inputs.profiles().any(|profile| pointer.labels.contains(&profile.well_known))
}

/// Whether a catalog lists nothing, although the site has entries elsewhere.
fn is_needlessly_empty(site: &Site, catalog: usize) -> bool {
    site.catalogs[catalog].is_readable() && site.catalogs[catalog].entry_count() == 0 && !site.entries.is_empty()
}

/// Records a well-known path that gave no document, and that nothing points to.
fn observe_unadvertised<'a>(
    inputs: &FactInputs,
    pointer: &CatalogPointer,
    fetched: &'a Fetched,
    observations: &mut Observations<'a>,
) {
    let site = inputs.site;
    let is_chosen = is_chosen_well_known(inputs, pointer);
    let found_elsewhere = !site.catalogs.is_empty();
    let matters = is_chosen || !found_elsewhere;
    let purpose = if is_chosen { RequestPurpose::WellKnown } else { RequestPurpose::OtherWellKnown };
    // Object stores answer 403 for a file that is not there.
    let may_be_absent = found_elsewhere && matches!(fetched.status(), Some(401 | 403));
    let is_plainly_absent = fetched.status().is_some_and(|status| matches!(status, 200..300 | 404 | 410));
    let failed = |cause| FailedRequest { fetched, purpose, cause, place: fetched.place() };
    let cause = FailureCause::of(fetched);
    if cause == FailureCause::Blocked && matters && !may_be_absent {
        observations.push_failed_request(Subject::Site, failed(FailureCause::Blocked));
    } else if cause == FailureCause::WebPage && found_elsewhere {
        observations.push_failed_request(Subject::Site, failed(FailureCause::WebPage));
    } else if matters && is_general_failure(fetched) {
        observations.record_failed_request(Subject::Site, fetched, purpose, fetched.place());
    } else if is_chosen && site.has_catalog() {
        observations.push_failed_request(Subject::Site, failed(FailureCause::Absent));
    } else if !matters && !is_plainly_absent {
        observations.skip_without_status("well-known", &fetched.address.uri, fetched.cause());
    }
}
