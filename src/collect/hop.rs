//! One request and its answer: waiting for a turn, retries, and reading the body within the limits.

use std::rc::Rc;
use std::time::Duration;

use reqwest::{Method, StatusCode};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep};

use super::fetch::{EventStream, Fetcher, ReadMode};
use crate::site::Response;
use crate::transport::{Body, Failure, REQUESTS_PER_HOST, Reply, Request, Route, RouteKind, Skip};

pub const MAX_RETRIES: usize = 2;
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(5);
/// Bodies past this size take turns, which bounds memory when many are endless.
const LARGE_BODY: usize = 2 << 20;
const MAX_ERROR_BODY: usize = 64 << 10;
/// This many bytes are enough to tell a web page.
const START_OF_BODY: usize = 512;

/// A response, with its event stream if it opens one.
pub type HopResult = Result<(Response, Option<EventStream>), Failure>;

impl Fetcher {
    /// Sends one request, retries it if that may help, and follows no redirect.
    pub(super) async fn hop(&self, request: &Request, mode: ReadMode) -> HopResult {
        let route = self.router.route(&request.url).ok_or(Failure::Skipped(Skip::Offline))?;
        if route.kind == RouteKind::Mapped {
            self.mapped_urls.borrow_mut().insert(request.url.clone());
        }
        let mut retries = 0;
        loop {
            let outcome = match route.kind {
                RouteKind::Files => self.read_from_directory(request, &route, mode).await,
                _ => self.request_from_server(request, &route, mode).await,
            };
            if retries < MAX_RETRIES
                && let Some(pause) = pause_before_retry(request, &outcome, retries)
                && Instant::now() + pause < self.deadline()
            {
                sleep(pause).await;
                retries += 1;
                continue;
            }
            if let Err(failure) = &outcome {
                self.budget.note_shortage(failure);
            }
            return outcome;
        }
    }

    async fn read_from_directory(&self, request: &Request, route: &Route<'_>, mode: ReadMode) -> HopResult {
        self.budget.check_time_and_size()?;
        let reply = self.router.send(request, route).await?;
        self.receive(reply, route, mode, Instant::now() + self.limits.timeout).await
    }

    async fn request_from_server(&self, request: &Request, route: &Route<'_>, mode: ReadMode) -> HopResult {
        let host = route.url.host_str().unwrap_or_default();
        let limiter = self.router.limiter().ok_or(Failure::Skipped(Skip::Offline))?;
        // A target queues behind its own requests first, so that it cannot fill the queue that all targets share.
        let own_semaphore = self.semaphore_for(host);
        let _own_permit = self.budget.before_deadline(own_semaphore.acquire()).await?;
        self.budget.check_time_and_size()?;
        let _shared_permit = self.budget.before_deadline(self.budget.deadline.queue(limiter.request(host))).await?;
        self.budget.spend_request()?;
        let until = Instant::now() + self.limits.timeout;
        let reply = self.within(until, self.router.send(request, route)).await?;
        self.note_certificate(&reply, route);
        let (mut response, stream) = self.receive(reply, route, mode, until).await?;
        response.refuses_authorization = response.status == StatusCode::UNAUTHORIZED
            && request.with_authorization
            && self.router.user_headers(&request.url).contains_key("authorization");
        Ok((response, stream))
    }

    fn semaphore_for(&self, host: &str) -> Rc<Semaphore> {
        let fresh = || Rc::new(Semaphore::new(REQUESTS_PER_HOST));
        self.host_semaphores.borrow_mut().entry(host.into()).or_insert_with(fresh).clone()
    }

    /// Of several servers behind one name, the certificate that ends first is kept.
    fn note_certificate(&self, reply: &Reply, route: &Route) {
        let Some(validity) = reply.certificate else { return };
        if route.kind == RouteKind::Mapped {
            return;
        }
        let mut certificates = self.certificates.borrow_mut();
        let known = certificates.entry(crate::web::under(&route.url, "/")).or_insert(validity);
        if validity.until < known.until {
            *known = validity;
        }
    }

