//! The list of tools, page by page and within its limits, and the first pages of prompts and resources.

use std::sync::Arc;

use foldhash::HashSet;
use futures_util::future::join_all;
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
pub async fn list_tools(channel: &Channel<'_>, paging: Paging) -> ToolPages {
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

/// Lists the tools and, beside them, whatever else the server declares. `introduction` is the answer that does so.
pub async fn list_everything(
    channel: &Channel<'_>,
    introduction: &McpExchange,
    paging: Paging,
) -> (ToolPages, Vec<Arc<McpExchange>>) {
    let declared = OTHER_LISTS.iter().filter(|(capability, ..)| introduction.declares(capability));
    let others = declared.map(|(_, method, _)| channel.request(method, json!({}), &[]));
    tokio::join!(list_tools(channel, paging), join_all(others))
}
