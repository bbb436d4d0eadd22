//! Whether an agent that gets 401 can sign in.

use url::Url;

use super::sign_in_wording::{
    MetadataLocation, describe_metadata_fault, is_issuer_metadata, other_issuer, other_resource, wrong_document,
};
use super::wording::{Wording, answer};
use super::{grade, name_clients, providers, report};
use crate::document::{Node, Place};
use crate::facts::failed_requests::FailedRequest;
use crate::facts::mcp::{OauthMetadataKind, ProbedRemote, SignInCause, SignInFault};
use crate::facts::{Facts, token_refusal};
use crate::rules::tokens::help_for_refused_token;
use crate::rules::{Rule, Sink};
use crate::text::{self, quote};

const RENEWAL_HELP: &str = "Nothing behind the login was checked. Renew the token or key in --header or ARD_LINT_HEADERS, and see that it was issued for this server. If it is good, a proxy strips the header on the way.";
const SCOPE_HELP: &str = "Nothing behind the login was checked. Get a token with the scopes that the server requires. If it has them, see that it has not expired, and was issued for this server.";

/// `mcp-auth-metadata`
pub fn mcp_auth_metadata(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    let challenge_has_url = probed.conversation.sign_in.as_ref().is_some_and(|found| found.named.is_some());
    let location = if challenge_has_url { MetadataLocation::Named } else { MetadataLocation::Guessed };
    for fault in &probed.diagnosis.sign_in {
        let wording = match &fault.cause {
            SignInCause::OtherResource { endpoint } => other_resource(text_at(fault), endpoint),
            SignInCause::Incomplete { metadata: OauthMetadataKind::Resource, .. }
                if let Some(document) = fault.at.as_ref().and_then(Place::node)
                    && is_issuer_metadata(document) =>
            {
                wrong_document(&document.document().address.uri, document)
            }
            SignInCause::UnusableChallenge(named) => Wording::new(
                format!("the 401's `resource_metadata`, {}, is not a URL that clients can use", quote(named)),
                "Write the metadata's absolute, public https:// URL in WWW-Authenticate.",
            ),
            SignInCause::OnlyOlderDiscovery => Wording::new(
                "the server answers 401 and has no protected resource metadata, so only clients that fall back to the discovery of 2025-03-26 can sign in",
                "MCP has required it since 2025-06-18. Serve {\"resource\": …, \"authorization_servers\": […]} at /.well-known/oauth-protected-resource, and name it in WWW-Authenticate.",
            ),
            SignInCause::PasswordGate => Wording::new(
                "the server answers 401 and asks for a user name and password, which agents cannot give",
                "Take Basic authentication off this path (nginx: `auth_basic off`), and protect it with OAuth or a key that the card declares. For a staging site, pass --header 'Authorization: Basic …'.",
            ),
            cause if let Some(wording) = describe_metadata_fault(OauthMetadataKind::Resource, cause, location) => {
                wording
            }
            _ => continue,
        };
        let finding = report(probed, fault.at.as_ref(), wording, out);
        finding.add_legacy_identity(Rule::McpAuthMetadata, probed.remote.endpoint.node, "");
        grade(finding, fault.impacts, facts);
    }
}

/// `mcp-auth-server`
pub fn mcp_auth_server(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    for fault in &probed.diagnosis.sign_in {
        let wording = match &fault.cause {
            SignInCause::OtherIssuer { listed } => other_issuer(text_at(fault), listed.text()),
            SignInCause::NoS256 => Wording::new(
                "the authorization server does not list S256, so MCP obliges clients to refuse it",
                "Add \"code_challenge_methods_supported\": [\"S256\"]. If a provider serves this metadata and you cannot change it, put an OAuth proxy in front of it.",
            ),
            SignInCause::NoAuthorizationCode => Wording::new(
                "the authorization server does not offer the response type `code`",
                "Clients sign in with the authorization code flow. Turn it on, and list `code` here.",
            ),
            SignInCause::EndpointDown(fetched) => Wording::new(
                format!("{} cannot be reached, so no client gets a token: {}", fetched.address.uri, fetched.cause()),
                if fetched.url.scheme() == "http" && is_named_over_https(&fetched.url, fault) {
                    "The authorization server does not know that it is served over HTTPS. Set its public URL, or have its proxy send X-Forwarded-Proto and the server trust that header."
                } else if fetched.response().is_some() {
                    "The proxy answers for a server that it cannot reach. Start the authorization server, and see that the proxy routes this path to it."
                } else {
                    "Publish the endpoint's public URL, not its name inside your network, and see that it is running."
                },
            ),
            SignInCause::NoLoginPage(fetched) => Wording::new(
                format!("there is no login page at {}: {}", fetched.address.uri, fetched.cause()),
                "Let the proxy pass this path to the authorization server, as it does the metadata. If the server is mounted under a prefix, give it its whole public URL (FastMCP: the provider's `base_url`).",
            ),
            cause
                if let Some(wording) =
                    describe_metadata_fault(OauthMetadataKind::Issuer, cause, MetadataLocation::Named) =>
            {
                wording
            }
            _ => continue,
        };
        let finding = report(probed, fault.at.as_ref(), for_provider(wording, fault), out);
        match &fault.cause {
            SignInCause::OtherIssuer { listed } => {
                finding.related(*listed, "it is listed here");
            }
            SignInCause::NoS256 => {
                finding.key("pkce");
            }
            _ => {}
        }
        grade(finding, fault.impacts, facts);
    }
}

