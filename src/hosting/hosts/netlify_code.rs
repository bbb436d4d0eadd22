//! The URLs of Netlify's functions and edge functions.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::ConfigLoader;
use crate::hosting::config::{ConfigFile, Setting};
use crate::hosting::patterns::Pattern;
use crate::hosting::routes::{self, Routes, SCRIPTS};

/// The most files in a folder that are searched for a `path`.
const MAX_FUNCTIONS: usize = 500;

/// The `path` or `pattern` in a function's exported `config`.
static DECLARED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s-u)export\s+const\s+config\b(?u:.*?)\b(?:path|pattern)\s*:\s*(\[(?u:[^\]]*)\]|(?u:[^,}\n]*))")
        .expect("a valid pattern")
});

/// Adds the code that has a path of its own to the loader, and gives the functions at their default URLs.
pub fn load(loader: &mut ConfigLoader, base: &Path, settings: Option<&Setting>) -> Routes {
    let setting = |table, name| settings?.get(table)?.text(name);
    let folder = |named: Option<&str>, default| loader.tree.resolve(base, named.unwrap_or(default));
    let functions = folder(setting("functions", "directory").or(setting("build", "functions")), "netlify/functions");
    let edge = folder(setting("build", "edge_functions"), "netlify/edge-functions");
    let functions = entry_points(loader, functions);
    let edge = entry_points(loader, edge);

    let mut by_name = Routes::default();
    for (name, file) in &functions {
        let url = format!("/.netlify/functions/{name}");
        by_name.add(Pattern::exact(&url), file.clone());
        by_name.add(Pattern::with_splats(&format!("{url}/*")), file.clone());
    }
    for (_, file) in functions.iter().chain(&edge) {
        for pattern in declared_paths(loader, file) {
            loader.code_first.add(pattern, file.clone());
        }
    }
    let edge_rules = settings.map(|settings| settings.list("edge_functions")).unwrap_or_default();
    for rule in edge_rules {
        let named = edge.iter().find(|(name, _)| Some(name.as_str()) == rule.text("function"));
        let file = named.map_or_else(|| loader.base.join("netlify.toml"), |(_, file)| file.clone());
        loader.code_first.add(code_pattern(rule.text("path").unwrap_or("/*")), file);
    }
    by_name
}

/// Each function's name and file: `name.js`, `name/name.js` or `name/index.js`.
fn entry_points(loader: &ConfigLoader, folder: Option<PathBuf>) -> Vec<(String, PathBuf)> {
    let Some(folder) = folder else { return Vec::new() };
    let entry_point = |file: String| {
        let stem = routes::without_extension(&file, SCRIPTS).or(file.strip_suffix(".go"))?;
        let name = match stem.split_once('/') {
            None => stem,
            Some((name, inner)) if [name, "index", "main"].contains(&inner) => name,
            Some(_) => return None,
        };
        Some((name.to_owned(), folder.join(&file)))
    };
    loader.tree.files_below(&folder).into_iter().filter_map(entry_point).take(MAX_FUNCTIONS).collect()
}

/// Only quoted paths are understood. Any other value could be any path.
fn declared_paths(loader: &ConfigLoader, file: &Path) -> Vec<Pattern> {
    let Some(source) = ConfigFile::read_quietly(loader.tree, file) else { return Vec::new() };
    let Some(declared) = DECLARED.captures(source.text()) else { return Vec::new() };
    let quoted = declared[1].split(['"', '\'', '`']).skip(1).step_by(2);
    let paths: Vec<Pattern> = quoted.filter(|path| path.starts_with('/')).map(code_pattern).collect();
    if paths.is_empty() { vec![code_pattern("/*")] } else { paths }
}

/// Translates a function's path. From the first segment with a group or a modifier on, it is taken to match anything.
fn code_pattern(path: &str) -> Pattern {
    let Some(special) = path.find(['(', '{', '?', '+', '$']) else {
        return Pattern::with_splats(path).with_optional_slash();
    };
    let segment_start = path[..special].rfind('/').unwrap_or(0);
    Pattern::with_splats(&format!("{}*", &path[..segment_start]))
}
