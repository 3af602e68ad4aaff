//! The built-in provisioners: `local-exec`, `file` and `remote-exec`.

use std::path::Path;
use std::sync::Arc;

use cty::Value;
use diag::{Diagnostic, Diagnostics};
use lang::schema::Block;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provisioner {
    LocalExec,
    File,
    RemoteExec,
}

/// One run of a provisioner. Marks on the values are ignored: hiding output is the caller's job.
pub struct Run<'a> {
    pub config: &'a Value,
    /// The resource's `connection` block with the provisioner's own laid over it.
    pub connection: Option<&'a Value>,
    /// What relative paths start from, if not the process's working directory.
    pub working_directory: Option<&'a Path>,
    pub cancellation: &'a Cancellation,
    /// Receives each line of output, without its line break.
    pub output: &'a mut dyn FnMut(&str),
}

impl Provisioner {
    /// Refuses removed and unknown provisioners. No diagnostic of this crate has a subject: the caller adds it.
    pub fn named(_name: &str) -> Result<Self, Diagnostic> {
        todo!()
    }

    pub fn schema(self) -> &'static Arc<Block> {
        todo!()
    }

    /// Checks what the schema cannot. The values may be unknown.
    pub fn validate(self, _config: &Value, _connection: Option<&Value>) -> Diagnostics {
        todo!()
    }

    pub fn run(self, _run: Run<'_>) -> Result<(), Diagnostic> {
        todo!()
    }
}

pub fn connection_schema() -> &'static Arc<Block> {
    todo!()
}

/// Shared by the runs of one operation.
#[derive(Clone, Default)]
pub struct Cancellation {}

impl Cancellation {
    /// Ends every run, with all the processes that it started, and refuses later ones. Returns at once.
    pub fn cancel(&self) {
        todo!()
    }
}
