//! What is known about each rule, beside its function.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use super::Rule;
use crate::named::named_enum;
use crate::text::{closest, quote};

named_enum! {
    /// How grave a finding is.
    #[non_exhaustive]
    pub enum Severity {
        /// Worth knowing.
        Note = "note",
        /// A SHOULD is broken, or some agents will have trouble.
        Warning = "warning",
        /// A MUST is broken, or something advertised cannot work.
        Error = "error",
    }
}

/// Which other findings hide a rule's own, so that one cause gives one finding.
#[derive(Clone, Copy)]
pub enum HiddenBy {
    Nothing,
    /// A finding of one of these rules at the very same place.
    AtSamePlace(&'static [Rule]),
    /// A finding of one of these rules about the same entry or artifact.
    OnSameSubject(&'static [Rule]),
    /// An error about any of the finding's entries.
    BrokenEntry,
    /// Any error that was found, even an ignored one.
    AnyError,
    /// Only an error that remains in the report. No baseline hides such a rule, so the run fails either way.
    ShownError,
}

/// What `list.rs` declares about a rule.
pub(super) struct RuleInfo {
    pub id: &'static str,
    pub severity: Severity,
    pub hidden_by: HiddenBy,
    /// Keys of `docs/requirements.toml`, separated by spaces.
    pub cites: &'static str,
    pub page: &'static str,
}

/// An identifier that no rule has.
#[derive(Debug)]
pub struct UnknownRule {
    typed: String,
}

impl fmt::Display for UnknownRule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "there is no rule {}; ", quote(&self.typed))?;
        match closest(&self.typed, Rule::ALL.iter().map(|rule| rule.id())) {
            Some(suggestion) => write!(f, "did you mean `{suggestion}`?"),
            None => f.write_str("`ard-lint rules` lists them"),
        }
    }
}

impl std::error::Error for UnknownRule {}

impl Rule {
    /// Finds the rule with this identifier, in any letter case.
    pub fn named(id: &str) -> Result<Self, UnknownRule> {
        let found = Self::ALL.iter().find(|rule| rule.id().eq_ignore_ascii_case(id));
        found.copied().ok_or_else(|| UnknownRule { typed: id.into() })
    }

    pub fn id(self) -> &'static str {
        self.info().id
    }

    pub fn severity(self) -> Severity {
        self.info().severity
    }

    pub fn hidden_by(self) -> HiddenBy {
        self.info().hidden_by
    }

    /// Whether the rule's errors about an entry change with `--spec`. Such errors have no say in the entry's status.
    pub fn depends_on_spec(self) -> bool {
        use Rule::*;
        let of_schema = [MissingField, RenamedField, WrongType, UrlOrData, UrlInvalid, DateInvalid, Schema];
        let of_identifier = [UrnSyntax, UrnOutdatedPrefix, UrnExtraSegments, UrnIdMismatch, DuplicateIdentifier];
        of_schema.contains(&self) || of_identifier.contains(&self) || self == MediaTypeInvalid
    }

    pub fn requirements(self) -> impl Iterator<Item = &'static str> {
        self.info().cites.split_whitespace()
    }

    /// Its page in `rules/`, as Markdown, without the comments that tell the tests how to run its examples.
    pub fn page(self) -> String {
        let mut parts = self.info().page.split("<!--");
        let mut page = parts.next().unwrap_or_default().to_owned();
        page.extend(parts.filter_map(|part| Some(part.split_once("-->")?.1.trim_start_matches('\n'))));
        page
    }

    /// The line under the page's title.
    pub fn summary(self) -> &'static str {
        self.info().page.lines().nth(2).unwrap_or_default()
    }

    /// The page's last line.
    pub fn reference(self) -> &'static str {
        self.info().page.lines().next_back().unwrap_or_default()
    }

    /// The prose under one of the page's headings, on one line.
    pub fn section(self, heading: &str) -> String {
        let lines = self.info().page.lines().skip_while(|line| line.strip_prefix("## ") != Some(heading)).skip(1);
        lines.take_while(|line| !line.starts_with("## ")).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.id().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::named(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
