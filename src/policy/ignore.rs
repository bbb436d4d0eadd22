//! The `[[ignore]]` tables of a configuration.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use jiff::civil::Date;
use jiff::tz::Offset;
use wildmatch::WildMatch;

use super::wildcards::Shortlist;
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

pub struct Ignore {
    pub rule: Rule,
    /// These two take wildcards.
    pub identifier: Option<String>,
    pub url: Option<String>,
    /// Empty if it holds on every kind of target.
    pub on: Vec<TargetKind>,
    /// The last day on which it holds, in UTC.
    pub until: Option<Date>,
    pub place: Place,
}

/// What became of an ignore. Over several targets, the greatest holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    NotTried,
    Unmatched,
    Matched,
}

/// Indexed, since a large catalog can have an ignore for each entry.
#[derive(Default)]
pub struct Ignores {
    all: Vec<Compiled>,
    by_rule: OnceLock<HashMap<Rule, Shortlist>>,
}

struct Compiled {
    ignore: Ignore,
    identifier: Option<WildMatch>,
    url: Option<WildMatch>,
}

impl Ignore {
    fn patterns(&self) -> Vec<&str> {
        [&self.identifier, &self.url].into_iter().flatten().map(String::as_str).collect()
    }
}

impl Compiled {
    fn matches(&self, identifier: Option<&str>, urls: &[&str]) -> bool {
        self.identifier.as_ref().is_none_or(|pattern| identifier.is_some_and(|identifier| pattern.matches(identifier)))
            && self.url.as_ref().is_none_or(|pattern| urls.iter().any(|url| pattern.matches(url)))
    }
}

impl Ignores {
    pub fn add(&mut self, ignore: Ignore) {
        self.by_rule.take();
        let [identifier, url] = [&ignore.identifier, &ignore.url].map(|text| text.as_deref().map(WildMatch::new));
        self.all.push(Compiled { ignore, identifier, url });
    }

