//! Whether the site answered, and what became of each way to a catalog.

use foldhash::HashSet;
use url::Url;

use super::misses::{Cause, Miss, Wanted, has_general_cause};
use super::{Basis, Observations, Serving, Subject, Text};
use crate::document::Place;
use crate::site::artifact::ArtifactKind;
use crate::site::{Fetched, Form, Mechanism, Pointer, Refusal, Site, Standing, Start};
use crate::transport::Failure;

pub fn observe<'a>(basis: &Basis<'a>, seen: &mut Observations<'a>) {
    match &basis.site.start {
        Start::Site(base) => observe_mechanisms(basis, base, seen),
        Start::CatalogUrl(url) => observe_catalog_url(basis.site, url, seen),
        Start::File => {}
        Start::Artifact => return,
    }
    observe_catalogs(basis.site, seen);
}

/// The requests for the well-known paths.
pub fn well_known(site: &Site) -> impl Iterator<Item = &Fetched> + Clone {
    let pointers = site.discovery.pointers.iter().filter(|pointer| pointer.mechanism == Mechanism::WellKnown);
    pointers.filter_map(|pointer| {
        let (fetched, _) = site.catalog_urls.get(pointer.url()?)?;
        Some(&**fetched)
    })
}

fn observe_catalogs<'a>(site: &'a Site, seen: &mut Observations<'a>) {
    let kind = ArtifactKind::Catalog;
    for catalog in site.catalogs.iter().filter(|catalog| !matches!(catalog.form, Form::Inline(..))) {
        let document = &catalog.document;
        seen.texts.push((Subject::Site, Text { document, kind }));
        if catalog.is_readable() && matches!(catalog.form, Form::Document) {
            for fetched in &catalog.served {
                seen.servings.push((Subject::Site, Serving { fetched, kind, document: Some(document), link: None }));
            }
        }
    }
}

fn observe_catalog_url<'a>(site: &'a Site, url: &Url, seen: &mut Observations<'a>) {
    if let Some((fetched, None)) = site.catalog_urls.get(url) {
        let has_answered = fetched.status().is_some_and(|status| status < 500) || Cause::of(fetched) == Cause::Blocked;
        let wanted = if has_answered { Wanted::Target } else { Wanted::Site };
        seen.miss(Subject::Site, fetched, wanted, fetched.place());
    }
}

