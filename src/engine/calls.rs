//! `--calls`: plans the listed calls on a collected site, and makes them.

use serde_json::Value;

use crate::calls::plan::{PlannedCall, SkipReason, Step};
use crate::collect::Fetcher;
use crate::collect::calls::Caller;
use crate::facts::calls::{Answer, CallFacts, CallFailure, CallFault};
use crate::site::Site;

/// Makes each call that can be made, once and in order. A call that fails does not stop the later ones.
pub async fn make<'a>(planned: &[PlannedCall<'a>], site: &Site, fetcher: &Fetcher) -> Vec<CallFacts<'a>> {
    let mut caller = Caller::new(fetcher);
    let mut calls = Vec::new();
    for call in planned {
        let Step::Call(candidate) = &call.step else {
            calls.push(hold_back(call));
            continue;
        };
        let arguments = Value::from(call.listed.arguments.clone());
        let reply = caller.call(candidate, &arguments, call.listed.message.as_deref().unwrap_or_default()).await;
        let answer = Answer::of(candidate, &reply).traced_to_token(candidate, &reply, site);
        calls.push(CallFacts::answered(call.listed, call.entry, answer));
    }
    caller.close().await;
    calls
}

/// Gives what is known of a call without making it.
pub fn hold_back<'a>(call: &PlannedCall<'a>) -> CallFacts<'a> {
    let fault = match &call.step {
        Step::Call(_) => CallFault::Skipped(SkipReason::HeldBack),
        Step::Skip(reason) => CallFault::Skipped(reason.clone()),
        Step::Fail(failure) => CallFailure::Planned(failure.clone()).into(),
    };
    CallFacts::unsent(call.listed, call.entry, fault)
}
