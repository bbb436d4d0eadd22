//! Fixes to hosting files, in the host's own syntax. A fix keeps every other byte of its file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reqwest::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CONTENT_TYPE, HeaderName};
use serde_json::Value;

use super::answer::{Reply, UnknownAnswer};
use super::config::{ConfigFile, Setting, Syntax};
use crate::document::{Document, Edit, Place, line_end};

/// With more files than this in one folder, a CORS rule names the folder.
const MAX_NAMED_PER_FOLDER: usize = 8;

/// A change to one hosting file, which may be a new one.
#[derive(Clone, Debug)]
pub struct ConfigFix {
    /// The file's path, as the user would type it.
    pub path: PathBuf,
    /// The old text, which is empty for a new file.
    pub before: String,
    pub after: String,
    /// The old text as a document, which `edits` turn into `after`.
    pub document: Arc<Document>,
    pub edits: Vec<Edit>,
}

impl ConfigFix {
    /// Returns `None` if the file may not be edited, or if the edits change nothing.
    pub(super) fn edit(file: &ConfigFile, edits: &[Edit]) -> Option<Self> {
        let path = file.editable_path()?;
        let after = Edit::apply(file.text(), edits);
        if after == file.text() {
            return None;
        }
        Some(Self {
            path: path.into(),
            before: file.text().into(),
            after,
            document: file.document(),
            edits: edits.into(),
        })
    }

    pub(super) fn create(path: PathBuf, text: &str) -> Self {
        let document = ConfigFile::of_text(path.clone(), "").document();
        let edits = vec![Edit::replace(0..0, text)];
        Self { path, before: String::new(), after: text.into(), document, edits }
    }

    /// Returns the fix only if the file still parses afterwards.
    pub(super) fn if_it_parses(self, syntax: Syntax) -> Option<Self> {
        ConfigFile::of_text(self.path.clone(), &self.after).parse(syntax).is_ok().then_some(self)
    }
}

/// Whether a fix could be written to a file of this name.
pub fn is_fixable_config(name: &str) -> bool {
    const FILES: [&str; 7] =
        ["netlify.toml", "vercel.json", "vercel.toml", "firebase.json", "_headers", "_config.yml", ".nojekyll"];
    let path = Path::new(name);
    FILES.iter().any(|file| path.ends_with(file))
        || path.parent().is_some_and(|folder| folder.ends_with(".github/workflows"))
}

/// A file that the host or the upload step will probably leave out.
#[derive(Clone, Debug)]
pub struct DroppedFile {
    /// The cause's name in fingerprints.
    pub key: &'static str,
    /// The cause as a clause, such as "Jekyll leaves out ...".
    pub why: String,
    pub place: Option<Place>,
    pub help: String,
    pub cure: Option<ConfigFix>,
}

impl DroppedFile {
    pub(super) fn new(key: &'static str, why: impl Into<String>, help: impl Into<String>) -> Self {
        Self { key, why: why.into(), place: None, help: help.into(), cure: None }
    }

    /// Adds the line that leaves the file out.
    pub(super) fn at(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }

    pub(super) fn with_fix(self, cure: Option<ConfigFix>) -> Self {
        Self { cure, ..self }
    }
}

/// Why a file will be left out, if it will. The error says why that cannot be told.
pub type DropCheck = Result<Option<DroppedFile>, UnknownAnswer>;

/// A header that agents need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequiredHeader {
    Cors,
    JsonType,
}

impl RequiredHeader {
    pub fn header(self) -> HeaderName {
        match self {
            Self::Cors => ACCESS_CONTROL_ALLOW_ORIGIN,
            Self::JsonType => CONTENT_TYPE,
        }
    }

    /// Whether a JSON document is known to be served without a suitable value for this header.
    pub fn is_lacking(self, reply: &Reply) -> bool {
        if reply.served_file().is_none() || reply.is_for_lack_of_a_file() || reply.headers.doubt.is_some() {
            return false;
        }
        let Some(value) = reply.headers.joined(&self.header()) else { return true };
        match self {
            Self::Cors => value != "*",
            Self::JsonType => !value.contains("json"),
        }
    }

    pub(super) fn name_and_value(self) -> (&'static str, &'static str) {
        match self {
            Self::Cors => ("Access-Control-Allow-Origin", "*"),
            Self::JsonType => ("Content-Type", "application/json"),
        }
    }
}