    /// `None` if no ignore names the rule.
    fn shortlist(&self, rule: Rule) -> Option<&Shortlist> {
        let index = || {
            let mut groups = HashMap::<Rule, Vec<_>>::default();
            for (number, Compiled { ignore, .. }) in self.all.iter().enumerate() {
                groups.entry(ignore.rule).or_default().push((number, ignore.patterns()));
            }
            groups.into_iter().map(|(rule, group)| (rule, Shortlist::new(&group))).collect()
        };
        self.by_rule.get_or_init(index).get(&rule)
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub(super) fn matcher<'a>(&'a self, facts: &'a Facts) -> Matcher<'a> {
        let kind = match facts.site.starting_point {
            _ if facts.site.live => TargetKind::Site,
            StartingPoint::Site(_) => TargetKind::Directory,
            _ => TargetKind::File,
        };
        let today = Offset::UTC.to_datetime(facts.now).date();
        Matcher {
            ignores: self,
            site: facts.site,
            kind,
            today,
            matched: vec![false; self.all.len()],
            shared: HashMap::default(),
        }
    }

    /// `unused-ignore`
    pub(super) fn unused_ignore(&self, usages: &[Usage]) -> Vec<Finding> {
        let unused = self.all.iter().zip(usages).filter(|(_, usage)| **usage == Usage::Unmatched);
        let finding = |Compiled { ignore, .. }: &Compiled| {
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

/// The ignores, on one target.
pub(super) struct Matcher<'a> {
    ignores: &'a Ignores,
    site: &'a Site,
    kind: TargetKind,
    today: Date,
    matched: Vec<bool>,
    /// The first uncovered entry of an artifact that many list, by all that a match depends on.
    shared: HashMap<(Rule, Subject, *const Document, Option<usize>), Option<usize>>,
}

impl Matcher<'_> {
    /// A finding about an artifact is covered only if it is for each entry that lists the artifact.
    pub fn covers(&mut self, finding: &mut Finding) -> bool {
        let (rule, subject) = (finding.rule, finding.subject);
        if self.ignores.shortlist(rule).is_none() {
            return false;
        }
        let (site, place) = (self.site, finding.place.clone());
        let urls = urls_of(&place);
        let mut covers = |this: &mut Self, entry: Option<usize>| {
            this.covers_for(finding, entry.map(|entry| site.entry(entry)), &urls)
        };
        match subject.entries(site) {
            [] => covers(self, None),
            [only] => covers(self, Some(*only)),
            entries => {
                let names_url = place.node().is_none_or(|node| !node.text().is_empty());
                let key = (rule, subject, Arc::as_ptr(&place.document), names_url.then_some(place.span.start));
                let uncovered = self.shared.get(&key).copied().unwrap_or_else(|| {
                    // Every entry is tried, so that each ignore that matches one counts as used.
                    entries.iter().copied().filter(|&entry| !covers(self, Some(entry))).min()
                });
                self.shared.insert(key, uncovered);
                uncovered.inspect(|&entry| _ = finding.shown_for(entry)).is_none()
            }
        }
    }

    fn covers_for(&mut self, finding: &mut Finding, entry: Option<EntryView>, own_urls: &[&str]) -> bool {
        let lost = finding.extra().lost_entry.clone();
        let identifier = entry.and_then(|entry| entry.identifier).map(Node::text).or(lost.as_deref());
        let urls: Vec<&str> =
            own_urls.iter().copied().chain(entry.and_then(|entry| entry.url).map(Node::text)).collect();
        let ignores = self.ignores;
        let Some(shortlist) = ignores.shortlist(finding.rule) else { return false };
        let mut is_covered = false;
        for index in shortlist.candidates(identifier.into_iter().chain(urls.iter().copied())) {
            let (compiled, ignore) = (&ignores.all[index], &ignores.all[index].ignore);
            if !self.applies(ignore) || !compiled.matches(identifier, &urls) {
                continue;
            }
            self.matched[index] = true;
            match ignore.until.filter(|until| *until < self.today) {
                None => is_covered = true,
                Some(_) if finding.extra().related.iter().any(|(place, _)| place.contains(&ignore.place)) => {}
                Some(until) => _ = finding.related(ignore.place.clone(), format!("this ignore ran out on {until}")),
            }
        }
        is_covered
    }

    fn applies(&self, ignore: &Ignore) -> bool {
        ignore.on.is_empty() || ignore.on.contains(&self.kind)
    }

    /// `blind_spots` gives the entries that a rule could not judge, or nothing if it did not run.
    pub fn usages<'c>(&self, blind_spots: impl Fn(Rule) -> Option<&'c [usize]>) -> Vec<Usage> {
        let mut unseen: HashMap<Rule, Option<HashSet<&str>>> = HashMap::default();
        let identifier = |entry: &usize| self.site.entry(*entry).identifier.map_or("", Node::text);
        let usage = |(compiled, &matched): (&Compiled, &bool)| {
            let ignore = &compiled.ignore;
            if matched {
                return Usage::Matched;
            }
            let unseen = unseen
                .entry(ignore.rule)
                .or_insert_with(|| Some(blind_spots(ignore.rule)?.iter().map(identifier).collect()));
            let was_tried = unseen.as_ref().is_some_and(|unseen| match (&ignore.identifier, &compiled.identifier) {
                (Some(exact), _) if !exact.contains(['*', '?']) => !unseen.contains(exact.as_str()),
                (_, Some(pattern)) => !unseen.iter().any(|identifier| pattern.matches(identifier)),
                _ => unseen.is_empty(),
            });
            if was_tried && self.applies(ignore) { Usage::Unmatched } else { Usage::NotTried }
        };
        self.ignores.all.iter().zip(&self.matched).map(usage).collect()
    }
}

/// What an ignore's `url` is compared with, besides the entry's own: the text at the place, and the document's names.
fn urls_of(place: &Place) -> Vec<&str> {
    let address = &place.document.address;
    let written = place.node().map(Node::text).or_else(|| place.document.text().get(place.span.clone()));
    written.into_iter().chain(address.url.as_ref().map(|url| url.as_str())).chain([address.uri.as_str()]).collect()
}
