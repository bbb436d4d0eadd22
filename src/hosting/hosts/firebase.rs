//! Firebase Hosting: redirects, then files, then rewrites.

use std::path::Path;

use percent_encoding::percent_decode_str;

use super::{ConfigLoader, Host, HostMarker, HostProfile, ignore_file};
use crate::document::Place;
use crate::hosting::HostChoice;
use crate::hosting::answer::{Answer, Reply, ReplyCause, Request, UnknownAnswer};
use crate::hosting::config::{ConfigFile, Setting, Syntax};
use crate::hosting::fix::{self, DropCheck, HeaderAdvice, RequiredHeader, RuleScope};
use crate::hosting::folder::PublishedFolder;
use crate::hosting::headers::{HeaderLine, Headers};
use crate::hosting::patterns::{Pattern, RuleList, glob};
use crate::hosting::tree::FileTree;

pub static PROFILE: HostProfile = HostProfile {
    choice: HostChoice::Firebase,
    title: "Firebase",
    domains: &[".web.app", ".firebaseapp.com"],
    markers,
    load,
};

/// One file can hold several sites, or none.
fn sites(settings: &Setting) -> &[Setting] {
    settings.get("hosting").map_or(&[], Setting::one_or_many)
}

fn markers(tree: &FileTree, folder: &Path) -> Vec<HostMarker> {
    let Some(file) = tree.first_of(folder, &["firebase.json"]) else { return Vec::new() };
    match super::parse_quietly(tree, &file, Syntax::JsonWithComments) {
        Some(settings) => {
            sites(&settings).iter().map(|site| HostMarker::new(tree, &file, folder, site.text("public"))).collect()
        }
        None => vec![HostMarker::new(tree, &file, folder, None)],
    }
}

#[derive(Default)]
struct Firebase {
    /// The file, and this site's part of it.
    config: Option<(ConfigFile, Setting)>,
    redirects: RuleList<Rule>,
    rewrites: RuleList<Rule>,
    headers: RuleList<Vec<HeaderLine>>,
    ignored: RuleList<Place>,
    clean_urls: bool,
    trailing_slash: Option<bool>,
}

struct Rule {
    /// A rewrite to a function or to Cloud Run has no destination.
    destination: Option<String>,
    status: u16,
    place: Place,
}

fn load(loader: &mut ConfigLoader) -> Box<dyn Host> {
    loader.report_foreign_files(
        "Firebase",
        "Move its rules into firebase.json, or pass --host if the site is served elsewhere.",
    );
    let mut firebase = Firebase::default();
    if let Some((file, settings)) = loader.parse(&loader.base.join("firebase.json"), Syntax::JsonWithComments) {
        let public = |site: &Setting| loader.tree.resolve(loader.base, site.text("public")?);
        let own = sites(&settings).iter().find(|site| public(site).as_ref() == Some(&loader.folder.root));
        if let Some(site) = own.or(sites(&settings).first()) {
            firebase.configure(loader, &file, site);
            firebase.config = Some((file, site.clone()));
        }
    }
    Box::new(firebase)
}

/// A rule's pattern and its place. A rule that has none is reported.
fn read_source(loader: &mut ConfigLoader, file: &ConfigFile, rule: &Setting) -> Option<(Pattern, Place)> {
    if let Some(source) = rule.get("source").or(rule.get("glob")) {
        let pattern = glob::parse(source.as_text().unwrap_or_default());
        return Some((pattern, file.place(source.span.clone())));
    }
    if let Some(regex) = rule.get("regex") {
        let pattern = Pattern::of_regex(regex.as_text().unwrap_or_default());
        return Some((pattern, file.place(regex.span.clone())));
    }
    let help = "Give it a `source` or a `regex`.";
    loader.report(file.problem(rule.span.clone(), "Firebase refuses a rule that names no path", help));
    None
}

impl Firebase {
    fn configure(&mut self, loader: &mut ConfigLoader, file: &ConfigFile, site: &Setting) {
        self.clean_urls = site.flag("cleanUrls") == Some(true);
        self.trailing_slash = site.flag("trailingSlash");
        let destination = |rule: &Setting| rule.text("destination").map(String::from);
        for rule in site.list("redirects") {
            let Some((pattern, place)) = read_source(loader, file, rule) else { continue };
            let status = rule.status("type").unwrap_or(301);
            self.redirects.push(pattern, Rule { destination: destination(rule), status, place });
        }
        for rule in site.list("rewrites") {
            let Some((pattern, place)) = read_source(loader, file, rule) else { continue };
            self.rewrites.push(pattern, Rule { destination: destination(rule), status: 200, place });
        }
        for rule in site.list("headers") {
            let Some((pattern, _)) = read_source(loader, file, rule) else { continue };
            self.headers.push(pattern, HeaderLine::of_pairs(file, rule.list("headers")));
        }
        for line in site.list("ignore") {
            if let Some(pattern) = line.as_text().filter(|pattern| !pattern.starts_with('!')) {
                self.ignored.push(glob::parse(pattern), file.place(line.span.clone()));
            }
        }
    }

