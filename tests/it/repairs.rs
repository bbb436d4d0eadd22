//! One harness for every repair: damage the site's catalog, and expect the original bytes back.

use serde_json::json;

use crate::publisher::weather::{self, CATALOG};
use crate::signer::{Signer, sha256};
use crate::support::{Workspace, catalog, entry, read_json};

const FILE: &str = "dist/.well-known/ard.json";
const COPY: &str = "dist/.well-known/ai-catalog.json";

/// The rule, a part of the original, its damaged form, and whether the repair needs consent.
const REPAIRS: [(&str, &str, &str, bool); 25] = [
    ("json-bom", "{", "\u{feff}{", false),
    ("json-syntax", "hike\"]", "hike\",]", false),
    ("json-syntax", "\"0.9\",", "\"0.9\", // for AI Catalog", false),
    ("json-syntax", "\"host\"", "/* ours */ \"host\"", false),
    ("json-syntax", "", "```", false),
    ("renamed-field", "\"type\"", "\"mediaType\"", false),
    ("renamed-field", "\"identifier\"", "\"id\"", false),
    ("renamed-field", "\"identifier\"", "\"urn\"", false),
    ("renamed-field", "\"displayName\": \"Fore", "\"name\": \"Fore", false),
    ("media-type-outdated", "mcp-server-card+json", "mcp-server+json", false),
    ("date-invalid", "2026-11-05T00:00:00Z", "2026-11-05", false),
    ("missing-field", "\n      \"displayName\": \"Current weather\",", "", false),
    ("urn-outdated-prefix", "urn:air:", "urn:ai:", true),
    ("urn-extra-segments", "day.out.planner", "day:out:planner", true),
    ("url-invalid", "https://weather.test/openapi", "/openapi", true),
    ("url-invalid", "https://weather.test/openapi", "weather.test/openapi", true),
    ("misspelled-field", "updatedAt", "updated_at", true),
    ("not-a-catalog", "\"entries\"", "\"resources\"", true),
    ("missing-field", "\"displayName\": \"Fore", "\"title\": \"Fore", false),
    ("media-type-invalid", "application/openapi+yaml", "OpenAPI", true),
    ("media-type-invalid", "application/mcp-server-card+json", "mcp", true),
    ("urn-syntax", "urn:air:weather.test:current", "current", true),
    ("urn-syntax", "urn:air:weather.test:current", "https://weather.test/current", true),
    ("urn-syntax", "urn:air:weather.test:current", "URN:AIR:Weather.test:current", true),
    ("missing-field", "\"identifier\": \"urn:air:weather.test:forecast\",\n      ", "", true),
];

fn original() -> String {
    weather::FILES[0].1.replace(":planner\",", ":day.out.planner\",\n      \"updatedAt\": \"2026-11-05T00:00:00Z\",")
}

fn damage(text: &str, part: &str, damaged: &str) -> String {
    if part.is_empty() { format!("{damaged}json\n{text}{damaged}\n") } else { text.replacen(part, damaged, 1) }
}

#[test]
fn every_repair_converges_on_the_original_bytes_in_every_copy() {
    assert_repairs_converge(str::to_owned);
}

#[test]
fn every_repair_keeps_tabs_and_windows_line_ends() {
    assert_repairs_converge(|text| text.replace("  ", "\t").replace('\n', "\r\n"));
}

fn assert_repairs_converge(layout: fn(&str) -> String) {
    for (rule, part, damaged, needs_consent) in REPAIRS {
        let workspace = Workspace::offline();
        let broken = layout(&damage(&original(), part, damaged));
        let lint = |options: &str| workspace.lint(&format!("dist --as weather.test {options}"));
        workspace.build().write(FILE, &broken).write(COPY, &broken);
        assert_eq!(lint("").only(rule, "")["fix"], if needs_consent { "unsafe" } else { "safe" });
        assert!(lint("--diff --unsafe-fixes").status == 1 && workspace.read(FILE) == broken);
        if needs_consent {
            assert!(lint("--fix").stderr.contains("--unsafe-fixes") && workspace.read(FILE) == broken);
        }
        lint(if needs_consent { "--fix --unsafe-fixes" } else { "--fix" }).assert_clean();
        assert_eq!([workspace.read(FILE), workspace.read(COPY)], [layout(&original()), layout(&original())]);
        assert_eq!(lint("--diff --unsafe-fixes").status, 0);
    }
}

