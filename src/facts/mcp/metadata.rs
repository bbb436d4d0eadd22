//! What the two OAuth metadata documents must say.

use url::Url;

use super::sign_in::{OauthMetadataKind, is_misleading, misleading, not_found};
use super::{SignInCause, SignInFault};
use crate::document::{Kind, Node};
use crate::facts::failed_requests::is_general_failure;
use crate::profiles::clients::{Feature, Impacts};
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
/// These are required too, but some clients do without them.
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

fn fault<'a>(cause: SignInCause<'a>, node: Node, impacts: Impacts) -> SignInFault<'a> {
    SignInFault::new(cause, Some(node.into()), impacts)
}

fn limit<'a>(feature: Feature, node: Node) -> SignInFault<'a> {
    fault(SignInCause::Limit(feature), node, Impacts::of(feature))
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
    faults.extend(invalid_url(OauthMetadataKind::Resource, document));
    let mut missing = missing(document, &RESOURCE_REQUIRES);
    if document.get("authorization_servers").is_some_and(Node::is_array) && found.issuers.is_empty() {
        missing.push("authorization_servers");
    }
    if !missing.is_empty() {
        let cause = SignInCause::Incomplete { metadata: OauthMetadataKind::Resource, missing };
        faults.push(fault(cause, document, Impacts::everyone()));
    }
    if let Some(node) = document.string("resource") {
        faults.extend(resource_fault(node, found, card_url, challenged_url));
    }
    let has_usable_issuer = found.issuers.iter().any(|issuer| issuer.metadata().is_some());
    for (index, issuer) in found.issuers.iter().enumerate() {
        for mut fault in issuer_faults(issuer) {
            if index > 0 {
                // Clients use the first authorization server that they can.
                fault.impacts = Impacts::NONE;
            } else if issuer.metadata().is_none() && has_usable_issuer && fault.impacts.is_harmful() {
                fault.impacts = Impacts::of(Feature::FirstIssuerMissing);
            }
            faults.push(fault);
        }
    }
    if let Some(list) = document.get("authorization_servers").filter(|list| list.len() > MAX_ISSUERS) {
        faults.push(fault(SignInCause::MoreIssuers, list, Impacts::NONE));
    }
    faults
}

fn resource_fault<'a>(
    resource: Node,
    found: &OauthDiscovery,
    card_url: &'a Url,
    challenged_url: &Url,
) -> Option<SignInFault<'a>> {
    let path = found.resource.as_ref().map_or("", Url::path);
    if found.covers(card_url) || found.covers(challenged_url) {
        let is_the_endpoint = path == card_url.path() || path == challenged_url.path();
        return if is_the_endpoint { None } else { Some(limit(Feature::ResourceAbove, resource)) };
    }
    let without_slash = found.resource.as_ref().and_then(|resource| resource.as_str().strip_suffix('/'));
    let feature = if without_slash == Some(card_url.as_str()) { Feature::ResourceWithSlash } else { Feature::Unusable };
    Some(fault(SignInCause::OtherResource { endpoint: card_url }, resource, Impacts::of(feature)))
}

