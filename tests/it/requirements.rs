//! Each requirement of the specs is broken on purpose, and a rule that cites it must fire.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::docs::assert_generated;
use crate::publisher::weather::{self, CARD, CATALOG, OLD_PATH};
use crate::publisher::{Reply, Route, Site};
use crate::signer::{Signer, sha256};
use crate::support::{Workspace, catalog, entry, lint_with, merge, project, read, read_json, site_listing};
use crate::trust::{endorsed_by, with_string_signature};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Requirement {
    key: String,
    section: String,
    text: String,
    /// Why no rule checks it.
    unchecked: Option<String>,
}

/// A key's prefix says whose requirement it is.
fn spec_of(key: &str) -> &'static str {
    match key.split('-').next() {
        Some("ard09") => "ard-0.9",
        Some("aic") => "ai-catalog-0.9",
        _ => "ard-0.91",
    }
}

/// A case of `fixtures/requirements.json`, which changes a faultless file.
fn broken_file(case: &Value, spec: &str) -> String {
    let mut entries = vec![entry("a", case.get("entry").cloned().unwrap_or(json!({})))];
    entries.extend(case.get("second").map(|members| entry("a", members.clone())));
    if let Some(name) = case["without"].as_str() {
        entries[0].as_object_mut().unwrap().remove(name);
    }
    let mut root = json!({"specVersion": if spec == "ard-0.9" { "1.0" } else { "0.9" }, "entries": entries});
    if let Some(members) = case.get("root") {
        merge(&mut root, members);
    }
    root.to_string()
}

fn changed(mut site: Site, change: impl FnOnce(&mut Site) -> &mut Site) -> Site {
    change(&mut site);
    site
}

fn with_record(record: &str) -> Site {
    let mut site = weather::site();
    site.records.push(record.into());
    site
}

fn with_registry(path: &str, route: impl Into<Route>) -> Site {
    let registry = json!({"type": "application/ai-registry+json", "url": "https://weather.test/registry"});
    changed(site_listing([entry("r", registry)]), |site| site.set(&format!("/registry/{path}"), route))
}

fn with_search_reply(reply: Value) -> Site {
    let answer = move |request: &crate::publisher::Request| match request.json()["query"].get("text") {
        Some(_) => Reply::json(200, &reply),
        None => Reply::json(400, &json!({"errorCode": "INVALID_ARGUMENT", "message": "no text"})),
    };
    with_registry("search", Route::answering(answer))
}