/// What a new header rule covers. Paths are percent-encoded.
#[derive(Clone, Copy, Debug)]
pub enum RuleScope<'a> {
    Path(&'a str),
    /// Everything below a folder, whose path ends in a slash.
    Folder(&'a str),
}

impl<'a> RuleScope<'a> {
    /// Gives each path a rule of its own, except that many paths in one folder share one, because hosts limit the
    /// number of rules.
    pub fn of(required: RequiredHeader, paths: &'a [String]) -> Vec<Self> {
        let mut folders = BTreeMap::<&str, Vec<&str>>::new();
        for path in paths {
            let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
            folders.entry(&path[..name_start]).or_default().push(path);
        }
        let mut scopes = Vec::new();
        for (folder, mut paths) in folders {
            paths.sort_unstable();
            paths.dedup();
            if required == RequiredHeader::Cors && paths.len() > MAX_NAMED_PER_FOLDER && folder != "/" {
                scopes.push(Self::Folder(folder));
            } else {
                scopes.extend(paths.into_iter().map(Self::Path));
            }
        }
        scopes
    }

    /// Writes the scope in a host's syntax. `escape` makes a path literal, and `anything` is the widest wildcard.
    pub fn pattern(self, escape: impl Fn(&str) -> String, anything: &str) -> String {
        match self {
            Self::Path(path) => escape(path),
            Self::Folder(folder) => escape(folder) + anything,
        }
    }
}

/// How to make a host send a header.
#[derive(Clone, Debug)]
pub struct HeaderAdvice {
    /// Where the lines go, such as "netlify.toml" or "the end of `headers` in vercel.json".
    pub destination: String,
    pub lines: String,
    /// The edit that adds the lines, unless the file cannot be edited safely.
    pub cure: Option<ConfigFix>,
}

/// Adds lines after a blank one, with the file's own line ends.
pub fn append(text: &str, lines: &str) -> Edit {
    let gap = if text.is_empty() {
        ""
    } else if text.ends_with(['\r', '\n']) {
        "\n"
    } else {
        "\n\n"
    };
    Edit::replace(text.len()..text.len(), format!("{gap}{lines}").replace('\n', line_end(text)))
}

/// The blanks between an offset and the start of its line, if nothing else is there.
pub fn indent_before(text: &str, offset: usize) -> Option<&str> {
    let before = text[..offset].trim_end_matches([' ', '\t']);
    before.ends_with(['\r', '\n']).then(|| &text[before.len()..offset])
}

/// Adds header rules at the end of an object's `headers`, where they win over the others.
pub fn json_header_advice(
    config: Option<(&ConfigFile, &Setting)>,
    name: &str,
    required: RequiredHeader,
    sources: Vec<String>,
) -> HeaderAdvice {
    let (key, value) = required.name_and_value();
    let rule = |source| {
        format!(r#"{{ "source": {}, "headers": [{{ "key": "{key}", "value": "{value}" }}] }}"#, Value::String(source))
    };
    let rules: Vec<String> = sources.into_iter().map(rule).collect();
    let cure = config.and_then(|(file, object)| add_header_rules(file, object, &rules));
    let destination = format!("the end of `headers` in {}", config.map_or(name, |(file, _)| file.name()));
    HeaderAdvice { destination, lines: rules.join(",\n"), cure }
}

fn add_header_rules(file: &ConfigFile, object: &Setting, rules: &[String]) -> Option<ConfigFix> {
    let edit = match object.get("headers") {
        Some(list) if list.is_list() => {
            let last = list.items().last().map(|item| item.span.clone());
            add_children(file.text(), list, last, rules)
        }
        None if object.is_table() => new_headers_member(file.text(), object, rules),
        _ => return None,
    };
    ConfigFix::edit(file, &[edit])?.if_it_parses(Syntax::JsonWithComments)
}

fn new_headers_member(text: &str, object: &Setting, rules: &[String]) -> Edit {
    let last = object.members().last().map(|(key, value)| key.span.start..value.span.end);
    let member = match last.as_ref().and_then(|last| indent_before(text, last.start)) {
        Some(indent) => {
            let line = format!("{}{indent}", line_end(text));
            let step = if indent.starts_with('\t') { "\t" } else { "  " };
            format!("\"headers\": [{line}{step}{}{line}]", rules.join(&format!(",{line}{step}")))
        }
        None => format!("\"headers\": [{}]", rules.join(", ")),
    };
    add_children(text, object, last, &[member])
}

/// Adds to a JSON array or object, laid out like its `last` child.
fn add_children(text: &str, parent: &Setting, last: Option<Range<usize>>, children: &[String]) -> Edit {
    let Some(last) = last else {
        let inside = parent.span.start + 1;
        return Edit::replace(inside..inside, children.join(", "));
    };
    let separator = match indent_before(text, last.start) {
        Some(indent) => format!(",{}{indent}", line_end(text)),
        None => ", ".into(),
    };
    Edit::replace(last.end..last.end, format!("{separator}{}", children.join(&separator)))
}
