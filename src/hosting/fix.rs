//! Fixes to hosting files, in the host's own syntax. A fix keeps every other byte of its file.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reqwest::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CONTENT_TYPE, HeaderName};
use serde_json::{Value, json};

use super::CATALOG_PATHS;
use super::answer::{Reply, UnknownAnswer};
use super::config::{ConfigFile, Setting, Syntax};
use crate::document::{Document, Edit, Effect, Place, line_end};

/// A change to one hosting file, which may be a new one. It is cheap to clone, since many findings share one.
#[derive(Clone, Debug)]
pub struct ConfigFix {
    /// The file's path, as the user would type it.
    pub path: PathBuf,
    /// The old text, which is empty for a new file.
    pub document: Arc<Document>,
    pub edits: Arc<[Edit]>,
}

impl ConfigFix {
    /// Takes the first of several ways to make one change that passes [`Edit::apply_checked`].
    pub(super) fn first_sound(
        file: &ConfigFile,
        syntax: Syntax,
        ways: impl IntoIterator<Item = Vec<Edit>>,
    ) -> Option<Self> {
        let read = |edited: &ConfigFile| Some(edited.parse(syntax).ok()?.to_json());
        ways.into_iter().find_map(|edits| Self::checked(file, edits, read))
    }

    /// Returns `None` if the file may not be edited, or if the edits fail [`Edit::apply_checked`].
    pub(super) fn checked(
        file: &ConfigFile,
        edits: Vec<Edit>,
        read: impl Fn(&ConfigFile) -> Option<Value>,
    ) -> Option<Self> {
        let path = file.editable_path()?;
        let after = Edit::apply_checked(file.text(), &edits, |text| read(&ConfigFile::of_text(path.into(), text)))?;
        if after == file.text() {
            return None;
        }
        Some(Self { path: path.into(), document: file.document(), edits: edits.into() })
    }

    pub(super) fn create(path: PathBuf, text: &str) -> Self {
        let document = ConfigFile::of_text(path.clone(), "").document();
        Self { path, document, edits: [Edit::insert(0, text)].into() }
    }

    pub fn before(&self) -> &str {
        self.document.text()
    }

    pub fn after(&self) -> String {
        Edit::apply(self.before(), &self.edits)
    }
}

/// Whether a fix to the file of this name can change what the host answers: it is a hosting file, or a new catalog.
pub fn is_written_by_fix(name: &str) -> bool {
    let path = Path::new(name);
    let is_new_catalog = CATALOG_PATHS.iter().any(|catalog| path.ends_with(&catalog[1..])) && !path.exists();
    is_fixable_config(name) || is_new_catalog
}

/// Whether this is the name of a hosting file that a fix can change.
pub fn is_fixable_config(name: &str) -> bool {
    const FILES: [&str; 8] = [
        "netlify.toml",
        "vercel.json",
        "vercel.toml",
        "firebase.json",
        "_headers",
        "_config.yml",
        "_config.yaml",
        ".nojekyll",
    ];
    let path = Path::new(name);
    let is_workflow = path.parent().is_some_and(|folder| folder.ends_with(".github/workflows"));
    FILES.iter().any(|file| path.ends_with(file)) || is_workflow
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
    pub fix: Option<ConfigFix>,
}

impl DroppedFile {
    pub(super) fn new(key: &'static str, why: impl Into<String>, help: impl Into<String>) -> Self {
        Self { key, why: why.into(), place: None, help: help.into(), fix: None }
    }

    /// Adds the line that leaves the file out.
    pub(super) fn at(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }

    pub(super) fn with_fix(self, fix: Option<ConfigFix>) -> Self {
        Self { fix, ..self }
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

impl RuleScope<'_> {
    /// Writes the scope in a host's syntax. `escape` makes a path literal, and `anything` is the widest wildcard.
    pub fn pattern(self, escape: impl Fn(&str) -> String, anything: &str) -> String {
        match self {
            Self::Path(path) => escape(path),
            Self::Folder(folder) => escape(folder) + anything,
        }
    }

    /// Writes the scope for Netlify or Cloudflare, which would take a `*` or a `:name` in a path for a wildcard.
    pub fn splat_pattern(self) -> String {
        self.pattern(|path| path.replace('*', "%2A").replace(':', "%3A"), "*")
    }
}

/// How to make a host send a header.
#[derive(Clone, Debug)]
pub struct HeaderAdvice {
    /// Where the lines go, such as "netlify.toml" or "the end of `headers` in vercel.json".
    pub destination: String,
    pub lines: String,
    /// The edit that adds the lines, unless the file cannot be edited safely.
    pub fix: Option<ConfigFix>,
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
    Edit::insert(text.len(), format!("{gap}{lines}").replace('\n', line_end(text)))
}

/// Adds TOML tables at the end of a file. `rules` is what they say.
pub fn append_header_tables(file: &ConfigFile, tables: &str, rules: Vec<Value>) -> Option<ConfigFix> {
    let edit = append(file.text(), tables).intending("", Effect::ExtendMember { name: "headers".into(), items: rules });
    ConfigFix::first_sound(file, Syntax::Toml, [vec![edit]])
}

/// The content of a header rule of Vercel or Firebase.
pub fn header_rule(required: RequiredHeader, source: &str) -> Value {
    let (key, value) = required.name_and_value();
    json!({"source": source, "headers": [{"key": key, "value": value}]})
}

/// The blanks between an offset and the start of its line, if nothing else is there.
fn indent_before(text: &str, offset: usize) -> Option<&str> {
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
    let rule = |source: &String| {
        format!(r#"{{ "source": {}, "headers": [{{ "key": "{key}", "value": "{value}" }}] }}"#, json!(source))
    };
    let rules: Vec<String> = sources.iter().map(rule).collect();
    let items = sources.iter().map(|source| header_rule(required, source)).collect();
    let effect = Effect::ExtendMember { name: "headers".into(), items };
    let fix = config.and_then(|(file, object)| add_header_rules(file, object, &rules, effect));
    let destination = format!("the end of `headers` in {}", config.map_or(name, |(file, _)| file.name()));
    HeaderAdvice { destination, lines: rules.join(",\n"), fix }
}

fn add_header_rules(file: &ConfigFile, object: &Setting, rules: &[String], effect: Effect) -> Option<ConfigFix> {
    let edit = match object.get("headers") {
        Some(list) if list.is_list() => {
            let last = list.items().last().map(|item| item.span.clone());
            add_children(file.text(), list, last, rules)
        }
        None if object.is_table() => new_headers_member(file.text(), object, rules),
        _ => return None,
    };
    let pointer = file.parse(Syntax::JsonWithComments).ok()?.pointer_to(object)?;
    ConfigFix::first_sound(file, Syntax::JsonWithComments, [vec![edit.intending(pointer, effect)]])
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
        return Edit::insert(parent.span.start + 1, children.join(", "));
    };
    let separator = match indent_before(text, last.start) {
        Some(indent) => format!(",{}{indent}", line_end(text)),
        None => ", ".into(),
    };
    Edit::insert(last.end, format!("{separator}{}", children.join(&separator)))
}
