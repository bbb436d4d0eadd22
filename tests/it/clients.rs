//! Each client's status. The expected ones are what the real clients did at the same server in `tests/clients`.

use serde_json::{Value, json};

use crate::publisher::mcp::deployed::{ISSUER_METADATA, RESOURCE_METADATA, TOKEN, challenge, protect};
use crate::publisher::mcp::{Protocol, Server};
use crate::publisher::weather;
use crate::publisher::{Reply, Site};
use crate::support::{Run, Workspace, lint, lint_with, merge, project, read_json};

const RUN_CLIENTS: [&str; 5] = ["claude-code", "codex", "gemini-cli", "python-sdk", "typescript-sdk"];

fn tool(members: Value) -> Value {
    let mut tool =
        json!({"name": "find", "description": "Finds.", "inputSchema": {"type": "object", "properties": {}}});
    merge(&mut tool, &members);
    tool
}

fn taking(argument: Value) -> Value {
    tool(json!({"inputSchema": {"type": "object", "properties": {"place": argument}}}))
}

/// The weather site, whose server has this tool after a sound one.
fn with_tool(added: Value) -> Site {
    let tools = vec![tool(json!({"name": "list_books"})), added];
    weather::site().set("/mcp", Server::with_tools(Protocol::Both, tools)).clone()
}

fn with_events(template: &'static str) -> Site {
    let server = Server::new(Protocol::Legacy).altered(move |method, reply| {
        let events = template.replace("REPLY", &reply.to_string());
        (method == "tools/list").then(|| Reply::ok("text/event-stream", events))
    });
    weather::site().set("/mcp", server).clone()
}

fn with_metadata(place: &str, members: Value) -> Site {
    protect(&mut weather::site(), TOKEN).edit(place, |document| merge(document, &members)).clone()
}

fn status(run: &Run, client: &str) -> String {
    run.list("entries")[0]["clients"][client].as_str().unwrap().into()
}

/// Behind a login, a client that signs in is `unknown`.
fn assert_as_observed(variation: &str, run: &Run, at_best: &str) {
    let observed = read_json(project("tests/clients/observed.json"));
    for client in RUN_CLIENTS {
        let real = observed["variations"][variation][client].as_str().unwrap();
        assert_eq!(status(run, client), if real == "works" { at_best } else { real }, "{client} at {variation}");
    }
}

#[test]
fn tools_fare_as_they_did_in_the_real_clients() {
    let text = json!({"type": "string"});
    let output = |property: Value| tool(json!({"outputSchema": {"type": "object", "properties": {"a": property}}}));
    let unused = json!({"type": "object", "$defs": {"Row": {"type": "str"}}});
    for (variation, added) in [
        ("name-dot", tool(json!({"name": "shelf.find"}))),
        ("names-differ-by-dot", tool(json!({"name": "list.books"}))),
        ("names-differ-by-space", tool(json!({"name": "list books"}))),
        ("names-differ-by-hyphen", tool(json!({"name": "list-books"}))),
        ("name-128-characters", tool(json!({"name": "s".repeat(128)}))),
        ("annotations-null", tool(json!({"annotations": null}))),
        ("hint-string", tool(json!({"annotations": {"readOnlyHint": "true"}}))),
        ("hint-word", tool(json!({"annotations": {"readOnlyHint": "sometimes"}}))),
        ("tool-only-for-apps", tool(json!({"_meta": {"ui": {"visibility": ["app"]}}}))),
        ("input-empty", tool(json!({"inputSchema": {}}))),
        ("required-null", tool(json!({"inputSchema": {"type": "object", "required": null}}))),
        ("tuple", taking(json!({"type": "array", "items": [text, text]}))),
        ("argument-list", taking(json!([]))),
        ("argument-description-number", taking(json!({"type": "string", "description": 7}))),
        ("argument-without-type-description-number", taking(json!({"description": 7}))),
        ("output-pattern-unicode-class", output(json!({"pattern": "^\\p{L}+$"}))),
        ("output-property-type-unknown", output(json!({"type": "str"}))),
        ("output-unused-definition-invalid", tool(json!({"outputSchema": unused}))),
    ] {
        assert_as_observed(variation, &lint(&with_tool(added)), "works");
    }
}

