"""The handshake, results, and the JSON-RPC messages around them."""

import json

from server import SERVER_INFO, error_reply
from variation import (
    ABSENT,
    BOTH_VERSIONS,
    V2025,
    V2026,
    Variation,
    merged,
    with_envelope,
    with_response,
    with_result,
)
from web import JSON, Handler, Object, Request, Response, as_json, as_text

INITIALIZED = "notifications/initialized"


def with_capabilities(**capabilities: object) -> Variation:
    return with_result("initialize", capabilities={"tools": {}} | capabilities)


def with_server_info(**members: object) -> Variation:
    return with_result("initialize", serverInfo=SERVER_INFO | members)


def with_list(capability: str, **members: object) -> Variation:
    """Declares prompts or resources, and gives this result when they are listed."""
    declared: Object = {"capabilities": {"tools": {}, capability: {}}}
    return Variation(results={"initialize": declared, f"{capability}/list": members})


def with_failing_list(capability: str, status: int, code: int) -> Variation:
    def fail(request: Request, serve: Handler) -> Response:
        if request.message.get("method") == f"{capability}/list":
            return as_json(error_reply(request.message["id"], code, "Not available"), status)
        return serve(request)

    return Variation(results=with_list(capability).results, middleware=fail)


def with_2026_list(**members: object) -> Variation:
    """Changes the list of tools in the 2026 protocol, and leaves the older one sound."""

    def change(request: Request, serve: Handler) -> Response:
        response = serve(request)
        if request.headers.get("Mcp-Method") != "tools/list" or request.headers["MCP-Protocol-Version"] != V2026:
            return response
        reply = json.loads(response.body)
        return as_json(reply | {"result": merged(reply["result"], members)})

    return Variation(versions=BOTH_VERSIONS, middleware=change)


def with_content_type(content_type: str | None) -> Variation:
    return Variation(encode=lambda reply: as_json(reply, 200, content_type))


def with_body(before: str = "", after: str = "") -> Variation:
    return Variation(encode=lambda reply: as_text(before + json.dumps(reply) + after, 200, JSON))


def discover_names_older_versions(request: Request, serve: Handler) -> Response:
    """The Go SDK answers discovery, but speaks only the versions that begin with `initialize`."""
    if request.message.get("method") != "server/discover":
        return serve(request)
    result: Object = {"supportedVersions": [V2025, "2025-06-18"], "capabilities": {"tools": {}}}
    result |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "public"}
    return as_json({"jsonrpc": "2.0", "id": request.message["id"], "result": result})


def only_2026(**members: object) -> Variation:
    """Changes the answer to discovery, where a client has no older version to fall back to."""
    return Variation(results={"server/discover": members}, versions=(V2026,))


