//! Maps places to files of the repository, for SARIF and annotations.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use percent_encoding::percent_decode_str;

use super::line_hash::LineHashes;
use super::relocate::Relocator;
use crate::document::{Address, BOM, Document, Edit, Place};
use crate::files::read_limited;
use crate::limits::Limits;
use crate::report::{Region, Replacement, RepositoryLocation};
use crate::secrets::Secrets;
use crate::site::Site;
use crate::text;
use crate::transport::Directory;
use crate::web::below;

/// Finds the file of the repository that each checked document came from.
pub struct RepositoryFiles<'a> {
    site: &'a Site,
    secrets: &'a Secrets,
    /// The folder that `--source` names.
    directory: Option<Directory>,
    /// The key is the address in memory of a checked document.
    found: HashMap<usize, Option<File>>,
}

struct File {
    /// From the repository's root, with forward slashes.
    path: String,
    /// This is `None` if the file has the very text that was checked.
    relocator: Option<Relocator>,
    line_hashes: LineHashes,
}

impl<'a> RepositoryFiles<'a> {
    pub fn new(site: &'a Site, secrets: &'a Secrets, source: Option<&Path>) -> Self {
        let directory = source.and_then(|source| Directory::open(source).ok());
        Self { site, secrets, directory, found: HashMap::default() }
    }

    pub fn locate(&mut self, place: &Place) -> RepositoryLocation {
        let Some(file) = self.file_of(&place.document) else {
            let path = pseudo_path(self.site, self.secrets, place);
            return RepositoryLocation { path, is_file: false, region: first_line(place), line_hash: None };
        };
        let relocated = file.relocator.as_mut().map(|relocator| relocator.relocate(place));
        let region = first_line(relocated.as_ref().unwrap_or(place));
        let line_hash = file.line_hashes.get(region.start.line);
        RepositoryLocation { path: file.path.clone(), is_file: true, region, line_hash }
    }

    /// Converts a fix's edits. There are none if the repository's file differs from the text that the edits are for.
    pub fn replacements(&mut self, document: &Arc<Document>, edits: &[Edit]) -> Vec<Replacement> {
        if self.file_of(document).is_some_and(|file| file.relocator.is_some()) {
            return Vec::new();
        }
        let replacement = |edit: &Edit| {
            if edit.span == (0..BOM.len()) && document.text().starts_with(BOM) {
                return Replacement::ByteOrderMark;
            }
            let text = self.secrets.mask_source(&edit.text).into();
            Replacement::Text { region: region(document, edit.span.clone()), text }
        };
        edits.iter().map(replacement).collect()
    }

    fn file_of(&mut self, checked: &Arc<Document>) -> Option<&mut File> {
        let identity = Arc::as_ptr(checked) as usize;
        if !self.found.contains_key(&identity) {
            self.found.insert(identity, self.find(checked));
        }
        self.found.get_mut(&identity)?.as_mut()
    }

    fn find(&self, checked: &Arc<Document>) -> Option<File> {
        let own_file = || Some((checked.address.path.clone().filter(|path| path.is_file())?, checked.clone()));
        let (path, document) = self.in_source(checked).or_else(own_file)?;
        let real = path.canonicalize().ok()?;
        let parts = real.strip_prefix(checkout_root(&real)?).ok()?.iter().map(|part| part.to_string_lossy());
        // The checked text is decoded, and GitHub hashes the bytes.
        let bytes = std::fs::File::open(&real).and_then(|file| read_limited(file, 0, Limits::default().max_size));
        Some(File {
            path: parts.collect::<Vec<_>>().join("/"),
            relocator: if Arc::ptr_eq(&document, checked) { None } else { Some(Relocator::new(document)) },
            line_hashes: LineHashes::of(&bytes.ok()?),
        })
    }

    fn in_source(&self, served: &Arc<Document>) -> Option<(PathBuf, Arc<Document>)> {
        let directory = self.directory.as_ref()?;
        let base = self.site.scope.base.as_ref()?;
        let own = served.address.url.as_ref();
        let catalog = own.and_then(|url| self.site.catalog_urls.get(url)?.1).map(|index| &self.site.catalogs[index]);
        let copies = catalog.into_iter().flat_map(|catalog| &catalog.served).map(|fetched| &fetched.url);
        let names =
            own.into_iter().chain(copies).filter(|url| url.fragment().is_none()).filter_map(|url| below(base, url));
        let (name, path) = names.into_iter().find_map(|name| Some((name, directory.find(name)?)))?;
        let limits = Limits::default();
        let bytes = directory.read(name, limits.max_size).ok().flatten().unwrap_or_default();
        let source = Document::parse(Address::of_file(path.clone()), bytes.into(), served.language, limits.max_nodes());
        Some((path, if source.text() == served.text() { served.clone() } else { source }))
    }
}

/// The root of the clone that holds a file, which in CI can be below the working directory. A submodule, whose `.git` is
/// a file, counts as part of its parent. With no clone, the working directory is used.
fn checkout_root(file: &Path) -> Option<PathBuf> {
    let clone = file.ancestors().find(|folder| folder.join(".git").is_dir());
    let worktree = || file.ancestors().filter(|folder| folder.join(".git").is_file()).last();
    clone.or_else(worktree).map(PathBuf::from).or_else(|| Path::new(".").canonicalize().ok())
}

fn first_line(place: &Place) -> Region {
    let marked = place.document.text()[place.span.clone()].bytes().take(4096);
    let length = marked.take_while(|byte| !matches!(byte, b'\r' | b'\n')).count();
    region(&place.document, place.span.start..place.span.start + length)
}

fn region(document: &Document, span: Range<usize>) -> Region {
    Region { start: document.position(span.start), end: document.position(span.end) }
}

/// A stable relative path for what is no file of the repository. It starts from the public URL, not a preview's.
fn pseudo_path(site: &Site, secrets: &Secrets, place: &Place) -> String {
    let address = &place.document.address;
    let has_public_url = address.path.is_none() || !site.scope.has_unknown_address();
    let name = if has_public_url && let Some(url) = &address.url {
        format!(
            "{}{}",
            &url[url::Position::BeforeHost..url::Position::AfterPort],
            percent_decode_str(url.path()).decode_utf8_lossy()
        )
    } else if address.uri == "-" {
        "stdin".into()
    } else {
        address.uri.replacen("dns:", "dns/", 1)
    };
    let name = text::line(&secrets.mask(&name)).replace(':', "_");
    let segments: Vec<&str> = name.split(['/', '\\']).filter(|segment| !matches!(*segment, "" | "." | "..")).collect();
    if segments.is_empty() { "site".into() } else { segments.join("/") }
}
