//! Follows a conversation as a client of each protocol version would, and finds where that client would fail.

use url::Host;

use super::reply::ReplyFault;
use super::{
    NoServerCause, ProtocolViolation, RefusalReason, SessionLoss, UnfollowedRedirect, other_lists, refusal, reply,
    server_stream, session,
};
use crate::document::Place;
use crate::profiles::clients::{Client, Feature, Impacts};
use crate::site::mcp::{
    HANDSHAKE_VERSIONS, HEADER_MISMATCH, Handshake, ListEnd, McpConversation, McpExchange, McpTransport, SseAttempt,
    ToolPages, UNSUPPORTED_VERSION, VersionFamily, VersionSupport,
};
use crate::transport::Failure;
use crate::web::hosts;

/// The one version with `initialize` that was never released.
const DRAFT_VERSION: &str = "2024-10-07";

/// What went wrong while connecting to an MCP server or listing its tools.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConnectionCause {
    /// No HTTP answer came.
    Failed,
    /// The answer was 403, 429 or a bot challenge.
    Blocked,
    Absent(NoServerCause),
    Redirect(UnfollowedRedirect),
    RedirectToPrivate,
    HostRefused,
    Session(SessionLoss),
    Violation(ProtocolViolation),
    /// MCP allows this, but some clients refuse it.
    Limit(Feature),
    ReplyPastLimit,
    ListTooLarge,
}

/// A fault that a client meets while connecting to an MCP server or listing its tools.
pub struct ConnectionFault<'a> {
    pub cause: ConnectionCause,
    /// The request that showed it.
    pub exchange: &'a McpExchange,
    /// Its place in the reply, if it has one.
    pub at: Option<Place>,
    pub impacts: Impacts,
}

/// The faults that a client meets over this transport, with one for each cause.
pub fn faults(conversation: &McpConversation, transport: McpTransport) -> Vec<ConnectionFault<'_>> {
    let all = match transport {
        McpTransport::StreamableHttp => match &conversation.streamable {
            Some(handshake) => in_both_protocols(conversation, handshake, transport),
            None => Vec::new(),
        },
        McpTransport::Stdio => over_stdio(conversation),
        // A client that finds the stream closed to it begins to sign in.
        McpTransport::Sse if conversation.unauthorized().is_some() => Vec::new(),
        McpTransport::Sse => over_sse(conversation),
    };
    let mut distinct: Vec<ConnectionFault> = Vec::new();
    for mut fault in all.into_iter().chain(port_fault(conversation)) {
        if is_forbidden_challenge(&fault) && !conversation.credentials.has_token() {
            fault.impacts = Impacts::of(Feature::ForbiddenChallenge);
        }
        match distinct.iter_mut().find(|known| known.cause == fault.cause) {
            Some(known) => known.impacts = known.impacts.or(fault.impacts),
            None => distinct.push(fault),
        }
    }
    distinct
}

/// Whether the server asks for a login with 403, where MCP has 401.
fn is_forbidden_challenge(fault: &ConnectionFault) -> bool {
    fault.cause == ConnectionCause::Blocked
        && fault.exchange.status() == Some(403)
        && fault.exchange.challenge_parameter("resource_metadata").is_some()
}

pub fn violation(exchange: &McpExchange, violation: ProtocolViolation, impacts: Impacts) -> ConnectionFault<'_> {
    ConnectionFault { cause: ConnectionCause::Violation(violation), exchange, at: None, impacts }
}

pub fn limit(exchange: &McpExchange, feature: Feature) -> ConnectionFault<'_> {
    ConnectionFault { cause: ConnectionCause::Limit(feature), exchange, at: None, impacts: Impacts::of(feature) }
}