/// Whether the metadata that names this endpoint came from the same host, over HTTPS.
fn is_named_over_https(endpoint: &Url, fault: &SignInFault) -> bool {
    let metadata = fault.at.as_ref().and_then(|at| Url::parse(&at.document.address.uri).ok());
    metadata.is_some_and(|metadata| metadata.scheme() == "https" && metadata.host() == endpoint.host())
}

/// `mcp-auth-registration`
pub fn mcp_auth_registration(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    for fault in probed.diagnosis.sign_in.iter().filter(|fault| matches!(fault.cause, SignInCause::NoRegistration)) {
        let wording = Wording::new(
            "a new client has no way to get a client id, so only those that were set up by hand can sign in",
            "Accept client ID metadata documents and say so with \"client_id_metadata_document_supported\": true, or offer dynamic registration at a `registration_endpoint`. Both together suit the most clients.",
        );
        name_clients(report(probed, fault.at.as_ref(), for_provider(wording, fault), out), fault.impacts, facts);
    }
}

/// `private-url`, in a challenge.
pub fn private_url(probed: &ProbedRemote, _: &Facts, out: &mut Sink) {
    for fault in &probed.diagnosis.sign_in {
        if let SignInCause::PrivateChallenge(named) = fault.cause {
            let message = format!("the server's 401 sends clients to {}, a local or non-public address", quote(named));
            let help = "Tell the server its public URL: `resource_server_url` in the Python SDK, the auth provider's `base_url` in FastMCP, and `resourceMetadataUrl` and `resourceServerUrl` in the TypeScript SDK. For a private network, pass --allow-private.";
            out.report(probed.remote.endpoint.node, message, help);
        }
    }
}

/// `credentials-refused`
pub fn credentials_refused(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    let Some(refusal) = probed.diagnosis.credentials_refused else { return };
    let sent = text::list(probed.conversation.credentials.header_names.iter().map(|name| quote(name)), "and");
    let mut message = format!(
        "{} refuses the credentials that we sent in {sent}: it answers {}",
        probed.conversation.uri,
        answer(refusal)
    );
    let error = refusal.challenge_parameter("error");
    if let Some(error) = &error {
        message += &format!(", with the OAuth error {}", quote(error));
    }
    let mut help = RENEWAL_HELP;
    if let Some(scopes) = refusal.challenge_parameter("scope") {
        message += &format!(", and asks for the scopes {}", quote(&scopes));
        help = SCOPE_HELP;
    } else if error.is_some_and(|error| error == "insufficient_scope") {
        help = SCOPE_HELP;
    }
    let help = match token_refusal::explain(probed.conversation, refusal, facts) {
        Some(cause) => help_for_refused_token(&cause),
        None => help.into(),
    };
    let named = probed.remote.endpoint.node;
    let former_rule = if refusal.status() == Some(403) { Rule::ArtifactBlocked } else { Rule::McpAuthMetadata };
    out.report(named, message, help).add_legacy_identity(former_rule, named, "");
}

/// `credentials-refused`, for a card or another document. A catalog behind a login is `access-blocked`.
pub fn credentials_refused_for_document(failed: &FailedRequest, _: &Facts, out: &mut Sink) {
    if failed.fetched.response().is_some_and(|response| response.refuses_authorization) && !failed.purpose.is_catalog()
    {
        let uri = &failed.fetched.address.uri;
        let cause = failed.fetched.cause();
        let message = format!("{uri} refuses the credentials that we sent in `authorization`: {cause}");
        out.report(failed.place.clone(), message, RENEWAL_HELP).add_legacy_identity(
            Rule::ArtifactBlocked,
            failed.place.clone(),
            "",
        );
    }
}

/// Replaces help that a publisher who uses an identity provider could not follow.
fn for_provider(wording: Wording, fault: &SignInFault) -> Wording {
    Wording { help: providers::help(fault).unwrap_or(wording.help), message: wording.message }
}

fn text_at<'f>(fault: &'f SignInFault) -> &'f str {
    fault.at.as_ref().and_then(Place::node).map_or("", Node::text)
}
