//! Live tools, the clients' statuses, and `probe`.

use serde_json::{Value, json};

use crate::publisher::mcp::{Protocol, Server};
use crate::publisher::weather::{self, CARD};
use crate::publisher::{Reply, Site};
use crate::support::{Run, Workspace, entry, lint, site_listing};

fn tool(name: &str) -> Value {
    json!({"name": name, "description": "Does it.", "inputSchema": {"type": "object", "properties": {}}})
}

fn serving(tools: impl IntoIterator<Item = Value>) -> Site {
    let mut site = weather::site();
    site.set("/mcp", Server::with_tools(Protocol::Both, tools.into_iter().collect()));
    site
}

/// The first entry's, for claude, openai, vscode, python-sdk and typescript-sdk.
fn statuses(run: &Run) -> [String; 5] {
    let clients = &run.list("entries")[0]["clients"];
    ["claude", "openai", "vscode", "python-sdk", "typescript-sdk"].map(|name| clients[name].as_str().unwrap().into())
}

#[test]
fn a_limit_names_its_clients_and_sets_their_statuses() {
    let workspace = Workspace::serving(&serving([tool("fine"), tool("weather.get")]));
    let run = workspace.lint("weather.test");
    let finding = run.only("mcp-client-limit", "`weather.get` has `.` in its name");
    assert_eq!(finding["clients"], json!(["claude", "openai"]));
    assert_eq!(finding["location"]["uri"], "https://weather.test/mcp");
    assert_eq!(finding["location"]["pointer"], "/result/tools/1/name");
    assert_eq!(statuses(&run), ["fails", "fails", "works", "works", "works"]);

    let run = workspace.lint("weather.test --client gemini");
    run.assert_clean();
    assert_eq!(run.list("entries")[0]["clients"], json!({"gemini": "works"}));
    assert_eq!(statuses(&workspace.lint("weather.test --no-probe")), ["unknown"; 5]);
    assert_eq!(statuses(&lint(weather::site().remove("/mcp"))), ["fails"; 5]);
}

#[test]
fn a_second_endpoint_makes_up_for_the_protocol_that_the_first_lacks() {
    let mut site = weather::site();
    let run = lint(site.set("/mcp", Server::new(Protocol::Modern)));
    run.only("mcp-client-limit", "`initialize`");
    assert_eq!(statuses(&run), ["works", "works", "fails", "works", "fails"]);

    let older = json!({"type": "streamable-http", "url": "https://weather.test/old"});
    site.edit(CARD, |card| card["remotes"].as_array_mut().unwrap().push(older));
    let run = lint(site.set("/old", Server::new(Protocol::Legacy)));
    run.assert_clean();
    assert_eq!(statuses(&run), ["works"; 5]);
}

#[test]
fn a_result_that_is_no_object_is_fine_if_older_clients_get_it_wrapped() {
    let mut listing = tool("list_tides");
    listing["outputSchema"] = json!({"type": "array"});
    lint(&serving([listing.clone()])).only("mcp-client-limit", "not of type object");
    let wrapping = Server::with_tools(Protocol::Both, vec![listing]).altered(|method, reply| {
        if method == "tools/list" && reply["result"].get("resultType").is_none() {
            reply["result"]["tools"][0]["outputSchema"] = json!({"type": "object"});
        }
        None
    });
    lint(weather::site().set("/mcp", wrapping)).assert_clean();
}

#[test]
fn a_shared_servers_fault_is_one_finding_and_breaks_every_entry() {
    let card: Value = serde_json::from_str(weather::FILES[1].1).unwrap();
    let mut site = site_listing((0..20).map(|number| entry(&format!("n{number}"), json!({"data": card}))));
    let workspace =
        Workspace::serving(site.set("/mcp", Server::with_tools(Protocol::Both, vec![tool("a"), tool("a")])));
    let run = workspace.lint("weather.test");
    run.only("mcp-tool-duplicate", "`a` is listed twice");
    assert_eq!(run.column("entries", "status"), ["broken"; 20]);

    let ignore = "[[ignore]]\nrule = 'mcp-tool-duplicate'\nidentifier = 'urn:air:weather.test:n0'\nreason = 'Known.'";
    workspace.write("ard-lint.toml", ignore).lint("weather.test").only("mcp-tool-duplicate", "`a`");
}

#[test]
fn a_fingerprint_follows_its_tool_through_the_list() {
    let fingerprints = |names: [&str; 3]| {
        let mut found = lint(&serving(names.map(tool))).column("findings", "fingerprint");
        found.sort();
        found
    };
    let before = fingerprints(["a b", "fine", "c d"]);
    assert!(before.len() == 2 && before[0] != before[1]);
    assert_eq!(before, fingerprints(["fine", "c d", "a b"]));
}

#[test]
fn probe_checks_one_thing_and_looks_for_no_catalog() {
    for (path, tools) in [
        ("/mcp", json!(["get_weather"])),
        (CARD, json!(["get_weather"])),
        ("/openapi.yaml", json!(["getForecast"])),
        ("/cards/planner.json", json!([])),
    ] {
        let workspace = Workspace::serving(&weather::site());
        let run = workspace.lint(&format!("probe weather.test{path}"));
        run.assert_clean();
        let entries = run.list("entries");
        assert_eq!((entries.len(), &entries[0]["status"], &entries[0]["tools"]), (1, &json!("ok"), &tools), "{path}");
        assert!(
            workspace.requests().iter().all(|request| !request.contains(".well-known") || request.contains("oauth"))
        );
    }
}

#[test]
fn probe_fails_at_the_url_that_was_typed() {
    let mut site = weather::site();
    site.file("/broken.json", "{").set("/locked", Reply::status(403));
    let workspace = Workspace::serving(&site);
    for (path, rule) in
        [("/gone", "mcp-unreachable"), ("/gone.json", "artifact-unreachable"), ("/broken.json", "json-syntax")]
    {
        let run = workspace.lint(&format!("probe weather.test{path}"));
        assert_eq!(run.only(rule, "")["location"]["uri"], format!("https://weather.test{path}"));
        assert!(run.status == 1 && !workspace.run(&format!("probe weather.test{path}")).stdout.contains("identifier"));
    }
    assert_eq!(workspace.lint("probe weather.test/locked --require-checked").status, 1);
    workspace.write("card.json", "{}").lint("probe card.json").only("mcp-card-invalid", "any known shape");
}

#[test]
fn a_lint_of_something_that_is_no_site_suggests_probe() {
    let mut site = weather::site();
    let workspace = Workspace::serving(weather::stop_advertising(&mut site).remove(weather::CATALOG));
    let suggests = |target: &str| workspace.lint(target).column("findings", "help").concat().contains("ard-lint probe");
    assert_eq!(
        ["weather.test/mcp", "weather.test/cards/weather.json", "weather.test/openapi.yaml"].map(suggests),
        [true; 3]
    );
    assert!(!suggests("weather.test"));
}

#[test]
fn claimed_versions_past_the_cap_are_listed_as_skipped() {
    let claimed = json!(vec!["2026-07-28"; 9]);
    let run = lint(weather::site().edit(CARD, |card| card["remotes"][0]["supportedProtocolVersions"] = claimed));
    assert!(run.column("skipped", "reason").concat().contains("first 8 claimed protocol versions"), "{run:#?}");
}
