//! Checks everything that a domain advertises through Agentic Resource Discovery.
//!
//! [`Linter`] checks a site from your own tokio runtime, and gives a [`Report`] that serialises as the JSON report does.
//! [`run`] is the whole command.

#![warn(missing_docs)]

mod author;
mod calls;
mod cli;
mod clock;
mod collect;
mod document;
mod engine;
mod error;
mod facts;
mod files;
mod hosting;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod invariants;
mod limits;
mod named;
mod options;
mod parallel;
mod policy;
mod profiles;
mod report;
mod rules;
mod schema;
mod secrets;
mod site;
mod surface;
mod target;
#[doc(hidden)]
pub mod testing;
mod text;
#[allow(missing_docs, reason = "it is public only through `testing`")]
mod transport;
mod trust;
mod web;

pub use cli::run;
pub use engine::{Linter, LinterOptions};
pub use error::Error;
pub use report::{Finding, Report};
pub use rules::Severity;
