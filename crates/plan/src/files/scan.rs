//! Finding what lies under `path.plan`, and refusing what a plan cannot carry.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Contents, Directory, Entry, MAX_BYTES, MAX_ENTRIES, PERMISSIONS, PlanFiles};

/// Each message gives the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum ScanError {
    #[error("{0:?} is a link. It could lead anywhere, so a plan carries none. Copy what it leads to instead.")]
    Link(PathBuf),
    #[error("{0:?} is neither a file nor a folder. Put sockets and pipes under path.temp.")]
    Special(PathBuf),
    #[error("{0:?} has a name that is not UTF-8. Rename it.")]
    Name(PathBuf),
    #[error("{0:?} lies beside the modules' directories, and belongs to none. Write it under path.plan itself.")]
    Stray(PathBuf),
    #[error("{0:?} cannot be read: {1}.")]
    Unreadable(PathBuf, io::Error),
    #[error(
        "A plan may carry {mebibytes} MiB, in {MAX_ENTRIES} files and folders, and {0:?} is past that. Keep only what the apply \
         needs there, or build it under path.temp.",
        mebibytes = MAX_BYTES >> 20
    )]
    TooLarge(PathBuf),
}

impl PlanFiles {
    /// `modules` has the address of each module instance, by the name of its directory. An error's path starts at `root`.
    pub fn scan(root: &Path, modules: &BTreeMap<String, String>) -> Result<Self, ScanError> {
        let mut directories: Vec<Directory> = Vec::new();
        let (mut bytes, mut count) = (0_u64, 0);
        let short = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
        for found in WalkDir::new(root).min_depth(1).sort_by_file_name() {
            let found =
                found.map_err(|error| ScanError::Unreadable(short(error.path().unwrap_or(root)), error.into()))?;
            let path = short(found.path());
            let (mode, size) = describe(&found, &path)?;
            let text = path.to_str().ok_or_else(|| ScanError::Name(path.clone()))?;
            if let Some(((_, inner), directory)) = text.split_once('/').zip(directories.last_mut()) {
                (bytes, count) = (bytes.saturating_add(size.unwrap_or(0)), count + 1);
                if bytes > MAX_BYTES || count > MAX_ENTRIES {
                    return Err(ScanError::TooLarge(path));
                }
                directory.entries.push(Entry { path: inner.into(), mode, size });
            } else {
                let module =
                    modules.get(text).filter(|_| size.is_none()).ok_or_else(|| ScanError::Stray(path.clone()))?;
                directories.push(Directory { name: text.into(), module: module.clone(), entries: Vec::new() });
            }
        }
        directories.sort_by(|a, b| a.module.cmp(&b.module));
        Ok(Self { directories, contents: Contents::InPlace(root.into()) })
    }
}

/// The mode, and the size of a file.
fn describe(found: &DirEntry, path: &Path) -> Result<(u32, Option<u64>), ScanError> {
    let kind = found.file_type();
    if kind.is_symlink() {
        return Err(ScanError::Link(path.into()));
    } else if !kind.is_file() && !kind.is_dir() {
        return Err(ScanError::Special(path.into()));
    }
    // It is opened now, so that a plan which could not be saved fails whether or not it is to be.
    let metadata = sys::disk::open_unlinked(found.path()).and_then(|file| file.metadata());
    let metadata = metadata.map_err(|error| ScanError::Unreadable(path.into(), error))?;
    Ok((sys::disk::mode(&metadata) & PERMISSIONS, kind.is_file().then_some(metadata.len())))
}
