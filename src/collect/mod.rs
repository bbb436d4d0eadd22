//! The only code that makes requests. It works in rounds (discovery, nested catalogs, artifacts, probes), so that
//! timing never decides what is checked.

mod a2a;
mod artifacts;
mod budget;
mod cache;
pub mod calls;
mod catalogs;
mod deadline;
pub mod discovery;
mod documents;
mod domain;
mod error;
mod expect;
mod fetch;
mod hop;
pub mod mcp;
mod openapi;
mod probes;
pub mod published;
mod registry;
mod services;
mod single_artifact;
mod standard_paths;
#[cfg(test)]
mod tests;
pub mod token;

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashMap;
use tokio::sync::OnceCell;
use url::Url;

pub use crate::hosting::Overlay;
pub use artifacts::MAX_LEVELS;
pub use error::CollectError;
pub use fetch::{Fetcher, ORIGIN, ReadMode};

use crate::document::{Address, Document, Language};
use crate::files::read_limited;
use crate::hosting::{Deployment, HostingOptions};
use crate::options::{Options, TargetMode};
use crate::site::mcp::stdio_address;
use crate::site::token::TokenAttempt;
use crate::site::{CatalogForm, Site, SiteScope, StartingPoint};
use crate::target::{Location, Target};
use crate::transport::{AddressSource, FolderTransport, HostedFolder, Router, SharedNetwork, SiteSubstitute};
use crate::web::{as_base, path_and_query_under, under};
use documents::DocumentCache;
use token::TokenClient;

/// Fetches all that one target advertises. It can do so again without requesting any document twice.
pub struct Collector<'a> {
    pub options: &'a Options,
    pub target: &'a Target,
    pub fetcher: Fetcher,
    address: Address,
    /// The content of the target, if that is a file or standard input.
    input: Bytes,
    /// The transport that serves the target, if that is a directory.
    folder: Option<FolderTransport>,
    /// The URL under which a local file is read, if it is to be checked as an artifact and not as a catalog.
    artifact_url: Option<Url>,
    network: Option<Arc<SharedNetwork>>,
    token_attempts: OnceCell<Vec<TokenAttempt>>,
}

/// How far a collection goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    Documents,
    Endpoints,
}

/// A site while it is being collected. Each round adds its methods in a file of its own.
struct SiteBuilder<'a> {
    options: &'a Options,
    fetcher: &'a Fetcher,
    documents: DocumentCache<'a>,
    /// The index in `site.catalogs` of each document that is a catalog.
    catalog_of_document: HashMap<*const Document, usize>,
    may_probe: bool,
    site: Site,
}

impl<'a> Collector<'a> {
    /// Reads a local target. It makes no request yet, and without `network` it never will.
    pub fn open(
        target: &'a Target,
        options: &'a Options,
        network: Option<&Arc<SharedNetwork>>,
    ) -> Result<Self, CollectError> {
        let mut input = Vec::new();
        let mut base = options.public_address.clone();
        let mut substitute = None;
        let mut folder = None;
        let address = match &target.location {
            Location::Web(url) => {
                let typed_base = base_of_typed_url(url, options);
                if base.is_some() {
                    substitute = Some(SiteSubstitute::Preview(typed_base));
                } else {
                    base = Some(typed_base);
                }
                Address::named(url.as_str())
            }
            Location::Directory(path) => {
                let (transport, folder_base) = open_directory(path, options)?;
                base = Some(folder_base);
                substitute = Some(SiteSubstitute::Directory(Box::new(transport.clone())));
                folder = Some(transport);
                Address::of_file(path.clone())
            }
            Location::File(path) => {
                input = read_file(path, options.limits.max_size)
                    .map_err(|cause| CollectError::UnreadableFile { path: path.clone(), cause })?;
                Address::of_file(path.clone())
            }
            Location::Stdin => {
                input = read_limited(io::stdin(), 0, options.limits.max_size).map_err(CollectError::UnreadableStdin)?;
                Address::named("-")
            }
            Location::Command(_) => {
                base = None;
                stdio_address()
            }
        };
        let input = Bytes::from(input);
        let mut artifact_url = None;
        if options.target_mode == TargetMode::Artifact && matches!(target.location, Location::File(_) | Location::Stdin)
        {
            let file = single_artifact::local_file(address.clone(), input.clone());
            base = Some(under(&file.url, "/"));
            artifact_url = Some(file.url.clone());
            substitute = Some(SiteSubstitute::Directory(Box::new(file)));
        }
        let mut router = Router::offline(base.clone(), substitute, options.network.tracer.clone());
        if let Some(network) = network
            && target.command().is_none()
        {
            router = router.with_network(network, target);
            if options.online {
                router = router.online();
            }
        }
        let scope = SiteScope { base, allow_private: options.network.allow_private };
        let mut fetcher = Fetcher::new(router, scope, options.limits);
        fetcher.command = target.command().cloned();
        Ok(Self {
            options,
            target,
            fetcher,
            address,
            input,
            folder,
            artifact_url,
            network: network.cloned(),
            token_attempts: OnceCell::new(),
        })
    }

