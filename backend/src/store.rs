//! One workspace's state, opened for a command: its lock, its serial and lineage, and its rescue.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use diag::{Diagnostic, Diagnostics};
use state::{Document, Fingerprint, Recorder, RecorderOptions, Sink, State, StateFile};

use crate::driver::{Error, Slot};
use crate::recovery::{self, RESCUE_FILE};
use crate::settings::variable;
use crate::{local, lock};

const UNSAVED: &str = "Failed to persist state to backend";

#[derive(Clone, Copy)]
pub struct OpenOptions<'a> {
    /// What the lock tells others: `OperationTypeApply`, `OperationTypePlan`, `state-mv`.
    pub operation: &'a str,
    pub lock: bool,
    pub lock_timeout: Duration,
    /// Asked often while someone else has the lock. False gives up.
    pub keep_waiting: &'a dyn Fn() -> bool,
}

impl<'a> OpenOptions<'a> {
    /// Locks, and does not wait.
    pub fn new(operation: &'a str) -> Self {
        Self { operation, lock: true, lock_timeout: Duration::ZERO, keep_waiting: &|| true }
    }
}

/// A state that the backend would not take.
#[derive(Debug)]
pub struct Unsaved {
    pub diagnostic: Diagnostic,
    /// The document, if no disk would take it either. Showing it is the last way to keep it.
    pub document: Option<Vec<u8>>,
}

/// Dropping it releases the lock; [`Store::close`] also reports a failure to.
pub struct Store {
    slot: Arc<dyn Slot>,
    lock: Option<String>,
    /// The stored state; if `fingerprint` is `None`, an empty one with a new lineage.
    file: StateFile,
    fingerprint: Option<Fingerprint>,
    journal: Option<PathBuf>,
    rescue_path: PathBuf,
    read_time: Duration,
    recorder: OnceLock<Recorder>,
}

impl Store {
    pub(crate) fn open(
        slot: Arc<dyn Slot>,
        journal: Option<PathBuf>,
        rescue_path: PathBuf,
        options: &OpenOptions<'_>,
        diags: &mut Diagnostics,
    ) -> Result<Self, Diagnostic> {
        let wants_journal = wants_journal()?;
        let mut store = Self {
            lock: if options.lock { lock::acquire(&*slot, options)? } else { None },
            slot,
            file: StateFile::new(State::default()),
            fingerprint: None,
            journal: journal.clone().filter(|_| wants_journal),
            rescue_path,
            read_time: Duration::ZERO,
            recorder: OnceLock::new(),
        };
        let start = Instant::now();
        let stored = load(&*store.slot)?;
        store.read_time = start.elapsed();
        let settled = recovery::settle(&*store.slot, journal.as_deref(), &store.rescue_path, stored, options, diags)?;
        if let Some((file, fingerprint)) = settled {
            (store.file, store.fingerprint) = (file, Some(fingerprint));
        }
        Ok(store)
    }

    /// `None` if the workspace has no state yet.
    pub fn file(&self) -> Option<&StateFile> {
        self.fingerprint.is_some().then_some(&self.file)
    }

    /// Empty if the workspace has no state yet.
    pub fn state(&self) -> &State {
        &self.file.state
    }

    /// Where an apply reports its changes. Follow the apply with [`Store::write`], whether or not it succeeded.
    pub fn sink(&self) -> &dyn Sink {
        self.recorder.get_or_init(|| {
            let slot = Arc::clone(&self.slot);
            Recorder::new(RecorderOptions {
                stored: self.file.clone(),
                fingerprint: self.fingerprint.clone(),
                journal: self.journal.clone(),
                put: Box::new(move |document| slot.put(document).map_err(|error| error.to_string())),
                interval: self.slot.snapshot_interval(),
                cost: self.read_time,
            })
        })
    }

    /// Stores the state under the next serial, unless it is unchanged. An apply's that cannot be stored is rescued.
    pub fn write(&mut self, state: &State) -> Result<(), Unsaved> {
        let mut recorder = self.recorder.take();
        let snapshot_serial = recorder.as_mut().and_then(Recorder::stop);
        let is_unchanged = self.file().is_some_and(|file| file.state.is_same(state));
        if !is_unchanged || snapshot_serial.is_some() || self.slot.is_redirected() {
            self.file.serial = snapshot_serial.unwrap_or(self.file.serial);
            let file = self.file.successor(state.clone());
            let announce = |fingerprint: &_| recorder.iter().for_each(|recorder| recorder.announce(fingerprint));
            let document = Document::announced(&file, &announce);
            match self.slot.put(&document).map(|()| document.fingerprint()) {
                Ok(fingerprint) => (self.file, self.fingerprint) = (file, Some(fingerprint)),
                Err(error) => {
                    let Some(recorder) = recorder else { return Err(repeatable(&error)) };
                    let is_journaled = recorder.rescue(&file);
                    return Err(rescue(&self.rescue_path, &error, file.to_bytes(), is_journaled));
                }
            }
        }
        if let Some(Err(error)) = recorder.map(Recorder::discard) {
            tracing::warn!("the journal could not be removed, and the next run will try again: {error}");
        }
        Ok(())
    }

