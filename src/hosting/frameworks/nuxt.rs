//! Nuxt.

use std::path::Path;

use super::{Framework, GeneratedFiles, STATIC};
use crate::hosting::project::Project;
use crate::hosting::routes::{self, Routes, SCRIPTS};
use crate::hosting::tree::FileTree;

pub static NUXT: Framework = Framework {
    name: "Nuxt",
    config: |tree, folder| tree.script(folder, "nuxt.config"),
    package: Some("nuxt"),
    source: &["public", "static"],
    source_options: &["dir:", "publicassets"],
    built: &[".output/public", ".vercel/output/static", "dist"],
    generated_files: GeneratedFiles::PagesAndFeeds,
    routes: add_routes,
    has_server,
    ..STATIC
};

fn has_server(tree: &FileTree, project: &Project, built: &Path) -> bool {
    let has_bundle_beside =
        built.parent().is_some_and(|parent| tree.first_of(parent, &["server", "functions"]).is_some());
    let has_netlify_bundle = tree.has(&project.root.join(".netlify/functions-internal"));
    (has_bundle_beside && !built.ends_with("dist")) || has_netlify_bundle
}

fn add_routes(tree: &FileTree, project: &Project, routes: &mut Routes) {
    let server = project.root.join("server");
    routes.add_folder(tree, &server.join("routes"), server_route);
    routes.add_folder(tree, &server.join("api"), |file| Some(format!("api/{}", server_route(file)?)));
    for pages in ["pages", "app/pages"] {
        routes.add_folder(tree, &project.root.join(pages), |file| routes::named_route(file, &["vue"]));
    }
    routes.add_folder(tree, &server.join("middleware"), |_| Some("[...all]".into()));
    if let Some(config) = project.config_with(tree, &["redirect:", "proxy:"]) {
        routes.add_catch_all(config);
    }
}

/// `name.get.ts` answers GET, and `name.post.ts` does not.
fn server_route(file: &str) -> Option<String> {
    let route = routes::without_extension(file, SCRIPTS)?;
    let is_for_other_method =
        routes::without_extension(route, &["post", "put", "patch", "delete", "options", "head"]).is_some();
    if is_for_other_method {
        return None;
    }
    Some(routes::without_index(route.strip_suffix(".get").unwrap_or(route)))
}
