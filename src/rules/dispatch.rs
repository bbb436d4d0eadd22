//! Runs each rule over the things that it looks at.

use super::coverage::{Coverage, RequiredDepth};
use super::limits::Shortfall;
use super::sink::{Output, Sink};
use super::{Finding, Rule, signed_content};
use crate::document::{Node, Place};
use crate::facts::a2a_interfaces::A2aInterfaceMismatch;
use crate::facts::artifacts::ArtifactDocument;
use crate::facts::defects::SchemaDefect;
use crate::facts::entries::{CatalogFacts, EntryFacts};
use crate::facts::failed_requests::FailedRequest;
use crate::facts::mcp::ProbedRemote;
use crate::facts::nesting::{self, NestedCatalog};
use crate::facts::registries::RegistryFacts;
use crate::facts::tokens::MissingToken;
use crate::facts::tools::ServerTools;
use crate::facts::trust::digests::DigestFault;
use crate::facts::trust::manifests::ManifestFault;
use crate::facts::trust::{CheckedSignature, DidFault};
use crate::facts::{DocumentText, Facts, ServedRequest, SkippedCheck, Subject, WrittenUrl};
use crate::site::{CatalogPointer, Site, StartingPoint};

/// The most schema defects that are reported for one entry or root.
const MAX_DEFECTS: usize = 50;

/// What the rules found on one site.
pub struct RuleResults {
    /// No finding has yet been hidden, ignored or merged with a duplicate.
    pub findings: Vec<Finding>,
    pub skipped_checks: Vec<SkippedCheck>,
    pub coverage: Coverage,
}

