//! A folder, answering for the URLs under a base as its host will.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use reqwest::StatusCode;
use reqwest::header::{HeaderValue, LOCATION};
use url::Url;

use super::{Body, Failure, Reply, Request, Skip, Transport};
use crate::document::Address;
use crate::hosting::patterns::Undecided;
use crate::hosting::{self, Content, Deployment, FileLookup, Overlay, UnknownAnswer};
use crate::named::named_enum;
use crate::web::path_and_query_under;

/// This is more than the fetcher follows, so the fetcher's limit is the one that is reported.
const MAX_REDIRECTS: usize = 12;

/// What the host would answer, or why that cannot be known.
pub type Answer = Result<Arc<hosting::Reply>, Arc<UnknownAnswer>>;

named_enum! {
    /// Where a directory's public address came from.
    pub enum AddressSource {
        Given = "as",
        Cname = "cname",
        Catalog = "catalog",
    }
}

/// A deployment at a base URL, which remembers its answer to each URL.
pub struct HostedFolder {
    pub deployment: Deployment,
    pub base: Url,
    /// It is `None` if the address is unknown.
    pub address_source: Option<AddressSource>,
    answers: Mutex<HashMap<Url, Answer>>,
    /// The time left for matching paths. Each takes a bounded time, but a catalog can name very many.
    time_left: Mutex<Duration>,
}

impl HostedFolder {
    pub fn new(deployment: Deployment, base: Url, address_source: Option<AddressSource>, deadline: Duration) -> Self {
        Self { deployment, base, address_source, answers: Mutex::default(), time_left: Mutex::new(deadline) }
    }

    /// A URL's path and query from the site's root, unless it is elsewhere.
    pub fn reference<'u>(&self, url: &'u Url) -> Option<&'u str> {
        path_and_query_under(&self.base, url)
    }

    /// Answers one hop. A URL that is not the site's has no answer.
    pub fn answer(&self, url: &Url) -> Option<Answer> {
        let reference = self.reference(url)?;
        if let Some(known) = lock(&self.answers).get(url) {
            return Some(known.clone());
        }
        let request = hosting::Request::new(self.base.host_str().unwrap_or_default(), reference);
        let started = Instant::now();
        let mut time_left = lock(&self.time_left);
        let answer = if time_left.is_zero() { Err(Undecided.into()) } else { self.deployment.answer(&request) };
        *time_left = time_left.saturating_sub(started.elapsed());
        let answer = answer.map(Arc::new).map_err(Arc::new);
        lock(&self.answers).insert(url.clone(), answer.clone());
        Some(answer)
    }

    /// A host's own spelling of a path is relative to the site, which may be under a path itself.
    fn location(&self, reply: &hosting::Reply) -> Option<String> {
        match &reply.content {
            Content::Redirect(destination) => Some(destination.clone()),
            Content::Respelt(path) => Some(format!("{}{path}", self.base.path().trim_end_matches('/'))),
            Content::File(_) | Content::Missing(_) => None,
        }
    }

    /// The URL at which the folder's redirects end.
    fn destination(&self, url: &Url) -> Url {
        let next = |url: &Url| {
            let mut next = url.join(&self.location(&*self.answer(url)?.ok()?)?).ok()?;
            next.set_fragment(None);
            Some(next)
        };
        let hops: Vec<Url> = std::iter::successors(next(url), next).take(MAX_REDIRECTS).collect();
        match hops.last() {
            Some(last) if hops.len() < MAX_REDIRECTS => last.clone(),
            _ => url.clone(),
        }
    }

    /// The file that a URL ends at or misses, so that findings and repairs go to the right one.
    fn address(&self, url: &Url) -> Address {
        let destination = self.destination(url);
        let own_path = |url| hosting::Request::new("", self.reference(url).unwrap_or_default()).decoded();
        let path = match self.answer(&destination) {
            None => return Address::named(destination),
            Some(Ok(reply)) => match &reply.content {
                // A fallback page that is served for a document is not that document's file.
                Content::File(file) if file.ends_with(".html") && reply.cause.is_some() && own_path(url) != "/" => {
                    own_path(url)
                }
                Content::File(path) | Content::Missing(path) => path.clone(),
                _ => own_path(url),
            },
            Some(Err(_)) => own_path(&destination),
        };
        let shown = self.deployment.files.shown(&path);
        match self.deployment.files.look_up(&path) {
            FileLookup::File(_) => Address::of_file(shown),
            // Nothing else may ever be opened by way of this address.
            _ => Address::named(shown.display().to_string()),
        }
    }

    fn file(&self, reply: &hosting::Reply) -> Option<PathBuf> {
        match self.deployment.files.look_up(reply.served_file()?) {
            FileLookup::File(path) => Some(path),
            _ => None,
        }
    }

    fn open(&self, reply: &hosting::Reply) -> io::Result<Body> {
        let Some(path) = self.file(reply) else { return Ok(Body::whole("")) };
        match self.deployment.files.tree.overlaid(&path) {
            Some(content) => Ok(Body::whole(content.clone())),
            None => Body::of_file(File::open(path)?),
        }
    }

    fn reply(&self, url: &Url) -> Result<Reply, Failure> {
        let answer = self.answer(url).ok_or(Failure::Skipped(Skip::Offline))?;
        let reply = answer.map_err(Failure::NoFile)?;
        let mut headers = reply.headers.map.clone();
        if let Some(location) = self.location(&reply).and_then(|location| HeaderValue::try_from(location).ok()) {
            headers.insert(LOCATION, location);
        }
        let status = StatusCode::from_u16(reply.status).unwrap_or(StatusCode::NOT_FOUND);
        let body = self.open(&reply).map_err(|error| Failure::of_file(&error))?;
        Ok(Reply { headers_known: reply.headers.doubt.is_none(), ..Reply::new(status, headers, body) })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A folder whose hosting files can be replaced in memory, to try a repair.
#[derive(Clone)]
pub struct FolderTransport(Arc<Mutex<FolderState>>);

struct FolderState {
    folder: Arc<HostedFolder>,
    /// The hosting files that `folder` reads from memory.
    overlay: Overlay,
}

impl FolderTransport {
    pub fn new(folder: HostedFolder) -> Self {
        Self(Arc::new(Mutex::new(FolderState { folder: Arc::new(folder), overlay: Overlay::default() })))
    }

    pub fn folder(&self) -> Arc<HostedFolder> {
        lock(&self.0).folder.clone()
    }

    /// Reads hosting files and new catalogs from `overlay` from now on. Says whether earlier answers may no longer hold.
    pub fn use_overlay(&self, overlay: &Overlay) -> bool {
        let mut hosting_files = overlay.clone();
        hosting_files.retain(|name, _| hosting::is_written_by_fix(name));
        let mut state = lock(&self.0);
        if state.overlay == hosting_files {
            return false;
        }
        let deployment = state.folder.deployment.with(hosting_files.clone());
        let time_left = *lock(&state.folder.time_left);
        let folder = HostedFolder::new(deployment, state.folder.base.clone(), state.folder.address_source, time_left);
        *state = FolderState { folder: Arc::new(folder), overlay: hosting_files };
        true
    }
}

impl Transport for FolderTransport {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        ready(self.folder().reply(&request.url)).boxed()
    }

    fn address(&self, url: &Url) -> Address {
        self.folder().address(url)
    }

    /// A fallback page does not count, since the running server may have a real answer for the URL.
    fn holds(&self, url: &Url) -> bool {
        self.folder().answer(url).is_some_and(|answer| answer.is_ok_and(|reply| !reply.is_for_lack_of_a_file()))
    }
}
