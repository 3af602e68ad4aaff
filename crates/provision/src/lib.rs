//! The built-in provisioners: `local-exec`, `file` and `remote-exec`.

mod cancellation;
mod connection;
mod file;
mod lines;
mod local_exec;
mod remote_exec;
mod saved;
mod ssh;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use cty::{Marks, Value};
use diag::{Diagnostic, Diagnostics};
use lang::schema::Block;

pub use cancellation::Cancellation;
pub use connection::connection_schema;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provisioner {
    LocalExec,
    File,
    RemoteExec,
}

/// One run of a provisioner. Leave the marks on the values: they keep secrets out of errors. Hiding the output of a
/// configuration that has secrets is the caller's job, unless they are all in temporary files.
pub struct Run<'a> {
    pub config: &'a Value,
    /// The resource's `connection` block with the provisioner's own laid over it.
    pub connection: Option<&'a Value>,
    /// What relative paths start from, if not the process's working directory.
    pub working_directory: Option<&'a Path>,
    pub cancellation: &'a Cancellation,
    /// Receives each line of output, without its line break. A line that is slow to end comes in parts.
    pub output: &'a mut dyn FnMut(&str),
}

impl Run<'_> {
    fn local_path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.working_directory.unwrap_or(Path::new("")).join(path)
    }
}

/// Why a run failed.
#[derive(Debug)]
struct Failure {
    cause: String,
    /// Further sentences, which may quote the configuration and so are left out if that holds a secret.
    particulars: String,
}

impl Failure {
    fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), particulars: String::new() }
    }

    fn cancelled() -> Self {
        Self::new("It was stopped because the run was interrupted.")
    }

    fn unreadable(path: &Path, error: &std::io::Error) -> Self {
        Self::new(format!("A local file cannot be read: {error}.")).with(format!("Its path is {}.", path.display()))
    }

    fn with(self, particulars: impl Into<String>) -> Self {
        Self { particulars: particulars.into(), ..self }
    }
}

impl Provisioner {
    pub fn named(name: &str) -> Option<Self> {
        [Self::LocalExec, Self::File, Self::RemoteExec].into_iter().find(|known| known.name() == name)
    }

    fn name(self) -> &'static str {
        match self {
            Self::LocalExec => "local-exec",
            Self::File => "file",
            Self::RemoteExec => "remote-exec",
        }
    }

    pub fn schema(self) -> &'static Arc<Block> {
        static SCHEMAS: LazyLock<[Arc<Block>; 3]> =
            LazyLock::new(|| [local_exec::block(), file::block(), remote_exec::block()].map(Arc::new));
        &SCHEMAS[self as usize]
    }

    /// Checks what the schema cannot. The values may be unknown.
    pub fn validate(self, config: &Value, connection: Option<&Value>) -> Diagnostics {
        let own = match self {
            Self::LocalExec => return Diagnostics::new(),
            Self::File => file::validate(config),
            Self::RemoteExec => remote_exec::validate(config),
        };
        own.err().into_iter().chain(connection.and_then(|connection| connection::validate(connection).err())).collect()
    }

    pub fn run(self, mut run: Run<'_>) -> Result<(), Diagnostic> {
        if let Some(diagnostic) = self.validate(run.config, run.connection).pop() {
            return Err(diagnostic);
        }
        let result = match self {
            _ if run.cancellation.is_cancelled() => Err(Failure::cancelled()),
            _ if !run.config.is_wholly_known() => Err(Failure::new("Its configuration is still not known.")),
            Self::LocalExec => local_exec::run(local_exec::command(run.config)?, &mut run),
            Self::File => file::run(&mut run),
            Self::RemoteExec => remote_exec::run(&mut run),
        };
        result.map_err(|Failure { cause, particulars }| {
            let detail = match particulars {
                particulars if particulars.is_empty() => cause,
                _ if run.config.contains_mark(&Marks::CONFIDENTIAL) => {
                    format!("{cause} No more is shown, since the configuration holds a sensitive or ephemeral value.")
                }
                particulars => format!("{cause} {particulars}"),
            };
            Diagnostic::error(format!("{} provisioner error", self.name())).detail(detail)
        })
    }
}

/// A string argument, for which empty means the same as unset.
fn text<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
    object.member(name).as_str().filter(|text| !text.is_empty())
}

/// How many of the arguments are set: for certain, and at most.
fn count_set(object: &Value, names: &[&str]) -> (usize, usize) {
    let values = || names.iter().map(|name| object.member(name));
    let certain = values().filter(|value| value.is_definitely_not_null()).count();
    (certain, values().filter(|value| !value.is_null()).count())
}
