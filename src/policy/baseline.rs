//! The baseline file. Every later release must go on reading version 1.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::checked::CheckedEntries;
use super::duplicates::Deduplicated;
use super::fingerprint::{Fingerprints, path_name, site_name};
use super::precedence::is_last_resort;
use crate::document::{Address, Document, Language, Place};
use crate::facts::Facts;
use crate::rules::{Finding, Rule};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: u64,
    findings: Vec<Item>,
}

/// One known finding. It is matched by `site` and `fingerprint`. The rest is for whoever reviews the file.
#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub site: String,
    pub rule: Rule,
    #[serde(default)]
    pub document: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identifier: Option<String>,
    #[serde(default)]
    pub message: String,
    pub fingerprint: String,
}

/// An item, and where the baseline file has it.
pub struct LocatedItem {
    item: Item,
    place: Place,
}

/// The findings that the user already knows of.
pub struct Baseline {
    by_site: HashMap<String, Vec<LocatedItem>>,
}

/// Why a file cannot be used as a baseline.
#[derive(Debug, thiserror::Error)]
#[error("{}:{line}: this is not a usable baseline: {fault}", .path.display())]
pub struct BaselineError {
    path: PathBuf,
    line: usize,
    fault: BaselineFault,
}

#[derive(Debug, thiserror::Error)]
enum BaselineFault {
    /// The JSON parser's or serde's own words.
    #[error("{0}")]
    Malformed(String),
    #[error("it has no `version`")]
    NoVersion,
    #[error("this release reads only version {}; upgrade ard-lint", VERSION)]
    NewerVersion,
    #[error("its `version` must be {}", VERSION)]
    OtherVersion,
}

/// A site's items that no finding has matched yet, by their hashes.
struct Unmatched<'a>(HashMap<&'a str, Vec<&'a LocatedItem>>);

impl<'a> Unmatched<'a> {
    fn new(items: &'a [LocatedItem]) -> Self {
        let mut by_hash: HashMap<&str, Vec<&LocatedItem>> = HashMap::default();
        for located in items.iter().rev() {
            // The number after the colon only counts the repeats of a hash.
            let hash = located.item.fingerprint.split(':').next().unwrap_or_default();
            by_hash.entry(hash).or_default().push(located);
        }
        Self(by_hash)
    }

    /// Removes an item with this hash, and says whether there was one.
    fn take(&mut self, hash: &str) -> bool {
        self.0.get_mut(hash).and_then(Vec::pop).is_some()
    }

    fn take_any(&mut self, hashes: Vec<String>) -> bool {
        hashes.iter().any(|hash| self.take(hash))
    }
}

impl Baseline {
    /// Parses the text of the baseline file at `path`.
    pub fn parse(path: &Path, text: String) -> Result<Self, BaselineError> {
        let document = Document::parse(Address::of_file(path.into()), text.into(), Language::Json, usize::MAX);
        let error_at = |line, fault| BaselineError { path: path.into(), line, fault };
        let line_of = |offset| document.position(offset).line as usize;
        if let Some(fault) = &document.fault {
            return Err(error_at(line_of(fault.offset), BaselineFault::Malformed(fault.message.to_string())));
        }
        // The version is checked first, since serde's errors would quote the content of a file that is no baseline.
        let root = document.root().ok_or_else(|| error_at(1, BaselineFault::NoVersion))?;
        let version = root.get("version").ok_or_else(|| error_at(1, BaselineFault::NoVersion))?;
        let version_line = line_of(version.span().start);
        if version.text().parse::<f64>().is_ok_and(|version| version > VERSION as f64) {
            return Err(error_at(version_line, BaselineFault::NewerVersion));
        }
        let file: File = serde_json::from_str(document.text()).map_err(|error| {
            let message = error.to_string();
            let without_position = message.split(" at line ").next().unwrap_or_default();
            error_at(error.line(), BaselineFault::Malformed(without_position.into()))
        })?;
        if file.version != VERSION {
            return Err(error_at(version_line, BaselineFault::OtherVersion));
        }

        let mut by_site: HashMap<String, Vec<LocatedItem>> = HashMap::default();
        let mut distinct = HashSet::default();
        for (item, node) in file.findings.into_iter().zip(root.list("findings")) {
            if distinct.insert((item.site.clone(), item.fingerprint.clone())) {
                let place = node.get("message").unwrap_or(node).into();
                by_site.entry(item.site.clone()).or_default().push(LocatedItem { item, place });
            }
        }
        Ok(Self { by_site })
    }

    fn items_for(&self, facts: &Facts) -> Option<&Vec<LocatedItem>> {
        let items = self.by_site.get(&site_name(facts.site));
        if items.is_some() || facts.options.public_address.is_some() {
            return items;
        }
        // The first release did not read CNAME, and filed a directory without --as under its path.
        self.by_site.get(&path_name(facts.site)?)
    }

    /// Removes the findings that the baseline lists. Returns the items that match neither those nor the `hidden` ones.
    pub(super) fn subtract<'f>(
        &self,
        findings: &mut Deduplicated,
        hidden: impl Iterator<Item = &'f Finding>,
        facts: &Facts,
    ) -> Vec<&LocatedItem> {
        let Some(items) = self.items_for(facts) else { return Vec::new() };
        let mut unmatched = Unmatched::new(items);
        let fingerprints = Fingerprints::new(facts.site);
        let header_values = facts.options.header_values();
        let legacy = |finding: &Finding| fingerprints.legacy(finding, &header_values);

        // Today's fingerprints go first, so that no legacy one takes an item that is another finding's own.
        let mut is_known: Vec<bool> =
            findings.shown.iter().map(|finding| unmatched.take(&fingerprints.of(finding))).collect();
        let duplicates = findings.duplicates.iter().map(|(position, duplicate)| (*position, duplicate));
        for (position, finding) in findings.shown.iter().enumerate().chain(duplicates) {
            if !is_known[position] {
                is_known[position] = unmatched.take_any(legacy(finding));
            }
        }
        // An item is not stale while its finding still occurs, even if that finding is not shown.
        for (_, duplicate) in &findings.duplicates {
            unmatched.take_any(legacy(duplicate));
        }
        for finding in hidden {
            if !unmatched.take(&fingerprints.of(finding)) {
                unmatched.take_any(legacy(finding));
            }
        }

        let mut known_in_order = is_known.into_iter();
        findings.shown.retain(|finding| {
            let is_known = known_in_order.next().unwrap_or_default();
            !is_known || is_last_resort(finding)
        });
        let mut left: Vec<&LocatedItem> = unmatched.0.into_values().flatten().collect();
        left.sort_by_key(|located| located.place.span.start);
        left
    }
}

/// `baseline-stale`: one finding for each unmatched item whose rule checked its entry.
pub(super) fn baseline_stale(unmatched: Vec<&LocatedItem>, checked: &mut CheckedEntries) -> Vec<Finding> {
    let mut findings = Vec::new();
    for LocatedItem { item, place } in unmatched {
        if checked.includes(item.rule, item.identifier.as_deref()) {
            let message = format!("the baseline lists a `{}` finding that no longer occurs", item.rule.id());
            let help = "Remove the item, or record a new baseline with --write-baseline.";
            findings.push(Finding::new(Rule::BaselineStale, place.clone(), message, help));
        }
    }
    findings
}

/// Writes the text of a baseline. It is sorted, so that it changes only when the findings do.
pub fn render(mut findings: Vec<Item>) -> std::io::Result<String> {
    findings.sort();
    findings.dedup();
    Ok(serde_json::to_string_pretty(&File { version: VERSION, findings })? + "\n")
}
