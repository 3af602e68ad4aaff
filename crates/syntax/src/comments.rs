//! A file's comments, each with the code that it is about.

use crate::lexer::{Start, tokenize};
use crate::token::Kind;

pub struct Comment<'t> {
    /// Without its delimiters.
    pub text: &'t str,
    pub start: usize,
    /// Where the code starts that it stands beside or, failing that, above.
    pub subject: usize,
}

/// The comments of a text in native syntax, in order.
pub fn comments(text: &str) -> Vec<Comment<'_>> {
    let mut comments = Vec::new();
    // The comments from `placed` on have no subject yet.
    let (mut line, mut placed) = (None, 0);
    for token in tokenize(text.as_bytes(), Start::Code) {
        let written = text.get(token.start..token.end).unwrap_or_default();
        if token.kind == Kind::Comment {
            let inner = written.trim_start_matches(['#', '/', '*']).trim_end().trim_end_matches("*/");
            comments.push(Comment { text: inner.trim(), start: token.start, subject: text.len() });
        } else if token.kind != Kind::Newline {
            line.get_or_insert(token.start);
        }
        if let Some(start) = line {
            comments[placed..].iter_mut().for_each(|comment| comment.subject = start);
            placed = comments.len();
        }
        if written.ends_with(['\n', '\r']) {
            line = None;
        }
    }
    comments
}
