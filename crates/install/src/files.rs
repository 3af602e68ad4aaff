//! File operations that leave either the old thing or the new one, never a part.

use std::ffi::OsStr;
use std::fs::{self, DirEntry, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::error::{Context, Result};

const STAGING_PREFIX: &str = ".tuff-partial-";

pub(crate) fn home() -> Option<PathBuf> {
    std::env::home_dir()
}

/// Where Tuff keeps what it can work out again: `$XDG_CACHE_HOME/tuff`, or `~/.cache/tuff`.
pub fn cache_directory() -> Option<PathBuf> {
    // Not `etcetera`, which ignores the variable for a user without a home, as in many a container.
    let chosen = sys::env::path("XDG_CACHE_HOME").filter(|path| path.is_absolute());
    Some(chosen.or_else(|| Some(home()?.join(".cache")))?.join("tuff"))
}

/// Removes a file, a link or a tree, if there is one.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// A place in which to build something that then takes a target's place whole, or vanishes.
pub(crate) struct Staging {
    scratch: TempDir,
    target: PathBuf,
    _in_use: Option<File>,
    _made: MadeFolders,
}

/// Folders that were made only to stage in, innermost first. Clients take their presence to mean that init has run.
pub(crate) struct MadeFolders(Vec<PathBuf>);

impl MadeFolders {
    pub(crate) fn make(folder: &Path) -> io::Result<Self> {
        let made = Self(folder.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned).collect());
        fs::create_dir_all(folder).map(|()| made)
    }
}

impl Drop for MadeFolders {
    fn drop(&mut self) {
        // One that has been filled meanwhile cannot be removed, which is as it should be.
        let _ = self.0.iter().try_for_each(fs::remove_dir);
    }
}

impl Staging {
    /// Stages in `near`, which must be on the target's file system.
    pub(crate) fn new(near: &Path, target: &Path) -> Result<Self> {
        let unwritable = || format!("cannot write in {}", near.display());
        let _made = MadeFolders::make(near).context(unwritable)?;
        sweep(near);
        let scratch = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(near).context(unwritable)?;
        let _in_use = File::open(scratch.path()).ok().filter(|folder| folder.try_lock().is_ok());
        Ok(Self { scratch, target: target.to_owned(), _in_use, _made })
    }

    /// A place for something that is only looked at.
    pub(crate) fn scratch() -> Result<Self> {
        Self::new(&std::env::temp_dir(), Path::new(""))
    }

    /// The path to build at. Nothing is there yet.
    pub(crate) fn path(&self) -> PathBuf {
        self.scratch.path().join("new")
    }

    /// A path for a download, which is not kept.
    pub(crate) fn download(&self) -> PathBuf {
        self.scratch.path().join("download")
    }

    /// A further place, for something that is only a step on the way.
    pub(crate) fn nested(&self) -> Result<Self> {
        Self::new(self.scratch.path(), Path::new(""))
    }

    pub(crate) fn commit(self) -> Result<()> {
        self.swap().context(|| format!("cannot write {}", self.target.display()))
    }

    fn swap(&self) -> io::Result<()> {
        fs::create_dir_all(sys::disk::folder_of(&self.target))?;
        if fs::rename(self.path(), &self.target).is_ok() {
            return Ok(());
        }
        fs::rename(&self.target, self.scratch.path().join("old"))?;
        fs::rename(self.path(), &self.target)
    }
}

/// Removes what killed runs were staging. A folder that is very new may not have been locked yet.
fn sweep(directory: &Path) {
    let is_old = |entry: &DirEntry| Some(entry.metadata().ok()?.modified().ok()?.elapsed().ok()?.as_secs() > 60);
    let is_candidate = |entry: &DirEntry| {
        entry.file_name().as_encoded_bytes().starts_with(STAGING_PREFIX.as_bytes()) && is_old(entry) == Some(true)
    };
    for (path, error) in sys::scratch::sweep_where(directory, is_candidate) {
        tracing::debug!("cannot remove {}: {error}", path.display());
    }
}

/// Copies a tree with its links as links, leaving out the entries whose names are not `wanted`.
pub(crate) fn copy_tree(from: &Path, to: &Path, wanted: impl Fn(&OsStr) -> bool) -> Result<()> {
    let copy = || -> io::Result<()> {
        fs::create_dir_all(to)?;
        let (from, to) = (fs::canonicalize(from)?, fs::canonicalize(to)?);
        let is_copied = |entry: &walkdir::DirEntry| entry.path() != to && wanted(entry.file_name());
        for entry in WalkDir::new(&from).min_depth(1).into_iter().filter_entry(is_copied) {
            let entry = entry?;
            let (source, kind) = (entry.path(), entry.file_type());
            let target = to.join(source.strip_prefix(&from).map_err(io::Error::other)?);
            if kind.is_dir() {
                fs::create_dir_all(target)?;
            } else if kind.is_symlink() {
                sys::disk::link(fs::read_link(source)?, target)?;
            } else if kind.is_file() {
                fs::copy(source, target)?;
            }
        }
        Ok(())
    };
    copy().context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

/// The names in a folder, sorted. A folder that is absent has none.
pub(crate) fn names(directory: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(directory) {
        Ok(entries) => entries,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(Vec::new()),
        Err(error) => return Err(error),
    };
    let mut names = Vec::new();
    for entry in entries {
        names.extend(entry?.file_name().into_string());
    }
    names.sort();
    Ok(names)
}
