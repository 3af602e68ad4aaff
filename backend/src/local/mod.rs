//! State in files: one for the default workspace, and a folder for each of the others.

mod eager;
mod file_lock;
mod replace;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use cty::Type;
use diag::Diagnostic;
use lang::schema::Block;
use parking_lot::Mutex;
use state::{Document, StateFile};

use self::file_lock::FileLock;
pub(crate) use self::replace::write_private;
use self::replace::{is_placeholder, sibling};
use crate::DEFAULT_WORKSPACE;
use crate::driver::{Driver, Error, Result, Slot};
use crate::kinds::Kind;
use crate::lock::LockInfo;
use crate::settings::{Settings, optional};

pub(crate) const KIND: Kind =
    Kind { name: "local", schema: || optional(Block::new(), &Type::String, "path workspace_dir"), configure };

const FILE_NAME: &str = "terraform.tfstate";

/// What `-state`, `-state-out` and `-backup` say.
#[derive(Clone, Debug, Default)]
pub struct StateFiles {
    pub read: Option<PathBuf>,
    /// The file that is read, unless given.
    pub write: Option<PathBuf>,
    /// The written file's name with `.backup`, unless given. `-` means none.
    pub backup: Option<PathBuf>,
}

pub(crate) struct Local {
    path: PathBuf,
    workspace_dir: PathBuf,
    files: StateFiles,
    pub trusts_empty: bool,
}

fn configure(settings: Settings<'_>) -> Result<Box<dyn Driver>> {
    for (name, summary) in
        [("path", "Invalid local state file path"), ("workspace_dir", "Invalid local workspace directory path")]
    {
        if settings.value(name).is_some() && settings.text(name).is_none() {
            return Err(Diagnostic::error(summary)
                .detail(format!("{name:?} is empty. Give a path, or leave it out."))
                .into());
        }
    }
    Ok(Box::new(Local::new(settings, StateFiles::default())))
}

impl Local {
    pub(crate) fn new(settings: Settings<'_>, files: StateFiles) -> Self {
        Self {
            path: settings.text("path").as_deref().unwrap_or(FILE_NAME).into(),
            workspace_dir: settings.text("workspace_dir").as_deref().unwrap_or("terraform.tfstate.d").into(),
            files,
            trusts_empty: false,
        }
    }
}

impl Driver for Local {
    fn workspaces(&self) -> Result<Option<Vec<String>>> {
        let failed = |error| failure("list", &self.workspace_dir, &error);
        let mut names = Vec::new();
        for entry in unless_missing(fs::read_dir(&self.workspace_dir)).map_err(failed)?.into_iter().flatten() {
            let entry = entry.map_err(failed)?;
            if entry.path().is_dir() {
                names.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
        Ok(Some(names))
    }

    fn slot(&self, workspace: &str) -> Result<Box<dyn Slot>> {
        let read = self.files.read.clone().unwrap_or_else(|| match workspace {
            DEFAULT_WORKSPACE => self.path.clone(),
            _ => self.workspace_dir.join(workspace).join(FILE_NAME),
        });
        let write = self.files.write.clone().unwrap_or_else(|| read.clone());
        let backup = self.files.backup.clone().unwrap_or_else(|| sibling(&write, "", ".backup"));
        let backup = Mutex::new(Some(backup).filter(|path| path != Path::new("-")));
        Ok(Box::new(Files { read, write, backup, trusts_empty: self.trusts_empty, lock: Mutex::new(None) }))
    }

    fn delete_workspace(&self, workspace: &str) -> Result<()> {
        let folder = self.workspace_dir.join(workspace);
        unless_missing(fs::remove_dir_all(&folder)).map(drop).map_err(|error| failure("remove", &folder, &error))
    }
}

struct Files {
    read: PathBuf,
    write: PathBuf,
    /// Taken once the state from before this command has been copied there.
    backup: Mutex<Option<PathBuf>>,
    trusts_empty: bool,
    lock: Mutex<Option<FileLock>>,
}

impl Files {
    fn info_path(&self) -> PathBuf {
        sibling(&self.write, ".", ".lock.info")
    }

    fn back_up(&self) -> Result<()> {
        let mut backup = self.backup.lock();
        if let Some(path) = &*backup {
            replace::copy_state(&self.write, path).map_err(|error| failure("write the backup", path, &error))?;
        }
        *backup = None;
        Ok(())
    }

    /// A full disk leaves a file empty when its writer truncates it first, as Terraform does.
    fn check_emptied(&self) -> Result<()> {
        let backup = sibling(&self.read, "", ".backup");
        let previous = fs::read(&backup).ok().and_then(|bytes| StateFile::parse(&bytes).ok());
        if previous.is_none_or(|file| file.state.resources.is_empty()) {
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

    fn get(&self) -> Result<Option<Vec<u8>>> {
        let document = unless_missing(fs::read(&self.read)).map_err(|error| failure("read", &self.read, &error))?;
        if !self.trusts_empty && document.as_ref().is_some_and(Vec::is_empty) {
            self.check_emptied()?;
        }
        Ok(document.filter(|document| !is_placeholder(document)))
    }

    fn put(&self, document: &Document<'_>) -> Result<()> {
        self.back_up()?;
        replace::write_state(&self.write, document, &mut self.lock.lock())
            .map_err(|error| failure("write", &self.write, &error))
    }

    fn delete(&self) -> Result<()> {
        self.back_up()?;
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

    fn journal(&self) -> Option<PathBuf> {
        Some(sibling(&self.write, "", ".journal"))
    }

    fn is_redirected(&self) -> bool {
        self.read != self.write
    }

    fn snapshot_interval(&self) -> Duration {
        Duration::from_millis(200)
    }
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

fn failure(verb: &str, path: &Path, error: &io::Error) -> Error {
    Error::Failed(format!("Could not {verb} {}: {error}.", path.display()))
}
