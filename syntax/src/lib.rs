//! HCL text, native and JSON, as a tree with spans; formatting and writing.
//!
//! The parser recovers from mistakes, so it returns a tree together with its diagnostics. A tree that came with errors
//! is incomplete, and must not be acted on.

use std::sync::Arc;

use diag::{Diagnostics, SourceFile, Span};

pub mod json;
mod tree;
mod write;

pub use tree::*;
pub use write::{escape, is_identifier, object_key, quote};

/// How deeply blocks, expressions and JSON values may nest. Each operator of a chain counts as a level.
pub const MAX_DEPTH: usize = 2_500;

/// A parsed file.
#[derive(Clone, Debug)]
pub enum File {
    Native(Body),
    /// An object or an array.
    Json(json::Value),
}

/// Parses a file as it is stored: as JSON if its name ends in `.json`, else as native syntax.
pub fn parse_file(_name: &str, _bytes: &[u8], _diags: &mut Diagnostics) -> File {
    todo!()
}

/// Parses a file in native syntax, whatever its name.
pub fn parse_native(_name: &str, _bytes: &[u8], _diags: &mut Diagnostics) -> Body {
    todo!()
}

/// Parses a file in JSON syntax, whatever its name.
pub fn parse_json(_name: &str, _bytes: &[u8], _diags: &mut Diagnostics) -> json::Value {
    todo!()
}

/// Parses text that is one expression.
pub fn parse_expression(_source: &Arc<SourceFile>, _diags: &mut Diagnostics) -> Expr {
    todo!()
}

/// Parses text that is a template, as `templatefile` reads it.
pub fn parse_template(_source: &Arc<SourceFile>, _diags: &mut Diagnostics) -> Expr {
    todo!()
}

/// Parses text that is a name with constant steps, such as an address.
pub fn parse_traversal(_source: &Arc<SourceFile>) -> Result<Traversal, Diagnostics> {
    todo!()
}

/// Parses the decoded text of the JSON string at `string` as a template, with spans that point into the JSON file.
pub fn parse_embedded_template(_text: &str, _string: &Span, _diags: &mut Diagnostics) -> Expr {
    todo!()
}

/// As [`parse_embedded_template`], for a string that holds an expression, such as a type.
pub fn parse_embedded_expression(_text: &str, _string: &Span, _diags: &mut Diagnostics) -> Expr {
    todo!()
}

/// As [`parse_embedded_template`], for a string that holds a traversal, as in `depends_on`.
pub fn parse_embedded_traversal(_text: &str, _string: &Span) -> Result<Traversal, Diagnostics> {
    todo!()
}

/// Lays out native syntax as `terraform fmt` does.
pub fn format(_name: &str, _bytes: &[u8]) -> Result<Vec<u8>, Diagnostics> {
    todo!()
}
