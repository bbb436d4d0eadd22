//! What an A2A agent answers to a message, in either binding and either revision.

use super::a2a::{A2aBinding, A2aProtocol};
use crate::document::Node;
use crate::site::FetchedDocument;

/// A task or a message.
#[derive(Clone, Copy)]
pub struct AgentReply<'a> {
    pub node: Node<'a>,
}

impl<'a> AgentReply<'a> {
    /// Gives `None` if the answer is an error, or holds no result.
    pub fn of(answer: &'a FetchedDocument, protocol: &A2aProtocol) -> Option<Self> {
        answer.fetched.served()?;
        let root = answer.root()?;
        let result = if protocol.binding == A2aBinding::JsonRpc { root.get("result")? } else { root };
        // The task or message is wrapped in a member of that name, except in 0.3 over JSON-RPC, and in a task's lookup.
        Some(Self { node: result.get("task").or(result.get("message")).unwrap_or(result) })
    }

    /// A task's state as 0.3 spells it, so that 1.0's `TASK_STATE_INPUT_REQUIRED` is `input-required`.
    pub fn state(self) -> Option<String> {
        let state = self.node.find("/status/state")?.as_str()?;
        Some(state.trim_start_matches("TASK_STATE_").to_lowercase().replace('_', "-"))
    }

    /// The id of a task that the agent is still working on.
    pub fn unfinished_task(self) -> Option<&'a str> {
        if matches!(self.state()?.as_str(), "submitted" | "working") { self.node.str("id") } else { None }
    }

    /// The text of a message, or of a task's artifacts and status. A task with neither answers in its history.
    pub fn text(self) -> String {
        let mut texts = texts_of(self.node);
        texts.extend(self.node.list("artifacts").flat_map(texts_of));
        texts.extend(self.status_message());
        if texts.is_empty() {
            let is_agents = |message: &Node| matches!(message.str("role"), Some("agent" | "ROLE_AGENT"));
            texts.extend(self.node.list("history").filter(is_agents).flat_map(texts_of));
        }
        texts.join("\n")
    }

    /// What the agent says about its task's state.
    pub fn status_message(self) -> Option<String> {
        let texts = texts_of(self.node.find("/status/message")?);
        if texts.is_empty() { None } else { Some(texts.join("\n")) }
    }
}

/// The parts of a message or an artifact. A2A 0.3 over HTTP+JSON calls a message's parts its `content`.
fn texts_of(holder: Node) -> Vec<String> {
    holder.list("parts").chain(holder.list("content")).map(part_text).collect()
}

fn part_text(part: Node) -> String {
    match (part.str("text"), part.get("data")) {
        (Some(text), _) => text.into(),
        (None, Some(data)) => format!("{:#}", data.to_value()),
        (None, None) => "(file)".into(),
    }
}
