//! Keeps one finding of each cause, and puts those in reading order.

use foldhash::HashMap;

use crate::rules::Finding;
use crate::site::Site;

/// The findings, with their duplicates set apart.
pub struct Deduplicated {
    pub shown: Vec<Finding>,
    /// Each duplicate, with the position in `shown` of the finding that stands for it.
    pub duplicates: Vec<(usize, Finding)>,
    /// The number of causes whose every finding is ignored.
    pub ignored_causes: usize,
}

pub fn deduplicate(findings: Vec<Finding>, ignored: &[Finding], site: &Site) -> Deduplicated {
    // The ignored findings come last, so one is an original only if no other finding has its cause.
    let originals = find_originals(findings.iter().chain(ignored));
    let is_original = |index: &usize| originals[*index] == *index;
    let ignored_causes = (findings.len()..originals.len()).filter(is_original).count();

    let keys = reading_order(&findings, site);
    let mut order: Vec<usize> = (0..findings.len()).filter(is_original).collect();
    order.sort_by_key(|&index| keys[index]);

    let mut positions = vec![0; findings.len()];
    let mut remaining: Vec<Option<Finding>> = findings.into_iter().map(Some).collect();
    let mut shown = Vec::with_capacity(order.len());
    for index in order {
        positions[index] = shown.len();
        shown.extend(remaining[index].take());
    }
    let mut duplicates = Vec::new();
    for (finding, original) in remaining.into_iter().zip(originals) {
        if let Some(duplicate) = finding {
            duplicates.push((positions[original], duplicate));
        }
    }
    Deduplicated { shown, duplicates, ignored_causes }
}

/// For each finding, the index of the first one that has the same cause, or says the same at the same place.
fn find_originals<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<usize> {
    let mut by_cause = HashMap::default();
    let mut by_place = HashMap::default();
    let mut originals: Vec<usize> = Vec::new();
    for (index, finding) in findings.enumerate() {
        let first_of_cause = match &finding.attachments().shared_cause {
            Some(cause) => *by_cause.entry((finding.rule, cause)).or_insert(index),
            None => index,
        };
        let original = if first_of_cause == index {
            let key = (finding.rule, &finding.place.document.address.uri, finding.place.span.start, &finding.message);
            *by_place.entry(key).or_insert(index)
        } else {
            originals[first_of_cause]
        };
        originals.push(original);
    }
    originals
}

/// A sort key for each finding: its document's rank, then its offset. robots.txt and the pages rank first, then the
/// catalogs, then other documents as they come up.
fn reading_order(findings: &[Finding], site: &Site) -> Vec<(usize, usize)> {
    let mut ranks: HashMap<&str, usize> = HashMap::default();
    let mut rank = |uri| {
        let next = ranks.len();
        *ranks.entry(uri).or_insert(next)
    };
    let sources = site.discovery.sources.iter().map(|fetched| &fetched.address);
    for address in sources.chain(site.catalogs.iter().map(|catalog| &catalog.document.address)) {
        rank(&address.uri);
    }
    findings.iter().map(|finding| (rank(&finding.place.document.address.uri), finding.place.span.start)).collect()
}
