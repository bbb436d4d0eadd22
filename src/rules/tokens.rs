//! Why `--client-credentials` got no token, or one that the server refuses.

use super::Sink;
use crate::facts::Facts;
use crate::facts::token_refusal::TokenRefusal;
use crate::facts::tokens::MissingToken;
use crate::site::token::TokenFailure;
use crate::site::{FetchOutcome, Fetched};
use crate::text::{self, quote};

/// `credentials-refused`, at the token endpoint.
pub fn credentials_refused(missing: &MissingToken, _: &Facts, out: &mut Sink) {
    let TokenFailure::Refused(_, error) = missing.failure else { return };
    let server = &missing.attempt.server;
    let mut cause = &missing.attempt.issuer;
    let help = match error.code.as_deref() {
        Some("invalid_scope") => {
            "Set ARD_LINT_SCOPE to scopes that the issuer allows this client, with spaces between them.".into()
        }
        Some("invalid_target" | "invalid_resource") => {
            cause = server;
            format!("Add {server} to the issuer as a resource (also called an API or audience), and let this client use it.")
        }
        Some("unsupported_grant_type") => "Turn on the client credentials grant at the issuer.".into(),
        Some("unauthorized_client") => {
            "Allow this client the client credentials grant (in Keycloak, a service account), and check its secret.".into()
        }
        Some("invalid_client") | None => {
            "Set ARD_LINT_CLIENT_ID and ARD_LINT_CLIENT_SECRET to the client's current id and secret. The secret may have expired or been replaced, or the client deleted.".into()
        }
        Some(_) => format!(
            "See that the issuer allows this client the client credentials grant, with {server} as the resource and ARD_LINT_SCOPE as the scope."
        ),
    };
    out.report(missing.failure.place(), missing.failure.to_string(), help).shared_cause(cause.as_str());
}

/// `mcp-auth-server`, for an issuer that `--client-credentials` names.
pub fn mcp_auth_server(missing: &MissingToken, _: &Facts, out: &mut Sink) {
    let help = match missing.failure {
        TokenFailure::Refused(..) => return,
        TokenFailure::NoMetadata(fetched) => help_for_outage(fetched).unwrap_or(
            "After the = of --client-credentials, write the issuer's identifier, not one of its endpoints. The issuer must serve /.well-known/oauth-authorization-server or /.well-known/openid-configuration itself.",
        ),
        TokenFailure::OtherIssuer(_) => {
            "The secret was not sent. Name the issuer in --client-credentials as its metadata does, or set the authorization server's public URL."
        }
        TokenFailure::NoEndpoint(_) => "Publish the endpoint's URL in the metadata.",
        TokenFailure::UnsafeEndpoint(_) => {
            "The secret was not sent. Set the authorization server's public URL, or have its proxy send Host and X-Forwarded-Proto."
        }
        TokenFailure::NoToken(fetched, _) => help_for_outage(fetched).unwrap_or(match fetched.status() {
            Some(200..300) => "The endpoint must answer with JSON that has an `access_token`, and the `token_type` Bearer.",
            Some(300..400) => "The secret follows no redirect. Publish the final URL as the `token_endpoint`.",
            _ => "See that the proxy passes a POST to this URL on, and that the metadata names the right `token_endpoint`.",
        }),
    };
    let issuer = &missing.attempt.issuer;
    let message = format!("no token could be had from {issuer}, because {}", missing.failure);
    let finding = out.report(missing.failure.place(), message, help).shared_cause(issuer.as_str());
    if missing.is_seen_by_probe {
        finding.mark_as_last_resort();
    }
}

/// The help for an authorization server that is down, fails, or is shut off by a firewall.
pub(super) fn help_for_outage(fetched: &Fetched) -> Option<&'static str> {
    match fetched.classify() {
        FetchOutcome::Failed(_) => {
            Some("See that the authorization server is running, and can be reached at this URL.")
        }
        FetchOutcome::OtherStatus(status) if status.is_server_error() => {
            Some("Start the authorization server behind this URL, or see in its log why it fails.")
        }
        FetchOutcome::Blocked(_) => Some("Exempt this URL from login, firewall and rate limit rules."),
        _ => None,
    }
}

/// The help for a server that refuses a token which was fetched for it in this run.
pub(super) fn help_for_refused_token(refusal: &TokenRefusal) -> String {
    let quoted = |words: &[String]| text::list(words.iter().map(|word| quote(word)), "and");
    match refusal {
        TokenRefusal::NotSent(url) => {
            let url = &url[..url::Position::AfterPath];
            format!("The endpoint redirects to {url}, where the token is not sent. Name that URL in the card and in --client-credentials.")
        }
        TokenRefusal::OtherIssuer(listed) => format!(
            "The server trusts the issuer {}, and the token is from another. Name that one in --client-credentials, or correct the server's settings.",
            quote(listed)
        ),
        TokenRefusal::LacksScopes(scopes) => format!(
            "The token is new, but lacks {}. Put the scopes that the server requires in ARD_LINT_SCOPE, and allow them to this client at the issuer.",
            quoted(scopes)
        ),
        TokenRefusal::OtherAudience(audiences) => format!(
            "The token is new, but its audience is {}. Have the issuer put the server's URL in `aud` (in Keycloak, with an audience mapper), or have the server accept that audience.",
            quoted(audiences)
        ),
        TokenRefusal::Expired => {
            "The token was just issued, and has expired already. Check the issuer's clock, and the lifetime that it gives tokens.".into()
        }
        TokenRefusal::Opaque => {
            "The token is new, but is no JWT. If the server verifies JWTs, have the issuer give one for this resource. If it asks the issuer about each token, check its own credentials there. See too that no proxy strips `Authorization`.".into()
        }
        TokenRefusal::KeysUnreachable { uri, cause } => format!(
            "The token is new, but the issuer's keys at {uri} cannot be fetched: {cause}. Serve them there, since the server needs them to verify a token."
        ),
        TokenRefusal::SeemsUnseen => {
            "The token is new, but the challenge names no error, as if none had come. See that no proxy strips `Authorization`. If it arrives, check the issuer, the audience and the keys that the server is set to accept.".into()
        }
        TokenRefusal::Unexplained => {
            "The token is new. See that the server expects this issuer and its own URL as the audience, that it can reach the issuer's current keys, that both clocks are right, and that no proxy strips `Authorization`.".into()
        }
    }
}
