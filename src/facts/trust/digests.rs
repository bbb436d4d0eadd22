//! Compares stated digests with the bytes that they describe.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use crate::document::Node;
use crate::facts::failed_requests::FailureCause;
use crate::facts::{FactInputs, Observations, Subject, artifacts};
use crate::site::artifact::ArtifactSource;
use crate::site::{EntryView, Fetched, Placeholders};
use crate::text::quote;
use crate::trust::canonical;
use crate::trust::digest::{self, Digest};

/// A stated digest or size that does not match its content.
pub struct DigestFault<'a> {
    /// The digest, or an attestation's `size`.
    pub node: Node<'a>,
    pub cause: DigestCause<'a>,
}

pub enum DigestCause<'a> {
    Differs {
        of: &'a str,
        actual: String,
    },
    /// The digest is malformed, for this reason, so no bytes can match it.
    Unusable(String),
    /// Inline data has no canonical form, since it repeats this key.
    RepeatedKey(Node<'a>),
    /// The attestation has this many bytes, which is more than it says.
    LargerThanStated(usize),
}

/// A served body's address in memory, its length, and the name of a hash algorithm.
type HashKey = (usize, usize, String);

/// A cache of the digests of served bodies, since many entries can name one large file.
#[derive(Default)]
pub struct DigestCache(Mutex<HashMap<HashKey, Arc<OnceLock<String>>>>);

impl DigestCache {
    fn of(&self, body: &[u8], stated: &str, digest: &Digest) -> String {
        let algorithm = stated.split(':').next().unwrap_or_default();
        let key = (body.as_ptr() as usize, body.len(), algorithm.to_owned());
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        cell.get_or_init(|| digest.of(body)).clone()
    }
}

pub fn is_well_formed(digest: &str) -> bool {
    !matches!(Digest::parse(digest), Err(digest::DigestFault::Unusable(_)))
}

/// The body of a successful response, if all of it was read.
pub fn body(fetched: &Fetched) -> Option<&[u8]> {
    fetched.served().filter(|response| response.complete).map(|response| &*response.body)
}

/// The body to compare a digest with. If a response was served but not read to its end, the check counts as skipped.
fn whole_body<'a>(subject: Subject, fetched: &'a Fetched, observations: &mut Observations) -> Option<&'a [u8]> {
    if fetched.served().is_some_and(|response| !response.complete) {
        let reason = "the answer is a stream that is never read to its end, so its digest was not compared";
        observations.skip(subject, "digest", &fetched.address.uri, reason);
    }
    body(fetched)
}

/// Returns whether the stated digest matches, and records a fault if it is wrong.
/// `hash` gives the actual digest and the content's name. If it gives `None`, only the digest's form is checked.
fn compare<'a>(
    subject: Subject,
    stated: Node<'a>,
    hash: impl FnOnce(&Digest) -> Option<(String, &'a str)>,
    observations: &mut Observations<'a>,
) -> bool {
    let cause = match Digest::parse(stated.text()).map(|digest| hash(&digest)) {
        Ok(Some((actual, _))) if actual == stated.text() => return true,
        Ok(Some((actual, of))) => DigestCause::Differs { of, actual },
        Ok(None) => return false,
        Err(digest::DigestFault::Unusable(cause)) => DigestCause::Unusable(cause),
        Err(digest::DigestFault::UnknownAlgorithm) => {
            let reason = format!("the algorithm of {} is unknown", quote(stated.text()));
            observations.skip(subject, "digest", &stated.document().address.uri, reason);
            return false;
        }
    };
    observations.digests.push((subject, DigestFault { node: stated, cause }));
    false
}

/// Compares a stated digest with a served body. `served` holds the body and what a message calls it.
pub fn compare_served<'a>(
    inputs: &FactInputs,
    subject: Subject,
    stated: Node<'a>,
    served: Option<(&'a [u8], &'a str)>,
    observations: &mut Observations<'a>,
) -> bool {
    let hash = |digest: &Digest| {
        let (body, name) = served?;
        Some((inputs.hashes.of(body, stated.text(), digest), name))
    };
    compare(subject, stated, hash, observations)
}

