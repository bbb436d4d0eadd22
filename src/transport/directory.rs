//! A folder's files by their URLs, with no host in between. Nothing hidden or outside it is opened.

use std::io;
use std::path::{Path, PathBuf};

use crate::hosting::{FileLookup, OpenError, PublishedFolder, Request};

/// Finds and reads the files of a folder by their URL paths.
pub struct Directory(PublishedFolder);

impl Directory {
    pub fn open(root: &Path) -> Result<Self, OpenError> {
        Ok(Self(PublishedFolder::open(root)?))
    }

    /// The file that a URL's path and query name below the root, if it is there.
    pub fn find(&self, below_root: &str) -> Option<PathBuf> {
        let file = self.0.plain_file(&Request::new("", below_root).decoded())?;
        match self.0.look_up(&file) {
            FileLookup::File(_) => Some(self.0.shown(&file)),
            _ => None,
        }
    }

    /// Reads at most `limit` bytes and one more.
    pub fn read(&self, below_root: &str, limit: usize) -> io::Result<Option<Vec<u8>>> {
        let Some(path) = self.find(below_root) else { return Ok(None) };
        Ok(Some(self.0.tree.read(&path, limit)?.into()))
    }
}
