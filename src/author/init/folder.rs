//! The site's folder, as far as `init` may read and write it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use url::Url;

use super::EditError;
use crate::files::Repository;
use crate::web::below;

/// The folder that is served at the URL `base`.
pub struct Folder<'a> {
    pub root: &'a Path,
    pub base: &'a Url,
    repository: Repository,
}

impl<'a> Folder<'a> {
    /// `project` is the folder that the user named, which is `root` or holds it.
    pub fn open(project: &Path, root: &'a Path, base: &'a Url) -> Result<Self, EditError> {
        root.read_dir().map_err(|error| EditError::UnreadableFolder { path: root.into(), error })?;
        Ok(Self { root, base, repository: Repository::around(project) })
    }

    /// The file that a URL of the site stands for, whether or not it is there.
    pub fn path_of(&self, url: &Url) -> Option<PathBuf> {
        let below_root = below(self.base, url)?.split(['?', '#']).next()?;
        let mut path = self.root.to_owned();
        for segment in below_root.split('/') {
            let name = percent_decode_str(segment).decode_utf8().ok()?;
            let is_served = !name.contains(['/', '\\', ':']) && (!name.starts_with('.') || name == ".well-known");
            if !is_served {
                return None;
            }
            path.push(&*name);
        }
        Some(path)
    }

    /// `None` if the file is not there. One that cannot be edited without loss is an error.
    pub fn read(&self, path: &Path) -> Result<Option<String>, EditError> {
        if !self.repository.holds(path) {
            return Err(EditError::OutsideFolder(path.into()));
        }
        if path.exists() && !path.is_file() {
            return Err(EditError::NotAFile(path.into()));
        }
        match std::fs::read_to_string(path) {
            Ok(text) => Ok(Some(text)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) if error.kind() == ErrorKind::InvalidData => Err(EditError::NotUtf8(path.into())),
            Err(error) => Err(EditError::UnreadableFile { path: path.into(), error }),
        }
    }
}
