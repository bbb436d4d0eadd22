//! Jekyll, which builds from the project's own folder.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashSet;
use serde_json::Value;

use super::{CopyRules, Framework, GeneratedFiles, STATIC};
use crate::document::{BOM, Edit, Effect, Place, line_end, opening};
use crate::hosting::config::{ConfigFile, Setting, Syntax};
use crate::hosting::fix::{self, ConfigFix, DroppedFile};
use crate::hosting::folder::{FileLookup, PublishedFolder};
use crate::hosting::project::Project;
use crate::hosting::routes::without_extension;
use crate::hosting::tree::FileTree;
use crate::hosting::yaml_edits;

/// Jekyll reads the first of these that is there.
pub const CONFIG_NAMES: [&str; 3] = ["_config.yml", "_config.yaml", "_config.toml"];
const OWN_FOLDERS: [&str; 6] = ["_layouts", "_includes", "_posts", "_drafts", "_sass", "_data"];
const MARKDOWN: &[&str] = &["md", "markdown", "mkd", "mkdn", "mkdown"];
/// The kinds of file in which people write front matter, beside Markdown.
const TEMPLATES: &[&str] = &["html", "htm", "xml", "txt", "json", "css", "scss", "sass", "js"];
/// GitHub Pages renders these Markdown files only if they have front matter.
const REPOSITORY_DOCUMENTS: [&str; 8] = [
    "README",
    "LICENSE",
    "LICENCE",
    "COPYING",
    "CODE_OF_CONDUCT",
    "CONTRIBUTING",
    "ISSUE_TEMPLATE",
    "PULL_REQUEST_TEMPLATE",
];
/// A site with more files than this is not searched for pages, and is taken to have some.
const MAX_SEARCHED: usize = 20_000;

