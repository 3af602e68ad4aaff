//! The files and pipes that saved plans are read from and written to.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use diag::Diagnostic;
use plan::{FileError, SavedPlan};
use sys::stdio::Output;
use workdir::Workdir;

use crate::{overwrite, streams};

pub(crate) fn read(workdir: &Workdir<'_>, path: &str) -> workdir::Result<SavedPlan> {
    let failure = |detail: String| Diagnostic::error(format!("Failed to load {path:?} as a plan file")).detail(detail);
    let input = streams::open_input(path).map_err(|error| failure(FileError::from(error).to_string()))?;
    if input.metadata().is_ok_and(|metadata| metadata.is_dir()) {
        return Err(
            failure("It is a folder. To apply the configuration there, use -chdir before the command.".into()).into()
        );
    }
    if std::io::IsTerminal::is_terminal(&input) {
        return Err(failure("It is a terminal. Pipe the plan in, or name its file.".into()).into());
    }
    workdir.read_plan(input, failure)
}

/// Where `-out` sends a plan.
pub(crate) struct Destination<'a> {
    path: &'a str,
    written: bool,
}

impl<'a> Destination<'a> {
    pub(crate) fn new(path: &'a str) -> Result<Self, Diagnostic> {
        if streams::names_stdout(path) && Output::Stdout.is_terminal() {
            return Err(Diagnostic::error("Refusing to write a plan to a terminal").detail(
                "A plan is binary data that may hold secrets. Pipe it into a program, or name a file with -out.",
            ));
        }
        if streams::names_stdout(path) && sys::stdio::stdout_is_closed() {
            return Err(Diagnostic::error("Failed to write plan file")
                .detail("Standard output is closed. Pipe the plan into a program, or name a file with -out."));
        }
        Ok(Self { path, written: false })
    }

    /// Whether it is a file that a later command can read.
    pub(crate) fn is_file(&self) -> bool {
        let is_descriptor = ["/dev/fd/", "/dev/std", "/proc/"].iter().any(|prefix| self.path.starts_with(prefix));
        self.path != "-" && !is_descriptor && fs::metadata(self.path).ok().is_none_or(|metadata| metadata.is_file())
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<(), Diagnostic> {
        let failure = |cause: String| Diagnostic::error("Failed to write plan file").detail(cause);
        overwrite::check_unread("out", self.path)?;
        self.written = true;
        let result = if streams::names_stdout(self.path) {
            Output::Stdout.write_all(bytes)
        } else if self.is_file() {
            sys::disk::replace(Path::new(self.path), bytes, sys::disk::PRIVATE).or_else(|error| match error.kind() {
                // A mounted file, or one in a folder that is not ours, can only be written in place.
                io::ErrorKind::PermissionDenied | io::ErrorKind::ResourceBusy | io::ErrorKind::ReadOnlyFilesystem => {
                    write_in_place(self.path, bytes)
                }
                _ => Err(error),
            })
        } else {
            write_in_place(self.path, bytes)
        };
        result.map_err(|error| failure(format!("{} cannot be written: {error}.", self.path)))
    }
}

/// A reader that is waiting at a FIFO gets an empty stream, and not an endless wait, when there is no plan to send.
impl Drop for Destination<'_> {
    fn drop(&mut self) {
        if !self.written {
            sys::channel::release_reader(Path::new(self.path));
        }
    }
}

fn write_in_place(path: &str, bytes: &[u8]) -> io::Result<()> {
    let mut file = sys::disk::private_file().create(true).truncate(true).open(path)?;
    if file.metadata()?.is_file() {
        // Only its owner may do this, and whoever else lent us the file has chosen its mode.
        let _ = sys::disk::set_mode(&file, sys::disk::PRIVATE);
    }
    file.write_all(bytes)
}
