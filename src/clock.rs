//! The time limit on judging a site.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// Tells whether judging must stop, and remembers whether it ever said so.
pub struct Clock {
    until: Instant,
    ran_out: AtomicBool,
}

impl Clock {
    pub fn until(until: Instant) -> Self {
        Self { until, ran_out: AtomicBool::new(false) }
    }

    /// Whether the time is up. A caller asks before a piece of work, and leaves that work undone if it is.
    pub fn is_late(&self) -> bool {
        let is_late = Instant::now() >= self.until;
        if is_late {
            self.ran_out.store(true, Relaxed);
        }
        is_late
    }

    /// Whether any work was left undone.
    pub fn ran_out(&self) -> bool {
        self.ran_out.load(Relaxed)
    }
}
