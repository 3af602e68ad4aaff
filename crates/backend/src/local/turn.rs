//! Makes runs that share no lock look at a file and replace it one at a time.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use sys::disk::{folder_of, identity, target};

use super::names;

/// Lasts until it is dropped, or until the process ends.
pub(crate) struct Turn {
    path: PathBuf,
    _locked: File,
}

impl Turn {
    /// Waits for any other writer. `None` where the folder or the file system has no way to.
    pub(crate) fn at(file: &Path) -> Option<Self> {
        let path = names::ignored(&target(file), ".", ".turn");
        fs::create_dir_all(folder_of(&path)).ok()?;
        loop {
            let locked = File::options().append(true).create(true).open(&path).ok()?;
            locked.lock().inspect_err(|_| drop(fs::remove_file(&path))).ok()?;
            // The writer before has removed the file that it locked.
            let own = identity(&locked.metadata().ok()?);
            if fs::metadata(&path).is_ok_and(|named| identity(&named) == own) {
                return Some(Self { path, _locked: locked });
            }
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
