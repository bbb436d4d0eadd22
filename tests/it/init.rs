use std::fs;

use crate::support::{Workspace, files_in, read};

const INIT: &str = "init dist --as weather.test";

/// A site with cards, an OpenAPI document and a skill, and nothing that leads to them.
fn undiscoverable() -> Workspace {
    let workspace = Workspace::offline();
    fs::remove_dir_all(workspace.build().path("dist/.well-known")).unwrap();
    workspace
        .write("dist/robots.txt", "User-agent: *\r\nAllow: /")
        .write("dist/index.html", "<html>\n<head>\n  <title>Weather</title>\n</head>\n")
        .write("dist/package.json", r#"{"name": "site", "version": "1.0.0", "description": "not a card"}"#)
        .write("dist/skills/packing/SKILL.md", "---\nname: packing\ndescription: What to pack.\n---\n");
    workspace
}

fn contents(workspace: &Workspace) -> Vec<String> {
    files_in(workspace.path("dist")).iter().map(read).collect()
}

#[test]
fn init_makes_a_site_that_passes_two_specs_and_then_changes_nothing() {
    let workspace = undiscoverable();
    assert!(workspace.run(INIT).stdout.contains("_catalog._agents.weather.test. TXT"));
    let run = workspace.lint("dist --as weather.test --spec ard-0.91 --spec ai-catalog-0.9");
    assert_eq!(run.rules(), ["representative-queries"; 4]);
    assert_eq!(run.list("entries")[0]["foundVia"], serde_json::json!(["well-known", "agentmap", "html-link"]));
    assert!(workspace.read("dist/robots.txt").starts_with("User-agent: *\r\nAllow: /\r\nAgentmap: "));
    insta::assert_snapshot!(workspace.read("dist/.well-known/ard.json") + &workspace.read("dist/index.html"));
    let before = contents(&workspace);
    assert_eq!((workspace.run(INIT).status, contents(&workspace)), (0, before));
}

#[test]
fn diff_previews_and_an_existing_catalog_is_kept() {
    let workspace = undiscoverable();
    let before = contents(&workspace);
    assert!(workspace.run(&format!("{INIT} --diff")).stdout.contains("+Agentmap: https://weather.test/"));
    assert_eq!(contents(&workspace), before);
    let run = workspace.write("dist/.well-known/ard.json", "{\"entries\": []}").run(INIT);
    assert!(run.stderr.contains("does not list https://weather.test/openapi.yaml"), "{run:#?}");
    assert_eq!(workspace.read("dist/.well-known/ard.json"), "{\"entries\": []}");
}
