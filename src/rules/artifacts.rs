//! Whether an entry's URL gives what the entry promises.

use super::requests::report_failed_request;
use super::{Sink, hosting};
use crate::document::Node;
use crate::facts::Facts;
use crate::facts::artifacts::link_of;
use crate::facts::entries::EntryFacts;
use crate::facts::failed_requests::{FailedRequest, FailureCause, RequestPurpose};
use crate::facts::next_step::{self, NextStep};
use crate::site::Fetched;
use crate::site::artifact::{DetectedKind, recognise};
use crate::text::quote;

/// `artifact-unreachable`
pub fn artifact_unreachable(failed: &FailedRequest, facts: &Facts, out: &mut Sink) {
    let FailedRequest { cause: FailureCause::Absent, fetched, purpose, .. } = failed else { return };
    if fetched.response().is_some_and(|response| response.from_file) {
        let help = "Add the file to the build or correct the URL. If the server makes it, reach that with --map, \
                    or ignore this finding in ard-lint.toml with `on = \"directory\"`.";
        let finding =
            report_failed_request(failed, format!("the {} is missing: {}", purpose.noun(), fetched.cause()), help, out);
        hosting::explain_routing(finding, fetched, facts);
    } else {
        let message =
            format!("the {} at {} cannot be fetched: {}", purpose.noun(), fetched.address.uri, fetched.cause());
        let help =
            server_error_help(fetched).unwrap_or("Publish it at this URL, correct the URL, or remove the entry.");
        report_failed_request(failed, message, help, out);
    }
}

/// The help for a request that ended in a server error, whose cause only the server knows.
pub(super) fn server_error_help(fetched: &Fetched) -> Option<&'static str> {
    match fetched.status()? {
        502..=504 => Some("A proxy answers, and the service behind it does not. Look in the logs of both."),
        500.. => Some("The route fails while it answers. Look in the server's log for this request."),
        _ => None,
    }
}

/// `artifact-blocked`
pub fn artifact_blocked(failed: &FailedRequest, _: &Facts, out: &mut Sink) {
    let FailedRequest { cause: FailureCause::Blocked, fetched, purpose, .. } = failed else { return };
    if !purpose.is_catalog() {
        let message = format!("the {} at {} was not checked: {}", purpose.noun(), fetched.address.uri, fetched.cause());
        report_failed_request(
            failed,
            message,
            "Open it to anonymous requests, or exempt it from firewall and bot rules.",
            out,
        );
    }
}

/// The entry's `type`, and what its document is instead.
fn mistyped<'a>(entry: &EntryFacts<'a>, facts: &Facts) -> Option<(Node<'a>, DetectedKind)> {
    let found = facts.artifact_facts_of(entry.index)?.mistyped?;
    let stated = entry.media_type.unwrap_or(link_of(entry));
    Some((stated, found))
}

/// `artifact-wrong-kind`
pub fn artifact_wrong_kind(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    if let Some((stated, found)) = mistyped(entry, facts)
        && !entry.kind().is_generic()
    {
        let message = format!("the document is {}, not the {} that `type` promises", found.name, entry.kind().noun());
        let help = format!("Set `type` to {}, or point the entry at the right document.", quote(found.media_type));
        out.report(stated, message, help);
    }
}

/// `artifact-wrong-kind`, for a URL that gives an event stream.
pub fn artifact_wrong_kind_as_stream(failed: &FailedRequest, _: &Facts, out: &mut Sink) {
    if failed.cause == FailureCause::EventStream {
        let message =
            format!("{} gives an event stream, not the {}", failed.fetched.address.uri, failed.purpose.noun());
        report_failed_request(failed, message, "Point the entry at the document that describes the service.", out);
    }
}

/// `media-type-generic`
pub fn media_type_generic(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    let Some(artifact) = facts.site.artifact_of(entry.index) else { return };
    let is_untyped_skill = artifact.kind.is_skill() && !entry.kind().is_skill();
    if !entry.kind().is_generic() && !is_untyped_skill {
        return;
    }
    if let Some(stated) = entry.media_type
        && let Some(found) = artifact.root().and_then(recognise)
    {
        let message = format!("the document is {}, which agents that filter by type will miss", found.name);
        out.report(stated, message, format!("Set `type` to {}.", quote(found.media_type)));
    }
}

/// `endpoint-unreachable`
pub fn endpoint_unreachable(failed: &FailedRequest, _: &Facts, out: &mut Sink) {
    if let FailedRequest { purpose: RequestPurpose::Server(kind), cause: FailureCause::Absent, fetched, .. } = failed {
        let message =
            format!("no server of the {} answers: at {}, {}", kind.noun(), fetched.address.uri, fetched.cause());
        let help = match fetched.status() {
            Some(_) => {
                "A proxy answers, and the service behind it does not. Start the service, or correct the proxy's upstream."
            }
            None => "Deploy the service at this address, or correct it.",
        };
        report_failed_request(failed, message, help, out);
    }
}

/// `not-checked`
pub fn not_checked(entry: &EntryFacts, facts: &Facts, out: &mut Sink) {
    let Some(reason) = facts.why_unchecked(entry.index) else { return };
    let help = match next_step::for_entry(facts, entry.index) {
        Some(NextStep::GoOnline) => "Pass --online, or --map to a local server.",
        Some(NextStep::Probe) => "Leave out --no-probe, or pass --probe if the configuration sets it.",
        Some(NextStep::RaiseLimit) => "Raise the limit that ended the run.",
        Some(NextStep::GiveCredentials) => {
            "Give credentials with --header 'https://HOST Authorization: Bearer TOKEN', or in ARD_LINT_HEADERS."
        }
        Some(NextStep::LintRunningSite) => "Lint the running site, or reach its server with --map.",
        None => "Remove the cause.",
    };
    let help = format!("{help} If this entry cannot be checked, ignore the finding for it.");
    let finding =
        out.report(entry.identifier.unwrap_or(entry.node), format!("the entry was not checked: {reason}"), help);
    if let Some((identifier, version)) = entry.key() {
        finding.once_per(format!("{identifier} {}", version.unwrap_or_default()));
    }
}
