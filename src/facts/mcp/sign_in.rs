//! Whether a client that gets 401 can find its way to a token.

use url::Url;

use super::{TrialFault, metadata};
use crate::document::{Kind, Node, Place};
use crate::facts::failed_requests::is_general_failure;
use crate::profiles::clients::{Feature, Impacts};
use crate::site::artifact::mcp_card::McpRemote;
use crate::site::mcp::{McpConversation, McpExchange, MetadataLookup, OauthDiscovery};
use crate::site::{Fetched, StartingPoint, UrlRefusal};
use crate::transport::Failure;

/// One of the two OAuth metadata documents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OauthMetadataKind {
    /// The protected resource metadata of RFC 9728.
    Resource,
    /// The authorization server metadata of RFC 8414 or OpenID Discovery.
    Issuer,
}

/// What is wrong with a server's OAuth setup.
pub enum SignInCause<'a> {
    /// No location gave the document. `tried` lists the locations in a client's order.
    NotFound {
        metadata: OauthMetadataKind,
        tried: Vec<&'a MetadataLookup>,
    },
    /// There is only the authorization server's metadata, at the endpoint's origin, as in 2025-03-26.
    OnlyOlderDiscovery,
    /// The challenge asks for a password.
    PasswordGate,
    /// A later location has the document, but some clients give up at this one.
    Misleading {
        metadata: OauthMetadataKind,
        failed: &'a MetadataLookup,
        found_at: &'a Url,
    },
    /// The challenge's `resource_metadata` is no absolute URL.
    UnusableChallenge(&'a str),
    /// The challenge's `resource_metadata` is a local or non-public address.
    PrivateChallenge(&'a str),
    Incomplete {
        metadata: OauthMetadataKind,
        missing: Vec<&'static str>,
    },
    WrongType {
        metadata: OauthMetadataKind,
        member: &'static str,
        expected: Kind,
    },
    /// An optional member that must be an absolute URL is not one.
    NotAUrl {
        metadata: OauthMetadataKind,
        member: &'static str,
    },
    OtherResource {
        endpoint: &'a Url,
    },
    OtherIssuer {
        listed: Node<'a>,
    },
    NoAuthorizationCode,
    NoS256,
    NoRegistration,
    /// Under `--register`, a new client was stopped.
    Trial(TrialFault<'a>),
    /// MCP allows this, but some clients refuse it.
    Limit(Feature),
    /// An issuer or one of its endpoints cannot be asked.
    UrlRefused(&'a UrlRefusal),
    Insecure(&'a Url),
    EndpointDown(&'a Fetched),
    /// The `authorization_endpoint` answers 404 or 410.
    NoLoginPage(&'a Fetched),
    /// The address policy, TLS or one of our limits stopped a request.
    NotAsked(&'a Fetched),
    /// Some authorization servers were left out.
    MoreIssuers,
}

/// A fault that a client meets while signing in to an MCP server.
pub struct SignInFault<'a> {
    pub cause: SignInCause<'a>,
    /// Its place in a metadata document, if it has one.
    pub at: Option<Place>,
    pub impacts: Impacts,
}

impl<'a> SignInFault<'a> {
    pub(super) fn new(cause: SignInCause<'a>, at: Option<Place>, impacts: Impacts) -> Self {
        Self { cause, at, impacts }
    }

    /// Whether it violates MCP in a way that stops some known client.
    pub(super) fn breaks_login(&self) -> bool {
        let is_allowed =
            matches!(self.cause, SignInCause::Limit(_) | SignInCause::NoRegistration | SignInCause::Trial(_));
        self.impacts.is_harmful() && !is_allowed
    }
}

fn asks_for(challenge: &McpExchange, scheme: &str) -> bool {
    let header = challenge.header("www-authenticate").unwrap_or_default();
    header.split([' ', ',']).any(|word| word.eq_ignore_ascii_case(scheme))
}

/// The 401 that the user's credentials got, if they were meant for this server.
/// A header that only gives access to a preview deployment is not a credential for the server behind it.
pub fn refused_credentials<'a>(conversation: &'a McpConversation, remote: &McpRemote) -> Option<&'a McpExchange> {
    let refusal = conversation.unauthorized()?;
    let sent = &conversation.credentials;
    let offers_oauth = conversation.sign_in.as_ref().is_some_and(OauthDiscovery::offers_oauth);
    let is_key = |name: &String| ["key", "token", "auth"].iter().any(|word| name.contains(word));
    let were_meant_for_it = sent.has_token()
        || (remote.has_api_key && remote.header_names.iter().any(|name| sent.has(name)))
        || (!offers_oauth && sent.header_names.iter().any(is_key));
    were_meant_for_it.then_some(&**refusal)
}

pub fn faults<'a>(
    conversation: &'a McpConversation,
    remote: &McpRemote,
    starting_point: &StartingPoint,
) -> Vec<SignInFault<'a>> {
    let (Some(found), Some(challenge)) = (&conversation.sign_in, conversation.challenge()) else { return Vec::new() };
    // A server that does not know its public address has it wrong everywhere else too.
    if let Some(cause @ SignInCause::PrivateChallenge(_)) = unusable_challenge(found) {
        return vec![SignInFault::new(cause, None, Impacts::everyone())];
    }
    let mut faults = Vec::new();
    if let Some((lookup, document)) = found.metadata() {
        if let Some(fault) = fault_before_metadata(found, lookup) {
            faults.push(fault);
        } else {
            faults.extend(only_challenge_leads(found, lookup, &conversation.url));
        }
        faults.extend(metadata::resource_faults(document, found, &conversation.url, challenge.fetched.final_url()));
    } else {
        // If the server refused the user's key and offers no OAuth, the key is the only fault.
        let is_only_the_key = found.named.is_none() && refused_credentials(conversation, remote).is_some();
        if !is_only_the_key {
            faults.push(without_metadata(found, challenge));
        }
    }
    // Under `probe` there need be no card that could declare the key, so it is enough that the user's key works.
    let has_working_key = *starting_point == StartingPoint::Artifact
        && !found.offers_oauth()
        && conversation.server.is_some()
        && conversation.unauthorized().is_none();
    if found.named.is_none() && (remote.has_api_key || has_working_key) {
        faults.retain(|fault| !is_waived_by_a_key(&fault.cause));
        for fault in &mut faults {
            fault.impacts = Impacts::NONE;
        }
    } else if remote.has_api_key {
        // A 401 that names metadata promises OAuth, which must then work. A client that cannot register uses the key.
        faults.retain(|fault| !matches!(fault.cause, SignInCause::Limit(_) | SignInCause::NoRegistration));
    }
    faults
}

fn is_waived_by_a_key(cause: &SignInCause) -> bool {
    match cause {
        SignInCause::NotFound { metadata, .. }
        | SignInCause::Misleading { metadata, .. }
        | SignInCause::Incomplete { metadata, .. }
        | SignInCause::NotAUrl { metadata, .. }
        | SignInCause::WrongType { metadata, .. } => *metadata == OauthMetadataKind::Resource,
        SignInCause::OnlyOlderDiscovery
        | SignInCause::PasswordGate
        | SignInCause::OtherResource { .. }
        | SignInCause::Limit(_)
        | SignInCause::NoRegistration => true,
        _ => false,
    }
}

fn without_metadata<'a>(found: &'a OauthDiscovery, challenge: &McpExchange) -> SignInFault<'a> {
    let metadata_at_origin = found.issuer_at_origin.as_ref().and_then(MetadataLookup::root);
    let has_older_discovery = metadata_at_origin.is_some_and(|root| root.has("issuer"));
    if let Some(cause) = unusable_challenge(found) {
        SignInFault::new(cause, None, Impacts::everyone())
    } else if has_older_discovery && found.named.is_none() {
        SignInFault::new(SignInCause::OnlyOlderDiscovery, None, Impacts::NONE)
    } else if asks_for(challenge, "basic") && !asks_for(challenge, "bearer") {
        SignInFault::new(SignInCause::PasswordGate, None, Impacts::everyone())
    } else {
        not_found(OauthMetadataKind::Resource, found.lookups(), None)
    }
}

