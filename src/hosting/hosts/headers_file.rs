//! The `_headers` file of Netlify and Cloudflare: a path pattern, then the headers for it.

use std::ops::Range;
use std::path::Path;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::ConfigLoader;
use crate::document::{Edit, Effect, Place, line_end};
use crate::hosting::config::{ConfigFile, ConfigProblem};
use crate::hosting::fix::{self, ConfigFix, HeaderAdvice, RequiredHeader, RuleScope};
use crate::hosting::headers::HeaderLine;

/// A parsed `_headers` file.
pub struct HeadersFile {
    /// The text is empty if there is no such file yet.
    pub file: ConfigFile,
    pub blocks: Vec<Block>,
    dialect: HeadersDialect,
    /// A file that is there but was not read is never written.
    is_unread: bool,
}

/// A path pattern, with the header lines under it.
pub struct Block {
    pub pattern: String,
    pub span: Range<usize>,
    pub lines: Vec<HeaderLine>,
}

/// Whose syntax and semantics a `_headers` file has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HeadersDialect {
    /// A second rule for one header replaces the first.
    Netlify,
    /// A second rule for one header adds to the first, and `! Name` removes the earlier values.
    Cloudflare,
}

impl HeadersFile {
    pub fn load(loader: &mut ConfigLoader, path: &Path, dialect: HeadersDialect) -> Self {
        let read = loader.read(path);
        let is_unread = read.is_none() && loader.tree.has(path);
        let file = read.unwrap_or_else(|| ConfigFile::of_text(loader.tree.shown(path), ""));
        let blocks = parse_blocks(&file, dialect, |problem| loader.report(problem));
        Self { file, blocks, dialect, is_unread }
    }

    pub fn header_advice(&self, required: RequiredHeader, scopes: &[RuleScope]) -> HeaderAdvice {
        let body = self.new_block_body(required);
        let existing: HashMap<&str, usize> = self.blocks.iter().map(|block| block.pattern.as_str()).zip(0..).collect();
        let mut all_blocks = String::new();
        let mut new_blocks = String::new();
        let mut new_contents = Vec::new();
        let mut edits = Vec::new();
        for scope in scopes {
            let pattern = scope.splat_pattern();
            let lines = format!("{pattern}{}\n", body.text);
            all_blocks += &lines;
            // On Cloudflare Pages a second block for one path would cancel the first.
            if self.dialect == HeadersDialect::Cloudflare
                && let Some(&index) = existing.get(pattern.as_str())
            {
                edits.extend(self.rewrite(index, required, &body));
            } else {
                new_blocks += &lines;
                new_contents.push(block_content(&pattern, body.contents.clone()));
            }
        }
        if !new_blocks.is_empty() {
            let effect = Effect::ExtendMember { name: "blocks".into(), items: new_contents };
            edits.push(fix::append(self.file.text(), &new_blocks).intending("", effect));
        }
        let read = |file: &ConfigFile| Some(file_content(file, self.dialect));
        let fix = if self.is_unread { None } else { ConfigFix::checked(&self.file, edits, read) };
        HeaderAdvice { destination: self.file.name().into(), lines: all_blocks.trim_end().into(), fix }
    }

    fn new_block_body(&self, required: RequiredHeader) -> BlockBody {
        let (name, value) = required.name_and_value();
        let header = required.header();
        let mut body = BlockBody { text: String::new(), contents: Vec::new() };
        let is_already_set = self.blocks.iter().flat_map(|block| &block.lines).any(|line| line.name == header);
        if self.dialect == HeadersDialect::Cloudflare && is_already_set {
            body.text += &format!("\n  ! {name}");
            body.contents.push(json!([header.as_str(), null]));
        }
        body.text += &format!("\n  {name}: {value}");
        body.contents.push(json!([header.as_str(), value]));
        body
    }

    /// Puts `body` in place of a block's own lines for that header.
    fn rewrite(&self, index: usize, required: RequiredHeader, body: &BlockBody) -> Vec<Edit> {
        let text = self.file.text();
        let block = &self.blocks[index];
        let mut contents = body.contents.clone();
        let mut edits = Vec::new();
        for line in &block.lines {
            if line.name != required.header() {
                contents.push(line_content(line));
                continue;
            }
            let span = &line.place.span;
            let previous_line_end = text[..span.start].trim_end().len();
            edits.push(Edit::replace(previous_line_end..span.end, ""));
        }
        let insertion = Edit::insert(block.span.end, body.text.replace('\n', line_end(text)));
        let effect = Effect::Become(block_content(&block.pattern, contents));
        edits.push(insertion.intending(format!("/blocks/{index}"), effect));
        edits
    }
}

/// The lines that go under a pattern to set a header.
struct BlockBody {
    /// Each line has its line break before it.
    text: String,
    contents: Vec<Value>,
}

/// What a file says, for the check of an edit.
fn file_content(file: &ConfigFile, dialect: HeadersDialect) -> Value {
    let content = |block: &Block| block_content(&block.pattern, block.lines.iter().map(line_content).collect());
    json!({"blocks": parse_blocks(file, dialect, drop).iter().map(content).collect::<Value>()})
}

fn block_content(pattern: &str, lines: Vec<Value>) -> Value {
    json!([pattern, lines])
}

fn line_content(line: &HeaderLine) -> Value {
    json!([line.name.as_str(), line.value.as_ref().map(|value| String::from_utf8_lossy(value.as_bytes()))])
}

fn parse_blocks(file: &ConfigFile, dialect: HeadersDialect, mut report: impl FnMut(ConfigProblem)) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for (line, span) in file.lines() {
        if line.starts_with('/') || line.starts_with("https://") {
            blocks.push(Block { pattern: line.into(), span, lines: Vec::new() });
            continue;
        }
        let place = file.place(span.clone());
        match (parse_header(line, place, dialect), blocks.last_mut()) {
            (Some(header), Some(block)) => block.lines.push(header),
            (Some(_), None) => report(file.problem(
                span,
                "this header is ignored, because no path comes before it",
                "Put a line with a path that starts with / above it.",
            )),
            (None, _) => report(file.problem(
                span,
                "this line is ignored: it is neither a path nor a header",
                "Start a path with /, and write a header as `Name: value`. Only # starts a comment.",
            )),
        }
    }
    blocks
}

fn parse_header(line: &str, place: Place, dialect: HeadersDialect) -> Option<HeaderLine> {
    if dialect == HeadersDialect::Cloudflare
        && let Some(removed) = line.strip_prefix("! ")
    {
        return Some(HeaderLine { name: removed.trim().parse().ok()?, value: None, place });
    }
    let (name, value) = line.split_once(':')?;
    HeaderLine::new(name, value, place)
}
