"""Tools and their schemas. Each is served in both protocol versions, and as NAME-2025 in the older one alone."""

from dataclasses import replace

from variation import (
    ABSENT,
    BOTH_VERSIONS,
    SOUND_TOOLS,
    STRING,
    V2025,
    Variation,
    object_of,
    tool,
    with_argument,
    with_input,
    with_output,
    with_tool,
)
from web import Object

DRAFT_4: Object = {"$schema": "http://json-schema.org/draft-04/schema#"}
DRAFT_7: Object = {"$schema": "http://json-schema.org/draft-07/schema#"}
DRAFT_2020: Object = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
TUPLE = {"type": "array", "items": [STRING, STRING]}
BOOLEAN_BOUND = {"type": "number", "minimum": 0, "exclusiveMinimum": True}
TREE: Object = {"$defs": {"Node": object_of(children={"type": "array", "items": {"$ref": "#/$defs/Node"}})}}


def with_tools(*added: object) -> Variation:
    return Variation(tools=[*SOUND_TOOLS, *added], versions=BOTH_VERSIONS)


NAMES = {
    "sound": with_tool(),
    "name-dot": with_tool(name="shelf.find"),
    "name-space": with_tool(name="find shelf"),
    "name-slash": with_tool(name="shelf/find"),
    "name-not-ascii": with_tool(name="étagère"),
    "name-70-characters": with_tool(name="s" * 70),
    "name-110-characters": with_tool(name="s" * 110),
    "name-128-characters": with_tool(name="s" * 128),
    "name-140-characters": with_tool(name="s" * 140),
    "name-empty": with_tool(name=""),
    "name-absent": with_tool(name=ABSENT),
    "name-number": with_tool(name=7),
    "name-repeated": with_tool(name="list_books"),
    "names-differ-by-dot": with_tool(name="list.books"),
    "names-differ-by-space": with_tool(name="list books"),
    "names-differ-by-hyphen": with_tool(name="list-books"),
    "names-differ-by-case": with_tool(name="List_Books"),
    "names-differ-outside-ascii": with_tools(tool("検索"), tool("取得")),
    "long-names-differ-in-the-middle": with_tools(*(tool("a" * 35 + middle + "z" * 35) for middle in "12")),
    "long-names-differ-at-the-end": with_tools(*(tool("a" * 70 + end) for end in "12")),
    "tools-150": with_tools(*(tool(f"find_{number}") for number in range(148))),
}

MEMBERS = {
    "tool-null": with_tools(None),
    "tool-unknown-member": with_tool(category="books"),
    "description-absent": with_tool(description=ABSENT),
    "description-null": with_tool(description=None),
    "description-number": with_tool(description=7),
    "description-10000-characters": with_tool(description="Shelves. " * 1111),
    "title-null": with_tool(title=None),
    "title-number": with_tool(title=7),
    "annotations-null": with_tool(annotations=None),
    "annotations-list": with_tool(annotations=[]),
    "annotations-title-null": with_tool(annotations={"title": None}),
    "hint-null": with_tool(annotations={"readOnlyHint": None}),
    "hint-string": with_tool(annotations={"readOnlyHint": "true"}),
    "hint-word": with_tool(annotations={"readOnlyHint": "sometimes"}),
    "tool-meta-null": with_tool(_meta=None),
    "tool-meta-list": with_tool(_meta=[]),
    "tool-only-for-apps": with_tool(_meta={"ui": {"visibility": ["app"]}}),
    "icons-null": with_tool(icons=None),
    "icon-without-source": with_tool(icons=[{"mimeType": "image/png"}]),
    "icon-sizes-string": with_tool(icons=[{"src": "data:image/png;base64,AA==", "sizes": "48x48"}]),
    "icon-theme-unknown": with_tool(icons=[{"src": "data:image/png;base64,AA==", "theme": "auto"}]),
    "execution-null": with_tool(execution=None),
    "task-support-unknown": with_tool(execution={"taskSupport": "never"}),
    "task-support-required": with_tool(execution={"taskSupport": "required"}),
}

