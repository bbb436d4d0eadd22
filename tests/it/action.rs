//! The Action's scripts, with the variables that a runner sets. On Windows, the `action` job of the CI tries them.

mod jobs;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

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

/// A program in `bin` that prints its arguments.
fn write_echo(workspace: &Workspace, name: &str) -> String {
    let path = format!("bin/{name}");
    workspace.write(&path, "#!/bin/sh\nprintf '%s|' \"$@\"");
    fs::set_permissions(workspace.path(&path), fs::Permissions::from_mode(0o755)).unwrap();
    workspace.path(&path).display().to_string()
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
fn inputs_become_the_options_of_their_names() {
    let workspace = Workspace::offline();
    let echo = write_echo(&workspace, "ard-lint");
    let run_with = |switch| {
        let inputs = [
            ("ARD_LINT", echo.as_str()),
            ("INPUT_TARGET", "dist"),
            ("INPUT_AGAINST", "last release.json"),
            ("INPUT_HOST", "netlify"),
            ("INPUT_CLIENT", "claude, openai\r\n\ngemini"),
            ("INPUT_REQUIRE_CHECKED", switch),
            ("INPUT_REGISTER", switch),
            ("INPUT_CLIENT_SECRET", "open-sesame"),
        ];
        step(&workspace, "lint.sh", &inputs)
    };
    let expected = "|--against=last release.json|--host=netlify|--require-checked|--register\
                    |--client=claude|--client=openai|--client=gemini|--|dist|";
    let (run, _) = run_with("true");
    assert!(run.stdout.ends_with(expected) && !run.stdout.contains("open-sesame"), "{run:#?}");
    assert!(!run_with("").0.stdout.contains("require-checked"));

    let (run, outputs) = run_with("yes");
    assert!(outputs["exit-code"] == "2" && run.stdout.contains("must be true or false"), "{run:#?}");
}

fn describe_upload(workspace: &Workspace, variables: &[(&str, &str)]) -> BTreeMap<String, String> {
    let job = [("GITHUB_WORKFLOW_REF", "o/r/.github/workflows/ard.yml@refs/heads/main"), ("GITHUB_JOB", "check")];
    let (run, outputs) = step(workspace, "describe-upload.sh", &[&job, variables].concat());
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    outputs
}

#[test]
fn different_checks_get_different_categories() {
    let workspace = Workspace::offline();
    let category = |variables: &[(&str, &str)]| {
        let variables = [&[("INPUT_TARGET", "weather.test"), ("MATRIX", "null")], variables].concat();
        describe_upload(&workspace, &variables)["category"].clone()
    };
    assert_eq!(category(&[]), "ard-lint/ard.yml:check/weather.test");
    let many: String = (0..100).map(|number| format!("site-{number}.test\n")).collect();
    let all = [
        category(&[]),
        category(&[("INPUT_TARGET", "tides.test")]),
        category(&[("INPUT_TARGET", &many)]),
        category(&[("GITHUB_JOB", "nightly")]),
        category(&[("GITHUB_WORKFLOW_REF", "o/r/.github/workflows/deploy.yml@refs/heads/main")]),
        category(&[("MATRIX", "{\n  \"client\": \"claude\"\n}")]),
        category(&[("MATRIX", "{\n  \"client\": \"gemini\"\n}")]),
    ];
    assert_eq!(BTreeSet::from_iter(&all).len(), all.len(), "{all:#?}");
    assert!(all.iter().all(|category| category.len() <= 200));
}

#[test]
fn a_category_outlasts_branches_and_previews_and_holds_no_secret() {
    let workspace = Workspace::offline();
    let runs: [&[(&str, &str)]; 3] = [
        &[("INPUT_TARGET", "https://pr-7.preview.test"), ("INPUT_AS", "weather.test")],
        &[("INPUT_TARGET", "https://me:sesame@weather.test/?token=sesame")],
        &[("INPUT_TARGET", "weather.test"), ("GITHUB_WORKFLOW_REF", "o/r/.github/workflows/ard.yml@refs/pull/7/merge")],
    ];
    for variables in runs {
        assert_eq!(describe_upload(&workspace, variables)["category"], "ard-lint/ard.yml:check/weather.test");
    }
}

#[test]
fn the_upload_is_told_of_a_checkout_below_the_workspace() {
    let workspace = Workspace::offline();
    workspace.write("site/.git/HEAD", "").write("site/public/ard.json", "").write("site/theme/.git", "gitdir: ..");
    let site = workspace.path("site").canonicalize().unwrap().display().to_string();
    let runs: [&[(&str, &str)]; 4] = [
        &[("INPUT_TARGET", "site/public")],
        &[("INPUT_TARGET", "site/public/ard.json")],
        &[("INPUT_TARGET", "site/theme")],
        &[("INPUT_TARGET", "weather.test"), ("INPUT_SOURCE", "site/public")],
    ];
    for variables in runs {
        assert_eq!(describe_upload(&workspace, variables)["checkout"], site);
    }
}

/// A server for the releases of `o/r`, and the Action unpacked as a runner would, called from another repository's.
struct Releases {
    workspace: Workspace,
    archive: Vec<u8>,
}

impl Releases {
    fn new() -> Self {
        let workspace = Workspace::serving(&Site::default());
        workspace.write("ard-lint", "released").program("tar").args(["-czf", "release", "ard-lint"]).status().unwrap();
        workspace.write("_actions/o/r/v1/Cargo.toml", "[package]\nversion = \"1.2.3\"\n");
        symlink(project("action"), workspace.path("_actions/o/r/v1/action")).unwrap();
        Self { archive: fs::read(workspace.path("release")).unwrap(), workspace }
    }

    fn serve(&self, suffix: &str, reply: Reply) {
        let place = format!("127.0.0.1/o/r/releases/download/v1.2.3/ard-lint-Linux-X64.tar.gz{suffix}");
        self.workspace.publisher().state().site.set(&place, reply);
    }

    fn publish_with_checksum_of(&self, bytes: &[u8]) {
        self.serve("", Reply::ok("application/gzip", self.archive.clone()));
        self.serve(".sha256", Reply::ok("text/plain", sha256(bytes).replace("sha256:", "") + "  name\n"));
    }

    fn download(&self) -> (Run, BTreeMap<String, String>) {
        let server = format!("http://{}", self.workspace.publisher().http);
        let action = self.workspace.path("_actions/o/r/v1").display().to_string();
        let variables =
            [("GITHUB_SERVER_URL", &*server), ("GITHUB_ACTION_PATH", &action), ("GITHUB_ACTION_REPOSITORY", "o/outer")];
        step(&self.workspace, "install.sh download", &variables)
    }

    /// What the log says, where a download ends in a build.
    fn reason_to_build(&self) -> String {
        let (run, outputs) = self.download();
        assert!(run.status == 0 && outputs["cache-key"].starts_with("ard-lint-Linux-X64-"), "{run:#?}");
        assert!(!fs::exists(&outputs["binary"]).unwrap());
        run.stdout
    }
}

#[test]
fn a_release_is_installed_only_if_it_matches_its_checksum() {
    let releases = Releases::new();
    releases.publish_with_checksum_of(b"something else");
    let (run, outputs) = releases.download();
    assert!(run.status == 1 && run.stdout.contains("does not match its checksum"), "{run:#?}");
    assert!(!fs::exists(&outputs["binary"]).unwrap());

    releases.publish_with_checksum_of(&releases.archive);
    let (_, outputs) = releases.download();
    assert!(read(&outputs["binary"]) == "released" && !outputs.contains_key("cache-key"));
}

#[test]
fn a_failed_download_is_neither_a_missing_release_nor_a_wrong_checksum() {
    let releases = Releases::new();
    assert!(releases.reason_to_build().starts_with("o/r has no release 1.2.3 for Linux X64."));

    let failures = [
        ("", Reply::status(403), "403"),
        (".sha256", Reply::status(403), "403"),
        (".sha256", Reply::ok("text/html", "<h1>Sign in</h1>"), "login"),
    ];
    for (suffix, reply, cause) in failures {
        releases.publish_with_checksum_of(&releases.archive);
        releases.serve(suffix, reply);
        let reason = releases.reason_to_build();
        let (start, end) = reason.split_once(&format!(".tar.gz{suffix} failed: ")).expect(&reason);
        assert!(start.starts_with("::warning") && end.contains(cause), "{reason}");
    }
}

#[test]
fn as_a_local_action_cargo_is_asked_to_build_this_checkout() {
    let workspace = Workspace::offline();
    write_echo(&workspace, "cargo");
    let path = format!("{}:{}", workspace.path("bin").display(), std::env::var("PATH").unwrap());
    let (run, outputs) = step(&workspace, "install.sh download", &[("GITHUB_SERVER_URL", "")]);
    assert!(outputs.contains_key("cache-key"), "{run:#?}");
    let (run, _) = step(&workspace, "install.sh build", &[("PATH", &path)]);
    assert!(
        run.stdout.contains(&format!("--path|{}|--root|{}|", project("").display(), outputs["folder"])),
        "{run:#?}"
    );
}
