//! The program that the work is done for, and the way from that work to its result.

use std::sync::LazyLock;
use std::thread;

use diag::{Diagnostic, Diagnostics};
use install::CliConfig;
use parking_lot::Mutex;
use workdir::{Notice, User};

use crate::Error;

/// Gathers what a person would be shown. It answers no questions.
#[derive(Default)]
pub(crate) struct Caller {
    warnings: Mutex<Diagnostics>,
    unsaved: Mutex<Option<Vec<u8>>>,
}

impl Caller {
    /// Does the work on a stack that is deep enough for the engine, and returns its result with its warnings.
    pub(crate) fn attempt<T: Send>(
        &self,
        work: impl FnOnce() -> workdir::Result<T> + Send,
    ) -> Result<(T, Vec<String>), Error> {
        let result = thread::scope(|scope| {
            let worker = thread::Builder::new().stack_size(engine::STACK_SIZE).spawn_scoped(scope, work);
            let worker =
                worker.map_err(|error| Diagnostic::error("Failed to start a thread").detail(error.to_string()));
            worker?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        let mut diags = std::mem::take(&mut *self.warnings.lock());
        match diags.report(result) {
            Some(result) => Ok((result, diags.iter().map(Diagnostic::to_string).collect())),
            None => Err(Error::new(&diags, self.unsaved.lock().take())),
        }
    }
}

impl User for Caller {
    fn note(&self, warnings: Diagnostics) {
        self.warnings.lock().extend(warnings);
    }

    fn notify(&self, notice: Notice<'_>) {
        if let Notice::Leftovers(warnings) = notice {
            self.note(warnings);
        }
    }

    fn keep(&self, document: Vec<u8>) {
        *self.unsaved.lock() = Some(document);
    }

    /// The user's own file is for the command: a program gets the providers that the lock file selects.
    fn cli_config(&self) -> &CliConfig {
        static NONE: LazyLock<CliConfig> = LazyLock::new(CliConfig::default);
        &NONE
    }
}
