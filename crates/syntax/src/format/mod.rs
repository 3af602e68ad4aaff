//! `terraform fmt`: old spellings are rewritten, and then only the spaces between tokens change.

mod layout;
mod rewrite;

use std::borrow::Cow;

use diag::Diagnostics;

use crate::encoding::Source;
use crate::lexer::{Start, tokenize};
use crate::parser::Parser;
use crate::token::Kind;

/// A token on its way out.
struct Word<'a> {
    kind: Kind,
    bytes: Cow<'a, [u8]>,
    spaces_before: usize,
}

/// Lays out native syntax as `terraform fmt` does. The result is UTF-8 without a byte order mark.
pub fn format(name: &str, bytes: &[u8]) -> Result<Vec<u8>, Diagnostics> {
    let Source { file, bytes } = Source::read_native(name, bytes)?;
    let tokens = tokenize(&bytes, Start::Code);
    let mut diags = Diagnostics::new();
    let body = Parser::new(&file, &tokens, &mut diags).file();
    if diags.has_errors() {
        return Err(diags);
    }
    let mut words = rewrite::words(&bytes, &tokens, &body);
    layout::arrange(&mut words);
    let mut formatted = Vec::with_capacity(bytes.len());
    for word in words {
        formatted.resize(formatted.len() + word.spaces_before, b' ');
        formatted.extend_from_slice(&word.bytes);
    }
    Ok(formatted)
}
