//! Faults between a client and an MCP server: at the proxy, in the session, and in the protocol.

use super::wording::{Wording, answer, request, without_query};
use super::{breach, grade, name_clients, stdio};
use crate::facts::Facts;
use crate::facts::failed_requests::is_general_failure;
use crate::facts::mcp::{
    ConnectionCause, ConnectionFault, NoServerCause, ProbedRemote, ProtocolViolation, SessionLoss, UnfollowedRedirect,
};
use crate::rules::{Finding, Rule, Sink};
use crate::site::mcp::{INITIALIZE, McpExchange, OPEN_STREAM};
use crate::text::{self, quote};
use crate::transport::Failure;
use crate::web::hosts;

const FORWARDING_HELP: &str = "The server builds this URL without knowing its public address. Have the proxy send Host and X-Forwarded-Proto, and the server trust them (uvicorn: --forwarded-allow-ips; Express: `trust proxy`). Or name the path that needs no redirect, which often differs by a trailing slash.";
const BUFFERING_HELP: &str = "A proxy probably buffers the event stream. In nginx set `proxy_buffering off`, or send `X-Accel-Buffering: no`, and do not compress text/event-stream. If the server is only slow, raise --timeout.";

/// `mcp-unreachable`
pub fn mcp_unreachable(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    for fault in &probed.diagnosis.connection {
        let absence = match fault.cause {
            ConnectionCause::Absent(absence) => Some(absence),
            ConnectionCause::Failed if !is_general_failure(&fault.exchange.fetched) => None,
            _ => continue,
        };
        let log = probed.conversation.stdio.as_ref().map(|attempt| &attempt.log);
        let wording = match (log, absence) {
            (Some(log), _) => stdio::no_reply(fault.exchange, log),
            (None, Some(absence)) => absent(probed, absence, fault.exchange),
            (None, None) => unanswered(probed, fault.exchange),
        };
        let finding = report(probed, fault, wording, facts, out);
        if let Some(lines) = log.and_then(stdio::end_of_standard_error) {
            finding.detail(lines);
        }
    }
}

fn unanswered(probed: &ProbedRemote, exchange: &McpExchange) -> Wording {
    let uri = &probed.conversation.uri;
    let cause = exchange.fetched.cause();
    let message = match probed.conversation.server {
        Some(_) => format!("{uri} does not answer {}: {cause}", request(exchange)),
        None => format!("there is no MCP server at {uri}: {cause}"),
    };
    let help = match exchange.fetched.outcome {
        Err(Failure::NoSuchHost(_)) => "Add a DNS record for this host, or correct the card.",
        Err(Failure::Timeout(_)) if holds_a_stream(probed) => {
            "A client's GET stream was open, and may have taken the server's only worker. Add workers, or answer that GET with 405. If the server is only slow, raise --timeout."
        }
        Err(Failure::Timeout(_)) => {
            "See that the server is running, that no firewall drops its traffic, and that no proxy buffers its replies (nginx: `proxy_buffering off`). If it is only slow to start, raise --timeout."
        }
        Err(Failure::Dropped(_)) => {
            "The server or its proxy closes the connection on this request. Its log should say why."
        }
        _ if hosts::is_local(&probed.conversation.url) => "Start the server, and see that it listens on this port.",
        _ => "Start the server and open its port to the internet, or correct the card.",
    };
    Wording::new(message, help)
}

fn holds_a_stream(probed: &ProbedRemote) -> bool {
    let stream = probed.conversation.streamable.as_ref().and_then(|handshake| handshake.stream.as_ref());
    stream.is_some_and(|stream| stream.is_streamed)
}

