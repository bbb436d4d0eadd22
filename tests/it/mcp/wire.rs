//! The transport and the schema. Which SDK each fault stops was seen by running both against it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::{failing_sdks, lint_server, site_with};
use crate::publisher::mcp::{Protocol, Server, refusal};
use crate::publisher::weather::CARD;
use crate::publisher::{Reply, Route};
use crate::support::{Run, Workspace, lint, lint_with};

const INITIALIZED: &str = "notifications/initialized";
type Change = fn(&mut Value) -> Option<Reply>;

fn lint_altered(protocol: Protocol, method: &'static str, change: Change) -> Run {
    lint_server(Server::new(protocol).altered(move |asked, reply| if asked == method { change(reply) } else { None }))
}

fn set(reply: &mut Value, path: &[&str], value: Value) -> Option<Reply> {
    *path.iter().fold(reply, |node, name| &mut node[name]) = value;
    None
}

fn remove(object: &mut Value, name: &str) -> Option<Reply> {
    object.as_object_mut().unwrap().remove(name);
    None
}

fn events(text: String) -> Option<Reply> {
    Some(Reply::ok("text/event-stream", text))
}

#[test]
fn a_breach_is_found_in_the_reply_and_the_tools_are_still_listed() {
    #[rustfmt::skip]
    let cases: [(&str, Change, &str, &str, &str); 11] = [
        ("tools/list", |it| set(it, &["result", "nextCursor"], json!(null)), "/result/nextCursor", "as null", "typescript"),
        ("tools/list", |it| set(it, &["result", "nextCursor"], json!(2)), "/result/nextCursor", "a number", "python typescript"),
        ("tools/list", |it| set(it, &["error"], json!(null)), "/error", "both", "typescript"),
        ("tools/list", |it| set(it, &["id"], json!(77)), "/id", "`id`", "python typescript"),
        ("tools/list", |it| set(it, &["id"], it["id"].to_string().into()), "/id", "`id`", ""),
        ("tools/list", |it| remove(it, "jsonrpc"), "", "jsonrpc", "python typescript"),
        ("tools/list", |it| Some(Reply::json(200, &json!([it]))), "", "batch", "python"),
        ("initialize", |it| set(it, &["result", "capabilities", "tools"], json!([])), "/result/capabilities/tools", "an array", "python typescript"),
        ("initialize", |it| set(it, &["result", "capabilities"], json!({})), "/result/capabilities", "does not declare", ""),
        ("initialize", |it| remove(&mut it["result"]["serverInfo"], "version"), "/result", "`serverInfo.version`", "python typescript"),
        ("initialize", |it| set(it, &["result", "protocolVersion"], json!("1.0")), "/result/protocolVersion", "`1.0`", "python typescript"),
    ];
    for (method, change, pointer, words, stopped) in cases {
        let run = lint_altered(Protocol::Legacy, method, change);
        let location = &run.only("mcp-protocol", words)["location"];
        assert_eq!((&location["uri"], &location["pointer"]), (&json!("https://weather.test/mcp"), &json!(pointer)));
        assert_eq!(run.list("entries")[0]["tools"], json!(["get_weather"]), "{words}");
        assert_eq!(failing_sdks(&run), stopped, "{words}");
    }
}

#[test]
fn a_reply_in_the_wrong_wrapping_is_named_for_what_it_is() {
    #[rustfmt::skip]
    let cases: [(&str, Change, &str); 13] = [
        ("tools/list", |it| Some(Reply::ok("text/plain", it.to_string())), "`text/plain`"),
        ("tools/list", |it| Some(Reply::ok("application/json", format!("data: {it}\n\n"))), "events, but"),
        ("tools/list", |it| Some(Reply::ok("application/json", format!("Warning: x\n{it}"))), "not JSON"),
        ("tools/list", |it| events(format!("event: response\ndata: {it}\n\n")), "named `response`"),
        ("tools/list", |it| events(format!("data: ping\n\ndata: {it}\n\n")), "not JSON-RPC"),
        ("tools/list", |it| events(format!("data: {it}\n")), "ends without the reply"),
        ("tools/list", |_| Some(Reply::status(202)), "202"),
        ("tools/list", |_| Some(refusal(200, -32603, "no database")), "`no database`"),
        ("initialize", |_| Some(Reply::ok("text/html", "<!doctype html>")), "web page"),
        ("initialize", |_| Some(Reply::json(200, &json!({"result": {"temperature": 21}}))), "no JSON-RPC"),
        (INITIALIZED, |_| Some(Reply::json(200, &json!({}))), "200 OK"),
        (INITIALIZED, |_| Some(Reply::json(202, &json!({}))), "a body"),
        (INITIALIZED, |_| Some(refusal(404, -32601, "Method not found")), "-32601"),
    ];
    for (method, change, words) in cases {
        lint_altered(Protocol::Legacy, method, change).only("mcp-protocol", words);
    }
}

