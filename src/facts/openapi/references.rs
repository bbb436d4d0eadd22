//! The references of an OpenAPI document that have no target: those that are broken, and those that were not followed.

use foldhash::HashSet;

use crate::document::Node;
use crate::facts::{DocumentText, FactInputs, Observations, Subject, artifacts};
use crate::site::artifact::ArtifactKind;
use crate::site::artifact::openapi::{ObjectKind, OpenApi, UnresolvedCause};
use crate::site::{FetchOutcome, Fetched};
use crate::text::{self, quote};

/// The value of a `$ref` that no client can follow.
pub struct BrokenReference<'a> {
    pub reference: Node<'a>,
    pub fault: ReferenceFault<'a>,
}

pub enum ReferenceFault<'a> {
    NoSuchPart,
    NotAnObject,
    Cycle,
    /// This request for its file found none, or found a web page.
    MissingFile(&'a Fetched),
}

/// Lists the broken references. Of those to one missing file, only the first is listed.
pub fn broken(api: &OpenApi) -> Vec<BrokenReference<'_>> {
    let mut broken = Vec::new();
    let mut missing_files = HashSet::default();
    for unresolved in &api.unresolved {
        let fault = match unresolved.cause {
            UnresolvedCause::NoSuchPart | UnresolvedCause::Malformed => ReferenceFault::NoSuchPart,
            UnresolvedCause::NotAnObject => ReferenceFault::NotAnObject,
            UnresolvedCause::Cycle => ReferenceFault::Cycle,
            UnresolvedCause::UnreadFile(index)
                if is_missing(&api.files[index].fetched) && missing_files.insert(index) =>
            {
                ReferenceFault::MissingFile(&api.files[index].fetched)
            }
            _ => continue,
        };
        broken.push(BrokenReference { reference: unresolved.reference.node(), fault });
    }
    broken
}

fn is_missing(fetched: &Fetched) -> bool {
    match fetched.classify() {
        FetchOutcome::OtherStatus(status) => matches!(status.as_u16(), 404 | 410),
        FetchOutcome::Served(response) => response.is_html(),
        _ => false,
    }
}

/// Records the other files for the rules about syntax and requests, and says which references were not followed.
pub(in crate::facts) fn observe<'a>(
    inputs: &FactInputs<'a>,
    subject: Subject,
    api: &'a OpenApi,
    observations: &mut Observations<'a>,
) {
    for document in api.files.iter().filter_map(|file| file.document.as_ref()) {
        if document.fault.is_none() {
            observations.texts.push((subject, DocumentText { document, kind: ArtifactKind::OpenApi }));
        }
    }
    let mut seen = HashSet::default();
    // An example may be in any format, and no call depends on it.
    for unresolved in api.unresolved.iter().filter(|unresolved| unresolved.kind != ObjectKind::Example) {
        if let UnresolvedCause::UnreadFile(index) = unresolved.cause
            && seen.insert(index)
        {
            observe_unread_file(inputs, subject, api, index, unresolved.reference.node(), observations);
        }
    }
    for (cause, explanation) in [
        (UnresolvedCause::OtherOrigin, "only references within the document's own origin are"),
        (UnresolvedCause::HiddenFile, "hidden files are never read"),
        (UnresolvedCause::Inline, "an inline document has no origin of its own"),
        (UnresolvedCause::TooManyFiles, "the documents refer to more than can be read"),
    ] {
        let unfollowed: Vec<_> = api.unresolved.iter().filter(|unresolved| unresolved.cause == cause).collect();
        let Some(first) = unfollowed.first().map(|unresolved| unresolved.reference.node()) else { continue };
        let which = match unfollowed.len() - 1 {
            0 => format!("the reference {} was", quote(first.text())),
            more => format!("{} and {} were", quote(first.text()), text::count(more, "other reference")),
        };
        let reason = format!("{which} not followed: {explanation}");
        let uri = &first.document().address.uri;
        if unfollowed.iter().all(|unresolved| unresolved.kind == ObjectKind::Example) {
            observations.skip_without_status("openapi", uri, reason);
        } else {
            observations.skip(subject, "openapi", uri, reason);
        }
    }
}

fn observe_unread_file<'a>(
    inputs: &FactInputs<'a>,
    subject: Subject,
    api: &'a OpenApi,
    index: usize,
    reference: Node,
    observations: &mut Observations<'a>,
) {
    let file = &api.files[index];
    if let Some(document) = &file.document {
        observations.texts.push((subject, DocumentText { document, kind: ArtifactKind::OpenApi }));
        return;
    }
    if is_missing(&file.fetched) {
        return;
    }
    let served = artifacts::referenced(inputs, subject, &file.fetched.url, reference, "referenced file", observations);
    if served.is_some() {
        observations.skip(subject, "openapi", &file.fetched.address.uri, "it is a stream, and not a document");
    }
}
