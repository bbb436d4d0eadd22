"""A mock of the three models' APIs. It shows what an agent sends, and not what the real API would accept."""

import json

from web import DOMAIN, EVENTS, Object, Request, Response, as_text

HOST = f"model.{DOMAIN}"
URL = f"https://{HOST}"


def _events(*events: Object) -> Response:
    return as_text("".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events), 200, EVENTS)


class Model:
    """Ends every turn at once, and remembers the tools that it was offered."""

    def __init__(self) -> None:
        self.offered: dict[str, Object] = {}

    def tools_with_prefix(self, prefix: str) -> list[Object]:
        return [tool for name, tool in list(self.offered.items()) if name.startswith(prefix)]

    def answer(self, request: Request) -> Response:
        tools = request.message.get("tools") or []
        if request.path == "/v1/messages":
            return self._anthropic(tools)
        if request.path == "/v1/responses":
            return self._openai(tools)
        if request.path.endswith(":streamGenerateContent"):
            return self._google(tools)
        return Response(404)

    def _anthropic(self, tools: list[Object]) -> Response:
        for tool in tools:
            self.offered[tool["name"]] = tool
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": "1", "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}
        return _events(
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "Done."}},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        )

    def _openai(self, namespaces: list[Object]) -> Response:
        for namespace in namespaces:
            for tool in namespace.get("tools", []):
                self.offered[f"{namespace['name'].rstrip('_')}__{tool['name']}"] = tool
        return _events({"type": "response.completed", "response": {"id": "1"}})

    def _google(self, groups: list[Object]) -> Response:
        for group in groups:
            for tool in group.get("functionDeclarations", []):
                self.offered[tool["name"]] = tool
        candidate = {"content": {"role": "model", "parts": [{"text": "Done."}]}, "finishReason": "STOP"}
        return as_text(f"data: {json.dumps({'candidates': [candidate]})}\n\n", 200, EVENTS)
