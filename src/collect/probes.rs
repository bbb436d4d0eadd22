//! The last round: live endpoints, and the documents that artifacts and trust members refer to.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use url::Url;

use super::fetch::{Fetcher, MAX_REQUESTS_PER_FETCH, ReadMode};
use super::{SiteBuilder, mcp, registry, services};
use crate::site::artifact::service::{ServiceProbe, ServiceProbePlan};
use crate::site::artifact::{ArtifactKind, ArtifactSource, skills};
use crate::site::mcp::McpConversation;
use crate::site::probe::{RegistryProbe, registry_base};
use crate::site::{Fetched, Site, did};

/// A document that an artifact or a trust member refers to.
struct Reference {
    url: Url,
    /// The kind to read it as. A key has none, and is read as JSON.
    kind: Option<ArtifactKind>,
}

/// One piece of this round's work.
enum Job {
    Reference(Url),
    Mcp(mcp::AdvertisedEndpoint),
    Service(ServiceProbePlan),
    Registry(Url),
}

enum JobOutput {
    Reference(Url, Arc<Fetched>),
    Mcp(Url, Box<McpConversation>),
    Service(ServiceProbePlan, ServiceProbe),
    Registry(Url, Box<RegistryProbe>),
}

impl Job {
    fn max_requests(&self) -> usize {
        match self {
            Self::Reference(_) => MAX_REQUESTS_PER_FETCH,
            Self::Mcp(_) => mcp::MAX_REQUESTS_PER_PROBE,
            Self::Service(plan) => services::max_requests(plan),
            Self::Registry(_) => registry::MAX_REQUESTS_PER_PROBE,
        }
    }

    /// Each probe's future is large, and is boxed so that the other jobs do not take as much room.
    async fn run(&self, fetcher: &Fetcher) -> JobOutput {
        match self {
            Self::Reference(url) => {
                let fetched = fetcher.get(url, ReadMode::Whole, "application/json, */*;q=0.5").await;
                JobOutput::Reference(url.clone(), fetched)
            }
            Self::Mcp(endpoint) => {
                let conversation = Box::pin(mcp::probe(fetcher, endpoint)).await;
                JobOutput::Mcp(endpoint.url.clone(), Box::new(conversation))
            }
            Self::Service(plan) => JobOutput::Service(plan.clone(), Box::pin(services::probe(fetcher, plan)).await),
            Self::Registry(base) => {
                let probe = Box::pin(registry::probe(fetcher, base)).await;
                JobOutput::Registry(base.clone(), Box::new(probe))
            }
        }
    }
}

impl SiteBuilder<'_> {
    pub(super) async fn probe(&mut self) {
        let fetcher = self.fetcher;
        let mut references = references(&self.site);
        if self.may_probe {
            references.extend(skills_of_unlisted_index(&self.site));
        }
        let mut seen = HashSet::default();
        references.retain(|reference| seen.insert(reference.url.clone()));
        let mut jobs: Vec<Job> = references.iter().map(|reference| Job::Reference(reference.url.clone())).collect();
        if self.may_probe {
            jobs.extend(probe_jobs(&self.site, fetcher));
        }
        let outputs = fetcher.run_round(|| jobs.iter().map(|job| (job.max_requests(), job.run(fetcher)))).await;

        let probes = &mut self.site.probes;
        let mut fetched_references = HashMap::default();
        for output in outputs {
            match output {
                JobOutput::Reference(url, fetched) => {
                    fetched_references.insert(url, fetched);
                }
                JobOutput::Mcp(url, conversation) => {
                    probes.mcp.insert(url, *conversation);
                }
                JobOutput::Service(plan, probe) => {
                    probes.services.insert(plan, probe);
                }
                JobOutput::Registry(base, probe) => {
                    probes.registries.insert(base, *probe);
                }
            }
        }
        for Reference { url, kind } in references {
            let fetched = Arc::clone(&fetched_references[&url]);
            let document = match kind {
                Some(kind) => self.documents.parse_as(fetched, kind),
                None => self.documents.parse_json(fetched),
            };
            self.site.referenced.insert(url, document);
        }
    }
}

/// What the entries' artifacts and the trust members refer to.
fn references(site: &Site) -> Vec<Reference> {
    let scope = &site.scope;
    let mut references = Vec::new();
    for holder in site.trust_holders() {
        let placeholders = holder.placeholders(scope);
        for name in holder.dids() {
            if let Some(Ok(url)) = did::document_url(name.text())
                && let Ok(url) = scope.check_url(url, placeholders)
            {
                references.push(Reference { url, kind: None });
            }
        }
        for signature in holder.signatures() {
            if let Some(Ok(url)) = signature.key_url(scope, placeholders) {
                references.push(Reference { url, kind: None });
            }
        }
        for (_, uri) in holder.attestations() {
            if let Ok(url) = scope.check_absolute_url(uri.text(), placeholders) {
                references.push(Reference { url, kind: Some(ArtifactKind::Other) });
            }
        }
    }
    for skill in site.artifacts.iter().flat_map(|artifact| skills::listed(artifact, scope)) {
        if let Ok(url) = skill.url {
            references.push(Reference { url, kind: Some(skill.kind) });
        }
    }
    references
}

fn skills_of_unlisted_index(site: &Site) -> impl Iterator<Item = Reference> {
    let listed = site.standard_answers.iter().flat_map(|answer| skills::listed(&answer.artifact, &site.scope));
    let first = listed.take(skills::MAX_IN_UNLISTED_INDEX);
    first.filter_map(|skill| Some(Reference { url: skill.url.ok()?, kind: Some(skill.kind) }))
}

fn probe_jobs(site: &Site, fetcher: &Fetcher) -> Vec<Job> {
    let mut jobs = Vec::new();
    for endpoint in mcp::advertised_endpoints(site) {
        if fetcher.is_live(&endpoint.url) {
            jobs.push(Job::Mcp(endpoint));
        }
    }

    // Documents that name the same servers share one job.
    let mut seen_plans = HashSet::default();
    for plan in site.artifacts.iter().filter_map(|artifact| ServiceProbePlan::of(artifact, &site.scope)) {
        if seen_plans.insert(plan.clone()) {
            jobs.push(Job::Service(plan));
        }
    }

    let in_entries = site.artifacts.iter().filter_map(|artifact| match &artifact.content {
        ArtifactSource::Base(url) => Some(url),
        _ => None,
    });
    let in_dns = site.discovery.registries.iter().filter_map(|pointer| pointer.url());
    let mut seen_registries = HashSet::default();
    for base in in_entries.chain(in_dns).filter_map(registry_base) {
        if fetcher.is_live(&base) && seen_registries.insert(base.clone()) {
            jobs.push(Job::Registry(base));
        }
    }
    jobs
}
