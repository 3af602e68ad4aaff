//! The state during an apply. Every change to it goes through here, and so to the sink.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, Ordering};

use addrs::{AbsProviderConfig, AbsResourceInstance, DeposedKey};
use diag::Diagnostic;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use state::{Sequence, Sink, SinkError, Stage, State};

pub(super) struct Ledger<'a> {
    sink: &'a dyn Sink,
    state: Mutex<State>,
    /// Two objects of one instance may be deleted at once, so an instance is changed under the lock that its hash picks.
    turns: [Mutex<()>; 64],
    broken: AtomicBool,
}

fn not_saved(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("Failed to save state")
        .detail(format!("{cause}\n\nNo further change is started while state cannot be saved."))
}

impl<'a> Ledger<'a> {
    pub(super) fn begin(sink: &'a dyn Sink, state: &State) -> Result<Self, Diagnostic> {
        sink.begin(state).map_err(not_saved)?;
        Ok(Self {
            sink,
            state: Mutex::new(state.clone()),
            turns: [const { Mutex::new(()) }; _],
            broken: AtomicBool::new(false),
        })
    }

    pub(super) fn into_state(self) -> State {
        self.state.into_inner()
    }

    fn note<T>(&self, result: Result<T, SinkError>) -> Result<T, Diagnostic> {
        result.inspect_err(|_| self.broken.store(true, Ordering::Relaxed)).map_err(not_saved)
    }

    /// Waits until the results that some work depends on are durable. After an error, that work must not start.
    pub(super) fn wait_until_durable(&self, results: Sequence) -> Result<(), Diagnostic> {
        if self.broken.load(Ordering::Relaxed) {
            return Err(not_saved("An earlier result could not be saved."));
        }
        self.note(self.sink.sync(results))
    }

    /// Must be answered by an `update`, whatever comes of the change.
    pub(super) fn intend(
        &self,
        address: &AbsResourceInstance,
        deposed: Option<&DeposedKey>,
        action: state::Action,
    ) -> Result<(), Diagnostic> {
        self.note(self.sink.intent(address, deposed, action))
    }

    pub(super) fn note_invocation(&self, number: usize, name: &str, stage: Stage) -> Result<(), Diagnostic> {
        self.note(self.sink.invocation(number, name, stage))
    }

    /// Changes an instance. The change holds in memory even if the sink fails.
    pub(super) fn update(
        &self,
        address: &AbsResourceInstance,
        provider: &AbsProviderConfig,
        change: impl FnOnce(&mut state::Instance),
    ) -> Result<Sequence, Diagnostic> {
        let _turn = self.turns[FxBuildHasher.hash_one(address) as usize % self.turns.len()].lock();
        let mut instance = self.state.lock().instance(address).cloned().unwrap_or_default();
        change(&mut instance);
        let recorded = self.sink.record(address, provider, Some(&instance).filter(|instance| !instance.is_empty()));
        self.state.lock().set_instance(address, provider, instance);
        self.note(recorded)
    }
}
