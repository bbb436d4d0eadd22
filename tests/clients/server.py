"""The MCP server that a variation describes."""

import time
from dataclasses import replace

from oauth import OAuthChain
from variation import V2025, V2026, Variation, merged
from web import Object, Request, Response, as_json, as_text

SERVER_INFO = {"name": "library", "version": "1.0.0"}
LISTS = {"prompts/list": "prompts", "resources/list": "resources", "resources/templates/list": "resourceTemplates"}


def error_reply(request_id: object, code: int, message: str, **more: object) -> Object:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message, **more}}


class Server:
    def __init__(self, alias: str, hosts: list[str], variation: Variation) -> None:
        """The first host is the server's own, and the second its authorization server's."""
        # The alias is the server's name in a client's settings. It is short because clients prefix tools with it.
        self.alias = alias
        self.variation = variation
        self.url = f"https://{hosts[0]}/mcp"
        self.oauth = OAuthChain(hosts[0], hosts[1], variation.login) if variation.login else None
        self.sessions: set[str] = set()
        self.open_streams: list[Request] = []
        self.trace: list[str] = []

    def answer(self, request: Request) -> Response:
        if self.variation.middleware:
            response = self.variation.middleware(request, self._route)
        else:
            response = self._route(request)
        self.trace.append(f"{request.message.get('method') or f'{request.method} {request.path}'} {response.status}")
        return response

    def _route(self, request: Request) -> Response:
        responses = self.variation.responses
        if request.path in responses:
            return responses[request.path]
        if self.oauth and (response := self.oauth.answer(request)):
            return response
        if request.path.rstrip("/") != "/mcp":
            return as_text("Not Found", 404)
        if request.method == "GET" and "GET" in responses:
            self.open_streams.append(request)
            return replace(responses["GET"], on_close=lambda: self.open_streams.remove(request))
        if response := responses.get(request.message.get("method", request.method)):
            return response
        if request.method == "DELETE":
            return Response()
        if request.method != "POST":
            return Response(405, headers={"Allow": "POST, DELETE"})
        if "method" not in request.message:
            return Response(202)
        if request.headers.get("MCP-Protocol-Version") == V2026 and V2026 in self.variation.versions:
            return self._answer_2026(request.message)
        if V2025 in self.variation.versions:
            return self._answer_2025(request)
        versions = {"supported": [V2026], "requested": V2025}
        return as_json(error_reply(request.message.get("id"), -32022, "Unsupported version", data=versions), 400)

    def _answer_2026(self, message: Object) -> Response:
        if "id" not in message:
            return Response(202)
        result = self._result(message)
        if message["method"] == "server/discover":
            result = {"supportedVersions": [V2026], "capabilities": {"tools": {}}}
        if result is None:
            return as_json(error_reply(message["id"], -32601, "Method not found"), 404)
        result |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        result["_meta"] = {"io.modelcontextprotocol/serverInfo": SERVER_INFO}
        return self._reply(message, result)

    def _answer_2025(self, request: Request) -> Response:
        message = request.message
        if message["method"] == "initialize":
            return self._initialize(message)
        if self.variation.session is not None and request.headers.get("Mcp-Session-Id") not in self.sessions:
            return as_json(error_reply(None, -32000, "Bad Request: no valid session"), 400)
        if "id" not in message:
            return Response(202)
        if self.variation.one_transport and message["method"] == "tools/list":
            # The pause lets the client's GET arrive first, as it does over a real network.
            time.sleep(1)
            if self.open_streams:
                return as_text("Already connected to a transport", 500)
        result = self._result(message)
        if result is None:
            return self.variation.encode(error_reply(message["id"], -32601, "Method not found"))
        return self._reply(message, result)

    def _initialize(self, message: Object) -> Response:
        result = {"protocolVersion": V2025, "capabilities": {"tools": {}}, "serverInfo": SERVER_INFO}
        response = self._reply(message, result)
        if self.variation.session is None:
            return response
        session = f"{self.variation.session}{time.monotonic_ns()}"
        self.sessions.add(session)
        return replace(response, headers=response.headers | {"Mcp-Session-Id": session})

    def _reply(self, message: Object, result: Object) -> Response:
        changed = merged(result, self.variation.results.get(message["method"], {}))
        return self.variation.encode({"jsonrpc": "2.0", "id": message["id"], "result": changed})

    def _result(self, message: Object) -> Object | None:
        method = message["method"]
        params = message.get("params") or {}
        if method == "tools/list":
            return self._page(params.get("cursor"))
        if method == "tools/call":
            return self._call(params.get("name"))
        if method in LISTS and method in self.variation.results:
            return {LISTS[method]: []}
        return {} if method == "ping" else None

    def _page(self, cursor: object) -> Object:
        start = int(cursor) if isinstance(cursor, str) and cursor.isdigit() else 0
        end = start + self.variation.page_size
        page: Object = {"tools": self.variation.tools[start:end]}
        if end < len(self.variation.tools):
            page["nextCursor"] = str(end)
        return page

    def _call(self, name: object) -> Object:
        result: Object = {"content": [{"type": "text", "text": "Done."}]}
        for tool in self.variation.tools:
            if isinstance(tool, dict) and tool.get("name") == name and isinstance(tool.get("outputSchema"), dict):
                # A value in `shelf` makes the client apply that property's schema.
                is_array = tool["outputSchema"].get("type") == "array"
                result["structuredContent"] = ["a"] if is_array else {"shelf": "a"}
        return result
