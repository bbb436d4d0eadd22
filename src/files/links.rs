//! Symbolic and hard links: where they let a write land, and which names are one file.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use super::{FileError, MAX_LINKS, Repository, real_path, repository_root};

/// A value that is the same for every name of one file, whether or not the file exists yet.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    Inode(u64, u64),
    Path(PathBuf),
}

impl Identity {
    pub fn of(path: &Path) -> Self {
        let inode = path.metadata().ok().and_then(|metadata| Self::of_metadata(&metadata));
        inode.unwrap_or_else(|| Self::Path(real_path(path)))
    }

    #[cfg(unix)]
    pub(super) fn of_metadata(metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        Some(Self::Inode(metadata.dev(), metadata.ino()))
    }

    #[cfg(not(unix))]
    pub(super) fn of_metadata(_: &Metadata) -> Option<Self> {
        None
    }
}

/// The real location of each symbolic link that is followed on the way to a path.
pub(super) fn followed(path: &Path) -> Vec<PathBuf> {
    let Ok(absolute) = std::path::absolute(path) else { return Vec::new() };
    let mut links = Vec::new();
    let mut waiting = vec![absolute];
    while links.len() < MAX_LINKS
        && let Some(path) = waiting.pop()
    {
        for step in path.ancestors() {
            let Ok(target) = step.read_link() else { continue };
            let (Some(folder), Some(name)) = (step.parent(), step.file_name()) else { continue };
            let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
            let link = folder.join(name);
            if !links.contains(&link) {
                links.push(link);
                waiting.push(folder.join(target));
            }
        }
    }
    links
}

/// Anyone can add a link in a pull request, so one in a repository may lead a write only to the working tree.
pub fn check_links(path: &Path) -> Result<(), FileError> {
    for link in followed(path) {
        let Some(root) = link.parent().and_then(repository_root) else { continue };
        let link = link.strip_prefix(root).unwrap_or(&link).to_owned();
        if (Repository { root: root.join(".git") }).holds(path) {
            return Err(FileError::LinkIntoGit { path: path.into(), link });
        }
        if !Repository::around(root).holds(path) {
            return Err(FileError::LinkOutOfRepository { path: path.into(), link });
        }
    }
    Ok(())
}