fn fatal(exchange: &McpExchange, cause: ConnectionCause) -> ConnectionFault<'_> {
    let hit_own_limit =
        matches!(exchange.fetched.outcome, Err(Failure::Skipped(_) | Failure::NoFile(_) | Failure::TooLarge(_)));
    // A firewall, or one of the linter's own limits, says nothing about what other clients get.
    let impacts = match &cause {
        ConnectionCause::Blocked | ConnectionCause::ReplyPastLimit | ConnectionCause::ListTooLarge => Impacts::NONE,
        ConnectionCause::Redirect(UnfollowedRedirect::ToAnotherOrigin(_) | UnfollowedRedirect::DownToHttp(_))
            if matches!(exchange.status(), Some(307 | 308)) =>
        {
            Impacts::of(Feature::ForeignRedirect)
        }
        _ => Impacts::everyone(),
    };
    ConnectionFault { cause, exchange, at: None, impacts: if hit_own_limit { Impacts::NONE } else { impacts } }
}

/// A server that has no public name is still being developed, so its port says nothing.
fn port_fault(conversation: &McpConversation) -> Option<ConnectionFault<'_>> {
    let url = &conversation.url;
    let has_public_name = matches!(url.host(), Some(Host::Domain(name)) if name.contains('.')) && !hosts::is_local(url);
    let answers = conversation.server.is_some() || conversation.needs_login();
    if url.scheme() != "https" || url.port().is_none() || !has_public_name || !answers {
        return None;
    }
    let handshake = conversation.streamable.as_ref().or(conversation.sse_handshake());
    let exchange = handshake.map(|handshake| &handshake.initialize).or(conversation.challenge())?;
    Some(limit(exchange, Feature::OtherPort))
}

/// The faults in the answer to one request.
fn exchange_faults(exchange: &McpExchange, version_family: VersionFamily) -> Vec<ConnectionFault<'_>> {
    if exchange.result().is_none() {
        return match refusal::classify(exchange) {
            Some(cause) => vec![fatal(exchange, cause)],
            None => Vec::new(),
        };
    }
    let with_exchange = |ReplyFault { cause, at, impacts }| ConnectionFault { cause, exchange, at, impacts };
    reply::faults(exchange, version_family).into_iter().map(with_exchange).collect()
}

fn over_stdio(conversation: &McpConversation) -> Vec<ConnectionFault<'_>> {
    let Some(stdio) = &conversation.stdio else { return Vec::new() };
    let mut faults = in_both_protocols(conversation, &stdio.handshake, McpTransport::Stdio);
    if let Some(line) = &stdio.log.stray_line {
        let stray = ProtocolViolation::StrayOutput(line.text().into());
        faults.push(violation(&stdio.handshake.initialize, stray, Impacts::NONE));
    }
    faults
}

fn in_both_protocols<'a>(
    conversation: &'a McpConversation,
    handshake: &'a Handshake,
    transport: McpTransport,
) -> Vec<ConnectionFault<'a>> {
    let Some(discovery) = &conversation.discovery else { return handshake_faults(handshake, transport) };
    if conversation.modern().is_none() {
        return faults_without_discover(discovery, handshake, transport);
    }
    let mut in_discovery = exchange_faults(discovery, VersionFamily::Modern);
    let mut in_listing = match &conversation.modern_listing {
        Some(listing) => listing_faults(listing, discovery, VersionFamily::Modern),
        None => Vec::new(),
    };
    if conversation.modern_listing.as_ref().is_some_and(|listing| is_usable(listing, discovery)) {
        in_listing.extend(other_lists::faults(&conversation.modern_other_lists, VersionFamily::Modern));
    }
    if conversation.server.as_ref().is_some_and(|server| server.initialize == VersionSupport::Refused) {
        return in_discovery.into_iter().chain(in_listing).collect();
    }
    // The server offers both, and a client that cannot use the answer to `server/discover` goes on to `initialize`.
    let falling_back: Impacts = in_discovery.iter().flat_map(|fault| fault.impacts.iter()).collect();
    let stays_modern = |client: Client| client.prefers_discover() && !falling_back.stops(client);
    for fault in &mut in_discovery {
        fault.impacts = Impacts::NONE;
    }
    for fault in &mut in_listing {
        fault.impacts = fault.impacts.only(stays_modern);
    }
    let mut in_handshake = handshake_faults(handshake, transport);
    for fault in &mut in_handshake {
        fault.impacts = fault.impacts.only(|client| !stays_modern(client));
    }
    in_discovery.into_iter().chain(in_listing).chain(in_handshake).collect()
}

