//! Whoever the work is done for: a person at a terminal, or a program.

use std::io;

use diag::Diagnostics;
use install::CliConfig;

pub trait User: Send + Sync {
    /// Takes warnings, which can wait until the work ends.
    fn note(&self, warnings: Diagnostics);

    fn notify(&self, notice: Notice<'_>);

    /// Takes a state that neither its backend nor any disk would. This is the last copy.
    fn keep(&self, document: Vec<u8>);

    /// Their settings for providers. It is asked for only where those are needed.
    fn cli_config(&self) -> &CliConfig;

    fn can_answer(&self) -> bool {
        false
    }

    /// One line.
    fn answer(&self, _question: &Question<'_>) -> io::Result<String> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// The result is held while there is a lock to release or a provider to end, so that an interrupt can wait for that.
    fn shield(&self) -> Shield {
        Box::new(())
    }
}

pub type Shield = Box<dyn Send + Sync>;

pub struct Question<'a> {
    pub text: &'a str,
    pub description: &'a str,
    /// The answer must not be shown.
    pub is_secret: bool,
}

/// News that is of use only if it is told at once.
pub enum Notice<'a> {
    WaitingForLock,
    /// What an earlier run has left, which must be read before a plan is approved.
    Leftovers(Diagnostics),
    BackendSet(&'a str),
    BackendUnset(&'a str),
}
