//! The trust members of entries and catalogs, in both specs' shapes.

use url::Url;

use super::{EntryView, Placeholders, SiteScope, UrlRefusal, did};
use crate::document::Node;

/// The format of a signature, which depends on the spec and on what is signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignatureStyle {
    /// AI Catalog's signature object, on a catalog's root.
    Root,
    /// AI Catalog's signature object, on one of `trustManifests`.
    Manifest,
    /// ARD's signature string, on a `trustManifest`.
    Ard,
}

/// The `signature` member of a catalog or a trust manifest.
#[derive(Clone, Copy)]
pub struct Signature<'a> {
    pub style: SignatureStyle,
    /// The object that is signed, and that holds the signature.
    pub holder: Node<'a>,
    pub node: Node<'a>,
}

impl<'a> Signature<'a> {
    pub fn on(holder: Node<'a>, style: SignatureStyle) -> Option<Self> {
        holder.get("signature").map(|node| Self { style, holder, node })
    }

    pub fn signer(&self) -> Option<Node<'a>> {
        match self.style {
            SignatureStyle::Ard => self.holder.string("identity"),
            _ => self.node.string("signer"),
        }
    }

    /// Where its keys are published: a DID document, or for ARD an HTTPS key set.
    pub fn key_url(&self, scope: &SiteScope, placeholders: Placeholders) -> Option<Result<Url, UrlRefusal>> {
        let signer = self.signer()?.text();
        match did::document_url(signer) {
            Some(url) => Some(url.and_then(|url| scope.check_url(url, placeholders))),
            None if self.style == SignatureStyle::Ard && signer.starts_with("https://") => {
                Some(scope.check_absolute_url(signer, placeholders))
            }
            None => None,
        }
    }
}

/// An object that can carry trust manifests and signatures: an entry, or a catalog's root with its `host`.
#[derive(Clone, Copy)]
pub enum TrustHolder<'a> {
    Entry { node: Node<'a>, publisher: Option<&'a str> },
    Root(Node<'a>),
}

impl<'a> From<&EntryView<'a>> for TrustHolder<'a> {
    fn from(entry: &EntryView<'a>) -> Self {
        Self::Entry { node: entry.node, publisher: entry.publisher() }
    }
}

impl<'a> TrustHolder<'a> {
    fn root(self) -> Option<Node<'a>> {
        match self {
            Self::Entry { .. } => None,
            Self::Root(root) => Some(root),
        }
    }

    /// The object that holds its trust manifests.
    pub fn manifest_owner(self) -> Option<Node<'a>> {
        match self {
            Self::Entry { node, .. } => Some(node),
            Self::Root(root) => root.get("host"),
        }
    }

    /// Its trust manifests in both shapes, each with the style of signature that it takes.
    pub fn manifests(self) -> impl Iterator<Item = (Node<'a>, SignatureStyle)> {
        self.manifest_owner().into_iter().flat_map(|owner| {
            let ard = owner.get("trustManifest").map(|manifest| (manifest, SignatureStyle::Ard));
            ard.into_iter().chain(owner.list("trustManifests").map(|manifest| (manifest, SignatureStyle::Manifest)))
        })
    }

    pub fn signatures(self) -> impl Iterator<Item = Signature<'a>> {
        let own = self.root().and_then(|root| Signature::on(root, SignatureStyle::Root));
        own.into_iter().chain(self.manifests().filter_map(|(manifest, style)| Signature::on(manifest, style)))
    }

    /// The `did:web` identifiers that it names as host, identity, contributor or signer.
    pub fn dids(self) -> impl Iterator<Item = Node<'a>> {
        let host = self.root().and_then(|root| root.get("host")?.string("identifier"));
        let named =
            self.manifests().filter_map(|(manifest, _)| manifest.string("identity").or(manifest.string("contributor")));
        let all = host.into_iter().chain(named).chain(self.signatures().filter_map(|signature| signature.signer()));
        all.filter(|name| name.text().starts_with(did::PREFIX))
    }

    /// Attestations that have a digest or a size to compare, each with its `uri`.
    pub fn attestations(self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        let all = self.manifests().flat_map(|(manifest, _)| manifest.list("attestations"));
        all.filter(|attestation| attestation.has("digest") || attestation.has("size"))
            .filter_map(|attestation| Some((attestation, attestation.string("uri")?)))
    }

    pub fn placeholders(self, scope: &SiteScope) -> Placeholders {
        match self {
            Self::Entry { publisher, .. } => scope.placeholders(publisher),
            Self::Root(_) if scope.host().is_none() => Placeholders::Expected,
            Self::Root(_) => Placeholders::Refused,
        }
    }
}
