//! Files and folders.
//!
//! [`replace`] takes one step, so that a reader or a crash finds the old contents or the new, never a part.
//! It flushes nothing. State, which must also outlast a power cut and keep its lock, has a writer of its own.

mod access;
mod cache;
mod eager;
mod identity;
mod lock;
mod space;
mod stamp;
mod text;

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

pub(crate) use access::is_ours;
pub use access::{
    PRIVATE, PUBLIC, create_private_folders, create_public, inherit_access, is_read_only, mode, only_we_can_write,
    open_unlinked, private_file, private_temp_folder, set_mode,
};
pub use cache::prune;
pub use eager::EagerWriter;
pub use identity::{Identity, identity, is_same_file, open_input, was_opened};
pub use lock::FileLock;
pub use space::{read_at, reserve, write_at};
pub use stamp::{is_settled, stamp};
pub use text::{decode_text, read_text};

/// The file gets `mode`, less the umask, whatever it had. A link is written through, since shared files are often links.
pub fn replace(path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    let path = target(path);
    let mut draft = draft_for(&path, mode)?;
    draft.write_all(content)?;
    draft.persist(&path)?;
    Ok(())
}

/// A new file beside this one. The usual `.gitignore` covers its name, should a killed run leave it.
pub fn draft_for(path: &Path, mode: u32) -> io::Result<NamedTempFile> {
    let permissions = Permissions::from_mode(mode);
    tempfile::Builder::new().prefix(".draft.tfstate.").permissions(permissions).tempfile_in(folder_of(path))
}

/// As [`replace`], and first makes the folders that are missing.
pub fn replace_with_folders(path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    replace(path, content, mode)
}

/// Makes a symbolic link to a file or a folder. A relative target starts from the link's own folder.
pub fn link(target: impl AsRef<Path>, at: impl AsRef<Path>) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

/// Follows links, also to a file that does not exist yet, so that renaming replaces the file and not a link to it.
pub fn target(path: &Path) -> PathBuf {
    let links =
        std::iter::successors(Some(path.to_owned()), |path| Some(folder_of(path).join(fs::read_link(path).ok()?)));
    links.take(40).last().unwrap_or_default()
}

/// The folder that holds a file, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a file's name durable, where the file system has a way to.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    match File::open(folder_of(path))?.sync_all() {
        Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        result => result,
    }
}

#[test]
fn a_link_stays_a_link_and_its_file_takes_the_mode() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("inner/file"), folder.path().join("link"));
    replace_with_folders(&file, b"old", PUBLIC).unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    replace(&link, b"new", PRIVATE).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&file).unwrap(), b"new");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, PRIVATE);
}

#[test]
fn a_link_to_a_missing_file_is_written_through() {
    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join("link");
    std::os::unix::fs::symlink("file", &link).unwrap();
    replace(&link, b"new", PRIVATE).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(folder.path().join("file")).unwrap(), b"new");
}
