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
use url::Url;

pub use card::Server;
pub use error::EditError;

use super::Change;
use crate::collect::published;
use crate::document::Document;
use crate::hosting::{Deployment, Overlay};
use crate::limits::Limits;
use catalogs::Catalogs;
use folder::Folder;
use listing::Listing;

/// How often the plan is tried on its own result. The first try nearly always shows that nothing is left to change.
const MAX_REPLANS: usize = 3;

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
    /// The well-known path that links and records should name.
    pub catalog_path: &'static str,
    new_cards: Vec<Arc<Document>>,
}

impl Plan {
    /// Adds a change, which starts from the text that any earlier change to its file left.
    fn add_change(&mut self, change: Change) {
        match self.changes.iter_mut().find(|earlier| earlier.path == change.path) {
            Some(earlier) => earlier.after = change.after,
            None => self.changes.push(change),
        }
    }

    /// The text that a file will have, if the plan changes it.
    fn new_text(&self, path: &Path) -> Option<&str> {
        self.changes.iter().find(|change| change.path.as_deref() == Some(path)).map(|change| change.after.as_str())
    }

    /// The changed files as they would be.
    fn overlay(&self) -> Overlay {
        self.changes.iter().map(|change| (change.name.clone(), change.after.clone().into())).collect()
    }

    /// Drops the changes that leave a file as it is. An empty text is a new marker file, such as `.nojekyll`.
    fn drop_idle_changes(&mut self) {
        self.changes.retain(|change| change.before != change.after || change.after.is_empty());
    }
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
    /// A card listed a tool that its server does not. `text` is all that the card said of it.
    RemovedTool { card: String, text: String },
    /// A route or a rule answers a well-known path, so no file is written there.
    CatalogElsewhere { path: &'static str, reason: String },
    /// The build or the upload leaves out a catalog, and no edit of ours can prevent it.
    LeftOut { file: PathBuf, why: String, help: String },
    /// Whether a catalog is deployed depends on a step that cannot be read.
    MayBeLeftOut(String),
    /// The user must add this entry to the catalog that code makes.
    EntryByHand(String),
    /// The user must add this text, because the file could not be edited.
    ByHand { cause: EditError, place: &'static str, text: String },
}

/// Works out every change, and makes none. A second run would find nothing more to change.
pub fn plan(request: &Request) -> Result<Plan, EditError> {
    let found = published::scan(&request.deployment.folder(), request.base, request.limits);
    let mut plan = plan_once(request, request.deployment, &found.documents)?;
    let damaged = found.damaged.iter().map(|document| {
        let cause = document.fault.as_ref().map(|fault| fault.message.clone()).unwrap_or_default();
        Note::Damaged { path: document.address.uri.clone(), cause }
    });
    plan.notes.splice(0..0, damaged);
    if !plan.changes.is_empty() {
        settle(request, found.documents, &mut plan)?;
    }
    Change::once_per_file(&mut plan.changes);
    plan.notes.extend(note_on_deploy(request, &plan));
    Ok(plan)
}

/// Tells whether the catalog will miss the deploy, even with all the changes made.
fn note_on_deploy(request: &Request, plan: &Plan) -> Option<Note> {
    let deployment = request.deployment.with_more(plan.overlay());
    let path = format!("/{}", plan.catalog_path);
    if plan.lists_nothing || !deployment.files.has(&path) {
        return None;
    }
    Some(match deployment.drops(&path).into_iter().next()? {
        Ok(dropped) => Note::LeftOut { file: deployment.files.shown(&path), why: dropped.why, help: dropped.help },
        Err(unknown) => Note::MayBeLeftOut(unknown.to_string()),
    })
}

/// Plans again on the files as they would be, and takes in what that changes, until it changes nothing.
fn settle(request: &Request, mut published: Vec<Arc<Document>>, plan: &mut Plan) -> Result<(), EditError> {
    published.append(&mut plan.new_cards);
    let mut unsettled = String::new();
    for _ in 0..MAX_REPLANS {
        let again = plan_once(request, &request.deployment.with_more(plan.overlay()), &published)?;
        let Some(first) = again.changes.first() else { return Ok(()) };
        unsettled.clone_from(&first.name);
        for change in again.changes {
            plan.add_change(change);
        }
        plan.drop_idle_changes();
    }
    Err(EditError::NeverSettles(unsettled))
}

fn plan_once(request: &Request, deployment: &Deployment, published: &[Arc<Document>]) -> Result<Plan, EditError> {
    let folder = Folder::new(deployment, request.base, request.limits.max_size);
    let mut plan = Plan::default();
    let mut catalogs = Catalogs::read(&folder, &mut plan.notes)?;
    if !request.sources.is_empty() {
        catalogs.merge(&derived_texts(request, published), &mut plan.notes);
    }
    let is_new = catalogs.are_new();
    let mut listing = Listing::new(request, &folder, published, catalogs.take_entries(), &mut plan);
    // Someone may have left a file out of an existing catalog on purpose.
    if is_new {
        listing.add_published();
    }
    for source in &request.sources {
        listing.add(source)?;
    }
    let entries = listing.finish();
    if is_new && entries.is_empty() && !catalogs.are_made_elsewhere() {
        return Ok(Plan { lists_nothing: true, ..plan });
    }
    plan.lacks_queries = entries.iter().any(|entry| entry.get("representativeQueries").is_none());
    plan.catalog_path = catalogs.path_to_advertise();
    catalogs.write(&folder, entries, &mut plan)?;
    pointers::add(&folder, &mut plan);
    add_hosting_files(&folder, &mut plan);
    plan.drop_idle_changes();
    Ok(plan)
}

/// The cards that the catalog lists and the folder lacks. One of them may be for a server that `--from` names.
pub fn cards_elsewhere(request: &Request) -> Result<BTreeSet<Url>, EditError> {
    if !request.sources.iter().any(|source| matches!(source, Source::Server(_))) {
        return Ok(BTreeSet::new());
    }
    let folder = Folder::new(request.deployment, request.base, request.limits.max_size);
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
fn add_hosting_files(folder: &Folder, plan: &mut Plan) {
    let paths: BTreeSet<String> = plan.served.iter().filter_map(|url| folder.path_of(url)).collect();
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    for fix in folder.deployment.fixes_for(&paths) {
        plan.add_change(Change::of_file(fix.path.clone(), fix.before(), fix.after()));
    }
}
