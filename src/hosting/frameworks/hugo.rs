//! Hugo, whose `public` is the built folder. An output format can write any file.

use std::path::{Path, PathBuf};

use super::{Framework, STATIC};
use crate::hosting::tree::FileTree;

pub static HUGO: Framework = Framework {
    name: "Hugo",
    config,
    source: &["static"],
    source_options: &["staticdir", "mounts"],
    built: &["public"],
    ..STATIC
};

fn config(tree: &FileTree, folder: &Path) -> Option<PathBuf> {
    if let Some(config) = tree.first_of(folder, &["hugo.toml", "hugo.yaml", "hugo.yml", "hugo.json", "config/_default"])
    {
        return Some(config);
    }
    // Other tools use Hugo's older file names too, so those count only beside Hugo's folders.
    let has_hugo_folder = tree.first_of(folder, &["content", "layouts", "archetypes", "themes"]).is_some();
    if has_hugo_folder { tree.first_of(folder, &["config.toml", "config.yaml"]) } else { None }
}