/// The faults of a server whose answer to `server/discover` does not list the version that has it.
fn faults_without_discover<'a>(
    discovery: &'a McpExchange,
    handshake: &'a Handshake,
    transport: McpTransport,
) -> Vec<ConnectionFault<'a>> {
    let refusal = &handshake.initialize;
    if matches!(refusal.error_code(), Some(UNSUPPORTED_VERSION | HEADER_MISMATCH)) {
        let names_versions = discovery.listed_versions().chain(discovery.alternative_versions()).next().is_some();
        if names_versions {
            return vec![violation(refusal, ProtocolViolation::NoCommonVersion, Impacts::everyone())];
        }
        return exchange_faults(discovery, VersionFamily::Modern);
    }
    let mut faults = handshake_faults(handshake, transport);
    if handshake.is_established() && matches!(discovery.fetched.outcome, Err(Failure::Dropped(_))) {
        faults.push(violation(discovery, ProtocolViolation::DropsDiscovery, Impacts::of(Feature::DropsDiscovery)));
    }
    faults
}

fn over_sse(conversation: &McpConversation) -> Vec<ConnectionFault<'_>> {
    match &conversation.sse {
        None => Vec::new(),
        Some(SseAttempt::NoEndpoint(stream)) => exchange_faults(stream, VersionFamily::Handshake),
        Some(SseAttempt::ForeignEndpoint { stream, named }) => {
            // The URL's query holds a session id, which differs from run to run.
            let named = named.split('?').next().unwrap_or_default();
            vec![violation(stream, ProtocolViolation::ForeignEndpoint(named.into()), Impacts::everyone())]
        }
        Some(SseAttempt::Opened(handshake)) => {
            let initialize = &handshake.initialize;
            if session::blames_session(initialize) {
                vec![fatal(initialize, ConnectionCause::Session(SessionLoss::StreamElsewhere))]
            } else if matches!(initialize.status(), Some(404 | 405)) {
                vec![fatal(initialize, ConnectionCause::Absent(NoServerCause::MessagesNotRouted))]
            } else {
                handshake_faults(handshake, McpTransport::Sse)
            }
        }
    }
}

fn handshake_faults(handshake: &Handshake, transport: McpTransport) -> Vec<ConnectionFault<'_>> {
    let initialize = &handshake.initialize;
    let mut faults = exchange_faults(initialize, VersionFamily::Handshake);
    let Some(version) = initialize.result().and_then(|result| result.string("protocolVersion")) else { return faults };
    if let Some(offer) = &handshake.refused_offer {
        faults.push(violation(offer, ProtocolViolation::NoNegotiation, Impacts::everyone()));
    }
    if !HANDSHAKE_VERSIONS.contains(&version.text()) {
        let unknown = ProtocolViolation::UnknownVersion(version.text().into());
        let fault = violation(initialize, unknown, Impacts::of(Feature::UnknownVersion));
        faults.push(ConnectionFault { at: Some(version.into()), ..fault });
    } else if version.text() == DRAFT_VERSION {
        faults.push(ConnectionFault { at: Some(version.into()), ..limit(initialize, Feature::DraftVersion) });
    }
    if initialize.session().is_some_and(|session| !session.bytes().all(|byte| byte.is_ascii_graphic())) {
        if session::loss(handshake).is_some() {
            faults.push(violation(initialize, ProtocolViolation::SessionId, Impacts::everyone()));
            return faults;
        }
        faults.push(violation(initialize, ProtocolViolation::SessionId, Impacts::NONE));
    }
    if let Some(second) = &handshake.second_client
        && refusal::hint(second) == RefusalReason::SharedTransport
    {
        faults.push(violation(second, ProtocolViolation::Refused(RefusalReason::SharedTransport), Impacts::everyone()));
    }
    if let Some((refusal, loss)) = session::loss(handshake) {
        let loss = if transport == McpTransport::Sse { SessionLoss::StreamElsewhere } else { loss };
        faults.push(fatal(refusal, ConnectionCause::Session(loss)));
        return faults;
    }
    let list_faults = match &handshake.listing {
        Some(listing) => listing_faults(listing, initialize, VersionFamily::Handshake),
        None => Vec::new(),
    };
    // Whatever refuses the list is likely to have refused the notification too, and is reported once.
    let list_failed = list_faults.iter().any(|fault| fault.exchange.result().is_none());
    if let Some(fault) = notification_fault(handshake, transport)
        && (!list_failed || fault.exchange.is_success())
    {
        faults.push(fault);
    }
    faults.extend(list_faults);
    if handshake.listing.as_ref().is_none_or(|listing| is_usable(listing, initialize)) {
        faults.extend(other_lists::faults(&handshake.other_lists, VersionFamily::Handshake));
        faults.extend(server_stream::fault(handshake));
    }
    faults
}