#[test]
fn what_the_transport_allows_is_no_fault() {
    let cases: [Change; 3] = [
        |it| Some(Reply::ok("application/json; Charset=UTF-8", it.to_string())),
        |it| events(format!(": hello\r\n\r\nid: 1\r\ndata:\r\n\r\nevent: ping\ndata:\n\ndata: {it}\n\n")),
        |it| {
            events(format!("data: {}\n\ndata: {it}\n\n", json!({"jsonrpc": "2.0", "method": "notifications/message"})))
        },
    ];
    for change in cases {
        lint_altered(Protocol::Legacy, "tools/list", change).assert_clean();
    }
}

#[test]
fn a_server_that_declares_no_tools_may_refuse_to_list_them() {
    let server = Server::new(Protocol::Legacy).altered(|method, reply| match method {
        "initialize" => set(reply, &["result", "capabilities"], json!({"resources": {}})),
        "tools/list" => Some(refusal(404, -32601, "Method not found")),
        _ => None,
    });
    lint_server(server).assert_clean();
}

#[test]
fn a_fault_in_one_protocol_stops_only_the_clients_that_use_it() {
    let modern = lint_altered(Protocol::Both, "tools/list", |it| remove(&mut it["result"], "ttlMs"));
    modern.only("mcp-protocol", "`ttlMs`");
    assert_eq!(failing_sdks(&modern), "python");
    let older = lint_altered(Protocol::Both, "initialize", |it| remove(&mut it["result"], "serverInfo"));
    older.only("mcp-protocol", "`serverInfo`");
    assert_eq!(failing_sdks(&older), "typescript");
    let both = lint_altered(Protocol::Both, "tools/list", |it| set(it, &["result", "nextCursor"], json!(null)));
    both.only("mcp-protocol", "nextCursor");
    assert_eq!(failing_sdks(&both), "typescript");
}

#[test]
fn a_tool_list_that_never_ends_is_cut_off() {
    let mut server = Server::new(Protocol::Both);
    server.endless_pages = true;
    lint_server(server).only("mcp-protocol", "100 pages");
    lint_altered(Protocol::Legacy, "tools/list", |it| set(it, &["result", "nextCursor"], json!("")))
        .only("mcp-protocol", "repeats");
}

#[test]
fn the_pages_of_a_list_share_the_limit_of_one_document() {
    let filled = |method: &str, reply: &mut Value| match method {
        "tools/list" => set(reply, &["result", "filler"], "x".repeat(30_000).into()),
        _ => None,
    };
    let mut server = Server::new(Protocol::Both).altered(filled);
    server.endless_pages = true;
    lint_with(&site_with(server), "weather.test --max-size 100KB").only("limit-exceeded", "tool list");
}

/// The Go SDK answers discovery with only the versions that have `initialize`.
#[test]
fn discovery_that_lists_only_older_versions_leads_to_initialize() {
    let go = || {
        let only_older = json!(["2025-06-18", "2025-03-26"]);
        site_with(Server::new(Protocol::Both).altered(move |method, reply| match method {
            "server/discover" => set(reply, &["result", "supportedVersions"], only_older.clone()),
            "tools/list" if reply["result"]["ttlMs"] == 0 => Some(refusal(400, -32022, "unsupported")),
            _ => None,
        }))
    };
    let claiming = |versions| lint(go().edit(CARD, |card| card["remotes"][0]["supportedProtocolVersions"] = versions));
    claiming(json!(["2025-03-26"])).assert_clean();
    claiming(json!(["2026-07-28"])).only("mcp-card-drift", "2026-07-28");
}

