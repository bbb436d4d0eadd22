//! Runs each rule over the things that it looks at.

use super::coverage::{Coverage, Sight};
use super::limits::Shortfall;
use super::sink::{Output, Sink};
use super::{Finding, Rule, sealed};
use crate::document::{Node, Place};
use crate::facts::a2a_interfaces::A2aInterfaceMismatch;
use crate::facts::artifacts::ArtifactDocument;
use crate::facts::defects::SchemaDefect;
use crate::facts::entries::{CatalogFacts, EntryFacts};
use crate::facts::failed_requests::FailedRequest;
use crate::facts::mcp::ProbedRemote;
use crate::facts::nesting::{self, NestedCatalog};
use crate::facts::registries::RegistryFacts;
use crate::facts::tools::ServerTools;
use crate::facts::trust::digests::DigestFault;
use crate::facts::trust::manifests::ManifestFault;
use crate::facts::trust::{CheckedSignature, DidFault};
use crate::facts::{DocumentText, Facts, ServedRequest, SkippedCheck, Subject, WrittenUrl};
use crate::site::{CatalogPointer, Site, StartingPoint};

/// Defects of one entry or root.
const MAX_DEFECTS: usize = 50;

pub struct Judgement {
    /// All of them, before any precedence, ignore or folding.
    pub findings: Vec<Finding>,
    pub omissions: Vec<SkippedCheck>,
    pub coverage: Coverage,
}

