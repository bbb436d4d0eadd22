//! Vite, and the frameworks on top of it that have no model of their own. A plugin can write any file.

use super::{Framework, STATIC};
use crate::hosting::project::Project;
use crate::hosting::routes::Routes;
use crate::hosting::tree::FileTree;

pub static VITE: Framework = Framework {
    name: "Vite",
    config: |tree, folder| tree.script(folder, "vite.config"),
    package: Some("vite"),
    source: &["public"],
    source_options: &["publicdir", "root:"],
    built: &["dist/client", "build/client", ".output/public", "dist"],
    routes: add_server,
    has_server: |_, _, _| true,
    ..STATIC
};

/// A server's bundle beside the client's may answer any URL.
fn add_server(tree: &FileTree, project: &Project, routes: &mut Routes) {
    if let Some(bundle) = tree.first_of(&project.root, &["dist/server", "build/server", ".output/server"]) {
        routes.add_catch_all(bundle);
    }
}
