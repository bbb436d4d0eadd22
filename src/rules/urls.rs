//! URLs that no agent should follow, judged from their text alone.

use url::Url;

use super::{Findings, Rule};
use crate::document::Place;
use crate::site::{Refusal, Scope};
use crate::text::quote;

pub const PRIVATE_HELP: &str = "Use the public address. If this is meant for a private network, pass --allow-private.";

/// Reports what is wrong with a screened URL, and gives it back if it can be followed.
pub fn judge<'a>(
    scope: &Scope,
    place: &Place,
    screened: Result<&'a Url, &Refusal>,
    out: &mut Findings,
) -> Option<&'a Url> {
    match screened {
        Ok(url) if scope.is_insecure(url) => {
            let message = format!("{} is plain HTTP, which anyone on the way can change", quote(url.as_str()));
            out.report(Rule::InsecureUrl, place.clone(), message, "Serve it over HTTPS, and write https://.");
        }
        Ok(_) => {}
        Err(refusal) => refused(scope, place, refusal, out),
    }
    screened.ok()
}

pub fn refused(scope: &Scope, place: &Place, refusal: &Refusal, out: &mut Findings) {
    let text = place.node().map_or_else(|| &place.document.text()[place.span.clone()], |node| node.text());
    let (rule, message, help) = match refusal {
        Refusal::Relative => {
            let help = format!("Write it in full, such as {}.", quote(&scope.example(text)));
            (Rule::UrlInvalid, format!("the URL {} is relative, but must be absolute", quote(text)), help)
        }
        Refusal::Malformed(cause) => (
            Rule::UrlInvalid,
            format!("{} is not a usable URL: {cause}", quote(text)),
            "Give an absolute https:// URL.".into(),
        ),
        Refusal::Password(password) => {
            out.secrets.push(password.clone());
            (
                Rule::SecretExposed,
                "the URL holds a password".into(),
                "Remove it, and change it: anyone may have read it.".into(),
            )
        }
        Refusal::Placeholder(host) => (
            Rule::Placeholder,
            format!("the host {} is a placeholder", quote(host)),
            "Replace it with your own.".into(),
        ),
        Refusal::Private(host) => (
            Rule::PrivateUrl,
            format!("{} is a local or non-public address, which agents cannot reach", quote(host)),
            PRIVATE_HELP.into(),
        ),
        Refusal::Sample => {
            return out.skip("artifacts", &place.document.address.uri, "a sample's placeholder URLs are not fetched");
        }
        Refusal::OtherScheme(scheme) => {
            return out.skip(
                "artifacts",
                &place.document.address.uri,
                format!("{} URLs are not fetched", quote(&format!("{scheme}:"))),
            );
        }
    };
    out.report(rule, place.clone(), message, help);
}
