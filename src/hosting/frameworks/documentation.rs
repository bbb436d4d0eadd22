//! Generators of documentation sites, of which we know only the folders.

use super::{Framework, STATIC};
use crate::hosting::config::ConfigFile;

pub static VITEPRESS: Framework = Framework {
    name: "VitePress",
    config: |tree, folder| {
        let own_folder = tree.first_of(folder, &[".vitepress"])?;
        tree.script(&own_folder, "config").or(Some(own_folder))
    },
    source: &["public"],
    source_options: &["publicdir", "srcdir"],
    built: &[".vitepress/dist"],
    ..STATIC
};

/// The service builds the site, and adds cards and skills of its own.
pub static MINTLIFY: Framework = Framework {
    name: "Mintlify",
    config: |tree, folder| {
        let file = tree.first_of(folder, &["docs.json", "mint.json"])?;
        let names_mintlify = ConfigFile::read_quietly(tree, &file)?.text().contains("mintlify");
        names_mintlify.then_some(file)
    },
    source: &[""],
    ..STATIC
};
