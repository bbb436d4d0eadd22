//! Reads what `init --from` names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use url::Url;

use super::{Engine, EngineError};
use crate::author::init::{Server, Source};
use crate::collect::published;
use crate::document::Document;
use crate::options::{Options, TargetMode};
use crate::policy::Policy;
use crate::secrets::mask_target;
use crate::site::artifact::{ArtifactKind, identity, recognise};
use crate::site::mcp::McpConversation;
use crate::site::{Site, StartingPoint};
use crate::target::{Location, Masked, Target, are_several_origins};
use crate::transport::NetworkOptions;
use crate::web::{as_base, below, hosts, under};

const AGENT_CARD: &str = ".well-known/agent-card.json";
const MAX_CARDS: usize = 50;
const NO_ARTIFACT: &str = "no card, OpenAPI document or skill";

/// Why a `--from` cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("--from takes a URL or a file, and {0} is neither")]
    NeitherUrlNorFile(Masked),
    #[error("the sources are on several origins, so say which a header is for: --header 'https://host Name: value'")]
    AmbiguousHeader,
    #[error("{0} would be published with what looks like a secret; send that with --header")]
    SecretInUrl(Masked),
    #[error(
        "agents cannot reach {url}; give its public URL and where to ask for it, as in \
         --from {public_origin}{path} --map {public_origin}={local_origin}"
    )]
    LocalUrl { url: Masked, path: String, public_origin: String, local_origin: String },
    #[error("{} is not published from {}; put it there first", .path.display(), .root.display())]
    NotPublished { path: PathBuf, root: PathBuf },
    #[error("{} is {}", .0.display(), NO_ARTIFACT)]
    NotAnArtifact(PathBuf),
    #[error("{} cannot be read: {cause}", .path.display())]
    Unparsable { path: PathBuf, cause: String },
    #[error("cannot read {url}: {cause}")]
    NoService { url: Masked, cause: NoService },
}

/// What a URL gave in place of a server, a card or a document.
#[derive(Debug, thiserror::Error)]
pub enum NoService {
    #[error("it is a catalog, and no service")]
    Catalog,
    #[error("it was not asked")]
    NotAsked,
    #[error("it gives {}", NO_ARTIFACT)]
    OtherDocument,
    /// The request failed, or its answer does not parse.
    #[error("{cause}")]
    Unreadable { cause: String },
    #[error(
        "it is no MCP endpoint{}, and gives {}; `ard-lint probe` on it says more",
        .answer.as_ref().map(|answer| format!(" ({answer})")).unwrap_or_default(),
        NO_ARTIFACT
    )]
    NotMcp { answer: Option<String> },
    #[error("it needs a login; pass --client-credentials, or --header 'Authorization: Bearer ...'")]
    NeedsLogin,
    #[error("it answers 401 to the credentials that were given")]
    CredentialsRefused,
}

/// Where a `--from` is read from.
enum SourceLocation {
    Web(Url),
    File(PathBuf),
}

impl SourceLocation {
    fn url(&self) -> Option<&Url> {
        match self {
            Self::Web(url) => Some(url),
            Self::File(_) => None,
        }
    }
}

impl Engine {
    /// Reads every source, and fails if any one cannot be read. `root` is the folder that is served at `base`.
    pub async fn read_sources(&self, typed: &[String], root: &Path, base: &Url) -> Result<Vec<Source>, EngineError> {
        let mut locations = Vec::new();
        for source in typed {
            locations.push(self.locate_source(source, root, base)?);
        }
        let origins = locations.iter().filter_map(SourceLocation::url).map(Url::origin);
        if !self.options.network.headers.is_empty() && are_several_origins(origins) {
            return Err(SourceError::AmbiguousHeader.into());
        }
        let prober = Self::new(Options { probe: true, ..self.options_for_one_artifact() }, Policy::default());
        let mut sources = Vec::new();
        for location in locations {
            sources.push(match location {
                SourceLocation::Web(url) => prober.read_service(url).await?,
                SourceLocation::File(path) => self.read_file(&path, root, base)?,
            });
        }
        Ok(sources)
    }

