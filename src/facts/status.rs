//! Each entry's status, as far as the facts decide it. The specs that the user chose play no part.

use super::artifacts::HealthStatus;
use super::{Facts, Subject, UrlFault};
use crate::profiles::specs::Spec;
use crate::site::artifact::ArtifactKind;
use crate::site::{Site, StartingPoint, media_type};

/// The status of each of the site's entries.
pub fn of_entries(facts: &Facts) -> Vec<HealthStatus> {
    let site = facts.site;
    let mut statuses: Vec<HealthStatus> = (0..site.entries.len()).map(|entry| of_entry(facts, entry)).collect();
    for child in site.catalogs.iter().flat_map(|catalog| &catalog.children) {
        if !site.catalogs[child.catalog].is_readable() {
            statuses[child.entry] = HealthStatus::Broken;
        }
    }
    let refused_urls = facts.observations.urls.iter().filter(|(_, url)| matches!(url.fault, UrlFault::Refused(_)));
    mark_broken(&mut statuses, refused_urls.map(|(subject, _)| *subject), site);
    statuses
}

/// Marks the entries that these subjects affect.
pub fn mark_broken(statuses: &mut [HealthStatus], subjects: impl Iterator<Item = Subject>, site: &Site) {
    // Many entries can share an artifact, so they are marked only the first time that it comes up.
    let mut marked = foldhash::HashSet::default();
    for subject in subjects {
        if matches!(subject, Subject::Artifact(_)) && !marked.insert(subject) {
            continue;
        }
        for &entry in subject.entries(site) {
            statuses[entry] = HealthStatus::Broken;
        }
    }
}

fn of_entry(facts: &Facts, entry: usize) -> HealthStatus {
    if has_no_reader(facts, entry) || has_unusable_type(facts.site, entry) {
        HealthStatus::Broken
    } else if facts.why_unchecked(entry).is_some() {
        HealthStatus::Unchecked
    } else {
        HealthStatus::Ok
    }
}

/// Whether every spec rejects the entry. If only some do, their verdicts say so.
fn has_no_reader(facts: &Facts, entry: usize) -> bool {
    // The entry of a single artifact is our own, and follows no spec.
    if facts.site.starting_point == StartingPoint::Artifact {
        return false;
    }
    let is_repeat = facts.duplicates.get(&entry).is_some_and(|duplicate| duplicate.same_version);
    is_repeat || Spec::ALL.into_iter().all(|spec| facts.summaries[entry].is_rejected_by(spec))
}

/// Whether the entry leads to something, but its `type` is no media type and so cannot say what that is.
fn has_unusable_type(site: &Site, entry: usize) -> bool {
    site.artifact_of(entry).is_some_and(|artifact| artifact.kind == ArtifactKind::Other)
        && site.entry(entry).media_type.is_some_and(|stated| media_type::fault(stated.text()).is_some())
}
