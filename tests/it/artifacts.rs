use serde_json::json;

use crate::publisher::weather::{self, CARD};
use crate::publisher::{Reply, Route};
use crate::support::{Workspace, entry, lint, site_listing};

#[test]
fn an_openapi_fault_is_located_in_its_yaml() {
    let run = lint(weather::site().replace("/openapi.yaml", "in: query, required", "in: querry, required"));
    let location = &run.only("openapi-invalid", "querry")["location"];
    assert_eq!((&location["uri"], &location["line"]), (&json!("https://weather.test/openapi.yaml"), &json!(13)));
    assert_eq!(run.column("entries", "status"), ["ok", "broken", "ok"]);
}

#[test]
fn one_answering_server_excuses_the_others() {
    let servers = "servers:\n  - url: http://localhost:8080\n  - url: https://staging.weather.test\n";
    lint(weather::site().replace("/openapi.yaml", "servers:\n", servers)).assert_clean();
}

#[test]
fn swagger_2_is_read_under_any_spelling_of_its_type() {
    let operation = json!({"get": {"operationId": "tides", "responses": {"200": {"description": "ok"}}}});
    let document = json!({"swagger": "2.0", "info": {"title": "T", "version": "1"}, "host": "api.weather.test", "paths": {"/t": operation}});
    for media_type in ["application/openapi+json", "application/vnd.oai.openapi+json;version=2.0"] {
        let run = lint(&site_listing([entry("a", json!({"type": media_type, "data": document}))]));
        run.assert_clean();
        assert_eq!(run.list("entries")[0]["tools"], json!(["tides"]));
    }
}

#[test]
fn inline_data_is_judged_in_place() {
    let mut card: serde_json::Value = serde_json::from_str(weather::FILES[1].1).unwrap();
    card["version"] = 1.into();
    let finding = lint(&site_listing([entry("a", json!({"data": card}))])).only("mcp-card-invalid", "version");
    assert_eq!(finding["location"]["pointer"], "/entries/0/data/version");
}

#[test]
fn a_templated_endpoint_is_probed_only_with_its_defaults() {
    let with = |variable| {
        let remote =
            json!({"type": "streamable-http", "url": "https://weather.test/{path}", "variables": {"path": variable}});
        let run = lint(weather::site().edit(CARD, |card| card["remotes"][0] = remote));
        run.assert_clean();
        run.column("entries", "status").remove(0)
    };
    assert_eq!([with(json!({"default": "mcp"})), with(json!({"isRequired": true}))], ["ok", "unchecked"]);
}

#[test]
fn a_registry_is_held_to_each_of_its_calls() {
    let listing = || {
        site_listing([entry(
            "r",
            json!({"type": "application/ai-registry+json", "url": "https://weather.test/registry"}),
        )])
    };
    let searching = |reply: serde_json::Value| {
        Route::answering(move |request| match request.json()["query"].get("text") {
            Some(_) => Reply::json(200, &reply),
            None => Reply::json(400, &json!({"errorCode": "INVALID_ARGUMENT", "message": "no text"})),
        })
    };
    let result =
        json!({"identifier": "urn:air:weather.test:a", "source": "https://weather.test/registry", "score": 90});
    let referral = json!({"identifier": "urn:air:weather.test:b", "displayName": "B", "type": "application/ai-registry+json", "url": "https://weather.test/b"});
    let mut fractional = result.clone();
    fractional["score"] = 0.9.into();
    for (place, route, words) in [
        ("/registry/search", searching(json!({"results": [fractional]})), "score"),
        ("/registry/search", searching(json!({"results": [], "referrals": [referral]})), "complete search endpoint"),
        ("/registry/search", Reply::json(200, &json!({"results": []})).into(), "no text"),
        ("/registry/agents", Reply::json(200, &json!({"agents": []})).into(), "items"),
        ("/registry/explore", Reply::json(200, &json!({"resultType": "facets"})).into(), "facets"),
    ] {
        lint(listing().set(place, route)).only("registry-invalid", words);
    }
    let workspace = Workspace::serving(listing().set("/registry/search", searching(json!({"results": [result]}))));
    workspace.lint("weather.test").assert_clean();
    assert!(workspace.lint("weather.test --spec ard-0.9").rules().contains(&"registry-invalid".into()));
}

#[test]
fn no_probe_fetches_documents_only_and_says_so() {
    let workspace = Workspace::serving(&weather::site());
    let run = workspace.lint("weather.test --no-probe");
    run.assert_clean();
    assert!(workspace.requests().iter().all(|request| request.starts_with("GET weather.test/")));
    assert_eq!(run.column("entries", "status"), ["unchecked"; 3]);
    assert!(run.column("skipped", "reason").iter().any(|reason| reason.contains("--no-probe")));
}
