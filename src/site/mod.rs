//! What collection found: catalogs, entries and artifacts, and the answer to every request.

pub mod artifact;
mod catalog;
pub mod claims;
pub mod did;
mod discovery;
mod error_message;
mod fetched;
pub mod mcp;
pub mod media_type;
pub mod probe;
mod scope;
pub mod standard_paths;
pub mod token;
pub mod urn;

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use url::Url;

pub use artifact::Artifact;
pub use catalog::{Catalog, CatalogForm, ChildCatalog, EntryIndexes, EntryView, OLD_NAMES};
pub use discovery::{CatalogPointer, Discovery, Mechanism, MechanismSet, RobotsFile, UnreadMechanisms};
pub use fetched::{FetchOutcome, Fetched, Response};
pub use scope::{Placeholders, SiteScope, UrlRefusal};

use crate::document::{Address, Document, Node};
use crate::site::claims::TrustHolder;
use crate::transport::{AddressSource, CertificateValidity, HostedFolder, Skip};

/// What kind of target a site was collected from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StartingPoint {
    /// The target is a site, whose catalogs were discovered from this base URL.
    Site(Url),
    /// The target is the URL of one catalog.
    CatalogUrl(Url),
    /// The target is a catalog file.
    File,
    /// The target is one endpoint, card or document. The only entry is a synthetic one that the linter wrote for it.
    Artifact,
}

/// A URL that was asked for, and the document it gave.
#[derive(Clone)]
pub struct FetchedDocument {
    pub fetched: Arc<Fetched>,
    /// The parsed body. URLs that served the same bytes share one document.
    pub document: Option<Arc<Document>>,
}

impl FetchedDocument {
    pub fn root(&self) -> Option<Node<'_>> {
        self.document.as_ref()?.root()
    }
}

/// The build that `--expect` names.
#[derive(Default)]
pub struct ExpectedBuild {
    /// Each of its documents, and what the live site gave for it.
    pub documents: Vec<(FetchedDocument, FetchedDocument)>,
    pub pointers: Vec<CatalogPointer>,
}

/// Everything that was collected for one target. It holds raw answers, and `Facts` works out what they mean.
///
/// Catalogs, entries and artifacts refer to each other by their indexes in the lists here.
pub struct Site {
    pub starting_point: StartingPoint,
    /// The target itself, for findings that have no better place.
    pub address: Address,
    pub scope: SiteScope,
    /// The site was read over HTTP, not from files.
    pub live: bool,
    /// The files, host and build, if the target is a directory.
    pub folder: Option<Arc<HostedFolder>>,
    /// Why endpoints were left unprobed, if the kind of run is the reason.
    pub unprobed: Option<&'static str>,
    pub discovery: Discovery,
    pub catalogs: Vec<Catalog>,
    /// The entries of all catalogs, with each catalog's entries next to each other.
    pub entries: Vec<EntryIndexes>,
    /// A catalog's entries were left out, because there are too many.
    pub truncated: bool,
    pub artifacts: Vec<Artifact>,
    /// What the site gave at each path where clients ask for a document directly.
    pub standard_answers: Vec<standard_paths::StandardAnswer>,
    /// Each URL that was requested as a catalog, with the request and the index of the catalog that it gave.
    pub catalog_urls: HashMap<Url, (Arc<Fetched>, Option<usize>)>,
    /// What artifacts and trust members refer to: a skill in an index, a key, an attestation.
    pub referenced: HashMap<Url, FetchedDocument>,
    pub probes: probe::Probes,
    /// One for each server of `--client-credentials` that could be contacted.
    pub token_attempts: Vec<token::TokenAttempt>,
    pub expected: ExpectedBuild,
    /// The validity of each HTTPS server's certificate, by the server's root URL.
    pub certificates: BTreeMap<Url, CertificateValidity>,
    /// The cards, OpenAPI documents and skills in a directory, whether or not they are listed.
    pub published: Vec<Arc<Document>>,
    /// The public side of each `--map` that no request matched.
    pub unused_maps: Vec<Url>,
    /// The budget that ran out, if one did.
    pub exhausted: Option<Skip>,
}

impl Site {
    pub fn new(starting_point: StartingPoint, address: Address, scope: SiteScope) -> Self {
        Self {
            starting_point,
            address,
            scope,
            live: false,
            folder: None,
            unprobed: None,
            discovery: Discovery::default(),
            catalogs: Vec::new(),
            entries: Vec::new(),
            truncated: false,
            artifacts: Vec::new(),
            standard_answers: Vec::new(),
            catalog_urls: HashMap::default(),
            referenced: HashMap::default(),
            probes: probe::Probes::default(),
            token_attempts: Vec::new(),
            expected: ExpectedBuild::default(),
            certificates: BTreeMap::new(),
            published: Vec::new(),
            unused_maps: Vec::new(),
            exhausted: None,
        }
    }

    /// Whether the site's address was only taken from its own catalog, and so proves nothing about that catalog.
    pub fn has_inferred_address(&self) -> bool {
        self.folder.as_ref().is_some_and(|folder| folder.address_source == Some(AddressSource::Catalog))
    }

    pub fn entry(&self, index: usize) -> EntryView<'_> {
        let catalog = &self.catalogs[self.entries[index].catalog as usize];
        EntryView::new(index, catalog, catalog.entry_node(index))
    }

    fn entry_node(&self, index: usize) -> Node<'_> {
        self.catalogs[self.entries[index].catalog as usize].entry_node(index)
    }

    /// Whether an entry lacks `url`. This quick test saves building an `EntryView` for most entries of a large file.
    pub fn may_be_inline(&self, index: usize) -> bool {
        !self.entry_node(index).has("url")
    }

    /// Every catalog root, and every entry that has a trust manifest.
    pub fn trust_holders(&self) -> impl Iterator<Item = TrustHolder<'_>> {
        let roots = self
            .catalogs
            .iter()
            .filter(|catalog| catalog.is_readable())
            .filter_map(Catalog::root)
            .map(TrustHolder::Root);
        let has_manifest =
            |&index: &usize| self.entry_node(index).members().any(|(key, _)| key.text().starts_with("trustManifest"));
        roots.chain((0..self.entries.len()).filter(has_manifest).map(|index| TrustHolder::from(&self.entry(index))))
    }

    /// Whether we wrote this document ourselves, so that no finding should point into it.
    pub fn is_synthetic(&self, document: &Arc<Document>) -> bool {
        self.starting_point == StartingPoint::Artifact && Arc::ptr_eq(&self.catalogs[0].document, document)
    }

    pub fn artifact_of(&self, entry: usize) -> Option<&Artifact> {
        self.entries[entry].artifact.map(|index| &self.artifacts[index as usize])
    }

    /// Whether any document was read that has entries to judge, or an empty list of them.
    pub fn has_catalog(&self) -> bool {
        self.catalogs.iter().any(Catalog::is_readable)
    }

    /// A catalog and all that it nests, each once.
    pub fn reachable(&self, root: usize) -> Vec<usize> {
        let mut found = vec![root];
        let mut visited = HashSet::from_iter([root]);
        let mut next = 0;
        while let Some(&catalog) = found.get(next) {
            for child in &self.catalogs[catalog].children {
                if visited.insert(child.catalog) {
                    found.push(child.catalog);
                }
            }
            next += 1;
        }
        found
    }
}
