use serde_json::{Value, json};

use crate::publisher::Site;
use crate::publisher::weather::{self, CATALOG};
use crate::signer::{Signer, sha256};
use crate::support::{Workspace, entry, lint, merge, site_listing};

const DID_DOCUMENT: &str = "/.well-known/did.json";

/// One entry of the signer's domain, with AI Catalog's signed manifest.
pub fn endorsed_by(signer: &Signer) -> Site {
    let domain = signer.did.trim_start_matches("did:web:");
    let subject = json!({
        "identifier": format!("urn:air:{domain}:a"),
        "type": "application/mcp-server-card+json",
        "digest": sha256(weather::FILES[1].1),
    });
    let (mut entry, mut manifest) =
        (entry("a", subject.clone()), json!({"contributor": signer.did, "subject": subject}));
    signer.sign(&mut manifest, &json!({"expiresAt": "2099-01-01T00:00:00Z"}));
    entry["trustManifests"] = json!([manifest]);
    let mut site = site_listing([entry]);
    site.file(&format!("{domain}{DID_DOCUMENT}"), signer.did_document());
    site
}

pub fn with_string_signature(signer: &Signer, identity: &str) -> Site {
    let mut manifest = json!({"identity": identity, "identityType": "other"});
    manifest["signature"] = signer.jws(json!({}), &manifest).into();
    site_listing([entry("a", json!({"trustManifest": manifest}))])
}

#[test]
fn a_publishers_signature_anchors_its_urn_elsewhere_and_earns_level_3() {
    let mut site = endorsed_by(&Signer::new("tides.test", "ES256"));
    let run = lint(site.edit(CATALOG, |root| root["host"] = json!({"displayName": "Weather"})));
    run.assert_clean();
    assert_eq!(run.column("signatures", "status"), ["verified"]);
    assert_eq!(run.json()["targets"][0]["verdicts"]["ai-catalog-0.9"]["level"], 3);
    site.file("tides.test/.well-known/did.json", Signer::new("tides.test", "ES256").did_document());
    assert!(lint(&site).rules().contains(&"urn-foreign-publisher".into()));
}

#[test]
fn a_failure_names_its_step() {
    let with_header = |members: Value| {
        let mut signer = Signer::new("weather.test", "ES256");
        merge(&mut signer.header, &members);
        endorsed_by(&signer)
    };
    let with_did = |pointer: &str, value: Value| {
        with_header(json!({})).edit(DID_DOCUMENT, |document| *document.pointer_mut(pointer).unwrap() = value).clone()
    };
    for (site, words) in [
        (with_header(json!({"alg": "none"})), "`alg` must be ES256"),
        (with_header(json!({"typ": "JWT"})), "`typ`"),
        (with_header(json!({"jku": "https://weather.test/keys"})), "`jku` is forbidden"),
        (with_header(json!({"b64": false})), "`b64`"),
        (with_header(json!({"kid": "did:web:weather.test#old"})), "rotated"),
        (endorsed_by(&Signer::new("weather.test", "EdDSA")), "`alg` must be ES256"),
        (with_did("/assertionMethod", json!([])), "assertionMethod"),
        (with_did("/verificationMethod/0/controller", json!("did:web:rival.test")), "controller"),
        (with_header(json!({})).replace(CATALOG, "2099", "2098").clone(), "edited after signing"),
    ] {
        lint(&site).only("signature-invalid", words);
    }
}

#[test]
fn a_signature_is_judged_at_the_given_time() {
    let workspace = Workspace::serving(&endorsed_by(&Signer::new("weather.test", "ES256")));
    workspace.lint("weather.test --at 2025-01-01T00:00:00Z").only("signature-expired", "not yet valid");
    workspace.lint("weather.test --at 2100-01-01T00:00:00Z").only("signature-expired", "expired");
}

#[test]
fn ards_string_signature_verifies_in_every_algorithm() {
    for algorithm in ["ES256", "ES384", "EdDSA", "PS256", "PS384", "RS256"] {
        let signer = Signer::new("weather.test:team", algorithm);
        let mut site = with_string_signature(&signer, &signer.did);
        let run = lint(site.file("/team/did.json", signer.did_document()));
        run.assert_clean();
        assert_eq!(run.column("signatures", "status"), ["verified"], "{algorithm}");
        lint(site.replace(CATALOG, "other", "did")).only("signature-invalid", "edited after signing");
    }
}

