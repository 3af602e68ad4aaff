//! Failures.

use std::fmt;

use diag::{Diagnostic, Diagnostics};
use views::Style;

/// Why an operation failed. It displays as the command would show it, with files, lines and remedies.
#[derive(Debug)]
pub struct Error {
    diags: Diagnostics,
    /// A state that no disk would take survives only here.
    unsaved: Option<String>,
}

impl Error {
    pub(crate) fn new(diags: &Diagnostics, unsaved: Option<Vec<u8>>) -> Self {
        let unsaved = unsaved.map(|document| String::from_utf8_lossy(&document).into_owned());
        Self { diags: diags.iter().map(Diagnostic::without_secrets).collect(), unsaved }
    }

    /// The headline of each error, such as `Invalid count argument`.
    pub fn summaries(&self) -> Vec<&str> {
        self.diags
            .iter()
            .filter(|diagnostic| diagnostic.is_error())
            .map(|diagnostic| diagnostic.summary.as_str())
            .collect()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(views::diagnostics_text(&self.diags, Style::PLAIN).trim())?;
        self.unsaved.iter().try_for_each(|document| write!(f, "\n\n{document}"))
    }
}

impl std::error::Error for Error {}
