//! Secrets are masked in what is shown and written, and masking changes nothing else.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use crate::publisher::mcp::{Protocol, Server};
use crate::publisher::weather::{self, CARD};
use crate::publisher::{Reply, Site};
use crate::support::{Workspace, lint_with};

const KEY: &str = "Zx81qLm40PvT77aa";
const WRITE: &str = "weather.test --write-snapshot lock.json";
const COMPARE: &str = "weather.test --against lock.json";

fn basic(pair: &str) -> String {
    format!("--header 'Authorization: Basic {}'", STANDARD.encode(pair))
}

fn site_with(description: &str) -> Site {
    let schema = json!({"type": "object", "properties": {"stage": {"enum": ["staging", "production"]}}});
    let mut server = Server::new(Protocol::Both);
    server.tools.push(json!({"name": "list_admins", "description": description, "inputSchema": schema}));
    let mut site = weather::site();
    site.set("/mcp", server);
    site
}

#[test]
fn an_ordinary_value_changes_neither_a_snapshot_nor_a_name() {
    let workspace = Workspace::serving(&site_with("For the admin of staging. Call /users?token=YOUR_TOKEN."));
    workspace.run(WRITE);
    // With a password, a run cannot tell whether the server needs a login.
    let snapshot = || workspace.read("lock.json").replace("        \"needsLogin\": false,\n", "");
    let plain = snapshot();
    assert!(!plain.contains('*'), "{plain}");
    for header in ["--header 'X-Environment: staging'".into(), basic("admin:admin"), basic("me:production")] {
        let run = workspace.lint(&format!("{COMPARE} --write-snapshot lock.json {header}"));
        run.assert_clean();
        assert_eq!(run.list("entries")[0]["tools"], json!(["get_weather", "list_admins"]));
        assert_eq!(snapshot(), plain);
    }
}

#[test]
fn a_masked_secret_is_no_change_whether_or_not_the_next_run_knows_it() {
    let workspace = Workspace::serving(&site_with(&format!("The key is {KEY}.")));
    workspace.run(&format!("{WRITE} --header 'X-Demo: {KEY}'"));
    assert!(workspace.read("lock.json").contains("The key is ****"));
    workspace.lint(COMPARE).assert_clean();

    workspace.publisher().state().site = site_with("The key is 9f8e7d6c5b.");
    workspace.lint(&format!("{COMPARE} --header 'X-Demo: 9f8e7d6c5b'")).assert_clean();

    workspace.publisher().state().site = site_with(&format!("The pin is {KEY}."));
    let run = workspace.lint(&format!("{COMPARE} --header 'X-Demo: {KEY}'"));
    assert!(run.rules() == ["surface-changed"] && !run.stdout.contains(KEY), "{run:?}");
}

#[test]
fn a_snapshot_in_which_an_earlier_release_masked_a_word_still_matches() {
    let workspace = Workspace::serving(&site_with("Lists them."));
    workspace.run(WRITE);
    workspace.write("lock.json", workspace.read("lock.json").replace("staging", "*******").replace("admin", "*****"));
    workspace.lint(&format!("{COMPARE} --header 'X-Environment: staging' {}", basic("admin:admin"))).assert_clean();
}

#[test]
fn a_password_that_is_a_word_is_masked_where_a_server_repeats_it() {
    let refusal =
        json!({"jsonrpc": "2.0", "id": 1, "error": {"code": -32001, "message": "letmein is wrong for staging"}});
    let mut site = weather::site();
    site.set("/mcp", Reply::json(400, &refusal));
    let run = lint_with(&site, &format!("weather.test --header 'X-Environment: staging' {}", basic("me:letmein")));
    assert!(run.stdout.contains("******* is wrong for staging") && !run.stdout.contains("letmein"), "{run:?}");
}

#[test]
fn init_publishes_no_mask_for_a_word() {
    let workspace = Workspace::serving(&weather::site());
    let init = "init . --as weather.test --from https://weather.test/mcp --header 'X-Tenant: weather' --diff";
    let diff = workspace.run(&format!("{init} {}", basic("me:weather"))).stdout;
    assert!(diff.contains("server-card.schema.json") && !diff.contains("***"), "{diff}");
}

#[test]
fn a_secret_in_an_option_is_never_printed() {
    let workspace = Workspace::serving(weather::site().remove(CARD));
    workspace.write("map.toml", format!("map = \"weather.test=http://me:{KEY}@localhost:3000\""));
    workspace.write("as.toml", format!("as = \"me:{KEY}@weather.test\""));
    workspace.write("broken.toml", format!("header = \"X-Demo: {KEY}"));
    for option in [
        format!("--against https://weather.test/none.json?x-bypass={KEY}"),
        format!("--against https://weather.test/.well-known/ard.json?x-bypass={KEY}"),
        format!("--against me:{KEY}@weather.test"),
        format!("--map weather.test=http://me:{KEY}@localhost:3000"),
        format!("--map me:{KEY}@weather.test=localhost:3000"),
        format!("--as me:{KEY}@weather.test"),
        "--config map.toml".into(),
        "--config as.toml".into(),
        "--config broken.toml".into(),
    ] {
        let run = workspace.run(&format!("weather.test --verbose {option}"));
        assert!(run.status != 0 && !run.stdout.contains(KEY) && !run.stderr.contains(KEY), "{run:?}");
    }
}

#[test]
fn a_secret_on_the_faulty_line_of_a_hosting_file_is_never_printed() {
    for (file, text, secret) in [
        ("netlify.toml", format!("[build.environment]\nSTRIPE = \"{KEY}\n"), KEY),
        ("netlify.toml", "[build.environment]\nDEPLOY_TOKEN = open sesame\n".into(), "sesame"),
        ("wrangler.toml", "name = 'w'\nvars = { MAPS_KEY 'open sesame' }\n".into(), "sesame"),
        ("vercel.json", format!("{{\"env\": {{\"STRIPE\": {KEY}}}}}"), KEY),
        ("firebase.json", "{\"hosting\": {\"apiKey\": \"open sesame\" \"public\": \"dist\"}}".into(), "sesame"),
    ] {
        let workspace = Workspace::offline();
        workspace.build().write(".git/HEAD", "").write(file, text);
        for format in ["human", "html", "sarif"] {
            let run = workspace.run(&format!("dist --format {format}"));
            assert!(run.stdout.contains("host-config") && !run.stdout.contains(secret), "{run:?}");
        }
    }
}
