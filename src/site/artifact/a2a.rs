//! A2A agent cards: 0.3, 1.0, and the hybrids that the official SDK writes.

use super::{Artifact, Endpoint, EndpointAddress};
use crate::document::Node;
use crate::site::Scope;

pub fn interfaces<'a>(artifact: &Artifact, card: Node<'a>, scope: &Scope) -> Vec<Endpoint<'a>> {
    let holders = card.list("supportedInterfaces").chain([card]).chain(card.list("additionalInterfaces"));
    let interface = |holder: Node<'a>| {
        let node = holder.string("url")?;
        let binding = ["protocolBinding", "preferredTransport", "transport"].iter().find_map(|name| holder.str(name));
        let address = match binding {
            Some(binding) if binding.eq_ignore_ascii_case("grpc") => {
                EndpointAddress::Unknown("gRPC interfaces are not probed".into())
            }
            _ => scope.screen(node.text(), artifact.sample).map_or_else(EndpointAddress::Refused, EndpointAddress::Url),
        };
        Some(Endpoint { node, address })
    };
    holders.filter_map(interface).take(16).collect()
}
