//! Header rules, and the headers that a host sends by itself.

use reqwest::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};

use super::config::{ConfigFile, Setting};
use crate::document::Place;

/// The headers of a predicted reply, with the lines of hosting files that set them.
#[derive(Clone, Debug, Default)]
pub struct Headers {
    pub map: HeaderMap,
    /// The lines that set or removed a header.
    lines: Vec<(HeaderName, Place)>,
    /// The reason why the real `Access-Control-Allow-Origin` may differ from the one in `map`.
    pub doubt: Option<String>,
}

/// One line of a header rule. No value means that it removes the header.
#[derive(Clone, Debug)]
pub struct HeaderLine {
    pub name: HeaderName,
    pub value: Option<HeaderValue>,
    pub place: Place,
}

impl HeaderLine {
    pub fn new(name: &str, value: &str, place: Place) -> Option<Self> {
        let one_line = value.split_whitespace().collect::<Vec<_>>().join(" ");
        Some(Self { name: name.trim().parse().ok()?, value: Some(one_line.parse().ok()?), place })
    }

    /// Reads `[{"key": "Name", "value": "text"}]`, the form that Vercel and Firebase use.
    pub fn of_pairs(file: &ConfigFile, pairs: &[Setting]) -> Vec<Self> {
        let line = |pair: &Setting| {
            let value = pair.get("value")?;
            Self::new(pair.text("key")?, value.as_text()?, file.place(value.span.clone()))
        };
        pairs.iter().filter_map(line).collect()
    }

    /// Reads a table from names to a value or a list of values.
    pub fn of_table(file: &ConfigFile, members: &[(Setting, Setting)]) -> Vec<Self> {
        let line = |(name, value): &(Setting, Setting)| {
            let values: Vec<&str> = value.one_or_many().iter().filter_map(Setting::as_text).collect();
            Self::new(name.as_text()?, &values.join(", "), file.place(value.span.clone()))
        };
        members.iter().filter_map(line).collect()
    }
}

impl Headers {
    /// Sets `Content-Type` by the file's extension, or to `fallback` if the extension is unknown.
    pub(super) fn with_content_type(mut self, file: Option<&str>, fallback: Option<&'static str>) -> Self {
        if let Some(media_type) = file.and_then(|file| media_type(file).or(fallback)) {
            self.map.insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
        }
        self
    }

    pub(super) fn with_open_cors(mut self) -> Self {
        self.map.insert(ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
        self
    }

    /// Applies a rule that replaces what earlier rules set. Within one rule, values add up.
    pub(super) fn replace(&mut self, rule: &[HeaderLine]) {
        for line in rule {
            self.map.remove(&line.name);
        }
        self.lines.retain(|(name, _)| self.map.contains_key(name));
        for line in rule {
            self.append(line);
        }
    }

    /// Applies a rule that replaces the host's default but adds to what other rules set. Its removals come first.
    pub(super) fn add(&mut self, rule: &[HeaderLine]) {
        for line in rule.iter().filter(|line| line.value.is_none()) {
            self.map.remove(&line.name);
            self.lines.retain(|(name, _)| *name != line.name);
            self.append(line);
        }
        for line in rule.iter().filter(|line| line.value.is_some()) {
            if self.lines(&line.name).next().is_none() {
                self.map.remove(&line.name);
            }
            self.append(line);
        }
    }

    fn append(&mut self, line: &HeaderLine) {
        // No real response has this many, and the bound keeps a huge rule cheap.
        const MAX_LINES: usize = 200;
        if self.lines.len() < MAX_LINES {
            self.lines.push((line.name.clone(), line.place.clone()));
            if let Some(value) = &line.value {
                _ = self.map.try_append(&line.name, value.clone());
            }
        }
    }

    /// The lines responsible for a header.
    pub fn lines(&self, name: &HeaderName) -> impl Iterator<Item = &Place> {
        self.lines.iter().filter(move |(line_name, _)| line_name == name).map(|(_, place)| place)
    }

    /// All of a header's values, joined as a client sees them.
    pub fn joined(&self, name: &HeaderName) -> Option<String> {
        let values: Vec<_> =
            self.map.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        (!values.is_empty()).then(|| values.join(", "))
    }
}

/// The types on which the hosts agree, for the files that catalogs point to.
fn media_type(file: &str) -> Option<&'static str> {
    let (_, extension) = file.rsplit('/').next()?.rsplit_once('.')?;
    Some(match extension.to_ascii_lowercase().as_str() {
        "json" | "map" => "application/json",
        "jsonld" => "application/ld+json",
        "geojson" => "application/geo+json",
        "webmanifest" => "application/manifest+json",
        "html" | "htm" => "text/html",
        "txt" => "text/plain",
        "md" | "markdown" => "text/markdown",
        "yaml" | "yml" => "text/yaml",
        "xml" => "application/xml",
        "csv" => "text/csv",
        "css" => "text/css",
        "js" | "mjs" => "text/javascript",
        "pdf" => "application/pdf",
        "zip" => "application/zip",
        "gz" => "application/gzip",
        "png" => "image/png",
        "svg" => "image/svg+xml",
        _ => return None,
    })
}
