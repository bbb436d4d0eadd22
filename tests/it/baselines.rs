//! Baselines go on matching: those of earlier releases, and in any order of the entries.

use serde_json::{Value, json};

use crate::publisher::mcp::{Protocol, Server};
use crate::publisher::weather::{self, CARD, CATALOG, OLD_PATH};
use crate::publisher::{Reply, Site};
use crate::support::{Workspace, catalog, entry, project, read, read_json};

/// Has each kind of finding whose fingerprint or place has changed since `baseline-1-moved.json` was recorded.
fn tangled_site(is_reversed: bool) -> Site {
    let at = |path: &str| json!({"url": format!("https://weather.test{path}")});
    let nested = |url: &str| json!({"type": "application/ai-catalog+json", "url": url});
    let relisted = |name: &str| json!({"identifier": format!("urn:air:github.com:{name}")});
    let identity = json!({"trustManifest": {"identity": "did:web:weather.test"}});
    let mut entries = vec![
        entry("key-1", identity.clone()),
        entry("key-2", identity),
        entry("shared-1", relisted("one")),
        entry("shared-2", relisted("two")),
        entry("manifest", json!({"trustManifest": {"identityType": 5}})),
        entry("loop-1", at("/loop")),
        entry("loop-2", at("/loop")),
        entry("blocked-1", nested("https://private.weather.test/1.json")),
        entry("blocked-2", nested("https://private.weather.test/2.json")),
        entry("inline", json!({"type": "application/ai-catalog+json", "data": {"entries": []}})),
        entry("copy-1", at("/copies/b.json")),
        entry("copy-2", at("/copies/a.json")),
        entry("no-mcp", at("/cards/no-mcp.json")),
        entry("wrong-host", at("/cards/wrong-host.json")),
        entry("login", at("/cards/login.json")),
        entry("moved", at("/cards/moved.json")),
    ];
    if is_reversed {
        entries.reverse();
    }
    let mut site = weather::site();
    site.file(CATALOG, catalog(entries))
        .set(OLD_PATH, Reply::status(404))
        .set("/loop", Reply::redirect("/loop"))
        .set("/mcp", Server::with_tools(Protocol::Both, vec![json!({"name": "bare", "description": "Has no schema."})]))
        .set("/no-mcp", Reply::json(200, &json!({"temperature": 21})))
        .set("/wrong-host", Reply { body: "Invalid Host header".into(), ..Reply::status(421) })
        .set("/login", Reply::status(401))
        .set("/moved", Reply::status(301).header("location", "/mcp"));
    for name in ["1", "2"] {
        site.set(&format!("private.weather.test/{name}.json"), Reply::status(403));
    }
    for name in ["a", "b"] {
        site.file(&format!("/copies/{name}.json"), json!({"name": "copy", "tools": []}));
    }
    let card = str::from_utf8(&site.reply(CARD).unwrap().body).unwrap().to_owned();
    for name in ["no-mcp", "wrong-host", "login", "moved"] {
        site.file(&format!("/cards/{name}.json"), card.replace("weather.test/mcp", &format!("weather.test/{name}")));
    }
    site
}

/// `fixtures/stored` holds files as released versions wrote them. They are never edited.
#[test]
fn every_item_of_a_first_release_baseline_still_matches() {
    for (site, name) in [(weather::neglected(), "baseline-1.json"), (tangled_site(false), "baseline-1-moved.json")] {
        let stored = project("fixtures/stored").join(name);
        let run =
            Workspace::serving(&site).write("known.json", read(&stored)).lint("weather.test --baseline known.json");
        run.assert_clean();
        assert_eq!(run.json()["summary"]["suppressed"], read_json(&stored)["findings"].as_array().unwrap().len());
    }
}

/// The first release did not read CNAME, so it knew the site by its path.
#[test]
fn a_first_release_baseline_of_a_directory_matches_once_cname_names_the_site() {
    let entry = r#"{"identifier": "urn:ai:shop.test:a", "displayName": "A", "type": "application/json", "data": {}}"#;
    let workspace = Workspace::offline();
    workspace.write("docs/CNAME", "shop.test\n").write("docs/.nojekyll", "");
    workspace.write("docs/.well-known/ard.json", format!(r#"{{"entries": [{entry}]}}"#));
    workspace.write("known.json", read(project("fixtures/stored/baseline-1-directory.json")));
    let run = workspace.lint("docs --baseline known.json");
    run.assert_clean();
    assert_eq!(run.json()["summary"]["suppressed"], 2);
}

#[test]
fn no_fingerprint_depends_on_the_order_of_entries() {
    let fingerprints = |is_reversed| {
        let mut all =
            Workspace::serving(&tangled_site(is_reversed)).lint("weather.test").column("findings", "fingerprint");
        all.sort();
        all
    };
    assert_eq!(fingerprints(false), fingerprints(true));
}

#[test]
fn a_baseline_reports_the_new_and_the_mended() {
    let workspace = Workspace::serving(&weather::neglected());
    assert_eq!(workspace.run("weather.test --write-baseline b.json").status, 0);
    workspace
        .publisher()
        .state()
        .site
        .edit(CATALOG, |root: &mut Value| root["entries"].as_array_mut().unwrap().reverse());
    workspace.lint("weather.test --baseline b.json").assert_clean();
    workspace.publisher().state().site.replace(CATALOG, "/v1/", "/").replace(CATALOG, "planner.json", "gone.json");
    assert_eq!(workspace.lint("weather.test --baseline b.json").rules(), ["artifact-unreachable", "baseline-stale"]);
}
