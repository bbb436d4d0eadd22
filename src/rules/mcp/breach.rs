//! The message and help for each way in which a server can violate MCP.

use super::wording::{Wording, answer, outcome, request};
use crate::document::Kind;
use crate::facts::mcp::{ListDefect, ProtocolViolation, RefusalReason};
use crate::site::mcp::{
    HANDSHAKE_VERSIONS, INITIALIZE, LIST_TOOLS, MAX_PAGES, MAX_TOOLS, MODERN_VERSION, McpExchange, OPEN_STREAM,
};
use crate::text::{self, quote};

/// The message is a clause about the server: "answers `initialize` with…".
pub fn describe(breach: &ProtocolViolation, exchange: &McpExchange) -> Wording {
    let request = request(exchange);
    let answers = |with: &str, help: &str| Wording::new(format!("answers {request} with {with}"), help);
    match breach {
        ProtocolViolation::Refused(RefusalReason::SharedTransport) => Wording::new(
            format!("serves only the first client that connects: it answers {request} with {}", answer(exchange)),
            "All clients share one transport. Make a new transport and server for each `initialize`, and keep them by session id; or, with `sessionIdGenerator: undefined`, for each request.",
        ),
        ProtocolViolation::Refused(hint) => answers(&answer(exchange), refusal_help(*hint, exchange)),
        ProtocolViolation::MethodNotAllowed if exchange.method == OPEN_STREAM => answers(
            &answer(exchange),
            "The card says `sse`, so clients open a stream with GET. Name the URL of that stream, which is often /sse.",
        ),
        ProtocolViolation::MethodNotAllowed => answers(
            &answer(exchange),
            "MCP requests are POSTs, and a static host or a GET-only route refuses them. Route this path to the MCP server, or correct the URL.",
        ),
        ProtocolViolation::WebPage => answers(
            "a web page",
            "A route that answers every path with the site's page has this one too. Route it to the MCP server first, or correct the URL.",
        ),
        ProtocolViolation::NotJson => answers(
            &format!("{}, which is not JSON", quote(exchange.reply.as_ref().map_or("", |reply| reply.text().trim()))),
            "Send one JSON-RPC response and nothing else. Look for a warning or a log line that is printed into it.",
        ),
        ProtocolViolation::NotJsonRpc => answers(
            "JSON that is no JSON-RPC response",
            "Name the URL that takes MCP's JSON-RPC requests. For a plain API, list an OpenAPI document instead.",
        ),
        ProtocolViolation::NoReply => answers(
            &format!("{}, and no reply that clients would read", status(exchange)),
            "Answer a request with 200 and its JSON-RPC response; 202 is only for notifications. If replies go to another stream, that is the `sse` transport.",
        ),
        ProtocolViolation::StreamEnded => answers(
            "an event stream that ends without the reply",
            "Send the response as `data: {…}` and a blank line, before the stream closes. Plain JSON needs `Content-Type: application/json`.",
        ),
        ProtocolViolation::MislabelledStream => answers(
            &format!("events, but {}", content_type(exchange)),
            "Send events as `Content-Type: text/event-stream`, and let no proxy replace that header.",
        ),
        ProtocolViolation::ResultNotAnObject => answers(
            "neither an object under `result` nor an `error` with a `code`",
            "Every MCP result is an object, such as {\"tools\": […]}. An error is {\"code\": …, \"message\": …}.",
        ),
        ProtocolViolation::NoEndpointEvent => answers(
            "no `endpoint` event",
            "An `sse` server opens a text/event-stream, and begins it with `event: endpoint` and the URL to post to.",
        ),
        ProtocolViolation::ReplyBesideStream => answers(
            "a reply in the POST's body, while `sse` clients wait for it on the stream",
            "Send it as a `message` event on the open stream. Or take POSTs at the card's URL, and call it `streamable-http`.",
        ),
        ProtocolViolation::ForeignEndpoint(named) => Wording::new(
            format!("tells clients to post to {}, which they refuse because it is on another origin", quote(named)),
            "Put only a path in the `endpoint` event. Behind a proxy, the server does not know its public scheme and host.",
        ),
        ProtocolViolation::DropsDiscovery => Wording::new(
            format!("drops the connection when it is sent {request}, which newer clients send first"),
            "Answer a method that the server does not know with error -32601. Clients then go on to `initialize`.",
        ),
        ProtocolViolation::ContentType => Wording::new(
            format!("sends its reply {}, which clients refuse", content_type(exchange)),
            "Send `Content-Type: application/json`, or text/event-stream for events, and let no proxy replace it.",
        ),
        ProtocolViolation::ByteOrderMark => Wording::new(
            "sends a byte order mark before its JSON",
            "Write UTF-8 without the mark. In PHP, look for a source file that was saved with one.",
        ),
        ProtocolViolation::Batch => answers("a batch", "Send the response as one JSON object, not inside an array."),
        ProtocolViolation::EventName(name) => answers(
            &format!("an event named {}, which clients pass over", quote(name)),
            "Name the event `message`, or leave its name out.",
        ),
        ProtocolViolation::NonJsonMessage => Wording::new(
            "sends a `message` event that is not JSON-RPC",
            "Send only JSON-RPC as data, with no greeting and no `[DONE]`. To keep a stream alive, send a comment: a line that begins with a colon.",
        ),
        ProtocolViolation::JsonRpcVersion => {
            Wording::new("replies without \"jsonrpc\": \"2.0\"", "Put that member in every response.")
        }
        ProtocolViolation::WrongId => answers(
            &format!(
                "a response that does not have the request's `id`, the number {}",
                exchange.id.unwrap_or_default()
            ),
            "JSON-RPC requires the same `id`, of the same type. If a cache answers POSTs on this path, turn it off.",
        ),
        ProtocolViolation::ResultAndError => {
            Wording::new("replies with both `result` and `error`", "Leave `error` out of a success, even as null.")
        }
        ProtocolViolation::Missing(members) => answers(
            &format!("a result that lacks {}", text::list(members.iter().map(|path| member(path)), "and")),
            missing_help(members),
        ),
        ProtocolViolation::WrongType { member: name, expected, found } => answers(
            &format!("{} as {}, where {} is required", member(name), found.with_article(), expected.with_article()),
            wrong_type_help(name, *found),
        ),
        ProtocolViolation::WrongValue { member: name, expected } => {
            answers(&format!("an invalid {}", member(name)), &format!("It must be {expected}."))
        }
        ProtocolViolation::UnknownVersion(version) => answers(
            &format!("protocol version {}, so clients disconnect", quote(version)),
            &format!(
                "Answer with the version that the client offers, or with another that has `initialize`, such as {}. It is MCP's version, not the server's.",
                HANDSHAKE_VERSIONS[0]
            ),
        ),
        ProtocolViolation::UndeclaredTools => Wording::new(
            "has tools but does not declare them, so most agents never ask for them",
            "MCP requires that. Add \"tools\": {} to `capabilities`.",
        ),
        ProtocolViolation::NoNegotiation => answers(
            &format!("{}, instead of naming a version that it speaks", answer(exchange)),
            "When a client offers a version that the server does not know, return a result with the newest that it does. Clients do not try again.",
        ),
        ProtocolViolation::NoCommonVersion => Wording::new(
            format!("speaks no protocol version that clients know: it answers {request} with {}", answer(exchange)),
            format!("Support {MODERN_VERSION} or {}, best by updating the server's SDK.", HANDSHAKE_VERSIONS[0]),
        ),
        ProtocolViolation::SessionId => Wording::new(
            "issues an `Mcp-Session-Id` with a space or another character that is not visible ASCII",
            "Use an id such as a UUID, and send the header once: a copy that a proxy adds is joined to it with a comma.",
        ),
        ProtocolViolation::NotificationAnswered => {
            let unexpected = if exchange.status() == Some(202) { "a body".into() } else { status(exchange) };
            answers(
                &unexpected,
                "MCP requires 202 Accepted and no body for a message that has no `id`. If a library sends this answer, upgrade it or tell its authors.",
            )
        }
        ProtocolViolation::NotificationRefused => answers(
            &answer(exchange),
            "Every client sends this after `initialize`. Answer a message that has no `id` with 202 Accepted and no body.",
        ),
        ProtocolViolation::RepeatedCursor => Wording::new(
            "has a tool list that never ends: it repeats a cursor",
            "Return the page that `params.cursor` names, and leave `nextCursor` out of the last. An empty string is a cursor too.",
        ),
        ProtocolViolation::EndlessList => Wording::new(
            format!(
                "has a tool list that never ends: it goes on past the limit of {MAX_PAGES} pages or {} tools",
                text::thousands(MAX_TOOLS)
            ),
            "Leave `nextCursor` out of the last page.",
        ),
        ProtocolViolation::OtherListFails(method) => {
            let capability = method.split('/').next().unwrap_or_default();
            Wording::new(
                format!("declares `{capability}`, but {request} {}", outcome(exchange)),
                format!("Answer it with a list, even an empty one, or take `{capability}` out of `capabilities`."),
            )
        }
        ProtocolViolation::OtherListMalformed { defect, .. } => answers(
            &list_defect(defect),
            "Keep to MCP's schema here too, and leave out an optional member that has no value. A client that cannot read this list may drop the whole server.",
        ),
        ProtocolViolation::StreamRefused => Wording::new(
            format!("answers the GET with which clients open their event stream with {}", answer(exchange)),
            "Answer that GET with an event stream, or with 405 Method Not Allowed if the server offers none. Let the proxy pass it on, with its Accept, Authorization and Mcp-Session-Id headers.",
        ),
        ProtocolViolation::StrayEvent => Wording::new(
            "sends an event on its GET stream that is no JSON-RPC request or notification",
            "Send nothing else there. To greet the client or keep the stream alive, send a comment: a line that begins with a colon.",
        ),
        ProtocolViolation::BlockedByStream => Wording::new(
            format!("fails while a client's GET stream is open: {request} then {}", outcome(exchange)),
            "Every client opens that stream. Make a new server object and transport for each request or session, instead of sharing one, and see that a stream does not take the only worker. Or answer the GET with 405.",
        ),
        ProtocolViolation::StrayOutput(line) => Wording::new(
            format!("writes {} to standard output, where clients expect only MCP", quote(line)),
            "Write everything else to standard error (Python: `print(…, file=sys.stderr)`; Node.js: `console.error`; npm: `npm --silent run`). Each message must be one line of JSON, with nothing before it and a line break after it.",
        ),
    }
}

