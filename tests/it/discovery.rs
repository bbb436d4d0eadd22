use serde_json::json;

use crate::publisher::site::Certificate;
use crate::publisher::weather::{self, CATALOG, OLD_PATH};
use crate::publisher::{Reply, Site};
use crate::support::{Workspace, catalog, entry, lint, lint_with, site_listing};

/// Nothing is advertised, and the only catalog is at `/elsewhere.json`.
fn hidden_site() -> Site {
    let mut site = weather::site();
    weather::stop_advertising(&mut site).remove(CATALOG).file("/elsewhere.json", catalog([entry("a", json!({}))]));
    site
}

#[test]
fn each_mechanism_finds_a_catalog_alone() {
    let url = "https://weather.test/elsewhere.json";
    let page = |html: &str| Reply::ok("text/html", html.to_owned());
    let in_page = entry("a", json!({"@context": "https://agenticresourcediscovery.org/context/v1"}));
    for (mechanism, place, reply) in [
        ("agentmap", "/robots.txt", Reply::ok("text/plain", format!("\u{feff}AGENTMAP : {url} # ours\r\n"))),
        ("html-link", "/", page("<base href=/a/b/><LINK REL='alternate ARD' HREF=../../elsewhere.json>")),
        (
            "link-header",
            "/",
            page("<p>").header("link", "</a.css>; rel=preload, </elsewhere.json>; rel=\"ai-catalog\""),
        ),
        ("in-page", "/", page(&format!("<script type=application/ld+json>{in_page}</script>"))),
    ] {
        let run = lint(hidden_site().set(place, reply));
        run.only("well-known-missing", "");
        assert_eq!(run.list("entries")[0]["foundVia"], json!([mechanism]));
    }
}

#[test]
fn dns_records_of_each_type_lead_to_a_catalog() {
    for record in [
        "_catalog._agents.weather.test TXT \"url=https://cdn.weather.test/\" \".well-known/ard.json\"",
        "_entries._agents.weather.test SVCB 1 cdn.weather.test. alpn=h2",
        "_index._agents.weather.test HTTPS 0 cdn.weather.test.",
    ] {
        let mut site = hidden_site();
        site.file("cdn.weather.test/.well-known/ard.json", catalog([entry("a", json!({}))]))
            .records
            .push(record.into());
        assert_eq!(lint(&site).list("entries")[0]["foundVia"], json!(["dns"]), "{record}");
    }
}

#[test]
fn a_registry_in_dns_is_probed() {
    let mut site = weather::site();
    site.records.push("_search._agents.weather.test TXT \"https://weather.test/registry/\"".into());
    lint(&site).assert_clean();
    site.records.push("_search._agents.weather.test SRV 0 0 443 api.weather.test.".into());
    assert_eq!(lint(&site).only("registry-invalid", "404")["location"]["uri"], "dns:_search._agents.weather.test");
}

#[test]
fn what_only_looks_like_a_pointer_is_left_alone() {
    let mut site = weather::site();
    site.file(
        "/",
        "<!-- <link rel=ard href=/a.json> --><script>'<link rel=ard href=/b.json>'</script><link rel=card href=/c>",
    )
    .file("/robots.txt", "# Agentmap: https://weather.test/d.json\nSitemap: https://weather.test/e.xml\n")
    .records
    .push("_catalog._agents.weather.test TXT \"v=spf1 -all\"".into());
    lint(&site).assert_clean();
}

#[test]
fn every_agentmap_line_is_followed_and_located() {
    let run =
        lint(weather::site().replace("/robots.txt", "ard.json\n", "ard.json\nAgentmap: https://weather.test/x.json\n"));
    let location =
        json!({"uri": "https://weather.test/robots.txt", "line": 5, "column": 11, "endLine": 5, "endColumn": 38});
    assert_eq!(run.only("pointer-broken", "404")["location"], location);
}

