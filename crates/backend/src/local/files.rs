//! One workspace's state file, with its backup and its lock.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use diag::Diagnostic;
use encryption::Cipher;
use flate2::CrcReader;
use parking_lot::Mutex;
use state::Document;
use sys::disk::FileLock;

use super::names::{journals, sibling};
use super::replace::{self, is_placeholder};
use super::{StateFiles, Turn, backups, failure, in_place, outputs, unless_missing};
use crate::codec::{may_be_sealed, parse_state};
use crate::driver::{Error, Result, Slot};
use crate::lock::LockInfo;

/// A document's length and its CRC-32.
type Digest = (usize, u32);

pub(super) struct Files {
    read: PathBuf,
    write: PathBuf,
    /// Taken once the state from before this command has been copied there.
    backup: Mutex<Option<PathBuf>>,
    is_backup_named: bool,
    /// The file that is copied there.
    backed_up: PathBuf,
    trusts_empty: bool,
    cipher: Cipher,
    lock: Mutex<Option<FileLock>>,
    /// What the written file last held, and whatever has been offered to it since.
    seen: Mutex<Vec<Digest>>,
}

impl Files {
    pub(super) fn new(read: PathBuf, named: &StateFiles, trusts_empty: bool) -> Self {
        let write = named.write.clone().unwrap_or_else(|| read.clone());
        let backup = named.backup.clone().unwrap_or_else(|| sibling(&write, "", ".backup"));
        let backup = Mutex::new(Some(backup).filter(|path| path != Path::new("-")));
        // A backup that is asked for by name is made even if the written file is new.
        let is_backup_named = named.backup.is_some();
        let backed_up = if is_backup_named && !write.exists() { read.clone() } else { write.clone() };
        Self {
            read,
            write,
            backup,
            is_backup_named,
            backed_up,
            trusts_empty,
            cipher: Cipher::default(),
            lock: Mutex::default(),
            seen: Mutex::default(),
        }
    }

    /// Even under the lock, since another run may have been told to take none.
    fn check_not_overtaken(&self) -> Result<()> {
        let seen = self.seen.lock();
        if digest_of_file(&self.write).is_ok_and(|found| seen.contains(&found)) {
            return Ok(());
        }
        match read_state(&self.write)? {
            Some(stored) if !stored.is_empty() && !seen.contains(&digest(&stored)) => Err(Error::Overtaken),
            _ => Ok(()),
        }
    }

    /// From here until the result is dropped, no other run writes the file.
    fn prepare_to_write(&self, backs_up: bool) -> Result<Option<Turn>> {
        if replace::is_special(&self.write) {
            return Ok(None);
        }
        let turn = Turn::at(&self.write);
        self.check_not_overtaken()?;
        if backs_up {
            self.back_up()?;
        }
        Ok(turn)
    }

    fn store(&self, document: &Document<'_>, backs_up: bool) -> Result<()> {
        let _turn = self.prepare_to_write(backs_up)?;
        let result = replace::write_state(&self.write, document, &mut self.lock.lock());
        let mut seen = self.seen.lock();
        if result.is_ok() {
            seen.clear();
        }
        seen.push(document.digest());
        result.map_err(|error| failure("write", &self.write, &error))
    }

    fn info_path(&self) -> PathBuf {
        sibling(&self.write, ".", ".lock.info")
    }

    fn back_up(&self) -> Result<()> {
        let mut backup = self.backup.lock();
        if let Some(path) = &*backup {
            backups::copy(&self.backed_up, path, &self.cipher)
                .map_err(|error| failure("write the backup", path, &error))?;
        }
        *backup = None;
        Ok(())
    }

    /// A full disk leaves a file empty when its writer truncates it first, as Terraform does.
    fn check_emptied(&self) -> Result<()> {
        let backup = sibling(&self.read, "", ".backup");
        let previous = fs::read(&backup).unwrap_or_default();
        let parsed = parse_state(&self.cipher, &previous);
        if parsed.map_or_else(|_| !may_be_sealed(&self.cipher, &previous), |file| file.state.resources.is_empty()) {
            return Ok(());
        }
        let (state, backup) = (self.read.display(), backup.display());
        Err(Error::Diagnosed(Diagnostic::error("Empty state file beside a backup").detail(format!(
            "{state} is empty, but {backup} holds resources. A write may have been cut short, and going on would \
             create everything again. To go back to the backup, copy it over {state}. If there really is no state \
             here, as after a move to another backend, remove {state}."
        ))))
    }
}

