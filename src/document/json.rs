//! Strict JSON into the tree, over jiter's tokens.

use std::ops::Range;

use jiter::{Jiter, JiterError, Peek};

use super::tree::{Builder, Kind, Tree};
use super::{Fault, MAX_DEPTH, syntax};

/// Why parsing stopped.
enum ParseError {
    Syntax(JiterError),
    Limit(Fault),
}

impl From<JiterError> for ParseError {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error)
    }
}

pub fn parse(source: &str, range: Range<usize>, max_nodes: usize) -> Result<Tree, Fault> {
    let tokens = Jiter::new(&source.as_bytes()[range.clone()]);
    let mut parser = Parser {
        source,
        base: range.start,
        end: range.end,
        next_escape: 0,
        tokens,
        tree: Builder::new(source, max_nodes),
    };
    match parser.document() {
        Ok(()) => Ok(parser.tree.finish()),
        Err(ParseError::Limit(fault)) => Err(fault),
        Err(ParseError::Syntax(error)) => Err(syntax::diagnose(source, range, &error)),
    }
}

struct Parser<'a> {
    source: &'a str,
    base: usize,
    end: usize,
    /// The offset of the next backslash. One search for it serves many strings.
    next_escape: usize,
    tokens: Jiter<'a>,
    tree: Builder<'a>,
}

impl Parser<'_> {
    fn offset(&self) -> usize {
        self.base + self.tokens.current_index()
    }

    fn document(&mut self) -> Result<(), ParseError> {
        let first = self.tokens.peek()?;
        self.value(first, 0)?;
        Ok(self.tokens.finish()?)
    }

    fn value(&mut self, peek: Peek, depth: usize) -> Result<(), ParseError> {
        let start = self.offset();
        self.tree.check_size(start).map_err(ParseError::Limit)?;
        let kind = match peek {
            Peek::Array | Peek::Object if depth == MAX_DEPTH => return Err(ParseError::Limit(Fault::too_deep(start))),
            Peek::Array => return self.array(depth),
            Peek::Object => return self.object(depth),
            Peek::String => {
                let length = self.tokens.known_bytes()?.len();
                return self.string(start, length);
            }
            Peek::Null => self.tokens.known_null().map(|()| Kind::Null)?,
            Peek::True | Peek::False => self.tokens.known_bool(peek).map(|_| Kind::Boolean)?,
            _ => self.tokens.known_number_bytes(peek).map(|_| Kind::Number)?,
        };
        self.tree.verbatim(kind, start..self.offset(), start..self.offset());
        Ok(())
    }

    /// Records the string at `start`, which jiter has accepted, with `length` bytes between its quotes.
    #[inline]
    fn string(&mut self, start: usize, length: usize) -> Result<(), ParseError> {
        let span = start..start + length + 2;
        if self.next_escape <= start {
            let rest = &self.source.as_bytes()[start..self.end];
            self.next_escape = memchr::memchr(b'\\', rest).map_or(self.end, |at| start + at);
        }
        if self.next_escape < span.end {
            self.tree.decoded(Kind::String, span.clone(), Jiter::new(&self.source.as_bytes()[span]).next_str()?);
        } else {
            self.tree.verbatim(Kind::String, span, start + 1..start + length + 1);
        }
        Ok(())
    }

    fn array(&mut self, depth: usize) -> Result<(), ParseError> {
        let start = self.offset();
        let stack_start = self.tree.stack.len();
        let mut next = self.tokens.known_array()?;
        while let Some(peek) = next {
            self.value(peek, depth + 1)?;
            next = self.tokens.array_step()?;
        }
        self.tree.close(Kind::Array, start..self.offset(), stack_start);
        Ok(())
    }

    fn object(&mut self, depth: usize) -> Result<(), ParseError> {
        let start = self.offset();
        let stack_start = self.tree.stack.len();
        let mut before_key = start;
        let mut next = self.tokens.next_object_bytes()?.map(<[u8]>::len);
        while let Some(length) = next {
            let gap = self.source.as_bytes()[before_key..].iter().take_while(|&&byte| byte != b'"').count();
            self.string(before_key + gap, length)?;
            let peek = self.tokens.peek()?;
            self.value(peek, depth + 1)?;
            before_key = self.offset();
            next = self.tokens.next_key_bytes()?.map(<[u8]>::len);
        }
        self.tree.close(Kind::Object, start..self.offset(), stack_start);
        Ok(())
    }
}
