//! How many targets are checked at once.

use std::ops::RangeInclusive;
use std::time::Duration;

const INITIAL_JOBS: usize = 16;
const MAX_ADAPTIVE_JOBS: usize = 128;
const MAX_JOBS: usize = 512;

/// The number of targets to check at once.
///
/// A site's job mostly waits, so a fleet needs many. But too many overload this machine or a shared server, and healthy
/// sites would then time out. So the number rises while targets finish well within the timeout, and falls when they do not.
pub struct Jobs {
    count: usize,
    range: RangeInclusive<usize>,
    timeout: Duration,
}

impl Jobs {
    /// Keeps the number that `--jobs` gives.
    pub fn fixed(count: usize) -> Self {
        let count = count.min(MAX_JOBS);
        Self { count, range: count..=count, timeout: Duration::ZERO }
    }

    /// Local targets only compute, so more of them at once would gain nothing.
    pub fn for_local_targets() -> Self {
        Self::fixed(INITIAL_JOBS)
    }

    pub fn adaptive(timeout: Duration) -> Self {
        Self { count: INITIAL_JOBS, range: INITIAL_JOBS..=MAX_ADAPTIVE_JOBS, timeout }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn one_finished_after(&mut self, taken: Duration) {
        if taken < self.timeout / 10 {
            self.count = (self.count + 2).min(*self.range.end());
        } else if taken > self.timeout / 5 {
            self.count = (self.count - 1).max(*self.range.start());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(10);

    fn settled(mut jobs: Jobs, time_of: impl Fn(usize, usize) -> Duration) -> usize {
        for target in 1..1000 {
            jobs.one_finished_after(time_of(target, jobs.count()));
        }
        jobs.count()
    }

    #[test]
    fn a_few_dead_sites_do_not_slow_a_fleet_but_overload_does() {
        let some_dead = |target, _| if target % 10 == 0 { TIMEOUT } else { Duration::from_millis(500) };
        assert_eq!(settled(Jobs::adaptive(TIMEOUT), some_dead), MAX_ADAPTIVE_JOBS);
        let overloaded = |_, count| Duration::from_millis(40) * count as u32;
        assert!((INITIAL_JOBS..=50).contains(&settled(Jobs::adaptive(TIMEOUT), overloaded)));
    }

    #[test]
    fn a_number_that_was_asked_for_stays() {
        for taken in [Duration::ZERO, TIMEOUT] {
            assert_eq!(settled(Jobs::fixed(3), |_, _| taken), 3);
        }
    }
}
