//! Holds the lines that providers log for a moment.
//!
//! A provider logs a secret that it has made or fetched just before it answers, and only the answer says that it is one.

use std::collections::VecDeque;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const DELAY: Duration = Duration::from_secs(1);

type Write = Box<dyn FnOnce() + Send>;

static HELD: Mutex<VecDeque<(Instant, Write)>> = Mutex::new(VecDeque::new());

/// Without a thread, the lines wait for [`flush`].
pub(super) fn start() {
    let release = || {
        loop {
            thread::sleep(DELAY / 10);
            release(DELAY);
        }
    };
    drop(thread::Builder::new().name("log".into()).spawn(release));
}

pub(super) fn hold(write: impl FnOnce() + Send + 'static) {
    HELD.lock().push_back((Instant::now(), Box::new(write)));
}

/// Writes all that is held, when no answer is awaited.
pub(crate) fn flush() {
    release(Duration::ZERO);
}

fn release(age: Duration) {
    // Under the lock, so that the lines keep their order.
    let mut held = HELD.lock();
    let due = held.partition_point(|(since, _)| since.elapsed() >= age);
    held.drain(..due).for_each(|(_, write)| write());
}
