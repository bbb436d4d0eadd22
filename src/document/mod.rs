//! Text that findings point into. JSON and YAML share one tree with byte spans.

mod edit;
mod intent;
mod json;
mod layout;
mod lines;
mod node;
pub mod syntax;
mod tree;
mod yaml;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use bytestring::ByteString;
use encoding_rs::{Encoding, UTF_8};
use url::Url;

pub use edit::Edit;
pub use intent::Effect;
pub use layout::{Layout, line_end};
pub use lines::Position;
pub use node::{Handle, Node, NodeIdentity};
pub use tree::Kind;

use lines::LineIndex;
use tree::Tree;

pub const BOM: &str = "\u{feff}";
pub const GZIP_MARK: &[u8] = b"\x1f\x8b";
pub const MAX_DEPTH: usize = 128;
pub const MAX_ALIAS_NODES: usize = 1_000_000;

/// Where a document is.
#[derive(Clone, Debug, Default)]
pub struct Address {
    /// What reports call it: a URL, a path as the user gave it, or `dns:NAME`.
    pub uri: String,
    /// Its public URL, which differs from `uri` for a directory or a preview.
    pub url: Option<Url>,
    pub path: Option<PathBuf>,
}

impl Address {
    pub fn named(uri: impl Into<String>) -> Self {
        Self { uri: uri.into(), ..Self::default() }
    }

    pub fn of_file(path: PathBuf) -> Self {
        Self { uri: path.display().to_string(), url: None, path: Some(path) }
    }
}

/// How a text is parsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Json,
    Yaml,
    /// Markdown whose tree is its YAML front matter.
    FrontMatter,
    Text,
}

/// Why a document has no tree.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub offset: usize,
    pub message: String,
    pub help: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Encoding,
    Syntax,
    Limit,
}

impl Fault {
    fn syntax(offset: usize, message: impl Into<String>, help: &'static str) -> Self {
        Self { kind: FaultKind::Syntax, offset, message: message.into(), help }
    }

    fn limit(offset: usize, message: String, help: &'static str) -> Self {
        Self { kind: FaultKind::Limit, offset, message, help }
    }

    fn too_deep(offset: usize) -> Self {
        Self::limit(
            offset,
            format!("the document nests deeper than the limit of {MAX_DEPTH} levels"),
            "Flatten it. No option raises this limit, and many parsers stop here too.",
        )
    }
}

/// A text with its address and, if it could be parsed, its tree.
#[derive(Debug)]
pub struct Document {
    pub address: Address,
    pub language: Language,
    pub fault: Option<Fault>,
    text: ByteString,
    /// The part of the text that the tree covers: less than all of it for a script in a page.
    parsed: Range<usize>,
    tree: Tree,
    /// Shared with the documents that are embedded in the same text.
    lines: Arc<OnceLock<LineIndex>>,
}

/// Text as an editor saved it: a byte order mark picks the encoding and is dropped.
pub fn decode(bytes: &[u8]) -> String {
    UTF_8.decode(bytes).0.into_owned()
}

/// A body from its first significant byte on, past any byte order mark and white space.
pub fn opening(body: &[u8]) -> &[u8] {
    body.strip_prefix(BOM.as_bytes()).unwrap_or(body).trim_ascii_start()
}

impl Document {
    /// Plain text, with no tree.
    pub fn of_text(address: Address, text: impl Into<ByteString>) -> Arc<Self> {
        Self::build(address, text.into(), 0..0, Language::Text, Ok(Tree::default()))
    }

    pub fn parse(address: Address, bytes: Bytes, language: Language, max_nodes: usize) -> Arc<Self> {
        let text = match language {
            Language::Text => return Self::of_text(address, decode(&bytes)),
            Language::Yaml | Language::FrontMatter => decode(&bytes).into(),
            Language::Json => match ByteString::try_from(bytes.clone()) {
                Ok(text) => text,
                Err(error) => return Self::misencoded(address, &bytes, error.valid_up_to()),
            },
        };
        let range = if language == Language::FrontMatter {
            match yaml::front_matter(&text) {
                Ok(range) => range,
                Err(fault) => return Self::build(address, text, 0..0, language, Err(fault)),
            }
        } else if text.starts_with(BOM) {
            BOM.len()..text.len()
        } else {
            0..text.len()
        };
        Self::parse_range(address, text, range, language, max_nodes)
    }

