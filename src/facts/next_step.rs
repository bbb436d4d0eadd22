//! What the user can do so that an unchecked entry gets checked.

use std::collections::BTreeMap;

use url::Url;

use super::artifacts::HealthStatus;
use super::{Facts, Subject};
use crate::site::artifact::ArtifactSource;
use crate::site::probe::registry_base;
use crate::site::{FetchOutcome, Fetched};
use crate::transport::{Failure, Skip};

/// An option or a step that takes a check further. They are ordered from the least effort to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NextStep {
    GoOnline,
    Probe,
    RaiseLimit,
    GiveCredentials,
    LintRunningSite,
}

/// How many of these unchecked entries each step would take further.
pub fn count(facts: &Facts, entries: impl Iterator<Item = usize>) -> BTreeMap<NextStep, usize> {
    let mut counts = BTreeMap::new();
    for step in entries.filter_map(|entry| for_entry(facts, entry)) {
        *counts.entry(step).or_default() += 1;
        // A run on the live site follows every link that `--online` would.
        if step == NextStep::GoOnline && facts.site.folder.is_some() {
            *counts.entry(NextStep::LintRunningSite).or_default() += 1;
        }
    }
    counts
}

/// The step for an unchecked entry. There is none if nothing would help, as for a server that runs only locally.
pub fn for_entry(facts: &Facts, entry: usize) -> Option<NextStep> {
    let site = facts.site;
    if facts.clock.ran_out() {
        return Some(NextStep::RaiseLimit);
    }
    let Some(artifact) = site.artifact_of(entry) else {
        // A link that would not be fetched online either has a reason of its own.
        let has_own_reason = facts.unchecked.contains_key(&Subject::Entry(entry));
        return if is_offline(facts) && !has_own_reason { Some(NextStep::GoOnline) } else { None };
    };
    if let Some(fetched) = artifact.fetched()
        && fetched.served().is_none()
    {
        return for_document(fetched);
    }
    if let ArtifactSource::Base(url) = &artifact.content {
        let was_asked = registry_base(url).is_some_and(|base| site.probes.registries.contains_key(&base));
        return if was_asked { Some(for_asked_server(facts)) } else { for_unasked_server(facts, url) };
    }
    let endpoint = facts.artifact_facts_of(entry)?.endpoint.as_ref()?;
    if endpoint.status != HealthStatus::Unchecked {
        return None;
    }
    let url = Url::parse(&endpoint.url).ok()?;
    if site.probes.mcp.contains_key(&url) { Some(for_asked_server(facts)) } else { for_unasked_server(facts, &url) }
}

fn is_offline(facts: &Facts) -> bool {
    !facts.site.live && !facts.options.online
}

fn for_document(fetched: &Fetched) -> Option<NextStep> {
    // The folder has no file for the URL, and only code could answer it.
    if fetched.is_from_file() || matches!(fetched.outcome, Err(Failure::NoFile(_))) {
        return Some(NextStep::LintRunningSite);
    }
    match fetched.classify() {
        FetchOutcome::Skipped(Skip::Offline) => Some(NextStep::GoOnline),
        FetchOutcome::Skipped(_) => Some(NextStep::RaiseLimit),
        FetchOutcome::Blocked(_) if fetched.status() != Some(429) => Some(NextStep::GiveCredentials),
        _ => None,
    }
}

fn for_asked_server(facts: &Facts) -> NextStep {
    if facts.site.exhausted.is_some() { NextStep::RaiseLimit } else { NextStep::GiveCredentials }
}

fn for_unasked_server(facts: &Facts, url: &Url) -> Option<NextStep> {
    let site = facts.site;
    if !facts.options.probe {
        Some(NextStep::Probe)
    } else if site.folder.as_ref().is_some_and(|folder| folder.reference(url).is_some()) {
        Some(NextStep::LintRunningSite)
    } else if is_offline(facts) {
        Some(NextStep::GoOnline)
    } else if site.exhausted.is_some() {
        Some(NextStep::RaiseLimit)
    } else {
        None
    }
}
