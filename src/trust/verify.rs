//! The verification procedures: AI Catalog 0.9's `did-web-v1`, and ARD's string signature.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::canonical;
use super::jws::{ALGORITHMS, Jws};
use crate::document::Node;
use crate::site::claims::{Signature, SignatureStyle};
use crate::site::did;
use crate::site::{FetchOutcome, Placeholders, Site, UrlRefusal};
use crate::text::{self, quote};
use crate::transport::Failure;

const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);
const MAX_KEYS: usize = 32;
const FIX_HEADER: &str = "Correct the JWS header and sign again.";
const FIX_KEY: &str = "Publish the public key that made the signature, or sign again with a published one.";

/// The result of verifying one signature.
#[derive(Clone, Debug)]
pub enum Status {
    Verified,
    /// A step of the verification failed. The values are the cause and the help.
    Invalid(String, &'static str),
    /// The signature is genuine, but the present time is outside its period of validity.
    Expired(String),
    /// No outside checker can verify it.
    Unverifiable(String),
    /// Its keys were not fetched in this run.
    Unchecked(String),
    /// Another finding explains why it was not tried.
    Unusable,
}

fn invalid(step: &str, cause: impl std::fmt::Display, help: &'static str) -> Status {
    Status::Invalid(format!("the {step} is wrong: {cause}"), help)
}

/// Verifies signatures with the keys that were fetched with the site.
pub struct Verifier<'a> {
    pub site: &'a Site,
    pub now: Timestamp,
}

impl Verifier<'_> {
    /// `placeholders` says whether the signature is in sample data, whose placeholder hosts are never asked for keys.
    pub fn verify(&self, signature: Signature, placeholders: Placeholders) -> Status {
        let outcome = match signature.style {
            SignatureStyle::Ard => self.verify_ard(signature, placeholders),
            SignatureStyle::Root if !signature.node.is_object() => {
                Err(Status::Unverifiable("it is not AI Catalog's signature object, and ARD defines none here".into()))
            }
            _ => self.verify_ai_catalog(signature, placeholders),
        };
        match outcome {
            // A manifest that names a trust framework of its own may sign other content, in another way.
            Err(Status::Invalid(cause, _))
                if signature.style == SignatureStyle::Ard && signature.holder.has("trustSchema") =>
            {
                Status::Unverifiable(format!(
                    "it follows a `trustSchema` that we do not know; read as a detached JWS, {cause}"
                ))
            }
            Err(status) => status,
            Ok(()) => Status::Verified,
        }
    }

    fn verify_ai_catalog(&self, signature: Signature, placeholders: Placeholders) -> Result<(), Status> {
        let member = |name| signature.node.str(name).ok_or(Status::Unusable);
        let signer = member("signer")?;
        let profile = member("profile")?;
        // `issuedAt` is required, though its value is read only at the end.
        member("issuedAt")?;
        if profile != "did-web-v1" {
            return Err(Status::Unverifiable(format!(
                "its profile {} is not `did-web-v1`, the only one defined",
                quote(profile)
            )));
        }
        let jws = parse_jws(member("jws")?, &["ES256"])?;
        let typ =
            if signature.style == SignatureStyle::Root { "ai-catalog+jws" } else { "ai-catalog-trust-manifest+jws" };
        if jws.header("typ").is_none_or(|found| found.text().trim_start_matches("application/") != typ) {
            return Err(invalid("header", format!("`typ` must be `{typ}`"), FIX_HEADER));
        }
        if let Some(name) = ["jku", "jwk", "x5u", "x5c"].into_iter().find(|name| jws.header(name).is_some()) {
            return Err(invalid(
                "header",
                format!("`{name}` is forbidden, since keys come only from the DID document"),
                FIX_HEADER,
            ));
        }
        if did::root_domain(signer).is_none() {
            return Err(invalid(
                "signer",
                "it must be did:web and a lower-case domain, with no path or port",
                "Sign as did:web:<your domain>.",
            ));
        }
        let kid = jws.header("kid").map_or("", Node::text);
        let key_name = kid.strip_prefix(signer).and_then(|rest| rest.strip_prefix('#'));
        if key_name.is_none_or(str::is_empty) {
            return Err(invalid(
                "header",
                format!("`kid` must be {} and a key's name", quote(&format!("{signer}#"))),
                FIX_HEADER,
            ));
        }
        let mut payload = payload(signature.holder, "additionalSignatures")?;
        if let Some(members) = payload["signature"].as_object_mut() {
            members.remove("jws");
        }
        let method = did::assertion_method(self.keys(signature, placeholders)?, signer, kid)
            .map_err(|cause| invalid("key", cause, FIX_KEY))?;
        let key = method.get("publicKeyJwk").ok_or_else(|| invalid("key", "it has no `publicKeyJwk`", FIX_KEY))?;
        check_signature(&jws, &[key], &payload, signature)?;
        self.check_times(signature.node)
    }

    fn verify_ard(&self, signature: Signature, placeholders: Placeholders) -> Result<(), Status> {
        let text = signature.node.as_str().ok_or(Status::Unusable)?;
        let identity = signature.signer().ok_or(Status::Unusable)?;
        if signature.key_url(&self.site.scope, placeholders).is_none() {
            return Err(Status::Unverifiable(format!(
                "the keys of {} cannot be reached from outside",
                quote(identity.text())
            )));
        }
        let jws = parse_jws(text, &ALGORITHMS)?;
        let payload = payload(signature.holder, "signature")?;
        let published = self.keys(signature, placeholders)?;
        let kid = jws.header("kid").map(Node::text);
        let keys: Vec<Node> = if !identity.text().starts_with(did::PREFIX) {
            published.list("keys").filter(|key| kid.is_none() || key.str("kid") == kid).collect()
        } else if let Some(kid) = kid {
            did::methods_named(published, did::bare(identity.text()), kid)
        } else {
            did::methods(published).collect()
        };
        if keys.is_empty() {
            let named = kid.map(|kid| format!(" {}", quote(kid))).unwrap_or_default();
            return Err(invalid(
                "key",
                format!("the identity publishes no key{named}; it may have been rotated out"),
                FIX_KEY,
            ));
        }
        let keys: Vec<Node> = keys
            .into_iter()
            .map(|key| key.get("publicKeyJwk").unwrap_or(key))
            .filter(|key| key.has("kty"))
            .take(MAX_KEYS)
            .collect();
        if keys.is_empty() {
            return Err(Status::Unverifiable("its key is not published as a JWK".into()));
        }
        check_signature(&jws, &keys, &payload, signature)?;
        self.check_times(signature.holder)
    }

    /// The signer's DID document or key set.
    fn keys(&self, signature: Signature, placeholders: Placeholders) -> Result<Node<'_>, Status> {
        let signer = signature.signer().map_or("", Node::text);
        let url = match signature.key_url(&self.site.scope, placeholders) {
            Some(Ok(url)) => url,
            Some(Err(UrlRefusal::Sample)) => return Err(Status::Unchecked("the signer is a placeholder".into())),
            _ => return Err(Status::Unusable),
        };
        let resource = self.site.referenced.get(&url).ok_or(Status::Unusable)?;
        if matches!(resource.fetched.classify(), FetchOutcome::Skipped(_) | FetchOutcome::Failed(Failure::Timeout(_))) {
            return Err(Status::Unchecked(resource.fetched.cause()));
        }
        let root = resource.document.as_ref().and_then(|document| document.root());
        if signer.starts_with(did::PREFIX) {
            let did_document = root.filter(|root| root.str("id") == Some(did::bare(signer)));
            did_document.ok_or(Status::Unusable)
        } else {
            let key_set = root.filter(|root| root.has("keys"));
            key_set.ok_or_else(|| Status::Unverifiable(format!("{} serves no JWK Set", quote(signer))))
        }
    }

    fn check_times(&self, holder: Node) -> Result<(), Status> {
        let unreadable = |name| Status::Unverifiable(format!("its `{name}` is not a date-time"));
        let time =
            |name| holder.str(name).map(|text| text.parse::<Timestamp>().map_err(|_| unreadable(name))).transpose();
        match (time("issuedAt")?, time("expiresAt")?) {
            (_, Some(expires)) if self.now.duration_since(expires) >= CLOCK_SKEW => {
                Err(Status::Expired(format!("expired at {expires}")))
            }
            (Some(issued), _) if issued.duration_since(self.now) > CLOCK_SKEW => {
                Err(Status::Expired(format!("is not yet valid: it was issued for {issued}")))
            }
            (Some(issued), Some(expires)) if expires <= issued => {
                Err(Status::Expired("expires before it was issued".into()))
            }
            _ => Ok(()),
        }
    }
}

