//! Replaces a state file in one step, without ever letting go of the lock that lives on the file.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use state::Document;
use sys::disk::{
    EagerWriter, FileLock, PRIVATE, draft_for, folder_of, inherit_access, private_file, sync_folder_of, target,
    write_at,
};
use tempfile::TempPath;

use super::{in_place, names, unless_missing};

/// A lock needs a file. Until there is a state, the file holds this and a lineage, and so is a whole document.
const PLACEHOLDER: &str = r#"{"version": 4, "serial": 0, "outputs": {}, "resources": [], "lineage": "#;
const LONGEST_PLACEHOLDER: u64 = 128;

pub(super) fn placeholder() -> String {
    format!("{PLACEHOLDER}\"{}\"}}\n", uuid::Uuid::new_v4())
}

pub(super) fn is_placeholder(document: &[u8]) -> bool {
    document.len() as u64 <= LONGEST_PLACEHOLDER && document.starts_with(PLACEHOLDER.as_bytes())
}

/// Whether the file is missing, empty or a placeholder.
pub(super) fn holds_nothing(path: &Path) -> io::Result<bool> {
    Ok(match unless_missing(fs::metadata(path))?.map_or(0, |metadata| metadata.len()) {
        0 => true,
        1..=LONGEST_PLACEHOLDER => is_placeholder(&fs::read(path)?),
        _ => false,
    })
}

pub(super) fn create_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    private_file().create(true).truncate(true).open(path)?.write_all(bytes)
}

/// Locks the state file, making it if need be. `None` if someone else has the lock.
pub(super) fn lock_state(path: &Path) -> io::Result<Option<FileLock>> {
    let path = &target(path);
    fs::create_dir_all(folder_of(path))?;
    if !path.exists() {
        // Made under another name, so that nobody ever finds it empty.
        let mut draft = draft_for(path, PRIVATE)?;
        draft.write_all(placeholder().as_bytes())?;
        let _ = draft.persist_noclobber(path);
    }
    FileLock::take(&private_file().read(true).create(true).open(path)?, path)
}

/// Leaves no file where there is no state.
pub(super) fn unlock_state(path: &Path, lock: FileLock) {
    let path = &target(path);
    let is_filled = fs::metadata(path).is_ok_and(|metadata| metadata.len() > 0);
    if is_filled && holds_nothing(path).unwrap_or(false) && lock.is_awaited() != Some(true) {
        let _ = fs::remove_file(path);
    }
}

/// Writes a file that only its owner can read, wholly or not at all.
pub(crate) fn write_private(path: &Path, document: &[u8]) -> io::Result<()> {
    write_whole(path, |file| file.write_all(document).and_then(|()| file.sync_all()))
}

/// Copies the state, if there is one. The copy is not flushed: the state itself is never at risk.
pub(super) fn copy_state(from: &Path, to: &Path) -> io::Result<()> {
    if is_special(from) || holds_nothing(from)? {
        return Ok(());
    }
    write_whole(to, |file| io::copy(&mut File::open(from)?, file).map(drop))
}

/// Not [`sys::disk::replace`], which fails for a file that is mounted by itself, and would replace a device.
fn write_whole(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let path = &target(path);
    if is_special(path) {
        return fill(&mut OpenOptions::new().write(true).open(path)?);
    }
    let mut draft = draft_for(path, PRIVATE)?;
    fill(draft.as_file_mut())?;
    match draft.persist(path) {
        Err(failure) if failure.error.kind() == ErrorKind::ResourceBusy => {
            in_place::rewrite(path, &in_place::read(failure.file.path())?)
        }
        result => result.map(drop).map_err(|failure| failure.error),
    }
}

/// Replaces the state file durably. The lock, if there is one, passes to the file that is there afterwards.
pub(super) fn write_state(path: &Path, document: &Document<'_>, lock: &mut Option<FileLock>) -> io::Result<()> {
    let path = &target(path);
    if is_special(path) {
        return document.write(&mut File::create(path)?);
    }
    fs::create_dir_all(folder_of(path))?;
    // Under the lock one name will do, and the next run clears what a killed one left.
    let suffix = if lock.is_some() { ".new".into() } else { format!(".{}", uuid::Uuid::new_v4()) };
    let draft = scratch(path, &suffix)?;
    let file = private_file().read(true).create_new(true).open(&draft)?;
    document.write(&mut EagerWriter::new(&file))?;
    if let Some(old) = unless_missing(fs::metadata(path))? {
        // A file that was shared on purpose stays so.
        inherit_access(&file, &old);
    }
    file.sync_all()?;
    let new_lock = if lock.is_some() { FileLock::take(&file, &draft)? } else { None };
    drop(file);

    let spare = scratch(path, ".old").ok().filter(|spare| lock.is_some() && fs::hard_link(path, spare).is_ok());
    match fs::rename(&draft, path) {
        // A file that is mounted by itself, as into a container, cannot be replaced.
        Err(error) if error.kind() == ErrorKind::ResourceBusy => return in_place::rewrite(path, &document.to_bytes()),
        result => result?,
    }
    // A Terraform that is waiting for the lock keeps the old file open, and will read and write that file and no
    // other. So the old file gets the new contents too, out of sight, and goes back in place.
    let awaited = spare.filter(|_| lock.as_ref().is_some_and(|lock| lock.is_awaited() != Some(false)));
    if awaited.is_none_or(|old| overwrite(&old, document).and_then(|()| fs::rename(&old, path)).is_err()) {
        *lock = new_lock;
    }
    sync_folder_of(path)
}

/// A free name beside the state, which is removed again when dropped.
fn scratch(path: &Path, suffix: &str) -> io::Result<TempPath> {
    let name = names::ignored(path, ".", suffix);
    unless_missing(fs::remove_file(&name))?;
    TempPath::try_from_path(name)
}

/// Changes nothing until there is room for it all. It does not truncate first, which could leave what looks like no
/// state, and it encodes beforehand, so that the file is a mixture for as short a time as can be.
fn overwrite(path: &Path, document: &Document<'_>) -> io::Result<()> {
    let bytes = document.to_bytes();
    let mut file = private_file().open(path)?;
    let (old, new) = (file.metadata()?.len(), bytes.len() as u64);
    // The old document is still whole with blanks after it.
    write_at(&file, &vec![b' '; new.saturating_sub(old) as usize], old).inspect_err(|_| drop(file.set_len(old)))?;
    file.write_all(&bytes)?;
    file.set_len(new)?;
    file.sync_all()
}

/// Whether it is something like `/dev/null`, which must be written and never replaced.
pub(super) fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}
