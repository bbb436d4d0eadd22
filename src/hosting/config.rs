//! Reads hosting files, and parses JSON, TOML and YAML into one kind of value. The files may come from a stranger's
//! pull request, so their size and their links are checked first.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::tree::{FileTree, has_hidden_part};
use crate::document::{Address, BOM, Document, Edit, Fault, Kind, Language, Node, Place, decode, syntax};
use crate::text;

const MAX_SIZE: usize = 4 << 20;
const MAX_NODES: usize = 1_000_000;

/// Something in a hosting file that will not do what its author meant.
#[derive(Clone, Debug)]
pub struct ConfigProblem {
    pub place: Place,
    pub message: String,
    pub help: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Json,
    JsonWithComments,
    Toml,
    Yaml,
}

/// The text of a hosting file, such as `netlify.toml` or `_headers`.
#[derive(Clone, Debug)]
pub struct ConfigFile {
    /// The text keeps any byte order mark, so that offsets are those of the file.
    document: Arc<Document>,
    /// False for a link to a file of another name. That may be any file of the repository, so its text is never shown.
    may_show_text: bool,
    /// Whether writing the text back would give the same bytes.
    is_lossless: bool,
}

impl ConfigFile {
    /// Returns `None` if there is no such file.
    pub fn read(tree: &FileTree, path: &Path) -> Result<Option<Self>, ConfigProblem> {
        if !tree.has(path) {
            return Ok(None);
        }
        let address = Address::of_file(tree.shown(path));
        let refuse = |why: String, help: &str| ConfigProblem {
            place: Place::whole(address.clone()),
            message: format!("{} was not read: {why}", address.uri),
            help: help.into(),
        };
        let Some(real) = readable_file(tree, path) else {
            return Err(refuse("it leads to no plain file of the repository".into(), "Put the file itself there."));
        };
        let bytes = tree.read(path, MAX_SIZE).map_err(|error| refuse(error.to_string(), "Check its permissions."))?;
        if bytes.len() > MAX_SIZE {
            let why = format!("it is larger than the limit of {}", text::size(MAX_SIZE));
            return Err(refuse(why, "Shorten it, or pass --host none."));
        }
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(refuse("it is saved as UTF-16, which hosts do not read".into(), "Save it as UTF-8."));
        }
        let mark = if bytes.starts_with(BOM.as_bytes()) { BOM } else { "" };
        let text = format!("{mark}{}", decode(&bytes));
        let may_show_text = real.file_name() == path.file_name();
        let is_lossless = text.as_bytes() == bytes;
        Ok(Some(Self { document: Document::of_text(address, text), may_show_text, is_lossless }))
    }

    /// Reads a file without reporting why it cannot be read.
    pub fn read_quietly(tree: &FileTree, path: &Path) -> Option<Self> {
        Self::read(tree, path).ok().flatten()
    }

    pub fn of_text(path: PathBuf, text: &str) -> Self {
        Self { document: Document::of_text(Address::of_file(path), text), may_show_text: true, is_lossless: true }
    }

    pub fn text(&self) -> &str {
        self.document.text()
    }

    pub fn document(&self) -> Arc<Document> {
        self.document.clone()
    }

    pub fn name(&self) -> &str {
        &self.document.address.uri
    }

    /// The path to write edits to, unless an edit would lose bytes or reveal a linked file's text.
    pub fn editable_path(&self) -> Option<&Path> {
        if self.may_show_text && self.is_lossless { self.document.address.path.as_deref() } else { None }
    }

    pub fn place(&self, span: Range<usize>) -> Place {
        if self.may_show_text { self.document.place(span) } else { Place::whole(self.document.address.clone()) }
    }

    /// Makes a problem at a span. `message` must not quote the file, whose text may be private.
    pub fn problem(&self, span: Range<usize>, message: impl Into<String>, help: &str) -> ConfigProblem {
        ConfigProblem { place: self.place(span), message: message.into(), help: help.into() }
    }

    /// The lines that are neither empty nor comments, trimmed, each with its span.
    pub fn lines(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        let is_blank = |c: char| c.is_whitespace() || c == '\u{feff}';
        let mut end = 0;
        self.text().split_inclusive(['\r', '\n']).filter_map(move |raw| {
            end += raw.len();
            let start = end - raw.trim_start_matches(is_blank).len();
            let line = raw.trim_matches(is_blank);
            if line.is_empty() || line.starts_with('#') {
                return None;
            }
            Some((line, start..start + line.len()))
        })
    }

    pub fn parse(&self, syntax: Syntax) -> Result<Setting, ConfigProblem> {
        let parsed = match syntax {
            Syntax::Toml => self.parse_toml(),
            Syntax::Json => parse_tree(self.text(), Language::Json),
            Syntax::JsonWithComments => parse_tree(&without_comments(self.text()), Language::Json),
            Syntax::Yaml => parse_tree(&self.yaml_text(), Language::Yaml),
        };
        parsed.map_err(|ParseError { offset, cause, help }| {
            let cause = if self.may_show_text { format!(": {cause}") } else { String::new() };
            self.problem(offset..offset, format!("{} does not parse{cause}", self.name()), help)
        })
    }

    /// Parses one of many YAML files that share a budget. It gives `None` for a fault, and once the budget is spent.
    pub fn parse_yaml_within(&self, budget: &mut ValueBudget) -> Option<Setting> {
        let document = parse_document(&self.yaml_text(), Language::Yaml);
        let root = document.root()?;
        budget.charge(root);
        if budget.is_spent() { None } else { Some(Setting::of_node(root)) }
    }

    /// The YAML reader drops a byte order mark, and a comment line of its length keeps the offsets.
    fn yaml_text(&self) -> String {
        self.text().replacen(BOM, "# \n", 1)
    }

    fn parse_toml(&self) -> Result<Setting, ParseError> {
        let table = DeTable::parse(self.text()).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            match syntax::pasting_fault(self.text(), offset) {
                Some(fault) => ParseError::from(&fault),
                None => ParseError { offset, cause: error.message().into(), help: "Correct the TOML here." },
            }
        })?;
        Ok(Setting::of_toml(&Spanned::new(table.span(), DeValue::Table(table.into_inner()))))
    }
}

