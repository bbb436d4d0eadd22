//! What a server or a tool may have that some client refuses.

use serde::Deserialize;

/// A trait of a server or a tool that some client refuses.
///
/// Each variant's one-line comment is its text in `docs/clients.md`, where MAX and ALLOWS stand for a limit's own values.
/// Fingerprints hold the variants' names, so do not rename one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Feature {
    // These are traits of a server as a whole.
    /// No answer, or a fault that stops all five clients that are run
    Unusable,
    /// A server that refuses `initialize`
    ModernOnly,
    /// A server with only the HTTP+SSE transport
    SseOnly,
    /// A card that names the other transport
    OtherTransport,
    /// An endpoint on another port than 443
    OtherPort,
    /// A redirect to another origin, or through HTTP
    ForeignRedirect,
    /// More than MAX tools
    ManyTools,
    /// Tools past the first page of the list
    SeveralPages,

    // These are traits of a reply's framing and envelope.
    /// Capitals in a reply's `Content-Type`
    CapitalContentType,
    /// A `Content-Type` that only begins with `application/json`
    LongerContentType,
    /// A byte order mark before a JSON reply
    MarkedJson,
    /// A JSON reply inside an array
    BatchReply,
    /// A member beside `result`
    ExtraMember,
    /// `error` beside `result`
    ErrorBesideResult,
    /// An `id` that comes back as `1.0`
    FractionalId,
    /// A streamed reply under another `id`
    OtherIdInStream,
    /// A message that is not JSON, before the reply
    TextBeforeReply,
    /// A message that is not JSON, after the reply
    TextAfterReply,
    /// An event of another name that is not JSON, before the reply
    NamedEventBeforeReply,
    /// A field that event streams do not have
    UnknownEventField,

    // These are traits of the handshake, and of the members of a result.
    /// A dropped connection in answer to `server/discover`
    DropsDiscovery,
    /// A protocol version that `initialize` does not have
    UnknownVersion,
    /// The protocol version 2024-10-07
    DraftVersion,
    /// Tools that `capabilities` does not declare
    UndeclaredTools,
    /// 200 for a notification, without a JSON-RPC error
    NotificationAnswered,
    /// An error status for a notification
    NotificationRefused,
    /// An error status for a notification, other than 400 with a JSON-RPC error
    NotificationFails,
    /// An optional member of a result that is `null`
    NullInResult,
    /// A capability's flag in quotes, or as 0 or 1
    QuotedFlag,
    /// An array for a capability that has no members
    ArrayCapability,
    /// A `nextCursor` that is `null`
    NullCursor,
    /// A tool list that repeats a cursor or never ends
    EndlessList,
    /// From 2026-07-28: a result without `resultType`, `ttlMs` or `cacheScope`
    MissingCaching,
    /// From 2026-07-28: an unknown `cacheScope`, or a `ttlMs` that is not whole
    InvalidCaching,
    /// From 2026-07-28: a negative `ttlMs`
    NegativeTtl,
    /// From 2026-07-28: an unknown `resultType`
    UnknownResultType,
    /// Before 2026-07-28: an invalid `cacheScope` all the same
    EarlyInvalidCaching,
    /// A declared list of prompts or resources that gives an error other than "method not found"
    OtherListFails,
    /// A malformed list of prompts or resources
    OtherListMalformed,

    // These are traits of the optional GET stream.
    /// An error other than 404 or 405 for the GET stream
    GetRefused,
    /// A GET stream whose headers never come
    GetBuffered,
    /// A message that is not JSON on the GET stream
    GetSendsText,
    /// JSON that is not JSON-RPC on the GET stream
    GetSendsOtherJson,

    // These are traits of signing in.
    /// A challenge with the status 403
    ForbiddenChallenge,
    /// A relative `resource_metadata`
    RelativeChallenge,
    /// A `resource_metadata` that gives nothing, though a well-known URL does
    MisleadingChallenge,
    /// A web page or a server error where metadata is looked for first
    MisleadingLocation,
    /// A server error where the issuer's metadata is looked for first
    FailingIssuerLocation,
    /// A `resource` that is the endpoint with a slash added
    ResourceWithSlash,
    /// A `resource` that the endpoint only lies under
    ResourceAbove,
    /// An optional member of OAuth metadata that is `null`
    NullInMetadata,
    /// An optional member of OAuth metadata of the wrong type
    MistypedMetadata,
    /// An issuer without metadata
    NoIssuerMetadata,
    /// A first issuer without metadata, before one that has it
    FirstIssuerMissing,
    /// An issuer's metadata without `issuer`
    UnnamedIssuer,
    /// An issuer's metadata without `response_types_supported`, or without a member that OpenID requires
    IncompleteIssuer,
    /// Metadata that names another issuer
    OtherIssuer,
    /// An issuer that differs from the listed one by a trailing slash
    IssuerWithSlash,
    /// An issuer whose endpoints are on another origin
    ForeignEndpoints,
    /// An issuer without the response type `code`
    NoAuthorizationCode,
    /// An issuer that lists no PKCE methods
    PkceUnlisted,
    /// An issuer whose PKCE methods lack S256
    NoS256,
    /// No way to get a client id
    NoRegistration,
    /// Client ID metadata documents, and no dynamic registration
    OnlyClientDocuments,
    /// The same, at an issuer that does not list public clients
    DocumentsWithoutPublicClients,

    // These are traits of a tool.
    /// A tool name of more than MAX characters
    LongName,
    /// A tool name with other than ASCII letters, digits and `ALLOWS`
    NameCharacter,
    /// A tool name that starts with neither a letter nor `_`
    NameStart,
    /// A description that is an empty string
    EmptyDescription,

    // These are traits of an input schema.
    /// An argument name other than 1 to 64 ASCII letters, digits and `_.-`
    ArgumentName,
    /// `anyOf`, `oneOf` or `allOf` at the root of an input schema
    RootCombinator,
    /// An input schema without `properties`
    NoProperties,
    /// A top-level property whose schema is `true` or `false`
    BooleanProperty,
    /// An array without `items`
    ArrayWithoutItems,
    /// A list under `items`
    TupleItems,
    /// A boolean `exclusiveMinimum` or `exclusiveMaximum`
    BooleanBound,
    /// A numeric `exclusiveMinimum`
    NumericExclusiveMinimum,
    /// A list under `type`
    TypeList,
    /// An alternative of type `null`
    NullAlternative,
    /// `const`
    Const,
    /// An empty string in an `enum`
    EmptyEnumValue,
    /// An `enum` of other than strings
    NonStringEnum,
    /// A property without a `type`
    UntypedProperty,
    /// `$ref`
    Reference,
    /// A `$ref` from an input schema to another document
    ExternalReference,

    // These are traits of an output schema.
    /// An output schema that is not of type `object`
    OutputNotObject,
    /// A `$ref` from an output schema to another document
    OutputExternalReference,
    /// An output `pattern` that JavaScript refuses in Unicode mode
    OutputPattern,
    /// An output schema with `id`, an empty `enum`, a boolean bound or untyped `nullable`
    OutputKeyword,

    // These are ways in which a tool violates MCP.
    /// A tool without a name or an `inputSchema`, or with a mistyped member
    MalformedTool,
    /// A member of a tool that is `null`
    NullMember,
    /// Two tools of one name
    RepeatedName,
    /// An invalid `x-mcp-header`
    InvalidHeader,
    /// An invalid input schema
    InvalidInput,
    /// An invalid output schema
    InvalidOutput,
    /// An output schema with an unknown type or a mistyped constraint
    UncompilableOutput,
    /// A dangling `$ref` in an output schema
    DanglingOutput,
    /// Malformed top-level `properties` or `required`
    Outline,
    /// Before 2026-07-28: malformed top-level `properties` or `required`, or an output that is no object
    LegacyOutline,
}
