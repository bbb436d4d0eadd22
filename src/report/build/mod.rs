//! Makes the report. All text passes through the mask here, once, before anything is clipped.

mod changes;
mod excerpt;
mod files;
mod findings;
mod graph;
mod line_hash;
mod overview;
mod relocate;
mod repository;

use std::path::PathBuf;

use foldhash::HashSet;

pub use files::files_read;

use super::{Call, Counts, EntryTotals, Host, Metadata, Report, Skipped};
use crate::facts::artifacts::HealthStatus;
use crate::facts::calls::CallFacts;
use crate::facts::{Facts, SkippedCheck, next_step};
use crate::hosting::HostChoice;
use crate::named::Named;
use crate::policy::{PolicyOutcome, fingerprint};
use crate::rules::Severity;
use crate::secrets::Secrets;
use crate::site::StartingPoint;
use crate::text;
use crate::transport::{AddressSource, HostedFolder};

/// The parts of a report that are costly on a large site, and that not every format shows.
#[derive(Clone, Default)]
pub struct ReportOptions {
    /// Include every finding with its fingerprint, and every entry, and not just as many as a person can read.
    pub everything: bool,
    /// Work out where each finding is in the repository.
    pub repository: bool,
    /// The folder that `--source` names.
    pub source: Option<PathBuf>,
    /// Lay out the discovery graph.
    pub graph: bool,
    /// Record what agents can call, for a snapshot.
    pub surface: bool,
}

/// What every part of a report is made from.
struct Builder<'b, 'a> {
    facts: &'b Facts<'a>,
    secrets: &'b Secrets,
    options: &'b ReportOptions,
}

impl Builder<'_, '_> {
    fn masked(&self, text: &str) -> String {
        self.secrets.mask(text).into()
    }

    fn masked_name(&self, name: &str) -> String {
        self.secrets.mask_data(name).into()
    }

    fn host(&self, folder: &HostedFolder) -> Host {
        let deployment = &folder.deployment;
        let mut host = deployment.host();
        if host.is_none() && self.facts.options.host == HostChoice::None {
            host = Some(HostChoice::None);
        }
        Host {
            name: host.map_or("unknown", Named::id),
            folder: self.masked(&deployment.folder().display().to_string()),
            file: deployment.evidence().map(|file| self.masked(&file)),
            address: if folder.address_source.is_some() { Some(self.masked(folder.base.as_str())) } else { None },
            address_from: folder.address_source,
            choice: describe_choice(folder).map(|choice| self.masked(&choice)),
        }
    }

    fn call(&self, call: &CallFacts) -> Call {
        let found = call.entry.and_then(|entry| self.facts.site.entry(entry).identifier).map(|node| node.text());
        Call {
            tool: self.masked(&call.listed.tool),
            identifier: found.or(call.listed.entry.as_deref()).map(|identifier| self.masked(identifier)),
            status: call.status(),
        }
    }

    /// Masks one of our own sentences, and then clips its quotations.
    fn sentence(&self, text: &str) -> String {
        text::shorten_quotes(&self.secrets.mask(text)).into()
    }
}

/// Builds a target's report. `skipped_checks` are those of the rules, and the facts add their own.
pub fn build(
    target: &str,
    facts: &Facts,
    outcome: &PolicyOutcome,
    skipped_checks: &[SkippedCheck],
    secrets: &Secrets,
    options: &ReportOptions,
) -> Report {
    let builder = Builder { facts, secrets, options };
    let site = facts.site;
    let mut locator = findings::Locator::new(&builder);
    let (findings, groups) = locator.findings(&outcome.findings);
    let signatures =
        facts.observations.signatures.iter().map(|(_, signed)| builder.signature(signed, &mut locator)).collect();
    let rows = overview::rows(facts, &outcome.statuses);
    let mechanisms = builder.mechanisms();

    let mut distinct = HashSet::default();
    let skipped_checks =
        facts.observations.skipped_checks.iter().chain(skipped_checks).filter(|check| distinct.insert(*check));
    let skipped = |check: &SkippedCheck| Skipped {
        check: check.check,
        uri: builder.masked(&check.uri),
        reason: builder.sentence(&check.reason),
    };
    let uri = builder.masked(&site.address.uri);
    let tools_left_out =
        builder.why_tools_are_left_out(&rows).map(|reason| Skipped { check: "tool names", uri: uri.clone(), reason });
    let metadata = Metadata {
        counts: counts(outcome),
        rules_reported: outcome.findings.iter().map(|finding| finding.rule).collect(),
        groups,
        entry_counts: overview::count_by_status(&rows),
        entry_totals: entry_totals(facts, &rows),
        graph: options.graph.then(|| builder.graph(&mechanisms, &rows)),
        uri,
        site_name: fingerprint::site_name(site),
        is_live: site.live,
        has_catalog: site.has_catalog(),
        is_probe: site.starting_point == StartingPoint::Artifact,
        was_cut_short: false,
        changes: builder.changes(facts.release.as_ref(), outcome),
        files: files_read(site, options.source.as_deref()),
    };
    Report {
        target: builder.masked(target),
        findings,
        skipped: skipped_checks.map(skipped).chain(tools_left_out).collect(),
        mechanisms,
        entries: builder.entries(&rows),
        verdicts: facts.verdicts.iter().map(|(spec, verdict)| (*spec, builder.verdict(verdict))).collect(),
        signatures,
        calls: facts.calls.iter().map(|call| builder.call(call)).collect(),
        suppressed: outcome.suppressed,
        host: site.folder.as_ref().map(|folder| builder.host(folder)),
        metadata,
    }
}

fn entry_totals(facts: &Facts, rows: &[overview::DistinctEntry]) -> EntryTotals {
    let unchecked = rows.iter().filter(|row| row.status == HealthStatus::Unchecked).map(|row| row.entry);
    EntryTotals {
        entries: rows.len(),
        unchecked: unchecked.clone().count(),
        next_steps: next_step::count(facts, unchecked),
    }
}

fn counts(outcome: &PolicyOutcome) -> Counts {
    let with = |severity| outcome.findings.iter().filter(|finding| finding.severity == severity).count();
    Counts {
        errors: with(Severity::Error),
        warnings: with(Severity::Warning),
        notes: with(Severity::Note),
        suppressed: outcome.suppressed,
    }
}

/// Says which folder, host and address were chosen, unless they are just what the user typed.
fn describe_choice(folder: &HostedFolder) -> Option<String> {
    let deployment = &folder.deployment;
    let source = match folder.address_source {
        Some(AddressSource::Cname) => "CNAME",
        Some(AddressSource::Catalog) => "the catalog",
        Some(AddressSource::Given) | None => return deployment.choice(),
    };
    let choice = deployment.choice().unwrap_or_else(|| deployment.folder().display().to_string());
    let address = folder.base.as_str().trim_start_matches("https://").trim_end_matches('/');
    Some(format!("{choice}; its address is {address}, taken from {source}"))
}