#[test]
fn repairs_uncover_and_mend_each_other() {
    let broken = [1, 2, 5, 6, 9, 10, 11, 12, 4, 0].iter().fold(original(), |text, &index| match REPAIRS[index] {
        ("json-bom", ..) => format!("\u{feff}{text}"),
        (_, part, damaged, _) => damage(&text, part, damaged),
    });
    let workspace = Workspace::offline();
    workspace.build().write(FILE, broken).lint("dist --as weather.test --fix --unsafe-fixes").assert_clean();
    assert_eq!(workspace.read(FILE), original());
}

#[test]
fn a_repair_that_would_cause_an_error_is_not_made() {
    let file = catalog([entry("a", json!({})), entry("a", json!({"identifier": "urn:ai:weather.test:a"}))]);
    let workspace = Workspace::offline();
    assert_eq!(workspace.write("a.json", &file).lint("a.json --fix --unsafe-fixes").status, 1);
    assert_eq!(workspace.read("a.json"), file);
}

#[test]
fn one_bad_repair_holds_back_no_other() {
    let named = |identifier: &str| entry("a", json!({"identifier": identifier}));
    let file = catalog(["b", "urn:air:weather.test:a", "a", "c", "d"].map(named));
    let workspace = Workspace::offline();
    workspace.write("a.json", &file).lint("a.json --as weather.test --fix --unsafe-fixes").only("urn-syntax", "`a`");
    assert_eq!(workspace.read("a.json").matches("urn:air:weather.test:").count(), 4);
}

#[test]
fn nothing_is_guessed_without_grounds() {
    let file = catalog([entry("a", json!({"identifier": "a", "type": "mcp", "url": "https://weather.test/mcp"}))]);
    let workspace = Workspace::offline();
    let findings = workspace.write("a.json", &file).lint("a.json --fix --unsafe-fixes").list("findings");
    assert!(findings.len() == 2 && findings.iter().all(|finding| finding["fix"].is_null()), "{findings:#?}");
}

#[test]
fn an_attestations_url_becomes_its_uri() {
    let attestation = json!({"type": "SOC2", "uri": "https://weather.test/soc2.pdf"});
    let manifest = json!({"identity": "https://weather.test/", "attestations": [attestation]});
    let sound = catalog([entry("a", json!({"trustManifest": manifest}))]);
    let workspace = Workspace::offline();
    workspace.write("a.json", sound.replace("\"uri\"", "\"url\"")).lint("a.json --fix").assert_clean();
    assert_eq!(workspace.read("a.json"), sound);
}

#[test]
fn the_missing_well_known_copy_is_made_and_then_repaired_with_the_original() {
    let old_prefix = original().replace("urn:air:", "urn:ai:");
    // Cloudflare Pages answers a missing file with the home page, and Netlify needs a header for the new one.
    for (host, content) in
        [("none", None), ("none", Some("{\"entries\": []}")), ("cloudflare-pages", None), ("netlify", None)]
    {
        let workspace = Workspace::offline();
        workspace
            .build()
            .write(COPY, &old_prefix)
            .write("dist/index.html", "<html></html>")
            .write("dist/robots.txt", "");
        match content {
            Some(content) => std::fs::write(workspace.path(FILE), content).unwrap(),
            None => std::fs::remove_file(workspace.path(FILE)).unwrap(),
        }
        let lint = |options: &str| workspace.lint(&format!("dist --as weather.test --host {host} {options}"));
        assert!(lint("--fix").stderr.contains("--unsafe-fixes"));
        assert_eq!(workspace.path(FILE).exists(), content.is_some());
        lint("--fix --unsafe-fixes").assert_clean();
        assert_eq!(workspace.read(COPY), original());
        assert_eq!(read_json(workspace.path(FILE))["entries"], read_json(workspace.path(COPY))["entries"]);
    }
}

#[test]
fn what_is_signed_or_digested_needs_consent() {
    let mut signed = json!({"entries": [entry("a", json!({"updatedAt": "2026-11-05"}))]});
    let nested = json!({"type": "application/ai-catalog+json", "data": signed, "digest": sha256(signed.to_string())});
    Signer::new("weather.test", "ES256").sign(&mut signed, &json!({}));
    for file in [signed.to_string(), catalog([entry("n", nested)])] {
        let workspace = Workspace::offline();
        assert_eq!(workspace.write("a.json", &file).lint("a.json --fix").only("date-invalid", "")["fix"], "unsafe");
        assert_eq!(workspace.read("a.json"), file);
    }
}

