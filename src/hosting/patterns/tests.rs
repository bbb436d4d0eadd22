use super::*;

fn matched<'a>(pattern: &Pattern, paths: &[&'a str]) -> Vec<&'a str> {
    paths.iter().copied().filter(|path| pattern.find(path).unwrap().is_some()).collect()
}

fn filled(pattern: &Pattern, path: &str, template: &str) -> String {
    pattern.find(path).unwrap().unwrap().fill(template)
}

#[test]
fn splats_cross_slashes_and_placeholders_do_not() {
    let pattern = Pattern::with_splats("/a/:name/*.json");
    assert_eq!(matched(&pattern, &["/a/b/c/d.json", "/a/d.json", "/a/b/cxjson"]), ["/a/b/c/d.json"]);
    assert_eq!(filled(&pattern, "/a/b/c/d.json", "https://x.test:8443/:splat?n=:name"), "https://x.test:8443/c/d?n=b");
}

#[test]
fn globs_keep_to_their_segments() {
    let paths = ["/a.json", "/x/a.json", "/.well-known/a.json", "/x/a.js", "/x", "/api/v"];
    for (glob, expected) in [
        ("*.json", &["/a.json"][..]),
        ("**/*.@(json|yaml)", &["/a.json", "/x/a.json", "/.well-known/a.json"]),
        ("/x{,/**}", &["/x/a.json", "/x/a.js", "/x"]),
        ("/x/a.j[a-s]", &["/x/a.js"]),
        ("!/@(x|api)/**", &["/a.json", "/.well-known/a.json", "/x"]),
        ("/!(x|api)/*", &["/.well-known/a.json"]),
        ("**/.*", &[]),
        ("/x/:rest*", &["/x/a.json", "/x/a.js", "/x"]),
    ] {
        assert_eq!(matched(&glob::parse(glob), &paths), expected, "{glob}");
    }
    assert_eq!(matched(&glob::parse("/x{,/**}"), &["/x/a/b", "/xa"]), ["/x/a/b"]);
}

#[test]
fn named_parameters_take_their_slash_with_them() {
    let paths = ["/d", "/d/", "/d/a", "/d/a/b.md", "/api/a"];
    for (source, expected) in [
        ("/d/:p*", &["/d", "/d/a", "/d/a/b.md"][..]),
        ("/d/:p+", &["/d/a", "/d/a/b.md"]),
        ("/d/:p?", &["/d", "/d/a"]),
        ("/d/(.*)", &["/d/", "/d/a", "/d/a/b.md"]),
        ("/((?!d).*)", &["/api/a"]),
        ("/d{/}?", &["/d", "/d/"]),
    ] {
        assert_eq!(matched(&vercel_source::parse(source).unwrap(), &paths), expected, "{source}");
    }
    assert_eq!(filled(&vercel_source::parse("/d/:p*.(md)").unwrap(), "/d/a/b.md", "/:p*/$2?x=:p"), "/a/b/md?x=a/b");
    for refused in ["/d/*", "/(?!a)", "/((a))", "/(a", "/:", "/{a"] {
        assert!(vercel_source::parse(refused).is_err(), "{refused}");
    }
}

#[test]
fn endless_backtracking_is_undecided() {
    let pattern = Pattern::of_regex(r"/(?:(?=a)a|a|aa)*(?!a)b\1()");
    assert_eq!(pattern.find(&format!("/{}", "a".repeat(200))).err(), Some(Undecided));
}

#[test]
fn the_index_keeps_the_order_and_skips_what_cannot_match() {
    let mut rules = RuleList::default();
    for number in 0..10_000 {
        rules.push(Pattern::with_splats(&format!("/:version/cards/{number}.json")), number);
    }
    rules.push(Pattern::with_splats("*"), 10_000);
    let found: Vec<i32> = rules.matching("/v1/cards/9000.json").map(|found| *found.unwrap().rule).collect();
    assert_eq!(found, [9000, 10_000]);
}