/// How many values a group of files may hold between them, with their YAML aliases expanded.
pub struct ValueBudget {
    left: usize,
}

impl ValueBudget {
    /// A long text counts as one more value for each this many bytes.
    const BYTES_PER_VALUE: usize = 64;

    pub fn new(values: usize) -> Self {
        Self { left: values }
    }

    pub fn is_spent(&self) -> bool {
        self.left == 0
    }

    fn charge(&mut self, node: Node) {
        let length = node.as_str().map_or(0, str::len);
        self.left = self.left.saturating_sub(1 + length / Self::BYTES_PER_VALUE);
        for child in node.items().chain(node.members().flat_map(|(key, value)| [key, value])) {
            if self.is_spent() {
                return;
            }
            self.charge(child);
        }
    }
}

/// The plain file that `path` leads to. A link may lead neither out of the repository nor to anything hidden.
fn readable_file(tree: &FileTree, path: &Path) -> Option<PathBuf> {
    if tree.overlaid(path).is_some() {
        return Some(path.to_owned());
    }
    let real = tree.follow(path)?;
    let links_to_hidden = real != path && real.strip_prefix(tree.root()).is_ok_and(has_hidden_part);
    if links_to_hidden || !real.is_file() {
        return None;
    }
    Some(real)
}

struct ParseError {
    offset: usize,
    cause: String,
    help: &'static str,
}

impl From<&Fault> for ParseError {
    fn from(fault: &Fault) -> Self {
        Self { offset: fault.offset, cause: fault.message.clone(), help: fault.help }
    }
}

fn parse_document(text: &str, language: Language) -> Arc<Document> {
    Document::parse(Address::default(), text.to_owned().into(), language, MAX_NODES)
}

fn parse_tree(text: &str, language: Language) -> Result<Setting, ParseError> {
    let document = parse_document(text, language);
    if let Some(fault) = &document.fault
        && (language == Language::Json || !is_only_comments(text))
    {
        return Err(fault.into());
    }
    match document.root() {
        Some(root) => Ok(Setting::of_node(root)),
        None => Ok(Setting { span: 0..0, value: Value::Other }),
    }
}

fn is_only_comments(yaml: &str) -> bool {
    yaml.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#'))
}

