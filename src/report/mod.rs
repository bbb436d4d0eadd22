//! One target's outcome: owned, located and masked. The formats read only this, and cannot reach what was fetched.

mod build;
mod calls;
mod clients;
mod entry_totals;
mod finding;
pub mod formats;
mod overview;
mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;

pub use build::{ReportOptions, build, files_read};
pub use calls::Call;
pub use entry_totals::EntryTotals;
pub use finding::{Excerpt, Finding, Location, Region, Repairability, Replacement, RepositoryLocation};
pub use formats::{Format, Style, Verbosity, Writer};
pub use overview::{Entry, Graph, GraphItem, Host, MechanismResult, MechanismStatus, Signature, Skipped, Verdict};
pub use summary::{Counts, Group, Summary};

use crate::policy::baseline;
use crate::profiles::specs::Spec;
use crate::rules::{Rule, Severity};
use crate::text;

/// What was found on one target.
///
/// It serialises as one element of `targets` in the JSON report, which `schemas/report.json` describes.
/// No secret is in it.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub(crate) target: String,
    /// Unless `ReportOptions::everything` is set, this has only as many as a person is shown.
    pub(crate) findings: Vec<Finding>,
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) mechanisms: Vec<MechanismResult>,
    /// Unless `ReportOptions::everything` is set, this has only the worst.
    pub(crate) entries: Vec<Entry>,
    pub(crate) verdicts: BTreeMap<Spec, Verdict>,
    pub(crate) signatures: Vec<Signature>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) calls: Vec<Call>,
    pub(crate) suppressed: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) host: Option<Host>,
    #[serde(skip)]
    pub(crate) metadata: Metadata,
}

/// What the formats for people and the command line need, beyond the JSON report.
#[derive(Clone, Debug, Default)]
pub(crate) struct Metadata {
    pub counts: Counts,
    pub rules_reported: BTreeSet<Rule>,
    /// The findings by kind, gravest first.
    pub groups: Vec<Group>,
    /// How many entries have each `HealthStatus`.
    pub entry_counts: [usize; 3],
    pub entry_totals: EntryTotals,
    pub graph: Option<Graph>,
    /// The target's own `uri`.
    pub uri: String,
    /// The target's name in a baseline.
    pub site_name: String,
    /// The target came over HTTP, not from files.
    pub is_live: bool,
    pub has_catalog: bool,
    /// The target is one endpoint or document, so no catalog was sought.
    pub is_probe: bool,
    pub was_cut_short: bool,
    /// What changed for agents since the earlier release, as a few harmless lines.
    pub changes: Vec<String>,
    /// The local files that the run read.
    pub files: Vec<PathBuf>,
}

impl Report {
    /// The verdicts to show to a person. A probe seeks no catalog, so it has none.
    pub(crate) fn verdicts_shown(&self, verbosity: Verbosity) -> Vec<(Spec, &Verdict)> {
        if self.metadata.is_probe {
            return Vec::new();
        }
        let mut shown = Vec::new();
        for (&spec, verdict) in &self.verdicts {
            // No `specVersion` suits every spec, so a publisher can do nothing about a reader that needs another.
            if verdict.required_version.is_none() || verbosity == Verbosity::Verbose {
                shown.push((spec, verdict));
            }
        }
        shown
    }

    /// Whether there is no error, which is when the command exits with 0 by default.
    pub fn passed(&self) -> bool {
        !self.metadata.counts.fails(Some(Severity::Error))
    }

    /// The findings in reading order: by document, then by position.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Why the findings are not all that is wrong with the target, if they are not.
    pub(crate) fn why_incomplete(&self) -> Option<&'static str> {
        if self.metadata.was_cut_short {
            Some("the run was cut short")
        } else if !self.metadata.has_catalog {
            Some("no catalog was read")
        } else {
            None
        }
    }

    /// Adds findings about the run as a whole.
    pub(crate) fn absorb(&mut self, other: Self) {
        let offset = self.findings.len();
        self.findings.extend(other.findings);
        self.metadata.counts += other.metadata.counts;
        self.metadata.rules_reported.extend(other.metadata.rules_reported);
        for mut group in other.metadata.groups {
            for member in &mut group.members {
                *member += offset;
            }
            self.metadata.groups.push(group);
        }
        self.metadata.groups.sort_by_key(|group| std::cmp::Reverse(group.severity));
    }

    pub(crate) fn baseline_items(&self) -> impl Iterator<Item = baseline::Item> {
        let recorded = self.findings.iter().filter(|finding| finding.rule != Rule::UnusedIgnore);
        recorded.map(|finding| baseline::Item {
            site: self.metadata.site_name.clone(),
            rule: finding.rule,
            document: finding.location.source.name_in_site.clone(),
            identifier: finding.identifier.as_deref().map(text::line),
            message: text::line(&finding.message),
            fingerprint: finding.fingerprint.clone(),
        })
    }
}
