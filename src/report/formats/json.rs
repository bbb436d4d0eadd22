//! The JSON and JSON Lines reports. `schemas/report.json` describes them.

use std::io::{self, Write};

use serde::Serialize;

use super::Writer;
use crate::report::{Report, Summary};
use crate::text::is_control;

/// JSON that is as harmless in a terminal or a CI log as it is to a parser.
pub fn encode(value: &impl Serialize) -> io::Result<String> {
    Ok(escape_controls(serde_json::to_string(value)?))
}

/// As [`encode`], with line breaks and indentation.
pub fn encode_pretty(value: &impl Serialize) -> io::Result<String> {
    Ok(escape_controls(serde_json::to_string_pretty(value)?))
}

/// Escapes what JSON allows in a string, but a terminal or a CI runner would act on.
fn escape_controls(text: String) -> String {
    let is_raw = |c: char| c != '\n' && is_control(c);
    if !text.contains("##[") && !text.contains(is_raw) {
        return text;
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_raw(c) || (c == '[' && escaped.ends_with("##")) {
            escaped += &format!("\\u{:04x}", c as u32)
        } else {
            escaped.push(c)
        }
    }
    escaped
}

#[derive(Default)]
pub struct Json {
    started: bool,
}

impl Writer for Json {
    fn target(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        if self.started {
            out.write_all(b",")?;
        } else {
            out.write_all(b"{\n  \"version\": 1,\n  \"targets\": [")?;
            self.started = true;
        }
        for line in encode_pretty(report)?.lines() {
            write!(out, "\n    {line}")?;
        }
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "\n  ],\n  \"summary\": {}\n}}", encode_pretty(summary)?.replace('\n', "\n  "))
    }
}

pub struct Lines;

impl Writer for Lines {
    fn target(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", encode(report)?)
    }

    fn finish(&mut self, _: &Summary, _: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }
}
