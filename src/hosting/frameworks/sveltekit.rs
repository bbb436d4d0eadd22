//! SvelteKit.

use super::{Framework, GeneratedFiles, STATIC};
use crate::hosting::project::Project;
use crate::hosting::routes::Routes;
use crate::hosting::tree::FileTree;

pub static SVELTEKIT: Framework = Framework {
    name: "SvelteKit",
    // Svelte without the Kit has this file too.
    config: |tree, folder| {
        let has_kit_folder = tree.first_of(folder, &["static", "src/routes"]).is_some();
        if has_kit_folder { tree.script(folder, "svelte.config") } else { None }
    },
    package: Some("@sveltejs/kit"),
    source: &["static"],
    source_options: &["files:"],
    built: &["build/client", ".svelte-kit/cloudflare", ".vercel/output/static", "build"],
    generated_files: GeneratedFiles::Nothing,
    routes: add_routes,
    has_server: |_, project, built| {
        !built.ends_with("build")
            || project.depends_on("@sveltejs/adapter-netlify")
            || project.depends_on("@sveltejs/adapter-node")
    },
    ..STATIC
};

fn add_routes(tree: &FileTree, project: &Project, routes: &mut Routes) {
    let source = project.root.join("src");
    routes.add_folder(tree, &source.join("routes"), |file| {
        let (folders, name) = file.rsplit_once('/').unwrap_or(("", file));
        let is_route = name.starts_with("+page") || name.starts_with("+server");
        is_route.then(|| folders.replace("[x+2e]", "."))
    });
    if let Some(hooks) = tree.script(&source, "hooks.server") {
        routes.add_catch_all(hooks);
    }
}
