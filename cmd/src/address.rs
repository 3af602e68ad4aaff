//! Addresses on the command line.

use std::str::FromStr;

use addrs::ParseError;
use diag::{Diagnostic, SourceFile};

/// A mistake is shown in the text, under the name of a file that Terraform gives it.
pub(crate) fn parse<T: FromStr<Err = ParseError>>(source_name: &str, text: &str) -> Result<T, Diagnostic> {
    text.parse().map_err(|error: ParseError| {
        Diagnostic::error(error.summary)
            .detail(error.detail)
            .at(&SourceFile::new(source_name, text).span(0, text.len()))
    })
}
