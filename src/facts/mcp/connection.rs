//! Follows a conversation as a client of each protocol version would, and finds where that client would fail.

use super::{
    NoServerCause, ProtocolViolation, RefusalReason, SessionLoss, StoppedClients, UnfollowedRedirect, refusal, reply,
    session,
};
use crate::document::Place;
use crate::site::mcp::{
    DISCOVER, HANDSHAKE_VERSIONS, HEADER_MISMATCH, Handshake, ListEnd, McpConversation, McpExchange, McpTransport,
    SseAttempt, ToolPages, UNSUPPORTED_VERSION, VersionFamily, VersionSupport,
};
use crate::transport::Failure;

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
    /// The reply has a member beside `result`. MCP allows that, but the TypeScript SDK does not.
    ExtraMember,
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
    pub stops: StoppedClients,
}

/// The faults that a client meets over this transport, with one for each cause.
pub fn faults(conversation: &McpConversation, transport: McpTransport) -> Vec<ConnectionFault<'_>> {
    let all = match transport {
        McpTransport::StreamableHttp => over_streamable_http(conversation),
        // A client that finds the stream closed to it begins to sign in.
        McpTransport::Sse if conversation.unauthorized().is_some() => Vec::new(),
        McpTransport::Sse => over_sse(conversation),
    };
    let mut distinct: Vec<ConnectionFault> = Vec::new();
    for fault in all {
        match distinct.iter_mut().find(|known| known.cause == fault.cause) {
            Some(known) => known.stops = known.stops.and(fault.stops),
            None => distinct.push(fault),
        }
    }
    distinct
}

fn violation(exchange: &McpExchange, violation: ProtocolViolation, stops: StoppedClients) -> ConnectionFault<'_> {
    ConnectionFault { cause: ConnectionCause::Violation(violation), exchange, at: None, stops }
}

fn fatal(exchange: &McpExchange, cause: ConnectionCause) -> ConnectionFault<'_> {
    // A firewall, or one of the linter's own limits, says nothing about what other clients get.
    let is_unknown =
        matches!(cause, ConnectionCause::Blocked | ConnectionCause::ReplyPastLimit | ConnectionCause::ListTooLarge)
            || matches!(exchange.fetched.outcome, Err(Failure::Skipped(_) | Failure::NoFile(_) | Failure::TooLarge(_)));
    let stops = if is_unknown { StoppedClients::NEITHER_SDK } else { StoppedClients::Everyone };
    ConnectionFault { cause, exchange, at: None, stops }
}

/// The faults in the answer to one request.
fn exchange_faults(exchange: &McpExchange, version_family: VersionFamily) -> Vec<ConnectionFault<'_>> {
    if exchange.result().is_none() {
        return match refusal::classify(exchange) {
            Some(cause) => vec![fatal(exchange, cause)],
            None => Vec::new(),
        };
    }
    let mut faults = Vec::new();
    for found in reply::violations(exchange, version_family) {
        faults.push(ConnectionFault { at: found.at, ..violation(exchange, found.violation, found.stops) });
    }
    if let Some(key) = reply::extra_member(exchange) {
        faults.push(ConnectionFault {
            cause: ConnectionCause::ExtraMember,
            exchange,
            at: Some(key.into()),
            stops: StoppedClients::TYPESCRIPT,
        });
    }
    faults
}

fn over_streamable_http(conversation: &McpConversation) -> Vec<ConnectionFault<'_>> {
    let (Some(discovery), Some(handshake)) = (&conversation.discovery, &conversation.streamable) else {
        return Vec::new();
    };
    if conversation.modern().is_none() {
        return faults_without_discover(discovery, handshake);
    }
    let mut modern = exchange_faults(discovery, VersionFamily::Modern);
    if let Some(listing) = &conversation.modern_listing {
        modern.extend(listing_faults(listing, discovery, VersionFamily::Modern));
    }
    if conversation.server.as_ref().is_some_and(|server| server.initialize == VersionSupport::Refused) {
        return modern;
    }
    // When a server offers both, the Python SDK uses `server/discover` and the TypeScript SDK uses `initialize`.
    for fault in &mut modern {
        let falls_back = fault.exchange.method == DISCOVER;
        let stops_python = [StoppedClients::Everyone, StoppedClients::PYTHON].contains(&fault.stops) && !falls_back;
        fault.stops = if stops_python { StoppedClients::PYTHON } else { StoppedClients::NEITHER_SDK };
    }
    let mut older = handshake_faults(handshake, McpTransport::StreamableHttp);
    for fault in &mut older {
        if fault.stops == StoppedClients::Everyone {
            fault.stops = StoppedClients::InitializeClients;
        } else if fault.stops == StoppedClients::PYTHON {
            fault.stops = StoppedClients::NEITHER_SDK;
        }
    }
    modern.into_iter().chain(older).collect()
}

