//! Documents and runs that are past a stated limit.

use super::Sink;
use super::requests::report_failed_request;
use crate::document::{FaultKind, Place};
use crate::facts::failed_requests::{FailedRequest, FailureCause};
use crate::facts::{DocumentText, Facts};
use crate::text::thousands;
use crate::transport::Skip;

/// Why a run did not get to the end.
pub enum Shortfall {
    /// Collection ran out of requests, bytes or time.
    Budget(Skip),
    /// There are too many entries.
    Entries,
    /// There are too many findings.
    Findings,
    /// The deadline passed while the rules ran.
    Time,
}

/// `limit-exceeded`
pub fn limit_exceeded(shortfall: &Shortfall, facts: &Facts, out: &mut Sink) {
    let limits = &facts.options.limits;
    let most = thousands(limits.max_items());
    let (message, help, key) = match shortfall {
        Shortfall::Budget(skip) => (
            format!("the run was cut short: {skip}"),
            "Raise that limit, or check the parts on their own. What is left is listed as skipped.",
            "",
        ),
        Shortfall::Entries => (
            format!("there are more entries than the limit of {most}, and the rest were not checked"),
            "Raise --max-size, which this limit follows.",
            "entries",
        ),
        Shortfall::Findings => (
            format!("there are more findings than the limit of {most}, and the rest are left out"),
            "Mend these and run again, or raise --max-size, which this limit follows.",
            "",
        ),
        Shortfall::Time => (
            format!("not all that was read could be judged: {}", Skip::Deadline(limits.deadline)),
            "Raise --deadline, or check the parts on their own.",
            "judging",
        ),
    };
    out.report(Place::whole(facts.site.address.clone()), message, help).key(key);
}

/// `limit-exceeded`, for a response that is too large to read.
pub fn limit_exceeded_by_response(failed: &FailedRequest, _: &Facts, out: &mut Sink) {
    if failed.cause == FailureCause::TooLarge {
        let message = format!("{} was not read: {}", failed.fetched.address.uri, failed.fetched.cause());
        report_failed_request(failed, message, "Serve a smaller document, or raise --max-size.", out)
            .shared_cause(failed.fetched.url.as_str());
    }
}

/// `limit-exceeded`, for a document that is too large or too deep to parse.
pub fn limit_exceeded_by_content(text: &DocumentText, _: &Facts, out: &mut Sink) {
    let Some((place, fault)) = super::json::fault(text, FaultKind::Limit) else { return };
    if text.kind.is_parsed() {
        out.report(place, &fault.message, fault.help);
    } else {
        out.skip("artifacts", &text.document.address.uri, &fault.message);
    }
}
