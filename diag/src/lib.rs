//! Source spans and diagnostics.
//!
//! A span holds its file, so a diagnostic can be drawn wherever it ends up, with no table of sources to pass around.

mod diagnostic;
mod source;
mod secrets;
mod suggest;

pub use diagnostic::{Diagnostic, DiagnosticData, Diagnostics, Severity, ValueNote};
pub use source::{Position, SourceFile, Span};
pub use secrets::Secrets;
pub use suggest::{did_you_mean, suggest};