/// For each requirement that it takes a site to break: the rule that must fire, and the site.
fn broken_site(key: &str) -> Option<(&'static str, Site)> {
    let weather = |change: fn(&mut Site) -> &mut Site| changed(weather::site(), change);
    let in_page = |script: String| {
        changed(weather::site(), |site| site.file("/", format!("<script type=application/ld+json>{script}</script>")))
    };
    let signer = || Signer::new("weather.test", "ES256");
    let result =
        json!({"identifier": "urn:air:weather.test:a", "source": "https://weather.test/registry", "score": 90});
    let registry = |url: &str| entry("b", json!({"type": "application/ai-registry+json", "url": url}));
    Some(match key {
        "ard-4.1-base-context" => ("jsonld-context", in_page(entry("a", json!({})).to_string())),
        "ard-5.1-in-page" => ("json-syntax", in_page("{\"identifier\": \"urn:air:weather.test:a\",}".into())),
        "ard-4.5.2-signing" => {
            let site = with_string_signature(&signer(), "did:web:weather.test");
            ("signature-invalid", changed(site, |site| site.file("/.well-known/did.json", signer().did_document())))
        }
        "ard-4.5.2-attestations" => {
            let attestation =
                json!({"type": "audit", "uri": format!("https://weather.test{CARD}"), "digest": sha256("other")});
            let manifest = json!({"identity": "spiffe://weather.test/a", "attestations": [attestation]});
            ("digest-mismatch", site_listing([entry("a", json!({"trustManifest": manifest}))]))
        }
        "ard-5.1-well-known" => ("no-catalog", weather(|site| weather::stop_advertising(site).remove(CATALOG))),
        "ard-5.1-move" => {
            let moved =
                weather(|site| weather::stop_advertising(site).file(OLD_PATH, weather::FILES[0].1).remove(CATALOG));
            ("well-known-missing", moved)
        }
        "ard09-well-known" | "aic-well-known" => ("well-known-missing", weather(|site| site.remove(OLD_PATH))),
        "ard-5.1-link" => ("pointer-broken", weather(|site| site.file("/", "<link rel=ard href=/x.json>"))),
        "ard09-pointers" | "aic-link" => {
            ("pointer-broken", weather(|site| site.file("/", "<link rel=ai-catalog href=/x.json>")))
        }
        "ard-5.1-agentmap" => ("pointer-broken", weather(|site| site.replace("/robots.txt", CATALOG, "/x.json"))),
        "ard-5.1-dns" => ("pointer-broken", with_record("_entries._agents.weather.test SVCB 1 api.weather.test.")),
        "ard-5.3-base" => ("registry-invalid", site_listing([registry("https://weather.test/registry/search")])),
        "ard-5.3.2-search" => ("registry-invalid", with_registry("search", Reply::status(404))),
        "ard-5.3.2-results" => ("registry-invalid", with_search_reply(json!({"results": [{"score": 0.9}]}))),
        "ard-5.3.2-referrals" => (
            "registry-invalid",
            with_search_reply(json!({"results": [], "referrals": [registry("https://weather.test/b")]})),
        ),
        "ard-5.3.3-explore" => {
            ("registry-invalid", with_registry("explore", Reply::json(200, &json!({"resultType": "facets"}))))
        }
        "ard-5.3.4-list" => ("registry-invalid", with_registry("agents", Reply::json(200, &json!({"agents": []})))),
        "ard-b-errors" => ("registry-invalid", with_registry("search", Reply::json(200, &json!({"results": []})))),
        "ard09-registry" => ("registry-invalid", with_search_reply(json!({"results": [result]}))),
        "aic-served-type" => {
            ("artifact-wrong-kind", site_listing([entry("a", json!({"type": "application/openapi+json"}))]))
        }
        "aic-inline-jcs" => {
            let inline =
                json!({"type": "application/x-tides+json", "data": {"b": 1.0}, "digest": sha256(r#"{"b":1.0}"#)});
            ("digest-mismatch", site_listing([entry("a", inline)]))
        }
        "aic-content-type" => ("content-type", weather(|site| site.set(CATALOG, Reply::ok("text/plain", catalog([]))))),
        "aic-depth" => {
            let nest = |inner: Value, level: u8| {
                entry(
                    &format!("level{level}"),
                    json!({"type": "application/ai-catalog+json", "data": {"entries": [inner]}}),
                )
            };
            ("nested-too-deep", site_listing([(0..5).fold(entry("a", json!({})), nest)]))
        }
        "aic-signer-profile" => ("signature-invalid", endorsed_by(&Signer::new("weather.test", "EdDSA"))),
        "aic-publisher-profile" => {
            let (site, rotated) =
                (endorsed_by(&Signer::new("tides.test", "ES256")), Signer::new("tides.test", "ES256"));
            (
                "urn-foreign-publisher",
                changed(site, |site| site.file("tides.test/.well-known/did.json", rotated.did_document())),
            )
        }
        "aic-root-signature" => ("ai-catalog-advice", endorsed_by(&signer())),
        _ => return None,
    })
}

/// Runs each case of a requirement, and gives the rules that fired as they must.
fn rules_shown_to_check(key: &str, cases: &[Value]) -> Vec<String> {
    let spec = spec_of(key);
    let mut runs = Vec::new();
    for case in cases.iter().filter(|case| case["requirement"] == key) {
        let line = format!("- --as weather.test --format json --spec {spec}");
        runs.push((case["rule"].as_str().unwrap(), Workspace::offline().pipe(&broken_file(case, spec), &line)));
    }
    if let Some((rule, site)) = broken_site(key) {
        runs.push((rule, lint_with(&site, &format!("weather.test --spec {spec}"))));
    }
    for (rule, run) in &runs {
        assert!(run.rules().iter().any(|fired| fired == rule), "{key} gives {:?}, not {rule}", run.rules());
    }
    runs.into_iter().map(|(rule, _)| rule.into()).collect()
}

fn requirements_of(spec_title: &str) -> Vec<Requirement> {
    let specs: toml::Table = toml::from_str(&read(project("docs/requirements.toml"))).unwrap();
    specs[spec_title].clone().try_into().unwrap()
}

/// Each pair is a requirement's key and a rule that cites it.
fn citations() -> Vec<(String, String)> {
    let mut citations = Vec::new();
    for rule in Workspace::offline().lint("rules").json().as_array().unwrap() {
        for key in rule["requirements"].as_array().unwrap() {
            citations.push((key.as_str().unwrap().into(), rule["id"].as_str().unwrap().into()));
        }
    }
    citations
}

fn rules_citing<'a>(key: &str, citations: &'a [(String, String)]) -> Vec<&'a str> {
    citations.iter().filter(|(cited, _)| cited == key).map(|(_, rule)| rule.as_str()).collect()
}

/// Each requirement must be caught by a rule that cites it, or else give the reason why none does.
fn assert_requirements_are_caught(spec_title: &str) {
    let citations = citations();
    let cases = read_json(project("fixtures/requirements.json"));
    for Requirement { key, unchecked, .. } in requirements_of(spec_title) {
        let citing = rules_citing(&key, &citations);
        let fired = rules_shown_to_check(&key, cases.as_array().unwrap());
        if unchecked.is_some() {
            assert!(citing.is_empty(), "{key} is said to be unchecked, but {citing:?} cite it");
        } else {
            assert!(fired.iter().any(|rule| citing.contains(&rule.as_str())), "no rule that cites {key} catches it");
        }
    }
}

#[test]
fn the_requirements_of_ard_0_91_are_caught() {
    assert_requirements_are_caught("ARD 0.91");
}

#[test]
fn the_requirements_of_ard_0_9_are_caught() {
    assert_requirements_are_caught("ARD 0.9");
}

#[test]
fn the_requirements_of_ai_catalog_0_9_are_caught() {
    assert_requirements_are_caught("AI Catalog 0.9");
}

#[test]
fn the_coverage_page_lists_every_requirement_that_a_rule_cites() {
    let citations = citations();
    let mut page = String::new();
    let mut keys = BTreeSet::new();
    for spec_title in ["ARD 0.91", "ARD 0.9", "AI Catalog 0.9"] {
        page += &format!("## {spec_title}\n\n| Section | Requirement | Checked by |\n| --- | --- | --- |\n");
        for Requirement { key, section, text, unchecked } in requirements_of(spec_title) {
            let citing = rules_citing(&key, &citations);
            let links: Vec<String> = citing.iter().map(|rule| format!("[`{rule}`](../rules/{rule}.md)")).collect();
            let checked_by = unchecked.map_or(links.join(", "), |reason| format!("Not checked: {reason}"));
            page += &format!("| {section} | {text} | {checked_by} |\n");
            keys.insert(key);
        }
        page.push('\n');
    }
    for (cited, _) in &citations {
        assert!(keys.contains(cited), "{cited} is cited but not listed");
    }
    assert_generated("docs/coverage.md", &page);
}
