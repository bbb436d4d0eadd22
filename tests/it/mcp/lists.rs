//! The prompts and resources that a server declares.

use serde_json::{Value, json};

use super::site_with;
use crate::publisher::mcp::{Protocol, Server};
use crate::publisher::weather::CARD;
use crate::support::{Run, lint_with};

/// Lints a server that declares resources, and whose reply to `resources/list` is changed in this way.
fn lint_resources(protocol: Protocol, change: fn(&mut Value)) -> Run {
    let server = Server::new(protocol).altered(move |method, reply| {
        match method {
            "initialize" | "server/discover" => reply["result"]["capabilities"]["resources"] = json!({}),
            "resources/list" => change(reply),
            _ => {}
        }
        None
    });
    let transport = if protocol == Protocol::Sse { "sse" } else { "streamable-http" };
    let mut site = site_with(server);
    // Codex does not speak HTTP+SSE, which is a finding of its own.
    lint_with(site.edit(CARD, |card| card["remotes"][0]["type"] = transport.into()), "weather.test --client gemini-cli")
}

fn fail(reply: &mut Value, code: i64) {
    *reply = json!({"jsonrpc": "2.0", "id": reply["id"], "error": {"code": code, "message": "no database"}});
}

#[test]
fn resources_without_templates_are_sound_over_every_transport() {
    for protocol in [Protocol::Legacy, Protocol::Both, Protocol::Sse] {
        let run = lint_resources(protocol, |_| {});
        run.assert_clean();
        assert_eq!(run.list("entries")[0]["tools"], json!(["get_weather"]));
    }
}

#[test]
fn a_declared_list_that_fails_is_an_error_only_if_a_client_minds() {
    for protocol in [Protocol::Legacy, Protocol::Both, Protocol::Sse] {
        let failing = lint_resources(protocol, |reply| fail(reply, -32603)).only("mcp-protocol", "`no database`");
        assert_eq!(failing["clients"], json!(["gemini-cli"]), "{protocol:?}");
        let missing =
            lint_resources(protocol, |reply| fail(reply, -32601)).only("mcp-protocol", "declares `resources`");
        assert_eq!(missing["severity"], "warning", "{protocol:?}");
    }
}

#[test]
fn a_malformed_list_is_shown_where_it_is() {
    let null = lint_resources(Protocol::Legacy, |reply| reply["result"]["resources"][0]["description"] = Value::Null);
    assert_eq!(null.only("mcp-protocol", "as null")["location"]["pointer"], "/result/resources/0/description");
    lint_resources(Protocol::Legacy, |reply| reply["result"]["resources"] = json!([{"uri": "weather://stations"}]))
        .only("mcp-protocol", "lacks `name`");
}
