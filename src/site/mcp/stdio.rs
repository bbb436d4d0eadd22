//! What a server did that was started as a program, and spoke over its standard input and output.

use std::sync::Arc;

use url::Url;

use super::Handshake;
use crate::document::{Address, Document};
use crate::transport::ProcessEnd;

/// The name of a stdio server in reports. It is the same for every command, so that snapshots and baselines hold when
/// a path or an argument changes.
pub fn stdio_url() -> Url {
    Url::parse("stdio:server").expect("a valid URL")
}

/// The address of a stdio server's replies, and of the entry that is written for it.
pub fn stdio_address() -> Address {
    Address { url: Some(stdio_url()), ..Address::named(stdio_url()) }
}

/// The `initialize` handshake with a stdio server, and what else its program did.
pub struct StdioAttempt {
    pub handshake: Handshake,
    pub log: ProcessLog,
}

/// What a server's program did besides replying.
#[derive(Default)]
pub struct ProcessLog {
    /// The first line of standard output that was no MCP message.
    pub stray_line: Option<Arc<Document>>,
    pub end: ProcessEnd,
}

impl ProcessLog {
    /// Adds what only a later run of the same program showed.
    pub fn add_later_run(&mut self, later: Self) {
        if self.stray_line.is_none() {
            self.stray_line = later.stray_line;
        }
        if self.end.early_exit.is_none() && later.end.early_exit.is_some() {
            self.end = later.end;
        }
    }
}
