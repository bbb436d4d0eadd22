//! `digest-mismatch`.

use crate::document::Node;
use crate::rules::{Context, Findings, Rule, artifact, urls};
use crate::site::artifact::Content;
use crate::site::{EntryView, Fetched};
use crate::text::quote;
use crate::trust::canonical;
use crate::trust::digest::{Digest, DigestFault};

const HELP: &str = "Recompute the digest whenever the content changes, and sign again. Check that no minifier or line-end conversion runs afterwards.";

/// Says whether the digest is that of the bytes. Without them, only its form is judged.
pub fn compare(stated: Node, bytes: Option<&[u8]>, of: &str, out: &mut Findings) -> bool {
    match Digest::parse(stated.text()).map(|digest| bytes.map(|bytes| digest.of(bytes))) {
        Ok(Some(actual)) if actual == stated.text() => return true,
        Ok(Some(actual)) => {
            out.report(
                Rule::DigestMismatch,
                stated,
                format!("this is not the digest of {of}, which is {actual}"),
                HELP,
            );
        }
        Ok(None) => {}
        Err(DigestFault::Unusable(cause)) => {
            out.report(
                Rule::DigestMismatch,
                stated,
                format!("the digest {cause}"),
                "Write sha256: and the output of sha256sum.",
            );
        }
        Err(DigestFault::UnknownAlgorithm) => out.skip(
            "digest",
            &stated.document().address.uri,
            format!("the algorithm of {} is unknown", quote(stated.text())),
        ),
    }
    false
}

/// The body, unless it is missing or a page that another finding explains.
pub fn body(fetched: &Fetched, may_be_html: bool) -> Option<&[u8]> {
    fetched
        .served()
        .filter(|response| response.complete && (may_be_html || !response.is_html()))
        .map(|response| &*response.body)
}

pub fn entry(cx: &Context, entry: &EntryView, out: &mut Findings) -> bool {
    let Some(stated) = entry.digest() else { return false };
    match cx.site.artifact_of(entry.index).map(|artifact| (&artifact.content, artifact.kind)) {
        Some((Content::Inline(data), _)) if let Some(key) = data.node().repeated_key() => {
            let message =
                format!("the data repeats the member {}, so it has no canonical form to hash", quote(key.text()));
            out.report(Rule::DigestMismatch, stated, message, "Remove the repeat, and recompute the digest.");
            false
        }
        Some((Content::Inline(data), _)) => {
            compare(stated, Some(&canonical(&data.node().to_value())), "the data in its canonical form (RFC 8785)", out)
        }
        Some((Content::Linked(resource), kind)) => {
            compare(stated, body(&resource.fetched, !kind.is_parsed()), &resource.fetched.address.uri, out)
        }
        _ => compare(stated, None, "", out),
    }
}

pub fn attestation(cx: &Context, attestation: Node, uri: Node, sample: bool, out: &mut Findings) {
    let inline = data_url::DataUrl::process(uri.text()).ok().and_then(|url| url.decode_to_vec().ok());
    let bytes = match (&inline, cx.site.scope.screen(uri.text(), sample)) {
        (Some((bytes, _)), _) => Some(&bytes[..]),
        (None, Ok(url)) => cx
            .site
            .referenced
            .get(&url)
            .filter(|resource| artifact::reach::referenced(cx, &resource.fetched, uri, "attestation", out))
            .and_then(|resource| body(&resource.fetched, true)),
        // A malformed URL is the manifest's fault, and reported as that.
        (None, Err(_)) if fluent_uri::Uri::parse(uri.text()).is_err() => None,
        (None, Err(refusal)) => return urls::refused(&cx.site.scope, &uri.into(), &refusal, out),
    };
    let matches = attestation.string("digest").map(|stated| compare(stated, bytes, "the attestation", out));
    let size = attestation.get("size").and_then(|size| Some((size, size.as_number()?.as_u64()?, bytes?.len() as u64)));
    if let Some((size, _, actual)) = size.filter(|(_, stated, actual)| actual > stated && matches != Some(false)) {
        out.report(
            Rule::DigestMismatch,
            size,
            format!("the attestation has {actual} bytes, and verifiers reject one that is larger than its `size`"),
            "Correct `size`.",
        );
    }
}
