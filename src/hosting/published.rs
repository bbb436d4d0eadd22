//! Finds the published folder from a project's root, or from the root of a repository with several projects.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use super::build::Build;
use super::hosts::{PROFILES, Publishes};
use super::project::{Project, SOURCE_NAMES};
use super::tree::{EntryKind, FileTree, is_hidden};
use super::{CATALOG_PATHS, FolderPurpose, OpenError};

const MAX_DEPTH: usize = 5;
const MAX_FOLDERS: usize = 10_000;

/// These folders hold dependencies, tests or examples, so they are not searched for a site.
pub const NEVER_PUBLISHED: [&str; 14] = [
    "node_modules",
    "vendor",
    "target",
    "venv",
    "test",
    "tests",
    "__tests__",
    "e2e",
    "fixtures",
    "__fixtures__",
    "testdata",
    "example",
    "examples",
    "samples",
];

/// The only hidden folders that a setting may lead us into.
const HIDDEN_BUILDS: [&str; 7] =
    [".output", ".vercel", ".svelte-kit", ".vitepress", ".vuepress", ".open-next", ".well-known"];

/// Finds the published folder at or below the target. It is an error if there are several.
pub fn find(tree: &FileTree, purpose: FolderPurpose) -> Result<PathBuf, OpenError> {
    let search = Search { tree, purpose };
    let target = tree.target();
    if !is_root(tree, target) {
        return Ok(target.into());
    }
    let own_folders = search.folders_of(target);
    let has_own_catalog = holds_catalog(tree, target);
    if has_own_catalog && !search.publishes_other_folder(target, &own_folders) {
        return Ok(target.into());
    }
    if let Some(folder) = search.with_catalog(target, &own_folders) {
        return Ok(folder);
    }
    if has_own_catalog {
        return Ok(target.into());
    }
    let own_folder = own_folders.into_iter().find(|folder| tree.is_folder(folder));
    if own_folder.is_none() && tree.first_of(target, &["robots.txt", "ard.json", "ai-catalog.json"]).is_some() {
        return Ok(target.into());
    }
    let below = search.folders_below(target);
    let mut candidates = search.catalogs_in(&below);
    if candidates.is_empty() {
        if let Some(folder) = own_folder.or_else(|| search.usual_source_folder(target))
            && tree.resolve(&folder, "").as_ref() == Some(&folder)
        {
            return Ok(folder);
        }
        if tree.has(&target.join("index.html")) {
            return Ok(target.into());
        }
        candidates = below.iter().filter_map(|folder| search.site_without_catalog(folder)).collect();
    }
    if candidates.is_empty() {
        // A library has a Vite configuration too, so only a generator of sites counts without its source folder.
        let is_generator = |folder: &&PathBuf| {
            let framework = Project::at(tree, folder).and_then(|project| project.framework);
            framework.is_some_and(|framework| framework.package != Some("vite"))
        };
        candidates =
            below.iter().filter(is_generator).filter_map(|folder| search.usual_source_folder(folder)).collect();
        candidates.retain(|folder| search.may_enter(folder) && !tree.has(folder));
    }
    if candidates.len() > 1 {
        let sites = candidates.iter().map(|folder| tree.name(folder)).collect();
        return Err(OpenError::SeveralSites { folder: tree.name(target), sites });
    }
    Ok(candidates.pop_first().unwrap_or_else(|| target.into()))
}

pub fn holds_catalog(tree: &FileTree, folder: &Path) -> bool {
    // A framework's route can be a folder with a catalog's name.
    let is_file = |path: &&str| tree.kind(&folder.join(&path[1..])).is_some_and(|kind| kind != EntryKind::Folder);
    tree.has(&folder.join(".well-known")) && CATALOG_PATHS.iter().any(is_file)
}

/// Whether a folder is the root of a repository or a project. Any other folder is taken to be the published one,
/// since a catalog further down in it would be served further down too.
pub fn is_root(tree: &FileTree, folder: &Path) -> bool {
    let configs = [
        ".git",
        "package.json",
        "netlify.toml",
        "vercel.json",
        "vercel.toml",
        "firebase.json",
        "wrangler.toml",
        "wrangler.json",
        "wrangler.jsonc",
    ];
    tree.first_of(folder, &configs).is_some() || Project::at(tree, folder).is_some()
}

struct Search<'a> {
    tree: &'a FileTree,
    purpose: FolderPurpose,
}

