//! Why the engine could not do what it was asked. Each error keeps its parts, and `Display` words and masks them.

use std::path::PathBuf;
use std::sync::Arc;

use super::linter::OptionsError;
use super::sources::SourceError;
use crate::error::Error;
use crate::target::{Masked, TargetError};
use crate::{secrets, text};

/// The error of an earlier stage. It is shared because a failure to set up the network is given to every target.
pub type StageError = Arc<dyn std::error::Error + Send + Sync>;

/// A failure that leaves no report. A broken site is not one: it gives a report with findings.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error("{flag}: {cause}")]
    TargetOfOption { flag: &'static str, cause: TargetError },
    #[error(transparent)]
    Options(#[from] OptionsError),
    /// The network options cannot be honoured on this machine.
    #[error("{0}")]
    NetworkSetup(StageError),
    /// A local file or folder cannot be read.
    #[error("{0}")]
    Input(StageError),
    #[error("--against takes a file or a target, not standard input")]
    AgainstStandardInput,
    #[error("--against: no catalog was read from {target}{}", in_parentheses(.request))]
    NoEarlierCatalog { target: Masked, request: Option<FailedRequest> },
    #[error("{}:{line}: this is not a usable snapshot: {}", .path.display(), text::shorten_quotes(.cause))]
    DamagedSnapshot { path: PathBuf, line: usize, cause: String },
    /// The issuer may have repeated a secret, so `cause` must be masked already.
    #[error("cannot get a token for {server}, because {cause}")]
    NoToken { server: Masked, cause: String },
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error("cannot start a thread: {0}")]
    CannotStartThread(std::io::Error),
    #[error("the run has ended")]
    Cancelled,
    #[error("an internal error left a target unchecked")]
    Panicked,
}

/// A request that gave no catalog.
#[derive(Debug)]
pub struct FailedRequest {
    pub url: Masked,
    /// The server may have repeated a secret, so this text must be masked already.
    pub cause: String,
}

fn in_parentheses(request: &Option<FailedRequest>) -> String {
    match request {
        Some(FailedRequest { url, cause }) => format!(" ({url}: {cause})"),
        None => String::new(),
    }
}

pub fn stage_error(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> StageError {
    Arc::from(cause.into())
}

impl EngineError {
    pub fn input(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Input(stage_error(cause))
    }
}

/// This is the edge of the library. A caller can read the variant's text directly, so the text is masked here.
impl From<EngineError> for Error {
    fn from(error: EngineError) -> Self {
        let message = secrets::mask_patterns(&error.to_string()).into_owned();
        match error {
            EngineError::Target(_) | EngineError::TargetOfOption { .. } | EngineError::AgainstStandardInput => {
                Self::Target(message)
            }
            EngineError::Options(_) | EngineError::NetworkSetup(_) => Self::Options(message),
            EngineError::Input(_)
            | EngineError::NoEarlierCatalog { .. }
            | EngineError::DamagedSnapshot { .. }
            | EngineError::NoToken { .. }
            | EngineError::Source(_) => Self::Input(message),
            EngineError::CannotStartThread(_) | EngineError::Cancelled | EngineError::Panicked => {
                Self::Internal(message)
            }
        }
    }
}
