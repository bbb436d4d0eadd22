//! Redirects, time limits and the cache, above a single hop.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use reqwest::{Method, StatusCode};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};
use url::Url;

use super::budget::Budget;
use super::cache::{CachedResult, ResponseCache};
use super::hop::{HopResult, MAX_RETRIES};
use crate::document::{Document, Language, decode};
use crate::limits::Limits;
use crate::site::{Fetched, Placeholders, Response, SiteScope, UrlRefusal};
use crate::target::ServerCommand;
use crate::text::quote;
use crate::transport::{Body, CertificateValidity, Failure, Request, RouteKind, Router};

pub const ACCEPT_CATALOG: &str = "application/ai-catalog+json, application/json;q=0.9, */*;q=0.1";
/// This is sent as `Origin`, since many servers add CORS headers only when asked.
pub const ORIGIN: &str = "https://ard-lint.invalid";

const MAX_REDIRECTS: usize = 10;
/// The most requests that one fetch can make. Each hop may be tried with `Origin` and without it.
pub const MAX_REQUESTS_PER_FETCH: usize = (1 + MAX_REDIRECTS) * (1 + MAX_RETRIES) * 2;
const LARGE_BODIES_AT_ONCE: usize = 2;

/// How much of a response is read, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ReadMode {
    /// The request is a HEAD, and no redirect is followed.
    HeadOnly,
    /// Just enough of the body is read to tell a web page.
    Start,
    /// The body is read if it is small.
    IfSmall,
    Whole,
}

/// A `text/event-stream` response that is still open.
pub struct EventStream {
    pub body: Body,
    /// When the request that opened it times out.
    pub until: Instant,
}

/// One target's HTTP client. It follows redirects, retries, caches, and keeps to the target's limits.
pub struct Fetcher {
    pub router: Router,
    pub scope: SiteScope,
    pub limits: Limits,
    /// The program that is the target, if it is one. No other can be started.
    pub(super) command: Option<ServerCommand>,
    pub(super) budget: Budget,
    pub(super) cache: ResponseCache,
    is_in_round: Cell<bool>,
    /// These limit the target's own requests in flight to each host.
    pub(super) host_semaphores: RefCell<HashMap<String, Rc<Semaphore>>>,
    pub(super) large_bodies: Semaphore,
    /// The certificate of each server that showed one, by the server's root URL.
    pub(super) certificates: RefCell<BTreeMap<Url, CertificateValidity>>,
    /// The public URLs whose requests went to a server that `--map` names.
    pub(super) mapped_urls: RefCell<BTreeSet<Url>>,
}

impl Fetcher {
    pub fn new(router: Router, scope: SiteScope, limits: Limits) -> Self {
        Self {
            router,
            scope,
            limits,
            command: None,
            budget: Budget::new(limits),
            cache: ResponseCache::default(),
            is_in_round: Cell::new(false),
            host_semaphores: RefCell::default(),
            large_bodies: Semaphore::new(LARGE_BODIES_AT_ONCE),
            certificates: RefCell::default(),
            mapped_urls: RefCell::default(),
        }
    }

    /// The start plus `--deadline`, plus the time spent waiting for other targets.
    pub fn deadline(&self) -> Instant {
        self.budget.deadline.instant()
    }

    /// Whether a running server would answer this URL: it is neither offline nor part of a directory.
    pub fn is_live(&self, url: &Url) -> bool {
        self.router.route(url).is_some_and(|route| route.kind != RouteKind::Files)
    }

    /// Fetches a URL through the cache, so that each hop is requested once per target.
    pub async fn get(&self, url: &Url, mode: ReadMode, accept: &str) -> Arc<Fetched> {
        let request = match mode {
            ReadMode::HeadOnly => Request::new(Method::HEAD, url),
            _ => Request::new(Method::GET, url).header("accept", accept).header("origin", ORIGIN),
        };
        self.get_as(request, mode).await
    }

    /// Does the same with a GET or HEAD that the caller has made, such as one without `Origin`.
    pub async fn get_as(&self, request: Request, mode: ReadMode) -> Arc<Fetched> {
        let (fetched, _) =
            self.follow_redirects(request, async |request| Ok((self.cached_hop(request, mode).await?, None))).await;
        Arc::new(fetched)
    }

    /// Fetches URLs together, each with its read mode and `Accept` header, and gives the results in the same order.
    pub async fn get_all(&self, requests: Vec<(&Url, ReadMode, &str)>) -> Vec<Arc<Fetched>> {
        let make_jobs =
            || requests.iter().map(|&(url, mode, accept)| (MAX_REQUESTS_PER_FETCH, self.get(url, mode, accept)));
        self.run_round(make_jobs).await
    }

    /// Runs jobs together, with the outcome of running them one by one. Each comes with the most requests it can make.
    ///
    /// Sizes are not known ahead. So if the bytes run out, the jobs are made again and do run one by one, on the
    /// answers already in hand, and their order alone decides which are skipped.
    pub(super) async fn run_round<F: Future, J: IntoIterator<Item = (usize, F)>>(
        &self,
        make_jobs: impl Fn() -> J,
    ) -> Vec<F::Output> {
        let is_nested = self.is_in_round.replace(true);
        if is_nested {
            return self.budget.run(make_jobs()).await;
        }
        let budget_checkpoint = self.budget.checkpoint();
        let cache_checkpoint = self.cache.checkpoint();
        let mut outputs = self.budget.run(make_jobs()).await;
        if outputs.len() > 1 && self.budget.ran_out_of_bytes_since(budget_checkpoint) {
            outputs.clear();
            self.budget.rewind(budget_checkpoint);
            self.cache.set_aside_since(cache_checkpoint);
            for (_, job) in make_jobs() {
                outputs.push(job.await);
            }
            self.cache.drop_set_aside();
        }
        self.is_in_round.set(false);
        outputs
    }

