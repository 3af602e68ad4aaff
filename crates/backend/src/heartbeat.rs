//! Looks after a lock that can lapse, for as long as a run holds it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::driver::{Error, Result};

/// Beats until it is dropped.
pub(crate) struct Heartbeat {
    _stop: mpsc::Sender<()>,
}

impl Heartbeat {
    pub(crate) fn start(interval: Duration, beat: impl Fn() -> Result<()> + Send + 'static) -> Result<Self> {
        let (stop, stopped) = mpsc::channel();
        let run = move || {
            while stopped.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                if let Err(error) = beat() {
                    tracing::warn!("the state lock could not be renewed, and the next write will try again: {error}");
                }
            }
        };
        thread::Builder::new().spawn(run).map_err(|error| Error::caused("keeping the lock alive", &error))?;
        Ok(Self { _stop: stop })
    }
}
