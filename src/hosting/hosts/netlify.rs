//! Netlify: functions, then files, then redirects. Only a forced rule beats a file.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::headers_file::{HeadersDialect, HeadersFile};
use super::netlify_redirects::{self, Applies, Redirect};
use super::{ConfigLoader, Host, HostMarker, HostProfile, netlify_code};
use crate::hosting::HostChoice;
use crate::hosting::answer::{Answer, Reply, ReplyCause, Request, UnknownAnswer, encode, has_domain};
use crate::hosting::config::{ConfigFile, Setting, Syntax};
use crate::hosting::fix::{self, HeaderAdvice, RequiredHeader, RuleScope};
use crate::hosting::folder::PublishedFolder;
use crate::hosting::headers::{HeaderLine, Headers};
use crate::hosting::patterns::{Pattern, RuleList, Specificity};
use crate::hosting::routes::Routes;
use crate::hosting::tree::FileTree;

pub static PROFILE: HostProfile =
    HostProfile { choice: HostChoice::Netlify, title: "Netlify", domains: &[".netlify.app"], markers, load };

fn markers(tree: &FileTree, folder: &Path) -> Vec<HostMarker> {
    let Some(file) = tree.first_of(folder, &["netlify.toml"]) else { return Vec::new() };
    let settings = super::parse_quietly(tree, &file, Syntax::Toml);
    let build = |name| settings.as_ref()?.get("build")?.text(name);
    let production = || settings.as_ref()?.get("context")?.get("production")?.text("publish");
    let base = base_folder(tree, folder, build("base"));
    let published = production().or(build("publish"));
    vec![HostMarker::new(tree, &file, &base, published)]
}

fn base_folder(tree: &FileTree, folder: &Path, base: Option<&str>) -> PathBuf {
    base.and_then(|base| tree.resolve(folder, base)).unwrap_or_else(|| folder.into())
}

struct Netlify {
    config: Option<ConfigFile>,
    headers_file: HeadersFile,
    redirects: RuleList<Redirect>,
    headers: RuleList<Vec<HeaderLine>>,
    /// The functions at their default URLs, under `/.netlify/functions`.
    functions: Routes,
}

fn load(loader: &mut ConfigLoader) -> Box<dyn Host> {
    let PublishedFolder { tree, root } = loader.folder;
    loader.report_misnamed_files("Netlify");
    let config = loader.parse(&loader.base.join("netlify.toml"), Syntax::Toml);
    let settings = config.as_ref().map(|(_, settings)| settings);
    let base = base_folder(tree, loader.base, settings.and_then(|settings| settings.get("build")?.text("base")));

    // The rules of `_redirects` and `_headers` come before those of netlify.toml. The first matching redirect wins,
    // and the last matching header.
    let mut redirects = RuleList::default();
    let folders = if base == *root { vec![root] } else { vec![root, &base] };
    for folder in folders {
        if let Some(file) = loader.read(&folder.join("_redirects")) {
            netlify_redirects::read_lines(loader, &file, &mut redirects);
        }
    }
    let mut headers = RuleList::default();
    if base != *root {
        add_header_blocks(&HeadersFile::load(loader, &base.join("_headers"), HeadersDialect::Netlify), &mut headers);
    }
    let headers_file = HeadersFile::load(loader, &root.join("_headers"), HeadersDialect::Netlify);
    add_header_blocks(&headers_file, &mut headers);
    if let Some((file, settings)) = &config {
        netlify_redirects::read_tables(loader, file, settings, &mut redirects);
        read_header_tables(loader, file, settings, &mut headers);
    }
    let functions = netlify_code::load(loader, &base, settings);
    Box::new(Netlify { config: config.map(|(file, _)| file), headers_file, redirects, headers, functions })
}

fn add_header_blocks(file: &HeadersFile, headers: &mut RuleList<Vec<HeaderLine>>) {
    for block in file.blocks.iter().filter(|block| block.pattern.starts_with('/')) {
        headers.push(header_pattern(&block.pattern), block.lines.clone());
    }
}

fn read_header_tables(
    loader: &mut ConfigLoader,
    file: &ConfigFile,
    settings: &Setting,
    headers: &mut RuleList<Vec<HeaderLine>>,
) {
    for rule in settings.list("headers") {
        let Some(path) = rule.text("for") else {
            loader.report(file.problem(rule.span.clone(), "this header rule has no path", "Add `for = \"/path\"`."));
            continue;
        };
        headers.push(header_pattern(path), HeaderLine::of_table(file, rule.table("values")));
    }
}

