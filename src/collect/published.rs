//! The cards, OpenAPI documents and skills that a folder holds, known by their content.

use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;
use url::Url;
use walkdir::WalkDir;

use crate::document::{Address, Document, Language, opening};
use crate::files::read_limited;
use crate::limits::Limits;
use crate::site::artifact::{ArtifactKind, recognise};

/// Every document that can be recognised has one of these. Looking for them is far cheaper than parsing a site's data.
const KEYWORDS: [&str; 10] = [
    "openapi",
    "swagger",
    "modelcontextprotocol",
    "defaultInputModes",
    "supportedInterfaces",
    "preferredTransport",
    "serverInfo",
    "\"remotes\"",
    "\"transport\"",
    "agentskills.io",
];

/// The documents that a scan of a folder found.
#[derive(Default)]
pub struct Published {
    /// These are in the order of their paths. Each has its path and its URL.
    pub documents: Vec<Arc<Document>>,
    /// These files seem to be such documents, but do not parse.
    pub damaged: Vec<Arc<Document>>,
}

/// Finds the documents below `root`. Symbolic links are not followed, and hidden files are passed over.
pub fn scan(root: &Path, base: &Url, limits: &Limits) -> Published {
    let is_served = |entry: &walkdir::DirEntry| entry.depth() == 0 || is_served(entry.file_name());
    let mut published = Published::default();
    for file in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_served).flatten() {
        if !file.file_type().is_file() {
            continue;
        }
        let Some(document) = read(root, file.path(), base, limits) else { continue };
        match document.root() {
            Some(top) if recognise(top).is_some_and(|found| found.kind != ArtifactKind::Catalog) => {
                published.documents.push(document);
            }
            None if file.path().extension().is_some() && !is_discovery_document(file.path()) => {
                published.damaged.push(document)
            }
            _ => {}
        }
    }
    published
}

/// Whether a file or folder of this name is part of a site.
pub fn is_served(name: &OsStr) -> bool {
    name == ".well-known" || !(name.as_encoded_bytes().starts_with(b".") || name == "node_modules")
}

fn is_discovery_document(path: &Path) -> bool {
    crate::profiles::specs::WELL_KNOWN_PATHS.iter().any(|known| path.ends_with(known))
}

/// The file at `path`, which is below `root`, if it may be a card, an OpenAPI document or a skill.
pub fn read(root: &Path, path: &Path, base: &Url, limits: &Limits) -> Option<Arc<Document>> {
    let language = language_of(path)?;
    if path.metadata().ok()?.len() > limits.max_size as u64 {
        return None;
    }
    let bytes = first_bytes(path, limits.max_size)?;
    if language != Language::FrontMatter && !has_keyword(&bytes) {
        return None;
    }
    let address =
        Address { url: Some(url_of(base, path.strip_prefix(root).ok()?)), ..Address::of_file(PathBuf::from(path)) };
    Some(Document::parse(address, bytes.into(), language, limits.max_nodes()))
}

fn first_bytes(path: &Path, limit: usize) -> Option<Vec<u8>> {
    read_limited(File::open(path).ok()?, 0, limit).ok()
}

fn language_of(path: &Path) -> Option<Language> {
    if path.file_name()?.eq_ignore_ascii_case("SKILL.md") {
        return Some(Language::FrontMatter);
    }
    let extension = path.extension().map(|extension| extension.to_string_lossy().to_lowercase());
    match extension.as_deref() {
        None if opening(&first_bytes(path, 256)?).starts_with(b"{") => Some(Language::Json),
        Some("json") => Some(Language::Json),
        Some("yaml" | "yml") => Some(Language::Yaml),
        _ => None,
    }
}

fn has_keyword(bytes: &[u8]) -> bool {
    let is_in = |text: &[u8]| KEYWORDS.iter().any(|keyword| memmem::find(text, keyword.as_bytes()).is_some());
    // In UTF-16 a keyword shows only once the text is decoded.
    let may_be_utf16 = bytes.iter().take(8).any(|&byte| byte == 0);
    is_in(bytes) || (may_be_utf16 && is_in(crate::document::decode(bytes).as_bytes()))
}

/// Where a file is served, from its path below the site's folder.
pub fn url_of(base: &Url, below_root: &Path) -> Url {
    let mut url = base.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(below_root.iter().map(|part| part.to_string_lossy()));
    }
    // Browsers leave these characters unescaped, but RFC 3986 does not allow them.
    let path = url.path().replace('[', "%5B").replace(']', "%5D").replace('|', "%7C").replace('^', "%5E");
    url.set_path(&path);
    url
}
