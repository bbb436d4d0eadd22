//! Catalogs within catalogs.

use crate::site::{ChildCatalog, Site};

/// An entry that holds a catalog.
pub struct NestedCatalog {
    /// The entry's index.
    pub entry: usize,
    /// The index of the catalog that the entry holds.
    pub child: usize,
    /// The child contains this entry in turn.
    pub closes_cycle: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    OnPath,
    Done,
}

/// Every entry that holds a catalog. The walk is depth first, so that two ways to one catalog do not look like a cycle.
pub fn nested_catalogs(site: &Site) -> Vec<NestedCatalog> {
    let mut visits = vec![Visit::NotYet; site.catalogs.len()];
    let mut found = Vec::new();
    for root in 0..site.catalogs.len() {
        if visits[root] != Visit::NotYet {
            continue;
        }
        let mut path = vec![(root, site.catalogs[root].children.iter())];
        while let Some((parent, children)) = path.last_mut() {
            visits[*parent] = Visit::OnPath;
            let Some(&ChildCatalog { entry, catalog: child }) = children.next() else {
                visits[*parent] = Visit::Done;
                path.pop();
                continue;
            };
            found.push(NestedCatalog { entry, child, closes_cycle: visits[child] == Visit::OnPath });
            if visits[child] == Visit::NotYet {
                path.push((child, site.catalogs[child].children.iter()));
            }
        }
    }
    found
}
