//! Failures, and the way from diagnostics to a result.

use std::{fmt, thread};

use diag::{Diagnostic, Diagnostics};
use views::Style;

/// Why an operation failed. It displays as the command would show it, with files, lines and remedies.
#[derive(Debug)]
pub struct Error(Diagnostics);

impl Error {
    /// The headline of each error, such as `Invalid count argument`.
    pub fn summaries(&self) -> Vec<&str> {
        self.0.iter().filter(|diagnostic| diagnostic.is_error()).map(|diagnostic| diagnostic.summary.as_str()).collect()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(views::diagnostics_text(&self.0, Style::PLAIN).trim())
    }
}

impl std::error::Error for Error {}

/// Does the work on a stack that is deep enough for the engine, and returns its result with its warnings.
pub(crate) fn attempt<T: Send>(
    work: impl FnOnce(&mut Diagnostics) -> Option<T> + Send,
) -> Result<(T, Vec<String>), Error> {
    let mut diags = Diagnostics::new();
    let result = thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(engine::STACK_SIZE).spawn_scoped(scope, || work(&mut diags));
        worker.map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let result = result.map_err(|error| Diagnostic::error("Failed to start a thread").detail(error.to_string()));
    match diags.report(result).flatten() {
        Some(result) if !diags.has_errors() => Ok((result, diags.iter().map(Diagnostic::to_string).collect())),
        _ => Err(Error(diags.iter().map(Diagnostic::without_secrets).collect())),
    }
}
