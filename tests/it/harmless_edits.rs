//! `init` hides no route, and a stranger's pull request can neither read a private file nor redirect a secret.

use crate::publisher::weather;
use crate::support::Workspace;

const INIT: &str = "init . --as weather.test";
const NEXT: &str = r#"{"dependencies": {"next": "15"}}"#;
const VITE: &str = r#"{"devDependencies": {"vite": "8"}}"#;

/// A repository with these files, and an OpenAPI document in `folder`.
fn project(folder: &str, files: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::offline();
    workspace.write(".git/HEAD", "").write(&format!("{folder}/openapi.yaml"), weather::FILES[3].1);
    for (path, text) in files {
        workspace.write(path, text);
    }
    workspace
}

#[test]
fn robots_txt_is_not_written_over_whatever_makes_it() {
    let proxy = "[build]\npublish = 'public'\n[[redirects]]\nfrom = '/*'\nto = 'https://app.weather.test/:splat'\nstatus = 200\n";
    let projects: [(&str, &[(&str, &str)]); 8] = [
        ("public", &[("package.json", NEXT), ("app/robots.ts", "")]),
        ("public", &[("package.json", NEXT), ("vercel.json", "{}"), ("middleware.ts", ""), ("src/app/robots.ts", "")]),
        ("public", &[("package.json", VITE), ("app/routes/robots[.]txt.ts", "")]),
        ("public", &[("astro.config.mjs", ""), ("package.json", r#"{"dependencies": {"astro-robots-txt": "1"}}"#)]),
        ("static", &[("hugo.toml", "enableRobotsTXT = true")]),
        ("static", &[("hugo.toml", ""), ("layouts/robots.txt", "")]),
        ("static", &[("app.py", "@app.get('/robots.txt')\ndef robots(): ...")]),
        ("public", &[("netlify.toml", proxy)]),
    ];
    for (folder, files) in projects {
        let workspace = project(folder, files);
        let run = workspace.run(INIT);
        assert!(
            run.status == 0 && run.stderr.contains("yourself: Agentmap: https://weather.test/"),
            "{files:?} {run:#?}"
        );
        assert!(run.stderr.contains(files.last().unwrap().0), "{run:#?}");
        assert!(!workspace.path(&format!("{folder}/robots.txt")).exists());
        assert!(workspace.path(&format!("{folder}/.well-known/ard.json")).exists());
    }
}

#[test]
fn robots_txt_is_written_where_nothing_makes_it() {
    for package in [NEXT, VITE] {
        let workspace = project("public", &[("package.json", package), ("src/robots.png", ""), ("app/page.tsx", "")]);
        assert_eq!(workspace.run(INIT).status, 0);
        assert!(workspace.read("public/robots.txt").starts_with("Agentmap: "));
    }
}

#[test]
fn a_catalog_that_code_makes_gets_no_rival() {
    for name in ["ard.json", "ai-catalog.json"] {
        let route = format!("app/.well-known/{name}/route.ts");
        let workspace = project("public", &[("package.json", NEXT), (&route, "")]);
        let run = workspace.run(INIT);
        assert!(run.stderr.contains(&route) && run.stderr.contains(r#"{"identifier": "urn:air:"#), "{run:#?}");
        assert!(run.status == 0 && !workspace.path("public/.well-known").exists());
        assert!(workspace.read("public/robots.txt").ends_with(&format!("/.well-known/{name}\n")));
    }
}

#[test]
fn a_redirect_to_the_other_copy_is_kept() {
    let redirect = "/.well-known/ard.json /.well-known/ai-catalog.json 301";
    let workspace =
        project("public", &[("netlify.toml", "[build]\npublish = 'public'"), ("public/_redirects", redirect)]);
    assert_eq!(workspace.run(INIT).status, 0);
    assert!(!workspace.path("public/.well-known/ard.json").exists());
    assert_eq!(workspace.lint(". --as weather.test").rules(), ["representative-queries"]);
}

#[cfg(unix)]
#[test]
fn no_link_shows_init_a_private_file() {
    let private = "<head>\n{\"entries\": PRIVATE_TEXT\n";
    for link in ["robots.txt", "index.html", "_headers", ".well-known/ard.json"] {
        for target in [".git/config", ".env", "public/.env", "config/secrets.yml"] {
            let workspace = project("public", &[(target, private), ("public/_redirects", "")]);
            std::fs::create_dir(workspace.path("public/.well-known")).unwrap();
            std::os::unix::fs::symlink(workspace.path(target), workspace.path(&format!("public/{link}"))).unwrap();
            for option in ["--diff", ""] {
                let run = workspace.run(&format!("init public --as weather.test --host netlify {option}"));
                assert!(!format!("{run:?}").contains("PRIVATE_TEXT"), "{link} -> {target}: {run:#?}");
            }
            assert_eq!(workspace.read(target), private, "{link}");
        }
    }
}

#[test]
fn only_a_public_address_that_the_user_gave_sends_its_secrets_to_a_preview() {
    let was_sent = |options: &str| {
        let workspace = Workspace::serving(&weather::site());
        workspace.write("ard-lint.toml", "as = 'api.weather.test'");
        let run = workspace.run(&format!("weather.test -H 'https://api.weather.test X-Key: s3cr3t-value' {options}"));
        let was_sent =
            workspace.publisher().state().requests.iter().any(|request| request.headers.contains_key("x-key"));
        assert_eq!(run.stderr.contains("not sent to a preview"), !was_sent, "{run:#?}");
        was_sent
    };
    assert_eq!(["", "--as api.weather.test", "--config ard-lint.toml"].map(was_sent), [false, true, true]);
}

#[test]
fn init_says_when_the_generator_will_leave_its_catalog_out() {
    let run = project("docs", &[("mkdocs.yml", "site_name: Weather")]).run(INIT);
    assert!(run.stderr.contains("will probably not be deployed") && run.stderr.contains("exclude_docs"), "{run:#?}");
    // Here `init` mends the cause itself.
    let run = project("docs", &[("docs/CNAME", "weather.test")]).run(INIT);
    assert!(run.status == 0 && !run.stderr.contains("deployed"), "{run:#?}");
    let run = project("public", &[("package.json", VITE), ("dist/index.html", "")]).run(INIT);
    assert!(run.stderr.contains("Build the site again"), "{run:#?}");
}
