use super::*;

const SITE: &str = "dist/index.html dist/about.html dist/docs/index.html dist/.well-known/ard.json dist/cards/a.json";
const NETLIFY: &str = "[build]\npublish = \"dist\"\n";
const PAGES: &str = "pages_build_output_dir = \"dist\"\n";

#[test]
fn a_redirect_beats_a_file_on_pages_but_not_on_netlify() {
    let site =
        || Repository::with(SITE).and("dist/_redirects", "\u{feff}# ours\r\n/cards/* /new/:splat 301 # moved\r\n");
    site().and("netlify.toml", NETLIFY).serves("dist", "/cards/a.json file /cards/a.json\n/cards/b?x=1 301 /new/b?x=1");
    site().and("wrangler.toml", PAGES).serves("dist", "/cards/a.json 301 /new/a.json");
    site().serves(
        "dist",
        "/cards/a.json ? host is unknown\n/cards/b 301 /new/b\n/gone.json 404\n/about.html file /about.html",
    );
}

#[test]
fn netlify_reads_conditions_proxies_and_functions() {
    let rules = "/q id=:id /items/:id\n/fr/* /f 302 Language=fr\n/eu /e 302 Country=de\nhttps://old.test/* /x 301!\n\
                 /api/* /.netlify/functions/api/:splat 200\n/up https://up.test/ 200\n/cards/* /index.html 200!\n/* /about.html 404";
    let site = Repository::with(SITE)
        .and("netlify.toml", NETLIFY)
        .and("dist/_redirects", rules)
        .and("netlify/functions/api.ts", "");
    site.and("netlify/functions/feed/index.mts", "export const config = {\n path: [\"/feed\", '/f/:id'] }").serves(
        "dist",
        "/q?id=7 301 /items/7?id=7
         /q 404
         /fr/a 404
         /eu ? _redirects:3
         /api/a ? netlify/functions/api.ts
         /f/1 ? feed/index.mts
         /up ? _redirects:6 proxies
         /cards/a.json file /index.html
         /about/ file /about.html",
    );
}

#[test]
fn pages_falls_back_to_the_home_page_until_there_is_a_404_page() {
    let site = Repository::with(SITE).and("wrangler.toml", PAGES).and("functions/api/[[rest]].ts", "");
    site.serves("dist", "/x.json file /index.html\n/about.html 308 /about\n/docs 308 /docs/\n/api ? [[rest]].ts\n/api/a/b ? [[rest]].ts");
    let site =
        site.and("dist/404.html", "").and("dist/_routes.json", r#"{"include": ["/*"], "exclude": ["/api/a/*"]}"#);
    site.serves("dist", "/x.json 404\n/api/a/b 404\n/api/b ? [[rest]].ts");
}

#[test]
fn a_worker_gets_what_the_assets_lack_and_what_it_asks_for() {
    let config =
        |assets: &str| format!("// ours\n{{\"main\": \"w.ts\", \"assets\": {{\"directory\": \"./dist\", {assets}}}}}");
    Repository::with(SITE)
        .and("wrangler.jsonc", config(""))
        .serves("dist", "/x ? w.ts\n/cards/a.json file /cards/a.json");
    let listed =
        config(r#""run_worker_first": ["/api/*", "/cards/a.json"], "not_found_handling": "single-page-application""#);
    Repository::with(SITE)
        .and("wrangler.jsonc", listed)
        .serves("dist", "/x file /index.html\n/api/x ? w.ts\n/cards/a.json ? w.ts");
    let api_beside_the_site = Repository::with(SITE).and("wrangler.toml", "main = \"w.ts\"");
    assert_eq!(api_beside_the_site.open("dist").host(), None);
}

#[test]
fn vercel_redirects_then_serves_then_rewrites() {
    let config = r#"{"cleanUrls": true, "redirects": [
        {"source": "/cards/:p*", "has": [{"type": "host", "value": "old\\.test"}], "destination": "/never"},
        {"source": "/old/:p*", "destination": "/cards/:p*", "permanent": false}],
      "rewrites": [{"source": "/quest", "destination": "/api/game?view=q"}, {"source": "/((?!cards/).*)", "destination": "/"}]}"#;
    Repository::with(SITE).and("vercel.json", config).and("api/game.js", "").and("api/_util.js", "").serves(
        "dist",
        "/cards/a.json file /cards/a.json
         /cards/b.json 404
         /old/a/b 307 /cards/a/b
         /about.html 308 /about
         /quest ? api/game.js
         /api/_util file /index.html",
    );
    let legacy = r#"{"routes": [{"src": "/cards/(.*)", "dest": "/about.html"}, {"handle": "filesystem"}, {"src": "/.*", "dest": "/index.html"}]}"#;
    Repository::with(SITE)
        .and("vercel.json", legacy)
        .serves("dist", "/cards/a.json file /about.html\n/docs file /docs/index.html\n/x file /index.html");
}

