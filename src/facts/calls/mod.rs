//! What a call's reply amounts to, and what became of each call that `--calls` lists.

mod agent;
mod fault;
mod operation;
mod token;
mod tool;

use serde_json::Value;

pub use fault::{CallFailure, CallFault, InvalidResult, Refusal};

use crate::calls::file::ListedCall;
use crate::calls::plan::SkipReason;
use crate::calls::{Action, Candidate};
use crate::collect::calls::CallReply;
use crate::collect::mcp::SessionError;
use crate::document::Node;
use crate::named::named_enum;
use crate::schema::check_within_limit;

named_enum! {
    pub enum CallStatus {
        Ok = "ok",
        Failed = "failed",
        Skipped = "skipped",
    }
}

/// What became of a listed call. It holds nothing of an answer, which may be customers' data.
pub struct CallFacts<'a> {
    pub listed: &'a ListedCall,
    /// The index of the entry that has the tool, if that is known.
    pub entry: Option<usize>,
    pub fault: Option<CallFault>,
    /// Why the answer was not held to its schema, if it was not.
    pub unchecked: Option<String>,
}

impl<'a> CallFacts<'a> {
    pub fn unsent(listed: &'a ListedCall, entry: Option<usize>, fault: CallFault) -> Self {
        Self { listed, entry, fault: Some(fault), unchecked: None }
    }

    pub fn answered(listed: &'a ListedCall, entry: Option<usize>, answer: Answer) -> Self {
        let lacking = match &listed.contains {
            Some(expected) if !answer.contains(expected) => Some(CallFailure::Lacks(expected.clone()).into()),
            _ => None,
        };
        Self { listed, entry, fault: answer.fault.or(lacking), unchecked: answer.unchecked }
    }

    pub fn status(&self) -> CallStatus {
        match self.fault {
            None => CallStatus::Ok,
            Some(CallFault::Skipped(_)) => CallStatus::Skipped,
            Some(CallFault::Failed(_) | CallFault::Invalid(_)) => CallStatus::Failed,
        }
    }
}

/// What a call gave.
#[derive(Default)]
pub struct Answer {
    /// The answer as a person would read it.
    pub text: String,
    /// An MCP tool's `structuredContent`, which may hold more than its text.
    data: Option<Value>,
    pub fault: Option<CallFault>,
    /// Why the answer was not held to its schema, if it was not.
    unchecked: Option<String>,
}

impl Answer {
    /// Reads a reply, and holds it to its protocol and to the schema that the service declares.
    pub fn of(candidate: &Candidate, reply: &CallReply) -> Self {
        match (reply, &candidate.action) {
            (CallReply::Tool(exchange), Action::Mcp { tool, server, .. }) => {
                tool::read(exchange, *tool, server.version_family)
            }
            (CallReply::Http(answer), Action::Rest { operation, .. }) => operation::read(answer, operation),
            (CallReply::Http(answer), Action::Agent { protocol, .. }) => agent::read(answer, protocol),
            (CallReply::NoSession(SessionError::Http(fetched)), _) => {
                Self::faulty(CallFault::of_request(fetched, None))
            }
            (CallReply::NoSession(SessionError::Protocol(cause)), _) => {
                Self::faulty(CallFailure::NoSession(cause.clone()))
            }
            (CallReply::NotCallable(reason), _) => Self::faulty(CallFault::Skipped(SkipReason::Unreachable(reason))),
            (CallReply::Tool(_) | CallReply::Http(_), _) => unreachable!("a reply is of its candidate's kind"),
        }
    }

    fn of_text(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    fn faulty(fault: impl Into<CallFault>) -> Self {
        Self::default().with_fault(fault)
    }

    fn with_fault(self, fault: impl Into<CallFault>) -> Self {
        Self { fault: Some(fault.into()), ..self }
    }

    fn left_unchecked(self, reason: String) -> Self {
        Self { unchecked: Some(reason), ..self }
    }

    /// Checks the answer's value against the schema that the service declares for it.
    fn held_to(self, schema: Value, value: Node) -> Self {
        match check_within_limit(schema, value, |schema, value| schema.redacted_violations(value, "the answer")) {
            Ok(violations) if violations.is_empty() => self,
            Ok(violations) => self.with_fault(InvalidResult::Schema(violations)),
            Err(error) => self.left_unchecked(error.to_string()),
        }
    }

    /// JSON can spell one text in several ways, as in `Troms\u00f8`, so its strings are searched too.
    fn contains(&self, expected: &str) -> bool {
        let has_it = |data: &Value| data.to_string().contains(expected) || has_string_with(data, expected);
        let is_json_with_it = |text: &str| serde_json::from_str(text).is_ok_and(|parsed| has_it(&parsed));
        self.text.contains(expected) || self.data.as_ref().is_some_and(has_it) || is_json_with_it(&self.text)
    }
}

fn has_string_with(value: &Value, expected: &str) -> bool {
    match value {
        Value::String(text) => text.contains(expected),
        Value::Array(items) => items.iter().any(|item| has_string_with(item, expected)),
        Value::Object(members) => members.values().any(|member| has_string_with(member, expected)),
        _ => false,
    }
}
