//! Why `init` cannot edit a file.

use std::io;
use std::path::PathBuf;

/// Why a file or folder of the site cannot be edited without loss.
#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("cannot read the directory {}: {error}", .path.display())]
    UnreadableFolder { path: PathBuf, error: io::Error },
    #[error("cannot read {}: {error}", .path.display())]
    UnreadableFile { path: PathBuf, error: io::Error },
    #[error("{} leads out of the directory", .0.display())]
    OutsideFolder(PathBuf),
    #[error("{} is not a file", .0.display())]
    NotAFile(PathBuf),
    #[error("{} is not saved as UTF-8", .0.display())]
    NotUtf8(PathBuf),
    #[error("{name} is no usable catalog: {cause}; mend it, as `ard-lint --fix` may, or remove it")]
    UnusableCatalog { name: String, cause: String },
    #[error("robots.txt counts only at the root of the domain")]
    NotAtRoot,
    #[error("there is no index.html")]
    NoHomePage,
    #[error("index.html has no <head>")]
    NoHead,
}
