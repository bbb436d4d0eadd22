//! The message and help for each way in which signing in goes wrong.

use url::{Position, Url};

use super::wording::{Wording, without_query};
use crate::document::{Kind, Node};
use crate::facts::mcp::{OauthMetadataKind, SignInCause};
use crate::site::FetchOutcome;
use crate::site::mcp::MetadataLookup;
use crate::text::{self, quote};
use crate::web::hosts;

const API_KEY_HELP: &str = "If the server takes an API key instead, declare that header in the card with `isSecret`, and pass the key with --header to check the tools.";

/// How a client learns where a metadata document is.
#[derive(Clone, Copy)]
pub enum MetadataLocation {
    /// The server says where, as with `resource_metadata` in its 401.
    Named,
    /// The client tries the well-known URLs.
    Guessed,
}

/// Describes a fault that either metadata document can have. It is `None` unless the fault is in the document `own`.
pub fn describe_metadata_fault(
    own: OauthMetadataKind,
    cause: &SignInCause,
    location: MetadataLocation,
) -> Option<Wording> {
    Some(match cause {
        SignInCause::NotFound { metadata, tried } if *metadata == own => not_found(own, tried, location),
        SignInCause::Misleading { metadata, failed, found_at } if *metadata == own => misleading(own, failed, found_at),
        SignInCause::Incomplete { metadata, missing } if *metadata == own => incomplete(own, missing),
        SignInCause::WrongType { metadata, member, expected } if *metadata == own => wrong_type(own, member, *expected),
        SignInCause::NotAUrl { metadata, member } if *metadata == own => Wording::new(
            format!("`{member}` in {} must be an absolute URL", noun(own)),
            "Some clients refuse the whole document otherwise. Write the whole URL, or leave the member out.",
        ),
        _ => return None,
    })
}

fn noun(metadata: OauthMetadataKind) -> &'static str {
    match metadata {
        OauthMetadataKind::Resource => "the protected resource metadata",
        OauthMetadataKind::Issuer => "the authorization server's metadata",
    }
}

/// Says why a lookup failed, as in "https://… answers 404 Not Found".
fn describe_lookup(failed: &MetadataLookup) -> String {
    let fetched = &failed.fetched;
    let uri = &fetched.address.uri;
    if failed.leaves_origin() {
        return format!("{uri} redirects to {}, on another origin", without_query(fetched.final_url()));
    }
    if let Some(document) = failed.root() {
        let kind =
            if is_issuer_metadata(document) { "the authorization server's metadata" } else { "another document" };
        return format!("{uri} gives {kind}");
    }
    if let FetchOutcome::Served(response) = fetched.classify()
        && !response.is_html()
    {
        return format!("{uri} gives no JSON object");
    }
    let cause = fetched.cause();
    match cause.strip_prefix("it ") {
        Some(clause) => format!("{uri} {clause}"),
        None => format!("{uri} cannot be fetched: {cause}"),
    }
}

/// The help for a failed lookup, if its answer calls for more than "serve the document".
fn specific_help(failed: &MetadataLookup) -> Option<&'static str> {
    if failed.leaves_origin() {
        return Some("The official clients do not follow it there. Serve or proxy the document at this URL.");
    }
    Some(match failed.fetched.classify() {
        FetchOutcome::Blocked(_) => {
            "Clients read it before they have a token. Exempt /.well-known/ from login and firewall rules."
        }
        FetchOutcome::Served(response) if response.is_html() => {
            "Serve the JSON document there, and exempt /.well-known/ from the route that answers every path with the app's page."
        }
        FetchOutcome::Served(_) => "Serve one valid JSON object there.",
        FetchOutcome::OtherStatus(status) if status.is_server_error() => {
            "Start the service behind this URL, or see in its log why it fails."
        }
        FetchOutcome::Failed(_) => "Name a server that agents can reach from the internet, and see that it is running.",
        _ => return None,
    })
}

fn not_found(metadata: OauthMetadataKind, tried: &[&MetadataLookup], location: MetadataLocation) -> Wording {
    let Some(first) = tried.first() else { return Wording::new(format!("{} is nowhere", noun(metadata)), "Serve it.") };
    let others = if tried.len() == 1 { "" } else { ", and no other location has it" };
    let problem = "the server answers 401, but agents cannot learn how to sign in";
    match (metadata, location) {
        (OauthMetadataKind::Resource, MetadataLocation::Named) => {
            let usual = "Serve the protected resource metadata (RFC 9728) at the URL that the challenge names, which is that of the document itself and not the issuer's. The SDKs and FastMCP serve it outside the endpoint's path, so a proxy must pass /.well-known/oauth-protected-resource on too.";
            Wording::new(
                format!("{problem}: {}{others}", describe_lookup(first)),
                specific_help(first).unwrap_or(usual),
            )
        }
        (OauthMetadataKind::Resource, MetadataLocation::Guessed) => Wording::new(
            format!("{problem}: its challenge has no `resource_metadata`, {}{others}", describe_lookup(first)),
            format!(
                "Serve protected resource metadata (RFC 9728), and name it in the 401: `WWW-Authenticate: Bearer resource_metadata=\"…\"`. {API_KEY_HELP}"
            ),
        ),
        (OauthMetadataKind::Issuer, _) => {
            let most_specific = tried.iter().find(|failed| specific_help(failed).is_some()).unwrap_or(first);
            let usual = "List the issuer's identifier here, not one of its endpoints or documents. It must serve /.well-known/oauth-authorization-server or /.well-known/openid-configuration.";
            Wording::new(
                format!(
                    "this authorization server has no metadata that clients can read: {}{others}",
                    describe_lookup(most_specific)
                ),
                specific_help(most_specific).unwrap_or(usual),
            )
        }
    }
}

