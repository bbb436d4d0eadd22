//! `probe` on a document that is not yet published.

use serde_json::{Value, json};

use crate::publisher::Reply;
use crate::publisher::weather::{self, CARD};
use crate::support::{Run, Workspace, lint, merge};

fn server_json(package_members: Value) -> Value {
    let mut package = json!({
        "registryType": "npm",
        "identifier": "@weather/server",
        "version": "1.2.0",
        "transport": {"type": "stdio"},
        "packageArguments": [{"type": "named", "name": "--units"}, {"type": "positional", "valueHint": "folder"}],
        "environmentVariables": [{"name": "WEATHER_KEY", "isSecret": true}],
    });
    merge(&mut package, &package_members);
    json!({
        "$schema": "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
        "name": "test.weather/current",
        "description": "The weather right now.",
        "version": "1.2.0",
        "packages": [package],
    })
}

fn probe(name: &str, content: impl ToString) -> Run {
    Workspace::offline().write(name, content.to_string()).lint(&format!("probe {name} --offline"))
}

#[test]
fn the_servers_of_a_file_are_probed_whatever_the_configuration_says() {
    let workspace = Workspace::serving(&weather::site());
    workspace.build().write("ard-lint.toml", "no-probe = true\noffline = true\nas = 'weather.test'\n");
    for (file, tools) in [
        ("dist/cards/weather.json", json!(["get_weather"])),
        ("dist/cards/planner.json", json!([])),
        ("./dist/openapi.yaml", json!(["getForecast"])),
    ] {
        let run = workspace.lint(&format!("probe {file} --allow-private"));
        run.assert_clean();
        let entry = &run.list("entries")[0];
        assert_eq!([&entry["identifier"], &entry["status"], &entry["tools"]], [&json!(file), &json!("ok"), &tools]);
    }
    workspace.publisher().state().site.set("/mcp", Reply::status(404));
    workspace.pipe(weather::FILES[1].1, "probe - --allow-private --format json").only("mcp-unreachable", "");
    workspace.lint("probe dist").assert_refused("without `probe`");
}

#[test]
fn a_fault_is_located_in_the_file() {
    let location = &probe(".mcp/server.json", "{\n  \"name\": ,\n}").only("json-syntax", "")["location"];
    assert_eq!([&location["uri"], &location["line"]], [&json!(".mcp/server.json"), &json!(2)]);
}

#[test]
fn an_openapi_file_is_read_with_the_files_that_it_refers_to() {
    let workspace = Workspace::offline();
    let root = json!({"openapi": "3.1.0", "info": {"title": "T", "version": "1"}, "paths": {"/t": {"$ref": "../paths/t.json"}}});
    let item = json!({"get": {"operationId": "tides", "responses": {"200": {"description": "ok"}}}});
    workspace.write("api/openapi.json", root.to_string()).write("paths/t.json", item.to_string());
    let run = workspace.lint("probe api/openapi.json --offline");
    run.assert_clean();
    assert_eq!(run.list("entries")[0]["tools"], json!(["tides"]));
}

#[test]
fn a_sound_server_json_passes_with_its_packages_unchecked() {
    let run = probe("server.json", server_json(json!({})));
    run.assert_clean();
    assert_eq!(run.column("entries", "status"), ["unchecked"]);
    assert!(run.column("skipped", "reason")[0].contains("package"));
}

#[test]
fn a_server_json_is_held_to_what_the_registry_accepts() {
    for (package_members, words) in [
        (json!({"transport": {"type": "stdin"}}), "`stdio`"),
        (json!({"transport": {"type": "sse"}}), "`url`"),
        (json!({"version": "^1.2.0"}), "neither a range"),
        (json!({"registryType": "oci"}), "left out of an OCI package"),
        (json!({"registryType": "mcpb"}), "`fileSha256`"),
        (json!({"packageArguments": [{"type": "named", "name": "--port 80"}]}), "the flag alone"),
        (json!({"packageArguments": [{"type": "positional"}]}), "`valueHint`"),
    ] {
        probe("server.json", server_json(package_members)).only("mcp-card-invalid", words);
    }
    let unmarked = json!({"name": "test.weather/current", "description": "The weather.", "version": "1"});
    let finding = probe("server.json", unmarked).only("mcp-card-invalid", "`$schema`");
    assert!(finding["help"].as_str().unwrap().contains("/server.schema.json"));
}

#[test]
fn in_a_catalog_a_server_json_is_held_only_to_its_schema() {
    let with = |package_members| lint(weather::site().file(CARD, server_json(package_members)));
    let finding = with(json!({"registryType": "oci"})).only("mcp-card-nonstandard", "server.json");
    assert!(!finding["help"].as_str().unwrap().contains("remotes"), "{finding}");
    with(json!({"version": "latest"})).only("mcp-card-invalid", "packages[0].version");
}

#[test]
fn a_skills_name_and_length_are_warnings() {
    let skill = |name: &str, length: usize| format!("---\nname: {name}\ndescription: {}\n---\n", "é".repeat(length));
    probe("skills/tides/SKILL.md", skill("tides", 1024)).assert_clean();
    probe("draft/SKILL.md", skill("潮汐-2", 1)).assert_clean();
    for (file, content, words) in [
        ("SKILL.md", skill("tides", 1025), "more than 1,024"),
        ("SKILL.md", skill(&"a".repeat(65), 1), "more than 64"),
        ("SKILL.md", skill("Tide Table", 1), "usual form"),
        ("skills/waves/SKILL.md", skill("tides", 1), "`waves`"),
    ] {
        assert_eq!(probe(file, content).only("skill-invalid", words)["severity"], "warning");
    }
}