#[test]
fn streams_fare_as_they_did_in_the_real_clients() {
    for (variation, template) in [
        ("events-priming", ": hello\n\nid: 1\ndata:\n\ndata: REPLY\n\n"),
        ("events-ping-first", "event: ping\ndata: alive\n\ndata: REPLY\n\n"),
        ("events-other-json-first", "data: {}\n\ndata: REPLY\n\n"),
        ("events-done-last", "data: REPLY\n\ndata: [DONE]\n\n"),
        ("events-named-done-last", "data: REPLY\n\nevent: done\ndata: [DONE]\n\n"),
        ("events-unknown-field", "status: 200\ndata: REPLY\n\n"),
        ("events-byte-order-mark", "\u{feff}data: REPLY\n\n"),
        ("events-cr", "event: message\rdata: REPLY\r\r"),
    ] {
        assert_as_observed(variation, &lint(&with_events(template)), "works");
    }
}

#[test]
fn logins_fare_as_they_did_in_the_real_clients() {
    for (variation, place, members) in [
        ("resource-origin", RESOURCE_METADATA, json!({"resource": "https://weather.test"})),
        ("resource-scopes-string", RESOURCE_METADATA, json!({"scopes_supported": "read write"})),
        ("issuer-extra-slash", ISSUER_METADATA, json!({"issuer": "https://id.weather.test/"})),
        ("issuer-differs", ISSUER_METADATA, json!({"issuer": "https://weather.test"})),
        ("issuer-revocation-empty", ISSUER_METADATA, json!({"revocation_endpoint": ""})),
        ("pkce-plain", ISSUER_METADATA, json!({"code_challenge_methods_supported": ["plain"]})),
        ("endpoints-on-another-origin", ISSUER_METADATA, json!({"token_endpoint": "https://api.weather.test/token"})),
    ] {
        assert_as_observed(variation, &lint(&with_metadata(place, members)), "unknown");
    }
}

#[test]
fn metadata_that_only_the_challenge_names_is_a_caveat_until_a_well_known_url_has_it() {
    let mut site = protect(&mut weather::site(), TOKEN).clone();
    let metadata = site.reply(RESOURCE_METADATA).unwrap().clone();
    site.set("/copy.json", metadata).set("/mcp", challenge("resource_metadata=\"https://weather.test/copy.json\""));
    lint(&site).assert_clean();
    let run = lint(site.remove(RESOURCE_METADATA));
    run.only("mcp-client-caveat", "no well-known URL");
    assert_as_observed("challenge-names-the-only-copy", &run, "unknown");
}

#[test]
fn a_client_that_reads_one_page_loses_the_others_and_meets_none_of_their_faults() {
    let paged = |second: Value| {
        let mut server = Server::with_tools(Protocol::Both, vec![tool(json!({"name": "first"})), second]);
        server.page_size = 1;
        lint(weather::site().set("/mcp", server))
    };
    let run = paged(tool(json!({})));
    run.only("mcp-client-limit", "several pages");
    assert_as_observed("page-for-each-tool", &run, "works");
    let run = paged(tool(json!({"title": null})));
    assert_eq!([status(&run, "gemini-cli"), status(&run, "typescript-sdk")], ["limited", "fails"]);
}

#[test]
fn a_client_that_follows_a_redirect_to_another_host_gets_the_tools_there() {
    let mut site = weather::site();
    let server = site.route("/mcp").unwrap();
    site.set("/mcp", Reply::status(308).header("location", "https://api.weather.test/mcp"));
    assert_eq!(status(&lint(&site), "claude-code"), "unknown");
    let run = lint(site.set("api.weather.test/mcp", server));
    run.only("mcp-redirect", "api.weather.test");
    assert_as_observed("redirect-to-another-host", &run, "works");
    assert_eq!(status(&run, "claude"), "unknown");
}

#[test]
fn a_client_that_loses_every_tool_fails() {
    let only = taking(json!({"type": "array", "items": [{}, {}]}));
    let run = lint(weather::site().set("/mcp", Server::with_tools(Protocol::Both, vec![only])));
    assert_as_observed("every-tool-invalid", &run, "works");
}