    /// A file that was not read, because it is past the size limit.
    pub fn oversized(address: Address, limit: usize) -> Arc<Self> {
        let message = format!("the file is larger than the limit of {} (--max-size)", crate::text::size(limit));
        let fault = Fault::limit(0, message, "Split it into nested catalogs, or raise --max-size.");
        Self::build(address, ByteString::new(), 0..0, Language::Json, Err(fault))
    }

    /// JSON that we made or already hold within limits.
    pub fn of_json(uri: &str, json: impl Into<Bytes>) -> Arc<Self> {
        Self::parse(Address::named(uri), json.into(), Language::Json, usize::MAX)
    }

    /// The JSON inside a part of this text, with positions that count from the start of the whole.
    pub fn embedded_json(&self, range: Range<usize>, max_nodes: usize) -> Arc<Self> {
        let mut embedded = Self::parse_range(self.address.clone(), self.text.clone(), range, Language::Json, max_nodes);
        Arc::get_mut(&mut embedded).expect("it was just made").lines = self.lines.clone();
        embedded
    }

    fn parse_range(
        address: Address,
        text: ByteString,
        range: Range<usize>,
        language: Language,
        max_nodes: usize,
    ) -> Arc<Self> {
        let tree = match language {
            Language::Json => json::parse(&text, range.clone(), max_nodes),
            _ => yaml::parse(&text, range.clone(), max_nodes),
        };
        Self::build(address, text, range, language, tree)
    }

    fn misencoded(address: Address, bytes: &[u8], valid_up_to: usize) -> Arc<Self> {
        let help = "Save the file as UTF-8, without a byte order mark.";
        let (offset, message, help) = match Encoding::for_bom(bytes) {
            None if bytes.starts_with(GZIP_MARK) => {
                (0, "this is gzip data, not JSON".into(), "Unpack it, or serve it with `Content-Encoding: gzip`.")
            }
            Some((encoding, _)) if encoding != UTF_8 => {
                (0, "the file is saved as UTF-16, but JSON must be UTF-8".into(), help)
            }
            bom => (
                valid_up_to - bom.map_or(0, |(_, length)| length),
                format!("byte 0x{:02X} is not UTF-8, which JSON must be", bytes[valid_up_to]),
                help,
            ),
        };
        let fault = Fault { kind: FaultKind::Encoding, offset, message, help };
        Self::build(address, decode(bytes).into(), 0..0, Language::Json, Err(fault))
    }

    fn build(
        address: Address,
        text: ByteString,
        parsed: Range<usize>,
        language: Language,
        tree: Result<Tree, Fault>,
    ) -> Arc<Self> {
        let (tree, fault) = match tree {
            Ok(tree) => (tree, None),
            Err(fault) => (Tree::default(), Some(fault)),
        };
        Arc::new(Self { address, language, fault, text, parsed, tree, lines: Arc::default() })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn parsed_range(&self) -> Range<usize> {
        self.parsed.clone()
    }

    pub fn root(self: &Arc<Self>) -> Option<Node<'_>> {
        self.tree.root().map(|id| Node::new(self, id))
    }

    /// The last spelling of each key that an object repeats.
    pub fn repeated_keys(self: &Arc<Self>) -> impl Iterator<Item = Node<'_>> {
        self.tree.repeated_keys.iter().map(|&id| Node::new(self, id))
    }

    pub fn position(&self, offset: usize) -> Position {
        self.lines.get_or_init(|| LineIndex::new(&self.text)).position(&self.text, offset)
    }

    pub fn place(self: &Arc<Self>, span: Range<usize>) -> Place {
        let span = self.text.floor_char_boundary(span.start)..self.text.ceil_char_boundary(span.end);
        Place { document: self.clone(), span, node: None }
    }
}

/// A span of a document, and the node there if it has a tree.
#[derive(Clone, Debug)]
pub struct Place {
    pub document: Arc<Document>,
    pub span: Range<usize>,
    node: Option<u32>,
}

impl Place {
    /// An address with no text to show, such as a URL that gave no document.
    pub fn whole(address: Address) -> Self {
        Document::of_text(address, "").place(0..0)
    }

    pub fn node(&self) -> Option<Node<'_>> {
        self.node.map(|id| Node::new(&self.document, id))
    }

    /// Where it starts, as in `calls.toml:2:8`.
    pub fn position(&self) -> String {
        let Position { line, column, .. } = self.document.position(self.span.start);
        format!("{}:{line}:{column}", self.document.address.uri)
    }

    pub fn contains(&self, inner: &Self) -> bool {
        Arc::ptr_eq(&self.document, &inner.document)
            && self.span.start <= inner.span.start
            && inner.span.end <= self.span.end
    }
}

#[cfg(test)]
mod tests;
