//! A report says how much was checked, and what would check more.

use serde_json::json;

use crate::publisher::mcp::deployed::{self, TOKEN};
use crate::publisher::weather::{self, CARD, CATALOG, OLD_PATH};
use crate::publisher::{Reply, Site};
use crate::support::{Workspace, catalog, entry, lint, lint_with, site_listing};

fn last_line(workspace: &Workspace, line: &str) -> String {
    workspace.run(line).stdout.lines().next_back().unwrap().into()
}

#[test]
fn the_last_line_names_the_step_that_would_check_the_most() {
    let workspace = Workspace::serving(deployed::protect(&mut weather::site(), TOKEN));
    let elsewhere = entry("a", json!({"url": "https://cdn.test/card.json"}));
    workspace.build().write("linked/.well-known/ard.json", catalog([elsewhere]));
    for (line, ending) in [
        ("weather.test", "1 of 3 entries unchecked; to check it, give credentials with --header"),
        ("weather.test --no-probe", "3 of 3 entries unchecked; to check them, pass --probe"),
        ("dist/.well-known/ard.json", "3 of 3 entries unchecked; to check them, pass --online"),
        ("dist", "3 of 3 entries unchecked; to check them, lint the running site"),
        ("dist --online", "2 of 3 entries unchecked; to check them, lint the running site"),
        ("linked --as weather.test", "1 of 1 entry unchecked; to check it, pass --online"),
        ("dist weather.test --format github", "4 of 6 entries unchecked; to check 3 of them, lint the running site"),
    ] {
        assert!(last_line(&workspace, line).ends_with(ending), "{line}: {}", last_line(&workspace, line));
    }
    for format in ["markdown", "html"] {
        assert!(workspace.run(&format!("dist --format {format}")).stdout.contains("3 of 3 entries unchecked"));
    }
}

#[test]
fn an_entry_counts_once_however_many_catalogs_list_it() {
    let mut site = weather::site();
    site.edit(OLD_PATH, |copy| copy["specVersion"] = "1.0".into());
    let run = lint_with(&site, "weather.test --no-probe --require-checked");
    assert_eq!(run.rules(), ["not-checked"; 3]);
    assert_eq!([&run.json()["summary"]["entries"], &run.json()["summary"]["unchecked"]], [3, 3]);
}

#[test]
fn a_status_is_the_same_whatever_is_chosen_or_ignored() {
    let site = site_listing([
        entry("a:b:c", json!({})),
        entry("nameless", json!({"displayName": null})),
        entry("untyped", json!({"type": 1})),
        entry("word", json!({"type": "mcp"})),
        entry("relative", json!({"url": "/card.json"})),
        entry("gone", json!({"url": "https://weather.test/gone.json"})),
    ]);
    let statuses = lint(&site).column("entries", "status");
    assert_eq!((statuses[0].as_str(), &statuses[2..]), ("ok", &["broken"; 4].map(String::from)[..]));
    for options in ["--spec ard-0.9", "--spec ai-catalog-0.9", "--ignore artifact-unreachable,url-invalid"] {
        assert_eq!(lint_with(&site, &format!("weather.test {options}")).column("entries", "status"), statuses);
    }
}

#[test]
fn a_map_that_no_request_matched_is_mentioned() {
    let unused = |public: &str| {
        let run = lint_with(&weather::site(), &format!("weather.test --map {public}=https://api.weather.test"));
        run.column("skipped", "uri")
    };
    assert_eq!(unused("https://www.weather.test"), ["https://www.weather.test/"]);
    assert_eq!(unused("https://api.weather.test"), [""; 0]);
}

#[test]
fn a_repository_page_is_known_without_fetching_it() {
    let workspace = Workspace::offline();
    let lint_link = |media_type: &str, url: &str| {
        workspace.pipe(&catalog([entry("a", json!({"type": media_type, "url": url}))]), "- --format json")
    };
    let skill = "application/agent-skills+md";
    for (media_type, url, help) in [
        (skill, "https://github.com/o/r/tree/main/tides", "raw.githubusercontent.com/o/r/main/tides/SKILL.md"),
        (skill, "https://github.com/o/r", "the raw SKILL.md"),
        (skill, "https://github.com/o/tree/tree/main", "raw.githubusercontent.com/o/tree/main/SKILL.md"),
        (skill, "https://gitlab.com/o/team/r/-/blob/v1/SKILL.md", "gitlab.com/o/team/r/-/raw/v1/SKILL.md"),
        ("application/mcp-server-card+json", "https://github.com/o/r", "server.json"),
        (
            "application/mcp-server-card+json",
            "https://gitlab.com/o/r/-/blob/v1/c.json",
            "gitlab.com/o/r/-/raw/v1/c.json",
        ),
    ] {
        let finding = lint_link(media_type, url).only("artifact-is-web-page", "web page");
        assert!(finding["help"].as_str().unwrap().contains(help), "{finding}");
    }
    for url in [
        "https://github.com/o/r/raw/main/SKILL.md",
        "https://github.com/o/r/blob/main/SKILL.md?raw=true",
        "https://github.com/o/r/blob/main/SKILL.md?plain=1&raw=true",
        "https://github.com/o/r/releases/download/v1/SKILL.md",
        "https://weather.test/blob/main/SKILL.md",
    ] {
        lint_link(skill, url).assert_clean();
    }
    lint_link("text/html", "https://github.com/o/r").assert_clean();
}

#[test]
fn a_server_error_sends_the_reader_to_the_log() {
    let help_for = |site: &Site| lint(site).column("findings", "help").remove(0);
    assert!(help_for(weather::site().set(CARD, Reply::status(500))).contains("server's log"));
    assert!(!help_for(weather::site().set(CARD, Reply::status(404))).contains(" log"));

    let mut site = weather::site();
    site.reply(OLD_PATH);
    assert!(help_for(site.set(CATALOG, Reply::status(500))).contains("server's log"));
}
