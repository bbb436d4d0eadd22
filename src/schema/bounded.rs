//! Runs a stranger's schema under a time limit.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::Schema;
use crate::document::Node;

const MAX_SECONDS: u64 = 5;
const STACK_SIZE: usize = 8 << 20;

/// Why a value could not be checked against a schema.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CheckError {
    #[error("the schema cannot be used: {0}")]
    Unusable(String),
    #[error("the check against the schema did not end within {MAX_SECONDS} s")]
    TimedOut,
}

/// Compiles a schema, and gives the sentences that `describe` makes of it and the value.
pub fn check_within_limit(
    schema: Value,
    value: Node,
    describe: fn(&Schema, Node) -> Vec<String>,
) -> Result<Vec<String>, CheckError> {
    let schema = Schema::foreign(schema).map_err(|cause| CheckError::Unusable(cause.to_string()))?;
    let value = value.handle();
    // A pattern may backtrack for years and cannot be interrupted, so it runs on a thread that can be left behind.
    let (sender, receiver) = mpsc::channel();
    let check = move || {
        let _ = sender.send(describe(&schema, value.node()));
    };
    let started = thread::Builder::new().stack_size(STACK_SIZE).spawn(check);
    started.map_err(|cause| CheckError::Unusable(cause.to_string()))?;
    receiver.recv_timeout(Duration::from_secs(MAX_SECONDS)).map_err(|_| CheckError::TimedOut)
}
