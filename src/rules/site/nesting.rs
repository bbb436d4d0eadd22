//! Catalogs within catalogs.

use crate::rules::{Findings, Rule, Subject};
use crate::site::Site;

/// Levels below the root that readers are told to follow.
const MAX_DEPTH: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    OnPath,
    Done,
}

pub fn check(site: &Site, out: &mut Findings) {
    let mut visits = vec![Visit::NotYet; site.catalogs.len()];
    for root in 0..site.catalogs.len() {
        let mut path =
            Vec::from_iter((visits[root] == Visit::NotYet).then(|| (root, site.catalogs[root].nests.iter())));
        while let Some((parent, nests)) = path.last_mut() {
            visits[*parent] = Visit::OnPath;
            let Some(&(entry, child)) = nests.next() else {
                visits[*parent] = Visit::Done;
                path.pop();
                continue;
            };
            judge(site, entry, child, visits[child] == Visit::OnPath, out);
            if visits[child] == Visit::NotYet {
                path.push((child, site.catalogs[child].nests.iter()));
            }
        }
    }
    out.subject = Subject::Site;
}

fn judge(site: &Site, entry: usize, child: usize, is_cycle: bool, out: &mut Findings) {
    let (entry, child) = (site.entry(entry), &site.catalogs[child]);
    let place = entry.url.or(entry.identifier).unwrap_or(entry.node);
    out.subject = Subject::Entry(entry.index);
    if is_cycle {
        let message = format!("this entry leads back to {}, a catalog that contains it", child.document.address.uri);
        out.report(
            Rule::NestedCycle,
            place,
            message,
            "Remove the entry. A catalog must not nest itself or its parents.",
        );
    } else if child.depth == MAX_DEPTH + 1 {
        let message =
            format!("this catalog is {} levels below the root, and agents may stop at {MAX_DEPTH}", child.depth);
        out.report(Rule::NestedTooDeep, place, message, "List it in a catalog nearer the root.");
    }
}
