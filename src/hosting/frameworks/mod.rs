//! Site generators, known from file names: which folder is source, which is built, and which URLs code answers.

mod astro;
mod documentation;
mod docusaurus;
mod eleventy;
mod gatsby;
mod hugo;
pub mod jekyll;
mod mkdocs;
mod next;
mod nuxt;
mod sveltekit;
mod vite;

use std::path::{Path, PathBuf};

use super::fix::DroppedFile;
use super::folder::PublishedFolder;
use super::project::Project;
use super::routes::Routes;
use super::tree::FileTree;

/// What is known of one site generator or web framework.
pub struct Framework {
    pub name: &'static str,
    /// Finds the framework's configuration file in a project's folder, which shows that the framework is used.
    pub config: fn(&FileTree, &Path) -> Option<PathBuf>,
    /// The dependency in package.json that also shows it.
    pub package: Option<&'static str>,
    /// The folders that are copied into the site, the usual one first. The empty name is the project's own.
    pub source: &'static [&'static str],
    /// Lower-case words in the configuration which show that it may copy other folders.
    pub source_options: &'static [&'static str],
    pub built: &'static [&'static str],
    /// Reads what the build leaves out of a source folder. It gives `None` if all is copied, or if that is unknown.
    pub copy_rules: fn(&PublishedFolder, &Project) -> Option<Box<dyn CopyRules>>,
    pub generated_files: GeneratedFiles,
    /// Adds the URLs that the project's code answers.
    pub routes: fn(&FileTree, &Project, &mut Routes),
    /// Whether that code still runs once this folder is built.
    pub has_server: fn(&FileTree, &Project, &Path) -> bool,
}

/// The rules by which a generator leaves files of its source folder out of the site.
pub trait CopyRules: Send + Sync {
    fn drops(&self, folder: &PublishedFolder, file: &str) -> Option<DroppedFile>;
}

/// What a build may add to the files that it copies, its routes aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GeneratedFiles {
    Nothing,
    /// Pages, and the feeds and indexes that plugins commonly add.
    PagesAndFeeds,
    Anything,
}

impl GeneratedFiles {
    pub fn includes(self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or_default();
        let is_page = (!name.contains('.') && !path.starts_with("/.well-known/")) || name.ends_with(".html");
        let is_feed = ["sitemap", "feed", "rss", "atom", "llms", "robots", "manifest"]
            .iter()
            .any(|start| name.starts_with(start));
        match self {
            Self::Nothing => false,
            Self::PagesAndFeeds => is_page || is_feed,
            Self::Anything => true,
        }
    }
}

/// The defaults, which describe a generator that runs only at build time.
const STATIC: Framework = Framework {
    name: "",
    config: |_, _| None,
    package: None,
    source: &[],
    source_options: &[],
    built: &[],
    copy_rules: |_, _| None,
    generated_files: GeneratedFiles::Anything,
    routes: |_, _, _| {},
    has_server: |_, _, _| false,
};

/// Vite comes last, since many of the others are built on it.
pub static FRAMEWORKS: [&Framework; 13] = [
    &next::NEXT,
    &nuxt::NUXT,
    &sveltekit::SVELTEKIT,
    &astro::ASTRO,
    &gatsby::GATSBY,
    &docusaurus::DOCUSAURUS,
    &eleventy::ELEVENTY,
    &hugo::HUGO,
    &jekyll::JEKYLL,
    &documentation::VITEPRESS,
    &mkdocs::MKDOCS,
    &documentation::MINTLIFY,
    &vite::VITE,
];
