//! The files that planning has left under `path.plan`, and that the apply must find there.

mod restore;
mod scan;

use std::fmt;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::scan::ScanError;

/// Twice what Lambda takes, and half of what a saved plan may have.
const MAX_BYTES: u64 = 512 << 20;
const MAX_ENTRIES: usize = 200_000;
/// Who may read, write and run a file. No other bit of a mode is carried.
const PERMISSIONS: u32 = 0o777;

#[derive(Clone, Debug, Default)]
pub struct PlanFiles {
    pub directories: Vec<Directory>,
    contents: Contents,
}

/// The `path.plan` of one module instance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Directory {
    /// Its name in the root.
    pub name: String,
    /// The instance's address.
    pub module: String,
    /// Each folder comes before what it holds.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// From the directory, with slashes.
    pub path: String,
    pub mode: u32,
    /// Absent for a folder.
    pub size: Option<u64>,
}

/// Files are never copied into memory for their own sake.
#[derive(Clone, Default)]
enum Contents {
    #[default]
    None,
    /// They are under this root, for as long as the operation that made the plan lasts.
    InPlace(PathBuf),
    /// They follow one another in this part of a saved plan.
    Packed(Arc<Vec<u8>>, Range<usize>),
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl PlanFiles {
    /// Each file, with its directory and its size.
    pub fn files(&self) -> impl Iterator<Item = (&Directory, &Entry, u64)> {
        self.directories.iter().flat_map(|it| it.entries.iter().filter_map(move |entry| Some((it, entry, entry.size?))))
    }

    pub fn size(&self) -> u64 {
        self.files().fold(0, |total, (.., size)| total.saturating_add(size))
    }

    /// Whether they came in a saved plan, and have yet to be restored.
    pub fn is_packed(&self) -> bool {
        matches!(self.contents, Contents::Packed(..))
    }

    /// Writes the contents of every file, with nothing between them.
    pub(crate) fn write_contents(&self, out: &mut dyn Write) -> io::Result<()> {
        match &self.contents {
            Contents::None => Ok(()),
            Contents::Packed(bytes, part) => out.write_all(&bytes[part.clone()]),
            Contents::InPlace(root) => self.files().try_for_each(|(directory, entry, size)| {
                let path = root.join(&directory.name).join(&entry.path);
                copy_exactly(&path, size, out).map_err(|error| at(&path, &error))
            }),
        }
    }
}

fn copy_exactly(path: &Path, size: u64, out: &mut dyn Write) -> io::Result<()> {
    let copied = io::copy(&mut sys::disk::open_unlinked(path)?.take(size + 1), out)?;
    if copied == size { Ok(()) } else { Err(io::Error::other("it has changed since the plan ended")) }
}

fn at(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
