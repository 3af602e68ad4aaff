//! What each kind of backend provides.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use diag::Diagnostic;
use encryption::Cipher;
use state::Document;

use crate::Purpose;
use crate::lock::LockInfo;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) trait Driver: Send + Sync {
    /// The names other than `default`, in any order, or `None` if the backend has no workspaces.
    fn workspaces(&self) -> Result<Option<Vec<String>>>;

    fn naming(&self) -> Naming<'_> {
        Naming::Usual
    }

    fn slot(&self, workspace: &str) -> Result<Box<dyn Slot>>;

    /// `None` where a workspace is nothing but its state.
    fn create_workspace(&self, _workspace: &str) -> Option<Result<()>> {
        None
    }

    /// `slot` is the workspace's, and holds its lock unless the run was told to take none.
    fn delete_workspace(&self, _workspace: &str, slot: &dyn Slot, force: bool) -> Result<()> {
        if force { slot.delete_by_force() } else { slot.delete() }
    }
}

/// Which workspaces a backend can have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming<'a> {
    /// `default`, which always exists, and others if the backend has workspaces.
    Usual,
    /// This one alone, which its server has to be asked to make.
    Only(&'a str),
    /// Any but `default`. The server knows each with this prefix.
    Explicit { prefix: &'a str },
}

/// The place of one workspace's state, with its lock.
pub(crate) trait Slot: Send + Sync {
    /// Tells this place from every other, and holds no secret.
    fn location(&self) -> String;

    /// Fails if this kind of work must not be done here.
    fn admit(&self, _purpose: Purpose) -> Result<()> {
        Ok(())
    }

    /// For a slot that looks into states itself. The others see only bytes.
    fn set_cipher(&mut self, _cipher: &Cipher) {}

    fn get(&self) -> Result<Option<Vec<u8>>>;

    /// Replaces the whole document, or leaves it as it was. Fails with [`Error::Overtaken`] if what is stored is not what
    /// this slot last read or wrote.
    fn put(&self, document: &Document<'_>) -> Result<()>;

    /// As [`Slot::put`] for the state that is there already, of which there is no need to keep a backup.
    fn put_same(&self, document: &Document<'_>) -> Result<()> {
        self.put(document)
    }

    /// Stores the backups as the state is about to be, when its encryption has changed.
    fn renew_backups(&self) -> Result<()> {
        Ok(())
    }

    fn delete(&self) -> Result<()>;

    /// Also where the server itself guards a state that has objects.
    fn delete_by_force(&self) -> Result<()> {
        self.delete()
    }

    /// Fails if finding no state here might mean only that it is hidden.
    fn check_visible(&self) -> Result<()> {
        Ok(())
    }

    /// Tries once, and gives the lock's id, or `None` if the backend is set up without locking.
    fn lock(&self, info: LockInfo) -> Result<Option<String>>;

    /// Releases the lock with this id, whoever took it.
    fn unlock(&self, id: &str) -> Result<()>;

    /// Whether the lock ends with the run that holds it, and so cannot be released by force.
    fn lock_ends_with_run(&self) -> bool {
        false
    }

    /// The file that is written, if the state is local.
    fn file(&self) -> Option<&Path> {
        None
    }

    /// Whether [`Slot::put`] writes somewhere other than where [`Slot::get`] reads.
    fn is_redirected(&self) -> bool {
        false
    }

    /// Fails if a file that an option names for writing holds a state that would be lost.
    fn check_outputs(&self) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// The least time between the snapshots of an apply.
    fn snapshot_interval(&self) -> Duration {
        Duration::from_millis(500)
    }
}

#[derive(Debug)]
pub(crate) enum Error {
    /// Someone else has the lock, which is worth trying again.
    Held { reason: String, holder: Option<Box<LockInfo>> },
    /// Another run has stored a state since this one read it, so trying again cannot help.
    Overtaken,
    /// The cause, to go under the summary of whatever was being done.
    Failed(String),
    /// As [`Error::Failed`], where the backend is up and has said no, so that waiting for it cannot help.
    Refused(String),
    /// A failure with a summary of its own.
    Diagnosed(Diagnostic),
}

impl Error {
    pub(crate) fn held(reason: impl Into<String>, holder: Option<LockInfo>) -> Self {
        Self::Held { reason: reason.into(), holder: holder.map(Box::new) }
    }

    /// Says what was being done, and then each cause in turn.
    pub(crate) fn caused(doing: impl fmt::Display, error: &dyn std::error::Error) -> Self {
        Self::Failed(format!("{doing}: {}", net::causes(error)))
    }

    pub(crate) fn diagnostic(self, summary: &str) -> Diagnostic {
        match self {
            Self::Diagnosed(diagnostic) => diagnostic,
            error => Diagnostic::error(summary).detail(error.to_string()),
        }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Diagnosed(diagnostic)
    }
}

impl From<net::Error> for Error {
    fn from(error: net::Error) -> Self {
        match error.fault {
            net::Fault::Refused => Self::Refused(error.to_string()),
            net::Fault::Passing(_) | net::Fault::Lasting => Self::Failed(error.to_string()),
        }
    }
}

impl From<clouds::Error> for Error {
    fn from(error: clouds::Error) -> Self {
        match error {
            clouds::Error::Request(error) => error.into(),
            clouds::Error::Failed(cause) => Self::Failed(cause),
            clouds::Error::Diagnosed(diagnostic) => Self::Diagnosed(diagnostic),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Held { reason, holder: Some(holder) } => write!(f, "{reason}\n{holder}"),
            Self::Held { reason, holder: None } | Self::Failed(reason) | Self::Refused(reason) => f.write_str(reason),
            Self::Overtaken => f.write_str("Another run has stored a state since this one read it."),
            Self::Diagnosed(diagnostic) => diagnostic.fmt(f),
        }
    }
}
