//! The library's public error. A broken site is not an error: it gives a report with findings.
//!
//! Inside the crate, errors are typed and carry their parts. `engine/error.rs` turns them into this one.

use std::fmt;

/// Why there is no report. Its text never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The target is no domain, URL or existing path.
    Target(String),
    /// A local file or folder cannot be read, or is not what it should be.
    Input(String),
    /// An option is wrong, or cannot be honoured on this machine.
    Options(String),
    /// The machine ran short of something, or ard-lint has a defect.
    Internal(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Target(message) | Self::Input(message) | Self::Options(message) | Self::Internal(message)) = self;
        f.write_str(&crate::text::shorten_quotes(&crate::secrets::mask_patterns(message)))
    }
}

impl std::error::Error for Error {}

impl From<Error> for String {
    fn from(error: Error) -> Self {
        error.to_string()
    }
}
