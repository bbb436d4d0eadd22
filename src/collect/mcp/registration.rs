//! `--register`: registers as a new client would (RFC 7591), opens the login page, and deletes the client again (RFC 7592).

use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use super::{advertised_endpoints, login_page};
use crate::collect::Fetcher;
use crate::collect::services::json_answer;
use crate::document::Node;
use crate::profiles::clients::{HOSTED_CALLBACK, LOOPBACK_CALLBACK};
use crate::site::Site;
use crate::site::mcp::{
    CallbackKind, MAX_REGISTERED_SERVERS, McpConversation, NotRegistered, TrialClient, TrialRegistration,
};
use crate::transport::Request;
use crate::web::hosts;

const CLIENT_NAME: &str = "ard-lint trial registration";
/// No code is ever exchanged for a token, so this has the form of a PKCE challenge and no known verifier.
const CODE_CHALLENGE: &str = "ard-lint-opens-the-page-and-enters-nothing0";

/// Registers at the first issuer of each of the user's own MCP servers that needs a login.
pub async fn register(fetcher: &Fetcher, site: &mut Site, publishers: &[String]) {
    let mut registered_servers = 0;
    for endpoint in advertised_endpoints(site) {
        let Some(conversation) = site.probes.mcp.get(&endpoint.url).filter(|found| found.needs_login()) else {
            continue;
        };
        let outcome = if !is_own(&endpoint.url, site, publishers) {
            Err(NotRegistered::OtherDomain)
        } else if registered_servers == MAX_REGISTERED_SERVERS {
            Err(NotRegistered::TooManyServers)
        } else if let Some(registrar) = Registrar::of(fetcher, conversation) {
            registered_servers += 1;
            Ok([registrar.try_as(CallbackKind::Loopback).await, registrar.try_as(CallbackKind::Hosted).await])
        } else {
            Err(NotRegistered::NoEndpoint)
        };
        site.probes.registrations.insert(endpoint.url, outcome);
    }
}

/// A domain that was only taken from the catalog is the catalog's claim, and not the user's.
fn is_own(server: &Url, site: &Site, publishers: &[String]) -> bool {
    let mut owned: Vec<&str> = publishers.iter().map(String::as_str).collect();
    if !site.has_inferred_address() {
        owned.extend(site.scope.base.as_ref().and_then(Url::host_str));
    }
    let domain = hosts::registrable(server.host_str().unwrap_or_default());
    owned.into_iter().any(|host| hosts::registrable(host) == domain)
}

/// Registers clients for one MCP server, with what its metadata tells a client.
struct Registrar<'a> {
    fetcher: &'a Fetcher,
    issuer_metadata: Node<'a>,
    registration_endpoint: &'a Url,
    authorization_endpoint: &'a Url,
    resource: &'a str,
    scope: Option<String>,
}

impl<'a> Registrar<'a> {
    fn of(fetcher: &'a Fetcher, conversation: &'a McpConversation) -> Option<Self> {
        let found = conversation.sign_in.as_ref()?;
        let (_, resource_metadata) = found.metadata()?;
        let issuer = found.issuers.first()?;
        let (_, issuer_metadata) = issuer.metadata()?;
        // MCP has a client ask for the scopes that the challenge names, or else for all that the server lists.
        let listed: Vec<&str> = resource_metadata.list("scopes_supported").filter_map(Node::as_str).collect();
        let mut scope = conversation.challenge()?.challenge_parameter("scope");
        if scope.is_none() && !listed.is_empty() {
            scope = Some(listed.join(" "));
        }
        Some(Self {
            fetcher,
            issuer_metadata,
            registration_endpoint: issuer.endpoint("registration_endpoint")?.url.as_ref().ok()?,
            authorization_endpoint: issuer.endpoint("authorization_endpoint")?.url.as_ref().ok()?,
            resource: resource_metadata.str("resource")?,
            scope,
        })
    }

    async fn try_as(&self, kind: CallbackKind) -> TrialRegistration {
        let callback = match kind {
            CallbackKind::Loopback => LOOPBACK_CALLBACK,
            CallbackKind::Hosted => HOSTED_CALLBACK,
        };
        let request = Request::post_json(self.registration_endpoint, &self.client_metadata(kind, callback));
        let answer =
            json_answer(self.fetcher, request.header("accept", "application/json").without_authorization()).await;
        if let Some(registered) = answer.root()
            && let Some(id) = registered.str("client_id")
            && answer.fetched.served().is_some()
        {
            let callback_url = Url::parse(callback).expect("our callbacks are valid");
            let login = login_page::open(self.fetcher, self.login_url(id, callback), &callback_url).await;
            let client = TrialClient { id: id.into(), login, was_deleted: self.delete(registered).await };
            return TrialRegistration { kind, callback, outcome: Ok(client) };
        }
        TrialRegistration { kind, callback, outcome: Err(answer) }
    }

    fn client_metadata(&self, kind: CallbackKind, callback: &str) -> Value {
        let offers = |list: &str, value: &str| self.issuer_metadata.list(list).any(|item| item.text() == value);
        let mut grant_types = vec!["authorization_code"];
        if offers("grant_types_supported", "refresh_token") || !self.issuer_metadata.has("grant_types_supported") {
            grant_types.push("refresh_token");
        }
        // A client on its user's machine can keep no secret. A hosted one takes a secret if the issuer insists.
        let mut methods = ["none", "client_secret_post", "client_secret_basic"].into_iter();
        let (application_type, authentication) = match kind {
            CallbackKind::Loopback => ("native", None),
            CallbackKind::Hosted => {
                ("web", methods.find(|method| offers("token_endpoint_auth_methods_supported", method)))
            }
        };
        let mut metadata = json!({
            "client_name": CLIENT_NAME,
            "application_type": application_type,
            "redirect_uris": [callback],
            "grant_types": grant_types,
            "response_types": ["code"],
            "token_endpoint_auth_method": authentication.unwrap_or("none"),
        });
        if let Some(scope) = &self.scope {
            metadata["scope"] = scope.as_str().into();
        }
        metadata
    }

    fn login_url(&self, client_id: &str, callback: &str) -> Url {
        let mut url = self.authorization_endpoint.clone();
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", client_id),
            ("redirect_uri", callback),
            ("code_challenge", CODE_CHALLENGE),
            ("code_challenge_method", "S256"),
            ("state", "ard-lint-trial-registration"),
            ("resource", self.resource),
        ]);
        if let Some(scope) = &self.scope {
            url.query_pairs_mut().append_pair("scope", scope);
        }
        url
    }

    /// Says whether the client is gone. The answer cannot direct the DELETE to another origin than its own.
    async fn delete(&self, registered: Node<'_>) -> bool {
        let Some(token) = registered.str("registration_access_token") else { return false };
        let Some(named) = registered.str("registration_client_uri") else { return false };
        let Some(url) = self.fetcher.router.resolve_as_served(self.registration_endpoint, named) else { return false };
        if url.origin() != self.registration_endpoint.origin() {
            return false;
        }
        let request = Request::new(Method::DELETE, &url).without_redirects().without_authorization();
        let (fetched, _) = self.fetcher.send(request.header("authorization", &format!("Bearer {token}"))).await;
        fetched.served().is_some()
    }
}
