//! Failures, and reading the settings that can cause them.

use diag::Diagnostic;
use url::Url;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Request(#[from] net::Error),
    /// The cause, to go under the summary of whatever was being done.
    #[error("{0}")]
    Failed(String),
    /// A failure with a summary of its own.
    #[error("{}", .0.detail)]
    Diagnosed(Diagnostic),
}

impl Error {
    pub(crate) fn caused(doing: impl std::fmt::Display, error: &dyn std::error::Error) -> Self {
        Self::Failed(format!("{doing}: {}", net::causes(error)))
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Diagnosed(diagnostic)
    }
}

/// The value is left out of the message, since it may be a secret.
pub(crate) fn invalid(name: &str, problem: &str) -> Error {
    Diagnostic::error("Invalid Value").detail(format!("The setting {name} {problem}.")).into()
}

pub(crate) fn read_file(name: &str, path: &str) -> Result<String> {
    sys::disk::read_text(sys::env::expand_home(path))
        .map_err(|error| invalid(name, &format!("names a file that cannot be read: {error}")))
}

pub(crate) fn parse_url(name: &str, text: &str) -> Result<Url> {
    net::web_address(text).ok_or_else(|| invalid(name, "must be an address that starts with http:// or https://"))
}