    /// Collects everything, down to the live endpoints.
    pub async fn collect(&self) -> Result<Site, CollectError> {
        let mut site = self.build_site(&Overlay::default(), Depth::Endpoints).await;
        if let Some(command) = self.target.command() {
            let conversation = Box::pin(mcp::probe_command(&self.fetcher, command))
                .await
                .map_err(|cause| CollectError::CannotStart { program: command.program.clone().into(), cause })?;
            site.probes.mcp.insert(conversation.url.clone(), conversation);
        }
        if let Some(build) = &self.options.expect {
            expect::compare(self, build, &mut site).await?;
        }
        site.unused_maps = self.unused_maps();
        site.certificates = self.fetcher.certificates.borrow().clone();
        if let (Some(folder), Some(base)) = (&site.folder, &site.scope.base) {
            site.published = published::scan(&folder.deployment.folder(), base, &self.options.limits).documents;
        }
        site.exhausted = self.fetcher.budget.exhausted();
        Ok(site)
    }

    /// Collects only the documents, and reads the contents in `overlay` in place of the real ones.
    pub async fn collect_documents(&self, overlay: &Overlay) -> Site {
        let mut site = self.build_site(overlay, Depth::Documents).await;
        site.exhausted = self.fetcher.budget.exhausted();
        site
    }

    /// Asks for a token for each live server of `--client-credentials`, and hands the tokens to the router.
    async fn sign_in(&self) -> Vec<TokenAttempt> {
        let mut attempts = Vec::new();
        for credentials in &self.options.client_credentials {
            if let Some(network) = &self.network
                && self.fetcher.is_live(&credentials.server)
            {
                let attempt = TokenClient::new(network, self.target, self.options).request(credentials).await;
                if let Ok(token) = &attempt.outcome {
                    self.fetcher.router.add_token(token.clone());
                }
                attempts.push(attempt);
            }
        }
        attempts
    }

    /// The public side of each `--map` that no request has matched.
    fn unused_maps(&self) -> Vec<Url> {
        let mapped_urls = self.fetcher.mapped_urls.borrow();
        let is_used = |public: &Url| mapped_urls.iter().any(|url| path_and_query_under(public, url).is_some());
        self.options.network.maps.iter().map(|map| map.public.clone()).filter(|public| !is_used(public)).collect()
    }

