//! The services behind A2A cards and OpenAPI documents, and the documents that list them.

use serde_json::{Value, json};

use crate::publisher::a2a::{self, TASK};
use crate::publisher::{Reply, Route, Site, weather};
use crate::support::{Workspace, entry, lint, merge, site_listing};

const AGENT: &str = "/cards/planner.json";
const SERVERS: &str = "servers:\n  - url: https://api.weather.test\n";

fn with_card(members: &Value) -> Site {
    let mut site = weather::site();
    site.edit(AGENT, |card| merge(card, members));
    site
}

#[test]
fn a_gateway_without_a_backend_is_no_answer() {
    for place in ["/a2a", "api.weather.test/forecast"] {
        let run = lint(weather::site().set(place, Reply::status(502)));
        run.only("endpoint-unreachable", "502");
    }
    let fails_on_head = Route::answering(|request| Reply::status(if request.method == "HEAD" { 502 } else { 500 }));
    lint(weather::site().set("api.weather.test/forecast", fails_on_head)).assert_clean();
}

#[test]
fn a_json_rpc_url_must_be_an_agent_of_the_cards_version() {
    for (route, words) in [
        (Reply::status(404).into(), "404"),
        (Reply::ok("text/html", "<!doctype html>").into(), "web page"),
        (Reply::json(200, &json!({"ok": true})).into(), "200"),
        (Route::answering(|request| a2a::error(request, -32601)), "neither `GetTask`"),
        (a2a::json_rpc("0.3"), "it speaks A2A 0.3"),
    ] {
        let finding = lint(weather::site().set("/a2a", route)).only("a2a-protocol", words);
        assert_eq!(finding["location"]["pointer"], "/supportedInterfaces/0/url");
    }
    for route in [Reply::status(401).into(), Reply::status(403).into(), Route::answering(|it| a2a::error(it, -32603))] {
        lint(weather::site().set("/a2a", route)).assert_clean();
    }
}

#[test]
fn an_agents_404_is_told_from_a_servers() {
    let (lookup, beside) = (format!("/a2a/tasks/{TASK}"), format!("/a2a/v1/tasks/{TASK}"));
    let mut site = weather::site();
    lint(a2a::http_json(site.replace(AGENT, "JSONRPC", "HTTP+JSON"))).assert_clean();
    let generic = || Route::answering(|it| Reply::json(404, &json!({"message": format!("Cannot GET {}", it.place)})));
    lint(site.set(&lookup, generic()).set(&beside, generic())).only("a2a-protocol", "HTTP+JSON");
    lint(site.set(&lookup, Reply::json(404, &json!({"error": "unknown id"})))).assert_clean();
}

#[test]
fn cards_that_share_an_agent_ask_it_once_and_send_it_no_message() {
    let card: Value = serde_json::from_str(weather::FILES[2].1).unwrap();
    let listing = |name| entry(name, json!({"type": "application/a2a-agent-card+json", "data": card}));
    let workspace = Workspace::serving(&site_listing(["a", "b", "c"].map(listing)));
    workspace.lint("weather.test").assert_clean();
    let asked: Vec<String> = workspace.requests().into_iter().filter(|line| line.contains("/a2a")).collect();
    assert_eq!(asked, ["POST weather.test/a2a GetTask"]);
}

#[test]
fn null_is_unset_in_a2a_1_0_and_a_whole_0_3_card_may_have_more() {
    lint(&with_card(&json!({"iconUrl": null, "provider": null, "capabilities": {"streaming": null}}))).assert_clean();
    lint(&with_card(&json!({"description": null}))).only("a2a-card-invalid", "`description`");
    let url = "https://weather.test/a2a";
    let extra =
        json!({"url": url, "protocolVersion": "0.3.0", "supportedInterfaces": [{"transport": "JSONRPC", "url": url}]});
    let mut site = with_card(&extra);
    lint(site.set("/a2a", a2a::json_rpc("0.3"))).assert_clean();
    lint(site.edit(AGENT, |card| card["skills"] = 3.into())).only("a2a-card-invalid", "`skills`");
}

#[test]
fn a_document_without_servers_needs_its_paths_on_its_own_origin() {
    let mut site = weather::site();
    lint(site.replace("/openapi.yaml", SERVERS, "")).only("openapi-unusable", "no `servers`");
    lint(site.set("/forecast", Reply::ok("text/html", "<!doctype html>"))).only("openapi-unusable", "no `servers`");
    lint(site.set("/forecast", Reply::status(422))).assert_clean();

    let express = Route::answering(|request| match &*request.method {
        "OPTIONS" => Reply::status(200).header("allow", "POST"),
        _ => Reply::status(404).header("content-type", "text/html"),
    });
    lint(site.replace("/openapi.yaml", "get:", "post:").set("/forecast", express)).assert_clean();
}

