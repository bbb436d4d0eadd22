//! The `[[ignore]]` tables of a configuration.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use jiff::civil::Date;
use jiff::tz::Offset;
use wildmatch::WildMatch;

use super::checked::CheckedEntries;
use super::wildcards::WildcardIndex;
use crate::document::{Document, Node, Place};
use crate::facts::{Facts, Subject};
use crate::named::named_enum;
use crate::rules::{Finding, Rule};
use crate::site::{EntryView, Site, StartingPoint};

named_enum! {
    pub enum TargetKind {
        Site = "site",
        Directory = "directory",
        File = "file",
    }
}

/// One `[[ignore]]` table.
pub struct Ignore {
    pub rule: Rule,
    /// The identifier and the URL may hold the wildcards `*` and `?`.
    pub identifier: Option<String>,
    pub url: Option<String>,
    /// The kinds of target on which it holds. An empty list means all.
    pub on: Vec<TargetKind>,
    /// The last day on which it holds, in UTC.
    pub until: Option<Date>,
    pub place: Place,
}

/// What became of an ignore. Over several targets, a later variant wins over an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum IgnoreUsage {
    NotTried,
    Unmatched,
    Matched,
}

/// All the ignores. They are indexed, since a large catalog can have an ignore for each entry.
#[derive(Default)]
pub struct Ignores {
    all: Vec<CompiledIgnore>,
    by_rule: OnceLock<HashMap<Rule, WildcardIndex>>,
}

/// An ignore with its wildcard patterns parsed.
struct CompiledIgnore {
    ignore: Ignore,
    identifier: Option<WildMatch>,
    url: Option<WildMatch>,
}

impl Ignore {
    fn patterns(&self) -> Vec<&str> {
        [&self.identifier, &self.url].into_iter().flatten().map(String::as_str).collect()
    }
}

impl CompiledIgnore {
    fn matches(&self, identifier: Option<&str>, urls: &[&str]) -> bool {
        self.identifier.as_ref().is_none_or(|pattern| identifier.is_some_and(|identifier| pattern.matches(identifier)))
            && self.url.as_ref().is_none_or(|pattern| urls.iter().any(|url| pattern.matches(url)))
    }
}

impl Ignores {
    pub fn add(&mut self, ignore: Ignore) {
        self.by_rule = OnceLock::new();
        let identifier = ignore.identifier.as_deref().map(WildMatch::new);
        let url = ignore.url.as_deref().map(WildMatch::new);
        self.all.push(CompiledIgnore { ignore, identifier, url });
    }

    /// Returns `None` if no ignore names the rule.
    fn index_for(&self, rule: Rule) -> Option<&WildcardIndex> {
        let index = || {
            let mut groups = HashMap::<Rule, Vec<_>>::default();
            for (number, CompiledIgnore { ignore, .. }) in self.all.iter().enumerate() {
                groups.entry(ignore.rule).or_default().push((number, ignore.patterns()));
            }
            groups.into_iter().map(|(rule, group)| (rule, WildcardIndex::new(&group))).collect()
        };
        self.by_rule.get_or_init(index).get(&rule)
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub(super) fn matcher<'a>(&'a self, facts: &'a Facts) -> Matcher<'a> {
        let kind = if facts.site.live {
            TargetKind::Site
        } else if matches!(facts.site.starting_point, StartingPoint::Site(_)) {
            TargetKind::Directory
        } else {
            TargetKind::File
        };
        let today = Offset::UTC.to_datetime(facts.now).date();
        Matcher {
            ignores: self,
            site: facts.site,
            kind,
            today,
            matched: vec![false; self.all.len()],
            first_uncovered: HashMap::default(),
        }
    }

    /// `unused-ignore`
    pub(super) fn unused_ignore(&self, usages: &[IgnoreUsage]) -> Vec<Finding> {
        let unused = self.all.iter().zip(usages).filter(|(_, usage)| **usage == IgnoreUsage::Unmatched);
        let finding = |CompiledIgnore { ignore, .. }: &CompiledIgnore| {
            let message = format!("this ignore of `{}` matches no finding", ignore.rule.id());
            Finding::new(
                Rule::UnusedIgnore,
                ignore.place.clone(),
                message,
                "Remove it, so that the fault is reported if it comes back.",
            )
        };
        unused.map(|(compiled, _)| finding(compiled)).collect()
    }
}

/// Applies the ignores to one target's findings, and records which of them matched.
pub(super) struct Matcher<'a> {
    ignores: &'a Ignores,
    site: &'a Site,
    kind: TargetKind,
    today: Date,
    matched: Vec<bool>,
    /// For findings about an artifact that many entries list, this caches the first entry that no ignore covers.
    first_uncovered: HashMap<MatchKey, Option<usize>>,
}

