//! Whether a file of the folder will reach the live site. It may lie outside what is published, or the build or the
//! upload may leave it out.

use std::path::{Path, PathBuf};

use super::Deployment;
use crate::hosting::answer::{UnknownAnswer, UnknownKind};
use crate::hosting::build::Stage;
use crate::hosting::detect::NamedFolder;
use crate::hosting::fix::{DropCheck, DroppedFile};
use crate::hosting::folder::{FileLookup, PublishedFolder};
use crate::hosting::frameworks::jekyll;
use crate::hosting::project::{Project, SOURCE_NAMES};
use crate::hosting::tree::is_hidden;
use crate::hosting::{CATALOG_PATHS, HostChoice, copy_steps, is_catalog_path, published};

/// The folders of a project in which people put `.well-known` by mistake, beside those of `SOURCE_NAMES`.
const CODE_FOLDERS: [&str; 7] = ["", "src", "app", "pages", "assets", "src/app", "src/pages"];

impl Deployment {
    /// Each reason why the deploy will probably lack a file of the folder, or why that cannot be told.
    pub fn drops(&self, file: &str) -> Vec<Result<DroppedFile, UnknownAnswer>> {
        if self.options.host == HostChoice::None {
            return Vec::new();
        }
        let by_host = self.model().map_or(Ok(None), |model| model.host.drops(&self.files, file));
        [self.build_drops(file), by_host].into_iter().filter_map(Result::transpose).collect()
    }

    /// Why the catalog that was checked may not be the next to be deployed: its source has changed since the build.
    pub fn stale_build(&self, max_size: usize) -> Option<UnknownAnswer> {
        let build = self.build.as_ref().filter(|build| build.stage == Stage::Built)?;
        let content = |folder: &PublishedFolder, path: &str| {
            let FileLookup::File(file) = folder.look_up(path) else { return None };
            folder.tree.read(&file, max_size).ok()
        };
        for source in build.project.source_folders() {
            let source = self.folder_at(source);
            for path in CATALOG_PATHS {
                let Some(original) = content(&source, path) else { continue };
                // A template's output differs from it in every build.
                let is_template = jekyll::has_front_matter(&source, path);
                let is_current = content(&self.files, path).is_some_and(|built| is_same_json(&built, &original));
                if !is_template && !is_current {
                    let name = source.shown(path);
                    return Some(unknown_build(format!("{} differs from the build that was checked", name.display())));
                }
            }
        }
        None
    }

    fn build_drops(&self, file: &str) -> DropCheck {
        if self.is_folder_named {
            return Ok(None);
        }
        let mut dropped = self.generator_drops(file);
        if dropped.is_none() && is_catalog_path(file) {
            dropped = self.placement()?;
        }
        if dropped.is_none() {
            return Ok(None);
        }
        if file.starts_with("/.well-known/") {
            if let Some(script) = self.well_known_copy_step.get_or_init(|| self.find_copy_step()) {
                return Err(unknown_build(format!(".well-known is deployed only if {script} copies it")));
            }
        } else if let Some(script) = self.any_copy_step.get_or_init(|| self.find_any_copy_step()) {
            return Err(unknown_build(format!("some listed files are deployed only if {script} copies them")));
        }
        Ok(dropped)
    }

    fn generator_drops(&self, file: &str) -> Option<DroppedFile> {
        let build = self.build.as_ref()?;
        // GitHub Pages decides for itself whether Jekyll runs.
        if build.is_jekyll_source() && self.host() == Some(HostChoice::GithubPages) {
            return None;
        }
        let dropped = build.drops(&self.files, file)?;
        let is_built = build.project.built_folders().into_iter().any(|built| self.folder_at(built).has(file));
        if is_built { None } else { Some(dropped) }
    }

    fn find_copy_step(&self) -> Option<String> {
        let tree = &self.files.tree;
        let in_project = self.enclosing_project().and_then(|project| copy_steps::find(tree, &project.root));
        in_project.or_else(|| copy_steps::find(tree, tree.target()))
    }

    fn find_any_copy_step(&self) -> Option<String> {
        let project = &self.build.as_ref()?.project;
        if project.has_own_build_step() {
            return Some("the build script of package.json".into());
        }
        copy_steps::find_any(&self.files.tree, &project.root)
    }

    fn enclosing_project(&self) -> Option<Project> {
        let PublishedFolder { tree, root } = &self.files;
        tree.upwards(root).take(3).find_map(|folder| Project::at(tree, folder))
    }

    fn folder_at(&self, root: PathBuf) -> PublishedFolder {
        PublishedFolder { tree: self.files.tree.clone(), root }
    }

    /// Whether the folder as a whole, and so its catalog, misses the deploy.
    fn placement(&self) -> DropCheck {
        let PublishedFolder { tree, root } = &self.files;
        let stage = self.build.as_ref().map(|build| build.stage);
        if stage == Some(Stage::Built) {
            return Ok(None);
        }
        let project = self.enclosing_project();
        if let Some(dropped) = project.as_ref().and_then(|project| self.outside_source_folder(project)) {
            return Ok(Some(dropped));
        }
        // The user who names a plain folder says that it is the published one.
        if !published::is_root(tree, tree.target()) {
            return Ok(None);
        }
        let is_source = stage.is_some() || SOURCE_NAMES.iter().any(|name| root.ends_with(name));
        let is_inside_named = self.named_folder.as_ref().is_some_and(|named| root.starts_with(&named.folder));
        if is_source && !is_inside_named {
            return Ok(self.missing_from_build(project.as_ref()));
        }
        if let Some(named) = &self.named_folder {
            return self.outside_named_folder(named);
        }
        // A home page in `src` is what a bundler starts from.
        let looks_like_site = self.files.has("/index.html") && !root.ends_with("src");
        let is_built = project.is_some_and(|project| project.has_build());
        // Sphinx and the other generators that are not modelled leave only a folder of sources to be found.
        let is_guess = root != tree.target() && self.models.is_empty();
        if !looks_like_site && (is_built || is_guess) {
            return Err(unknown_build(format!("nothing shows that the build publishes {}", tree.name(root))));
        }
        Ok(None)
    }

