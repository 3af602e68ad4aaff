//! The usual steps around a workspace's state.

use std::path::Path;

use ::backend::{Backend, Store};
use config::Module;
use state::{State, StateFile};

use crate::backend;
use crate::command::Failure;
use crate::context::Context;
use crate::flags::Args;

impl Context {
    /// The initialised backend, with `-state`, `-state-out` and `-backup` applied.
    pub(crate) fn backend(&self, args: &Args, root: &Module) -> Result<Backend, Failure> {
        Ok(backend::with_state_options(backend::open(self, Some(root))?, &backend::state_options(args))?)
    }

    /// For a command that only reads, `-state` may name an existing file whatever backend is configured.
    fn backend_to_read(&self, args: &Args, root: &Module) -> Result<Backend, Failure> {
        match args.text("state").filter(|file| Path::new(file).exists()) {
            Some(_) => Ok(backend::with_state_options(Backend::local(), &backend::state_options(args))?),
            None => self.backend(args, root),
        }
    }

    /// The current workspace's state, read without a lock.
    pub(crate) fn read_state(&self, args: &Args, root: &Module) -> Result<Option<StateFile>, Failure> {
        backend::read(self, &self.backend_to_read(args, root)?, &self.workspace()?)
    }

    /// As [`Context::read_state`], for the commands in which Terraform gives an unreadable state no headline.
    pub(crate) fn read_state_plainly(&self, args: &Args, root: &Module) -> Result<Option<StateFile>, Failure> {
        backend::read(self, &self.backend_to_read(args, root)?, &self.workspace()?)
            .map_err(|it| it.plain("Failed to load state"))
    }

    /// Saves the state and releases its lock.
    pub(crate) fn commit(&self, mut store: Store, state: &State) -> Result<(), Failure> {
        backend::save(self, &mut store, state)?;
        self.unlock(store)
    }

    pub(crate) fn unlock(&self, store: Store) -> Result<(), Failure> {
        self.attempt(|diags| {
            store.close(diags);
            Some(())
        })
    }
}
