//! The optional GET stream, which every client opens.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde_json::json;

use super::{failing_sdks, lint_server, site_with};
use crate::publisher::mcp::{Protocol, Server};
use crate::publisher::{Reply, Route};
use crate::support::{Run, Workspace};

/// Lints a server that answers the GET with these events, and then keeps the stream open.
fn lint_stream(events: &'static str) -> Run {
    let server = Server::new(Protocol::Legacy);
    lint_server(Route::live(move |request| {
        let held_open = stream::iter([Bytes::from(events)]).chain(stream::pending());
        std::future::ready(match &*request.method {
            "GET" => Reply::ok("text/event-stream", "").streaming(held_open),
            _ => server.answer(&request),
        })
    }))
}

/// Lints a server that gives this answer to the GET, or none at all.
fn lint_answer(protocol: Protocol, answer: Option<Reply>) -> Run {
    let server = Arc::new(Server::new(protocol));
    lint_server(Route::live(move |request| {
        let server = server.clone();
        let answer = answer.clone();
        async move {
            match (&*request.method, answer) {
                ("GET", Some(answer)) => answer.whole(),
                ("GET", None) => std::future::pending().await,
                _ => server.answer(&request),
            }
        }
    }))
}

#[test]
fn only_the_servers_own_messages_belong_on_the_stream() {
    lint_stream(": open\n\n").assert_clean();
    lint_stream("event: ping\ndata: x\n\ndata: {\"jsonrpc\": \"2.0\", \"method\": \"ping\", \"id\": 1}\n\n")
        .assert_clean();
    let text = lint_stream("data: connected\n\n").only("mcp-protocol", "on its GET stream");
    assert_eq!(text["clients"], json!(["claude-code", "gemini-cli"]));
    let other_json = lint_stream("data: {\"type\": \"ping\"}\n\n").only("mcp-protocol", "on its GET stream");
    assert_eq!(other_json["clients"], json!(["gemini-cli"]));
}

#[test]
fn a_server_may_have_no_stream_but_must_not_fail_on_the_get() {
    for harmless in [Reply::status(404), Reply::status(405), Reply::ok("text/html", "<p>Weather</p>")] {
        lint_answer(Protocol::Legacy, Some(harmless)).assert_clean();
    }
    for (protocol, status) in [(Protocol::Legacy, 500), (Protocol::Legacy, 401), (Protocol::Both, 400)] {
        let run = lint_answer(protocol, Some(Reply::status(status)));
        assert_eq!(run.only("mcp-protocol", &status.to_string())["clients"], json!(["gemini-cli"]));
    }
}

#[test]
fn a_stream_that_is_held_back_stops_only_a_client_that_waits_for_it() {
    let run = lint_answer(Protocol::Legacy, None);
    run.only("mcp-client-limit", "never answers the GET");
    assert_eq!(failing_sdks(&run), "python");
    lint_answer(Protocol::Both, None).assert_clean();
}

#[test]
fn a_server_that_fails_while_a_stream_is_open_fails_every_client() {
    let server = Server::new(Protocol::Legacy);
    // Each open stream holds a reference, until the client closes it.
    let transport = Arc::new(());
    let run = lint_server(Route::live(move |request| {
        std::future::ready(if Arc::strong_count(&transport) > 1 {
            Reply { status: 500, ..Reply::ok("text/plain", "Already connected to a transport") }.whole()
        } else if request.method == "GET" {
            let held = transport.clone();
            let never_ending = stream::pending::<Bytes>().inspect(move |_| drop(held.clone()));
            Reply::ok("text/event-stream", "").streaming(never_ending)
        } else {
            server.answer(&request)
        })
    }));
    run.only("mcp-protocol", "while a client's GET stream is open");
    assert_eq!(failing_sdks(&run), "python typescript");
    assert_eq!(run.list("entries")[0]["tools"], json!(["get_weather"]));
}

#[test]
fn the_stream_of_a_session_is_opened_over_http_1() {
    let workspace = Workspace::serving(&site_with(Server::new(Protocol::Legacy)));
    workspace.run("probe https://weather.test/mcp --format json").assert_clean();
    let state = workspace.publisher().state();
    let in_session = |method: &str| {
        state.requests.iter().find(|request| request.method == method && request.headers.contains_key("mcp-session-id"))
    };
    // HTTP/2 has no `Host` header.
    assert!(in_session("GET").unwrap().headers.contains_key("host"));
    assert!(!in_session("DELETE").unwrap().headers.contains_key("host"));
}
