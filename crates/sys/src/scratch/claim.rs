//! A root whose name is the same in every run, so that only one run at a time can have it.

use std::fs::{self, TryLockError};
use std::io;
use std::path::Path;

use super::janitor::Janitor;
use super::remove::{open_directory, remove_tree};
use super::{Remains, Root, create_private, sweep_where};
use crate::disk::{identity, is_ours};

const PREFIX: &str = "plan-";

/// The name for a root that is to be claimed. The janitor and the sweep remove nothing that is named otherwise.
pub fn claim_name(number: u64) -> String {
    format!("{PREFIX}{number:016x}")
}

pub(super) fn is_claim_name(name: &[u8]) -> bool {
    name.strip_prefix(PREFIX.as_bytes()).is_some_and(|rest| rest.len() == 16 && rest.iter().all(u8::is_ascii_hexdigit))
}

/// Removes the claimed roots in `parent` that are this user's and that no run holds.
pub fn sweep_claims(parent: &Path) -> Remains {
    sweep_where(parent, |entry| is_claim_name(entry.file_name().as_encoded_bytes()))
}

impl Root {
    /// Makes the directory, empty and private, in place of any that a dead run left. `None` while someone else has it.
    pub fn claim(path: &Path) -> io::Result<Option<Self>> {
        let path = std::path::absolute(path)?;
        let is_new = match create_private(&path) {
            Ok(()) => true,
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => false,
            // A sweep takes a new directory for a leftover until it is locked.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(error),
        };
        let handle = match open_directory(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        match handle.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked?,
        }
        let opened = handle.metadata()?;
        if !fs::symlink_metadata(&path).is_ok_and(|now| identity(&now) == identity(&opened)) {
            return Ok(None);
        } else if is_new {
            return Ok(Some(Self { _janitor: Janitor::watching(&path), path, handle: Some(handle) }));
        } else if !is_ours(&opened) {
            return Err(io::Error::other("another user has left it there"));
        }
        match remove_tree(&path, &handle).into_iter().next() {
            Some((_, error)) => Err(error),
            None => Self::claim(&path),
        }
    }
}
