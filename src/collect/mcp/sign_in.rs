//! From a 401 to the authorization server's metadata, by GET alone: RFC 9728, then RFC 8414 or OpenID Discovery.

use std::sync::Arc;

use futures_util::future::{join, join_all};
use reqwest::Method;
use url::Url;

use crate::collect::{Fetcher, ReadMode};
use crate::document::Node;
use crate::site::mcp::{
    AuthorizationServer, ENDPOINTS, MAX_ISSUERS, McpExchange, MetadataLookup, NamedMetadata, OauthDiscovery,
    OauthEndpoint, SentCredentials,
};
use crate::site::{Fetched, Placeholders, UrlRefusal};
use crate::transport::Request;

const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";
const OAUTH_METADATA: &str = "/.well-known/oauth-authorization-server";
const OPENID_METADATA: &str = "/.well-known/openid-configuration";

pub fn credentials(fetcher: &Fetcher, url: &Url) -> SentCredentials {
    let headers = fetcher.router.user_headers(url);
    let scheme = headers.get("authorization").and_then(|value| value.as_bytes().get(..6));
    SentCredentials {
        header_names: headers.keys().map(|name| name.as_str().into()).collect(),
        is_basic: scheme.is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"basic ")),
    }
}

/// Asks for the resource metadata where the SDKs serve it, before a 401 has named it. That saves a round trip.
pub async fn prefetch_metadata(fetcher: &Fetcher, endpoint: &Url) {
    if let Some(usual) = resource_locations(endpoint).first() {
        look_up(fetcher, usual).await;
    }
}

/// Follows the 401 in `challenge` as far as a client can before its user signs in.
pub async fn follow(fetcher: &Fetcher, endpoint: &Url, challenge: &McpExchange) -> OauthDiscovery {
    let mut found = OauthDiscovery {
        named: named_metadata(fetcher, challenge).await,
        well_known: Vec::new(),
        resource: None,
        issuers: Vec::new(),
        issuer_at_origin: None,
    };
    if !found.metadata().is_some_and(|(_, metadata)| metadata.has("resource")) {
        found.well_known = look_up_all(fetcher, resource_locations(endpoint)).await;
    }
    let Some((_, metadata)) = found.metadata() else {
        found.issuer_at_origin = Some(look_up(fetcher, &at_origin(endpoint, OAUTH_METADATA)).await);
        return found;
    };
    let resource = metadata.str("resource").and_then(|resource| Url::parse(resource).ok());
    let listed = metadata.list("authorization_servers").filter(|item| item.as_str().is_some()).take(MAX_ISSUERS);
    let issuers = join_all(listed.map(|listed| issuer(fetcher, listed)));
    // A client that signs in before it has seen a 401 looks only at the well-known locations.
    let mut unasked = resource_locations(endpoint);
    if found.lookups().any(|lookup| unasked.contains(&lookup.fetched.url)) {
        unasked.clear();
    }
    let (issuers, well_known) = join(issuers, look_up_all(fetcher, unasked)).await;
    found.issuers = issuers;
    found.well_known.extend(well_known);
    found.resource = resource.map(|resource| fetcher.router.to_public(resource));
    found
}

async fn named_metadata(fetcher: &Fetcher, challenge: &McpExchange) -> Option<NamedMetadata> {
    let text = challenge.challenge_parameter("resource_metadata")?;
    let url = fetcher.router.resolve_as_served(challenge.fetched.final_url(), &text).ok_or(UrlRefusal::Relative);
    let lookup = match url.and_then(|url| fetcher.scope.check_url(url, Placeholders::Refused)) {
        Ok(url) => Ok(look_up(fetcher, &url).await),
        Err(refusal) => Err(refusal),
    };
    Some(NamedMetadata { text, lookup })
}

async fn issuer(fetcher: &Fetcher, listed: Node<'_>) -> AuthorizationServer {
    let url = check_absolute_url(fetcher, listed.text());
    let lookups = look_up_all(fetcher, url.iter().flat_map(issuer_locations).collect()).await;
    let mut issuer =
        AuthorizationServer { listed: listed.handle(), url, lookups, endpoints: Vec::new(), guessed_login_page: None };
    if let Some((_, metadata)) = issuer.metadata() {
        let named = ENDPOINTS.into_iter().filter_map(|member| Some((member, metadata.string(member)?)));
        issuer.endpoints = join_all(named.map(|(member, node)| endpoint(fetcher, member, node))).await;
    } else if let Ok(url) = &issuer.url {
        issuer.guessed_login_page = Some(get_without_parameters(fetcher, &at_origin(url, "/authorize")).await);
    }
    issuer
}

