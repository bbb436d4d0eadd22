//! What a server or a tool may have that some client refuses.

use serde::Deserialize;

/// A trait of a server or a tool that some client refuses. `docs/clients.md` describes each one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Feature {
    // These are traits of a server.
    ModernOnly,
    SseOnly,
    ManyTools,
    // These are traits of a tool.
    LongName,
    NameCharacter,
    NameStart,
    EmptyDescription,
    // These are traits of an input schema.
    ArgumentName,
    RootCombinator,
    NoProperties,
    BooleanProperty,
    ArrayWithoutItems,
    TupleItems,
    BooleanBound,
    NumericExclusiveMinimum,
    TypeList,
    NullAlternative,
    Const,
    EmptyEnumValue,
    NonStringEnum,
    UntypedProperty,
    Reference,
    ExternalReference,
    // These are traits of an output schema.
    OutputNotObject,
    OutputExternalReference,
    OutputPattern,
    OutputKeyword,
    // These violate MCP, so they are errors even if a client tolerates them.
    MalformedTool,
    NullMember,
    RepeatedName,
    InvalidHeader,
    InvalidInput,
    InvalidOutput,
    UncompilableOutput,
    DanglingOutput,
    /// The top-level `properties` or `required` of a schema is malformed.
    Outline,
    /// The top level of a schema breaks what MCP required before 2026-07-28.
    LegacyOutline,
}
