//! Redirects, time limits and the cache, above a single hop.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use reqwest::Method;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};
use url::Url;

use super::budget::Budget;
use super::cache::{Answer, Cache};
use super::hop::{Hop, RETRIES};
use crate::limits::Limits;
use crate::site::{Fetched, Placeholders, Response, SiteScope, UrlRefusal};
use crate::transport::{Body, Failure, Request, Router, Validity, Way};

pub const ACCEPT_CATALOG: &str = "application/ai-catalog+json, application/json;q=0.9, */*;q=0.1";
/// Sent as `Origin`, since many servers add CORS headers only when asked.
pub const ORIGIN: &str = "https://ard-lint.invalid";

const MAX_REDIRECTS: usize = 10;
/// The most requests that one fetch can make.
pub const FETCH_COST: usize = (1 + MAX_REDIRECTS) * (1 + RETRIES);
const LARGE_BODIES_AT_ONCE: usize = 2;

/// How much of a response is wanted, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Read {
    /// Any answer at all, by HEAD and without following redirects.
    Answer,
    /// The status, and just enough to tell a web page.
    Start,
    /// The body, if it is small.
    Small,
    Whole,
}

/// An event stream that is still open.
pub struct Stream {
    pub response: Body,
    /// When the request that opened it times out.
    pub until: Instant,
}

pub struct Fetcher {
    pub transport: Router,
    pub scope: SiteScope,
    pub limits: Limits,
    pub(super) budget: Budget,
    pub(super) cache: Cache,
    is_in_level: Cell<bool>,
    /// This target's requests in flight, by host.
    pub(super) places: RefCell<HashMap<String, Rc<Semaphore>>>,
    pub(super) large_bodies: Semaphore,
    /// By the root URL of each server that showed one.
    pub(super) certificates: RefCell<BTreeMap<Url, Validity>>,
}

impl Fetcher {
    pub fn new(transport: Router, scope: SiteScope, limits: Limits) -> Self {
        Self {
            transport,
            scope,
            limits,
            budget: Budget::new(limits),
            cache: Cache::default(),
            is_in_level: Cell::new(false),
            places: RefCell::default(),
            large_bodies: Semaphore::new(LARGE_BODIES_AT_ONCE),
            certificates: RefCell::default(),
        }
    }

    /// Later than `--deadline` after the start, by the time spent waiting for other targets.
    pub fn deadline(&self) -> Instant {
        self.budget.clock.deadline()
    }

    /// Whether a running server would answer this URL: it is neither offline nor part of a directory.
    pub fn is_live(&self, url: &Url) -> bool {
        self.transport.route(url).is_some_and(|route| route.way != Way::Files)
    }

    /// Each hop is requested once per target.
    pub async fn get(&self, url: &Url, read: Read, accept: &str) -> Arc<Fetched> {
        let request = match read {
            Read::Answer => Request::new(Method::HEAD, url),
            _ => Request::new(Method::GET, url).header("accept", accept).header("origin", ORIGIN),
        };
        Arc::new(self.follow(request, async |request| Ok((self.cached(request, read).await?, None))).await.0)
    }

    pub async fn get_all<'u>(&self, wanted: impl IntoIterator<Item = (&'u Url, Read, &'u str)>) -> Vec<Arc<Fetched>> {
        let wanted: Vec<_> = wanted.into_iter().collect();
        self.level(|| wanted.iter().map(|&(url, read, accept)| (FETCH_COST, self.get(url, read, accept)))).await
    }

    /// Runs jobs together, with the outcome of running them one by one. Each comes with the most requests it can make.
    ///
    /// Sizes are not known ahead. So if the bytes run out, the jobs are made again and do run one by one, on the
    /// answers already in hand, and their order alone decides which are skipped.
    pub(super) async fn level<F: Future, J: IntoIterator<Item = (usize, F)>>(
        &self,
        jobs: impl Fn() -> J,
    ) -> Vec<F::Output> {
        if self.is_in_level.replace(true) {
            return self.budget.run(jobs()).await;
        }
        let (spent, cached) = (self.budget.mark(), self.cache.mark());
        let mut outputs = self.budget.run(jobs()).await;
        if outputs.len() > 1 && self.budget.ran_out_of_bytes_since(spent) {
            outputs.clear();
            self.budget.rewind(spent);
            self.cache.set_aside_since(cached);
            for (_, job) in jobs() {
                outputs.push(job.await);
            }
            self.cache.drop_set_aside();
        }
        self.is_in_level.set(false);
        outputs
    }

    /// Never cached. An event stream is handed back unread.
    pub async fn send(&self, request: Request) -> (Fetched, Option<Stream>) {
        self.follow(request, async |request| self.hop(request, Read::Whole).await).await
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

    async fn cached(&self, request: &Request, read: Read) -> Answer {
        let fetch = async {
            let Some(answer) = self.cache.take_set_aside(&request.url, read) else {
                return Ok(self.hop(request, read).await?.0);
            };
            self.budget.check_size()?;
            answer.inspect(|response| self.budget.keep_bytes(response.body.len()))
        };
        self.cache.slot(&request.url, read).get_or_init(|| fetch).await.clone()
    }

    async fn follow(&self, mut request: Request, hop: impl AsyncFn(&Request) -> Hop) -> (Fetched, Option<Stream>) {
        let (url, mut redirects) = (self.transport.unpreviewed(request.url.clone()), Vec::new());
        request.url = url.clone();
        let result = loop {
            let (response, stream) = match hop(&request).await {
                Ok(answer) => answer,
                Err(failure) => break Err(failure),
            };
            let next = match self.destination(&request, &response) {
                None => break Ok((response, stream)),
                Some(Err(failure)) => break Err(failure),
                Some(Ok(next)) => next,
            };
            let is_loop = next == url || redirects.iter().any(|(_, seen)| *seen == next);
            redirects.push((response.status, next.clone()));
            if is_loop || redirects.len() > MAX_REDIRECTS {
                break Err(if is_loop { Failure::RedirectLoop } else { Failure::TooManyRedirects });
            }
            request.url = next;
        };
        let (outcome, stream) =
            result.map_or_else(|failure| (Err(failure), None), |(response, stream)| (Ok(response), stream));
        (Fetched { address: self.transport.address(&url), url, redirects, outcome }, stream)
    }

    /// Where a response redirects to. Only 307 and 308 keep a method and a body, so only they move a POST.
    fn destination(&self, request: &Request, response: &Response) -> Option<Result<Url, Failure>> {
        let follows = match response.status.as_u16() {
            301..=303 => request.method == Method::GET,
            307 | 308 => request.method != Method::HEAD,
            _ => false,
        };
        let location = response.header("location").filter(|_| follows && request.follow_redirects)?;
        let unusable = || {
            Failure::BadRedirect(format!("it redirects to {}, which cannot be followed", crate::text::quote(&location)))
        };
        let next = self.resolve_as_served(&request.url, &location).ok_or_else(unusable);
        Some(next.and_then(|next| {
            self.scope.check_url(next, Placeholders::Refused).map_err(|refusal| match refusal {
                UrlRefusal::Private(host) => Failure::Private {
                    host,
                    reason: "is a local or non-public address, and the URL redirects to it".into(),
                },
                _ => unusable(),
            })
        }))
    }

    /// Resolves a reference that a server sent, against the address that really answered.
    pub fn resolve_as_served(&self, base: &Url, reference: &str) -> Option<Url> {
        self.transport.resolve_as_served(base, reference)
    }
}
