//! The state of each entry, mechanism, verdict and signature.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Builder;
use super::findings::Locator;
use crate::document::Node;
use crate::facts::artifacts::HealthStatus;
use crate::facts::trust::CheckedSignature;
use crate::facts::{Facts, verdict};
use crate::report::overview::choose_worst;
use crate::report::{Entry, MechanismResult, MechanismStatus, Signature, Verdict};
use crate::site::claims::{self, SignatureStyle};
use crate::site::{FetchOutcome, Mechanism, MechanismSet};
use crate::{text, trust};

/// The HTML report lists this many entries, and no report for people lists more.
const MAX_SHOWN: usize = 2000;
/// The most tool names in one report. Many entries can share one server, and each would repeat its list.
const MAX_TOOL_NAMES: usize = 1_000_000;

/// The entries that share one identifier and version.
pub struct DistinctEntry {
    /// The first entry that has them.
    pub entry: usize,
    pub via: MechanismSet,
    pub status: HealthStatus,
}

pub fn rows(facts: &Facts, statuses: &[HealthStatus]) -> Vec<DistinctEntry> {
    let site = facts.site;
    let may_repeat = site.catalogs.len() > 1 || !facts.duplicates.is_empty();
    let mut rows = Vec::<DistinctEntry>::new();
    let mut positions = HashMap::default();
    for (entry, &status) in statuses.iter().enumerate() {
        let via = site.catalogs[site.entries[entry].catalog as usize].via;
        let key = if may_repeat { site.entry(entry).key() } else { None };
        let position = match key {
            Some(key) => *positions.entry(key).or_insert(rows.len()),
            None => rows.len(),
        };
        match rows.get_mut(position) {
            Some(row) => {
                row.via.extend(via);
                row.status = row.status.max(status);
            }
            None => rows.push(DistinctEntry { entry, via, status }),
        }
    }
    rows
}

pub fn count_by_status(rows: &[DistinctEntry]) -> [usize; 3] {
    let mut counts = [0; 3];
    for row in rows {
        counts[row.status as usize] += 1;
    }
    counts
}

impl Builder<'_, '_> {
    pub fn entries(&self, rows: &[DistinctEntry]) -> Vec<Entry> {
        let limit = if self.options.everything { usize::MAX } else { MAX_SHOWN };
        // Entries that share a server share its list of names, which `lists` finds by its address in memory.
        let mut lists = HashMap::<*const &str, Arc<[String]>>::default();
        let mut listed = 0;
        let no_tools: Arc<[String]> = Arc::default();
        let mut entries = Vec::new();
        for row in choose_worst(rows.iter().map(|row| row.status), limit).into_iter().map(|at| &rows[at]) {
            let entry = self.facts.site.entry(row.entry);
            let artifact = self.facts.artifact_facts_of(row.entry);
            let names = artifact.map_or(&[][..], |artifact| &artifact.tools);
            let is_repeat = lists.contains_key(&names.as_ptr());
            listed += names.len();
            let is_past_limit = is_repeat && listed > MAX_TOOL_NAMES && self.options.everything;
            let tools = if names.is_empty() || is_past_limit {
                &no_tools
            } else {
                lists.entry(names.as_ptr()).or_insert_with(|| names.iter().map(|name| self.masked(name)).collect())
            };
            let text = |member: Option<Node>| member.map(|member| self.masked(member.text()));
            entries.push(Entry {
                identifier: text(entry.identifier),
                version: text(entry.version),
                media_type: text(entry.media_type),
                found_via: row.via,
                status: row.status,
                tools: tools.clone(),
                tool_tokens: artifact.and_then(|artifact| artifact.tool_tokens),
                clients: artifact.map(|artifact| artifact.clients.clone()).unwrap_or_default(),
            });
        }
        entries
    }

    /// Gives a reason if `entries` is past its limit on tool names.
    pub fn why_tools_are_left_out(&self, rows: &[DistinctEntry]) -> Option<String> {
        let names: usize = rows
            .iter()
            .filter_map(|row| self.facts.artifact_facts_of(row.entry))
            .map(|artifact| artifact.tools.len())
            .sum();
        if !self.options.everything || names <= MAX_TOOL_NAMES {
            return None;
        }
        let limit = text::thousands(MAX_TOOL_NAMES);
        Some(format!("past {limit} tool names in all, an entry does not repeat the list of an earlier one"))
    }