fn issuer_faults(issuer: &AuthorizationServer) -> Vec<SignInFault<'_>> {
    let listed = issuer.listed.node();
    let url = match &issuer.url {
        Ok(url) => url,
        Err(refusal) => return vec![fault(SignInCause::UrlRefused(refusal), listed, Impacts::everyone())],
    };
    let Some((reached, document)) = issuer.metadata() else {
        let mut fault = not_found(OauthMetadataKind::Issuer, issuer.lookups.iter(), Some(listed.into()));
        // Where there is plainly no metadata, some clients guess the endpoints.
        let guessed_status = issuer.guessed_login_page.as_ref().and_then(|page| page.status());
        let may_guess_right = guessed_status.is_some_and(|status| status < 500 && !matches!(status, 404 | 410));
        if may_guess_right && issuer.lookups.iter().all(|lookup| matches!(lookup.fetched.status(), Some(400..500))) {
            fault.impacts = Impacts::of(Feature::NoIssuerMetadata);
        }
        return vec![fault];
    };
    let mut faults = Vec::new();
    let mut earlier = issuer.lookups.iter().take_while(|lookup| !std::ptr::eq(*lookup, reached));
    if let Some(lookup) = earlier.find(|lookup| is_misleading(lookup)) {
        let is_page = lookup.fetched.status() == Some(200);
        let feature = if is_page { Feature::MisleadingLocation } else { Feature::FailingIssuerLocation };
        let fault = misleading(OauthMetadataKind::Issuer, lookup, reached, feature);
        faults.push(SignInFault { at: Some(listed.into()), ..fault });
    }
    faults.extend(issuer_shape_faults(reached, document));
    // A document with none of the required members is of another kind, and further faults would only be noise.
    if ISSUER_REQUIRES.iter().all(|(name, _)| !document.has(name)) {
        return faults;
    }
    if let Some(named) = document.string("issuer").filter(|named| named.text() != listed.text()) {
        let differs_by_a_slash = named.text().trim_end_matches('/') == listed.text().trim_end_matches('/');
        let feature = if differs_by_a_slash { Feature::IssuerWithSlash } else { Feature::OtherIssuer };
        faults.push(fault(SignInCause::OtherIssuer { listed }, named, Impacts::of(feature)));
    }
    faults.extend(flow_faults(document));
    faults.extend(issuer.endpoints.iter().filter_map(endpoint_fault));
    if is_insecure(url) {
        faults.push(fault(SignInCause::Insecure(url), listed, Impacts::NONE));
    }
    if !faults.iter().any(|fault| is_about_a_url(&fault.cause)) {
        faults.extend(foreign_endpoint(issuer, url));
    }
    keep_first_url_fault(faults)
}

fn foreign_endpoint<'a>(issuer: &AuthorizationServer, issuer_url: &Url) -> Option<SignInFault<'a>> {
    let is_foreign =
        |endpoint: &&OauthEndpoint| endpoint.url.as_ref().is_ok_and(|url| url.origin() != issuer_url.origin());
    let endpoint = issuer.endpoints.iter().find(is_foreign)?;
    Some(limit(Feature::ForeignEndpoints, endpoint.named.node()))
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
    use SignInCause::{EndpointDown, Insecure, NoLoginPage, NotAsked, UrlRefused};
    matches!(cause, UrlRefused(_) | Insecure(_) | EndpointDown(_) | NoLoginPage(_) | NotAsked(_))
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
    faults.extend(invalid_url(OauthMetadataKind::Issuer, document));
    let essential = missing(document, &ISSUER_REQUIRES);
    let impacts = Impacts::of(match essential[..] {
        [] => Feature::IncompleteIssuer,
        ["issuer"] => Feature::UnnamedIssuer,
        _ => Feature::Unusable,
    });
    let missing = [essential, missing(document, &also_required)].concat();
    if !missing.is_empty() {
        faults.push(fault(SignInCause::Incomplete { metadata: OauthMetadataKind::Issuer, missing }, document, impacts));
    }
    faults
}

fn lists(list: Node, value: &str) -> bool {
    list.items().any(|item| item.as_str() == Some(value))
}

/// A client needs the authorization code flow with PKCE, and a way to get a client id.
fn flow_faults(document: Node) -> Vec<SignInFault<'static>> {
    let mut faults = Vec::new();
    if let Some(types) = document.get("response_types_supported")
        && types.is_array()
        && !lists(types, "code")
    {
        faults.push(fault(SignInCause::NoAuthorizationCode, types, Impacts::of(Feature::NoAuthorizationCode)));
    }
    match document.get("code_challenge_methods_supported") {
        Some(methods) if lists(methods, "S256") => {}
        Some(methods) if methods.kind() == Kind::Null => {
            let impacts = Impacts::of(Feature::PkceUnlisted).or(Impacts::of(Feature::NullInMetadata));
            faults.push(fault(SignInCause::NoS256, methods, impacts));
        }
        Some(methods) => faults.push(fault(SignInCause::NoS256, methods, Impacts::of(Feature::NoS256))),
        None => faults.push(fault(SignInCause::NoS256, document, Impacts::of(Feature::PkceUnlisted))),
    }
    faults.extend(registration_fault(document));
    faults
}

