//! Holds the product against other people's schemas, examples and vectors, which live in `../shared/upstream`.

use std::path::PathBuf;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::publisher::mcp::{Protocol, Server};
use crate::publisher::{Site, weather};
use crate::reports::eventful_site;
use crate::support::{Workspace, catalog, entry, files_in, project, read, read_json};

fn upstream(path: &str) -> PathBuf {
    project("../shared/upstream").join(path)
}

fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    let members = value.as_object().into_iter().flatten().map(|(key, item)| (key.replace('/', "~1"), item));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    members.chain(items).for_each(|(token, item)| pointers(item, format!("{at}/{token}"), all));
    all.push(at);
}

fn mutate(rng: &mut Rng, document: &mut Value) {
    let values = json!([
        null, true, 7, 1.5, "", "text", "1.0", "2026-01-01", "2026-01-01T00:00:00Z", "https://a.test/x", "/x", "a b:c",
        "urn:air:a.test:x", "urn:air:a.test:x:y:z", "urn:air:a.test:x/y", "urn:air:a_b:x", "urn:ai:a.test:x", "did",
        "copiedFrom", [], ["a"], ["a", "b", "c", "d", "e", "f"], [1, 2], [{}], {}, {"a": []}, {"identity": "x"}
    ]);
    let names = ["url", "data", "extra", "@id", "@context", "collections", "host", "digest", "signature", "metadata"];
    let mut all = Vec::new();
    pointers(document, String::new(), &mut all);
    let (value, node) = (values[rng.usize(..27)].clone(), document.pointer_mut(&all[rng.usize(..all.len())]).unwrap());
    match (node, rng.u8(..4)) {
        (Value::Object(members), 0 | 1) if !members.is_empty() => {
            let key = members.keys().nth(rng.usize(..members.len())).unwrap().clone();
            members.remove(&key);
        }
        (Value::Object(members), 2) => _ = members.insert(names[rng.usize(..names.len())].into(), value),
        (node, _) => *node = value,
    }
}

