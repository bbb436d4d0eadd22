//! `probe -- COMMAND`, on servers that are shell scripts.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;

use super::site_with;
use crate::publisher::mcp::{Protocol, Server};
use crate::publisher::weather::CARD;
use crate::support::{Run, Workspace, lint};

/// A server of a version with `initialize`, whose one tool takes the argument that `$1` names.
const SERVER: &str = r#"
while read -r line; do
  id=${line#*\"id\":}
  id=${id%%,*}
  case $line in
    *notifications/*) continue ;;
    *'"initialize"'*) reply='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"weather","version":"1"}}' ;;
    *tools/list*) reply='"result":{"tools":[{"name":"get_weather","description":"The weather","inputSchema":{"type":"object","properties":{"'$1'":{"type":"string"}},"required":["'$1'"]}}]}' ;;
    *) reply='"error":{"code":-32601,"message":"Method not found"}' ;;
  esac
  echo '{"jsonrpc":"2.0","method":"notifications/message"}'
  echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$reply}"
done
"#;
/// A server that never answers, ignores SIGTERM, and has a child. Both hold the named pipe `alive` open.
const STUBBORN: &str = "trap '' TERM; exec 3>alive; sleep 600 & echo started >&3; wait";

fn probe(script: &str, options: &str) -> Run {
    Workspace::offline().write("server.sh", script).run(&format!("probe --format json {options} -- sh server.sh city"))
}

#[test]
fn a_sound_server_gets_its_tools_and_statuses() {
    let run = probe(&format!("echo 'Starting' >&2; {SERVER}"), "");
    run.assert_clean();
    let entry = &run.list("entries")[0];
    assert_eq!(entry["tools"], json!(["get_weather"]));
    assert_eq!(entry["clients"]["python-sdk"], "works");
    assert_eq!(run.list("skipped"), [json!(null); 0]);
    probe(&SERVER.replace("The weather", ""), "").only("mcp-tool-undescribed", "get_weather");
}

#[test]
fn a_snapshot_holds_when_the_command_changes() {
    let workspace = Workspace::offline();
    workspace.write("old.sh", SERVER).write("new.sh", SERVER);
    assert_eq!(workspace.run("probe --write-snapshot lock.json -- sh old.sh city").status, 0);
    workspace.run("probe --format json --against lock.json -- sh new.sh city").assert_clean();
    workspace.run("probe --format json --against lock.json -- sh new.sh town").only("breaking-change", "town");
}

#[test]
fn other_text_on_standard_output_is_a_finding() {
    for line in ["Listening on stdio", r#"{"level":30,"error":{"code":1}}"#] {
        let run = probe(&format!("echo '{line}'; {SERVER}"), "");
        run.only("mcp-protocol", line);
        assert_eq!(run.list("entries")[0]["tools"], json!(["get_weather"]));
    }
}

#[test]
fn a_server_that_dies_is_quoted_without_its_secrets() {
    let workspace = Workspace::offline();
    let script = r#"echo "Error: $WEATHER_KEY or $2 is wrong$ARD_LINT_CLIENT_ID" >&2; echo 'Node.js v22' >&2; exit 3"#;
    let mut command =
        workspace.write("server.sh", script).command("probe --format json -- sh server.sh --token t0psecret");
    let run =
        Run::from(command.env("WEATHER_KEY", "k3Zp9sWq41vT").env("ARD_LINT_CLIENT_ID", "nightly").output().unwrap());
    let message = run.only("mcp-unreachable", "exit status: 3")["message"].to_string();
    assert!(message.contains("is wrong`"), "{message}");
    assert!(!run.stdout.contains("k3Zp9sWq41vT") && !run.stdout.contains("t0psecret"), "{}", run.stdout);
}

#[test]
fn endless_output_meets_the_size_limit() {
    let run = probe("yes", "--max-size 10KB");
    assert!(run.status == 1 && run.rules().contains(&"limit-exceeded".into()), "{run:#?}");
}

#[test]
fn a_program_that_is_not_there_is_wrong_usage() {
    Workspace::offline().run("probe -- ./no-such-server").assert_refused("cannot start `./no-such-server`");
}

#[test]
fn no_process_outlives_the_run_however_it_ends() {
    for (signal, status) in [(None, 1), (Some("-INT"), 130), (Some("-TERM"), 143)] {
        let workspace = Workspace::offline();
        assert!(workspace.write("server.sh", STUBBORN).program("mkfifo").arg("alive").status().unwrap().success());
        let timeout = if signal.is_some() { "100s" } else { "1s" };
        let mut command = workspace.command(&format!("probe --timeout {timeout} -- sh server.sh"));
        let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(std::fs::File::open(workspace.path("alive")).unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "started");
        if let Some(signal) = signal {
            let kill = format!("kill {signal} {}", run.id());
            assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        }
        assert_eq!(run.wait().unwrap().code(), Some(status));
        // The pipe ends once no process holds it.
        assert!(lines.next().is_none());
    }
}

#[test]
fn only_the_command_line_starts_a_program() {
    let workspace = Workspace::offline();
    workspace.write("ard-lint.toml", "server-command = [\"touch\", \"ran\"]\n");
    assert_eq!(workspace.run("probe").status, 2);
    assert_eq!(workspace.run("-- touch ran").status, 2);
    assert!(!workspace.path("ran").exists());

    let mut site = site_with(Server::new(Protocol::Both));
    let run = lint(site.edit(CARD, |card| card["remotes"][0]["url"] = "stdio:server".into()));
    assert_eq!(run.list("entries")[0]["status"], "broken");
}

#[test]
fn the_cause_of_an_npm_failure_is_quoted_and_not_the_path_of_its_log() {
    let script = "printf 'npm error %s\\n' 'code E404' '404 Not Found' 'A complete log is in /logs' >&2; exit 1";
    probe(script, "").only("mcp-unreachable", "says `npm error 404 Not Found`");
}