#[test]
fn an_empty_variable_enum_is_a_fault_only_from_openapi_3_1() {
    let mut site = weather::site();
    site.replace("/openapi.yaml", SERVERS, &format!("{SERVERS}    variables: {{v: {{default: a, enum: []}}}}\n"));
    lint(&site).only("openapi-invalid", "must not be empty");
    lint(site.replace("/openapi.yaml", "3.1.0", "3.0.4")).assert_clean();
}

#[test]
fn an_api_catalog_must_lead_to_an_api() {
    let with = |path: &str, context: Value| {
        let members = json!({"type": "application/linkset+json", "url": format!("https://weather.test{path}")});
        lint(site_listing([entry("apis", members)]).file(path, json!({"linkset": [context]})))
    };
    let (path, href) = ("/.well-known/api-catalog", "https://weather.test/openapi.yaml");
    with(path, json!({"item": [{"href": href}]})).assert_clean();
    with(path, json!({"service-desc": {"href": href}})).only("api-catalog-invalid", "not an array");
    with(path, json!({"links": [{"rel": "item", "href": href}]})).only("api-catalog-invalid", "`rel`");
    with(path, json!({"anchor": href})).only("api-catalog-invalid", "no `item`");
    with("/authors.json", json!({"author": [{"href": href}]})).assert_clean();
}

#[test]
fn a_skills_index_is_held_to_the_installer() {
    let with = |index: Value| {
        let members = json!({"type": "application/agent-skills+json", "url": "https://weather.test/index.json"});
        lint(site_listing([entry("skills", members)]).file("/index.json", index))
    };
    let first_draft =
        |name: &str, files: Value| json!({"skills": [{"name": name, "description": "d", "files": files}]});
    with(first_draft("pack-2", json!(["SKILL.md"]))).assert_clean();
    with(first_draft("Pack It", json!(["SKILL.md"]))).only("skill-invalid", "lower-case");
    with(first_draft("pack", json!(["README.md"]))).only("skill-invalid", "list SKILL.md");
    with(json!({"$schema": "https://agentskills.io/v1", "skills": []})).only("skill-invalid", "`$schema`");

    let skill =
        json!({"name": "a", "description": "d", "type": "skill", "url": "a", "digest": format!("sha256:{:064}", 0)});
    let schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";
    with(json!({"$schema": schema, "skills": [skill]})).only("skill-invalid", "`skill-md`");
    with(json!({"skills": [skill, skill]})).only("skill-invalid", "no `$schema`");
}

#[test]
fn a_document_of_a_plain_type_is_checked_as_what_it_is() {
    let rules = |media_type: &str, path: &str, body: &str| {
        let members = json!({"type": media_type, "url": format!("https://weather.test{path}")});
        lint(site_listing([entry("a", members)]).file(path, body)).rules()
    };
    let generic = "media-type-generic";
    assert_eq!(rules("application/yaml", "/a.yaml", "openapi: 3.1.0\npaths: {}\n"), [generic, "openapi-invalid"]);
    assert_eq!(rules("text/markdown", "/a/SKILL.md", "---\nname: a\n---\n"), [generic, "skill-invalid"]);
    assert_eq!(rules("text/markdown", "/post.md", "---\nname: a\ndescription: d\ndate: 2026\n---\n"), [""; 0]);
    assert_eq!(rules("text/markdown", "/notes.md", "---\n: [\n"), [""; 0]);
    assert_eq!(rules("application/json", "/a.json", "[1,"), ["json-syntax"]);
    assert_eq!(rules("application/vnd.weather+json", "/a.json", "{\"a\": "), ["json-syntax"]);
    assert_eq!(rules("application/vnd.weather+json", "/a.json", "{\"openapi\": \"3.1.0\"}"), [""; 0]);
}

#[test]
fn an_api_catalog_needs_a_json_type() {
    let path = "/.well-known/api-catalog";
    let members = json!({"type": "application/linkset+json", "url": format!("https://weather.test{path}")});
    let linkset = json!({"linkset": [{"item": [{"href": "https://api.weather.test/"}]}]}).to_string();
    let mut site = site_listing([entry("apis", members)]);
    let finding = lint(site.set(path, Reply::ok("text/plain", linkset))).only("content-type", "the API catalog");
    assert_eq!(finding["help"], "Send `Content-Type: application/linkset+json`.");
}
