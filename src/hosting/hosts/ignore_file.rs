//! Lists of files that an upload leaves out, in the syntax of `.gitignore`.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::ConfigLoader;
use crate::document::Place;
use crate::hosting::config::ConfigFile;
use crate::hosting::fix::DroppedFile;

// Matching takes time in proportion to the length of the patterns times that of the path, so both are limited.
const MAX_TOTAL_LENGTH: usize = 16 << 10;
const MAX_LINE_LENGTH: usize = 512;
const MAX_PATH_LENGTH: usize = 512;

/// An `.assetsignore` or a `.vercelignore`.
pub struct IgnoreFile {
    matcher: Gitignore,
    /// The place of each pattern, by its text.
    places: HashMap<String, Place>,
    /// The path from the ignore file's folder to the published one.
    published: PathBuf,
}

impl IgnoreFile {
    /// Returns `None` if the file is missing, is not in or above the published folder, or exceeds the limits.
    pub fn load(loader: &mut ConfigLoader, path: &Path) -> Option<Self> {
        let published = loader.folder.root.strip_prefix(path.parent()?).ok()?;
        let file = loader.read(path)?;
        let ignore_file = if is_within_limits(&file) { Self::parse(&file, published) } else { None };
        if ignore_file.is_none() {
            let message = format!("{} was not read: its patterns are too long or too intricate", file.name());
            let help = format!(
                "Keep each pattern within {MAX_LINE_LENGTH} bytes, and all of them within {} KiB.",
                MAX_TOTAL_LENGTH >> 10
            );
            loader.report(file.problem(0..0, message, &help));
        }
        ignore_file
    }

    fn parse(file: &ConfigFile, published: &Path) -> Option<Self> {
        let mut builder = GitignoreBuilder::new(".");
        let mut places = HashMap::default();
        for (line, span) in file.lines() {
            // A built folder is often ignored as a whole, because the host builds it anew.
            if ignores_whole_folder(line, published) {
                continue;
            }
            // An invalid pattern matches nothing, as in Git.
            if builder.add_line(None, line).is_ok() {
                places.insert(line.to_owned(), file.place(span));
            }
        }
        Some(Self { matcher: builder.build().ok()?, places, published: published.into() })
    }

    /// Whether the upload leaves out a file, given by its path in the published folder.
    pub fn drops(&self, file: &str) -> Option<DroppedFile> {
        let place = self.places.get(self.ignoring_pattern(file)?)?;
        Some(DroppedFile {
            key: "ignore",
            why: "an ignore rule keeps it out of the upload",
            place: Some(place.clone()),
            help: format!("Narrow that line of {}, or remove it.", place.document.address.uri),
            cure: None,
        })
    }

    /// The folders are tried from the top down, because `!` cannot take back a file whose folder is ignored.
    fn ignoring_pattern(&self, file: &str) -> Option<&str> {
        let mut path = self.published.clone();
        if path.as_os_str().len() + file.len() > MAX_PATH_LENGTH {
            return None;
        }
        let mut names = file.split('/').filter(|name| !name.is_empty()).peekable();
        while let Some(name) = names.next() {
            path.push(name);
            let is_folder = names.peek().is_some();
            if let ignore::Match::Ignore(pattern) = self.matcher.matched(&path, is_folder) {
                return Some(pattern.original());
            }
        }
        None
    }
}

fn is_within_limits(file: &ConfigFile) -> bool {
    let line_lengths = || file.lines().map(|(line, _)| line.len());
    line_lengths().all(|length| length <= MAX_LINE_LENGTH) && line_lengths().sum::<usize>() <= MAX_TOTAL_LENGTH
}

/// Whether a line ignores a folder, one of its parents, or everything in it, as `dist` and `dist/**` do.
fn ignores_whole_folder(line: &str, folder: &Path) -> bool {
    if folder == "" || line.starts_with('!') {
        return false;
    }
    let mut builder = GitignoreBuilder::new(".");
    let folder_pattern = match line.strip_suffix("/**") {
        Some(parent) => format!("/{}", parent.trim_start_matches('/')),
        None => line.to_owned(),
    };
    let Ok(matcher) = builder.add_line(None, &folder_pattern).and_then(|builder| builder.build()) else { return false };
    let is_folder = true;
    matcher.matched_path_or_any_parents(folder, is_folder).is_ignore()
}
