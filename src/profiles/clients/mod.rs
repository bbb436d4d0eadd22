//! The MCP clients whose limits we know. Each has a file beside this one, which gives every limit its source.

mod feature;
mod impacts;
#[cfg(test)]
mod page;
mod profile;

use std::sync::LazyLock;

pub use feature::Feature;
pub use impacts::{Impact, Impacts};
use profile::Profile;
pub use profile::{Effect, Evidence, Limit};

use crate::named::{Named, named_enum};

named_enum! {
    /// An MCP client that has a profile. It is one product, not a maker.
    pub enum Client {
        ClaudeCode = "claude-code",
        Codex = "codex",
        GeminiCli = "gemini-cli",
        PythonSdk = "python-sdk",
        TypeScriptSdk = "typescript-sdk",
        Claude = "claude",
        ChatGpt = "chatgpt",
        OpenAi = "openai",
        VsCode = "vscode",
        Gemini = "gemini",
        Bedrock = "bedrock",
        CopilotStudio = "copilot-studio",
        ClaudeDirectory = "claude-directory",
        ChatGptDirectory = "chatgpt-directory",
    }
}

named_enum! {
    /// How well an MCP server works with one client, from best to worst.
    pub enum ClientStatus {
        Works = "works",
        /// The server was not probed, or is behind a login that nothing is known to stop the client at.
        Unknown = "unknown",
        /// Some tools are lost.
        Limited = "limited",
        Fails = "fails",
    }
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

/// The callback of a client that runs on its user's machine. Real ones choose a free port.
pub const LOOPBACK_CALLBACK: &str = "http://localhost:53682/callback";
/// The callback of a real hosted client, since issuers often allow only those that they know.
pub const HOSTED_CALLBACK: &str = "https://claude.ai/api/mcp/auth_callback";

static EVERY_CLIENT: LazyLock<Profile> = LazyLock::new(|| Profile::parse(include_str!("every-client.toml")));
static NOT_RUN: LazyLock<Profile> = LazyLock::new(|| Profile::parse(include_str!("not-run.toml")));
static PROFILES: LazyLock<Vec<Profile>> =
    LazyLock::new(|| Client::ALL.iter().map(|client| Profile::parse(client.file())).collect());

impl Client {
    pub const DEFAULT: [Self; 9] = [
        Self::ClaudeCode,
        Self::Codex,
        Self::GeminiCli,
        Self::PythonSdk,
        Self::TypeScriptSdk,
        Self::Claude,
        Self::ChatGpt,
        Self::OpenAi,
        Self::VsCode,
    ];

    fn file(self) -> &'static str {
        match self {
            Self::ClaudeCode => include_str!("claude-code.toml"),
            Self::Codex => include_str!("codex.toml"),
            Self::GeminiCli => include_str!("gemini-cli.toml"),
            Self::PythonSdk => include_str!("python-sdk.toml"),
            Self::TypeScriptSdk => include_str!("typescript-sdk.toml"),
            Self::Claude => include_str!("claude.toml"),
            Self::ChatGpt => include_str!("chatgpt.toml"),
            Self::OpenAi => include_str!("openai.toml"),
            Self::VsCode => include_str!("vscode.toml"),
            Self::Gemini => include_str!("gemini.toml"),
            Self::Bedrock => include_str!("bedrock.toml"),
            Self::CopilotStudio => include_str!("copilot-studio.toml"),
            Self::ClaudeDirectory => include_str!("claude-directory.toml"),
            Self::ChatGptDirectory => include_str!("chatgpt-directory.toml"),
        }
    }

    fn profile(self) -> &'static Profile {
        &PROFILES[self as usize]
    }

    /// This client's own limits, those of the client that it includes, and those that it shares with others.
    fn limits(self) -> impl Iterator<Item = &'static Limit> {
        let included = self.profile().includes.into_iter().flat_map(|other| other.profile().limits());
        let assumed = if self.was_run() { None } else { Some(NOT_RUN.limits()) };
        self.profile().limits().chain(included).chain(assumed.into_iter().flatten()).chain(EVERY_CLIENT.limits())
    }

    /// Whether its profile comes from running it. The others were only read about.
    pub fn was_run(self) -> bool {
        self.profile().limits().any(|limit| limit.source.evidence == Evidence::Run)
    }

    /// Whether it stands for the review of a directory, which refuses a listing where a client would fail.
    pub fn is_directory(self) -> bool {
        self.profile().is_directory
    }

    /// Whether it is known to begin with `server/discover`, and to use `initialize` only if that fails.
    pub fn prefers_discover(self) -> bool {
        self.profile().prefers_discover
    }
}
