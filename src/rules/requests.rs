//! Failures that mean the same whatever was asked for.

use super::{Findings, Rule};
use crate::document::Place;
use crate::site::Fetched;
use crate::transport::{Failure, TlsFault};

/// Reports a failure that has a rule of its own, or a request that was never made. Says whether it was one.
/// `check` is what goes undone for want of an answer.
pub fn own_cause(fetched: &Fetched, place: &Place, check: &'static str, out: &mut Findings) -> bool {
    let Err(failure) = &fetched.outcome else { return false };
    let (uri, place) = (&fetched.address.uri, place.clone());
    match failure {
        Failure::Skipped(skip) => out.skip(check, uri, skip.to_string()),
        Failure::Tls { host, fault } => {
            let help = match fault {
                TlsFault::Expired => "Renew the certificate, and check that its renewal is automatic.",
                TlsFault::NotYetValid => "Check the clocks of the issuer and of this machine.",
                TlsFault::WrongName => "Serve a certificate that lists this host name.",
                TlsFault::Untrusted => {
                    "Serve the full chain from a public authority. For a private one, pass --cacert."
                }
                TlsFault::Other(_) => "Check that this port serves HTTPS, with TLS 1.2 or later.",
            };
            out.report(Rule::TlsInvalid, place, failure.to_string(), help).trace(fetched).once_per(host);
        }
        Failure::RedirectLoop | Failure::TooManyRedirects => {
            let hops = fetched.redirects.iter().map(|(_, url)| url.as_str());
            let chain: Vec<&str> = [uri.as_str()].into_iter().chain(hops.clone()).collect();
            let message = format!("{uri} never arrives: {failure} ({})", crate::text::clip(&chain.join(" → "), 400));
            let help =
                "Serve the document at one of these URLs. Look for host, scheme or slash rules that undo each other.";
            out.report(Rule::RedirectLoop, place, message, help).once_per(hops.min().unwrap_or(uri));
        }
        Failure::TooLarge(_) => {
            let help = "Serve a smaller document, or raise --max-size.";
            out.report(Rule::LimitExceeded, place, format!("{uri} was not read: {failure}"), help).once_per(uri);
        }
        Failure::Private { .. } => {
            out.report(
                Rule::PrivateUrl,
                place,
                format!("{uri} was not requested: {failure}"),
                super::urls::PRIVATE_HELP,
            )
            .trace(fetched);
        }
        _ => return false,
    }
    true
}

pub fn blocked(fetched: &Fetched, place: Place, out: &mut Findings) {
    let message = format!("agents cannot read {}: {}", fetched.address.uri, fetched.cause());
    let help = "Exempt the catalog from login, firewall and bot rules. For a protected preview, pass --header.";
    out.report(Rule::AccessBlocked, place, message, help)
        .trace(fetched)
        .once_per(fetched.url.host_str().unwrap_or_default());
}

pub fn web_page(fetched: &Fetched, place: Place, wanted: &str, out: &mut Findings) {
    let help =
        "Publish the file at this URL, and exempt it from any route that answers every path with the app's page.";
    let message = format!("{} gives a web page, not the {wanted}", fetched.address.uri);
    out.report(Rule::HtmlInsteadOfJson, place, message, help).trace(fetched);
}
