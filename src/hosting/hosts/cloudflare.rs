//! What Cloudflare Pages and Workers share: Wrangler's file, `_redirects`, `_headers`, and the URLs of pages.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::ConfigLoader;
use super::headers_file::{HeadersDialect, HeadersFile};
use crate::document::Place;
use crate::hosting::answer::{Answer, Reply, ReplyCause, Request, UnknownAnswer, has_domain, split_domain};
use crate::hosting::config::{ConfigFile, Syntax};
use crate::hosting::fix::{HeaderAdvice, RequiredHeader, RuleScope};
use crate::hosting::folder::PublishedFolder;
use crate::hosting::headers::{HeaderLine, Headers};
use crate::hosting::patterns::{Pattern, RuleList};
use crate::hosting::tree::FileTree;

const MAX_HEADER_RULES: usize = 100;
const MAX_STATIC_REDIRECTS: usize = 2000;
/// Every line after the first with a wildcard counts as dynamic.
const MAX_DYNAMIC_REDIRECTS: usize = 100;

pub fn wrangler_file(tree: &FileTree, folder: &Path) -> Option<(PathBuf, Syntax)> {
    let file = tree.first_of(folder, &["wrangler.json", "wrangler.jsonc", "wrangler.toml"])?;
    let syntax = if file.ends_with("wrangler.toml") { Syntax::Toml } else { Syntax::JsonWithComments };
    Some((file, syntax))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Pages,
    Workers,
}

/// The rules of `_redirects` and `_headers`.
pub struct AssetRules {
    redirects: RuleList<Redirect>,
    headers: RuleList<HeaderRule>,
    headers_file: HeadersFile,
}

struct Redirect {
    destination: String,
    status: u16,
    place: Place,
}

struct HeaderRule {
    domain: Option<Pattern>,
    lines: Vec<HeaderLine>,
}

impl AssetRules {
    pub fn load(loader: &mut ConfigLoader, product: Product) -> Self {
        let root = &loader.folder.root;
        loader.report_misnamed_files("Cloudflare");
        for name in ["_headers", "_redirects"] {
            if !loader.tree.has(&root.join(name)) {
                let help = format!("Move it into {}, the folder that is published.", loader.tree.name(root));
                loader.report_ignored(&loader.base.join(name), "Cloudflare", &help);
            }
        }
        let redirects = match loader.read(&root.join("_redirects")) {
            Some(file) => read_redirects(loader, &file),
            None => RuleList::default(),
        };
        let headers_file = HeadersFile::load(loader, &root.join("_headers"), HeadersDialect::Cloudflare);
        Self { redirects, headers: header_rules(loader, &headers_file, product), headers_file }
    }

    /// A redirect or rewrite beats a file. `serve` answers for the path that is left.
    pub fn route(&self, request: &Request, serve: impl Fn(&Request) -> Answer) -> Answer {
        let Some(found) = self.redirects.first(&request.path)? else { return serve(request) };
        let rule = found.rule;
        let destination = found.captures.fill(&rule.destination);
        let advice = "On Cloudflare a line of _redirects beats a file of the same name. Narrow it, or remove it.";
        let cause = |effect| ReplyCause::rule(&rule.place, effect, advice);
        if rule.status == 200 {
            let reply = serve(&request.rewritten(&destination)?)?;
            return Ok(reply.because(cause("this rule rewrites it")));
        }
        Ok(Reply::redirect(rule.status, request, &destination).because(cause("this rule redirects it")))
    }

    pub fn headers(&self, request: &Request, mut headers: Headers) -> Result<Headers, UnknownAnswer> {
        for found in self.headers.matching(&request.path) {
            let rule = found?.rule;
            if rule.domain.as_ref().is_none_or(|domain| matches!(domain.find(&request.domain), Ok(Some(_)))) {
                headers.add(&rule.lines);
            }
        }
        Ok(headers)
    }

    pub fn header_advice(&self, required: RequiredHeader, scopes: &[RuleScope]) -> HeaderAdvice {
        let mut advice = self.headers_file.header_advice(required, scopes);
        if self.headers_file.blocks.len() + scopes.len() > MAX_HEADER_RULES {
            advice.fix = None;
        }
        advice
    }
}

fn read_redirects(loader: &mut ConfigLoader, file: &ConfigFile) -> RuleList<Redirect> {
    let mut rules = RuleList::default();
    let mut seen = HashSet::default();
    let mut dynamic = 0;
    for (line, span) in file.lines() {
        let words: Vec<&str> = line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
        let RedirectLine { source, destination, status } = match parse_redirect(&words) {
            Ok(redirect) => redirect,
            Err(why) => {
                let help = "Write `/from /to` and optionally 200, 301, 302, 303, 307 or 308.";
                loader.report(file.problem(span, format!("Cloudflare ignores this line: {why}"), help));
                continue;
            }
        };
        let pattern = Pattern::with_splats(&source);
        if dynamic > 0 || !pattern.is_exact() {
            dynamic += 1;
        }
        if dynamic > MAX_DYNAMIC_REDIRECTS || (dynamic == 0 && rules.len() >= MAX_STATIC_REDIRECTS) {
            let help = "It takes 2,000 plain lines, then 100 from the first wildcard on. Put the plain ones first.";
            loader.report(file.problem(span, "Cloudflare ignores the redirects from here on: they are too many", help));
            break;
        }
        // Cloudflare takes this for an endless loop. It is the usual line of a single-page app, and does no harm.
        let is_loop = (source.ends_with("/*") || source.ends_with('/'))
            && (destination.ends_with("/index") || destination.ends_with("/index.html"))
            && destination.starts_with('/');
        if !is_loop && seen.insert(source) {
            rules.push(pattern, Redirect { destination, status, place: file.place(span) });
        }
    }
    rules
}

