//! Probes a server that speaks over standard input and output.
//!
//! A process serves one client, and its first request may settle the protocol. So the command is run once for each
//! protocol. The runs do not overlap, since a server may hold a port or a lock.

use std::io;

use serde_json::json;

use super::channel::Channel;
use super::handshake::{self, CompletionMode};
use super::listing::{Paging, list_everything};
use crate::collect::Fetcher;
use crate::site::mcp::{
    DISCOVER, HANDSHAKE_VERSIONS, MODERN_VERSION, McpConversation, McpServer, SentCredentials, StdioAttempt, stdio_url,
};
use crate::target::ServerCommand;

/// Starts the server as clients of each protocol would, and lists what it offers. It fails if the program cannot start.
pub async fn probe_command(fetcher: &Fetcher, command: &ServerCommand) -> io::Result<McpConversation> {
    let mut conversation = McpConversation::new(stdio_url(), stdio_url().into(), SentCredentials::default());
    let mut older = Channel::stdio(fetcher, command)?;
    let first = older.initialize(HANDSHAKE_VERSIONS[0]).await;
    let mut handshake = handshake::negotiate(&mut older, first, None).await;
    handshake::complete(&older, &mut handshake, CompletionMode::WithTools).await;
    let mut log = older.close().await.unwrap_or_default();

    // A program that gave no reply would give none to a second client either.
    if handshake.initialize.message().is_some() {
        let modern = Channel::stdio(fetcher, command)?.in_modern_protocol(MODERN_VERSION);
        let discovery = modern.request(DISCOVER, json!({}), &[]).await;
        let is_modern = discovery.lists_version(MODERN_VERSION);
        if is_modern {
            let (tools, others) = list_everything(&modern, &discovery, Paging::AllPages).await;
            conversation.modern_listing = Some(tools);
            conversation.modern_other_lists = others;
        }
        let modern_log = modern.close().await.unwrap_or_default();
        if is_modern {
            log.add_later_run(modern_log);
        }
        conversation.discovery = Some(discovery);
    }
    conversation.stdio = Some(StdioAttempt { handshake, log });
    conversation.server = McpServer::of(&conversation);
    Ok(conversation)
}
