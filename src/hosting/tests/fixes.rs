use super::*;

const CATALOG: &str = "dist/.well-known/ard.json";

/// Writes the fixes, checks that they leave nothing to fix, and gives the last one's text.
pub(super) fn fixed(site: Repository, folder: &str, files: &[&str]) -> String {
    let fixes = site.open(folder).fixes_for(files);
    for fix in &fixes {
        assert_eq!(fs::read_to_string(&fix.path).unwrap_or_default(), fix.before());
        fs::write(&fix.path, fix.after()).unwrap();
    }
    assert_eq!((site.open(folder).fixes_for(files).len(), site.problems(folder)), (0, vec![]));
    fixes.last().map_or("nothing".into(), ConfigFix::after)
}

#[test]
fn netlify_toml_grows_at_its_end() {
    let before = "\u{feff}[build]\r\npublish   = \"dist\" # ours";
    let added = "\r\n\r\n[[headers]]\r\n  for = \"/.well-known/ard.json\"\r\n  [headers.values]\r\n    Access-Control-Allow-Origin = \"*\"\r\n";
    assert_eq!(
        fixed(Repository::with("dist/a").and("netlify.toml", before), "dist", &[ARD]),
        format!("{before}{added}")
    );
}

#[test]
fn json_files_keep_their_layout_and_comments() {
    let rule =
        r#"{ "source": "/.well-known/ard.json", "headers": [{ "key": "Access-Control-Allow-Origin", "value": "*" }] }"#;
    let firebase = |text: &str| fixed(Repository::with(CATALOG).and("firebase.json", text), "dist", &[ARD]);
    assert_eq!(
        firebase("{\"hosting\": {\n\t\"public\": \"dist\" // ours\n}}"),
        format!("{{\"hosting\": {{\n\t\"public\": \"dist\",\n\t\"headers\": [\n\t\t{rule}\n\t] // ours\n}}}}")
    );
    assert_eq!(firebase(r#"{"hosting": {"headers": []}}"#), format!(r#"{{"hosting": {{"headers": [{rule}]}}}}"#));
    let vercel = fixed(Repository::with(CATALOG).and("vercel.json", "{}"), "dist", &[ARD, "/card(1)"]);
    assert_eq!(
        vercel,
        r#"{"headers": [{ "source": "/card\\(1\\)", "headers": [{ "key": "Content-Type", "value": "application/json" }] }]}"#
    );
}

#[test]
fn vercel_toml_grows_at_its_end() {
    let after = fixed(Repository::with(CATALOG).and("vercel.toml", "cleanUrls = true\n"), "dist", &["/card"]);
    let rule =
        "[[headers]]\nsource = \"/card\"\nheaders = [{ key = \"Content-Type\", value = \"application/json\" }]\n";
    assert_eq!(after, format!("cleanUrls = true\n\n{rule}"));
}

#[test]
fn cloudflare_gets_the_header_once() {
    let pages = |headers: &str| {
        fixed(
            Repository::with(CATALOG)
                .and("wrangler.toml", "pages_build_output_dir = 'dist'")
                .and("dist/_headers", headers),
            "dist",
            &[ARD],
        )
    };
    let open = "  Access-Control-Allow-Origin: *\n";
    let detach = "  ! Access-Control-Allow-Origin\n";
    assert_eq!(pages(""), "nothing");
    assert_eq!(pages(&format!("/*\n{open}{ARD}\n  X: 1\n{open}")), format!("/*\n{open}{ARD}\n{detach}{open}  X: 1\n"));
    let workers = Repository::with(CATALOG).and("wrangler.toml", "[assets]\ndirectory = 'dist'");
    let cards: Vec<String> = (0..200).map(|number| format!("/cards/{number}.json")).collect();
    assert_eq!(
        fixed(workers, "dist", &cards.iter().map(String::as_str).collect::<Vec<_>>()),
        format!("/cards/*\n{open}")
    );
}

#[test]
fn a_rule_names_a_folder_only_for_very_many_cards_and_nothing_else() {
    let rules = |count: usize, other: &str| {
        let cards: Vec<String> = (0..count).map(|number| format!("/data/{number}.json")).collect();
        let site = Repository::with(&format!("dist{} {other}", cards.join(" dist"))).and("netlify.toml", "");
        fixed(site, "dist", &cards.iter().map(String::as_str).collect::<Vec<_>>()).matches("[[headers]]").count()
    };
    assert_eq!([rules(9, ""), rules(60, "")], [9, 1]);
    assert_eq!([rules(60, "dist/data/customers.json"), rules(60, "dist/data/private/a.json")], [60, 60]);
    assert_eq!(fixed(Repository::with("dist/a").and("netlify.toml", ""), "dist", &["/*.json"]), "nothing");
}

#[test]
fn jekyll_is_turned_off_only_where_it_makes_no_pages() {
    let site = |files: &str| Repository::with(&format!("docs/CNAME docs/.well-known/ard.json {files}"));
    assert_eq!(site("").open("docs").fixes_for(&[ARD])[0].path.file_name().unwrap(), ".nojekyll");
    assert_eq!(fixed(site("docs/index.html"), "docs", &[ARD]), "");
    assert_eq!(fixed(site("docs/index.html docs/README.md docs/a/SKILL.md docs/a/more/b.md"), "docs", &[ARD]), "");
    let include = "include: [\".well-known\"]\n";
    for page in ["index.md", "legal/privacy.md", "guide/README.md", "_layouts/default.html"] {
        assert_eq!(fixed(site(&format!("docs/index.html docs/{page}")), "docs", &[ARD]), include, "{page}");
    }
    assert_eq!(fixed(site("").and("docs/about.html", "---\n---\n"), "docs", &[ARD]), include);
    assert_eq!(fixed(site("docs/a.md docs/.htaccess"), "docs", &[ARD]), "include: [\".well-known\",\".htaccess\"]\n");
    assert_eq!(fixed(site("docs/_config.toml"), "docs", &[ARD]), "nothing");
    let config = |text: &str| fixed(site("").and("docs/_config.yml", text), "docs", &[ARD]);
    assert_eq!(config("include:\n  - _pages # ours\n"), "include:\n  - \".well-known\"\n  - _pages # ours\n");
    assert_eq!(config("\u{feff}include: [a]"), "\u{feff}include: [\".well-known\", a]");
    assert_eq!(config("include: [.well-known/]"), "nothing");
}

#[test]
fn the_upload_step_is_told_to_keep_hidden_folders() {
    let workflow =
        |step: &str| format!("jobs:\n  site:\n    steps:\n      - uses: actions/upload-pages-artifact@{step}\n");
    let fix = |folder: &str, step: &str| {
        fixed(
            Repository::with(&format!("{folder}{ARD}")).and(".github/workflows/pages.yml", workflow(step)),
            folder,
            &[ARD],
        )
    };
    let with = "\n        with:";
    let keep = "\n          include-hidden-files: true";
    assert_eq!(
        fix("dist", &format!("v4{with}\n          path: ./dist")),
        workflow(&format!("v5{with}{keep}\n          path: ./dist"))
    );
    assert_eq!(fix("_site", "0123abc # v5.0.0"), workflow(&format!("0123abc # v5.0.0{with}{keep}")));
    assert_eq!(fix("_site", "v3"), "nothing");
}
