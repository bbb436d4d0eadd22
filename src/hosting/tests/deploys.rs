//! Whether a catalog reaches the live site, and what deploy steps say of the host.

use super::*;

const NETLIFY: &str = "[build]\npublish = 'dist'\n";

/// In `files`, `@` stands for the catalog's path.
fn project(files: &str) -> Repository {
    Repository::with(&files.replace('@', ARD))
}

fn scripts(build: &str) -> String {
    serde_json::json!({"scripts": {"build": build}}).to_string()
}

fn workflow(step: &str) -> String {
    format!("on: push\njobs:\n  deploy:\n    steps:\n      - {step}\n")
}

/// Checks what is said of the catalog at the repository's root: nothing, words of a finding, or `?` and words of a doubt.
#[track_caller]
fn assert_said(site: Repository, expected: &str) {
    let said = match site.open("").drops(ARD).into_iter().next() {
        None => String::new(),
        Some(Ok(dropped)) => site.short(&format!("{} {}", dropped.why, dropped.help)),
        Some(Err(unknown)) => site.short(&format!("? {}", unknown.reason)),
    };
    let is_same_kind = said.is_empty() == expected.is_empty() && said.starts_with('?') == expected.starts_with('?');
    assert!(is_same_kind && said.contains(expected.trim_start_matches("? ")), "`{said}`, not `{expected}`");
}

#[test]
fn a_build_without_the_catalog_is_reported() {
    assert_said(project("vite.config.js public@ dist/index.html"), "/dist lacks it");
    assert_said(project("public@ dist/app.js").and("netlify.toml", NETLIFY), "/dist lacks it");
    assert_said(project("vite.config.js public@"), "");
    assert_said(project("vite.config.js public@ dist@"), "");
    assert_said(project("public@ dist/server.js").and("package.json", scripts("tsc")), "");
    assert_said(project("next.config.js public@ .next/a").and("netlify.toml", "[build]\npublish = '.next'"), "");
    assert!(project("vite.config.js public@ dist/index.html").open("public").drops(ARD).is_empty());
}

#[test]
fn a_catalog_outside_the_source_folder_is_reported() {
    assert_said(project("next.config.js .@"), "to /public/.well-known");
    assert_said(project("next.config.js static@"), "Next.js publishes");
    assert_said(project("astro.config.mjs src@"), "Move /src/.well-known");
    assert_said(project("hugo.toml .@"), "to /static/.well-known");
    assert_said(project("vite.config.js index.html .@").and("package.json", scripts("vite build")), "Vite publishes");
    assert_said(
        project("public/index.html src@").and("package.json", scripts("react-scripts build")),
        "the build publishes",
    );
    assert_said(project("src@").and("package.json", scripts("webpack")), "? nothing shows");

    assert_said(project("next.config.js .@ public@"), "");
    assert_said(project("next.config.js docs@ docs/index.html"), "");
    assert_said(project("vite.config.js index.html .@").and("package.json", scripts("tsc")), "");
    assert_said(project("static@").and("astro.config.mjs", "publicDir: 'static'"), "");
    let copied = project("next.config.js .@").and("scripts/prepare.mjs", "cpSync(\n'.well-known', to)");
    assert_said(copied, "? prepare.mjs copies it");
    let only_named = project(".@").and("next.config.js", "headers: [{ source: '/.well-known/ard.json' }]");
    assert_said(only_named, "Next.js publishes");
}

#[test]
fn a_catalog_outside_the_folder_that_the_host_publishes_is_reported() {
    assert_said(project(".@ index.html dist/index.html").and("netlify.toml", NETLIFY), "netlify.toml publishes /dist");
    assert_said(project(".@ index.html").and("netlify.toml", NETLIFY), "? not built yet");
    assert_said(project(".@ dist@").and("netlify.toml", NETLIFY), "");
    assert_said(project(".@ dist/index.html").and("netlify.toml", "[build]\npublish = '.'"), "");
    assert_said(project("docs@ docs/.nojekyll dist/index.html").and("netlify.toml", NETLIFY), "");
    assert_said(
        project("site@ site/index.html dist/index.html").and("netlify.toml", NETLIFY),
        "Move /site/.well-known",
    );
    assert_said(
        project("public@ index.html").and("netlify.toml", "[build]\npublish = '.'"),
        "Move /public/.well-known",
    );
}

#[test]
fn mkdocs_needs_an_exception_for_dot_folders() {
    let mkdocs = |config: &str| project("docs@ docs/SKILL.md").and("mkdocs.yml", format!("site_name: Shop\n{config}"));
    assert_said(mkdocs("emoji: !!python/name:material.emoji\nkey: !ENV KEY"), "!.well-known");
    assert_said(mkdocs("exclude_docs: |\n  !.well-known\n"), "");
    assert_said(mkdocs("exclude_docs: |\n  !.well-known\n  *.json\n"), "MkDocs excludes it");
    assert_said(mkdocs("").and(".github/workflows/a.yml", workflow("run: cp -r docs/.well-known site/")), "? a.yml");
    assert_eq!(mkdocs("").dropped("docs", "/SKILL.md").unwrap().key, "markdown");
}

