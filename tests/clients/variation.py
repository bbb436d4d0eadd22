"""How a server departs from a faultless one."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from web import EVENTS, Handler, Object, Request, Response, as_json

V2025 = "2025-11-25"
V2026 = "2026-07-28"
BOTH_VERSIONS = (V2025, V2026)
STRING = {"type": "string"}

# A member with this value is left out.
ABSENT: Any = object()

Middleware = Callable[[Request, Handler], Response]
Encoder = Callable[[Object], Response]


def merged(base: Object, changes: Object) -> Object:
    return {name: value for name, value in (base | changes).items() if value is not ABSENT}


def object_of(**properties: object) -> Object:
    return {"type": "object", "properties": properties}


def tool(name: str) -> Object:
    return {"name": name, "description": "Look in the library.", "inputSchema": object_of(query=STRING)}


SOUND_TOOLS = [tool("list_books"), tool("list_authors")]


@dataclass(frozen=True)
class Login:
    """An OAuth chain. In every string, `{site}` is the server's origin and `{issuer}` the authorization server's."""

    challenge: str | None = 'Bearer resource_metadata="{site}/.well-known/oauth-protected-resource/mcp"'
    challenge_status: int = 401
    # The methods that need a token. All do if this is empty.
    protects: tuple[str, ...] = ()
    resource_url: str | None = "{site}/.well-known/oauth-protected-resource/mcp"
    issuer_url: str | None = "{issuer}/.well-known/oauth-authorization-server"
    # Changes to the two metadata documents, and to the replies of the two endpoints.
    resource: Object = field(default_factory=dict)
    issuer: Object = field(default_factory=dict)
    registration: Object = field(default_factory=dict)
    token: Object = field(default_factory=dict)
    # Only `--register` can see the fault.
    needs_trial: bool = False


@dataclass(frozen=True)
class Variation:
    """The defaults describe a sound server of the 2025 protocol, with sessions, that replies in JSON."""

    tools: list[Any] = field(default_factory=lambda: SOUND_TOOLS)
    versions: tuple[str, ...] = (V2025,)
    page_size: int = 1000
    # The prefix of session identifiers, or None for a server without sessions.
    session: str | None = "session-"
    # Changes to the result of a method.
    results: dict[str, Object] = field(default_factory=dict)
    # Turns each JSON-RPC reply into a response.
    encode: Encoder = as_json
    # Responses that replace the sound ones, by JSON-RPC method, HTTP method or path.
    responses: dict[str, Response] = field(default_factory=dict)
    # While a GET stream is open, listing crashes, as when transports share one server object.
    one_transport: bool = False
    middleware: Middleware | None = None
    login: Login | None = None


def with_tool(**members: object) -> Variation:
    """A server of both protocol versions, whose third tool has these members."""
    return Variation(tools=[*SOUND_TOOLS, merged(tool("find_shelf"), members)], versions=BOTH_VERSIONS)


def with_input(**keywords: object) -> Variation:
    return with_tool(inputSchema=merged(object_of(query=STRING), keywords))


def with_argument(schema: object, **root: object) -> Variation:
    return with_input(properties={"shelf": schema}, **root)


def with_output(schema: object, **root: object) -> Variation:
    return with_tool(outputSchema=merged(object_of(shelf=schema), root))


def with_result(method: str, **members: object) -> Variation:
    versions = (V2025,) if method != "server/discover" else BOTH_VERSIONS
    return Variation(results={method: members}, versions=versions)


def with_envelope(**members: object) -> Variation:
    return Variation(encode=lambda reply: as_json(merged(reply, members)))


def with_response(trigger: str, response: Response) -> Variation:
    return Variation(responses={trigger: response})


def with_events(template: str, content_type: str = EVENTS) -> Variation:
    """Each reply is an event stream: the template, with the message in place of REPLY."""
    return Variation(
        encode=lambda reply: Response(200, template.replace("REPLY", json.dumps(reply)).encode(), content_type)
    )


def with_issuer(**members: object) -> Variation:
    return Variation(login=Login(issuer=members))


def with_resource(**members: object) -> Variation:
    return Variation(login=Login(resource=members))
