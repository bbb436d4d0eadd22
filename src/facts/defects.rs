//! Each violation of a spec's schema, sorted by what is really wrong.

use super::misspellings;
use super::trust::manifests;
use crate::document::{Kind, Node};
use crate::profiles::specs::Profile;
use crate::schema::{Problem, Violation};
use crate::site::artifact::recognise;
use crate::text::{self, quote};

/// A violation of a spec's schema by a catalog or an entry.
pub struct SchemaDefect<'a> {
    pub kind: DefectKind<'a>,
    pub violation: Violation<'a>,
    pub profile: &'static Profile,
    /// The entry, if the violation is of the entry as a whole and not of something in it.
    pub entry: Option<usize>,
}

/// What a schema violation comes down to, which decides the rule that reports it.
pub enum DefectKind<'a> {
    Missing(String),
    Empty,
    /// A required member is there under another name.
    Renamed {
        key: Node<'a>,
        name: String,
    },
    WrongType,
    UrlAndData,
    NeitherUrlNorData,
    Url,
    Date,
    Other,
}

pub fn of_root<'a>(profile: &'static Profile, root: Node<'a>) -> impl Iterator<Item = SchemaDefect<'a>> {
    let violations = profile.schema.root.violations(root, "the catalog");
    violations.into_iter().filter_map(move |violation| {
        let kind = kind_of(root, &violation)?;
        Some(SchemaDefect { kind, violation, profile, entry: None })
    })
}

pub fn of_entry<'a>(
    profile: &'static Profile,
    index: usize,
    entry: Node<'a>,
) -> impl Iterator<Item = SchemaDefect<'a>> {
    profile.schema.entry.violations(entry, "the entry").into_iter().filter_map(move |violation| {
        let kind = kind_in_entry(entry, &violation)?;
        let is_of_whole_entry = violation.node == entry;
        Some(SchemaDefect { kind, entry: is_of_whole_entry.then_some(index), violation, profile })
    })
}

/// Returns `None` for a violation that a more specific rule reports.
fn kind_in_entry<'a>(entry: Node<'a>, violation: &Violation<'a>) -> Option<DefectKind<'a>> {
    let has_both = entry.has("url") && entry.has("data");
    let is_member = |name| entry.get(name) == Some(violation.node);
    match &violation.problem {
        Problem::Pattern if is_member("identifier") => None,
        Problem::Empty if is_member("type") => None,
        Problem::Url if is_member("url") => None,
        Problem::Count if is_member("representativeQueries") => None,
        Problem::Type if has_both && violation.node.kind() == Kind::Null && (is_member("url") || is_member("data")) => {
            None
        }
        Problem::Choice if violation.node == entry && has_both => Some(DefectKind::UrlAndData),
        Problem::Choice if violation.node == entry => {
            Some(renamed(entry, "data").or_else(|| renamed(entry, "url")).unwrap_or(DefectKind::NeitherUrlNorData))
        }
        _ => kind_of(entry, violation),
    }
}

fn kind_of<'a>(holder: Node<'a>, violation: &Violation<'a>) -> Option<DefectKind<'a>> {
    let node = violation.node;
    if manifests::owns_fault(holder, node) {
        return None;
    }
    Some(match &violation.problem {
        Problem::Missing(name) => renamed(node, name).unwrap_or_else(|| DefectKind::Missing(name.clone())),
        Problem::Unexpected if node.parent().is_some_and(|parent| misspellings::is_misnamed_key(parent, node)) => {
            return None;
        }
        Problem::Empty => DefectKind::Empty,
        Problem::Type => DefectKind::WrongType,
        Problem::Url => DefectKind::Url,
        Problem::Date => DefectKind::Date,
        _ => DefectKind::Other,
    })
}

fn renamed<'a>(holder: Node<'a>, name: &str) -> Option<DefectKind<'a>> {
    misspellings::misnamed_key(holder, name).map(|key| DefectKind::Renamed { key, name: name.into() })
}

/// What a document without an `entries` array is instead.
pub enum NoCatalog {
    EntriesMistyped(Kind),
    BareArray,
    SingleEntry,
    /// It is a document that a catalog can list, named here with its article.
    Artifact(&'static str),
    /// It is another kind of document, named here with its article.
    OtherDocument(String),
    /// It is an empty object or a bare value, named here with its article.
    Nothing(&'static str),
}

impl NoCatalog {
    pub fn of(root: Node) -> Self {
        if let Some(entries) = root.get("entries") {
            Self::EntriesMistyped(entries.kind())
        } else if root.is_array() {
            Self::BareArray
        } else if root.has("identifier") && root.has("type") {
            Self::SingleEntry
        } else if let Some(known) = recognise(root) {
            Self::Artifact(known.name)
        } else if root.has("@type") || root.has("@graph") {
            Self::OtherDocument("JSON-LD, such as schema.org data".into())
        } else if root.len() > 0 {
            let keys = text::list(root.members().map(|(key, _)| quote(key.text())), "and");
            Self::OtherDocument(format!("an object with {keys}"))
        } else if root.is_object() {
            Self::Nothing("an empty object")
        } else {
            Self::Nothing(root.kind().with_article())
        }
    }

    pub fn sentence(&self) -> String {
        let found = match self {
            Self::EntriesMistyped(kind) => return format!("`entries` must be an array, not {}", kind.with_article()),
            Self::BareArray => "a bare array",
            Self::SingleEntry => "a single entry",
            Self::OtherDocument(name) => name,
            Self::Artifact(name) | Self::Nothing(name) => name,
        };
        format!("this is not a catalog: it has no `entries` array, and seems to be {found}")
    }
}
