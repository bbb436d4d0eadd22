//! Failed requests whose cause means the same whatever was asked for.

use std::borrow::Cow;

use super::urls::PRIVATE_HELP;
use super::{Finding, Sink, guesses, hosting};
use crate::facts::Facts;
use crate::facts::failed_requests::{FailedRequest, FailureCause, RequestPurpose};
use crate::text::clip;
use crate::transport::{Failure, TlsFault};

/// Reports at the failed request's place, with its redirects and the pointer that led to it.
pub fn report_failed_request<'s>(
    failed: &FailedRequest,
    message: String,
    help: impl Into<Cow<'static, str>>,
    out: &'s mut Sink,
) -> &'s mut Finding {
    let finding = out.report(failed.place.clone(), message, help);
    if let RequestPurpose::Pointer(pointer) = failed.purpose
        && let Some(written) = pointer.advertisement().filter(|written| !failed.place.contains(written))
    {
        finding.related(written.clone(), format!("{} names it", pointer.mechanism.noun()));
    }
    // The message about a loop already shows the redirects.
    if failed.cause != FailureCause::Loop {
        finding.trace(failed.fetched);
    }
    finding
}

/// `tls-invalid`
pub fn tls_invalid(failed: &FailedRequest, _: &Facts, out: &mut Sink) {
    let Err(failure @ Failure::Tls { host, fault }) = &failed.fetched.outcome else { return };
    let help = match fault {
        TlsFault::Expired => "Renew the certificate, and check that its renewal is automatic.",
        TlsFault::NotYetValid => "Check the clocks of the issuer and of this machine.",
        TlsFault::WrongName => "Serve a certificate that lists this host name.",
        TlsFault::Untrusted => "Serve the full chain from a public authority. For a private one, pass --cacert.",
        TlsFault::Other(_) => "Check that this port serves HTTPS, with TLS 1.2 or later.",
    };
    report_failed_request(failed, failure.to_string(), help, out).shared_cause(host);
}

/// `redirect-loop`
pub fn redirect_loop(failed: &FailedRequest, facts: &Facts, out: &mut Sink) {
    let FailedRequest { cause: FailureCause::Loop, fetched, .. } = failed else { return };
    let uri = fetched.address.uri.as_str();
    let hops = fetched.redirects.iter().map(|(_, url)| url.as_str());
    let mut urls = vec![uri];
    urls.extend(hops.clone());
    let chain = urls.join(" → ");
    let message = format!("{uri} never arrives: {} ({})", fetched.cause(), clip(&chain, 400));
    let help = "Serve the document at one of these URLs. Look for host, scheme or slash rules that undo each other.";
    let finding = report_failed_request(failed, message, help, out).shared_cause(hops.min().unwrap_or(uri));
    hosting::explain_routing(finding, fetched, facts);
}

/// `private-url`, for what a name resolves or redirects to.
pub fn private_url(failed: &FailedRequest, _: &Facts, out: &mut Sink) {
    if failed.cause == FailureCause::Private {
        report_failed_request(
            failed,
            format!("{} was not requested: {}", failed.fetched.address.uri, failed.fetched.cause()),
            PRIVATE_HELP,
            out,
        );
    }
}

/// `access-blocked`
pub fn access_blocked(failed: &FailedRequest, _: &Facts, out: &mut Sink) {
    if failed.cause == FailureCause::Blocked && failed.purpose.is_catalog() {
        let message = format!("agents cannot read {}: {}", failed.fetched.address.uri, failed.fetched.cause());
        let help = "Exempt the catalog from login, firewall and bot rules. For a protected preview, pass --header.";
        report_failed_request(failed, message, help, out)
            .shared_cause(failed.fetched.url.host_str().unwrap_or_default());
    }
}

/// `html-instead-of-json`
pub fn html_instead_of_json(failed: &FailedRequest, facts: &Facts, out: &mut Sink) {
    if failed.cause == FailureCause::WebPage
        && !failed.purpose.is_skill()
        && !matches!(failed.purpose, RequestPurpose::OtherWellKnown)
    {
        let message = format!("{} gives a web page, not the {}", failed.fetched.address.uri, failed.purpose.noun());
        let help =
            "Publish the file at this URL, and exempt it from any route that answers every path with the app's page.";
        let finding = report_failed_request(failed, message, help, out);
        hosting::explain_routing(finding, failed.fetched, facts);
        hosting::match_old_baselines(finding, failed, facts);
        if matches!(failed.purpose, RequestPurpose::WellKnown) {
            guesses::copy_catalog(facts.site, failed.fetched, finding);
        }
    }
}
