//! Offsets to lines and columns, in constant time even on one very long line.

use std::ops::Range;

use super::BOM;

const STRIDE: usize = 256;

/// A line and a column, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
    /// The column in UTF-16 code units, which SARIF readers count in.
    pub utf16_column: u32,
}

impl Position {
    pub const START: Self = Self { line: 1, column: 1, utf16_column: 1 };

    fn advance(mut self, text: &str, range: Range<usize>) -> Self {
        let bytes = text.as_bytes();
        let skipped = if text.starts_with(BOM) { BOM.len() } else { 0 };
        for at in range.start.max(skipped)..range.end {
            match bytes[at] {
                b'\r' if bytes.get(at + 1) == Some(&b'\n') => {}
                b'\n' | b'\r' => self = Self { line: self.line + 1, ..Self::START },
                // These bytes continue a character in UTF-8.
                0x80..0xC0 => {}
                lead => {
                    self.column += 1;
                    self.utf16_column += 1 + u32::from(lead >= 0xF0);
                }
            }
        }
        self
    }
}

/// The position at every `STRIDE`th byte.
#[derive(Debug)]
pub struct LineIndex(Vec<Position>);

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let mut checkpoints = vec![Position::START];
        for block in 0..text.len() / STRIDE {
            checkpoints.push(checkpoints[block].advance(text, block * STRIDE..(block + 1) * STRIDE));
        }
        Self(checkpoints)
    }

    pub fn position(&self, text: &str, offset: usize) -> Position {
        let offset = offset.min(text.len());
        self.0[offset / STRIDE].advance(text, offset / STRIDE * STRIDE..offset)
    }
}