HANDSHAKE = {
    "only-2026": Variation(versions=(V2026,)),
    "only-2026-without-caching": only_2026(ttlMs=ABSENT, cacheScope=ABSENT),
    "only-2026-instructions-null": only_2026(instructions=None),
    "version-future": with_result("initialize", protocolVersion="2027-03-01"),
    "server-info-description-number": with_server_info(description=7),
    "server-info-icons-null": with_server_info(icons=None),
    "initialize-meta-null": with_result("initialize", _meta=None),
    "completions-declared-list": with_capabilities(completions=[]),
    "experimental-list": with_capabilities(experimental=[]),
    "experimental-null": with_capabilities(experimental=None),
    "experimental-member-list": with_capabilities(experimental={"streaming": []}),
    "extensions-list": with_capabilities(extensions=[]),
    "tasks-declared-true": with_capabilities(tasks=True),
    "prompts-declared-list": with_capabilities(prompts=[]),
    "version-2024-11-05": with_result("initialize", protocolVersion="2024-11-05"),
    "version-2024-10-07": with_result("initialize", protocolVersion="2024-10-07"),
    "version-2025-03-26": with_result("initialize", protocolVersion="2025-03-26"),
    "version-2026-in-initialize": with_result("initialize", protocolVersion=V2026),
    "version-unknown": with_result("initialize", protocolVersion="1.0"),
    "version-absent": with_result("initialize", protocolVersion=ABSENT),
    "server-info-absent": with_result("initialize", serverInfo=ABSENT),
    "server-info-without-version": with_result("initialize", serverInfo={"name": "library"}),
    "server-info-without-name": with_result("initialize", serverInfo={"version": "1.0.0"}),
    "server-info-version-number": with_server_info(version=1),
    "server-info-title-null": with_server_info(title=None),
    "server-info-icon-sizes-string": with_server_info(icons=[{"src": "data:image/png;base64,AA==", "sizes": "any"}]),
    "instructions-null": with_result("initialize", instructions=None),
    "instructions-list": with_result("initialize", instructions=["Be brief."]),
    "capabilities-absent": with_result("initialize", capabilities=ABSENT),
    "capabilities-list": with_result("initialize", capabilities=[]),
    "tools-undeclared": with_result("initialize", capabilities={}),
    "tools-declared-true": with_capabilities(tools=True),
    "tools-declared-null": with_capabilities(tools=None),
    "tools-declared-list": with_capabilities(tools=[]),
    "list-changed-null": with_capabilities(tools={"listChanged": None}),
    "list-changed-string": with_capabilities(tools={"listChanged": "true"}),
    "prompts-declared-null": with_capabilities(prompts=None),
    "resources-declared-false": with_capabilities(resources=False),
    "logging-declared-list": with_capabilities(logging=[]),
    "logging-declared-true": with_capabilities(logging=True),
    "experimental-flag": with_capabilities(experimental={"streaming": True}),
    "capability-unknown": with_capabilities(streaming=True),
    "discover-names-older-versions": Variation(middleware=discover_names_older_versions),
    "discover-gets-500": with_response("server/discover", as_text("Internal Server Error", 500)),
    "discover-gets-404": with_response("server/discover", as_text("Not Found", 404)),
    "discover-gets-403": with_response("server/discover", as_text("Forbidden", 403)),
    "discover-gets-202": with_response("server/discover", Response(202)),
    "discover-gets-html": with_response("server/discover", as_text("<p>Library</p>", 200, "text/html")),
    "discover-error-without-id": with_response("server/discover", as_json(error_reply(None, -32601, "Unknown"))),
    "discover-without-capabilities": with_result("server/discover", capabilities=ABSENT),
    "discover-tools-undeclared": with_result("server/discover", capabilities={}),
    "discover-without-caching": with_result("server/discover", ttlMs=ABSENT, cacheScope=ABSENT),
    "discover-instructions-null": with_result("server/discover", instructions=None),
}

LISTS = {
    "page-for-each-tool": Variation(page_size=1, versions=BOTH_VERSIONS),
    "page-for-each-tool-2025": Variation(page_size=1),
    "cursor-null": with_result("tools/list", nextCursor=None),
    "cursor-empty": with_result("tools/list", nextCursor=""),
    "cursor-never-ends": with_result("tools/list", nextCursor="more"),
    "list-meta-list": with_result("tools/list", _meta=[]),
    "list-meta-null-2026": with_2026_list(_meta=None),
    "ttl-string": with_2026_list(ttlMs="0"),
    "ttl-null": with_2026_list(ttlMs=None),
    "ttl-string-2025": with_result("tools/list", ttlMs="0"),
    "cache-scope-null": with_2026_list(cacheScope=None),
    "result-type-unknown-2025": with_result("tools/list", resultType="done"),
    "cursor-number": with_result("tools/list", nextCursor=0),
    "list-meta-null": with_result("tools/list", _meta=None),
    "list-unknown-member": with_result("tools/list", total=2),
    "list-without-tools": with_result("tools/list", tools=ABSENT),
    "cache-scope-unknown-2025": with_result("tools/list", cacheScope="shared"),
    "cache-scope-unknown": with_2026_list(cacheScope="shared"),
    "cache-scope-absent": with_2026_list(cacheScope=ABSENT),
    "ttl-negative-2025": with_result("tools/list", ttlMs=-1),
    "result-type-unknown": with_2026_list(resultType="done"),
    "ttl-absent": with_2026_list(ttlMs=ABSENT),
    "ttl-negative": with_2026_list(ttlMs=-1),
    "ttl-fraction": with_2026_list(ttlMs=0.5),
    "result-type-absent": with_2026_list(resultType=ABSENT),
    "cursor-null-2026": with_2026_list(nextCursor=None),
    "prompts-missing": with_capabilities(prompts={}),
    "prompts-internal-error": with_failing_list("prompts", 200, -32603),
    "prompts-missing-with-404": with_failing_list("prompts", 404, -32601),
    "prompts-null": with_list("prompts", prompts=None),
    "prompt-description-null": with_list("prompts", prompts=[{"name": "review", "description": None}]),
    "resources-missing": with_capabilities(resources={}),
    "resources-internal-error": with_failing_list("resources", 200, -32603),
    "resources-missing-with-400": with_failing_list("resources", 400, -32601),
    "resources-cursor-null": with_list("resources", nextCursor=None),
    "resource-without-name": with_list("resources", resources=[{"uri": "library://books"}]),
}

