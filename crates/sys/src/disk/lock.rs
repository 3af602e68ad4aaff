//! A lock on a file that excludes Terraform, which takes a POSIX write lock on the state file itself.
//!
//! These are open file description locks. They conflict with POSIX locks, but do not end when some other part of
//! this process closes the same file. Once taken, the lock is held as a read lock through a read-only descriptor:
//! that still refuses every writer, and lets the kernel say whether anyone else has the file open for writing.

#![allow(unsafe_code, reason = "neither std nor rustix has open file description locks or leases")]

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use super::identity;

#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "the file is kept open to hold the lock"))]
pub struct FileLock(File);

impl FileLock {
    /// Locks `file`, which is open for reading and writing. `None` if it is locked, or `path` no longer leads to it.
    pub fn take(file: &File, path: &Path) -> io::Result<Option<Self>> {
        if !set_lock(file, libc::F_WRLCK)? || !set_lock(file, libc::F_RDLCK)? {
            return Ok(None);
        }
        let reader = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        let is_held = identity(&reader.metadata()?) == identity(&file.metadata()?) && set_lock(&reader, libc::F_RDLCK)?;
        Ok(is_held.then_some(Self(reader)))
    }

    /// Whether another process has the file open for writing, if the system can tell.
    #[cfg(target_os = "linux")]
    pub fn is_awaited(&self) -> Option<bool> {
        const F_SETSIG: libc::c_int = 10;
        // SAFETY: these commands take an integer and touch no memory, and the descriptor is open.
        let control = |command, value: libc::c_int| unsafe { libc::fcntl(self.0.as_raw_fd(), command, value) == 0 };
        // A read lease is granted only if there is no writer. One who came during it would otherwise send SIGIO.
        if control(F_SETSIG, libc::SIGURG) && control(libc::F_SETLEASE, libc::F_RDLCK) {
            control(libc::F_SETLEASE, libc::F_UNLCK);
            return Some(false);
        }
        (io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN)).then_some(true)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn is_awaited(&self) -> Option<bool> {
        None
    }
}

/// Locks the whole file, without waiting. False if someone else's lock is in the way.
fn set_lock(file: &File, kind: impl Into<i32>) -> io::Result<bool> {
    // SAFETY: the structure holds only integers, and zeros mean the whole file.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    lock.l_type = kind.into() as libc::c_short;
    // SAFETY: the descriptor is open, and the structure outlives the call.
    if unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLK, &raw const lock) } == 0 {
        return Ok(true);
    }
    let error = io::Error::last_os_error();
    if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) { Ok(false) } else { Err(error) }
}
