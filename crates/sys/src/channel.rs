//! Pipes, FIFOs and local sockets.

use std::fs;
use std::io::PipeReader;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags};

/// Waits until a read would not block, and says whether that happened within `patience`.
pub fn has_input(pipe: &PipeReader, patience: Duration) -> bool {
    is_readable(pipe, patience) == Ok(true)
}

pub(crate) fn is_readable(source: impl AsFd, patience: Duration) -> rustix::io::Result<bool> {
    poll(&mut [PollFd::new(&source, PollFlags::IN)], patience.try_into().ok().as_ref()).map(|ready| ready > 0)
}

/// If `path` is a FIFO at which a reader waits, gives that reader an empty stream. Never waits itself.
pub fn release_reader(path: &Path) {
    if fs::metadata(path).is_ok_and(|metadata| metadata.file_type().is_fifo()) {
        drop(rustix::fs::open(path, OFlags::WRONLY | OFlags::NONBLOCK, Mode::empty()));
    }
}

/// Removes a socket's name, so that nobody else can connect. Anything else at `path` is left alone.
pub fn remove_socket(path: &Path) {
    if fs::symlink_metadata(path).is_ok_and(|metadata| metadata.file_type().is_socket()) {
        _ = fs::remove_file(path);
    }
}

/// Whether a socket that a child makes is sure to refuse other users, even in a folder that they can enter.
pub fn sockets_are_private() -> bool {
    // On Linux, connecting to a socket takes permission to write to it.
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let umask = status.lines().find_map(|line| u32::from_str_radix(line.strip_prefix("Umask:")?.trim(), 8).ok());
    umask.is_some_and(|umask| umask & 0o022 == 0o022)
}
