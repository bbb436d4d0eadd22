//! The ways in which a call can go wrong. Each has one wording, for `--calls` and for `try`.

use thiserror::Error;

use crate::calls::plan::{PlanFailure, SkipReason};
use crate::facts::token_refusal::TokenRefusal;
use crate::site::{FetchOutcome, Fetched};
use crate::text::{self, quote};
use crate::transport::Failure;

/// A message names at most this many violations of a schema.
const MAX_VIOLATIONS_NAMED: usize = 3;

/// Why a call gave no sound answer. Each text follows "the call".
#[derive(Debug, Error)]
pub enum CallFault {
    #[error("was not made: {0}")]
    Skipped(SkipReason),
    #[error("failed: {0}")]
    Failed(#[from] CallFailure),
    #[error("gave an invalid answer: {0}")]
    Invalid(#[from] InvalidResult),
}

/// In each variant, `says` is the failure's own message.
#[derive(Debug, Error)]
pub enum CallFailure {
    #[error(transparent)]
    Planned(PlanFailure),
    #[error("no MCP session could be opened, as {0}")]
    NoSession(String),
    #[error("{0}")]
    NoResponse(Failure),
    #[error("the server took the request, and ended its response without a reply")]
    NoReply,
    #[error("{}{}", .0.cause, saying(&.0.says))]
    Refused(Refusal),
    #[error("it answers with error {code}{}", saying(.says))]
    JsonRpc { code: i64, says: Option<String> },
    #[error("the tool reports an error{}", saying(.says))]
    Tool { says: Option<String> },
    #[error("it asks for more input")]
    NeedsInput,
    #[error("the task is {}{}", quote(.state), saying(.says))]
    Task { state: String, says: Option<String> },
    #[error("it gives a web page")]
    WebPage,
    #[error("the answer does not contain {}", quote(.0))]
    Lacks(String),
}

/// An HTTP response that is no success.
#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    /// The origin that answered.
    pub origin: String,
    /// Why it may have refused the token, if `--client-credentials` got one for it.
    pub token: Option<Box<TokenRefusal>>,
    cause: String,
    says: Option<String>,
}

/// How an answer breaks its protocol, or what the service declares. No variant holds a value from the answer.
#[derive(Debug, Error)]
pub enum InvalidResult {
    #[error("{0}")]
    JsonRpc(&'static str),
    #[error("{}", first_of(.0))]
    Mcp(Vec<String>),
    #[error("{0}")]
    A2a(String),
    #[error("the tool has an `outputSchema`, but the result has no `structuredContent`")]
    NoStructuredContent,
    #[error("{}", first_of(.0))]
    Schema(Vec<String>),
    #[error("its body is not JSON")]
    NotJson,
    #[error("it is served as {}, but the operation declares {}", quote(.served), quote(.declared))]
    MediaType { served: String, declared: String },
}

fn saying(says: &Option<String>) -> String {
    match says {
        Some(message) => format!(", saying {}", quote(message)),
        None => String::new(),
    }
}

fn first_of(violations: &[String]) -> String {
    let mut named = violations[..violations.len().min(MAX_VIOLATIONS_NAMED)].join("; ");
    if let Some(more) = text::beyond(violations.len(), MAX_VIOLATIONS_NAMED) {
        named += &format!("; and {more} more");
    }
    named
}

impl CallFault {
    /// The fault of a request that was not served. `says` is the message in its response.
    pub(super) fn of_request(fetched: &Fetched, says: Option<String>) -> Self {
        match fetched.classify() {
            FetchOutcome::Skipped(skip) => Self::Skipped(SkipReason::NotSent(skip)),
            FetchOutcome::Failed(failure) => CallFailure::NoResponse(failure.clone()).into(),
            _ => {
                let status = fetched.status().unwrap_or_default();
                let origin = fetched.final_url().origin().ascii_serialization();
                CallFailure::Refused(Refusal { status, origin, token: None, cause: fetched.cause(), says }).into()
            }
        }
    }
}
