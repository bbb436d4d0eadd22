//! Traces a call's 401 to the token that `--client-credentials` got, or did not get.

use super::{Answer, CallFailure, CallFault};
use crate::calls::plan::SkipReason;
use crate::calls::{Action, Candidate};
use crate::collect::calls::CallReply;
use crate::document::Node;
use crate::facts::token_refusal::{attempt_for, explain_for_call};
use crate::site::Site;
use crate::site::artifact::openapi::Operation;

impl Answer {
    pub fn traced_to_token(mut self, candidate: &Candidate, reply: &CallReply, site: &Site) -> Self {
        let Some(CallFault::Failed(CallFailure::Refused(refusal))) = &mut self.fault else { return self };
        let fetched = match (reply, &candidate.action) {
            (_, Action::Rest { operation, .. }) if takes_no_token(operation) => return self,
            (CallReply::Http(answer), _) => &*answer.fetched,
            (CallReply::Tool(exchange), _) => &exchange.fetched,
            (CallReply::NoSession(_) | CallReply::NotCallable(_), _) => return self,
        };
        if refusal.status == 401
            && let Some(attempt) = attempt_for(&fetched.url, site)
        {
            match &attempt.outcome {
                Ok(token) => refusal.token = Some(Box::new(explain_for_call(attempt, token, fetched))),
                Err(_) => self.fault = Some(CallFault::Skipped(SkipReason::NoToken)),
            }
        }
        self
    }
}

/// Whether the operation names its credentials, and a bearer token is not among them.
fn takes_no_token(operation: &Operation) -> bool {
    let requirements = operation.security().into_iter().flat_map(Node::items);
    let names = requirements.flat_map(Node::members).map(|(name, _)| name.text());
    let schemes: Vec<Node> = names.filter_map(|name| operation.api.security_scheme(name)).collect();
    !schemes.is_empty() && !schemes.into_iter().any(may_be_a_token)
}

fn may_be_a_token(scheme: Node) -> bool {
    let is = |member, value| scheme.str(member).is_some_and(|text| text.eq_ignore_ascii_case(value));
    // OpenAPI 2.0 can describe a bearer token only as a key in `Authorization`.
    is("type", "oauth2") || is("type", "openIdConnect") || is("scheme", "bearer") || is("name", "authorization")
}
