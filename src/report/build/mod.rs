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

use super::{Counts, Host, Notes, Report, Skipped};
use crate::facts::{Facts, SkippedCheck};
use crate::hosting::{Deployment, HostChoice};
use crate::named::Named;
use crate::policy::{Outcome, fingerprint};
use crate::rules::Severity;
use crate::secrets::Secrets;
use crate::site::StartingPoint;
use crate::text;

/// The parts of a report that are costly on a large site, and that not every format shows.
#[derive(Clone, Default)]
pub struct Wants {
    /// Every finding with its fingerprint, and every entry. Otherwise as many as a person can read.
    pub everything: bool,
    /// Where each finding is in the repository.
    pub repository: bool,
    /// `--source`.
    pub source: Option<PathBuf>,
    pub graph: bool,
    /// What agents can call, for a snapshot.
    pub surface: bool,
}

struct Builder<'b, 'a> {
    facts: &'b Facts<'a>,
    secrets: &'b Secrets,
    wants: &'b Wants,
}

impl Builder<'_, '_> {
    fn masked(&self, text: &str) -> String {
        self.secrets.mask(text).into()
    }

    fn host(&self, deployment: &Deployment) -> Host {
        let told_none = Some(self.facts.options.host).filter(|host| *host == HostChoice::None);
        Host {
            name: deployment.host().or(told_none).map_or("unknown", Named::id),
            folder: self.masked(&deployment.folder().display().to_string()),
            file: deployment.evidence().map(|file| self.masked(&file)),
            choice: deployment.choice().map(|choice| self.masked(&choice)),
        }
    }

    /// For our own sentences, whose quotations were left long.
    fn sentence(&self, text: &str) -> String {
        text::shorten_quotes(&self.secrets.mask(text)).into()
    }
}

/// `omissions` are those of the rules. The facts have their own.
pub fn build(
    target: &str,
    facts: &Facts,
    outcome: &Outcome,
    omissions: &[SkippedCheck],
    secrets: &Secrets,
    wants: &Wants,
) -> Report {
    let (builder, site) = (Builder { facts, secrets, wants }, facts.site);
    let mut locator = findings::Locator::new(&builder);
    let (findings, groups) = locator.findings(&outcome.findings);
    let signatures =
        facts.observations.signatures.iter().map(|(_, signed)| builder.signature(signed, &mut locator)).collect();
    let (rows, mechanisms) = (overview::rows(facts, &outcome.statuses), builder.mechanisms());

    let mut distinct = HashSet::default();
    let omissions =
        facts.observations.skipped_checks.iter().chain(omissions).filter(|omission| distinct.insert(*omission));
    let skipped = |omission: &SkippedCheck| Skipped {
        check: omission.check,
        uri: builder.masked(&omission.uri),
        reason: builder.sentence(&omission.reason),
    };
    let uri = builder.masked(&site.address.uri);
    let tools_left_out =
        builder.why_tools_are_left_out(&rows).map(|reason| Skipped { check: "tool names", uri: uri.clone(), reason });
    let notes = Notes {
        counts: counts(outcome),
        fired: outcome.findings.iter().map(|finding| finding.rule).collect(),
        groups,
        entry_counts: overview::count_by_status(&rows),
        graph: wants.graph.then(|| builder.graph(&mechanisms, &rows)),
        uri,
        site_name: fingerprint::site_name(site),
        is_live: site.live,
        has_catalog: site.has_catalog(),
        is_probe: site.starting_point == StartingPoint::Artifact,
        was_cut_short: false,
        changes: builder.changes(facts.release.as_ref(), outcome),
        files: files_read(site, wants.source.as_deref()),
    };
    Report {
        target: builder.masked(target),
        findings,
        skipped: omissions.map(skipped).chain(tools_left_out).collect(),
        mechanisms,
        entries: builder.entries(&rows),
        verdicts: facts.verdicts.iter().map(|(spec, verdict)| (*spec, builder.verdict(verdict))).collect(),
        signatures,
        suppressed: outcome.suppressed,
        host: site.folder.as_ref().map(|folder| builder.host(&folder.deployment)),
        notes,
    }
}

fn counts(outcome: &Outcome) -> Counts {
    let with = |severity| outcome.findings.iter().filter(|finding| finding.severity == severity).count();
    Counts {
        errors: with(Severity::Error),
        warnings: with(Severity::Warning),
        notes: with(Severity::Note),
        suppressed: outcome.suppressed,
    }
}
