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
use crate::profiles::specs::Spec;
use crate::site::{Mechanism, MechanismSet};
use crate::text::{self, thousands};
use crate::transport::AddressSource;

const WORST_FIRST: [HealthStatus; 3] = [HealthStatus::Broken, HealthStatus::Unchecked, HealthStatus::Ok];

/// A catalog entry. Entries with the same identifier and version are reported as one.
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
    /// About how many tokens its live MCP tools take in a model's context.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_tokens: Option<usize>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub clients: BTreeMap<Client, ClientStatus>,
}

impl Entry {
    /// Its identifier and version, as a harmless line.
    pub fn name(&self) -> String {
        let identifier = self.identifier.as_deref().unwrap_or("(no identifier)");
        match &self.version {
            Some(version) => text::line(&format!("{identifier} {version}")),
            None => text::line(identifier),
        }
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

/// What one discovery mechanism led to.
#[derive(Clone, Debug, Serialize)]
pub struct MechanismResult {
    pub catalogs: Vec<String>,
    pub mechanism: Mechanism,
    pub status: MechanismStatus,
}

/// What a client that follows one spec makes of the catalog.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    pub status: VerdictOutcome,
    pub reasons: Vec<String>,
    /// The reasons, except that the catalog names another spec's `specVersion`.
    #[serde(skip)]
    pub mendable_reasons: Vec<String>,
    /// AI Catalog's conformance level, if the catalog passes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<u8>,
    /// The `specVersion` that it reads, if its only objection is that the catalog names another spec.
    #[serde(skip)]
    pub required_version: Option<&'static str>,
}

impl Verdict {
    /// What the reader does with the catalog, in a word or two.
    pub fn word(&self) -> &'static str {
        match self.status {
            VerdictOutcome::Pass => "accepts",
            VerdictOutcome::Fail if self.required_version.is_some() => "other version",
            VerdictOutcome::Fail => "rejects",
            VerdictOutcome::Absent => "finds none",
            VerdictOutcome::Unknown => "unknown",
        }
    }

    /// Who reaches this verdict.
    pub fn readers(&self, spec: Spec) -> String {
        let profile = spec.profile();
        match profile.auditor {
            // An auditor also looks where earlier specs put the catalog, so it may find one where agents find none.
            Some(auditor) if matches!(self.status, VerdictOutcome::Pass | VerdictOutcome::Fail) => {
                format!("{}, {auditor}", profile.reader)
            }
            _ => profile.reader.into(),
        }
    }

    /// The reason for the verdict, as a harmless line.
    pub fn remark(&self) -> String {
        if let Some(version) = self.required_version {
            return format!("it reads only specVersion {version}; no value suits every spec");
        }
        match (&self.mendable_reasons[..], self.level) {
            ([reason], _) => text::line(reason),
            ([reason, ..], _) => format!("{} (and more)", text::line(reason)),
            ([], Some(level)) => format!("conformance level {level}"),
            ([], None) => String::new(),
        }
    }
}

/// A signature, and whether it verified.
#[derive(Clone, Debug, Serialize)]
pub struct Signature {
    pub covers: String,
    pub location: Location,
    pub signer: String,
    pub status: &'static str,
}

/// A check that did not run.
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
    /// The site's public address, if it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    #[serde(rename = "addressFrom", skip_serializing_if = "Option::is_none")]
    pub address_from: Option<AddressSource>,
    /// A sentence that names the folder, host and address. There is none if the user typed them all.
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

/// One box of the graph.
#[derive(Clone, Debug)]
pub struct GraphItem {
    pub label: String,
    pub status: &'static str,
    pub note: String,
}

/// At most `limit` positions, in order, choosing the worst statuses if there are more.
pub(super) fn choose_worst(statuses: impl Iterator<Item = HealthStatus> + Clone, limit: usize) -> Vec<usize> {
    let mut chosen = Vec::new();
    for wanted in WORST_FIRST {
        let matching = statuses.clone().enumerate().filter(|(_, status)| *status == wanted);
        chosen.extend(matching.map(|(position, _)| position).take(limit - chosen.len()));
    }
    chosen.sort();
    chosen
}

impl Report {
    pub(crate) fn entry_count(&self) -> usize {
        self.metadata.entry_counts.iter().sum()
    }

    /// At most `limit` entries, and a sentence for the rest.
    pub(crate) fn entries_shown(&self, limit: usize) -> (Vec<&Entry>, Option<String>) {
        let chosen = choose_worst(self.entries.iter().map(|entry| entry.status), limit);
        let shown: Vec<&Entry> = chosen.into_iter().map(|at| &self.entries[at]).collect();
        let more = self.entry_count() - shown.len();
        if more == 0 {
            return (shown, None);
        }
        let mut parts = Vec::new();
        for status in WORST_FIRST {
            let listed = shown.iter().filter(|entry| entry.status == status).count();
            let left_out = self.metadata.entry_counts[status as usize] - listed;
            if left_out == more {
                parts.push(format!("all {}", status.id()));
            } else if left_out > 0 {
                parts.push(format!("{} {}", thousands(left_out), status.id()));
            }
        }
        (shown, Some(format!("and {} more: {}", thousands(more), parts.join(", "))))
    }

    /// What was not checked, one harmless sentence per reason.
    pub(crate) fn skipped_lines(&self) -> Vec<String> {
        const MAX_LINES: usize = 12;
        let mut groups = Vec::<Vec<&Skipped>>::new();
        let mut positions = HashMap::default();
        for skipped in &self.skipped {
            let position = *positions.entry(&skipped.reason).or_insert(groups.len());
            if position == groups.len() {
                groups.push(Vec::new());
            }
            groups[position].push(skipped);
        }
        let mut lines: Vec<String> = groups.iter().take(MAX_LINES).map(|group| self.skipped_line(group)).collect();
        if let Some(more) = text::beyond(groups.len(), MAX_LINES) {
            lines.push(format!("and {} more; --format json lists them all", thousands(more)));
        }
        lines
    }

    fn skipped_line(&self, group: &[&Skipped]) -> String {
        let mut checks = Vec::new();
        let mut uris = Vec::new();
        for skipped in group {
            if !checks.contains(&skipped.check) {
                checks.push(skipped.check);
            }
            uris.push(skipped.uri.as_str());
        }
        uris.dedup();
        let place = match uris[..] {
            [only] if only == self.metadata.uri || only == "dns:" => String::new(),
            [only] => format!(" ({only})"),
            _ => format!(" ({} and {} more)", uris[0], thousands(uris.len() - 1)),
        };
        text::line(&format!("{}: {}{place}", checks.join(", "), group[0].reason))
    }
}