    /// Refuses a file that does not follow from the stored one.
    pub fn check_successor(&self, file: &StateFile) -> Result<(), Diagnostic> {
        let Some(problem) = self.file().and_then(|stored| succession_problem(stored, file)) else { return Ok(()) };
        Err(Diagnostic::error("Failed to write state").detail(format!("{problem}. Use -force to overwrite it anyway.")))
    }

    /// Stores a file with its own serial and lineage. Unless forced, it must follow from the stored one.
    pub fn push(&mut self, mut file: StateFile, force: bool) -> Result<(), Diagnostic> {
        if !force {
            self.check_successor(&file)?;
        }
        file.terraform_version = addrs::TERRAFORM_VERSION.into();
        let fingerprint = put(&*self.slot, &file).map_err(|error| error.diagnostic("Failed to write state"))?;
        (self.file, self.fingerprint) = (file, Some(fingerprint));
        Ok(())
    }

    /// Removes the state, after it has moved elsewhere. A local one stays as its backup.
    pub fn remove(self) -> Result<(), Diagnostic> {
        self.slot.delete().map_err(|error| error.diagnostic("Failed to remove the old state"))
    }

    pub fn close(mut self, diags: &mut Diagnostics) {
        diags.report(self.release());
    }

    fn release(&mut self) -> Result<(), Diagnostic> {
        // No snapshot may be written once the lock has gone.
        self.recorder.take();
        let Some(id) = self.lock.take() else { return Ok(()) };
        self.slot.unlock(&id).map_err(|error| {
            Diagnostic::error("Error releasing the state lock").detail(format!(
                "Error message: {error}\n\nThe state may still be locked. If it is, and nobody else has taken the \
                 lock, release it with \"terraform force-unlock {id}\"."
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

pub(crate) fn load(slot: &dyn Slot) -> Result<Option<(StateFile, Fingerprint)>, Diagnostic> {
    let document = slot.get().map_err(|error| error.diagnostic("Failed to load state"))?;
    let Some(document) = document.filter(|document| !document.is_empty()) else { return Ok(None) };
    let file = StateFile::parse(&document).map_err(|mut diagnostic| {
        diagnostic.detail = format!("{}: {}", slot.location(), diagnostic.detail);
        diagnostic
    })?;
    let fingerprint = Fingerprint::new(&file, &document);
    Ok(Some((file, fingerprint)))
}

pub(crate) fn put(slot: &dyn Slot, file: &StateFile) -> Result<Fingerprint, Error> {
    let document = Document::new(file);
    slot.put(&document).map(|()| document.fingerprint())
}

fn wants_journal() -> Result<bool, Diagnostic> {
    match variable(&["TF_STATE_JOURNAL"]).as_deref() {
        None | Some("on" | "1" | "true") => Ok(true),
        Some("off" | "0" | "false") => Ok(false),
        Some(other) => Err(Diagnostic::error("Invalid TF_STATE_JOURNAL setting")
            .detail(format!("The environment variable is {other:?}. Set it to \"on\" or \"off\"."))),
    }
}

fn succession_problem(stored: &StateFile, new: &StateFile) -> Option<String> {
    if stored.state.is_empty() {
        None
    } else if stored.lineage != new.lineage && !stored.lineage.is_empty() && !new.lineage.is_empty() {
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
    let detail = format!("{error}\n\nNo object was changed. Remove the cause, and run the command again.");
    Unsaved { diagnostic: Diagnostic::error(UNSAVED).detail(detail), document: None }
}

fn rescue(path: &Path, error: &Error, document: Vec<u8>, is_journaled: bool) -> Unsaved {
    let written = local::write_private(path, &document);
    let push = format!("terraform state push {RESCUE_FILE}");
    let remedy = match (&written, is_journaled) {
        (Ok(()), true) => format!(
            "The new state is in {RESCUE_FILE} and in this run's journal. The next run in this folder will store \
             it. Before running anywhere else, store it with:\n    {push}"
        ),
        (Ok(()), false) => {
            format!("The new state is in {RESCUE_FILE}. Before any other run, store it with:\n    {push}")
        }
        (Err(problem), true) => format!(
            "{RESCUE_FILE} could not be written either: {problem}. This run's journal has every result, and the next \
             run in this folder will store them. Run nowhere else until then."
        ),
        (Err(problem), false) => format!(
            "{RESCUE_FILE} could not be written either: {problem}. The new state is shown with this error, secrets \
             included. Save it as {RESCUE_FILE}, and before any other run store it with:\n    {push}"
        ),
    };
    Unsaved {
        diagnostic: Diagnostic::error(UNSAVED).detail(format!("{error}\n\n{remedy}")),
        document: (written.is_err() && !is_journaled).then_some(document),
    }
}