fn unusable_challenge(found: &OauthDiscovery) -> Option<SignInCause<'_>> {
    let named = found.named.as_ref()?;
    match &named.lookup {
        Err(UrlRefusal::Private(_)) => Some(SignInCause::PrivateChallenge(&named.text)),
        Ok(_) if Url::parse(&named.text).is_ok() => None,
        _ => Some(SignInCause::UnusableChallenge(&named.text)),
    }
}

/// A fault that a client meets before it reaches metadata that does exist.
fn fault_before_metadata<'a>(found: &'a OauthDiscovery, reached: &'a MetadataLookup) -> Option<SignInFault<'a>> {
    if let Some(cause) = unusable_challenge(found) {
        return Some(SignInFault::new(cause, None, Impacts::of(Feature::RelativeChallenge)));
    }
    let first = found.lookups().next().filter(|first| !std::ptr::eq(*first, reached))?;
    if is_misleading(first) {
        let is_page = first.fetched.status() == Some(200);
        let feature = if is_page { Feature::MisleadingLocation } else { Feature::FailingResourceLocation };
        return Some(misleading(OauthMetadataKind::Resource, first, reached, feature));
    }
    // Some clients look nowhere else if the challenge names a place.
    if found.named.is_some() {
        return Some(misleading(OauthMetadataKind::Resource, first, reached, Feature::MisleadingChallenge));
    }
    None
}