#[test]
fn a_breach_is_an_error_only_if_some_known_client_minds() {
    let answering = |status: u16| {
        let server = Server::new(Protocol::Legacy).altered(move |method, _| {
            (method == "notifications/initialized").then(|| Reply::json(status, &json!(null)))
        });
        weather::site().set("/mcp", server).clone()
    };
    let harmless = lint(&answering(202));
    // The one client that minds is not chosen.
    let harmful = lint_with(&answering(200), "weather.test --client python-sdk");
    let [mild, grave] = [&harmless, &harmful].map(|run| run.only("mcp-protocol", "").clone());
    assert_eq!([&mild["severity"], &grave["severity"]], ["warning", "error"]);
    assert_eq!(mild["fingerprint"], grave["fingerprint"]);
    assert_eq!([harmless.status, harmful.status], [0, 1]);

    let workspace = Workspace::serving(&answering(202));
    assert_eq!(workspace.write("ard-lint.toml", "rules.mcp-protocol = 'error'").lint("weather.test").status, 1);
}

#[test]
fn no_client_works_beside_a_broken_login() {
    let site = with_metadata(ISSUER_METADATA, json!({"issuer": "https://id.weather.test/"}));
    let run = Workspace::serving(&site).lint(&format!("weather.test --header 'Authorization: Bearer {TOKEN}'"));
    run.only("mcp-auth-server", "trailing slash");
    assert_eq!(run.list("entries")[0]["tools"], json!(["get_weather"]));
    assert_as_observed("issuer-extra-slash", &run, "unknown");
}

#[test]
fn a_baseline_matches_a_limit_that_became_a_caveat() {
    let workspace = Workspace::serving(&with_tool(tool(json!({"inputSchema": {"type": "object", "anyOf": [{}]}}))));
    workspace.lint("weather.test").only("mcp-client-limit", "`anyOf`");
    workspace.lint("weather.test --client codex").only("mcp-client-caveat", "`anyOf`");
    assert_eq!(workspace.run("weather.test --write-baseline known.json").status, 0);
    workspace.lint("weather.test --client codex --baseline known.json").assert_clean();
}

#[test]
fn a_directory_names_what_a_tool_lacks() {
    let lint_for = |added: Value| {
        let server = Server::with_tools(Protocol::Both, vec![added]);
        lint_with(
            weather::site().set("/mcp", server),
            "weather.test --client claude-directory --client chatgpt-directory",
        )
    };
    let mut hints = json!({"title": "Find", "readOnlyHint": true, "destructiveHint": false});
    let run = lint_for(tool(json!({"annotations": hints})));
    run.only("mcp-client-limit", "lacks `openWorldHint`; a listing would be refused by chatgpt-directory");
    assert_eq!(run.list("entries")[0]["clients"], json!({"claude-directory": "works", "chatgpt-directory": "fails"}));
    hints["openWorldHint"] = false.into();
    lint_for(tool(json!({"annotations": hints}))).assert_clean();
}

#[test]
fn a_schema_that_takes_nothing_useful_is_told_from_one_that_means_it() {
    let closed = json!({"type": "object", "additionalProperties": false});
    for argument in
        [closed.clone(), json!({"anyOf": [closed, {"type": "null"}]}), json!({"type": "array", "items": closed})]
    {
        lint(&with_tool(taking(argument))).only("mcp-tool-unusable", "only an empty object at `place`");
    }
    let undeclared =
        json!({"type": "object", "properties": {"a": {}}, "required": ["b"], "additionalProperties": false});
    lint(&with_tool(tool(json!({"inputSchema": undeclared})))).only("mcp-tool-unusable", "requires `b`");

    for argument in [
        json!({"anyOf": [closed, {"type": "string"}]}),
        json!({"type": "object", "additionalProperties": false, "patternProperties": {"^x-": {}}, "required": ["x-a"]}),
        json!({"type": "object", "additionalProperties": false, "maxProperties": 0}),
        json!({"type": "object", "required": ["any"]}),
    ] {
        lint(&with_tool(taking(argument))).assert_clean();
    }
    let no_arguments = json!({"type": "object", "properties": {}, "additionalProperties": false});
    lint(&with_tool(tool(json!({"inputSchema": no_arguments})))).assert_clean();
}

#[test]
fn a_tool_list_is_sized_at_four_bytes_a_token() {
    let run = lint(&with_tool(tool(json!({"description": "Finds it. ".repeat(400)}))));
    assert_eq!(run.list("entries")[0]["toolTokens"], 1000);
    assert!(run.list("entries")[1].get("toolTokens").is_none());
}
