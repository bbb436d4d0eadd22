//! One file's old and new content.

use std::path::{Component, Path, PathBuf};

use foldhash::HashSet;

use crate::files;

/// Why a change was not written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("{name} changed while it was being checked, and was left alone")]
    ChangedMeanwhile { name: String },
    #[error(transparent)]
    File(#[from] files::FileError),
}

/// The old and the new content of one document.
#[derive(Clone)]
pub struct Change {
    pub name: String,
    /// A document that was fetched has no path, so its change can only be shown.
    pub path: Option<PathBuf>,
    pub before: String,
    pub after: String,
}

impl Change {
    pub fn of_file(path: PathBuf, before: &str, after: String) -> Self {
        Self { name: path.display().to_string(), path: Some(path), before: before.into(), after }
    }

    /// Drops the changes that reach a file a second time through a symbolic link.
    pub fn once_per_file(changes: &mut Vec<Self>) {
        let mut reached = HashSet::default();
        changes.retain(|change| change.path.as_ref().is_none_or(|path| reached.insert(files::real_path(path))));
    }

    /// A unified diff. That of a file applies with `git apply -p0`.
    pub fn diff(&self) -> String {
        self.diff_with_context(3)
    }

    pub fn diff_with_context(&self, context: usize) -> String {
        let name = self.path.as_deref().map_or_else(|| self.name.clone(), name_for_git);
        let is_new = self.path.as_ref().is_some_and(|path| !path.exists());
        if is_new && self.after.is_empty() {
            // A diff has no way to spell an empty file, and a marker such as .nojekyll may as well hold a line.
            return format!("--- /dev/null\n+++ {name}\n@@ -0,0 +1 @@\n+\n");
        }
        let old_name = if is_new { "/dev/null" } else { &name };
        crate::text::diff_with_context(old_name, &self.before, &name, &self.after, context)
    }

    /// Writes them all, unless it is plain beforehand that one cannot be.
    pub fn write_all(changes: &[Self], mut on_written: impl FnMut(&Self)) -> Result<(), WriteError> {
        for path in changes.iter().filter_map(|change| change.path.as_deref()) {
            files::check_links(path)?;
        }
        for change in changes {
            change.write()?;
            on_written(change);
        }
        Ok(())
    }

    /// Refuses a file that changed since it was read.
    fn write(&self) -> Result<(), WriteError> {
        let Some(path) = &self.path else { return Ok(()) };
        let current = std::fs::read(path).unwrap_or_default();
        // A file that is a link to another may have been written already.
        if current == self.after.as_bytes() && path.exists() {
            return Ok(());
        }
        if current != self.before.as_bytes() {
            return Err(WriteError::ChangedMeanwhile { name: self.name.clone() });
        }
        Ok(files::replace(path, self.after.as_bytes())?)
    }
}

/// Git takes no absolute path, no `.` or `..` and no link. A file that is not below the working directory is named from
/// its repository's root.
fn name_for_git(path: &Path) -> String {
    let real = files::real_path(path);
    let here = std::env::current_dir().and_then(|here| here.canonicalize());
    let below_here = here.ok().and_then(|here| real.strip_prefix(here).ok());
    let in_repository = || real.strip_prefix(files::repository_root(&real)?).ok();
    let parts =
        below_here.or_else(in_repository).unwrap_or(path).components().filter(|part| *part != Component::CurDir);
    let name = PathBuf::from_iter(parts).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if !name.contains(|c: char| c.is_control() || matches!(c, '"' | '\\')) {
        // The tab shows where a name with spaces ends.
        return if name.contains(' ') { name + "\t" } else { name };
    }
    let quoted = |byte: u8| match byte {
        b' '..=b'~' if !matches!(byte, b'"' | b'\\') => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(name.bytes().map(quoted)))
}