fn absent(probed: &ProbedRemote, absence: NoServerCause, exchange: &McpExchange) -> Wording {
    let uri = &probed.conversation.uri;
    let request = request(exchange);
    let answer = answer(exchange);
    match absence {
        NoServerCause::NotFound => Wording::new(
            format!("there is no MCP server at {uri}: it answers {request} with {answer}"),
            "Deploy the server at this URL, or correct the card. The SDKs add /mcp to wherever they are mounted, and a proxy may cut the path (nginx: a `proxy_pass` that ends in a slash).",
        ),
        NoServerCause::BackendDown => Wording::new(
            format!("the MCP server behind {uri} is down: its proxy answers {request} with {answer}"),
            "Start the server, and see that the proxy has its address and port (nginx: `proxy_pass`). In a container it must listen on 0.0.0.0. A 503 can also be the proxy's rate limit.",
        ),
        NoServerCause::Crashed => Wording::new(
            format!("the MCP server at {uri} fails: it answers {request} with {answer}"),
            "Its log has the cause. Common ones: a Python server is mounted without running `session_manager.run()` in the app's lifespan (FastMCP: pass `lifespan=mcp_app.lifespan` to the outer app); a TypeScript server uses one stateless transport for more than one request.",
        ),
        NoServerCause::NoReply if exchange.method == OPEN_STREAM => {
            Wording::new(format!("{uri} never sends the `endpoint` event: {}", why_no_reply(exchange)), BUFFERING_HELP)
        }
        NoServerCause::NoReply => Wording::new(
            format!("{uri} takes {request}, but never sends the reply: {}", why_no_reply(exchange)),
            BUFFERING_HELP,
        ),
        NoServerCause::MessagesNotRouted => Wording::new(
            format!("{uri} tells clients to post to {}, which answers {answer}", without_query(&exchange.fetched.url)),
            "Route that path to the server too. If the proxy cuts a prefix from the path, the server must put it in its `endpoint` event (uvicorn: --root-path; TypeScript: the path given to SSEServerTransport).",
        ),
    }
}

fn why_no_reply(exchange: &McpExchange) -> String {
    match &exchange.interruption {
        Some(failure) => failure.to_string(),
        None => exchange.fetched.cause(),
    }
}

/// `mcp-protocol`
pub fn mcp_protocol(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    for fault in &probed.diagnosis.connection {
        let ConnectionCause::Violation(breach) = &fault.cause else { continue };
        let Wording { message, help } = breach::describe(breach, fault.exchange);
        report(probed, fault, Wording::new(format!("{} {message}", probed.conversation.uri), help), facts, out)
            .key(breach_key(breach, fault));
    }
}

/// The part of a fingerprint that tells apart violations at the same place.
fn breach_key<'a>(breach: &ProtocolViolation, fault: &ConnectionFault<'a>) -> &'a str {
    match breach {
        ProtocolViolation::Missing(_) => &fault.exchange.method,
        ProtocolViolation::OtherListFails(method) | ProtocolViolation::OtherListMalformed { method, .. } => method,
        ProtocolViolation::StreamRefused | ProtocolViolation::StrayEvent | ProtocolViolation::BlockedByStream => {
            "stream"
        }
        ProtocolViolation::StrayOutput(_) => "output",
        ProtocolViolation::ContentType => "content-type",
        ProtocolViolation::ByteOrderMark => "byte-order-mark",
        ProtocolViolation::EventName(_) => "event-name",
        ProtocolViolation::JsonRpcVersion => "jsonrpc",
        ProtocolViolation::WrongId => "id",
        ProtocolViolation::SessionId => "session-id",
        ProtocolViolation::NoNegotiation => "negotiation",
        ProtocolViolation::DropsDiscovery => "discovery",
        ProtocolViolation::NotificationAnswered | ProtocolViolation::NotificationRefused => "notification",
        _ => "",
    }
}

/// `mcp-redirect`
pub fn mcp_redirect(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    for fault in &probed.diagnosis.connection {
        let ConnectionCause::Redirect(redirect) = &fault.cause else { continue };
        let uri = &probed.conversation.uri;
        let status = fault.exchange.status().unwrap_or_default();
        let refused = |to, why: &str| format!("{uri} redirects ({status}) to {}, {why}", without_query(to));
        let wording = match redirect {
            UnfollowedRedirect::DownToHttp(to) => {
                Wording::new(refused(to, "and clients do not follow a redirect down to HTTP"), FORWARDING_HELP)
            }
            UnfollowedRedirect::ToAnotherOrigin(to) => Wording::new(
                refused(to, "and clients do not follow a redirect to another origin"),
                format!(
                    "If the server has moved, write {} in the card. Otherwise exempt this path from the redirect, or have the proxy send the public Host.",
                    without_query(to)
                ),
            ),
            UnfollowedRedirect::LosesPost(to) => Wording::new(
                refused(to, "in a way that turns a POST into a GET"),
                format!(
                    "Write {} in the card, or redirect with 307 or 308, which keep the POST. nginx sends this 301 itself for a `location` that ends in a slash.",
                    without_query(to)
                ),
            ),
            UnfollowedRedirect::ToLogin(to) => Wording::new(
                refused(to, "a login page that no agent can fill in"),
                "Exempt this path from the login, and answer 401 with `WWW-Authenticate: Bearer resource_metadata=\"…\"` instead. For a protected preview, pass --header.",
            ),
            UnfollowedRedirect::Nowhere => Wording::new(
                format!("{uri} answers {status} without a usable Location"),
                "Serve MCP at this URL, or write the server's real URL in the card.",
            ),
        };
        report(probed, fault, wording, facts, out);
    }
}

