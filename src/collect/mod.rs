//! The only place that asks for anything. It goes level by level, so that timing never decides what is checked.

pub mod a2a;
mod artifacts;
mod budget;
mod cache;
mod catalogs;
mod clock;
pub mod discovery;
mod documents;
mod expect;
mod fetch;
mod head_start;
mod hop;
pub mod mcp;
mod probes;
pub mod published;
mod registry;
pub mod services;
mod single;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashMap;
use url::Url;

pub use artifacts::MAX_LEVELS;
pub use documents::Overlay;
pub use fetch::{Fetcher, ORIGIN, Read};

use crate::document::{Address, Document, Language};
use crate::files::read_limited;
use crate::hosting::{Deployment, Wishes};
use crate::options::{Aim, Options};
use crate::site::{CatalogForm, Site, SiteScope, StartingPoint};
use crate::target::{Location, Target};
use crate::transport::{FolderTransport, HostedFolder, Router, Shared, StandIn};
use crate::web::{as_base, under};
use documents::Documents;

/// One target, opened. It can be collected again without asking twice for a document.
pub struct Collector<'a> {
    pub options: &'a Options,
    pub target: &'a Target,
    pub fetcher: Fetcher,
    address: Address,
    /// A file's or standard input's content.
    input: Bytes,
    folder: Option<FolderTransport>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    Documents,
    Endpoints,
}

/// A site while it is being collected.
struct Work<'a> {
    options: &'a Options,
    fetcher: &'a Fetcher,
    documents: Documents<'a>,
    catalog_of_document: HashMap<*const Document, usize>,
    may_probe: bool,
    /// What cards said of the MCP endpoints that had a head start.
    probed: Vec<mcp::Claim>,
    site: Site,
}

impl<'a> Collector<'a> {
    /// Fails only on unreadable local input.
    pub fn open(target: &'a Target, options: &'a Options, shared: Option<&Arc<Shared>>) -> Result<Self, String> {
        let public = options.public_address.clone();
        let (mut input, mut base, mut stand_in) = (Vec::new(), public.clone(), None);
        let mut folder = None;
        let address = match &target.location {
            Location::Web(url) => {
                let own = if options.aim == Aim::Artifact { under(url, "/") } else { own_base(url, public.as_ref()) };
                stand_in = public.is_some().then(|| StandIn::Preview(own.clone()));
                base.get_or_insert(own);
                Address::named(url.as_str())
            }
            Location::Directory(path) => {
                let domain = public.as_ref().and_then(Url::host_str).map(String::from);
                let wishes = Wishes { host: options.host, purpose: options.purpose, domain };
                let deployment = Deployment::open(path, &wishes, Overlay::default())?;
                let named = || Url::parse(&format!("https://{}/", deployment.domain()?)).ok();
                let base = base.get_or_insert_with(|| named().unwrap_or_else(SiteScope::unknown_address_base)).clone();
                let hosted = HostedFolder::new(deployment, base, options.limits.deadline);
                let transport = folder.insert(FolderTransport::new(hosted));
                stand_in = Some(StandIn::Directory(Box::new(transport.clone())));
                Address::of_file(path.clone())
            }
            Location::File(path) => {
                input = read_file(path, options.limits.max_size)
                    .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
                Address::of_file(path.clone())
            }
            Location::Stdin => {
                input = read_limited(io::stdin(), 0, options.limits.max_size)
                    .map_err(|error| format!("cannot read standard input: {error}"))?;
                Address::named("-")
            }
        };
        let mut transport = Router::offline(base.clone(), stand_in, options.network.tracer.clone());
        if let Some(shared) = shared {
            transport = transport.connected(shared, target, options.online);
        }
        let scope = SiteScope { base, allow_private: options.network.allow_private };
        Ok(Self {
            options,
            target,
            fetcher: Fetcher::new(transport, scope, options.limits),
            address,
            input: input.into(),
            folder,
        })
    }

