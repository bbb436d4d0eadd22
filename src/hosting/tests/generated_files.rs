//! A property of fixes to hosting files, over generated JSON, TOML and YAML: there is a fix, and the fixed file parses,
//! says what was intended, differs in nothing else, and needs no second fix.

use fastrand::Rng;
use serde_json::{Value, json};

use super::fixes::fixed;
use super::*;
use crate::document::{Address, BOM, Document, Language};

const CASES: usize = 150;

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// Some of the choices, in any order.
fn some_of<T: Clone>(rng: &mut Rng, choices: &[T]) -> Vec<T> {
    let mut chosen: Vec<T> = choices.iter().filter(|_| rng.bool()).cloned().collect();
    rng.shuffle(&mut chosen);
    chosen
}

/// The text as one editor or another would save it.
fn saved(rng: &mut Rng, text: &str) -> String {
    let text = if rng.u8(..3) == 0 { text.trim_end_matches('\n') } else { text };
    let mark = if rng.u8(..5) == 0 { BOM } else { "" };
    format!("{mark}{text}").replace('\n', pick(rng, &["\n", "\r\n"]))
}

fn indented(text: &str, width: usize) -> String {
    text.split_inclusive('\n').map(|line| " ".repeat(width) + line).collect()
}

fn read_yaml(text: &str) -> Value {
    let document = Document::parse(Address::default(), text.to_owned().into(), Language::Yaml, usize::MAX);
    document.root().map_or(Value::Null, |root| root.to_value())
}

/// Fixes a file, and checks its comments and line ends.
fn fix(folder: &str, file: &str, before: &str) -> String {
    // Jekyll's configuration alone does not show that the host is GitHub Pages.
    let cname = if file.ends_with("_config.yml") { "docs/CNAME" } else { "" };
    let after = fixed(Repository::with(&format!("{folder}{ARD} {cname}")).and(file, before), folder, &[ARD]);
    assert_ne!(after, "nothing", "no fix for {before:?}");
    assert_eq!(after.matches("note").count(), before.matches("note").count(), "a comment was lost from {before:?}");
    if before.contains('\r') {
        assert_eq!(after.matches('\n').count(), after.matches("\r\n").count(), "mixed line ends in {after:?}");
    }
    after
}

fn push(list: &mut Value, item: Value) {
    *list = list.as_array().into_iter().flatten().cloned().chain([item]).collect();
}

#[test]
fn a_jekyll_configuration_gains_one_item() {
    let others = [
        "title: Shop # note\n",
        "# note\n\n",
        "description: >- # note\n  Two\n  lines\n",
        "footer: |\n  include: [no]\n",
        "kept: |+\n  text\n\n",
        "plain: two\n  lines\n",
        "plugins:\n- a\n- b\n",
        "defaults: &all\n  include: [nested]\nagain: *all\n",
        "\"quoted key\": 'it''s'\n",
    ];
    let includes = [
        "",
        "include:\n",
        "include: # note\n",
        "include: ~\n",
        "include: []\n",
        "include: [_pages]\n",
        "include: [\n  _pages, # note\n  '_a'\n  ]\n",
        "include:\n- _pages\n",
        "include: # note\n  # note - a\n  -   \"_pages\"\n  - _a\n",
        "include:\n  - >-\n    _pages\n",
        "include:\n  -\n    _pages\n",
    ];
    let mut rng = Rng::with_seed(21);
    for _ in 0..CASES {
        let mut members = some_of(&mut rng, &others);
        members.insert(rng.usize(..=members.len()), pick(&mut rng, &includes));
        let body = indented(&members.concat(), pick(&mut rng, &[0, 0, 2]));
        let (start, end) = pick(&mut rng, &[("", ""), ("---\n", ""), ("---\n", "---\n"), ("---\n", "...\n")]);
        let before = saved(&mut rng, &format!("{start}{body}{end}"));

        let after = fix("docs", "docs/_config.yml", &before);
        let mut intended = read_yaml(&before);
        let old_items = intended["include"].as_array().cloned().unwrap_or_default();
        intended["include"] = [json!(".well-known")].into_iter().chain(old_items).collect();
        assert_eq!(read_yaml(&after), intended, "{before:?}");
    }
}

