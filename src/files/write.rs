//! Writes a file whole or not at all, and leaves all else about it as it was.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use super::links::{self, Identity};
use super::{FileError, real_path};

static WRITING: Mutex<()> = Mutex::new(());

/// Waits for a write in progress, and holds off the next.
pub fn pause_writes() -> MutexGuard<'static, ()> {
    WRITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The kind of thing that a path to write to names. Only a file is replaced, and the others are appended to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    File,
    Stdout,
    Stderr,
    /// A pipe, a device, or a descriptor that the shell opened.
    Stream,
}

impl Destination {
    pub fn of(path: &Path) -> Self {
        let Ok(metadata) = path.metadata() else { return Self::File };
        let names_descriptor =
            is_descriptor(&real_path(path)) || links::followed(path).iter().any(|link| is_descriptor(link));
        if metadata.is_file() && !names_descriptor {
            return Self::File;
        }
        let Some(identity) = Identity::of_metadata(&metadata) else { return Self::Stream };
        // A standard stream that was opened anew would have a position of its own, and the two writers would overwrite
        // each other.
        if platform::identity(io::stdout()).as_ref() == Some(&identity) {
            Self::Stdout
        } else if platform::identity(io::stderr()).as_ref() == Some(&identity) {
            Self::Stderr
        } else {
            Self::Stream
        }
    }
}

/// Whether a path names an open file descriptor, as `/dev/fd/3` does.
fn is_descriptor(path: &Path) -> bool {
    let Some(folder) = path.parent() else { return false };
    folder == "/dev/fd" || (folder.starts_with("/proc") && folder.ends_with("fd"))
}

/// Gives a file new content, keeping its mode, its owner and the links to it.
pub fn replace(path: &Path, content: impl Read) -> Result<(), FileError> {
    links::check_links(path)?;
    let written = match Destination::of(path) {
        Destination::Stdout => send(content, io::stdout()),
        Destination::Stderr => send(content, io::stderr()),
        Destination::Stream => OpenOptions::new().append(true).open(path).and_then(|stream| send(content, stream)),
        Destination::File => return replace_file(&real_path(path), content).map_err(|failure| failure.at(path)),
    };
    written.map_err(|cause| WriteFailure::from(cause).at(path))
}

/// A write that failed. If it may have damaged the file, `copy` is where the whole new content was kept.
struct WriteFailure {
    cause: io::Error,
    copy: Option<PathBuf>,
}

impl From<io::Error> for WriteFailure {
    fn from(cause: io::Error) -> Self {
        Self { cause, copy: None }
    }
}

impl WriteFailure {
    fn at(self, path: &Path) -> FileError {
        match self.copy {
            Some(copy) => FileError::PartlyWritten { path: path.into(), cause: self.cause, copy },
            None => FileError::Unwritable { path: path.into(), cause: self.cause },
        }
    }
}

/// Copies the content to a stream. It is not an error if the reader stops early, as `head` does.
fn send(mut content: impl Read, mut stream: impl Write) -> io::Result<()> {
    match io::copy(&mut content, &mut stream).and_then(|_| stream.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

fn replace_file(path: &Path, mut content: impl Read) -> Result<(), WriteFailure> {
    let _writing = pause_writes();
    let folder = path.parent().unwrap_or(Path::new("."));
    let existing = fs::metadata(path).ok();
    fs::create_dir_all(folder)?;
    let create = |path: &Path| OpenOptions::new().read(true).write(true).create_new(true).open(path);
    let mut draft = tempfile::Builder::new().prefix(".ard-lint-").make_in(folder, create)?;
    // Renaming would part a file from its hard links, or give it to whoever runs this.
    let mut can_rename = true;
    if let Some(existing) = &existing {
        can_rename = platform::prepare_for_rename(draft.as_file(), existing);
        draft.as_file().set_permissions(existing.permissions())?;
    }
    io::copy(&mut content, draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    if !can_rename && let Some(existing) = &existing {
        return overwrite(path, existing, draft);
    }
    draft.persist(path).map_err(io::Error::from)?;
    Ok(())
}

/// The file grows first, so a full disk stops the write before any old byte is touched.
fn overwrite(path: &Path, existing: &Metadata, mut draft: NamedTempFile) -> Result<(), WriteFailure> {
    let mut file = OpenOptions::new().write(true).open(path)?;
    let old_length = existing.len();
    let new_length = draft.as_file().metadata()?.len();
    let mut copy = |file: &mut File, start: u64, end: u64| {
        draft.seek(SeekFrom::Start(start))?;
        file.seek(SeekFrom::Start(start))?;
        io::copy(&mut draft.as_file().take(end.saturating_sub(start)), file)?;
        file.sync_all()
    };
    if let Err(error) = copy(&mut file, old_length, new_length) {
        file.set_len(old_length)?;
        return Err(error.into());
    }
    let overwritten = copy(&mut file, 0, old_length).and_then(|()| file.set_len(new_length));
    if let Err(cause) = overwritten {
        let (_, kept) = draft.keep().map_err(io::Error::from)?;
        return Err(WriteFailure { cause, copy: Some(kept) });
    }
    Ok(())
}

#[cfg(unix)]
mod platform {
    use std::fs::{File, Metadata};
    use std::os::fd::AsFd;
    use std::os::unix::fs::{MetadataExt, fchown};

    use super::Identity;

    pub fn identity(stream: impl AsFd) -> Option<Identity> {
        let file = File::from(stream.as_fd().try_clone_to_owned().ok()?);
        Identity::of_metadata(&file.metadata().ok()?)
    }

    /// Gives the draft the file's owner, and says whether it can then take the file's place.
    pub fn prepare_for_rename(draft: &File, existing: &Metadata) -> bool {
        let has_owner = draft.metadata().is_ok_and(|own| (own.uid(), own.gid()) == (existing.uid(), existing.gid()));
        existing.nlink() == 1 && (has_owner || fchown(draft, Some(existing.uid()), Some(existing.gid())).is_ok())
    }
}

#[cfg(not(unix))]
mod platform {
    use std::fs::{File, Metadata};

    use super::Identity;

    pub fn identity<T>(_: T) -> Option<Identity> {
        None
    }

    pub fn prepare_for_rename(_: &File, _: &Metadata) -> bool {
        true
    }
}
