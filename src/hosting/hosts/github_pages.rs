//! GitHub Pages: it serves only files, to every origin. Jekyll or an upload step may leave some of them out.

use std::path::Path;

use super::workflows::{self, PublishStep};
use super::{ConfigLoader, Host, HostMarker, HostProfile, Publishes};
use crate::document::{Edit, Place, line_end};
use crate::hosting::HostChoice;
use crate::hosting::answer::{Answer, Reply, Request};
use crate::hosting::config::{ConfigFile, Setting, Syntax};
use crate::hosting::fix::{self, ConfigFix, DroppedFile};
use crate::hosting::folder::PublishedFolder;
use crate::hosting::frameworks::jekyll;
use crate::hosting::headers::Headers;
use crate::hosting::tree::FileTree;

/// A `github.io` domain does not select this host, because it would not tell whether Jekyll runs.
pub static PROFILE: HostProfile =
    HostProfile { choice: HostChoice::GithubPages, title: "GitHub Pages", domains: &[], markers, load };

fn markers(tree: &FileTree, folder: &Path) -> Vec<HostMarker> {
    let mut markers = Vec::new();
    if folder == tree.root() {
        for step in workflows::publish_steps(tree, folder) {
            markers.push(HostMarker::new(tree, &step.path, folder, step.folder()));
        }
    }
    if let Some(file) = tree.first_of(folder, &["CNAME"]) {
        markers.push(HostMarker { file, publishes: Publishes::Unspecified });
    }
    if let Some(file) = tree.first_of(folder, &["_config.yml", ".nojekyll"]) {
        markers.push(HostMarker { file, publishes: Publishes::Ambiguous });
    }
    markers
}

struct GithubPages {
    jekyll: Option<Jekyll>,
    /// This is set if the upload step leaves out hidden files.
    upload: Option<DroppedFile>,
}

/// Jekyll, which will build the site from this folder.
struct Jekyll {
    config: Option<(ConfigFile, Setting)>,
    /// Whether the site needs Jekyll for its pages, in which case `.nojekyll` is not a fix.
    is_used: bool,
}

fn load(loader: &mut ConfigLoader) -> Box<dyn Host> {
    let PublishedFolder { tree, root } = loader.folder;
    let help = "GitHub Pages takes no header or redirect rules. Remove the file, or pass --host if the site is served elsewhere.";
    loader.report_foreign_files("GitHub Pages", help);
    let steps = workflows::publish_steps(tree, tree.root());
    let uploads_this_folder =
        |step: &&PublishStep| step.folder().and_then(|named| tree.resolve(tree.root(), named)).as_ref() == Some(root);
    let own_step = steps.iter().find(uploads_this_folder);
    let step = own_step.or(steps.first());
    let has_nojekyll = tree.has(&root.join(".nojekyll"));
    let runs_jekyll = match step {
        // The folder that such a workflow uploads is Jekyll's output, not its source.
        Some(step) if step.builds_with_jekyll() => own_step.is_none(),
        Some(step) => step.leaves_jekyll_on() && !has_nojekyll,
        None => !has_nojekyll && !root.ends_with("_site"),
    };
    let jekyll = runs_jekyll.then(|| Jekyll::load(loader, step));
    Box::new(GithubPages { jekyll, upload: step.and_then(PublishStep::drops_hidden_files) })
}

impl Host for GithubPages {
    fn answer(&self, folder: &PublishedFolder, request: &Request) -> Answer {
        let path = request.decoded();
        let page = format!("{path}.html");
        let index = format!("{}/index.html", path.trim_end_matches('/'));
        let mut reply = match [&path, &page, &index].into_iter().find(|file| folder.has(file)) {
            Some(file) if *file == index && !path.ends_with('/') => {
                Reply::canonical_redirect(301, request, &format!("{path}/"))
            }
            file => Reply::file_or_missing(file.cloned(), &path),
        };
        reply.headers = Headers::default()
            .with_content_type(reply.served_file(), Some("application/octet-stream"))
            .with_open_cors();
        Ok(reply)
    }

    fn runs_jekyll(&self) -> bool {
        self.jekyll.is_some()
    }

    fn drops(&self, folder: &PublishedFolder, file: &str) -> Option<DroppedFile> {
        if let Some(jekyll) = &self.jekyll
            && let Some(dropped) = jekyll.drops(folder, file)
        {
            return Some(dropped);
        }
        let is_hidden = file.contains("/.");
        if is_hidden { self.upload.clone() } else { None }
    }
}

