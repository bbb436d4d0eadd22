//! Digests, identities, manifests and signatures.

use super::{Rule, Sink};
use crate::document::{Edit, Node};
use crate::facts::Facts;
use crate::facts::trust::digests::{DigestCause, DigestFault};
use crate::facts::trust::manifests::ManifestFault;
use crate::facts::trust::{CheckedSignature, DidCause, DidFault};
use crate::schema::Problem;
use crate::site::did;
use crate::text::quote;
use crate::trust::Status;

/// `digest-mismatch`
pub fn digest_mismatch(fault: &DigestFault, _: &Facts, out: &mut Sink) {
    let (message, help) = match &fault.cause {
        DigestCause::Differs { of, actual } => (
            format!("this is not the digest of {of}, which is {actual}"),
            "Recompute the digest whenever the content changes, and sign again. Check that no minifier or line-end conversion runs afterwards.",
        ),
        DigestCause::Unusable(cause) => (format!("the digest {cause}"), "Write sha256: and the output of sha256sum."),
        DigestCause::RepeatedKey(key) => (
            format!("the data repeats the member {}, so it has no canonical form to hash", quote(key.text())),
            "Remove the repeat, and recompute the digest.",
        ),
        DigestCause::LargerThanStated(actual) => (
            format!("the attestation has {actual} bytes, and verifiers reject one that is larger than its `size`"),
            "Correct `size`.",
        ),
    };
    out.report(fault.node, message, help);
}

/// `did-unresolvable`
pub fn did_unresolvable(fault: &DidFault, _: &Facts, out: &mut Sink) {
    let did = did::bare(fault.name.text());
    let kind = if matches!(fault.cause, DidCause::Malformed(_)) { "malformed" } else { "no document" };
    let (cause, help) = match &fault.cause {
        DidCause::Malformed(cause) => (cause.clone(), "Correct the identifier.".into()),
        DidCause::NoDocument(resource) => {
            let url = &resource.fetched.url;
            let cause = match resource.root() {
                Some(root) => format!("the `id` in {url} is {}", root.str("id").map_or("missing".into(), quote)),
                None if resource.document.is_some() => format!("{url} is not JSON"),
                None => format!("at {url}, {}", resource.fetched.cause()),
            };
            let help = format!(
                "Publish a DID document at {url} with \"id\": \"{did}\", or use an identifier that is not a DID."
            );
            (cause, help)
        }
    };
    out.report(fault.name, format!("{} leads nowhere: {cause}", quote(did)), help).of_kind(kind).shared_cause(did);
}

/// `trust-manifest-invalid`
pub fn trust_manifest_invalid(fault: &ManifestFault, _: &Facts, out: &mut Sink) {
    match *fault {
        ManifestFault::Shape(ref violation) => {
            let member = if let Problem::Missing(member) = &violation.problem { member } else { "" };
            let finding = out.report(violation.node, &violation.sentence, violation.help.clone()).key(member);
            finding.add_legacy_identity(Rule::TrustManifestInvalid, violation.node, &violation.sentence);
            if member == "uri"
                && let Some(key) = misnamed_uri(violation.node)
            {
                finding.help = format!("Rename {} to `uri`.", quote(key.text())).into();
                finding.fix([Edit::replace_string(key, "uri")]);
            }
        }
        ManifestFault::Signer(signer) => {
            out.report(signer, "the signer is not the manifest's `contributor`", "Make the two equal, and sign again.");
        }
        ManifestFault::OtherSubject { member, subject, entry } => {
            let shown = |holder: Node| holder.str(member).map_or("absent".into(), quote);
            let stated = shown(subject);
            let actual = shown(entry);
            let message = format!(
                "the manifest's subject is not this entry: its `{member}` is {stated}, and the entry's is {actual}"
            );
            let help = "Copy the entry's identifier, type, version and digest into `subject`, and sign again.";
            out.report(subject.get(member).unwrap_or(subject), message, help);
        }
    }
}

/// People write `url` for an attestation's `uri`, because that is what an entry has.
fn misnamed_uri(holder: Node<'_>) -> Option<Node<'_>> {
    ["url", "href"].iter().find_map(|name| holder.string(name)?.own_key())
}

/// `signature-invalid`
pub fn signature_invalid(signed: &CheckedSignature, _: &Facts, out: &mut Sink) {
    if let Status::Invalid(cause, help) = &signed.status {
        out.report(signed.signature.node, format!("the signature does not verify: {cause}"), *help);
    }
}

/// `signature-expired`
pub fn signature_expired(signed: &CheckedSignature, _: &Facts, out: &mut Sink) {
    if let Status::Expired(how) = &signed.status {
        let help = "Sign again, on a schedule that runs ahead of `expiresAt`.";
        out.report(signed.signature.node, format!("the signature {how}"), help);
    }
}

/// `signature-unverified`
pub fn signature_unverified(signed: &CheckedSignature, _: &Facts, out: &mut Sink) {
    if let Status::Unverifiable(cause) = &signed.status {
        let help = "For one that anyone can verify, sign with a did:web key.";
        out.report(signed.signature.node, format!("the signature cannot be verified: {cause}"), help);
    }
}
