//! Maps a URL's path to a file in the published folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::OpenError;
use super::answer::ReplyCause;
use super::tree::{EntryKind, FileTree, Overlay, has_hidden_part, is_hidden};

/// The folder whose files a host serves.
#[derive(Clone)]
pub struct PublishedFolder {
    pub tree: Arc<FileTree>,
    /// The folder's absolute path, with links resolved.
    pub root: PathBuf,
}

/// What a path leads to.
#[derive(Debug, PartialEq, Eq)]
pub enum FileLookup {
    File(PathBuf),
    /// The file exists, but it is hidden and so is never read.
    Hidden,
    /// A link to elsewhere in the repository, which a build may turn into a copy.
    Linked,
    Nothing,
}

impl PublishedFolder {
    /// Opens exactly this folder, without searching inside it for a published one.
    pub fn open(typed: &Path) -> Result<Self, OpenError> {
        let tree = FileTree::open(typed, Overlay::default())?;
        Ok(Self { root: tree.target().into(), tree: Arc::new(tree) })
    }

    /// Looks up a decoded path that starts with a slash.
    pub fn look_up(&self, path: &str) -> FileLookup {
        if path.ends_with('/') {
            return FileLookup::Nothing;
        }
        let full_path = self.root.join(path.trim_start_matches('/'));
        if self.tree.overlaid(&full_path).is_some() {
            return FileLookup::File(full_path);
        }
        let mut file = self.root.clone();
        let mut kind = EntryKind::Folder;
        let mut hidden = false;
        for name in path.split('/').filter(|name| !name.is_empty()) {
            let Some(&listed) = self.tree.list(&file).get(name) else { return FileLookup::Nothing };
            file.push(name);
            if is_hidden(name) {
                hidden = true;
            }
            kind = match listed {
                EntryKind::Link => match self.through_link(&file) {
                    Ok(kind) => kind,
                    Err(found) => return found,
                },
                plain => plain,
            };
        }
        match kind {
            EntryKind::File if hidden => FileLookup::Hidden,
            EntryKind::File => FileLookup::File(file),
            _ => FileLookup::Nothing,
        }
    }

    /// The kind of entry that a link leads to. If the link may not be followed, the error is the lookup's result.
    fn through_link(&self, link: &Path) -> Result<EntryKind, FileLookup> {
        let real = self.tree.follow(link).ok_or(FileLookup::Nothing)?;
        let Ok(relative) = real.strip_prefix(&self.root) else {
            let is_hidden = real.strip_prefix(self.tree.root()).is_ok_and(has_hidden_part);
            return Err(if is_hidden { FileLookup::Nothing } else { FileLookup::Linked });
        };
        if has_hidden_part(relative) {
            Err(FileLookup::Nothing)
        } else if real.is_file() {
            Ok(EntryKind::File)
        } else if real.is_dir() {
            Ok(EntryKind::Folder)
        } else {
            Err(FileLookup::Nothing)
        }
    }

    /// Whether the host has a file to serve at this path, even a hidden one.
    pub fn has(&self, path: &str) -> bool {
        matches!(self.look_up(path), FileLookup::File(_) | FileLookup::Hidden)
    }

    /// Whether a new file could go at this path: nothing is there, and the way to it leads through no link that
    /// [`Self::look_up`] refuses.
    pub fn is_vacant(&self, path: &str) -> bool {
        if self.look_up(path) != FileLookup::Nothing {
            return false;
        }
        let mut place = self.root.clone();
        for name in path.split('/').filter(|name| !name.is_empty()) {
            place.push(name);
            let Ok(entry) = place.symlink_metadata() else { return true };
            let is_folder =
                if entry.is_symlink() { self.through_link(&place) == Ok(EntryKind::Folder) } else { entry.is_dir() };
            if !is_folder {
                return false;
            }
        }
        false
    }

    /// The file that any static server would give: the path itself, its `index.html`, or the path with `.html` added.
    pub fn plain_file(&self, path: &str) -> Option<String> {
        let stem = path.trim_end_matches('/');
        [stem.to_owned(), format!("{stem}/index.html"), format!("{stem}.html")].into_iter().find(|file| self.has(file))
    }

    /// Explains why a path has no file although the user may see one there.
    pub fn explain_absence(&self, path: &str) -> Option<ReplyCause> {
        /// Larger folders are not searched for each missing file.
        const MAX_NAMES: usize = 2000;
        let cause = |effect, advice| Some(ReplyCause { place: None, effect, advice });
        let mut folder = self.root.clone();
        for name in path.split('/').filter(|name| !name.is_empty()) {
            let listing = self.tree.list(&folder);
            folder.push(name);
            match listing.get(name) {
                Some(EntryKind::Link) if self.through_link(&folder).is_err() => {
                    return cause(
                        "its link leads to no file of this folder that may be read",
                        "Put a copy of the file in place of the link.",
                    );
                }
                Some(_) => {}
                None if listing.keys().take(MAX_NAMES).any(|other| other.eq_ignore_ascii_case(name)) => {
                    return cause(
                        "the name on disk is in another letter case",
                        "Spell the URL exactly as the file is named.",
                    );
                }
                None => break,
            }
        }
        None
    }

    /// The path to report, whether or not the file is there.
    pub fn shown(&self, path: &str) -> PathBuf {
        let folder = self.tree.shown(&self.root);
        let relative = path.trim_start_matches('/');
        if folder == *"." { relative.into() } else { folder.join(relative) }
    }
}
