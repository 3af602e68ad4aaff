//! One workspace's state, opened for a command: its lock, its serial and lineage, and its rescue.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use diag::{Diagnostic, Diagnostics, PROGRAM};
use state::{Document, Fingerprint, JournalKey, Recorder, RecorderOptions, Sink, State, StateFile};

use crate::driver::{Error, Slot};
use crate::journals::Journals;
use crate::options::{IsInterrupted, OpenOptions, Purpose, persist_interval, wants_journal};
use crate::place::{Place, Stored};
use crate::rescue::Failed;
use crate::writer::Writer;
use crate::{codec, lock, recovery};

pub(crate) const UNSAVED: &str = "Failed to persist state to backend";

/// A state that the backend would not take.
#[derive(Debug)]
pub struct Unsaved {
    pub diagnostic: Diagnostic,
    /// The document, if no disk would take it either. Showing it is the last way to keep it.
    pub document: Option<Vec<u8>>,
}

/// Dropping it releases the lock; [`Store::close`] also reports a failure to.
pub struct Store {
    place: Arc<Place>,
    lock: Option<String>,
    stored: Stored,
    /// An empty state with a new lineage, for while nothing is stored.
    blank: StateFile,
    journal: Option<PathBuf>,
    journal_key: Option<Arc<dyn JournalKey>>,
    read_time: Duration,
    snapshot_interval: Duration,
    is_interrupted: IsInterrupted,
    /// These two are only for an apply.
    writer: OnceLock<Arc<Writer>>,
    recorder: OnceLock<Recorder>,
}

impl Store {
    /// `journals` is asked under the lock, since the run that held it may have died and left one.
    pub(crate) fn open(
        place: Place,
        journals: impl FnOnce(&dyn Slot) -> Journals,
        options: &OpenOptions<'_>,
        diags: &mut Diagnostics,
    ) -> Result<Self, Diagnostic> {
        let wants_journal = wants_journal()?;
        // The writing key is fetched before the lock, so that no write of this run has to wait for a server.
        let journal_key = if options.may_write() { place.cipher.new_journal_key()?.map(Arc::from) } else { None };
        let mut store = Self {
            snapshot_interval: place.slot.snapshot_interval().max(persist_interval()?),
            lock: if options.lock { lock::acquire(&*place.slot, options)? } else { None },
            place: Arc::new(place),
            stored: None,
            blank: StateFile::new(State::default()),
            journal: None,
            journal_key,
            read_time: Duration::ZERO,
            is_interrupted: options.is_interrupted.clone(),
            writer: OnceLock::new(),
            recorder: OnceLock::new(),
        };
        let start = Instant::now();
        store.stored = store.place.load()?;
        store.read_time = start.elapsed();
        store.place.slot.check_outputs()?;
        let Journals { own, existing } = journals(&*store.place.slot);
        store.journal = own.filter(|_| wants_journal);
        for path in existing {
            store.stored = recovery::settle(&store.place, &path, store.stored.take(), options, diags)?;
        }
        Ok(store)
    }

    /// What a plan or an apply must be told of rescued states. `is_taken` says whether any workspace has a lineage.
    pub(crate) fn review_rescues(&self, options: &OpenOptions<'_>, is_taken: impl Fn(&str) -> bool) -> Vec<Diagnostic> {
        let mut pending = self.place.rescues.pending(&self.stored, options.may_write());
        if !matches!(options.purpose, Purpose::Plan | Purpose::Apply) {
            return Vec::new();
        }
        pending.retain(|pending| self.stored.is_some() || !pending.unplaced_lineage().is_some_and(&is_taken));
        let is_apply = options.purpose == Purpose::Apply;
        let unread = self.place.rescues.unread(&self.stored, is_apply, is_taken);
        pending.iter().map(|pending| self.place.rescues.diagnostic(pending, is_apply)).chain(unread).collect()
    }

    /// `None` if the workspace has no state yet.
    pub fn file(&self) -> Option<&StateFile> {
        self.stored.as_ref().map(|(file, _)| file)
    }

    /// Empty if the workspace has no state yet.
    pub fn state(&self) -> &State {
        &self.file_or_blank().state
    }

