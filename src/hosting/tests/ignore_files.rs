use super::*;

fn workers(assetsignore: &str) -> Repository {
    Repository::with("dist/.well-known/ard.json")
        .and("wrangler.toml", "[assets]\ndirectory = 'dist'")
        .and("dist/.assetsignore", assetsignore)
}

fn vercel(vercelignore: &str) -> Repository {
    Repository::with("dist/.well-known/ard.json")
        .and("vercel.json", r#"{"outputDirectory": "dist"}"#)
        .and(".vercelignore", vercelignore)
}

/// The number of the line that keeps the catalog out of the upload.
fn dropping_line(site: &Repository) -> Option<usize> {
    let place = site.dropped("dist", ARD)?.place.unwrap();
    line_of(&place).rsplit(':').next().unwrap().parse().ok()
}

#[test]
fn a_negation_takes_back_a_file_unless_its_folder_is_ignored() {
    for (text, expected) in [
        (".*", Some(1)),
        (".*\n!.well-known", None),
        (".*\n!.well-known/ard.json", Some(1)),
        (".well-known/*\n!.well-known/ard.json", None),
        ("*.json\n!.well-known/", Some(1)),
        ("*.json\n!ard.json", None),
        ("!ard.json\n*.json", Some(2)),
        ("*.json\n!ard.json\n*.json", Some(3)),
        ("*\n!*/\n!*.json", None),
    ] {
        assert_eq!(dropping_line(&workers(text)), expected, "{text:?}");
    }
}

#[test]
fn patterns_are_read_as_git_reads_them() {
    for (text, expected) in [
        ("\u{feff}# ours\r\n\r\nard.json  \r\n", Some(3)),
        ("/ard.json", None),
        ("ard.json/", None),
        ("[z-a]\n/.well-known/", Some(2)),
    ] {
        assert_eq!(dropping_line(&workers(text)), expected, "{text:?}");
    }
}

#[test]
fn ignoring_the_whole_built_folder_drops_nothing() {
    for (text, expected) in [
        ("dist", None),
        ("/dist/", None),
        ("dist/**", None),
        ("/*\n!dist", None),
        ("*\n!dist", Some(1)),
        ("*\n!dist\n!dist/**", None),
        ("dist\n.*", Some(2)),
        ("dist/.well-known", Some(1)),
        (".*\n!dist/**", None),
    ] {
        assert_eq!(dropping_line(&vercel(text)), expected, "{text:?}");
    }
}

#[test]
fn an_ignored_source_folder_is_not_built_anew() {
    let site =
        Repository::with("next.config.js vercel.json public/.well-known/ard.json").and(".vercelignore", "public");
    assert_eq!(site.dropped("public", ARD).unwrap().key, "ignore");
}

#[test]
fn a_path_past_the_limit_is_not_judged() {
    assert!(workers("*.md").open("dist").drops(&"/a".repeat(300))[0].is_err());
}

#[test]
fn a_file_past_the_limits_is_reported_and_not_applied() {
    let many_patterns = "*a*b?\n".repeat(10_000);
    let long_pattern = "{".repeat(5_000) + &"}".repeat(5_000);
    for excess in [many_patterns, long_pattern] {
        let site = workers(&format!(".*\n{excess}"));
        assert_eq!(site.problems("dist"), ["/dist/.assetsignore:1"]);
        assert_eq!(dropping_line(&site), None);
    }
}
