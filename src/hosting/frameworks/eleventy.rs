//! Eleventy. A template's permalink can be any file, and no other file is copied unless the configuration says so.

use super::{CopyRules, Framework, STATIC};
use crate::hosting::fix::DroppedFile;
use crate::hosting::folder::PublishedFolder;
use crate::hosting::project::Project;
use crate::hosting::script::{self, Token};

/// A configuration with more calls of `addPassthroughCopy` than this is not judged.
const MAX_COPIES: usize = 200;

pub static ELEVENTY: Framework = Framework {
    name: "Eleventy",
    config: |tree, folder| tree.script(folder, "eleventy.config").or_else(|| tree.script(folder, ".eleventy")),
    package: Some("@11ty/eleventy"),
    source: &["public", "static", "src", ""],
    source_options: &["well-known", "input"],
    built: &["_site", "dist"],
    copy_rules,
    ..STATIC
};

/// The files and folders that the configuration has Eleventy copy.
struct Passthrough {
    config_name: String,
    /// The path from the project to the source folder. It is empty, or ends in a slash.
    source_folder: String,
    /// The paths and globs that are copied, from the project's root.
    copied: Vec<String>,
}

fn copy_rules(folder: &PublishedFolder, project: &Project) -> Option<Box<dyn CopyRules>> {
    if project.script_mentions("build", "--config") || project.script_mentions("build", "--formats") {
        return None;
    }
    let name = folder.root.strip_prefix(&project.root).ok()?.to_str()?;
    let mut rules = Passthrough {
        config_name: "eleventy.config.js".into(),
        source_folder: if name.is_empty() { String::new() } else { format!("{name}/") },
        copied: Vec::new(),
    };
    if let Some(config) = project.config_path() {
        rules.config_name = folder.tree.name(config);
        rules.copied = copied_paths(&script::read(&folder.tree, config)?)?;
    }
    Some(Box::new(rules))
}

/// What the calls of `addPassthroughCopy` name, or `None` if the configuration may copy something else too.
fn copied_paths(tokens: &[Token]) -> Option<Vec<String>> {
    let calls: Vec<usize> = (0..tokens.len()).filter(|&at| tokens[at].is("addPassthroughCopy")).collect();
    // The Vite plugin copies `public`, and a template format that Eleventy does not know is copied too.
    let has_vite = tokens.iter().any(|token| matches!(token, Token::Text(text) if text.contains("vite")));
    let has_other_formats = tokens.iter().any(|token| token.is("json") || token.is("txt"));
    // The calls may be in another file of the project.
    let imports_own_code = tokens.windows(3).any(|three| match three {
        [require, Token::Mark('('), Token::Text(path)] => require.is("require") && path.starts_with('.'),
        [_, from, Token::Text(path)] => from.is("from") && path.starts_with('.'),
        _ => false,
    });
    if has_vite || has_other_formats || calls.len() > MAX_COPIES || (calls.is_empty() && imports_own_code) {
        return None;
    }
    let mut copied = Vec::new();
    for call in calls {
        // The first argument is a path, or an object whose keys are paths.
        match *script::items(&tokens[call + 1..])?.first()? {
            [Token::Text(path)] => copied.push(path.clone()),
            object => copied.extend(script::keys(object)?.into_iter().map(String::from)),
        }
    }
    Some(copied)
}

/// Whether a path or a glob may take in a file.
fn covers(copied: &str, file: &str) -> bool {
    let copied = copied.trim_start_matches("./");
    let Some((start, glob)) = copied.split_once(['*', '{']) else {
        let copied = copied.trim_matches('/');
        return matches!(copied, "" | ".") || file == copied || file.starts_with(&format!("{copied}/"));
    };
    let extension = file.rsplit('.').next().unwrap_or_default();
    file.starts_with(start) && (!glob.contains('.') || glob.ends_with('*') || glob.contains(extension))
}

impl CopyRules for Passthrough {
    fn drops(&self, _: &PublishedFolder, file: &str) -> Option<DroppedFile> {
        let file = file.trim_start_matches('/');
        let in_project = format!("{}{file}", self.source_folder);
        if file.ends_with(".html") || self.copied.iter().any(|copied| covers(copied, &in_project)) {
            return None;
        }
        let served = if file.starts_with(".well-known/") { ".well-known" } else { file };
        let copy = serde_json::json!({ format!("{}{served}", self.source_folder): served });
        let help =
            format!("Add this to the function in {}:\neleventyConfig.addPassthroughCopy({copy});", self.config_name);
        let key = if served == file { "eleventy file" } else { "eleventy" };
        Some(DroppedFile::new(key, "Eleventy copies only the files that it is told to", help))
    }
}