MESSAGES = {
    "error-null-beside-result": with_envelope(error=None),
    "envelope-unknown-member": with_envelope(took=3),
    "jsonrpc-absent": with_envelope(jsonrpc=ABSENT),
    "jsonrpc-1": with_envelope(jsonrpc="1.0"),
    "id-null": with_envelope(id=None),
    "id-fixed": with_envelope(id=1),
    "id-string": Variation(encode=lambda reply: as_json(reply | {"id": str(reply["id"])})),
    "id-float": Variation(
        encode=lambda reply: as_json(reply | {"id": float(reply["id"])} if isinstance(reply["id"], int) else reply)
    ),
    "reply-in-array": with_body("[", "]"),
    "reply-byte-order-mark": with_body("\ufeff"),
    "reply-trailing-text": with_body(after="\n<!-- cached -->"),
    "reply-status-201": Variation(encode=lambda reply: as_json(reply, 201)),
    "reply-status-202": Variation(encode=lambda reply: as_json(reply, 202)),
    "content-type-plain-text": with_content_type("text/plain"),
    "content-type-absent": with_content_type(None),
    "content-type-charset": with_content_type("application/json; charset=utf-8"),
    "content-type-capitals": with_content_type("Application/JSON"),
    "content-type-json-rpc": with_content_type("application/json-rpc"),
    "content-type-json-suffix": with_content_type("application/vnd.api+json"),
    "notification-200-empty": with_response(INITIALIZED, Response(200)),
    "notification-200-empty-json": with_response(INITIALIZED, Response(200, b"", JSON)),
    "notification-200-object": with_response(INITIALIZED, as_json({})),
    "notification-200-null": with_response(INITIALIZED, as_json(None)),
    "notification-200-text": with_response(INITIALIZED, as_text("OK")),
    "notification-200-result": with_response(INITIALIZED, as_json({"jsonrpc": "2.0", "id": None, "result": {}})),
    "notification-200-error": with_response(INITIALIZED, as_json(error_reply(None, -32601, "Method not found"))),
    "notification-202-null": with_response(INITIALIZED, as_json(None, 202)),
    "notification-202-text": with_response(INITIALIZED, as_text("Accepted", 202)),
    "notification-204": with_response(INITIALIZED, Response(204)),
    "notification-400": with_response(INITIALIZED, as_json(error_reply(None, -32600, "Invalid request"), 400)),
    "notification-400-text": with_response(INITIALIZED, as_text("Bad Request", 400)),
    "notification-404-error": with_response(INITIALIZED, as_json(error_reply(None, -32601, "Not found"), 404)),
    "notification-200-events": with_response(INITIALIZED, Response(200, b"", "text/event-stream")),
    "notification-201": with_response(INITIALIZED, Response(201)),
    "notification-404": with_response(INITIALIZED, as_text("Not Found", 404)),
    "notification-500": with_response(INITIALIZED, as_text("Internal Server Error", 500)),
}

VARIATIONS = HANDSHAKE | LISTS | MESSAGES
