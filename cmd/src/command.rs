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
    /// How many operands it takes. The dispatcher checks this.
    pub arity: Arity,
    /// Paragraphs for `-help`, separated by blank lines. They are wrapped when shown.
    pub description: &'static str,
    /// Groups of options, so that commands can share them. Every command takes `-no-color` as well.
    pub flags: &'static [&'static [Flag]],
    /// Whether `-json` asks for a stream of events, and not for one document. `-json-into` is then taken too.
    pub streams_events: bool,
    /// Whether its output is for people, so that warnings go to standard output, as in Terraform. Otherwise they go to
    /// standard error, and never mix into what a client parses.
    pub narrates: bool,
    /// Whether a wrong command line gets a plain message and help, as Terraform's older commands give, and not a
    /// diagnostic.
    pub plain_usage: bool,
    pub run: fn(&Context, &Args) -> Outcome,
}

impl Command {
    /// Left as it is, `run` suits a group such as `state`, which only lists its subcommands.
    pub(crate) const DEFAULT: Command = Command {
        name: "",
        synopsis: "",
        operands: "",
        arity: Arity::between(0, usize::MAX),
        description: "",
        flags: &[],
        streams_events: false,
        narrates: false,
        plain_usage: false,
        run: |_, _| Err(Failure::Usage(String::new())),
    };

    pub(crate) fn all_flags(&self) -> impl Iterator<Item = &'static Flag> + use<> {
        let own = self.flags.iter().copied().flatten().chain(self.streams_events.then_some(&crate::events::JSON_INTO));
        own.chain(crate::flags::DIAGNOSTICS)
    }
}

/// The least and the most operands, and the summaries of the errors for fewer and more.
pub(crate) struct Arity {
    pub least: usize,
    pub most: usize,
    pub too_few: &'static str,
    pub too_many: &'static str,
}

impl Arity {
    pub(crate) const fn between(least: usize, most: usize) -> Self {
        Self { least, most, too_few: "Required argument missing", too_many: "Too many command line arguments" }
    }

    /// With one summary for both mistakes.
    pub(crate) const fn exactly(count: usize, summary: &'static str) -> Self {
        Self { least: count, most: count, too_few: summary, too_many: summary }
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

impl Failure {
    /// Turns diagnostics into a plain message under this heading.
    pub(crate) fn plain(heading: &str, diags: &Diagnostics) -> Self {
        Self::Plain(format!("{heading}: {diags}"))
    }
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
