//! Diagnostics, events, plans and state as text or JSON.
//!
//! What is short is returned as a string. What may be long goes to a [`Printer`], which the caller flushes.

mod diagnostics;
mod json;
mod printer;
mod stream;
mod style;

pub use diagnostics::{compact_warnings_text, diagnostics_text, print_validation_json};
pub use json::Json;
pub use printer::Printer;
pub use stream::EventStream;
pub use style::{Paint, Style};