#[test]
fn a_version_is_called_refused_only_once_it_was_offered() {
    let claiming = |version: &str| {
        let mut site = site_with(Server::new(Protocol::Legacy));
        site.edit(CARD, |card| card["remotes"][0]["supportedProtocolVersions"] = json!(["2025-06-18", version]));
        let workspace = Workspace::serving(&site);
        workspace.lint("weather.test").only("mcp-card-drift", version);
        let state = workspace.publisher().state();
        assert!(state.requests.iter().any(|request| request.json()["params"].to_string().contains(version)));
    };
    ["2024-11-05", "2025-01-01", "2026-07-28", "2027-03-01"].into_iter().for_each(claiming);
}

#[test]
fn a_card_that_names_the_other_transport_has_drifted() {
    for (protocol, named) in [(Protocol::Both, "sse"), (Protocol::Sse, "streamable-http")] {
        let run = lint(site_with(Server::new(protocol)).edit(CARD, |card| card["remotes"][0]["type"] = named.into()));
        let findings = run.list("findings");
        let drift = findings.iter().find(|finding| finding["rule"] == "mcp-card-drift").unwrap();
        assert_eq!(drift["location"]["pointer"], "/remotes/0/type");
        assert_eq!(drift["severity"], "error");
        assert!(drift["help"].as_str().unwrap().contains("init DIR --as weather.test --from https://weather.test/mcp"));
    }
}

#[test]
fn a_server_that_takes_one_request_at_a_time_gets_no_false_alarm() {
    let (server, is_busy) = (Arc::new(Server::new(Protocol::Legacy)), Arc::new(AtomicBool::new(false)));
    lint_server(Route::live(move |request| {
        let (server, is_busy) = (server.clone(), is_busy.clone());
        async move {
            if is_busy.swap(true, Ordering::SeqCst) {
                return refusal(500, -32603, "Already connected to a transport").whole();
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
            is_busy.store(false, Ordering::SeqCst);
            server.answer(&request)
        }
    }))
    .assert_clean();
}

#[test]
fn a_server_that_serves_only_its_first_client_is_found_by_that_client() {
    let is_taken = AtomicBool::new(false);
    let server = Server::new(Protocol::Legacy).altered(move |method, _| {
        let is_second = method == "initialize" && is_taken.swap(true, Ordering::SeqCst);
        is_second.then(|| refusal(400, -32600, "Invalid Request: Server already initialized"))
    });
    lint_server(server).only("mcp-protocol", "only the first client");
}

#[test]
fn a_server_that_an_earlier_client_has_taken_gets_the_same_finding() {
    let crash = Reply { status: 500, ..Reply::ok("text/plain", "Error: Already connected to a transport.") };
    lint_server(crash).only("mcp-protocol", "only the first client");
}

#[test]
fn a_server_that_keeps_only_its_newest_session_gets_no_false_alarm() {
    let (server, newest) = (Server::new(Protocol::Legacy), Mutex::new(None));
    let run = lint_server(Route::live(move |request| {
        let mut newest = newest.lock().unwrap();
        let is_stale = request.headers.get("mcp-session-id").is_some_and(|session| Some(session) != newest.as_ref());
        let response =
            if is_stale { refusal(404, -32001, "Session not found").whole() } else { server.answer(&request) };
        if let Some(issued) = response.headers().get("mcp-session-id") {
            *newest = Some(issued.clone());
        }
        std::future::ready(response)
    }));
    run.assert_clean();
    assert_eq!(run.list("entries")[0]["tools"], json!(["get_weather"]));
}

#[test]
fn a_legacy_reply_belongs_on_the_stream() {
    let mut site = site_with(Server::new(Protocol::Sse).altered(|_, reply| {
        Some(Reply::ok("application/json", format!(r#"{{"jsonrpc":"2.0","id":{},"result":{{}}}}"#, reply["id"])))
    }));
    site.edit(CARD, |card| card["remotes"][0]["type"] = "sse".into());
    lint(&site).only("mcp-protocol", "wait for it on the stream");
}

#[test]
fn a_member_beside_the_result_is_valid_but_stops_some_clients() {
    let site = site_with(Server::new(Protocol::Legacy).altered(|method, reply| match method {
        INITIALIZED => None,
        _ => set(reply, &["took"], json!(3)),
    }));
    let run = lint(&site);
    assert_eq!(
        run.only("mcp-client-limit", "beside `result`")["clients"],
        json!(["claude-code", "gemini-cli", "typescript-sdk"])
    );
    assert_eq!(failing_sdks(&run), "typescript");
    lint_with(&site, "weather.test --client python-sdk").assert_clean();
}
