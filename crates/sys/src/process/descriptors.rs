//! Sharing the limit on open files, so that work waits for its descriptors instead of failing for want of them.
//!
//! Whatever can run many times at once claims what it will open. A part of the limit is kept back for the
//! journal, the state and files that are open only for a moment.

use std::fs;
use std::sync::LazyLock;

use parking_lot::{Condvar, Mutex, MutexGuard};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::os;

/// Beside a quarter of the limit.
const KEPT_BACK: usize = 16;
/// Not even a claim that cannot wait gets these, with which the state is saved.
const LAST: usize = 8;

static ORIGINAL: LazyLock<Rlimit> = LazyLock::new(|| getrlimit(Resource::Nofile));
static BUDGET: LazyLock<Mutex<Budget>> = LazyLock::new(|| Mutex::new(Budget::new()));
static RELEASED: Condvar = Condvar::new();

/// The limit that we were started with.
pub(crate) fn original_limit() -> Rlimit {
    *ORIGINAL
}

struct Budget {
    /// Past this, claims wait.
    capacity: usize,
    /// Past this, lasting claims are refused.
    ceiling: usize,
    claimed: usize,
    /// The claims that end without anyone else's progress, and so are safe to wait for.
    passing: usize,
}

impl Budget {
    fn new() -> Self {
        _ = setrlimit(Resource::Nofile, Rlimit { current: ORIGINAL.maximum.or(os::MOST_OPEN_FILES), ..*ORIGINAL });
        let limit = getrlimit(Resource::Nofile).current.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX);
        let free = limit.saturating_sub(fs::read_dir(os::OPEN_FILES).map_or(0, Iterator::count));
        Self {
            capacity: free.saturating_sub(limit / 4 + KEPT_BACK),
            ceiling: free.saturating_sub(LAST),
            claimed: 0,
            passing: 0,
        }
    }

    /// Waits only as long as that can help. A claim then comes out of what was kept back.
    fn with_room_for(count: usize) -> MutexGuard<'static, Self> {
        let mut budget = BUDGET.lock();
        RELEASED.wait_while(&mut budget, |budget| budget.claimed + count > budget.capacity && budget.passing > 0);
        budget
    }

    fn grant(&mut self, count: usize, is_passing: bool) -> Descriptors {
        self.claimed += count;
        self.passing += usize::from(is_passing);
        Descriptors { count, is_passing }
    }
}

/// Room for some open files, until it is dropped.
#[must_use]
pub struct Descriptors {
    count: usize,
    is_passing: bool,
}

impl Descriptors {
    /// For work that ends by itself, such as a command. Whoever holds these must claim no others.
    pub fn passing(count: usize) -> Self {
        Budget::with_room_for(count).grant(count, true)
    }

    /// For what stays open while other work goes on, such as a provider. `None` if there will never be room.
    pub fn lasting(count: usize) -> Option<Self> {
        let mut budget = Budget::with_room_for(count);
        (budget.claimed + count <= budget.ceiling).then(|| budget.grant(count, false))
    }

    /// For what can be done without: granted only while there is plenty of room.
    pub fn spare(count: usize) -> Option<Self> {
        let mut budget = BUDGET.lock();
        (budget.claimed + count <= budget.capacity / 2).then(|| budget.grant(count, false))
    }

    /// Gives back all but `count`.
    pub fn keep(&mut self, count: usize) {
        let released = self.count.saturating_sub(count);
        self.count -= released;
        BUDGET.lock().claimed -= released;
        RELEASED.notify_all();
    }

    /// Says that a lasting claim is about to end, so that others wait for it.
    pub fn release_soon(&mut self) {
        BUDGET.lock().passing += usize::from(!self.is_passing);
        self.is_passing = true;
    }
}

impl Drop for Descriptors {
    fn drop(&mut self) {
        let mut budget = BUDGET.lock();
        budget.claimed -= self.count;
        budget.passing -= usize::from(self.is_passing);
        RELEASED.notify_all();
    }
}
