//! URLs that code answers, known from the names of its files.

use std::path::{Path, PathBuf};

use super::answer::UnknownAnswer;
use super::patterns::{Pattern, RuleList};
use super::script;
use super::tree::FileTree;

pub const SCRIPTS: &[&str] = &["js", "ts", "jsx", "tsx", "mjs", "mts", "cjs"];

/// URL patterns, each with the source file whose code answers it.
#[derive(Debug, Default)]
pub struct Routes(RuleList<PathBuf>);

impl Routes {
    pub fn add(&mut self, pattern: Pattern, file: PathBuf) {
        self.0.push(pattern, file);
    }

    pub fn add_catch_all(&mut self, file: PathBuf) {
        self.add(Pattern::with_splats("*"), file);
    }

    /// Adds middleware for the paths of its literal `matcher`, or else for every path.
    pub fn add_middleware(&mut self, tree: &FileTree, file: PathBuf) {
        let Some(matchers) = script::middleware_matchers(tree, &file) else { return self.add_catch_all(file) };
        for mut pattern in matchers {
            // Middleware may let a request through, so not even a matcher for one path counts as an exact route.
            pattern.wildcard("");
            self.add(pattern, file.clone());
        }
    }

    /// Adds each file below a folder to which `route_of` gives a route.
    pub fn add_folder(&mut self, tree: &FileTree, folder: &Path, route_of: impl Fn(&str) -> Option<String>) {
        for file in tree.files_below(folder) {
            if let Some(route) = route_of(&file) {
                self.add(bracketed(&route), folder.join(file));
            }
        }
    }

    /// Names the code that answers a decoded path. An exact route wins, and otherwise the first that matches.
    pub fn answer(&self, tree: &FileTree, path: &str) -> Option<UnknownAnswer> {
        let mut first_wildcard = None;
        for found in self.0.matching(path) {
            let found = match found {
                Ok(found) => found,
                Err(undecided) => return first_wildcard.or(Some(undecided.into())),
            };
            if found.is_exact() {
                return Some(UnknownAnswer::code(tree, found.rule, found.specificity));
            }
            if first_wildcard.is_none() {
                first_wildcard = Some(UnknownAnswer::code(tree, found.rule, found.specificity));
            }
        }
        first_wildcard
    }
}

/// A file's path without its extension, if that is one of these.
pub fn without_extension<'a>(file: &'a str, extensions: &[&str]) -> Option<&'a str> {
    let (stem, extension) = file.rsplit_once('.')?;
    extensions.contains(&extension).then_some(stem)
}

/// `a/index` is the route `a`.
pub fn without_index(route: &str) -> String {
    if route == "index" {
        return String::new();
    }
    route.strip_suffix("/index").unwrap_or(route).into()
}

/// The route of a file that is named after it. A leading underscore marks a helper.
pub fn named_route(file: &str, extensions: &[&str]) -> Option<String> {
    let is_helper = file.split('/').any(|name| name.starts_with('_'));
    if is_helper {
        return None;
    }
    without_extension(file, extensions).map(without_index)
}

/// Parses the frameworks' common syntax: `[name]` is a segment or a part of one, `[[name]]` an optional segment,
/// `[...name]` any number of them, and `(name)` only groups files.
pub fn bracketed(route: &str) -> Pattern {
    let mut pattern = Pattern::default();
    let is_group = |segment: &str| segment.starts_with('(') && segment.ends_with(')');
    for segment in route.split('/').filter(|segment| !segment.is_empty() && !is_group(segment)) {
        let name = segment.trim_start_matches('[').trim_end_matches(']');
        let is_whole = segment.starts_with('[') && !name.contains(']');
        if is_whole && name.starts_with("...") {
            pattern.wildcard("(?:/.*)?");
        } else if is_whole && segment.starts_with("[[") {
            pattern.wildcard("(?:/[^/]+)?");
        } else {
            pattern.literal("/");
            add_parts(&mut pattern, segment);
        }
    }
    pattern.with_optional_slash()
}

fn add_parts(pattern: &mut Pattern, segment: &str) {
    let mut rest = segment;
    while let Some((before, inside)) = rest.split_once('[')
        && let Some((name, after)) = inside.split_once(']')
    {
        pattern.literal(before);
        pattern.wildcard(if name.contains("...") { ".*" } else { "[^/]+" });
        rest = after.trim_start_matches(']');
    }
    pattern.literal(rest);
}
