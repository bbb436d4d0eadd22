//! Next.js, with the App Router and the Pages Router.

use super::{Framework, GeneratedFiles, STATIC};
use crate::hosting::patterns::Pattern;
use crate::hosting::project::Project;
use crate::hosting::routes::{self, Routes};
use crate::hosting::script::{self, Token};
use crate::hosting::tree::FileTree;

const PAGES: &[&str] = &["js", "jsx", "ts", "tsx", "md", "mdx"];

pub static NEXT: Framework = Framework {
    name: "Next.js",
    config: |tree, folder| tree.script(folder, "next.config"),
    package: Some("next"),
    source: &["public"],
    built: &["out"],
    generated_files: GeneratedFiles::Nothing,
    routes: add_routes,
    ..STATIC
};

fn add_routes(tree: &FileTree, project: &Project, routes: &mut Routes) {
    for base in [project.root.clone(), project.root.join("src")] {
        routes.add_folder(tree, &base.join("app"), app_route);
        routes.add_folder(tree, &base.join("pages"), pages_route);
        for stem in ["middleware", "proxy"] {
            if let Some(file) = tree.script(&base, stem) {
                routes.add_middleware(tree, file);
            }
        }
    }
    let Some(config) = project.config_with(tree, &["rewrites", "redirects"]) else { return };
    if !script::may_use(tree, &config, &["rewrites", "redirects"]) {
        return;
    }
    let Some(sources) = script::read(tree, &config).and_then(|tokens| rule_sources(&tokens)) else {
        return routes.add_catch_all(config);
    };
    for pattern in sources {
        routes.add(pattern, config.clone());
    }
}

/// The paths that `rewrites` and `redirects` apply to, if each is a function that only returns a literal list.
fn rule_sources(tokens: &[Token]) -> Option<Vec<Pattern>> {
    let is_function_start = |token: &Token| match token {
        Token::Mark(mark) => "():=>{".contains(*mark),
        word => word.is("async") || word.is("return"),
    };
    let names: Vec<usize> =
        (0..tokens.len()).filter(|&at| tokens[at].is("rewrites") || tokens[at].is("redirects")).collect();
    if !(1..=2).contains(&names.len()) {
        return None;
    }
    let mut patterns = Vec::new();
    for name in names {
        let rest = &tokens[name + 1..];
        let list = rest.iter().position(|token| !is_function_start(token))?;
        patterns.extend(script::source_patterns(&rest[list..])?);
    }
    Some(patterns)
}

fn pages_route(file: &str) -> Option<String> {
    match routes::without_extension(file, PAGES)? {
        "_app" | "_document" | "_error" => None,
        route => Some(routes::without_index(route)),
    }
}

/// The folders make the route. The file's name says what kind it is.
fn app_route(file: &str) -> Option<String> {
    let (folders, name) = file.rsplit_once('/').unwrap_or(("", file));
    let last = match routes::without_extension(name, PAGES).unwrap_or(name) {
        "route" | "page" => "",
        "robots" | "robots.txt" => "robots.txt",
        "sitemap" | "sitemap.xml" => "sitemap.xml",
        "manifest" | "manifest.webmanifest" => "manifest.webmanifest",
        "manifest.json" => name,
        _ => return None,
    };
    if folders.split('/').any(|folder| folder.starts_with('_')) {
        return None;
    }
    let segments: Vec<&str> = folders.split('/').filter(|folder| !folder.starts_with('@')).chain([last]).collect();
    Some(segments.join("/").replace("%5F", "_").replace("%2E", "."))
}
