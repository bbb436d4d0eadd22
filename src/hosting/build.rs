//! What a project's build and its server add to a folder.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::answer::{UnknownAnswer, UnknownKind};
use super::fix::DroppedFile;
use super::folder::{FileLookup, PublishedFolder};
use super::frameworks::{CopyRules, GeneratedFiles, jekyll};
use super::project::{Project, SOURCE_NAMES};
use super::routes::Routes;
use super::tree::FileTree;
use super::{CATALOG_PATHS, is_catalog_path};

/// How far above a folder its project may be, as for `.vercel/output/static`.
const MAX_DEPTH: usize = 3;

/// Whether a folder is the input or the output of a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The build copies the folder, and adds to the copy.
    Source,
    Built,
}

/// The project that a published folder belongs to, and what its build and its server add to that folder.
pub struct Build {
    pub project: Project,
    pub stage: Stage,
    routes: Routes,
    generated_files: GeneratedFiles,
    /// The configuration of a framework with a server, if it seems to set CORS headers.
    cors_config: Option<PathBuf>,
    copy_rules: OnceLock<Option<Box<dyn CopyRules>>>,
}

impl Build {
    /// Looks for the project that a folder belongs to, in the folder and above it.
    pub fn of(tree: &FileTree, folder: &Path) -> Option<Self> {
        let mut projects = tree.upwards(folder).take(1 + MAX_DEPTH).filter_map(|root| Project::at(tree, root));
        projects.find_map(|project| Self::within(tree, project, folder))
    }

    /// Returns `None` if the folder is neither a source folder nor a built folder of the project.
    pub fn within(tree: &FileTree, project: Project, folder: &Path) -> Option<Self> {
        let stage = stage_of(&project, folder)?;
        let mut routes = Routes::default();
        if let Some(framework) = project.framework
            && (stage == Stage::Source || (framework.has_server)(tree, &project, folder))
        {
            (framework.routes)(tree, &project, &mut routes);
        }
        let generated_files = project.framework.map_or(GeneratedFiles::Anything, |framework| framework.generated_files);
        let framework_serves_folder = stage == Stage::Source && generated_files != GeneratedFiles::Anything;
        let cors_config = if framework_serves_folder {
            project.config_with(tree, &["access-control-allow-origin", "cors:"])
        } else {
            None
        };
        Some(Self { project, stage, routes, generated_files, cors_config, copy_rules: OnceLock::new() })
    }

    /// Records that the host's configuration names this folder. It then counts as built, unless a framework or the
    /// project's own build step uses it as a source.
    pub fn mark_as_deployed(&mut self) {
        if self.project.framework.is_none() && !self.project.has_own_build_step() {
            self.stage = Stage::Built;
        }
    }

    pub fn generator(&self) -> &'static str {
        self.project.framework.map_or("the build script of package.json", |framework| framework.name)
    }

    pub fn is_jekyll_source(&self) -> bool {
        self.stage == Stage::Source && self.generator() == jekyll::JEKYLL.name
    }

    pub fn has_catalog_route(&self, tree: &FileTree) -> bool {
        let mut routes = CATALOG_PATHS.iter().filter_map(|path| self.routes.answer(tree, path));
        routes.any(|route| route.source == UnknownKind::Code)
    }

    /// Whether the generator will leave a file of its source folder out of the site.
    pub fn drops(&self, folder: &PublishedFolder, file: &str) -> Option<DroppedFile> {
        let framework = self.project.framework?;
        if self.stage == Stage::Built || !self.project.source_folders().contains(&folder.root) {
            return None;
        }
        self.copy_rules.get_or_init(|| (framework.copy_rules)(folder, &self.project)).as_ref()?.drops(folder, file)
    }

    /// The route or the build step that may supply a path which has no file.
    pub fn supplier(&self, folder: &PublishedFolder, path: &str) -> Option<UnknownAnswer> {
        self.routes.answer(&folder.tree, path).or_else(|| self.writer(folder, path).map(may_write))
    }

    /// The name of the tool that may write this path during the build.
    fn writer(&self, folder: &PublishedFolder, path: &str) -> Option<&'static str> {
        if self.stage == Stage::Built {
            return None;
        }
        // A generator could write a catalog, but hardly ever does. Assuming so would hide every missing catalog.
        let is_generated =
            if is_catalog_path(path) { has_template(folder, path) } else { self.generated_files.includes(path) };
        if is_generated || folder.look_up(path) == FileLookup::Linked {
            Some(self.generator())
        } else if self.project.has_own_build_step() {
            Some("the build script of package.json")
        } else {
            None
        }
    }

    /// The configuration of a framework with a server, if it seems to set CORS headers.
    pub fn cors_config(&self) -> Option<&Path> {
        self.cors_config.as_deref()
    }
}

pub fn may_write(generator: &str) -> UnknownAnswer {
    UnknownAnswer {
        source: UnknownKind::Build,
        reason: format!("this is a source folder, and {generator} may write that file"),
    }
}

fn stage_of(project: &Project, folder: &Path) -> Option<Stage> {
    if project.built_folders().iter().any(|built| built == folder) {
        return Some(Stage::Built);
    }
    let has_source_name = SOURCE_NAMES.iter().any(|name| project.root.join(name) == folder);
    let is_source = has_source_name || project.source_folders().iter().any(|source| source == folder);
    (project.has_build() && is_source).then_some(Stage::Source)
}

fn has_template(folder: &PublishedFolder, path: &str) -> bool {
    ["njk", "liquid", "11ty.js"].iter().any(|extension| folder.has(&format!("{path}.{extension}")))
}