pub static JEKYLL: Framework = Framework {
    name: "Jekyll",
    config: |tree, folder| {
        let is_turned_off = tree.has(&folder.join(".nojekyll")) && !has_gemfile(tree, folder);
        if is_turned_off { None } else { tree.first_of(folder, &["_config.yml", "_config.yaml"]) }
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

/// Whether GitHub Pages renders any page of a folder, as it does with no configuration. A skill's files are no pages.
pub fn has_pages(folder: &PublishedFolder) -> bool {
    let files = folder.tree.files_below(&folder.root);
    if files.len() > MAX_SEARCHED || folder.tree.first_of(&folder.root, &OWN_FOLDERS).is_some() {
        return true;
    }
    let skills: HashSet<&str> = files.iter().filter_map(|file| file.strip_suffix("/SKILL.md")).collect();
    let is_in_skill =
        |file: &str| file == "SKILL.md" || file.match_indices('/').any(|(slash, _)| skills.contains(&file[..slash]));
    files.iter().any(|file| !is_in_skill(file) && is_page(folder, &format!("/{file}")))
}

fn is_page(folder: &PublishedFolder, file: &str) -> bool {
    if file.contains("/.") || file.contains("/_") {
        return false;
    }
    let Some((parent, name)) = without_extension(file, MARKDOWN).and_then(|stem| stem.rsplit_once('/')) else {
        return without_extension(file, TEMPLATES).is_some() && has_front_matter(folder, file);
    };
    let name = name.to_uppercase();
    let is_index = name == "README" && !folder.has(&format!("{parent}/index.html"));
    is_index || !REPOSITORY_DOCUMENTS.contains(&name.as_str()) || has_front_matter(folder, file)
}

/// The configuration in YAML, or where a new one would go.
pub fn yaml_config_path(folder: &PublishedFolder) -> PathBuf {
    let existing = folder.tree.first_of(&folder.root, &["_config.yml", "_config.yaml"]);
    existing.unwrap_or_else(|| folder.root.join("_config.yml"))
}

/// Jekyll, which will build the site from the published folder.
pub struct Jekyll {
    pub config: Option<(ConfigFile, Setting)>,
    /// Whether the site needs Jekyll for its pages, in which case `.nojekyll` is not a fix.
    pub is_used: bool,
    /// Whether `include` may name a file by its path, as from Jekyll 4 on. GitHub Pages itself runs Jekyll 3.
    pub includes_paths: bool,
    /// The first name that was left out, and its fix. Only that one is shown, and checking a fix is costly.
    pub first_fix: OnceLock<(String, Option<ConfigFix>)>,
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
    Some(Box::new(Jekyll {
        config: Some((file, settings)),
        is_used: true,
        includes_paths: true,
        first_fix: OnceLock::new(),
    }))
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
        let help = "Point the entry at the raw file in the repository, or copy the file into the site after the build. On \
                    GitHub Pages, .nojekyll also works if the site can do without Jekyll.";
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
        let config = folder.tree.name(&yaml_config_path(folder));
        let advice = if self.config.as_ref().is_some_and(|(_, settings)| settings.get("include").is_some()) {
            format!("Add {} to `include` in {config}.", Value::from(name))
        } else {
            format!("Add this to {config}:\ninclude: {}", new_include_list(folder, name))
        };
        let help = format!("The site needs Jekyll for its pages, so .nojekyll will not do. {advice}");
        let (fixed_name, fix) = self.first_fix.get_or_init(|| (name.into(), self.add_to_include(folder, name)));
        DroppedFile::new("jekyll", why, help).with_fix(if fixed_name == name { fix.clone() } else { None })
    }

    fn add_to_include(&self, folder: &PublishedFolder, name: &str) -> Option<ConfigFix> {
        let new_list = new_include_list(folder, name);
        if folder.tree.first_of(&folder.root, &CONFIG_NAMES).is_none() {
            let path = folder.tree.shown(&yaml_config_path(folder));
            return Some(ConfigFix::create(path, &format!("include: {new_list}\n")));
        }
        let (file, settings) = self.config.as_ref()?;
        let ways = match settings.member("include") {
            Some((key, list)) => ways_to_extend_include(file.text(), key, list, name, new_list),
            None => ways_to_add_include(file.text(), settings, new_list),
        };
        ConfigFix::first_sound(file, Syntax::Yaml, ways.into_iter().map(|edit| vec![edit]))
    }
}

/// Setting `include` replaces Jekyll's default, which is `.htaccess`.
fn new_include_list(folder: &PublishedFolder, name: &str) -> Value {
    if folder.has("/.htaccess") { [name, ".htaccess"].into() } else { [name].into() }
}

/// The end of the file will not do after a closing `---`, or after a value that keeps its blank lines.
fn ways_to_add_include(text: &str, settings: &Setting, list: Value) -> Vec<Edit> {
    let member = format!("include: {list}");
    let mut ways = vec![fix::append(text, &format!("{member}\n"))];
    match settings.members().first() {
        Some((first_key, _)) => ways.extend(yaml_edits::insert_member(text, first_key, &member)),
        None => {
            let start = if text.starts_with(BOM) { BOM.len() } else { 0 };
            ways.push(Edit::insert(start, format!("{member}{}", line_end(text))));
        }
    }
    let effect = Effect::AddMember { name: "include".into(), value: list };
    ways.into_iter().map(|edit| edit.intending("", effect.clone())).collect()
}

/// `new_list` is for an `include` that is null or empty.
fn ways_to_extend_include(text: &str, key: &Setting, old: &Setting, name: &str, new_list: Value) -> Vec<Edit> {
    let item = Value::from(name);
    let (ways, effect) = if let Some(first) = old.items().first() {
        (yaml_edits::prepend_item(text, key, first, &item.to_string()), Effect::Prepend(item))
    } else if let Some(lone) = old.as_text() {
        // Jekyll 3 splits a lone value at its commas.
        let list: Value = [name].into_iter().chain(lone.split(',').map(str::trim)).collect();
        (yaml_edits::fill_member(text, key, old, &list.to_string()), Effect::Become(list))
    } else if old.members().is_empty() {
        (yaml_edits::fill_member(text, key, old, &new_list.to_string()), Effect::Become(new_list))
    } else {
        return Vec::new();
    };
    ways.into_iter().map(|edit| edit.intending("/include", effect.clone())).collect()
}

fn turn_off(folder: &PublishedFolder, why: &'static str) -> DroppedFile {
    let path = folder.tree.shown(&folder.root.join(".nojekyll"));
    let help = format!("Add an empty file {}, which turns Jekyll off.", path.display());
    DroppedFile::new("jekyll", why, help).with_fix(Some(ConfigFix::create(path, "")))
}
