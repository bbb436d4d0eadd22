//! The user's own files: reading settings, and writing whole or not at all.

mod links;
mod write;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

pub use links::{Identity, check_links};
pub use write::{Destination, pause_writes, replace};

use crate::document::decode;
use crate::text;

/// The largest configuration, baseline, snapshot or list that is read.
pub const MAX_SIZE: usize = 64 << 20;
/// The most symbolic links that are followed for one path, as on Linux.
const MAX_LINKS: usize = 40;

/// Why one of the user's files cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot read {}: {cause}", .path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} is larger than the limit of {}", .path.display(), text::size(MAX_SIZE))]
    TooLarge { path: PathBuf },
    #[error("cannot write {}: {cause}", .path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error(
        "cannot write {}: {cause}; it may be damaged, and all of its new content is in {}",
        .path.display(),
        .copy.display()
    )]
    PartlyWritten { path: PathBuf, cause: io::Error, copy: PathBuf },
    #[error("will not write {}: the link {} leads into .git", .path.display(), .link.display())]
    LinkIntoGit { path: PathBuf, link: PathBuf },
    #[error("will not write {}: the link {} leads out of the repository", .path.display(), .link.display())]
    LinkOutOfRepository { path: PathBuf, link: PathBuf },
}

/// Reads at most `limit` bytes and one more, so that the caller can tell that there was more.
pub fn read_limited(reader: impl Read, expected: u64, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected.min(limit as u64) as usize + 1);
    reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads a configuration, baseline or list. The path `-` means standard input.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    let bytes = if path == "-" {
        read_limited(io::stdin(), 0, MAX_SIZE)
    } else {
        File::open(path).and_then(|file| read_limited(file, 0, MAX_SIZE))
    };
    let bytes = bytes.map_err(|cause| FileError::Unreadable { path: path.into(), cause })?;
    if bytes.len() > MAX_SIZE {
        return Err(FileError::TooLarge { path: path.into() });
    }
    Ok(decode(&bytes))
}

pub fn repository_root(from: &Path) -> Option<&Path> {
    from.ancestors().find(|folder| folder.join(".git").exists())
}

/// The tree that files from a pull request must stay inside.
#[derive(Clone, Debug)]
pub struct Repository {
    root: PathBuf,
}

impl Repository {
    /// The repository that holds a folder. Outside any, the folder itself.
    pub fn around(folder: &Path) -> Self {
        let folder = Path::new(".").join(folder);
        let real = folder.canonicalize().unwrap_or_else(|_| real_path(&folder));
        Self { root: repository_root(&real).unwrap_or(&real).into() }
    }

    /// The root's absolute path, with links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether a path, with its links followed, is inside. It need not exist yet.
    pub fn holds(&self, path: &Path) -> bool {
        let real = real_path(path);
        for ancestor in real.ancestors() {
            let Ok(existing) = ancestor.canonicalize() else { continue };
            // A `..` in the part that does not exist yet could still lead out.
            let missing = real.strip_prefix(ancestor).unwrap_or(&real);
            let only_descends = missing.components().all(|part| matches!(part, Component::Normal(_)));
            return existing.starts_with(&self.root) && only_descends;
        }
        false
    }
}

/// Where a path leads once links are followed, whether or not a file is there yet.
pub fn real_path(path: &Path) -> PathBuf {
    let mut target = path.to_owned();
    for _ in 1..MAX_LINKS {
        let Some(next) = link_target(&target) else { break };
        target = next;
    }
    let target = std::path::absolute(target).unwrap_or_else(|_| path.into());
    if let Some(folder) = target.parent()
        && let Some(name) = target.file_name()
        && let Ok(real_folder) = folder.canonicalize()
    {
        return real_folder.join(name);
    }
    target
}

/// Where a symbolic link points, or `None` if the path is not one.
fn link_target(link: &Path) -> Option<PathBuf> {
    Some(link.parent()?.join(link.read_link().ok()?))
}