#[test]
fn a_target_is_read_as_people_type_it() {
    for target in
        ["Weather.TEST.", "weather.test/", "https://weather.test", "https://weather.test/.well-known/ard.json"]
    {
        let run = lint_with(&weather::site(), target);
        run.assert_clean();
        assert_eq!(run.column("entries", "status"), ["ok"; 3], "{target}");
    }
}

#[test]
fn a_site_under_a_path_has_its_own_well_known_folder() {
    let mut site = hidden_site();
    site.file("/docs/.well-known/ard.json", catalog([entry("a", json!({}))]));
    let run = lint_with(&site, "https://weather.test/docs/");
    assert_eq!(run.column("entries", "identifier"), ["urn:air:weather.test:a"]);
}

#[test]
fn a_bad_certificate_is_one_finding_that_says_which() {
    for (certificate, words) in
        [(Certificate::Expired, "expired"), (Certificate::WrongName, "name"), (Certificate::SelfSigned, "trust")]
    {
        Workspace::serving(&Site { certificate, ..weather::site() }).lint("weather.test").only("tls-invalid", words);
    }
}

#[test]
fn a_certificate_near_its_end_is_one_warning_for_each_host() {
    let site = |certificate| Site { certificate, ..weather::site() };
    let run = Workspace::serving(&site(Certificate::Expiring)).lint("weather.test");
    assert_eq!(run.rules(), ["tls-expiring"; 2]);
    assert!(run.column("findings", "message").iter().all(|message| message.contains("weather.test expires in 2 days")));
    lint(&site(Certificate::ShortLived)).assert_clean();
    let at_its_end = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(40);
    let run = lint_with(&site(Certificate::ShortLived), &format!("weather.test --no-probe --at {at_its_end}"));
    run.only("tls-expiring", "hours");
}

#[test]
fn robots_txt_is_blamed_at_the_deciding_line() {
    let robots = |text: &str| lint(weather::site().file("/robots.txt", text));
    robots("User-agent: *\nDisallow: /\nAllow: /.well-known/\nAllow: /cards/*.json$\n").assert_clean();
    let run = robots("User-agent: *\nDisallow: /c\nAllow: /cards/\nDisallow: /cards/p\n");
    assert_eq!(run.only("robots-disallow", "/cards/planner.json")["location"]["line"], 4);
    lint(weather::site().set("/robots.txt", Reply::status(500))).only("robots-disallow", "500");
}

#[test]
fn a_link_that_a_script_adds_counts_only_where_the_markup_has_none() {
    let script = "<script>l = document.createElement('link')\nl.rel = 'ard'</script>";
    assert_eq!(lint(weather::site().file("/", script)).only("link-added-by-script", "")["location"]["line"], 2);
    lint(weather::site().file("/", format!("{script}<link rel=ard href={CATALOG}>"))).assert_clean();
    lint(weather::site().file("/", script.replace("<script>", "<script type=text/plain>"))).assert_clean();
}

#[test]
fn a_record_that_denies_a_service_is_no_pointer() {
    let mut site = weather::site();
    site.records.extend(["_search", "_entries"].map(|name| format!("{name}._agents.weather.test SVCB 0 .")));
    lint(&site).assert_clean();
}

#[test]
fn records_past_the_cap_are_listed_as_skipped() {
    let mut site = weather::site();
    let record = |n| format!("_entries._agents.weather.test TXT \"url=https://weather.test{CATALOG}?{n}\"");
    site.records.extend((0..17).map(record));
    assert!(lint(&site).column("skipped", "reason").iter().any(|reason| reason.contains("first 16 TXT records")));
}

#[test]
fn a_forbidden_path_that_nothing_advertises_is_no_finding() {
    lint(weather::site().set(OLD_PATH, Reply::status(403)).set("/robots.txt", Reply::status(403))).assert_clean();
}