/// Returns whether the entry has a digest that matches its artifact.
pub(super) fn check_entry<'a>(
    inputs: &FactInputs<'a>,
    entry: &EntryView<'a>,
    observations: &mut Observations<'a>,
) -> bool {
    let Some(stated) = entry.digest() else { return false };
    let subject = Subject::Entry(entry.index);
    match inputs.site.artifact_of(entry.index).map(|artifact| (&artifact.content, artifact.kind)) {
        Some((ArtifactSource::Inline(data), _)) => {
            if let Some(key) = data.node().repeated_key() {
                observations
                    .digests
                    .push((subject, DigestFault { node: stated, cause: DigestCause::RepeatedKey(key) }));
                return false;
            }
            let bytes = canonical(&data.node().to_value());
            let name = "the data in its canonical form (RFC 8785)";
            compare(subject, stated, |digest| Some((digest.of(&bytes), name)), observations)
        }
        Some((ArtifactSource::Linked(resource), kind)) => {
            // A web page in place of a document is a fault of its own.
            let fetched = &*resource.fetched;
            let is_web_page = kind.is_parsed() && FailureCause::of(fetched) == FailureCause::WebPage;
            let body = if is_web_page { None } else { whole_body(subject, fetched, observations) };
            compare_served(inputs, subject, stated, body.map(|body| (body, &*fetched.address.uri)), observations)
        }
        Some((ArtifactSource::Base(url), _)) => {
            let reason = "a registry is searched and not downloaded, so its digest was not compared";
            observations.skip(subject, "digest", url.as_str(), reason);
            compare_served(inputs, subject, stated, None, observations)
        }
        None => compare_served(inputs, subject, stated, None, observations),
    }
}

/// Compares an attestation's `digest` and `size` with the content at its `uri`, which may be a `data:` URL.
pub(super) fn check_attestation<'a>(
    inputs: &FactInputs<'a>,
    subject: Subject,
    attestation: Node<'a>,
    uri: Node,
    placeholders: Placeholders,
    observations: &mut Observations<'a>,
) {
    const NAME: &str = "the attestation";
    let inline = data_url::DataUrl::process(uri.text()).ok().and_then(|url| url.decode_to_vec().ok());
    let inline = inline.as_ref().map(|(bytes, _)| bytes.as_slice());
    let mut served = None;
    if inline.is_none() {
        match inputs.site.scope.check_absolute_url(uri.text(), placeholders) {
            Ok(url) => {
                let resource = artifacts::referenced(inputs, subject, &url, uri, "attestation", observations);
                if attestation.has("digest") || attestation.has("size") {
                    served = resource.and_then(|resource| whole_body(subject, &resource.fetched, observations));
                }
            }
            // The manifest's schema rejects a malformed URL.
            Err(_) if fluent_uri::Uri::parse(uri.text()).is_err() => {}
            Err(refusal) => return observations.record_refused_url(subject, uri, &refusal),
        }
    }
    if let Some(stated) = attestation.string("digest") {
        let matches = match inline {
            Some(bytes) => compare(subject, stated, |digest| Some((digest.of(bytes), NAME)), observations),
            None => compare_served(inputs, subject, stated, served.map(|body| (body, NAME)), observations),
        };
        if !matches {
            return;
        }
    }
    if let Some(size) = attestation.get("size")
        && let Some(bytes) = inline.or(served)
        && size.as_number().and_then(|size| size.as_u64()).is_some_and(|stated| bytes.len() as u64 > stated)
    {
        observations
            .digests
            .push((subject, DigestFault { node: size, cause: DigestCause::LargerThanStated(bytes.len()) }));
    }
}
