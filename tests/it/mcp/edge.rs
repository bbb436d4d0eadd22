//! Proxies and balancers. The refusals are those of the official SDKs behind nginx.

use std::sync::Arc;

use futures_util::stream;
use serde_json::json;

use super::{failing_sdks, lint_server, site_with};
use crate::publisher::mcp::deployed::{Balancing, replicas};
use crate::publisher::mcp::{Protocol, Server, refusal};
use crate::publisher::weather::CARD;
use crate::publisher::{Reply, Route};
use crate::support::{Run, Workspace, lint};

fn text(status: u16, body: &'static str) -> Reply {
    Reply { status, ..Reply::ok("text/plain", body) }
}

fn assert_advice(run: &Run, rule: &str, words: &str, advice: &str) {
    let help = run.only(rule, words)["help"].to_string();
    assert!(help.contains(advice), "{help}");
}

#[test]
fn each_refusal_at_the_edge_has_its_own_cause_and_cure() {
    let moved = |status, to| Reply::status(status).header("location", to);
    let express =
        Reply { status: 404, ..Reply::ok("text/html", "<html><title>Error</title><pre>Cannot POST /mcp</pre>") };
    let cases = [
        (
            moved(308, "https://mcp.weather.test/mcp"),
            "mcp-redirect",
            "another origin",
            "write https://mcp.weather.test/mcp",
        ),
        (moved(307, "http://weather.test/mcp/"), "mcp-redirect", "down to HTTP", "X-Forwarded-Proto"),
        (moved(301, "/mcp/"), "mcp-redirect", "POST into a GET", "307 or 308"),
        (moved(302, "https://id.weather.test/login?nonce=1"), "mcp-redirect", "/login, a login page", "401"),
        (moved(307, "http://localhost:8000/mcp/"), "private-url", "localhost:8000", "send Host"),
        (moved(307, "/mcp"), "redirect-loop", "loop", "slash"),
        (text(421, "Invalid Host header"), "mcp-host-refused", "`Invalid Host header`", "allowed_hosts"),
        (text(403, "Forbidden: Host header is not allowed"), "mcp-host-refused", "not allowed", "with_allowed_hosts"),
        (text(403, "Blocked by the host's firewall"), "artifact-blocked", "the host's firewall", "401"),
        (text(502, "Bad Gateway"), "mcp-unreachable", "is down", "proxy_pass"),
        (text(500, "Internal Server Error"), "mcp-unreachable", "fails", "lifespan"),
        (express, "mcp-unreachable", "`Cannot POST /mcp`", "mounted"),
        (text(405, "Not Allowed"), "mcp-protocol", "405", "static host"),
        (refusal(406, -32600, "Not Acceptable"), "mcp-protocol", "406", "Accept"),
        (refusal(400, -32700, "Parse error"), "mcp-protocol", "`Parse error`", "pass on the body"),
    ];
    for (reply, rule, words, advice) in cases {
        assert_advice(&lint_server(reply), rule, words, advice);
    }
}

#[test]
fn no_secret_follows_a_redirect_to_another_origin() {
    let mut site = site_with(Reply::status(308).header("location", "https://mcp.weather.test/mcp"));
    let workspace = Workspace::serving(site.set("mcp.weather.test/mcp", Server::new(Protocol::Both)));
    workspace.lint("weather.test --header 'X-Key: k3Zp9sWq41vT'").only("mcp-redirect", "another origin");
    let state = workspace.publisher().state();
    let redirected: Vec<_> = state.requests.iter().filter(|request| request.place.starts_with("mcp.")).collect();
    assert!(!redirected.is_empty() && redirected.iter().all(|request| !request.headers.contains_key("x-key")));
}

#[test]
fn replicas_that_share_no_sessions_stop_the_clients_that_need_one() {
    for (protocol, stopped) in [(Protocol::Legacy, "python typescript"), (Protocol::Both, "typescript")] {
        let run = lint_server(replicas(protocol, Balancing::RoundRobin));
        assert_advice(&run, "mcp-session", "`Session not found`", "sticky");
        assert_eq!(failing_sdks(&run), stopped);
        lint_server(replicas(protocol, Balancing::Sticky)).assert_clean();
    }
}

#[test]
fn a_stripped_session_header_is_told_from_an_unknown_session() {
    for (is_lost_inbound, words, advice) in
        [(true, "does not receive", "request header"), (false, "wants a session", "response header")]
    {
        let server = Arc::new(Server::new(Protocol::Legacy));
        let run = lint_server(Route::live(move |mut request| {
            if is_lost_inbound {
                request.headers.remove("mcp-session-id");
            }
            let mut response = server.answer(&request);
            if !is_lost_inbound {
                response.headers_mut().remove("mcp-session-id");
            }
            std::future::ready(response)
        }));
        assert_advice(&run, "mcp-session", words, advice);
    }
}

fn lint_stream(first_event: &'static str) -> Run {
    let mut site = site_with(Route::live(move |request| {
        let held_open = futures_util::StreamExt::chain(stream::iter([first_event.into()]), stream::pending());
        std::future::ready(match &*request.method {
            "GET" => Reply::ok("text/event-stream", "").streaming(held_open),
            _ => Reply::status(405).whole(),
        })
    }));
    site.edit(CARD, |card| card["remotes"][0]["type"] = json!("sse"));
    lint(&site)
}

#[test]
fn a_legacy_stream_must_arrive_and_lead_to_the_server() {
    assert_advice(&lint_stream(": \n"), "mcp-unreachable", "`endpoint` event", "proxy_buffering off");
    let elsewhere = lint_stream("event: endpoint\ndata: /messages/?session_id=1\n\n");
    assert_advice(&elsewhere, "mcp-unreachable", "post to https://weather.test/messages/, which", "prefix");
    let foreign = lint_stream("event: endpoint\ndata: http://weather.test/messages?session_id=1\n\n");
    assert_advice(&foreign, "mcp-protocol", "another origin", "only a path");
}

#[test]
fn a_server_behind_a_redirect_that_keeps_the_post_works() {
    let mut site = site_with(Reply::status(307).header("location", "/mcp/"));
    let run = lint(site.set("/mcp/", Server::new(Protocol::Legacy)));
    run.assert_clean();
    assert_eq!(run.list("entries")[0]["tools"], json!(["get_weather"]));
}
