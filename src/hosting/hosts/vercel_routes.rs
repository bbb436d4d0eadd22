//! The rules of vercel.json, as the one list of routes that Vercel makes of them.

use super::ConfigLoader;
use crate::document::Place;
use crate::hosting::answer::Request;
use crate::hosting::config::{ConfigFile, Setting};
use crate::hosting::headers::HeaderLine;
use crate::hosting::patterns::vercel_source::{self, SourceError};
use crate::hosting::patterns::{Pattern, RuleList, Undecided};

/// Vercel's own limit is 16 for each of `has` and `missing`.
const MAX_CONDITIONS: usize = 32;

/// The routes that are tried before Vercel looks for a file, and those that are tried if it finds none.
#[derive(Default)]
pub struct Phases {
    pub before_files: RuleList<Route>,
    pub after_files: RuleList<Route>,
}

/// A redirect, a rewrite or a header rule.
pub struct Route {
    /// The conditions that must all hold.
    has: Vec<Condition>,
    /// The conditions of which none may hold.
    missing: Vec<Condition>,
    pub destination: Option<String>,
    /// Whether the destination is another service of the project.
    pub is_service: bool,
    pub status: Option<u16>,
    pub headers: Vec<HeaderLine>,
    /// Whether later routes are still tried after this one.
    pub continues: bool,
    pub place: Place,
}

/// An item of `has` or `missing`.
struct Condition {
    kind: String,
    key: String,
    value: Option<Pattern>,
}

impl Phases {
    pub fn read(loader: &mut ConfigLoader, file: &ConfigFile, settings: &Setting) -> Self {
        let mut phases = Self::default();
        phases.read_legacy_routes(file, settings.list("routes"));
        for rule in settings.list("redirects") {
            let Some((pattern, mut route)) = read_rule(loader, file, rule) else { continue };
            route.status = Some(match rule.flag("permanent") {
                Some(true) => 308,
                Some(false) => 307,
                None => rule.status("statusCode").unwrap_or(308),
            });
            phases.before_files.push(pattern, route);
        }
        for rule in settings.list("headers") {
            let Some((pattern, mut route)) = read_rule(loader, file, rule) else { continue };
            route.headers = HeaderLine::of_pairs(file, rule.list("headers"));
            route.continues = true;
            phases.before_files.push(pattern, route);
        }
        for rule in settings.list("rewrites") {
            let Some((pattern, mut route)) = read_rule(loader, file, rule) else { continue };
            route.status = rule.status("statusCode");
            phases.after_files.push(pattern, route);
        }
        phases
    }

    /// Reads the older `routes`, in which a route beats a file up to `{"handle": "filesystem"}`.
    fn read_legacy_routes(&mut self, file: &ConfigFile, rules: &[Setting]) {
        let mut phase = Some(&mut self.before_files);
        let mut after_files = Some(&mut self.after_files);
        for rule in rules {
            // The routes after any other handle, such as `error`, are not modelled.
            if let Some(handle) = rule.text("handle") {
                phase = if handle == "filesystem" { after_files.take() } else { None };
            }
            if let Some(phase) = &mut phase
                && let Some((pattern, route)) = read_legacy_route(file, rule)
            {
                phase.push(pattern, route);
            }
        }
    }
}

/// Reads what redirects, header rules and rewrites have in common. A rule that Vercel refuses is reported.
fn read_rule(loader: &mut ConfigLoader, file: &ConfigFile, rule: &Setting) -> Option<(Pattern, Route)> {
    let source = rule.get("source").unwrap_or(rule);
    match source.as_text().ok_or(SourceError::Missing).and_then(vercel_source::parse) {
        Ok(pattern) => Some((pattern, Route::new(rule, rule.get("destination"), file.place(source.span.clone())))),
        Err(error) => {
            let help = "Correct it: the deploy fails as it is.";
            loader.report(file.problem(source.span.clone(), format!("Vercel refuses this rule: {error}"), help));
            None
        }
    }
}

/// Returns `None` for an item of `routes` that has no source or does not apply to GET.
fn read_legacy_route(file: &ConfigFile, rule: &Setting) -> Option<(Pattern, Route)> {
    let source = rule.get("src").or(rule.get("source"))?;
    let is_get = |method: &Setting| method.as_text().is_some_and(|method| method.eq_ignore_ascii_case("GET"));
    if rule.get("methods").is_some_and(|methods| !methods.items().iter().any(is_get)) {
        return None;
    }
    let destination = rule.get("dest").or(rule.get("destination"));
    let mut route = Route::new(rule, destination, file.place(source.span.clone()));
    route.headers = HeaderLine::of_table(file, rule.table("headers"));
    route.status = rule.status("status");
    route.continues = rule.flag("continue") == Some(true);
    if let Some(location) = route.headers.iter().find(|line| line.name == "location") {
        route.destination = location.value.as_ref().and_then(|value| value.to_str().ok()).map(String::from);
    }
    let mut pattern = Pattern::of_regex(source.as_text().unwrap_or_default());
    if rule.flag("caseSensitive") != Some(true) {
        pattern = pattern.in_any_case();
    }
    Some((pattern, route))
}

impl Route {
    fn new(rule: &Setting, destination: Option<&Setting>, place: Place) -> Self {
        Self {
            has: rule.list("has").iter().map(Condition::new).collect(),
            missing: rule.list("missing").iter().map(Condition::new).collect(),
            destination: destination.map(|destination| destination.as_text().unwrap_or_default().into()),
            is_service: destination.is_some_and(Setting::is_table),
            status: None,
            headers: Vec::new(),
            continues: false,
            place,
        }
    }

    pub fn applies(&self, request: &Request) -> Result<bool, Undecided> {
        if self.has.len() + self.missing.len() > MAX_CONDITIONS {
            return Err(Undecided);
        }
        for condition in &self.has {
            if !condition.holds(request)? {
                return Ok(false);
            }
        }
        for condition in &self.missing {
            if condition.holds(request)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Condition {
    fn new(item: &Setting) -> Self {
        let text = |name| item.text(name).unwrap_or_default().to_owned();
        Self { kind: text("type"), key: text("key"), value: item.get("value").map(value_pattern) }
    }

    /// An agent sends no cookie, and few headers.
    fn holds(&self, request: &Request) -> Result<bool, Undecided> {
        let sent = match (self.kind.as_str(), self.key.to_lowercase().as_str()) {
            ("host", _) | ("header", "host") => Some(request.domain.clone()),
            ("query", _) => request.parameter(&self.key),
            ("header", "accept") => Some("application/json, */*;q=0.1".into()),
            ("header", "user-agent") => Some("agent".into()),
            ("header", "origin") => Some("https://agent.invalid".into()),
            _ => None,
        };
        let Some(sent) = sent else { return Ok(false) };
        match &self.value {
            Some(pattern) => Ok(pattern.find(&sent)?.is_some()),
            None => Ok(true),
        }
    }
}

/// A condition's value is a regular expression or a table of tests, of which only `re` and `eq` are modelled.
fn value_pattern(value: &Setting) -> Pattern {
    if let Some(regex) = value.as_text().or(value.text("re")) {
        Pattern::of_regex(regex)
    } else if let Some(text) = value.text("eq") {
        Pattern::exact(text)
    } else {
        Pattern::undecided()
    }
}
