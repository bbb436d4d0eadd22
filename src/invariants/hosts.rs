//! What must hold of hosting files and their patterns on any input.

use std::path::Path;

use crate::document::decode;
use crate::hosting::patterns::{Pattern, RuleList, glob, vercel_source};
use crate::hosting::{Deployment, FolderPurpose, HostChoice, HostingOptions, Overlay, Request};

const CATALOG: &str = "/.well-known/ard.json";

/// The first line is a path and the rest a pattern. In every syntax the index loses no match,
/// and an escaped path matches itself.
pub fn host_patterns(bytes: &[u8]) {
    let text = decode(bytes);
    let (path, source) = text.split_once('\n').unwrap_or((&text, &text));
    let path = format!("/{}", path.trim_start_matches('/'));
    let patterns = [Pattern::with_splats(source), Pattern::of_regex(source), glob::parse(source)];
    for pattern in patterns.into_iter().chain(vercel_source::parse(source)) {
        let Ok(alone) = pattern.find(&path) else { continue };
        let mut rules = RuleList::default();
        rules.push(pattern, ());
        assert_eq!(rules.first(&path).map(|found| found.is_some()), Ok(alone.is_some()), "{source:?} on {path:?}");
        if let Some(captures) = alone {
            captures.fill(source);
        }
    }
    for pattern in
        [glob::parse(&glob::escape(&path)), vercel_source::parse(&vercel_source::escape_path(&path)).unwrap()]
    {
        assert!(matches!(pattern.find(&path), Ok(Some(_))), "{path:?}");
    }
}

/// The input is read as each file of each host. Every problem points into it, and the fixes add no problem and
/// leave nothing to fix.
pub fn host_files(bytes: &[u8]) {
    static FOLDER: std::sync::LazyLock<tempfile::TempDir> = std::sync::LazyLock::new(|| tempfile::tempdir().unwrap());
    for (host, names) in [
        (HostChoice::Netlify, &["netlify.toml"][..]),
        (HostChoice::Netlify, &["_headers", "_redirects"]),
        (HostChoice::CloudflarePages, &["_headers", "_redirects", "_routes.json"]),
        (HostChoice::CloudflareWorkers, &["wrangler.jsonc", ".assetsignore"]),
        (HostChoice::Vercel, &["vercel.json", ".vercelignore"]),
        (HostChoice::Vercel, &["vercel.toml", "middleware.ts"]),
        (HostChoice::GithubPages, &["package.json", "mkdocs.yml", ".eleventy.js"]),
        (HostChoice::Firebase, &["firebase.json"]),
        (HostChoice::GithubPages, &["_config.yml", "CNAME"]),
    ] {
        let name = |path: &Path| path.display().to_string();
        let mut overlay: Overlay =
            names.iter().map(|file| (name(&FOLDER.path().join(file)), bytes.to_vec().into())).collect();
        overlay.insert(name(&FOLDER.path().join(&CATALOG[1..])), "{}".into());
        let options = HostingOptions { host, purpose: FolderPurpose::Check, domain: None };
        let deployment = Deployment::open(FOLDER.path(), &options, overlay.clone()).unwrap();
        let problems = deployment.problems();
        assert!(problems.iter().all(|problem| problem.place.document.text().get(problem.place.span.clone()).is_some()));
        for path in [CATALOG, "/", "/a/b.html?c=d"] {
            _ = deployment.answer(&Request::new("a.test", path));
        }
        deployment.domain();
        for fix in deployment.fixes_for(&[CATALOG]) {
            overlay.insert(name(&fix.path), fix.after().into());
        }
        let fixed = deployment.with(overlay);
        assert!(fixed.problems().len() <= problems.len());
        assert!(fixed.fixes_for(&[CATALOG]).is_empty());
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::invariants::generate::mutated;

    #[test]
    fn damaged_patterns_keep_their_promises() {
        let mut rng = Rng::with_seed(12);
        for sample in
            ["/a/b.json\n/a/:name*", "/a/b\n**/@(a|c)/{b,[d-f]}", "/ab\n/((?!c).*)", "/a.b\n^/a\\.bc?$", "/a/b\n/:x/*"]
        {
            for _ in 0..30 {
                host_patterns(&mutated(&mut rng, sample));
            }
        }
    }

    #[test]
    fn damaged_hosting_files_keep_their_promises() {
        let mut rng = Rng::with_seed(13);
        for sample in [
            "/*\r\n  Access-Control-Allow-Origin: a\r\n/.well-known/ard.json\n  ! X\n",
            "/a/* q=:q /b/:splat 200! Role=a\n",
            "[[redirects]]\nfrom = '/a/*'\nto = '/'\n[[headers]]\nfor = '/*'\nvalues = { X = ['a'] }\n",
            r#"{"hosting": {"headers": [{"source": "**"}]}, /* */ "routes": [{"src": "/(.*)", "dest": "/$1"}]}"#,
            "include:\n  - a\nexclude: [b]\n",
        ] {
            for _ in 0..10 {
                host_files(&mutated(&mut rng, sample));
            }
        }
    }
}
