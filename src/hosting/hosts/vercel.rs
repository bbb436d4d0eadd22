//! Vercel: redirects and headers, then files and functions, then rewrites.

use std::path::Path;

use serde_json::Value;

use super::ignore_file::IgnoreFile;
use super::vercel_routes::{Phases, Route};
use super::{ConfigLoader, Host, HostMarker, HostProfile};
use crate::hosting::HostChoice;
use crate::hosting::answer::{Answer, Reply, ReplyCause, Request, UnknownAnswer, has_domain};
use crate::hosting::config::{ConfigFile, Setting, Syntax};
use crate::hosting::fix::{self, DropCheck, HeaderAdvice, RequiredHeader, RuleScope};
use crate::hosting::folder::PublishedFolder;
use crate::hosting::headers::{HeaderLine, Headers};
use crate::hosting::patterns::{RuleList, Undecided, vercel_source};
use crate::hosting::routes::{self, Routes};
use crate::hosting::tree::FileTree;

pub static PROFILE: HostProfile =
    HostProfile { choice: HostChoice::Vercel, title: "Vercel", domains: &[".vercel.app"], markers, load };

const FUNCTIONS: &[&str] = &["js", "ts", "mjs", "mts", "cjs", "tsx", "py", "go", "rb", "rs"];
/// The most rewrites that are followed for one request.
const MAX_REWRITES: usize = 16;

fn markers(tree: &FileTree, folder: &Path) -> Vec<HostMarker> {
    let Some(file) = tree.first_of(folder, &["vercel.json", "vercel.toml", "vercel.ts"]) else { return Vec::new() };
    let settings = super::parse_quietly(tree, &file, syntax_of(&file));
    vec![HostMarker::new(tree, &file, folder, settings.as_ref().and_then(|settings| settings.text("outputDirectory")))]
}

fn syntax_of(file: &Path) -> Syntax {
    if file.ends_with("vercel.toml") { Syntax::Toml } else { Syntax::Json }
}

struct Vercel {
    config: Option<(ConfigFile, Setting)>,
    phases: Phases,
    functions: Routes,
    clean_urls: bool,
    trailing_slash: Option<bool>,
    ignored: Option<IgnoreFile>,
}

fn load(loader: &mut ConfigLoader) -> Box<dyn Host> {
    let ConfigLoader { tree, base, .. } = *loader;
    let path = tree.first_of(base, &["vercel.json", "vercel.toml"]).unwrap_or_else(|| base.join("vercel.json"));
    let help = format!("Move its rules into {}, or pass --host if the site is served elsewhere.", tree.name(&path));
    loader.report_foreign_files("Vercel", &help);
    if let Some(file) = tree.script(base, "middleware") {
        loader.code_first.add_middleware(tree, file);
    }
    if let Some(file) = tree.script(base, "vercel") {
        loader.code_first.add_catch_all(file);
    }
    let config = loader.parse(&path, syntax_of(&path));
    let settings = config.as_ref().map(|(_, settings)| settings);
    let phases = match &config {
        Some((file, settings)) => Phases::read(loader, file, settings),
        None => Phases::default(),
    };
    let builds = settings.map(|settings| settings.list("builds")).unwrap_or_default();
    Box::new(Vercel {
        phases,
        functions: function_routes(tree, base, &path, builds),
        clean_urls: settings.and_then(|settings| settings.flag("cleanUrls")) == Some(true),
        trailing_slash: settings.and_then(|settings| settings.flag("trailingSlash")),
        ignored: IgnoreFile::load(loader, &base.join(".vercelignore")),
        config,
    })
}

