//! Cloudflare Pages: functions, then redirects, then files, then the home page unless there is a 404 page.

use std::path::Path;

use super::cloudflare::{self, AssetRules, Product, TrailingSlash};
use super::{ConfigLoader, Host, HostMarker, HostProfile};
use crate::hosting::HostChoice;
use crate::hosting::answer::{Answer, Content, Reply, ReplyCause, Request};
use crate::hosting::config::{ConfigFile, Setting, Syntax};
use crate::hosting::fix::{HeaderAdvice, RequiredHeader, RuleScope};
use crate::hosting::folder::PublishedFolder;
use crate::hosting::headers::Headers;
use crate::hosting::patterns::{Pattern, RuleList};
use crate::hosting::routes::{self, SCRIPTS};
use crate::hosting::tree::FileTree;

pub static PROFILE: HostProfile = HostProfile {
    choice: HostChoice::CloudflarePages,
    title: "Cloudflare Pages",
    domains: &[".pages.dev"],
    markers,
    load,
};

const OUTPUT: &str = "pages_build_output_dir";

fn markers(tree: &FileTree, folder: &Path) -> Vec<HostMarker> {
    let Some((path, syntax)) = cloudflare::wrangler_file(tree, folder) else {
        return match tree.first_of(folder, &["_routes.json", "_worker.js"]) {
            Some(file) => vec![HostMarker::new(tree, &file, folder, None)],
            None => Vec::new(),
        };
    };
    let Some(file) = ConfigFile::read_quietly(tree, &path).filter(|file| file.text().contains(OUTPUT)) else {
        return Vec::new();
    };
    let Ok(settings) = file.parse(syntax) else { return vec![HostMarker::new(tree, &path, folder, None)] };
    match settings.text(OUTPUT) {
        Some(output) => vec![HostMarker::new(tree, &path, folder, Some(output))],
        None => Vec::new(),
    }
}

struct Pages {
    assets: AssetRules,
    /// The paths that `_routes.json` sends to functions. Without that file, functions see every path.
    included: Option<RuleList<()>>,
    excluded: RuleList<()>,
}

fn load(loader: &mut ConfigLoader) -> Box<dyn Host> {
    let PublishedFolder { tree, root } = loader.folder;
    if let Some((path, syntax)) = cloudflare::wrangler_file(tree, loader.base) {
        // Nothing in the file changes an answer, so it is parsed only to report its errors.
        loader.parse(&path, syntax);
    }
    match tree.first_of(root, &["_worker.js"]) {
        Some(worker) => loader.code_first.add_catch_all(worker),
        None => loader.code_first.add_folder(tree, &loader.base.join("functions"), function_route),
    }
    let mut included = None;
    let mut excluded = RuleList::default();
    if let Some((_, settings)) = loader.parse(&root.join("_routes.json"), Syntax::Json) {
        included = Some(path_list(settings.list("include")));
        excluded = path_list(settings.list("exclude"));
    }
    Box::new(Pages { assets: AssetRules::load(loader, Product::Pages), included, excluded })
}

/// Here `[[name]]` is any number of segments, and `_middleware` sees all below its folder.
fn function_route(file: &str) -> Option<String> {
    let route = routes::without_index(routes::without_extension(file, SCRIPTS)?);
    Some(route.replace("[[", "[...").replace("_middleware", "[...all]"))
}

fn path_list(patterns: &[Setting]) -> RuleList<()> {
    let mut rules = RuleList::default();
    for text in patterns.iter().filter_map(Setting::as_text) {
        let mut pattern = Pattern::with_splats(text.strip_suffix("/*").unwrap_or(text));
        if text.ends_with("/*") {
            pattern.optional_rest("splat");
        }
        rules.push(pattern.with_optional_slash(), ());
    }
    rules
}

impl Host for Pages {
    fn answer(&self, folder: &PublishedFolder, request: &Request) -> Answer {
        let mut reply = self.assets.route(request, |request| Ok(serve(folder, request)))?;
        let defaults = Headers::default()
            .with_content_type(reply.served_file(), Some("application/octet-stream"))
            .with_open_cors();
        reply.headers = self.assets.headers(request, defaults)?;
        Ok(reply)
    }

    fn runs_code_for(&self, path: &str) -> bool {
        let lists = |rules: &RuleList<()>| matches!(rules.first(path), Ok(Some(_)));
        self.included.as_ref().is_none_or(lists) && !lists(&self.excluded)
    }

    fn header_advice(&self, required: RequiredHeader, scopes: &[RuleScope]) -> Option<HeaderAdvice> {
        Some(self.assets.header_advice(required, scopes))
    }
}

fn serve(folder: &PublishedFolder, request: &Request) -> Reply {
    let path = request.decoded();
    if let Some(reply) = cloudflare::asset(folder, request, TrailingSlash::Auto, 308) {
        // Unlike Workers, Pages does not redirect from a path with `.html` that has no file.
        let is_redirect = matches!(reply.content, Content::Respelt(_));
        let is_missing_page = path.ends_with(".html") && !folder.has(&path);
        if !(is_redirect && is_missing_page) {
            return reply;
        }
    }
    let has_404_page = path.rmatch_indices('/').any(|(slash, _)| folder.has(&format!("{}/404.html", &path[..slash])));
    if has_404_page || !folder.has("/index.html") {
        return Reply::missing(&path);
    }
    Reply::file("/index.html").for_lack_of(&path).because(ReplyCause {
        place: None,
        effect: "Cloudflare Pages answers with the home page when a site has no 404.html",
        advice: "Add the file or correct the URL.",
    })
}
