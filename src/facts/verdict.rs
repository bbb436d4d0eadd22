//! Whether a client that follows each spec would find and accept the site's catalog. No option changes a verdict.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::defects::NoCatalog;
use super::discovery::well_known;
use super::duplicates::Duplicates;
use super::entries::EntrySummary;
use super::trust::Endorsement;
use crate::document::{BOM, Place};
use crate::named::named_enum;
use crate::profiles::specs::{Check, Profile, Spec};
use crate::site::{Catalog, CatalogForm, CatalogPointer, FetchOutcome, Fetched, Mechanism, Site, StartingPoint};
use crate::text;

const MAX_REASONS: usize = 5;

pub type Verdicts = BTreeMap<Spec, Verdict>;

named_enum! {
    /// Whether a spec's client accepts the catalog, rejects it or finds none, or whether that was not seen.
    pub enum VerdictOutcome {
        Pass = "pass",
        Fail = "fail",
        Absent = "absent",
        Unknown = "unknown",
    }
}

/// What a client that follows one spec makes of the site.
pub struct Verdict {
    pub outcome: VerdictOutcome,
    pub reasons: Vec<VerdictReason>,
    /// AI Catalog's conformance level, if the catalog passes.
    pub level: Option<u8>,
}

/// One reason why a spec's client rejects the catalog, or finds none.
pub struct VerdictReason {
    pub sentence: String,
    pub place: Option<Place>,
    pub help: Option<String>,
}

impl VerdictReason {
    fn at(place: impl Into<Place>, sentence: impl Into<String>) -> Self {
        Self { sentence: sentence.into(), place: Some(place.into()), help: None }
    }

    fn unlocated(sentence: String) -> Self {
        Self { sentence, place: None, help: None }
    }

    /// The `specVersion` that the reader wants, if the reason is that the catalog has the other spec's.
    pub fn wanted_version(&self) -> Option<&'static str> {
        let node = self.place.as_ref()?.node()?;
        match (node.own_key()?.text(), node.as_str()?) {
            ("specVersion", "0.9") => Some("1.0"),
            ("specVersion", "1.0") => Some("0.9"),
            _ => None,
        }
    }
}

/// Reads a site as a client that follows one spec would.
struct SpecReader<'a> {
    spec: Spec,
    site: &'a Site,
    summaries: &'a [EntrySummary],
    duplicates: &'a Duplicates,
}

pub(super) fn judge(site: &Site, summaries: &[EntrySummary], duplicates: &Duplicates) -> Verdicts {
    Spec::ALL.into_iter().map(|spec| (spec, SpecReader { spec, site, summaries, duplicates }.verdict())).collect()
}

