//! A folder with a root module, and the surroundings that its work has.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use addrs::Dialect;
use diag::{Diagnostic, Diagnostics};
use engine::{EventSink, Host};
use parking_lot::Mutex;
use plan::ProviderLimits;

use crate::encrypted::Keyring;
use crate::{Inputs, Options, Question, Result, User};

#[derive(Clone)]
pub struct Workdir<'u> {
    pub(crate) directory: PathBuf,
    pub(crate) options: Options,
    pub(crate) user: Arc<dyn User + 'u>,
    /// Once they are read, with their mistakes.
    pub(crate) inputs: Arc<Mutex<Option<(Inputs, Diagnostics)>>>,
    pub(crate) keyring: Arc<Mutex<Keyring>>,
}

impl<'u> Workdir<'u> {
    /// Reads nothing yet. An empty `directory` is the current one, whose files then have their bare names in messages.
    pub fn open(directory: impl Into<PathBuf>, options: Options, user: Arc<dyn User + 'u>) -> Self {
        Self { directory: directory.into(), options, user, inputs: Arc::default(), keyring: Arc::default() }
    }

    pub fn dialect(&self) -> Dialect {
        self.options.dialect.dialect
    }

    pub fn data_dir(&self) -> PathBuf {
        self.directory.join(&self.options.data_dir)
    }

    /// The engine's surroundings.
    pub fn host(&self, events: Arc<dyn EventSink>) -> Result<Host> {
        self.limited_host(ProviderLimits::new(), events)
    }

    /// The same for work in which some providers have limits of their own.
    pub fn limited_host(&self, limits: ProviderLimits, events: Arc<dyn EventSink>) -> Result<Host> {
        let Options { original_directory, home, temp_directory, lock_timeout, stop, .. } = self.options.clone();
        let working_directory = std::path::absolute(self.base()).map_err(|error| {
            Diagnostic::error("Failed to read module directory").detail(format!("{}: {error}.", self.base().display()))
        })?;
        let usual = Host::new(working_directory, temp_directory);
        Ok(Host {
            original_directory: original_directory.unwrap_or_else(|| usual.working_directory.clone()),
            home,
            template_depth: self.options.template_depth,
            keeps_temp: self.options.keeps_temp,
            excuses_outputs: self.options.excuses_outputs,
            workspace: self.workspace()?,
            parallelism: self.parallelism(limits)?,
            lock_timeout,
            events,
            stop,
            ..usual
        })
    }

    /// Runs a step that reports diagnostics. Errors make it a failure, and warnings are noted.
    pub fn attempt<T>(&self, step: impl FnOnce(&mut Diagnostics) -> Option<T>) -> Result<T> {
        let mut diags = Diagnostics::new();
        match step(&mut diags) {
            Some(result) if !diags.has_errors() => {
                self.user.note(diags);
                Ok(result)
            }
            _ => Err(diags),
        }
    }

    /// The folder, as a path that can be opened.
    pub(crate) fn base(&self) -> &Path {
        if self.directory.as_os_str().is_empty() { Path::new(".") } else { &self.directory }
    }

    pub(crate) fn ask(&self, text: &str, description: &str) -> io::Result<String> {
        self.user.answer(&Question { text, description, is_secret: false })
    }
}
