//! Documents that clients ask for directly, and that no entry lists.

use serde_json::{Value, json};

use crate::publisher::weather::{self, CARD, CATALOG, OLD_PATH};
use crate::publisher::{Reply, Route, Site};
use crate::support::{Workspace, entry, lint, lint_with, site_listing};

const AGENT_CARD: &str = "/.well-known/agent-card.json";
const SKILLS: &str = "/.well-known/agent-skills/index.json";
const API_CATALOG: &str = "/.well-known/api-catalog";
const MCP_CARD: &str = "/.well-known/mcp/server-card.json";

/// A sound card of another agent than the one that the catalog lists.
fn other_agent() -> Value {
    let mut card: Value = serde_json::from_str(weather::FILES[2].1).unwrap();
    card["name"] = "Porter".into();
    card
}

fn answering_every_path(reply: impl Fn(&str) -> Reply) -> Site {
    let mut site = weather::site();
    for path in [AGENT_CARD, SKILLS, API_CATALOG, MCP_CARD] {
        site.set(path, reply(path));
    }
    site
}

#[test]
fn a_sound_document_gets_a_note_and_its_server_is_left_alone() {
    let card = other_agent().to_string().replace("/a2a", "/porter");
    let workspace = Workspace::serving(weather::site().file(AGENT_CARD, card));
    let finding = workspace.lint("weather.test").only("artifact-unlisted", "an A2A agent card");
    assert!(finding["help"].as_str().unwrap().contains("https://weather.test/.well-known/agent-card.json"));
    assert!(!workspace.requests().iter().any(|request| request.contains("/porter")));

    let linkset = json!({"linkset": [{"item": [{"href": "https://api.weather.test/"}]}]});
    lint(weather::site().file(API_CATALOG, linkset)).only("artifact-unlisted", "an API catalog");
}

#[test]
fn a_broken_document_gets_one_warning_and_no_error() {
    let local_agent = other_agent().to_string().replace("https://weather.test", "http://localhost:9999");
    let run = lint(weather::site().file(AGENT_CARD, local_agent));
    assert_eq!((run.status, run.rules().contains(&"private-url".into())), (0, true));

    for (path, body, rule) in [
        (AGENT_CARD, r#"{"name": "Porter""#, "json-syntax"),
        (AGENT_CARD, r#"{"agent": "Porter"}"#, "a2a-card-invalid"),
        (SKILLS, r#"{"skills": {}}"#, "skill-invalid"),
        (API_CATALOG, r#"{"apis": []}"#, "api-catalog-invalid"),
        (MCP_CARD, r#"{"hello": 1}"#, "mcp-card-invalid"),
    ] {
        let run = lint(weather::site().file(path, body));
        assert_eq!((&run.only(rule, "")["severity"], run.status), (&json!("warning"), 0), "{path}");
        lint_with(weather::site().file(path, body), "weather.test --no-probe").assert_clean();
    }
}

#[test]
fn a_folder_is_checked_in_the_same_way() {
    let workspace = Workspace::offline();
    workspace.build().write(&format!("dist{AGENT_CARD}"), "{");
    assert_eq!(workspace.lint("dist").only("json-syntax", "")["severity"], "warning");
    workspace.write(&format!("dist{AGENT_CARD}"), other_agent().to_string());
    workspace.lint("dist").only("artifact-unlisted", "agent-card.json");
}

#[test]
fn the_skills_of_an_unlisted_index_are_held_to_their_digests() {
    let digest = format!("sha256:{}", "0".repeat(64));
    let skill =
        json!({"name": "tides", "description": "Tides.", "type": "skill-md", "url": "/SKILL.md", "digest": digest});
    let index = json!({"$schema": "https://schemas.agentskills.io/discovery/0.2.0/schema.json", "skills": [skill]});
    let run =
        lint(weather::site().file(SKILLS, index).file("/SKILL.md", "---\nname: tides\ndescription: Tides.\n---\n"));
    assert_eq!((run.rules(), run.status), (vec!["artifact-unlisted".into(), "digest-mismatch".into()], 0));
}

#[test]
fn what_a_site_answers_for_every_path_is_no_document() {
    let replies: [fn(&str) -> Reply; 6] = [
        |_| Reply::status(403),
        |_| Reply::status(500),
        |_| Reply::ok("text/html", "<!doctype html>"),
        |_| Reply::json(200, &json!({"name": "Weather API"})),
        |path| Reply::json(200, &json!({"name": "Weather API", "path": path})),
        |path| Reply::ok("text/plain", format!("No route for {path}")),
    ];
    for reply in replies {
        lint(&answering_every_path(reply)).assert_clean();
    }
}

#[test]
fn a_listed_document_is_fetched_and_judged_once() {
    lint(weather::site().set(MCP_CARD, Route::Mirror(CARD))).assert_clean();

    let url = format!("https://weather.test{MCP_CARD}");
    let workspace = Workspace::serving(site_listing([entry("a", json!({"url": url}))]).file(MCP_CARD, "{"));
    assert_eq!(workspace.lint("weather.test").only("json-syntax", "")["severity"], "error");
    assert_eq!(workspace.requests().iter().filter(|request| request.ends_with(MCP_CARD)).count(), 1);
}

#[test]
fn an_older_card_for_a_listed_server_belongs_at_its_path() {
    let card = json!({"serverInfo": {"name": "weather"}, "transport": {"type": "streamable-http", "endpoint": "/mcp"}});
    lint(weather::site().file(MCP_CARD, card)).assert_clean();
}

#[test]
fn a_site_with_no_catalog_is_told_what_it_could_list() {
    let mut site = weather::site();
    weather::stop_advertising(&mut site).remove(CATALOG).remove(OLD_PATH).file(AGENT_CARD, other_agent());
    let mut rules = lint(&site).rules();
    rules.sort();
    assert_eq!(rules, ["artifact-unlisted", "no-catalog"]);
}

#[test]
fn another_format_at_the_old_path_is_no_agent_card() {
    lint(weather::site().file("/.well-known/agent.json", json!({"name": "Weather", "flows": []}))).assert_clean();
}
