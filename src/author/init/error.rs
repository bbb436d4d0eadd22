//! Why `init` cannot edit a file.

use std::io;
use std::path::PathBuf;

use crate::files::FileError;
use crate::text;

/// Why a file or folder of the site cannot be edited without loss.
#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error(transparent)]
    Link(#[from] FileError),
    #[error("cannot read {}: {error}", .path.display())]
    UnreadableFile { path: PathBuf, error: io::Error },
    #[error("{} is no file of the site, or is reached through a link that leaves the site's files", .0.display())]
    NotAFileOfTheSite(PathBuf),
    #[error("{} is larger than the limit of {} (--max-size)", .path.display(), text::size(*.limit))]
    TooLarge { path: PathBuf, limit: usize },
    #[error("a file at {path} could hide the real one: {reason}")]
    AnsweredElsewhere { path: &'static str, reason: String },
    #[error("{} cannot be edited without changing more than is meant", .0.display())]
    FailedCheck(PathBuf),
    #[error("{} would change again in every run, so nothing was written", .0)]
    NeverSettles(String),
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
