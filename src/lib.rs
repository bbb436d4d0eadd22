//! Checks everything that a domain advertises through Agentic Resource Discovery.
//!
//! The stable interfaces are the command line and its reports. [`run`] is the command, for programs that embed it.

mod cli;
mod collect;
mod document;
mod files;
mod fix;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod invariants;
mod options;
mod report;
mod rules;
mod schema;
mod secrets;
mod site;
mod spec;
mod suppress;
mod target;
mod text;
mod transport;
mod trust;

pub use cli::run;
