//! Catalogs and their entries. A site can have very many, so little is kept of each, and the rest is worked out on demand.

use super::anchoring::{self, CatalogAuthority, PublisherAnchor};
use super::defects::{self, SchemaDefect};
use super::misspellings::{self, Misspelling};
use super::trust::{self, Endorsement};
use super::{FactInputs, Facts, Observations, Subject};
use crate::document::{Kind, Node};
use crate::profiles::specs::{Check, Spec};
use crate::site::claims::TrustHolder;
use crate::site::urn::{Urn, UrnFault};
use crate::site::{Catalog, EntryView, UrlRefusal};

/// The few facts that are stored for each entry.
#[derive(Clone, Copy)]
pub struct EntrySummary {
    /// A bit for each spec whose schema rejects it.
    rejected_by: u8,
    anchor: PublisherAnchor,
    pub endorsement: Endorsement,
}

impl EntrySummary {
    pub fn is_rejected_by(&self, spec: Spec) -> bool {
        self.rejected_by & (1 << spec as u8) != 0
    }
}

/// An entry with all its facts, which is what an entry rule is given.
pub struct EntryFacts<'a> {
    view: EntryView<'a>,
    /// `None` if the identifier has neither the current nor the outdated prefix.
    pub urn: Option<Urn<'a>>,
    /// How the identifier breaks the grammar of a chosen spec.
    pub urn_fault: Option<UrnFault>,
    pub anchor: PublisherAnchor,
    pub misspellings: Vec<Misspelling<'a>>,
    /// How the entry breaks the schemas of the chosen specs.
    pub defects: Vec<SchemaDefect<'a>>,
}

impl<'a> std::ops::Deref for EntryFacts<'a> {
    type Target = EntryView<'a>;

    fn deref(&self) -> &EntryView<'a> {
        &self.view
    }
}

/// A catalog's top-level object with its facts, which is what a catalog rule is given.
pub struct CatalogFacts<'a> {
    pub catalog: &'a Catalog,
    pub node: Node<'a>,
    pub misspellings: Vec<Misspelling<'a>>,
    pub defects: Vec<SchemaDefect<'a>>,
}

impl<'a> Facts<'a> {
    pub fn entry(&self, index: usize) -> EntryFacts<'a> {
        let view = self.site.entry(index);
        let summary = self.summaries[index];
        let urn = view.identifier.and_then(|identifier| Urn::parse(identifier.text()));
        let faults = self.profiles().filter_map(|profile| urn?.fault(profile.urn_grammar?));
        let rejecting = self.options.specs.iter().filter(|&&spec| summary.is_rejected_by(spec));
        EntryFacts {
            urn,
            urn_fault: gravest(faults),
            anchor: summary.anchor,
            misspellings: if view.has_uncommon_member {
                misspellings::find(view.node, misspellings::ENTRY)
            } else {
                Vec::new()
            },
            defects: rejecting.flat_map(|spec| defects::of_entry(spec.profile(), index, view.node)).collect(),
            view,
        }
    }

    /// `None` for a document that does not parse, and for entries in a page.
    pub fn root(&self, index: usize) -> Option<CatalogFacts<'a>> {
        let catalog = &self.site.catalogs[index];
        let mut root = CatalogFacts { catalog, node: catalog.root()?, misspellings: Vec::new(), defects: Vec::new() };
        if catalog.is_readable() {
            let profiles = self.profiles().filter(|profile| catalog.depth == 0 || profile.checks(Check::NestedRoots));
            root.defects.extend(profiles.flat_map(|profile| defects::of_root(profile, root.node)));
            root.misspellings.extend(misspellings::find(root.node, misspellings::ROOT));
            if let Some(host) = root.node.get("host") {
                root.misspellings.extend(misspellings::find(host, misspellings::HOST));
            }
        }
        Some(root)
    }
}

pub(super) fn observe<'a>(inputs: &FactInputs<'a>, observations: &mut Observations<'a>) -> Vec<EntrySummary> {
    let site = inputs.site;
    let authorities = anchoring::authorities(inputs, observations);
    for root in site.catalogs.iter().filter(|catalog| catalog.is_readable()).filter_map(Catalog::root) {
        observe_host_urls(inputs, root, observations);
    }
    let batches = inputs.pool.batches(site.entries.len(), |batch| {
        let mut observed = Observations::default();
        let mut summaries = Vec::with_capacity(batch.len());
        for index in batch {
            let authority = &authorities[site.entries[index].catalog as usize];
            summaries.push(summarise(inputs, &site.entry(index), authority, &mut observed));
        }
        (summaries, observed)
    });
    let mut summaries = Vec::with_capacity(site.entries.len());
    for (batch, observed) in batches {
        summaries.extend(batch);
        observations.append(observed);
    }
    summaries
}

fn summarise<'a>(
    inputs: &FactInputs<'a>,
    entry: &EntryView<'a>,
    authority: &CatalogAuthority,
    observations: &mut Observations<'a>,
) -> EntrySummary {
    let mut rejected_by = 0;
    for spec in Spec::ALL {
        if !spec.profile().schema.entry.accepts(entry.node) {
            rejected_by |= 1 << spec as u8;
        }
    }
    let endorsement = if entry.has_trust { trust::check_entry(inputs, entry, observations) } else { Endorsement::None };
    let anchor = anchoring::anchor(inputs.site, entry, authority, endorsement, observations);
    if let Some(url) = entry.url.filter(|url| url.kind() == Kind::String) {
        let scope = &inputs.site.scope;
        match scope.check_absolute_url(url.text(), scope.placeholders(entry.publisher())) {
            // An entry that was copied from a template is reported once, for its placeholder publisher.
            Err(UrlRefusal::Placeholder(_)) if anchor == PublisherAnchor::Placeholder => {}
            checked => observations.record_url(Subject::Entry(entry.index), scope, url, checked.as_ref()),
        }
    }
    EntrySummary { rejected_by, anchor, endorsement }
}

/// Extra segments are the mildest fault, so any other comes first.
fn gravest(faults: impl Iterator<Item = UrnFault>) -> Option<UrnFault> {
    let mut mildest = None;
    for fault in faults {
        if fault != UrnFault::ExtraSegments {
            return Some(fault);
        }
        mildest = Some(fault);
    }
    mildest
}

/// Records the URLs in `host` that must not be published. Malformed ones are left to the schema.
fn observe_host_urls(inputs: &FactInputs, root: Node, observations: &mut Observations) {
    let scope = &inputs.site.scope;
    for url in ["documentationUrl", "logoUrl"].into_iter().filter_map(|name| root.get("host")?.string(name)) {
        let checked = scope.check_absolute_url(url.text(), TrustHolder::Root(root).placeholders(scope));
        if let Err(refusal @ (UrlRefusal::Password(_) | UrlRefusal::Placeholder(_) | UrlRefusal::Private(_))) = checked
        {
            observations.record_refused_url(Subject::Site, url, &refusal);
        }
    }
}
