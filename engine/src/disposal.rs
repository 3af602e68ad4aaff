//! Frees what an apply has finished with on another thread, so that saving the state does not wait for that.

use std::thread;

/// With fewer changes than this, freeing takes less time than starting a thread.
const MANY: usize = 1_000;

pub(crate) fn dispose(changes: usize, remains: impl Send + 'static) {
    if changes >= MANY {
        // Values are freed as deeply as they nest. If no thread starts, that happens here.
        _ = thread::Builder::new().stack_size(crate::STACK_SIZE).spawn(move || drop(remains));
    }
}
