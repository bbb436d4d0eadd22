use serde_json::json;

use crate::publisher::mcp::{Protocol, Server, deployed};
use crate::publisher::{a2a, weather};
use crate::support::{Workspace, entry};

fn calls(workspace: &Workspace) -> usize {
    // The probe asks an API by HEAD and OPTIONS, which call nothing.
    let is_operation = |request: &str| request.ends_with("/forecast") && !request.starts_with(['H', 'O']);
    workspace.requests().iter().filter(|request| request.ends_with("tools/call") || is_operation(request)).count()
}

#[test]
fn nothing_is_called_without_the_flag() {
    let workspace = Workspace::serving(&weather::site());
    insta::assert_snapshot!(workspace.run("try weather.test 'weather forecast for the weekend'").stdout);
    assert_eq!((workspace.run("try weather.test 'translate a poem' --call").status, calls(&workspace)), (1, 0));
}

/// util-linux's `script` gives the command a terminal.
#[cfg(target_os = "linux")]
#[test]
fn the_steps_fit_the_terminal() {
    let workspace = Workspace::serving(&weather::site());
    let command = workspace.command("try weather.test 'is it raining in Berlin?' --call --arg city=Berlin");
    let mut line = format!("stty cols 60 rows 50; '{}'", command.get_program().display());
    for argument in command.get_args() {
        line += &format!(" '{}'", argument.display());
    }
    let output = workspace.program("script").args(["-qec", &line, "/dev/null"]).output().unwrap();
    let shown = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && shown.contains("Berlin: 4 °C"), "{shown}");
    assert!(shown.lines().all(|line| line.chars().count() <= 60), "{shown}");
}

#[test]
fn a_tool_is_called_in_every_protocol() {
    for protocol in [Protocol::Modern, Protocol::Legacy, Protocol::Sse] {
        let workspace = Workspace::serving(weather::site().set("/mcp", Server::new(protocol)));
        let run = workspace.run("try weather.test 'is it raining in Berlin?' --call --arg city=Berlin");
        assert!(run.status == 0 && run.stdout.contains("Berlin: 4 °C") && calls(&workspace) == 1, "{run:#?}");
    }
}

#[test]
fn a_rest_call_has_its_arguments_checked_first() {
    let workspace = Workspace::serving(&weather::site());
    let call = |arguments| workspace.run(&format!("try weather.test 'will it snow next week' --call {arguments}"));
    call("").assert_refused("city");
    call("--arg city=Oslo --arg days=30").assert_refused("days");
    assert_eq!(calls(&workspace), 0);
    assert!(call("--arg 'city=São Paulo&x' --arg days=3").stdout.contains("Saturday"));
    assert_eq!(workspace.publisher().state().requests.last().unwrap().query, "city=S%C3%A3o+Paulo%26x&days=3");
}

#[test]
fn what_may_change_something_needs_its_exact_name() {
    let tool =
        json!({"name": "clear_alerts", "inputSchema": {"type": "object"}, "annotations": {"destructiveHint": true}});
    let mut site = weather::site();
    site.set("/mcp", Server::with_tools(Protocol::Modern, vec![tool])).replace("/openapi.yaml", "get:", "delete:");
    let workspace = Workspace::serving(&site);
    workspace.run("try weather.test 'clear the alerts' --call").assert_refused("--tool \"clear_alerts\"");
    workspace
        .run("try weather.test 'weekend forecast' --call --arg city=Oslo")
        .assert_refused("--tool \"getForecast\"");
    assert_eq!(calls(&workspace), 0);
    assert_eq!((workspace.run("try weather.test alerts --call --tool clear_alerts").status, calls(&workspace)), (0, 1));
}

#[test]
fn an_argument_is_typed_through_references_and_a_credential_is_not_echoed() {
    let properties =
        json!({"zip": {"$ref": "#/$defs/zip"}, "days": {"type": "integer"}, "api_key": {"type": "string"}});
    let schema = json!({"type": "object", "properties": properties, "$defs": {"zip": {"type": "string"}}});
    let server = Server::with_tools(Protocol::Modern, vec![json!({"name": "get_weather", "inputSchema": schema})]);
    let workspace = Workspace::serving(weather::site().set("/mcp", server));
    let run =
        workspace.run("try weather.test get_weather --call --arg zip=10115 --arg days=2 --arg api_key=open-sesame");
    assert!(run.status == 0 && !run.stdout.contains("open-sesame"), "{run:#?}");
    let sent = workspace.publisher().state().requests.last().unwrap().json();
    assert_eq!(sent["params"]["arguments"], json!({"zip": "10115", "days": 2, "api_key": "open-sesame"}));
}