#[test]
fn ed25519_is_eddsa_by_another_name() {
    let mut signer = Signer::new("weather.test", "EdDSA");
    (signer.header["alg"], signer.jwk["alg"]) = ("Ed25519".into(), "EdDSA".into());
    let run = lint(with_string_signature(&signer, &signer.did).file(DID_DOCUMENT, signer.did_document()));
    assert_eq!(run.column("signatures", "status"), ["verified"]);
}

#[test]
fn keys_can_come_from_an_https_key_set() {
    let mut signer = Signer::new("weather.test", "ES256");
    (signer.header["kid"], signer.jwk["kid"]) = ("k1".into(), "k1".into());
    let mut site = with_string_signature(&signer, "https://weather.test/keys.json");
    assert_eq!(
        lint(site.file("/keys.json", json!({"keys": [signer.jwk]}))).column("signatures", "status"),
        ["verified"]
    );
}

#[test]
fn signing_the_whole_entry_is_recognised() {
    let signer = Signer::new("weather.test", "ES256");
    let mut entry = entry("a", json!({"trustManifest": {"identity": signer.did}}));
    entry["trustManifest"]["signature"] = signer.jws(json!({}), &entry).into();
    lint(site_listing([entry]).file(DID_DOCUMENT, signer.did_document())).only("signature-invalid", "whole entry");
}

#[test]
fn offline_a_signature_is_neither_good_nor_bad_but_a_directory_has_the_keys() {
    let signer = Signer::new("weather.test", "ES256");
    let workspace = Workspace::offline();
    workspace.build().write("dist/.well-known/ard.json", &endorsed_by(&signer).reply(CATALOG).unwrap().body);
    workspace.write("dist/.well-known/did.json", signer.did_document().to_string());
    for (target, status) in [("dist/.well-known/ard.json", "unchecked"), ("dist", "verified")] {
        let run = workspace.lint(&format!("{target} --as weather.test --ignore artifact-unlisted"));
        run.assert_clean();
        assert_eq!(run.column("signatures", "status"), [status]);
    }
}

#[test]
fn digests_cover_inline_data_and_attestations() {
    let inline = |digest| {
        entry("a", json!({"type": "application/x-tides+json", "data": {"b": 1.0, "a": "é"}, "digest": digest}))
    };
    lint(&site_listing([inline(sha256(r#"{"a":"é","b":1}"#))])).assert_clean();
    lint(&site_listing([inline(sha256(r#"{"a":"é","b":1.0}"#))])).only("digest-mismatch", "");

    let attestation = json!({"type": "audit", "uri": "https://weather.test/audit.txt", "digest": sha256("passed")});
    let manifest = json!({"identity": "spiffe://weather.test/a", "attestations": [attestation]});
    let mut site = site_listing([entry("a", json!({"trustManifest": manifest}))]);
    lint(site.file("/audit.txt", "passed")).assert_clean();
    lint(site.file("/audit.txt", "failed")).only("digest-mismatch", "");
}

#[test]
fn a_digest_of_what_is_never_read_leaves_the_entry_unchecked() {
    for (media_type, path) in [("text/event-stream", "/events"), ("application/ai-registry+json", "/registry")] {
        let members = json!({"type": media_type, "url": format!("https://weather.test{path}"), "digest": sha256("a")});
        let mut site = site_listing([entry("a", members)]);
        let run = lint(site.set("/events", crate::publisher::Reply::ok("text/event-stream", "data: b\n\n")));
        assert!(run.column("skipped", "check").contains(&"digest".into()), "{path}");
        assert_eq!(run.column("entries", "status"), ["unchecked"], "{path}");
    }
}

#[test]
fn ai_catalog_advises_signing_the_root_too() {
    let workspace = Workspace::serving(&endorsed_by(&Signer::new("weather.test", "ES256")));
    workspace.lint("weather.test --spec ai-catalog-0.9").only("ai-catalog-advice", "the catalog is not");
}

#[test]
fn manifests_past_the_limit_are_listed_as_skipped() {
    let manifest = json!({"contributor": "spiffe://weather.test/a", "extensions": {"test.weather.a": 1}});
    let run = lint(&site_listing([entry("a", json!({"trustManifests": vec![manifest; 51]}))]));
    assert_eq!(run.column("skipped", "reason"), ["only the first 50 trust manifests of an object are verified"]);
}
