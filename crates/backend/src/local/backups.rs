//! Keeps the copies of a state encrypted as the state itself is.

use std::path::{Path, PathBuf};
use std::{fs, io};

use encryption::Cipher;
use sys::disk::folder_of;

use super::{in_place, replace};
use crate::codec;

/// Copies the state, if there is one.
pub(super) fn copy(from: &Path, to: &Path, cipher: &Cipher) -> io::Result<()> {
    match renewed(from, cipher)? {
        Some(document) => replace::write_private(to, &document),
        None => replace::copy_state(from, to),
    }
}

/// Rewrites a copy that is outdated.
pub(crate) fn renew(path: &Path, cipher: &Cipher) -> io::Result<()> {
    renewed(path, cipher)?.map_or(Ok(()), |document| replace::write_private(path, &document))
}

fn renewed(path: &Path, cipher: &Cipher) -> io::Result<Option<Vec<u8>>> {
    if cipher.is_off() || replace::is_special(path) || replace::holds_nothing(path)? {
        return Ok(None);
    }
    codec::renewed(cipher, &in_place::read(path)?).map_err(io::Error::other)
}

/// `STATE.backup`, and the `STATE.TIME.backup` that each edit leaves.
pub(super) fn beside(state: &Path) -> Vec<PathBuf> {
    let own = state.file_name().unwrap_or_default().to_string_lossy();
    let is_backup = |name: &str| match name.strip_prefix(&*own).and_then(|rest| rest.strip_suffix(".backup")) {
        Some(time) => time.is_empty() || time.strip_prefix('.').is_some_and(|time| time.parse::<u64>().is_ok()),
        None => false,
    };
    let entries = fs::read_dir(folder_of(state)).into_iter().flatten().flatten();
    entries.filter(|entry| is_backup(&entry.file_name().to_string_lossy())).map(|entry| entry.path()).collect()
}
