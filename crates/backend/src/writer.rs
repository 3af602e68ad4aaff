//! Stores an apply's documents through a short outage of the backend.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use state::{Document, Fingerprint, Refusal, Snapshot};

use crate::driver::{Error, Result};
use crate::options::IsInterrupted;
use crate::place::Place;

/// How long changes may go on starting while the backend takes no snapshot.
const LONGEST_OUTAGE: Duration = Duration::from_secs(60);
/// How long a run that can do nothing else waits for the backend.
const LONGEST_WAIT: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(500);

pub(crate) struct Writer {
    place: Arc<Place>,
    is_interrupted: IsInterrupted,
    down_since: Mutex<Option<Instant>>,
    /// One outage is waited for once.
    has_waited: AtomicBool,
    last_stored: Mutex<Vec<Option<Fingerprint>>>,
}

impl Writer {
    pub(crate) fn new(place: Arc<Place>, stored: Option<Fingerprint>, is_interrupted: IsInterrupted) -> Self {
        let last_stored = Mutex::new(vec![stored]);
        Self { place, is_interrupted, down_since: Mutex::default(), has_waited: AtomicBool::new(false), last_stored }
    }

    pub(crate) fn put_snapshot(&self, document: &Document<'_>, snapshot: Snapshot) -> Result<(), Refusal> {
        let result = match snapshot {
            Snapshot::Periodic => self.put(document),
            Snapshot::Awaited => self.insist(|| self.put(document)),
        };
        result.map_err(|error| {
            let is_brief = self.down_since.lock().is_some_and(|since| since.elapsed() < LONGEST_OUTAGE);
            Refusal { is_passing: is_brief && self.may_pass(&error), cause: error.to_string() }
        })
    }

    /// Tries once.
    pub(crate) fn put(&self, document: &Document<'_>) -> Result<()> {
        let result = self.place.put(document);
        let mut last_stored = self.last_stored.lock();
        match &result {
            Ok(()) => {
                *last_stored = vec![Some(document.fingerprint())];
                *self.down_since.lock() = None;
                self.has_waited.store(false, Ordering::Relaxed);
            }
            Err(Error::Overtaken) => {}
            Err(_) => {
                last_stored.push(Some(document.fingerprint()));
                self.down_since.lock().get_or_insert_with(Instant::now);
            }
        }
        result
    }

    /// Repeats a request while its failure may pass.
    pub(crate) fn insist(&self, request: impl Fn() -> Result<()>) -> Result<()> {
        let start = Instant::now();
        loop {
            let Err(error) = request() else { return Ok(()) };
            if start.elapsed() >= LONGEST_WAIT {
                self.has_waited.store(true, Ordering::Relaxed);
            }
            if !self.may_pass(&error) || self.has_waited.load(Ordering::Relaxed) || (self.is_interrupted)() {
                return Err(error);
            }
            tracing::warn!("waiting for the backend: {error}");
            thread::sleep(PAUSE);
        }
    }

    /// What the backend has unless another run has written: the last document that it took, or one offered since,
    /// because an upload that seems to fail may have arrived.
    pub(crate) fn last_stored(&self) -> Vec<Option<Fingerprint>> {
        self.last_stored.lock().clone()
    }

    /// A disk that is full stays so.
    fn may_pass(&self, error: &Error) -> bool {
        matches!(error, Error::Failed(_)) && self.place.slot.file().is_none()
    }
}