fn function_routes(tree: &FileTree, base: &Path, config: &Path, builds: &[Setting]) -> Routes {
    let mut functions = Routes::default();
    let api = base.join("api");
    // A function answers both without and with its file's extension.
    functions.add_folder(tree, &api, |file| Some(format!("api/{}", routes::named_route(file, FUNCTIONS)?)));
    functions.add_folder(tree, &api, |file| {
        let is_function = routes::named_route(file, FUNCTIONS).is_some();
        is_function.then(|| format!("api/{file}"))
    });
    for build in builds {
        // A builder other than the static one makes functions and files that only it knows.
        if build.text("use").is_some_and(|builder| !builder.ends_with("/static")) {
            let single_source = build.text("src").filter(|source| !source.contains('*'));
            let file = single_source.and_then(|source| tree.resolve(base, source));
            functions.add_catch_all(file.unwrap_or_else(|| config.into()));
        }
    }
    functions
}

/// A request on its way through the routes.
struct RoutingState<'a> {
    request: Request,
    header_rules: Vec<&'a [HeaderLine]>,
    cause: Option<ReplyCause>,
    absent: Vec<String>,
}

impl Vercel {
    /// The path that `cleanUrls` and `trailingSlash` redirect to, whether or not a file is there.
    fn preferred_path(&self, path: &str) -> Option<String> {
        let bare = path.strip_suffix('/').unwrap_or(path);
        if self.clean_urls
            && let Some(page) = ["/index.html", "/index", ".html"].iter().find_map(|ending| bare.strip_suffix(ending))
        {
            return Some(if self.trailing_slash == Some(true) { format!("{page}/") } else { page.into() });
        }
        let adds_slash = self.trailing_slash?;
        let is_well_known = bare == "/.well-known" || bare.starts_with("/.well-known/");
        if bare.is_empty() || (adds_slash && is_well_known) {
            return None;
        }
        let has_extension = bare.rsplit('/').next().is_some_and(|name| name.contains('.'));
        let preferred = if adds_slash && !has_extension { format!("{bare}/") } else { bare.into() };
        (preferred != path).then_some(preferred)
    }

    fn find(&self, folder: &PublishedFolder, request: &Request) -> Result<Option<Reply>, UnknownAnswer> {
        let path = request.decoded();
        let is_served = |file: &String| self.clean_urls || *file != format!("{}.html", path.trim_end_matches('/'));
        // A function's source is not served, even when the project's root is published.
        let function = self.functions.answer(&folder.tree, &path);
        let is_source = path.starts_with("/api/") && routes::without_extension(&path, FUNCTIONS).is_some();
        match (folder.plain_file(&path).filter(is_served), function) {
            (Some(_), Some(function)) if is_source => Err(function),
            (Some(file), _) => Ok(Some(Reply::file(file))),
            (None, Some(function)) => Err(function),
            (None, None) => Ok(None),
        }
    }

    fn route<'a>(&'a self, folder: &PublishedFolder, state: &mut RoutingState<'a>) -> Answer {
        if let Some(path) = self.preferred_path(&state.request.decoded()) {
            return Ok(Reply::canonical_redirect(308, &state.request, &path));
        }
        let advice = "On Vercel this rule beats a file of the same name. Narrow its source, or remove it.";
        let mut next = 0;
        while let Some(step) = state.step(&self.phases.before_files, &mut next, advice)? {
            match step {
                Step::Reply(reply) => return Ok(*reply),
                Step::Rewritten { continues: false } => break,
                Step::Rewritten { continues: true } => {}
            }
        }
        next = 0;
        for _ in 0..MAX_REWRITES {
            if let Some(reply) = self.find(folder, &state.request)? {
                return Ok(reply);
            }
            let path = state.request.decoded();
            state.absent.push(path.clone());
            match state.step(&self.phases.after_files, &mut next, "Add the file, or correct the URL or the rule.")? {
                Some(Step::Reply(reply)) => return Ok(*reply),
                Some(Step::Rewritten { .. }) => {}
                None => return Ok(Reply::refused(404, &path)),
            }
        }
        Err(Undecided.into())
    }
}

/// What a route did to a request.
enum Step {
    Reply(Box<Reply>),
    Rewritten { continues: bool },
}

