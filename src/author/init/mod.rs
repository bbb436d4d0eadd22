//! Plans what takes a site from nothing to discoverable, and keeps its catalog in step with its services.
//! Nothing here writes a file or prints.

mod card;
mod catalogs;
mod error;
mod folder;
mod listing;
mod names;
mod pointers;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use percent_encoding::percent_decode_str;
use url::Url;

pub use card::Server;
pub use error::EditError;

use super::Change;
use crate::collect::published;
use crate::document::Document;
use crate::hosting::Deployment;
use crate::limits::Limits;
use crate::web::below;
use catalogs::Catalogs;
use folder::Folder;
use listing::Listing;

/// What `init` is asked to work on.
pub struct Request<'a> {
    /// The folder that the user named.
    pub project: &'a Path,
    /// The folder that is served as the site, and its host.
    pub deployment: &'a Deployment,
    pub base: &'a Url,
    pub sources: Vec<Source>,
    /// Those of [`cards_elsewhere`] that could be read.
    pub cards_elsewhere: HashMap<Url, Arc<Document>>,
    pub limits: &'a Limits,
    /// Takes the secrets out of what a service said.
    pub mask: &'a dyn Fn(&str) -> String,
}

/// What `--from` named, once it has been read.
pub enum Source {
    Server(Server),
    /// A card, an OpenAPI document or a skill, and the URL to list it under.
    Document(Url, Arc<Document>),
}

/// The files that `init` would write, and what it has to tell the user.
#[derive(Default)]
pub struct Plan {
    /// Cards come before the catalogs that list them, and those before what points to them.
    pub changes: Vec<Change>,
    pub notes: Vec<Note>,
    /// The catalogs and the site's own cards, which browsers must be allowed to read.
    pub served: Vec<Url>,
    /// There is no catalog, and nothing to put in one.
    pub lists_nothing: bool,
    /// Whether some entry has no `representativeQueries`, which only a person can write.
    pub lacks_queries: bool,
}

/// Something that the user should be told.
pub enum Note {
    /// A new entry lists this URL.
    Added { url: String, media_type: &'static str },
    /// It is, or its server is, in the catalog already as this entry.
    AlreadyListed { url: String, identifier: String },
    /// The catalog was there, and no `--from` asked for this file.
    Unlisted { url: String, path: PathBuf },
    /// A file that may describe a service could not be parsed.
    Damaged { path: String, cause: String },
    /// The file at a well-known path is something else, and was left alone.
    NoCatalog(PathBuf),
    /// The two copies disagreed on this member, and that of `ard.json` was kept.
    Overruled { identifier: String, member: String, lost: String },
    /// A signature or digest covers this file, and will need to be made again.
    BreaksSignature(String),
    /// The document sends agents to an address that they cannot reach.
    NamesLocalAddress { url: String, address: String },
    /// The user must add this text, because the file could not be edited.
    ByHand { cause: EditError, place: &'static str, text: String },
}

/// Works out every change, and makes none.
pub fn plan(request: &Request) -> Result<Plan, EditError> {
    let root = request.deployment.folder();
    let folder = Folder::open(request.project, &root, request.base)?;
    let mut plan = Plan::default();
    let found = published::scan(&root, request.base, request.limits);
    for document in &found.damaged {
        let cause = document.fault.as_ref().map(|fault| fault.message.clone()).unwrap_or_default();
        plan.notes.push(Note::Damaged { path: document.address.uri.clone(), cause });
    }
    let mut catalogs = Catalogs::read(&folder, &mut plan.notes)?;
    if !request.sources.is_empty() {
        catalogs.merge(&derived_texts(request, &found.documents), &mut plan.notes);
    }
    let is_new = catalogs.are_new();
    let mut listing = Listing::new(request, &folder, &found.documents, catalogs.take_entries(), &mut plan);
    // Someone may have left a file out of an existing catalog on purpose.
    if is_new {
        listing.add_published();
    }
    for source in &request.sources {
        listing.add(source)?;
    }
    let entries = listing.finish();
    if is_new && entries.is_empty() {
        return Ok(Plan { lists_nothing: true, ..plan });
    }
    plan.lacks_queries = entries.iter().any(|entry| entry.get("representativeQueries").is_none());
    catalogs.write(&folder, entries, &mut plan);
    pointers::add(&folder, &request.deployment.home_page().unwrap_or_else(|| root.join("index.html")), &mut plan);
    add_hosting_files(request, &mut plan);
    Change::once_per_file(&mut plan.changes);
    Ok(plan)
}

/// The cards that the catalog lists and the folder lacks. One of them may be for a server that `--from` names.
pub fn cards_elsewhere(request: &Request) -> Result<BTreeSet<Url>, EditError> {
    if !request.sources.iter().any(|source| matches!(source, Source::Server(_))) {
        return Ok(BTreeSet::new());
    }
    let root = request.deployment.folder();
    let folder = Folder::open(request.project, &root, request.base)?;
    Ok(Catalogs::read(&folder, &mut Vec::new())?.cards_elsewhere(&folder))
}

/// What the site's documents say of themselves, and an entry may only repeat.
fn derived_texts<'a>(request: &'a Request, published: &'a [Arc<Document>]) -> HashSet<&'a str> {
    let named = request.sources.iter().filter_map(|source| match source {
        Source::Document(_, document) => Some(document),
        Source::Server(_) => None,
    });
    let mut texts = HashSet::default();
    for root in published.iter().chain(named).filter_map(|document| document.root()) {
        let about = root.get("info").unwrap_or(root);
        texts.extend(["title", "name", "description"].iter().filter_map(|member| about.str(member)).map(str::trim));
    }
    texts
}

/// Makes a known host upload the catalogs and cards, and send the headers that they need.
fn add_hosting_files(request: &Request, plan: &mut Plan) {
    let below_root = plan.served.iter().filter_map(|url| below(request.base, url));
    let mut paths: Vec<String> =
        below_root.map(|path| format!("/{}", percent_decode_str(path).decode_utf8_lossy())).collect();
    paths.sort();
    paths.dedup();
    let cures = request.deployment.cures(&Vec::from_iter(paths.iter().map(String::as_str)));
    plan.changes.extend(cures.into_iter().map(|cure| Change::of_file(cure.path, &cure.before, cure.after)));
}