/// Replaces comments and trailing commas with spaces, so that every offset stays the same.
fn without_comments(text: &str) -> String {
    let removals = syntax::repair(&parse_document(text, Language::Json), MAX_NODES).unwrap_or_default();
    let mut blanks = Vec::new();
    for removal in &removals {
        // No host accepts a Markdown fence, so that one must stay an error.
        let is_fence = text[removal.span.clone()].trim_start().starts_with("```");
        if !is_fence {
            blanks.push(Edit::replace(removal.span.clone(), " ".repeat(removal.span.len())));
        }
    }
    Edit::apply(text, &blanks)
}

/// A value in a hosting file.
#[derive(Clone, Debug)]
pub struct Setting {
    pub span: Range<usize>,
    value: Value,
}

#[derive(Clone, Debug)]
enum Value {
    /// Numbers and booleans are kept as text too.
    Text(String),
    List(Vec<Setting>),
    Table(Vec<(Setting, Setting)>),
    Other,
}

impl Setting {
    fn of_node(node: Node) -> Self {
        let value = match node.kind() {
            Kind::Null => Value::Other,
            Kind::Array => Value::List(node.items().map(Self::of_node).collect()),
            Kind::Object => {
                Value::Table(node.members().map(|(key, value)| (Self::of_node(key), Self::of_node(value))).collect())
            }
            _ => Value::Text(node.text().into()),
        };
        Self { span: node.span(), value }
    }

    fn of_toml(toml: &Spanned<DeValue>) -> Self {
        let value = match toml.get_ref() {
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Integer(number) => Value::Text(number.as_str().into()),
            DeValue::Boolean(flag) => Value::Text(flag.to_string()),
            DeValue::Array(items) => Value::List(items.iter().map(Self::of_toml).collect()),
            DeValue::Table(table) => {
                let members = table.iter().map(|(key, value)| {
                    (Self { span: key.span(), value: Value::Text(key.get_ref().to_string()) }, Self::of_toml(value))
                });
                Value::Table(members.collect())
            }
            _ => Value::Other,
        };
        Self { span: toml.span(), value }
    }

    /// The content as hosts are modelled on it, in which numbers and booleans are text.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Text(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Table(members) => {
                members.iter().map(|(key, value)| (key.as_text().unwrap_or_default(), value.to_json())).collect()
            }
            Value::Other => serde_json::Value::Null,
        }
    }

    /// The JSON Pointer from here to a table that was read from the same text.
    pub fn pointer_to(&self, table: &Self) -> Option<String> {
        if self.is_table() && self.span == table.span {
            return Some(String::new());
        }
        for (index, item) in self.items().iter().enumerate() {
            if let Some(rest) = item.pointer_to(table) {
                return Some(format!("/{index}{rest}"));
            }
        }
        for (key, value) in self.members() {
            if let Some(rest) = value.pointer_to(table) {
                return Some(format!("/{}{rest}", key.as_text()?.replace('~', "~0").replace('/', "~1")));
            }
        }
        None
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn is_table(&self) -> bool {
        matches!(self.value, Value::Table(_))
    }

    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// A list's items, or a lone value as a list of one.
    pub fn one_or_many(&self) -> &[Self] {
        if self.is_list() { self.items() } else { std::slice::from_ref(self) }
    }

    pub fn members(&self) -> &[(Self, Self)] {
        if let Value::Table(members) = &self.value { members } else { &[] }
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        self.member(name).map(|(_, value)| value)
    }

    /// A member's key and value.
    pub fn member(&self, name: &str) -> Option<&(Self, Self)> {
        self.members().iter().find(|(key, _)| key.as_text() == Some(name))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_text()
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.text(name)?.parse().ok()
    }

    pub fn status(&self, name: &str) -> Option<u16> {
        self.text(name)?.parse().ok().filter(|status| (200..600).contains(status))
    }

    /// The members of the table under `name`, or none if there is no such table.
    pub fn table(&self, name: &str) -> &[(Self, Self)] {
        self.get(name).map_or(&[], Self::members)
    }

    /// The items of the list under `name`, or none if there is no such list.
    pub fn list(&self, name: &str) -> &[Self] {
        self.get(name).map_or(&[], Self::items)
    }
}