    fn reason_not_to_probe(&self, depth: Depth) -> Option<&'static str> {
        if depth == Depth::Documents {
            return Some("only documents were read");
        }
        if !self.options.probe && self.target.command().is_none() {
            return Some("--no-probe was given");
        }
        match self.target.location {
            Location::Directory(_) if !self.options.online => Some(
                "a directory has no live endpoints; pass --map to probe a running server, or --online to probe those on other origins",
            ),
            Location::Directory(_) => Some("a directory has no live endpoints; pass --map to probe a running server"),
            Location::File(_) | Location::Stdin if !self.options.online => {
                Some("offline; pass --online to probe endpoints")
            }
            Location::File(_) | Location::Stdin if self.artifact_url.is_some() => {
                Some("the server's URL depends on where the file is published; probe it there")
            }
            _ => None,
        }
    }

    async fn build_site(&self, overlay: &Overlay, depth: Depth) -> Site {
        let mut site = Site::new(StartingPoint::File, self.address.clone(), self.fetcher.scope.clone());
        site.live = self.target.url().is_some();
        site.unprobed = self.reason_not_to_probe(depth);
        site.token_attempts = self.token_attempts.get_or_init(|| Box::pin(self.sign_in())).await.clone();
        if let Some(transport) = &self.folder {
            let has_changed = transport.use_overlay(overlay);
            if has_changed {
                self.fetcher.cache.forget_files();
            }
            site.folder = Some(transport.folder());
        }
        let mut builder = SiteBuilder {
            options: self.options,
            fetcher: &self.fetcher,
            documents: DocumentCache::new(overlay, self.options.limits),
            catalog_of_document: HashMap::default(),
            may_probe: depth == Depth::Endpoints && self.options.probe,
            site,
        };
        match (&self.target.location, self.fetcher.scope.base.clone()) {
            (Location::Web(typed), _) => {
                let url = self.fetcher.router.preview_to_public(typed.clone());
                builder.site.address.url = Some(url.clone());
                if self.options.target_mode == TargetMode::Artifact {
                    builder.start_at_artifact(url).await;
                } else if self.names_a_catalog(&url).await {
                    builder.start_at_catalog(url).await;
                } else {
                    builder.discover(url).await;
                }
            }
            (Location::Command(_), _) => builder.start_at_command(),
            (Location::Directory(_), Some(base)) => builder.discover(base).await,
            _ => match &self.artifact_url {
                Some(url) => builder.start_at_artifact(url.clone()).await,
                None => {
                    builder.add_catalog(self.parse_input(overlay), CatalogForm::Document, 0);
                }
            },
        }
        builder.follow_entries().await;
        builder.probe().await;
        builder.site
    }

    fn parse_input(&self, overlay: &Overlay) -> Arc<Document> {
        let limits = self.options.limits;
        let bytes = overlay.get(&self.address.uri).unwrap_or(&self.input);
        if bytes.len() > limits.max_size {
            return Document::oversized(self.address.clone(), limits.max_size);
        }
        Document::parse(self.address.clone(), bytes.clone(), Language::Json, limits.max_nodes())
    }

    /// A URL that does not end in `/` or `.json` could be a site under a path or a catalog, so its answer decides.
    async fn names_a_catalog(&self, url: &Url) -> bool {
        if url.path().ends_with('/') {
            return false;
        }
        if url.path().ends_with(".json") {
            return true;
        }
        let fetched = self.fetcher.get(url, ReadMode::Whole, fetch::ACCEPT_CATALOG).await;
        fetched.served().is_some_and(|response| !response.is_html() && !response.body.is_empty())
    }
}

/// Gives the transport that serves a directory, and the base URL under which it does.
fn open_directory(path: &Path, options: &Options) -> Result<(FolderTransport, Url), CollectError> {
    let domain = options.public_address.as_ref().and_then(Url::host_str).map(String::from);
    let hosting = HostingOptions { host: options.host, purpose: options.purpose, domain };
    let mut deployment = Deployment::open(path, &hosting, Overlay::default())?;
    let mut base = SiteScope::unknown_address_base();
    let mut source = None;
    if let Some(given) = &options.public_address {
        base = given.clone();
        source = Some(AddressSource::Given);
    } else if let Some(named) = deployment.domain().and_then(|domain| Url::parse(&format!("https://{domain}/")).ok()) {
        base = named;
        source = Some(AddressSource::Cname);
    } else if let Some(inferred) = domain::infer(&deployment, &options.limits) {
        deployment = deployment.with_domain(inferred.host_str().unwrap_or_default());
        base = inferred;
        source = Some(AddressSource::Catalog);
    }
    let folder = HostedFolder::new(deployment, base.clone(), source, options.limits.deadline);
    Ok((FolderTransport::new(folder), base))
}

fn read_file(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    read_limited(&file, file.metadata()?.len(), limit)
}

/// The base of the site that a typed URL belongs to. For a catalog that is the origin, or the path that `--as` has too.
fn base_of_typed_url(url: &Url, options: &Options) -> Url {
    if options.target_mode == TargetMode::Artifact {
        return under(url, "/");
    }
    if !url.path().ends_with(".json") {
        return site_base(url);
    }
    match &options.public_address {
        Some(public) if url.path().starts_with(public.path()) => under(url, public.path()),
        _ => under(url, "/"),
    }
}

fn site_base(page: &Url) -> Url {
    if page.path().ends_with(".html") { under(page, "./") } else { as_base(page) }
}