impl Slot for Files {
    fn location(&self) -> String {
        let path = fs::canonicalize(&self.read).or_else(|_| std::path::absolute(&self.read));
        path.as_deref().unwrap_or(&self.read).display().to_string()
    }

    fn set_cipher(&mut self, cipher: &Cipher) {
        self.cipher = cipher.clone();
    }

    fn get(&self) -> Result<Option<Vec<u8>>> {
        let document = read_state(&self.read)?;
        if !self.trusts_empty && document.as_ref().is_some_and(Vec::is_empty) {
            self.check_emptied()?;
        }
        let written = match self.is_redirected() {
            true if replace::is_special(&self.write) => None,
            true => read_state(&self.write)?.as_deref().map(digest),
            false => document.as_deref().map(digest),
        };
        *self.seen.lock() = written.into_iter().collect();
        Ok(document)
    }

    fn put(&self, document: &Document<'_>) -> Result<()> {
        self.store(document, true)
    }

    fn put_same(&self, document: &Document<'_>) -> Result<()> {
        self.store(document, false)
    }

    fn renew_backups(&self) -> Result<()> {
        let _turn = self.prepare_to_write(false)?;
        let renew =
            |path: &PathBuf| backups::renew(path, &self.cipher).map_err(|error| failure("rewrite", path, &error));
        backups::beside(&self.write).iter().try_for_each(renew)
    }

    fn delete(&self) -> Result<()> {
        let _turn = self.prepare_to_write(true)?;
        unless_missing(fs::remove_file(&self.write)).map(drop).map_err(|error| failure("remove", &self.write, &error))
    }

    fn lock(&self, mut info: LockInfo) -> Result<Option<String>> {
        let Some(lock) = replace::lock_state(&self.write).map_err(|error| failure("lock", &self.write, &error))? else {
            let holder = fs::read(self.info_path()).ok().and_then(|bytes| LockInfo::parse(&bytes));
            return Err(Error::held(format!("{} is locked by a running process", self.write.display()), holder));
        };
        *self.lock.lock() = Some(lock);
        info.path = self.write.display().to_string();
        // The description is a courtesy. Without it the lock holds all the same.
        let _ = replace::create_private(&self.info_path(), info.to_json().as_bytes());
        Ok(Some(info.id))
    }

    fn unlock(&self, _: &str) -> Result<()> {
        let lock = self.lock.lock().take().ok_or_else(|| {
            Error::Failed("Local state cannot be unlocked by another process. Its lock ends with its holder.".into())
        })?;
        let _ = fs::remove_file(self.info_path());
        replace::unlock_state(&self.write, lock);
        Ok(())
    }

    fn lock_ends_with_run(&self) -> bool {
        true
    }

    fn file(&self) -> Option<&Path> {
        Some(&self.write)
    }

    fn is_redirected(&self) -> bool {
        self.read != self.write && !sys::disk::is_same_file(&self.read, &self.write)
    }

    fn check_outputs(&self) -> Result<(), Diagnostic> {
        // Beside a journal, the written file has a snapshot that recovery is about to complete.
        if self.is_redirected() && !journals(&self.write).iter().any(|journal| journal.exists()) {
            outputs::check("-state-out", &self.write, &self.read, &self.cipher)?;
        }
        let backup = self.backup.lock();
        let named = backup.as_ref().filter(|_| self.is_backup_named);
        named.map_or(Ok(()), |backup| outputs::check("the backup", backup, &self.backed_up, &self.cipher))
    }

    fn snapshot_interval(&self) -> Duration {
        Duration::from_millis(200)
    }
}

fn digest(document: &[u8]) -> Digest {
    (document.len(), crc32fast::hash(document))
}

fn read_state(path: &Path) -> Result<Option<Vec<u8>>> {
    let document = unless_missing(in_place::read(path)).map_err(|error| failure("read", path, &error))?;
    Ok(document.filter(|document| !is_placeholder(document)))
}

/// Reads piece by piece, since the text of a large state is several times the size of the state itself.
fn digest_of_file(path: &Path) -> io::Result<Digest> {
    let mut reader = BufReader::with_capacity(1 << 16, CrcReader::new(File::open(path)?));
    let length = io::copy(&mut reader, &mut io::sink())?;
    Ok((length as usize, reader.get_ref().crc().sum()))
}