impl SpecReader<'_> {
    fn profile(&self) -> &'static Profile {
        self.spec.profile()
    }

    fn verdict(&self) -> Verdict {
        let profile = self.profile();
        let catalogs = self.catalogs();
        let Some(first) = catalogs.first() else { return self.verdict_without_catalog() };
        let reasons = self.reasons(&catalogs);
        if !reasons.is_empty() {
            return Verdict { outcome: VerdictOutcome::Fail, reasons, level: None };
        }
        let level = if profile.checks(Check::AiCatalogAdvice) { Some(self.level(first)) } else { None };
        Verdict { outcome: VerdictOutcome::Pass, reasons, level }
    }

    fn verdict_without_catalog(&self) -> Verdict {
        let profile = self.profile();
        let verdict =
            |outcome, reason| Verdict { outcome, reasons: vec![VerdictReason::unlocated(reason)], level: None };
        let mut requests = well_known(self.site).filter(|fetched| fetched.url.path().ends_with(profile.well_known));
        if let Some(unseen) = requests.find(|fetched| self.may_hide_catalog(fetched)) {
            return verdict(VerdictOutcome::Unknown, format!("at /{}, {}", profile.well_known, unseen.cause()));
        }
        let reason = format!(
            "its reader finds no catalog, at /{} or by a rel=\"{}\" link",
            profile.well_known, profile.link_relation
        );
        verdict(VerdictOutcome::Absent, reason)
    }

    /// Whether a request ended without showing that no catalog is there.
    fn may_hide_catalog(&self, fetched: &Fetched) -> bool {
        match fetched.classify() {
            FetchOutcome::Served(_) => false,
            // Object stores answer 403 for a file that is not there.
            FetchOutcome::Blocked(_) => !self.site.has_catalog(),
            FetchOutcome::OtherStatus(status) => status.is_server_error(),
            FetchOutcome::Failed(_) | FetchOutcome::Skipped(_) => true,
        }
    }

    /// The first catalog that the client finds, and those that are inline in that one.
    fn catalogs(&self) -> Vec<&Catalog> {
        let site = self.site;
        let mut catalogs = Vec::new();
        for root in self.roots() {
            let nested = site.reachable(root).into_iter().map(|index| &site.catalogs[index]);
            catalogs.extend(nested.filter(|catalog| Arc::ptr_eq(&catalog.document, &site.catalogs[root].document)));
        }
        catalogs
    }

    /// The indexes of the catalogs that the client starts from.
    fn roots(&self) -> Vec<usize> {
        match self.site.starting_point {
            StartingPoint::Site(_) => {
                let mut by_mechanism = self.profile().reads.iter().map(|&mechanism| self.found_by(mechanism));
                by_mechanism.find(|found| !found.is_empty()).unwrap_or_default()
            }
            StartingPoint::CatalogUrl(_) | StartingPoint::File if !self.site.catalogs.is_empty() => vec![0],
            _ => Vec::new(),
        }
    }

    fn found_by(&self, mechanism: Mechanism) -> Vec<usize> {
        let own_labels = [self.profile().well_known, self.profile().link_relation];
        let follows = |pointer: &&CatalogPointer| {
            pointer.mechanism == mechanism
                && (pointer.labels.is_empty() || pointer.labels.iter().any(|label| own_labels.contains(label)))
        };
        let found = self.site.discovery.pointers.iter().filter(follows).filter_map(|pointer| pointer.catalog);
        // A client reads every script in a page, but follows only the first pointer of any other kind.
        if mechanism == Mechanism::InPage { found.collect() } else { found.take(1).collect() }
    }

    fn reasons(&self, catalogs: &[&Catalog]) -> Vec<VerdictReason> {
        let mut reasons: Vec<VerdictReason> = Vec::new();
        let mut rejected = 0;
        for catalog in catalogs {
            if reasons.len() <= MAX_REASONS {
                reasons.extend(self.root_reasons(catalog));
                // Nested catalogs repeat the `specVersion` of the outer one, and would crowd out the other reasons.
                reasons.dedup_by(|next, first| next.wanted_version().is_some() && next.sentence == first.sentence);
            }
            for entry in catalog.entries.clone().filter(|&entry| self.rejects(entry)) {
                rejected += 1;
                if rejected <= MAX_REASONS {
                    reasons.push(self.entry_reason(entry));
                }
            }
        }
        if reasons.len() > MAX_REASONS || rejected > MAX_REASONS {
            reasons.truncate(MAX_REASONS);
            let sentence = match rejected {
                0 => "and more".into(),
                _ => format!("and more; {} in all rejected", text::count(rejected, "entry")),
            };
            reasons.push(VerdictReason::unlocated(sentence));
        }
        reasons
    }

    fn root_reasons(&self, catalog: &Catalog) -> Vec<VerdictReason> {
        let document = &catalog.document;
        let is_inline = matches!(catalog.form, CatalogForm::Inline(..));
        let mut reasons = Vec::new();
        if let Some(fault) = &document.fault {
            reasons.push(VerdictReason::at(document.place(fault.offset..fault.offset), &fault.message));
        }
        if !is_inline && document.text().starts_with(BOM) {
            reasons.push(VerdictReason::at(document.place(0..0), "the file starts with a byte order mark"));
        }
        match catalog.root() {
            Some(root) if !catalog.is_readable() => {
                reasons.push(VerdictReason::at(root, NoCatalog::of(root).sentence()))
            }
            Some(root) if !is_inline || self.profile().checks(Check::NestedRoots) => {
                let name = if is_inline { "a nested catalog" } else { "the catalog" };
                for violation in self.profile().schema.root.violations(root, name) {
                    let reason = VerdictReason::at(violation.node, violation.sentence);
                    reasons.push(VerdictReason { help: Some(violation.help), ..reason });
                }
            }
            _ => {}
        }
        reasons
    }

    fn rejects(&self, entry: usize) -> bool {
        self.summaries[entry].is_rejected_by(self.spec)
            || self.duplicates.get(&entry).is_some_and(|duplicate| duplicate.breaks(self.profile()))
    }

    fn entry_reason(&self, entry: usize) -> VerdictReason {
        let node = self.site.entry(entry).node;
        match self.profile().schema.entry.violations(node, "the entry").into_iter().next() {
            Some(violation) => VerdictReason {
                help: Some(violation.help),
                ..VerdictReason::at(violation.node, format!("{}: {}", node.pointer(), violation.sentence))
            },
            None => VerdictReason::at(node, format!("{}: its identifier is listed twice", node.pointer())),
        }
    }

    /// AI Catalog's level: 1 is a valid catalog, 2 adds `host`, and 3 adds a verified manifest for every entry.
    fn level(&self, catalog: &Catalog) -> u8 {
        let summaries = &self.summaries[catalog.entries.clone()];
        let is_trusted =
            !summaries.is_empty() && summaries.iter().all(|entry| entry.endorsement == Endorsement::Complete);
        let has_host = catalog.root().is_some_and(|root| root.has("host"));
        if !has_host {
            1
        } else if is_trusted {
            3
        } else {
            2
        }
    }
}
