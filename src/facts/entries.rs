//! Catalogs and their entries. A site can have very many, so little is kept of each, and the rest is worked out on demand.

use super::anchoring::{self, Anchor, Authority};
use super::defects::{self, Defect};
use super::names::{self, Slip};
use super::trust::{self, Endorsement};
use super::{Basis, Facts, Observations, Subject};
use crate::document::{Kind, Node};
use crate::profiles::specs::{Check, Spec};
use crate::site::claims::Claimant;
use crate::site::urn::{Urn, UrnFault};
use crate::site::{Catalog, EntryView, Refusal};

/// The few facts that are stored for each entry.
#[derive(Clone, Copy)]
pub struct Summary {
    /// A bit for each spec whose schema rejects it.
    rejected_by: u8,
    anchor: Anchor,
    pub endorsement: Endorsement,
}

impl Summary {
    pub fn is_rejected_by(&self, spec: Spec) -> bool {
        self.rejected_by & (1 << spec as u8) != 0
    }
}

/// An entry with all its facts, which is what an entry rule is given.
pub struct Entry<'a> {
    view: EntryView<'a>,
    /// `None` if the identifier has neither the current nor the outdated prefix.
    pub urn: Option<Urn<'a>>,
    /// How the identifier breaks the grammar of a chosen spec.
    pub urn_fault: Option<UrnFault>,
    pub anchor: Anchor,
    pub slips: Vec<Slip<'a>>,
    /// How the entry breaks the schemas of the chosen specs.
    pub defects: Vec<Defect<'a>>,
}

impl<'a> std::ops::Deref for Entry<'a> {
    type Target = EntryView<'a>;

    fn deref(&self) -> &EntryView<'a> {
        &self.view
    }
}

/// A catalog's top-level object with its facts, which is what a catalog rule is given.
pub struct Root<'a> {
    pub catalog: &'a Catalog,
    pub node: Node<'a>,
    pub slips: Vec<Slip<'a>>,
    pub defects: Vec<Defect<'a>>,
}

impl<'a> Facts<'a> {
    pub fn entry(&self, index: usize) -> Entry<'a> {
        let view = self.site.entry(index);
        let summary = self.summaries[index];
        let urn = view.identifier.and_then(|identifier| Urn::parse(identifier.text()));
        let faults = self.profiles().filter_map(|profile| urn?.fault(profile.urn_grammar?));
        let rejecting = self.options.specs.iter().filter(|&&spec| summary.is_rejected_by(spec));
        Entry {
            urn,
            // Extra segments are the mildest fault, so any other comes first.
            urn_fault: faults.min_by_key(|fault| *fault == UrnFault::ExtraSegments),
            anchor: summary.anchor,
            slips: if view.has_unusual { names::slips(view.node, names::ENTRY) } else { Vec::new() },
            defects: rejecting.flat_map(|spec| defects::of_entry(spec.profile(), index, view.node)).collect(),
            view,
        }
    }

    /// `None` for a document that does not parse, and for entries in a page.
    pub fn root(&self, index: usize) -> Option<Root<'a>> {
        let catalog = &self.site.catalogs[index];
        let mut root = Root { catalog, node: catalog.root()?, slips: Vec::new(), defects: Vec::new() };
        if catalog.is_readable() {
            let profiles = self.profiles().filter(|profile| catalog.depth == 0 || profile.checks(Check::NestedRoots));
            root.defects.extend(profiles.flat_map(|profile| defects::of_root(profile, root.node)));
            root.slips.extend(names::slips(root.node, names::ROOT));
            if let Some(host) = root.node.get("host") {
                root.slips.extend(names::slips(host, names::HOST));
            }
        }
        Some(root)
    }
}

pub(super) fn observe<'a>(basis: &Basis<'a>, seen: &mut Observations<'a>) -> Vec<Summary> {
    let site = basis.site;
    let authorities = anchoring::authorities(basis, seen);
    for root in site.catalogs.iter().filter(|catalog| catalog.is_readable()).filter_map(Catalog::root) {
        observe_host_urls(basis, root, seen);
    }
    let batches = basis.pool.batches(site.entries.len(), |batch| {
        let mut observed = Observations::default();
        let mut summaries = Vec::with_capacity(batch.len());
        for index in batch {
            let authority = &authorities[site.entries[index].catalog as usize];
            summaries.push(summarise(basis, &site.entry(index), authority, &mut observed));
        }
        (summaries, observed)
    });
    let mut summaries = Vec::with_capacity(site.entries.len());
    for (batch, observed) in batches {
        summaries.extend(batch);
        seen.append(observed);
    }
    summaries
}

fn summarise<'a>(
    basis: &Basis<'a>,
    entry: &EntryView<'a>,
    authority: &Authority,
    seen: &mut Observations<'a>,
) -> Summary {
    let mut rejected_by = 0;
    for spec in Spec::ALL {
        if !spec.profile().schema.entry.accepts(entry.node) {
            rejected_by |= 1 << spec as u8;
        }
    }
    let endorsement = if entry.has_trust { trust::check_entry(basis, entry, seen) } else { Endorsement::None };
    let anchor = anchoring::anchor(basis.site, entry, authority, endorsement, seen);
    if let Some(url) = entry.url.filter(|url| url.kind() == Kind::String) {
        let scope = &basis.site.scope;
        match scope.screen(url.text(), scope.is_sample(entry.publisher())) {
            // An entry that was copied from a template is reported once, for its placeholder publisher.
            Err(Refusal::Placeholder(_)) if anchor == Anchor::Placeholder => {}
            screened => seen.url(Subject::Entry(entry.index), scope, url, screened.as_ref()),
        }
    }
    Summary { rejected_by, anchor, endorsement }
}

/// Records the URLs in `host` that must not be published. Malformed ones are left to the schema.
fn observe_host_urls(basis: &Basis, root: Node, seen: &mut Observations) {
    let scope = &basis.site.scope;
    for url in ["documentationUrl", "logoUrl"].into_iter().filter_map(|name| root.get("host")?.string(name)) {
        let checked = scope.screen(url.text(), Claimant::Root(root).is_sample(scope));
        if let Err(refusal @ (Refusal::Password(_) | Refusal::Placeholder(_) | Refusal::Private(_))) = checked {
            seen.refused_url(Subject::Site, url, &refusal);
        }
    }
}
