//! Checks targets side by side. Each has a thread, so one that is slow to parse holds up no other.

use std::collections::VecDeque;
use std::io::IsTerminal;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use tokio::runtime::Handle;
use tokio::sync::watch;

use super::check::Checker;
use super::jobs::Jobs;
use super::targets::TargetText;
use crate::engine::{Checked, EngineError};
use crate::parallel::STACK_SIZE;

/// A target's position in the list, and its outcome.
pub type Finished = (usize, Result<Checked, EngineError>);

/// Gives each target as it finishes. Dropping it cancels the work, and waits until no thread needs the runtime.
pub struct Workers {
    checker: Arc<Checker>,
    runtime: Handle,
    jobs: Jobs,
    waiting: VecDeque<(usize, Arc<TargetText>)>,
    running: usize,
    /// Each thread sends exactly once, with the time that it took.
    sender: Sender<(Finished, Duration)>,
    receiver: Receiver<(Finished, Duration)>,
    cancelled: watch::Sender<bool>,
}

impl Workers {
    pub fn new(checker: &Arc<Checker>, targets: Vec<TargetText>, jobs: Jobs, runtime: &Handle) -> Self {
        let (sender, receiver) = channel();
        Self {
            checker: checker.clone(),
            runtime: runtime.clone(),
            jobs,
            waiting: targets.into_iter().map(Arc::new).enumerate().collect(),
            running: 0,
            sender,
            receiver,
            cancelled: watch::Sender::new(false),
        }
    }

    fn start(&self, index: usize, target: Arc<TargetText>) -> std::io::Result<()> {
        let checker = self.checker.clone();
        let runtime = self.runtime.clone();
        let sender = self.sender.clone();
        let mut cancelled = self.cancelled.subscribe();
        let work = move || {
            let started = Instant::now();
            let check = async {
                tokio::select! {
                    biased;
                    _ = cancelled.changed() => Err(EngineError::Cancelled),
                    outcome = checker.check(&target) => outcome,
                }
            };
            // In a build that unwinds, the report must not wait for ever for a thread that has panicked.
            let outcome =
                catch_unwind(AssertUnwindSafe(|| runtime.block_on(check))).unwrap_or(Err(EngineError::Panicked));
            let _ = sender.send(((index, outcome), started.elapsed()));
        };
        std::thread::Builder::new().stack_size(STACK_SIZE).spawn(work)?;
        Ok(())
    }
}

impl Iterator for Workers {
    type Item = Finished;

    fn next(&mut self) -> Option<Finished> {
        while self.running < self.jobs.count()
            && let Some((index, target)) = self.waiting.pop_front()
        {
            match self.start(index, target.clone()) {
                Ok(()) => self.running += 1,
                Err(error) if self.running == 0 => {
                    return Some((index, Err(EngineError::CannotStartThread(error))));
                }
                // The system has no thread to spare, so this target waits until another has ended.
                Err(_) => {
                    self.waiting.push_front((index, target));
                    break;
                }
            }
        }
        if self.running == 0 {
            return None;
        }
        self.running -= 1;
        let (finished, taken) = self.receiver.recv().ok()?;
        self.jobs.one_finished_after(taken);
        Some(finished)
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.cancelled.send_replace(true);
        for _ in 0..self.running {
            let _ = self.receiver.recv();
        }
    }
}

/// Shows progress on standard error, if that is a terminal.
pub fn progress(targets: &[TargetText]) -> ProgressBar {
    if !std::io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let (bar, template) = if let [only] = targets {
        let name = crate::text::printable(&crate::secrets::mask_target(&only.text));
        (ProgressBar::new_spinner().with_message(name), "{spinner} checking {msg} {elapsed}")
    } else {
        (ProgressBar::new(targets.len() as u64), "{wide_bar} {pos}/{len} {elapsed}")
    };
    bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
    bar.enable_steady_tick(Duration::from_millis(120));
    bar.with_finish(indicatif::ProgressFinish::AndClear)
}
