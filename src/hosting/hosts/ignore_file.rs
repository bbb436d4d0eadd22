//! Lists of files that an upload leaves out, in the syntax of `.gitignore`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::ConfigLoader;
use crate::document::Place;
use crate::hosting::answer::{UnknownAnswer, UnknownKind};
use crate::hosting::build::Stage;
use crate::hosting::config::ConfigFile;
use crate::hosting::fix::{DropCheck, DroppedFile};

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
        let ignore_file = if is_within_limits(&file) { Self::parse(&file, published, loader.stage) } else { None };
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

    fn parse(file: &ConfigFile, published: &Path, stage: Option<Stage>) -> Option<Self> {
        let is_folder = true;
        let all_lines = Self::of_lines(file, file.lines(), published)?;
        let is_taken_back = all_lines.matcher.matched_path_or_any_parents(published, is_folder).is_whitelist();
        if stage == Some(Stage::Source) || is_taken_back {
            return Some(all_lines);
        }
        // A built folder is often ignored as a whole, because the host builds it anew.
        Self::of_lines(file, file.lines().filter(|(line, _)| !ignores_whole_folder(line, published)), published)
    }

    fn of_lines<'a>(
        file: &ConfigFile,
        lines: impl Iterator<Item = (&'a str, Range<usize>)>,
        published: &Path,
    ) -> Option<Self> {
        let mut builder = GitignoreBuilder::new(".");
        let mut places = HashMap::default();
        for (line, span) in lines {
            // An invalid pattern matches nothing, as in Git.
            if builder.add_line(None, line).is_ok() {
                places.insert(line.to_owned(), file.place(span));
            }
        }
        Some(Self { matcher: builder.build().ok()?, places, published: published.into() })
    }

    /// Whether the upload leaves out a file, given by its path in the published folder.
    pub fn drops(&self, file: &str) -> DropCheck {
        let path = self.published.join(file.trim_start_matches('/'));
        if path.as_os_str().len() > MAX_PATH_LENGTH {
            let reason = format!("a path of more than {MAX_PATH_LENGTH} bytes is not compared with an ignore file");
            return Err(UnknownAnswer { source: UnknownKind::Limit, reason });
        }
        let Some(place) = self.ignoring_pattern(&path).and_then(|pattern| self.places.get(pattern)) else {
            return Ok(None);
        };
        let help = format!(
            "Narrow that line of {}, or remove it. A `!` line takes a file back only if no folder above it is ignored.",
            place.document.address.uri
        );
        Ok(Some(dropped_by(place, help)))
    }

    /// The folders are tried from the top down, because `!` cannot take back a file whose folder is ignored.
    fn ignoring_pattern(&self, file: &Path) -> Option<&str> {
        let mut path = PathBuf::new();
        for name in file {
            path.push(name);
            let is_folder = path != file;
            if let ignore::Match::Ignore(pattern) = self.matcher.matched(&path, is_folder) {
                return Some(pattern.original());
            }
        }
        None
    }
}

/// A file that the ignore rule on this line keeps out.
pub fn dropped_by(line: &Place, help: String) -> DroppedFile {
    DroppedFile::new("ignore", "an ignore rule keeps it out of the upload", help).at(line.clone())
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
