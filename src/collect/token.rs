//! OAuth's client credentials grant (RFC 6749 §4.4), for `--client-credentials`.
//!
//! Nothing here reads the site. The user names the issuer, and only that issuer's own metadata names the token endpoint.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::Method;
use url::{Url, form_urlencoded};

use super::mcp::issuer_metadata;
use super::services::json_answer;
use super::{Fetcher, ReadMode};
use crate::document::Node;
use crate::options::{ClientCredentials, Options};
use crate::site::mcp::MetadataLookup;
use crate::site::token::{OauthError, TokenAttempt, TokenFailure};
use crate::site::{FetchOutcome, Fetched, FetchedDocument, Placeholders, SiteScope};
use crate::target::Target;
use crate::transport::{BearerToken, Request, Router, SharedNetwork};

/// Where a client puts its id and secret.
#[derive(Clone, Copy)]
enum ClientAuthentication {
    BasicHeader,
    FormFields,
}

/// Asks issuers for tokens.
pub struct TokenClient(Fetcher);

impl TokenClient {
    /// Its router knows no directory or preview, because a pull request could make either of them answer for the issuer.
    pub fn new(network: &Arc<SharedNetwork>, target: &Target, options: &Options) -> Self {
        let router = Router::offline(None, None, options.network.tracer.clone()).with_network(network, target).online();
        let scope = SiteScope { base: None, allow_private: options.network.allow_private };
        Self(Fetcher::new(router, scope, options.limits))
    }

    pub async fn request(&self, credentials: &ClientCredentials) -> TokenAttempt {
        let lookups = issuer_metadata(&self.0, &credentials.issuer).await;
        let mut keys = None;
        let outcome = match self.own_metadata(&lookups, &credentials.issuer) {
            Ok(metadata) => {
                let outcome = self.get_token(metadata, credentials).await;
                if outcome.as_ref().is_ok_and(|token| token.claims().is_some()) {
                    keys = self.ask_for_keys(metadata).await;
                }
                outcome
            }
            Err(failure) => Err(failure),
        };
        TokenAttempt { server: credentials.server.clone(), issuer: credentials.issuer.clone(), outcome, keys }
    }

    /// A server that cannot get the issuer's keys refuses every token, and does not say why.
    async fn ask_for_keys(&self, metadata: Node<'_>) -> Option<Arc<Fetched>> {
        let named = self.0.router.to_public(Url::parse(metadata.str("jwks_uri")?).ok()?);
        let url = self.0.scope.check_url(named, Placeholders::Refused).ok()?;
        Some(self.0.get_as(Request::new(Method::GET, &url).without_authorization(), ReadMode::Start).await)
    }

    async fn get_token(
        &self,
        metadata: Node<'_>,
        credentials: &ClientCredentials,
    ) -> Result<BearerToken, TokenFailure> {
        let endpoint = self.token_endpoint(metadata, &credentials.issuer)?;
        let ask = async |authentication| {
            let answer = json_answer(&self.0, token_request(&endpoint, credentials, authentication)).await;
            read_token(&answer, &credentials.server)
        };

        let offers =
            |name: &str| metadata.list("token_endpoint_auth_methods_supported").any(|method| method.text() == name);
        if !offers("client_secret_post") {
            return ask(ClientAuthentication::BasicHeader).await;
        }
        // A client is often set up for just one of the two ways, and the metadata does not say which.
        if offers("client_secret_basic") {
            let outcome = ask(ClientAuthentication::BasicHeader).await;
            if !outcome.as_ref().is_err_and(refuses_the_client) {
                return outcome;
            }
        }
        ask(ClientAuthentication::FormFields).await
    }

