//! Groups an MCP entry's clients by status, and by whether each was run or only read about.

use std::collections::BTreeMap;

use super::{Entry, Verbosity};
use crate::named::Named;
use crate::profiles::clients::{Client, ClientStatus};
use crate::text;

/// Says what the words in brackets after the clients mean.
pub const CLIENT_LEGEND: &str = "run: its limits were measured; read: they were only read about";

/// This many clients are named even if nothing is known to trouble them.
const MAX_NAMED: usize = 2;

impl Entry {
    /// Each status that its clients have, worst first, with a phrase for those clients.
    pub fn clients_by_status(&self, verbosity: Verbosity) -> Vec<(ClientStatus, String)> {
        let mut groups: BTreeMap<ClientStatus, Vec<Client>> = BTreeMap::new();
        for (&client, &status) in &self.clients {
            groups.entry(status).or_default().push(client);
        }
        let mut phrases = Vec::new();
        for (status, clients) in groups.into_iter().rev() {
            let is_every_client = clients.len() == self.clients.len();
            let stands_out = status >= ClientStatus::Limited && !is_every_client;
            let phrase = if stands_out || clients.len() <= MAX_NAMED || verbosity == Verbosity::Verbose {
                named(&clients)
            } else {
                counted(&clients, if is_every_client { "client" } else { "other" })
            };
            phrases.push((status, phrase));
        }
        phrases
    }

    /// The size of its live tool list, as "~1,200 tokens".
    pub fn tool_list_size(&self) -> Option<String> {
        Some(format!("~{}", text::count(self.tool_tokens?, "token")))
    }
}

/// Names the clients, as in "codex, gemini-cli (run); openai (read)".
fn named(clients: &[Client]) -> String {
    let (run, read): (Vec<Client>, Vec<Client>) = clients.iter().partition(|client| client.was_run());
    let mut parts = Vec::new();
    for (group, label) in [(run, "run"), (read, "read")] {
        if !group.is_empty() {
            let names: Vec<&str> = group.iter().map(|client| client.id()).collect();
            parts.push(format!("{} ({label})", names.join(", ")));
        }
    }
    parts.join("; ")
}

/// Counts the clients, as in "9 clients (5 run, 4 read about)".
fn counted(clients: &[Client], noun: &str) -> String {
    let total = text::count(clients.len(), noun);
    let run = clients.iter().filter(|client| client.was_run()).count();
    match (run, clients.len() - run) {
        (_, 0) => format!("{total} (run)"),
        (0, _) => format!("{total} (read about)"),
        (run, read) => format!("{total} ({run} run, {read} read about)"),
    }
}
