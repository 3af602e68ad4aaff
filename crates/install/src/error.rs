//! Failures that end up as the detail of a diagnostic.

use std::fmt::Display;

/// What went wrong, from the outermost step to the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

impl From<net::Error> for Error {
    fn from(error: net::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<clouds::Error> for Error {
    fn from(error: clouds::Error) -> Self {
        // Whatever reports it ends the sentence.
        Self(error.to_string().trim_end_matches('.').into())
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns an [`Error`] with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::error::Error(format!($($message)*)).into()) };
}
pub(crate) use fail;

pub(crate) trait Context<T> {
    /// Puts the step that failed in front of the cause.
    fn context(self, step: impl FnOnce() -> String) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, step: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|cause| Error(format!("{}: {cause}", step())))
    }
}