fn header_pattern(text: &str) -> Pattern {
    let mut pattern = Pattern::default();
    for segment in text.split('/').filter(|segment| !segment.is_empty()) {
        if segment == "*" {
            pattern.wildcard("/?.*");
        } else if segment.starts_with(':') {
            pattern.wildcard("/[^/]+");
        } else {
            pattern.add_splats(&format!("/{segment}"));
        }
    }
    pattern.with_optional_slash().in_any_case()
}

fn find_file(folder: &PublishedFolder, path: &str) -> Option<String> {
    let stem = path.trim_end_matches('/');
    let names = [
        stem.into(),
        format!("{stem}.html"),
        format!("{stem}.htm"),
        format!("{stem}/index.html"),
        format!("{stem}/index.htm"),
    ];
    names.into_iter().find(|name| folder.has(name))
}

impl Netlify {
    fn serve(&self, folder: &PublishedFolder, request: &Request) -> Answer {
        let path = request.decoded();
        match self.functions.answer(&folder.tree, &path) {
            Some(function) => Err(function),
            None => Ok(Reply::file_or_missing(find_file(folder, &path), &path)),
        }
    }

    fn route(&self, folder: &PublishedFolder, request: &Request) -> Answer {
        let path = request.decoded();
        let own = self.serve(folder, request)?;
        for found in self.redirects.matching(&path) {
            let mut found = found?;
            let rule = found.rule;
            let applies = rule.applies(request, &mut found.captures);
            if applies == Applies::No {
                continue;
            }
            if own.served_file().is_some() && !rule.is_forced {
                break;
            }
            if applies == Applies::ToSome {
                return Err(UnknownAnswer::by_rule(
                    &rule.place,
                    "makes the answer depend on who asks",
                    Specificity::Wildcard,
                ));
            }
            let destination = found.captures.fill(&rule.destination);
            let reply = self.follow(folder, request, rule, &destination, found.specificity)?;
            return Ok(if rule.is_forced || found.is_exact() { reply } else { reply.for_lack_of(&path) });
        }
        Ok(own)
    }

    fn follow(
        &self,
        folder: &PublishedFolder,
        request: &Request,
        rule: &Redirect,
        destination: &str,
        specificity: Specificity,
    ) -> Answer {
        let advice = if rule.is_forced {
            "The rule is forced, so it beats a file of the same name. Drop its `!` or `force`, or narrow it."
        } else {
            "Add the file, or correct the URL or the rule."
        };
        let cause = |effect| ReplyCause::rule(&rule.place, effect, advice);
        if (300..400).contains(&rule.status) {
            Ok(Reply::redirect(rule.status, request, destination).because(cause("this rule redirects it")))
        } else if has_domain(destination) {
            Err(UnknownAnswer::by_rule(&rule.place, "proxies it to another server", specificity))
        } else if rule.status == 200 {
            let reply = self.serve(folder, &request.rewritten(destination)?)?;
            Ok(reply.because(cause("this rule rewrites it")))
        } else {
            Ok(Reply::refused(rule.status, &request.decoded()).because(cause("this rule answers with an error")))
        }
    }
}

impl Host for Netlify {
    fn answer(&self, folder: &PublishedFolder, request: &Request) -> Answer {
        let mut reply = self.route(folder, request)?;
        reply.headers = Headers::default().with_content_type(reply.served_file(), Some("text/plain"));
        // The documentation does not say which path counts after a rewrite, so both do.
        let mut paths = vec![request.path.clone()];
        if reply.cause.is_some()
            && let Some(file) = reply.served_file()
        {
            paths.push(encode(file));
        }
        for path in &paths {
            for found in self.headers.matching(path) {
                reply.headers.replace(found?.rule);
            }
        }
        Ok(reply)
    }

    fn header_advice(&self, required: RequiredHeader, scopes: &[RuleScope]) -> Option<HeaderAdvice> {
        let Some(file) = &self.config else { return Some(self.headers_file.header_advice(required, scopes)) };
        let (name, value) = required.name_and_value();
        let paths: Vec<Value> = scopes.iter().map(|scope| scope.splat_pattern().into()).collect();
        let table =
            |path: &Value| format!("[[headers]]\n  for = {path}\n  [headers.values]\n    {name} = \"{value}\"\n");
        let lines = paths.iter().map(table).collect::<Vec<_>>().join("\n");
        let rules = paths.iter().map(|path| json!({"for": path, "values": {name: value}})).collect();
        let fix = fix::append_header_tables(file, &lines, rules);
        Some(HeaderAdvice { destination: file.name().into(), lines: lines.trim_end().into(), fix })
    }
}
