//! URLs that no agent should follow, judged from their text alone.

use super::{Sink, guesses};
use crate::document::Edit;
use crate::facts::{Facts, UrlFault, WrittenUrl};
use crate::site::UrlRefusal;
use crate::text::quote;

pub const PRIVATE_HELP: &str = "Use the public address. If this is meant for a private network, pass --allow-private.";

/// `insecure-url`
pub fn insecure_url(written: &WrittenUrl, _: &Facts, out: &mut Sink) {
    if let UrlFault::Insecure(url) = &written.fault {
        let message = format!("{} is plain HTTP, which anyone on the way can change", quote(url.as_str()));
        out.report(written.place.clone(), message, "Serve it over HTTPS, and write https://.");
    }
}

/// `url-invalid`
pub fn url_invalid(written: &WrittenUrl, facts: &Facts, out: &mut Sink) {
    let place = written.place.clone();
    let text = written.text();
    match &written.fault {
        UrlFault::Refused(UrlRefusal::Relative) => {
            let scope = &facts.site.scope;
            let message = format!("the URL {} is relative, but must be absolute", quote(text));
            let help = |example: &str| format!("Write it in full, such as {}.", quote(example));
            if let Some(node) = written.place.node()
                && let Some(absolute) = guesses::absolute(scope, node)
            {
                out.report(place, message, help(&absolute)).fix([Edit::replace_string(node, &absolute)]).mark_unsafe();
            } else {
                out.report(place, message, help(&scope.example(text)));
            }
        }
        UrlFault::Refused(UrlRefusal::Malformed(cause)) => {
            out.report(
                place,
                format!("{} is not a usable URL: {cause}", quote(text)),
                "Give an absolute https:// URL.",
            );
        }
        _ => {}
    }
}

/// `secret-exposed`, in a URL.
pub fn secret_exposed(written: &WrittenUrl, _: &Facts, out: &mut Sink) {
    if let UrlFault::Refused(UrlRefusal::Password(_)) = &written.fault {
        out.report(
            written.place.clone(),
            "the URL holds a password",
            "Remove it, and change it: anyone may have read it.",
        );
    }
}

/// `placeholder`, as a host.
pub fn placeholder(written: &WrittenUrl, _: &Facts, out: &mut Sink) {
    if let UrlFault::Refused(UrlRefusal::Placeholder(host)) = &written.fault {
        out.report(
            written.place.clone(),
            format!("the host {} is a placeholder", quote(host)),
            "Replace it with your own.",
        );
    }
}

/// `private-url`
pub fn private_url(written: &WrittenUrl, _: &Facts, out: &mut Sink) {
    if let UrlFault::Refused(UrlRefusal::Private(host)) = &written.fault {
        let message = format!("{} is a local or non-public address, which agents cannot reach", quote(host));
        out.report(written.place.clone(), message, PRIVATE_HELP);
    }
}
