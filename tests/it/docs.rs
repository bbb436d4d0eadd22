//! The docs say what the product does. `UPDATE_DOCS=1 cargo test` rewrites their generated parts.

use std::collections::BTreeSet;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::publisher::weather;
use crate::support::{Workspace, files_in, project, read, read_json};

/// Holds the text between a page's two markers to be this.
fn assert_generated(page: &str, expected: &str) {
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
    site.replace(weather::CATALOG, "/openapi.yaml", "/v1/openapi.yaml").replace(weather::CARD, "1.2.0", "1.1.0");
    let report = Workspace::serving(&site).run("weather.test").stdout;
    assert_generated("README.md", &format!("```console\n$ ard-lint weather.test\n{report}```\n"));
}

#[test]
fn every_option_is_in_the_manual_and_every_key_is_in_the_schema() {
    let (workspace, manual) = (Workspace::offline(), read(project("docs/command-line.md")));
    let help = ["--help", "try --help", "init --help"].map(|line| workspace.run(line).stdout).concat();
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Requirement {
    key: String,
    section: String,
    text: String,
    /// A rule's page or a test that breaks it, where `fixtures/requirements.json` has no case.
    test: Option<String>,
    /// Why no rule checks it.
    unchecked: Option<String>,
}

#[test]
fn every_requirement_has_a_rule_and_a_test_or_a_reason() {
    let specs: toml::Table = toml::from_str(&read(project("docs/requirements.toml"))).unwrap();
    let (rules, cases) = (Workspace::offline().lint("rules").json(), read_json(project("fixtures/requirements.json")));
    let (rules, cases) = (rules.as_array().unwrap(), cases.as_array().unwrap());
    let tests: String = files_in(project("tests/it")).iter().map(read).collect();
    let (mut page, mut keys) = (String::new(), BTreeSet::new());
    for spec in ["ARD 0.91", "ARD 0.9", "AI Catalog 0.9"] {
        page += &format!("## {spec}\n\n| Section | Requirement | Checked by |\n| --- | --- | --- |\n");
        for Requirement { key, section, text, test, unchecked } in specs[spec].clone().try_into::<Vec<_>>().unwrap() {
            let citing =
                rules.iter().filter(|rule| rule["requirements"].as_array().unwrap().contains(&key.as_str().into()));
            let citing: Vec<&str> = citing.map(|rule| rule["id"].as_str().unwrap()).collect();
            let is_tested = match &test {
                Some(name) => citing.contains(&name.as_str()) || tests.contains(&format!("fn {name}(")),
                None => cases
                    .iter()
                    .any(|case| case["requirement"] == key && citing.contains(&case["rule"].as_str().unwrap())),
            };
            assert_eq!((!citing.is_empty(), is_tested), (unchecked.is_none(), unchecked.is_none()), "{key}");
            let links: Vec<String> = citing.iter().map(|rule| format!("[`{rule}`](../rules/{rule}.md)")).collect();
            let checked_by = unchecked.map_or(links.join(", "), |reason| format!("Not checked: {reason}"));
            page += &format!("| {section} | {text} | {checked_by} |\n");
            keys.insert(key);
        }
        page.push('\n');
    }
    for cited in rules.iter().flat_map(|rule| rule["requirements"].as_array().unwrap()).filter_map(Value::as_str) {
        assert!(keys.contains(cited), "{cited} is cited but not listed");
    }
    assert_generated("docs/coverage.md", &page);
}
