//! Reading and writing a step's files, with errors that name them.

use std::io::Write;
use std::path::Path;

use diag::Diagnostics;

use crate::{Result, error};

pub(crate) fn failure(verb: &str, path: &Path, cause: impl std::fmt::Display) -> Diagnostics {
    error(&format!("Failed to {verb} file"), format!("{}: {cause}.", path.display()))
}

pub(crate) fn read(path: &Path) -> Result<String> {
    sys::disk::read_text(path).map_err(|cause| failure("read", path, cause))
}

/// The mode is exact, whatever the umask: tasks may run as another user than the get.
pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>, mode: u32) -> Result<()> {
    let write = || {
        let mut file = sys::disk::private_file().create(true).truncate(true).open(path)?;
        sys::disk::set_mode(&file, mode)?;
        file.write_all(content.as_ref())
    };
    write().map_err(|cause| failure("write", path, cause))
}
