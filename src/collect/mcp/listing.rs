//! The list of tools, page by page and within its limits.

use std::sync::Arc;

use foldhash::HashSet;
use serde_json::json;

use super::channel::Channel;
use crate::document::Node;
use crate::site::mcp::{LIST_TOOLS, ListEnd, MAX_PAGES, MAX_TOOLS, McpExchange, OTHER_LISTS, ToolPages};

/// How much of a list is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Paging {
    FirstPage,
    AllPages,
}

/// Asks whether or not the server declares tools, since having some without saying so is a fault.
pub async fn list_tools(channel: &mut Channel<'_>, paging: Paging) -> ToolPages {
    let limits = channel.fetcher.limits;
    let mut pages = Vec::new();
    let mut cursors = HashSet::default();
    let mut params = json!({});
    let mut tools = 0;
    let mut bytes = 0;
    let mut nodes = 0;
    let end = loop {
        let page = channel.request(LIST_TOOLS, params, &[]).await;
        pages.push(page.clone());
        let Some(result) = page.result().filter(|result| result.get("tools").is_some_and(Node::is_array)) else {
            break ListEnd::NoList;
        };
        // An empty string is a cursor like any other.
        let Some(cursor) = result.str("nextCursor") else { break ListEnd::LastPage };
        tools += result.list("tools").count();
        bytes += result.document().text().len();
        nodes += result.document_size();
        if paging == Paging::FirstPage {
            break ListEnd::Sampled;
        } else if !cursors.insert(cursor.to_owned()) {
            break ListEnd::RepeatedCursor;
        } else if pages.len() == MAX_PAGES || tools > MAX_TOOLS {
            break ListEnd::Endless;
        } else if bytes > limits.max_size || nodes > limits.max_nodes() {
            break ListEnd::TooLarge;
        }
        params = json!({"cursor": cursor});
    };
    ToolPages { pages, end }
}

/// Lists what a server that has no tool offers instead. `introduction` is the answer that declared its capabilities.
pub async fn list_others(
    channel: &mut Channel<'_>,
    introduction: &McpExchange,
    tools: Option<&ToolPages>,
) -> Vec<Arc<McpExchange>> {
    let mut answers = Vec::new();
    if tools.is_some_and(|tools| tools.is_empty(introduction)) {
        for (_, method, _) in OTHER_LISTS.iter().filter(|(capability, ..)| introduction.declares(capability)) {
            answers.push(channel.request(method, json!({}), &[]).await);
        }
    }
    answers
}