#[test]
fn firebase_takes_the_site_that_publishes_the_folder() {
    let config = r#"{"hosting": [{"public": "admin", "redirects": [{"source": "**", "destination": "/login"}]},
      /* ours */ {"public": "dist", "ignore": ["**/.*", "cards/**"], "rewrites": [{"source": "/api/**", "function": "api"}]}]}"#;
    let site = Repository::with(SITE).and("firebase.json", config);
    site.serves("dist", "/about 404\n/docs 301 /docs/\n/api/a ? firebase.json:2");
    assert_eq!([ARD, "/cards/a.json"].map(|file| site.dropped("dist", file).is_some()), [false, true]);
    let config = format!(r#"{{"hosting": {{"public": "dist", "ignore": ["{}"]}}}}"#, "?*".repeat(3000));
    assert!(site.and("firebase.json", config).open("dist").drops(ARD)[0].is_err());
}

#[test]
fn hosts_differ_on_cors() {
    let twice = "/*\n  Access-Control-Allow-Origin: *\n/cards/:name\n  access-control-allow-origin: *\n";
    let cors = |config: &str, text: &str, headers: &str| {
        Repository::with(SITE).and(config, text).and("dist/_headers", headers).cors("dist", "/cards/a.json")
    };
    assert_eq!(
        [cors("wrangler.toml", PAGES, twice), cors("netlify.toml", NETLIFY, twice), cors("x", "", twice)],
        ["*, *", "*", "?"]
    );
    assert_eq!(
        [cors("wrangler.toml", PAGES, ""), cors("netlify.toml", NETLIFY, ""), cors("vercel.json", "{}", "")],
        ["*", "", "*"]
    );
    assert_eq!(cors("x", "", "/*\n  Access-Control-Allow-Origin: https://a.test"), "https://a.test");
}

#[test]
fn lines_that_a_host_ignores_are_problems() {
    let site = || Repository::with(SITE).and("dist/_redirects", "/a /b 200!\n/* /index.html 200\n/c\n");
    assert_eq!(site().and("wrangler.toml", PAGES).problems("dist"), ["/dist/_redirects:1", "/dist/_redirects:3"]);
    assert_eq!(site().problems("dist"), ["/dist/_redirects:3"]);
    assert_eq!(
        site().and("vercel.json", "{\"headers\": [\n{\"source\": \"/*\"}]}").problems("dist"),
        ["/dist/_redirects:1", "/vercel.json:2"]
    );
    assert_eq!(
        Repository::with(SITE).and("netlify.toml", "[build]\npublish dist").problems("dist"),
        ["/netlify.toml:2"]
    );
}

#[test]
fn letter_case_counts_and_hidden_files_are_not_read() {
    Repository::with(SITE).and("dist/.env", "").serves(
        "dist",
        "/cards/A.json 404\n/Cards/a.json 404\n/.env ? hidden\n/%2e%2e/.git/HEAD 404\n/cards%2Fa.json 404",
    );
}

#[cfg(unix)]
#[test]
fn no_link_leads_out_or_to_what_is_hidden() {
    let site = Repository::with(SITE).and("dist/.env", "kept").and("../outside.toml", "kept").and("notes.txt", "kept");
    let link =
        |name: &str, target: &str| std::os::unix::fs::symlink(site.root.join(target), site.root.join(name)).unwrap();
    for (name, target) in
        [("dist/a", "dist/.env"), ("dist/b", "notes.txt"), ("dist/c", "dist/cards"), ("dist/d", ".git")]
    {
        link(name, target);
    }
    site.serves("dist", "/a 404\n/b 404\n/c/a.json file /c/a.json\n/d/HEAD 404");
    for (name, target) in
        [("netlify.toml", "../outside.toml"), ("dist/_headers", "dist/.env"), ("dist/_redirects", "notes.txt")]
    {
        link(name, target);
    }
    let problems = site.open("dist").problems();
    assert_eq!(problems.len(), 3);
    assert!(
        problems.iter().all(|problem| problem.place.document.text().is_empty() && !problem.message.contains("kept"))
    );
    assert!(site.open("dist").fixes_for(&[ARD]).is_empty());
}
