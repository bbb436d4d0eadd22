//! Seeded input that is rich in the characters that parsers and reports treat specially.

use fastrand::Rng;
use serde_json::Value;

const PIECES: &[&str] = &[
    "a",
    "Z",
    "7",
    " ",
    "\t",
    "\n",
    "\r\n",
    "\r",
    "\"",
    "'",
    "\\",
    "/",
    "~",
    ":",
    "::",
    ",",
    ";",
    "=",
    "#",
    "##[",
    "%",
    "%0A",
    "<",
    ">",
    "&",
    "{",
    "}",
    "[",
    "]",
    "](",
    "|",
    "`",
    "*",
    "-",
    ".",
    "é",
    "😀",
    "\0",
    "\u{1b}[31m",
    "\u{7f}",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{202e}",
    "\u{feff}",
    "\u{ffff}",
    "]]>",
    "</script>",
    "<!--",
    "null",
    "1e9",
];

pub fn text(rng: &mut Rng) -> String {
    (0..rng.usize(..8)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

pub fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.usize(..if depth == 0 { 5 } else { 8 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => rng.i64(..).into(),
        3 => (rng.f64() * 1e6).into(),
        4 => text(rng).into(),
        5 => (0..rng.usize(..4)).map(|_| value(rng, depth - 1)).collect(),
        6 => (0..rng.usize(..4)).map(|_| (text(rng), value(rng, depth - 1))).collect(),
        _ => (0..rng.usize(20..40)).map(|_| (text(rng), value(rng, 0))).collect(),
    }
}

/// Returns the source with a few bytes cut, changed or added.
pub fn mutated(rng: &mut Rng, source: &str) -> Vec<u8> {
    let mut bytes = source.as_bytes().to_vec();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=bytes.len());
        let end = bytes.len().min(start + rng.usize(..3));
        let piece = if rng.u8(..8) == 0 { &[rng.u8(..)] } else { PIECES[rng.usize(..PIECES.len())].as_bytes() };
        let only_cuts = end > start && !start.is_multiple_of(2);
        if only_cuts {
            bytes.drain(start..end);
        } else {
            bytes.splice(start..end, piece.iter().copied());
        }
    }
    bytes
}
