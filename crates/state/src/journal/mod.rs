//! The journal: an append-only record of an apply, from which the next run recovers after a crash.
//!
//! After a line that names the format, each line is a CRC-32 in hexadecimal, a space and one entry in JSON. A result
//! replaces an instance's whole record, so replaying all of them gives the same state from any snapshot of the run.

mod entry;
mod replay;
mod sealed;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use sys::disk::{folder_of, private_file, sync_folder_of, write_at};

pub(crate) use entry::{Entry, Line, differences};
pub use replay::{Outcome, Recovery, recover};
pub use sealed::{JournalKey, Unwrap};

const HEADER: &str = "tuff journal 2\n";
/// Version 2 only adds to this one.
const FIRST_HEADER: &str = "tuff journal 1\n";

/// A journal that this run is writing. Its file is locked, which tells other runs that the writer is alive.
pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    key: Option<Arc<dyn JournalKey>>,
    extent: Mutex<Extent>,
    flushes: Mutex<Flushes>,
}

struct Extent {
    written: u64,
    allocated: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Flushes {
    NoneYet,
    Sound,
    Failed,
}

impl Journal {
    /// Fails with `AlreadyExists` if another run has a journal there.
    pub(crate) fn create(path: &Path, start: &Line, key: Option<Arc<dyn JournalKey>>) -> io::Result<Self> {
        fs::create_dir_all(folder_of(path))?;
        let file = private_file().create_new(true).open(path)?;
        let opening = match &key {
            Some(key) => [sealed::header(&**key), sealed::seal(&**key, start.bytes())].concat(),
            None => [HEADER.as_bytes(), start.bytes()].concat(),
        };
        // Some network file systems have no locks. Recovery still happens only under the state's own lock.
        let _ = file.lock();
        if let Err(error) = write_at(&file, &opening, 0) {
            let _ = fs::remove_file(path);
            return Err(error);
        }
        Ok(Self {
            path: path.into(),
            file,
            key,
            extent: Mutex::new(Extent { written: opening.len() as u64, allocated: 0 }),
            flushes: Mutex::new(Flushes::NoneYet),
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Adds lines with one write, after making sure of `reserve` more bytes of disk. A failed write is overwritten.
    pub(crate) fn append(&self, lines: &[u8], reserve: u64) -> io::Result<()> {
        let sealed = self.key.as_ref().map(|key| sealed::seal(&**key, lines));
        let (lines, reserve) = sealed.as_deref().map_or((lines, reserve), |lines| (lines, reserve + reserve / 2));
        let mut extent = self.extent.lock();
        let start = extent.written;
        let end = start + lines.len() as u64;
        if reserve > 0 && extent.allocated < end + reserve {
            let needed = end + reserve;
            extent.allocated = self.allocate(start, needed + needed / 2).or_else(|_| self.allocate(start, needed))?;
        }
        write_at(&self.file, lines, start)?;
        extent.written = end;
        Ok(())
    }

    fn allocate(&self, start: u64, end: u64) -> io::Result<u64> {
        sys::disk::reserve(&self.file, start..end).map(|()| end)
    }

    /// Makes everything appended so far durable.
    pub(crate) fn sync(&self) -> io::Result<()> {
        let mut flushes = self.flushes.lock();
        // The kernel reports a failed flush once and then drops the pages, so a later success would mean nothing.
        let before = std::mem::replace(&mut *flushes, Flushes::Failed);
        if before == Flushes::Failed {
            return Err(io::Error::other("an earlier flush to disk failed"));
        }
        self.file.sync_data()?;
        if before == Flushes::NoneYet {
            sync_folder_of(&self.path)?;
        }
        *flushes = Flushes::Sound;
        Ok(())
    }
}
