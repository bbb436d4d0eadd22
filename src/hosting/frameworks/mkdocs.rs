//! MkDocs, which leaves out hidden names and turns Markdown into pages.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{CopyRules, Framework, STATIC};
use crate::hosting::config::Syntax;
use crate::hosting::fix::DroppedFile;
use crate::hosting::folder::PublishedFolder;
use crate::hosting::project::Project;

/// Longer patterns would be slow to match.
const MAX_PATTERNS_LENGTH: usize = 4096;

pub static MKDOCS: Framework = Framework {
    name: "MkDocs",
    config: |tree, folder| tree.first_of(folder, &["mkdocs.yml", "mkdocs.yaml"]),
    source: &["docs"],
    source_options: &["docs_dir", "inherit:"],
    built: &["site"],
    copy_rules,
    ..STATIC
};

struct MkDocs {
    config_name: String,
    excluded: Gitignore,
    /// Whether a hook or a plugin may copy Markdown as it is.
    may_copy_markdown: bool,
}

fn copy_rules(folder: &PublishedFolder, project: &Project) -> Option<Box<dyn CopyRules>> {
    let file = project.config_file(&folder.tree)?;
    let settings = file.parse(Syntax::Yaml).ok()?;
    let patterns = settings.text("exclude_docs").unwrap_or_default();
    if settings.get("INHERIT").is_some() || patterns.len() > MAX_PATTERNS_LENGTH {
        return None;
    }
    let mut builder = GitignoreBuilder::new(".");
    for pattern in [".*", "/templates/"].into_iter().chain(patterns.lines()) {
        builder.add_line(None, pattern.trim()).ok()?;
    }
    let may_copy_markdown = settings.get("hooks").is_some() || file.text().contains("llm");
    Some(Box::new(MkDocs { config_name: file.name().into(), excluded: builder.build().ok()?, may_copy_markdown }))
}

impl CopyRules for MkDocs {
    fn drops(&self, _: &PublishedFolder, file: &str) -> Option<DroppedFile> {
        let is_folder = false;
        if let ignore::Match::Ignore(pattern) =
            self.excluded.matched_path_or_any_parents(file.trim_start_matches('/'), is_folder)
        {
            return Some(self.exclusion(pattern.original(), file));
        }
        if file.ends_with(".md") && !self.may_copy_markdown {
            let help = "Copy the file into the built folder after the build, or point the entry at the raw file in the repository.";
            return Some(DroppedFile::new("markdown", "MkDocs turns Markdown into a web page", help));
        }
        None
    }
}

impl MkDocs {
    fn exclusion(&self, pattern: &str, file: &str) -> DroppedFile {
        let config = &self.config_name;
        match file.split('/').find(|name| name.starts_with('.')) {
            Some(name) if pattern == ".*" => {
                let help =
                    format!("Add this to {config}, which needs MkDocs 1.5 or later:\nexclude_docs: |\n  !{name}");
                DroppedFile::new("mkdocs", "MkDocs leaves out names that start with a dot", help)
            }
            _ => {
                let help = format!("Add the line `!{file}` at the end of `exclude_docs` in {config}.");
                DroppedFile::new("exclude", "MkDocs excludes it", help)
            }
        }
    }
}
