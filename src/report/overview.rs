//! The parts of a report beside its findings: entries, mechanisms, verdicts and what was not checked.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;

use super::{Location, Report};
use crate::facts::artifacts::HealthStatus;
use crate::facts::verdict::VerdictOutcome;
use crate::named::{Named, named_enum};
use crate::profiles::clients::{Client, ClientStatus};
use crate::site::{Mechanism, MechanismSet};
use crate::text::{self, thousands};

const WORST_FIRST: [HealthStatus; 3] = [HealthStatus::Broken, HealthStatus::Unchecked, HealthStatus::Ok];

/// One identifier and version.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub identifier: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(rename = "type")]
    pub media_type: Option<String>,
    pub found_via: MechanismSet,
    pub status: HealthStatus,
    pub tools: Arc<[String]>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub clients: BTreeMap<Client, ClientStatus>,
}

impl Entry {
    /// Its identifier and version, as a harmless line.
    pub fn name(&self) -> String {
        let identifier = self.identifier.as_deref().unwrap_or("(no identifier)");
        text::line(&self.version.as_ref().map_or(identifier.into(), |version| format!("{identifier} {version}")))
    }

    pub fn mechanisms(&self) -> String {
        self.found_via.iter().map(Mechanism::id).collect::<Vec<_>>().join(", ")
    }
}

named_enum! {
    pub enum MechanismStatus {
        Found = "found",
        Absent = "absent",
        Broken = "broken",
        Unknown = "unknown",
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct MechanismRow {
    pub catalogs: Vec<String>,
    pub mechanism: Mechanism,
    pub status: MechanismStatus,
}

#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    pub status: VerdictOutcome,
    pub reasons: Vec<String>,
    /// AI Catalog's conformance level, if the catalog passes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<u8>,
    /// The `specVersion` that it reads, if its only objection is that the catalog names another spec.
    #[serde(skip)]
    pub wants_version: Option<&'static str>,
}

impl Verdict {
    /// What the reader does with the catalog, in a word or two.
    pub fn word(&self) -> &'static str {
        match self.status {
            VerdictOutcome::Pass => "accepts",
            VerdictOutcome::Fail if self.wants_version.is_some() => "other version",
            VerdictOutcome::Fail => "rejects",
            VerdictOutcome::Absent => "finds none",
        }
    }

    /// Why, as a harmless line.
    pub fn remark(&self) -> String {
        match (&self.reasons[..], self.level) {
            _ if let Some(version) = self.wants_version => {
                format!("it reads only specVersion {version}; no value suits every spec")
            }
            ([reason], _) => text::line(reason),
            ([reason, ..], _) => format!("{} (and more)", text::line(reason)),
            ([], Some(level)) => format!("conformance level {level}"),
            ([], None) => String::new(),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Signature {
    pub covers: String,
    pub location: Location,
    pub signer: String,
    pub status: &'static str,
}

#[derive(Clone, Debug, Serialize)]
pub struct Skipped {
    pub check: &'static str,
    pub uri: String,
    pub reason: String,
}

/// Who will serve a directory.
#[derive(Clone, Debug, Serialize)]
pub struct Host {
    /// As `--host` spells it, or "unknown".
    pub name: &'static str,
    /// The published folder, which a project's root leads to.
    pub folder: String,
    /// The file that shows the host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// All this in words, unless it is just what the user typed.
    #[serde(skip)]
    pub choice: Option<String>,
}

/// Which mechanism leads to which catalog, entry and endpoint, in those four columns.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub columns: [Vec<GraphItem>; 4],
    /// Each end is a column, and a row of it.
    pub edges: Vec<[(usize, usize); 2]>,
}

#[derive(Clone, Debug)]
pub struct GraphItem {
    pub label: String,
    pub status: &'static str,
    pub note: String,
}

/// At most `limit` positions, in order, choosing the worst statuses if there are more.
pub(super) fn worst(statuses: impl Iterator<Item = HealthStatus> + Clone, limit: usize) -> Vec<usize> {
    let with = |wanted| statuses.clone().enumerate().filter(move |(_, status)| *status == wanted).map(|(at, _)| at);
    let mut chosen: Vec<usize> = WORST_FIRST.into_iter().flat_map(with).take(limit).collect();
    chosen.sort();
    chosen
}

impl Report {
    pub(crate) fn entry_count(&self) -> usize {
        self.notes.entry_counts.iter().sum()
    }

    /// At most `limit` entries, and a sentence for the rest.
    pub(crate) fn entries_shown(&self, limit: usize) -> (Vec<&Entry>, Option<String>) {
        let chosen = worst(self.entries.iter().map(|entry| entry.status), limit);
        let shown: Vec<&Entry> = chosen.into_iter().map(|at| &self.entries[at]).collect();
        let more = self.entry_count() - shown.len();
        let part = |status: HealthStatus| {
            let left_out =
                self.notes.entry_counts[status as usize] - shown.iter().filter(|entry| entry.status == status).count();
            (left_out > 0).then(|| {
                format!("{} {}", if left_out == more { "all".into() } else { thousands(left_out) }, status.id())
            })
        };
        let parts: Vec<String> = WORST_FIRST.into_iter().filter_map(part).collect();
        (shown, (more > 0).then(|| format!("and {} more: {}", thousands(more), parts.join(", "))))
    }

    /// What was not checked, one harmless sentence per reason.
    pub(crate) fn skipped_lines(&self) -> Vec<String> {
        const MAX_LINES: usize = 12;
        let (mut groups, mut positions) = (Vec::<Vec<&Skipped>>::new(), HashMap::default());
        for skipped in &self.skipped {
            match *positions.entry(&skipped.reason).or_insert(groups.len()) {
                known if known < groups.len() => groups[known].push(skipped),
                _ => groups.push(vec![skipped]),
            }
        }
        let more = text::beyond(groups.len(), MAX_LINES)
            .map(|more| format!("and {} more; --format json lists them all", thousands(more)));
        groups.iter().take(MAX_LINES).map(|group| self.skipped_line(group)).chain(more).collect()
    }

    fn skipped_line(&self, group: &[&Skipped]) -> String {
        let (mut checks, mut uris) = (Vec::new(), Vec::new());
        for skipped in group {
            checks.extend(Some(skipped.check).filter(|check| !checks.contains(check)));
            uris.push(skipped.uri.as_str());
        }
        uris.dedup();
        let place = match uris[..] {
            [only] if only == self.notes.uri || only == "dns:" => String::new(),
            [only] => format!(" ({only})"),
            _ => format!(" ({} and {} more)", uris[0], thousands(uris.len() - 1)),
        };
        text::line(&format!("{}: {}{place}", checks.join(", "), group[0].reason))
    }
}

/// The clients that these entries have a status for.
pub fn clients_of(entries: &[&Entry]) -> Vec<Client> {
    Client::ALL
        .iter()
        .copied()
        .filter(|client| entries.iter().any(|entry| entry.clients.contains_key(client)))
        .collect()
}
