//! JSON-RPC messages over a program's standard input and output, one to a line.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;
use reqwest::StatusCode;
use serde_json::Value;
use tokio::time::Instant;

use super::events::{MessageKind, classify};
use crate::collect::Fetcher;
use crate::document::{Address, BOM, Document, FaultKind, Node};
use crate::site::mcp::{McpExchange, ProcessLog, stdio_address, stdio_url};
use crate::site::{Fetched, Response};
use crate::target::ServerCommand;
use crate::transport::{Failure, ServerProcess};

/// A running stdio server.
pub struct Pipes<'a> {
    fetcher: &'a Fetcher,
    process: ServerProcess,
    /// The first line of standard output that was no MCP message.
    stray_line: Option<Arc<Document>>,
}

impl<'a> Pipes<'a> {
    pub fn start(fetcher: &'a Fetcher, command: &ServerCommand) -> io::Result<Self> {
        let process = ServerProcess::start(command, fetcher.limits.max_size)?;
        Ok(Self { fetcher, process, stray_line: None })
    }

    /// Writes a message and, if it has an id, reads its reply.
    ///
    /// A pipe has no statuses, so a message that was written is recorded as HTTP would record one that was accepted.
    pub async fn send(&mut self, method: &str, message: &Value) -> McpExchange {
        let id = message["id"].as_u64();
        let status = if id.is_some() { StatusCode::OK } else { StatusCode::ACCEPTED };
        let outcome = Ok(Response::empty(status));
        let fetched = Fetched { url: stdio_url(), address: stdio_address(), redirects: Vec::new(), outcome };
        let mut exchange = McpExchange { id, is_streamed: true, ..McpExchange::new(method, fetched) };
        let trace = self.fetcher.router.trace_message(method);
        let outcome = self.write_and_read(message, &mut exchange).await;
        if let Some(trace) = trace {
            trace.finish(&outcome.as_ref().map_or_else(Failure::to_string, |()| "done".into()));
        }
        exchange.interrupt(outcome.err());
        exchange
    }

    async fn write_and_read(&mut self, message: &Value, exchange: &mut McpExchange) -> Result<(), Failure> {
        let fetcher = self.fetcher;
        fetcher.budget.spend_request()?;
        let until = Instant::now() + fetcher.limits.timeout;
        fetcher.within(until, self.process.write_line(&message.to_string()).map(Ok)).await?;
        if exchange.id.is_none() {
            return Ok(());
        }
        // Output that always has another line ready would never meet the timer.
        while Instant::now() < until {
            fetcher.budget.check_time_and_size()?;
            let line = fetcher.within(until, self.process.read_line()).await?;
            let Some(message) = self.parse(line, &exchange.fetched) else { continue };
            match classify(&message, exchange.id) {
                MessageKind::ServerMessage => {}
                // This stands in for the reply, unless a better one comes.
                MessageKind::Unexpected => exchange.reply = Some(message),
                MessageKind::Reply | MessageKind::NotJson => {
                    fetcher.budget.spend_bytes(message.text().len());
                    exchange.reply = Some(message);
                    return Ok(());
                }
            }
        }
        Err(Failure::Timeout(fetcher.limits.timeout))
    }

    /// Gives the line as a document if it is a JSON-RPC message, or is past the limits of the parser.
    fn parse(&mut self, line: Bytes, fetched: &Fetched) -> Option<Arc<Document>> {
        let document = self.fetcher.parse_json(fetched, line.clone());
        let is_past_limit = document.fault.as_ref().is_some_and(|fault| fault.kind == FaultKind::Limit);
        let is_json_rpc = document.root().is_some_and(|root| is_message(root) || root.items().any(is_message));
        // Our parser passes over a byte order mark, and those of clients do not.
        if is_past_limit || (is_json_rpc && !line.starts_with(BOM.as_bytes())) {
            return Some(document);
        }
        self.note_stray(&line);
        None
    }

    fn note_stray(&mut self, line: &[u8]) {
        if self.stray_line.is_none() && !line.trim_ascii().is_empty() {
            let text = String::from_utf8_lossy(line.trim_ascii_end()).into_owned();
            self.stray_line = Some(Document::of_text(Address::named(stdio_url()), text));
        }
    }

    pub async fn stop(mut self) -> ProcessLog {
        let unfinished = self.process.take_unfinished_line();
        self.note_stray(&unfinished);
        ProcessLog { stray_line: self.stray_line, end: self.process.stop().await }
    }
}

/// A log line may be JSON too, and may even have an `error`.
fn is_message(node: Node) -> bool {
    node.has("jsonrpc") || (node.has("id") && node.has("result"))
}
