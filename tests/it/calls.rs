//! `--calls`.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::publisher::mcp::deployed::{TOKEN, protect};
use crate::publisher::mcp::{Protocol, Server};
use crate::publisher::weather::{self, CARD, CATALOG};
use crate::publisher::{Reply, Request, Route, Site, a2a};
use crate::support::{Run, Workspace, entry, lint_with, project, read, read_json};

const WEATHER: &str = "[[call]]\ntool = \"get_weather\"\narguments = { city = \"Berlin\" }\n";
const FORECAST: &str = "[[call]]\ntool = \"getForecast\"\narguments = { city = \"Oslo\" }\n";
const PLAN: &str = "[[call]]\ntool = \"plan\"\nmessage = \"Plan a picnic.\"\nwrites = true\n";
const FORECAST_URL: &str = "api.weather.test/forecast";

fn run(site: &Site, calls: &str, line: &str) -> Run {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("calls.toml");
    std::fs::write(&path, calls).unwrap();
    lint_with(site, &format!("{line} --calls '{}'", path.display()))
}

fn call(site: &Site, calls: &str) -> Run {
    run(site, calls, weather::HOST)
}

/// The weather site, whose server gives this `result` or `error` for any call. It counts the calls.
fn with_tool_reply(mut server: Server, member: &'static str, value: Value) -> (Site, Arc<AtomicUsize>) {
    let count = Arc::new(AtomicUsize::new(0));
    let counted = count.clone();
    server = server.altered(move |method, reply| {
        if method == "tools/call" {
            counted.fetch_add(1, Ordering::SeqCst);
            *reply = json!({"jsonrpc": "2.0", "id": reply["id"], member: value});
        }
        None
    });
    let mut site = weather::site();
    site.set("/mcp", server);
    (site, count)
}

fn with_result(result: Value) -> Site {
    with_tool_reply(Server::new(Protocol::Legacy), "result", result).0
}

/// The weather site, with these members in the one operation of its API.
fn with_operation(version: &str, method: &str, members: Value) -> Site {
    let mut operation = json!({"operationId": "getForecast", "summary": "The forecast"});
    operation["responses"] = json!({"200": {"description": "The days"}});
    crate::support::merge(&mut operation, &members);
    let document = json!({
        "openapi": version,
        "info": {"title": "Forecast", "version": "1.0.0"},
        "servers": [{"url": "https://api.weather.test"}],
        "paths": {"/forecast": {method: operation}},
        "components": {"schemas": {"Sky": {"type": "string", "enum": ["clear", "grey"]}}},
    });
    let mut site = weather::site();
    site.file("/openapi.yaml", format!("{document:#}"));
    site
}

#[test]
fn the_stored_file_opens_fits_its_schema_and_is_called_in_order() {
    let stored = read(project("fixtures/stored/calls.toml"));
    let value: Value = toml::from_str(&stored).unwrap();
    jsonschema::validate(&read_json(project("schemas/calls.json")), &value).unwrap();

    let workspace = Workspace::serving(&weather::site());
    let run = workspace.write("calls.toml", &stored).lint("weather.test --calls calls.toml");
    run.assert_clean();
    jsonschema::validate(&read_json(project("schemas/report.json")), &run.json()).unwrap();
    assert_eq!(run.column("calls", "status"), ["ok"; 4]);
    assert_eq!(run.column("calls", "identifier")[1], "urn:air:weather.test:forecast");
    let state = workspace.publisher().state();
    let [berlin, oslo, tromso, plan] = state.requests.last_chunk().unwrap();
    assert_eq!(berlin.json()["params"]["arguments"], json!({"city": "Berlin"}));
    assert_eq!(oslo.query, "city=Oslo&days=3");
    assert_eq!(tromso.json()["params"]["arguments"], json!({"city": "Tromsø"}));
    assert_eq!(plan.json()["params"]["message"]["parts"][1]["data"], json!({"day": "2027-05-01"}));
}

#[test]
fn a_tool_answers_in_every_protocol_and_under_probe() {
    for protocol in [Protocol::Modern, Protocol::Legacy, Protocol::Sse] {
        let mut site = weather::site();
        site.set("/mcp", Server::new(protocol));
        assert_eq!(call(&site, &WEATHER.repeat(2)).column("calls", "status"), ["ok"; 2], "{protocol:?}");
    }
    let workspace = Workspace::serving(&weather::site());
    let run = workspace.write("calls.toml", WEATHER).lint("probe https://weather.test/mcp --calls calls.toml");
    assert_eq!(run.column("calls", "status"), ["ok"]);
}

