//! Removing a tree that commands were free to write in.
//!
//! Every step is relative to an open directory, so no link is followed even if one is swapped in meanwhile.

use std::ffi::{CStr, CString, OsStr};
use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Dir, FileType, Mode, OFlags};
use rustix::io::Errno;

/// Each level holds a file descriptor.
const MAX_DEPTH: usize = 512;

const DIRECTORY: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

pub(crate) fn open_directory(path: &Path) -> io::Result<File> {
    Ok(rustix::fs::openat(CWD, path, DIRECTORY, Mode::empty())?.into())
}

/// Removes all that it can of the directory at `path`, which `handle` has open. Returns what stays, and why.
pub(crate) fn remove_tree(path: &Path, handle: &File) -> Vec<(PathBuf, io::Error)> {
    let mut removal = match mount_of(handle) {
        Ok(mount) => Removal { mount, failures: Vec::new() },
        Err(error) => return vec![(path.to_owned(), error)],
    };
    removal.empty(handle, path, 0);
    if removal.failures.is_empty() {
        removal.note(path, fs::remove_dir(path));
    }
    removal.failures
}

/// A device, and a mount of it: a bind mount has its parent's device.
type Mount = (u64, u64);

fn mount_of(directory: &File) -> io::Result<Mount> {
    let device = std::os::unix::fs::MetadataExt::dev(&directory.metadata()?);
    #[cfg(target_os = "linux")]
    if let Ok(status) = rustix::fs::statx(directory, "", AtFlags::EMPTY_PATH, rustix::fs::StatxFlags::MNT_ID) {
        return Ok((device, status.stx_mnt_id));
    }
    Ok((device, 0))
}

struct Removal {
    mount: Mount,
    failures: Vec<(PathBuf, io::Error)>,
}

impl Removal {
    fn note(&mut self, path: &Path, result: io::Result<()>) {
        match result {
            Err(error) if error.kind() != io::ErrorKind::NotFound => self.failures.push((path.to_owned(), error)),
            _ => {}
        }
    }

    fn empty(&mut self, directory: &File, path: &Path, depth: usize) {
        // If this fails and it matters, the removals below say so.
        _ = rustix::fs::fchmod(directory, Mode::RWXU);
        match names_in(directory) {
            Ok(names) => {
                for name in names {
                    let path = path.join(OsStr::from_bytes(name.to_bytes()));
                    let result = self.remove(directory, &name, &path, depth);
                    self.note(&path, result);
                }
            }
            Err(error) => self.note(path, Err(error)),
        }
    }

    fn remove(&mut self, parent: &File, name: &CStr, path: &Path, depth: usize) -> io::Result<()> {
        let status = rustix::fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?;
        if FileType::from_raw_mode(status.st_mode) != FileType::Directory {
            return Ok(rustix::fs::unlinkat(parent, name, AtFlags::empty())?);
        }
        if depth == MAX_DEPTH {
            return Err(io::Error::other(format!("it lies more than {MAX_DEPTH} folders deep")));
        }
        let directory = open_child(parent, name)?;
        if mount_of(&directory)? != self.mount {
            return Err(io::Error::other("another file system is mounted there"));
        }
        let failures = self.failures.len();
        self.empty(&directory, path, depth + 1);
        if self.failures.len() == failures {
            rustix::fs::unlinkat(parent, name, AtFlags::REMOVEDIR)?;
        }
        Ok(())
    }
}

fn names_in(directory: &File) -> io::Result<Vec<CString>> {
    let mut names = Vec::new();
    for entry in Dir::read_from(directory)? {
        names.push(entry?.file_name().to_owned());
    }
    names.retain(|name| !matches!(name.to_bytes(), b"." | b".."));
    Ok(names)
}

fn open_child(parent: impl AsFd, name: &CStr) -> io::Result<File> {
    let open = || rustix::fs::openat(&parent, name, DIRECTORY, Mode::empty());
    let opened = open().or_else(|error| match error {
        // A link is refused with another error, so this is a directory that its owner has locked.
        Errno::ACCESS => rustix::fs::chmodat(&parent, name, Mode::RWXU, AtFlags::empty()).and_then(|()| open()),
        other => Err(other),
    });
    Ok(opened?.into())
}