fn list_defect(defect: &ListDefect) -> String {
    match defect {
        ListDefect::ItemNotAnObject => "an item that is not an object".into(),
        ListDefect::Missing(member) => format!("an object that lacks `{member}`"),
        ListDefect::WrongType { member, expected, found } => {
            format!("`{member}` as {}, where {} is required", found.with_article(), expected.with_article())
        }
    }
}

fn status(exchange: &McpExchange) -> String {
    exchange.fetched.response().map(|response| response.status.to_string()).unwrap_or_default()
}

fn member(path: &str) -> String {
    format!("`{}`", path.replace('/', "."))
}

fn content_type(exchange: &McpExchange) -> String {
    match exchange.header("content-type") {
        Some(label) => format!("with the Content-Type {}", quote(&label)),
        None => "with no Content-Type".into(),
    }
}

fn refusal_help(hint: RefusalReason, exchange: &McpExchange) -> &'static str {
    match hint {
        RefusalReason::AcceptHeader => {
            "We sent `Accept: application/json, text/event-stream`, as clients do. Let the proxy pass that header on unchanged."
        }
        RefusalReason::RequestBody => {
            "The request's JSON did not reach the server. Let the proxy pass on the body and its Content-Type. With Express, give the parsed body to `handleRequest(req, res, req.body)`."
        }
        RefusalReason::McpHeaders => {
            "Let the proxy pass on the headers MCP-Protocol-Version, Mcp-Method and Mcp-Name unchanged."
        }
        RefusalReason::Version => {
            "Accept the version that `initialize` settles on in the MCP-Protocol-Version header, and answer an offer of an unknown one with a version that the server speaks."
        }
        RefusalReason::UnknownMethod if exchange.method == LIST_TOOLS => {
            "The server declares `tools`, so it must list them. Handle `tools/list`, or take `tools` out of `capabilities`."
        }
        RefusalReason::UnknownMethod => {
            "This speaks JSON-RPC, but knows neither `initialize` nor `server/discover`. Name the URL of the MCP server, or handle one of them."
        }
        _ => general_refusal_help(exchange),
    }
}

