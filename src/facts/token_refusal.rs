//! Why an MCP server may have refused a token that `--client-credentials` has just been given.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::Value;
use url::Url;

use super::FactInputs;
use crate::document::Node;
use crate::site::mcp::{McpConversation, McpExchange};
use crate::transport::belongs_to_server;

/// The likely cause, as told from the server's metadata and from the token's claims.
pub enum TokenRefusal<'a> {
    /// The endpoint redirects to this URL, where the token is not sent.
    NotSent(&'a Url),
    /// The server lists this issuer, and not the one that gave the token.
    OtherIssuer(&'a str),
    /// The token lacks these scopes, which the server names.
    LacksScopes(Vec<String>),
    /// The token is for these audiences, and the server is not among them.
    OtherAudience(Vec<String>),
    Expired,
    Unexplained,
}

/// Gives `None` if no token was fetched for this server.
pub fn explain<'a>(
    conversation: &'a McpConversation,
    refusal: &'a McpExchange,
    inputs: &FactInputs,
) -> Option<TokenRefusal<'a>> {
    let attempt =
        inputs.site.token_attempts.iter().find(|attempt| belongs_to_server(&conversation.url, &attempt.server))?;
    let token = attempt.outcome.as_ref().ok()?;
    let refused_at = refusal.fetched.final_url();
    if !refusal.fetched.redirects.is_empty() && !belongs_to_server(refused_at, &attempt.server) {
        return Some(TokenRefusal::NotSent(refused_at));
    }

    let metadata = conversation.sign_in.as_ref().and_then(|found| found.metadata()).map(|(_, metadata)| metadata);
    let listed = |name: &str| -> Vec<&'a str> {
        metadata.into_iter().flat_map(|metadata| metadata.list(name)).filter_map(Node::as_str).collect()
    };
    let issuers = listed("authorization_servers");
    if let Some(first) = issuers.first()
        && !issuers.iter().any(|issuer| is_same_url(issuer, &attempt.issuer))
    {
        return Some(TokenRefusal::OtherIssuer(first));
    }

    let Some(claims) = claims(&token.value) else { return Some(TokenRefusal::Unexplained) };
    if claims["exp"].as_i64().is_some_and(|expiry| expiry <= jiff::Timestamp::now().as_second()) {
        return Some(TokenRefusal::Expired);
    }
    let granted = [words(&claims["scope"]), words(&claims["scp"])].concat();
    let mut lacking = words(&refusal.challenge_parameter("scope").into());
    // The metadata lists all scopes and not only the required ones, so it counts only if the token has none of them.
    let supported = listed("scopes_supported");
    if lacking.is_empty() && !granted.iter().any(|scope| supported.contains(&scope.as_str())) {
        lacking = supported.into_iter().map(String::from).collect();
    }
    lacking.retain(|scope| !granted.contains(scope));
    if !lacking.is_empty() {
        return Some(TokenRefusal::LacksScopes(lacking));
    }
    let audiences = words(&claims["aud"]);
    if !audiences.is_empty() && !audiences.iter().any(|audience| is_same_url(audience, &attempt.server)) {
        return Some(TokenRefusal::OtherAudience(audiences));
    }
    Some(TokenRefusal::Unexplained)
}

fn is_same_url(text: &str, url: &Url) -> bool {
    text.trim_end_matches('/') == url.as_str().trim_end_matches('/')
}

/// The claims of a token that is a JWT. They only shape advice, so the signature is not checked.
fn claims(token: &str) -> Option<Value> {
    let payload = URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    serde_json::from_slice(&payload).ok()
}

/// Reads a claim that is either a list, or a text with spaces between its items.
fn words(claim: &Value) -> Vec<String> {
    match claim {
        Value::Array(items) => items.iter().filter_map(Value::as_str).map(String::from).collect(),
        other => other.as_str().unwrap_or_default().split_whitespace().map(String::from).collect(),
    }
}
