//! `did:web` identifiers and the keys in their documents.

use url::Url;

use crate::document::Node;
use crate::site::UrlRefusal;
use crate::text::quote;
use crate::web::hosts;

pub const PREFIX: &str = "did:web:";

/// The DID without the fragment or query that a DID URL adds.
pub fn bare(did: &str) -> &str {
    did.split(['#', '?']).next().unwrap_or(did)
}

/// The URL of a DID's document. Returns `None` if the DID is not `did:web`.
pub fn document_url(did: &str) -> Option<Result<Url, UrlRefusal>> {
    let rest = bare(did).strip_prefix(PREFIX)?;
    let (authority, path) = rest.split_once(':').unwrap_or((rest, ".well-known"));
    let authority = authority.replace("%3A", ":").replace("%3a", ":");
    let is_malformed = rest.contains(['/', '@', '\\', ' '])
        || authority.is_empty()
        || path.split(':').any(|segment| segment.trim_matches('.').is_empty());
    match Url::parse(&format!("https://{authority}/{}/did.json", path.replace(':', "/"))) {
        Ok(url) if !is_malformed => Some(Ok(url)),
        _ => Some(Err(UrlRefusal::Malformed("it needs the form did:web:<domain>[%3A<port>][:<path>]".into()))),
    }
}

/// The domain of a DID that has no path or port, as AI Catalog requires of a signer.
pub fn root_domain(did: &str) -> Option<&str> {
    let domain = did.strip_prefix(PREFIX)?;
    let is_name =
        domain.contains('.') && domain.split('.').all(hosts::is_label) && domain.parse::<std::net::Ipv4Addr>().is_err();
    let is_lower_case = !domain.bytes().any(|byte| byte.is_ascii_uppercase());
    (is_name && is_lower_case).then_some(domain)
}

/// The domain that an identity of any scheme belongs to.
pub fn trust_domain(identity: &str) -> Option<String> {
    if let Some(url) = document_url(identity) {
        return url.ok()?.host_str().map(String::from);
    }
    if let Some(urn) = crate::site::urn::Urn::parse(identity) {
        return Some(urn.publisher.into());
    }
    if let Some(name) = identity.strip_prefix("dns:") {
        return Some(name.trim_start_matches('/').into());
    }
    if identity.contains(':') {
        return Url::parse(identity).ok()?.host_str().map(String::from);
    }
    let is_domain = hosts::publisher_fault(identity).is_none();
    is_domain.then(|| identity.into())
}

fn absolute(did: &str, reference: &str) -> String {
    if reference.starts_with('#') { format!("{did}{reference}") } else { reference.into() }
}

/// Every verification method, embedded ones included.
pub fn methods(document: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    document.list("verificationMethod").chain(document.list("assertionMethod").filter(|method| method.is_object()))
}

pub fn methods_named<'a>(document: Node<'a>, did: &str, kid: &str) -> Vec<Node<'a>> {
    let kid = if kid.contains('#') { absolute(did, kid) } else { format!("{did}#{kid}") };
    methods(document).filter(|method| method.str("id").is_some_and(|id| absolute(did, id) == kid)).collect()
}

/// Why a DID document has no usable key for a signature. Each variant holds the signature's `kid`.
#[derive(Debug, thiserror::Error)]
pub enum DidKeyError {
    #[error("did.json has no key {}; it may have been rotated out", quote(.0))]
    Missing(String),
    #[error("did.json has more than one key {}", quote(.0))]
    Ambiguous(String),
    #[error("did.json does not list {} under `assertionMethod`", quote(.0))]
    NotForAssertions(String),
    #[error("the `controller` of {} is not the signer", quote(.0))]
    OtherController(String),
}

/// The one method that `kid` names, which the DID must control and allow to make assertions.
pub fn assertion_method<'a>(document: Node<'a>, did: &str, kid: &str) -> Result<Node<'a>, DidKeyError> {
    let method = match methods_named(document, did, kid)[..] {
        [] => return Err(DidKeyError::Missing(kid.into())),
        [method] => method,
        _ => return Err(DidKeyError::Ambiguous(kid.into())),
    };
    let is_kid =
        |reference: Node| reference.as_str().or(reference.str("id")).is_some_and(|id| absolute(did, id) == kid);
    if !document.list("assertionMethod").any(is_kid) {
        return Err(DidKeyError::NotForAssertions(kid.into()));
    }
    if method.str("controller") != Some(did) {
        return Err(DidKeyError::OtherController(kid.into()));
    }
    Ok(method)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_did_names_its_document_with_paths_and_ports() {
        let url = |did| document_url(did).unwrap().map(String::from).ok();
        assert_eq!(url("did:web:a.test#key").unwrap(), "https://a.test/.well-known/did.json");
        assert_eq!(url("did:web:a.test%3A8443:team:ops").unwrap(), "https://a.test:8443/team/ops/did.json");
        assert_eq!(
            ["did:web:", "did:web:a.test@b.test", "did:web:https://a.test", "did:web:a.test:.."].map(url),
            [None, None, None, None]
        );
    }
}
