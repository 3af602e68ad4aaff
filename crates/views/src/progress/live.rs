//! The one line that says, on a terminal, how far the work has come.

use std::time::{Duration, Instant};

use engine::Activity;

/// A shorter operation is over before anyone could read the line.
const PATIENCE: Duration = Duration::from_secs(1);

/// Shows a line in place of the last one. An empty one takes it away.
pub type LiveLine = Box<dyn Fn(&str) + Send + Sync>;

/// The reads or the changes of one walk.
pub(super) struct Tally {
    activity: Activity,
    expected: Option<usize>,
    started: Instant,
    running: usize,
    done: usize,
}

impl Tally {
    pub(super) fn new(activity: Activity, expected: Option<usize>) -> Self {
        Self { activity, expected, started: Instant::now(), running: 0, done: 0 }
    }

    pub(super) fn start(&mut self) {
        self.running += 1;
    }

    pub(super) fn end(&mut self) {
        (self.running, self.done) = (self.running.saturating_sub(1), self.done + 1);
    }

    pub(super) fn line(&self) -> Option<String> {
        let Self { activity, expected, started, running, done } = *self;
        let doing = if activity == Activity::Applying { "Applying" } else { "Refreshing" };
        let left = expected.map(|all| format!(", {} left", all.saturating_sub(done + running))).unwrap_or_default();
        let is_worth_it = started.elapsed() >= PATIENCE && done + running + expected.unwrap_or(0) > 0;
        is_worth_it.then(|| format!("{doing}: {done} done, {running} running{left}"))
    }
}
