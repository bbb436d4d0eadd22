//! What the two OAuth metadata documents must say.

use url::Url;

use super::sign_in::{OauthMetadataKind, is_misleading, misleading, not_found};
use super::{SignInCause, SignInFault, StoppedClients};
use crate::document::{Kind, Node};
use crate::facts::failed_requests::is_general_failure;
use crate::profiles::clients::Client;
use crate::site::mcp::{AuthorizationServer, MAX_ISSUERS, MetadataLookup, OauthDiscovery, OauthEndpoint};
use crate::web::hosts;

/// A member's name, and the type that it must have.
type Member = (&'static str, Kind);

const RESOURCE_REQUIRES: [Member; 2] = [("resource", Kind::String), ("authorization_servers", Kind::Array)];
const RESOURCE_ALLOWS: [Member; 7] = [
    ("scopes_supported", Kind::Array),
    ("bearer_methods_supported", Kind::Array),
    ("jwks_uri", Kind::String),
    ("resource_name", Kind::String),
    ("resource_documentation", Kind::String),
    ("resource_policy_uri", Kind::String),
    ("resource_tos_uri", Kind::String),
];
const ISSUER_REQUIRES: [Member; 3] =
    [("issuer", Kind::String), ("authorization_endpoint", Kind::String), ("token_endpoint", Kind::String)];
/// These are required too, but the Python SDK does without them.
const OAUTH_REQUIRES: [Member; 1] = [("response_types_supported", Kind::Array)];
const OPENID_REQUIRES: [Member; 3] = [
    ("jwks_uri", Kind::String),
    ("subject_types_supported", Kind::Array),
    ("id_token_signing_alg_values_supported", Kind::Array),
];
const ISSUER_ALLOWS: [Member; 9] = [
    ("registration_endpoint", Kind::String),
    ("revocation_endpoint", Kind::String),
    ("introspection_endpoint", Kind::String),
    ("service_documentation", Kind::String),
    ("scopes_supported", Kind::Array),
    ("response_modes_supported", Kind::Array),
    ("grant_types_supported", Kind::Array),
    ("token_endpoint_auth_methods_supported", Kind::Array),
    ("client_id_metadata_document_supported", Kind::Boolean),
];

fn fault<'a>(cause: SignInCause<'a>, node: Node, stops: StoppedClients) -> SignInFault<'a> {
    SignInFault::new(cause, Some(node.into()), stops)
}

/// The faults in the protected resource metadata, and in the authorization servers that it lists.
/// `card_url` is the endpoint as the card names it, and `challenged_url` is the URL that gave the 401.
pub fn resource_faults<'a>(
    document: Node<'a>,
    found: &'a OauthDiscovery,
    card_url: &'a Url,
    challenged_url: &Url,
) -> Vec<SignInFault<'a>> {
    let mut faults =
        wrong_types(OauthMetadataKind::Resource, document, RESOURCE_REQUIRES.iter().chain(&RESOURCE_ALLOWS));
    let mut missing = missing(document, &RESOURCE_REQUIRES);
    if document.get("authorization_servers").is_some_and(Node::is_array) && found.issuers.is_empty() {
        missing.push("authorization_servers");
    }
    if !missing.is_empty() {
        let cause = SignInCause::Incomplete { metadata: OauthMetadataKind::Resource, missing };
        faults.push(fault(cause, document, StoppedClients::Everyone));
    }
    if let Some(node) = document.string("resource")
        && !found.covers(card_url)
        && !found.covers(challenged_url)
    {
        let without_slash = found.resource.as_ref().and_then(|resource| resource.as_str().strip_suffix('/'));
        let has_extra_slash = without_slash == Some(card_url.as_str());
        let stops = if has_extra_slash { StoppedClients::TYPESCRIPT } else { StoppedClients::Everyone };
        faults.push(fault(SignInCause::OtherResource { endpoint: card_url }, node, stops));
    }
    for (index, issuer) in found.issuers.iter().enumerate() {
        for mut fault in issuer_faults(issuer) {
            // Both SDKs use only the first authorization server.
            if index > 0 {
                fault.stops = StoppedClients::NEITHER_SDK;
            }
            faults.push(fault);
        }
    }
    if let Some(list) = document.get("authorization_servers").filter(|list| list.len() > MAX_ISSUERS) {
        faults.push(fault(SignInCause::MoreIssuers, list, StoppedClients::NEITHER_SDK));
    }
    faults
}

fn issuer_faults(issuer: &AuthorizationServer) -> Vec<SignInFault<'_>> {
    let listed = issuer.listed.node();
    let url = match &issuer.url {
        Ok(url) => url,
        Err(refusal) => return vec![fault(SignInCause::UrlRefused(refusal), listed, StoppedClients::Everyone)],
    };
    let Some((reached, document)) = issuer.metadata() else {
        return vec![not_found(OauthMetadataKind::Issuer, issuer.lookups.iter(), Some(listed.into()))];
    };
    let mut faults = Vec::new();
    let mut earlier = issuer.lookups.iter().take_while(|lookup| !std::ptr::eq(*lookup, reached));
    if let Some(lookup) = earlier.find(|lookup| is_misleading(lookup)) {
        faults.push(SignInFault { at: Some(listed.into()), ..misleading(OauthMetadataKind::Issuer, lookup, reached) });
    }
    faults.extend(issuer_shape_faults(reached, document));
    // A document with none of the required members is of another kind, and further faults would only be noise.
    if ISSUER_REQUIRES.iter().all(|(name, _)| !document.has(name)) {
        return faults;
    }
    if let Some(named) = document.string("issuer").filter(|named| named.text() != listed.text()) {
        faults.push(fault(SignInCause::OtherIssuer { listed }, named, StoppedClients::PYTHON));
    }
    faults.extend(flow_faults(document));
    faults.extend(issuer.endpoints.iter().filter_map(endpoint_fault));
    if is_insecure(url) {
        faults.push(fault(SignInCause::Insecure(url), listed, StoppedClients::NEITHER_SDK));
    }
    keep_first_url_fault(faults)
}

