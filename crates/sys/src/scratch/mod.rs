//! Private directories that go with their process, however it ends.
//!
//! A root is locked for as long as it is in use, and the kernel releases the lock even after a kill: so an unlocked
//! root is a leftover. Its owner removes it; failing that, the janitor; failing that, the next [`sweep`].

mod claim;
mod janitor;
mod name;
mod remove;

use std::fs::{self, DirBuilder, DirEntry, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::process::Descriptors;

pub use self::claim::{claim_name, sweep_claims};
pub(crate) use self::janitor::Janitor;
pub use self::name::{NAME_BYTES, roots_named_in};
use self::remove::{open_directory, remove_tree};

/// What could not be removed, and why.
pub type Remains = Vec<(PathBuf, io::Error)>;

/// A new private directory. Dropping it removes it.
pub struct Root {
    path: PathBuf,
    /// Holds the lock until the directory has been removed.
    handle: Option<File>,
    _janitor: Option<Arc<Janitor>>,
}

impl Root {
    pub fn create(parent: &Path) -> io::Result<Self> {
        let parent = std::path::absolute(parent)?;
        // Until it is locked, a new root looks abandoned, and another run may sweep it away.
        for _ in 0..16 {
            let path = create_random(&parent, name::PREFIX)?;
            let handle = match make_private(&path).and_then(|()| open_directory(&path)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                other => other?,
            };
            // Where locks do not work, no sweep can take one either.
            if let Err(error) = handle.lock() {
                tracing::warn!("cannot lock {}: {error}", path.display());
            }
            if path.exists() {
                return Ok(Self { _janitor: Janitor::watching(&path), path, handle: Some(handle) });
            }
        }
        Err(io::Error::other("something keeps removing new directories"))
    }

    /// Absolute.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn remove(&mut self) -> Remains {
        self.handle.take().map(|handle| remove_tree(&self.path, &handle)).unwrap_or_default()
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        self.remove();
    }
}

/// The root of an earlier run, which a command of this one may make again. Dropping it removes it, unless another run
/// is using it.
pub struct Reclaimed {
    path: PathBuf,
    /// Made by us it is private, and locked it is safe from other runs' sweeps.
    hold: Option<(File, Descriptors)>,
    _janitor: Option<Arc<Janitor>>,
}

impl Reclaimed {
    /// `path` comes from [`roots_named_in`].
    pub fn new(path: PathBuf) -> Self {
        let hold = |descriptor| {
            remove_abandoned(&path);
            _ = create_private(&path);
            let handle = open_own(&path)?;
            handle.try_lock_shared().ok().map(|()| (handle, descriptor))
        };
        Self { _janitor: Janitor::watching(&path), hold: Descriptors::spare(1).and_then(hold), path }
    }

    pub fn remove(&mut self) -> Remains {
        // Closing would not release it while a child that another thread has forked still shares it.
        self.hold.take().inspect(|(handle, _)| drop(handle.unlock()));
        remove_abandoned(&self.path)
    }
}

impl Drop for Reclaimed {
    fn drop(&mut self) {
        self.remove();
    }
}

/// Removes the roots in `parent` that are this user's and that no run holds.
pub fn sweep(parent: &Path) -> Remains {
    sweep_where(parent, |entry| name::is_root_name(entry.file_name().as_encoded_bytes()))
}

/// As [`sweep`], for other directories that their maker locks while it uses them.
pub fn sweep_where(parent: &Path, is_candidate: impl Fn(&DirEntry) -> bool) -> Remains {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    entries.filter(is_candidate).flat_map(|entry| remove_abandoned(&entry.path())).collect()
}

/// Makes a private directory that is not named as a root is, so that neither a janitor nor a sweep removes it.
pub fn create_lasting(parent: &Path) -> io::Result<PathBuf> {
    let path = create_random(&std::path::absolute(parent)?, name::LASTING_PREFIX)?;
    make_private(&path).map(|()| path)
}

fn create_random(parent: &Path, prefix: &str) -> io::Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(prefix).rand_bytes(name::RANDOM_BYTES).permissions(Permissions::from_mode(0o700));
    Ok(builder.tempdir_in(parent).map_err(|error| io::Error::from(error.kind()))?.keep())
}

/// Makes a directory with mode 0700, whatever the umask.
pub fn create_private(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)?;
    make_private(path)
}

/// The umask may have taken away the owner's own rights.
fn make_private(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o700))
}

fn open_own(path: &Path) -> Option<File> {
    let handle = open_directory(path).ok()?;
    crate::disk::is_ours(&handle.metadata().ok()?).then_some(handle)
}

fn remove_abandoned(path: &Path) -> Remains {
    let abandoned = open_own(path).filter(|handle| handle.try_lock().is_ok());
    abandoned.map(|handle| remove_tree(path, &handle)).unwrap_or_default()
}
