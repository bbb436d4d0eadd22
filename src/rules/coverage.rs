//! What each rule was able to check. An ignore is reported as unused, and a baseline item as stale, only if its rule
//! checked the entry and found nothing.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::Rule;
use crate::facts::Facts;
use crate::facts::artifacts::HealthStatus;
use crate::site::FetchOutcome;
use crate::site::artifact::ArtifactKind;

/// How far collection must get before a rule has all that it checks. Later variants are further.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RequiredDepth {
    /// The catalogs were read.
    Catalogs,
    /// Every discovery mechanism was tried, on a live site.
    Pointers,
    /// Each entry's link was answered.
    Links,
    /// Each artifact's content was read.
    Contents,
    /// Each server answered.
    Endpoints,
}

/// Which rules ran in full, and which entries they could not check.
pub struct Coverage {
    /// The rules that ran and skipped nothing, each with the depths that its functions require.
    ran: BTreeMap<Rule, BTreeSet<RequiredDepth>>,
    /// A limit stopped the requests or the rules.
    pub was_cut_short: bool,
    has_all_catalogs: OnceCell<bool>,
    /// For each depth, the entries for which collection did not get that far.
    entries_short_of: [OnceCell<Vec<usize>>; 5],
}

impl Coverage {
    pub(super) fn new(
        required: Vec<(Rule, RequiredDepth)>,
        incomplete: impl Iterator<Item = Rule>,
        was_cut_short: bool,
    ) -> Self {
        let mut ran: BTreeMap<Rule, BTreeSet<RequiredDepth>> = BTreeMap::new();
        for (rule, depth) in required {
            ran.entry(rule).or_default().insert(depth);
        }
        for rule in incomplete {
            ran.remove(&rule);
        }
        Self { ran, was_cut_short, has_all_catalogs: OnceCell::new(), entries_short_of: Default::default() }
    }

    /// The entries that a rule could not check. It is `None` if the rule did not run, or what it missed is not known.
    pub fn unchecked_entries(&self, rule: Rule, facts: &Facts) -> Option<&[usize]> {
        let depths = self.ran.get(&rule)?;
        let site = facts.site;
        if self.was_cut_short || !*self.has_all_catalogs.get_or_init(|| has_all_catalogs(facts)) {
            return None;
        }
        let has_all_pointers = site.live && facts.was_discovered() && site.discovery.unknown.is_empty();
        if depths.contains(&RequiredDepth::Pointers) && !has_all_pointers {
            return None;
        }
        let deepest = *depths.last()?;
        let find_entries = || (0..site.entries.len()).filter(|&entry| depth_reached(entry, facts) < deepest).collect();
        Some(self.entries_short_of[deepest as usize].get_or_init(find_entries))
    }
}

fn has_all_catalogs(facts: &Facts) -> bool {
    let site = facts.site;
    let hides_entries = |entry| {
        depth_reached(entry, facts) < RequiredDepth::Contents && site.entry(entry).kind() == ArtifactKind::Catalog
    };
    site.has_catalog()
        && site.catalogs.iter().all(|catalog| catalog.is_readable())
        && !(0..site.entries.len()).any(hides_entries)
}

/// How far the run got with one entry.
fn depth_reached(entry: usize, facts: &Facts) -> RequiredDepth {
    let (Some(artifact), Some(found)) = (facts.site.artifact_of(entry), facts.artifact_facts_of(entry)) else {
        return RequiredDepth::Pointers;
    };
    let has_no_answer = artifact.fetched().is_some_and(|fetched| {
        matches!(fetched.classify(), FetchOutcome::Skipped(_)) || facts.deploy.explains(&fetched.url)
    });
    let is_silent = found.endpoint.as_ref().is_some_and(|endpoint| endpoint.status != HealthStatus::Ok);
    if has_no_answer {
        RequiredDepth::Pointers
    } else if !found.was_read {
        RequiredDepth::Links
    } else if is_silent || facts.why_unchecked(entry).is_some() {
        RequiredDepth::Contents
    } else {
        RequiredDepth::Endpoints
    }
}