#[test]
fn a_mistake_is_refused_with_its_line_before_any_call() {
    let mut server = Server::new(Protocol::Both);
    server.tools.push(json!({"name": "cancel", "description": "Cancels.", "inputSchema": {"type": "object"}}));
    let (site, count) = with_tool_reply(server, "result", json!({"content": []}));
    for (second, words) in [
        ("tool = 'cancel'", "calls.toml:5:8: `cancel` has no `readOnlyHint`"),
        ("tool = 'plan'\nwrites = true", "calls.toml:5:8: `plan` is a skill of an agent, so it needs a `message`"),
        ("tool = 'plan'\nmessage = 'Hi'", "add `writes = true`"),
        ("tool = 'get_weather'\nmessage = 'Hi'", "no `message`"),
        ("tool = 'a'\ncontain = 'b'", "calls.toml:6:1: there is no key `contain`; did you mean `contains`?"),
        ("contains = 'b'", "calls.toml:4:1: missing field `tool`"),
        ("tool = 'a'\narguments = ['b']", "must be a table"),
        ("tool = 'a'\narguments = { b = nan }", "JSON cannot carry"),
        ("tool = 'a'\ncontains = ''", "`contains` is empty"),
    ] {
        call(&site, &format!("{WEATHER}[[call]]\n{second}\n")).assert_refused(words);
    }
    call(&site, "# Nothing yet\n").assert_refused("lists no call");
    call(&site, "[call]\ntool = 'a'").assert_refused("double brackets");
    call(&site, &WEATHER.repeat(1001)).assert_refused("limit of 1,000");
    run(&site, WEATHER, "weather.test api.weather.test").assert_refused("one target");
    assert_eq!(count.load(Ordering::SeqCst), 0);
}

#[test]
fn a_name_in_two_entries_needs_its_entry() {
    let mut site = weather::site();
    let mut card: Value = serde_json::from_slice(&site.reply(CARD).unwrap().body).unwrap();
    card["remotes"][0]["url"] = "https://weather.test/other".into();
    let other = entry("other", json!({"data": card}));
    site.set("/other", Server::new(Protocol::Both));
    site.edit(CATALOG, |root| root["entries"].as_array_mut().unwrap().push(other));
    call(&site, WEATHER).assert_refused("choose one with `entry`");
    let run = call(&site, &format!("{WEATHER}entry = 'urn:air:weather.test:other'"));
    assert_eq!(
        run.list("calls"),
        [json!({"tool": "get_weather", "identifier": "urn:air:weather.test:other", "status": "ok"})]
    );
}

#[test]
fn what_the_site_no_longer_offers_fails_without_a_call() {
    for (calls, words, help) in [
        (WEATHER.replace("get_weather", "get_wether"), "has that name", "Did you mean `get_weather`?"),
        (format!("{WEATHER}entry = 'urn:air:weather.test:curent'"), "no entry", "urn:air:weather.test:current"),
        (WEATHER.replace("city", "town"), "it has no argument `town`; it takes `city`", "Correct `arguments`"),
        (WEATHER.replace("\"Berlin\"", "7"), "`city` must be a string", "Correct `arguments`"),
    ] {
        let finding = call(&weather::site(), &calls).only("call-failed", words);
        assert!(finding["help"].as_str().unwrap().contains(help) && finding["location"]["line"] == 2, "{finding:#}");
    }
}

#[test]
fn a_failure_is_quoted_and_stops_no_later_call() {
    for (member, value) in [
        ("result", json!({"content": [{"type": "text", "text": "no\ndatabase"}], "isError": true})),
        ("error", json!({"code": -32603, "message": "no database"})),
    ] {
        let (site, count) = with_tool_reply(Server::new(Protocol::Legacy), member, value);
        let run = call(&site, &format!("{WEATHER}{FORECAST}"));
        run.only("call-failed", "saying `no database`");
        assert_eq!(run.column("calls", "status"), ["failed", "ok"]);
        assert_eq!(run.column("entries", "status"), ["broken", "ok", "ok"]);
        assert_eq!(count.load(Ordering::SeqCst), 1);
    }
}

#[test]
fn an_operation_is_not_retried_and_each_status_gets_its_own_help() {
    for (status, help) in
        [(401, "--header 'https://api.weather.test Name"), (429, "quota"), (503, "gateway"), (500, "logs")]
    {
        let count = Arc::new(AtomicUsize::new(0));
        let counted = count.clone();
        let failing = Route::answering(move |request| {
            // The probe asks without arguments, and finds the service up.
            if request.query.is_empty() {
                return Reply::status(400);
            }
            counted.fetch_add(1, Ordering::SeqCst);
            Reply::json(status, &json!({"detail": "bad key"}))
        });
        let finding =
            call(weather::site().set(FORECAST_URL, failing), FORECAST).only("call-failed", "saying `bad key`");
        assert!(finding["help"].as_str().unwrap().contains(help), "{finding:#}");
        assert_eq!(count.load(Ordering::SeqCst), 1);
    }
}

