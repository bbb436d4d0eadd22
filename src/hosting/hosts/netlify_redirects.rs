//! Netlify's redirect rules, from `_redirects` and from netlify.toml.

use super::ConfigLoader;
use crate::document::Place;
use crate::hosting::answer::{Request, has_domain, split_domain};
use crate::hosting::config::{ConfigFile, Setting};
use crate::hosting::patterns::{Captures, Pattern, RuleList};

/// A rule that redirects, rewrites, proxies or refuses a request, depending on its status and destination.
pub struct Redirect {
    /// The start of the URL, for a rule that names a domain.
    origin: Option<String>,
    /// Query parameters that must be there, each with a value or a placeholder.
    query: Vec<(String, String)>,
    /// The names of its conditions, in lower case.
    conditions: Vec<String>,
    pub destination: String,
    pub status: u16,
    pub is_forced: bool,
    pub place: Place,
}

/// Whether a rule's conditions hold for an agent's request.
#[derive(PartialEq, Eq)]
pub enum Applies {
    Yes,
    /// The rule applies to some agents, depending on their country or their role.
    ToSome,
    No,
}

impl Redirect {
    fn new(source: &str, destination: &str, place: Place) -> Self {
        Self {
            origin: origin_of(source),
            query: Vec::new(),
            conditions: Vec::new(),
            destination: destination.into(),
            status: 301,
            is_forced: false,
            place,
        }
    }

    /// Agents send no cookie and no language. Placeholders in the query join the `captures`.
    pub fn applies(&self, request: &Request, captures: &mut Captures) -> Applies {
        let is_elsewhere = |origin: &String| !origin.eq_ignore_ascii_case(&format!("https://{}", request.domain));
        let needs_browser = self.conditions.iter().any(|name| name == "cookie" || name == "language");
        if self.origin.as_ref().is_some_and(is_elsewhere) || needs_browser {
            return Applies::No;
        }
        for (name, wanted) in &self.query {
            match (request.parameter(name), wanted.strip_prefix(':')) {
                (Some(value), Some(placeholder)) => captures.add(placeholder, &value),
                (Some(value), None) if value == *wanted => {}
                _ => return Applies::No,
            }
        }
        let is_partial = self.conditions.iter().any(|name| name == "country" || name == "role");
        if is_partial { Applies::ToSome } else { Applies::Yes }
    }
}

fn origin_of(source: &str) -> Option<String> {
    let (scheme, _) = source.split_once(':')?;
    let (domain, _) = split_domain(source);
    Some(format!("{scheme}://{}", domain?))
}

/// A slash at the end never counts, and `/a/*` also matches `/a`.
fn source_pattern(source: &str) -> Pattern {
    let (_, path) = split_domain(source);
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let mut pattern = Pattern::default();
    let mut segments = path.split('/').filter(|segment| !segment.is_empty()).peekable();
    while let Some(segment) = segments.next() {
        match (segment.strip_suffix('*'), segment.strip_prefix(':')) {
            (Some(""), _) if segments.peek().is_none() => pattern.optional_rest("splat"),
            (Some(start), _) => {
                pattern.literal(&format!("/{start}"));
                pattern.capture("splat", ".*");
            }
            (None, Some(name)) => {
                pattern.literal("/");
                pattern.capture(name, "[^/]+");
            }
            (None, None) => pattern.literal(&format!("/{segment}")),
        }
    }
    pattern.with_optional_slash()
}

pub fn read_lines(loader: &mut ConfigLoader, file: &ConfigFile, rules: &mut RuleList<Redirect>) {
    for (line, span) in file.lines() {
        let words: Vec<&str> = line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
        match parse_line(&words, file.place(span.clone())) {
            Ok((source, rule)) => rules.push(source_pattern(source), rule),
            Err(why) => {
                let help = "Write `/from /to`, then optionally a status, with `!` to force it.";
                loader.report(file.problem(span, format!("Netlify ignores this line: {why}"), help));
            }
        }
    }
}

/// Why Netlify ignores a line of `_redirects`.
#[derive(Debug, thiserror::Error)]
enum RedirectError {
    #[error("it is empty")]
    Empty,
    #[error("it has no destination that starts with / or https://")]
    NoDestination,
    #[error("the word after the destination is no status")]
    Status,
}

/// Parses `/from [name=value]... /to [status[!]] [Condition=value]...` into the source and the rule.
fn parse_line<'a>(words: &[&'a str], place: Place) -> Result<(&'a str, Redirect), RedirectError> {
    let (source, rest) = words.split_first().ok_or(RedirectError::Empty)?;
    let mut rule;
    let after_destination;
    if let Some(at) = rest.iter().position(|word| word.starts_with('/') || has_domain(word)) {
        rule = Redirect::new(source, rest[at], place);
        rule.query = pairs(&rest[..at]).map(|(name, value)| (name.into(), value.into())).collect();
        after_destination = &rest[at + 1..];
    } else if rest.first().is_some_and(|status| status.starts_with("200")) {
        // A role rule may leave out a destination that is the source again.
        rule = Redirect::new(source, &source.replace('*', ":splat"), place);
        after_destination = rest;
    } else {
        return Err(RedirectError::NoDestination);
    }
    if let Some(word) = after_destination.first() {
        let Ok(status @ 200..600) = word.trim_end_matches('!').parse::<u16>() else {
            return Err(RedirectError::Status);
        };
        rule.status = status;
        rule.is_forced = word.ends_with('!');
    }
    rule.conditions = pairs(after_destination).map(|(name, _)| name.to_lowercase()).collect();
    Ok((source, rule))
}

/// The words that have the form `name=value`.
fn pairs<'a>(words: &[&'a str]) -> impl Iterator<Item = (&'a str, &'a str)> {
    words.iter().filter_map(|word| word.split_once('='))
}

pub fn read_tables(loader: &mut ConfigLoader, file: &ConfigFile, settings: &Setting, rules: &mut RuleList<Redirect>) {
    if let Some(table) = settings.get("redirects").filter(|setting| !setting.is_list()) {
        loader.report(file.problem(
            table.span.clone(),
            "Netlify refuses redirects that are no list",
            "Write [[redirects]], with double brackets.",
        ));
    }
    for table in settings.list("redirects") {
        let (Some(from), Some(destination)) = (table.get("from"), table.text("to")) else {
            loader.report(file.problem(
                table.span.clone(),
                "Netlify ignores this redirect",
                "Give it both `from` and `to`.",
            ));
            continue;
        };
        let source = from.as_text().unwrap_or_default();
        let mut rule = Redirect::new(source, destination, file.place(from.span.clone()));
        let text = |setting: &Setting| setting.as_text().unwrap_or_default().to_owned();
        rule.query = table.table("query").iter().map(|(name, value)| (text(name), text(value))).collect();
        rule.conditions = table.table("conditions").iter().map(|(name, _)| text(name).to_lowercase()).collect();
        rule.status = table.status("status").unwrap_or(301);
        rule.is_forced = table.flag("force") == Some(true);
        rules.push(source_pattern(source), rule);
    }
}
