//! Astro.

use super::{Framework, GeneratedFiles, STATIC};
use crate::hosting::project::Project;
use crate::hosting::routes::{self, Routes};
use crate::hosting::script;
use crate::hosting::tree::FileTree;

const ADAPTERS: [&str; 4] = ["@astrojs/node", "@astrojs/vercel", "@astrojs/netlify", "@astrojs/cloudflare"];

pub static ASTRO: Framework = Framework {
    name: "Astro",
    config: |tree, folder| tree.script(folder, "astro.config"),
    package: Some("astro"),
    source: &["public"],
    source_options: &["publicdir"],
    built: &["dist/client", ".vercel/output/static", "dist"],
    generated_files: GeneratedFiles::PagesAndFeeds,
    routes: add_routes,
    has_server: |_, project, built| built.ends_with("client") || ADAPTERS.iter().any(|name| project.depends_on(name)),
    ..STATIC
};

fn add_routes(tree: &FileTree, project: &Project, routes: &mut Routes) {
    let source = project.root.join("src");
    let route = |file: &str| routes::named_route(file, &["astro", "md", "mdx", "html", "js", "ts"]);
    routes.add_folder(tree, &source.join("pages"), route);
    let middleware = tree.script(&source, "middleware").or_else(|| tree.script(&source.join("middleware"), "index"));
    if let Some(middleware) = middleware {
        routes.add_catch_all(middleware);
    }
    let Some(config) = project.config_with(tree, &["redirects:", "redirects,"]) else { return };
    if !script::may_use(tree, &config, &["redirects"]) {
        return;
    }
    let Some(sources) = script::option_keys(tree, &config, "redirects") else { return routes.add_catch_all(config) };
    for source in sources {
        routes.add(routes::bracketed(&source), config.clone());
    }
}
