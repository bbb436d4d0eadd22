//! Digests, trust manifests and signatures, in ARD's shape or AI Catalog's, whatever `--spec` says.

pub mod digests;
pub mod manifests;

use url::Url;

use super::failed_requests::{RequestPurpose, is_general_failure};
use super::{FactInputs, Observations, Subject};
use crate::document::Node;
use crate::site::claims::{Signature, SignatureStyle, TrustHolder};
use crate::site::{EntryView, FetchedDocument, Placeholders, UrlRefusal, did};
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
pub struct CheckedSignature<'a> {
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
    NoDocument(&'a FetchedDocument),
}

/// Checks the manifests and signatures of one entry or catalog.
struct TrustChecker<'c, 'a> {
    inputs: &'c FactInputs<'a>,
    trust_holder: TrustHolder<'a>,
    subject: Subject,
    observations: &'c mut Observations<'a>,
}

/// Checks a catalog's own trust members. Returns the domain that signed the catalog, if one did.
pub(super) fn check_root<'a>(
    inputs: &FactInputs<'a>,
    root: Node<'a>,
    observations: &mut Observations<'a>,
) -> Option<(String, Endorsement)> {
    let trust_holder = TrustHolder::Root(root);
    let mut checker = TrustChecker { inputs, trust_holder, subject: Subject::Site, observations };
    checker.follow_references();
    let mut signed_by = None;
    for signature in trust_holder.signatures().take(MAX_MANIFESTS) {
        let endorsement = checker.verify(signature);
        if signature.style == SignatureStyle::Root {
            let domain = signature.signer().and_then(|signer| did::trust_domain(signer.text()));
            signed_by = domain.map(|domain| (domain, endorsement));
        }
    }
    signed_by
}

/// Checks an entry's digest and trust manifests. Returns the best endorsement that its publisher gives it.
pub(super) fn check_entry<'a>(
    inputs: &FactInputs<'a>,
    entry: &EntryView<'a>,
    observations: &mut Observations<'a>,
) -> Endorsement {
    let trust_holder = TrustHolder::from(entry);
    let content_matches = digests::check_entry(inputs, entry, observations);
    let mut checker = TrustChecker { inputs, trust_holder, subject: Subject::Entry(entry.index), observations };
    checker.follow_references();
    let mut best = Endorsement::None;
    for (manifest, style) in trust_holder.manifests().take(MAX_MANIFESTS) {
        let is_bound = manifests::check_binding(entry, manifest, style, checker.observations);
        let Some(signature) = Signature::on(manifest, style) else { continue };
        let endorsement = match checker.verify(signature) {
            Endorsement::Verified if style == SignatureStyle::Manifest && content_matches => Endorsement::Complete,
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
        SignatureStyle::Ard => {
            did::trust_domain(signer).is_some_and(|domain| hosts::registrable(&domain) == hosts::registrable(publisher))
        }
        _ => did::root_domain(signer) == Some(publisher),
    }
}

impl<'a> TrustChecker<'_, 'a> {
    fn placeholders(&self) -> Placeholders {
        self.trust_holder.placeholders(&self.inputs.site.scope)
    }

    fn verify(&mut self, signature: Signature<'a>) -> Endorsement {
        let status = if !manifests::is_well_formed(signature.holder, signature.style) {
            Status::Unusable
        } else if self.inputs.clock.is_late() {
            Status::Unchecked("the deadline passed".into())
        } else {
            self.inputs.verifier.verify(signature, self.placeholders())
        };
        let endorsement = match &status {
            Status::Verified => Endorsement::Verified,
            Status::Unchecked(reason) => {
                self.observations.skip(self.subject, "signature", signature.signer().map_or("", Node::text), reason);
                Endorsement::Unchecked
            }
            Status::Unusable => {
                let uri = &signature.node.document().address.uri;
                self.observations.skip(self.subject, "signature", uri, "a signature's manifest or keys are unusable");
                Endorsement::None
            }
            _ => Endorsement::None,
        };
        self.observations.signatures.push((self.subject, CheckedSignature { signature, status }));
        endorsement
    }

    /// Checks the manifests' shapes, and all that they name: DID documents, attestations and key sets.
    fn follow_references(&mut self) {
        let trust_holder = self.trust_holder;
        let placeholders = self.placeholders();
        let scope = &self.inputs.site.scope;
        manifests::observe_shapes(self.subject, trust_holder, self.observations);
        for name in trust_holder.dids() {
            let Some(url) = did::document_url(name.text()) else { continue };
            match url.and_then(|url| scope.check_url(url, placeholders)) {
                Ok(url) => self.check_did_document(name, &url),
                Err(UrlRefusal::Sample) => {}
                Err(UrlRefusal::Malformed(cause)) => {
                    self.observations.dids.push((self.subject, DidFault { name, cause: DidCause::Malformed(cause) }))
                }
                Err(refusal) => self.observations.record_refused_url(self.subject, name, &refusal),
            }
        }
        for (attestation, uri) in trust_holder.attestations() {
            digests::check_attestation(self.inputs, self.subject, attestation, uri, placeholders, self.observations);
        }
        for signature in trust_holder.signatures().filter(|signature| signature.style == SignatureStyle::Ard) {
            if let Some(signer) = signature.signer()
                && !signer.text().starts_with(did::PREFIX)
                && let Some(url) = signature.key_url(scope, placeholders)
            {
                self.check_key_set(signer, url);
            }
        }
    }

    fn check_did_document(&mut self, name: Node<'a>, url: &Url) {
        let Some(resource) = self.inputs.site.referenced.get(url) else { return };
        let is_its_own = resource.root().and_then(|root| root.str("id")) == Some(did::bare(name.text()));
        if is_its_own || self.inputs.deploy.explains(url) {
            return;
        }
        if is_general_failure(&resource.fetched) {
            self.observations.record_failed_request(
                self.subject,
                &resource.fetched,
                RequestPurpose::Keys("did"),
                name.into(),
            );
        } else {
            self.observations.dids.push((self.subject, DidFault { name, cause: DidCause::NoDocument(resource) }));
        }
    }

    fn check_key_set(&mut self, signer: Node, url: Result<Url, UrlRefusal>) {
        let url = match url {
            Ok(url) => url,
            Err(refusal) => return self.observations.record_refused_url(self.subject, signer, &refusal),
        };
        if let Some(keys) = self.inputs.site.referenced.get(&url)
            && is_general_failure(&keys.fetched)
        {
            self.observations.record_failed_request(
                self.subject,
                &keys.fetched,
                RequestPurpose::Keys("signature"),
                signer.into(),
            );
        }
    }
}
