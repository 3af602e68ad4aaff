//! The sink of a real apply: it journals each result, and stores snapshots in the background.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use addrs::{AbsProviderConfig, AbsResourceInstance, DeposedKey};
use parking_lot::{Condvar, Mutex};

use crate::journal::{Entry, Journal, Line, differences};
use crate::{Action, Document, Fingerprint, Instance, JournalKey, Sequence, Sink, SinkError, Stage, State, StateFile};

/// After a snapshot, the next waits this many times as long as it is expected to take.
const REST_FACTOR: u32 = 9;

/// What each byte of new results is expected to add to a snapshot, which indents it and flushes it to a disk.
const NANOS_PER_BYTE: u64 = 10;

/// The least disk that is set aside for the result of a change before the change may start.
const LEAST_RESERVE: u64 = 8 << 10;

/// How soon a snapshot that failed is offered again, whatever the interval.
const RETRY: Duration = Duration::from_secs(1);

/// Stores one whole document.
pub type Put = Box<dyn Fn(&Document<'_>, Snapshot) -> Result<(), Refusal> + Send + Sync>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Snapshot {
    /// Taken in the background, and offered again if it fails.
    Periodic,
    /// There is no journal, and a change cannot start until this is stored.
    Awaited,
}

/// Why a snapshot was not stored.
pub struct Refusal {
    pub cause: String,
    /// The backend may soon be back, so changes may go on starting.
    pub is_passing: bool,
}

pub struct RecorderOptions {
    /// What is stored now. If nothing is, an empty state with the lineage to use.
    pub stored: StateFile,
    pub fingerprint: Option<Fingerprint>,
    /// Without a journal, making a result durable means storing the whole state.
    pub journal: Option<PathBuf>,
    /// Seals the journal, if the state is encrypted.
    pub key: Option<Arc<dyn JournalKey>>,
    pub put: Put,
    /// The least time between snapshots.
    pub interval: Duration,
    /// What one snapshot is expected to take.
    pub cost: Duration,
}

/// Touches neither disk nor backend until there is something to record.
pub struct Recorder {
    shared: Arc<Shared>,
    background: OnceLock<Option<JoinHandle<()>>>,
}

struct Shared {
    fingerprint: Option<Fingerprint>,
    journal_path: Option<PathBuf>,
    key: Option<Arc<dyn JournalKey>>,
    put: Put,
    interval: Duration,
    cost: Duration,
    journal: OnceLock<Result<Option<Journal>, SinkError>>,
    durable: AtomicU64,
    syncing: Mutex<()>,
    queue: Mutex<Queue>,
    wake: Condvar,
    /// Locked while a snapshot is being stored, and always before `queue`.
    mirror: Mutex<Mirror>,
}

/// The results that the mirror has yet to take.
#[derive(Default)]
struct Queue {
    results: Vec<(AbsResourceInstance, AbsProviderConfig, Instance)>,
    /// The size of their lines in the journal.
    bytes: u64,
    /// How many results there have been, which is the sequence that callers are given.
    count: Sequence,
    has_journal_gaps: bool,
    in_flight: u64,
    largest_result: u64,
    /// Of the journal, which is for good.
    failure: Option<SinkError>,
    /// Of the backend, which lasts until it takes a snapshot.
    refusal: Option<SinkError>,
    stopping: bool,
}

struct Mirror {
    file: StateFile,
    /// The state that the apply starts from, until the journal has been told of it.
    refreshed: Option<State>,
    stored: Sequence,
    was_offered: bool,
}

impl Recorder {
    pub fn new(options: RecorderOptions) -> Self {
        let RecorderOptions { stored, fingerprint, journal, key, put, interval, cost } = options;
        let shared = Shared {
            fingerprint,
            journal_path: journal,
            key,
            put,
            interval,
            cost,
            journal: OnceLock::new(),
            durable: AtomicU64::new(0),
            syncing: Mutex::new(()),
            queue: Mutex::default(),
            wake: Condvar::new(),
            mirror: Mutex::new(Mirror { file: stored, refreshed: None, stored: 0, was_offered: false }),
        };
        Self { shared: Arc::new(shared), background: OnceLock::new() }
    }

    /// Ends the snapshots, and gives the serial of the last one if any was offered to the backend.
    pub fn stop(&mut self) -> Option<u64> {
        self.shared.queue.lock().stopping = true;
        self.shared.wake.notify_all();
        if let Some(thread) = self.background.take().flatten() {
            let _ = thread.join();
        }
        let mirror = self.shared.mirror.lock();
        mirror.was_offered.then_some(mirror.file.serial)
    }

    /// Notes the run's last document before it is stored. Recovery copes without the note, so it is not flushed.
    pub fn announce(&self, fingerprint: &Fingerprint) {
        if let Some(journal) = self.shared.open_journal() {
            let _ = journal.append(Line::new(&Entry::Final(fingerprint.clone())).bytes(), 0);
        }
    }

