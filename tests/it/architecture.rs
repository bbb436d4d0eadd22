//! The shape that `docs/architecture.md` describes.

use std::collections::HashSet;

use regex::Regex;

use crate::support::{Workspace, files_in, project, read};

/// Each may import only those before it.
const STAGES: &str = "secrets text error named limits clock parallel web document files schema target hosting transport site \
                      trust profiles calls options collect surface facts rules policy report author engine cli";

/// Whether this path below `src` is compiled only for the tests and the fuzzer, or serves only them.
fn is_test_code(name: &str) -> bool {
    name == "testing.rs" || name.starts_with("invariants/") || name.ends_with("/tests.rs") || name.contains("/tests/")
}

/// Each source file's path below `src`, and its code without its tests.
fn sources() -> Vec<(String, String)> {
    let mut sources = Vec::new();
    for path in files_in(project("src")) {
        let name = path.strip_prefix(project("src")).unwrap().to_string_lossy().replace('\\', "/");
        if name.ends_with(".rs") && !is_test_code(&name) {
            let code = read(&path).split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned();
            sources.push((name, code));
        }
    }
    sources
}

#[test]
fn no_stage_imports_a_later_one() {
    let position =
        |name: &str| STAGES.split_whitespace().position(|stage| stage == name).unwrap_or_else(|| panic!("{name}"));
    let import = Regex::new(r"\bcrate::(\w+|\{[^}]*\})").unwrap();
    let word = Regex::new(r"[{ ](\w+)").unwrap();
    let mut backwards = Vec::new();
    for (name, code) in sources().iter().filter(|(name, _)| !["lib.rs", "main.rs"].contains(&name.as_str())) {
        let own = position(name.split(['/', '.']).next().unwrap());
        for (_, [imported]) in import.captures_iter(code).map(|found| found.extract()) {
            let listed = format!(" {imported}");
            let modules = word.captures_iter(&listed).map(|found| found[1].to_owned());
            backwards.extend(
                modules.filter(|module| position(module) > own).map(|module| format!("{name} imports {module}")),
            );
        }
    }
    assert!(backwards.is_empty(), "{backwards:#?}");
}

#[test]
fn only_the_command_line_parses_arguments_prints_or_exits() {
    let own = Regex::new(r"\bclap\b|tokio::signal|process::exit|e?println!|build_global").unwrap();
    let offenders = sources().into_iter().filter(|(name, code)| !name.starts_with("cli/") && own.is_match(code));
    assert_eq!(offenders.map(|(name, _)| name).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn formats_cannot_reach_what_was_fetched() {
    let fetched = Regex::new(r"\b(Site|Facts|Document|Place|Node|Secrets)\b").unwrap();
    let offenders =
        sources().into_iter().filter(|(name, code)| name.starts_with("report/formats/") && fetched.is_match(code));
    assert_eq!(offenders.map(|(name, _)| name).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn each_rule_has_a_function_of_its_name() {
    let code: String = sources().into_iter().map(|(_, code)| code).collect();
    let names_matching = |pattern: &str| -> HashSet<&str> {
        Regex::new(pattern).unwrap().captures_iter(&code).map(|found| found.get(1).unwrap().as_str()).collect()
    };
    let commented = names_matching("/// `([a-z0-9-]+)`");
    let functions = names_matching("fn ([a-z0-9_]+)");
    for rule in Workspace::offline().lint("rules").json().as_array().unwrap() {
        let id = rule["id"].as_str().unwrap();
        assert!(commented.contains(id) && functions.contains(id.replace('-', "_").as_str()), "{id}");
    }
}
