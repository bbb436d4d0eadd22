"""Variations that the profiles are not tuned to, so that agreement on them estimates agreement on unseen servers.

A variation that has been used to change a profile belongs in another module, with a fresh one here in its place.
"""

import json
from dataclasses import replace

from variation import (
    ABSENT,
    SOUND_TOOLS,
    STRING,
    V2025,
    Login,
    Variation,
    object_of,
    tool,
    with_argument,
    with_events,
    with_input,
    with_issuer,
    with_output,
    with_resource,
    with_response,
    with_result,
    with_tool,
)
from variations.replies import (
    INITIALIZED,
    with_2026_list,
    with_capabilities,
    with_failing_list,
    with_list,
    with_server_info,
)
from variations.sign_in import OPENID, OPENID_URL, with_tenant_at
from variations.streams import as_event, with_added_slash
from variations.tools import DRAFT_7, TUPLE, with_tools
from web import as_json, as_text


def only_2025(variation: Variation) -> Variation:
    return replace(variation, versions=(V2025,))


TOOLS = {
    "name-colon": only_2025(with_tool(name="library:find_shelf")),
    "names-differ-by-slash": with_tools(tool("shelf/find"), tool("shelf.find")),
    "description-translations": only_2025(with_tool(description={"en": "Find a shelf."})),
    "hint-number": with_tool(annotations={"destructiveHint": 0}),
    "every-optional-member-null": only_2025(with_tool(title=None, outputSchema=None, annotations=None, icons=None)),
    "argument-name-at-sign": only_2025(with_input(properties={"@type": STRING})),
    "argument-type-capitals": only_2025(with_argument({"type": "STRING"})),
    "argument-openapi-nullable": with_argument(STRING | {"nullable": True, "example": "A1", "format": "uuid"}),
    "argument-max-length-null": with_argument(STRING | {"maxLength": None}),
    "argument-map-of-tuples": only_2025(with_argument({"type": "object", "additionalProperties": TUPLE}, **DRAFT_7)),
    "argument-false": only_2025(with_argument(False)),
    "required-object": with_input(required={}),
    "output-type-string-list": only_2025(with_output(STRING, type=["object", "null"])),
    "output-enum-empty": only_2025(with_output({"anyOf": [STRING, {"enum": []}]})),
    "output-recursive": with_output({"anyOf": [STRING, {"$ref": "#"}]}),
    "output-properties-list": only_2025(with_tool(outputSchema=object_of() | {"properties": []})),
}

REPLIES = {
    "version-2025-01-01": with_result("initialize", protocolVersion="2025-01-01"),
    "server-info-website-null": with_server_info(websiteUrl=None),
    "subscribe-null": with_capabilities(resources={"subscribe": None}),
    "experimental-null": with_capabilities(experimental=None),
    "cursor-false": with_result("tools/list", nextCursor=False),
    "ttl-null": with_2026_list(ttlMs=None),
    "prompt-arguments-null": with_list("prompts", prompts=[{"name": "review", "arguments": None}]),
    "resources-crash": with_failing_list("resources", 500, -32603),
    "reply-repeats-method": Variation(encode=lambda reply: as_json(reply | {"method": "response"})),
    "notification-201": with_response(INITIALIZED, as_json({"ok": True}, 201)),
}

STREAMS = {
    "events-retry-and-charset": with_events(
        "retry: 3000\n\nid: 7\ndata: REPLY\n\n", "text/event-stream; charset=UTF-8"
    ),
    "events-encoded-twice": Variation(
        encode=lambda reply: as_text(f"data: {json.dumps(json.dumps(reply))}\n\n", 200, "text/event-stream")
    ),
    "events-in-two-pages": Variation(
        tools=[*SOUND_TOOLS, tool("find_shelf")], page_size=2, session=None, encode=as_event
    ),
    "get-503": with_response("GET", as_text("Service Unavailable", 503)),
    "redirect-303-adds-slash": with_added_slash(303),
}

SIGN_IN = {
    "challenge-with-realm-and-scope": Variation(
        login=Login(
            challenge='Bearer realm="library", error="invalid_token", scope="books:read", '
            'resource_metadata="{site}/.well-known/oauth-protected-resource/mcp"'
        )
    ),
    "resource-origin-with-slash": with_resource(resource="{site}/"),
    "resource-name-null": with_resource(resource_name=None),
    "issuer-path-openid-inserted": with_tenant_at("{issuer}/.well-known/openid-configuration/tenant"),
    "issuer-openid-without-registration": Variation(
        login=Login(issuer_url=OPENID_URL, issuer=OPENID | {"registration_endpoint": ABSENT})
    ),
    "revocation-endpoint-null": with_issuer(revocation_endpoint=None),
    "pkce-empty": with_issuer(code_challenge_methods_supported=[]),
}

VARIATIONS = TOOLS | REPLIES | STREAMS | SIGN_IN