#[test]
fn a_stale_copy_gets_the_entries_of_ard_json_and_keeps_the_rest() {
    let own_root = |text: &str| text.replace("\"Weather\"", "\"Weather for AI Catalog\"");
    for (fresh, stale) in [("plan a picnic", "plan a party"), ("/cards/planner.json", "/cards/planner.json?old")] {
        let workspace = Workspace::offline();
        workspace.build().write(FILE, original()).write(COPY, own_root(&original().replace(fresh, stale)));
        assert!(workspace.lint("dist --as weather.test --fix").stderr.contains("--unsafe-fixes"));
        workspace.lint("dist --as weather.test --fix --unsafe-fixes").assert_clean();
        assert_eq!([workspace.read(FILE), workspace.read(COPY)], [original(), own_root(&original())]);
    }
}

#[test]
fn a_card_gets_its_schema_only_if_it_then_follows_it() {
    let workspace = Workspace::offline();
    let sound = weather::FILES[1].1;
    let bare: String = sound.split_inclusive('\n').filter(|line| !line.contains("$schema")).collect();
    let versionless = bare.replace("\"version\"", "\"release\"");
    for (card, expected) in [(&bare, sound), (&versionless, &versionless)] {
        workspace.build().write("dist/cards/weather.json", card).run("dist --as weather.test --fix --unsafe-fixes");
        assert_eq!(workspace.read("dist/cards/weather.json"), expected);
    }
}

#[test]
fn a_title_makes_a_better_name_than_a_slug() {
    let named = original().replace("\"displayName\": \"Fore", "\"name\": \"forecast-api\", \"title\": \"Fore");
    let workspace = Workspace::offline();
    workspace.write("a.json", &named).lint("a.json --fix").assert_clean();
    assert_eq!(workspace.read("a.json"), named.replace("\"title\"", "\"displayName\""));
}

#[test]
fn bare_entries_are_wrapped_and_other_lists_are_not() {
    let workspace = Workspace::offline();
    let one = entry("a", json!({}));
    for bare in [json!([one]), json!({"entries": one}), one.clone()] {
        workspace.write("a.json", bare.to_string()).lint("a.json --fix --unsafe-fixes").assert_clean();
    }
    let other = json!({"products": [{"id": "42", "url": "https://weather.test/"}]}).to_string();
    assert_eq!(workspace.write("a.json", &other).run("a.json --fix --unsafe-fixes").status, 1);
    assert_eq!(workspace.read("a.json"), other);
}

#[test]
fn a_live_site_gets_a_diff() {
    let mut site = weather::site();
    site.replace(CATALOG, "mcp-server-card+json", "mcp-server+json");
    let run = Workspace::serving(site.remove(weather::OLD_PATH)).run("weather.test --diff");
    assert_eq!(run.status, 1);
    insta::assert_snapshot!(run.stdout);
}

#[cfg(unix)]
#[test]
fn links_and_modes_are_kept() {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};
    let workspace = Workspace::offline();
    workspace.write("real.json", format!("\u{feff}{}", original()));
    fs::set_permissions(workspace.path("real.json"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.json", workspace.path("link.json")).unwrap();
    workspace.lint("link.json --fix").assert_clean();
    assert!(workspace.path("link.json").is_symlink() && workspace.read("real.json") == original());
    assert_eq!(fs::metadata(workspace.path("real.json")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn the_page_of_a_file_becomes_the_raw_file_and_that_of_a_folder_stays() {
    let skill = |name, url: &str| entry(name, json!({"type": "application/agent-skills+md", "url": url}));
    let folder = "https://github.com/o/r/tree/main/b";
    let before = catalog([skill("a", "https://github.com/o/r/blob/main/a/SKILL.md#usage"), skill("b", folder)]);
    let workspace = Workspace::offline();
    workspace.write("ard.json", &before).run("ard.json --fix");
    assert_eq!(workspace.read("ard.json"), before);
    workspace.run("ard.json --fix --unsafe-fixes");
    let after = catalog([skill("a", "https://raw.githubusercontent.com/o/r/main/a/SKILL.md"), skill("b", folder)]);
    assert_eq!(workspace.read("ard.json"), after);
}