/// All of a finding that a match depends on.
#[derive(PartialEq, Eq, Hash)]
struct MatchKey {
    rule: Rule,
    subject: Subject,
    document: *const Document,
    /// Where the finding is, if there is text at that place for an ignore's `url` to match.
    offset: Option<usize>,
}

impl Matcher<'_> {
    /// Marks the ignores that match a finding as used, and says whether they hide it.
    ///
    /// A finding about an artifact is hidden only if it is ignored for each entry that lists the artifact.
    pub fn mark_used_by(&mut self, finding: &mut Finding) -> bool {
        if self.ignores.index_for(finding.rule).is_none() {
            return false;
        }
        let site = self.site;
        let subject = finding.subject;
        let place = finding.place.clone();
        let urls = urls_of(&place);
        let entries = subject.entries(site);
        if entries.len() <= 1 {
            return self.covers_for(finding, entries.first().map(|&entry| site.entry(entry)), &urls);
        }

        let has_text = place.node().is_none_or(|node| !node.text().is_empty());
        let offset = if has_text { Some(place.span.start) } else { None };
        let key = MatchKey { rule: finding.rule, subject, document: Arc::as_ptr(&place.document), offset };
        let uncovered = match self.first_uncovered.get(&key) {
            Some(&known) => known,
            None => {
                // Every entry is tried, so that each ignore that matches one counts as used.
                let mut uncovered = Vec::new();
                for &entry in entries.iter() {
                    if !self.covers_for(finding, Some(site.entry(entry)), &urls) {
                        uncovered.push(entry);
                    }
                }
                uncovered.into_iter().min()
            }
        };
        self.first_uncovered.insert(key, uncovered);
        let Some(entry) = uncovered else { return true };
        finding.shown_for(entry);
        false
    }

    fn covers_for(&mut self, finding: &mut Finding, entry: Option<EntryView>, own_urls: &[&str]) -> bool {
        let lost = finding.attachments().lost_entry.clone();
        let identifier = entry.and_then(|entry| entry.identifier).map(Node::text).or(lost.as_deref());
        let urls: Vec<&str> =
            own_urls.iter().copied().chain(entry.and_then(|entry| entry.url).map(Node::text)).collect();
        let ignores = self.ignores;
        let Some(wildcards) = ignores.index_for(finding.rule) else { return false };
        let mut is_covered = false;
        for index in wildcards.candidates(identifier.into_iter().chain(urls.iter().copied())) {
            let compiled = &ignores.all[index];
            let ignore = &compiled.ignore;
            if !self.applies(ignore) || !compiled.matches(identifier, &urls) {
                continue;
            }
            self.matched[index] = true;
            if let Some(until) = ignore.until
                && until < self.today
            {
                let is_noted = finding.attachments().related.iter().any(|(place, _)| place.contains(&ignore.place));
                if !is_noted {
                    finding.related(ignore.place.clone(), format!("this ignore ran out on {until}"));
                }
            } else {
                is_covered = true;
            }
        }
        is_covered
    }

    fn applies(&self, ignore: &Ignore) -> bool {
        ignore.on.is_empty() || ignore.on.contains(&self.kind)
    }

    /// Says what became of each ignore on this target.
    pub fn usages(&self, checked: &mut CheckedEntries) -> Vec<IgnoreUsage> {
        let mut usages = Vec::new();
        for (compiled, &has_matched) in self.ignores.all.iter().zip(&self.matched) {
            usages.push(if has_matched {
                IgnoreUsage::Matched
            } else if self.applies(&compiled.ignore) && was_tried(compiled, checked) {
                IgnoreUsage::Unmatched
            } else {
                IgnoreUsage::NotTried
            });
        }
        usages
    }
}

/// Whether the ignore's rule checked every entry that the ignore could match.
fn was_tried(compiled: &CompiledIgnore, checked: &mut CheckedEntries) -> bool {
    let ignore = &compiled.ignore;
    let has_wildcard = ignore.identifier.as_ref().is_some_and(|identifier| identifier.contains(['*', '?']));
    if has_wildcard && let Some(pattern) = &compiled.identifier {
        let Some(missed) = checked.missed_by(ignore.rule) else { return false };
        return !missed.iter().any(|identifier| pattern.matches(identifier));
    }
    checked.includes(ignore.rule, ignore.identifier.as_deref())
}

/// What an ignore's `url` is compared with, besides the entry's own: the text at the place, and the document's names.
fn urls_of(place: &Place) -> Vec<&str> {
    let address = &place.document.address;
    let written = place.node().map(Node::text).or_else(|| place.document.text().get(place.span.clone()));
    written.into_iter().chain(address.url.as_ref().map(|url| url.as_str())).chain([address.uri.as_str()]).collect()
}
