//! Groups findings for reading, and gives them their lines, columns and excerpts.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::repository::RepositoryFiles;
use super::{Builder, excerpt};
use crate::document::{Document, Place};
use crate::facts::privacy::may_quote;
use crate::policy::fingerprint::{self, Fingerprints};
use crate::report::finding::Source;
use crate::report::{Finding, Group, Location, Repairability};
use crate::rules;
use crate::text::{self, clip};

/// A person is shown at most this many groups of each severity, and this many findings of each group.
const MAX_SHOWN: usize = 200;
/// SARIF takes no more results than this.
const MAX_IN_REPOSITORY: usize = 25_000;
/// A finding's own place and five related ones get an excerpt.
const MAX_EXCERPTS: usize = 6;
const MAX_REPLACEMENTS: usize = 100;
const MAX_DETAIL_LINES: usize = 40;

/// Turns the rules' findings into the report's, which own their text and have lines and columns.
pub struct Locator<'b, 'a> {
    builder: &'b Builder<'b, 'a>,
    /// The key is the address in memory of a document.
    sources: HashMap<usize, Arc<Source>>,
    files: Option<RepositoryFiles<'b>>,
}

impl<'b, 'a> Locator<'b, 'a> {
    pub fn new(builder: &'b Builder<'b, 'a>) -> Self {
        let Builder { facts, secrets, options } = *builder;
        let files = options.repository.then(|| RepositoryFiles::new(facts.site, secrets, options.source.as_deref()));
        Self { builder, sources: HashMap::default(), files }
    }

    pub fn findings(&mut self, found: &[rules::Finding]) -> (Vec<Finding>, Vec<Group>) {
        let mut groups = group(found);
        let kept: Vec<&rules::Finding> = if self.builder.options.everything {
            found.iter().collect()
        } else {
            abridge(&mut groups).into_iter().map(|index| &found[index]).collect()
        };
        let mut findings: Vec<Finding> = kept.iter().map(|finding| self.finding(finding)).collect();
        for first in groups.iter().take(MAX_SHOWN).map(|group| group.members[0]) {
            self.add_excerpts(kept[first], &mut findings[first]);
        }
        if self.builder.options.everything {
            self.add_fingerprints(&kept, &mut findings);
        }
        let mut counts = [0; 3];
        for (found, finding) in kept.iter().zip(&mut findings) {
            counts[found.severity as usize] += 1;
            if counts[found.severity as usize] <= MAX_IN_REPOSITORY || !self.builder.options.everything {
                self.place_in_repository(found, finding);
            }
        }
        (findings, groups)
    }

    fn finding(&mut self, found: &rules::Finding) -> Finding {
        let builder = self.builder;
        let attached = found.attachments();
        let site = builder.facts.site;
        let entry = attached.entry.or(found.subject.entries(site).first().copied());
        let identifier = entry.and_then(|entry| site.entry(entry).identifier).map(|identifier| identifier.text());
        let identifier = identifier.or(attached.lost_entry.as_deref());
        let location = self.location(&found.place);
        let related = |(place, message): &(Place, String)| Location {
            message: Some(builder.sentence(message)),
            ..self.location(place)
        };
        Finding {
            rule: found.rule,
            severity: found.severity,
            message: builder.sentence(&found.message),
            help: match &found.help {
                Cow::Borrowed(fixed) => Cow::Borrowed(fixed),
                Cow::Owned(made) => builder.sentence(made).into(),
            },
            location,
            related: attached.related.iter().map(related).collect(),
            identifier: identifier.map(|identifier| clip(&builder.secrets.mask(&clip(identifier, 8192)), 1000).into()),
            detail: attached.detail.as_deref().map(|detail| detail_lines(&builder.secrets.mask_source(detail))),
            fix: attached
                .fix
                .as_ref()
                .map(|fix| if fix.is_unsafe { Repairability::Unsafe } else { Repairability::Safe }),
            clients: attached.clients.clone(),
            fingerprint: String::new(),
            replacements: Vec::new(),
        }
    }

