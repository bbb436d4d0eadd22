//! One target's deadline.

use std::cell::Cell;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// A paused deadline is looked at no more often than this.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A deadline that is paused while the target can do nothing but wait for other targets.
pub struct Deadline {
    /// When it passes, not counting the current pause.
    at: Cell<Instant>,
    paused_since: Cell<Option<Instant>>,
    queued_requests: Cell<usize>,
    active_requests: Cell<usize>,
}

/// Counts a request as queued or as active, until it is dropped.
pub struct RequestGuard<'a> {
    deadline: &'a Deadline,
    counter: &'a Cell<usize>,
}

impl Deadline {
    pub fn after(allowed: Duration) -> Self {
        Self {
            at: Cell::new(Instant::now() + allowed),
            paused_since: Cell::new(None),
            queued_requests: Cell::new(0),
            active_requests: Cell::new(0),
        }
    }

    pub fn instant(&self) -> Instant {
        match self.paused_since.get() {
            Some(since) => self.at.get() + since.elapsed(),
            None => self.at.get(),
        }
    }

    /// Waits until the deadline has passed.
    pub async fn expiry(&self) {
        while self.instant() > Instant::now() {
            sleep_until(self.instant().max(Instant::now() + POLL_INTERVAL)).await;
        }
    }

    /// Waits for a permit that all targets compete for. The request then counts as active until the guard is dropped.
    pub async fn queue<T>(&self, acquire: impl Future<Output = T>) -> (T, RequestGuard<'_>) {
        let _queued = self.count_in(&self.queued_requests);
        let permit = acquire.await;
        (permit, self.count_in(&self.active_requests))
    }

    fn count_in<'a>(&'a self, counter: &'a Cell<usize>) -> RequestGuard<'a> {
        counter.update(|count| count + 1);
        self.pause_or_resume();
        RequestGuard { deadline: self, counter }
    }

    fn pause_or_resume(&self) {
        self.at.set(self.instant());
        let is_only_waiting = self.queued_requests.get() > 0 && self.active_requests.get() == 0;
        self.paused_since.set(if is_only_waiting { Some(Instant::now()) } else { None });
    }
}

impl Drop for RequestGuard<'_> {
    fn drop(&mut self) {
        self.counter.update(|count| count - 1);
        self.deadline.pause_or_resume();
    }
}