    /// A file, or a redirect to the path that `cleanUrls` and `trailingSlash` ask for.
    fn find(&self, folder: &PublishedFolder, request: &Request) -> Option<Reply> {
        let path = request.decoded();
        let redirect_to = |preferred: &str| Some(Reply::canonical_redirect(301, request, preferred));
        if folder.has(&path) {
            if self.clean_urls
                && let Some(page) = path.strip_suffix(".html")
            {
                return redirect_to(&self.clean_url(page));
            }
            return Some(Reply::file(path));
        }
        let stem = path.trim_end_matches('/');
        let has_slash = path.ends_with('/');
        let index = format!("{stem}/index.html");
        if folder.has(&index) {
            let needs_slash = stem.is_empty() || self.trailing_slash.unwrap_or(has_slash || !self.clean_urls);
            return match (has_slash, needs_slash) {
                (false, true) => redirect_to(&format!("{stem}/")),
                (true, false) => redirect_to(stem),
                _ => Some(Reply::file(index)),
            };
        }
        let page = format!("{stem}.html");
        if !self.clean_urls || !folder.has(&page) || (has_slash && self.trailing_slash.is_none()) {
            return None;
        }
        let needs_slash = self.trailing_slash == Some(true);
        if stem.ends_with("/index") || has_slash != needs_slash {
            return redirect_to(&self.clean_url(stem));
        }
        Some(Reply::file(page))
    }

    /// The URL of a page under `cleanUrls`, from its file's path without `.html`.
    fn clean_url(&self, page: &str) -> String {
        let stem = page.strip_suffix("/index").unwrap_or(page);
        if self.trailing_slash == Some(true) { format!("{stem}/") } else { stem.into() }
    }

    fn route(&self, folder: &PublishedFolder, request: &Request) -> Answer {
        let path = request.decoded();
        if let Some(found) = self.redirects.first(&path)? {
            let rule = found.rule;
            let template = rule.destination.as_deref().unwrap_or("/");
            let mut destination = found.captures.fill(template);
            // An empty `:rest*` takes its slash with it.
            if template.ends_with('*') && destination.len() > 1 && destination.ends_with('/') {
                destination.pop();
            }
            let advice = "On Firebase a redirect beats a file of the same name. Narrow its source, or remove it.";
            let cause = ReplyCause::rule(&rule.place, "this rule redirects it", advice);
            return Ok(Reply::redirect(rule.status, request, &destination).because(cause));
        }
        if let Some(reply) = self.find(folder, request) {
            return Ok(reply);
        }
        let Some(found) = self.rewrites.first(&path)? else { return Ok(Reply::missing(&path)) };
        let Some(destination) = &found.rule.destination else {
            let effect = "hands it to a function, and no code is run here";
            return Err(UnknownAnswer::by_rule(&found.rule.place, effect, found.specificity));
        };
        let file = request.rewritten(destination)?.decoded();
        let cause = ReplyCause::rule(
            &found.rule.place,
            "this rule rewrites it",
            "Add the file, or correct the URL or the rule.",
        );
        let reply = Reply::file_or_missing(folder.plain_file(&file), &file).because(cause);
        Ok(if found.is_exact() { reply } else { reply.for_lack_of(&path) })
    }
}

impl Host for Firebase {
    fn answer(&self, folder: &PublishedFolder, request: &Request) -> Answer {
        let mut reply = self.route(folder, request)?;
        reply.headers = Headers::default().with_content_type(reply.served_file(), Some("text/html"));
        for found in self.headers.matching(&request.decoded()) {
            reply.headers.replace(found?.rule);
        }
        Ok(reply)
    }

    fn header_advice(&self, required: RequiredHeader, scopes: &[RuleScope]) -> Option<HeaderAdvice> {
        let escape = |path: &str| glob::escape(&percent_decode_str(path).decode_utf8_lossy());
        let sources = scopes.iter().map(|scope| scope.pattern(escape, "**")).collect();
        Some(fix::json_header_advice(
            self.config.as_ref().map(|(file, site)| (file, site)),
            "firebase.json",
            required,
            sources,
        ))
    }

    /// A pattern is compared with each file's whole path, so the usual `**/.*` spares what is inside `.well-known`.
    fn drops(&self, _: &PublishedFolder, file: &str) -> DropCheck {
        let Some(found) = self.ignored.first(file)? else { return Ok(None) };
        let line = found.rule;
        let help = format!("Narrow that pattern of `ignore` in {}, or remove it.", line.document.address.uri);
        Ok(Some(ignore_file::dropped_by(line, help)))
    }
}