    pub(crate) fn slot(&self) -> &dyn Slot {
        &*self.place.slot
    }

    fn file_or_blank(&self) -> &StateFile {
        self.file().unwrap_or(&self.blank)
    }

    fn fingerprint(&self) -> Option<Fingerprint> {
        self.stored.as_ref().map(|(_, fingerprint)| fingerprint.clone())
    }

    /// Another run may have applied the same changes while these were planned and approved, if either took no lock or
    /// this one's was broken.
    pub fn check_current(&self) -> Result<(), Diagnostic> {
        // A backend that is down now may be back in time, and each write is checked too.
        if self.place.slot.is_redirected()
            || self.place.slot.get().ok().is_none_or(|now| self.has_read(&now.unwrap_or_default()))
        {
            return Ok(());
        }
        let detail = "Another run has stored a state since this one read it. Nothing was changed. Run the command \
                      again to plan from the new state.";
        Err(Diagnostic::error("The state has changed since it was read").detail(detail))
    }

    fn has_read(&self, document: &[u8]) -> bool {
        let Some((file, fingerprint)) = &self.stored else { return document.is_empty() };
        // Some servers keep the JSON but not its layout.
        let is_same = |now: StateFile| {
            (&now.lineage, now.serial) == (&file.lineage, file.serial) && now.state.is_same(&file.state)
        };
        Fingerprint::new(file, document) == *fingerprint
            || codec::decode(&self.place.cipher, document).is_ok_and(|now| is_same(now.file))
    }

    /// Where an apply reports its changes. Follow the apply with [`Store::write`], whether or not it succeeded.
    pub fn sink(&self) -> &dyn Sink {
        self.recorder.get_or_init(|| {
            let writer =
                || Arc::new(Writer::new(Arc::clone(&self.place), self.fingerprint(), self.is_interrupted.clone()));
            let writer = Arc::clone(self.writer.get_or_init(writer));
            Recorder::new(RecorderOptions {
                stored: self.file_or_blank().clone(),
                fingerprint: self.fingerprint(),
                journal: self.journal.clone(),
                key: self.journal_key.clone(),
                put: Box::new(move |document, snapshot| writer.put_snapshot(document, snapshot)),
                interval: self.snapshot_interval,
                cost: self.read_time,
            })
        })
    }

    /// Stores the state under the next serial, unless it is unchanged: then it is stored only if its encryption has
    /// changed, under the same. An apply's that cannot be stored is rescued.
    pub fn write(&mut self, state: &State) -> Result<(), Unsaved> {
        let mut recorder = self.recorder.take();
        let snapshot_serial = recorder.as_mut().and_then(Recorder::stop);
        let is_unchanged = self.file().is_some_and(|file| file.state.is_same(state));
        if !is_unchanged || snapshot_serial.is_some() || self.place.slot.is_redirected() {
            let mut file = self.file_or_blank().successor(state.clone());
            file.serial = snapshot_serial.map_or(file.serial, |serial| serial.saturating_add(1));
            let fingerprint = match recorder.take().zip(self.writer.get()) {
                Some((recorder, writer)) => self.end_apply(recorder, writer, &mut file)?,
                None => self.place.put_file(&file).map_err(|error| repeatable(&error))?,
            };
            self.note_stored(file, fingerprint);
        } else if let Some((file, fingerprint)) = self.stored.as_mut().filter(|_| self.place.is_outdated()) {
            *fingerprint = self.place.renew(file).map_err(|error| repeatable(&error))?;
        }
        recorder.into_iter().for_each(discard);
        Ok(())
    }

    fn end_apply(&self, recorder: Recorder, writer: &Writer, file: &mut StateFile) -> Result<Fingerprint, Unsaved> {
        let announce = |fingerprint: &_| recorder.announce(fingerprint);
        let document = Document::announced(file, &announce);
        let error = match writer.insist(|| writer.put(&document)).map(|()| document.fingerprint()) {
            Ok(fingerprint) => {
                discard(recorder);
                return Ok(fingerprint);
            }
            Err(error) => error,
        };
        if matches!(error, Error::Overtaken) {
            // Below the other run's serial, so that no program takes this for the newer state.
            file.serial = self.file_or_blank().serial;
        }
        let failed = Failed { error: &error, before: self.state(), after: file, last_stored: writer.last_stored() };
        let kept = self.place.rescues.keep(&failed);
        let is_journaled = if kept.is_ok() && matches!(error, Error::Overtaken) {
            // It can never be replayed.
            discard(recorder);
            false
        } else {
            recorder.rescue(file)
        };
        Err(self.place.rescues.report(&failed, kept, is_journaled))
    }

