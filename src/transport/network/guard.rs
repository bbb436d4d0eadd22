//! The address policy: where a URL really leads, and whether it may be dialled.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use url::{Host, Url};

use super::{NetworkSetup, OnceMap};
use crate::target::Target;
use crate::transport::Failure;
use crate::web::address;

/// Applies the address policy to one target's requests.
pub struct AddressGuard {
    setup: Arc<NetworkSetup>,
    target: Option<Url>,
    /// Whether a stranger may have written the target, as with a line of a list.
    is_untrusted: bool,
    /// A name is looked up once, so it cannot move to another address after the check.
    lookups: OnceMap<String, Vec<IpAddr>>,
}

/// Whom a connection is made to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FirstHop {
    Direct,
    /// `socks4://` and `socks5://`, which are told the address that we found.
    ProxyByAddress,
    /// Any other proxy, which looks the name up itself.
    ProxyByName,
}

/// Where the connections for one origin go.
pub struct Destination {
    pub host: String,
    /// The addresses that passed the policy.
    pub sockets: Vec<SocketAddr>,
    /// Where `--connect-to` leads, if the URL itself must say so: a resolver cannot override a literal or a port.
    pub rewrite: Option<SocketAddr>,
    pub first_hop: FirstHop,
}

fn host_and_port(url: &Url) -> Option<(Host, u16)> {
    Some((url.host()?.to_owned(), url.port_or_known_default()?))
}

impl AddressGuard {
    pub fn new(setup: Arc<NetworkSetup>, target: &Target) -> Self {
        Self { setup, target: target.url().cloned(), is_untrusted: target.is_untrusted, lookups: OnceMap::new() }
    }

    pub async fn destination(&self, url: &Url) -> Result<Destination, Failure> {
        let (host, port) = host_and_port(url).ok_or_else(|| Failure::Unreachable("the URL has no host".into()))?;
        let rule = self.setup.options.connect_to.iter().find(|rule| rule.matches(&host, port));
        let real_host = rule.and_then(|rule| rule.to_host.as_ref()).unwrap_or(&host);
        let real_port = rule.and_then(|rule| rule.to_port).unwrap_or(port);
        let first_hop = if rule.is_some() { FirstHop::Direct } else { self.first_hop(url) };
        let found = match self.lookup(real_host).await {
            // The proxy may know names that this machine does not.
            Err(Failure::NoSuchHost(_) | Failure::Unreachable(_)) if first_hop == FirstHop::ProxyByName => Vec::new(),
            found => found?,
        };
        let (permitted, refused) = self.partition_by_policy(found).await?;
        // A proxy that picks among the addresses itself needs all of them to pass.
        if let Some(&address) = refused.first()
            && (permitted.is_empty() || first_hop == FirstHop::ProxyByName)
        {
            let reason = match host {
                Host::Domain(_) => format!("resolves to the non-public address {address}"),
                _ => "is a non-public address".into(),
            };
            return Err(Failure::Private { host: host.to_string(), reason });
        }
        let sockets: Vec<SocketAddr> = permitted.into_iter().map(|address| (address, real_port).into()).collect();
        if sockets.is_empty() && first_hop != FirstHop::ProxyByName {
            return Err(Failure::NoSuchHost(host.to_string()));
        }
        let must_rewrite = rule.is_some() && (url.port().is_some() || url.domain().is_none());
        let rewrite = if must_rewrite { sockets.first().copied() } else { None };
        Ok(Destination { host: host.to_string(), sockets, rewrite, first_hop })
    }

    fn first_hop(&self, url: &Url) -> FirstHop {
        // No proxy can reach a server that `--map` names on this machine.
        let is_mapped = self.setup.options.maps.iter().any(|map| map.local.origin() == url.origin());
        if is_mapped && crate::web::hosts::is_local(url) {
            return FirstHop::Direct;
        }
        let uri = url.origin().ascii_serialization().parse().ok();
        match uri.and_then(|uri| self.setup.proxies.intercept(&uri)) {
            None => FirstHop::Direct,
            Some(proxy) if matches!(proxy.uri().scheme_str(), Some("socks4" | "socks5")) => FirstHop::ProxyByAddress,
            Some(_) => FirstHop::ProxyByName,
        }
    }

    async fn lookup(&self, host: &Host) -> Result<Vec<IpAddr>, Failure> {
        match host {
            Host::Domain(name) => self.lookups.get(name.clone(), self.setup.resolver.addresses(name)).await,
            Host::Ipv4(address) => Ok(vec![(*address).into()]),
            Host::Ipv6(address) => Ok(vec![(*address).into()]),
        }
    }

    /// Looks up a host, and gives no address for a name that does not resolve.
    async fn addresses_of(&self, host: &Host) -> Result<Vec<IpAddr>, Failure> {
        match self.lookup(host).await {
            Err(Failure::NoSuchHost(_) | Failure::Unreachable(_)) => Ok(Vec::new()),
            found => found,
        }
    }

    /// Splits addresses into the permitted and the refused.
    async fn partition_by_policy(&self, addresses: Vec<IpAddr>) -> Result<(Vec<IpAddr>, Vec<IpAddr>), Failure> {
        if self.setup.options.allow_private || addresses.iter().all(|&found| address::is_permitted(found, &[])) {
            return Ok((addresses, Vec::new()));
        }
        let trusted = self.trusted_addresses().await?;
        Ok(addresses.into_iter().partition(|&found| address::is_permitted(found, &trusted)))
    }

    /// The non-public addresses that the user named: by the target, `--connect-to` or `--map`.
    async fn trusted_addresses(&self) -> Result<Vec<IpAddr>, Failure> {
        let options = &self.setup.options;
        let mut trusted = Vec::new();
        if self.is_untrusted {
            return Ok(trusted);
        }
        let mut named: Vec<Host> = options.connect_to.iter().filter_map(|rule| rule.to_host.clone()).collect();
        named.extend(options.maps.iter().filter_map(|map| Some(map.local.host()?.to_owned())));
        for host in &named {
            trusted.extend(self.addresses_of(host).await?);
        }
        if let Some((host, port)) = self.target.as_ref().and_then(host_and_port)
            && !options.connect_to.iter().any(|rule| rule.matches(&host, port) && rule.to_host.is_some())
        {
            trusted.extend(address::trusted_for_target(&self.addresses_of(&host).await?));
        }
        Ok(trusted)
    }
}
