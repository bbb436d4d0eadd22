//! Reads an A2A agent's answer to a message.

use super::tool::on_one_line;
use super::{Answer, CallFailure, CallFault, InvalidResult};
use crate::site::FetchedDocument;
use crate::site::artifact::a2a::{A2aBinding, A2aProtocol, A2aVersion};
use crate::site::artifact::a2a_reply::AgentReply;

pub fn read(answer: &FetchedDocument, protocol: &A2aProtocol) -> Answer {
    let Some(reply) = AgentReply::of(answer, protocol) else { return Answer::faulty(why_no_result(answer)) };
    let answer = Answer::of_text(reply.text());
    match reply.state() {
        Some(state) if state == "input-required" => answer.with_fault(CallFailure::NeedsInput),
        Some(state) if state != "completed" => {
            // In the other states, the message is a part of the answer.
            let has_failed = matches!(state.as_str(), "failed" | "rejected" | "canceled" | "auth-required");
            let says = if has_failed { reply.status_message().as_deref().map(on_one_line) } else { None };
            answer.with_fault(CallFailure::Task { state, says })
        }
        None if answer.text.is_empty() => {
            answer.with_fault(InvalidResult::A2a("it is neither a task nor a message with parts".into()))
        }
        _ => match missing_member(reply, protocol) {
            Some(member) => answer.with_fault(InvalidResult::A2a(format!("it lacks the required member `{member}`"))),
            None => answer,
        },
    }
}

/// Clients of 0.3 over JSON-RPC need these. The others read Protocol Buffers, where any member may be absent.
fn missing_member(reply: AgentReply, protocol: &A2aProtocol) -> Option<&'static str> {
    if protocol.binding != A2aBinding::JsonRpc || protocol.revision != A2aVersion::V0 {
        return None;
    }
    let required = if reply.state().is_some() { ["id", "contextId"] } else { ["messageId", "role"] };
    required.into_iter().find(|member| reply.node.str(member).is_none())
}

fn why_no_result(answer: &FetchedDocument) -> CallFault {
    let Some(response) = answer.fetched.served() else {
        return CallFault::of_request(&answer.fetched, answer.error_message());
    };
    if response.is_html() {
        return CallFailure::WebPage.into();
    }
    let Some(root) = answer.root() else { return InvalidResult::NotJson.into() };
    match root.find("/error/code").and_then(|code| code.as_number()?.as_i64()) {
        Some(code) => CallFailure::JsonRpc { code, says: answer.error_message() }.into(),
        None => InvalidResult::JsonRpc("the reply has neither a `result` nor an `error`").into(),
    }
}
