//! The site's folder, as far as `init` may read and write it. It sees the same files as a lint does, so a link from a
//! stranger's pull request shows it nothing more.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use url::Url;

use super::EditError;
use crate::author::Change;
use crate::files;
use crate::hosting::{Deployment, FileLookup, PublishedFolder};
use crate::web::below;

/// The folder that is served at the URL `base`. Its files are named by their decoded paths, which start with a slash.
pub struct Folder<'a> {
    pub deployment: &'a Deployment,
    pub base: &'a Url,
    files: PublishedFolder,
    max_size: usize,
}

impl<'a> Folder<'a> {
    pub fn new(deployment: &'a Deployment, base: &'a Url, max_size: usize) -> Self {
        Self { deployment, base, files: deployment.files.clone(), max_size }
    }

    /// The folder whose `index.html` becomes the home page.
    pub fn of_home_page(&self) -> Self {
        Self { files: self.deployment.home_folder(), ..*self }
    }

    /// The file that a URL of the site stands for, whether or not it is there.
    pub fn path_of(&self, url: &Url) -> Option<String> {
        let below_root = below(self.base, url)?.split(['?', '#']).next()?;
        let mut path = String::new();
        for segment in below_root.split('/') {
            let name = percent_decode_str(segment).decode_utf8().ok()?;
            let is_served = !name.contains(['/', '\\', ':']) && (!name.starts_with('.') || name == ".well-known");
            if !is_served {
                return None;
            }
            path.push('/');
            path.push_str(&name);
        }
        Some(path)
    }

    /// A file's path as the user would type it.
    pub fn shown(&self, path: &str) -> PathBuf {
        self.files.shown(path)
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.has(path)
    }

    /// `None` if the file is not there and may be created. One that cannot be edited without loss is an error.
    pub fn read(&self, path: &str) -> Result<Option<String>, EditError> {
        let shown = self.shown(path);
        // This also covers a link on the way to the folder itself.
        files::check_links(&shown)?;
        let FileLookup::File(file) = self.files.look_up(path) else {
            return if self.files.is_vacant(path) { Ok(None) } else { Err(EditError::NotAFileOfTheSite(shown)) };
        };
        let bytes = match self.files.tree.read(&file, self.max_size) {
            Ok(bytes) => bytes,
            Err(error) => return Err(EditError::UnreadableFile { path: shown, error }),
        };
        if bytes.len() > self.max_size {
            return Err(EditError::TooLarge { path: shown, limit: self.max_size });
        }
        String::from_utf8(bytes.into()).map(Some).map_err(|_| EditError::NotUtf8(shown))
    }

    /// `after` is the result of a checked edit, which is `None` if the check failed.
    pub fn change(&self, path: &str, before: &str, after: Option<String>) -> Result<Change, EditError> {
        match after {
            Some(after) => Ok(Change::of_file(self.shown(path), before, after)),
            None => Err(EditError::FailedCheck(self.shown(path))),
        }
    }
}
