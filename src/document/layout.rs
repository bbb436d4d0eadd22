//! Writes new JSON in the manner of a file that is already there.

use serde_json::{Map, Value};

/// The line ends, the indentation and the order of members with which JSON is written.
pub struct Layout<'a> {
    line_end: &'static str,
    /// One level of indentation.
    step: &'a str,
    /// Members with these names come first, in this order.
    order: &'a [&'a str],
}

/// The line end that a text uses.
pub fn line_end(text: &str) -> &'static str {
    ["\r\n", "\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n")
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a str, order: &'a [&'a str]) -> Self {
        let lines = text.split(['\r', '\n']).filter(|line| !line.trim_ascii().is_empty());
        let step =
            lines.map(|line| &line[..line.len() - line.trim_ascii_start().len()]).find(|indent| !indent.is_empty());
        Self { line_end: line_end(text), step: step.unwrap_or("  "), order }
    }

    /// A whole new file.
    pub fn file(value: &Value, order: &'a [&'a str]) -> String {
        Self::of("", order).render(value, Some("")) + "\n"
    }

    /// A value on one line.
    pub fn line(value: &Value, order: &'a [&'a str]) -> String {
        Self::of("", order).render(value, None)
    }

    /// Writes a value whose line has this indentation. With `None`, it stays on one line.
    pub(super) fn render(&self, value: &Value, indent: Option<&str>) -> String {
        let deeper = indent.map(|indent| format!("{indent}{}", self.step));
        let inner = |value| self.render(value, deeper.as_deref());
        let (open, close, parts): (_, _, Vec<String>) = match value {
            Value::Array(items) if !items.is_empty() => ('[', ']', items.iter().map(inner).collect()),
            Value::Object(members) if !members.is_empty() => {
                let member = |(name, value)| format!("{}: {}", Value::from(name), inner(value));
                ('{', '}', self.in_order(members).into_iter().map(member).collect())
            }
            _ => return value.to_string(),
        };
        let end = self.line_end;
        match indent.zip(deeper.as_ref()) {
            Some((outer, inner)) => {
                format!("{open}{end}{inner}{}{end}{outer}{close}", parts.join(&format!(",{end}{inner}")))
            }
            None => format!("{open}{}{close}", parts.join(", ")),
        }
    }

    pub(super) fn in_order<'v>(&self, members: &'v Map<String, Value>) -> Vec<(&'v str, &'v Value)> {
        let mut members: Vec<_> = members.iter().map(|(name, value)| (name.as_str(), value)).collect();
        members.sort_by_key(|(name, _)| self.order.iter().position(|known| known == name).unwrap_or(usize::MAX));
        members
    }
}
