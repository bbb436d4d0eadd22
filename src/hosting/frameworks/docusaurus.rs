//! Docusaurus. A plugin can write any file.

use super::{Framework, STATIC};

pub static DOCUSAURUS: Framework = Framework {
    name: "Docusaurus",
    config: |tree, folder| tree.script(folder, "docusaurus.config"),
    package: Some("@docusaurus/core"),
    source: &["static"],
    source_options: &["staticdirectories"],
    built: &["build"],
    ..STATIC
};
