//! The temporary directories of one walk, and the whole policy for them.
//!
//! They lie side by side in one private root, which is made on first use. The root is locked for as long as its
//! walk lives, and the kernel releases the lock however the process ends: so an unlocked root is a leftover.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use addrs::ModuleInstance;
use diag::{Diagnostic, Diagnostics};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::remove::{open_directory, remove_tree};

const PREFIX: &str = "tuff-temp-";
const RANDOM_LENGTH: usize = 12;

pub struct TempRoot {
    parent: PathBuf,
    root: Mutex<Option<Root>>,
    /// By address, since a destroy provisioner may run before its module is expanded, or in one that is gone.
    modules: Mutex<FxHashMap<ModuleInstance, String>>,
}

struct Root {
    path: PathBuf,
    /// Holds the lock.
    handle: File,
    directories: usize,
}

impl TempRoot {
    /// Touches nothing yet.
    pub fn new(parent: PathBuf) -> Self {
        Self { parent, root: Mutex::new(None), modules: Mutex::default() }
    }

    pub(crate) fn directory_of(&self, module: &ModuleInstance) -> Result<String, Diagnostic> {
        let mut modules = self.modules.lock();
        if let Some(path) = modules.get(module) {
            return Ok(path.clone());
        }
        let path = self.allocate()?;
        modules.insert(module.clone(), path.clone());
        Ok(path)
    }

    /// Makes a new, empty, private directory, and returns its absolute path.
    pub fn allocate(&self) -> Result<String, Diagnostic> {
        self.try_allocate().map_err(|error| {
            Diagnostic::error("Failed to create temporary directory").detail(format!(
                "No private directory can be made in {}: {error}. Set TF_TEMP_DIR to a folder that you can write to.",
                self.parent.display(),
            ))
        })
    }

    fn try_allocate(&self) -> io::Result<String> {
        let mut root = self.root.lock();
        let root = match &mut *root {
            Some(root) => root,
            unmade => unmade.insert(Root::create(&std::path::absolute(&self.parent)?)?),
        };
        root.directories += 1;
        // Of one width, so that no path is even a prefix of another.
        let path = root.path.join(format!("{:08}", root.directories));
        DirBuilder::new().mode(0o700).create(&path)?;
        make_private(&path)?;
        path.into_os_string().into_string().map_err(|_| io::Error::other("its name is not UTF-8"))
    }

    pub fn is_in_use(&self) -> bool {
        self.root.lock().is_some()
    }

    /// Removes all the directories. Whatever stays is a warning.
    pub fn remove(&self) -> Diagnostics {
        self.root.lock().take().map(|root| remove(&root.path, &root.handle)).unwrap_or_default()
    }

    /// Removes what killed runs of this user have left in the same place.
    pub fn sweep(&self) -> Diagnostics {
        let entries = fs::read_dir(&self.parent).into_iter().flatten().flatten();
        let roots = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_root_name));
        roots.filter_map(|entry| Some(remove(&entry.path(), &abandoned(&entry.path())?))).flatten().collect()
    }
}

impl Drop for TempRoot {
    fn drop(&mut self) {
        self.remove();
    }
}

impl Root {
    fn create(parent: &Path) -> io::Result<Self> {
        // Until it is locked, a new root looks abandoned, and another run may sweep it away.
        for _ in 0..16 {
            let mut builder = tempfile::Builder::new();
            builder.prefix(PREFIX).rand_bytes(RANDOM_LENGTH).permissions(Permissions::from_mode(0o700));
            let path = builder.tempdir_in(parent).map_err(|error| io::Error::from(error.kind()))?.keep();
            let handle = match make_private(&path).and_then(|()| open_directory(&path)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                other => other?,
            };
            // Where locks do not work, no sweep can take one either.
            if let Err(error) = handle.lock() {
                tracing::warn!("cannot lock {}: {error}", path.display());
            }
            if path.exists() {
                return Ok(Self { path, handle, directories: 0 });
            }
        }
        Err(io::Error::other("something keeps removing new directories"))
    }
}

/// The umask may have taken away the owner's own rights.
fn make_private(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o700))
}

fn is_root_name(name: &str) -> bool {
    name.strip_prefix(PREFIX)
        .is_some_and(|random| random.len() == RANDOM_LENGTH && random.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// Locks a root that is this user's and that no run holds.
fn abandoned(path: &Path) -> Option<File> {
    let handle = open_directory(path).ok()?;
    let is_ours = handle.metadata().ok()?.uid() == rustix::process::geteuid().as_raw();
    (is_ours && handle.try_lock().is_ok()).then_some(handle)
}

fn remove(path: &Path, handle: &File) -> Diagnostics {
    let warning = |(path, error): (PathBuf, io::Error)| {
        Diagnostic::warning("Failed to remove temporary directory").detail(format!(
            "{} is still on disk: {error}. It may hold secrets, so remove it yourself.",
            path.display(),
        ))
    };
    remove_tree(path, handle).into_iter().map(warning).collect()
}
