//! Jekyll, which builds from the project's own folder.

use std::path::Path;

use super::{CopyRules, Framework, GeneratedFiles, STATIC};
use crate::document::{Edit, Place, line_end, opening};
use crate::hosting::config::{ConfigFile, Setting, Syntax};
use crate::hosting::fix::{self, ConfigFix, DroppedFile};
use crate::hosting::folder::{FileLookup, PublishedFolder};
use crate::hosting::project::Project;
use crate::hosting::tree::FileTree;

pub static JEKYLL: Framework = Framework {
    name: "Jekyll",
    config: |tree, folder| {
        let is_turned_off = tree.has(&folder.join(".nojekyll")) && !has_gemfile(tree, folder);
        if is_turned_off { None } else { tree.first_of(folder, &["_config.yml"]) }
    },
    source: &[""],
    source_options: &["source:"],
    built: &["_site"],
    copy_rules,
    generated_files: GeneratedFiles::PagesAndFeeds,
    ..STATIC
};

/// Jekyll renders a file that starts with front matter, and copies any other.
pub fn has_front_matter(folder: &PublishedFolder, file: &str) -> bool {
    let FileLookup::File(path) = folder.look_up(file) else { return false };
    folder.tree.read(&path, 16).is_ok_and(|start| opening(&start).starts_with(b"---"))
}

/// Whether there is Markdown that becomes the page at this path.
pub fn has_markdown_for(folder: &PublishedFolder, path: &str) -> bool {
    let stem = path.strip_suffix(".html").unwrap_or(path).trim_end_matches('/');
    [".md", "/index.md", "/README.md"].iter().any(|ending| folder.has(&format!("{stem}{ending}")))
}

/// Jekyll, which will build the site from the published folder.
pub struct Jekyll {
    pub config: Option<(ConfigFile, Setting)>,
    /// Whether the site needs Jekyll for its pages, in which case `.nojekyll` is not a fix.
    pub is_used: bool,
    /// Whether `include` may name a file by its path, as from Jekyll 4 on. GitHub Pages itself runs Jekyll 3.
    pub includes_paths: bool,
}

/// Without a Gemfile, only GitHub Pages runs Jekyll.
fn copy_rules(folder: &PublishedFolder, project: &Project) -> Option<Box<dyn CopyRules>> {
    let tree = &folder.tree;
    let host_files = ["netlify.toml", "vercel.json", "package.json"].map(|name| project.root.join(name));
    let mut scripts = host_files.iter().filter_map(|path| ConfigFile::read_quietly(tree, path));
    let is_run = has_gemfile(tree, &project.root)
        || scripts.any(|file| file.text().contains("jekyll b") || file.text().contains("_site"));
    if !is_run || folder.root != project.root {
        return None;
    }
    let file = project.config_file(tree)?;
    let settings = file.parse(Syntax::Yaml).ok()?;
    Some(Box::new(Jekyll { config: Some((file, settings)), is_used: true, includes_paths: true }))
}

fn has_gemfile(tree: &FileTree, folder: &Path) -> bool {
    tree.has(&folder.join("Gemfile"))
}

impl CopyRules for Jekyll {
    fn drops(&self, folder: &PublishedFolder, file: &str) -> Option<DroppedFile> {
        let covers = |name: &str, item: &str| wildmatch::WildMatch::new(item).matches(name);
        let is_left_out =
            |name: &&str| name.starts_with(['.', '_']) && self.listed("include", |item| covers(name, item)).is_none();
        let below = &file[1..];
        let is_included_by_path = self.includes_paths && self.listed("include", |item| item == below).is_some();
        if !is_included_by_path && let Some(name) = file.split('/').find(is_left_out) {
            let why = "Jekyll leaves out names that start with a dot or an underscore";
            return Some(if self.is_used { self.include(folder, why, name) } else { turn_off(folder, why) });
        }
        let is_excluded = |item: &str| covers(below, item) || below.starts_with(&format!("{item}/"));
        if let Some(place) = self.listed("exclude", is_excluded) {
            let help = format!("Narrow that item of `exclude` in {}, or remove it.", place.document.address.uri);
            return Some(DroppedFile::new("exclude", "Jekyll is told to exclude it", help).at(place));
        }
        let is_page = file.ends_with(".md") && has_front_matter(folder, file);
        if !is_page {
            return None;
        }
        let why = "Jekyll turns Markdown with front matter into a web page";
        if !self.is_used {
            return Some(turn_off(folder, why));
        }
        let help =
            "Point the entry at the raw file in the repository, or add .nojekyll if the site can do without Jekyll.";
        Some(DroppedFile::new("front matter", why, help))
    }
}

impl Jekyll {
    /// The place of the first item that `matches` accepts, in a list of `_config.yml`.
    fn listed(&self, list: &str, matches: impl Fn(&str) -> bool) -> Option<Place> {
        let (file, settings) = self.config.as_ref()?;
        let items = settings.get(list)?.one_or_many();
        let item = items.iter().find(|item| item.as_text().is_some_and(|text| matches(text.trim_matches('/'))))?;
        Some(file.place(item.span.clone()))
    }

    fn include(&self, folder: &PublishedFolder, why: &'static str, name: &str) -> DroppedFile {
        let path = folder.root.join("_config.yml");
        let item = serde_json::Value::from(name).to_string();
        let help = format!(
            "The site needs Jekyll for its pages, so .nojekyll is no cure. Add this to {}:\ninclude: [{item}]",
            folder.tree.name(&path)
        );
        DroppedFile::new("jekyll", why, help).with_fix(self.add_to_include(&folder.tree, &path, &item))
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
    DroppedFile::new("jekyll", why, help).with_fix(Some(ConfigFix::create(path, "")))
}