    fn note_stored(&mut self, file: StateFile, fingerprint: Fingerprint) {
        self.stored = Some((file, fingerprint));
        self.place.rescues.pending(&self.stored, true);
    }

    /// Refuses a file that does not follow from the stored one.
    pub fn check_successor(&self, file: &StateFile) -> Result<(), Diagnostic> {
        let Some(stored) = self.file().filter(|stored| !stored.state.is_empty()) else { return Ok(()) };
        let is_overtaken = || !stored.state.is_same(&file.state) && self.place.rescues.is_overtaken(file, &self.stored);
        let overtaken = || is_overtaken().then(|| "Another state has been stored since this one was rescued".into());
        let Some(problem) = succession_problem(stored, file).or_else(overtaken) else { return Ok(()) };
        Err(Diagnostic::error("Failed to write state").detail(format!("{problem}. Use -force to overwrite it anyway.")))
    }

    /// Stores a file with its own serial and lineage, whether or not it follows from the stored one.
    pub fn push(&mut self, mut file: StateFile) -> Result<(), Diagnostic> {
        file.terraform_version = addrs::TERRAFORM_VERSION.into();
        let fingerprint = self.place.put_file(&file).map_err(|error| error.diagnostic("Failed to write state"))?;
        self.note_stored(file, fingerprint);
        Ok(())
    }

    /// Removes the state, after it has moved elsewhere. A local one stays as its backup.
    pub fn remove(self) -> Result<(), Diagnostic> {
        self.place.delete().map_err(|error| error.diagnostic("Failed to remove the old state"))
    }

    pub fn close(mut self, diags: &mut Diagnostics) {
        diags.report(self.release());
    }

    /// Nothing may be written afterwards.
    pub fn release(&mut self) -> Result<(), Diagnostic> {
        // No snapshot may be written once the lock has gone.
        self.recorder.take();
        let Some(id) = self.lock.take() else { return Ok(()) };
        let unlock = || self.place.slot.unlock(&id);
        self.writer
            .get()
            .filter(|_| !self.place.slot.lock_ends_with_run())
            .map_or_else(unlock, |writer| writer.insist(unlock))
            .map_err(|error| {
                Diagnostic::error("Error releasing the state lock").detail(format!(
                    "Error message: {error}\n\nThe state may still be locked. If it is, and nobody else has taken the \
                 lock, release it with:\n  {PROGRAM} force-unlock {}",
                    diag::shell_word(&id)
                ))
            })
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if let Err(diagnostic) = self.release() {
            tracing::error!("{diagnostic}");
        }
    }
}

fn discard(recorder: Recorder) {
    if let Err(error) = recorder.discard() {
        tracing::warn!("the journal could not be removed, and the next run will try again: {error}");
    }
}

fn succession_problem(stored: &StateFile, new: &StateFile) -> Option<String> {
    if stored.lineage != new.lineage && !stored.lineage.is_empty() && !new.lineage.is_empty() {
        Some(format!("The stored state has the lineage {:?}, and is unrelated to {:?}", stored.lineage, new.lineage))
    } else if new.serial < stored.serial {
        Some(format!("The stored state has the serial {}, and is newer than {}", stored.serial, new.serial))
    } else if new.serial == stored.serial && !new.state.is_same(&stored.state) {
        Some(format!("The stored state has other contents under the same serial, {}", stored.serial))
    } else {
        None
    }
}

/// Without an apply there is nothing to lose, and so no reason to spread the state's secrets.
fn repeatable(error: &Error) -> Unsaved {
    let remedy = if matches!(error, Error::Overtaken) { "Run" } else { "Remove the cause, and run" };
    let detail = format!("{error}\n\nNo object was changed. {remedy} the command again.");
    Unsaved { diagnostic: Diagnostic::error(UNSAVED).detail(detail), document: None }
}
