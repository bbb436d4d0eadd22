//! The last level: live endpoints, and the documents that artifacts and trust members refer to.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use url::Url;

use super::fetch::{FETCH_COST, Fetcher, Read};
use super::{Work, mcp, registry, services};
use crate::site::artifact::service::ServiceProbePlan;
use crate::site::artifact::{ArtifactKind, ArtifactSource, skills};
use crate::site::did;
use crate::site::probe::Probes;
use crate::site::{Fetched, Site};

/// The most requests that it can make, and the work.
pub type Job<'a> = (usize, LocalBoxFuture<'a, ()>);

impl Work<'_> {
    pub(super) async fn probe(&mut self) {
        let (site, fetcher) = (&self.site, self.fetcher);
        let references = references(site);
        let (probes, fetched) =
            (RefCell::new(Probes::default()), RefCell::new(HashMap::<&Url, Arc<Fetched>>::default()));
        // They may be made twice, so each time starts afresh.
        let jobs = || {
            probes.take();
            let mut jobs: Vec<Job> = Vec::new();
            for (url, _) in &references {
                let fetched = &fetched;
                let job = async move {
                    let answer = fetcher.get(url, Read::Whole, "application/json, */*;q=0.5").await;
                    fetched.borrow_mut().insert(url, answer);
                };
                jobs.push((FETCH_COST, job.boxed_local()));
            }
            if self.may_probe {
                jobs.extend(probe_jobs(site, fetcher, &self.probed, &probes));
            }
            jobs
        };
        fetcher.level(jobs).await;
        let Probes { mcp, services, registries } = probes.into_inner();
        self.site.probes.mcp.extend(mcp);
        self.site.probes.services.extend(services);
        self.site.probes.registries.extend(registries);
        for (url, kind) in &references {
            let answer = fetched.borrow()[url].clone();
            let resource = match kind {
                Some(kind) => self.documents.resource(answer, *kind),
                None => self.documents.json(answer),
            };
            self.site.referenced.insert(url.clone(), resource);
        }
    }
}

/// Each URL once, with the kind to read it as; `None` for keys, which are JSON.
fn references(site: &Site) -> Vec<(Url, Option<ArtifactKind>)> {
    let (scope, mut wanted) = (&site.scope, Vec::new());
    for trust_holder in site.trust_holders() {
        let placeholders = trust_holder.placeholders(scope);
        let dids = trust_holder
            .dids()
            .filter_map(|name| did::document_url(name.text())?.and_then(|url| scope.check_url(url, placeholders)).ok());
        let keys = trust_holder.signatures().filter_map(|signature| signature.key_url(scope, placeholders)?.ok());
        wanted.extend(dids.chain(keys).map(|url| (url, None)));
        let attestations =
            trust_holder.attestations().filter_map(|(_, uri)| scope.check_absolute_url(uri.text(), placeholders).ok());
        wanted.extend(attestations.map(|url| (url, Some(ArtifactKind::Other))));
    }
    let listed = site.artifacts.iter().flat_map(|artifact| skills::listed(artifact, scope));
    wanted.extend(listed.filter_map(|skill| Some((skill.url.ok()?, Some(skill.kind)))));
    let mut seen = HashSet::default();
    wanted.retain(|(url, _)| seen.insert(url.clone()));
    wanted
}

/// For all that the site has no probe of yet. An endpoint of which more is claimed than in `probed` is asked again.
pub fn probe_jobs<'a>(
    site: &'a Site,
    fetcher: &'a Fetcher,
    probed: &[mcp::Claim],
    probes: &'a RefCell<Probes>,
) -> Vec<Job<'a>> {
    let probed: HashMap<&Url, &mcp::Claim> = probed.iter().map(|claim| (&claim.url, claim)).collect();
    let mut claims = mcp::claims(site);
    claims.retain(|claim| fetcher.is_live(&claim.url) && probed.get(&claim.url) != Some(&claim));
    let others = service_jobs(site, fetcher, probes).chain(registry_jobs(site, fetcher, probes));
    mcp_jobs(claims, fetcher, probes).chain(others).collect()
}

fn mcp_jobs<'a>(
    claims: Vec<mcp::Claim>,
    fetcher: &'a Fetcher,
    probes: &'a RefCell<Probes>,
) -> impl Iterator<Item = Job<'a>> {
    claims.into_iter().map(move |claim| {
        let job = async move {
            let conversation = mcp::converse(fetcher, &claim).await;
            probes.borrow_mut().mcp.insert(claim.url, conversation);
        };
        (mcp::PROBE_COST, job.boxed_local())
    })
}

/// Documents that name the same servers share one job.
fn service_jobs<'a>(
    site: &'a Site,
    fetcher: &'a Fetcher,
    probes: &'a RefCell<Probes>,
) -> impl Iterator<Item = Job<'a>> {
    let mut seen = HashSet::default();
    let plans = site.artifacts.iter().filter_map(|artifact| ServiceProbePlan::of(artifact, &site.scope));
    plans.filter(move |plan| !site.probes.services.contains_key(plan) && seen.insert(plan.clone())).map(move |plan| {
        let cost = services::cost(&plan);
        let job = async move {
            let service = services::probe(fetcher, &plan).await;
            probes.borrow_mut().services.insert(plan, service);
        };
        (cost, job.boxed_local())
    })
}

fn registry_jobs<'a>(
    site: &'a Site,
    fetcher: &'a Fetcher,
    probes: &'a RefCell<Probes>,
) -> impl Iterator<Item = Job<'a>> {
    let in_entries = site.artifacts.iter().filter_map(|artifact| match &artifact.content {
        ArtifactSource::Base(url) => Some(url),
        _ => None,
    });
    let named = in_entries.chain(site.discovery.registries.iter().filter_map(|pointer| pointer.url()));
    let mut seen = HashSet::default();
    let bases = named.filter_map(crate::site::probe::registry_base).filter(|base| fetcher.is_live(base));
    let is_new = move |base: &Url| !site.probes.registries.contains_key(base) && seen.insert(base.clone());
    bases.filter(is_new).map(move |base| {
        let job = async move {
            let outcome = registry::probe(fetcher, &base).await;
            probes.borrow_mut().registries.insert(base, outcome);
        };
        (5 * FETCH_COST, job.boxed_local())
    })
}
