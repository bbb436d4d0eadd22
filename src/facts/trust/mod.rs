//! Digests, trust manifests and signatures, in ARD's shape or AI Catalog's, whatever `--spec` says.

pub mod digests;
pub mod manifests;

use url::Url;

use super::misses::{Wanted, has_general_cause};
use super::{Basis, Observations, Subject};
use crate::document::Node;
use crate::site::claims::{Claimant, Signature, Style};
use crate::site::{EntryView, Refusal, Resource, did};
use crate::trust::Status;
use crate::web::hosts;
use manifests::MAX_MANIFESTS;

/// How well a publisher's signature vouches for an entry or a catalog, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Endorsement {
    None,
    /// There is a signature, but its keys were not fetched.
    Unchecked,
    Verified,
    /// An AI Catalog manifest was verified, and its digest matches the content.
    Complete,
}

/// A signature, and the result of verifying it.
pub struct Signed<'a> {
    pub signature: Signature<'a>,
    pub status: Status,
}

/// A `did:web` identifier that leads to no matching document.
pub struct DidFault<'a> {
    pub name: Node<'a>,
    pub cause: DidCause<'a>,
}

pub enum DidCause<'a> {
    Malformed(String),
    /// The DID's URL gave this in place of its document.
    NoDocument(&'a Resource),
}

/// Checks the manifests and signatures of one entry or catalog.
struct TrustChecker<'c, 'a> {
    basis: &'c Basis<'a>,
    claimant: Claimant<'a>,
    subject: Subject,
    seen: &'c mut Observations<'a>,
}

/// Checks a catalog's own trust members. Returns the domain that signed the catalog, if one did.
pub(super) fn check_root<'a>(
    basis: &Basis<'a>,
    root: Node<'a>,
    seen: &mut Observations<'a>,
) -> Option<(String, Endorsement)> {
    let claimant = Claimant::Root(root);
    let mut checker = TrustChecker { basis, claimant, subject: Subject::Site, seen };
    checker.follow_references();
    let mut signed_by = None;
    for signature in claimant.signatures().take(MAX_MANIFESTS) {
        let endorsement = checker.verify(signature);
        if signature.style == Style::Root {
            let domain = signature.signer().and_then(|signer| did::trust_domain(signer.text()));
            signed_by = domain.map(|domain| (domain, endorsement));
        }
    }
    signed_by
}

/// Checks an entry's digest and trust manifests. Returns the best endorsement that its publisher gives it.
pub(super) fn check_entry<'a>(basis: &Basis<'a>, entry: &EntryView<'a>, seen: &mut Observations<'a>) -> Endorsement {
    let claimant = Claimant::from(entry);
    let content_matches = digests::check_entry(basis, entry, seen);
    let mut checker = TrustChecker { basis, claimant, subject: Subject::Entry(entry.index), seen };
    checker.follow_references();
    let mut best = Endorsement::None;
    for (manifest, style) in claimant.manifests().take(MAX_MANIFESTS) {
        let is_bound = manifests::check_binding(entry, manifest, style, checker.seen);
        let Some(signature) = Signature::on(manifest, style) else { continue };
        let endorsement = match checker.verify(signature) {
            Endorsement::Verified if style == Style::Manifest && content_matches => Endorsement::Complete,
            endorsement => endorsement,
        };
        if is_bound && entry.publisher().is_some_and(|publisher| is_by_publisher(signature, publisher)) {
            best = best.max(endorsement);
        }
    }
    best
}

/// AI Catalog wants the publisher's exact name. ARD asks only that the domains align.
fn is_by_publisher(signature: Signature, publisher: &str) -> bool {
    let signer = signature.signer().map_or("", Node::text);
    match signature.style {
        Style::Ard => {
            did::trust_domain(signer).is_some_and(|domain| hosts::registrable(&domain) == hosts::registrable(publisher))
        }
        _ => did::root_domain(signer) == Some(publisher),
    }
}

impl<'a> TrustChecker<'_, 'a> {
    fn is_sample(&self) -> bool {
        self.claimant.is_sample(&self.basis.site.scope)
    }

    fn verify(&mut self, signature: Signature<'a>) -> Endorsement {
        let status = if !manifests::is_well_formed(signature.holder, signature.style) {
            Status::Unusable
        } else if self.basis.clock.is_late() {
            Status::Unchecked("the deadline passed".into())
        } else {
            self.basis.verifier.verify(signature, self.is_sample())
        };
        let endorsement = match &status {
            Status::Verified => Endorsement::Verified,
            Status::Unchecked(reason) => {
                self.seen.skip(self.subject, "signature", signature.signer().map_or("", Node::text), reason);
                Endorsement::Unchecked
            }
            Status::Unusable => {
                let uri = &signature.node.document().address.uri;
                self.seen.skip(self.subject, "signature", uri, "a signature's manifest or keys are unusable");
                Endorsement::None
            }
            _ => Endorsement::None,
        };
        self.seen.signatures.push((self.subject, Signed { signature, status }));
        endorsement
    }

    /// Checks the manifests' shapes, and all that they name: DID documents, attestations and key sets.
    fn follow_references(&mut self) {
        let claimant = self.claimant;
        let sample = self.is_sample();
        let scope = &self.basis.site.scope;
        manifests::observe_shapes(self.subject, claimant, self.seen);
        for name in claimant.dids() {
            let Some(url) = did::document_url(name.text()) else { continue };
            match url.and_then(|url| scope.admit(url, sample)) {
                Ok(url) => self.check_did_document(name, &url),
                Err(Refusal::Sample) => {}
                Err(Refusal::Malformed(cause)) => {
                    self.seen.dids.push((self.subject, DidFault { name, cause: DidCause::Malformed(cause) }))
                }
                Err(refusal) => self.seen.refused_url(self.subject, name, &refusal),
            }
        }
        for (attestation, uri) in claimant.attestations() {
            digests::check_attestation(self.basis, self.subject, attestation, uri, sample, self.seen);
        }
        for signature in claimant.signatures().filter(|signature| signature.style == Style::Ard) {
            if let Some(signer) = signature.signer()
                && !signer.text().starts_with(did::PREFIX)
                && let Some(url) = signature.key_url(scope, sample)
            {
                self.check_key_set(signer, url);
            }
        }
    }

    fn check_did_document(&mut self, name: Node<'a>, url: &Url) {
        let Some(resource) = self.basis.site.referenced.get(url) else { return };
        let is_its_own = resource.root().and_then(|root| root.str("id")) == Some(did::bare(name.text()));
        if is_its_own || self.basis.deploy.explains(url) {
            return;
        }
        if has_general_cause(&resource.fetched) {
            self.seen.miss(self.subject, &resource.fetched, Wanted::Keys("did"), name.into());
        } else {
            self.seen.dids.push((self.subject, DidFault { name, cause: DidCause::NoDocument(resource) }));
        }
    }

    fn check_key_set(&mut self, signer: Node, url: Result<Url, Refusal>) {
        let url = match url {
            Ok(url) => url,
            Err(refusal) => return self.seen.refused_url(self.subject, signer, &refusal),
        };
        if let Some(keys) = self.basis.site.referenced.get(&url)
            && has_general_cause(&keys.fetched)
        {
            self.seen.miss(self.subject, &keys.fetched, Wanted::Keys("signature"), signer.into());
        }
    }
}
