//! The calls that `--calls` lists.

use std::borrow::Cow;

use super::tokens::help_for_refused_token;
use super::{Finding, Sink};
use crate::calls::plan::{PlanFailure, SkipReason};
use crate::facts::calls::{CallFacts, CallFailure, CallFault, InvalidResult, Refusal};
use crate::facts::{Facts, Subject};
use crate::site::Site;
use crate::site::mcp::INVALID_PARAMS;
use crate::text::quote;
use crate::transport::{Failure, Skip};

const CORRECT_ARGUMENTS: &str =
    "Correct `arguments`. If they used to work, the service has changed in a way that breaks its callers.";
const READ_LOGS: &str =
    "Read the service's logs for this call, and check what it depends on, such as its database and its own API keys.";
const RAISE_TIMEOUT: &str = "Find what the service is waiting for. If it is meant to take this long, raise --timeout.";

/// `call-failed`
pub fn call_failed(site: &Site, facts: &Facts, out: &mut Sink) {
    for call in facts.calls {
        match &call.fault {
            Some(fault @ CallFault::Failed(failure)) => {
                let (cause, help) = explain_failure(failure);
                report(call, fault, &cause, help, out);
            }
            Some(fault @ CallFault::Skipped(reason)) => {
                skip(call, fault, out);
                // Nothing is known about the tool, so its entry is not marked as broken.
                if let Some(help) = help_to_make(reason) {
                    let finding = report(call, fault, "not-made", help.into(), out);
                    finding.about(Subject::Site).mark_as_last_resort();
                    if let Some(identifier) = identifier_of(call, reason, site) {
                        finding.about_lost_entry(identifier);
                    }
                }
            }
            Some(CallFault::Invalid(_)) | None => {}
        }
    }
}

/// `call-result-invalid`
pub fn call_result_invalid(_: &Site, facts: &Facts, out: &mut Sink) {
    for call in facts.calls {
        match &call.fault {
            Some(fault @ CallFault::Invalid(invalid)) => {
                let (cause, help) = explain_invalid(invalid);
                report(call, fault, cause, help.into(), out);
            }
            Some(fault @ CallFault::Skipped(_)) => skip(call, fault, out),
            Some(CallFault::Failed(_)) | None => {}
        }
        if let Some(cause) = &call.unchecked {
            let reason = format!("the answer of {} was not held to a schema: {cause}", quote(&call.listed.tool));
            out.skip("calls", &call.listed.place.document.address.uri, reason);
        }
    }
}

/// The entry by which an ignore can name a call that was not made.
fn identifier_of<'a>(call: &CallFacts, reason: &'a SkipReason, site: &'a Site) -> Option<&'a str> {
    match reason {
        SkipReason::Unseen(unseen) => unseen.identifier.as_deref(),
        _ => Some(site.entry(call.entry?).identifier?.text()),
    }
}

fn describe(call: &CallFacts, fault: &CallFault) -> String {
    format!("the call to {} {fault}", quote(&call.listed.tool))
}

fn skip(call: &CallFacts, fault: &CallFault, out: &mut Sink) {
    out.skip("calls", &call.listed.place.document.address.uri, describe(call, fault));
}

/// `cause` goes into the fingerprint, so that a baseline of one failure hides no other failure of the same call.
fn report<'s>(
    call: &CallFacts,
    fault: &CallFault,
    cause: &str,
    help: Cow<'static, str>,
    out: &'s mut Sink,
) -> &'s mut Finding {
    let listed = call.listed;
    let key = format!("{} {} {cause}", listed.entry.as_deref().unwrap_or_default(), listed.tool);
    let subject = call.entry.map_or(Subject::Site, Subject::Entry);
    out.report(listed.place.clone(), describe(call, fault), help).key(key).about(subject)
}

/// A call that is held back gets no finding, since the run has failed already.
fn help_to_make(reason: &SkipReason) -> Option<&'static str> {
    Some(match reason {
        SkipReason::Unseen(unseen) => unseen.reason.advice(),
        SkipReason::Unreachable(_) => "Give the service an address that answers, or take the call out of the file.",
        SkipReason::NotSent(Skip::Offline) => "Reach the service with --online or --map.",
        SkipReason::NotSent(_) => "Raise that limit, or list fewer calls.",
        SkipReason::NoToken => "Mend what keeps --client-credentials from getting a token.",
        SkipReason::HeldBack => return None,
    })
}

