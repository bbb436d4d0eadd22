//! Looks for a step of the project's own that copies files into the built site.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::config::ConfigFile;
use super::routes::{self, SCRIPTS};
use super::tree::FileTree;
use crate::text;

const MAX_FILES: usize = 300;
const MAX_TOTAL_SIZE: usize = 8 << 20;
const SCRIPT_FOLDERS: [&str; 6] = ["scripts", "script", "bin", "tools", "hooks", "_plugins"];
/// These files hold commands among other settings, such as header rules that name the same folder.
const COMMAND_FILES: [&str; 9] = [
    "package.json",
    "netlify.toml",
    "vercel.json",
    "vercel.toml",
    "angular.json",
    "Makefile",
    "justfile",
    "Dockerfile",
    ".readthedocs.yaml",
];

static COPIES: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r#"(?i-u)\b(?:cp|mv|ln|rsync)\b|cpSync|copy|"(?:glob|assets)""#));

/// The name of a script or a workflow that seems to copy `.well-known`.
pub fn find(tree: &FileTree, project: &Path) -> Option<String> {
    if let Some(file) = command_files(tree, project).find(has_copy_command) {
        return Some(file.name().into());
    }
    let mut names: Vec<String> = tree.list(project).keys().cloned().collect();
    for folder in SCRIPT_FOLDERS {
        names.extend(tree.files_below(&project.join(folder)).iter().map(|name| format!("{folder}/{name}")));
    }
    let mut total_size = 0;
    for name in names.iter().filter(|name| is_script(name)).take(MAX_FILES) {
        let Some(file) = ConfigFile::read_quietly(tree, &project.join(name)) else { continue };
        if copies_well_known(file.text()) {
            return Some(file.name().into());
        }
        total_size += file.text().len();
        if total_size > MAX_TOTAL_SIZE {
            break;
        }
    }
    None
}

/// The name of a file that has a command to copy anything at all.
pub fn find_any(tree: &FileTree, project: &Path) -> Option<String> {
    let file = command_files(tree, project).find(|file| COPIES.is_match(file.text()))?;
    Some(file.name().into())
}

fn command_files(tree: &FileTree, project: &Path) -> impl Iterator<Item = ConfigFile> {
    let in_project = COMMAND_FILES.iter().filter_map(move |name| ConfigFile::read_quietly(tree, &project.join(name)));
    in_project.chain(tree.workflows().files.iter().cloned())
}

pub fn has_copy_command(file: &ConfigFile) -> bool {
    file.lines().any(|(line, _)| copies_well_known(line))
}

fn copies_well_known(text: &str) -> bool {
    text.contains("well-known") && COPIES.is_match(text)
}

fn is_script(name: &str) -> bool {
    routes::without_extension(name, SCRIPTS).or(routes::without_extension(name, &["sh", "py", "rb"])).is_some()
}
