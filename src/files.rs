//! The user's own files: reading settings, and writing whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::document::decode;
use crate::text;
use crate::transport::read_limited;

const MAX_SIZE: usize = 64 << 20;

static WRITING: Mutex<()> = Mutex::new(());

/// Waits for a write in progress, and holds off the next.
pub fn pause_writes() -> MutexGuard<'static, ()> {
    WRITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A configuration, baseline or list. `-` is standard input.
pub fn read_text(path: &Path) -> Result<String, String> {
    let bytes = if path == "-" {
        read_limited(io::stdin(), 0, MAX_SIZE)
    } else {
        File::open(path).and_then(|file| read_limited(file, 0, MAX_SIZE))
    };
    match bytes.map_err(|error| format!("cannot read {}: {error}", path.display()))? {
        bytes if bytes.len() > MAX_SIZE => {
            Err(format!("{} is larger than the limit of {}", path.display(), text::size(MAX_SIZE)))
        }
        bytes => Ok(decode(&bytes)),
    }
}

pub fn repository_root(from: &Path) -> Option<&Path> {
    from.ancestors().find(|folder| folder.join(".git").exists())
}

/// Where a path leads once links are followed, whether or not a file is there yet.
pub fn real_path(path: &Path) -> PathBuf {
    let hops = std::iter::successors(Some(path.to_owned()), |path| Some(path.parent()?.join(path.read_link().ok()?)));
    let last = std::path::absolute(hops.take(40).last().unwrap_or_default()).unwrap_or_else(|_| path.into());
    let in_real_folder = || Some(last.parent()?.canonicalize().ok()?.join(last.file_name()?));
    in_real_folder().unwrap_or(last)
}

/// Writes a file atomically, keeping its mode and the links to it.
pub fn replace(path: &Path, mut content: impl Read) -> Result<(), String> {
    let _writing = pause_writes();
    let mut write = || {
        let existing = fs::metadata(path).ok();
        // Renaming would replace a device or a pipe, and part a file from its hard links.
        if existing.as_ref().is_some_and(|existing| !existing.is_file() || has_hard_links(existing)) {
            return io::copy(&mut content, &mut File::create(path)?).map(drop);
        }
        let real = real_path(path);
        let folder = real.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut temporary =
            tempfile::Builder::new().prefix(".ard-lint-").make_in(folder, |path| File::create_new(path))?;
        existing.map(|existing| temporary.as_file().set_permissions(existing.permissions())).transpose()?;
        io::copy(&mut content, &mut temporary)?;
        temporary.as_file().sync_all()?;
        temporary.persist(&real).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error: io::Error| format!("cannot write {}: {error}", path.display()))
}

#[cfg(unix)]
fn has_hard_links(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) > 1
}

#[cfg(not(unix))]
fn has_hard_links(_: &fs::Metadata) -> bool {
    false
}
