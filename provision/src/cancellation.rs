//! Stopping provisioners from another thread.

use std::sync::Arc;

use parking_lot::Mutex;
use process::{Signal, Tree};
use tokio::sync::watch;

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
        self.0.running.lock().iter().for_each(|tree| tree.signal(Signal::KILL));
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        *self.0.cancelled.borrow()
    }

    pub(crate) async fn cancelled(&self) {
        let _ = self.0.cancelled.subscribe().wait_for(|cancelled| *cancelled).await;
    }

    /// Kills `tree` if a cancellation comes before `wait` has returned.
    pub(crate) fn guarding<T>(&self, tree: Tree, wait: impl FnOnce() -> T) -> T {
        self.0.running.lock().push(tree);
        if self.is_cancelled() {
            tree.signal(Signal::KILL);
        }
        let result = wait();
        self.0.running.lock().retain(|running| *running != tree);
        result
    }
}
