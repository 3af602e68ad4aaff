//! Stopping provisioners from another thread.

use std::sync::Arc;

use parking_lot::Mutex;
use sys::process::Tree;
use tokio::sync::watch;

use crate::Failure;

/// Shared by the runs of one operation.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<Shared>);

#[derive(Default)]
struct Shared {
    cancelled: watch::Sender<bool>,
    running: Mutex<Vec<Tree>>,
}

impl Cancellation {
    /// Ends every run, with all the processes that it started, and refuses later ones. Returns at once.
    pub fn cancel(&self) {
        self.0.cancelled.send_replace(true);
        self.0.running.lock().iter().for_each(|tree| tree.kill());
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        *self.0.cancelled.borrow()
    }

    /// Drops `work` if a cancellation comes before its end.
    pub(crate) async fn interrupting<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let mut cancelled = self.0.cancelled.subscribe();
        tokio::select! {
            biased;
            _ = cancelled.wait_for(|cancelled| *cancelled) => Err(Failure::cancelled()),
            result = work => result,
        }
    }

    /// Kills `tree` if a cancellation comes before `wait` has returned.
    pub(crate) fn guarding<T>(&self, tree: Tree, wait: impl FnOnce() -> T) -> T {
        self.0.running.lock().push(tree);
        if self.is_cancelled() {
            tree.kill();
        }
        let result = wait();
        self.0.running.lock().retain(|running| *running != tree);
        result
    }
}