INPUTS = {
    "input-absent": with_tool(inputSchema=ABSENT),
    "input-null": with_tool(inputSchema=None),
    "input-empty": with_tool(inputSchema={}),
    "input-string": with_tool(inputSchema='{"type": "object"}'),
    "input-type-absent": with_input(type=ABSENT),
    "input-type-array": with_tool(inputSchema={"type": "array", "items": STRING}),
    "input-type-list": with_input(type=["object", "null"]),
    "input-root-reference": with_tool(inputSchema={"$ref": "#/$defs/Node"} | TREE),
    "input-root-any-of": with_input(anyOf=[{"required": ["query"]}, {"required": ["shelf"]}]),
    "input-root-one-of": with_input(properties=ABSENT, oneOf=[object_of(query=STRING), object_of(shelf=STRING)]),
    "input-root-all-of": with_input(allOf=[object_of(shelf=STRING)]),
    "input-root-any-of-object": with_input(anyOf={"required": ["query"]}),
    "input-root-any-of-without-type": with_tool(inputSchema={"anyOf": [object_of(query=STRING), object_of()]}),
    "input-root-not": with_input(**{"not": {"required": ["shelf"]}}),
    "input-dialect-unknown": with_input(**{"$schema": "https://schemas.servers.test/dialect"}),
    "input-draft-4": with_input(**DRAFT_4),
    "input-dialect-null": with_input(**{"$schema": None}),
    "properties-absent": with_input(properties=ABSENT),
    "properties-null": with_input(properties=None),
    "properties-list": with_input(properties=[]),
    "required-null": with_input(required=None),
    "required-string": with_input(required="query"),
    "required-number-inside": with_input(required=[1]),
    "required-repeated": with_input(required=["query", "query"]),
    "required-undefined": with_input(required=["shelf"]),
    "additional-properties-null": with_input(additionalProperties=None),
    "additional-properties-string": with_input(additionalProperties="false"),
    "definitions-invalid-unused": with_input(**{"$defs": {"Pair": TUPLE}}),
}

