//! Sends a goal to an A2A agent, as a user's message.

use serde_json::Value;
use url::Url;

use super::call::Answer;
use crate::collect::{Fetcher, a2a, services};
use crate::document::Node;
use crate::site::artifact::a2a::{A2aBinding, A2aProtocol};
use crate::text::quote;

pub async fn send(fetcher: &Fetcher, url: &Url, protocol: &A2aProtocol, goal: &str, arguments: &Value) -> Answer {
    let has_arguments = arguments.as_object().is_some_and(|given| !given.is_empty());
    let data = if has_arguments { Some(arguments) } else { None };
    let answer = services::json_answer(fetcher, a2a::message(url, protocol, &message_id(), goal, data)).await;
    let Some(reply) = answer.root() else { return Answer::failure(answer.fetched.cause()) };
    let result = if protocol.binding == A2aBinding::JsonRpc { reply.get("result") } else { Some(reply) };
    if let Some(result) = result
        && answer.fetched.served().is_some()
    {
        return read_result(result, url);
    }
    match reply.find("/error/message").or(reply.get("message")).and_then(Node::as_str) {
        Some(message) => Answer::failure(format!("it says {}", quote(message))),
        None => Answer::failure(answer.fetched.cause()),
    }
}

fn read_result(result: Node, url: &Url) -> Answer {
    // The task or message is wrapped in a member of that name, except in 0.3 over JSON-RPC.
    let task_or_message = result.get("task").or(result.get("message")).unwrap_or(result);
    let text = text_of(task_or_message);
    let state = task_or_message.find("/status/state").map(|state| state_name(state.text()));
    match state {
        Some(state) if state != "completed" => {
            Answer { succeeded: false, status: format!("the task is {}", quote(&state)), text }
        }
        None if text.is_empty() => Answer::failure("its answer is neither a message nor a task"),
        _ => Answer { succeeded: true, status: format!("from {url}"), text },
    }
}

/// Joins the parts of a message, or those of a task's artifacts and status message.
fn text_of(task_or_message: Node) -> String {
    let mut containers = vec![task_or_message];
    containers.extend(task_or_message.list("artifacts"));
    if let Some(message) = task_or_message.find("/status/message") {
        containers.push(message);
    }
    let mut texts = Vec::new();
    for container in containers {
        texts.extend(container.list("parts").map(part_text));
        texts.extend(container.list("content").map(part_text));
    }
    texts.join("\n")
}

/// Agents may drop a message whose identifier they have seen. This has a UUID's form, and differs with every run.
fn message_id() -> String {
    let unique = jiff::Timestamp::now().as_nanosecond() ^ (i128::from(std::process::id()) << 80);
    let digits = format!("{unique:030x}");
    format!("{}-{}-4{}-8{}-{}", &digits[..8], &digits[8..12], &digits[12..15], &digits[15..18], &digits[18..30])
}

/// 1.0's `TASK_STATE_INPUT_REQUIRED` is 0.3's `input-required`.
fn state_name(state: &str) -> String {
    state.trim_start_matches("TASK_STATE_").to_lowercase().replace('_', "-")
}

fn part_text(part: Node) -> String {
    match (part.str("text"), part.get("data")) {
        (Some(text), _) => text.into(),
        (None, Some(data)) => format!("{:#}", data.to_value()),
        (None, None) => "(file)".into(),
    }
}