#[test]
fn jekyll_leaves_dot_folders_out_on_any_host() {
    let jekyll = |files: &str| project(&format!(".@ _config.yml {files}"));
    assert_said(jekyll("Gemfile vercel.json"), "include: [\".well-known\"]");
    assert_said(jekyll("Gemfile .nojekyll vercel.json"), "Jekyll leaves out");
    assert_said(jekyll("").and("netlify.toml", "[build]\npublish = '_site'"), "Jekyll leaves out");
    assert_said(jekyll("Gemfile vercel.json").and("_config.yml", "include: [.well-known]"), "");
    assert_said(jekyll("Gemfile vercel.json").and("_config.yml", "include: [.well-known/ard.json]"), "");
    assert_said(jekyll("vercel.json"), "");
    assert_said(jekyll("Gemfile").and("netlify.toml", "[build]\npublish = '.'"), "");
}

#[test]
fn eleventy_needs_a_passthrough() {
    let eleventy = |argument: &str| project("src@").and(".eleventy.js", format!("c.addPassthroughCopy({argument})"));
    for argument in ["'src/css'", "{ 'src/img': 'img', public: '/' }", "'src/**/*.png'", "'a') // 'src'"] {
        assert_said(eleventy(argument), r#"addPassthroughCopy({"src/.well-known":".well-known"})"#);
    }
    for argument in ["'src/.well-known'", "{ './src/': '/' }", "'**/*.json'", "folder", "'src/' + name"] {
        assert_said(eleventy(argument), "");
    }
    let site = eleventy("{ 'src/data': 'data', 'src/a.txt': 'a.txt' }");
    let files = ["/data/a.json", "/a.txt", "/index.html", "/b.txt"];
    assert_eq!(files.map(|file| site.dropped("src", file).is_some()), [false, false, false, true]);
    assert!(site.and("Makefile", "\tcp src/*.txt _site").open("src").drops("/b.txt")[0].is_err());
}

#[test]
fn the_gh_pages_command_needs_two_options() {
    let site = |command: &str| {
        project("dist@").and("package.json", serde_json::json!({"scripts": {"ship": command}}).to_string())
    };
    assert_said(site("vite build && gh-pages -d dist"), "--dotfiles --nojekyll");
    assert_said(site("gh-pages -t --dist=dist"), ".nojekyll");
    assert_said(site("gh-pages -d dist --dotfiles --nojekyll"), "");
    assert_said(site("git push origin gh-pages"), "");
    assert_said(site("gh-pages -d dist").and("netlify.toml", NETLIFY), "");
}

#[test]
fn a_deploy_step_outranks_a_leftover_cname() {
    let host = |step: &str| project(".@ CNAME _headers").and(".github/workflows/a.yml", workflow(step)).open("").host();
    for (step, expected) in [
        (
            "{uses: cloudflare/wrangler-action@v4, with: {command: pages deploy . --project-name=a}}",
            HostChoice::CloudflarePages,
        ),
        ("run: cd . && npx --yes wrangler@4 pages deploy ${{ env.FOLDER }}", HostChoice::CloudflarePages),
        ("run: pnpm exec netlify deploy --prod --dir=.", HostChoice::Netlify),
        ("run: vercel --prod --token=$TOKEN", HostChoice::Vercel),
        ("run: netlify deploy --dir=.", HostChoice::GithubPages),
        ("run: npm install -g vercel --production", HostChoice::GithubPages),
        ("{run: vercel --prod, working-directory: api}", HostChoice::GithubPages),
    ] {
        assert_eq!(host(step), Some(expected), "{step}");
    }
}

#[test]
fn all_workflows_share_one_budget() {
    let mut aliases = "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1]\n".to_owned();
    for level in 1..5 {
        aliases += &format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9));
    }
    let text = aliases + &workflow("uses: actions/upload-pages-artifact@v3");
    let site =
        |count| (0..count).fold(project("dist@"), |site, n| site.and(&format!(".github/workflows/{n}.yml"), &text));
    assert_eq!([1, 10].map(|count| site(count).open("dist").unread_workflows().is_some()), [false, true]);
}

#[test]
fn a_folder_of_sources_is_not_taken_for_the_site() {
    assert_said(project("docs@ docs/conf.py docs/index.rst"), "? publishes /docs");
    assert_said(project("src@ src/index.html").and("package.json", scripts("ng build")), "? publishes /src");
    assert_said(project("docs@ docs/index.html"), "");
    assert_said(project("docs@ docs/.nojekyll"), "");
}

#[test]
fn a_build_that_is_older_than_its_catalog_is_mentioned() {
    let stale = |site: Repository| site.open("").stale_build(100).map(|unknown| site.short(&unknown.reason));
    let built = || project("vite.config.js public@ dist@");
    assert_eq!(stale(built()), None);
    assert!(stale(built().and(&format!("public{ARD}"), "{}")).unwrap().starts_with("/public/.well-known/ard.json"));
    assert!(stale(built().and("public/.well-known/ai-catalog.json", "")).unwrap().contains("ai-catalog.json differs"));
    assert_eq!(stale(built().and(&format!("public{ARD}"), "[1, 2]").and(&format!("dist{ARD}"), "[1,2]")), None);
    assert_eq!(stale(project("vite.config.js public/a dist@")), None);
    assert_eq!(stale(project("_config.yml _site@").and(&ARD[1..], "---\n---\n{}")), None);
}