macro_rules! scopes {
    ($($(#[$doc:meta])* $scope:ident: $item:ty => $sight:ident,)*) => {
        /// For each kind of thing, the rules that look at it.
        #[derive(Default)]
        pub struct Plan {
            $($(#[$doc])* pub $scope: Vec<(Rule, fn(&$item, &Facts, &mut Sink))>,)*
        }

        impl Plan {
            /// Each rule that will run, with how far a run must see to show it all of its scope.
            fn sights(&self) -> Vec<(Rule, Sight)> {
                let mut sights = Vec::new();
                $(sights.extend(self.$scope.iter().map(|(rule, _)| (*rule, Sight::$sight)));)*
                sights
            }
        }
    };
}

scopes! {
    site: Site => Catalogs,
    pointer: CatalogPointer => Pointers,
    catalog_miss: FailedRequest => Pointers,
    root: CatalogFacts => Catalogs,
    nest: NestedCatalog => Catalogs,
    entry: EntryFacts => Catalogs,
    defect: SchemaDefect => Catalogs,
    /// An entry, for rules that read its artifact too.
    listing: EntryFacts => Contents,
    link_miss: FailedRequest => Links,
    probe_miss: FailedRequest => Endpoints,
    serving: ServedRequest => Contents,
    text: DocumentText => Contents,
    url: WrittenUrl => Contents,
    content: ArtifactDocument => Contents,
    leak: Node => Contents,
    /// An entry, for rules that read what its server answered.
    probed_listing: EntryFacts => Endpoints,
    remote: ProbedRemote => Endpoints,
    tools: ServerTools => Endpoints,
    agent: A2aInterfaceMismatch => Endpoints,
    registry: RegistryFacts => Endpoints,
    digest: DigestFault => Contents,
    did: DidFault => Contents,
    manifest: ManifestFault => Catalogs,
    signature: CheckedSignature => Contents,
    shortfall: Shortfall => Endpoints,
}

/// Calls each rule of a scope on one item.
macro_rules! visit {
    ($rules:expr, $subject:expr, $item:expr, $facts:expr, $output:expr) => {
        for (rule, check) in &$rules {
            check($item, $facts, &mut Sink::new(*rule, $subject, $output));
        }
    };
}

struct Run<'f, 'a> {
    facts: &'f Facts<'a>,
    output: Output,
    /// Some things were not judged, because there were too many findings.
    is_full: bool,
}

pub fn judge(facts: &Facts) -> Judgement {
    let (plan, site, seen) = (Plan::new(facts).less_stand_in(facts.site), facts.site, &facts.observations);
    let mut run = Run { facts, output: Output::default(), is_full: false };
    macro_rules! visit_observed {
        ($($scope:ident in $list:ident),*) => {$(
            run.each(seen.$list.len(), |index, output| {
                let (subject, item) = &seen.$list[index];
                visit!(plan.$scope, *subject, item, facts, output);
            });
        )*};
    }

    visit!(plan.site, Subject::Site, site, facts, &mut run.output);
    for pointer in site.discovery.pointers.iter().chain(&site.discovery.registries) {
        visit!(plan.pointer, Subject::Site, pointer, facts, &mut run.output);
    }
    for nest in &nesting::nests(site) {
        visit!(plan.nest, Subject::Entry(nest.entry), nest, facts, &mut run.output);
    }
    visit_observed!(catalog_miss in failed_catalog_requests, serving in served_requests, text in texts);
    run.each(site.catalogs.len(), |index, output| plan.visit_root(index, facts, output));
    run.each(site.entries.len(), |index, output| plan.visit_entry(index, facts, output));
    visit_observed!(url in urls, link_miss in failed_link_requests, leak in leaks, content in contents);
    visit_observed!(probe_miss in failed_probe_requests, remote in remotes, registry in registries);
    visit_observed!(tools in listings, agent in agents);
    visit_observed!(digest in digests, did in dids, manifest in manifests, signature in signatures);

    let shortfalls = run.shortfalls();
    for shortfall in &shortfalls {
        visit!(plan.shortfall, Subject::Site, shortfall, facts, &mut run.output);
    }
    let Output { mut findings, omissions } = run.output;
    for finding in findings.iter_mut().filter(|finding| site.is_synthetic(&finding.place.document)) {
        finding.place = Place::whole(site.address.clone());
    }
    sealed::mark_fixes(site, &mut findings);
    let hindered = omissions.iter().map(|(rule, _)| *rule);
    let coverage = Coverage::new(plan.sights(), hindered, !shortfalls.is_empty());
    Judgement { findings, omissions: omissions.into_iter().map(|(_, omission)| omission).collect(), coverage }
}

impl Plan {
    /// The entry that stands in for a catalog's is ours, so what it says is not judged.
    fn less_stand_in(mut self, site: &Site) -> Self {
        if site.starting_point == StartingPoint::Artifact {
            self.entry.retain(|(rule, _)| *rule == Rule::NotChecked);
            self.defect.clear();
        }
        self
    }

    fn visit_root(&self, index: usize, facts: &Facts, output: &mut Output) {
        if let Some(root) = facts.root(index) {
            self.visit_defects(Subject::Site, &root.defects, facts, output);
            visit!(self.root, Subject::Site, &root, facts, output);
        }
    }

    fn visit_entry(&self, index: usize, facts: &Facts, output: &mut Output) {
        let (entry, subject) = (facts.entry(index), Subject::Entry(index));
        self.visit_defects(subject, &entry.defects, facts, output);
        if entry.node.is_object() {
            visit!(self.entry, subject, &entry, facts, output);
            visit!(self.listing, subject, &entry, facts, output);
            visit!(self.probed_listing, subject, &entry, facts, output);
        }
    }

    fn visit_defects(&self, subject: Subject, defects: &[SchemaDefect], facts: &Facts, output: &mut Output) {
        for defect in defects.iter().take(MAX_DEFECTS) {
            visit!(self.defect, subject, defect, facts, output);
        }
        if let Some(defect) = defects.get(MAX_DEFECTS) {
            let uri = &defect.violation.node.document().address.uri;
            output
                .omissions
                .push((Rule::Schema, SkippedCheck::past_limit("schema", uri, MAX_DEFECTS, "faults of one object")));
        }
    }
}

impl Run<'_, '_> {
    /// Judges items in parallel, with the outcome of judging them in order.
    fn each(&mut self, count: usize, judge: impl Fn(usize, &mut Output) + Sync) {
        let (facts, limit) = (self.facts, self.facts.options.limits.max_items());
        let mut batches = facts.pool.batches(count, |batch| {
            let mut output = Output::default();
            for index in batch {
                if index % 16 == 0 && facts.clock.is_late() {
                    break;
                }
                judge(index, &mut output);
            }
            output
        });
        while !self.is_full
            && let Some(batch) = batches.next()
        {
            self.output.findings.extend(batch.findings);
            self.output.omissions.extend(batch.omissions);
            self.is_full = self.output.findings.len() > limit;
        }
        self.output.findings.truncate(limit);
    }

    fn shortfalls(&self) -> Vec<Shortfall> {
        let site = self.facts.site;
        let found = [
            site.exhausted.map(Shortfall::Budget),
            site.truncated.then_some(Shortfall::Entries),
            self.is_full.then_some(Shortfall::Findings),
            self.facts.clock.ran_out().then_some(Shortfall::Time),
        ];
        found.into_iter().flatten().collect()
    }
}