    pub fn location(&mut self, place: &Place) -> Location {
        let start = place.document.position(place.span.start);
        let end = place.document.position(place.span.end);
        Location {
            source: self.source(&place.document),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
            pointer: place.node().map(|node| self.builder.masked_name(&node.pointer())),
            message: None,
            excerpt: None,
            in_repository: None,
        }
    }

    fn source(&mut self, document: &Arc<Document>) -> Arc<Source> {
        let builder = self.builder;
        let address = &document.address;
        let source = || Source {
            uri: builder.masked(&address.uri),
            name_in_site: builder.masked(&fingerprint::relative_name(builder.facts.site, address)),
            is_file: address.path.is_some(),
            has_text: !document.text().is_empty(),
        };
        self.sources.entry(Arc::as_ptr(document) as usize).or_insert_with(|| source().into()).clone()
    }

    fn add_excerpts(&self, found: &rules::Finding, finding: &mut Finding) {
        let Builder { facts, secrets, .. } = *self.builder;
        for (place, location) in places(found, finding).take(MAX_EXCERPTS) {
            if may_quote(&place.document, facts.site) {
                location.excerpt = excerpt::of(place, secrets).map(Box::new);
            }
        }
    }

    fn add_fingerprints(&self, found: &[&rules::Finding], findings: &mut [Finding]) {
        let facts = self.builder.facts;
        let fingerprints = Fingerprints::new(self.builder.facts.site);
        let hash_all =
            |batch: Range<usize>| found[batch].iter().map(|finding| fingerprints.of(finding)).collect::<Vec<String>>();
        for (hash, finding) in facts.pool.batches(found.len(), hash_all).flatten().zip(&mut *findings) {
            finding.fingerprint = hash;
        }
        fingerprint::number_repeats(findings.iter_mut().map(|finding| &mut finding.fingerprint));
    }

    fn place_in_repository(&mut self, found: &rules::Finding, finding: &mut Finding) {
        let Some(files) = &mut self.files else { return };
        for (place, location) in places(found, finding) {
            location.in_repository = Some(files.locate(place).into());
        }
        if let Some(fix) = &found.attachments().fix
            && Arc::ptr_eq(&fix.document, &found.place.document)
            && fix.edits.len() <= MAX_REPLACEMENTS
        {
            finding.replacements = files.replacements(&fix.document, &fix.edits);
        }
    }
}

/// A finding's own place and its related ones, each with its location.
fn places<'f>(
    found: &'f rules::Finding,
    finding: &'f mut Finding,
) -> impl Iterator<Item = (&'f Place, &'f mut Location)> {
    let related = found.attachments().related.iter().map(|(place, _)| place).zip(&mut finding.related);
    [(&found.place, &mut finding.location)].into_iter().chain(related)
}

fn detail_lines(masked: &str) -> String {
    let mut lines: Vec<String> =
        masked.lines().take(MAX_DETAIL_LINES).map(|line| text::printable(&clip(line, 200))).collect();
    if let Some(more) = text::beyond(masked.lines().count(), MAX_DETAIL_LINES) {
        lines.push(format!("… {} more", text::count(more, "line")));
    }
    lines.join("\n")
}

/// Groups the findings by their kind, gravest first.
fn group(findings: &[rules::Finding]) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    let mut positions = HashMap::default();
    for (index, finding) in findings.iter().enumerate() {
        let position = *positions.entry(finding.kind()).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Group { severity: finding.severity, members: Vec::new(), total: 0 });
        }
        groups[position].members.push(index);
        groups[position].total += 1;
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.severity));
    groups
}

/// Cuts the groups down to what a person is shown, and gives the findings that they now refer to by position.
fn abridge(groups: &mut Vec<Group>) -> Vec<usize> {
    let mut counts = [0; 3];
    groups.retain(|group| {
        counts[group.severity as usize] += 1;
        // One more than is shown tells a format that there are more.
        counts[group.severity as usize] <= MAX_SHOWN + 1
    });
    let mut kept = Vec::new();
    for group in groups {
        group.members.truncate(MAX_SHOWN);
        for member in &mut group.members {
            kept.push(*member);
            *member = kept.len() - 1;
        }
    }
    kept
}
