//! Recognises a site's project by its framework's configuration and its package.json.

use std::path::{Path, PathBuf};

use super::config::{ConfigFile, Setting, Syntax};
use super::frameworks::{FRAMEWORKS, Framework};
use super::tree::FileTree;

/// The folders that projects copy into their sites, whatever builds them.
pub const SOURCE_NAMES: [&str; 2] = ["public", "static"];

/// Words in a build script that show it does more than call the framework.
const OWN_STEPS: [&str; 14] = [
    "node",
    "tsx",
    "ts-node",
    "bun",
    "deno",
    "bash",
    "sh",
    "python",
    "python3",
    "cp",
    "make",
    "run",
    "run-s",
    "npm-run-all",
];

/// A folder that holds a site's source code.
pub struct Project {
    pub root: PathBuf,
    pub framework: Option<&'static Framework>,
    config: Option<PathBuf>,
    package: Option<Setting>,
}

impl Project {
    /// Returns `None` if the folder has neither a framework nor a package.json.
    pub fn at(tree: &FileTree, root: &Path) -> Option<Self> {
        let package =
            ConfigFile::read_quietly(tree, &root.join("package.json")).and_then(|file| file.parse(Syntax::Json).ok());
        let mut project = Self { root: root.into(), framework: None, config: None, package };
        for framework in FRAMEWORKS {
            project.config = (framework.config)(tree, root);
            if project.config.is_some() || framework.package.is_some_and(|name| project.depends_on(name)) {
                project.framework = Some(framework);
                break;
            }
        }
        if project.framework.is_none() && project.package.is_none() {
            return None;
        }
        Some(project)
    }

    pub fn depends_on(&self, name: &str) -> bool {
        let Some(package) = &self.package else { return false };
        let is_listed_in = |section| package.get(section).is_some_and(|packages| packages.get(name).is_some());
        is_listed_in("dependencies") || is_listed_in("devDependencies")
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.package.as_ref()?.get("scripts")?.text(name)
    }

    pub fn script_mentions(&self, name: &str, word: &str) -> bool {
        self.script(name).is_some_and(|script| script.contains(word))
    }

    pub fn has_build(&self) -> bool {
        self.framework.is_some() || self.script("build").is_some()
    }

    /// Whether the build runs the project's own code, which can write any file.
    pub fn has_own_build_step(&self) -> bool {
        let mut words = self.script("build").unwrap_or_default().split([' ', '&', ';']);
        ["prebuild", "postbuild"].iter().any(|name| self.script(name).is_some())
            || words.any(|word| OWN_STEPS.contains(&word))
    }

    pub fn config_path(&self) -> Option<&Path> {
        self.config.as_deref()
    }

    pub fn config_file(&self, tree: &FileTree) -> Option<ConfigFile> {
        ConfigFile::read_quietly(tree, self.config.as_ref()?)
    }

    /// Whether the framework may be set to copy other folders than its usual ones.
    pub fn may_move_source(&self, tree: &FileTree) -> bool {
        let Some(framework) = self.framework else { return false };
        let has_config_folder = self.config.as_ref().is_some_and(|config| tree.is_folder(config));
        has_config_folder || self.config_with(tree, framework.source_options).is_some()
    }

    /// The framework's configuration, if it holds one of these lower-case words. It is searched, never evaluated.
    pub fn config_with(&self, tree: &FileTree, words: &[&str]) -> Option<PathBuf> {
        let text = self.config_file(tree)?.text().to_lowercase();
        if words.iter().any(|word| text.contains(word)) { self.config.clone() } else { None }
    }

    pub fn source_folders(&self) -> Vec<PathBuf> {
        self.folders(self.framework.map_or(&SOURCE_NAMES, |framework| framework.source))
    }

    pub fn built_folders(&self) -> Vec<PathBuf> {
        self.folders(self.framework.map_or(&["dist", "build", "out", "_site"], |framework| framework.built))
    }

    fn folders(&self, names: &[&str]) -> Vec<PathBuf> {
        // Unlike `join`, collecting the parts adds no trailing slash for the empty name.
        names.iter().map(|name| self.root.iter().chain(Path::new(name)).collect()).collect()
    }
}