    /// Fetches cards that a catalog names. A stranger may have written those URLs, so none gets a bare header, and
    /// only one on the origin of a server that the user named may be at a non-public address.
    pub async fn read_cards(
        &self,
        urls: impl IntoIterator<Item = Url>,
        sources: &[Source],
    ) -> Result<HashMap<Url, Arc<Document>>, EngineError> {
        let network = NetworkOptions { headers: Default::default(), ..self.options.network.clone() };
        let options = Options { probe: false, network, ..self.options_for_one_artifact() };
        let reader = Self::new(options, Policy::default());
        let mut cards = HashMap::default();
        for url in urls.into_iter().take(MAX_CARDS) {
            let shares_origin =
                |source: &Source| matches!(source, Source::Server(server) if server.endpoint.origin() == url.origin());
            let is_trusted = sources.iter().any(shares_origin);
            let target =
                Target { label: url.to_string(), location: Location::Web(url.clone()), is_untrusted: !is_trusted };
            let site = reader.collect(&target).await?;
            if let Some(card) = site.artifacts.first().and_then(|artifact| artifact.document()) {
                cards.insert(url, card.clone());
            }
        }
        Ok(cards)
    }

    /// The public address is left out, because with it a URL would be taken for a preview of the site.
    fn options_for_one_artifact(&self) -> Options {
        Options { target_mode: TargetMode::Artifact, public_address: None, expect: None, ..self.options.clone() }
    }

    /// A file may be named from the working directory or from `root`.
    fn locate_source(&self, typed: &str, root: &Path, base: &Url) -> Result<SourceLocation, EngineError> {
        let error = match Target::from_argument(typed).map(|target| target.location) {
            Ok(Location::Web(url)) => return Ok(SourceLocation::Web(self.publishable(url, base)?)),
            Ok(Location::File(path)) => return Ok(SourceLocation::File(path)),
            Ok(Location::Directory(_) | Location::Stdin | Location::Command(_)) => {
                SourceError::NeitherUrlNorFile(Masked::new(typed)).into()
            }
            Err(cause) => EngineError::TargetOfOption { flag: "--from", cause },
        };
        let in_root = root.join(typed);
        if in_root.is_file() { Ok(SourceLocation::File(in_root)) } else { Err(error) }
    }

    /// Gives the URL as the catalog may hold it: public, and free of secrets.
    fn publishable(&self, url: Url, base: &Url) -> Result<Url, SourceError> {
        let url = self.unmapped(&url).unwrap_or(url);
        if mask_target(url.as_str()) != url.as_str() {
            return Err(SourceError::SecretInUrl(Masked::new(url)));
        }
        if hosts::is_local(&url) && !self.options.network.allow_private {
            return Err(SourceError::LocalUrl {
                path: url.path().into(),
                public_origin: base.origin().ascii_serialization(),
                local_origin: url.origin().ascii_serialization(),
                url: Masked::new(url),
            });
        }
        Ok(url)
    }

    /// Gives the public URL for one on the local side of a `--map`. The most specific map wins.
    fn unmapped(&self, url: &Url) -> Option<Url> {
        let matching = self.options.network.maps.iter().filter(|map| below(&map.local, url).is_some());
        let map = matching.max_by_key(|map| map.local.as_str().len())?;
        Some(under(&map.public, &format!("./{}", below(&map.local, url)?)))
    }

    fn read_file(&self, path: &Path, root: &Path, base: &Url) -> Result<Source, SourceError> {
        let Some(relative) = published_path(path, root) else {
            return Err(SourceError::NotPublished { path: path.into(), root: root.into() });
        };
        let Some(document) = published::read(root, &root.join(&relative), base, &self.options.limits) else {
            return Err(SourceError::NotAnArtifact(path.into()));
        };
        let Some(content) = document.root() else {
            let cause = document.fault.as_ref().map(|fault| fault.message.clone()).unwrap_or_default();
            return Err(SourceError::Unparsable { path: path.into(), cause });
        };
        if recognise(content).is_none_or(|found| found.kind == ArtifactKind::Catalog) {
            return Err(SourceError::NotAnArtifact(path.into()));
        }
        Ok(Source::Document(published::url_of(base, &relative), document))
    }

    async fn read_service(&self, url: Url) -> Result<Source, EngineError> {
        let cause = match source_at(&url, &self.collect_url(&url).await?) {
            Ok(source) => return Ok(source),
            Err(cause) => cause,
        };
        if !url.path().ends_with(".json")
            && let Some(card) = self.find_agent_card(&url).await?
        {
            return Ok(card);
        }
        Err(SourceError::NoService { url: Masked::new(url), cause }.into())
    }

