use super::*;

const CATALOG: &str = "dist/.well-known/ard.json";

/// Writes the fixes, checks that they leave nothing to fix, and gives the first one's text.
fn fixed(site: Repository, folder: &str, files: &[&str]) -> String {
    let cures = site.open(folder).cures(files);
    for cure in &cures {
        assert_eq!(fs::read_to_string(&cure.path).unwrap_or_default(), cure.before);
        fs::write(&cure.path, &cure.after).unwrap();
    }
    assert_eq!((site.open(folder).cures(files).len(), site.problems(folder)), (0, vec![]));
    cures.first().map_or("nothing".into(), |cure| cure.after.clone())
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
fn jekyll_is_turned_off_only_where_it_makes_no_pages() {
    let site = |files: &str| Repository::with(&format!("docs/CNAME docs/.well-known/ard.json {files}"));
    assert_eq!(site("").open("docs").cures(&[ARD])[0].path.file_name().unwrap(), ".nojekyll");
    assert_eq!(fixed(site("docs/index.html"), "docs", &[ARD]), "");
    assert_eq!(fixed(site("docs/index.md"), "docs", &[ARD]), "include: [\".well-known\"]\n");
    let config = |text: &str| fixed(site("").and("docs/_config.yml", text), "docs", &[ARD]);
    assert_eq!(config("include:\n  - _pages # ours\n"), "include:\n  - \".well-known\"\n  - _pages # ours\n");
    assert_eq!(config("\u{feff}include: [a]"), "\u{feff}include: [\".well-known\", a]");
    assert_eq!(config("include: [.well-known/]"), "nothing");
}

#[test]
fn the_upload_step_is_told_to_keep_hidden_folders() {
    let workflow =
        |step: &str| format!("jobs:\n  site:\n    steps:\n      - uses: actions/upload-pages-artifact@{step}\n");
    let cure = |folder: &str, step: &str| {
        fixed(
            Repository::with(&format!("{folder}{ARD}")).and(".github/workflows/pages.yml", workflow(step)),
            folder,
            &[ARD],
        )
    };
    let with = "\n        with:";
    let keep = "\n          include-hidden-files: true";
    assert_eq!(
        cure("dist", &format!("v4{with}\n          path: ./dist")),
        workflow(&format!("v5{with}{keep}\n          path: ./dist"))
    );
    assert_eq!(cure("_site", "0123abc # v5.0.0"), workflow(&format!("0123abc # v5.0.0{with}{keep}")));
    assert_eq!(cure("_site", "v3"), "nothing");
}