    /// Removes the journal, once the backend has the final state.
    pub fn discard(self) -> io::Result<()> {
        self.shared.open_journal().map_or(Ok(()), |journal| fs::remove_file(journal.path()))
    }

    /// Completes the journal with a final state that could not be stored. Returns whether the journal has it all.
    pub fn rescue(self, last: &StateFile) -> bool {
        let Ok(Some(journal)) = self.shared.journal() else { return false };
        let mut mirror = self.shared.mirror.lock();
        let is_sound = !self.shared.queue.lock().has_journal_gaps;
        self.shared.drain(&mut mirror);
        let rest = State { outputs: last.state.outputs.clone(), checks: last.state.checks.clone(), ..State::default() };
        let mut lines = differences(&mirror.file.state, &last.state);
        lines.extend_from_slice(Line::outputs(&last.successor(rest).to_bytes()).bytes());
        journal.append(&lines, 0).and_then(|()| journal.sync()).is_ok() && is_sound
    }

    fn start_snapshots(&self) {
        self.background.get_or_init(|| {
            let shared = Arc::clone(&self.shared);
            thread::Builder::new().name("snapshots".into()).spawn(move || shared.take_snapshots()).ok()
        });
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Sink for Recorder {
    fn begin(&self, state: &State) -> Result<(), SinkError> {
        self.shared.mirror.lock().refreshed = Some(state.clone());
        Ok(())
    }

    fn intent(
        &self,
        address: &AbsResourceInstance,
        deposed: Option<&DeposedKey>,
        action: Action,
    ) -> Result<(), SinkError> {
        let journal = self.shared.journal()?;
        let reserve = {
            let mut queue = self.shared.queue.lock();
            queue.failure.as_ref().or(queue.refusal.as_ref()).cloned().map_or(Ok(()), Err)?;
            queue.in_flight += 1;
            queue.in_flight * LEAST_RESERVE.max(2 * queue.largest_result)
        };
        let Some(journal) = journal else { return Ok(()) };
        let entry = Entry::Intent { address: address.to_string(), deposed: deposed.map(ToString::to_string), action };
        journal.append(Line::new(&entry).bytes(), reserve).map_err(|error| self.shared.fail_journal(&error))
    }

    fn record(
        &self,
        address: &AbsResourceInstance,
        provider: &AbsProviderConfig,
        instance: Option<&Instance>,
    ) -> Result<Sequence, SinkError> {
        let instance = instance.cloned().unwrap_or_default();
        let journal = self.shared.journal();
        let line = matches!(journal, Ok(Some(_))).then(|| Line::result(true, address, provider, &instance));
        // The write and the count go together, so that a result's sequence is its place in the journal.
        let mut queue = self.shared.queue.lock();
        let written = journal.and_then(|journal| match (journal, &line) {
            (Some(journal), Some(line)) => {
                journal.append(line.bytes(), 0).map_err(|error| self.shared.journal_error(&error))
            }
            _ => Ok(()),
        });
        queue.has_journal_gaps |= written.is_err();
        let size = line.map_or(0, |line| line.bytes().len() as u64);
        queue.largest_result = queue.largest_result.max(size);
        queue.bytes += size;
        queue.in_flight = queue.in_flight.saturating_sub(1);
        queue.results.push((address.clone(), provider.clone(), instance));
        queue.count += 1;
        if let Err(error) = written {
            queue.failure.get_or_insert(error);
        }
        let outcome = queue.failure.clone().map_or(Ok(queue.count), Err);
        let is_first = queue.results.len() == 1;
        drop(queue);
        if is_first {
            self.start_snapshots();
            self.shared.wake.notify_one();
        }
        outcome
    }

    fn invocation(&self, number: usize, name: &str, stage: Stage) -> Result<(), SinkError> {
        let Some(journal) = self.shared.journal()? else { return Ok(()) };
        let line = Line::new(&Entry::Invocation { number, name: name.to_owned(), stage });
        let flush = |()| if stage == Stage::Started { journal.sync() } else { Ok(()) };
        journal.append(line.bytes(), 0).and_then(flush).map_err(|error| self.shared.fail_journal(&error))
    }

    fn sync(&self, sequence: Sequence) -> Result<(), SinkError> {
        let shared = &self.shared;
        if shared.durable.load(Ordering::Acquire) >= sequence {
            return Ok(());
        }
        let Some(journal) = shared.journal()? else { return shared.snapshot(sequence, Snapshot::Awaited) };
        // Those who wait here are covered by the flush that is under way, or share the next.
        let _turn = shared.syncing.lock();
        if shared.durable.load(Ordering::Acquire) < sequence {
            let count = shared.queue.lock().count;
            journal.sync().map_err(|error| shared.fail_journal(&error))?;
            shared.durable.fetch_max(count, Ordering::AcqRel);
        }
        Ok(())
    }
}

impl Shared {
    /// Creates the journal on first use.
    fn journal(&self) -> Result<Option<&Journal>, SinkError> {
        self.journal.get_or_init(|| self.create_journal()).as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    fn open_journal(&self) -> Option<&Journal> {
        self.journal.get()?.as_ref().ok()?.as_ref()
    }

    fn create_journal(&self) -> Result<Option<Journal>, SinkError> {
        let mut mirror = self.mirror.lock();
        let stored = mirror.refreshed.take().map(|refreshed| {
            // Outputs are worked out afresh as the apply goes, so the stored ones stay until it ends.
            let resources = std::mem::replace(&mut mirror.file.state.resources, refreshed.resources);
            State { resources, ..State::default() }
        });
        let Some(path) = &self.journal_path else { return Ok(None) };
        let start = Entry::Start { stored: self.fingerprint.clone(), lineage: mirror.file.lineage.clone() };
        let journal = match Journal::create(path, &Line::new(&start), self.key.clone()) {
            // With -lock=false, another run may be applying in this folder.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(None),
            journal => journal.map_err(|error| self.journal_error(&error))?,
        };
        let lines = stored.map(|stored| differences(&stored, &mirror.file.state)).unwrap_or_default();
        if let Err(error) = journal.append(&lines, 0) {
            // Half of a move would lose the object.
            let _ = fs::remove_file(path);
            return Err(self.journal_error(&error));
        }
        Ok(Some(journal))
    }

    fn journal_error(&self, error: &io::Error) -> SinkError {
        let path = self.journal_path.clone().unwrap_or_default();
        SinkError(format!("the journal {} could not be written: {error}", path.display()))
    }

    fn fail_journal(&self, error: &io::Error) -> SinkError {
        self.queue.lock().failure.get_or_insert(self.journal_error(error)).clone()
    }

    /// Brings the mirror up to date, and gives the sequence that it has reached.
    fn drain(&self, mirror: &mut Mirror) -> Sequence {
        let (results, count) = {
            let mut queue = self.queue.lock();
            queue.bytes = 0;
            (std::mem::take(&mut queue.results), queue.count)
        };
        for (address, provider, instance) in results {
            mirror.file.state.set_instance(&address, &provider, instance);
        }
        count
    }

    fn take_snapshots(&self) {
        let (mut cost, mut has_failed) = (self.cost, false);
        loop {
            let rested = Instant::now();
            // The state may have grown a great deal since the last snapshot was timed.
            let due = |queue: &Queue| {
                let rest = (cost + Duration::from_nanos(queue.bytes * NANOS_PER_BYTE)) * REST_FACTOR;
                rested + if has_failed { RETRY } else { self.interval.max(rest) }
            };
            let mut queue = self.queue.lock();
            self.wake.wait_while(&mut queue, |queue| !queue.stopping && !has_failed && queue.results.is_empty());
            while !queue.stopping && Instant::now() < due(&queue) {
                let due = due(&queue);
                self.wake.wait_until(&mut queue, due);
            }
            if queue.stopping {
                return;
            }
            let sequence = queue.count;
            drop(queue);
            let start = Instant::now();
            has_failed = self.snapshot(sequence, Snapshot::Periodic).is_err();
            cost = start.elapsed();
        }
    }

    /// Stores the state, unless a snapshot with this result has been stored already.
    fn snapshot(&self, sequence: Sequence, kind: Snapshot) -> Result<(), SinkError> {
        let mut mirror = self.mirror.lock();
        if mirror.stored >= sequence {
            return Ok(());
        }
        let count = self.drain(&mut mirror);
        // A failed upload may have arrived all the same, so its serial is never used again.
        mirror.file.advance();
        mirror.was_offered = true;
        let announce = |fingerprint: &Fingerprint| {
            let Some(journal) = self.open_journal() else { return };
            // If the journal is out of room the backend is the only safe place, so the snapshot goes ahead.
            let line = Line::new(&Entry::Snapshot(fingerprint.clone()));
            let _ = journal
                .append(line.bytes(), 0)
                .and_then(|()| journal.sync())
                .map_err(|error| self.fail_journal(&error));
        };
        let result = (self.put)(&Document::announced(&mirror.file, &announce), kind);
        let lasting = result.as_ref().err().filter(|refusal| !refusal.is_passing);
        self.queue.lock().refusal = lasting.map(|refusal| SinkError(refusal.cause.clone()));
        result.map_err(|refusal| SinkError(refusal.cause))?;
        mirror.stored = count;
        self.durable.fetch_max(count, Ordering::AcqRel);
        if let Some(journal) = self.open_journal() {
            let _ = journal.append(Line::new(&Entry::Saved(count)).bytes(), 0);
        }
        Ok(())
    }
}
