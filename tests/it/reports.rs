use serde_json::{Value, json};

use crate::publisher::weather::{self, CATALOG, OLD_PATH};
use crate::publisher::{Reply, Site};
use crate::support::{Run, Workspace, catalog, entry, project, read_json, site_listing};

/// Has every kind of thing that a report shows: related places, a diff, redirects, a repair and a skipped check.
pub fn eventful_site() -> Site {
    let mut site = weather::neglected();
    site.replace(OLD_PATH, "\"Planner\"", "\"Old planner\"")
        .replace(CATALOG, "\"type\": \"application/a2a", "\"mediaType\": \"application/a2a")
        .set("/v1/openapi.yaml", Reply::redirect("/v2/openapi.yaml"))
        .set("/cards/planner.json", Reply::status(403));
    site
}

fn results(run: &Run) -> Vec<Value> {
    run.json()["runs"][0]["results"].as_array().unwrap().clone()
}

#[test]
fn a_healthy_site_fits_on_one_screen() {
    insta::assert_snapshot!(Workspace::serving(&weather::site()).run("weather.test").stdout);
}

#[test]
fn a_healthy_site_of_any_size_takes_twelve_lines() {
    let site = site_listing((0..40).map(|n| entry(&format!("e{n}"), json!({}))));
    let shown = Workspace::serving(&site).run("weather.test").stdout;
    assert!(shown.lines().count() <= 12 && shown.contains("more: all ok"), "{shown}");
}

#[test]
fn what_needs_no_action_is_shown_only_if_verbose() {
    let workspace = Workspace::serving(&weather::site());
    for format in ["human", "markdown", "html"] {
        let mentions_version = |flag: &str| {
            workspace.run(&format!("weather.test --format {format} {flag}")).stdout.contains("no value suits")
        };
        assert!(mentions_version("--verbose") && !mentions_version("--no-verbose"), "{format}");
    }
}

#[test]
fn a_backtick_in_fetched_text_breaks_no_group_clipping_or_markdown() {
    let types = ["soon".to_owned(), "a`b c".into(), "``` x".into(), format!("`{}", "long ".repeat(100))];
    let entries = types.iter().enumerate().map(|(n, stated)| entry(&format!("e{n}"), json!({"type": stated})));
    let catalog = catalog(entries);
    let run = |format: &str| Workspace::offline().pipe(&catalog, &format!("- --format {format}")).stdout;

    let human = run("human");
    assert!(human.matches("error[media-type-invalid]").count() == 1 && human.contains("4 times in all"), "{human}");
    let json: Value = serde_json::from_str(&run("json")).unwrap();
    let message = json["targets"][0]["findings"][3]["message"].as_str().unwrap();
    assert!(message.len() < 300 && message.contains("… ``` is not a media type"), "{message}");
    let markdown = run("markdown");
    assert!(markdown.contains("`soon`") && markdown.contains("and 3 more"), "{markdown}");
}

#[test]
fn faults_that_need_different_help_are_not_grouped() {
    let mut both = entry("a", json!({}));
    both["data"] = json!({});
    let mut neither = entry("b", json!({}));
    neither.as_object_mut().unwrap().remove("url");
    let shown = Workspace::offline().pipe(&catalog([both, neither]), "-").stdout;
    assert_eq!(shown.matches("error[url-or-data]").count(), 2, "{shown}");
}

#[test]
fn each_format_of_one_run() {
    let workspace = Workspace::serving(&eventful_site());
    let formats = ["human", "json", "github", "markdown", "junit"];
    let reports = formats.map(|format| format!("--report {format}={format}.out")).join(" ");
    let sarif = workspace.run(&format!("weather.test --format sarif {reports}"));
    for format in formats {
        insta::assert_snapshot!(format, workspace.read(&format!("{format}.out")));
    }
    insta::assert_snapshot!("sarif", format!("{:#}", json!(results(&sarif))));
    jsonschema::validate(&read_json(project("schemas/report.json")), &read_json(workspace.path("json.out"))).unwrap();
}

