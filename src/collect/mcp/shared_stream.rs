//! The stream of an HTTP+SSE session, which brings the replies to all of its requests.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;
use tokio::sync::Mutex;

use super::events::EventReader;
use crate::document::Document;
use crate::site::mcp::McpExchange;

/// Lets several requests wait on one stream. Whichever is reading sets the others' replies aside.
pub struct SharedStream<'a> {
    events: Mutex<EventReader<'a>>,
    /// The id of each request under way, with its reply if another request has read that.
    waiting: RefCell<HashMap<u64, Option<Arc<Document>>>>,
}

impl<'a> SharedStream<'a> {
    pub fn new(events: EventReader<'a>) -> Self {
        Self { events: Mutex::new(events), waiting: RefCell::default() }
    }

    /// Must be called before the request is posted, since its reply may come before the answer to the POST.
    pub fn expect(&self, id: u64) {
        self.waiting.borrow_mut().insert(id, None);
    }

    pub async fn read_reply(&self, id: u64, exchange: &mut McpExchange) {
        let mut events = self.events.lock().await;
        let set_aside = self.waiting.borrow_mut().remove(&id).flatten();
        if let Some(reply) = set_aside {
            exchange.is_streamed = true;
            exchange.reply = Some(reply);
            return;
        }
        events.restart_timeout();
        events.read_reply_among_others(exchange, |message| self.set_aside(message)).await;
    }

    /// Keeps a message if it is the reply to another request, and says whether it was.
    fn set_aside(&self, message: &Arc<Document>) -> bool {
        let Some(response) = message.root().filter(|root| !root.has("method")) else { return false };
        for (id, reply) in self.waiting.borrow_mut().iter_mut() {
            if reply.is_none() && McpExchange::is_id(response, Some(*id)) {
                *reply = Some(message.clone());
                return true;
            }
        }
        false
    }
}
