//! Locking, reading and saving a workspace's state.

use std::cell::Cell;
use std::sync::Arc;

use backend::{Backend, OpenOptions, Purpose, Store};
use config::Module;
use diag::{Diagnostic, Diagnostics};
use state::{State, StateFile};

use crate::{Notice, Result, Workdir};

impl Workdir<'_> {
    /// Locks and reads a workspace's state.
    pub fn lock(&self, backend: &Backend, workspace: &str, purpose: Purpose) -> Result<Store> {
        let (cipher, mut diags) = (self.encryption(workspace)?.state, Diagnostics::new());
        let store = self.with_open_options(purpose, |options| backend.open(workspace, &cipher, options, &mut diags));
        let Some(store) = store else { return Err(diags) };
        if !diags.is_empty() {
            self.user.notify(Notice::Leftovers(diags));
        }
        Ok(store)
    }

    /// Does nothing to a workspace that exists.
    pub fn create_workspace(&self, backend: &Backend, name: &str, purpose: Purpose) -> Result<()> {
        let cipher = self.encryption(name)?.state;
        self.attempt(|diags| {
            self.with_open_options(purpose, |options| backend.create_workspace(name, &cipher, options, diags));
            Some(())
        })
    }

    fn with_open_options<T>(&self, purpose: Purpose, work: impl FnOnce(&OpenOptions<'_>) -> T) -> T {
        let (announced, stop) = (Cell::new(false), self.options.stop.clone());
        let on_wait = || {
            if !announced.replace(true) {
                self.user.notify(Notice::WaitingForLock);
            }
        };
        work(&OpenOptions {
            purpose,
            lock: self.options.lock,
            lock_timeout: self.options.lock_timeout,
            on_wait: &on_wait,
            is_interrupted: Arc::new(move || stop.is_requested()),
        })
    }

    /// Reads a workspace's state without locking it.
    pub fn read(&self, backend: &Backend, workspace: &str) -> Result<Option<StateFile>> {
        let cipher = self.encryption(workspace)?.state;
        self.attempt(|diags| {
            let file = backend.read(workspace, &cipher, diags);
            diags.report(file)
        })
    }

    /// The current workspace's state, read without a lock.
    pub fn read_state(&self, root: &Module) -> Result<Option<StateFile>> {
        self.read(&self.backend_to_read(root)?, &self.workspace()?)
    }

    /// Saves the state and releases its lock.
    pub fn commit(&self, mut store: Store, state: &State) -> Result<()> {
        self.save(&mut store, state)?;
        self.unlock(store)
    }

    pub(crate) fn save(&self, store: &mut Store, state: &State) -> Result<()> {
        store.write(state).map_err(|unsaved| {
            unsaved.document.into_iter().for_each(|document| self.user.keep(document));
            unsaved.diagnostic
        })?;
        for (name, output) in &state.outputs {
            cty::json::encode(&output.value, output.value.ty()).map_err(|error| {
                Diagnostic::error("Failed to serialize output value in state").detail(format!(
                    "The output {name:?} cannot be written as JSON: {error}. The state has been saved with null in its place."
                ))
            })?;
        }
        Ok(())
    }

    pub fn unlock(&self, store: Store) -> Result<()> {
        self.attempt(|diags| {
            store.close(diags);
            Some(())
        })
    }
}