ARGUMENTS = {
    "argument-name-brackets": with_input(properties={"ids[]": STRING}),
    "argument-name-dollar": with_input(properties={"$filter": STRING}),
    "argument-name-dot": with_input(properties={"page.size": STRING}),
    "argument-name-70-characters": with_input(properties={"a" * 70: STRING}),
    "argument-name-nested-brackets": with_argument(object_of(**{"ids[]": STRING})),
    "argument-name-brackets-draft-7": with_input(properties={"ids[]": STRING}, **DRAFT_7),
    "argument-name-empty": with_input(properties={"": STRING}),
    "argument-true": with_argument(True),
    "argument-null": with_argument(None),
    "argument-string": with_argument("string"),
    "argument-list": with_argument([]),
    "argument-empty": with_argument({}),
    "argument-nested-true": with_argument(object_of(anything=True)),
    "argument-nested-string": with_argument(object_of(label="string")),
    "argument-nested-properties-list": with_argument({"type": "object", "properties": []}),
    "argument-type-unknown": with_argument({"type": "str"}),
    "argument-type-unknown-draft-7": with_argument({"type": "str"}, **DRAFT_7),
    "argument-type-null": with_argument({"type": "null"}),
    "argument-type-json-null": with_argument({"type": None}),
    "argument-type-list": with_argument({"type": ["string", "null"]}),
    "argument-any-of-null": with_argument({"anyOf": [STRING, {"type": "null"}], "default": None}),
    "argument-any-of-empty": with_argument({"anyOf": []}),
    "argument-any-of-tuple": with_argument({"anyOf": [TUPLE, STRING]}, **DRAFT_7),
    "argument-required-true": with_argument(STRING | {"required": True}),
    "argument-required-null": with_argument(object_of() | {"required": None}),
    "argument-description-null": with_argument(STRING | {"description": None}),
    "argument-description-number": with_argument(STRING | {"description": 7}),
    "argument-enum-numbers": with_argument({"type": "integer", "enum": [1, 2]}),
    "argument-enum-empty": with_argument(STRING | {"enum": []}),
    "argument-enum-string": with_argument(STRING | {"enum": "a,b"}),
    "argument-examples-object": with_argument(STRING | {"examples": {"first": "a"}}),
    "argument-minimum-string": with_argument({"type": "number", "minimum": "0"}),
    "argument-min-items-string": with_argument({"type": "array", "items": STRING, "minItems": "1"}),
    "argument-pattern-python": with_argument(STRING | {"pattern": "(?P<row>[A-Z])"}),
    "argument-boolean-bound": with_argument(BOOLEAN_BOUND),
    "argument-boolean-bound-draft-4": with_argument(BOOLEAN_BOUND, **DRAFT_4),
    "argument-boolean-bound-draft-2020": with_argument(BOOLEAN_BOUND, **DRAFT_2020),
    "argument-only-empty-object": with_argument(
        {"type": "object", "propertyNames": STRING, "additionalProperties": False}
    ),
    "array-without-items": with_argument({"type": "array"}),
    "array-items-true": with_argument({"type": "array", "items": True}),
    "array-items-string": with_argument({"type": "array", "items": "string"}),
    "array-items-null": with_argument({"type": "array", "items": None}),
    "array-items-empty-list": with_argument({"type": "array", "items": []}),
    "array-prefix-items": with_argument({"type": "array", "prefixItems": [STRING, STRING], "items": False}),
    "tuple": with_argument(TUPLE),
    "tuple-draft-7": with_argument(TUPLE, **DRAFT_7),
    "tuple-of-one-draft-7": with_argument({"type": "array", "items": [STRING]}, **DRAFT_7),
    "tuple-in-definitions": with_argument({"$ref": "#/definitions/Pair"}, definitions={"Pair": TUPLE}, **DRAFT_7),
    "input-reference-dangling": with_argument({"$ref": "#/$defs/Shelf"}),
    "input-reference-external": with_argument({"$ref": "https://schemas.servers.test/shelf.json"}),
    "input-reference-recursive": with_argument({"$ref": "#/$defs/Node"}, **TREE),
    "header-sound": with_argument(STRING | {"x-mcp-header": "Shelf"}),
    "header-not-a-token": with_argument(STRING | {"x-mcp-header": "Top Shelf"}),
    "header-on-a-number": with_argument({"type": "number", "x-mcp-header": "Shelf"}),
}

OUTPUTS = {
    "output-identifier-draft-4": with_output(STRING | {"id": "shelf"}),
    "output-sound": with_output(STRING),
    "output-null": with_tool(outputSchema=None),
    "output-empty": with_tool(outputSchema={}),
    "output-true": with_tool(outputSchema=True),
    "output-type-absent": with_output(STRING, type=ABSENT),
    "output-type-array": with_tool(outputSchema={"type": "array", "items": STRING}),
    "output-draft-4": with_output(STRING, **DRAFT_4),
    "output-draft-7": with_output(STRING, **DRAFT_7),
    "output-draft-2020": with_output(STRING, **DRAFT_2020),
    "output-required-null": with_output(STRING, required=None),
    "output-property-true": with_output(True),
    "output-property-type-unknown": with_output({"type": "str"}),
    "output-boolean-bound": with_output({"minimum": 0, "exclusiveMinimum": True}),
    "output-nullable-without-type": with_output({"nullable": True}),
    "output-format-unknown": with_output(STRING | {"format": "shelf-mark"}),
    "output-pattern-python": with_output(STRING | {"pattern": "(?P<row>[a-z])"}),
    "output-pattern-loose-escape": with_output(STRING | {"pattern": r"^[a-z\_]+$"}),
    "output-pattern-unicode-class": with_output(STRING | {"pattern": r"^\p{L}+$"}),
    "output-reference-dangling": with_output({"$ref": "#/$defs/Shelf"}),
    "output-reference-external": with_output({"$ref": "https://schemas.servers.test/shelf.json"}),
}

_IN_BOTH = NAMES | MEMBERS | INPUTS | ARGUMENTS | OUTPUTS
VARIATIONS = _IN_BOTH | {f"{name}-2025": replace(each, versions=(V2025,)) for name, each in _IN_BOTH.items()}
