//! The `_headers` file of Netlify and Cloudflare: a path pattern, then the headers for it.

use std::ops::Range;
use std::path::Path;

use foldhash::HashMap;

use super::ConfigLoader;
use crate::document::{Edit, Place, line_end};
use crate::hosting::config::ConfigFile;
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
        let mut blocks: Vec<Block> = Vec::new();
        for (line, span) in file.lines() {
            if line.starts_with('/') || line.starts_with("https://") {
                blocks.push(Block { pattern: line.into(), span, lines: Vec::new() });
                continue;
            }
            let place = file.place(span.clone());
            match (parse_header(line, place, dialect), blocks.last_mut()) {
                (Some(header), Some(block)) => block.lines.push(header),
                (Some(_), None) => loader.report(file.problem(
                    span,
                    "this header is ignored, because no path comes before it",
                    "Put a line with a path that starts with / above it.",
                )),
                (None, _) => loader.report(file.problem(
                    span,
                    "this line is ignored: it is neither a path nor a header",
                    "Start a path with /, and write a header as `Name: value`. Only # starts a comment.",
                )),
            }
        }
        Self { file, blocks, dialect, is_unread }
    }

    pub fn remedy(&self, required: RequiredHeader, scopes: &[RuleScope]) -> HeaderAdvice {
        let body = self.new_block_body(required);
        let existing: HashMap<&str, &Block> = self.blocks.iter().map(|block| (block.pattern.as_str(), block)).collect();
        let mut all_blocks = String::new();
        let mut new_blocks = String::new();
        let mut edits = Vec::new();
        for scope in scopes {
            let pattern = scope.pattern(str::to_owned, "*");
            let lines = format!("{pattern}{body}\n");
            all_blocks += &lines;
            // On Cloudflare Pages a second block for one path would cancel the first.
            if self.dialect == HeadersDialect::Cloudflare
                && let Some(block) = existing.get(pattern.as_str())
            {
                edits.extend(self.rewrite(block, required, &body));
            } else {
                new_blocks += &lines;
            }
        }
        if !new_blocks.is_empty() {
            edits.push(fix::append(self.file.text(), &new_blocks));
        }
        let cure = if self.is_unread { None } else { ConfigFix::edit(&self.file, &edits) };
        HeaderAdvice { destination: self.file.name().into(), lines: all_blocks.trim_end().into(), cure }
    }

    /// The lines that go under a pattern to set a header. Each has its line break before it.
    fn new_block_body(&self, required: RequiredHeader) -> String {
        let (name, value) = required.name_and_value();
        let is_already_set =
            self.blocks.iter().flat_map(|block| &block.lines).any(|line| line.name == required.header());
        if self.dialect == HeadersDialect::Cloudflare && is_already_set {
            format!("\n  ! {name}\n  {name}: {value}")
        } else {
            format!("\n  {name}: {value}")
        }
    }

    /// Puts `body` in place of the block's own lines for that header.
    fn rewrite(&self, block: &Block, required: RequiredHeader, body: &str) -> Vec<Edit> {
        let text = self.file.text();
        let mut edits = Vec::new();
        for line in block.lines.iter().filter(|line| line.name == required.header()) {
            let span = &line.place.span;
            let previous_line_end = text[..span.start].trim_end().len();
            edits.push(Edit::replace(previous_line_end..span.end, ""));
        }
        edits.push(Edit::replace(block.span.end..block.span.end, body.replace('\n', line_end(text))));
        edits
    }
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
