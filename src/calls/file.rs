//! The file that `--calls` names. Keys are only ever added, so that a stored file opens in every later release.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;

use crate::document::{Address, Document, Place, syntax};
use crate::secrets::is_credential;
use crate::text::{self, quote};

const MAX_SIZE: usize = 1 << 20;
const MAX_CALLS: usize = 1000;

/// One `[[call]]` table.
#[derive(Clone, Debug)]
pub struct ListedCall {
    pub tool: String,
    /// The identifier of the entry that has the tool.
    pub entry: Option<String>,
    pub arguments: Map<String, Value>,
    /// What an A2A skill is sent.
    pub message: Option<String>,
    /// Text that the answer must hold.
    pub contains: Option<String>,
    /// The user knows that the call may change something.
    pub writes: bool,
    /// The value of `tool`, which is where findings and mistakes point.
    pub place: Place,
}

/// A mistake in the file. No call is made while there is one.
#[derive(Debug, thiserror::Error)]
#[error("{}: {mistake}", .place.position())]
pub struct CallsFileError {
    pub place: Place,
    pub mistake: Mistake,
}

#[derive(Debug, thiserror::Error)]
pub enum Mistake {
    #[error("the file is larger than the limit of {}", text::size(MAX_SIZE))]
    TooLarge,
    #[error("the file lists more calls than the limit of {}", text::thousands(MAX_CALLS))]
    TooManyCalls,
    #[error("{0}")]
    Toml(String),
    #[error("each call begins with `[[call]]`, in double brackets")]
    SingleBrackets,
    #[error("the file lists no call; `ard-lint try` prints the lines to add")]
    NoCalls,
    #[error("{} is empty", quote(.0))]
    Empty(&'static str),
    #[error("`arguments` must be a table, such as {{ city = \"Berlin\" }}, or a JSON object in a string")]
    ArgumentsNotATable,
    #[error("`arguments` holds `inf` or `nan`, which JSON cannot carry")]
    NotFinite,
    #[error("{} is in {}; choose one with `entry`", quote(.tool), text::list(.entries.iter().map(|entry| quote(entry)), "and"))]
    Ambiguous { tool: String, entries: Vec<String> },
    #[error("{} {risk}; if this call is safe to make on every run, add `writes = true`", quote(.tool))]
    MayWrite { tool: String, risk: &'static str },
    #[error("{} is a skill of an agent, so it needs a `message`", quote(.tool))]
    NoMessage { tool: String },
    #[error("{} is no skill of an agent, so it takes `arguments` and no `message`", quote(.tool))]
    NeedlessMessage { tool: String },
}

impl Mistake {
    pub fn at(self, place: &Place) -> CallsFileError {
        CallsFileError { place: place.clone(), mistake: self }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileTable {
    #[serde(default)]
    call: Vec<CallTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[call]] table")]
struct CallTable {
    tool: Spanned<String>,
    entry: Option<String>,
    arguments: Option<toml::Value>,
    message: Option<String>,
    contains: Option<String>,
    #[serde(default)]
    writes: bool,
}

/// Gives the calls in the order of the file. There is at least one.
pub fn parse(path: &Path, text: String) -> Result<Vec<ListedCall>, CallsFileError> {
    let document = Document::of_text(Address::of_file(path.into()), text);
    let start = document.place(0..0);
    if document.text().len() > MAX_SIZE {
        return Err(Mistake::TooLarge.at(&start));
    }
    let file: FileTable = toml::from_str(document.text()).map_err(|error| describe_error(&document, &error))?;
    if file.call.is_empty() {
        return Err(Mistake::NoCalls.at(&start));
    }
    if let Some(excess) = file.call.get(MAX_CALLS) {
        return Err(Mistake::TooManyCalls.at(&document.place(excess.tool.span())));
    }
    file.call.into_iter().map(|table| read_call(table, &document)).collect()
}

fn describe_error(document: &Arc<Document>, error: &toml::de::Error) -> CallsFileError {
    let fault = syntax::toml_fault(document.text(), error);
    let place = document.place(fault.offset..fault.offset);
    if fault.message.ends_with("expected a sequence") {
        return Mistake::SingleBrackets.at(&place);
    }
    Mistake::Toml(fault.message).at(&place)
}

fn read_call(table: CallTable, document: &Arc<Document>) -> Result<ListedCall, CallsFileError> {
    let CallTable { tool, entry, arguments, message, contains, writes } = table;
    let place = document.place(tool.span());
    let tool = tool.into_inner();
    let texts = [
        ("tool", Some(&tool)),
        ("entry", entry.as_ref()),
        ("message", message.as_ref()),
        ("contains", contains.as_ref()),
    ];
    for (key, text) in texts {
        if text.is_some_and(String::is_empty) {
            return Err(Mistake::Empty(key).at(&place));
        }
    }
    let arguments = read_arguments(arguments).map_err(|mistake| mistake.at(&place))?;
    Ok(ListedCall { tool, entry, arguments, message, contains, writes, place })
}

fn read_arguments(written: Option<toml::Value>) -> Result<Map<String, Value>, Mistake> {
    match written {
        None => Ok(Map::new()),
        Some(toml::Value::Table(table)) => table_to_json(table),
        // TOML has no null, so arguments that need one are written as JSON.
        Some(toml::Value::String(json)) => serde_json::from_str(&json).map_err(|_| Mistake::ArgumentsNotATable),
        Some(_) => Err(Mistake::ArgumentsNotATable),
    }
}

fn table_to_json(table: toml::Table) -> Result<Map<String, Value>, Mistake> {
    table.into_iter().map(|(name, value)| Ok((name, to_json(value)?))).collect()
}

fn to_json(value: toml::Value) -> Result<Value, Mistake> {
    Ok(match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) if number.is_finite() => number.into(),
        toml::Value::Float(_) => return Err(Mistake::NotFinite),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => Value::Array(items.into_iter().map(to_json).collect::<Result<_, _>>()?),
        toml::Value::Table(table) => table_to_json(table)?.into(),
    })
}

impl ListedCall {
    /// The values of the arguments that are named like a credential, at any depth.
    pub fn secrets(&self) -> Vec<String> {
        let mut secrets = Vec::new();
        let mut waiting: Vec<(&String, &Value)> = self.arguments.iter().collect();
        while let Some((name, value)) = waiting.pop() {
            match value {
                Value::Object(members) => waiting.extend(members),
                Value::Array(items) => waiting.extend(items.iter().map(|item| (name, item))),
                Value::String(_) | Value::Number(_) if is_credential(name) => secrets.push(super::plain_text(value)),
                _ => {}
            }
        }
        secrets
    }
}

/// A call that `try` offers for the file.
pub struct SuggestedCall<'a> {
    pub tool: &'a str,
    pub entry: Option<&'a str>,
    pub arguments: Map<String, Value>,
    pub message: Option<&'a str>,
    pub writes: bool,
}

impl SuggestedCall<'_> {
    /// Writes its `[[call]]` table. A JSON string is a TOML string too, and keeps each value on one line.
    pub fn to_toml(&self) -> String {
        let mut table = format!("[[call]]\ntool = {}\n", Value::from(self.tool));
        if let Some(entry) = self.entry {
            table += &format!("entry = {}\n", Value::from(entry));
        }
        if !self.arguments.is_empty() {
            let arguments = Value::from(self.arguments.clone());
            let written = to_inline_toml(&arguments).unwrap_or_else(|| Value::from(arguments.to_string()).to_string());
            table += &format!("arguments = {written}\n");
        }
        if let Some(message) = self.message {
            table += &format!("message = {}\n", Value::from(message));
        }
        if self.writes {
            table += "writes = true\n";
        }
        // TOML allows the delete character only as an escape, and JSON does not escape it.
        table.replace('\u{7f}', "\\u007f")
    }
}

/// Gives `None` if the value holds a null or an integer that TOML cannot.
fn to_inline_toml(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::Number(number) if number.is_u64() && !number.is_i64() => None,
        Value::Array(items) => {
            let items: Option<Vec<String>> = items.iter().map(to_inline_toml).collect();
            Some(format!("[{}]", items?.join(", ")))
        }
        Value::Object(members) => {
            let mut pairs = Vec::new();
            for (name, member) in members {
                pairs.push(format!("{} = {}", to_toml_key(name), to_inline_toml(member)?));
            }
            Some(format!("{{ {} }}", pairs.join(", ")))
        }
        scalar => Some(scalar.to_string()),
    }
}

fn to_toml_key(name: &str) -> String {
    let is_bare = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if is_bare { name.into() } else { Value::from(name).to_string() }
}
