//! Whether an entry's URL gives what the entry promises.

use url::Url;

use super::requests::report_failed_request;
use super::{Sink, hosting};
use crate::document::Node;
use crate::facts::Facts;
use crate::facts::artifacts::link_of;
use crate::facts::entries::EntryFacts;
use crate::facts::failed_requests::{FailedRequest, FailureCause, RequestPurpose};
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
        report_failed_request(failed, message, "Publish it at this URL, correct the URL, or remove the entry.", out);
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

/// `artifact-is-web-page`
pub fn artifact_is_web_page(failed: &FailedRequest, _: &Facts, out: &mut Sink) {
    if failed.cause == FailureCause::WebPage && failed.purpose.is_skill() {
        let help = match raw_url(&failed.fetched.url) {
            Some(raw) => format!("Use the raw file: {raw}"),
            None => "Point to the raw SKILL.md or to an archive of the skill.".into(),
        };
        report_failed_request(
            failed,
            "the skill's URL gives a web page, which agents cannot install".into(),
            help,
            out,
        )
        .of_kind("web page");
    }
}

/// The URL of the raw file that a page on a code host, such as GitHub, displays.
fn raw_url(url: &Url) -> Option<String> {
    let (repository, file) = match url.path().split_once("/blob/") {
        Some((repository, file)) => (repository, file.to_owned()),
        None => {
            let (repository, folder) = url.path().split_once("/tree/")?;
            (repository, format!("{}/SKILL.md", folder.trim_end_matches('/')))
        }
    };
    Some(match url.host_str()? {
        "github.com" => format!("https://raw.githubusercontent.com{repository}/{file}"),
        _ => format!("{}{repository}/raw/{file}", url.origin().ascii_serialization()),
    })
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
    let help = if reason.contains("authoriz") || reason.contains("401") {
        "Get a token with --client-credentials SERVER=ISSUER, or give one with --header 'https://HOST Authorization: Bearer TOKEN' or in ARD_LINT_HEADERS."
    } else if !facts.site.live && !facts.options.online {
        "Pass --online, or --map to a local server. If this entry cannot be checked, ignore the finding for it."
    } else {
        "Remove the cause. If this entry cannot be checked, ignore the finding for it."
    };
    out.report(entry.identifier.unwrap_or(entry.node), format!("the entry was not checked: {reason}"), help);
}