impl Jekyll {
    /// Reads Jekyll's configuration. `step` is the workflow step that publishes the site.
    fn load(loader: &mut ConfigLoader, step: Option<&PublishStep>) -> Self {
        let folder = loader.folder;
        let config_path = folder.root.join("_config.yml");
        let has_config = folder.tree.has(&config_path);
        let has_markdown_home = !folder.has("/index.html") && (folder.has("/index.md") || folder.has("/README.md"));
        let is_used = has_config || has_markdown_home || step.is_some_and(PublishStep::builds_with_jekyll);
        Self { config: loader.parse(&config_path, Syntax::Yaml), is_used }
    }

    /// The place of the first item that `matches` accepts, in a list of `_config.yml`.
    fn listed(&self, list: &str, matches: impl Fn(&str) -> bool) -> Option<Place> {
        let (file, settings) = self.config.as_ref()?;
        let items = settings.get(list)?.one_or_many();
        let item = items.iter().find(|item| item.as_text().is_some_and(|text| matches(text.trim_matches('/'))))?;
        Some(file.place(item.span.clone()))
    }

    fn drops(&self, folder: &PublishedFolder, file: &str) -> Option<DroppedFile> {
        let covers = |name: &str, item: &str| wildmatch::WildMatch::new(item).matches(name);
        let is_left_out =
            |name: &&str| name.starts_with(['.', '_']) && self.listed("include", |item| covers(name, item)).is_none();
        if let Some(name) = file.split('/').find(is_left_out) {
            let why = "Jekyll leaves out names that start with a dot or an underscore";
            return Some(if self.is_used { self.include(folder, why, name) } else { turn_off(folder, why) });
        }
        let below = &file[1..];
        let is_excluded = |item: &str| covers(below, item) || below.starts_with(&format!("{item}/"));
        if let Some(place) = self.listed("exclude", is_excluded) {
            let help = format!("Narrow that item of `exclude` in {}, or remove it.", place.document.address.uri);
            return Some(DroppedFile {
                key: "exclude",
                why: "Jekyll is told to exclude it",
                place: Some(place),
                help,
                cure: None,
            });
        }
        let is_page = file.ends_with(".md") && jekyll::has_front_matter(folder, file);
        if !is_page {
            return None;
        }
        let why = "Jekyll turns Markdown with front matter into a web page";
        if !self.is_used {
            return Some(turn_off(folder, why));
        }
        let help =
            "Point the entry at the raw file in the repository, or add .nojekyll if the site can do without Jekyll.";
        Some(DroppedFile { key: "front matter", why, place: None, help: help.into(), cure: None })
    }

    fn include(&self, folder: &PublishedFolder, why: &'static str, name: &str) -> DroppedFile {
        let path = folder.root.join("_config.yml");
        let item = serde_json::Value::from(name).to_string();
        let help = format!(
            "An empty .nojekyll would stop Jekyll from making the site's pages too, so add this to {}:\ninclude: [{item}]",
            folder.tree.name(&path)
        );
        DroppedFile { key: "jekyll", why, place: None, help, cure: self.add_to_include(&folder.tree, &path, &item) }
    }

    /// Adds a quoted item to `include` in the configuration at `path`.
    fn add_to_include(&self, tree: &FileTree, path: &Path, item: &str) -> Option<ConfigFix> {
        let line = format!("include: [{item}]\n");
        if !tree.has(path) {
            return Some(ConfigFix::create(tree.shown(path), &line));
        }
        let (file, settings) = self.config.as_ref()?;
        let edit = match settings.get("include") {
            Some(list) => prepend_item(file.text(), list, item)?,
            None => fix::append(file.text(), &line),
        };
        ConfigFix::edit(file, &[edit])?.if_it_parses(Syntax::Yaml)
    }
}

/// Puts an item before the first of a YAML list, in that list's own style.
fn prepend_item(text: &str, list: &Setting, item: &str) -> Option<Edit> {
    let first = list.items().first()?.span.start;
    let line_start = text[..first].rfind(['\r', '\n']).map_or(0, |line_break| line_break + 1);
    let lead = &text[line_start..first];
    let separator = if lead.trim() == "-" { format!("{}{lead}", line_end(text)) } else { ", ".into() };
    Some(Edit::replace(first..first, format!("{item}{separator}")))
}

fn turn_off(folder: &PublishedFolder, why: &'static str) -> DroppedFile {
    let path = folder.tree.shown(&folder.root.join(".nojekyll"));
    let help = format!("Add an empty file {}, which turns Jekyll off.", path.display());
    DroppedFile { key: "jekyll", why, place: None, help, cure: Some(ConfigFix::create(path, "")) }
}
