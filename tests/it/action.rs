//! The Action's scripts, with the variables that a runner sets.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::publisher::{Reply, Site, weather};
use crate::signer::sha256;
use crate::support::{BINARY, Run, Workspace, project, read, read_json};

/// Runs a script, and gives the step's outputs too.
fn step(workspace: &Workspace, script: &str, variables: &[(&str, &str)]) -> (Run, BTreeMap<String, String>) {
    workspace.write("runner temp/output", "");
    let mut command = workspace.program("bash");
    command.args(["-c", &format!("bash \"$GITHUB_ACTION_PATH\"/action/{script}")]);
    command.env("GITHUB_ACTION_PATH", project("")).env("RUNNER_TEMP", workspace.path("runner temp"));
    command.env("GITHUB_OUTPUT", workspace.path("runner temp/output")).env("GITHUB_STEP_SUMMARY", "summary.md");
    command
        .envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64"), ("ARD_LINT", BINARY)])
        .envs(variables.iter().copied());
    let run = command.output().unwrap().into();
    let output = workspace.read("runner temp/output");
    (
        run,
        output
            .lines()
            .map(|line| line.split_once('=').unwrap())
            .map(|(name, value)| (name.into(), value.into()))
            .collect(),
    )
}

fn lint(workspace: &Workspace, inputs: &[(&str, &str)]) -> (Run, BTreeMap<String, String>) {
    let flags = workspace.publisher().flags().join("\n");
    step(workspace, "lint.sh", &[inputs, &[("INPUT_ARGS", &flags)]].concat())
}

#[test]
fn findings_are_annotated_and_summarised_and_the_failure_is_left_for_later() {
    let workspace = Workspace::serving(&weather::neglected());
    let inputs =
        [("INPUT_TARGET", "weather.test\n"), ("INPUT_SOURCE", "dist"), ("INPUT_HEADERS", "X-Bypass: open-sesame")];
    let (run, outputs) = lint(workspace.build(), &inputs);
    assert_eq!(run.status, 0);
    assert_eq!(["exit-code", "errors", "warnings", "notes"].map(|name| &*outputs[name]), ["1", "3", "1", "0"]);
    assert!(run.stdout.contains("::error title=artifact-unreachable,file=dist/.well-known/ard.json,line=16,"));
    assert!(workspace.read("summary.md").contains("Failed: 3 errors") && !run.stdout.contains("open-sesame"));
    assert_eq!(read_json(&outputs["sarif"])["runs"][0]["results"].as_array().unwrap().len(), 4);
    assert_eq!(workspace.publisher().state().requests[0].headers["x-bypass"], "open-sesame");
    let action = read(project("action.yml"));
    assert!(outputs.keys().all(|name| action.contains(&format!("value: ${{{{ steps.lint.outputs.{name} }}}}"))));
}

#[test]
fn the_deploy_inputs_reach_the_linter() {
    let workspace = Workspace::serving(weather::site().replace(weather::CATALOG, "Planner", "Old"));
    let inputs =
        [("INPUT_TARGET", "weather.test"), ("INPUT_EXPECT", "dist"), ("INPUT_WAIT", "0s"), ("INPUT_FAIL_ON", "never")];
    let (_, outputs) = lint(workspace.build(), &inputs);
    assert_eq!([&outputs["exit-code"], &outputs["errors"]], ["0", "1"]);
    let (run, _) = lint(&workspace, &[("INPUT_TARGET", "dist"), ("INPUT_AS", "tides.test")]);
    assert!(run.stdout.contains("tides.test"));
}

#[test]
fn an_input_is_never_run_or_taken_for_an_option() {
    let workspace = Workspace::serving(&Site::default());
    for target in ["$(touch planted); `touch planted`", "--output=planted", ""] {
        let (run, outputs) = lint(&workspace, &[("INPUT_TARGET", target)]);
        assert!(
            outputs["exit-code"] == "2" && !outputs.contains_key("sarif") && run.stdout.contains("::error"),
            "{run:#?}"
        );
        assert!(!workspace.path("planted").exists());
    }
}

#[test]
fn a_release_is_installed_only_if_it_matches_its_checksum() {
    let workspace = Workspace::serving(&Site::default());
    workspace.write("ard-lint", "released").program("tar").args(["-czf", "release", "ard-lint"]).status().unwrap();
    let archive = fs::read(workspace.path("release")).unwrap();
    let place = format!("127.0.0.1/o/r/releases/download/v{}/ard-lint-Linux-X64.tar.gz", env!("CARGO_PKG_VERSION"));
    let server = format!("http://{}", workspace.publisher().http);
    let download =
        || step(&workspace, "install.sh download", &[("GITHUB_SERVER_URL", &server), ("ACTION_REPOSITORY", "o/r")]);

    let (run, outputs) = download();
    assert!(run.status == 0 && outputs["cache-key"].starts_with("ard-lint-Linux-X64-"), "{run:#?}");

    workspace.publisher().state().site.set(&place, Reply::ok("application/gzip", archive.clone()));
    let publish = |digest: String| {
        workspace.publisher().state().site.file(&format!("{place}.sha256"), digest.replace("sha256:", "") + "  name\n");
    };
    publish(sha256("something else"));
    let (run, outputs) = download();
    assert!(run.status == 1 && !fs::exists(&outputs["binary"]).unwrap());

    publish(sha256(archive));
    let (_, outputs) = download();
    assert!(read(&outputs["binary"]) == "released" && !outputs.contains_key("cache-key"));
}

#[test]
fn without_a_release_cargo_is_asked_to_build_this_checkout() {
    let workspace = Workspace::offline();
    workspace.write("bin/cargo", "#!/bin/sh\nprintf '%s|' \"$@\"");
    fs::set_permissions(workspace.path("bin/cargo"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", workspace.path("bin").display(), std::env::var("PATH").unwrap());
    let (_, outputs) = step(&workspace, "install.sh download", &[("GITHUB_SERVER_URL", "")]);
    let (run, _) = step(&workspace, "install.sh build", &[("PATH", &path)]);
    assert!(
        run.stdout.contains(&format!("--path|{}|--root|{}|", project("").display(), outputs["folder"])),
        "{run:#?}"
    );
}
