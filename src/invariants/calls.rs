//! What must hold of the reader of the file that `--calls` names.

use std::path::Path;

use crate::calls::file::{SuggestedCall, parse};
use crate::document::decode;

/// A mistake has a line, and a call that was read is the same once it has been written and read again.
pub fn calls_file(bytes: &[u8]) {
    let path = Path::new("calls.toml");
    let calls = match parse(path, decode(bytes)) {
        Ok(calls) => calls,
        Err(error) => return assert!(error.to_string().starts_with("calls.toml:")),
    };
    for call in calls {
        let suggested = SuggestedCall {
            tool: &call.tool,
            entry: call.entry.as_deref(),
            arguments: call.arguments.clone(),
            message: call.message.as_deref(),
            writes: call.writes,
        };
        let written = suggested.to_toml();
        match parse(path, written.clone()) {
            Ok(again) => assert_eq!((&again[0].tool, &again[0].arguments), (&call.tool, &call.arguments), "{written}"),
            // JSON in a string, and dotted keys, can nest deeper than an inline table may.
            Err(error) => assert!(error.to_string().contains("recurs"), "{error} in {written}"),
        }
    }
}

#[test]
fn a_damaged_calls_file_is_refused_or_reads_back() {
    let stored = include_str!("../../fixtures/stored/calls.toml");
    let mut rng = fastrand::Rng::with_seed(7);
    calls_file(stored.as_bytes());
    for _ in 0..1_000 {
        calls_file(&super::generate::mutated(&mut rng, stored));
    }
}
