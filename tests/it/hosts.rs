//! Folders and repositories, judged through the command as their hosts will serve them.

use serde_json::{Value, json};

use crate::publisher::weather;
use crate::support::{Run, Workspace, catalog, entry};

const NETLIFY: &str = "[build]\npublish = \"dist\"\n";
const OPEN: &str = "/*\n  Access-Control-Allow-Origin: *\n";
const CATALOG: &str = ".well-known/ard.json";

/// A repository with the weather site in one folder.
fn repository(folder: &str) -> Workspace {
    let workspace = Workspace::offline();
    for (path, text) in weather::FILES {
        workspace.write(&format!("{folder}/{path}"), text);
    }
    workspace.write(".git/HEAD", "");
    workspace
}

fn lint(workspace: &Workspace, target: &str) -> Run {
    workspace.lint(&format!("{target} --as weather.test"))
}

fn remove(workspace: &Workspace, path: &str) {
    std::fs::remove_file(workspace.path(path)).unwrap();
}

fn related_lines(finding: &Value) -> Vec<String> {
    let line = |place: &Value| format!("{}:{}", place["uri"].as_str().unwrap().replace('\\', "/"), place["line"]);
    finding["related"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn assert_skipped(run: &Run, words: &str) {
    let reasons = run.column("skipped", "reason");
    assert!(reasons.iter().any(|reason| reason.replace('\\', "/").contains(words)), "{reasons:#?}");
}

#[test]
fn a_finding_shows_the_rule_that_swallows_a_card() {
    let site = repository("dist");
    site.write("netlify.toml", NETLIFY).write("dist/_headers", OPEN);
    lint(site.write("dist/_redirects", "# the app\n/cards/weather.json /index.html 200\n"), "dist").assert_clean();
    let run = lint(site.write("dist/_redirects", "# the app\n/cards/weather.json /index.html 200!\n"), "dist");
    assert_eq!(related_lines(&run.only("html-instead-of-json", "weather.json")), ["dist/_redirects:2"]);
    assert_eq!(
        run.json()["targets"][0]["host"],
        json!({"name": "netlify", "folder": "dist", "file": "netlify.toml", "address": "https://weather.test/", "addressFrom": "as"})
    );
}

#[test]
fn a_repair_follows_a_redirect_to_the_real_file() {
    let site = repository("dist");
    let good = site.read(&format!("dist/{CATALOG}"));
    remove(&site, &format!("dist/{CATALOG}"));
    site.write("netlify.toml", NETLIFY)
        .write("dist/_headers", OPEN)
        .write("dist/_redirects", format!("/{CATALOG} /data/ard.json"));
    site.write("dist/data/ard.json", good.replace("mcp-server-card+json", "mcp-server+json"));
    assert_eq!(site.run("dist --as weather.test --fix").status, 0);
    assert!(site.read("dist/data/ard.json") == good && !site.path(&format!("dist/{CATALOG}")).exists());
}

#[test]
fn a_doubled_header_is_blamed_on_both_lines_where_the_host_doubles_it() {
    let site = repository("dist");
    site.write("dist/_headers", format!("{OPEN}/.well-known/*\n  Access-Control-Allow-Origin: *\n"));
    let unknown = lint(site.write("dist/404.html", ""), "dist");
    unknown.assert_clean();
    assert_skipped(&unknown, "--host");
    let finding = lint(&site, "dist --host cloudflare-pages").only("cors", "*, *");
    assert_eq!(related_lines(&finding), ["dist/_headers:2", "dist/_headers:4"]);
    site.run("dist --as weather.test --host cloudflare-pages --fix --unsafe-fixes");
    lint(&site, "dist --host cloudflare-pages").assert_clean();
}

#[test]
fn each_hosts_cure_is_shown_and_needs_consent() {
    for (file, before, shown) in [
        ("netlify.toml", NETLIFY, "for = \"/cards/weather.json\""),
        ("firebase.json", "{\"hosting\": {\"public\": \"dist\"}}\n", "\"source\": \"/cards/weather.json\""),
        ("wrangler.toml", "[assets]\ndirectory = \"dist\"\n", "_headers:"),
        ("dist/CNAME", "weather.test\n", ".nojekyll"),
    ] {
        let site = repository("dist");
        site.write(file, before);
        let report = site.run("dist --as weather.test --fix").stdout;
        assert!(
            report.contains(shown) && site.read(file) == before && !lint(&site, "dist").rules().is_empty(),
            "{report}"
        );
        let annotations = site.run("dist --as weather.test --format github").stdout;
        assert!(annotations.lines().filter(|line| line.contains(shown)).all(|line| line.starts_with("::warning")));
        assert_eq!(site.run("dist --as weather.test --diff --unsafe-fixes").status, 1, "{file}");
        site.run("dist --as weather.test --fix --unsafe-fixes");
        lint(&site, "dist").assert_clean();
    }
}

#[test]
fn what_code_answers_is_unchecked_and_what_nothing_answers_is_missing() {
    let site = repository("public");
    site.write("next.config.js", "");
    remove(&site, "public/openapi.yaml");
    lint(&site, "public").only("artifact-unreachable", "openapi.yaml");
    let run = lint(site.write("app/openapi.yaml/route.ts", ""), "public");
    run.assert_clean();
    assert_skipped(&run, "app/openapi.yaml/route.ts");
}

#[test]
fn a_catalog_that_code_serves_sends_the_user_to_the_server() {
    let site = Workspace::offline();
    site.write("next.config.js", "").write("app/.well-known/ard.json/route.ts", "");
    let finding = lint(&site, ".").only("no-catalog", "route.ts");
    assert!(finding["help"].as_str().unwrap().contains("localhost"), "{finding:#}");
}

#[test]
fn the_root_names_the_folder_and_takes_the_domain_from_cname() {
    let site = repository("docs");
    site.write("docs/CNAME", "weather.test\n").write("docs/.nojekyll", "");
    remove(&site, "docs/openapi.yaml");
    site.lint(".").only("artifact-unreachable", "openapi.yaml");
    let report = site.run(".").stdout;
    assert!(report.contains("docs as GitHub Pages will serve it"), "{report}");
    site.write(&format!("apps/shop/{CATALOG}"), "{}").run(".").assert_refused("several sites");
}

#[test]
fn a_repair_at_the_root_goes_into_the_source_folder() {
    let site = repository("public");
    let good = site.read(&format!("public/{CATALOG}"));
    let bad = good.replace("mcp-server-card+json", "mcp-server+json");
    site.build()
        .write("vite.config.js", "")
        .write(&format!("public/{CATALOG}"), &bad)
        .write(&format!("dist/{CATALOG}"), &bad);
    assert_eq!(lint(&site, ".").json()["targets"][0]["host"]["folder"], "dist");
    site.run(". --as weather.test --fix");
    assert_eq!([site.read(&format!("public/{CATALOG}")), site.read(&format!("dist/{CATALOG}"))], [good, bad]);
}

#[test]
fn an_entry_that_names_an_endpoint_is_not_sought_as_a_file() {
    let site = repository("dist");
    let catalog = site.read(&format!("dist/{CATALOG}"));
    remove(&site, "dist/cards/weather.json");
    lint(&site, "dist").only("artifact-unreachable", "weather.json");
    let run = lint(site.write(&format!("dist/{CATALOG}"), catalog.replace("/cards/weather.json", "/mcp")), "dist");
    run.assert_clean();
    assert_skipped(&run, "names an endpoint");
}

#[test]
fn init_at_the_root_writes_into_the_source_folder_and_cures_the_host() {
    let site = repository("public");
    remove(&site, &format!("public/{CATALOG}"));
    site.write("vite.config.js", "").write("netlify.toml", NETLIFY);
    assert_eq!(site.run("init . --as weather.test").status, 0);
    assert!(!site.read(&format!("public/{CATALOG}")).contains("/public/"));
    assert!(site.read("netlify.toml").starts_with(NETLIFY) && !lint(&site, ".").rules().contains(&"cors".into()));
}

#[test]
fn a_hidden_file_is_never_read() {
    let site = repository("dist");
    let catalog = site.read(&format!("dist/{CATALOG}")).replace("/openapi.yaml", "/.env");
    let run = lint(site.write(&format!("dist/{CATALOG}"), catalog).write("dist/.env", "openapi: kept-private"), "dist");
    assert_skipped(&run, "hidden");
    assert!(!run.stdout.contains("kept-private"));
}

/// A folder with one file, and a catalog of these publishers and URLs.
fn listing(links: &[(&str, &str)]) -> Workspace {
    let entry = |(number, (publisher, url)): (usize, &(&str, &str))| {
        json!({
            "identifier": format!("urn:air:{publisher}:text-{number}"),
            "displayName": "A text",
            "type": "text/plain",
            "url": url,
            "representativeQueries": ["who are you", "what do you do"],
        })
    };
    let catalog = json!({"specVersion": "1.0", "entries": Vec::from_iter(links.iter().enumerate().map(entry))});
    let site = Workspace::offline();
    site.write(&format!("dist/{CATALOG}"), catalog.to_string()).write("dist/about.txt", "About us.");
    site
}

#[test]
fn the_domain_is_the_one_that_identifiers_and_urls_agree_on() {
    let address = |links: &[(&str, &str)]| listing(links).lint("dist").json()["targets"][0]["host"]["address"].clone();
    let partner = ("partner.test", "https://partner.test/terms.txt");
    let api = ("weather.test", "https://api.weather.test/terms.txt");
    assert_eq!(
        address(&[partner, api, ("weather.test", "https://www.weather.test/about.txt")]),
        "https://www.weather.test/"
    );
    assert_eq!(address(&[api, ("weather.test", "https://weather.test/gone.txt")]), "https://weather.test/");
    assert_eq!(address(&[("weather.test", "https://weather.test/texts/about.txt")]), "https://weather.test/");
    assert_eq!(
        address(&[("github.com", "https://weather.github.io/site/about.txt")]),
        "https://weather.github.io/site/"
    );
    for links in [
        &[api][..],
        &[partner, ("weather.test", "https://weather.test/gone.txt")],
        &[("partner.test", "https://partner.test/about.txt"), ("weather.test", "https://weather.test/about.txt")],
        &[("weather.test", "https://partner.test/about.txt")],
        &[("github.com", "https://github.com/about.txt")],
        &[("example.com", "https://example.com/about.txt")],
    ] {
        assert_eq!(address(links), Value::Null, "{links:?}");
    }
}

#[test]
fn a_domain_from_the_catalog_finds_missing_files_and_proves_no_publisher() {
    let own = |file| ("weather.test", file);
    let site = listing(&[own("https://weather.test/about.txt"), ("partner.test", "https://weather.test/gone.txt")]);
    let run = site.lint("dist");
    run.only("artifact-unreachable", "gone.txt");
    assert_skipped(&run, "pass --as");
    assert_eq!(run.json()["targets"][0]["host"]["addressFrom"], "catalog");
    assert!(site.run("dist").stdout.contains("weather.test, taken from the catalog"));
    assert!(lint(&site, "dist").rules().contains(&"urn-foreign-publisher".into()));
}

#[test]
fn a_baseline_still_knows_a_folder_by_its_path_when_the_domain_is_inferred() {
    let site = listing(&[("weather.test", "https://weather.test/gone.txt")]);
    site.run("dist --write-baseline known.json");
    assert!(site.read("known.json").contains("\"site\": \"dist\""));
    assert_eq!(site.run("dist --baseline known.json").status, 0);
}

#[test]
fn a_catalog_route_in_a_server_makes_the_verdict_unknown() {
    let site = Workspace::offline();
    let run = site.write("main.py", "@app.get('/.well-known/ard.json')\ndef catalog(): ...").lint(".");
    run.only("no-catalog", "main.py");
    let verdicts = &run.json()["targets"][0]["verdicts"];
    assert_eq!([&verdicts["ard-0.91"]["status"], &verdicts["ard-0.9"]["status"]], ["unknown", "absent"]);
}

#[test]
fn github_pages_with_no_known_address_may_be_under_a_path() {
    let workspace = Workspace::offline();
    let skill = json!({"type": "application/agent-skills+md", "url": "https://cdn.test/SKILL.md"});
    workspace.write("docs/.nojekyll", "").write("docs/.well-known/ard.json", catalog([entry("a", skill)]));
    let doubts_address = |line| workspace.lint(line).column("skipped", "check").contains(&"address".into());
    assert!(doubts_address("docs"));
    assert!(!doubts_address("docs --as weather.test"));
    assert!(!doubts_address("docs --host netlify"));
}

#[test]
fn nested_catalogs_do_not_repeat_a_verdicts_reason() {
    let inner = json!({"type": "application/ai-catalog+json", "data": {"specVersion": "1.0", "entries": []}});
    let entries: Vec<_> = "abcdefg".chars().map(|name| entry(&name.to_string(), inner.clone())).collect();
    let outer = json!({"specVersion": "1.0", "entries": entries}).to_string();
    let report = Workspace::offline().write("ard.json", outer).lint("ard.json").json();
    let reasons = &report["targets"][0]["verdicts"]["ai-catalog-0.9"]["reasons"];
    assert_eq!(*reasons, json!(["`specVersion` must be `0.9`, not `1.0`"]));
}

#[test]
fn a_domain_is_suggested_only_for_links_that_may_be_the_folders_files() {
    let suggests_domain = |url: &str| {
        let skill = entry("a", json!({"type": "application/agent-skills+md", "url": url}));
        let run = Workspace::offline().write("docs/.well-known/ard.json", catalog([skill])).lint("docs");
        run.column("skipped", "reason").iter().any(|reason| reason.contains("to read them from the directory"))
    };
    assert!(suggests_domain("https://cdn.test/SKILL.md"));
    assert!(!suggests_domain("https://raw.githubusercontent.com/o/r/main/SKILL.md"));
}
