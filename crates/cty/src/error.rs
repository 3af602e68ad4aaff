//! The error of conversions and codecs.

use crate::{Path, Step};

/// Something wrong at a place inside a value. `Display` gives the message alone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Where the fault is; empty for the value as a whole.
    pub path: Path,
    pub message: String,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Error {
        Error { path: Path::new(), message: message.into() }
    }

    /// The same error, seen from the container that `step` starts at.
    #[must_use]
    pub fn inside(mut self, step: Step) -> Error {
        self.path.0.insert(0, step);
        self
    }

    /// The message after its path, if it has one: `.tags["a"]: a string is required`.
    pub fn with_path(&self) -> String {
        if self.path.is_empty() { self.message.clone() } else { format!("{}: {}", self.path, self.message) }
    }
}
