//! Diagnostics that point into a value, since a provider knows nothing of source files.

use std::ops::{Deref, DerefMut};

use cty::Path;
use diag::Diagnostic;

/// A diagnostic without a subject. The caller finds one by following `path` through the configuration.
#[derive(Clone, Debug)]
pub struct ProviderDiagnostic {
    pub diagnostic: Diagnostic,
    pub path: Option<Path>,
    /// It is to be shown without any place in the source, as Terraform shows this one.
    pub is_placeless: bool,
}

impl ProviderDiagnostic {
    /// An error about one top-level attribute.
    pub fn in_attribute(name: &str, summary: &str, detail: impl Into<String>) -> Self {
        Self::at(Some(Path::new().attr(name)), Diagnostic::error(summary).detail(detail))
    }

    pub fn at(path: Option<Path>, diagnostic: Diagnostic) -> Self {
        Self { diagnostic, path, is_placeless: false }
    }

    pub(crate) fn placeless(diagnostic: Diagnostic) -> Self {
        Self { diagnostic, path: None, is_placeless: true }
    }
}

impl From<Diagnostic> for ProviderDiagnostic {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::at(None, diagnostic)
    }
}

#[derive(Clone, Debug, Default)]
pub struct ProviderDiagnostics {
    all: Vec<ProviderDiagnostic>,
    /// The provider has put the call off, as [`crate::Provider::allow_deferral`] lets it.
    pub deferred: Option<Deferred>,
}

/// Why a provider cannot answer yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deferred {
    Unexplained,
    ResourceConfigUnknown,
    ProviderConfigUnknown,
    AbsentPrereq,
}

impl ProviderDiagnostics {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn has_errors(&self) -> bool {
        self.all.iter().any(|item| item.diagnostic.is_error())
    }

    /// Keeps the diagnostic of a failure, and returns the value of a success.
    pub fn report<T>(&mut self, result: Result<T, impl Into<ProviderDiagnostic>>) -> Option<T> {
        result.map_err(|failure| self.all.push(failure.into())).ok()
    }
}

impl Deref for ProviderDiagnostics {
    type Target = Vec<ProviderDiagnostic>;

    fn deref(&self) -> &Vec<ProviderDiagnostic> {
        &self.all
    }
}

impl DerefMut for ProviderDiagnostics {
    fn deref_mut(&mut self) -> &mut Vec<ProviderDiagnostic> {
        &mut self.all
    }
}

impl IntoIterator for ProviderDiagnostics {
    type Item = ProviderDiagnostic;
    type IntoIter = std::vec::IntoIter<ProviderDiagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.all.into_iter()
    }
}
