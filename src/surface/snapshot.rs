//! The snapshot file. Every later release must go on reading version 1.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::model::{Api, Entry, SourcePlace, Surface, UnreadReason};
use crate::document::{Document, Node};
use crate::text::{self, quote};

const VERSION: u64 = 1;
/// A revision of a version only records more. The first one, 0, is not written in the file.
const REVISION: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    entries: Vec<Entry>,
    #[serde(default)]
    revision: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unread: Option<UnreadReason>,
    version: u64,
}

/// Why a file is no usable snapshot.
#[derive(Debug)]
pub struct ParseError {
    pub line: usize,
    pub cause: ParseErrorKind,
}

#[derive(Debug, thiserror::Error)]
pub enum ParseErrorKind {
    /// The message is that of the JSON parser.
    #[error("{0}")]
    Malformed(String),
    #[error("it lacks \"version\": {VERSION}")]
    NoVersion,
    #[error("its `version` is not the whole number {VERSION}")]
    InvalidVersion,
    #[error("it is of version {0}, and this release reads only version {VERSION}; upgrade ard-lint")]
    NewerVersion(u64),
    #[error("{} is there twice, as after a bad merge", quote(.0))]
    RepeatedKey(String),
    #[error("{} is there twice", quote(.0))]
    RepeatedEntry(String),
    #[error("`sameAs` names {}, which is no earlier entry", quote(.0))]
    DanglingSameAs(String),
}

/// Why a snapshot must not be written. One that left out what could not be read would hide the loss.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("{} could not be read in full", text::list(.names, "and"))]
    Incomplete { names: Vec<String> },
    #[error(
        "it holds what {} offers, which this run could not read; remove it first if that is meant",
        text::list(.names, "and")
    )]
    WouldLose { names: Vec<String> },
    #[error("it would be larger than the limit of {}", text::size(*.limit))]
    TooLarge { limit: usize },
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

/// Whether a file that `--against` names is a catalog to lint, and not a snapshot.
pub fn is_catalog(document: &Arc<Document>) -> bool {
    let leads_somewhere = |entry: Node| entry.has("url") || entry.has("data");
    document.root().is_some_and(|root| root.has("specVersion") || root.list("entries").any(leads_somewhere))
}

pub fn parse(document: &Arc<Document>) -> Result<Surface, ParseError> {
    let error_at = |offset, cause| ParseError { line: document.position(offset).line as usize, cause };
    let Some(root) = document.root() else {
        let (offset, message) = document.fault.as_ref().map_or((0, ""), |fault| (fault.offset, &fault.message));
        return Err(error_at(offset, ParseErrorKind::Malformed(message.into())));
    };
    let Some(version) = root.get("version") else {
        return Err(error_at(0, ParseErrorKind::NoVersion));
    };
    match version.as_number().and_then(|number| number.as_u64()) {
        Some(VERSION) => {}
        Some(newer @ 2..) => return Err(error_at(version.span().start, ParseErrorKind::NewerVersion(newer))),
        _ => return Err(error_at(version.span().start, ParseErrorKind::InvalidVersion)),
    }
    if let Some(key) = root.repeated_key() {
        return Err(error_at(key.span().start, ParseErrorKind::RepeatedKey(key.text().into())));
    }
    let mut file: File = serde_json::from_str(&document.text()[document.parsed_range()]).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        ParseError { line: error.line(), cause: ParseErrorKind::Malformed(text::clip(cause, 300).into()) }
    })?;
    let mut apis: HashMap<String, Arc<Api>> = HashMap::default();
    for (entry, node) in file.entries.iter_mut().zip(root.list("entries")) {
        if let Some(label) = entry.same_as.take() {
            let Some(shared) = apis.get(&label) else {
                return Err(error_at(node.span().start, ParseErrorKind::DanglingSameAs(label)));
            };
            entry.offers = shared.clone();
        }
        if apis.insert(entry.label(), entry.offers.clone()).is_some() {
            return Err(error_at(node.span().start, ParseErrorKind::RepeatedEntry(entry.label())));
        }
        entry.source = SourcePlace(Some(node.get("identifier").unwrap_or(node).into()));
    }
    file.entries.sort_by(|a, b| (&a.identifier, &a.version).cmp(&(&b.identifier, &b.version)));
    Ok(Surface {
        entries: file.entries,
        unread: file.unread,
        lacks_only_foreign_catalogs: false,
        is_first_revision: file.revision == 0,
        source: SourcePlace::default(),
    })
}

/// Refuses to replace what an earlier snapshot holds with a note that it was not read.
pub fn check_renewal(old: &Surface, new: &Surface) -> Result<(), WriteError> {
    let stored: HashMap<String, &Api> = old.entries.iter().map(|entry| (entry.label(), &*entry.offers)).collect();
    let mut names = Vec::new();
    for entry in &new.entries {
        let Some(reason) = entry.offers.unread else { continue };
        let Some(&old) = stored.get(&entry.label()) else { continue };
        // A login that is new is the very change to record.
        let has_new_login = reason == UnreadReason::Login && old.needs_login == Some(false);
        if old.unread.is_none() && *old != Api::default() && !has_new_login {
            names.push(quote(&entry.label()));
        }
    }
    if names.is_empty() { Ok(()) } else { Err(WriteError::WouldLose { names }) }
}

/// Gives the text of the file. It is sorted throughout, so that it changes only when what agents can call does.
pub fn render(surface: &Surface) -> Result<String, WriteError> {
    let mut names = Vec::new();
    if surface.unread >= Some(UnreadReason::Failed) {
        names.push("a catalog".to_owned());
    }
    let has_failed = |api: &Api| api.unread >= Some(UnreadReason::Failed) || api.has_failed_file;
    let failed = surface.entries.iter().filter(|entry| has_failed(&entry.offers));
    names.extend(failed.map(|entry| quote(&entry.label())));
    if !names.is_empty() {
        return Err(WriteError::Incomplete { names });
    }
    // An API that several entries share is stored only under the first.
    let mut entries = surface.entries.clone();
    let mut first_labels: HashMap<*const Api, String> = HashMap::default();
    for entry in entries.iter_mut().filter(|entry| *entry.offers != Api::default()) {
        let address = Arc::as_ptr(&entry.offers);
        if let Some(label) = first_labels.get(&address) {
            entry.same_as = Some(label.clone());
            entry.offers = Arc::default();
        } else {
            first_labels.insert(address, entry.label());
        }
    }
    let file = File { entries, revision: REVISION, unread: surface.unread, version: VERSION };
    Ok(escape_invisible(serde_json::to_string_pretty(&file)?) + "\n")
}

/// Writes characters that show as nothing as JSON escapes. A model reads them, so a reviewer must see them.
pub fn escape_invisible(text: String) -> String {
    let is_hidden = |c: char| {
        let is_invisible = matches!(c, '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{e0000}'..='\u{e01ef}');
        is_invisible || (text::is_control(c) && !matches!(c, '\n' | '\t'))
    };
    if !text.contains(is_hidden) {
        return text;
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                shown += &format!("\\u{unit:04x}");
            }
        } else {
            shown.push(c);
        }
    }
    shown
}