    /// The catalog is among the project's code, and not in the folder that the build copies.
    fn outside_source_folder(&self, project: &Project) -> Option<DroppedFile> {
        let PublishedFolder { tree, root } = &self.files;
        let is_usual_mistake = CODE_FOLDERS.iter().chain(&SOURCE_NAMES).any(|name| project.root.join(name) == *root);
        let sources = project.source_folders();
        if !is_usual_mistake || sources.contains(root) || !project.has_build() || project.may_move_source(tree) {
            return None;
        }
        let source = match project.framework {
            Some(_) => sources.first()?,
            None => sources.iter().find(|source| tree.is_folder(source))?,
        };
        if self.may_be_served_unbuilt(project) {
            return None;
        }
        let builder = project.framework.map_or("the build", |framework| framework.name);
        let why = format!("{builder} publishes the files of {}, and it is not among them", tree.name(source));
        Some(self.misplaced(why, source))
    }

    /// Many projects use Vite or a build script for something else, and serve this folder as it is.
    fn may_be_served_unbuilt(&self, project: &Project) -> bool {
        let is_surely_built = match project.framework {
            Some(framework) if framework.package == Some("vite") => project.script_mentions("build", "vite"),
            Some(_) => return false,
            None => !self.files.has("/index.html"),
        };
        !is_surely_built || self.files.has("/.nojekyll") || self.has_server_route_for_catalog()
    }

    /// The host is told to publish another folder, which has no catalog.
    fn outside_named_folder(&self, named: &NamedFolder) -> DropCheck {
        let PublishedFolder { tree, root } = &self.files;
        let has_own_setup =
            published::is_root(tree, root) || tree.first_of(root, &["CNAME", ".nojekyll", "_config.yml"]).is_some();
        let is_second_site = has_own_setup && root != tree.target() && !named.file.starts_with(root);
        if is_second_site || published::holds_catalog(tree, &named.folder) {
            return Ok(None);
        }
        let setting = format!("{} publishes {}", tree.name(&named.file), tree.name(&named.folder));
        if !self.has_files(&named.folder) {
            return Err(unknown_build(format!("{setting}, which is not built yet and may lack the catalog")));
        }
        let mut dropped = self.misplaced(format!("{setting}, and it is not in there"), &named.folder);
        dropped.help += " If a build writes that folder, make the build copy them.";
        Ok(Some(dropped))
    }

    fn misplaced(&self, why: String, right_folder: &Path) -> DroppedFile {
        let tree = &self.files.tree;
        let well_known = |folder: &Path| tree.name(&folder.join(".well-known"));
        let help = format!(
            "Move {} to {}, with the files that the catalog lists.",
            well_known(&self.files.root),
            well_known(right_folder)
        );
        DroppedFile::new("folder", why, help)
    }

    /// The site has been built from this folder, and the result has no catalog.
    fn missing_from_build(&self, project: Option<&Project>) -> Option<DroppedFile> {
        let PublishedFolder { tree, root } = &self.files;
        let usual_folders =
            project.filter(|project| project.has_build()).map(Project::built_folders).unwrap_or_default();
        let project_root = project.map_or(root.parent()?, |project| project.root.as_path());
        // The `.next` that Netlify is told to publish never holds the files of `public`.
        let named = self.named_folder.as_ref().map(|named| &named.folder);
        let named = named.filter(|folder| folder.starts_with(project_root) && !folder.ends_with(".next"));
        if usual_folders.iter().chain(named).any(|folder| published::holds_catalog(tree, folder)) {
            return None;
        }
        let built = match named {
            Some(folder) if self.has_files(folder) => folder,
            Some(_) => return None,
            // Without a home page, a `dist` may as well hold a compiled server.
            None => usual_folders.iter().find(|folder| tree.has(&folder.join("index.html")))?,
        };
        let mut help = format!(
            "Build the site again. If {} is still missing, make the build copy it: a `*` in a shell or a glob skips \
             names that start with a dot.",
            tree.name(&built.join(".well-known"))
        );
        if !project.is_some_and(Project::has_build) {
            help += " If nothing builds that folder, move the catalog there.";
        }
        Some(DroppedFile::new("build", format!("the built folder {} lacks it", tree.name(built)), help))
    }

    fn has_files(&self, folder: &Path) -> bool {
        self.files.tree.list(folder).keys().any(|name| !is_hidden(name))
    }
}

fn unknown_build(reason: String) -> UnknownAnswer {
    UnknownAnswer { source: UnknownKind::Build, reason }
}

/// A build may minify a file, which changes nothing for agents.
fn is_same_json(one: &[u8], other: &[u8]) -> bool {
    let parse = |bytes| serde_json::from_slice::<serde_json::Value>(bytes).ok();
    one == other || parse(one).is_some_and(|value| Some(value) == parse(other))
}