#[test]
fn an_operation_that_hangs_or_gives_a_web_page_fails() {
    let messages =
        |route| call(weather::site().set(FORECAST_URL, route), FORECAST).column("findings", "message").concat();
    assert!(messages(Route::live(|_| std::future::pending())).contains("`getForecast` failed: it timed out"));
    let page = Reply::ok("text/html", "<!doctype html><h1>Back soon</h1>");
    assert!(messages(page.clone().into()).contains("`getForecast` failed: it gives a web page"));
    let responses = json!({"responses": {"200": {"description": "A page", "content": {"text/html": {}}}}});
    call(with_operation("3.1.0", "get", responses).set(FORECAST_URL, page), "[[call]]\ntool = 'getForecast'")
        .assert_clean();
}

#[test]
fn contains_sees_through_json_escapes_and_no_answer_is_shown() {
    let mut site = weather::site();
    site.set(FORECAST_URL, Reply::ok("application/json", r#"{"city": "Troms\u00f8"}"#));
    call(&site, &format!("{FORECAST}contains = 'Tromsø'")).assert_clean();
    let run = call(&site, &format!("{WEATHER}contains = 'sunny'"));
    run.only("call-failed", "does not contain `sunny`");
    assert!(!run.stdout.contains("light rain"));
}

#[test]
fn a_result_is_held_to_mcp() {
    for (result, words) in [
        (json!({}), "lacks the required member `content`"),
        (json!({"content": [{"type": "text", "text": 4}]}), "`content[0].text` must be a string"),
        (json!({"content": [{"type": "json"}]}), "`content[0].type` must be"),
        (json!({"content": [], "structuredContent": [1]}), "`structuredContent` must be an object"),
        (json!("rain"), "no JSON-RPC response"),
    ] {
        call(&with_result(result), WEATHER).only("call-result-invalid", words);
    }
    let image = json!({"type": "image", "data": "AA==", "mimeType": "image/png"});
    let resource = json!({"type": "resource", "resource": {"uri": "weather://now", "text": "rain"}});
    call(&with_result(json!({"content": [image, resource]})), &format!("{WEATHER}contains = 'rain'")).assert_clean();
}

#[test]
fn a_result_is_held_to_its_output_schema_without_showing_its_data() {
    let answering = |structured: Option<Value>| {
        let mut server = Server::new(Protocol::Legacy);
        let by_customer = json!({"type": "object", "additionalProperties": {"enum": ["open", "paid"]}});
        server.tools[0]["outputSchema"] = json!({"type": "object", "properties": {"orders": by_customer}});
        let mut result = json!({"content": []});
        if let Some(structured) = structured {
            result["structuredContent"] = structured;
        }
        call(&with_tool_reply(server, "result", result).0, WEATHER)
    };
    answering(Some(json!({"orders": {"alice": "paid"}}))).assert_clean();
    answering(None).only("call-result-invalid", "no `structuredContent`");
    let run = answering(Some(json!({"orders": {"alice": "overdue"}})));
    run.only("call-result-invalid", "`orders.*` must be `open` or `paid`");
    assert!(!run.stdout.contains("alice") && !run.stdout.contains("overdue"), "{run:#?}");
}

#[test]
fn a_response_is_held_to_its_schema_as_openapi_means_it() {
    let schema = json!({"type": "object", "required": ["sky", "password"], "properties": {
        "sky": {"$ref": "#/components/schemas/Sky"},
        "later": {"allOf": [{"$ref": "#/components/schemas/Sky"}], "nullable": true},
        "high": {"type": "number", "nullable": true, "minimum": 0, "exclusiveMinimum": true},
        "at": {"type": "string", "format": "date-time"},
        "password": {"type": "string", "writeOnly": true},
    }});
    let responses = json!({"200": {"description": "A day", "content": {"application/json": {"schema": schema}}}});
    let answering = |reply: Reply| {
        let mut site = with_operation("3.0.3", "get", json!({"responses": responses}));
        call(site.set(FORECAST_URL, reply), "[[call]]\ntool = 'getForecast'")
    };
    answering(Reply::json(200, &json!({"sky": "grey", "later": null, "high": null, "at": "noon"}))).assert_clean();
    answering(Reply::json(200, &json!({"sky": "green"})))
        .only("call-result-invalid", "`sky` must be `clear` or `grey`");
    answering(Reply::json(200, &json!({"high": 3}))).only("call-result-invalid", "required member `sky`");
    answering(Reply::ok("application/json", "{\"sky\":")).only("call-result-invalid", "not JSON");
    answering(Reply::ok("text/plain", "OK")).only("call-result-invalid", "served as `text/plain`");
    let undeclared = answering(Reply::json(202, &json!({})));
    undeclared.assert_clean();
    assert!(undeclared.column("skipped", "reason").concat().contains("no response 202 is declared"));
}

/// Calls the one operation of an API, and gives the request that it received.
fn request_for(operation: Value, arguments: &str) -> Request {
    let seen = Arc::new(Mutex::new(None));
    let last = seen.clone();
    let recording = Route::answering(move |request| {
        *last.lock().unwrap() = Some(request.clone());
        Reply::json(200, &json!([]))
    });
    let calls = format!("[[call]]\ntool = 'getForecast'\nwrites = true\narguments = {arguments}");
    call(with_operation("3.1.0", "post", operation).set(FORECAST_URL, recording), &calls).assert_clean();
    seen.lock().unwrap().take().unwrap()
}

#[test]
fn parameters_are_sent_in_their_styles() {
    let parameters = json!([
        {"name": "a", "in": "cookie", "schema": {"type": "string"}},
        {"name": "b", "in": "cookie", "schema": {"type": "string"}},
        {"name": "day", "in": "query", "schema": {"type": "array", "items": {}}},
        {"name": "hour", "in": "query", "explode": false, "schema": {"type": "array", "items": {}}},
        {"name": "near", "in": "query", "style": "deepObject", "explode": true, "schema": {"type": "object"}},
        {"name": "X-API-Key", "in": "header", "required": true, "schema": {"type": "string"}},
    ]);
    let arguments = "{ a = '1', b = 'x=;', day = [1, 2], hour = [3, 4], near = { lat = 5 } }";
    let request = request_for(json!({"parameters": parameters}), arguments);
    assert_eq!(request.headers["cookie"], "a=1; b=x=%3B");
    assert_eq!(request.query, "day=1&day=2&hour=3%2C4&near%5Blat%5D=5");
}

#[test]
fn a_body_is_sent_in_its_declared_form() {
    let city = json!({"type": "object", "properties": {"city": {"type": "string"}}});
    for (media_type, schema, arguments, sent) in [
        ("application/json", json!({"type": "object"}), "{}", "{}"),
        ("application/json", json!({"type": "array", "items": {}}), "{ body = [1] }", "[1]"),
        ("application/json", json!({"anyOf": [city, {"type": "null"}]}), "{ city = 'Oslo' }", r#"{"city":"Oslo"}"#),
        ("application/x-www-form-urlencoded", city.clone(), "{ city = 'São Paulo' }", "city=S%C3%A3o+Paulo"),
        ("text/plain", json!({"type": "string"}), "{ body = 'Oslo' }", "Oslo"),
    ] {
        let body = json!({"required": true, "content": {media_type: {"schema": schema}}});
        let request = request_for(json!({"requestBody": body}), arguments);
        assert_eq!(request.headers["content-type"], media_type);
        assert_eq!(request.body, sent);
    }
}

#[test]
fn an_agents_task_is_followed_to_its_end() {
    let ending_with = |status: Value| {
        let agent = Route::answering(move |request| match request.json()["params"]["id"].as_str() {
            None => a2a::result(request, &json!({"task": {"id": "t1", "status": {"state": "TASK_STATE_WORKING"}}})),
            Some("t1") => a2a::result(request, &json!({"id": "t1", "status": status})),
            Some(_) => a2a::error(request, -32001),
        });
        call(weather::site().set("/a2a", agent), PLAN)
    };
    ending_with(json!({"state": "TASK_STATE_COMPLETED"})).assert_clean();
    let failed = json!({"state": "TASK_STATE_FAILED", "message": {"parts": [{"text": "no model"}]}});
    ending_with(failed).only("call-failed", "the task is `failed`, saying `no model`");
    ending_with(json!({"state": "TASK_STATE_WORKING"})).only("call-failed", "the task is `working`");
    ending_with(json!("done")).only("call-result-invalid", "neither a task nor a message");
}

#[test]
fn a_call_that_cannot_be_made_fails_the_run_whatever_the_baseline_holds() {
    let workspace = Workspace::serving(protect(&mut weather::site(), TOKEN));
    workspace.write("calls.toml", WEATHER).run("weather.test --calls calls.toml --write-baseline known.json");
    let run = workspace.lint("weather.test --calls calls.toml --baseline known.json");
    run.only("call-failed", "`urn:air:weather.test:current` needs a login");
    assert_eq!((run.status, run.column("calls", "status")), (1, vec!["skipped".into()]));
    assert_eq!(run.column("entries", "status")[0], "unchecked");
    workspace.lint(&format!("weather.test --calls calls.toml --header 'Authorization: Bearer {TOKEN}'")).assert_clean();
}

#[test]
fn a_dead_server_is_one_finding_and_ignoring_it_passes_no_call() {
    let mut site = weather::site();
    site.set("/mcp", Reply::status(502));
    assert_eq!(call(&site, WEATHER).rules(), ["mcp-unreachable"]);
    run(&site, WEATHER, "weather.test --ignore mcp-unreachable").only("call-failed", "was not made");
}

#[test]
fn a_baseline_or_an_ignore_hides_one_failure_and_not_another() {
    let failing = |status| weather::site().set(FORECAST_URL, Reply::status(status)).clone();
    let workspace = Workspace::serving(&failing(500));
    workspace.write("calls.toml", FORECAST).run("weather.test --calls calls.toml --write-baseline known.json");
    workspace.write("calls.toml", format!("{WEATHER}{FORECAST}"));
    workspace.lint("weather.test --calls calls.toml --baseline known.json").assert_clean();
    workspace.publisher().state().site = failing(401);
    assert_eq!(workspace.lint("weather.test --calls calls.toml --baseline known.json").status, 1);

    workspace.write("ard-lint.toml", "[[ignore]]\nrule = 'call-failed'\nidentifier = '*:forecast'\nreason = 'Known'");
    let run = workspace.lint("weather.test --calls calls.toml");
    run.assert_clean();
    assert_eq!(run.column("calls", "status"), ["ok", "failed"]);
    workspace.lint("weather.test").assert_clean();
}

#[test]
fn under_wait_calls_are_made_once_and_only_when_all_else_passes() {
    let failure = json!({"content": [], "isError": true});
    let (mut site, count) = with_tool_reply(Server::new(Protocol::Both), "result", failure);
    let document = site.reply("/openapi.yaml").unwrap().clone();
    site.remove("/openapi.yaml");
    assert_eq!(run(&site, WEATHER, "weather.test --wait 20s").column("calls", "status"), ["skipped"]);
    assert_eq!(count.load(Ordering::SeqCst), 0);

    let attempts = AtomicUsize::new(0);
    let arriving = move |_: &Request| {
        if attempts.fetch_add(1, Ordering::SeqCst) < 2 { Reply::status(404) } else { document.clone() }
    };
    site.set("/openapi.yaml", Route::answering(arriving));
    run(&site, WEATHER, "weather.test --wait 60s").only("call-failed", "reports an error");
    assert_eq!(count.load(Ordering::SeqCst), 1);
}

#[test]
fn every_format_has_the_calls_and_none_has_a_credential() {
    let mut server = Server::new(Protocol::Both);
    server.tools[0]["inputSchema"]["properties"]["api_key"] = json!({"type": "string"});
    let error = json!({"code": -32603, "message": "open-sesame has expired"});
    let workspace = Workspace::serving(&with_tool_reply(server, "error", error).0);
    let calls = "call = [{ tool = 'get_weather', arguments = { city = 'Oslo', api_key = 'open-sesame' } },\n\
                 { tool = 'plan', message = 'Hi', writes = true }]";
    workspace.write("calls.toml", calls);
    for (format, sound_call) in [
        ("human", "  plan\n"),
        ("markdown", "Calls, **ok**: plan"),
        ("html", "<th>plan</th>"),
        ("junit", "call 2 to plan"),
        ("sarif", ""),
        ("github", ""),
    ] {
        let shown = workspace.run(&format!("weather.test --calls calls.toml --format {format}")).stdout;
        assert!(shown.contains("has expired") && shown.contains("calls.toml") && shown.contains(sound_call), "{shown}");
        assert!(!shown.contains("open-sesame"), "{shown}");
    }
}

#[test]
fn only_a_named_configuration_makes_calls() {
    let workspace = Workspace::serving(&weather::site());
    workspace.write("calls.toml", WEATHER).write("ard-lint.toml", "calls = 'calls.toml'");
    workspace.lint("weather.test").assert_clean();
    assert!(!workspace.requests().iter().any(|request| request.ends_with("tools/call")));
    assert_eq!(workspace.lint("weather.test --config ard-lint.toml").column("calls", "status"), ["ok"]);
    workspace.run("weather.test --calls calls.toml --output calls.toml").assert_refused("overwrite");
}