/// `private-url`, for an endpoint that redirects to the address behind its proxy.
pub fn private_url(probed: &ProbedRemote, _: &Facts, out: &mut Sink) {
    for fault in &probed.diagnosis.connection {
        if fault.cause == ConnectionCause::RedirectToPrivate
            && let Some(to) = &fault.exchange.moved_to
        {
            let message = format!(
                "{} redirects to {}, a local or non-public address",
                probed.conversation.uri,
                without_query(to)
            );
            out.report(probed.remote.endpoint.node, message, FORWARDING_HELP);
        }
    }
}

/// `mcp-host-refused`
pub fn mcp_host_refused(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    for fault in probed.diagnosis.connection.iter().filter(|fault| fault.cause == ConnectionCause::HostRefused) {
        let url = &probed.conversation.url;
        let host = &url[url::Position::BeforeHost..url::Position::AfterPort];
        let name = url.host_str().unwrap_or_default();
        let message = format!("the server refuses its own public name, {host}: it answers {}", answer(fault.exchange));
        let help = format!(
            "The SDKs guard against DNS rebinding by allowing only localhost. Python: `transport_security=TransportSecuritySettings(allowed_hosts=[\"{host}\"])`. FastMCP: `FASTMCP_HTTP_ALLOWED_HOSTS='[\"{name}\"]'`. TypeScript: `createMcpExpressApp({{ allowedHosts: [\"{name}\"] }})`. Rust: `with_allowed_hosts`. Go: `DisableLocalhostProtection`. A web framework may have a list of its own."
        );
        report(probed, fault, Wording::new(message, help), facts, out);
    }
}

/// `artifact-blocked`, for an endpoint.
pub fn artifact_blocked(probed: &ProbedRemote, _: &Facts, out: &mut Sink) {
    let blocked = probed.diagnosis.connection.iter().find(|fault| fault.cause == ConnectionCause::Blocked);
    let Some(ConnectionFault { exchange, .. }) = blocked else { return };
    if probed.lacks_key() {
        return;
    }
    let words = exchange.error_message().map(|words| format!(", {}", quote(&words))).unwrap_or_default();
    let message =
        format!("the MCP endpoint at {} was not checked: {}{words}", probed.conversation.uri, exchange.fetched.cause());
    let help = if exchange.status() == Some(429) {
        "Raise the rate limit on this path: a client sends several requests in a row to connect."
    } else if probed.conversation.credentials.has_token() {
        "See that the token has the scopes to list tools, and that no firewall or bot rule covers this path."
    } else {
        "Let agents' POSTs through: exempt this path from firewall and bot rules. If it needs a login, answer 401, since clients do not sign in after a 403."
    };
    out.report(probed.remote.endpoint.node, message, help).trace(&exchange.fetched);
}

/// `mcp-session`
pub fn mcp_session(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    const STATELESS: &str = "run the server stateless (Python and FastMCP: `stateless_http=True`; TypeScript: `sessionIdGenerator: undefined`)";
    for fault in &probed.diagnosis.connection {
        let ConnectionCause::Session(loss) = fault.cause else { continue };
        // Any of the requests may reach the wrong replica, so the message does not say which one did.
        let uri = &probed.conversation.uri;
        let answer = answer(fault.exchange);
        let wording = match loss {
            SessionLoss::NeverReceived => Wording::new(
                format!(
                    "{uri} wants a session, but its answer to `{INITIALIZE}` has no Mcp-Session-Id header: it then answers {answer}"
                ),
                format!(
                    "A proxy or gateway probably strips that response header (nginx: `proxy_hide_header`). Let it through, or {STATELESS}."
                ),
            ),
            SessionLoss::NeverDelivered => Wording::new(
                format!("{uri} does not receive the Mcp-Session-Id header that clients send: it answers {answer}"),
                format!(
                    "A proxy, CDN or gateway strips that request header. Add it to the headers that are forwarded, or {STATELESS}."
                ),
            ),
            SessionLoss::Unknown => Wording::new(
                format!("{uri} does not know the session that it issued: it answers {answer}"),
                format!(
                    "Replicas, workers and serverless instances do not share sessions: make the load balancer sticky (nginx: `ip_hash`), or {STATELESS}. With one process, see that it keeps each session's transport, and that the proxy passes Mcp-Session-Id on."
                ),
            ),
            SessionLoss::StreamElsewhere => Wording::new(
                format!("{uri} does not know the session that its stream named: it answers {answer}"),
                "The POST reached another replica than the one that holds the stream. Make the load balancer sticky (nginx: `ip_hash`), or move to stateless Streamable HTTP.",
            ),
        };
        report(probed, fault, wording, facts, out);
    }
}