/// One wrong base URL puts every endpoint in the same wrong place, so one fault about a URL is enough.
fn keep_first_url_fault(faults: Vec<SignInFault<'_>>) -> Vec<SignInFault<'_>> {
    let mut kept: Vec<SignInFault> = Vec::new();
    for fault in faults {
        let is_repeat = is_about_a_url(&fault.cause) && kept.iter().any(|earlier| is_about_a_url(&earlier.cause));
        if !is_repeat {
            kept.push(fault);
        }
    }
    kept
}

fn is_about_a_url(cause: &SignInCause) -> bool {
    use SignInCause::{EndpointDown, Insecure, NotAsked, UrlRefused};
    matches!(cause, UrlRefused(_) | Insecure(_) | EndpointDown(_) | NotAsked(_))
}

fn is_insecure(url: &Url) -> bool {
    url.scheme() == "http" && !hosts::is_local(url)
}

fn issuer_shape_faults(lookup: &MetadataLookup, document: Node) -> Vec<SignInFault<'static>> {
    let mut also_required = OAUTH_REQUIRES.to_vec();
    if lookup.fetched.url.path().contains("/.well-known/openid-configuration") {
        also_required.extend(OPENID_REQUIRES);
    }
    let mut faults = wrong_types(
        OauthMetadataKind::Issuer,
        document,
        ISSUER_REQUIRES.iter().chain(&also_required).chain(&ISSUER_ALLOWS),
    );
    let essential = missing(document, &ISSUER_REQUIRES);
    let stops = if essential.is_empty() { StoppedClients::TYPESCRIPT } else { StoppedClients::Everyone };
    let missing = [essential, missing(document, &also_required)].concat();
    if !missing.is_empty() {
        faults.push(fault(SignInCause::Incomplete { metadata: OauthMetadataKind::Issuer, missing }, document, stops));
    }
    faults
}

/// A client needs the authorization code flow with PKCE, and a way to get a client id.
fn flow_faults(document: Node) -> Vec<SignInFault<'static>> {
    let lists = |list: Node, value: &str| list.items().any(|item| item.as_str() == Some(value));
    let mut faults = Vec::new();
    if let Some(types) = document.get("response_types_supported")
        && types.is_array()
        && !lists(types, "code")
    {
        faults.push(fault(SignInCause::NoAuthorizationCode, types, StoppedClients::TYPESCRIPT));
    }
    // ChatGPT refuses a server that does not list S256, as the specification says that every client must.
    match document.get("code_challenge_methods_supported") {
        Some(methods) if lists(methods, "S256") => {}
        Some(methods) => faults.push(fault(
            SignInCause::NoS256,
            methods,
            StoppedClients::Only(&[Client::OpenAi, Client::TypeScriptSdk]),
        )),
        None => faults.push(fault(SignInCause::NoS256, document, StoppedClients::Only(&[Client::OpenAi]))),
    }
    let takes_client_urls = document.get("client_id_metadata_document_supported").is_some_and(Node::is_true);
    if document.string("registration_endpoint").is_none() && !takes_client_urls {
        faults.push(fault(
            SignInCause::NoRegistration,
            document,
            StoppedClients::Only(&[Client::PythonSdk, Client::TypeScriptSdk]),
        ));
    }
    faults
}

fn endpoint_fault(endpoint: &OauthEndpoint) -> Option<SignInFault<'_>> {
    let found = |cause, stops| Some(fault(cause, endpoint.named.node(), stops));
    let url = match &endpoint.url {
        Ok(url) => url,
        Err(refusal) => return found(SignInCause::UrlRefused(refusal), StoppedClients::Everyone),
    };
    // An endpoint may redirect a request without parameters anywhere, so only a direct answer counts.
    if let Some(answer) = &endpoint.answer
        && answer.redirects.is_empty()
    {
        if is_general_failure(answer) {
            return found(SignInCause::NotAsked(answer), StoppedClients::NEITHER_SDK);
        }
        if matches!(answer.status(), None | Some(502..=504)) {
            return found(SignInCause::EndpointDown(answer), StoppedClients::Everyone);
        }
    }
    if is_insecure(url) { found(SignInCause::Insecure(url), StoppedClients::NEITHER_SDK) } else { None }
}

fn missing(document: Node, required: &[Member]) -> Vec<&'static str> {
    required.iter().map(|(name, _)| *name).filter(|name| !document.has(name)).collect()
}

fn wrong_types<'a>(
    metadata: OauthMetadataKind,
    document: Node,
    members: impl Iterator<Item = &'a Member>,
) -> Vec<SignInFault<'static>> {
    let mut faults = Vec::new();
    for &(member, expected) in members {
        let Some(value) = document.get(member).filter(|value| value.kind() != expected) else { continue };
        let is_essential = RESOURCE_REQUIRES.iter().chain(&ISSUER_REQUIRES).any(|(name, _)| *name == member);
        // Pydantic reads null as absent, and zod does not.
        let stops = if value.kind() == Kind::Null && !is_essential {
            StoppedClients::TYPESCRIPT
        } else {
            StoppedClients::Everyone
        };
        faults.push(fault(SignInCause::WrongType { metadata, member, expected }, value, stops));
    }
    faults
}
