//! Jekyll, which builds from the project's own folder.

use super::{Framework, GeneratedFiles, STATIC};
use crate::document::opening;
use crate::hosting::folder::{FileLookup, PublishedFolder};

pub static JEKYLL: Framework = Framework {
    name: "Jekyll",
    config: |tree, folder| {
        let is_turned_off = tree.has(&folder.join(".nojekyll"));
        if is_turned_off { None } else { tree.first_of(folder, &["_config.yml"]) }
    },
    source: &[""],
    built: &["_site"],
    generated_files: GeneratedFiles::PagesAndFeeds,
    ..STATIC
};

/// Jekyll renders a file that starts with front matter, and copies any other.
pub fn has_front_matter(folder: &PublishedFolder, file: &str) -> bool {
    let FileLookup::File(path) = folder.look_up(file) else { return false };
    folder.tree.read(&path, 16).is_ok_and(|start| opening(&start).starts_with(b"---"))
}

/// Whether there is Markdown that becomes the page at this path.
pub fn has_markdown_for(folder: &PublishedFolder, path: &str) -> bool {
    let stem = path.strip_suffix(".html").unwrap_or(path).trim_end_matches('/');
    [".md", "/index.md", "/README.md"].iter().any(|ending| folder.has(&format!("{stem}{ending}")))
}