struct RedirectLine {
    source: String,
    destination: String,
    status: u16,
}

/// Why Cloudflare ignores a line of `_redirects`.
#[derive(Debug, thiserror::Error)]
enum RedirectError {
    #[error("it takes two or three words, and no conditions")]
    WordCount,
    #[error("it does not have that status, or Netlify's `!`")]
    Status,
    #[error("the source must be a path, without a domain")]
    DomainInSource,
    #[error("it cannot proxy to another domain")]
    Proxy,
}

fn parse_redirect(words: &[&str]) -> Result<RedirectLine, RedirectError> {
    let (source, destination, status) = match *words {
        [source, destination] => (source, destination, "302"),
        [source, destination, status] => (source, destination, status),
        _ => return Err(RedirectError::WordCount),
    };
    let Ok(status @ (200 | 301..=303 | 307 | 308)) = status.parse::<u16>() else { return Err(RedirectError::Status) };
    if has_domain(source) {
        return Err(RedirectError::DomainInSource);
    }
    if status == 200 && has_domain(destination) {
        return Err(RedirectError::Proxy);
    }
    let destination = if has_domain(destination) { destination.into() } else { rooted(destination) };
    Ok(RedirectLine { source: as_requested(source), destination, status })
}

fn rooted(path: &str) -> String {
    format!("/{}", path.strip_prefix('/').unwrap_or(path))
}

/// A pattern is compared with the path as clients send it: encoded, and without a query.
fn as_requested(pattern: &str) -> String {
    match url::Url::parse(&format!("https://host{}", rooted(pattern))) {
        Ok(url) => url.path().into(),
        Err(_) => pattern.into(),
    }
}

fn header_rules(loader: &mut ConfigLoader, file: &HeadersFile, product: Product) -> RuleList<HeaderRule> {
    let mut merged: Vec<(&str, Vec<HeaderLine>)> = Vec::new();
    let mut positions = HashMap::default();
    for (count, block) in file.blocks.iter().filter(|block| !block.lines.is_empty()).enumerate() {
        let mut report = |message, help| loader.report(file.file.problem(block.span.clone(), message, help));
        if count == MAX_HEADER_RULES {
            report("Cloudflare ignores the header rules from here on: it takes 100", "Cover several paths with a `*`.");
            break;
        }
        if block.pattern.matches('*').count() > 1 {
            report("Cloudflare ignores this rule: it takes one `*` in a path", "Use `:name` for a single segment.");
            continue;
        }
        // Workers joins two blocks for one pattern, and Pages keeps only the later one.
        let position = *positions.entry(&block.pattern).or_insert(merged.len());
        match merged.get_mut(position) {
            None => merged.push((&block.pattern, block.lines.clone())),
            Some((_, lines)) if product == Product::Workers => lines.extend_from_slice(&block.lines),
            Some((_, lines)) => lines.clone_from(&block.lines),
        }
    }
    let mut rules = RuleList::default();
    for (pattern, lines) in merged {
        let (domain, path) = split_domain(pattern);
        rules.push(
            Pattern::with_splats(&as_requested(path)),
            HeaderRule { domain: domain.map(Pattern::with_splats), lines },
        );
    }
    rules
}

/// Whether a page's URL ends in a slash.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TrailingSlash {
    /// Only the URL of a folder's index ends in a slash.
    Auto,
    Always,
    Never,
}

/// The file for a path, or a redirect to the page's preferred path, which never has `.html` or `index`.
pub fn asset(folder: &PublishedFolder, request: &Request, slash: TrailingSlash, redirect_status: u16) -> Option<Reply> {
    let path = request.decoded();
    if ["/_headers", "/_redirects", "/_worker.js", "/_routes.json"].contains(&path.as_str()) {
        return None;
    }
    if !path.ends_with(".html") && folder.has(&path) {
        return Some(Reply::file(path));
    }
    let as_folder = ["/index.html", "/index", "/"].iter().find_map(|ending| path.strip_suffix(ending));
    let stem = as_folder.or(path.strip_suffix(".html")).unwrap_or(&path);
    let page = format!("{stem}.html");
    let index = format!("{stem}/index.html");
    let order = if as_folder.is_some() { [&index, &page] } else { [&page, &index] };
    let file = order.into_iter().find(|file| folder.has(file))?;
    let ends_in_slash =
        stem.is_empty() || slash == TrailingSlash::Always || (slash == TrailingSlash::Auto && *file == index);
    let preferred = if ends_in_slash { format!("{stem}/") } else { stem.to_owned() };
    // There is no redirect to a path that another file has taken.
    if preferred == path || folder.has(&preferred) {
        return Some(Reply::file(file));
    }
    Some(Reply::canonical_redirect(redirect_status, request, &preferred))
}
