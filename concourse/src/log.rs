//! The build log, from which the request's credentials are kept out.

use diag::Diagnostics;
use diag::secrets::{self, Voice};

use crate::Result;

pub(crate) struct Log<'a> {
    sink: &'a (dyn Fn(&str) + Sync),
}

impl<'a> Log<'a> {
    pub(crate) fn new(sink: &'a (dyn Fn(&str) + Sync), credentials: &[String]) -> Self {
        credentials.iter().for_each(|credential| secrets::remember(credential));
        Self { sink }
    }

    pub(crate) fn line(&self, text: impl std::fmt::Display) {
        (self.sink)(&secrets::hide(&format!("{text}\n"), Voice::Relayed));
    }

    /// Runs a step that reports diagnostics. Errors make it a failure, and warnings are logged.
    pub(crate) fn attempt<T>(&self, step: impl FnOnce(&mut Diagnostics) -> Option<T>) -> Result<T> {
        let mut diags = Diagnostics::new();
        let Some(value) = step(&mut diags).filter(|_| !diags.has_errors()) else { return Err(diags) };
        diags.iter().for_each(|warning| self.line(format_args!("Warning: {warning}")));
        Ok(value)
    }
}
