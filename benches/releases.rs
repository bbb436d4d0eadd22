//! `cargo bench --bench releases` times `--against` on 1,000 and on 10,000 tools, every one of which has changed.
//! It also measures the memory that a snapshot of a large OpenAPI document takes, for which it needs GNU time.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

const RUNS: usize = 7;

/// In the second release a third of the tools are renamed, a third need a new argument, and a third take a new value.
fn tool(number: usize, release: usize) -> Value {
    let change = if release == 1 { None } else { Some(number % 3) };
    json!({
        "name": format!("{}_station_{number}", if change == Some(0) { "read" } else { "get" }),
        "description": format!("The weather at station {number}."),
        "inputSchema": {
            "type": "object",
            "properties": {"day": {"type": "integer", "minimum": 0}, "unit": {"$ref": "#/$defs/Unit"}},
            "required": if change == Some(1) { vec!["day", "unit"] } else { vec!["day"] },
            "$defs": {"Unit": {"enum": if change == Some(2) { vec!["C", "F", "K"] } else { vec!["C", "F"] }}},
        },
    })
}

/// The card lists its own tools, so that no server's time is in the figure.
fn catalog(tools: usize, release: usize) -> String {
    let card = json!({"name": "stations", "tools": Value::from_iter((0..tools).map(|number| tool(number, release)))});
    let entry = json!({
        "identifier": "urn:air:weather.test:stations",
        "displayName": "Stations",
        "type": "application/mcp-server-card+json",
        "data": card,
    });
    json!({"entries": [entry]}).to_string()
}

fn seconds(folder: &Path, args: [&str; 3], status: i32) -> f64 {
    let (mut command, started) = (Command::new(env!("CARGO_BIN_EXE_ard-lint")), Instant::now());
    let output = command.current_dir(folder).args(args).arg("--format=json").stdout(Stdio::null()).output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{}", String::from_utf8_lossy(&output.stderr));
    started.elapsed().as_secs_f64()
}

/// An operation with the parameters, body and response of a typical generated document.
fn operation(number: usize) -> Value {
    let field = |index| {
        (
            format!("field_{index}"),
            json!({"type": "string", "description": format!("Field {index} of station {number}.")}),
        )
    };
    let schema = json!({"type": "object", "properties": Value::from_iter((0..6).map(field)), "required": ["field_0"]});
    let content = json!({"application/json": {"schema": schema}});
    json!({
        "operationId": format!("updateStation{number}"),
        "summary": format!("Update station {number}"),
        "parameters": [{"name": "day", "in": "query", "schema": {"type": "integer", "minimum": 0}}],
        "requestBody": {"content": content},
        "responses": {"200": {"description": "The station", "content": content}},
    })
}

fn snapshot_memory() {
    let paths = (0..15_000).map(|number| (format!("/stations/{number}"), json!({"post": operation(number)})));
    let document = json!({
        "openapi": "3.1.0",
        "info": {"title": "Stations", "version": "1"},
        "servers": [{"url": "https://api.weather.test"}],
        "paths": Value::from_iter(paths),
    });
    let entry = json!({
        "identifier": "urn:air:weather.test:stations",
        "displayName": "Stations",
        "type": "application/openapi+json",
        "data": document,
    });
    let catalog = json!({"entries": [entry]}).to_string();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("ard.json"), &catalog).unwrap();
    let mut command = Command::new("time");
    command.args([
        "-q",
        "-f",
        "%M",
        "-o",
        "peak",
        env!("CARGO_BIN_EXE_ard-lint"),
        "ard.json",
        "--write-snapshot",
        "lock.json",
    ]);
    let output = command.current_dir(&folder).output().expect("GNU time is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let kibibytes: u64 = std::fs::read_to_string(folder.path().join("peak")).unwrap().trim().parse().unwrap();
    println!("| A snapshot of an OpenAPI document of {} MB | {} MiB | |", catalog.len() / 1_000_000, kibibytes / 1024);
}

fn main() {
    changed_tools();
    snapshot_memory();
}

fn changed_tools() {
    let folders = [1_000, 10_000].map(|tools| {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("ard.json"), catalog(tools, 1)).unwrap();
        seconds(folder.path(), ["ard.json", "--write-snapshot", "lock.json"], 0);
        std::fs::write(folder.path().join("ard.json"), catalog(tools, 2)).unwrap();
        folder
    });
    // The two take turns, so that a busy machine slows them alike.
    let round = |_| folders.each_ref().map(|folder| seconds(folder.path(), ["ard.json", "--against", "lock.json"], 1));
    let rounds: Vec<[f64; 2]> = (0..RUNS).map(round).collect();
    let [few, many] = [0, 1].map(|size| {
        let mut times: Vec<f64> = rounds.iter().map(|round| round[size]).collect();
        times.sort_by(f64::total_cmp);
        times[RUNS / 2]
    });
    let ratio = many / few;
    println!("| Comparing 10,000 tools, against 1,000 | {many:.3} s against {few:.3} s | {ratio:.2} x the time |");
}
