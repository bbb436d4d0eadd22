//! Why a target could not be collected.

use std::io;
use std::path::PathBuf;

use crate::hosting::OpenError;
use crate::text::quote;

/// Local input that cannot be used. What a server does wrong is never one of these: it is recorded in the site.
#[derive(Debug, thiserror::Error)]
pub enum CollectError {
    #[error("cannot read {}: {cause}", .path.display())]
    UnreadableFile { path: PathBuf, cause: io::Error },
    #[error("cannot read standard input: {0}")]
    UnreadableStdin(io::Error),
    #[error("cannot start {}: {cause}. After `--`, give the program and each of its arguments as separate words", quote(&.program.to_string_lossy()))]
    CannotStart { program: PathBuf, cause: io::Error },
    #[error(transparent)]
    UnusableDirectory(#[from] OpenError),
    #[error("--expect: {} holds no catalog to compare with; name the folder that is deployed", .0.display())]
    NoCatalogInBuild(PathBuf),
}