/// The official schema, changed in just the ways that `docs/specs.md` lists.
fn official(spec: &str) -> jsonschema::Validator {
    let schema = if spec == "ard-0.9" {
        read_json(upstream("ard-0.9/ai-catalog.schema.json"))
    } else {
        let text = read(upstream("ard-0.91-03063a3/ard-entry.schema.json"));
        let mut schema: Value = serde_json::from_str(&text).unwrap();
        for definition in schema["$defs"].as_object_mut().unwrap().values_mut() {
            let Some(members) = definition.get_mut("properties").and_then(Value::as_object_mut) else { continue };
            members.remove("TrustManifest").map(|manifest| members.insert("trustManifest".into(), manifest));
            if members.contains_key("displayName") {
                ["displayName", "type"].into_iter().for_each(|name| members[name]["minLength"] = 1.into());
            }
        }
        json!({"$defs": schema["$defs"], "$ref": "#/$defs/ArdManifest"})
    };
    jsonschema::options().should_validate_formats(true).build(&schema).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn verdicts_agree_with_the_official_schemas_on_mutated_catalogs() {
    let (mut rng, workspace) = (Rng::with_seed(7), Workspace::offline());
    let seed = read_json(project("fixtures/every-member.json"));
    let mutant = |index: usize| {
        let mut document = seed.clone();
        (0..index.min(1) + index % 2).for_each(|_| mutate(&mut rng, &mut document));
        workspace.write(&format!("{index}.json"), document.to_string());
        document
    };
    let mutants: Vec<Value> = (0..4000).map(mutant).collect();
    let list: String = (0..mutants.len()).map(|index| format!("{index}.json\n")).collect();
    let report = workspace.pipe(&list, "--targets - --format json").json();
    for spec in ["ard-0.91", "ard-0.9"] {
        let (official, mut valid, mut differences) = (official(spec), 0, Vec::new());
        for (mutant, target) in mutants.iter().zip(report["targets"].as_array().unwrap()) {
            let (theirs, ours) = (official.validate(mutant), &target["verdicts"][spec]);
            valid += usize::from(theirs.is_ok());
            if theirs.is_ok() != (ours["status"] == "pass") {
                differences.push(format!(
                    "ours: {}; theirs: {:?}",
                    ours["reasons"],
                    theirs.map_err(|error| error.to_string())
                ));
            }
        }
        differences.sort();
        differences.dedup();
        assert!(differences.is_empty(), "{spec}: {differences:#?}");
        assert!((400..3600).contains(&valid), "{spec} accepts {valid}, so the mutants test little");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn valid_examples_get_no_invalid_finding_and_invalid_ones_get_a_finding() {
    let examples =
        [("mcp-server-card/examples", "application/mcp-server-card+json"), ("openapi", "application/openapi+yaml")];
    let mut checked = 0;
    for (path, media_type) in
        examples.iter().flat_map(|(folder, kind)| files_in(upstream(folder)).into_iter().map(move |path| (path, kind)))
    {
        let is_valid = match path.parent().unwrap().file_name().unwrap().to_str() {
            // This one fits the schema, but has `petId` under `/pets/{id}`, and a security scheme that is not defined.
            Some("pass") if path.ends_with("operation-object-example.yaml") => false,
            Some("valid" | "pass") => true,
            Some("invalid" | "fail") => false,
            _ => continue,
        };
        let listing = catalog([entry("a", json!({"type": media_type, "url": "https://weather.test/artifact"}))]);
        let workspace = Workspace::offline();
        workspace.write("dist/.well-known/ard.json", listing).write("dist/artifact", read(&path));
        let run = workspace.lint("dist --as weather.test");
        let has =
            |suffixes: &[&str]| run.rules().iter().any(|rule| suffixes.iter().any(|suffix| rule.ends_with(suffix)));
        let is_right = if is_valid { !has(&["-invalid"]) } else { has(&["-invalid", "-nonstandard"]) };
        assert!(is_right, "{}: {:#?}", path.display(), run.list("findings"));
        checked += 1;
    }
    assert!(checked >= 40, "only {checked} examples were found");
}

#[test]
#[ignore = "needs ../shared"]
fn third_party_signatures_verify_until_a_signed_value_changes() {
    let mut site = Site::default();
    let keys = &read_json(upstream("vectors/did-documents.json"))["did:web:publisher.example"];
    site.file("publisher.example/.well-known/did.json", keys);
    site.file("publisher.example/agents/travel/agent-card.json", read(upstream("vectors/artifact.json")));
    let mut signatures = 0;
    for path in files_in(upstream("vectors")).iter().filter(|path| path.to_string_lossy().contains("accept-")) {
        let mut statuses = |text: &str| {
            let workspace = Workspace::serving(site.file("publisher.example/.well-known/ard.json", text));
            let run = workspace.lint("publisher.example --no-probe --at 2026-11-16T00:00:00Z");
            assert!(!run.rules().contains(&"digest-mismatch".into()));
            run.column("signatures", "status")
        };
        let (intact, changed) = (statuses(&read(path)), statuses(&read(path).replace("2026-11-01T", "2026-11-02T")));
        assert_eq!(
            (vec!["verified".to_owned(); intact.len()], vec!["invalid".to_owned(); intact.len()]),
            (intact.clone(), changed)
        );
        signatures += intact.len();
    }
    assert_eq!(signatures, 5);
}

#[test]
#[ignore = "needs ../shared"]
fn sarif_fits_the_official_schema() {
    let schema = jsonschema::validator_for(&read_json(upstream("sarif/sarif-schema-2.1.0.json"))).unwrap();
    let workspace = Workspace::serving(&eventful_site());
    workspace.build().write("odd name.json", "\u{feff}{\"entries\": [],}");
    for line in ["weather.test", "weather.test --source dist", "dist --as weather.test", "gone.test 'odd name.json'"] {
        schema.validate(&workspace.run(&format!("{line} --format sarif")).json()).unwrap();
    }
}

/// Gives the place of the first right tool among the matches of each goal in a set, on a site with only its server.
fn places_of_right_tools(set: &str) -> Vec<Option<usize>> {
    let mut places = Vec::new();
    for line in read(project("fixtures/goals.tsv")).lines().filter(|line| line.starts_with(set)) {
        let [_, server, goal, right_tools] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let list = read_json(project(&format!("../shared/field/tools/{server}.json")));
        let only_entry = json!({
            "identifier": format!("urn:air:weather.test:{server}"),
            "displayName": server,
            "type": "application/mcp-server-card+json",
            "url": format!("https://weather.test{}", weather::CARD),
        });
        let mut site = weather::site();
        site.file(weather::CATALOG, catalog([only_entry]));
        site.set("/mcp", Server::with_tools(Protocol::Both, list["tools"].as_array().unwrap().clone()));

        let workspace = Workspace::serving(&site);
        let output = workspace.command("try weather.test --format json").arg(goal).output().unwrap();
        let steps: Value = serde_json::from_slice(&output.stdout).unwrap();
        let is_right = |found: &Value| right_tools.split(' ').any(|name| found["name"] == name);
        places.push(steps["matches"].as_array().unwrap().iter().position(is_right));
    }
    places
}

#[test]
#[ignore = "needs ../shared"]
fn try_finds_a_right_tool_as_often_as_the_manual_says() {
    for (set, first, among_three) in [("tuning", 29, 37), ("held-out", 20, 33)] {
        let places = places_of_right_tools(set);
        let within = |limit: usize| places.iter().flatten().filter(|&&place| place < limit).count();
        assert_eq!((places.len(), within(1), within(3)), (50, first, among_three), "{set}");
    }
}
