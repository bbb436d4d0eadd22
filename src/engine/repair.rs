//! Repairs: byte edits, tried out in memory one rule at a time until nothing changes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use foldhash::HashMap;

use super::{Checked, Engine, EngineError};
use crate::author::Change;
use crate::collect::{Collector, Overlay};
use crate::document::{Address, Document, Edit};
use crate::policy::PolicyOutcome;
use crate::report::ReportOptions;
use crate::rules::{Fix, Rule};
use crate::site::Site;
use crate::target::Target;

const MAX_ROUNDS: usize = 32;

/// The changed documents, by their `uri`.
type Changes = BTreeMap<String, Change>;

/// Which repairs may be made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AllowedFixes {
    Safe,
    /// The user passed `--unsafe-fixes`.
    All,
}

impl AllowedFixes {
    fn includes(self, fix: &Fix) -> bool {
        self == Self::All || !fix.is_unsafe
    }
}

/// The repairs of one target, not yet written.
pub struct Repair {
    pub changes: Vec<Change>,
    /// How many repairs were left out because they need `--unsafe-fixes`.
    pub held_back: usize,
    /// The check of the repaired documents.
    pub remaining: Checked,
}

/// The site as it would be with some changes.
struct Trial {
    changes: Changes,
    site: Site,
    outcome: PolicyOutcome,
}

impl Engine {
    /// Works the repairs out, and writes nothing.
    pub async fn repair(&self, target: &Target, allowed: AllowedFixes) -> Result<Repair, EngineError> {
        let collector = self.open(target)?;
        let mut current = self.try_out(&collector, Changes::new()).await;
        let mut rejected = BTreeSet::new();
        let mut rounds = 0;
        while rounds < MAX_ROUNDS {
            let mut pending = current.fixes();
            pending.retain(|(rule, fix)| allowed.includes(fix) && !rejected.contains(rule));
            let Some(first_rule) = pending.iter().map(|(rule, _)| *rule).min() else { break };
            pending.retain(|(rule, _)| *rule == first_rule);
            let changes = current.changes_with(pending.into_iter().map(|(_, fix)| fix));
            let next = self.try_out(&collector, changes).await;
            if next.differs_from(&current) && next.is_no_worse_than(&current, first_rule, allowed) {
                current = next;
                rounds += 1;
                // This repair may have removed what made another one fail.
                rejected.clear();
            } else {
                rejected.insert(first_rule);
            }
        }
        let held_back = current.fixes().iter().filter(|(_, fix)| !allowed.includes(fix)).count();
        let remaining = self.report_on(
            &current.site,
            &[],
            target,
            Instant::now() + self.options.limits.deadline,
            &ReportOptions::default(),
        );
        let mut changes = Vec::from_iter(current.changes.into_values());
        Change::once_per_file(&mut changes);
        Ok(Repair { changes, held_back, remaining })
    }

    async fn try_out(&self, collector: &Collector<'_>, changes: Changes) -> Trial {
        let overlay: Overlay = changes.iter().map(|(uri, change)| (uri.clone(), change.after.clone().into())).collect();
        let site = collector.collect_documents(&overlay).await;
        Trial { outcome: self.findings_on(&site), site, changes }
    }
}

impl Trial {
    /// The fixes that the findings offer. Documents that `--online` fetched are not the user's, so they get none.
    fn fixes(&self) -> Vec<(Rule, &Fix)> {
        let is_users = |address: &Address| self.site.live || address.path.is_some() || address.url.is_none();
        let mut fixes = Vec::new();
        for finding in &self.outcome.findings {
            if let Some(fix) = &finding.attachments().fix
                && is_users(&fix.document.address)
            {
                fixes.push((finding.rule, fix));
            }
        }
        fixes
    }

    /// Gives this trial's changes, plus `fixes` applied to every copy of each document.
    fn changes_with<'f>(&self, fixes: impl Iterator<Item = &'f Fix>) -> Changes {
        let mut edits_by_uri: BTreeMap<&str, (&Arc<Document>, Vec<Edit>)> = BTreeMap::new();
        for fix in fixes {
            let (_, edits) = edits_by_uri.entry(&fix.document.address.uri).or_insert((&fix.document, Vec::new()));
            edits.extend(fix.edits.iter().cloned());
        }
        let mut changes = self.changes.clone();
        let copies = copies(&self.site);
        for (document, edits) in edits_by_uri.into_values() {
            let after = Edit::apply(document.text(), &edits);
            let mut addresses = copies.get(&Arc::as_ptr(document)).cloned().unwrap_or_default();
            // A file and a fetched document are not repaired together, even if they are identical.
            addresses.retain(|copy| copy.path.is_some() == document.address.path.is_some());
            addresses.push(&document.address);
            for address in addresses {
                let change = changes.entry(address.uri.clone()).or_insert_with(|| Change {
                    name: address.uri.clone(),
                    path: address.path.clone(),
                    before: document.text().into(),
                    after: String::new(),
                });
                change.after.clone_from(&after);
            }
        }
        changes
    }

    fn differs_from(&self, before: &Self) -> bool {
        self.changes.iter().any(|(uri, new)| before.changes.get(uri).is_none_or(|old| old.after != new.after))
    }

    fn is_no_worse_than(&self, before: &Self, repaired: Rule, allowed: AllowedFixes) -> bool {
        // A document that can at last be read shows errors that it always had.
        if matches!(repaired, Rule::JsonSyntax | Rule::NotACatalog) {
            return true;
        }
        for (rule, count) in &self.outcome.errors_found {
            let has_grown = before.outcome.errors_found.get(rule).is_none_or(|earlier| earlier < count);
            // With `--unsafe-fixes`, the user has agreed to break signatures and digests.
            let is_agreed = allowed == AllowedFixes::All
                && matches!(rule, Rule::SignatureInvalid | Rule::DigestMismatch | Rule::TrustManifestInvalid);
            if has_grown && !is_agreed {
                return false;
            }
        }
        true
    }
}

/// Lists, for each catalog and artifact, every address that served it.
fn copies(site: &Site) -> HashMap<*const Document, Vec<&Address>> {
    let mut copies: HashMap<_, Vec<&Address>> = HashMap::default();
    for catalog in &site.catalogs {
        for fetched in &catalog.served {
            copies.entry(Arc::as_ptr(&catalog.document)).or_default().push(&fetched.address);
        }
    }
    for artifact in &site.artifacts {
        if let (Some(document), Some(fetched)) = (artifact.document(), artifact.fetched()) {
            copies.entry(Arc::as_ptr(document)).or_default().push(&fetched.address);
        }
    }
    copies
}
