//! Access to the repository's files. Paths may come from a stranger's pull request, so none leads outside it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bytes::Bytes;
use foldhash::HashMap;

use super::OpenError;
use super::deploy_steps::Workflows;
use crate::files::{self, Repository};

/// The most files that one walk gives.
const MAX_WALKED: usize = 50_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    Link,
}

/// The entries of a folder. Names are looked up here and not on the disk, so letter case counts on every system.
pub type Listing = BTreeMap<String, EntryKind>;

/// Contents to read in place of the real ones, by the path that reports show.
pub type Overlay = HashMap<String, Bytes>;

/// The files of the repository around a target folder, with cached listings.
/// All paths are absolute, except those that [`FileTree::shown`] returns.
pub struct FileTree {
    repository: Repository,
    /// The target as the user typed it.
    typed: PathBuf,
    /// The target's absolute path, with links resolved.
    target: PathBuf,
    working_folder: PathBuf,
    overlay: Overlay,
    listings: Mutex<HashMap<PathBuf, Arc<Listing>>>,
    opened: Mutex<BTreeSet<PathBuf>>,
    workflows: OnceLock<Workflows>,
}

pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') && name != ".well-known"
}

/// Whether a path below some folder passes through a hidden name.
pub fn has_hidden_part(relative: &Path) -> bool {
    relative.iter().any(|name| is_hidden(&name.to_string_lossy()))
}

impl FileTree {
    pub fn open(typed: &Path, overlay: Overlay) -> Result<Self, OpenError> {
        let unreadable = |error| OpenError::Unreadable { path: typed.into(), error };
        typed.read_dir().map_err(unreadable)?;
        let target = typed.canonicalize().map_err(unreadable)?;
        let working_folder = Path::new(".").canonicalize().unwrap_or_else(|_| target.clone());
        // An exported tree has no .git, and then the working folder stands for its root.
        let is_exported = files::repository_root(&target).is_none() && target.starts_with(&working_folder);
        let repository = Repository::around(if is_exported { &working_folder } else { &target });
        Ok(Self {
            repository,
            typed: typed.into(),
            target,
            working_folder,
            overlay,
            listings: Mutex::default(),
            opened: Mutex::default(),
            workflows: OnceLock::new(),
        })
    }

    /// The same files, as they would be with these contents.
    pub fn with(&self, overlay: Overlay) -> Self {
        Self {
            repository: self.repository.clone(),
            typed: self.typed.clone(),
            target: self.target.clone(),
            working_folder: self.working_folder.clone(),
            overlay,
            listings: Mutex::default(),
            opened: Mutex::default(),
            workflows: OnceLock::new(),
        }
    }

    pub fn root(&self) -> &Path {
        self.repository.root()
    }

    pub fn target(&self) -> &Path {
        &self.target
    }

    /// The repository's GitHub workflows, which are read at first use.
    pub fn workflows(&self) -> &Workflows {
        self.workflows.get_or_init(|| Workflows::read(self))
    }

