//! Removing a tree that commands were free to write in.
//!
//! Every step is relative to an open directory, so no link is followed even if one is swapped in meanwhile.

use std::ffi::{CStr, CString, OsStr};
use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::process::Paused;
use rustix::fs::{AtFlags, CWD, Dir, FileType, Mode, OFlags};
use rustix::io::Errno;

use super::Remains;

/// Each level holds a file descriptor, so what lies deeper is moved to the top and removed from there.
const MAX_DEPTH: usize = 8;
/// How long a process that keeps making files can hold up the removal.
const PATIENCE: Duration = Duration::from_secs(10);

const DIRECTORY: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

pub(crate) fn open_directory(path: &Path) -> io::Result<File> {
    Ok(rustix::fs::openat(CWD, path, DIRECTORY, Mode::empty())?.into())
}

/// Removes all that it can of the directory at `path`, which `handle` has open. Returns what stays, and why.
///
/// A stray process can make files faster than they are removed. So a directory that has filled again is moved to the
/// top, which defeats those who write by its path, and those who have it open are paused until it is gone.
pub(crate) fn remove_tree(path: &Path, top: &File) -> Remains {
    let mount = match mount_of(top) {
        Ok(mount) => mount,
        Err(error) => return vec![(path.to_owned(), error)],
    };
    _ = rustix::fs::fchmod(top, Mode::RWXU);
    let mut deadline = None;
    let mut writers = Paused::default();
    loop {
        let mut pass = Pass { top, mount, has_moved: false, has_writers: false, failures: Vec::new() };
        pass.empty(top, path, 0);
        if pass.has_moved || pass.failures.is_empty() {
            let result = fs::remove_dir(path);
            let is_full = result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::DirectoryNotEmpty);
            if is_full && Instant::now() < *deadline.get_or_insert_with(|| Instant::now() + PATIENCE) {
                if pass.has_writers || !pass.has_moved {
                    writers.add_users_of(path);
                }
                continue;
            }
            pass.note(path, result);
        }
        return pass.failures;
    }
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

struct Pass<'a> {
    top: &'a File,
    mount: Mount,
    /// Something was moved to the top, for the next pass.
    has_moved: bool,
    has_writers: bool,
    failures: Remains,
}

impl Pass<'_> {
    fn note(&mut self, path: &Path, result: io::Result<()>) {
        match result {
            Err(error) if error.kind() != io::ErrorKind::NotFound => self.failures.push((path.to_owned(), error)),
            _ => {}
        }
    }

    fn empty(&mut self, directory: &File, path: &Path, depth: usize) {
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
        let directory = open_child(parent, name)?;
        if mount_of(&directory)? != self.mount {
            return Err(io::Error::other("another file system is mounted there"));
        }
        // If this fails and it matters, what follows says so.
        _ = rustix::fs::fchmod(&directory, Mode::RWXU);
        if depth < MAX_DEPTH {
            let failures = self.failures.len();
            self.empty(&directory, path, depth + 1);
            if self.failures.len() > failures {
                return Ok(());
            }
            match rustix::fs::unlinkat(parent, name, AtFlags::REMOVEDIR) {
                Err(Errno::NOTEMPTY) => self.has_writers = true,
                result => return Ok(result?),
            }
        }
        self.has_moved = true;
        Ok(rustix::fs::renameat(parent, name, self.top, format!("moved-{}", status.st_ino))?)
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
