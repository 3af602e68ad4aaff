//! Source spans and diagnostics, and what keeps their text safe to show.
//!
//! A span holds its file, so a diagnostic can be drawn wherever it ends up, with no table of sources to pass around.

mod columns;
mod diagnostic;
mod printable;
mod program;
pub mod secrets;
mod shell;
mod source;
mod suggest;

pub use diagnostic::{Diagnostic, DiagnosticData, Diagnostics, Severity, Topic, ValueNote};
pub use printable::{printable, printable_line, without_escapes};
pub use program::{PROGRAM, Program};
pub use shell::shell_word;
pub use source::{Position, SourceFile, Span};
pub use suggest::{did_you_mean, suggest};
