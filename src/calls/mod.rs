//! What can be called on a site, and what the user asks to call. `collect/calls` makes the calls.

pub mod arguments;
mod candidates;
pub mod consent;
pub mod file;
pub mod operation;
pub mod plan;
mod unseen;

use serde_json::Value;

pub use candidates::{Action, Candidate, Inventory};
pub use unseen::UnseenTools;

/// Gives a string without its quotes, and any other value as JSON.
pub fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
