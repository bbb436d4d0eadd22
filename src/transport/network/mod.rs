//! HTTP under the address policy. Each origin gets a client that can dial only the addresses vetted for it.

mod first_connection;
mod guard;
mod once_map;

use std::error::Error;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, stream};
use hickory_resolver::proto::rr::{RData, RecordType};
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::header::{HOST, HeaderValue};
use reqwest::tls::TlsInfo;
use reqwest::{Client, ClientBuilder, redirect};
use url::{Origin, Position, Url};

use super::dns::Resolver;
use super::limiter::{Permit, is_descriptor_shortage};
use super::{
    Body, CertificateValidity, Failure, Limiter, NetworkOptions, Reply, Request, SetupError, Skip, Transport, tls,
};
use crate::target::Target;
use guard::{AddressGuard, Destination, FirstHop};
use once_map::OnceMap;

const MAX_HEADER_FIELDS: usize = 1000;
const MAX_HEADER_BYTES: u32 = 256 << 10;
const HTTP_1: &[&str] = &["http/1.1"];
const HTTP_2_OR_1: &[&str] = &["h2", "http/1.1"];

/// The parts of an HTTP client that are costly to make, and the same for every target.
pub struct NetworkSetup {
    options: NetworkOptions,
    tls: rustls::ClientConfig,
    resolver: Resolver,
    proxies: Matcher,
}

impl NetworkSetup {
    pub fn new(options: &NetworkOptions) -> Result<Self, SetupError> {
        Ok(Self {
            options: options.clone(),
            tls: tls::configuration(options.cacert.as_deref())?,
            resolver: Resolver::new(options.dns_server)?,
            proxies: Matcher::from_env(),
        })
    }
}

/// One target's view of the network. Dropping it closes its sockets.
pub struct Network {
    setup: Arc<NetworkSetup>,
    limiter: Arc<Limiter>,
    guard: AddressGuard,
    clients: OnceMap<Origin, Arc<OriginClient>>,
    /// The target comes from a list, and so is probably one of many.
    is_listed: bool,
}

/// The HTTP client for one origin, with its pool of connections.
struct OriginClient {
    destination: Destination,
    client: Client,
    _idle_connections: Option<Permit>,
}

impl Network {
    pub fn new(setup: Arc<NetworkSetup>, limiter: Arc<Limiter>, target: &Target) -> Self {
        let guard = AddressGuard::new(setup.clone(), target);
        Self { setup, limiter, guard, clients: OnceMap::new(), is_listed: target.is_untrusted }
    }

    async fn client_for(&self, url: &Url) -> Result<Arc<OriginClient>, Failure> {
        let destination = self.guard.destination(url).await?;
        let idle = self.limiter.idle_connections();
        // HTTP/2 would send the rewritten URL as the authority.
        let protocols = if destination.rewrite.is_some() { HTTP_1 } else { HTTP_2_OR_1 };
        let mut builder = self.client_builder(&destination, protocols, idle.as_ref().map_or(0, Permit::count));
        if self.is_listed && idle.is_some() && url.scheme() == "https" {
            builder = builder.connector_layer(tower::layer::layer_fn(first_connection::share));
        }
        let client = build(builder)?;
        Ok(Arc::new(OriginClient { destination, client, _idle_connections: idle }))
    }

    fn client_builder(&self, destination: &Destination, protocols: &[&str], idle_connections: usize) -> ClientBuilder {
        let mut tls = self.setup.tls.clone();
        tls.alpn_protocols = protocols.iter().map(|name| name.as_bytes().to_vec()).collect();
        let builder = Client::builder()
            .tls_backend_preconfigured(tls)
            .tls_info(true)
            .redirect(redirect::Policy::none())
            .retry(reqwest::retry::never())
            .http1_max_headers(MAX_HEADER_FIELDS)
            .http2_max_header_list_size(MAX_HEADER_BYTES)
            .pool_max_idle_per_host(idle_connections)
            .pool_idle_timeout(Duration::from_secs(5));
        match destination.first_hop {
            FirstHop::Direct => builder.no_proxy().resolve_to_addrs(&destination.host, &destination.sockets),
            FirstHop::ProxyByAddress => builder.resolve_to_addrs(&destination.host, &destination.sockets),
            FirstHop::ProxyByName => builder,
        }
    }

