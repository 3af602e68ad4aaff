//! Working at a chosen place in a file, and making sure of the room.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use rustix::io::Errno;

/// Makes sure that a full disk will not fail a write to this part of the file, where the file system has a way to.
pub fn reserve(file: &File, part: Range<u64>) -> io::Result<()> {
    match crate::os::allocate(file, part) {
        Err(error @ (Errno::NOSPC | Errno::DQUOT | Errno::FBIG)) => Err(error.into()),
        _ => Ok(()),
    }
}

/// Writes all the bytes, without moving the file's position.
pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Fills the buffer, without moving the file's position.
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}