#[test]
fn repeats_are_grouped_and_long_lines_are_clipped() {
    let entries = (0..300).map(|n| entry(&format!("e{n}"), json!({"updatedAt": format!("day {n}")})));
    let minified = serde_json::from_str::<Value>(&catalog(entries)).unwrap().to_string();
    insta::assert_snapshot!(Workspace::offline().pipe(&minified, "-").stdout);
}

#[test]
fn sarif_points_into_the_source_though_the_build_reformatted_it() {
    let workspace = Workspace::serving(
        weather::site().edit(CATALOG, |root| root["entries"][1]["url"] = "https://weather.test/x".into()),
    );
    let run = workspace.build().run("weather.test --format sarif --source dist");
    let location = &results(&run)[0]["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "dist/.well-known/ard.json");
    assert_eq!((&location["region"]["startLine"], &location["region"]["startColumn"]), (&json!(16), &json!(14)));
}

#[test]
fn sarif_alerts_survive_reordering_and_a_new_preview_host() {
    let alerts = |host: &str, names: [&str; 2]| {
        let mut site = Site::default();
        site.file(&format!("{host}{CATALOG}"), catalog(names.map(|name| entry(name, json!({"url": "card.json"})))));
        let run = Workspace::serving(&site).run(&format!("{host} --as weather.test --format sarif"));
        let identity = |result: &Value| {
            format!(
                "{} {}",
                result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], result["partialFingerprints"]
            )
        };
        results(&run).iter().map(identity).collect::<std::collections::BTreeSet<_>>()
    };
    let first = alerts("pr-1.pages.test", ["a", "b"]);
    assert!(first.len() == 2 && first.iter().all(|alert| alert.starts_with("\"weather.test/.well-known/ard.json")));
    assert_eq!(first, alerts("pr-2.pages.test", ["b", "a"]));
}

#[test]
fn sarif_stays_within_githubs_limit_and_keeps_the_errors() {
    let warned = (0..25_000)
        .map(|n| json!({"identifier": format!("urn:air:a.test:{n}"), "displayName": "a", "type": "a/b", "data": {}}));
    let run = Workspace::offline().pipe(&catalog(warned.chain([entry("z", json!({"tags": 1}))])), "- --format sarif");
    let results = results(&run);
    assert_eq!((results.len(), &results[0]["ruleId"]), (25_000, &json!("wrong-type")));
}

#[test]
#[ignore = "needs Chromium"]
fn the_html_page_renders_in_a_browser_and_loads_nothing() {
    let hostile = "</pre><img src=x onerror=\"document.title='owned'\"><script>document.title='owned'</script>";
    let entries =
        (0..1000).map(|n| entry(&format!("e{n}"), if n % 100 == 0 { json!({"type": hostile}) } else { json!({}) }));
    let workspace = Workspace::serving(&site_listing(entries));
    let page = workspace.run("weather.test --format html").stdout;
    workspace.publisher().state().site.set("127.0.0.1/report", Reply::ok("text/html", page));
    workspace.publisher().state().requests.clear();

    let mut browser = workspace.program(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    browser.args("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking".split(' '));
    browser.args(["--disable-component-update", "--disable-sync", "--user-data-dir=profile", "--dump-dom"]);
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&workspace.path("").metadata().unwrap()) == 0 {
        browser.arg("--no-sandbox");
    }
    let dom = Run::from(browser.arg(format!("http://{}/report", workspace.publisher().http)).output().unwrap()).stdout;
    assert!(dom.contains("<title>ard-lint report</title>") && !dom.contains("<img") && !dom.contains("<script"));
    assert!(dom.find("<svg").unwrap() < dom.find("<article").unwrap());
    assert!(dom.matches("<rect").count() < 40 && dom.contains("urn:air:weather.test:e999"));
    assert!(
        workspace.requests().iter().all(|request| request.ends_with("/report") || request.ends_with("/favicon.ico"))
    );
}
