"""Event streams, sessions, and what proxies do to them."""

import json
from dataclasses import replace

from server import error_reply
from variation import BOTH_VERSIONS, Variation, with_events, with_response
from web import EVENTS, Handler, Object, Request, Response, as_json, as_text, redirect

OPEN_STREAM = Response(200, b": open\n\n", EVENTS, stays_open=True)
LOG = json.dumps({"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "info", "data": "Hi"}})


def as_event(reply: Object) -> Response:
    return as_text(f"event: message\ndata: {json.dumps(reply)}\n\n", 200, EVENTS)


def as_event_of_many_lines(reply: Object) -> Response:
    lines = json.dumps(reply, indent=1).splitlines()
    return as_text("".join(f"data: {line}\n" for line in lines) + "\n", 200, EVENTS)


def with_added_slash(status: int) -> Variation:
    return Variation(responses={"/mcp": redirect(status, "/mcp/")}, versions=BOTH_VERSIONS)


def to_another_host(request: Request, serve: Handler) -> Response:
    if "-other." in request.host:
        return serve(request)
    return redirect(308, f"https://{request.host.replace('.', '-other.', 1)}/mcp")


def through_http(request: Request, serve: Handler) -> Response:
    """A framework that adds a slash, behind a proxy that hides the scheme from it."""
    if request.scheme == "http":
        return redirect(308, f"https://{request.host}{request.path}")
    return redirect(307, f"http://{request.host}/mcp/") if request.path == "/mcp" else serve(request)


def forgets_sessions(request: Request, serve: Handler) -> Response:
    """Replicas that share no sessions, where the next request always reaches another."""
    if "Mcp-Session-Id" in request.headers:
        return as_json(error_reply(None, -32001, "Session not found"), 404)
    return serve(request)


def strips_session_header(request: Request, serve: Handler) -> Response:
    return replace(serve(request), headers={})


def refuses_origins(request: Request, serve: Handler) -> Response:
    return as_text("Forbidden Origin", 403) if "Origin" in request.headers else serve(request)


def needs_user_agent(request: Request, serve: Handler) -> Response:
    return serve(request) if "User-Agent" in request.headers else as_text("Forbidden", 403)


EVENT_STREAMS = {
    "events-sound": Variation(encode=as_event),
    "events-unnamed": with_events("data: REPLY\n\n"),
    "events-without-space": with_events("event:message\ndata:REPLY\n\n"),
    "events-crlf": with_events("event: message\r\ndata: REPLY\r\n\r\n"),
    "events-cr": with_events("event: message\rdata: REPLY\r\r"),
    "events-priming": with_events(": hello\n\nid: 1\ndata:\n\ndata: REPLY\n\n"),
    "events-other-name": with_events("event: response\ndata: REPLY\n\n"),
    "events-ping-first": with_events("event: ping\ndata: alive\n\ndata: REPLY\n\n"),
    "events-text-first": with_events("data: connected\n\ndata: REPLY\n\n"),
    "events-log-first": with_events(f"data: {LOG}\n\ndata: REPLY\n\n"),
    "events-done-last": with_events("data: REPLY\n\ndata: [DONE]\n\n"),
    "events-unknown-field": with_events("status: 200\ndata: REPLY\n\n"),
    "events-no-blank-line": with_events("data: REPLY\n"),
    "events-no-line-end": with_events("data: REPLY"),
    "events-byte-order-mark": with_events("\ufeffdata: REPLY\n\n"),
    "events-bare-json": with_events("REPLY\n\n"),
    "events-labelled-json": with_events("data: REPLY\n\n", "application/json"),
    "events-in-array": with_events("data: [REPLY]\n\n"),
    "events-many-lines": Variation(encode=as_event_of_many_lines),
    "events-small-chunks": Variation(encode=lambda reply: replace(as_event(reply), chunk_size=7)),
    "events-stay-open": Variation(encode=lambda reply: replace(as_event(reply), stays_open=True)),
    "events-buffered": Variation(encode=lambda _: Response(200, b"", EVENTS, stays_open=True)),
    "events-capitals": with_events("data: REPLY\n\n", "Text/Event-Stream"),
    "events-json-ping-first": with_events('event: ping\ndata: {"at": 1}\n\ndata: REPLY\n\n'),
    "events-empty-ping-first": with_events("event: ping\ndata:\n\ndata: REPLY\n\n"),
    "events-other-json-first": with_events('data: {"type": "ready"}\n\ndata: REPLY\n\n'),
    "events-named-done-last": with_events("data: REPLY\n\nevent: done\ndata: [DONE]\n\n"),
    "events-other-id": Variation(encode=lambda reply: as_event(reply | {"id": 77})),
    "events-error-null": Variation(encode=lambda reply: as_event(reply | {"error": None})),
}

GET_STREAMS = {
    "get-opens-stream": with_response("GET", OPEN_STREAM),
    "get-blocks-other-requests": Variation(responses={"GET": OPEN_STREAM}, one_transport=True),
    "get-buffered": with_response("GET", Response(withheld=True)),
    "get-closes-at-once": with_response("GET", Response(200, b"", EVENTS)),
    "get-sends-endpoint": with_response("GET", replace(OPEN_STREAM, body=b"event: endpoint\ndata: /mcp\n\n")),
    "get-sends-text": with_response("GET", replace(OPEN_STREAM, body=b"data: connected\n\n")),
    "get-sends-other-json": with_response("GET", replace(OPEN_STREAM, body=b'data: {"type": "ping"}\n\n')),
    "get-200-html": with_response("GET", as_text("<p>Library</p>", 200, "text/html")),
    "get-200-json": with_response("GET", as_json({"status": "ok"})),
    "get-204": with_response("GET", Response(204)),
    **{f"get-{status}": with_response("GET", as_text("No", status)) for status in (400, 401, 403, 404, 406, 500, 501)},
}

PROXIES = {
    "session-none": Variation(session=None),
    "session-with-space": Variation(session="library session "),
    "session-forgotten": Variation(middleware=forgets_sessions),
    "session-header-stripped": Variation(middleware=strips_session_header),
    "delete-500": with_response("DELETE", as_text("Internal Server Error", 500)),
    **{f"redirect-{status}-adds-slash": with_added_slash(status) for status in (301, 302, 307, 308)},
    "redirect-to-another-host": Variation(middleware=to_another_host, versions=BOTH_VERSIONS),
    "redirect-to-another-host-2025": Variation(middleware=to_another_host),
    "redirect-through-http": Variation(middleware=through_http, versions=BOTH_VERSIONS),
    "host-refused": with_response("/mcp", as_text("Invalid Host header", 421)),
    "origin-refused": Variation(middleware=refuses_origins),
    "user-agent-required": Variation(middleware=needs_user_agent),
}

VARIATIONS = EVENT_STREAMS | GET_STREAMS | PROXIES
