//! A server's own explanation of a refusal.

use super::FetchedDocument;
use super::mcp::McpExchange;

impl FetchedDocument {
    /// The server's own explanation of a refusal, if it adds anything to the status.
    pub fn error_message(&self) -> Option<String> {
        let mut exchange = McpExchange::new("", (*self.fetched).clone());
        exchange.reply = self.document.clone();
        exchange.error_message()
    }
}
