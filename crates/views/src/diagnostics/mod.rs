//! Diagnostics as text and as JSON.

mod backend;
mod defaults;
mod instances;
mod json;
mod snippet;
mod text;

use diag::Diagnostic;

pub use json::print_validation_json;
pub(crate) use json::write_diagnostic;
pub(crate) use snippet::Outlines;
pub use text::{compact_warnings_text, diagnostics_text};

/// The diagnostics without their secrets.
///
/// Warnings come before errors, so that errors are the last thing seen; then by place, outer folders first.
pub(crate) fn in_order(diagnostics: &[Diagnostic]) -> Vec<Diagnostic> {
    let mut ordered: Vec<_> = diagnostics.iter().collect();
    ordered.sort_by_cached_key(|&diagnostic| {
        let place = diagnostic.subject.as_ref().map(|span| {
            let name = span.file().name();
            (name.matches('/').count(), name, span.start(), span.end())
        });
        (diagnostic.severity, place, &diagnostic.address)
    });
    ordered.into_iter().map(Diagnostic::without_secrets).collect()
}

fn label(diagnostic: &Diagnostic) -> &'static str {
    if diagnostic.is_error() { "Error" } else { "Warning" }
}

/// `Error: Summary`.
pub(crate) fn headline(diagnostic: &Diagnostic) -> String {
    format!("{}: {}", label(diagnostic), diagnostic.summary)
}
