//! Repairs: byte edits, tried out in memory one rule at a time until nothing changes.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Instant;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use super::{Checked, Engine, EngineError};
use crate::author::Change;
use crate::collect::{Collector, Overlay};
use crate::document::{Address, Document, Edit, Language, Node};
use crate::policy::PolicyOutcome;
use crate::report::ReportOptions;
use crate::rules::{Finding, Fix, Rule};
use crate::site::Site;
use crate::target::Target;

const MAX_ROUNDS: usize = 64;
/// A rule is given up once its fixes have failed this many trials.
const MAX_FAILED_TRIALS: usize = 48;
/// If more fixes than this fail together, the ones at fault are not sought.
const MAX_SEARCHED_FIXES: usize = 1000;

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

/// Names a finding from one trial to the next, while edits move its place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FindingId(u64);

impl FindingId {
    fn of(finding: &Finding) -> Self {
        let place = &finding.place;
        let pointer = place.node().map(Node::pointer);
        let parts = (finding.rule, &place.document.address.uri, pointer, &finding.attachments().key, &finding.help);
        Self(FixedState::default().hash_one(parts))
    }
}

/// The fixes that failed their trials.
#[derive(Default)]
struct Rejections {
    findings: HashSet<FindingId>,
    failed_trials: HashMap<Rule, usize>,
    /// Another repair has been made since, which may have removed the cause.
    may_be_stale: bool,
}

impl Rejections {
    fn covers(&self, finding: &Finding) -> bool {
        let Some(&failures) = self.failed_trials.get(&finding.rule) else { return false };
        failures >= MAX_FAILED_TRIALS || self.findings.contains(&FindingId::of(finding))
    }
}

impl Engine {
    /// Works the repairs out, and writes nothing.
    pub async fn repair(&self, target: &Target, allowed: AllowedFixes) -> Result<Repair, EngineError> {
        let collector = self.open(target)?;
        let mut current = self.try_out(&collector, Changes::new()).await;
        let mut rejections = Rejections::default();
        let mut rounds = 0;
        while rounds < MAX_ROUNDS {
            let batch = current.next_batch(allowed, &rejections);
            if batch.is_empty() {
                if !rejections.may_be_stale {
                    break;
                }
                rejections = Rejections::default();
            } else if let Some(next) = self.try_batch(&collector, &current, batch, allowed, &mut rejections).await {
                current = next;
                rounds += 1;
                rejections.may_be_stale = !rejections.failed_trials.is_empty();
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

    /// Tries the fixes of one rule together. If they fail, it tries the first half, and so on, so that one bad fix does
    /// not hold back the others. It gives the first trial that passes, or else rejects the first fix.
    async fn try_batch(
        &self,
        collector: &Collector<'_>,
        current: &Trial,
        mut batch: Vec<(&Finding, &Fix)>,
        allowed: AllowedFixes,
        rejections: &mut Rejections,
    ) -> Option<Trial> {
        let (first, _) = *batch.first()?;
        let rule = first.rule;
        while !batch.is_empty() {
            if let Some(changes) = current.changes_with(batch.iter().map(|(_, fix)| *fix)) {
                let next = self.try_out(collector, changes).await;
                if next.mends_something_of(current, rule) && next.is_no_worse_than(current, rule, allowed) {
                    return Some(next);
                }
            }
            if batch.len() > MAX_SEARCHED_FIXES {
                rejections.failed_trials.insert(rule, MAX_FAILED_TRIALS);
                return None;
            }
            *rejections.failed_trials.entry(rule).or_default() += 1;
            batch.truncate(batch.len() / 2);
        }
        rejections.findings.insert(FindingId::of(first));
        None
    }

    async fn try_out(&self, collector: &Collector<'_>, changes: Changes) -> Trial {
        let overlay: Overlay = changes.iter().map(|(uri, change)| (uri.clone(), change.after.clone().into())).collect();
        let site = collector.collect_documents(&overlay).await;
        Trial { outcome: self.findings_on(&site), site, changes }
    }
}

impl Trial {
    /// The fixes that the findings offer, each once. Documents that `--online` fetched are not the user's, so they get none.
    fn fixes(&self) -> Vec<(&Finding, &Fix)> {
        let is_users = |address: &Address| self.site.live || address.path.is_some() || address.url.is_none();
        let mut fixes = Vec::new();
        let mut seen = HashSet::default();
        for finding in &self.outcome.findings {
            if let Some(fix) = &finding.attachments().fix
                && is_users(&fix.document.address)
                && seen.insert(fix.edits.as_ptr())
            {
                fixes.push((finding, fix));
            }
        }
        fixes
    }

    /// The fixes of the first rule that has any left to try.
    fn next_batch(&self, allowed: AllowedFixes, rejections: &Rejections) -> Vec<(&Finding, &Fix)> {
        let mut batch = self.fixes();
        batch.retain(|(finding, fix)| allowed.includes(fix) && !rejections.covers(finding));
        let first_rule = batch.iter().map(|(finding, _)| finding.rule).min();
        batch.retain(|(finding, _)| Some(finding.rule) == first_rule);
        batch
    }

    /// Gives this trial's changes, plus `fixes` applied to every copy of each document. It gives `None` if an edited
    /// document fails the last check.
    fn changes_with<'f>(&self, fixes: impl Iterator<Item = &'f Fix>) -> Option<Changes> {
        let mut fixes_by_uri: BTreeMap<&str, Vec<&Fix>> = BTreeMap::new();
        for fix in fixes {
            fixes_by_uri.entry(&fix.document.address.uri).or_default().push(fix);
        }
        let mut changes = self.changes.clone();
        let copies = copies(&self.site);
        for fixes in fixes_by_uri.into_values() {
            let document = &fixes[0].document;
            let after = if document.language == Language::Text {
                // A hosting file's fix was checked on its own, so any other waits for the next round.
                Edit::apply(document.text(), &fixes[0].edits)
            } else {
                let edits: Vec<Edit> = fixes.iter().flat_map(|fix| fix.edits.iter().cloned()).collect();
                document.edited(&edits)?
            };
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
        Some(changes)
    }

    /// Whether one of a rule's findings is gone. A fix that leaves them all would be made again by every run.
    fn mends_something_of(&self, before: &Self, rule: Rule) -> bool {
        let left: HashSet<FindingId> = self.findings_of(rule).collect();
        before.findings_of(rule).any(|finding| !left.contains(&finding))
    }

    fn findings_of(&self, rule: Rule) -> impl Iterator<Item = FindingId> {
        self.outcome.findings.iter().filter(move |finding| finding.rule == rule).map(FindingId::of)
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