/// The faults of a server whose answer to `server/discover` does not list the version that has it.
fn faults_without_discover<'a>(discovery: &'a McpExchange, handshake: &'a Handshake) -> Vec<ConnectionFault<'a>> {
    let refusal = &handshake.initialize;
    if matches!(refusal.error_code(), Some(UNSUPPORTED_VERSION | HEADER_MISMATCH)) {
        let names_versions = discovery.listed_versions().chain(discovery.alternative_versions()).next().is_some();
        if names_versions {
            return vec![violation(refusal, ProtocolViolation::NoCommonVersion, StoppedClients::Everyone)];
        }
        return exchange_faults(discovery, VersionFamily::Modern);
    }
    let mut faults = handshake_faults(handshake, McpTransport::StreamableHttp);
    if handshake.is_established() && matches!(discovery.fetched.outcome, Err(Failure::Dropped(_))) {
        faults.push(violation(discovery, ProtocolViolation::DropsDiscovery, StoppedClients::PYTHON));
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
            vec![violation(stream, ProtocolViolation::ForeignEndpoint(named.into()), StoppedClients::Everyone)]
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
        faults.push(violation(offer, ProtocolViolation::NoNegotiation, StoppedClients::Everyone));
    }
    if !HANDSHAKE_VERSIONS.contains(&version.text()) {
        let unknown =
            violation(initialize, ProtocolViolation::UnknownVersion(version.text().into()), StoppedClients::Everyone);
        faults.push(ConnectionFault { at: Some(version.into()), ..unknown });
    }
    if initialize.session().is_some_and(|session| !session.bytes().all(|byte| byte.is_ascii_graphic())) {
        let stops =
            if session::loss(handshake).is_some() { StoppedClients::Everyone } else { StoppedClients::NEITHER_SDK };
        faults.push(violation(initialize, ProtocolViolation::SessionId, stops));
        return faults;
    }
    if let Some(second) = &handshake.second_client
        && refusal::hint(second) == RefusalReason::SharedTransport
    {
        faults.push(violation(
            second,
            ProtocolViolation::Refused(RefusalReason::SharedTransport),
            StoppedClients::Everyone,
        ));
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
    faults
}

/// The notification may have been sent several times, and the best answer is the one that is judged.
fn notification_fault(handshake: &Handshake, transport: McpTransport) -> Option<ConnectionFault<'_>> {
    let sent = &handshake.notifications;
    let best = sent.iter().find(|exchange| exchange.is_success()).or(sent.first())?;
    if best.is_success() {
        let is_proper = transport == McpTransport::Sse || (best.status() == Some(202) && best.reply.is_none());
        return if is_proper {
            None
        } else {
            Some(violation(best, ProtocolViolation::NotificationAnswered, StoppedClients::NEITHER_SDK))
        };
    }
    Some(match refusal::classify(best)? {
        ConnectionCause::Violation(_) | ConnectionCause::Absent(NoServerCause::NotFound | NoServerCause::Crashed) => {
            violation(best, ProtocolViolation::NotificationRefused, StoppedClients::TYPESCRIPT)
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
            let undeclared = violation(introduction, ProtocolViolation::UndeclaredTools, StoppedClients::NEITHER_SDK);
            faults.push(ConnectionFault { at: Some(capabilities.into()), ..undeclared });
        }
    }
    faults.extend(listing.pages.iter().flat_map(|page| exchange_faults(page, version_family)));
    let Some(last) = listing.pages.last() else { return faults };
    // Both SDKs hand their caller one page at a time.
    let at_cursor = |found| ConnectionFault {
        at: last.result().and_then(|result| result.get("nextCursor")).map(Place::from),
        ..violation(last, found, StoppedClients::NEITHER_SDK)
    };
    match listing.end {
        ListEnd::RepeatedCursor => faults.push(at_cursor(ProtocolViolation::RepeatedCursor)),
        ListEnd::Endless => faults.push(at_cursor(ProtocolViolation::EndlessList)),
        ListEnd::TooLarge => faults.push(fatal(last, ConnectionCause::ListTooLarge)),
        ListEnd::LastPage | ListEnd::NoList | ListEnd::Sampled => {}
    }
    faults
}
