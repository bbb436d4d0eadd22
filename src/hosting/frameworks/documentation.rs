//! Generators of documentation sites, of which we know only the folders.

use super::{Framework, STATIC};
use crate::hosting::config::ConfigFile;

pub static VITEPRESS: Framework = Framework {
    name: "VitePress",
    config: |tree, folder| tree.first_of(folder, &[".vitepress"]),
    source: &["public"],
    built: &[".vitepress/dist"],
    ..STATIC
};

pub static MKDOCS: Framework = Framework {
    name: "MkDocs",
    config: |tree, folder| tree.first_of(folder, &["mkdocs.yml", "mkdocs.yaml"]),
    source: &["docs"],
    built: &["site"],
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