    /// Sends a request that is never cached. An event stream is handed back unread.
    pub async fn send(&self, request: Request) -> (Fetched, Option<EventStream>) {
        self.follow_redirects(request, async |request| self.hop(request, ReadMode::Whole).await).await
    }

    /// Gives up at `until` or at the target's deadline, whichever is first.
    pub async fn within<T>(
        &self,
        until: Instant,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        tokio::select! {
            biased;
            outcome = self.budget.before_deadline(work) => outcome?,
            () = async { sleep_until(until).await } => Err(Failure::Timeout(self.limits.timeout)),
        }
    }

    /// Parses a response's body, or a part of it, as JSON.
    pub(super) fn parse_json(&self, fetched: &Fetched, body: bytes::Bytes) -> Arc<Document> {
        Document::parse(fetched.address.clone(), body, Language::Json, self.limits.max_nodes())
    }

    async fn cached_hop(&self, request: &Request, mode: ReadMode) -> CachedResult {
        let fetch = async {
            if let Some(earlier) = self.cache.take_set_aside(&request.url, mode) {
                self.budget.check_size()?;
                let response = earlier?;
                self.budget.spend_bytes(response.body.len());
                return Ok(response);
            }
            let (response, _) = self.hop(request, mode).await?;
            if request.headers.contains_key("origin") && may_refuse_origin(&response) {
                return Ok(self.repeat_without_origin(request, mode, response).await);
            }
            Ok(response)
        };
        self.cache.slot(&request.url, mode).get_or_init(|| fetch).await.clone()
    }

    /// Only agents in a browser send `Origin`, so the answer that counts is the one that the others get.
    async fn repeat_without_origin(&self, request: &Request, mode: ReadMode, refusal: Response) -> Response {
        let mut request = request.clone();
        request.headers.remove("origin");
        match self.hop(&request, mode).await {
            Ok((response, _)) if response.status != refusal.status => {
                Response { origin_refusal: Some(refusal.status), ..response }
            }
            _ => refusal,
        }
    }

    async fn follow_redirects(
        &self,
        mut request: Request,
        hop: impl AsyncFn(&Request) -> HopResult,
    ) -> (Fetched, Option<EventStream>) {
        let url = self.router.preview_to_public(request.url.clone());
        request.url = url.clone();
        let mut redirects = Vec::new();
        let (outcome, stream) = loop {
            let (response, stream) = match hop(&request).await {
                Ok(answer) => answer,
                Err(failure) => break (Err(failure), None),
            };
            let next = match self.redirect_target(&request, &response) {
                Ok(Some(next)) => next,
                Ok(None) => break (Ok(response), stream),
                Err(failure) => break (Err(failure), None),
            };
            if let Err(failure) = record_redirect(&url, &mut redirects, response.status, &next) {
                break (Err(failure), None);
            }
            request.url = next;
        };
        (Fetched { address: self.router.address(&url), url, redirects, outcome }, stream)
    }

    /// Where a response redirects to. Only 307 and 308 keep a method and a body, so only they move a POST.
    fn redirect_target(&self, request: &Request, response: &Response) -> Result<Option<Url>, Failure> {
        let applies = match response.status.as_u16() {
            301..=303 => request.method == Method::GET,
            307 | 308 => request.method != Method::HEAD,
            _ => false,
        };
        if !applies || !request.follow_redirects {
            return Ok(None);
        }
        let Some(location) = response.header("location") else { return Ok(None) };
        let unusable =
            || Failure::BadRedirect(format!("it redirects to {}, which cannot be followed", quote(&location)));
        let next = self.router.resolve_as_served(&request.url, &location).ok_or_else(unusable)?;
        match self.scope.check_url(next, Placeholders::Refused) {
            Ok(next) => Ok(Some(next)),
            Err(UrlRefusal::Private(host)) => Err(Failure::redirect_to_private(host)),
            Err(_) => Err(unusable()),
        }
    }
}

/// Whether a refusal may be aimed at the `Origin` header alone.
fn may_refuse_origin(response: &Response) -> bool {
    if response.from_file {
        return false;
    }
    match response.status.as_u16() {
        // An object store answers 403 in XML for a file that it does not have.
        403 => !response.is_served_as("application/xml"),
        // The `cors` middleware of Express turns an origin away by throwing an error.
        500 => true,
        400 | 401 => !response.is_html() && decode(&response.body).to_lowercase().contains("origin"),
        _ => false,
    }
}

/// Adds a redirect to the chain that began at `start`. It fails if the chain now loops or is too long.
pub(super) fn record_redirect(
    start: &Url,
    redirects: &mut Vec<(StatusCode, Url)>,
    status: StatusCode,
    next: &Url,
) -> Result<(), Failure> {
    let is_loop = next == start || redirects.iter().any(|(_, seen)| seen == next);
    redirects.push((status, next.clone()));
    if is_loop {
        return Err(Failure::RedirectLoop);
    }
    if redirects.len() > MAX_REDIRECTS {
        return Err(Failure::TooManyRedirects);
    }
    Ok(())
}
