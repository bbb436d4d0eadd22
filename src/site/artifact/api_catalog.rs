//! An RFC 9727 API catalog, which is a set of links in the JSON form of RFC 9264.

use crate::document::Node;

/// The relations that lead a client to an API, or to a further catalog.
pub const RELATIONS: [&str; 5] = ["item", "service-desc", "service-doc", "service-meta", "api-catalog"];

/// Whether a URL or media type says that a set of links lists APIs. Without that, a set may be about anything.
pub fn is_marked(url_or_media_type: &str) -> bool {
    url_or_media_type.contains("api-catalog") || url_or_media_type.contains("rfc9727")
}

/// Why a client gets no API from a catalog.
pub enum ApiCatalogFault<'a> {
    /// There is no `linkset` array. The node is the mistyped member, or else the root.
    NoLinkset(Node<'a>),
    /// The links of one of the relations are not an array of objects with `href`.
    MalformedTargets(Node<'a>),
    /// A link names its relation in `rel`, as HTML does, where it should be a member of that name.
    RelationAsValue(Node<'a>),
    NoLinks(Node<'a>),
}

pub fn flaw(root: Node<'_>) -> Option<ApiCatalogFault<'_>> {
    let Some(linkset) = root.get("linkset").filter(|linkset| linkset.is_array()) else {
        return Some(ApiCatalogFault::NoLinkset(root.get("linkset").unwrap_or(root)));
    };
    let mut targets = linkset.items().flat_map(|context| RELATIONS.iter().filter_map(move |name| context.get(name)));
    let has_href = |target: Node| target.str("href").is_some_and(|href| !href.is_empty());
    if targets.clone().flat_map(Node::items).any(has_href) {
        return None;
    }
    let mut links = linkset.items().flat_map(|context| {
        let nested = context.members().flat_map(|(_, value)| value.items());
        nested.chain([context])
    });
    if let Some(malformed) = targets.find(|targets| !targets.is_array() || targets.len() > 0) {
        return Some(ApiCatalogFault::MalformedTargets(malformed));
    }
    if let Some(relation) = links.find_map(|link| link.get("rel")) {
        return Some(ApiCatalogFault::RelationAsValue(relation));
    }
    Some(ApiCatalogFault::NoLinks(linkset))
}