impl<'a> RoutingState<'a> {
    /// Takes the routes from `next` on, up to one that does more than add headers.
    fn step(
        &mut self,
        routes: &'a RuleList<Route>,
        next: &mut usize,
        advice: &'static str,
    ) -> Result<Option<Step>, UnknownAnswer> {
        let request = self.request.clone();
        for found in routes.matching(&request.path) {
            let found = found?;
            let route = found.rule;
            if found.position < *next || !route.applies(&request)? {
                continue;
            }
            *next = found.position + 1;
            self.header_rules.push(&route.headers);
            let destination = route.destination.as_ref().map(|destination| found.captures.fill(destination));
            // A rule for this very path says more than a build that might write it.
            if found.is_exact() && (destination.is_some() || route.status.is_some()) {
                self.absent.retain(|absent| *absent != request.decoded());
            }
            let cause = |effect| Some(ReplyCause::rule(&route.place, effect, advice));
            if let Some(status @ 400..) = route.status {
                self.cause = cause("this rule answers with an error");
                return Ok(Some(Step::Reply(Box::new(Reply::refused(status, &request.decoded())))));
            }
            let Some(destination) = destination else {
                if route.continues {
                    continue;
                }
                return Ok(None);
            };
            if let Some(status @ 300..400) = route.status {
                self.cause = cause("this rule redirects it");
                return Ok(Some(Step::Reply(Box::new(Reply::redirect(status, &request, &destination)))));
            }
            if has_domain(&destination) || route.is_service {
                return Err(UnknownAnswer::by_rule(&route.place, "proxies it to another server", found.specificity));
            }
            self.request = request.rewritten(&destination)?;
            if self.request.path != request.path {
                self.cause = cause("this rule rewrites it");
            }
            return Ok(Some(Step::Rewritten { continues: route.continues }));
        }
        Ok(None)
    }
}

impl Host for Vercel {
    fn answer(&self, folder: &PublishedFolder, request: &Request) -> Answer {
        let mut state =
            RoutingState { request: request.clone(), header_rules: Vec::new(), cause: None, absent: Vec::new() };
        let mut reply = self.route(folder, &mut state)?;
        let mut headers = Headers::default().with_content_type(reply.served_file(), Some("application/octet-stream"));
        if reply.served_file().is_some() {
            headers = headers.with_open_cors();
        }
        for rule in state.header_rules {
            headers.replace(rule);
        }
        reply.headers = headers;
        reply.cause = state.cause;
        reply.absent = state.absent;
        Ok(reply)
    }

    fn header_advice(&self, required: RequiredHeader, scopes: &[RuleScope]) -> Option<HeaderAdvice> {
        let sources = scopes.iter().map(|scope| scope.pattern(vercel_source::escape_path, "(.*)")).collect();
        let config = self.config.as_ref().map(|(file, settings)| (file, settings));
        let mut advice = match config {
            Some((file, _)) if file.name().ends_with(".toml") => toml_header_advice(file, required, sources),
            _ => fix::json_header_advice(config, "vercel.json", required, sources),
        };
        // `routes` is the older form, which Vercel has long refused to mix with `headers`.
        let has_routes = config.is_some_and(|(_, settings)| settings.get("routes").is_some());
        if has_routes {
            advice.fix = None;
        }
        Some(advice)
    }

    fn has_only_middleware(&self) -> bool {
        true
    }

    fn drops(&self, _: &PublishedFolder, file: &str) -> DropCheck {
        self.ignored.as_ref().map_or(Ok(None), |ignored| ignored.drops(file))
    }
}

fn toml_header_advice(file: &ConfigFile, required: RequiredHeader, sources: Vec<String>) -> HeaderAdvice {
    let (key, value) = required.name_and_value();
    let table = |source: &String| {
        let source = Value::from(source.as_str());
        format!("[[headers]]\nsource = {source}\nheaders = [{{ key = \"{key}\", value = \"{value}\" }}]\n")
    };
    let lines = sources.iter().map(table).collect::<Vec<_>>().join("\n");
    let rules = sources.iter().map(|source| fix::header_rule(required, source)).collect();
    let fix = fix::append_header_tables(file, &lines, rules);
    HeaderAdvice { destination: file.name().into(), lines: lines.trim_end().into(), fix }
}
