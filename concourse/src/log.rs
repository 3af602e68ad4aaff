//! The build log, from which the request's credentials are kept out.

use diag::Diagnostics;

use crate::Result;

/// A shorter secret would blot out ordinary words, and so give itself away.
const SHORTEST_SECRET: usize = 6;

pub(crate) struct Log<'a> {
    sink: &'a (dyn Fn(&str) + Sync),
    secrets: Vec<String>,
}

impl<'a> Log<'a> {
    pub(crate) fn new(sink: &'a (dyn Fn(&str) + Sync), secrets: Vec<String>) -> Self {
        let lines = secrets.iter().flat_map(|secret| secret.lines()).map(|line| line.trim().to_owned());
        let mut secrets: Vec<_> = lines.filter(|line| line.len() >= SHORTEST_SECRET).collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self { sink, secrets }
    }

    pub(crate) fn line(&self, text: impl std::fmt::Display) {
        (self.sink)(&self.redact(format!("{text}\n")));
    }

    /// Runs a step that reports diagnostics. Errors make it a failure, and warnings are logged.
    pub(crate) fn attempt<T>(&self, step: impl FnOnce(&mut Diagnostics) -> Option<T>) -> Result<T> {
        let mut diags = Diagnostics::new();
        let Some(value) = step(&mut diags).filter(|_| !diags.has_errors()) else { return Err(diags) };
        diags.iter().for_each(|warning| self.line(format_args!("Warning: {warning}")));
        Ok(value)
    }

    pub(crate) fn redact_all(&self, mut diags: Diagnostics) -> Diagnostics {
        for diagnostic in diags.iter_mut() {
            diagnostic.detail = self.redact(std::mem::take(&mut diagnostic.detail));
        }
        diags
    }

    fn redact(&self, text: String) -> String {
        self.secrets.iter().fold(text, |text, secret| text.replace(secret, "<redacted>"))
    }
}