/// Declares the scopes. A scope is a kind of item that rules check, and each line reads `name: Item => RequiredDepth`.
macro_rules! scopes {
    ($($(#[$doc:meta])* $scope:ident: $item:ty => $depth:ident,)*) => {
        /// For each kind of thing, the rules that look at it.
        #[derive(Default)]
        pub struct RulesByScope {
            $($(#[$doc])* pub $scope: Vec<(Rule, fn(&$item, &Facts, &mut Sink))>,)*
        }

        impl RulesByScope {
            /// The enabled rules, each with the depth that collection must reach for it to check everything.
            fn required_depths(&self) -> Vec<(Rule, RequiredDepth)> {
                let mut required_depths = Vec::new();
                $(required_depths.extend(self.$scope.iter().map(|(rule, _)| (*rule, RequiredDepth::$depth)));)*
                required_depths
            }
        }
    };
}

scopes! {
    site: Site => Catalogs,
    pointer: CatalogPointer => Pointers,
    failed_catalog: FailedRequest => Pointers,
    root: CatalogFacts => Catalogs,
    nested: NestedCatalog => Catalogs,
    entry: EntryFacts => Catalogs,
    defect: SchemaDefect => Catalogs,
    /// An entry, for rules that read its artifact too.
    entry_with_artifact: EntryFacts => Contents,
    failed_link: FailedRequest => Links,
    failed_probe: FailedRequest => Endpoints,
    serving: ServedRequest => Contents,
    text: DocumentText => Contents,
    url: WrittenUrl => Contents,
    content: ArtifactDocument => Contents,
    leak: Node => Contents,
    /// An entry, for rules that read what its server answered.
    entry_with_server: EntryFacts => Endpoints,
    remote: ProbedRemote => Endpoints,
    missing_token: MissingToken => Endpoints,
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

/// The state of one pass of the rules over a site.
struct Run<'f, 'a> {
    facts: &'f Facts<'a>,
    output: Output,
    /// Some things were not checked, because there were too many findings.
    is_full: bool,
}

/// Runs every rule that applies to the site.
pub fn run(facts: &Facts) -> RuleResults {
    let site = facts.site;
    let observations = &facts.observations;
    let rules = RulesByScope::new(facts).without_synthetic_entry_rules(site);
    let mut run = Run { facts, output: Output::default(), is_full: false };
    macro_rules! visit_observed {
        ($($scope:ident in $list:ident),*) => {$(
            run.check_each(observations.$list.len(), |index, output| {
                let (subject, item) = &observations.$list[index];
                visit!(rules.$scope, *subject, item, facts, output);
            });
        )*};
    }

    visit!(rules.site, Subject::Site, site, facts, &mut run.output);
    for pointer in site.discovery.pointers.iter().chain(&site.discovery.registries) {
        visit!(rules.pointer, Subject::Site, pointer, facts, &mut run.output);
    }
    for nested in &nesting::nested_catalogs(site) {
        visit!(rules.nested, Subject::Entry(nested.entry), nested, facts, &mut run.output);
    }
    visit_observed!(failed_catalog in failed_catalog_requests, serving in served_requests, text in texts);
    run.check_each(site.catalogs.len(), |index, output| rules.visit_root(index, facts, output));
    run.check_each(site.entries.len(), |index, output| rules.visit_entry(index, facts, output));
    visit_observed!(url in urls, failed_link in failed_link_requests, leak in leaks, content in contents);
    visit_observed!(failed_probe in failed_probe_requests, remote in remotes, registry in registries);
    visit_observed!(missing_token in missing_tokens);
    visit_observed!(tools in listings, agent in agents);
    visit_observed!(digest in digests, did in dids, manifest in manifests, signature in signatures);

    let shortfalls = run.shortfalls();
    for shortfall in &shortfalls {
        visit!(rules.shortfall, Subject::Site, shortfall, facts, &mut run.output);
    }
    let Output { mut findings, skipped_checks } = run.output;
    for finding in findings.iter_mut().filter(|finding| site.is_synthetic(&finding.place.document)) {
        finding.place = Place::whole(site.address.clone());
    }
    for finding in &mut findings {
        finding.drop_related(|place| site.is_synthetic(&place.document));
    }
    signed_content::mark_fixes(site, &mut findings);
    let incomplete = skipped_checks.iter().map(|(rule, _)| *rule);
    let coverage = Coverage::new(rules.required_depths(), incomplete, !shortfalls.is_empty());
    RuleResults { findings, skipped_checks: skipped_checks.into_iter().map(|(_, skipped)| skipped).collect(), coverage }
}

impl RulesByScope {
    /// A single artifact is checked through an entry that we made up, so that entry's own content is not checked.
    fn without_synthetic_entry_rules(mut self, site: &Site) -> Self {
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
        let entry = facts.entry(index);
        let subject = Subject::Entry(index);
        self.visit_defects(subject, &entry.defects, facts, output);
        if entry.node.is_object() {
            visit!(self.entry, subject, &entry, facts, output);
            visit!(self.entry_with_artifact, subject, &entry, facts, output);
            visit!(self.entry_with_server, subject, &entry, facts, output);
        }
    }

    fn visit_defects(&self, subject: Subject, defects: &[SchemaDefect], facts: &Facts, output: &mut Output) {
        for defect in defects.iter().take(MAX_DEFECTS) {
            visit!(self.defect, subject, defect, facts, output);
        }
        if let Some(defect) = defects.get(MAX_DEFECTS) {
            let uri = &defect.violation.node.document().address.uri;
            output
                .skipped_checks
                .push((Rule::Schema, SkippedCheck::past_limit("schema", uri, MAX_DEFECTS, "faults of one object")));
        }
    }
}

impl Run<'_, '_> {
    /// Checks `count` items in parallel, with the same result as checking them in order.
    fn check_each(&mut self, count: usize, check: impl Fn(usize, &mut Output) + Sync) {
        let facts = self.facts;
        let limit = facts.options.limits.max_items();
        let mut batches = facts.pool.batches(count, |batch| {
            let mut output = Output::default();
            for index in batch {
                if index % 16 == 0 && facts.clock.is_late() {
                    break;
                }
                check(index, &mut output);
            }
            output
        });
        while !self.is_full
            && let Some(batch) = batches.next()
        {
            self.output.findings.extend(batch.findings);
            self.output.skipped_checks.extend(batch.skipped_checks);
            self.is_full = self.output.findings.len() > limit;
        }
        self.output.findings.truncate(limit);
    }

    fn shortfalls(&self) -> Vec<Shortfall> {
        let site = self.facts.site;
        let mut found = Vec::new();
        if let Some(budget) = site.exhausted {
            found.push(Shortfall::Budget(budget));
        }
        if site.truncated {
            found.push(Shortfall::Entries);
        }
        if self.is_full {
            found.push(Shortfall::Findings);
        }
        if self.facts.clock.ran_out() {
            found.push(Shortfall::Time);
        }
        found
    }
}
