//! The bounds on what one target may cost.

use std::time::Duration;

/// The most time, memory and requests that checking one target may take.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The time for one request, including its body.
    pub timeout: Duration,
    /// The time for the whole target.
    pub deadline: Duration,
    /// The size of one decoded document, in bytes.
    pub max_size: usize,
    pub max_requests: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(10),
            deadline: Duration::from_secs(120),
            max_size: 64 << 20,
            max_requests: 5000,
        }
    }
}

impl Limits {
    /// The other bounds rise with `max_size`. They never fall below their defaults, because a small document can
    /// still hold many values.
    fn scale(&self) -> usize {
        self.max_size.max(Self::default().max_size)
    }

    /// The most values in one document.
    pub fn max_nodes(&self) -> usize {
        self.scale() / 8
    }

    /// The most entries of one target, and also the most findings.
    pub fn max_items(&self) -> usize {
        self.scale() / 128
    }

    /// The most bytes that are kept for one target.
    pub fn max_total_size(&self) -> usize {
        self.scale().saturating_mul(4)
    }
}
