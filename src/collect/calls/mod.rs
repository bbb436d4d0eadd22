//! The one place that calls a tool, an operation or a skill. It serves `--calls` and `try --call`, and repeats no call.

mod agent;
mod operation;
mod tool;

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value;
use url::Url;

use super::mcp::{Session, SessionError};
use super::{Fetcher, services};
use crate::calls::{Action, Candidate};
use crate::site::FetchedDocument;
use crate::site::mcp::McpExchange;

/// What came back from a call, as it came.
pub enum CallReply {
    Tool(Arc<McpExchange>),
    /// The answer of an API or an agent.
    Http(FetchedDocument),
    NoSession(SessionError),
    /// The call was not sent, for this reason.
    NotCallable(&'static str),
}

/// Makes calls one after another. Those to one MCP server share a session, as an agent's would.
pub struct Caller<'a> {
    fetcher: &'a Fetcher,
    sessions: HashMap<Url, Session<'a>>,
}

impl<'a> Caller<'a> {
    pub fn new(fetcher: &'a Fetcher) -> Self {
        Self { fetcher, sessions: HashMap::default() }
    }

    /// Only an agent is sent `message`.
    pub async fn call(&mut self, candidate: &Candidate<'_>, arguments: &Value, message: &str) -> CallReply {
        match &candidate.action {
            Action::Mcp { url, server, tool } => match self.call_tool(url, server.transport, *tool, arguments).await {
                Ok(exchange) => CallReply::Tool(exchange),
                Err(error) => CallReply::NoSession(error),
            },
            Action::Rest { server, operation } => match operation::request(server, operation, arguments) {
                Ok(request) => CallReply::Http(services::json_answer(self.fetcher, request).await),
                Err(operation::Unsendable(reason)) => CallReply::NotCallable(reason),
            },
            Action::Agent { url, protocol } => {
                CallReply::Http(agent::send(self.fetcher, url, protocol, message, arguments).await)
            }
            Action::Unreachable(_) | Action::Document => {
                CallReply::NotCallable(candidate.obstacle().unwrap_or_default())
            }
        }
    }

    /// Ends the sessions.
    pub async fn close(self) {
        for session in self.sessions.into_values() {
            session.close().await;
        }
    }
}