fn general_refusal_help(exchange: &McpExchange) -> &'static str {
    if exchange.method == INITIALIZE && exchange.error_code().is_none() {
        "Clients send the same request. If this is a plain API, list an OpenAPI document instead; otherwise see in the server's or the proxy's log why it was refused."
    } else {
        "Clients send the same request and get the same refusal. The server's log should say why."
    }
}

fn missing_help(members: &[&str]) -> &'static str {
    match members.first().copied().unwrap_or_default() {
        "resultType" | "ttlMs" | "cacheScope" => {
            "Since 2026-07-28 this result needs all of \"resultType\": \"complete\", \"ttlMs\": 0 and \"cacheScope\": \"private\", or values that allow more caching."
        }
        "tools" => "Return {\"tools\": […]}, with an empty list if there are none.",
        "supportedVersions" => "Return the protocol versions that the server speaks, and its `capabilities`.",
        _ => {
            "MCP's schema requires it, and clients check. `initialize` returns `protocolVersion`, `capabilities`, and `serverInfo` with a `name` and a `version`."
        }
    }
}

fn wrong_type_help(member: &str, found: Kind) -> &'static str {
    let is_capability = member.starts_with("capabilities");
    if found == Kind::Null && member == "nextCursor" {
        "Leave `nextCursor` out of the last page. Some clients refuse null there, and lose every tool."
    } else if found == Kind::Null {
        "Give it a value, or leave an optional member out. With Pydantic, dump with `exclude_none=True`."
    } else if is_capability && found == Kind::Array {
        "A capability is an object such as {}, and lists nothing. PHP writes an empty array as []: use `new stdClass()`."
    } else if is_capability {
        "A capability is an object, such as {} or {\"listChanged\": true}."
    } else {
        "Give it the type that MCP's schema states. Clients refuse the whole result otherwise."
    }
}