#[test]
fn an_upload_step_gains_one_input() {
    let uses = [
        "uses: ACTION@v4\n",
        "uses: 'ACTION@v4.0.0' # note\n",
        "uses: \"ACTION@v5\"\n",
        "uses: >-\n  ACTION@v4\n",
        "uses: >\n  ACTION@v4\n",
        "uses:\n  ACTION@v4\n",
    ];
    let inputs = [
        "",
        "with:\n",
        "with: {}\n",
        "with: { path: docs }\n",
        "with: {\n  path: docs\n  }\n",
        "with: # note\n    # note\n    path: >-\n      docs\n",
        "with:\n  include-hidden-files: false # note\n  path: docs\n",
    ];
    let mut rng = Rng::with_seed(22);
    for _ in 0..CASES {
        let mut members = some_of(&mut rng, &["name: Upload # note\n", "if: >-\n  a &&\n  b\n", "env:\n  with: a\n"]);
        let with = pick(&mut rng, &inputs);
        members.extend([pick(&mut rng, &uses), with]);
        rng.shuffle(&mut members);
        let step =
            indented(&members.concat(), 2).replacen(' ', "-", 1).replace("ACTION", "actions/upload-pages-artifact");
        let steps = format!("- run: |\n    make\n{step}{}", pick(&mut rng, &["", "- uses: actions/deploy-pages@v4\n"]));
        let steps = indented(&steps, pick(&mut rng, &[4, 6]));
        let before = saved(&mut rng, &format!("on: push\njobs:\n  a/b:\n    steps:\n{steps}"));

        // Without a path, the action uploads `_site`.
        let folder = if with.contains("docs") { "docs" } else { "_site" };
        let after = fix(folder, ".github/workflows/pages.yml", &before);
        let mut intended = read_yaml(&before);
        let step = &mut intended["jobs"]["a/b"]["steps"][1];
        step["with"]["include-hidden-files"] = true.into();
        step["uses"] = step["uses"].as_str().unwrap().replace("@v4.0.0", "@v5").replace("@v4", "@v5").into();
        assert_eq!(read_yaml(&after), intended, "{before:?}");
    }
}

#[test]
fn netlify_toml_gains_one_rule() {
    let tables = [
        "[build]\npublish = \"docs\" # note\n",
        "[build.environment]\n\"a.b\" = 1.50\nat = 2026-01-31\n",
        "[[headers]]\nfor = '/a/*'\nvalues = { X = \"1\" }\n",
        "[[headers]]\n\tfor = \"/b\"\n\t[headers.values]\n\t\tLink = '''\n[[headers]]\n'''\n",
        "[[redirects]]\nfrom = \"/a\"\nto = \"/b\"\n",
        "# note\n",
    ];
    let mut rng = Rng::with_seed(23);
    for _ in 0..CASES {
        let body = some_of(&mut rng, &tables).concat();
        let before = saved(&mut rng, &body);

        let after = fix("docs", "netlify.toml", &before);
        let mut intended: Value = toml::from_str(&before).unwrap();
        push(&mut intended["headers"], json!({"for": ARD, "values": {"Access-Control-Allow-Origin": "*"}}));
        assert_eq!(toml::from_str::<Value>(&after).unwrap(), intended, "{before:?}");
    }
}

#[test]
fn firebase_json_gains_one_rule() {
    let members = [
        "\"cleanUrls\" : true",
        "\"ignore\": [\"a]\", \"b\\\"\"] /* note */",
        "/* note */ \"rewrites\": [{\"source\": \"/a\", \"destination\": \"/b\", \"headers\": []}]",
    ];
    let headers = ["\"a\": 1.50", "\"headers\": [ ]", "\"headers\": [\n{\"source\": \"/a\", \"headers\": []}\n]"];
    let read_json = |text: &str| -> Value {
        serde_json::from_str(&text.trim_start_matches(BOM).replace("/* note */", "")).unwrap()
    };
    let mut rng = Rng::with_seed(24);
    for _ in 0..CASES {
        let mut site = some_of(&mut rng, &members);
        site.extend([pick(&mut rng, &headers), "\"public\": \"docs\""]);
        rng.shuffle(&mut site);
        let gap = pick(&mut rng, &["", " ", "\n\t", "\n    "]);
        let site = format!("{{{gap}{}{gap}}}", site.join(&format!(",{gap}")));
        let (hosting, pointer) =
            pick(&mut rng, &[(site.clone(), "/hosting"), (format!("[{{\"public\": \"b\"}}, {site}]"), "/hosting/1")]);
        let before = saved(&mut rng, &format!("{{\"hosting\": {hosting}}}\n"));

        let after = fix("docs", "firebase.json", &before);
        let mut intended = read_json(&before);
        let rule = json!({"source": ARD, "headers": [{"key": "Access-Control-Allow-Origin", "value": "*"}]});
        push(&mut intended.pointer_mut(pointer).unwrap()["headers"], rule);
        assert_eq!(read_json(&after), intended, "{before:?}");
    }
}
