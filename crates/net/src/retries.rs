//! How often, and how soon, to try again.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

/// Each wait is about twice the last.
#[derive(Clone, Copy, Debug)]
pub struct Retries {
    pub count: u32,
    pub first_wait: Duration,
    pub longest_wait: Duration,
}

impl Retries {
    pub fn times(count: u32) -> Self {
        Self { count, first_wait: Duration::from_millis(250), longest_wait: Duration::from_secs(20) }
    }
}

impl Default for Retries {
    fn default() -> Self {
        Self::times(5)
    }
}

impl BackoffBuilder for Retries {
    type Backoff = ExponentialBackoff;

    fn build(self) -> ExponentialBackoff {
        let waits = ExponentialBuilder::new().with_min_delay(self.first_wait).with_max_delay(self.longest_wait);
        waits.with_max_times(self.count as usize).with_jitter().build()
    }
}