#[test]
fn order_and_layout_do_not_make_catalogs_diverge() {
    let mut site = weather::site();
    site.edit(OLD_PATH, |root| {
        root["specVersion"] = "1.0".into();
        root["entries"].as_array_mut().unwrap().reverse();
    });
    lint(&site).assert_clean();
    site.edit(OLD_PATH, |root| root["entries"][0]["displayName"] = "Old planner".into());
    assert!(lint(&site).only("catalogs-diverge", "")["detail"].as_str().unwrap().contains("Old planner"));
}

#[test]
fn a_diamond_of_nested_catalogs_is_no_cycle() {
    let nest =
        |name| entry(name, json!({"type": "application/ai-catalog+json", "url": "https://weather.test/leaf.json"}));
    let inline = json!({"type": "application/ai-catalog+json", "data": {"specVersion": "0.9", "entries": [nest("c")]}});
    let run =
        lint(site_listing([nest("a"), entry("b", inline)]).file("/leaf.json", catalog([entry("leaf", json!({}))])));
    run.assert_clean();
    assert_eq!(run.column("entries", "status"), ["ok"; 4]);
}

#[test]
fn a_directory_is_checked_without_a_request() {
    let workspace = Workspace::serving(&weather::site());
    workspace.build().lint("dist --as weather.test").assert_clean();
    std::fs::remove_file(workspace.path("dist/openapi.yaml")).unwrap();
    let finding = workspace.lint("dist --as weather.test").only("artifact-unreachable", "openapi.yaml");
    assert_eq!((&finding["location"]["line"], workspace.requests()), (&json!(16), Vec::new()));
}

#[cfg(unix)]
#[test]
fn nothing_outside_a_directory_is_read() {
    let workspace = Workspace::offline();
    std::fs::rename(workspace.build().path("dist/openapi.yaml"), workspace.path("outside.yaml")).unwrap();
    std::os::unix::fs::symlink("../outside.yaml", workspace.path("dist/openapi.yaml")).unwrap();
    workspace.lint("dist --as weather.test").only("artifact-unreachable", "");
}

#[test]
fn a_link_or_record_that_leads_nowhere_is_located() {
    let run = lint(weather::site().replace(
        "/",
        "rel=\"ard\" href=\"/.well-known/ard.json",
        "rel=\"ai-catalog\" href=\"/x.json",
    ));
    assert_eq!(run.only("pointer-broken", "404")["location"]["line"], 5);
    lint(weather::site().file("/", "<body><p><link rel=ard href=/.well-known/ard.json>"))
        .only("pointer-malformed", "body");
    let mut site = weather::site();
    site.records.push("_entries._agents.weather.test SVCB 1 api.weather.test.".into());
    assert_eq!(lint(&site).only("pointer-broken", "404")["location"]["uri"], "dns:_entries._agents.weather.test");
}

#[test]
fn each_spec_has_its_own_well_known_path() {
    let workspace = Workspace::serving(weather::site().remove(OLD_PATH));
    workspace.lint("weather.test").assert_clean();
    for spec in ["ard-0.9", "ai-catalog-0.9"] {
        assert!(workspace.lint(&format!("weather.test --spec {spec}")).rules().contains(&"well-known-missing".into()));
    }
}

#[test]
fn a_server_of_ones_own_is_given_the_lines_for_a_missing_header() {
    let help = |name: &str, value: &str| {
        let mut reply = Reply::ok("application/json", catalog([entry("a", json!({}))]));
        reply.headers.remove("access-control-allow-origin");
        let reply = reply.header(name, value);
        lint(site_listing([]).set(CATALOG, reply)).only("cors", "")["help"].as_str().unwrap().to_owned()
    };
    let own = help("server", "nginx/1.27");
    assert!(own.contains("location = /.well-known/ard.json { add_header") && own.contains("Caddyfile"), "{own}");
    assert!(!help("server", "Netlify").contains("nginx"));
    assert!(!help("access-control-allow-origin", "https://app.weather.test").contains("nginx"));
}
