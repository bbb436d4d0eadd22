//! The docs say what the product does. `UPDATE_DOCS=1 cargo test` rewrites their generated parts.

use std::collections::BTreeSet;

use regex::Regex;

use crate::publisher::weather;
use crate::support::{Workspace, files_in, project, read, read_json};

/// Holds the text between a page's two markers to be this.
pub fn assert_generated(page: &str, expected: &str) {
    let text = read(project(page));
    let [before, current, after] = text.split("<!-- generated -->\n").collect::<Vec<_>>()[..] else { panic!("{page}") };
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(project(page), [before, expected, after].join("<!-- generated -->\n")).unwrap();
    } else {
        assert!(current == expected, "{page} is stale; run UPDATE_DOCS=1 cargo test");
    }
}

#[test]
fn the_rule_index_is_current() {
    assert_generated("docs/rules.md", &Workspace::offline().run("rules --format markdown").stdout);
}

#[test]
fn the_readme_shows_a_real_report() {
    let mut site = weather::site();
    weather::add_a_tool_with_a_null(&mut site);
    let report = Workspace::serving(&site).run("weather.test").stdout;
    assert_generated("README.md", &format!("```console\n$ ard-lint weather.test\n{report}```\n"));
}

#[test]
fn every_option_is_in_the_manual_and_every_key_is_in_the_schema() {
    let (workspace, manual) = (Workspace::offline(), read(project("docs/command-line.md")));
    let help = ["--help", "try --help", "init --help", "probe --help"].map(|line| workspace.run(line).stdout).concat();
    for flag in Regex::new("--[a-z-]+").unwrap().find_iter(&help) {
        assert!(manual.contains(flag.as_str()), "{}", flag.as_str());
    }
    let refusal = workspace.write("ard-lint.toml", "0 = 0").run("ard-lint.toml").stderr;
    let keys: BTreeSet<&str> = refusal.split('`').skip(3).step_by(2).collect();
    let schema = read_json(project("schemas/config.json"));
    assert_eq!(keys, schema["properties"].as_object().unwrap().keys().map(String::as_str).collect());
}

#[test]
fn relative_links_lead_to_files() {
    let link = Regex::new(r"\]\(([^):#]+)[#)]").unwrap();
    let pages = [files_in(project("docs")), files_in(project("rules")), vec![project("README.md")]].concat();
    for page in pages.iter().filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        for found in link.captures_iter(&read(page)) {
            assert!(page.with_file_name(&found[1]).exists(), "{}: {}", page.display(), &found[1]);
        }
    }
}