/// Whether a client gets as far as the tools. If not, whatever stops it explains the other failures too.
fn is_usable(listing: &ToolPages, introduction: &McpExchange) -> bool {
    !introduction.declares("tools") || listing.pages.iter().all(|page| page.result().is_some())
}

/// The notification may have been sent several times, and the best answer is the one that is judged.
fn notification_fault(handshake: &Handshake, transport: McpTransport) -> Option<ConnectionFault<'_>> {
    let sent = &handshake.notifications;
    let best = sent.iter().find(|exchange| exchange.is_success()).or(sent.first())?;
    if best.is_success() {
        let is_proper = transport == McpTransport::Sse || (best.status() == Some(202) && best.reply.is_none());
        if is_proper {
            return None;
        }
        // No client reads the body of a 202 or a 204, and none minds a JSON-RPC error there.
        let is_passed_over = matches!(best.status(), Some(202 | 204)) || best.error_code().is_some();
        let impacts = if is_passed_over { Impacts::NONE } else { Impacts::of(Feature::NotificationAnswered) };
        return Some(violation(best, ProtocolViolation::NotificationAnswered, impacts));
    }
    Some(match refusal::classify(best)? {
        ConnectionCause::Violation(_) | ConnectionCause::Absent(NoServerCause::NotFound | NoServerCause::Crashed) => {
            let mut impacts = Impacts::of(Feature::NotificationRefused);
            if best.status() != Some(400) || best.error_code().is_none() {
                impacts = impacts.or(Impacts::of(Feature::NotificationFails));
            }
            violation(best, ProtocolViolation::NotificationRefused, impacts)
        }
        cause => fatal(best, cause),
    })
}

/// `introduction` is the answer that declared the server's capabilities.
fn listing_faults<'a>(
    listing: &'a ToolPages,
    introduction: &'a McpExchange,
    version_family: VersionFamily,
) -> Vec<ConnectionFault<'a>> {
    let mut faults = Vec::new();
    if !introduction.declares("tools") {
        if listing.tools().next().is_none() {
            return faults;
        }
        let capabilities = introduction.result().and_then(|result| result.get("capabilities"));
        if let Some(capabilities) = capabilities
            && capabilities.is_object()
            && !capabilities.has("tools")
        {
            let undeclared =
                violation(introduction, ProtocolViolation::UndeclaredTools, Impacts::of(Feature::UndeclaredTools));
            faults.push(ConnectionFault { at: Some(capabilities.into()), ..undeclared });
        }
    }
    faults.extend(listing.pages.iter().flat_map(|page| exchange_faults(page, version_family)));
    let Some(last) = listing.pages.last() else { return faults };
    let at_cursor = |found| ConnectionFault {
        at: last.result().and_then(|result| result.get("nextCursor")).map(Place::from),
        ..violation(last, found, Impacts::of(Feature::EndlessList))
    };
    match listing.end {
        ListEnd::RepeatedCursor => faults.push(at_cursor(ProtocolViolation::RepeatedCursor)),
        ListEnd::Endless => faults.push(at_cursor(ProtocolViolation::EndlessList)),
        ListEnd::TooLarge => faults.push(fatal(last, ConnectionCause::ListTooLarge)),
        ListEnd::LastPage | ListEnd::NoList | ListEnd::Sampled => {}
    }
    faults
}