fn observe_mechanisms<'a>(basis: &Basis<'a>, base: &Url, seen: &mut Observations<'a>) {
    let site = basis.site;
    let discovery = &site.discovery;
    let outage = find_outage(site);
    if let Some((fetched, place)) = &outage {
        seen.miss(Subject::Site, fetched, Wanted::Site, place.clone());
    }
    for pointer in discovery.pointers.iter().chain(&discovery.registries) {
        observe_pointer_url(site, pointer, seen);
    }

    // Advertised pointers go first, so that a well-known path which a link also names is reported at the link.
    let (advertised, others): (Vec<&Pointer>, Vec<&Pointer>) =
        discovery.pointers.iter().partition(|pointer| pointer.advertisement().is_some());
    let mut urls = HashSet::default();
    for pointer in advertised.into_iter().chain(others) {
        let Some((fetched, catalog)) = pointer.url().and_then(|url| site.catalog_urls.get(url)) else { continue };
        let is_first = urls.insert(&fetched.url);
        let is_in_outage = catalog.is_none() && outage.is_some() && fetched.url.origin() == base.origin();
        if is_in_outage || basis.deploy.explains(&fetched.url) {
            continue;
        }
        match (catalog, pointer.advertisement()) {
            (None, Some(written)) => {
                let cause = Cause::of(fetched);
                if cause == Cause::Private && !is_first {
                    continue;
                }
                let is_pointers_fault = matches!(cause, Cause::Private | Cause::Absent);
                let place = if is_pointers_fault { written.clone() } else { fetched.place() };
                seen.miss(Subject::Site, fetched, Wanted::Pointer(pointer), place);
            }
            (None, None) if is_first => observe_unadvertised(basis, pointer, fetched, seen),
            (Some(index), None) if is_chosen_well_known(basis, pointer) && is_needlessly_empty(site, *index) => {
                let miss = Miss { fetched, wanted: Wanted::WellKnown, cause: Cause::Empty, place: fetched.place() };
                seen.add_miss(Subject::Site, miss);
            }
            _ => {}
        }
    }

    for unknown in &discovery.unknown {
        for mechanism in unknown.mechanisms {
            seen.skip_aside(mechanism.id(), &unknown.uri, &unknown.reason);
        }
        if unknown.mechanisms.is_empty() {
            seen.skip_aside("discovery", &unknown.uri, &unknown.reason);
        }
    }
    if outage.is_none() {
        for source in discovery.sources.iter().filter(|source| Cause::of(source) == Cause::TooLarge) {
            seen.miss(Subject::Site, source, Wanted::Source, source.place());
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
    let is_failing = |fetched: &&Fetched| match fetched.standing() {
        Standing::Missing(status) => status.is_server_error(),
        Standing::Failed(failure) => {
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
fn observe_pointer_url(site: &Site, pointer: &Pointer, seen: &mut Observations) {
    let Some(place) = pointer.advertisement() else { return };
    match (pointer.url(), &pointer.refusal) {
        (Some(url), _) => seen.url(Subject::Site, &site.scope, place.clone(), Ok(url)),
        (None, None | Some(Refusal::Relative | Refusal::Malformed(_) | Refusal::OtherScheme(_))) => {}
        (None, Some(refusal)) => seen.refused_url(Subject::Site, place.clone(), refusal),
    }
}

/// Whether the pointer is the well-known path of a spec that the user chose.
fn is_chosen_well_known(basis: &Basis, pointer: &Pointer) -> bool {
    pointer.mechanism == Mechanism::WellKnown
        && basis.profiles().any(|profile| pointer.labels.contains(&profile.well_known))
}

/// Whether a catalog lists nothing, although the site has entries elsewhere.
fn is_needlessly_empty(site: &Site, catalog: usize) -> bool {
    site.catalogs[catalog].is_readable() && site.catalogs[catalog].listed() == 0 && !site.entries.is_empty()
}

/// Records a well-known path that gave no document, and that nothing points to.
fn observe_unadvertised<'a>(basis: &Basis, pointer: &Pointer, fetched: &'a Fetched, seen: &mut Observations<'a>) {
    let site = basis.site;
    let is_chosen = is_chosen_well_known(basis, pointer);
    let found_elsewhere = !site.catalogs.is_empty();
    let matters = is_chosen || !found_elsewhere;
    let wanted = if is_chosen { Wanted::WellKnown } else { Wanted::OtherWellKnown };
    // Object stores answer 403 for a file that is not there.
    let may_be_absent = found_elsewhere && matches!(fetched.status(), Some(401 | 403));
    let is_plainly_absent = fetched.status().is_some_and(|status| matches!(status, 200..300 | 404 | 410));
    let miss = |cause| Miss { fetched, wanted, cause, place: fetched.place() };
    let cause = Cause::of(fetched);
    if cause == Cause::Blocked && matters && !may_be_absent {
        seen.add_miss(Subject::Site, miss(Cause::Blocked));
    } else if cause == Cause::WebPage && found_elsewhere {
        seen.add_miss(Subject::Site, miss(Cause::WebPage));
    } else if matters && has_general_cause(fetched) {
        seen.miss(Subject::Site, fetched, wanted, fetched.place());
    } else if is_chosen && site.has_catalog() {
        seen.add_miss(Subject::Site, miss(Cause::Absent));
    } else if !matters && !is_plainly_absent {
        seen.skip_aside("well-known", &fetched.address.uri, fetched.cause());
    }
}
