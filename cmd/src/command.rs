//! What a command is, and how one ends.

use diag::{Diagnostic, Diagnostics};

use crate::context::Context;
use crate::flags::{Args, Flag};

/// One declaration drives a command's parsing, help and completion. Fill in with `..Command::DEFAULT`.
pub(crate) struct Command {
    /// The words that select it, such as `state mv`.
    pub name: &'static str,
    /// One line for the list of commands, with no full stop. A command without one is not listed.
    pub synopsis: &'static str,
    /// The arguments after the options, such as `SOURCE DESTINATION`.
    pub operands: &'static str,
    /// Paragraphs for `-help`, separated by blank lines. They are wrapped when shown.
    pub description: &'static str,
    /// Groups of options, so that commands can share them. Every command takes `-no-color` as well.
    pub flags: &'static [&'static [Flag]],
    /// Whether `-json` asks for a stream of events, and not for one document.
    pub streams_events: bool,
    pub run: fn(&Context, &Args) -> Outcome,
}

impl Command {
    /// Left as it is, `run` suits a group such as `state`, which only lists its subcommands.
    pub(crate) const DEFAULT: Command = Command {
        name: "",
        synopsis: "",
        operands: "",
        description: "",
        flags: &[],
        streams_events: false,
        run: |_, _| Err(Failure::Usage(String::new())),
    };

    pub(crate) fn all_flags(&self) -> impl Iterator<Item = &'static Flag> + use<> {
        self.flags.iter().copied().flatten()
    }
}

/// The exit status, or a failure that the dispatcher shows before it exits with status 1.
pub(crate) type Outcome = Result<u8, Failure>;

pub(crate) const SUCCESS: u8 = 0;
pub(crate) const FAILURE: u8 = 1;

#[derive(Debug)]
pub(crate) enum Failure {
    Diagnostics(Diagnostics),
    /// A message with no `Error:` headline, where Terraform prints none.
    Plain(String),
    /// A message followed by the command's help.
    Usage(String),
    /// The user has been told already.
    Reported,
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Diagnostics(diagnostic.into())
    }
}

impl From<Diagnostics> for Failure {
    fn from(diagnostics: Diagnostics) -> Self {
        Self::Diagnostics(diagnostics)
    }
}
