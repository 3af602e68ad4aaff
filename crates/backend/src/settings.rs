//! What the backends read their settings with.

pub(crate) use clouds::settings::{Settings, flag_variable, optional, required};
use diag::Diagnostic;
pub(crate) use sys::env::{expand_home, first as variable};
use url::Url;

use crate::driver::{Error, Result};

/// The value is left out of the message, since it may be a secret.
pub(crate) fn invalid(name: &str, problem: &str) -> Error {
    Diagnostic::error("Invalid Value").detail(format!("The backend's setting {name} {problem}.")).into()
}

/// Reads a setting that must be an HTTP or HTTPS address.
pub(crate) fn parse_url(name: &str, text: &str) -> Result<Url> {
    net::web_address(text).ok_or_else(|| invalid(name, "must be an address that starts with http:// or https://"))
}

/// The contents of the file that a setting names.
pub(crate) fn read_file(name: &str, path: &str) -> Result<String> {
    sys::disk::read_text(expand_home(path))
        .map_err(|error| invalid(name, &format!("names a file that cannot be read: {error}")))
}