/// The fault of a server whose metadata no client finds without the challenge.
fn only_challenge_leads<'a>(
    found: &OauthDiscovery,
    reached: &MetadataLookup,
    endpoint: &Url,
) -> Option<SignInFault<'a>> {
    let may_have_metadata = |lookup: &MetadataLookup| {
        lookup.root().is_some_and(|root| root.has("resource")) || is_general_failure(&lookup.fetched)
    };
    let is_named_elsewhere = found.named.is_some() && !found.well_known.is_empty() && may_have_metadata(reached);
    if !is_named_elsewhere || found.well_known.iter().any(may_have_metadata) {
        return None;
    }
    let mut impacts = Impacts::NONE;
    // A client that finds no metadata takes the endpoint's origin for the issuer.
    let issuer = found.issuers.first()?.url.as_ref().ok()?;
    if issuer.origin() != endpoint.origin() || issuer.path() != "/" {
        impacts = Impacts::of(Feature::OnlyChallengeLeads);
    }
    if reached.fetched.url.origin() != endpoint.origin() {
        impacts = impacts.or(Impacts::of(Feature::ForeignMetadata));
    }
    Some(SignInFault::new(SignInCause::Limit(Feature::OnlyChallengeLeads), None, impacts))
}

/// A client moves on from a 3xx or 4xx, but not from a page that claims success, or from a server's error.
pub(super) fn is_misleading(lookup: &MetadataLookup) -> bool {
    !lookup.leaves_origin() && matches!(lookup.fetched.status(), Some(200 | 500..))
}

pub(super) fn misleading<'a>(
    metadata: OauthMetadataKind,
    lookup: &'a MetadataLookup,
    reached: &'a MetadataLookup,
    feature: Feature,
) -> SignInFault<'a> {
    if is_general_failure(&lookup.fetched) {
        return not_found(metadata, [lookup].into_iter(), None);
    }
    let cause = SignInCause::Misleading { metadata, failed: lookup, found_at: &reached.fetched.url };
    SignInFault::new(cause, None, Impacts::of(feature))
}

pub(super) fn not_found<'a>(
    metadata: OauthMetadataKind,
    lookups: impl Iterator<Item = &'a MetadataLookup> + Clone,
    at: Option<Place>,
) -> SignInFault<'a> {
    if let Some(stopped) = lookups.clone().find(|lookup| is_general_failure(&lookup.fetched)) {
        let is_unknown = matches!(stopped.fetched.outcome, Err(Failure::Skipped(_) | Failure::NoFile(_)));
        let impacts = if is_unknown { Impacts::NONE } else { Impacts::everyone() };
        return SignInFault::new(SignInCause::NotAsked(&stopped.fetched), at, impacts);
    }
    let mut tried: Vec<&'a MetadataLookup> = lookups.collect();
    tried.dedup_by(|later, earlier| later.fetched.url == earlier.fetched.url);
    SignInFault::new(SignInCause::NotFound { metadata, tried }, at, Impacts::everyone())
}