/// Gives the name of a failure's cause, and its help.
fn explain_failure(failure: &CallFailure) -> (Cow<'static, str>, Cow<'static, str>) {
    let (cause, help) = match failure {
        CallFailure::Planned(PlanFailure::NoSuchEntry { closest, .. } | PlanFailure::NoSuchTool { closest }) => {
            let advice = "If it was removed, bring it back or take the call out of the file.";
            let help = match closest {
                Some(closest) => format!("Did you mean {}? {advice}", quote(closest)),
                None => advice.into(),
            };
            return ("missing".into(), help.into());
        }
        CallFailure::Refused(refusal) => return (refusal.status.to_string().into(), help_for_refusal(refusal)),
        CallFailure::Planned(PlanFailure::Arguments(_)) | CallFailure::JsonRpc { code: INVALID_PARAMS, .. } => {
            ("arguments", CORRECT_ARGUMENTS)
        }
        CallFailure::NoResponse(Failure::Timeout(_)) => ("timeout", RAISE_TIMEOUT),
        CallFailure::Task { state, .. } if state == "working" || state == "submitted" => ("timeout", RAISE_TIMEOUT),
        CallFailure::Task { state, .. } if state == "auth-required" => {
            ("401", "Send the credentials that the agent's card asks for, with --header.")
        }
        CallFailure::NoResponse(Failure::TooLarge(_)) => ("size", "Ask for less in `arguments`, or raise --max-size."),
        CallFailure::NoSession(_) | CallFailure::NoResponse(_) | CallFailure::NoReply => {
            ("no-reply", "Check whether the service crashed or restarted, and whether a proxy cut the connection.")
        }
        CallFailure::JsonRpc { .. } | CallFailure::Tool { .. } | CallFailure::Task { .. } => ("error", READ_LOGS),
        CallFailure::NeedsInput => {
            ("input", "List a call that can be answered at once, with all that it needs to know.")
        }
        CallFailure::WebPage => (
            "web-page",
            "Route the request past the catch-all or maintenance page. If a page is meant, declare `text/html`.",
        ),
        CallFailure::Lacks(_) => (
            "contains",
            "Read the answer with `ard-lint try --call`, then mend the service or `contains`. Letter case counts.",
        ),
    };
    (cause.into(), help.into())
}

fn help_for_refusal(refusal: &Refusal) -> Cow<'static, str> {
    if let Some(cause) = &refusal.token {
        return help_for_refused_token(cause).into();
    }
    match refusal.status {
        401 => {
            let flag = quote(&format!("--header '{} Name: value'", refusal.origin));
            format!("Renew the key or token. If none was sent to this origin, pass it with {flag}.").into()
        }
        403 => {
            "Give the key or token the permission or scope for this call, and check that no firewall stops it.".into()
        }
        300..400 => "Advertise the address that answers, without a redirect.".into(),
        400 | 415 | 422 => CORRECT_ARGUMENTS.into(),
        404 | 405 | 410 => "Check that this route is deployed, and that what `arguments` names still exists.".into(),
        402 | 429 => "Raise the quota or the rate limit of this caller.".into(),
        502..=504 => "Check that the service behind the gateway is running, and what it depends on.".into(),
        _ => READ_LOGS.into(),
    }
}

/// Gives the name of the cause, and its help.
fn explain_invalid(invalid: &InvalidResult) -> (&'static str, &'static str) {
    match invalid {
        InvalidResult::JsonRpc(_) | InvalidResult::Mcp(_) | InvalidResult::A2a(_) => {
            ("protocol", "Answer as the protocol says, which its official SDKs do. Clients refuse this answer.")
        }
        InvalidResult::NoStructuredContent => {
            ("unstructured", "Return the result in `structuredContent` too, or remove `outputSchema`.")
        }
        InvalidResult::Schema(_) => ("schema", "Return what the declared schema promises, or correct the schema."),
        InvalidResult::NotJson | InvalidResult::MediaType { .. } => {
            ("body", "Return the kind of body that is declared, or correct the declaration.")
        }
    }
}