async fn endpoint(fetcher: &Fetcher, member: &'static str, named: Node<'_>) -> OauthEndpoint {
    let url = check_absolute_url(fetcher, named.text());
    let answer = match &url {
        Ok(url) => Some(get_without_parameters(fetcher, url).await),
        Err(_) => None,
    };
    OauthEndpoint { member, named: named.handle(), url, answer }
}

/// A GET without parameters does nothing at any OAuth endpoint, and shows whether a server is behind it.
async fn get_without_parameters(fetcher: &Fetcher, url: &Url) -> Arc<Fetched> {
    let request = Request::new(Method::GET, url).without_redirects().without_authorization();
    fetcher.get_as(request, ReadMode::Start).await
}

/// A preview may name itself by its own address, which stands for the public one.
fn check_absolute_url(fetcher: &Fetcher, text: &str) -> Result<Url, UrlRefusal> {
    if let Ok(written) = Url::parse(text) {
        let public = fetcher.router.to_public(written.clone());
        if public != written {
            return fetcher.scope.check_url(public, Placeholders::Refused);
        }
    }
    fetcher.scope.check_absolute_url(text, Placeholders::Refused)
}

/// Asks each of the places where an issuer's metadata may be. There is at least one.
pub async fn issuer_metadata(fetcher: &Fetcher, issuer: &Url) -> Vec<MetadataLookup> {
    look_up_all(fetcher, issuer_locations(issuer)).await
}

async fn look_up_all(fetcher: &Fetcher, urls: Vec<Url>) -> Vec<MetadataLookup> {
    join_all(urls.iter().map(|url| look_up(fetcher, url))).await
}

async fn look_up(fetcher: &Fetcher, url: &Url) -> MetadataLookup {
    let request = Request::new(Method::GET, url).header("accept", "application/json");
    let fetched = fetcher.get_as(request, ReadMode::IfSmall).await;
    let document = fetched.served().map(|response| fetcher.parse_json(&fetched, response.body.clone()));
    MetadataLookup { fetched, document }
}

fn at_origin(url: &Url, path: &str) -> Url {
    let mut url = url.clone();
    url.set_path(path);
    url.set_query(None);
    url
}

/// The resource metadata is looked for with the endpoint's path, and then without it.
fn resource_locations(endpoint: &Url) -> Vec<Url> {
    let mut paths = vec![endpoint.path().trim_end_matches('/'), ""];
    paths.dedup();
    paths.into_iter().map(|path| at_origin(endpoint, &format!("{RESOURCE_METADATA}{path}"))).collect()
}

fn issuer_locations(issuer: &Url) -> Vec<Url> {
    let path = issuer.path().trim_end_matches('/');
    let mut paths =
        vec![format!("{OAUTH_METADATA}{path}"), format!("{OPENID_METADATA}{path}"), format!("{path}{OPENID_METADATA}")];
    paths.dedup();
    paths.iter().map(|path| at_origin(issuer, path)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(locations: fn(&Url) -> Vec<Url>, url: &str) -> Vec<String> {
        locations(&Url::parse(url).unwrap()).iter().map(|url| url.path().into()).collect()
    }

    #[test]
    fn metadata_is_looked_for_in_the_order_of_the_specification() {
        assert_eq!(paths(resource_locations, "https://a.test/"), [RESOURCE_METADATA]);
        assert_eq!(
            paths(resource_locations, "https://a.test/v1/mcp/?key=1"),
            ["/.well-known/oauth-protected-resource/v1/mcp", RESOURCE_METADATA]
        );
        assert_eq!(paths(issuer_locations, "https://id.test"), [OAUTH_METADATA, OPENID_METADATA]);
        assert_eq!(
            paths(issuer_locations, "https://id.test/realm/"),
            [
                "/.well-known/oauth-authorization-server/realm",
                "/.well-known/openid-configuration/realm",
                "/realm/.well-known/openid-configuration"
            ]
        );
    }
}
