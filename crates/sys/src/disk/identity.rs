//! Tells files apart whatever they are called, and remembers which ones this process has taken as input.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use super::{folder_of, target};

/// Inputs are opened deep in evaluation and on any thread, and only the writer of an output asks about them.
static OPENED: Mutex<BTreeSet<Identity>> = Mutex::new(BTreeSet::new());

pub type Identity = (u64, u64);

pub fn identity(metadata: &Metadata) -> Identity {
    (metadata.dev(), metadata.ino())
}

/// Whether both paths lead to one file, or would once it was made.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let find = |path: &Path| fs::metadata(path).ok().as_ref().map(identity);
    let place = |path: &Path| Some((find(folder_of(path))?, path.file_name()?.to_owned()));
    match (find(one), find(other)) {
        (None, None) => one == other || place(&target(one)).is_some_and(|it| Some(it) == place(&target(other))),
        (one, other) => one == other,
    }
}

/// Opens one of the user's files for reading, and notes it for [`was_opened`].
pub fn open_input(path: impl AsRef<Path>) -> io::Result<File> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() {
        OPENED.lock().unwrap_or_else(PoisonError::into_inner).insert(identity(&metadata));
    }
    Ok(file)
}

pub fn was_opened(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|it| OPENED.lock().unwrap_or_else(PoisonError::into_inner).contains(&identity(&it)))
}
