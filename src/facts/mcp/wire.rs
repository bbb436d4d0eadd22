//! Follows a conversation as a client of each protocol version would, and finds where that client would fail.

use super::{Absence, Breach, Hint, Redirect, SessionLoss, Stops, refusal, reply, session};
use crate::document::Place;
use crate::site::mcp::{
    Conversation, DISCOVER, Era, Exchange, HANDSHAKE_VERSIONS, HEADER_MISMATCH, Handshake, ListEnd, Listing,
    SseAttempt, Support, Transport, UNSUPPORTED_VERSION,
};
use crate::transport::Failure;

/// What went wrong while connecting to an MCP server or listing its tools.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WireCause {
    /// No HTTP answer came.
    Failed,
    /// The answer was 403, 429 or a bot challenge.
    Blocked,
    Absent(Absence),
    Redirect(Redirect),
    RedirectToPrivate,
    HostRefused,
    Session(SessionLoss),
    Breach(Breach),
    /// The reply has a member beside `result`. MCP allows that, but the TypeScript SDK does not.
    ExtraMember,
    ReplyPastLimit,
    ListTooLarge,
}

/// A fault that a client meets while connecting to an MCP server or listing its tools.
pub struct WireFault<'a> {
    pub cause: WireCause,
    /// The request that showed it.
    pub exchange: &'a Exchange,
    /// Its place in the reply, if it has one.
    pub at: Option<Place>,
    pub stops: Stops,
}

/// The faults that a client meets over this transport, with one for each cause.
pub fn faults(conversation: &Conversation, transport: Transport) -> Vec<WireFault<'_>> {
    let all = match transport {
        Transport::StreamableHttp => over_streamable_http(conversation),
        // A client that finds the stream closed to it begins to sign in.
        Transport::Sse if conversation.unauthorized().is_some() => Vec::new(),
        Transport::Sse => over_sse(conversation),
    };
    let mut distinct: Vec<WireFault> = Vec::new();
    for fault in all {
        match distinct.iter_mut().find(|known| known.cause == fault.cause) {
            Some(known) => known.stops = known.stops.and(fault.stops),
            None => distinct.push(fault),
        }
    }
    distinct
}

fn breach(exchange: &Exchange, breach: Breach, stops: Stops) -> WireFault<'_> {
    WireFault { cause: WireCause::Breach(breach), exchange, at: None, stops }
}

fn fatal(exchange: &Exchange, cause: WireCause) -> WireFault<'_> {
    // A firewall, or one of the linter's own limits, says nothing about what other clients get.
    let is_unknown = matches!(cause, WireCause::Blocked | WireCause::ReplyPastLimit | WireCause::ListTooLarge)
        || matches!(exchange.fetched.outcome, Err(Failure::Skipped(_) | Failure::NoFile(_) | Failure::TooLarge(_)));
    let stops = if is_unknown { Stops::NEITHER_SDK } else { Stops::Everyone };
    WireFault { cause, exchange, at: None, stops }
}

/// The faults in the answer to one request.
fn exchange_faults(exchange: &Exchange, era: Era) -> Vec<WireFault<'_>> {
    if exchange.result().is_none() {
        return match refusal::classify(exchange) {
            Some(cause) => vec![fatal(exchange, cause)],
            None => Vec::new(),
        };
    }
    let mut faults = Vec::new();
    for found in reply::breaches(exchange, era) {
        faults.push(WireFault { at: found.at, ..breach(exchange, found.breach, found.stops) });
    }
    if let Some(key) = reply::extra_member(exchange) {
        faults.push(WireFault {
            cause: WireCause::ExtraMember,
            exchange,
            at: Some(key.into()),
            stops: Stops::TYPESCRIPT,
        });
    }
    faults
}

fn over_streamable_http(conversation: &Conversation) -> Vec<WireFault<'_>> {
    let (Some(discovery), Some(handshake)) = (&conversation.discovery, &conversation.streamable) else {
        return Vec::new();
    };
    if conversation.modern().is_none() {
        return faults_without_discover(discovery, handshake);
    }
    let mut modern = exchange_faults(discovery, Era::Modern);
    if let Some(listing) = &conversation.modern_listing {
        modern.extend(listing_faults(listing, discovery, Era::Modern));
    }
    if conversation.server.as_ref().is_some_and(|server| server.initialize == Support::Refused) {
        return modern;
    }
    // When a server offers both, the Python SDK uses `server/discover` and the TypeScript SDK uses `initialize`.
    for fault in &mut modern {
        let falls_back = fault.exchange.method == DISCOVER;
        let stops_python = [Stops::Everyone, Stops::PYTHON].contains(&fault.stops) && !falls_back;
        fault.stops = if stops_python { Stops::PYTHON } else { Stops::NEITHER_SDK };
    }
    let mut older = handshake_faults(handshake, Transport::StreamableHttp);
    for fault in &mut older {
        if fault.stops == Stops::Everyone {
            fault.stops = Stops::InitializeClients;
        } else if fault.stops == Stops::PYTHON {
            fault.stops = Stops::NEITHER_SDK;
        }
    }
    modern.into_iter().chain(older).collect()
}

