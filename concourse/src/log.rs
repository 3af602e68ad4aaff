//! The build log, from which the request's credentials are kept out.

use diag::{Diagnostics, Secrets};

use crate::Result;

pub(crate) struct Log<'a> {
    sink: &'a (dyn Fn(&str) + Sync),
    secrets: Secrets<'a>,
}

impl<'a> Log<'a> {
    pub(crate) fn new(sink: &'a (dyn Fn(&str) + Sync), secrets: &'a [String]) -> Self {
        Self { sink, secrets: secrets.iter().map(String::as_str).collect() }
    }

    pub(crate) fn line(&self, text: impl std::fmt::Display) {
        let mut line = format!("{text}\n");
        self.secrets.redact(&mut line);
        (self.sink)(&line);
    }

    /// Runs a step that reports diagnostics. Errors make it a failure, and warnings are logged.
    pub(crate) fn attempt<T>(&self, step: impl FnOnce(&mut Diagnostics) -> Option<T>) -> Result<T> {
        let mut diags = Diagnostics::new();
        let Some(value) = step(&mut diags).filter(|_| !diags.has_errors()) else { return Err(diags) };
        diags.iter().for_each(|warning| self.line(format_args!("Warning: {warning}")));
        Ok(value)
    }

    pub(crate) fn redact_all(&self, mut diags: Diagnostics) -> Diagnostics {
        diags.iter_mut().for_each(|diagnostic| self.secrets.redact(&mut diagnostic.detail));
        diags
    }
}
