//! What a server or a tool may have that some client refuses.

use serde::Deserialize;

/// A trait of a server or a tool that some client refuses.
///
/// Each variant's one-line comment is its text in `docs/clients.md`, where MAX, ALLOWS and REQUIRES stand for a
/// limit's own values. Fingerprints hold the variants' names, so do not rename one.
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
    /// JSON that is not JSON-RPC, before the reply
    OtherJsonBeforeReply,
    /// A message that is not JSON, after the reply
    TextAfterReply,
    /// An event of another name that has data, before the reply
    NamedEventBeforeReply,
    /// A field that event streams do not have
    UnknownEventField,
    /// A byte order mark before an event stream
    MarkedStream,
    /// An event stream whose lines end in a carriage return alone
    CarriageReturnLines,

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
    /// A `tasks` capability that is no object
    MistypedTasks,
    /// A `nextCursor` that is `null`
    NullCursor,
    /// A tool list that repeats a cursor or never ends
    EndlessList,
    /// From 2026-07-28: a list without `resultType`, `ttlMs` or `cacheScope`
    MissingCaching,
    /// From 2026-07-28: an invalid `cacheScope`, or a `ttlMs` that is no whole number
    InvalidCaching,
    /// From 2026-07-28: a `ttlMs` that is negative or in quotes
    LooseTtl,
    /// From 2026-07-28: an unknown `resultType`
    UnknownResultType,
    /// Before 2026-07-28: an invalid `cacheScope` or `ttlMs` all the same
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
    /// Resource metadata at no well-known URL, so that only the challenge leads to it
    OnlyChallengeLeads,
    /// Resource metadata that is only on another origin
    ForeignMetadata,
    /// A web page where metadata is looked for first
    MisleadingLocation,
    /// A server error where the resource metadata is looked for first
    FailingResourceLocation,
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
    /// A `scopes_supported` in the resource metadata that is no list
    MistypedScopes,
    /// An optional URL in the resource metadata that is not absolute
    InvalidResourceUrl,
    /// An optional URL in an issuer's metadata that is not absolute
    InvalidIssuerUrl,
    /// An issuer without metadata, though it has a login page at `/authorize`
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
    /// Client ID metadata documents alone, at an issuer that does not list public clients
    DocumentsWithoutPublicClients,
    /// An issuer that refuses a new client whose callback is on its user's machine
    LoopbackCallbackRefused,
    /// An issuer that refuses a new client whose callback is a hosted service
    HostedCallbackRefused,

    // These are traits of a tool.
    /// A tool name of more than MAX characters
    LongName,
    /// A tool name with other than ASCII letters, digits and `ALLOWS`
    NameCharacter,
    /// A tool name that starts with neither a letter nor `_`
    NameStart,
    /// A description that is an empty string
    EmptyDescription,
    /// A description of more than MAX characters, which is cut short
    LongDescription,
    /// Two names that are the same once all but ASCII letters, digits and `ALLOWS` are replaced
    CollidingNames,
    /// A tool that can be called only as a task
    TaskRequired,
    /// A tool whose `_meta.ui.visibility` leaves the model out
    HiddenFromModel,
    /// A `_meta.ui.visibility` that is no list
    UnreadableVisibility,
    /// A tool that lacks any of REQUIRES
    MissingAnnotations,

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
    /// A tuple, or a mistyped keyword among those that give an input schema its shape
    MisshapenInput,

    // These are traits of an output schema.
    /// An output schema that is not of type `object`
    OutputNotObject,
    /// A `$ref` from an output schema to another document
    OutputExternalReference,
    /// An output `pattern` that JavaScript refuses in Unicode mode
    OutputPattern,
    /// An output `pattern` with `\p`, `\k`, `\u{…}` or `(?<name>`, which Python lacks
    JavaScriptOutputPattern,
    /// An output schema with `id`, an empty `enum`, a boolean bound or untyped `nullable`
    OutputKeyword,

    // These are ways in which a tool violates MCP.
    /// A tool without a name or an `inputSchema`, or with a mistyped member
    MalformedTool,
    /// A name that is an empty string
    EmptyName,
    /// An input schema that is not of type `object`
    InputNotObject,
    /// A hint in quotes, or as 0 or 1
    QuotedHint,
    /// A malformed `execution`
    MalformedExecution,
    /// Before 2026-07-28: a malformed `execution`
    EarlyMalformedExecution,
    /// A member of a tool that is `null`
    NullMember,
    /// Two tools of one name
    RepeatedName,
    /// An invalid `x-mcp-header`
    InvalidHeader,
    /// An invalid input schema
    InvalidInput,
    /// An invalid input schema of the dialect 2020-12, which is the default
    InvalidCurrentInput,
    /// An input schema that is invalid in draft 7 too
    InvalidDraft7Input,
    /// A `$schema` that is no string
    MistypedDialect,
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

impl Feature {
    /// Whether a server has it on purpose, as MCP invites it to. Some clients' statuses suffer, but no warning is due.
    pub fn is_deliberate(self) -> bool {
        matches!(
            self,
            Self::OnlyChallengeLeads | Self::OnlyClientDocuments | Self::HiddenFromModel | Self::TaskRequired
        )
    }
}