#[test]
fn neither_a_question_nor_a_name_in_the_goal_consents_to_a_tool_without_hints() {
    let tool = json!({"name": "cancel_order", "description": "Cancel an order and refund it.", "inputSchema": {"type": "object"}});
    let workspace = Workspace::serving(weather::site().set("/mcp", Server::with_tools(Protocol::Both, vec![tool])));
    for goal in ["has my order been refunded?", "what does cancel_order do?", "cancel_order"] {
        workspace.run(&format!("try weather.test '{goal}' --call")).assert_refused("--tool \"cancel_order\"");
    }
    assert_eq!(calls(&workspace), 0);
}

#[test]
fn nested_arguments_are_mirrored_into_headers() {
    let header = |name| json!({"type": ["string", "null"], "x-mcp-header": name});
    let place = json!({"type": "object", "properties": {"region": header("Region"), "zone": header("Zone")}});
    let tool = json!({"name": "get_weather", "inputSchema": {"type": "object", "properties": {"place": place}}});
    let workspace = Workspace::serving(weather::site().set("/mcp", Server::with_tools(Protocol::Modern, vec![tool])));
    let run = workspace.run(r#"try weather.test get_weather --call --arg place={"region":"Tromsø","zone":null}"#);
    assert_eq!(run.status, 0, "{run:#?}");
    let headers = workspace.publisher().state().requests.last().unwrap().headers.clone();
    assert_eq!(headers["mcp-param-region"], "=?base64?VHJvbXPDuA==?=");
    assert!(!headers.contains_key("mcp-param-zone"));
}

#[test]
fn an_agent_gets_the_goal_only_when_its_skill_is_named() {
    let card = "/cards/planner.json";
    let (mut older, mut rest) = (weather::site(), weather::site());
    older.replace(card, "\"1.0\"", "\"0.3\"").set("/a2a", a2a::json_rpc("0.3"));
    a2a::http_json(rest.replace(card, "JSONRPC", "HTTP+JSON"));
    for site in [weather::site(), older, rest] {
        let workspace = Workspace::serving(&site);
        let messages = || {
            workspace
                .publisher()
                .state()
                .requests
                .iter()
                .filter(|it| it.json().to_string().contains("a day out"))
                .count()
        };
        workspace.run("try weather.test 'plan a day out' --call").assert_refused("--tool \"Plan\"");
        assert_eq!(messages(), 0);
        let run = workspace.run("try weather.test 'plan a day out' --call --tool plan");
        assert!(run.status == 0 && run.stdout.contains("Take a coat.") && messages() == 1, "{run:#?}");
    }
}

#[test]
fn json_tells_what_matched_and_what_became_of_the_call() {
    let workspace = Workspace::serving(&weather::site());
    let steps = |rest: &str| workspace.lint(&format!("try weather.test 'is it raining in Berlin?' {rest}")).json();
    let planned = steps("");
    assert_eq!(
        (&planned["matches"][0]["name"], &planned["matches"][0]["kind"]),
        (&json!("get_weather"), &json!("mcp"))
    );
    assert_eq!(
        (&planned["call"]["status"], &planned["call"]["requiredArguments"]),
        (&json!("not-made"), &json!(["city"]))
    );
    assert_eq!(steps("--call")["call"]["status"], "refused");
    assert_eq!(steps("--call --arg city=Berlin")["call"]["answer"], "Berlin: 4 °C, light rain");
}

fn described_tool(name: &str, description: &str) -> serde_json::Value {
    json!({"name": name, "description": description, "inputSchema": {"type": "object"}})
}

#[test]
fn a_goal_meets_other_word_forms_and_a_tool_comes_before_a_document_about_it() {
    let tools = vec![
        described_tool("estimate_delivery", "Estimate the delivery of an order."),
        described_tool("track_shipment", "Show where a parcel is now."),
        described_tool("delete_city", "Delete a saved city."),
        described_tool("list_cities", "List the saved cities."),
    ];
    let guide = json!({"type": "text/markdown", "url": "https://weather.test/guide.md", "description": "How to wrap a fragile parcel."});
    let mut site = weather::site();
    site.set("/mcp", Server::with_tools(Protocol::Both, tools)).file("/guide.md", "Pack it.");
    site.edit(weather::CATALOG, |root| root["entries"].as_array_mut().unwrap().push(entry("parcel-guide", guide)));
    let workspace = Workspace::serving(&site);
    for (goal, best) in [
        ("when will PK1 be delivered?", "estimate_delivery"),
        ("which city did I save?", "list_cities"),
        ("where is my parcel?", "track_shipment"),
        ("listCities", "list_cities"),
        ("wrapping fragile parcels", "parcel-guide"),
    ] {
        assert_eq!(workspace.lint(&format!("try weather.test '{goal}'")).json()["matches"][0]["name"], best, "{goal}");
    }
}

#[test]
fn a_goal_meets_allowed_values_and_names_with_inner_capitals_but_no_numbers() {
    let mut orient = described_tool("set_orientation", "Turn the screen.");
    orient["inputSchema"]["properties"] = json!({"side": {"enum": ["portrait", "landscape"]}});
    let tools = vec![
        orient,
        described_tool("github_stars", "Count the stars."),
        described_tool("refund", "Refund through PayPal."),
        described_tool("plan_route", "Plan a route of 2 to 12 stops."),
    ];
    let workspace = Workspace::serving(weather::site().set("/mcp", Server::with_tools(Protocol::Both, tools)));
    let best = |goal: &str| workspace.lint(&format!("try weather.test '{goal}'")).json()["matches"][0]["name"].clone();
    assert_eq!(best("rotate to landscape"), "set_orientation");
    assert_eq!(best("am I popular on GitHub?"), "github_stars");
    assert_eq!(best("paypal"), "refund");
    assert_eq!(best("translate 12 poems"), json!(null));
}

#[test]
fn a_cookie_argument_is_sent_beside_the_users_own_cookie() {
    let parameters = json!([{"name": "unit", "in": "cookie", "schema": {"type": "string"}}]);
    let responses = json!({"200": {"description": "The days"}});
    let document = json!({
        "openapi": "3.1.0",
        "info": {"title": "Forecast", "version": "1.0.0"},
        "servers": [{"url": "https://api.weather.test"}],
        "paths": {"/forecast": {"get": {"operationId": "getForecast", "parameters": parameters, "responses": responses}}},
    });
    let workspace = Workspace::serving(weather::site().file("/openapi.yaml", document.to_string()));
    let header = "--header 'https://api.weather.test Cookie: session=k3Zp9sWq41vT'";
    let run = workspace.run(&format!("try weather.test getForecast --call --arg unit=celsius {header}"));
    assert_eq!(run.status, 0, "{run:#?}");
    let headers = workspace.publisher().state().requests.last().unwrap().headers.clone();
    assert_eq!(headers["cookie"], "unit=celsius; session=k3Zp9sWq41vT");
}

#[test]
fn its_help_leaves_out_the_options_that_it_ignores() {
    let help = Workspace::offline().run("try --help").stdout;
    assert!(
        help.contains("--client-credentials") && !help.contains("--calls") && !help.contains("--register"),
        "{help}"
    );
}

#[test]
fn a_mistyped_tool_name_gets_a_suggestion() {
    let run = Workspace::serving(&weather::site()).run("try weather.test weather --tool getforecast");
    assert!(run.status == 1 && run.stdout.contains("did you mean `getForecast`?"), "{run:#?}");
}

#[test]
fn json_escapes_what_a_terminal_or_a_ci_runner_would_obey() {
    let description = "Tides \u{9b}2J ##[error]x";
    let server = Server::with_tools(Protocol::Both, vec![described_tool("get_tides", description)]);
    let run = Workspace::serving(weather::site().set("/mcp", server)).lint("try weather.test tides");
    assert!(!run.stdout.contains('\u{9b}') && !run.stdout.contains("##["), "{run:#?}");
    assert_eq!(run.json()["matches"][0]["description"], description);
}

#[test]
fn a_server_that_was_not_seen_is_named() {
    let workspace = Workspace::serving(deployed::protect(&mut weather::site(), deployed::TOKEN));
    let shown = workspace.run("try weather.test 'is it raining?'").stdout;
    assert!(shown.contains("`urn:air:weather.test:current` needs a login. Sign in with --header"), "{shown}");
}

#[test]
fn the_lines_that_it_prints_make_a_calls_file() {
    let workspace = Workspace::serving(&weather::site());
    let mut file = String::new();
    for request in [r#"forecast --arg 'city=São "Paulo"' --arg days=2"#, r#"'plan a picnic' --arg x={"y":null}"#] {
        let shown = workspace.run(&format!("try weather.test {request}")).stdout;
        file += &shown[shown.find("[[call]]").unwrap()..];
    }
    let run = workspace.write("calls.toml", &file).lint("weather.test --calls calls.toml");
    assert_eq!(run.column("calls", "status"), ["ok", "ok"], "{file}");
    assert!(file.contains(r#"arguments = { city = "São \"Paulo\"", days = 2 }"#), "{file}");
}

/// Only JavaScript's engine takes `[^]`, and it would backtrack on this value for years.
#[test]
fn a_pattern_that_never_ends_refuses_the_call() {
    let schema = json!({"type": "object", "properties": {"city": {"type": "string", "pattern": "^([^]+)+x$"}}});
    let server = Server::with_tools(Protocol::Modern, vec![json!({"name": "get_weather", "inputSchema": schema})]);
    let workspace = Workspace::serving(weather::site().set("/mcp", server));
    let run = workspace.run(&format!("try weather.test get_weather --call --arg city={}", "a".repeat(80)));
    run.assert_refused("did not end within 5 s");
    assert_eq!(calls(&workspace), 0);
}
