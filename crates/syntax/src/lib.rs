//! HCL text, native and JSON, as a tree with spans; formatting and writing.
//!
//! The parser recovers from mistakes, so it returns a tree together with its diagnostics. A tree that came with errors
//! is incomplete, and must not be acted on.

mod comments;
mod encoding;
mod format;
pub mod json;
mod lexer;
mod parser;
mod token;
mod tree;
mod write;

use std::sync::Arc;

use diag::{Diagnostic, Diagnostics, SourceFile, Span};

pub use comments::{Comment, comments};
pub use encoding::MAX_FILE_SIZE;
use encoding::Source;
pub use format::format;
use lexer::{Start, tokenize};
use parser::Parser;
pub use tree::*;
pub use write::{escape, is_identifier, object_key, quote, split_identifier, write_escaped};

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
pub fn parse_file(name: &str, bytes: &[u8], diags: &mut Diagnostics) -> File {
    if name.ends_with(".json") {
        let root = Source::read(name, bytes).and_then(|source| json::parse(&source)).and_then(json::refuse_stored);
        File::Json(diags.report(root).unwrap_or_else(|| empty_json(name)))
    } else {
        File::Native(parse_native(name, bytes, diags))
    }
}

/// Parses a file in native syntax, whatever its name.
pub fn parse_native(name: &str, bytes: &[u8], diags: &mut Diagnostics) -> Body {
    match diags.report(Source::read_native(name, bytes)) {
        Some(Source { file, bytes }) => Parser::new(&file, &tokenize(&bytes, Start::Code), diags).file(),
        None => Body { attributes: Vec::new(), blocks: Vec::new(), span: nowhere(name) },
    }
}

/// Parses a file in JSON syntax, whatever its name.
pub fn parse_json(name: &str, bytes: &[u8], diags: &mut Diagnostics) -> json::Value {
    diags.report(Source::read(name, bytes).and_then(|source| json::parse(&source))).unwrap_or_else(|| empty_json(name))
}

/// Parses text that is one expression.
pub fn parse_expression(source: &Arc<SourceFile>, diags: &mut Diagnostics) -> Expr {
    Parser::new(source, &tokenize(source.text().as_bytes(), Start::Code), diags).whole_expression()
}

/// Parses text that is a template, as `templatefile` reads it.
pub fn parse_template(source: &Arc<SourceFile>, diags: &mut Diagnostics) -> Expr {
    Parser::new(source, &tokenize(source.text().as_bytes(), Start::Template), diags).whole_template()
}

/// Parses text that is a name with constant steps, such as an address.
pub fn parse_traversal(source: &Arc<SourceFile>) -> Result<Traversal, Diagnostics> {
    let mut diags = Diagnostics::new();
    let traversal = Parser::new(source, &tokenize(source.text().as_bytes(), Start::Code), &mut diags).whole_traversal();
    traversal.filter(|_| diags.is_empty()).ok_or(diags)
}

/// Parses the decoded text of the JSON string at `string` as a template, with spans that point into the JSON file.
pub fn parse_embedded_template(text: &str, string: &Span, diags: &mut Diagnostics) -> Expr {
    Parser::embedded(text, string, &tokenize(text.as_bytes(), Start::Template), diags).whole_template()
}

/// As [`parse_embedded_template`], for a string that holds an expression, such as a type.
pub fn parse_embedded_expression(text: &str, string: &Span, diags: &mut Diagnostics) -> Expr {
    Parser::embedded(text, string, &tokenize(text.as_bytes(), Start::Code), diags).whole_expression()
}

/// As [`parse_embedded_template`], for a string that holds a traversal, as in `depends_on`.
pub fn parse_embedded_traversal(text: &str, string: &Span) -> Result<Traversal, Diagnostics> {
    let mut diags = Diagnostics::new();
    let traversal =
        Parser::embedded(text, string, &tokenize(text.as_bytes(), Start::Code), &mut diags).whole_traversal();
    traversal.filter(|_| diags.is_empty()).ok_or(diags)
}

fn nowhere(name: &str) -> Span {
    SourceFile::new(name, "").span(0, 0)
}

fn empty_json(name: &str) -> json::Value {
    json::Value { kind: json::Kind::Object(Vec::new()), span: nowhere(name) }
}

fn too_deep(span: &Span) -> Diagnostic {
    Diagnostic::error("Nesting too deep").at(span).detail(format!(
        "Blocks and expressions can nest {MAX_DEPTH} levels deep, and each operator in a chain counts as a level. Move \
         parts of this into local values."
    ))
}
