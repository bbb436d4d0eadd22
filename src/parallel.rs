//! Shares large amounts of judging among the cores.

use std::ops::Range;
use std::sync::OnceLock;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// A stack of this size holds the deepest document that the limits admit, in a debug build too.
pub const STACK_SIZE: usize = 16 << 20;
/// One thread takes this many items at a time.
const BATCH: usize = 512;
/// The results of this many batches are held at once.
const BATCHES_AT_ONCE: usize = 32;

/// Tasks are boxed so that rayon's generic code is compiled once, and not for each caller.
type Task<'a> = Box<dyn FnOnce() + Send + 'a>;

/// A thread pool whose threads start only when a large input needs them.
#[derive(Default)]
pub struct Pool(OnceLock<Option<ThreadPool>>);

impl Pool {
    /// Works on batches in parallel, and gives their results in order. Batches are begun only as results are taken.
    pub fn batches<T: Send>(&self, len: usize, work: impl Fn(Range<usize>) -> T + Sync) -> impl Iterator<Item = T> {
        (0..len).step_by(BATCH * BATCHES_AT_ONCE).flat_map(move |first| {
            let starts = (first..len).step_by(BATCH).take(BATCHES_AT_ONCE);
            let mut results: Vec<Option<T>> = starts.clone().map(|_| None).collect();
            let work = &work;
            let mut tasks: Vec<Task> = Vec::new();
            for (start, result) in starts.zip(&mut results) {
                tasks.push(Box::new(move || *result = Some(work(start..len.min(start + BATCH)))));
            }
            self.run_all(tasks);
            results.into_iter().flatten()
        })
    }

    /// Does two things side by side, if they concern enough items for that to pay.
    pub fn both<A: Send, B: Send>(
        &self,
        items: usize,
        first: impl FnOnce() -> A + Send,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        if items <= BATCH {
            return (first(), second());
        }
        let mut first_result = None;
        let mut second_result = None;
        self.run_all(vec![Box::new(|| first_result = Some(first())), Box::new(|| second_result = Some(second()))]);
        first_result.zip(second_result).expect("both tasks have run")
    }

    /// Returns when every task has ended. If no thread can be started, the tasks run on this one.
    fn run_all(&self, tasks: Vec<Task>) {
        if tasks.len() > 1
            && let Some(threads) = self.threads()
        {
            threads.scope(|scope| {
                for task in tasks {
                    scope.spawn(|_| task());
                }
            });
            return;
        }
        for task in tasks {
            task();
        }
    }

    fn threads(&self) -> Option<&ThreadPool> {
        self.0.get_or_init(|| ThreadPoolBuilder::new().stack_size(STACK_SIZE).build().ok()).as_ref()
    }
}