fn parse_jws<'a>(text: &'a str, algorithms: &[&str]) -> Result<Jws<'a>, Status> {
    let jws =
        Jws::parse(text).map_err(|cause| invalid("form", cause, "Sign again, producing a detached compact JWS."))?;
    if !algorithms.contains(&jws.algorithm()) {
        return Err(invalid(
            "header",
            format!("`alg` must be {}, not {}", text::list(algorithms, "or"), quote(jws.algorithm())),
            FIX_HEADER,
        ));
    }
    match ["b64", "crit"].into_iter().find(|name| jws.header(name).is_some()) {
        Some(name) => Err(invalid("header", format!("`{name}` is not supported here"), FIX_HEADER)),
        None => Ok(jws),
    }
}

/// The content that was signed: the object that holds the signature, without one member.
fn payload(holder: Node, without: &str) -> Result<Value, Status> {
    if let Some(key) = holder.repeated_key() {
        return Err(invalid(
            "payload",
            format!("it has the duplicate member {}, and so no canonical form", quote(key.text())),
            "Remove the repeat and sign again.",
        ));
    }
    let mut payload = holder.to_value();
    if let Some(members) = payload.as_object_mut() {
        members.remove(without);
    }
    Ok(payload)
}

/// Succeeds if any of the keys made the signature. Otherwise it looks for the likeliest mistake.
fn check_signature(jws: &Jws, keys: &[Node], payload: &Value, signature: Signature) -> Result<(), Status> {
    let attempts = |payload: &Value| {
        let bytes = canonical(payload);
        keys.iter().map(|&key| jws.verifies(key, &bytes)).collect::<Vec<_>>()
    };
    let results = attempts(payload);
    if results.contains(&Ok(true)) {
        return Ok(());
    }
    let has_usable_key = results.iter().any(Result::is_ok);
    if !has_usable_key && let Some(Err(cause)) = results.first() {
        return Err(invalid("key", cause, FIX_KEY));
    }
    if jws.is_der() {
        return Err(invalid(
            "form",
            "it is DER-encoded, but JWS needs r and s side by side",
            "Sign again with the IEEE P1363 encoding.",
        ));
    }
    if signature.style == SignatureStyle::Ard
        && let Some(entry) = signature.holder.parent()
    {
        let mut whole = entry.to_value();
        whole["trustManifest"] = payload.clone();
        if attempts(&whole).contains(&Ok(true)) {
            return Err(invalid(
                "payload",
                "the whole entry was signed, but verifiers check the manifest alone",
                "Sign the JCS form of the manifest without its `signature`.",
            ));
        }
    }
    let cause = "the content does not match the published key: it was edited after signing, or the key was rotated";
    Err(Status::Invalid(cause.into(), "Sign again as the last step of the build, with the key that is published."))
}