    /// RFC 8414 §3.3 forbids the use of metadata that names another issuer.
    fn own_metadata<'l>(&self, lookups: &'l [MetadataLookup], issuer: &Url) -> Result<Node<'l>, TokenFailure> {
        let found =
            lookups.iter().filter_map(MetadataLookup::root).find_map(|root| Some((root, root.string("issuer")?)));
        let Some((metadata, named)) = found else {
            let most_telling =
                lookups.iter().find(|lookup| lookup.fetched.status() != Some(404)).unwrap_or(&lookups[0]);
            return Err(TokenFailure::NoMetadata(most_telling.fetched.clone()));
        };
        let without_slash = |url: Url| self.0.router.to_public(url).as_str().trim_end_matches('/').to_owned();
        if Url::parse(named.text()).map(without_slash) == Ok(without_slash(issuer.clone())) {
            Ok(metadata)
        } else {
            Err(TokenFailure::OtherIssuer(named.handle()))
        }
    }

    /// The secret travels over plain HTTP only if the user named such an issuer.
    fn token_endpoint(&self, metadata: Node, issuer: &Url) -> Result<Url, TokenFailure> {
        let named = metadata.string("token_endpoint").ok_or_else(|| TokenFailure::NoEndpoint(metadata.handle()))?;
        let url = Url::parse(named.text()).map(|url| self.0.router.to_public(url));
        match url {
            Ok(url) if url.scheme() == "https" || url.scheme() == issuer.scheme() => Ok(url),
            _ => Err(TokenFailure::UnsafeEndpoint(named.handle())),
        }
    }
}

fn token_request(endpoint: &Url, credentials: &ClientCredentials, authentication: ClientAuthentication) -> Request {
    let mut request = Request::new(Method::POST, endpoint)
        .without_redirects()
        .without_authorization()
        .header("content-type", "application/x-www-form-urlencoded")
        .header("accept", "application/json");
    let mut form = form_urlencoded::Serializer::new(String::new());
    form.append_pair("grant_type", "client_credentials").append_pair("resource", &credentials.resource);
    if let Some(scope) = &credentials.scope {
        form.append_pair("scope", scope);
    }
    match authentication {
        ClientAuthentication::BasicHeader => {
            let pair = format!("{}:{}", form_encode(&credentials.client_id), form_encode(&credentials.client_secret));
            request = request.header("authorization", &format!("Basic {}", STANDARD.encode(pair)));
        }
        ClientAuthentication::FormFields => {
            form.append_pair("client_id", &credentials.client_id);
            form.append_pair("client_secret", &credentials.client_secret);
        }
    }
    request.body = form.finish().into();
    request
}

/// Spells a text as it is sent, in a form and in the Basic header alike (RFC 6749 §2.3.1).
pub fn form_encode(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

fn read_token(answer: &FetchedDocument, server: &Url) -> Result<BearerToken, TokenFailure> {
    if let Some(token) = bearer_token(answer, server) {
        return Ok(token);
    }
    let fetched = answer.fetched.clone();
    let error = OauthError::of(answer);
    let is_refusal = match fetched.status() {
        Some(401) => true,
        // Some issuers send their errors with 200.
        Some(200 | 400 | 403) => error.code.is_some(),
        _ => false,
    };
    Err(if is_refusal { TokenFailure::Refused(fetched, error) } else { TokenFailure::NoToken(fetched, error) })
}

fn bearer_token(answer: &FetchedDocument, server: &Url) -> Option<BearerToken> {
    let FetchOutcome::Served(_) = answer.fetched.classify() else { return None };
    let root = answer.root()?;
    let token = BearerToken { server: server.clone(), value: root.str("access_token")?.into() };
    let is_bearer = root.str("token_type").is_none_or(|kind| kind.eq_ignore_ascii_case("bearer"));
    let can_be_sent = !token.value.is_empty() && token.header_value().is_some();
    (is_bearer && can_be_sent).then_some(token)
}

/// Whether the issuer did not recognise the client, as opposed to refusing what it asked for.
fn refuses_the_client(failure: &TokenFailure) -> bool {
    let TokenFailure::Refused(fetched, error) = failure else { return false };
    fetched.status() == Some(401) || matches!(error.code.as_deref(), Some("invalid_client" | "invalid_request"))
}
