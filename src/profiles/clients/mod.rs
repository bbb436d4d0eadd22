//! The MCP clients whose limits we know. Each has a file beside this one, which gives every limit its source.

mod feature;
#[cfg(test)]
mod page;

use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

pub use feature::Feature;

use crate::named::{Named, named_enum};

named_enum! {
    /// An MCP client that has a profile.
    pub enum Client {
        Claude = "claude",
        OpenAi = "openai",
        VsCode = "vscode",
        PythonSdk = "python-sdk",
        TypeScriptSdk = "typescript-sdk",
        Gemini = "gemini",
        Bedrock = "bedrock",
        CopilotStudio = "copilot-studio",
    }
}

named_enum! {
    /// How well an MCP server works with one client, from best to worst.
    pub enum ClientStatus {
        Works = "works",
        /// The server was not probed, or is behind a login.
        Unknown = "unknown",
        /// Some tools are lost.
        Limited = "limited",
        Fails = "fails",
    }
}

/// What happens when a client's limit is exceeded, from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// Most ways of using the client get round it.
    Note,
    /// The tool is lost.
    Limited,
    /// The client refuses the whole server, even if only one tool exceeds the limit.
    Fails,
}

impl From<Effect> for ClientStatus {
    fn from(effect: Effect) -> Self {
        match effect {
            Effect::Note => Self::Works,
            Effect::Limited => Self::Limited,
            Effect::Fails => Self::Fails,
        }
    }
}

/// How a limit is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// It was seen by running the client.
    Run,
    /// It was read in the client's source code.
    Source,
    /// The client's documentation or the specification states it.
    Documented,
    /// An issue thread quotes the refusal.
    Reported,
}

/// One thing that a client refuses, as a `[[limit]]` in its profile states it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub feature: Feature,
    /// The largest number allowed, if the feature is a count or a length.
    pub max: Option<usize>,
    /// What a name may hold besides ASCII letters and digits.
    #[serde(default)]
    pub allows: String,
    pub effect: Effect,
    #[cfg_attr(not(test), expect(dead_code, reason = "only the generated page shows it"))]
    evidence: Evidence,
    pub source: String,
    /// When the source was last read or run.
    #[cfg_attr(not(test), expect(dead_code, reason = "only the generated page shows it"))]
    checked: String,
}

impl Limit {
    /// Whether a name may hold this character.
    pub fn allows(&self, character: char) -> bool {
        character.is_ascii_alphanumeric() || self.allows.contains(character)
    }
}

/// The content of one client's TOML file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Profile {
    #[cfg_attr(not(test), expect(dead_code, reason = "only the generated page shows it"))]
    about: String,
    #[serde(rename = "limit")]
    limits: Vec<Limit>,
}

impl Profile {
    fn parse(text: &str) -> Self {
        toml::from_str(text).expect("our profiles are valid")
    }
}

static EVERY_CLIENT: LazyLock<Profile> = LazyLock::new(|| Profile::parse(include_str!("every-client.toml")));

impl Client {
    pub const DEFAULT: [Self; 5] = [Self::Claude, Self::OpenAi, Self::VsCode, Self::PythonSdk, Self::TypeScriptSdk];

    fn profile(self) -> &'static Profile {
        static PARSED: [OnceLock<Profile>; Client::ALL.len()] = [const { OnceLock::new() }; Client::ALL.len()];
        PARSED[self as usize].get_or_init(|| {
            Profile::parse(match self {
                Self::Claude => include_str!("claude.toml"),
                Self::OpenAi => include_str!("openai.toml"),
                Self::VsCode => include_str!("vscode.toml"),
                Self::PythonSdk => include_str!("python-sdk.toml"),
                Self::TypeScriptSdk => include_str!("typescript-sdk.toml"),
                Self::Gemini => include_str!("gemini.toml"),
                Self::Bedrock => include_str!("bedrock.toml"),
                Self::CopilotStudio => include_str!("copilot-studio.toml"),
            })
        })
    }

    /// This client's own limits, followed by those that every client has.
    pub fn limits(self) -> impl Iterator<Item = &'static Limit> {
        self.profile().limits.iter().chain(&EVERY_CLIENT.limits)
    }
}

/// A client, and one of its limits that a server or a tool exceeds.
#[derive(Clone, Copy, Debug)]
pub struct Impact {
    pub client: Client,
    pub limit: &'static Limit,
}

/// For each client that has a limit for which `is_hit` holds, the one with the worst effect.
pub fn impacts(clients: &[Client], is_hit: impl Fn(&Limit) -> bool) -> Vec<Impact> {
    let worst = |client: Client| client.limits().filter(|limit| is_hit(limit)).max_by_key(|limit| limit.effect);
    clients.iter().filter_map(|&client| Some(Impact { client, limit: worst(client)? })).collect()
}
