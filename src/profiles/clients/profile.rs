//! The format of a client's file.

use serde::Deserialize;

use super::{Client, Feature};
use crate::named::named_enum;

/// What happens when a client's limit is exceeded, from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// The client cuts something short, or refuses it only in some uses.
    Note,
    /// The tool is lost.
    Limited,
    /// The client refuses the whole server, even if only one tool exceeds the limit.
    Fails,
}

named_enum! {
    /// How a limit is known.
    #[derive(Default)]
    pub enum Evidence {
        /// It was seen by running the client.
        Run = "run",
        /// It was read in the client's source code.
        Source = "source",
        /// The client's documentation or the specification states it.
        Documented = "documented",
        /// An issue thread quotes the refusal.
        #[default]
        Reported = "reported",
    }
}

/// Where some limits are known from.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Source {
    pub evidence: Evidence,
    pub url: String,
    /// The client's release or commit. A hosted service has neither.
    pub version: Option<String>,
    /// When the source was last read or run.
    #[cfg_attr(not(test), expect(dead_code, reason = "only the generated page shows it"))]
    pub checked: String,
}

/// One thing that a client refuses: a row of its profile.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub feature: Feature,
    pub effect: Effect,
    /// The largest number allowed, if the feature is a count or a length.
    pub max: Option<usize>,
    /// What a name may hold besides ASCII letters and digits.
    #[serde(default)]
    pub allows: String,
    /// The annotations that every tool must have.
    #[serde(default)]
    pub requires: Vec<String>,
    /// When the limit applies, if not always.
    pub remark: Option<String>,
    /// The server in `tests/clients` at which the client was seen to have this limit.
    #[cfg_attr(not(test), expect(dead_code, reason = "only the tests compare it with what was observed"))]
    pub variation: Option<String>,
    #[serde(skip)]
    pub source: Source,
}

impl Limit {
    pub fn is_exceeded_by(&self, number: usize) -> bool {
        self.max.is_some_and(|max| number > max)
    }

    /// Whether a name may hold this character.
    pub fn allows(&self, character: char) -> bool {
        character.is_ascii_alphanumeric() || self.allows.contains(character)
    }
}

/// A `[[source]]` table, with the limits that are known from it.
#[derive(Deserialize)]
struct SourceTable {
    #[serde(flatten)]
    source: Source,
    limits: Vec<Limit>,
}

/// The content of one client's TOML file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Profile {
    #[cfg_attr(not(test), expect(dead_code, reason = "only the generated page shows it"))]
    pub about: String,
    /// Another client, all of whose limits this one has too.
    pub includes: Option<Client>,
    #[serde(default)]
    pub prefers_discover: bool,
    /// It is no client, but the review of a directory of servers.
    #[serde(default)]
    pub is_directory: bool,
    #[serde(rename = "source")]
    sources: Vec<SourceTable>,
}

impl Profile {
    pub fn parse(text: &str) -> Self {
        let mut profile: Self = toml::from_str(text).expect("our profiles are valid");
        for table in &mut profile.sources {
            for limit in &mut table.limits {
                limit.source = table.source.clone();
            }
        }
        profile
    }

    pub fn limits(&self) -> impl Iterator<Item = &Limit> {
        self.sources.iter().flat_map(|table| &table.limits)
    }
}