    /// A folder and those above it, up to the repository's root.
    pub fn upwards<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        folder.ancestors().take_while(|ancestor| ancestor.starts_with(self.root()))
    }

    /// The path as the user would type it.
    pub fn shown(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.target) {
            Ok(below) if below == "" => self.typed.clone(),
            Ok(below) if self.typed == *"." => below.into(),
            Ok(below) => self.typed.join(below),
            Err(_) if self.typed.is_absolute() => path.into(),
            Err(_) => relative_to(&self.working_folder, path),
        }
    }

    pub fn name(&self, path: &Path) -> String {
        self.shown(path).display().to_string()
    }

    /// Lists a folder. The listing is empty if the folder is missing or outside the repository.
    pub fn list(&self, folder: &Path) -> Arc<Listing> {
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(listing) = listings.get(folder) {
            return listing.clone();
        }
        let listing = Arc::new(if self.repository.holds(folder) { read_listing(folder) } else { Listing::new() });
        listings.insert(folder.into(), listing.clone());
        listing
    }

    /// The kind of entry at a path. A link is not followed.
    pub fn kind(&self, path: &Path) -> Option<EntryKind> {
        self.list(path.parent()?).get(path.file_name()?.to_str()?).copied()
    }

    pub fn has(&self, path: &Path) -> bool {
        self.kind(path).is_some() || self.overlaid(path).is_some()
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        path == self.root() || self.kind(path) == Some(EntryKind::Folder)
    }

    /// The first of these names that a folder holds.
    pub fn first_of(&self, folder: &Path, names: &[&str]) -> Option<PathBuf> {
        names.iter().map(|name| folder.join(name)).find(|path| self.has(path))
    }

    /// Finds the JavaScript or TypeScript file with this stem.
    pub fn script(&self, folder: &Path, stem: &str) -> Option<PathBuf> {
        let names = ["ts", "js", "mjs", "mts", "cjs", "cts"].map(|extension| format!("{stem}.{extension}"));
        names.iter().map(|name| folder.join(name)).find(|path| self.has(path))
    }

    /// Where a link leads, unless that is nowhere or outside the repository.
    pub fn follow(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok().filter(|real| real.starts_with(self.root()))
    }

    /// The folder that a setting names, whether or not it is there yet, unless it is outside the repository.
    pub fn resolve(&self, base: &Path, setting: &str) -> Option<PathBuf> {
        let mut path = base.to_owned();
        for name in setting.split(['/', '\\']) {
            match Path::new(name).components().next() {
                Some(Component::Normal(_)) => path.push(name),
                Some(Component::ParentDir) => _ = path.pop(),
                _ => {}
            }
        }
        let real = path.canonicalize().unwrap_or(path);
        (real.starts_with(self.root()) && self.repository.holds(&real)).then_some(real)
    }

    pub fn overlay(&self) -> &Overlay {
        &self.overlay
    }

    pub fn overlaid(&self, path: &Path) -> Option<&Bytes> {
        if self.overlay.is_empty() { None } else { self.overlay.get(&self.name(path)) }
    }

    /// Reads at most `limit` bytes and one more, so that the caller can tell that the file is larger.
    pub fn read(&self, path: &Path, limit: usize) -> std::io::Result<Bytes> {
        if let Some(bytes) = self.overlaid(path) {
            return Ok(bytes.clone());
        }
        let file = File::open(path)?;
        self.opened.lock().unwrap_or_else(PoisonError::into_inner).insert(path.into());
        Ok(files::read_limited(&file, file.metadata()?.len(), limit)?.into())
    }

    /// Every file that was read so far.
    pub fn opened(&self) -> BTreeSet<PathBuf> {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The files below a folder, as paths from it with forward slashes. No link is followed.
    pub fn files_below(&self, folder: &Path) -> Vec<String> {
        let mut found = Vec::new();
        let mut waiting = vec![String::new()];
        let mut seen = 0;
        while seen < MAX_WALKED
            && let Some(prefix) = waiting.pop()
        {
            for (name, kind) in self.list(&folder.join(&prefix)).iter() {
                seen += 1;
                if is_hidden(name) || name == "node_modules" {
                    continue;
                }
                match kind {
                    EntryKind::Folder => waiting.push(format!("{prefix}{name}/")),
                    EntryKind::File | EntryKind::Link => found.push(format!("{prefix}{name}")),
                }
            }
        }
        found
    }
}

/// Pipes and devices are left out, since reading one may never end.
fn read_listing(folder: &Path) -> Listing {
    let Ok(entries) = fs::read_dir(folder) else { return Listing::new() };
    entries.filter_map(|entry| name_and_kind(&entry.ok()?)).collect()
}

fn name_and_kind(entry: &fs::DirEntry) -> Option<(String, EntryKind)> {
    let file_type = entry.file_type().ok()?;
    let kind = if file_type.is_file() {
        EntryKind::File
    } else if file_type.is_dir() {
        EntryKind::Folder
    } else if file_type.is_symlink() {
        EntryKind::Link
    } else {
        return None;
    };
    Some((entry.file_name().into_string().ok()?, kind))
}

fn relative_to(folder: &Path, path: &Path) -> PathBuf {
    let mut relative = PathBuf::new();
    for ancestor in folder.ancestors() {
        match path.strip_prefix(ancestor) {
            Ok(below) if below == "" && relative == *"" => return ".".into(),
            Ok(below) => return relative.iter().chain(below).collect(),
            Err(_) => relative.push(".."),
        }
    }
    path.into()
}