impl Search<'_> {
    /// Whether a framework or a host's setting shows that a project publishes something other than its root.
    fn publishes_other_folder(&self, root: &Path, own_folders: &[PathBuf]) -> bool {
        let has_framework = Project::at(self.tree, root).is_some_and(|project| project.framework.is_some());
        let is_known = has_framework || !self.named_folders(root).is_empty();
        is_known && !own_folders.iter().any(|folder| folder == root)
    }

    /// The folders that the hosts' files and the deploy steps in `root` name.
    fn named_folders(&self, root: &Path) -> Vec<PathBuf> {
        let mut named = Vec::new();
        for marker in PROFILES.iter().flat_map(|profile| profile.markers_in(self.tree, root)) {
            if let Publishes::Folder(folder) = marker.publishes {
                named.push(folder);
            }
        }
        named
    }

    /// The folders that a project may publish, the best for our purpose first.
    fn folders_of(&self, root: &Path) -> Vec<PathBuf> {
        let mut built = self.named_folders(root);
        let mut source = Vec::new();
        if let Some(project) = Project::at(self.tree, root).filter(Project::has_build) {
            built.extend(project.built_folders());
            source = project.source_folders();
        } else if !self.tree.has(&root.join("index.html")) {
            // Beside a home page, `static` would only be a folder of assets.
            built.extend(SOURCE_NAMES.map(|name| root.join(name)));
        }
        let mut folders = match self.purpose {
            FolderPurpose::Check => [built, source].concat(),
            FolderPurpose::Edit => [source, built].concat(),
        };
        folders.retain(|folder| self.may_enter(folder));
        folders
    }

    /// The folder that a project's framework copies into the site. It need not exist yet.
    fn usual_source_folder(&self, root: &Path) -> Option<PathBuf> {
        let project = Project::at(self.tree, root).filter(|project| project.framework.is_some())?;
        project.source_folders().into_iter().next()
    }

    /// Whether a folder is inside the repository, is not hidden, and is not reached through a link.
    fn may_enter(&self, folder: &Path) -> bool {
        let Ok(relative) = folder.strip_prefix(self.tree.target()).or(folder.strip_prefix(self.tree.root())) else {
            return false;
        };
        let is_allowed = |name: &str| !is_hidden(name) || HIDDEN_BUILDS.contains(&name);
        if !relative.iter().all(|name| is_allowed(&name.to_string_lossy())) {
            return false;
        }
        let is_linked = folder.canonicalize().is_ok_and(|real| real != folder);
        !is_linked
    }

    /// The first folder with a catalog, or the source folder if a route answers with one.
    fn with_catalog(&self, root: &Path, folders: &[PathBuf]) -> Option<PathBuf> {
        if let Some(folder) = folders.iter().find(|folder| holds_catalog(self.tree, folder)) {
            return Some(folder.clone());
        }
        let project = Project::at(self.tree, root)?;
        let source = project.source_folders().into_iter().find(|source| folders.contains(source))?;
        let build = Build::within(self.tree, project, &source)?;
        build.has_catalog_route(self.tree).then_some(source)
    }

    /// Lists `top` and the folders below it, nearest first.
    fn folders_below(&self, top: &Path) -> Vec<PathBuf> {
        let mut found = Vec::new();
        let mut waiting = VecDeque::from([(top.to_owned(), 0)]);
        while found.len() < MAX_FOLDERS
            && let Some((folder, depth)) = waiting.pop_front()
        {
            if depth < MAX_DEPTH {
                for (name, kind) in self.tree.list(&folder).iter() {
                    if *kind == EntryKind::Folder && !name.starts_with('.') && !NEVER_PUBLISHED.contains(&name.as_str())
                    {
                        waiting.push_back((folder.join(name), depth + 1));
                    }
                }
            }
            found.push(folder);
        }
        found
    }

    /// One folder for each site with a catalog. A project's source and its build are one site.
    fn catalogs_in(&self, folders: &[PathBuf]) -> BTreeSet<PathBuf> {
        let mut sites = BTreeSet::new();
        let mut taken = BTreeSet::new();
        for folder in folders {
            if folder.ancestors().any(|ancestor| taken.contains(ancestor)) {
                continue;
            }
            let own_folders = if is_root(self.tree, folder) { self.folders_of(folder) } else { Vec::new() };
            let site = match self.with_catalog(folder, &own_folders) {
                Some(site) => site,
                None if holds_catalog(self.tree, folder) => folder.clone(),
                None => continue,
            };
            taken.extend(own_folders);
            taken.insert(site.clone());
            sites.insert(site);
        }
        sites
    }

    /// The published folder of a site that has no catalog yet, if `folder` holds such a site.
    fn site_without_catalog(&self, folder: &Path) -> Option<PathBuf> {
        let has_framework = Project::at(self.tree, folder).is_some_and(|project| project.framework.is_some());
        if has_framework && let Some(own) = self.folders_of(folder).into_iter().find(|own| self.tree.is_folder(own)) {
            return Some(own);
        }
        let is_for_github_pages =
            folder.ends_with("docs") && self.tree.first_of(folder, &["CNAME", "index.html"]).is_some();
        is_for_github_pages.then(|| folder.to_owned())
    }
}
