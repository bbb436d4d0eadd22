//! A2A agent cards: 0.3, 1.0, and the hybrids that the official SDK writes.

use super::{Artifact, Endpoint, EndpointAddress, MAX_ENDPOINTS};
use crate::document::Node;
use crate::site::SiteScope;

/// The A2A protocol bindings that the linter can speak.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum A2aBinding {
    JsonRpc,
    HttpJson,
}

impl A2aBinding {
    /// The name that a card uses for this binding.
    pub fn name(self) -> &'static str {
        match self {
            Self::JsonRpc => "JSONRPC",
            Self::HttpJson => "HTTP+JSON",
        }
    }
}

/// A major version of A2A. Version 1.0 renamed every method and path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum A2aVersion {
    /// 0.3 and earlier.
    V0,
    V1,
}

impl A2aVersion {
    /// The value of the `A2A-Version` header.
    pub fn name(self) -> &'static str {
        match self {
            Self::V0 => "0.3",
            Self::V1 => "1.0",
        }
    }

    pub fn other(self) -> Self {
        if self == Self::V0 { Self::V1 } else { Self::V0 }
    }
}

/// The binding, version and tenant with which a client talks to one A2A interface.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct A2aProtocol {
    pub binding: A2aBinding,
    pub revision: A2aVersion,
    pub tenant: Option<String>,
}

/// A URL that an A2A card names, and the protocol that the card says is spoken there.
pub struct A2aInterface<'a> {
    pub endpoint: Endpoint<'a>,
    /// This is `None` for gRPC and custom bindings.
    pub protocol: Option<A2aProtocol>,
}

/// The interfaces that a card names, with the preferred one first.
pub fn interfaces<'a>(artifact: &Artifact, card: Node<'a>, scope: &SiteScope) -> Vec<A2aInterface<'a>> {
    // A 1.0 client passes over an interface without `protocolBinding`, and a 0.3 client never sees it.
    let is_whole_v0 = card.has("url") && card.has("protocolVersion");
    let current = card.list("supportedInterfaces").filter(|holder| holder.has("protocolBinding") || !is_whole_v0);
    let holders = current.chain([card]).chain(card.list("additionalInterfaces"));
    let with_urls = holders.filter_map(|holder| Some((holder, holder.string("url")?)));

    let mut interfaces = Vec::new();
    for (holder, url) in with_urls.take(MAX_ENDPOINTS + 1) {
        let binding = binding_name(card, holder);
        let endpoint = if interfaces.len() == MAX_ENDPOINTS {
            Endpoint::past_the_limit(url)
        } else if binding.is_some_and(|binding| binding.eq_ignore_ascii_case("grpc")) {
            Endpoint { node: url, address: EndpointAddress::Unknown("gRPC interfaces are not probed".into()) }
        } else {
            Endpoint { node: url, address: scope.check_absolute_url(url.text(), artifact.placeholders).into() }
        };
        let protocol = binding.and_then(|binding| protocol(card, holder, binding));
        interfaces.push(A2aInterface { endpoint, protocol });
    }
    interfaces
}

fn binding_name<'a>(card: Node<'a>, holder: Node<'a>) -> Option<&'a str> {
    let named = ["protocolBinding", "preferredTransport", "transport"].iter().find_map(|name| holder.str(name));
    // Only 0.3 has a default binding. On a card that is 1.0 alone, a stray `url` names no interface.
    let has_default = holder == card && (card.has("protocolVersion") || !card.has("supportedInterfaces"));
    if named.is_none() && has_default {
        return Some(A2aBinding::JsonRpc.name());
    }
    named
}

fn protocol(card: Node, holder: Node, binding_name: &str) -> Option<A2aProtocol> {
    let known_bindings = [A2aBinding::JsonRpc, A2aBinding::HttpJson];
    let binding = known_bindings.into_iter().find(|known| binding_name.eq_ignore_ascii_case(known.name()))?;
    let is_v0 = match holder.str("protocolVersion").or(card.str("protocolVersion")) {
        Some(version) => version.starts_with('0'),
        None => !holder.has("protocolBinding"),
    };
    let revision = if is_v0 { A2aVersion::V0 } else { A2aVersion::V1 };
    let tenant = holder.str("tenant").filter(|tenant| !tenant.is_empty()).map(String::from);
    Some(A2aProtocol { binding, revision, tenant })
}
