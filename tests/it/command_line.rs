use serde_json::json;

use crate::publisher::weather;
use crate::support::{Run, Workspace, catalog, entry};

#[test]
fn wrong_usage_is_exit_2_with_the_cause() {
    let workspace = Workspace::serving(&Default::default());
    workspace.write("a.json", "{}").write("empty.txt", "# none\n");
    for (line, words) in [
        ("ard.json", "no such file"),
        ("./dist", "no such file"),
        ("a.json --ignore urn-sytax", "did you mean `urn-syntax`"),
        ("a.json --timeout soon", "duration"),
        ("a.json --report pdf=x", "is not one of"),
        ("a.json --output a.json", "would overwrite"),
        ("a.json --expect .", "must be a domain or URL"),
        ("--targets empty.txt", "lists no targets"),
        ("a.test --fix", "--diff prints the repair"),
        ("a.test b.test --header 'A: b'", "one origin"),
        ("ftp://a.test", "http"),
    ] {
        workspace.run(line).assert_refused(words);
    }
    assert_eq!(workspace.read("a.json"), "{}");
}

#[test]
fn the_short_help_fits_a_screen_and_the_long_help_has_the_rest() {
    let workspace = Workspace::offline();
    for subcommand in ["", "probe", "try", "init"] {
        let at_80_columns = |flag: &str| {
            let mut command = workspace.command(format!("{subcommand} {flag}").trim());
            Run::from(command.env("COLUMNS", "80").output().unwrap()).stdout
        };
        let short = at_80_columns("-h");
        assert!(short.lines().count() <= 50 && short.lines().all(|line| line.chars().count() <= 80), "{short}");
        assert!(short.contains("--header") && !short.contains("--dns-server"), "{short}");
        assert!(at_80_columns("--help").contains("--dns-server"), "{subcommand}");
    }
}

#[test]
fn the_command_lines_map_wins_over_the_files() {
    let mut site = weather::site();
    let server = site.route("/mcp").unwrap();
    let workspace = Workspace::serving(site.set("localhost/mcp", server));
    let port = workspace.publisher().http.port();
    let map_to = |path: &str| format!("https://weather.test/mcp=http://localhost:{port}{path}");
    workspace.write("ours.toml", format!("map = '{}'", map_to("/gone")));
    assert_eq!(workspace.run("weather.test --config ours.toml").status, 1);
    workspace.lint(&format!("weather.test --config ours.toml --map {}", map_to("/mcp"))).assert_clean();
}

#[test]
fn a_secret_in_an_options_url_is_never_printed() {
    let workspace = Workspace::serving(&weather::site());
    for option in [
        "--against https://weather.test/gone.json?x-bypass=opensesame42",
        "--against https://me:opensesame42@weather.test",
        "--map https://weather.test/mcp=http://me:opensesame42@localhost:3000/mcp",
        "--map me:opensesame42@weather.test=localhost:3000",
        "--as https://me:opensesame42@weather.test",
        "--as ftp://weather.test/?token=opensesame42",
    ] {
        let run = workspace.run(&format!("weather.test {option}"));
        assert!(run.status == 2 && !run.stderr.contains("opensesame"), "{run:#?}");
    }
}

#[test]
fn the_exit_status_follows_fail_on_in_every_format() {
    let workspace = Workspace::offline();
    workspace.write("a.json", catalog([entry("a", json!({"representativeQueries": ["one"]}))]));
    for format in ["human", "json", "jsonl", "sarif", "github", "markdown", "junit", "html"] {
        let status = |level| workspace.run(&format!("a.json --format {format} --fail-on {level}")).status;
        assert_eq!(["error", "warning", "note", "never"].map(status), [0, 1, 1, 0], "{format}");
    }
}

#[test]
fn several_targets_are_reported_in_the_order_given() {
    let workspace = Workspace::offline();
    workspace.build().write("b.json", "[]");
    let report = workspace.pipe("{", "b.json dist - --as weather.test --format json").json();
    let names: Vec<_> = report["targets"].as_array().unwrap().iter().map(|target| target["target"].clone()).collect();
    assert_eq!((json!(names), &report["summary"]["errors"]), (json!(["b.json", "dist", "-"]), &json!(2)));
}

#[test]
fn explain_and_completions_print() {
    let workspace = Workspace::offline();
    assert!(workspace.run("explain cors").stdout.starts_with("# cors\n"));
    workspace.run("explain cor").assert_refused("did you mean `cors`");
    assert!(workspace.run("completions bash").stdout.contains("--write-baseline"));
}