    /// What each mechanism led to. The list is empty unless discovery ran.
    pub fn mechanisms(&self) -> Vec<MechanismResult> {
        if !self.facts.was_discovered() {
            return Vec::new();
        }
        Mechanism::ALL.into_iter().map(|mechanism| self.mechanism(mechanism)).collect()
    }

    fn mechanism(&self, mechanism: Mechanism) -> MechanismResult {
        let site = self.facts.site;
        let mut catalogs = Vec::new();
        let mut distinct = HashSet::default();
        let mut is_broken = false;
        let mut is_unknown = site.discovery.unknown.iter().any(|unknown| unknown.mechanisms.contains(&mechanism));
        for pointer in site.discovery.pointers.iter().filter(|pointer| pointer.mechanism == mechanism) {
            let fetched = pointer.url().and_then(|url| site.catalog_urls.get(url)).map(|(fetched, _)| fetched);
            match (pointer.catalog.map(|index| &site.catalogs[index]), fetched.map(|fetched| fetched.classify())) {
                (Some(catalog), _) if catalog.is_readable() => {
                    let uri = &fetched.map_or(&catalog.document.address, |fetched| &fetched.address).uri;
                    if distinct.insert(uri) {
                        catalogs.push(self.masked(uri));
                    }
                }
                (Some(_), _) => is_broken = true,
                (None, Some(FetchOutcome::Skipped(_))) => is_unknown = true,
                _ if pointer.advertisement().is_some() => is_broken = true,
                (None, Some(FetchOutcome::Blocked(_) | FetchOutcome::Failed(_))) => is_unknown = true,
                (None, Some(FetchOutcome::OtherStatus(status))) => is_unknown |= status.is_server_error(),
                _ => {}
            }
        }
        let status = if is_broken {
            MechanismStatus::Broken
        } else if !catalogs.is_empty() {
            MechanismStatus::Found
        } else if is_unknown {
            MechanismStatus::Unknown
        } else {
            MechanismStatus::Absent
        };
        MechanismResult { mechanism, status, catalogs }
    }

    pub fn verdict(&self, verdict: &verdict::Verdict) -> Verdict {
        let mendable = verdict.reasons.iter().filter(|reason| reason.wanted_version().is_none());
        Verdict {
            status: verdict.outcome,
            reasons: verdict.reasons.iter().map(|reason| self.sentence(&reason.sentence)).collect(),
            mendable_reasons: mendable.map(|reason| self.sentence(&reason.sentence)).collect(),
            level: verdict.level,
            required_version: if let [only] = &verdict.reasons[..] { only.wanted_version() } else { None },
        }
    }

    pub fn signature(
        &self,
        CheckedSignature { signature, status }: &CheckedSignature,
        locator: &mut Locator,
    ) -> Signature {
        Signature {
            location: locator.location(&signature.node.into()),
            signer: self.masked(signature.signer().map_or("", Node::text)),
            status: match status {
                trust::Status::Verified => "verified",
                trust::Status::Invalid(..) => "invalid",
                trust::Status::Expired(_) => "expired",
                trust::Status::Unverifiable(_) => "unverified",
                trust::Status::Unchecked(_) | trust::Status::Unusable => "unchecked",
            },
            covers: covers(signature),
        }
    }
}

/// Says in words what a signature protects.
fn covers(signature: &claims::Signature) -> String {
    const BINDINGS: [(&str, &str); 5] =
        [("identifier", "identifier"), ("type", "type"), ("version", "version"), ("url", "URL"), ("digest", "content")];
    let binds = |member| signature.holder.get("subject").is_some_and(|subject| subject.has(member));
    let bound: Vec<&str> = BINDINGS.into_iter().filter(|(member, _)| binds(member)).map(|(_, name)| name).collect();
    if matches!(signature.style, SignatureStyle::Root) {
        "the whole catalog".into()
    } else if bound.is_empty() {
        "the manifest only, not the entry or its artifact".into()
    } else {
        format!("the manifest, and the entry's {}", text::list(bound, "and"))
    }
}