fn misleading(metadata: OauthMetadataKind, failed: &MetadataLookup, found_at: &Url) -> Wording {
    let names_other_document = metadata == OauthMetadataKind::Resource && failed.root().is_some_and(is_issuer_metadata);
    let help = if names_other_document {
        format!("Name {found_at} in the 401's `resource_metadata`. It leads clients on to the authorization server.")
    } else {
        "Serve the same document at the first URL too. A well-known URL that has no document must answer 404, and a challenge must name one that has.".into()
    };
    Wording::new(
        format!(
            "{} is at {found_at}, but some clients give up before they get there: {}",
            noun(metadata),
            describe_lookup(failed)
        ),
        help,
    )
}

pub fn is_issuer_metadata(document: Node) -> bool {
    !document.has("resource") && (document.has("issuer") || document.has("authorization_endpoint"))
}

/// Describes an authorization server's metadata, found at `uri` where the protected resource metadata should be.
pub fn wrong_document(uri: &str, document: Node) -> Wording {
    let issuer = document.str("issuer").map_or("its issuer".into(), quote);
    Wording::new(
        format!("{uri} is the authorization server's metadata, where clients expect the protected resource metadata"),
        format!(
            "These are two documents. At /.well-known/oauth-protected-resource, serve one with the endpoint's URL as `resource`, and {issuer} in the list `authorization_servers`. Name that one in the 401's `resource_metadata`."
        ),
    )
}

fn incomplete(metadata: OauthMetadataKind, missing: &[&str]) -> Wording {
    let help = match metadata {
        OauthMetadataKind::Resource => {
            "It needs `resource`, the endpoint's URL, and at least one issuer's URL under `authorization_servers`."
        }
        OauthMetadataKind::Issuer => {
            "RFC 8414 requires this for the authorization code flow, and OpenID Discovery more for an openid-configuration. Clients refuse the document without it."
        }
    };
    Wording::new(
        format!("{} lacks {}", noun(metadata), text::list(missing.iter().map(|name| quote(name)), "and")),
        help,
    )
}

fn wrong_type(metadata: OauthMetadataKind, member: &str, expected: Kind) -> Wording {
    Wording::new(
        format!("`{member}` in {} must be {}", noun(metadata), expected.with_article()),
        "Clients refuse the whole document otherwise. Leave out a member that has no value, instead of writing null.",
    )
}

pub fn other_resource(resource: &str, endpoint: &Url) -> Wording {
    let is_same_local_server = Url::parse(resource).is_ok_and(|named| {
        hosts::is_local(&named)
            && hosts::is_local(endpoint)
            && named[Position::AfterHost..] == endpoint[Position::AfterHost..]
    });
    let endpoint = without_query(endpoint);
    let advice = if is_same_local_server {
        "Or connect by the name in `resource`: clients tell localhost from 127.0.0.1."
    } else if resource.starts_with("api://") {
        "In Entra ID, add the same URL to the app's Application ID URIs, so that it issues tokens for it. That needs a verified domain or version 2 access tokens."
    } else {
        "If it is built from the request, have the proxy send Host and X-Forwarded-Proto."
    };
    Wording::new(
        format!("the metadata is for {}, but the endpoint is {endpoint}, so clients refuse it", quote(resource)),
        format!(
            "Set `resource` to exactly {endpoint}. That is `resource_server_url` in the Python SDK, and `resourceServerUrl` in the TypeScript SDK. FastMCP adds the endpoint's path to the auth provider's `base_url`. {advice}"
        ),
    )
}

pub fn other_issuer(named: &str, listed: &str) -> Wording {
    let by_a_slash = named.trim_end_matches('/') == listed.trim_end_matches('/');
    let difference = if by_a_slash { ", which differs by a trailing slash" } else { "" };
    Wording::new(
        format!("the issuer is {}, but the MCP server lists {}{difference}", quote(named), quote(listed)),
        "Clients compare the two byte for byte. Write the issuer's own spelling in `authorization_servers` (`issuer_url` in the Python SDK), or set the authorization server's public URL (`base_url` in FastMCP).",
    )
}
