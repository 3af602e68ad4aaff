//! `-state`, `-state-out` and `-backup`, which are obeyed or refused and never passed over.

use std::collections::BTreeMap;
use std::path::PathBuf;

use backend::{Backend, StateFiles};
use diag::Diagnostic;

use super::record::Record;
use crate::Workdir;

/// Each of these options that was given, with its file. A saved plan carries them to its apply.
pub type StateOptions = BTreeMap<String, String>;

pub(crate) fn with_state_options(backend: Backend, options: &StateOptions) -> Result<Backend, Diagnostic> {
    // Where there are no files, asking for no backup is obeyed too.
    let unusable = options.iter().find(|(name, file)| (name.as_str(), file.as_str()) != ("backup", "-"));
    if let Some((name, _)) = unusable.filter(|_| !backend.is_local()) {
        return Err(not_local(&backend, name));
    }
    let path = |name| options.get(name).map(PathBuf::from);
    Ok(backend.with_files(StateFiles { read: path("state"), write: path("state-out"), backup: path("backup") }))
}

pub fn not_local(backend: &Backend, option: &str) -> Diagnostic {
    Diagnostic::error(format!("Invalid command line options: -{option}")).detail(format!(
        "-{option} names a file of the local backend, and this state is in the {:?} backend. Leave the option out to \
         work on that state. To work on a file, use a folder whose configuration has no backend block.",
        backend.kind(),
    ))
}

impl Workdir<'_> {
    /// The file that holds each workspace's state. Under another backend, these are what a migration may have left.
    pub fn local_state_files(&self) -> Vec<(String, PathBuf)> {
        let local = self.local_backend();
        let record = Record::read(self).ok().flatten().filter(|record| record.kind == local.kind());
        let backend = record.and_then(|it| self.saved_backend(&it.kind, it.config.get()).ok()).unwrap_or(local);
        let workspaces = backend.workspaces().ok().flatten().into_iter().flatten();
        workspaces.filter_map(|name| backend.location(&name).ok().map(|file| (name, file.into()))).collect()
    }
}
