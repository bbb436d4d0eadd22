//! A finding as it is reported.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::document::Position;
use crate::named::named_enum;
use crate::profiles::clients::Client;
use crate::rules::{Rule, Severity};
use crate::text;

const MAX_HELP_LINES: usize = 40;

/// Something that is wrong, where it is, and how to mend it.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub(crate) rule: Rule,
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) help: Cow<'static, str>,
    pub(crate) location: Location,
    pub(crate) related: Vec<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) identifier: Option<String>,
    /// A diff or a chain of redirects, as bounded harmless lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fix: Option<Repairability>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) clients: Vec<Client>,
    /// This is empty unless the report holds every finding, since equal hashes are numbered among them all.
    pub(crate) fingerprint: String,
    /// The fix, where the repository's file has the very text that was judged.
    #[serde(skip)]
    pub(crate) replacements: Vec<Replacement>,
}

impl Finding {
    /// The rule's identifier, such as `urn-syntax`.
    pub fn rule(&self) -> &'static str {
        self.rule.id()
    }

    /// How grave it is.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What is wrong. It can quote a stranger's text, so escape it for wherever it is shown.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// How to mend it. It too can quote a stranger's text.
    pub fn help(&self) -> &str {
        &self.help
    }

    /// The document that it is in: a URL, a path, or `dns:NAME`.
    pub fn uri(&self) -> &str {
        &self.location.source.uri
    }

    /// The lines that even the formats with no room for details must show, since they are what is to be reviewed.
    pub(crate) fn lines_to_review(&self) -> impl Iterator<Item = &str> {
        if self.rule == Rule::SurfaceChanged { self.detail_lines() } else { "".lines() }
    }

    /// The help's sentence, then any lines that it says to add to a file. Each is harmless in a terminal.
    pub(crate) fn help_lines(&self) -> Vec<String> {
        self.help.split('\n').take(MAX_HELP_LINES).map(text::line).collect()
    }

    pub(crate) fn detail_lines(&self) -> std::str::Lines<'_> {
        self.detail.as_deref().unwrap_or_default().lines()
    }
}

named_enum! {
    /// Whether `--fix` alone applies a repair, or it needs `--unsafe-fixes`.
    pub enum Repairability {
        Safe = "safe",
        Unsafe = "unsafe",
    }
}

/// Where something is in a document. Lines and columns count from 1.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Location {
    #[serde(rename = "uri", serialize_with = "uri_of")]
    pub source: Arc<Source>,
    pub line: u32,
    pub column: u32,
    /// The end is just past the last character.
    pub end_line: u32,
    pub end_column: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    /// What a related location has to do with the finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// Only the first finding of a group has this.
    #[serde(skip)]
    pub excerpt: Option<Box<Excerpt>>,
    /// This is set only if `ReportOptions::repository` is.
    #[serde(skip)]
    pub in_repository: Option<Box<RepositoryLocation>>,
}

/// A document that locations are in.
#[derive(Debug)]
pub struct Source {
    pub uri: String,
    /// A name that is the same for a build, its preview and production.
    pub name_in_site: String,
    pub is_file: bool,
    /// A URL that gave nothing has no lines.
    pub has_text: bool,
}

fn uri_of<S: Serializer>(source: &Arc<Source>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&source.uri)
}

impl Location {
    /// `uri:line:column` as a harmless line, or the bare `uri` if there is no text.
    pub fn position(&self) -> String {
        let uri = text::line(&self.source.uri);
        if self.source.has_text { format!("{uri}:{}:{}", self.line, self.column) } else { uri }
    }
}

/// The source line of a location: clipped, and harmless in a terminal.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub before: String,
    pub marked: String,
    pub after: String,
}

/// A location as SARIF and annotations need it.
#[derive(Clone, Debug)]
pub struct RepositoryLocation {
    /// From the repository's root, with forward slashes. For what is no file there, a stable path made from its URL.
    pub path: String,
    pub is_file: bool,
    /// Its first line only, so that a pull request shows it when that line changes.
    pub region: Region,
    /// GitHub's own fingerprint of that line, for a file of the repository.
    pub line_hash: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub start: Position,
    pub end: Position,
}

/// One edit of a repair, as SARIF describes it.
#[derive(Clone, Debug)]
pub enum Replacement {
    /// It takes no column, so no region can name it.
    ByteOrderMark,
    Text {
        region: Region,
        text: String,
    },
}
