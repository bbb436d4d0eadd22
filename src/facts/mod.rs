//! What is true of a site. This stage classifies once and reports nothing; the rules put its facts into words.

pub mod a2a_interfaces;
pub mod analysis;
pub mod anchoring;
pub mod artifacts;
pub mod calls;
pub mod consistency;
pub mod defects;
pub mod deploy;
pub mod discovery;
pub mod duplicates;
pub mod entries;
pub mod failed_requests;
pub mod hosting;
pub mod leaks;
pub mod mcp;
pub mod misspellings;
pub mod nesting;
pub mod next_step;
mod observations;
pub mod openapi;
pub mod privacy;
pub mod registries;
pub mod servers;
pub mod standard_paths;
pub mod status;
pub mod token_refusal;
pub mod tokens;
pub mod tools;
pub mod trust;
pub mod unlisted;
pub mod verdict;

use std::sync::OnceLock;

use foldhash::HashMap;
use jiff::Timestamp;

pub use observations::{DocumentText, Observations, ServedRequest, SkippedCheck, Subject, UrlFault, WrittenUrl};

use crate::clock::Clock;
use crate::options::Options;
use crate::parallel::Pool;
use crate::profiles::specs::{Check, Profile};
use crate::site::{Site, StartingPoint};
use crate::trust::Verifier;
use artifacts::ArtifactFacts;

/// The inputs from which every fact is worked out.
pub struct FactInputs<'a> {
    pub site: &'a Site,
    pub options: &'a Options,
    pub clock: &'a Clock,
    pub pool: &'a Pool,
    /// The time that `--at` gives, or else the present.
    pub now: Timestamp,
    pub deploy: deploy::DeployComparison<'a>,
    verifier: Verifier<'a>,
    hashes: trust::digests::DigestCache,
}

/// Everything that is known about one site, which is all that the rules read.
pub struct Facts<'a> {
    inputs: FactInputs<'a>,
    pub observations: Observations<'a>,
    /// One summary for each of the site's entries.
    summaries: Vec<entries::EntrySummary>,
    /// What was found for each of the site's artifacts.
    pub artifact_facts: Vec<ArtifactFacts<'a>>,
    pub duplicates: duplicates::Duplicates,
    pub consistency: consistency::Consistency<'a>,
    pub verdicts: verdict::Verdicts,
    /// What changed since the release that `--against` names.
    pub release: Option<crate::surface::Comparison>,
    /// What became of each call that `--calls` lists.
    pub calls: &'a [calls::CallFacts<'a>],
    /// What the host would do, if the target is a directory.
    pub hosting: Option<hosting::HostingFacts<'a>>,
    /// Why a subject was left unchecked.
    unchecked: HashMap<Subject, String>,
    spellings: OnceLock<duplicates::Spellings<'a>>,
}

impl<'a> std::ops::Deref for Facts<'a> {
    type Target = FactInputs<'a>;

    fn deref(&self) -> &FactInputs<'a> {
        &self.inputs
    }
}

impl FactInputs<'_> {
    /// The specs whose requirements become findings.
    pub fn profiles(&self) -> impl Iterator<Item = &'static Profile> {
        self.options.specs.iter().map(|spec| spec.profile())
    }

    pub fn checks(&self, check: Check) -> bool {
        self.profiles().any(|profile| profile.checks(check))
    }

    /// Whether the mechanisms were tried, which they are not for a file or a catalog's URL.
    pub fn was_discovered(&self) -> bool {
        matches!(self.site.starting_point, StartingPoint::Site(_))
    }
}

impl<'a> Facts<'a> {
    pub fn new(site: &'a Site, options: &'a Options, clock: &'a Clock, pool: &'a Pool) -> Self {
        let now = options.at.unwrap_or_else(Timestamp::now);
        let mut observations = Observations::default();
        let deploy = deploy::compare(site, &mut observations);
        let verifier = Verifier { site, now };
        let hashes = trust::digests::DigestCache::default();
        let inputs = FactInputs { site, options, clock, pool, now, deploy, verifier, hashes };

        discovery::observe(&inputs, &mut observations);
        let (summaries, duplicates) =
            pool.both(site.entries.len(), || entries::observe(&inputs, &mut observations), || duplicates::find(site));
        let artifact_facts = artifacts::observe(&inputs, &mut observations);
        tokens::observe(&inputs, &artifact_facts, &mut observations);
        standard_paths::observe(&inputs, &mut observations);
        for public in &site.unused_maps {
            observations.skip_without_status(
                "map",
                public.as_str(),
                "no request matched this --map, so it had no effect",
            );
        }
        let hosting = hosting::observe(site, inputs.options.limits.max_size, &mut observations);
        let consistency = consistency::compare(site, &mut observations);
        let verdicts = verdict::judge(site, &summaries, &duplicates);
        // A subject's first reason is kept, so the list is read backwards and earlier reasons overwrite later ones.
        let unchecked = observations.unchecked.iter().rev().cloned().collect();
        Self {
            inputs,
            observations,
            summaries,
            artifact_facts,
            duplicates,
            consistency,
            verdicts,
            release: None,
            calls: &[],
            hosting,
            unchecked,
            spellings: OnceLock::new(),
        }
    }

    pub fn artifact_facts_of(&self, entry: usize) -> Option<&ArtifactFacts<'a>> {
        self.site.entries[entry].artifact.map(|artifact| &self.artifact_facts[artifact as usize])
    }

    /// Why it is not known whether an entry works. `None` if that is known.
    pub fn why_unchecked(&self, entry: usize) -> Option<&str> {
        if let Some(reason) = self.unchecked.get(&Subject::Entry(entry)) {
            return Some(reason);
        }
        match self.site.entries[entry].artifact {
            Some(artifact) => self.unchecked.get(&Subject::Artifact(artifact as usize)).map(String::as_str),
            None => Some("its link was not followed"),
        }
    }

    /// Whether this identifier can be rewritten in the current spelling without colliding with another.
    pub fn may_modernise(&self, identifier: &str) -> bool {
        self.spellings.get_or_init(|| duplicates::Spellings::of(self.site)).is_alone(identifier)
    }
}
