//! Cloudflare Workers with static assets: redirects, then files, then the worker or a fallback.

use std::path::{Path, PathBuf};

use super::cloudflare::{self, AssetRules, Product, TrailingSlash};
use super::ignore_file::IgnoreFile;
use super::{ConfigLoader, Host, HostMarker, HostProfile};
use crate::document::Place;
use crate::hosting::HostChoice;
use crate::hosting::answer::{Answer, Reply, ReplyCause, Request, UnknownAnswer};
use crate::hosting::config::{ConfigFile, Setting};
use crate::hosting::fix::{DropCheck, HeaderAdvice, RequiredHeader, RuleScope};
use crate::hosting::folder::PublishedFolder;
use crate::hosting::headers::Headers;
use crate::hosting::patterns::{Pattern, RuleList, Specificity};
use crate::hosting::tree::FileTree;

pub static PROFILE: HostProfile = HostProfile {
    choice: HostChoice::CloudflareWorkers,
    title: "Cloudflare Workers",
    domains: &[".workers.dev"],
    markers,
    load,
};

/// A worker without assets serves no folder. It is often an API that lives beside the site.
fn markers(tree: &FileTree, folder: &Path) -> Vec<HostMarker> {
    let Some((path, syntax)) = cloudflare::wrangler_file(tree, folder) else { return Vec::new() };
    let file = ConfigFile::read_quietly(tree, &path);
    let Some(settings) = file.as_ref().and_then(|file| file.parse(syntax).ok()) else {
        let is_for_pages = file.is_some_and(|file| file.text().contains("pages_build_output_dir"));
        return if is_for_pages { Vec::new() } else { vec![HostMarker::new(tree, &path, folder, None)] };
    };
    if let Some(assets) = settings.get("assets") {
        vec![HostMarker::new(tree, &path, folder, assets.text("directory"))]
    } else if let Some(site) = settings.get("site") {
        vec![HostMarker::new(tree, &path, folder, site.text("bucket"))]
    } else {
        Vec::new()
    }
}

struct Workers {
    assets: AssetRules,
    ignored: Option<IgnoreFile>,
    /// How pages are redirected, or `None` if they are served under their file names only.
    slash: Option<TrailingSlash>,
    /// The worker, if it gets the requests that no file answers.
    fallback_worker: Option<PathBuf>,
    /// The setting that makes the home page the fallback.
    single_page: Option<Place>,
    /// The `!` patterns of `run_worker_first`.
    assets_first: RuleList<()>,
}

fn load(loader: &mut ConfigLoader) -> Box<dyn Host> {
    let config =
        cloudflare::wrangler_file(loader.tree, loader.base).and_then(|(path, syntax)| loader.parse(&path, syntax));
    let mut workers = Workers {
        assets: AssetRules::load(loader, Product::Workers),
        ignored: IgnoreFile::load(loader, &loader.folder.root.join(".assetsignore")),
        slash: Some(TrailingSlash::Auto),
        fallback_worker: None,
        single_page: None,
        assets_first: RuleList::default(),
    };
    if let Some((file, settings)) = &config {
        workers.configure(loader, file, settings);
    }
    Box::new(workers)
}

impl Workers {
    fn configure(&mut self, loader: &mut ConfigLoader, file: &ConfigFile, settings: &Setting) {
        let option = |name| settings.get("assets").and_then(|assets| assets.get(name));
        self.slash = match option("html_handling").and_then(Setting::as_text) {
            Some("none") => None,
            Some("force-trailing-slash") => Some(TrailingSlash::Always),
            Some("drop-trailing-slash") => Some(TrailingSlash::Never),
            _ => Some(TrailingSlash::Auto),
        };
        let not_found = option("not_found_handling").filter(|setting| setting.as_text() != Some("none"));
        let single_page = not_found.filter(|setting| setting.as_text() == Some("single-page-application"));
        self.single_page = single_page.map(|setting| file.place(setting.span.clone()));
        let Some(worker) = settings.text("main").and_then(|main| loader.tree.resolve(loader.base, main)) else {
            return;
        };
        let first = option("run_worker_first");
        if first.and_then(Setting::as_text) == Some("true") || settings.get("site").is_some() {
            loader.code_first.add_catch_all(worker.clone());
        }
        let worker_paths = first.map(Setting::items).unwrap_or_default();
        for pattern in worker_paths.iter().filter_map(Setting::as_text) {
            match pattern.strip_prefix('!') {
                Some(exception) => self.assets_first.push(Pattern::with_splats(exception), ()),
                None => loader.code_first.add(Pattern::with_splats(pattern), worker.clone()),
            }
        }
        // With a fallback for missing files, the worker gets only the paths that the list names.
        let is_confined = first.is_some_and(Setting::is_list) && not_found.is_some();
        if !is_confined {
            self.fallback_worker = Some(worker);
        }
    }

    fn serve(&self, folder: &PublishedFolder, request: &Request) -> Answer {
        let path = request.decoded();
        let found = match self.slash {
            Some(slash) => cloudflare::asset(folder, request, slash, 307),
            None => folder.has(&path).then(|| Reply::file(&path)),
        };
        if let Some(reply) = found {
            return Ok(reply);
        }
        if let Some(worker) = &self.fallback_worker
            && self.runs_code_for(&path)
        {
            return Err(UnknownAnswer::code(&folder.tree, worker, Specificity::Wildcard));
        }
        let Some(setting) = &self.single_page else { return Ok(Reply::missing(&path)) };
        let home = Reply::file_or_missing(folder.plain_file("/index.html"), "/index.html");
        let effect = "this setting answers every missing file with the home page";
        Ok(home.for_lack_of(&path).because(ReplyCause::rule(setting, effect, "Add the file or correct the URL.")))
    }
}

impl Host for Workers {
    fn answer(&self, folder: &PublishedFolder, request: &Request) -> Answer {
        let mut reply = self.assets.route(request, |request| self.serve(folder, request))?;
        let defaults = Headers::default().with_content_type(reply.served_file(), None);
        reply.headers = self.assets.headers(request, defaults)?;
        Ok(reply)
    }

    fn runs_code_for(&self, path: &str) -> bool {
        !matches!(self.assets_first.first(path), Ok(Some(_)))
    }

    fn header_advice(&self, required: RequiredHeader, scopes: &[RuleScope]) -> Option<HeaderAdvice> {
        Some(self.assets.header_advice(required, scopes))
    }

    fn drops(&self, _: &PublishedFolder, file: &str) -> DropCheck {
        self.ignored.as_ref().map_or(Ok(None), |ignored| ignored.drops(file))
    }
}
