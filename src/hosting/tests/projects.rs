use super::*;

#[test]
fn routes_are_known_from_file_names() {
    let next = "next.config.ts public/a src/app/(docs)/llms.txt/route.ts src/app/_x/y/route.ts src/app/u/[id]/page.tsx \
                src/app/sitemap.ts src/app/z/layout.tsx pages/api/[...all].ts";
    Repository::with(next).and("out/a", "").serves(
        "public",
        "/llms.txt ? llms.txt/route.ts answers
         /u/7 ? page.tsx may answer
         /sitemap.xml ? sitemap.ts
         /api/a/b ? [...all].ts
         /_x/y 404
         /z 404
         /u/7/8 404",
    );
    Repository::with(next).and("out/a", "").serves("out", "/llms.txt 404");
    Repository::with("astro.config.mjs public/a src/pages/c/[id].json.ts")
        .serves("public", "/c/1.json ? [id].json.ts\n/c/1.yaml 404\n/rss.xml ? Astro");
    Repository::with("svelte.config.js static/a src/routes/[[lang]]/(app)/c.json/+server.ts")
        .serves("static", "/c.json ? +server.ts\n/en/c.json ? +server.ts\n/d.json 404");
    Repository::with("nuxt.config.ts public/a server/routes/c.json.get.ts server/api/d.json.post.ts")
        .serves("public", "/c.json ? c.json.get.ts\n/api/d.json 404");
    Repository::with("public/a api/feed.py").serves("public", "/api/feed ? api/feed.py\n/api/other 404");
}

#[test]
fn only_a_source_folder_may_lack_a_file() {
    for (config, source, built, name) in [
        ("hugo.toml", "static", "public", "Hugo"),
        ("gatsby-config.js", "static", "public", "Gatsby"),
        ("docusaurus.config.ts", "static", "build", "Docusaurus"),
        (".eleventy.js", "src", "_site", "Eleventy"),
        ("vite.config.js", "public", "dist", "Vite"),
    ] {
        let site = Repository::with(&format!("{config} {source}/a {built}/a"));
        site.serves(source, &format!("/card.json ? {name}\n{ARD} 404"));
        site.serves(built, "/card.json 404");
    }
    let site = Repository::with("_config.yml about.md").and("card.json", "---\n---\n{{ site.card }}");
    site.serves("", "/about ? Jekyll\n/card.json ? template\n/gone.json 404");
    let scripted = Repository::with("next.config.js public/a")
        .and("package.json", r#"{"scripts": {"prebuild": "node cards.js"}}"#);
    scripted.serves("public", "/card.json ? package.json");
}

#[test]
fn a_single_page_rule_does_not_hide_what_the_build_writes() {
    let site = Repository::with("vite.config.js public/.well-known/ai-catalog.json")
        .and("netlify.toml", "[build]\npublish = 'dist'");
    let site =
        site.and("public/_redirects", format!("{ARD} /.well-known/ai-catalog.json\n/old /new\n/* /index.html 200"));
    site.serves("public", &format!("{ARD} 301 /.well-known/ai-catalog.json\n/old 301 /new\n/card.json ? Vite"));
}

#[test]
fn the_published_folder_is_found_from_the_root() {
    let found = |files: &str, purpose| {
        let site = Repository::with(&files.replace('@', ARD));
        match site.try_open("", HostChoice::Auto, purpose) {
            Ok(deployment) => site.short(&deployment.folder().display().to_string()),
            Err(error) => site.short(&error.to_string()),
        }
    };
    for (files, expected) in [
        ("vite.config.js index.html public@", "/public"),
        ("vite.config.js public@ dist@", "/dist"),
        ("vite.config.js public@ dist/index.html", "/public"),
        ("docs@ tests/site@ node_modules/x@ .cache@", "/docs"),
        (
            "apps/web/astro.config.mjs apps/web/public@ apps/web/dist@ apps/docs/astro.config.mjs apps/docs/public/a",
            "/apps/web/dist",
        ),
        ("web/next.config.js web/app/.well-known/ard.json/route.ts", "/web/public"),
        ("hugo.toml content/a.md static/a", "/static"),
        ("package.json docs/.vitepress/config.ts docs/index.md", "/docs/public"),
        ("package.json packages/ui/vite.config.js", "/"),
        ("index.html static/logo.png", "/"),
        ("a@ b@", "/ holds several sites: /a and /b. Name the folder of one"),
    ] {
        assert_eq!(found(files, FolderPurpose::Check), expected, "{files}");
    }
    assert_eq!(found("vite.config.js public@ dist@", FolderPurpose::Edit), "/public");
    let misplaced = Repository::with("dist/public/.well-known/ard.json");
    assert!(misplaced.open("dist").folder().ends_with("dist"));
}

#[test]
fn a_setting_leads_neither_out_nor_to_what_is_hidden() {
    for published in ["../outside", ".private"] {
        let site = Repository::with(&format!("{published}{ARD}"))
            .and("netlify.toml", format!("[build]\npublish = '{published}'"));
        assert_eq!(site.open("").folder(), site.root, "{published}");
    }
}

#[test]
fn the_host_is_the_one_that_claims_the_folder() {
    let site = Repository::with("dist/CNAME public/a demo/a").and("netlify.toml", "[build]\npublish = 'dist'");
    assert_eq!(
        ["dist", "public", "demo"].map(|folder| site.open(folder).host()),
        [Some(HostChoice::Netlify), Some(HostChoice::Netlify), None]
    );
    let headers = site.open("demo").answer(&Request::new("shop.test", "/a")).unwrap().headers;
    assert!(headers.doubt.unwrap().contains("netlify.toml is about another folder"));
    assert_eq!(site.and("vercel.json", "{}").open("dist").host(), None);
    assert_eq!(Repository::with("dist/a").and("firebase.json", r#"{"firestore": {}}"#).open("dist").host(), None);
}

#[test]
fn the_domain_comes_from_cname() {
    let domain = |text: &str| Repository::with("").and("docs/CNAME", text).open("docs").domain();
    assert_eq!(domain("\u{feff}Shop.test\r\n").as_deref(), Some("shop.test"));
    assert_eq!(["", "KEY=a.b", "10.0.0.1", "localhost"].map(domain), [None, None, None, None]);
}