    async fn exchange(&self, request: &Request) -> Result<Reply, Failure> {
        let origin = self.clients.get(request.url.origin(), self.client_for(&request.url)).await?;
        let destination = &origin.destination;
        let client = if request.reuse_connection {
            origin.client.clone()
        } else {
            build(self.client_builder(destination, HTTP_1, 0))?
        };
        let mut outgoing = reqwest::Request::new(request.method.clone(), request.url.clone());
        *outgoing.headers_mut() = request.headers.clone();
        if !request.body.is_empty() {
            *outgoing.body_mut() = Some(request.body.clone().into());
        }
        if let Some(real) = destination.rewrite {
            readdress(&mut outgoing, real);
        }
        let host = &destination.host;
        match client.execute(outgoing).await.map_err(|error| failure(&error, host)) {
            Ok(response) => Ok(reply(response, host.clone())),
            Err(Failure::Unreachable(_)) if destination.first_hop != FirstHop::Direct => {
                Err(Failure::Unreachable(format!("the proxy that the environment names gave no connection to {host}")))
            }
            Err(failure) => Err(failure),
        }
    }
}

impl Transport for Network {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        self.exchange(request).boxed()
    }

    fn records<'a>(&'a self, name: &'a str, kind: RecordType) -> BoxFuture<'a, Result<Vec<RData>, Failure>> {
        self.setup.resolver.records(name, kind).boxed()
    }
}

fn build(client: ClientBuilder) -> Result<Client, Failure> {
    client.build().map_err(|error| Failure::Unreachable(error.to_string()))
}

/// Points the URL at `real`, and keeps the name that was asked for in `Host`.
fn readdress(request: &mut reqwest::Request, real: SocketAddr) {
    let authority = HeaderValue::try_from(&request.url()[Position::BeforeHost..Position::AfterPort]);
    if let Ok(authority) = authority {
        request.headers_mut().append(HOST, authority);
    }
    let url = request.url_mut();
    let _ = url.set_port(Some(real.port()));
    if url.domain().is_none() {
        let _ = url.set_ip_host(real.ip());
    }
}

fn reply(mut response: reqwest::Response, host: String) -> Reply {
    let leaf = response.extensions().get::<TlsInfo>().and_then(TlsInfo::peer_certificate);
    let certificate = leaf.and_then(CertificateValidity::of);
    let status = response.status();
    let length = response.content_length();
    let headers = std::mem::take(response.headers_mut());
    let chunks = stream::try_unfold((response, host), |(mut response, host)| async move {
        let chunk = response.chunk().await.map_err(|error| failure(&error, &host))?;
        Ok(chunk.map(|chunk| (chunk, (response, host))))
    });
    Reply { certificate, ..Reply::new(status, headers, Body::streaming(chunks, length)) }
}

/// Finds the innermost cause of an error, and says what it means.
fn failure(error: &reqwest::Error, host: &str) -> Failure {
    let mut cause: &(dyn Error + 'static) = error;
    let mut kind = None;
    loop {
        if let Some(error) = cause.downcast_ref::<rustls::Error>() {
            return Failure::Tls { host: host.into(), fault: tls::fault(error) };
        }
        let io_error = cause.downcast_ref::<io::Error>();
        if io_error.is_some_and(is_descriptor_shortage) {
            return Failure::Skipped(Skip::Descriptors);
        }
        kind = io_error.map(io::Error::kind).or(kind);
        // `source` skips the error that an `io::Error` wraps, which is where TLS errors are.
        match io_error.and_then(io::Error::get_ref).map(|inner| inner as &dyn Error).or_else(|| cause.source()) {
            Some(deeper) => cause = deeper,
            None => break,
        }
    }
    match kind {
        Some(io::ErrorKind::ConnectionRefused) => Failure::Unreachable(format!("{host} refused the connection")),
        Some(io::ErrorKind::ConnectionReset | io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe) => {
            Failure::Dropped(cause.to_string())
        }
        _ => {
            if error.is_connect() {
                Failure::Unreachable(format!("the connection to {host} failed: {cause}"))
            } else {
                Failure::Dropped(cause.to_string())
            }
        }
    }
}
