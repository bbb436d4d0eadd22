//! One target's allowance of requests, bytes and time.

use std::cell::Cell;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::Instant;

use super::deadline::Deadline;
use crate::limits::Limits;
use crate::transport::{Failure, Skip};

const JOBS_AT_ONCE: usize = 64;

/// What one target has spent so far, measured against its limits.
pub struct Budget {
    limits: Limits,
    pub deadline: Deadline,
    requests: Cell<usize>,
    bytes: Cell<usize>,
    exhausted: Cell<Option<Skip>>,
}

/// An earlier state of the byte budget, which it can be rewound to.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    bytes: usize,
    exhausted: Option<Skip>,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            deadline: Deadline::after(limits.deadline),
            requests: Cell::new(0),
            bytes: Cell::new(0),
            exhausted: Cell::new(None),
        }
    }

    /// The first limit that turned something away.
    pub fn exhausted(&self) -> Option<Skip> {
        self.exhausted.get()
    }

    fn refuse(&self, skip: Skip) -> Failure {
        if self.exhausted.get().is_none() {
            self.exhausted.set(Some(skip));
        }
        Failure::Skipped(skip)
    }

    /// Counts the run as cut short if a failure was this machine's own shortage of file descriptors.
    pub fn note_shortage(&self, failure: &Failure) {
        if *failure == Failure::Skipped(Skip::Descriptors) {
            self.refuse(Skip::Descriptors);
        }
    }

    pub async fn before_deadline<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        tokio::select! {
            biased;
            outcome = work => Ok(outcome),
            () = self.deadline.expiry() => Err(self.past_deadline()),
        }
    }

    fn past_deadline(&self) -> Failure {
        self.refuse(Skip::Deadline(self.limits.deadline))
    }

    pub fn check_time_and_size(&self) -> Result<(), Failure> {
        if Instant::now() >= self.deadline.instant() { Err(self.past_deadline()) } else { self.check_size() }
    }

    pub fn check_size(&self) -> Result<(), Failure> {
        let limit = self.limits.max_total_size();
        if self.bytes.get() > limit { Err(self.refuse(Skip::TotalSize(limit))) } else { Ok(()) }
    }

    pub fn spend_request(&self) -> Result<(), Failure> {
        self.check_time_and_size()?;
        if self.requests.get() >= self.limits.max_requests {
            return Err(self.refuse(Skip::Requests(self.limits.max_requests)));
        }
        self.requests.set(self.requests.get() + 1);
        Ok(())
    }

    pub fn spend_bytes(&self, bytes: usize) {
        self.bytes.set(self.bytes.get() + bytes);
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { bytes: self.bytes.get(), exhausted: self.exhausted.get() }
    }

    pub fn ran_out_of_bytes_since(&self, checkpoint: Checkpoint) -> bool {
        let limit = self.limits.max_total_size();
        checkpoint.bytes <= limit && self.bytes.get() > limit
    }

    /// Gives back the bytes spent since a checkpoint. Requests that were sent stay spent.
    pub fn rewind(&self, checkpoint: Checkpoint) {
        self.bytes.set(checkpoint.bytes);
        self.exhausted.set(checkpoint.exhausted);
    }

    /// Runs jobs together, and spends requests as if they ran one by one in order.
    ///
    /// Each job comes with the most requests that it can make. It starts beside others only if the budget
    /// covers the worst case of them all, so when the budget runs out, one job is running and all before it are done.
    pub async fn run<F: Future>(&self, jobs: impl IntoIterator<Item = (usize, F)>) -> Vec<F::Output> {
        let mut waiting = jobs.into_iter().enumerate().peekable();
        let mut running = FuturesUnordered::new();
        let mut reserved = 0;
        let mut done = Vec::new();
        loop {
            while let Some(&(_, (cost, _))) = waiting.peek() {
                let is_covered = self.requests.get() + reserved + cost <= self.limits.max_requests;
                let may_start = running.is_empty() || (is_covered && running.len() < JOBS_AT_ONCE);
                if !may_start {
                    break;
                }
                let Some((index, (_, job))) = waiting.next() else { break };
                reserved += cost;
                running.push(async move { (index, cost, job.await) });
            }
            let Some((index, cost, output)) = running.next().await else { break };
            reserved -= cost;
            done.push((index, output));
        }
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, output)| output).collect()
    }
}
