//! Source spans and diagnostics.
//!
//! A span holds its file, so a diagnostic can be drawn wherever it ends up, with no table of sources to pass around.

mod diagnostic;
mod secrets;
mod source;
mod suggest;

pub use diagnostic::{Diagnostic, DiagnosticData, Diagnostics, Severity, ValueNote};
pub use secrets::Secrets;
pub use source::{Position, SourceFile, Span};
pub use suggest::{did_you_mean, suggest};
