//! Fuzzes the parser that `PARSER` names. One binary serves all, so the library is linked once.

#![no_main]

use std::sync::LazyLock;

use ard_lint::invariants;

static INVARIANT: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("PARSER").as_deref() {
    Ok("json") => invariants::json,
    Ok("yaml") => invariants::yaml,
    Ok("link-header") => invariants::link_header,
    Ok("robots") => invariants::robots,
    Ok("urn") => invariants::urn,
    Ok("txt") => invariants::txt,
    Ok("host-files") => invariants::host_files,
    Ok("host-patterns") => invariants::host_patterns,
    Ok("calls") => invariants::calls_file,
    Ok("snapshot") => invariants::snapshot,
    _ => {
        panic!("set PARSER to json, yaml, calls, host-files, host-patterns, link-header, robots, snapshot, urn or txt")
    }
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| INVARIANT(bytes));
