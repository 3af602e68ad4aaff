//! Who may read, write and run a file.

use std::fs::{DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{Access, AtFlags, CWD, accessat};
use rustix::io::Errno;
use tempfile::TempDir;

/// The mode of a file that anyone may read.
pub const PUBLIC: u32 = 0o644;
/// The mode of a file that may hold secrets.
pub const PRIVATE: u32 = 0o600;
const EXECUTABLE: u32 = 0o755;
const PRIVATE_FOLDER: u32 = 0o700;

/// Opens for writing. A file that it makes is [`PRIVATE`] from its first moment.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).mode(PRIVATE);
    options
}

/// As [`File::create`], for a file that anyone may read, and perhaps run.
pub fn create_public(path: &Path, is_executable: bool) -> io::Result<File> {
    let mode = if is_executable { EXECUTABLE } else { PUBLIC };
    OpenOptions::new().write(true).create(true).truncate(true).mode(mode).open(path)
}

/// As [`std::fs::create_dir_all`], but other users cannot enter the folders that it makes.
pub fn create_private_folders(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(PRIVATE_FOLDER).create(path)
}

/// A new folder among the system's temporary files, which other users cannot enter.
pub fn private_temp_folder(prefix: &str) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(PRIVATE_FOLDER)).tempdir()
}

/// Opens a file or a folder for reading. It fails if that is a link, and does not wait if it is a pipe.
pub fn open_unlinked(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
}

pub fn mode(file: &Metadata) -> u32 {
    file.mode()
}

/// Gives a file exactly this mode, whatever the umask.
pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

/// Opens a file to the same people as the one that it is to replace, as far as this user may.
pub fn inherit_access(file: &File, old: &Metadata) {
    // Only root can give a file away, so the group is set apart.
    _ = fchown(file, None, Some(old.gid())).and_then(|()| fchown(file, Some(old.uid()), None));
    _ = file.set_permissions(old.permissions());
}

/// Whether no other user could have written the file.
pub fn only_we_can_write(file: &Metadata) -> bool {
    is_ours(file) && file.mode() & 0o022 == 0
}

pub(crate) fn is_ours(file: &Metadata) -> bool {
    file.uid() == rustix::process::geteuid().as_raw()
}

/// Whether the folder exists, and this user may not make files in it.
pub fn is_read_only(folder: &Path) -> bool {
    matches!(accessat(CWD, folder, Access::WRITE_OK, AtFlags::EACCESS), Err(Errno::ACCESS | Errno::ROFS))
}
