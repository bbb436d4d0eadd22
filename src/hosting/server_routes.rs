//! The routes of a server written in Python or JavaScript, found as literal paths in its source.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::patterns::Pattern;
use super::published::NEVER_PUBLISHED;
use super::routes::{self, Routes, SCRIPTS};
use super::tree::{EntryKind, FileTree};
use crate::document::decode;
use crate::text;

const MAX_FILES: usize = 5_000;
const MAX_FILE_SIZE: usize = 512 << 10;
const MAX_TOTAL_SIZE: usize = 32 << 20;
const MAX_ROUTES: usize = 10_000;

const STRING: &str = r#"r?["'`]([^"'`\n]+)["'`]"#;

static STRINGS: LazyLock<Regex> = LazyLock::new(|| text::pattern(STRING));

/// The ways in which a route is declared. A client's `get("/path")` differs in that no handler follows the path.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let space = r"[ \t\r\n]*";
    let decorator = format!(r"(?:@[A-Za-z_.]+|createFileRoute)\({space}(?:path ?= ?)?{STRING}");
    let method = r"(?:\.(?:get|all|route|use|mount|add_[a-z_]+)|path|Route)";
    let call = format!(r"{method}\({space}(?:{STRING}|\[[^\[\]]*\]){space},{space}[A-Za-z_(\[]");
    let comparison = format!(r"(?:(?:path|pathname|url) ?===? ?|case ){STRING}");
    text::pattern(&format!("{decorator}|{call}|{comparison}"))
});

/// `{name}` and `<name>`, as Python's frameworks write a placeholder.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"\{[^{}/]*\}|<[^<>/]*>"));

pub fn find(tree: &FileTree, folder: &Path) -> Routes {
    let mut found = Vec::new();
    let mut total_size = 0;
    for name in tree.files_below(folder).into_iter().filter(|name| is_server_source(name)).take(MAX_FILES) {
        let file = folder.join(name);
        if tree.kind(&file) != Some(EntryKind::File) {
            continue;
        }
        let Ok(bytes) = tree.read(&file, MAX_FILE_SIZE) else { continue };
        total_size += bytes.len();
        if total_size > MAX_TOTAL_SIZE || found.len() > MAX_ROUTES {
            break;
        }
        found.extend(declared_in(&decode(&bytes)).into_iter().map(|pattern| (pattern, file.clone())));
    }
    let mut routes = Routes::default();
    for (pattern, file) in found {
        routes.add(pattern, file);
    }
    routes
}

fn is_server_source(path: &str) -> bool {
    let Some(stem) = routes::without_extension(path, SCRIPTS).or(path.strip_suffix(".py")) else { return false };
    let name = stem.rsplit('/').next().unwrap_or_default();
    let is_test = name.starts_with("test_") || [".test", ".spec", "_test"].iter().any(|ending| name.ends_with(ending));
    !is_test && !name.ends_with(".min") && !path.split('/').any(|folder| NEVER_PUBLISHED.contains(&folder))
}

fn declared_in(source: &str) -> Vec<Pattern> {
    let mut patterns = Vec::new();
    // FastAPI has this route unless it is told otherwise.
    if source.contains("FastAPI(") {
        patterns.push(Pattern::exact("/openapi.json"));
    }
    for declaration in DECLARATION.find_iter(source).map(|found| found.as_str()) {
        let paths = STRINGS.captures_iter(declaration).map(|found| found.extract::<1>());
        patterns.extend(paths.filter_map(|(_, [path])| route_pattern(declaration, path)));
    }
    patterns
}

fn route_pattern(declaration: &str, written: &str) -> Option<Pattern> {
    // Django's routes have no leading slash, and may be regular expressions.
    let path = if declaration.starts_with("path(") {
        format!("/{}", written.trim_start_matches(['^', '/']).trim_end_matches('$').replace('\\', ""))
    } else {
        written.to_owned()
    };
    let path = PLACEHOLDER.replace_all(&path, ":name");
    // A route that starts with a wildcard is a fallback, or is below a prefix that is not known.
    let below_root = path.strip_prefix('/')?;
    if below_root.is_empty() || below_root.starts_with([':', '*']) {
        return None;
    }
    let mut pattern = Pattern::with_splats(path.trim_end_matches('/'));
    if declaration.starts_with(".use(") || declaration.starts_with(".mount(") {
        pattern.optional_rest("rest");
    }
    Some(pattern.with_optional_slash())
}