    async fn receive(&self, reply: Reply, route: &Route<'_>, mode: ReadMode, until: Instant) -> HopResult {
        let Reply { status, headers, headers_known, mut body, .. } = reply;
        let from_file = route.kind == RouteKind::Files;
        let mut response = Response { headers, from_file, headers_known, ..Response::empty(status) };
        if status.is_success() && !from_file && response.is_served_as("text/event-stream") {
            return Ok((response, Some(EventStream { body, until })));
        }
        let wanted = wanted_size(mode, &response).min(self.limits.max_size);
        if wanted == 0 {
            return Ok((response, None));
        }
        let must_be_whole = mode == ReadMode::Whole && status.is_success();
        if must_be_whole && body.length.is_some_and(|length| length > wanted as u64) {
            return Err(Failure::TooLarge(wanted));
        }
        let mut bytes = Vec::new();
        response.complete = match self.read_body(&mut body, &mut bytes, wanted, until).await {
            Ok(false) if must_be_whole => return Err(Failure::TooLarge(wanted)),
            Err(failure) if must_be_whole => return Err(failure),
            Ok(is_complete) => is_complete,
            Err(_) => false,
        };
        bytes.shrink_to_fit();
        self.budget.spend_bytes(bytes.len());
        response.body = bytes.into();
        Ok((response, None))
    }

    /// Reads up to `wanted` decoded bytes, and says whether that was all.
    async fn read_body(
        &self,
        body: &mut Body,
        bytes: &mut Vec<u8>,
        wanted: usize,
        mut until: Instant,
    ) -> Result<bool, Failure> {
        let mut permit = None;
        while let Some(chunk) = self.within(until, body.chunk()).await? {
            let room = wanted - bytes.len();
            bytes.extend_from_slice(&chunk[..chunk.len().min(room)]);
            if chunk.len() > room {
                return Ok(false);
            }
            if bytes.len() > LARGE_BODY && permit.is_none() {
                let queued = Instant::now();
                permit = Some(self.budget.before_deadline(self.large_bodies.acquire()).await?);
                // Waiting for our own permit must not count towards the server's timeout.
                until += queued.elapsed();
                self.budget.check_size()?;
            }
        }
        Ok(true)
    }
}

/// How many bytes of a response's body are worth reading.
fn wanted_size(mode: ReadMode, response: &Response) -> usize {
    if mode != ReadMode::HeadOnly && !response.status.is_success() {
        return MAX_ERROR_BODY;
    }
    match mode {
        ReadMode::Start if response.from_file || response.is_served_as("text/html") => START_OF_BODY,
        ReadMode::HeadOnly | ReadMode::Start => 0,
        ReadMode::IfSmall => LARGE_BODY,
        ReadMode::Whole => usize::MAX,
    }
}

/// How long to wait before another try, or `None` if there should be none.
fn pause_before_retry(request: &Request, outcome: &HopResult, retries: usize) -> Option<Duration> {
    let backoff = Duration::from_millis(250 << retries);
    let response = match outcome {
        // The request was never sent, so sending it now is safe whatever it does.
        Err(Failure::Skipped(Skip::Descriptors)) => return Some(backoff),
        Err(Failure::Dropped(_)) if request.retry => return Some(backoff),
        Err(_) => return None,
        Ok((response, _)) => response,
    };
    let may_repeat = request.retry && !response.from_file && request.method != Method::HEAD;
    let is_temporary = matches!(response.status.as_u16(), 429 | 502..=504);
    if !may_repeat || !is_temporary {
        return None;
    }
    let pause = response.header("retry-after").and_then(|value| retry_after(&value)).unwrap_or(backoff);
    if pause <= LONGEST_RETRY_AFTER { Some(pause) } else { None }
}

/// Reads a `Retry-After` value, which is a number of seconds or an HTTP date.
fn retry_after(value: &str) -> Option<Duration> {
    if let Ok(seconds) = value.trim().parse() {
        return Some(Duration::from_secs(seconds));
    }
    let when = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
    Some(when.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
}