/// The faults of a server whose answer to `server/discover` does not list the version that has it.
fn faults_without_discover<'a>(discovery: &'a Exchange, handshake: &'a Handshake) -> Vec<WireFault<'a>> {
    let refusal = &handshake.initialize;
    if matches!(refusal.error_code(), Some(UNSUPPORTED_VERSION | HEADER_MISMATCH)) {
        let names_versions = discovery.listed_versions().chain(discovery.alternative_versions()).next().is_some();
        if names_versions {
            return vec![breach(refusal, Breach::NoCommonVersion, Stops::Everyone)];
        }
        return exchange_faults(discovery, Era::Modern);
    }
    let mut faults = handshake_faults(handshake, Transport::StreamableHttp);
    if handshake.is_established() && matches!(discovery.fetched.outcome, Err(Failure::Dropped(_))) {
        faults.push(breach(discovery, Breach::DropsDiscovery, Stops::PYTHON));
    }
    faults
}

fn over_sse(conversation: &Conversation) -> Vec<WireFault<'_>> {
    match &conversation.sse {
        None => Vec::new(),
        Some(SseAttempt::NoEndpoint(stream)) => exchange_faults(stream, Era::Handshake),
        Some(SseAttempt::ForeignEndpoint { stream, named }) => {
            // The URL's query holds a session id, which differs from run to run.
            let named = named.split('?').next().unwrap_or_default();
            vec![breach(stream, Breach::ForeignEndpoint(named.into()), Stops::Everyone)]
        }
        Some(SseAttempt::Opened(handshake)) => {
            let initialize = &handshake.initialize;
            if session::blames_session(initialize) {
                vec![fatal(initialize, WireCause::Session(SessionLoss::StreamElsewhere))]
            } else if matches!(initialize.status(), Some(404 | 405)) {
                vec![fatal(initialize, WireCause::Absent(Absence::MessagesNotRouted))]
            } else {
                handshake_faults(handshake, Transport::Sse)
            }
        }
    }
}

fn handshake_faults(handshake: &Handshake, transport: Transport) -> Vec<WireFault<'_>> {
    let initialize = &handshake.initialize;
    let mut faults = exchange_faults(initialize, Era::Handshake);
    let Some(version) = initialize.result().and_then(|result| result.string("protocolVersion")) else { return faults };
    if let Some(offer) = &handshake.refused_offer {
        faults.push(breach(offer, Breach::NoNegotiation, Stops::Everyone));
    }
    if !HANDSHAKE_VERSIONS.contains(&version.text()) {
        let unknown = breach(initialize, Breach::UnknownVersion(version.text().into()), Stops::Everyone);
        faults.push(WireFault { at: Some(version.into()), ..unknown });
    }
    if initialize.session().is_some_and(|session| !session.bytes().all(|byte| byte.is_ascii_graphic())) {
        let stops = if session::loss(handshake).is_some() { Stops::Everyone } else { Stops::NEITHER_SDK };
        faults.push(breach(initialize, Breach::SessionId, stops));
        return faults;
    }
    if let Some(second) = &handshake.second_client
        && refusal::hint(second) == Hint::SharedTransport
    {
        faults.push(breach(second, Breach::Refused(Hint::SharedTransport), Stops::Everyone));
    }
    if let Some((refusal, loss)) = session::loss(handshake) {
        let loss = if transport == Transport::Sse { SessionLoss::StreamElsewhere } else { loss };
        faults.push(fatal(refusal, WireCause::Session(loss)));
        return faults;
    }
    let list_faults = match &handshake.listing {
        Some(listing) => listing_faults(listing, initialize, Era::Handshake),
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
fn notification_fault(handshake: &Handshake, transport: Transport) -> Option<WireFault<'_>> {
    let sent = &handshake.notifications;
    let best = sent.iter().find(|exchange| exchange.is_success()).or(sent.first())?;
    if best.is_success() {
        let is_proper = transport == Transport::Sse || (best.status() == Some(202) && best.reply.is_none());
        return if is_proper { None } else { Some(breach(best, Breach::NotificationAnswered, Stops::NEITHER_SDK)) };
    }
    Some(match refusal::classify(best)? {
        WireCause::Breach(_) | WireCause::Absent(Absence::NotFound | Absence::Crashed) => {
            breach(best, Breach::NotificationRefused, Stops::TYPESCRIPT)
        }
        cause => fatal(best, cause),
    })
}

/// `introduction` is the answer that declared the server's capabilities.
fn listing_faults<'a>(listing: &'a Listing, introduction: &'a Exchange, era: Era) -> Vec<WireFault<'a>> {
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
            let undeclared = breach(introduction, Breach::UndeclaredTools, Stops::NEITHER_SDK);
            faults.push(WireFault { at: Some(capabilities.into()), ..undeclared });
        }
    }
    faults.extend(listing.pages.iter().flat_map(|page| exchange_faults(page, era)));
    let Some(last) = listing.pages.last() else { return faults };
    // Both SDKs hand their caller one page at a time.
    let at_cursor = |found| WireFault {
        at: last.result().and_then(|result| result.get("nextCursor")).map(Place::from),
        ..breach(last, found, Stops::NEITHER_SDK)
    };
    match listing.end {
        ListEnd::RepeatedCursor => faults.push(at_cursor(Breach::RepeatedCursor)),
        ListEnd::Endless => faults.push(at_cursor(Breach::EndlessList)),
        ListEnd::TooLarge => faults.push(fatal(last, WireCause::ListTooLarge)),
        ListEnd::LastPage | ListEnd::NoList | ListEnd::Sampled => {}
    }
    faults
}