fn registration_fault(document: Node) -> Option<SignInFault<'static>> {
    if document.string("registration_endpoint").is_some() {
        return None;
    }
    let Some(takes_documents) = document.get("client_id_metadata_document_supported").filter(|flag| flag.is_true())
    else {
        return Some(fault(SignInCause::NoRegistration, document, Impacts::of(Feature::NoRegistration)));
    };
    let only_documents = limit(Feature::OnlyClientDocuments, takes_documents);
    let methods = document.get("token_endpoint_auth_methods_supported");
    if methods.is_some_and(|methods| lists(methods, "none")) {
        return Some(only_documents);
    }
    let without_public_clients = limit(Feature::DocumentsWithoutPublicClients, methods.unwrap_or(takes_documents));
    Some(SignInFault { impacts: without_public_clients.impacts.or(only_documents.impacts), ..without_public_clients })
}

fn endpoint_fault(endpoint: &OauthEndpoint) -> Option<SignInFault<'_>> {
    let found = |cause, impacts| Some(fault(cause, endpoint.named.node(), impacts));
    let url = match &endpoint.url {
        Ok(url) => url,
        Err(refusal) => return found(SignInCause::UrlRefused(refusal), Impacts::everyone()),
    };
    if let Some(answer) = &endpoint.answer {
        if is_general_failure(answer) {
            return found(SignInCause::NotAsked(answer), Impacts::NONE);
        }
        if matches!(answer.status(), None | Some(502..=504)) {
            return found(SignInCause::EndpointDown(answer), Impacts::everyone());
        }
        // The other endpoints take POSTs, and many routers answer 404 to a method that a path does not have.
        let is_login_page = endpoint.named.node().own_key().is_some_and(|key| key.text() == "authorization_endpoint");
        if is_login_page && matches!(answer.status(), Some(404 | 410)) {
            return found(SignInCause::NoLoginPage(answer), Impacts::everyone());
        }
    }
    if is_insecure(url) { found(SignInCause::Insecure(url), Impacts::NONE) } else { None }
}

/// The first optional member that no client requests, but that some parse as a URL.
fn invalid_url(metadata: OauthMetadataKind, document: Node) -> Option<SignInFault<'static>> {
    let (members, feature) = match metadata {
        OauthMetadataKind::Resource => {
            (&["resource_documentation", "resource_policy_uri", "resource_tos_uri"][..], Feature::InvalidResourceUrl)
        }
        OauthMetadataKind::Issuer => (&["revocation_endpoint", "service_documentation"][..], Feature::InvalidIssuerUrl),
    };
    members.iter().find_map(|&member| {
        let value = document.string(member).filter(|value| Url::parse(value.text()).is_err())?;
        Some(fault(SignInCause::NotAUrl { metadata, member }, value, Impacts::of(feature)))
    })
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
        let impacts = if is_essential {
            Impacts::everyone()
        } else if value.kind() == Kind::Null {
            Impacts::of(Feature::NullInMetadata)
        } else if member != "scopes_supported" {
            Impacts::of(Feature::MistypedMetadata)
        } else if metadata == OauthMetadataKind::Resource {
            Impacts::of(Feature::MistypedScopes)
        } else {
            Impacts::everyone()
        };
        faults.push(fault(SignInCause::WrongType { metadata, member, expected }, value, impacts));
    }
    faults
}