/// `limit-exceeded`, by a server's replies.
pub fn limit_exceeded(probed: &ProbedRemote, facts: &Facts, out: &mut Sink) {
    let uri = &probed.conversation.uri;
    let limits = facts.options.limits;
    for fault in &probed.diagnosis.connection {
        let reply_fault = fault.exchange.reply.as_ref().and_then(|reply| reply.fault.as_ref());
        let wording = match (&fault.cause, reply_fault) {
            (ConnectionCause::ReplyPastLimit, Some(cause)) => Wording::new(
                format!("the reply of {uri} to {} was not read: {}", request(fault.exchange), cause.message),
                cause.help,
            ),
            (ConnectionCause::ListTooLarge, _) => Wording::new(
                format!(
                    "the tool list of {uri} goes on past the limit of {} or {} values (--max-size)",
                    text::size(limits.max_size),
                    text::thousands(limits.max_nodes())
                ),
                "No model can take in so much. Serve fewer or smaller tools, or raise --max-size.",
            ),
            _ => continue,
        };
        report(probed, fault, wording, facts, out);
    }
}

fn report<'s>(
    probed: &ProbedRemote,
    fault: &ConnectionFault,
    wording: Wording,
    facts: &Facts,
    out: &'s mut Sink,
) -> &'s mut Finding {
    let finding = super::report(probed, fault.at.as_ref(), wording, out).trace(&fault.exchange.fetched);
    match fault.cause {
        ConnectionCause::Violation(_) => grade(finding, fault.impacts, facts),
        _ => name_clients(finding, fault.impacts, facts),
    }
    for &rule in former_rules(fault) {
        finding.add_legacy_identity(rule, probed.remote.endpoint.node, "");
    }
    finding
}

/// The rules under which an old baseline may hold this fault. Version 0.1 saw only faults that kept it from the tools.
fn former_rules(fault: &ConnectionFault) -> &'static [Rule] {
    let is_essential = |member: &&str| ["tools", "protocolVersion"].contains(member);
    let was_never_asked = matches!(
        fault.cause,
        ConnectionCause::Violation(
            ProtocolViolation::OtherListFails(_)
                | ProtocolViolation::StreamRefused
                | ProtocolViolation::StrayEvent
                | ProtocolViolation::BlockedByStream
        )
    );
    if was_never_asked {
        return &[];
    }
    if fault.exchange.status() == Some(403) {
        return &[Rule::ArtifactBlocked];
    }
    if matches!(
        fault.cause,
        ConnectionCause::Violation(ProtocolViolation::NotificationAnswered | ProtocolViolation::NotificationRefused)
    ) {
        return &[];
    }
    if fault.exchange.result().is_none() {
        return &[Rule::McpProtocol, Rule::McpUnreachable];
    }
    match &fault.cause {
        ConnectionCause::Violation(ProtocolViolation::WrongId) => &[Rule::McpProtocol, Rule::McpUnreachable],
        ConnectionCause::Violation(
            ProtocolViolation::Batch | ProtocolViolation::RepeatedCursor | ProtocolViolation::EndlessList,
        ) => &[Rule::McpProtocol],
        ConnectionCause::Violation(ProtocolViolation::Missing(members)) if members.iter().any(is_essential) => {
            &[Rule::McpProtocol]
        }
        ConnectionCause::Violation(ProtocolViolation::WrongType { member, .. }) if is_essential(member) => {
            &[Rule::McpProtocol]
        }
        _ => &[],
    }
}
