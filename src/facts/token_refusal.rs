//! Why a service may have refused a token that `--client-credentials` has just been given.

use serde_json::Value;
use url::Url;

use super::FactInputs;
use super::failed_requests::is_general_failure;
use crate::document::Node;
use crate::site::mcp::{McpConversation, McpExchange};
use crate::site::token::TokenAttempt;
use crate::site::{Fetched, Site};
use crate::transport::{BearerToken, belongs_to_server};

/// The likely cause, as told from the metadata and from the token's claims.
#[derive(Debug)]
pub enum TokenRefusal {
    /// The endpoint redirects to this URL, where the token is not sent.
    NotSent(Url),
    /// The server lists this issuer, and not the one that gave the token.
    OtherIssuer(String),
    /// The token is no JWT, so its claims are not known.
    Opaque,
    Expired,
    /// The issuer's `jwks_uri` gave us no keys, so it may give the service none either.
    KeysUnreachable {
        uri: String,
        cause: String,
    },
    /// The token lacks these scopes, which the server names.
    LacksScopes(Vec<String>),
    /// The token is for these audiences, and the server is not among them.
    OtherAudience(Vec<String>),
    /// The server's challenge is the one that it gives to a request without a token.
    SeemsUnseen,
    Unexplained,
}

/// What an MCP server says about the tokens that it takes. Nothing of this is known of another service.
#[derive(Default)]
struct Expectations<'a> {
    issuers: Vec<&'a str>,
    required_scopes: Vec<String>,
    supported_scopes: Vec<&'a str>,
}

/// The attempt to get a token for the service at this URL. As when a token is sent, the most specific server counts.
pub fn attempt_for<'a>(url: &Url, site: &'a Site) -> Option<&'a TokenAttempt> {
    let matching = site.token_attempts.iter().filter(|attempt| belongs_to_server(url, &attempt.server));
    matching.max_by_key(|attempt| attempt.server.path().len())
}

/// Explains an MCP server's refusal. Gives `None` if no token was fetched for it.
pub fn explain(conversation: &McpConversation, refusal: &McpExchange, inputs: &FactInputs) -> Option<TokenRefusal> {
    let attempt = attempt_for(&conversation.url, inputs.site)?;
    let token = attempt.outcome.as_ref().ok()?;
    let metadata = conversation.sign_in.as_ref().and_then(|found| found.metadata()).map(|(_, metadata)| metadata);
    let listed = |name: &str| -> Vec<&str> {
        metadata.into_iter().flat_map(|metadata| metadata.list(name)).filter_map(Node::as_str).collect()
    };
    let expected = Expectations {
        issuers: listed("authorization_servers"),
        required_scopes: words(&refusal.challenge_parameter("scope").into()),
        supported_scopes: listed("scopes_supported"),
    };
    // RFC 6750 §3.1 has a challenge name an error if a token came, and only then.
    let names_no_error = refusal.challenge_parameter("error").is_none();
    Some(match find_cause(attempt, token, &refusal.fetched, &expected) {
        TokenRefusal::Unexplained if names_no_error => TokenRefusal::SeemsUnseen,
        cause => cause,
    })
}

/// Explains the 401 that a call got.
pub fn explain_for_call(attempt: &TokenAttempt, token: &BearerToken, refusal: &Fetched) -> TokenRefusal {
    find_cause(attempt, token, refusal, &Expectations::default())
}

fn find_cause(attempt: &TokenAttempt, token: &BearerToken, refusal: &Fetched, expected: &Expectations) -> TokenRefusal {
    if !refusal.redirects.is_empty() && !belongs_to_server(refusal.final_url(), &attempt.server) {
        return TokenRefusal::NotSent(refusal.final_url().clone());
    }
    if let Some(&first) = expected.issuers.first()
        && !expected.issuers.iter().any(|issuer| is_same_url(issuer, &attempt.issuer))
    {
        return TokenRefusal::OtherIssuer(first.into());
    }
    let Some(claims) = token.claims() else { return TokenRefusal::Opaque };
    if claims["exp"].as_i64().is_some_and(|expiry| expiry <= jiff::Timestamp::now().as_second()) {
        return TokenRefusal::Expired;
    }
    if let Some(keys) = &attempt.keys
        && keys.served().is_none()
        && !is_general_failure(keys)
    {
        return TokenRefusal::KeysUnreachable { uri: keys.address.uri.clone(), cause: keys.cause() };
    }
    let lacking = lacking_scopes(&claims, expected);
    if !lacking.is_empty() {
        return TokenRefusal::LacksScopes(lacking);
    }
    let audiences = words(&claims["aud"]);
    if !audiences.is_empty() && !audiences.iter().any(|audience| is_same_url(audience, &attempt.server)) {
        return TokenRefusal::OtherAudience(audiences);
    }
    TokenRefusal::Unexplained
}

fn lacking_scopes(claims: &Value, expected: &Expectations) -> Vec<String> {
    let granted = [words(&claims["scope"]), words(&claims["scp"])].concat();
    let mut lacking = expected.required_scopes.clone();
    // The metadata lists all scopes and not only the required ones, so it counts only if the token has none of them.
    let supported = &expected.supported_scopes;
    if lacking.is_empty() && !granted.iter().any(|scope| supported.contains(&scope.as_str())) {
        lacking = supported.iter().copied().map(String::from).collect();
    }
    lacking.retain(|scope| !granted.contains(scope));
    lacking
}

fn is_same_url(text: &str, url: &Url) -> bool {
    text.trim_end_matches('/') == url.as_str().trim_end_matches('/')
}

/// Reads a claim that is either a list, or a text with spaces between its items.
fn words(claim: &Value) -> Vec<String> {
    match claim {
        Value::Array(items) => items.iter().filter_map(Value::as_str).map(String::from).collect(),
        other => other.as_str().unwrap_or_default().split_whitespace().map(String::from).collect(),
    }
}
