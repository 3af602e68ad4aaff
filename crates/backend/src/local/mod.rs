//! State in files: one for the default workspace, and a folder for each of the others.

mod backups;
mod files;
mod in_place;
mod names;
mod outputs;
mod replace;
mod turn;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cty::Type;
use diag::Diagnostic;
use lang::schema::Block;

pub(crate) use self::backups::renew;
use self::files::Files;
pub(crate) use self::names::journals;
pub(crate) use self::replace::write_private;
pub(crate) use self::turn::Turn;
use crate::DEFAULT_WORKSPACE;
use crate::driver::{Driver, Error, Result, Slot};
use crate::kinds::Kind;
use crate::settings::{Settings, optional};

pub(crate) const KIND: Kind = Kind {
    name: "local",
    schema: || optional(Block::new(), &Type::String, "path workspace_dir"),
    configure: |settings, _| configure(settings),
};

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

impl StateFiles {
    pub(crate) fn under(self, directory: &Path) -> Self {
        let join = |path: PathBuf| directory.join(path);
        let backup = self.backup.map(|path| if path == Path::new("-") { path } else { join(path) });
        Self { read: self.read.map(join), write: self.write.map(join), backup }
    }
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
            path: settings.directory.join(settings.text("path").as_deref().unwrap_or(FILE_NAME)),
            workspace_dir: settings
                .directory
                .join(settings.text("workspace_dir").as_deref().unwrap_or("terraform.tfstate.d")),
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
        Ok(Box::new(Files::new(read, &self.files, self.trusts_empty)))
    }

    fn delete_workspace(&self, workspace: &str, _slot: &dyn Slot, _force: bool) -> Result<()> {
        let folder = self.workspace_dir.join(workspace);
        unless_missing(fs::remove_dir_all(&folder)).map(drop).map_err(|error| failure("remove", &folder, &error))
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
