//! Frees what an operation has finished with on another thread, so that showing or saving its result need not wait.

use std::thread;
use std::time::{Duration, Instant};

/// What was built in less time than this is freed in less than it takes to start a thread.
const LONG: Duration = Duration::from_millis(10);

/// `started` is when the work that built `remains` began.
pub fn dispose(started: Instant, remains: impl Send + 'static) {
    if started.elapsed() >= LONG {
        // Values are freed as deeply as they nest. If no thread starts, that happens here.
        _ = thread::Builder::new().stack_size(crate::STACK_SIZE).spawn(move || drop(remains));
    }
}