    /// Everything, down to the live endpoints.
    pub async fn collect(&self) -> Result<Site, String> {
        let mut site = self.gather(&Overlay::default(), Depth::Endpoints).await;
        if let Some(build) = &self.options.expect {
            expect::compare(self, build, &mut site).await?;
        }
        site.certificates = self.fetcher.certificates.borrow().clone();
        if let (Some(folder), Some(base)) = (&site.folder, &site.scope.base) {
            site.published = published::scan(&folder.deployment.folder(), base, &self.options.limits).documents;
        }
        site.exhausted = self.fetcher.budget.exhausted();
        Ok(site)
    }

    /// The documents only, as they would be with these contents.
    pub async fn collect_documents(&self, overlay: &Overlay) -> Site {
        let site = self.gather(overlay, Depth::Documents).await;
        Site { exhausted: self.fetcher.budget.exhausted(), ..site }
    }

    /// Why an endpoint that has no probe has none.
    fn unprobed(&self, depth: Depth) -> Option<&'static str> {
        match self.target.location {
            _ if depth == Depth::Documents => Some("only documents were read"),
            _ if !self.options.probe => Some("--no-probe was given"),
            Location::Directory(_) => Some("a directory has no live endpoints; pass --map to probe a running server"),
            Location::File(_) | Location::Stdin if !self.options.online => {
                Some("offline; pass --online to probe endpoints")
            }
            _ => None,
        }
    }

    async fn gather(&self, overlay: &Overlay, depth: Depth) -> Site {
        let mut site = Site::new(StartingPoint::File, self.address.clone(), self.fetcher.scope.clone());
        (site.live, site.unprobed) = (self.target.url().is_some(), self.unprobed(depth));
        if let Some(transport) = &self.folder {
            if transport.try_out(overlay) {
                self.fetcher.cache.forget_files();
            }
            site.folder = Some(transport.folder());
        }
        let mut work = Work {
            options: self.options,
            fetcher: &self.fetcher,
            documents: Documents::new(overlay, self.options.limits),
            catalog_of_document: HashMap::default(),
            may_probe: depth == Depth::Endpoints && self.options.probe,
            probed: Vec::new(),
            site,
        };
        match (&self.target.location, self.fetcher.scope.base.clone()) {
            (Location::Web(typed), _) => {
                let url = self.fetcher.transport.unpreviewed(typed.clone());
                work.site.address.url = Some(url.clone());
                if self.options.aim == Aim::Artifact {
                    work.start_at_artifact(url).await
                } else if self.names_a_catalog(&url).await {
                    work.start_at_catalog(url).await
                } else {
                    work.discover(url).await
                }
            }
            (Location::Directory(_), Some(base)) => work.discover(base).await,
            _ => {
                let (address, limits) = (self.address.clone(), self.options.limits);
                let document = match overlay.get(&address.uri).unwrap_or(&self.input) {
                    bytes if bytes.len() > limits.max_size => Document::oversized(address, limits.max_size),
                    bytes => Document::parse(address, bytes.clone(), Language::Json, limits.max_nodes()),
                };
                work.add_catalog(document, CatalogForm::Document, 0);
            }
        }
        work.follow_entries().await;
        work.probe().await;
        work.site
    }

    /// A URL that does not end in `/` or `.json` could be a site under a path or a catalog, so its answer decides.
    async fn names_a_catalog(&self, url: &Url) -> bool {
        if url.path().ends_with('/') || url.path().ends_with(".json") {
            return url.path().ends_with(".json");
        }
        let fetched = self.fetcher.get(url, Read::Whole, fetch::ACCEPT_CATALOG).await;
        fetched.served().is_some_and(|response| !response.is_html() && !response.body.is_empty())
    }
}

fn read_file(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    read_limited(&file, file.metadata()?.len(), limit)
}

/// The folder that a typed URL stands for. For a catalog's URL that is the origin, or the path that `--as` has too.
fn own_base(url: &Url, public: Option<&Url>) -> Url {
    match public {
        _ if !url.path().ends_with(".json") => site_base(url),
        Some(public) if url.path().starts_with(public.path()) => under(url, public.path()),
        _ => under(url, "/"),
    }
}

fn site_base(page: &Url) -> Url {
    if page.path().ends_with(".html") { under(page, "./") } else { as_base(page) }
}
