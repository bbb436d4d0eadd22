use std::fs;

use serde_json::{Value, json};

use crate::publisher::{Reply, Route, weather};
use crate::support::{Workspace, files_in, merge, read, read_json};

const INIT: &str = "init dist --as weather.test";

/// A site with cards, an OpenAPI document and a skill, and nothing that leads to them.
fn undiscoverable() -> Workspace {
    let workspace = Workspace::offline();
    fs::remove_dir_all(workspace.build().path("dist/.well-known")).unwrap();
    workspace
        .write("dist/robots.txt", "User-agent: *\r\nAllow: /")
        .write("dist/index.html", "<html>\n<head>\n  <title>Weather</title>\n</head>\n")
        .write("dist/package.json", r#"{"name": "site", "version": "1.0.0", "description": "not a card"}"#)
        .write("dist/skills/packing/SKILL.md", "---\nname: packing\ndescription: What to pack.\n---\n");
    workspace
}

fn contents(workspace: &Workspace) -> Vec<String> {
    files_in(workspace.path("dist")).iter().map(read).collect()
}

#[test]
fn init_makes_a_site_that_passes_two_specs_and_then_changes_nothing() {
    let workspace = undiscoverable();
    assert!(workspace.run(INIT).stdout.contains("_catalog._agents.weather.test. TXT"));
    let run = workspace.lint("dist --as weather.test --spec ard-0.91 --spec ai-catalog-0.9");
    assert_eq!(run.rules(), ["representative-queries"; 4]);
    assert_eq!(run.list("entries")[0]["foundVia"], serde_json::json!(["well-known", "agentmap", "html-link"]));
    assert!(workspace.read("dist/robots.txt").starts_with("User-agent: *\r\nAllow: /\r\nAgentmap: "));
    insta::assert_snapshot!(workspace.read("dist/.well-known/ard.json") + &workspace.read("dist/index.html"));
    let before = contents(&workspace);
    assert_eq!((workspace.run(INIT).status, contents(&workspace)), (0, before));
}

#[test]
fn diff_previews_and_an_existing_catalog_is_kept() {
    let workspace = undiscoverable();
    let before = contents(&workspace);
    assert!(workspace.run(&format!("{INIT} --diff")).stdout.contains("+Agentmap: https://weather.test/"));
    assert_eq!(contents(&workspace), before);
    let run = workspace.write("dist/.well-known/ard.json", "{\"entries\": []}").run(INIT);
    assert!(run.stderr.contains("does not list https://weather.test/openapi.yaml"), "{run:#?}");
    assert_eq!(workspace.read("dist/.well-known/ard.json"), "{\"entries\": []}");
}

const FROM_SERVER: &str = "init dist --as weather.test --from https://weather.test/mcp";
const CATALOG: &str = "dist/.well-known/ard.json";
const COPY: &str = "dist/.well-known/ai-catalog.json";

/// An MCP server that says this of itself.
fn server(info: Value) -> Route {
    Route::answering(move |request| {
        let (asked, meta) = (request.json(), json!({"io.modelcontextprotocol/serverInfo": info}));
        let mut result = match asked["method"].as_str() {
            Some("server/discover") => json!({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}),
            Some("tools/list") => json!({"tools": [{"name": "get_wind", "inputSchema": {"type": "object"}}]}),
            _ => return Reply::status(405),
        };
        merge(&mut result, &json!({"_meta": meta, "resultType": "complete", "ttlMs": 0, "cacheScope": "public"}));
        Reply::json(200, &json!({"jsonrpc": "2.0", "id": asked["id"], "result": result}))
    })
}

fn empty_site(info: Value) -> Workspace {
    let workspace = Workspace::serving(weather::site().set("/mcp", server(info)));
    workspace.write("dist/index.html", "<head></head>");
    workspace
}

#[test]
fn a_second_run_refreshes_what_was_derived_and_keeps_what_people_wrote() {
    let info = |release: u8| json!({"name": "wind", "title": format!("Wind {release}"), "description": format!("Gusts {release}."), "version": format!("{release}.0.0")});
    let workspace = empty_site(info(1));
    assert_eq!(workspace.run(FROM_SERVER).status, 0);
    assert_eq!(workspace.lint("dist --as weather.test").rules(), ["representative-queries"]);

    let card = workspace.read("dist/cards/mcp.json").replacen("Gusts 1.", "In our own words.", 1).replace("  ", "\t");
    let queries = "\"representativeQueries\": [ \"a\",\"b\" ],\n      \"type\"";
    let catalog = workspace.read(CATALOG).replace("\"type\"", queries);
    workspace.write("dist/cards/mcp.json", &card).write(CATALOG, &catalog);
    workspace.publisher().state().site.set("/mcp", server(info(2)));
    assert_eq!(workspace.run(FROM_SERVER).status, 0);
    assert_eq!(workspace.read("dist/cards/mcp.json"), card.replace("1.0.0", "2.0.0").replace("Wind 1", "Wind 2"));
    assert_eq!(workspace.read(CATALOG), catalog.replace("Wind 1", "Wind 2"));
    assert_eq!(read_json(workspace.path(COPY)), read_json(workspace.path(CATALOG)));
    assert!(workspace.run(FROM_SERVER).stdout.contains("Nothing to change"));
}

#[test]
fn a_refresh_shows_each_tool_that_it_removes_and_keeps_the_text_of_the_rest() {
    let workspace = empty_site(json!({"name": "wind"}));
    workspace.run(FROM_SERVER);
    let lost = r#"{"name": "get_tide", "description": "In our own words."}, "#;
    let tools = format!(r#""tools": [{lost}{{ "title":"Wind", "name":"get_wind" }}], "remotes""#);
    let card = workspace.read("dist/cards/mcp.json").replace("\"remotes\"", &tools);
    let run = workspace.write("dist/cards/mcp.json", &card).run(FROM_SERVER);
    assert!(run.stderr.contains("warning") && run.stderr.contains(lost.trim_end_matches(", ")), "{run:#?}");
    assert_eq!(workspace.read("dist/cards/mcp.json"), card.replace(lost, ""));
}

#[test]
fn two_servers_of_one_card_do_not_take_turns() {
    let workspace = empty_site(json!({"name": "wind", "version": "1.0.0"}));
    workspace.publisher().state().site.set("/next", server(json!({"name": "wind", "version": "2.0.0"})));
    workspace.run(FROM_SERVER);
    let mut card = read_json(workspace.path("dist/cards/mcp.json"));
    card["remotes"]
        .as_array_mut()
        .unwrap()
        .push(json!({"type": "streamable-http", "url": "https://weather.test/next"}));
    let both = format!("{FROM_SERVER} --from https://weather.test/next");
    assert_eq!(workspace.write("dist/cards/mcp.json", card.to_string()).run(&both).status, 0);
    assert!(workspace.run(&both).stdout.contains("Nothing to change"));
}

#[test]
fn a_server_is_listed_once_under_the_card_that_it_has() {
    let workspace =
        Workspace::serving(weather::site().set("/mcp", server(json!({"name": "other", "version": "3.0.0"}))));
    let old_card = json!({"serverInfo": {"name": "w", "version": "1"}, "transport": {"type": "streamable-http", "endpoint": "/mcp"}});
    workspace.build().write("dist/.well-known/mcp.json", old_card.to_string());
    workspace.run(&format!("{FROM_SERVER} --from dist/.well-known/mcp.json --from https://weather.test/openapi.yaml"));
    assert_eq!(workspace.read(CATALOG), weather::FILES[0].1);
    assert_eq!(workspace.read("dist/cards/weather.json"), weather::FILES[1].1.replace("1.2.0", "3.0.0"));

    [CATALOG, COPY].iter().for_each(|path| fs::remove_file(workspace.path(path)).unwrap());
    workspace.run(INIT);
    assert!(workspace.read(CATALOG).contains("cards/weather.json") && !workspace.read(CATALOG).contains("mcp.json"));
}

#[test]
fn a_server_chooses_no_path_and_cannot_make_its_card_invalid() {
    let workspace = empty_site(json!({"name": "../../\u{1b}[2J", "description": "long ".repeat(99), "version": "^1"}));
    assert_eq!(workspace.run(FROM_SERVER).status, 0);
    assert_eq!(files_in(workspace.path("dist/cards")), [workspace.path("dist/cards/mcp.json")]);
    assert_eq!(workspace.lint("dist --as weather.test").rules(), ["representative-queries"]);
}

#[test]
fn nothing_is_written_if_a_source_fails_or_is_not_public() {
    let workspace = empty_site(json!({"name": "wind"}));
    let before = contents(&workspace);
    for (source, cause) in [
        ("https://weather.test/gone.json", "404"),
        ("http://localhost:3000/mcp", "--map"),
        ("https://weather.test/mcp?api_key=12345678", "--header"),
        ("dist/index.html", "is no card"),
    ] {
        let run = workspace.run(&format!("{FROM_SERVER} --from {source}"));
        assert!(run.status != 0 && run.stderr.contains(cause) && contents(&workspace) == before, "{run:#?}");
    }
}

#[test]
fn an_agent_is_found_from_its_own_address() {
    let workspace = empty_site(json!({}));
    workspace.publisher().state().site.file("/.well-known/agent-card.json", weather::FILES[2].1);
    workspace.run(&format!("{INIT} --from https://weather.test/a2a"));
    assert_eq!(
        read_json(workspace.path(CATALOG))["entries"][0]["url"],
        "https://weather.test/.well-known/agent-card.json"
    );
}

#[test]
fn the_cure_for_an_unlisted_file_works() {
    let workspace = Workspace::offline();
    workspace.build().write("dist/packing/SKILL.md", "---\nname: packing\ndescription: What to pack.\n---\n");
    let finding = workspace.lint("dist --as weather.test").only("artifact-unlisted", "SKILL.md");
    let fix = finding["help"].as_str().unwrap().split('`').nth(1).unwrap();
    assert_eq!(workspace.run(fix.strip_prefix("ard-lint").unwrap()).status, 0);
    assert_eq!(workspace.lint("dist --as weather.test").rules(), ["representative-queries"]);
}

#[test]
fn a_file_that_is_no_catalog_is_neither_spread_nor_replaced() {
    let (workspace, other) = (undiscoverable(), r#"{"mcp": []}"#);
    assert_eq!(workspace.write(COPY, other).run(INIT).status, 0);
    assert!(workspace.read(CATALOG).contains("\"entries\"") && workspace.read(COPY) == other);
    workspace.write(CATALOG, other).run(INIT).assert_refused("no usable catalog");
}

#[test]
fn a_server_whose_card_is_served_elsewhere_is_not_listed_again() {
    let workspace = Workspace::serving(&weather::site());
    fs::remove_file(workspace.build().path("dist/cards/weather.json")).unwrap();
    let run = workspace.run(FROM_SERVER);
    assert!(run.stderr.contains("listed already") && workspace.read(CATALOG) == weather::FILES[0].1, "{run:#?}");
}

#[test]
fn words_that_were_written_in_either_copy_reach_both() {
    for edited in [CATALOG, COPY] {
        let workspace = empty_site(json!({"name": "wind", "description": "Gusts."}));
        workspace.run(FROM_SERVER);
        let catalog = workspace.read(edited).replace("Gusts.", "In our own words.");
        let run = workspace.write(edited, &catalog).run(FROM_SERVER);
        assert!(!run.stderr.contains("warning"), "{run:#?}");
        assert_eq!([workspace.read(CATALOG), workspace.read(COPY)], [catalog.clone(), catalog]);
    }
}