    /// An A2A agent is often known by its own address, and keeps its card below that or at the root.
    async fn find_agent_card(&self, agent: &Url) -> Result<Option<Source>, EngineError> {
        let below_agent = under(&as_base(agent), AGENT_CARD);
        if let Some(card) = self.read_document(&below_agent).await? {
            return Ok(Some(Source::Document(below_agent, card)));
        }
        let at_root = under(agent, &format!("/{AGENT_CARD}"));
        if at_root == below_agent {
            return Ok(None);
        }
        let Some(card) = self.read_document(&at_root).await? else { return Ok(None) };
        // The card at the root may be another agent's.
        let servers = card.root().map(|card| identity::servers(card, Some(&at_root))).unwrap_or_default();
        if servers.iter().any(|server| identity::address_key(server) == identity::address_key(agent)) {
            Ok(Some(Source::Document(at_root, card)))
        } else {
            Ok(None)
        }
    }

    async fn read_document(&self, url: &Url) -> Result<Option<Arc<Document>>, EngineError> {
        match source_at(url, &self.collect_url(url).await?) {
            Ok(Source::Document(_, document)) => Ok(Some(document)),
            _ => Ok(None),
        }
    }

    async fn collect_url(&self, url: &Url) -> Result<Site, EngineError> {
        let target = Target { label: url.to_string(), location: Location::Web(url.clone()), is_untrusted: false };
        self.collect(&target).await
    }
}

/// Gives a file's path below `root`, if the file is served from there.
fn published_path(path: &Path, root: &Path) -> Option<PathBuf> {
    let real_path = path.canonicalize().ok()?;
    let relative = real_path.strip_prefix(root.canonicalize().ok()?).ok()?;
    if relative.iter().all(published::is_served) { Some(relative.into()) } else { None }
}

fn source_at(url: &Url, site: &Site) -> Result<Source, NoService> {
    let conversation = site.probes.mcp.get(url);
    if let Some(server) = conversation.and_then(server_of) {
        return Ok(Source::Server(server));
    }
    if site.starting_point != StartingPoint::Artifact {
        return Err(NoService::Catalog);
    }
    let artifact = site.artifacts.first().ok_or(NoService::Catalog)?;
    let Some(fetched) = artifact.fetched() else {
        return Err(conversation.map_or(NoService::NotAsked, why_no_server));
    };
    let Some(document) = artifact.document() else {
        return Err(NoService::Unreadable { cause: fetched.cause() });
    };
    if document.root().and_then(recognise).is_some() {
        return Ok(Source::Document(url.clone(), document.clone()));
    }
    match &document.fault {
        Some(fault) => Err(NoService::Unreadable { cause: fault.message.clone() }),
        None => Err(NoService::OtherDocument),
    }
}

fn server_of(conversation: &McpConversation) -> Option<Server> {
    let server = conversation.server.as_ref()?;
    let offers_sign_in = conversation.sign_in.as_ref().is_some_and(|found| found.offers_oauth());
    let sent_headers = &conversation.credentials.header_names;
    let mut key_headers = Vec::new();
    if conversation.needs_login() && !offers_sign_in {
        key_headers.extend(sent_headers.iter().filter(|name| crate::secrets::is_credential_header(name)).cloned());
    }
    // Instructions that were given only after signing in do not belong in a public card.
    let instructions = if sent_headers.is_empty() { server.instructions.clone() } else { None };
    let tools = if server.tools_are_whole { Some(server.tools.clone()) } else { None };
    Some(Server {
        endpoint: conversation.url.clone(),
        info: server.info.clone(),
        instructions,
        transport: server.transport.name(),
        protocol_versions: server.versions.clone(),
        tools,
        key_headers,
    })
}

fn why_no_server(conversation: &McpConversation) -> NoService {
    if conversation.unauthorized().is_none() {
        let initialize = conversation.streamable.as_ref().map(|handshake| &handshake.initialize);
        let last_exchange = initialize.or(conversation.discovery.as_ref());
        NoService::NotMcp { answer: last_exchange.map(|exchange| exchange.fetched.cause()) }
    } else if conversation.credentials.header_names.is_empty() {
        NoService::NeedsLogin
    } else {
        NoService::CredentialsRefused
    }
}
